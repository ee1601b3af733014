"""The cascade as a study's gate.

With `rules`, it asks about each prose rule exactly as `check` does. Without, it asks the study's one question
about the study's state.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import partial
from typing import Any

from driftgate.errors import InputError
from driftgate.gates.cascade.inquiry import Inquiry, Request, Subject
from driftgate.gates.cascade.masking import is_unmasked, mask_change
from driftgate.gates.cascade.record import answer_of, flaw
from driftgate.gates.cascade.rulings import Policy, Reading
from driftgate.gates.cascade.settings import REVIEWER, REVIEWER_PRICE, RULES, TYPED, stage_settings
from driftgate.gates.cascade.stages import Stage, create_stages
from driftgate.gates.cascade.subjects import subjects_of
from driftgate.gates.gate import INTERRUPTED, Answer, Change, Context, Gate, Interrupted, Kind, Settings
from driftgate.gates.kinds import kind_name, kind_of
from driftgate.records.schema import validate
from driftgate.records.secrets import mask_secrets
from driftgate.rules.kinds.prose import ProseRule, prose_rules
from driftgate.rules.rule import Scope
from driftgate.trees.changed import ChangedTree
from driftgate.trees.diff_reader import parse_diff
from driftgate.trees.diff_writer import write_diff
from driftgate.trees.patch import apply_patch

# What the built-in practice item of every study adds.
_PRACTICE_FILE = "driftgate-practice.txt"
_WORST_PRICING_FIRST = ("unknown", "reported", "listed", "free")


class _OneByOne:
    """A study's runner holds the cap and the threads, and a study never takes an answer from a cache."""

    def recall(self, request: Request) -> None:
        return None

    def remember(self, request: Request, reading: Reading) -> None:
        pass

    def send(self, request: Request) -> Answer:
        return request.stage.call(request.send, request.change, None)

    def run_all(self, stage: Stage, tasks: Sequence[Callable[[], list[Reading]]]) -> list[list[Reading]]:
        return [task() for task in tasks]


class Cascade(Gate):
    def __init__(self, name: str, settings: Settings, context: Context) -> None:
        self._settings = settings
        self._policy = Policy.of(settings, context.decision_rules)
        self._stages = create_stages(name, settings, context)
        self._rules = prose_rules(settings[RULES], f"gates.{name}.{RULES}") if RULES in settings else None
        paid = [stage.gate for stage in self._stages.values() if stage.gate.paid]
        self.paid = bool(paid)
        self.pricing = min((gate.pricing for gate in paid), key=_WORST_PRICING_FIRST.index, default="free")

    def prepare(self, changes: Sequence[Change]) -> Mapping[str, Any]:
        identities = {name: stage.prepare(changes) for name, stage in self._stages.items()}
        is_stand_in = any(identity.get("standIn") for identity in identities.values())
        return {**identities, **({"standIn": True} if is_stand_in else {})}

    def probe(self) -> Callable[[], Answer] | None:
        return next(filter(None, (stage.gate.probe() for stage in self._stages.values())), None)

    def judge(self, change: Change) -> Answer:
        changed = apply_patch(change.base, change.diff.encode(), "the change")
        masked = mask_change(changed)
        inquiry = Inquiry(self._stages, self._settings, masked, _OneByOne())
        if self._rules is None:
            subjects = [self._registered_state(change, changed, masked)]
        else:
            subjects = subjects_of(_asked(self._rules, changed), masked, change.question, self._policy)
        if not all(each.files for each in subjects):
            return Answer(failure="empty-diff", cost_usd=Decimal(0))
        is_plain = is_unmasked(changed, masked)
        try:
            return answer_of(inquiry, inquiry.decide(subjects), is_plain=is_plain)
        except Interrupted:
            cut_off = answer_of(inquiry, {}, is_plain=is_plain)
            raise Interrupted(replace(cut_off, decision=None, failure=INTERRUPTED)) from None

    def _registered_state(self, change: Change, changed: ChangedTree, masked: ChangedTree) -> Subject:
        """The diff is shown as it was written, if it has nothing to mask."""
        is_plain = is_unmasked(changed, masked) and mask_secrets(change.diff) == change.diff
        files = tuple(parse_diff(change.diff.encode() if is_plain else write_diff(masked)))
        return Subject("", mask_secrets(change.rules_text), change.question, None, files, self._policy, True)


def _asked(rules: Sequence[ProseRule], changed: ChangedTree) -> Sequence[ProseRule]:
    """A practice call must reach the service, although its file may be one that no rule concerns."""
    is_practice = [each.path for each in changed.changes] == [_PRACTICE_FILE]
    return [replace(rules[0], files=Scope(), match=None)] if is_practice else rules


def kind(settings: Settings) -> Kind:
    stages = stage_settings(settings)
    for name, each in stages.items():
        if kind_name(name, each) == "cascade":
            raise InputError(f"{name}.kind: a cascade's stage cannot be a cascade")
        validate(f"gate-{each['kind']}", each, "cascade", name)
    kinds = {name: kind_of(name, each) for name, each in stages.items()}
    return Kind(
        local=all(each.local for each in kinds.values()),
        paid=any(each.paid for each in kinds.values()),
        must_be_named=any(each.must_be_named for each in kinds.values()),
        concurrent=all(each.concurrent for each in kinds.values()),
        call_seconds=next((each.call_seconds for each in kinds.values()), None),
        estimate=partial(_estimate, settings, kinds),
        # Format 1 kept too little of a cascade's calls to compute its answer again.
        flaw=flaw if RULES in settings else None,
    )


def _estimate(
    settings: Settings, kinds: Mapping[str, Kind], price: Settings, size: int
) -> tuple[Decimal | None, str]:
    first, basis = next(iter(kinds.values())).estimate(price, size)
    if TYPED not in kinds or REVIEWER not in kinds:
        return first, basis + "; a change of several files takes several requests" * (RULES in settings)
    review, _ = kinds[REVIEWER].estimate(settings.get(REVIEWER_PRICE, {}), size)
    total = None if first is None or review is None else first + review
    return total, "both stages, as if every change went to the reviewer once"


create = Cascade
