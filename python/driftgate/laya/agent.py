"""A loaded checkpoint that answers questions."""

import math
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from driftgate.decisions.answers import Response, answer_from
from driftgate.decisions.questions import Content, Question
from driftgate.errors import DriftgateError
from driftgate.laya import source
from driftgate.laya.backends import choose_backend, open_backend
from driftgate.laya.config import check_tokenizer_config, read_config
from driftgate.laya.opening import open_checkpoint
from driftgate.laya.sequence import Fit, Sequencer, Tokens


class Laya:
    """Make one with `Laya.load`. Threads may share it; they take turns."""

    def __init__(
        self,
        checkpoint: source.Checkpoint,
        backend: str,
        precision: str,
        max_len: int | None = None,
        head_max_len: int | None = None,
        *,
        one_shot: bool = False,
    ) -> None:
        self.checkpoint = checkpoint
        self.config = read_config(checkpoint.folder, max_len, head_max_len)
        check_tokenizer_config(checkpoint.folder)
        self.sequencer = Sequencer(checkpoint.folder, self.config)
        self._backend = open_backend(backend, precision, checkpoint, self.sequencer, one_shot=one_shot)
        self._turn = threading.Lock()
        self.name = source.model_name(checkpoint.hashes)
        self.identity: Mapping[str, Any] = {
            "model": self.name,
            "backend": backend,
            "precision": precision,
            "device": self._backend.device,
            "runtime": self._backend.runtime,
            "maxLen": self.config.lengths.max_len,
            "headMaxLen": self.config.lengths.head_max_len,
            "fileSha256": dict(checkpoint.hashes),
        }
        """What answers, as JSON for a record."""

    @classmethod
    def load(
        cls,
        model: str | Path | source.Source = "typed-decisions",
        *,
        weights: str | Path | None = None,
        offline: bool = False,
        backend: str | None = None,
        precision: str | None = None,
        max_len: int | None = None,
        head_max_len: int | None = None,
        one_shot: bool = False,
    ) -> "Laya":
        """Loads `typed-decisions`, `english`, a Source, or any checkpoint's folder.

        A named model comes from the hub, or from the folder `weights`, and must match its hashes.
        `one_shot` starts sooner and answers a little more slowly.
        Raises Unavailable if something is missing or differs from its pin, InputError if a file is damaged.
        """
        backend, precision = choose_backend(backend, precision)
        checkpoint = open_checkpoint(model, Path(weights) if weights else None, offline=offline)
        return cls(checkpoint, backend, precision, max_len, head_max_len, one_shot=one_shot)

    def fit(self, state: Content, question: Question) -> Fit:
        """Measures each part without running the model. Raises Refused past a million characters."""
        return self.sequencer.fit(state, question)

    def measure(self, state: Content, questions: Mapping[str, Question]) -> Mapping[str, Any]:
        """The fit of a whole request, as JSON: the same counts that a refusal carries."""
        return self.sequencer.measure(state, questions)

    def ask(self, state: Content, questions: Mapping[str, Question]) -> Response:
        """Answers every question, or raises Refused with the counts if any of them does not fit."""
        sequences = self.sequencer.build_whole(state, questions)
        answers = {
            name: answer_from(question, self.probabilities(question, logits))
            for (name, question), logits in zip(questions.items(), self.logits(sequences), strict=True)
        }
        return Response(self.name, answers, sum(len(each.ids) for each in sequences))

    def logits(self, sequences: Sequence[Tokens]) -> list[list[float]]:
        with self._turn:
            rows = self._backend.logits(sequences)
        if not all(math.isfinite(logit) for row in rows for logit in row):
            raise DriftgateError(
                f"{self.name} gave a logit that is not finite in {self.identity['precision']}. "
                "Its weights are damaged, or need fp32."
            )
        return rows

    def probabilities(self, question: Question, logits: Sequence[float]) -> list[float]:
        temperature, top = self.config.temperatures.of(question.type, len(logits)), max(logits)
        odds = [math.exp((logit - top) / temperature) for logit in logits]
        total = math.fsum(odds)
        return [each / total for each in odds]
