"""Puts rules to a cascade's stages: every rule of a part in one request, and the parts side by side."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import chain
from typing import Any, NamedTuple, Protocol

from driftgate.decisions.questions import MAX_QUESTIONS
from driftgate.gates.cascade.parts import (
    Part,
    halve,
    halve_hunk,
    narrowed,
    part_text,
    paths_of,
    shown_text,
    split_diff,
)
from driftgate.gates.cascade.rulings import Policy, Reading, Ruling, question_names, readings_of, rule_on
from driftgate.gates.cascade.settings import REVIEWER, TYPED
from driftgate.gates.cascade.stages import NoCall, Stage
from driftgate.gates.gate import Answer, Change, Gate, Interrupted, Settings, build_state
from driftgate.records.secrets import mask_secrets
from driftgate.scoring.failures import may_be_the_service
from driftgate.trees.changed import ChangedTree
from driftgate.trees.diff_writer import write_diff

TOO_LARGE = "hunk-too-large"

TOO_LONG = ("refused-input", "input-cut", "http-413")
USUAL_STATE_BYTES = 32_000
_ONE_HUNK = "Consider only hunk {} of the {} that start with @@. {}"
# After so many failures in a row, each further call would only wait for its own timeout.
_FAILURES_OF_AN_OUTAGE = 8


class Subject(NamedTuple):
    """A rule, and the pieces of a change that it concerns."""

    rule: str
    text: str
    """The rule as a gate reads it in a state."""
    question: Mapping[str, Any]
    """What a gate is asked about that state."""
    own_question: Mapping[str, Any] | None
    """The question with the rule in it, so that several rules can share a state. None keeps `text` there."""
    files: Part
    policy: Policy
    together: bool = False
    """Its files share a part. Otherwise each file is asked about alone."""

    @property
    def is_indivisible(self) -> bool:
        """Shown the code without its test, a judge of "new code has a test" would accuse it."""
        return self.together and self.own_question is not None


@dataclass(frozen=True)
class Request:
    stage: Stage
    subjects: Sequence[Subject]
    part: Part
    change: Change
    """With `questions`, its diff alone is the state."""
    questions: Mapping[str, Mapping[str, Any]] | None = None
    run: int = 1

    @property
    def state(self) -> str:
        return self.change.diff if self.questions else self.change.state

    def send(self, gate: Gate) -> Answer:
        return gate.ask(self.state, self.questions) if self.questions else gate.judge(self.change)


class Courier(Protocol):
    """How requests reach their gates. `check` adds a cap, a cache and threads to what a study does."""

    def recall(self, request: Request) -> Reading | None:
        """The reading that a request about one rule got before."""

    def remember(self, request: Request, reading: Reading) -> None:
        """Keeps the reading of a request about one rule."""

    def send(self, request: Request) -> Answer:
        """Raises NoCall."""

    def run_all(self, stage: Stage, tasks: Sequence[Callable[[], list[Reading]]]) -> list[list[Reading]]:
        """Each task's result, in order."""


@dataclass
class Inquiry:
    """One change, masked already, before one cascade."""

    stages: Mapping[str, Stage]
    settings: Settings
    changed: ChangedTree
    courier: Courier
    calls: list[tuple[Request, Answer]] = field(default_factory=list)
    readings: list[Reading] = field(default_factory=list)
    _failures: dict[str, list[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # Many rules share each file, which is split and written out once.
        self._split = cache(split_diff)
        self._part_text, self._shown_text = cache(part_text), cache(shown_text)

    @property
    def max_state_bytes(self) -> int:
        limit: int = self.settings.get("maxStateBytes") or self.stages[TYPED].kind.max_state_bytes or 0
        return limit or USUAL_STATE_BYTES

    def decide(self, subjects: Sequence[Subject]) -> dict[str, Ruling]:
        """The ruling on each rule."""
        if TYPED in self.stages:
            self.readings += self.ask_first((each, part) for each in subjects for part in self.parts_of(each))
        rulings = self._rulings(subjects)
        if REVIEWER not in self.stages:
            return rulings
        left = [
            (each, tuple(file for ground in rulings[each.rule].grounds for file in ground.part) or each.files)
            for each in subjects
            if TYPED not in self.stages or _may_escalate(rulings[each.rule])
        ]
        reviews = [partial(self._review, subject, part) for subject, part in left]
        self.readings += chain(*self.courier.run_all(self.stages[REVIEWER], reviews))
        return self._rulings(subjects)

    def parts_of(self, subject: Subject) -> list[Part]:
        """The subject's files, split to fit the first stage."""
        if subject.is_indivisible:
            return [subject.files]
        groups = [subject.files] if subject.together else [(file,) for file in subject.files]
        return [part for files in groups for part in self._split(files, self._room(subject))]

    def ask_first(self, asked: Iterable[tuple[Subject, Part]]) -> list[Reading]:
        """The first stage's readings. A part that it finds too long is halved and asked again."""
        stage, readings = self.stages[TYPED], []
        waiting = list(asked)
        subjects = {subject.rule: subject for subject, _ in waiting}
        while waiting:
            known, requests = self._plan(stage, waiting)
            answered = self.courier.run_all(stage, [partial(self._send, each) for each in requests])
            waiting = []
            for reading in chain(known, *answered):
                halves = self._halves(subjects[reading.rule], reading)
                waiting += [(subjects[reading.rule], half) for half in halves]
                readings += [] if halves else [reading]
        return readings

    def _halves(self, subject: Subject, reading: Reading) -> list[Part]:
        """A hunk goes whole to a reviewer, if there is one. A registered state keeps its hunks too."""
        if reading.failure not in (*TOO_LONG, TOO_LARGE) or subject.is_indivisible:
            return []
        may_cut = REVIEWER not in self.stages and subject.own_question is not None
        return halve(reading.part) or (halve_hunk(reading.part) if may_cut else [])

    def _rulings(self, subjects: Sequence[Subject]) -> dict[str, Ruling]:
        by_rule: dict[str, list[Reading]] = {each.rule: [] for each in subjects}
        for reading in self.readings:
            by_rule[reading.rule].append(reading)
        return {each.rule: rule_on(by_rule[each.rule], each.policy) for each in subjects}

    def _room(self, subject: Subject) -> int:
        is_in_state = not self._shares_requests(self.stages[TYPED], subject)
        return self.max_state_bytes - is_in_state * len(build_state(subject.text, "").encode())

    def _shares_requests(self, stage: Stage, subject: Subject) -> bool:
        return stage.name == TYPED and stage.takes_many_questions and subject.own_question is not None

    def _plan(self, stage: Stage, asked: list[tuple[Subject, Part]]) -> tuple[list[Reading], list[Request]]:
        """The readings that need no call, and the requests for the rest."""
        known, requests = [], []
        sharing: dict[Part, list[Subject]] = {}
        for subject, part in asked:
            if len(self._part_text(part)) > self._room(subject):
                what = "the whole change" if subject.is_indivisible else "a hunk"
                remark = f"{what} is over {self.max_state_bytes:,} bytes"
                known.append(
                    Reading(subject.rule, TYPED, paths_of(part), None, None, TOO_LARGE, part, remark)
                )
                continue
            request = self._request(stage, [subject], part)
            recalled = self.courier.recall(request)
            if recalled:
                known.append(recalled)
            elif request.questions:
                sharing.setdefault(part, []).append(subject)
            else:
                requests.append(request)
        for part, subjects in sharing.items():
            starts = range(0, len(subjects), MAX_QUESTIONS)
            requests += [self._request(stage, subjects[at : at + MAX_QUESTIONS], part) for at in starts]
        return known, requests

    def _request(self, stage: Stage, subjects: Sequence[Subject], part: Part) -> Request:
        first = subjects[0]
        is_registered_state = first.own_question is None
        if stage.kind.typed:
            text_of = self._part_text if is_registered_state else self._shown_text
            diff, base = text_of(part), self.changed.base
        elif is_registered_state and paths_of(part) == paths_of(first.files):
            diff, base = part_text(first.files), self.changed.base
        else:
            # This gate applies the diff. One that a study registered may have its hunks off their lines.
            whole_files = tuple(file._replace(hunks=()) for file in part)
            changed = narrowed(self.changed, whole_files if is_registered_state else part)
            diff, base = write_diff(changed), changed.base
        change = Change(first.text, diff.decode(), first.question, base)
        if not self._shares_requests(stage, first):
            return Request(stage, subjects, part, change)
        return Request(stage, subjects, part, change, _questions(subjects, part))

    def _review(self, subject: Subject, part: Part) -> list[Reading]:
        """Reviews until a majority agrees."""
        request = self._request(self.stages[REVIEWER], [subject], part)
        readings: list[Reading] = []
        for run in range(1, subject.policy.reviews + 1):
            recalled = self.courier.recall(replace(request, run=run))
            readings += [recalled] if recalled else self._send(replace(request, run=run))
            if rule_on(readings, subject.policy).decision:
                break
        return readings

    def _send(self, request: Request) -> list[Reading]:
        stage, part = request.stage, request.part
        rules, failures = [each.rule for each in request.subjects], self._failures.setdefault(stage.name, [])
        so_far = failures.copy()  # Another thread may clear the list.
        try:
            if len(so_far) >= _FAILURES_OF_AN_OUTAGE:
                raise NoCall(so_far[0], "")
            answer = self.courier.send(request)
        except NoCall as stop:
            return [
                Reading(rule, stage.name, paths_of(part), failure=stop.failure, part=part, remedy=stop.remedy)
                for rule in rules
            ]
        except Interrupted as stop:
            self.calls.append((request, stop.answer))
            raise
        self.calls.append((request, answer))
        if answer.failure and may_be_the_service(answer.failure):
            failures.append(answer.failure)
        else:
            failures.clear()
        if answer.failure in TOO_LONG and len(rules) > 1 and _has_too_many_questions(request):
            halves = request.subjects[: len(rules) // 2], request.subjects[len(rules) // 2 :]
            return [each for half in halves for each in self._send(self._request(stage, half, part))]
        read = readings_of(stage.name, rules, paths_of(part), answer, as_questions=bool(request.questions))
        readings = [replace(each, part=part, remark=_reason(answer), place=_place(answer)) for each in read]
        if request.questions:
            names = zip(readings, question_names(len(rules)), strict=True)
            readings = [replace(each, by_hunk=_by_hunk(request, answer, name)) for each, name in names]
        for subject, reading in zip(request.subjects, readings, strict=True):
            alone = self._request(stage, [subject], part) if request.questions else request
            self.courier.remember(alone, reading)
        return readings


def _questions(subjects: Sequence[Subject], part: Part) -> dict[str, Mapping[str, Any]]:
    """One for each rule and, while they all fit, one for each rule and hunk of a file that has several."""
    names = question_names(len(subjects))
    questions = {name: each.own_question or {} for name, each in zip(names, subjects, strict=True)}
    count = len(part[0].hunks)
    if len(part) > 1 or count < 2 or len(subjects) * (count + 1) > MAX_QUESTIONS:
        return questions
    return questions | {
        f"{name}h{number}": {
            **question,
            "instructions": _ONE_HUNK.format(number, count, question["instructions"]),
        }
        for (name, question), subject in zip(questions.items(), subjects, strict=True)
        if not subject.is_indivisible
        for number in range(1, count + 1)
    }


def _by_hunk(request: Request, answer: Answer, name: str) -> tuple[float | None, ...]:
    asked = (each for each in request.questions or () if each.startswith(f"{name}h"))
    return tuple(map(answer.probabilities.get, asked))


def _has_too_many_questions(request: Request) -> bool:
    """Whether fewer questions, rather than less of the diff, are the way to shorten a request."""
    is_smallest = not (halve(request.part) or halve_hunk(request.part))
    return is_smallest or len(str(request.questions)) > len(request.state)


def _may_escalate(ruling: Ruling) -> bool:
    """A first stage that could not be asked at all is mended, not passed over for a dearer one."""
    return ruling.decision is None and not any(each.remedy for each in ruling.grounds)


def _reason(answer: Answer) -> str:
    said = answer.evidence.get("finding", {}).get("reason") or answer.evidence.get("result") or ""
    return re.sub(r"\s+", " ", mask_secrets(str(said)))


def _place(answer: Answer) -> tuple[str, int] | None:
    finding = answer.evidence.get("finding", {})
    return (finding["file"], finding["line"]) if finding.get("file") and finding.get("line") else None
