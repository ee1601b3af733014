"""A typed gate first, and a reviewer for what it is unsure of. `check` and a study run this same code.

The rules it keeps:
- Both stages see only masked text.
- Every line of the change is judged, or the change is not accepted.
- One confident rejection is final.
- An approval that conflicts with itself, or whose reviewer never saw the change, is no approval.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any, Protocol

from driftgate.errors import DriftgateError, Unavailable
from driftgate.gates.cascade.masking import mask_change
from driftgate.gates.cascade.parts import Part, halve, part_text, split_diff
from driftgate.gates.gate import INTERRUPTED, Answer, Change, Context, Gate, Interrupted, build_state
from driftgate.gates.kinds import create_gate
from driftgate.records.money import spell
from driftgate.records.secrets import mask_secrets
from driftgate.scoring import decide
from driftgate.scoring.table import Decision
from driftgate.trees.changed import ChangedTree, stored_bytes
from driftgate.trees.diff import parse_diff, write_diff
from driftgate.trees.patch import apply_patch

TYPED, REVIEWER = "typed", "reviewer"
# Jev takes 32,000 tokens of state, and no token is shorter than a byte. Laya takes about 1,000 tokens,
# and refuses what it would cut.
_MAX_STATE_BYTES = {"systemone": 32_000, "laya": 4_000}
_TOO_LARGE = ("refused-input", "http-413")


class Meter(Protocol):
    """A spend cap, asked before each paid call and told of it afterwards."""

    def allows(self, gate: str) -> bool: ...

    def left_usd(self) -> Decimal: ...

    def charge(self, gate: str, cost_usd: Decimal | None) -> None: ...


@dataclass
class Ruling:
    decision: Decision | None = None
    stage: str = TYPED
    """The last stage that was asked."""
    paths: Sequence[str] = ()
    """The files that this stage rejected, or could not decide."""
    line: int = 1
    """In the first of them, the first changed line that the stage was shown."""
    failure: str | None = None
    remedy: str = ""
    has_unfitted: bool = False
    """Whether a hunk was too large to show to the typed gate."""
    calls: list[tuple[str, Answer]] = field(default_factory=list)


class _NoCall(DriftgateError):
    """A call that was needed could not be made."""

    def __init__(self, failure: str, remedy: str) -> None:
        self.failure = failure
        self.remedy = remedy


class Cascade(Gate):
    def __init__(self, name: str, settings: Mapping[str, Any], context: Context) -> None:
        self._allow_spend = context.options.allow_spend
        self._confidence = settings.get("confidenceThreshold", decide.CONFIDENCE_THRESHOLD)
        threshold = context.decision_rules.get("decisionThreshold", decide.DECISION_THRESHOLD)
        self._threshold = settings.get("decisionThreshold", threshold)
        kinds = {TYPED: settings.get(TYPED, {}).get("kind", "systemone"), REVIEWER: REVIEWER}
        self.max_state_bytes: int = settings.get("maxStateBytes", _MAX_STATE_BYTES[kinds[TYPED]])
        self._reviews: int = settings.get(REVIEWER, {}).get("k", 1)

        def create_stage(stage: str, **overrides: Any) -> Gate:
            return create_gate(f"{name}.{stage}", kinds[stage], {**settings[stage], **overrides}, context)

        self._create_stage = create_stage
        self._stages = {stage: create_stage(stage) for stage in kinds if stage in settings}
        self.identities: dict[str, Mapping[str, Any]] = {}
        """What answers for each stage that has been prepared."""
        self.paid = any(gate.paid for gate in self._stages.values())

    def prepare(self, changes: Sequence[Change]) -> Mapping[str, Any]:
        for stage, gate in self._stages.items():
            self.identities[stage] = gate.prepare(changes)
        stand_in = any(identity.get("standIn") for identity in self.identities.values())
        return {**self.identities, **({"standIn": True} if stand_in else {})}

    def probe(self) -> Callable[[], Answer] | None:
        return self._stages[REVIEWER].probe() if REVIEWER in self._stages else None

    def judge(self, change: Change) -> Answer:
        changed = apply_patch(change.base, change.diff.encode(), "the change")
        ruling = self.decide(change.rules_text, change.question, changed, change.diff.encode())
        if ruling.failure == INTERRUPTED:
            raise Interrupted(self._answer(ruling))
        return self._answer(ruling)

    def _answer(self, ruling: Ruling) -> Answer:
        answers = [answer for _, answer in ruling.calls]
        costs = [answer.cost_usd for stage, answer in ruling.calls if self._stages[stage].paid]
        return Answer(
            decision=ruling.decision,
            failure=ruling.failure,
            cost_usd=None if None in costs else sum(filter(None, costs), Decimal(0)),
            tokens=sum(answer.tokens or 0 for answer in answers) or None,
            server_date=next(filter(None, (answer.server_date for answer in answers)), None),
            conflicting=any(answer.conflicting for answer in answers),
            evidence={"stage": ruling.stage, "calls": [_evidence(*call) for call in ruling.calls]},
        )

    def decide(
        self,
        rules_text: str,
        question: Mapping[str, Any],
        changed: ChangedTree,
        diff: bytes | None = None,
        meter: Meter | None = None,
    ) -> Ruling:
        """`diff` is the change as it was written, which is shown as it is if it has nothing to mask."""
        masked = mask_change(changed)
        if diff is None or not _is_unmasked(changed, masked, diff):
            diff = write_diff(masked)
        whole = Change(mask_secrets(rules_text), diff.decode(), question, masked.base)
        ruling = Ruling()
        unsure = files = tuple(parse_diff(diff))
        try:
            if not files:
                raise _NoCall("empty-diff", "the change has no line that a gate could be shown.")
            if TYPED in self._stages:
                unsure = self._ask_typed(whole, files, ruling, meter)
            if ruling.decision is None and not unsure:
                ruling.decision = "ACCEPT"
            elif ruling.decision is None:
                paths = {file.path for file in unsure}
                _point_at(ruling, unsure)
                if len(paths) < len(masked.changes):
                    whole = _narrowed(whole, masked.focus(lambda change: change.path in paths))
                self._ask_reviewer(whole, ruling, meter)
        except Interrupted as stop:
            ruling.calls.append((ruling.stage, stop.answer))
            ruling.failure = INTERRUPTED
        except _NoCall as stop:
            ruling.failure, ruling.remedy = stop.failure, stop.remedy
        return ruling

    def _ask_typed(self, whole: Change, files: Part, ruling: Ruling, meter: Meter | None) -> Part:
        """Returns what it is unsure of. A confident rejection goes into `ruling`."""
        room = self.max_state_bytes - len(build_state(whole.rules_text, "").encode())
        waiting = split_diff(files, room)
        unsure: Part = ()
        while waiting:
            part = waiting.pop(0)
            text = part_text(part)
            if len(text) > room:
                unsure += part
                ruling.has_unfitted = True
                continue
            answer = self._call(TYPED, replace(whole, diff=text.decode()), ruling, meter)
            if answer.failure in _TOO_LARGE and (halves := halve(part)):
                waiting[:0] = halves
            elif answer.failure or not decide.is_confident(answer.p, self._confidence):
                unsure += part
            elif decide.typed_decision(answer.p, self._threshold) == "REJECT":
                ruling.decision = "REJECT"
                _point_at(ruling, part)
                break
        return unsure

    def _ask_reviewer(self, change: Change, ruling: Ruling, meter: Meter | None) -> None:
        if REVIEWER not in self._stages:
            failure = next((answer.failure for _, answer in ruling.calls if answer.failure), "unsure")
            cause = f"a hunk is over {self.max_state_bytes:,} bytes" if ruling.has_unfitted else failure
            raise _NoCall(
                failure,
                f"the typed gate did not decide ({cause}), and there is no reviewer. Add [cascade.reviewer].",
            )
        ruling.stage = REVIEWER
        answers = []
        votes: list[Decision | None] = [None] * self._reviews
        for run in range(self._reviews):
            answers.append(answer := self._call(REVIEWER, change, ruling, meter))
            votes[run] = None if _spoiled(answer) else answer.decision
            if decide.majority(votes):
                break
        ruling.decision = decide.majority(votes)
        if ruling.decision == "ACCEPT" and any(answer.conflicting for answer in answers):
            ruling.decision = None
        if ruling.decision is None:
            ruling.failure = next(filter(None, map(_spoiled, answers)), "no-majority")

    def _call(self, stage: str, change: Change, ruling: Ruling, meter: Meter | None) -> Answer:
        gate = self._stages[stage]
        if gate.paid and not self._allow_spend:
            raise _NoCall(
                "not-allowed",
                "its gate sends code away and may cost money. Add --allow-spend, or --exact-only.",
            )
        if gate.paid and meter and not meter.allows(stage):
            raise _NoCall("spend-cap", "Raise max_spend_usd under [cascade], or split the change.")
        if meter and stage == REVIEWER:
            # A review's cost is unknown until it ends, so its client is told where to stop.
            gate = self._create_stage(stage, maxBudgetUsd=float(meter.left_usd()))
        # A study prepares both stages first. `check` needs a reviewer only once something escalates.
        if stage not in self.identities:
            try:
                self.identities[stage] = gate.prepare([change])
            except Unavailable as error:
                raise _NoCall("unavailable", f"{error.reason}. {error.remedy}") from None
        answer = gate.judge(change)
        if gate.paid and meter:
            meter.charge(stage, answer.cost_usd)
        ruling.calls.append((stage, answer))
        return answer


def _spoiled(answer: Answer) -> str | None:
    """Why a reviewer's run cannot count, if there is a reason."""
    if answer.failure or answer.decision is None:
        return answer.failure or "no-verdict"
    if answer.decision == "ACCEPT" and answer.conflicting:
        return "conflicting-verdicts"
    return "change-not-read" if answer.decision == "ACCEPT" and answer.saw_change is False else None


def _is_unmasked(changed: ChangedTree, masked: ChangedTree, diff: bytes) -> bool:
    sides = [(changed.base, masked.base, old) for old, _ in changed.changes if old]
    sides += [(changed, masked, new) for _, new in changed.changes if new]
    same_files = all(stored_bytes(plain, path) == stored_bytes(shown, path) for plain, shown, path in sides)
    return same_files and mask_secrets(diff.decode()) == diff.decode()


def _narrowed(whole: Change, part: ChangedTree) -> Change:
    return replace(whole, diff=write_diff(part).decode(), base=part.base)


def _point_at(ruling: Ruling, part: Part) -> None:
    ruling.paths = list(dict.fromkeys(file.path for file in part))
    first_hunk = part[0].hunks[0].new_start if part[0].hunks else 1
    ruling.line = next(part[0].added_lines(), (max(first_hunk, 1),))[0]


def _evidence(stage: str, answer: Answer) -> dict[str, Any]:
    return {
        "stage": stage,
        "p": answer.p,
        "decision": answer.decision,
        "failure": answer.failure,
        "costUsd": None if answer.cost_usd is None else spell(answer.cost_usd),
        "evidence": answer.evidence,
    }


create = Cascade
