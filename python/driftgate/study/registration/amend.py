"""Changes a registration on the record. An amendment holds for later calls only."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from driftgate.decisions.keys import refuse_keys_in_endpoints
from driftgate.errors import InputError
from driftgate.gates.kinds import kind_name, own_settings
from driftgate.records.atomic import write_atomically
from driftgate.records.documents import Record, dump_record, parse_json
from driftgate.records.hashing import sha256
from driftgate.records.money import OUTPUT_PRICE, PRICE
from driftgate.runs.clock import stamp
from driftgate.runs.journal import Call, calls_in, counted_calls
from driftgate.runs.lock import locked
from driftgate.study.folder import Study
from driftgate.study.layout import REGISTRATION, amendment_file
from driftgate.study.registration.document import check_registration
from driftgate.study.registration.logbook import log_event
from driftgate.study.registration.terms import merge_patch
from driftgate.study.results.compute import refuse_lost_calls

_PINNED = ("files", "corpus", "rulesText", "gateQuestion", "groundTruth", "baselines", "bestBaseline")
_OPEN_AFTER_CALLS = ("gates", "cost", "spendCap", "retryProtocol", "limits", "attribution", "sources")


@dataclass(frozen=True)
class Amended:
    file: str
    sha256: str
    not_before: str
    restarted: list[str]
    """Gates whose earlier calls stay on record, but no longer count."""


def amend(path: Path, reason: str, changes: Record) -> Amended:
    if not reason.strip():
        raise InputError("--reason: say why, since it goes on the record")
    Study.open(path).verify()
    with locked(path):
        study = Study.open(path)
        refuse_lost_calls(study, study.journal)
        parent, name = study.terms.current, amendment_file(len(study.terms.versions))
        counted = counted_calls(calls_in(study.journal))
        amended = merge_patch(parent.registration, changes)
        if amended == parent.registration:
            raise InputError("That amendment would change nothing")
        check_registration(amended, f"{REGISTRATION} as it would be amended")
        refuse_keys_in_endpoints(changes.get("gates", {}), "gates")
        if problem := next(forbidden_changes(parent.registration, amended, counted), None):
            raise InputError(problem)
        prior = Counter(call.key.gate for call in counted)
        record = {
            "schemaVersion": 1,
            "kind": "amendment",
            "id": name.removesuffix(".json"),
            "parent": {"file": parent.file, "sha256": parent.sha256},
            "date": stamp(),
            "reason": reason.strip(),
            "changes": changes,
            "priorCalls": dict(prior),
        }
        data = dump_record("amendment", record, name)
        write_atomically(path / name, data)
        line = log_event(study, "amended", sha256(data))
    restarted = [gate for gate in prior if _is_restarted(parent.registration, amended, gate)]
    return Amended(name, line["termsSha256"], line["at"], restarted)


def forbidden_changes(before: Record, after: Record, counted: Sequence[Call]) -> Iterator[str]:
    """Nobody may move the corpus at all, or the goalposts once an answer has been seen."""
    for field in before | after:
        if before.get(field) == after.get(field):
            continue
        if field in _PINNED:
            yield f"{field} is pinned and cannot be amended. Start a new study with `driftgate new --from`."
        elif counted and field not in _OPEN_AFTER_CALLS:
            yield (
                f"{field} cannot be amended after a counted call: results are judged as registered. "
                "Start a new study with `driftgate new --from`."
            )
    for gate in sorted({call.key.gate for call in counted}):
        if gate not in after["gates"]:
            yield f"gates.{gate} has counted calls and cannot be removed."
        elif _price(before, gate) != _price(after, gate) and not _is_restarted(before, after, gate):
            yield (
                f"cost.{gate} has priced counted calls, and one run has one price. "
                f"Amend gates.{gate} with it, which starts a new run."
            )


def _is_restarted(before: Record, after: Record, gate: str) -> bool:
    return own_settings(before["gates"].get(gate, {})) != own_settings(after["gates"][gate])


def _price(registration: Record, gate: str) -> list[Any]:
    return [registration.get("cost", {}).get(gate, {}).get(field) for field in (PRICE, OUTPUT_PRICE)]


def setting_change(assignment: str, registration: Record) -> Record:
    """`gates.jev.timeoutSeconds=30` as a merge patch. A value that is not JSON is text."""
    field, equals, text = assignment.partition("=")
    if not equals or not all(field.split(".")):
        raise InputError(f"--set {assignment!r}: expected FIELD=VALUE, such as spendCap.usd=150")
    value: Any
    try:
        value = parse_json(text.encode(errors="surrogateescape"), "--set")
    except InputError:
        if text.lstrip().startswith(("{", "[")):
            raise
        value = text
    return dict(_patch_for(registration, field.split("."), value))


def _patch_for(target: Any, steps: list[str], value: Any) -> Any:
    """A step into a list is an id or a position. A merge patch can only give that whole list again."""
    if not steps:
        return value
    step, *rest = steps
    if value is None and not rest and (target is None or (isinstance(target, dict) and step not in target)):
        raise InputError(
            f"--set: there is no {step} to remove. For a field of a gate's requests, set `omit`."
        )
    if not isinstance(target, list):
        return {step: _patch_for(target.get(step) if isinstance(target, dict) else None, rest, value)}
    ids = [each.get("id") if isinstance(each, dict) else None for each in target]
    positions = {str(n): n for n in range(len(ids))} | {
        name: n for n, name in enumerate(ids) if isinstance(name, str)
    }
    if (n := positions.get(step)) is None:
        raise InputError(f"--set: that list has no entry {step!r}; it has {', '.join(positions) or 'none'}")
    patch = _patch_for(target[n], rest, value)
    return [*target[:n], *([] if patch is None else [merge_patch(target[n], patch)]), *target[n + 1 :]]


def reviewer_change(registration: Record, tool: str) -> Record:
    gates = registration["gates"]
    reviewers = [name for name, settings in gates.items() if kind_name(name, settings) == "reviewer"]
    if not reviewers:
        raise InputError("--reviewer: this study has no reviewer gate")
    return {"gates": {name: {"tool": tool} for name in reviewers}}


def combine(first: Record, second: Record) -> Record:
    """Two merge patches as one. Unlike applying one to the other, this keeps their nulls."""
    both = first.keys() & second.keys()
    nested = (key for key in both if isinstance(first[key], dict) and isinstance(second[key], dict))
    return first | second | {key: combine(first[key], second[key]) for key in nested}
