"""Comments that excuse one line from one rule: `driftgate-allow RULE: the reason`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from driftgate.graph.import_graph import ImportGraph
from driftgate.graph.source_file import WAIVER_MARK, Edge
from driftgate.rules.finding import STALE_WAIVER, WAIVER, Finding
from driftgate.rules.rule import Rule

_WAIVER = re.compile(
    rf"(?P<opening>//|/\*|#|<!--|--|^\s*\*)[ \t]*{WAIVER_MARK}[ \t]+(?P<rule>\S.*?)"
    r"(?::[ \t]+(?P<reason>.*)|:?\s*$)"
)
_COMMENT_END = re.compile(r"(?:\*/\}?|-->).*")
_OPEN_IMPORT = r"\b(?:import\s*(?:type\s*)?(?:\w+\s*,\s*)?[{(]|export\s*(?:type\s*)?\{|require\s*\()[^{}()]*$"
_LONGEST_LINE = 2_000


class Waiver(NamedTuple):
    rule: str
    reason: str
    line: int
    """Where the comment is."""
    excused_lines: range


def waivers_in(graph: ImportGraph, path: str) -> list[Waiver]:
    """A file's waivers, whether or not they give a reason."""
    waivers: list[Waiver] | None = graph.memo.get((waivers_in, path))
    if waivers is None:
        has_any = graph.is_file(path) and graph.mentions_waiver(path)
        waivers = list(parse_waivers(graph.read(path).decode(errors="replace"))) if has_any else []
        graph.memo[waivers_in, path] = waivers
    return waivers


def parse_waivers(text: str) -> Iterator[Waiver]:
    """A waiver after code excuses that line. One on a line of its own excuses the next line of code."""
    lines = text.split("\n")
    alone: list[Waiver] = []
    for number, line in enumerate(lines, 1):
        found = WAIVER_MARK in line and _WAIVER.search(_without_comment_end(line[-_LONGEST_LINE:]))
        if found:
            waiver = Waiver(found["rule"], (found["reason"] or "").strip(), number, range(number, number + 1))
            if line[: found.start()].strip(" \t{\ufeff"):
                yield waiver._replace(excused_lines=range(_statement_start(lines, number), number + 1))
            else:
                alone.append(waiver)
                continue
        elif line.lstrip().startswith(("//", "#", "*")) and number < len(lines):
            continue
        start = _statement_start(lines, number) if alone else number
        yield from (each._replace(excused_lines=range(start, number + 1)) for each in alone)
        alone.clear()
    yield from alone


def split_waived(
    graph: ImportGraph, rule: Rule, path: str, edges: Sequence[Edge]
) -> tuple[list[Edge], list[Edge]]:
    """A file's imports that count for a rule, and those that a waiver excuses.

    A waiver counts only in a file that the rule checks, since only there would it be reported.
    """
    if not (graph.file(path).mentions_waiver and rule.allows_waivers and rule.applies_to(path)):
        return list(edges), []
    valid = [waiver for waiver in waivers_in(graph, path) if waiver.rule == rule.id and waiver.reason]
    waived = [edge for edge in edges if any(edge.origin.line in waiver.excused_lines for waiver in valid)]
    return [edge for edge in edges if edge not in waived], waived


def waiver_for(graph: ImportGraph, finding: Finding) -> Waiver | None:
    """The waiver that is written at a finding, valid or not."""
    for waiver in waivers_in(graph, finding.path):
        if waiver.rule == finding.rule and finding.line in waiver.excused_lines:
            return waiver
    return None


def apply_waiver(graph: ImportGraph, rule: Rule, finding: Finding) -> Finding:
    """The finding, turned into a notice if a valid waiver excuses it."""
    waiver = waiver_for(graph, finding)
    return finding._replace(kind=WAIVER) if waiver and waiver.reason and rule.allows_waivers else finding


def mention_waiver(graph: ImportGraph, rule: Rule, finding: Finding) -> Finding:
    """Says in the message what became of the waiver that is written at a finding."""
    waiver = waiver_for(graph, finding)
    if waiver is None:
        return finding
    if finding.kind == WAIVER:
        return finding._replace(message=f'is waived ("{waiver.reason}"): {finding.message}')
    note = (
        f'A waiver needs a reason: "{WAIVER_MARK} {rule.id}: why".'
        if rule.allows_waivers
        else "This rule allows no waivers."
    )
    return finding._replace(message=f"{finding.message} {note}")


def stale_waivers(graph: ImportGraph, paths: Iterable[str], findings: Iterable[Finding]) -> Iterator[Finding]:
    """The waivers in these files at which nothing was found."""
    used = {(finding.path, waiver_for(graph, finding)) for finding in findings}
    for path in paths:
        for waiver in waivers_in(graph, path):
            if (path, waiver) not in used:
                message = (
                    f'has a waiver for "{waiver.rule}" that excuses nothing. Remove it, or mend the name.'
                )
                yield Finding(waiver.rule, path, waiver.line, message, STALE_WAIVER, subject=waiver.reason)


def _without_comment_end(line: str) -> str:
    start = line.find(WAIVER_MARK)
    return line[:start] + _COMMENT_END.sub("", line[start:])


def _statement_start(lines: list[str], number: int) -> int:
    """A formatter that wraps an import leaves its comment on a later line, often the one that closes it."""
    earlier = range(number - 1, max(number - 200, 0), -1)
    closing = lines[number - 1].lstrip()[:1]
    if closing in ("}", ")"):
        opening = "{" if closing == "}" else "("
        return next((start for start in earlier if opening in lines[start - 1]), number)
    for start in earlier:
        code = lines[start - 1][:_LONGEST_LINE].partition("//")[0].partition("#")[0]
        if not set("{}()").isdisjoint(code):
            return start if re.search(_OPEN_IMPORT, code) else number
    return number
