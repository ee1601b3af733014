"""Laya, run by driftgate, by upstream's `laya.Agent` or behind a `driftgate serve`. None may cut an input."""

import json
import sys
from collections.abc import Callable
from dataclasses import replace
from importlib.metadata import distribution, version
from importlib.util import find_spec
from pathlib import Path

from driftgate.decisions.model import TOO_LONG, UNEXPECTED_RELEASE
from driftgate.decisions.questions import Refused, parse_questions
from driftgate.decisions.usage import input_tokens
from driftgate.errors import Unavailable
from driftgate.gates.gate import Answer, Options
from driftgate.gates.laya_remote import RemoteLayaGate
from driftgate.laya import source
from driftgate.laya.agent import Laya
from driftgate.laya.backends import choose_backend
from driftgate.laya.config import read_config
from driftgate.laya.opening import open_checkpoint
from driftgate.laya.sequence import Sequencer
from driftgate.laya.upstream import load_agent
from driftgate.records.documents import Record
from driftgate.records.hashing import sha256
from driftgate.records.pins import dump_pin_list, pin
from driftgate.suite.askers import DEFAULT_TIMEOUT_SECONDS, Asker, answer_in
from driftgate.suite.cases import Case
from driftgate.version import __version__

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

    checkpoint, origin = _checkpoint(settings, folder, options)
    model = source.model_name(checkpoint.hashes)
    runtime, answer = _ours(Laya(checkpoint, *backend)) if backend else _upstream(checkpoint)

    def ask(case: Case) -> Answer:
        evidence = {"request": case.request(model)}
        try:
            reply = answer(case)
        except Refused as refusal:
            return Answer(failure=TOO_LONG, evidence=evidence | {"fit": dict(refusal.counts)})
        except Exception as error:
            # Whatever a runtime raises, the case is unavailable and the rest are asked.
            print(f"{settings['id']}: {error!r}", file=sys.stderr)
            return Answer(failure=f"error:{type(error).__name__}", evidence=evidence)
        return Answer(tokens=input_tokens(reply), evidence={**evidence, "reply": json.dumps(reply)})

    return Asker({"model": model, **origin, **runtime, "fileSha256": dict(checkpoint.hashes)}, ask)


def served_laya_asker(settings: Record, endpoint: str, options: Options) -> Asker:
    """Through a `driftgate serve`, whose hashes are held to the pins as a study's gate holds them."""
    if (named := _named(settings)) is None:
        raise Unavailable("Its model is a folder, which a server cannot be held to", "Leave out --endpoint.")
    timeout = settings.get("timeoutSeconds", DEFAULT_TIMEOUT_SECONDS)
    pinned = {"revision": named.revision, "subdir": named.subdir, "timeoutSeconds": timeout}
    gate = RemoteLayaGate(endpoint, pinned, options)
    identity = dict(gate.prepare([]))
    del identity["fit"]

    def ask(case: Case) -> Answer:
        answer = answer_in(settings, case, gate.client.ask(case.request(identity["model"])))
        # The server may have been restarted with other weights.
        if not answer.failure and answer.evidence["servedModel"] != identity["model"]:
            return replace(answer, failure=UNEXPECTED_RELEASE)
        return answer

    return Asker(identity | _origin(settings, named, is_stand_in="standIn" in identity), ask)


def _named(settings: Record) -> source.Source | None:
    named = source.NAMED.get(settings["model"].removeprefix("laya-"))
    if named and settings.get("revision", named.revision) != named.revision:
        return replace(named, revision=settings["revision"], pins={})
    return named


def _checkpoint(settings: Record, folder: Path, options: Options) -> tuple[source.Checkpoint, Record]:
    if (named := _named(settings)) is None:
        return open_checkpoint(folder / settings["model"], None, offline=True), {}
    checkpoint = open_checkpoint(named, options.laya_weights, offline=options.offline)
    return checkpoint, _origin(settings, named, is_stand_in=source.is_stand_in(named, checkpoint.hashes))


def _origin(settings: Record, named: source.Source, *, is_stand_in: bool) -> Record:
    """Only files that are known to be a revision are recorded as it."""
    known = {"standIn": True} if is_stand_in else {"repository": named.repository, "revision": named.revision}
    return {"checkpoint": settings["model"].removeprefix("laya-"), **known}


def _ours(laya: Laya) -> Runtime:
    def answer(case: Case) -> Record:
        return laya.ask(case.state, parse_questions(case.questions)).to_json()

    return {"package": f"driftgate {__version__}", **laya.identity}, answer


def _upstream(checkpoint: source.Checkpoint) -> Runtime:
    sequencer = Sequencer(checkpoint.folder, read_config(checkpoint.folder))
    agent = load_agent(checkpoint.folder)

    def answer(case: Case) -> Record:
        sequencer.build_whole(case.state, parse_questions(case.questions))
        reply: Record = agent.system_one(case.state, case.questions)
        return reply

    runtime = {
        "package": f"laya {version('laya')}",
        "sourceSha256": _source_digest("laya"),
        "backend": "laya.Agent",
        "precision": str(agent.dtype).removeprefix("torch."),
        "device": str(agent.device),
        "runtime": f"torch {version('torch')}",
    }
    return runtime, answer


def _source_digest(package: str) -> str:
    """A version cannot show a local edit, and a wheel names no commit."""
    files = {file.as_posix(): file for file in distribution(package).files or () if file.suffix == ".py"}
    return sha256(dump_pin_list(pin(files, lambda path: files[path].read_binary())))
