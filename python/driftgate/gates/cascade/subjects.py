"""The pieces of a change that each prose rule concerns: hunks, or the nodes that its pattern matches."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import groupby, islice
from typing import Any

from driftgate.errors import SourceError
from driftgate.gates.cascade.inquiry import Subject
from driftgate.gates.cascade.rulings import Policy
from driftgate.gates.cascade.settings import DEFAULT_QUESTION
from driftgate.records.secrets import mask_secrets
from driftgate.rules.kinds.prose import ProseRule
from driftgate.rules.waivers import parse_waivers
from driftgate.trees.changed import ChangedTree, FileChange
from driftgate.trees.diff import FileDiff, Hunk, split_lines
from driftgate.trees.diff_reader import parse_diff
from driftgate.trees.diff_writer import diff_file

_CONTINUATION = re.compile(rb"\s*+(?:[{})\].]|</|(?:else|elif|except|catch|finally|end)\b)")
_OWN_QUESTION = "Do the lines that this diff adds or removes break the following rule?"


def subjects_of(
    rules: Sequence[ProseRule], masked: ChangedTree, question: Mapping[str, Any], policy: Policy
) -> list[Subject]:
    """One for each rule that has something to judge."""
    subjects = []
    for rule, pieces in _pieces(rules, masked):
        files = tuple(pieces)
        if files:
            text = mask_secrets(" ".join(rule.text.split()))
            asked = (
                _OWN_QUESTION if question["instructions"] == DEFAULT_QUESTION else question["instructions"]
            )
            own_question = {**question, "instructions": f"{asked}\n{text}"}
            own_policy = policy.with_threshold(rule.threshold)
            stated = f"A rule of this repository: {text}"
            subjects.append(
                Subject(rule.id, stated, question, own_question, files, own_policy, rule.whole_change)
            )
    return subjects


def first_paths(rules: Sequence[ProseRule], masked: ChangedTree) -> dict[str, str]:
    """For each rule that has something to judge, the first such file. The later ones are not read."""
    return {rule.id: diff.path for rule, pieces in _pieces(rules, masked) for diff in islice(pieces, 1)}


def changed_lines(hunk: Hunk) -> list[int]:
    """In the new file, each line that the hunk adds, or before which it removes one."""
    return [number for number, line in _numbered(hunk) if not line.startswith(b" ")]


def all_lines(hunk: Hunk) -> range:
    """In the new file, the lines that the hunk shows."""
    return range(hunk.new_start, hunk.new_start + len(hunk.new_lines))


def _pieces(
    rules: Sequence[ProseRule], masked: ChangedTree
) -> Iterator[tuple[ProseRule, Iterator[FileDiff]]]:
    diffs_of = cache(partial(_diffs, masked))

    def of(rule: ProseRule) -> Iterator[FileDiff]:
        diffs = (diff for change in masked.changes if rule.concerns(change) for diff in diffs_of(change))
        return filter(None, (_concerned(rule, diff, masked) for diff in diffs))

    return ((rule, of(rule)) for rule in rules)


def _diffs(masked: ChangedTree, change: FileChange) -> list[FileDiff]:
    text = diff_file(masked, change)
    return parse_diff(text) if text else []


def _concerned(rule: ProseRule, diff: FileDiff, masked: ChangedTree) -> FileDiff | None:
    """The file's diff with only the hunks or nodes that the rule is to judge. None if there are none."""
    if not diff.new_path or not diff.hunks:
        return None if rule.match else diff
    source = masked.read(diff.new_path) if masked.link_target(diff.new_path) is None else b""
    waived = _waived_lines(rule, source)
    spans = _matching_spans(rule, diff.new_path, source)
    if spans is None and waived and not diff.old_path:
        kept = list(_outside_blocks(split_lines(source), waived))
    elif spans is None:
        # A waiver in a hunk's context is about other code.
        kept = [each for each in diff.hunks if not waived or waived.isdisjoint(changed_lines(each))]
    else:
        kept = [each for each in _nodes(diff, source, spans) if waived.isdisjoint(all_lines(each))]
    return diff._replace(hunks=tuple(kept)) if kept else None


def _waived_lines(rule: ProseRule, source: bytes) -> set[int]:
    if not rule.allows_waivers or rule.id.encode() not in source:
        return set()
    waivers = (each for each in parse_waivers(source.decode()) if each.rule == rule.id and each.reason)
    return {line for each in waivers for line in (each.line, *each.excused_lines)}


def _outside_blocks(lines: Sequence[bytes], waived: set[int]) -> Iterator[Hunk]:
    """A new file's code as hunks, without the statement or block that starts at each waived line."""
    left_out = {number for start in waived for number in range(start, _block_end(lines, start) + 1)}
    for is_left_out, run in groupby(enumerate(lines, 1), lambda each: each[0] in left_out):
        numbers, code = zip(*run, strict=True)
        if not is_left_out and b"".join(code).strip():
            yield Hunk(0, numbers[0], tuple(b"+" + line for line in code))


def _block_end(lines: Sequence[bytes], start: int) -> int:
    """Going by indentation, which serves every language. Decorators and brackets stay with their block."""
    end = start
    follows_decorator = b"".join(lines[start - 1 : start]).lstrip().startswith(b"@")
    for number, line in enumerate(lines[start:], start + 1):
        if not line.strip():
            continue
        depth = _indent(line) - _indent(lines[start - 1])
        goes_on = _CONTINUATION.match(line) or follows_decorator
        if depth < 0 or (depth == 0 and not goes_on):
            break
        end = number
        if depth == 0 and not _CONTINUATION.match(line):
            follows_decorator = line.lstrip().startswith(b"@")
    return end


def _indent(line: bytes) -> int:
    return len(line) - len(line.lstrip())


def _matching_spans(rule: ProseRule, path: str, source: bytes) -> list[tuple[int, int]] | None:
    """Code that cannot be parsed may hide a match, so it is judged too. None if the whole file is such."""
    try:
        search = rule.match.search(path, source) if rule.match else None
    except SourceError:
        return None
    return search and [(each.line, each.end_line) for each in (*search.matches, *search.unparsed)]


def _nodes(diff: FileDiff, source: bytes, spans: Sequence[tuple[int, int]]) -> Iterator[Hunk]:
    """Each outermost node that the diff touches, whole, as a hunk."""
    lines, added = split_lines(source), {number for number, _ in diff.added_lines()}
    removed: dict[int, list[bytes]] = defaultdict(list)
    for hunk in diff.hunks:
        for number, line in _numbered(hunk):
            removed[number] += [line] * line.startswith(b"-")
    for first, last in _merged(spans):
        shown: list[bytes] = []
        for number in range(first, min(last, len(lines)) + 1):
            shown += removed[number] if number > first or number in added else []
            shown.append((b"+" if number in added else b" ") + lines[number - 1])
        if not all(line.startswith(b" ") for line in shown):
            yield Hunk(first, first, tuple(shown))


def _merged(spans: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for first, last in sorted(spans):
        if merged and first <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(last, merged[-1][1])
        else:
            merged.append((first, last))
    return merged


def _numbered(hunk: Hunk) -> Iterator[tuple[int, bytes]]:
    number = max(hunk.new_start, 1)
    for line in hunk.lines:
        yield number, line
        number += not line.startswith(b"-")
