"""Laya on this machine, run by driftgate or by upstream's `laya.Agent`. Neither may cut an input."""

import json
import sys
import tempfile
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import replace
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from driftgate import __version__
from driftgate.decisions.questions import Refused, parse_questions
from driftgate.decisions.usage import input_tokens
from driftgate.errors import Unavailable
from driftgate.gates.gate import Answer, Options
from driftgate.laya import source
from driftgate.laya.agent import Laya
from driftgate.laya.backends import choose_backend
from driftgate.laya.config import read_config
from driftgate.laya.sequence import Sequencer
from driftgate.records.documents import Record
from driftgate.suite.askers import Asker
from driftgate.suite.cases import Case

Runtime = tuple[Record, Callable[[Case], Record]]
"""What it is, and a function that gives its System One reply or raises Refused."""


def laya_asker(settings: Record, folder: Path, options: Options) -> Asker:
    is_upstream = settings.get("runtime") == "upstream"
    # What is not installed is found before anything is downloaded.
    if is_upstream and not find_spec("laya"):
        raise Unavailable(
            "Upstream's laya package is not installed", "Run `pip install laya` beside driftgate."
        )
    backend = None if is_upstream else choose_backend(None, options.laya_precision)

    checkpoint, identity = _checkpoint(settings, folder, options)
    runtime, answer = _ours(Laya(checkpoint, *backend)) if backend else _upstream(checkpoint)

    def ask(case: Case) -> Answer:
        evidence = {"request": case.request(identity["model"])}
        try:
            reply = answer(case)
        except Refused as refusal:
            return Answer(failure="refused-input", evidence=evidence | {"fit": dict(refusal.counts)})
        except (
            Exception
        ) as error:  # Whatever a runtime raises, the case is unavailable and the rest are asked.
            print(f"{settings['id']}: {error!r}", file=sys.stderr)
            return Answer(failure=f"error:{type(error).__name__}", evidence=evidence)
        return Answer(tokens=input_tokens(reply), evidence={**evidence, "reply": json.dumps(reply)})

    return Asker(identity | runtime | {"fileSha256": dict(checkpoint.hashes)}, ask)


def _checkpoint(settings: Record, folder: Path, options: Options) -> tuple[source.Checkpoint, Record]:
    name = settings["model"].removeprefix("laya-")
    if name not in source.NAMED:
        checkpoint = source.open_checkpoint(folder / settings["model"], None, offline=True)
        return checkpoint, {"model": source.model_name(checkpoint.hashes)}

    named = source.NAMED[name]
    if settings.get("revision", named.revision) != named.revision:
        named = replace(named, revision=settings["revision"], pins={})
    checkpoint = source.open_checkpoint(named, options.laya_weights, offline=options.offline)
    identity: Record = {"model": source.model_name(checkpoint.hashes), "checkpoint": name}
    if source.is_stand_in(named, checkpoint.hashes):
        return checkpoint, identity | {"standIn": True}
    return checkpoint, identity | {"repository": named.repository, "revision": named.revision}


def _ours(laya: Laya) -> Runtime:
    def answer(case: Case) -> Record:
        return laya.ask(case.state, parse_questions(case.questions)).to_json()

    return {"package": f"driftgate {__version__}", **laya.identity}, answer


def _upstream(checkpoint: source.Checkpoint) -> Runtime:
    import laya

    folder = checkpoint.folder
    config = read_config(folder / source.AGENT_CONFIG, folder / source.ENCODER_CONFIG)
    sequencer = Sequencer(folder / source.TOKENIZER, config.lengths, config.architecture.vocabulary)
    # Upstream may rewrite the tokenizer's config, which would break its pin, so it gets links to the files.
    with tempfile.TemporaryDirectory() as scratch, redirect_stdout(sys.stderr):
        for name in source.FILES:
            (link := Path(scratch, name)).parent.mkdir(exist_ok=True)
            link.symlink_to((folder / name).resolve())
        agent = laya.Agent(scratch, device="cpu")

    def answer(case: Case) -> Record:
        sequencer.build_whole(case.state, parse_questions(case.questions))
        reply: Record = agent.system_one(case.state, case.questions)
        return reply

    runtime = {
        "package": f"laya {version('laya')}",
        "backend": "laya.Agent",
        "precision": str(agent.dtype).removeprefix("torch."),
        "device": str(agent.device),
        "runtime": f"torch {version('torch')}",
    }
    return runtime, answer
