"""Laya as a gate: in this process, or behind a `driftgate serve` elsewhere.

Either way its hashes are held to the pins before the first call. An input that does not fit is an abstention.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from driftgate.decisions.model import MALFORMED, TOO_LONG, Questions
from driftgate.decisions.questions import InvalidRequest, Noul, Refused
from driftgate.errors import DriftgateError, InputError, Unavailable
from driftgate.gates.gate import QUESTION_ID, Answer, Change, Context, Gate, Kind, Options, Settings, only_p
from driftgate.gates.laya_requests import describe, parse_nouls
from driftgate.laya import Laya, source


class LocalLayaGate(Gate):
    def __init__(self, settings: Mapping[str, Any], options: Options) -> None:
        self._settings = settings
        self._options = options
        self._source = source.Source.from_settings(settings)

    def prepare(self, changes: Sequence[Change]) -> Mapping[str, Any]:
        try:
            self._laya = Laya.load(
                self._source,
                weights=self._options.laya_weights,
                offline=self._options.offline,
                precision=self._options.laya_precision,
                max_len=self._settings.get("maxLen"),
                head_max_len=self._settings.get("headMaxLen"),
            )
        except (InputError, OSError) as error:
            raise Unavailable(f"Laya could not be loaded: {error}".rstrip("."), "Check its files.") from None
        fits = [self._laya.measure(change.state, questions_of(change)) for change in changes]
        return describe(self._source, self._laya.identity, fits)

    def judge(self, change: Change) -> Answer:
        return self.ask(change.state, {QUESTION_ID: change.question})

    def ask(self, state: str, questions: Questions) -> Answer:
        nouls = parse_nouls(questions)
        try:
            response = self._laya.ask(state, nouls)
        except Refused as refusal:
            return Answer(failure=TOO_LONG, too_long=True, evidence={"fit": refusal.counts})
        except InvalidRequest as error:
            return Answer(failure=TOO_LONG, evidence={"problem": str(error)})
        except DriftgateError:
            return Answer(failure=MALFORMED)
        probabilities = {name: answer.noul for name, answer in response.nouls.items()}
        return Answer(p=only_p(probabilities), probabilities=probabilities, tokens=response.input_tokens)


def questions_of(change: Change) -> dict[str, Noul]:
    return parse_nouls({QUESTION_ID: change.question})


def _count_fitting(settings: Settings, options: Options, changes: Sequence[Change]) -> int:
    from driftgate.laya.fit import load_fitter

    fit, fitting = load_fitter(settings, options.laya_weights), 0
    for change in changes:
        with suppress(Refused):
            fitting += fit(change.state, questions_of(change)[QUESTION_ID]).fits
    return fitting


def kind(settings: Settings) -> Kind:
    # Laya takes about 1,000 tokens, and refuses what it would cut.
    return Kind(
        needs="Laya's weights and the `laya` extra",
        typed=True,
        local=True,
        concurrent=False,
        max_state_bytes=4_000,
        count_fitting=_count_fitting,
    )


def create(name: str, settings: Mapping[str, Any], context: Context) -> Gate:
    if endpoint := context.options.endpoints.get(name):
        from driftgate.gates.laya_remote import RemoteLayaGate

        return RemoteLayaGate(endpoint, settings, context.options)
    return LocalLayaGate(settings, context.options)
