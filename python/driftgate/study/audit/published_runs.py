"""The calls and the ledger of the published study, in its own formats."""

import math
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal

from driftgate.compat.published import was_scrubbed
from driftgate.errors import abridged
from driftgate.gates.gate import Answer
from driftgate.gates.reviewer.verdict import read_verdict
from driftgate.records.documents import Record, parse_record
from driftgate.records.hashing import sha256
from driftgate.records.money import dollars, spell_spend
from driftgate.runs import clock
from driftgate.scoring.decide import typed_decision
from driftgate.scoring.table import Outcome
from driftgate.study.folder import Study
from driftgate.study.results.items import outcome_of

_LEDGERS = ("spend-ledger.jsonl", "results/spend-ledger.jsonl")


class Runs:
    def __init__(self, study: Study) -> None:
        self._study = study
        self._gates = {f"results/{name}.json": gate for name, gate in study.design.gates.items()}
        present = (path for path in self._gates if path in study.tree.paths())
        self.by_file = {path: study.tree.record("published-run", path) for path in present}

    @property
    def stopped(self) -> str | None:
        return next((run["partial"]["reason"] for run in self.by_file.values() if run.get("partial")), None)

    @property
    def _not_before(self) -> str:
        return str(next(iter(self.by_file.values()))["notBefore"])

    def calls(self) -> Iterator[str]:
        if len({run["notBefore"] for run in self.by_file.values()}) > 1:
            yield f"{', '.join(self.by_file)}: name different times as notBefore"
        items, seen = {entry["id"] for entry in self._study.corpus.entries}, set()
        for path, call in self._made():
            key = (path, call["id"], call.get("run", 1))
            problem = "was called twice" if key in seen else self._problem(path, call)
            if call["id"] not in items or key[2] > self._gates[path].runs:
                problem = "is no call that the registration provides for"
            seen.add(key)
            if problem:
                yield "{}: {}, run {}: ".format(*key) + problem

    def unproved(self) -> Iterator[str]:
        """What rests on the runs' own word: when calls began to count, and reviews that were scrubbed."""
        yield f"That the last amendment was public by {self._not_before}. Only the runs name that time."
        scrubbed = [
            f"{call['id']} run {call.get('run', 1)}"
            for _, call in self._made()
            if not _matches_its_hash(call) and was_scrubbed(call.get("result") or "")
        ]
        if scrubbed:
            yield (
                f"That these reviews are the text that resultSha256 names: {', '.join(abridged(scrubbed))}. "
                "The runner hashed each before it replaced local paths. "
                "Verdicts were read from the stored text."
            )

    def refused_git(self) -> Iterator[str]:
        """The runner kept refused commands but no output, so what a review saw is unknown."""
        for path, run in self.by_file.items():
            if refused := sum(bool(call.get("gitToolDenials")) for call in run["calls"]):
                yield (
                    f"{path}: in {refused} of {len(run['calls'])} reviews a git command was refused, "
                    "so the reviewer may not have seen the change."
                )

    def outcomes(self) -> dict[tuple[str, str, int], Outcome]:
        outcomes = {}
        for path, call in self._made():
            gate, cost = self._gates[path], call.get("costUsd")
            answer = Answer(
                p=call.get("p") if gate.typed else None,
                decision=None if gate.typed else call.get("decision"),
                failure=call.get("status", "failure") if call.get("abstention") == "failure" else None,
                cost_usd=None if cost is None else dollars(cost),
            )
            outcome = outcome_of(answer, call.get("latencyMs"), is_excluded=bool(call.get("excluded")))
            outcomes[gate.name, call["id"], call.get("run", 1)] = outcome
        return outcomes

    def ledger(self, already_spent: float, notes: list[str]) -> Iterator[str]:
        files = self._study.tree
        source = next((name for name in _LEDGERS if name in files.paths()), _LEDGERS[0])
        not_before = clock.parse_stamp(self._not_before)
        lines = [
            parse_record("published-ledger", line, f"{source}: line {number}")
            for number, line in enumerate(files.require(source).splitlines(), 1)
            if line.strip()
        ]
        later = [
            line for line in lines if clock.parse_stamp(line["ts"]) > not_before and not line.get("fixture")
        ]
        charged = {_charged_call(line): line["costUsd"] for line in later}
        unrecorded = Counter(_charged_call(line) for line in later if line.get("kind") == "counted")
        for path, call in self._made():
            key, cost = (self._gates[path].name, call["id"], call.get("run", 1)), call.get("costUsd")
            unrecorded[key] -= 1
            if cost and not math.isclose(charged.get(key) or 0, cost, rel_tol=0, abs_tol=1e-6):
                yield f"{source}: lacks the ${cost} that {path} records for {call['id']}, run {key[2]}"
        for gate, item, number in +unrecorded:
            yield f"{source}: holds a counted call of {gate} on {item}, run {number}, that no run records"
        total = dollars(already_spent) + sum((dollars(line["costUsd"] or 0) for line in later), Decimal(0))
        cap = dollars(self._study.registration["spendCap"]["usd"])
        notes.append(f"The ledger stands at {spell_spend(total, cap)}.")
        if total > cap:
            yield f"{source}: ${total:.4f} was spent, past the cap of ${cap}"

    def _made(self) -> Iterator[tuple[str, Record]]:
        for path, run in self.by_file.items():
            yield from ((path, call) for call in run["calls"] if not call.get("stageError"))

    def _problem(self, path: str, call: Record) -> str | None:
        gate, registration = self._gates[path], self._study.registration
        failed = call.get("abstention") == "failure"
        started, not_before = map(clock.parse_stamp, (call["startedAt"], self.by_file[path]["notBefore"]))
        needs_header = gate.dated and not failed
        early = clock.exclusion(started, call.get("dateHeader"), not_before, needs_header=needs_header)
        if failed or call.get("excluded"):
            return None
        if early:
            return f"counts, although {early}"
        if gate.typed:
            p = call.get("p")
            decision = None if p is None else typed_decision(p, self._study.design.decision_threshold)
        else:
            text = call.get("result") or ""
            if not _matches_its_hash(call) and not was_scrubbed(text):
                return "its text does not match resultSha256"
            decision = read_verdict(text, registration["decisionRules"].get("verdictPattern")).decision
        if decision != call.get("decision"):
            return f"records {call.get('decision')}, but its answer gives {decision}"
        accepted = tuple(registration["gates"][gate.name].get("acceptedServedModelPrefixes", ()))
        if accepted and not (call.get("servedModel") or "").startswith(accepted):
            return f"counts, although {call.get('servedModel')!r} answered"
        listed = gate.cost_of(call.get("inputTokens"))
        if listed is not None and not math.isclose(call.get("costUsd") or 0, listed, rel_tol=0, abs_tol=1e-9):
            return f"its tokens cost ${listed} at the listed price"
        return None


def _matches_its_hash(call: Record) -> bool:
    text = call.get("result")
    return call.get("resultSha256") == (None if text is None else sha256(text.encode(errors="replace")))


def _charged_call(line: Record) -> tuple[str, str | None, int]:
    return line["gate"], line.get("id"), line.get("run") or 1
