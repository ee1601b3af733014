"""Words a cascade's rulings as findings."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from textwrap import shorten

from driftgate.gates.cascade.inquiry import TOO_LARGE, Inquiry, Subject
from driftgate.gates.cascade.parts import Part, paths_of, single_hunks
from driftgate.gates.cascade.rulings import Reading, Ruling
from driftgate.gates.cascade.settings import TYPED
from driftgate.gates.cascade.subjects import all_lines, changed_lines
from driftgate.rules.finding import VIOLATION, WARN, Finding
from driftgate.rules.kinds.prose import ProseRule

_MAX_REASONING = 600
_MAX_NAMED_FILES = 5
_FAILURES = {
    "conflicting-verdicts": "the reviewer gave both verdicts",
    "change-not-read": "the reviewer approved without reading the whole diff",
    "no-verdict": "the reviewer gave no verdict",
    "no-majority": "the reviewer's runs gave no majority",
    "over-budget": "the review was ended at the spend cap",
}


def located(inquiry: Inquiry, rejected: Sequence[tuple[Subject, Ruling]]) -> dict[str, list[Reading]]:
    """By rule, its rejections, each narrowed to one hunk or node where that can be told.

    Unless it has answered for each hunk of a part that it rejected, the first stage is asked again. That
    changes no verdict. A rule about the whole change is not, since one hunk cannot show whether it holds.
    """
    wide = [
        (subject, hunk)
        for subject, ruling in rejected
        for each in ruling.grounds
        if each.stage == TYPED and not subject.is_indivisible and len(single_hunks(each.part)) > 1
        if not _hunk_readings(each)
        for hunk in single_hunks(each.part)
    ]
    closer = inquiry.ask_first(wide) if wide else []
    found: dict[str, list[Reading]] = {}
    for subject, ruling in rejected:
        grounds = ruling.grounds if ruling.grounds[0].stage == TYPED else ruling.grounds[:1]
        found[subject.rule] = []
        for ground in grounds:
            hunks = single_hunks(ground.part)
            own = [each for each in closer if each.rule == subject.rule and each.part in hunks]
            own = own or _hunk_readings(ground)
            rejections = [each for each in own if subject.policy.settles(each) == "REJECT"]
            likeliest = sorted((each for each in own if each.p is not None), key=lambda each: each.p or 0)[
                -1:
            ]
            # Where no hunk offends alone, they do together, and the likeliest one is named.
            found[subject.rule] += (
                rejections or [replace(ground, part=each.part) for each in likeliest] or [ground]
            )
    return found


def _hunk_readings(reading: Reading) -> list[Reading]:
    """None, unless every hunk got an answer."""
    if not reading.by_hunk or None in reading.by_hunk:
        return []
    answers = zip(single_hunks(reading.part), reading.by_hunk, strict=True)
    return [replace(reading, part=hunk, p=p, by_hunk=()) for hunk, p in answers]


def findings_of(rule: ProseRule, rejections: Sequence[Reading]) -> Iterator[Finding]:
    """One for each rejection."""
    for reading in rejections:
        path, line, where = _place(rule, reading)
        judge = "the typed gate" if reading.stage == TYPED else "the reviewer"
        message = f"{judge} rejects {where}" + ("" if reading.p is None else f", with p = {reading.p:.3g}")
        message += f". {' '.join(rule.text.split())}"
        if reading.remark:
            message += f" The reviewer wrote: {shorten(reading.remark, _MAX_REASONING)}"
        kind = WARN if rule.level == "warn" else VIOLATION
        yield Finding(rule.id, path, line, message, kind, rule.severity, subject=where, ref=f"{path}#L{line}")


def telling_ground(ruling: Ruling) -> Reading:
    """The reading that best explains why a rule is undecided."""
    return next((each for each in ruling.grounds if each.failure == ruling.failure), ruling.grounds[0])


def why_unjudged(ruling: Ruling) -> str:
    """The reason, with its remedy."""
    ground = telling_ground(ruling)
    if ground.remedy:
        return ground.remedy
    if ground.stage == TYPED:
        cause = ground.remark if ground.failure == TOO_LARGE else ruling.failure
        return f"the typed gate did not decide ({cause}), and there is no reviewer. Add [cascade.reviewer]."
    return _FAILURES.get(ruling.failure or "", f"the reviewer failed ({ruling.failure})") + "."


def _place(rule: ProseRule, reading: Reading) -> tuple[str, int, str]:
    """A line where a waiver covers what was rejected, and that code in words."""
    hunks = single_hunks(reading.part)
    path, line = reading.place or ("", 0)
    in_file = [each for each in hunks if each[0].path == path]
    if in_file:
        hunks = [min(in_file, key=lambda each: min(abs(number - line) for number in _lines(rule, each)))]
    lines = _lines(rule, hunks[0])
    first, *others = paths_of(tuple(file for each in hunks for file in each))
    if others:
        more = f" or {len(others) - _MAX_NAMED_FILES} more" if len(others) > _MAX_NAMED_FILES else ""
        return first, lines[0], f"this change (here or in {', '.join(others[:_MAX_NAMED_FILES])}{more})"
    if len(hunks) > 1 or not hunks[0][0].hunks:
        return first, lines[0], "the change to this file"
    span = f"line {lines[0]}" if lines[0] == lines[-1] else f"lines {lines[0]} to {lines[-1]}"
    nearest = min(lines, key=lambda number: abs(number - line)) if in_file else lines[0]
    return first, nearest, f"the {'code' if rule.match else 'change'} at {span}"


def _lines(rule: ProseRule, part: Part) -> Sequence[int]:
    for hunk in part[0].hunks:
        return (rule.match and all_lines(hunk)) or changed_lines(hunk)
    return [1]
