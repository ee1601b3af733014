"""Finds where two lists of lines differ, in close to linear time.

difflib can take cubic time, so it gets only short stretches. A long one is first divided at the lines that
occur once on each side, as in patience diff.
"""

from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher

_MAX_MATCHED_LINES = 200
_MAX_DIVISIONS = 4

Edit = tuple[int, int, int, int]
"""A stretch that differs, as its bounds in the old lines and in the new."""


def find_edits(old: list[bytes], new: list[bytes]) -> Iterator[Edit]:
    return _slid(list(_edits(old, new, (0, len(old), 0, len(new)), _MAX_DIVISIONS)), old, new)


def _edits(old: list[bytes], new: list[bytes], stretch: Edit, divisions: int) -> Iterator[Edit]:
    old_from, old_to, new_from, new_to = stretch
    while old_from < old_to and new_from < new_to and old[old_from] == new[new_from]:
        old_from, new_from = old_from + 1, new_from + 1
    while old_from < old_to and new_from < new_to and old[old_to - 1] == new[new_to - 1]:
        old_to, new_to = old_to - 1, new_to - 1
    before, after = old[old_from:old_to], new[new_from:new_to]
    if before and after and max(len(before), len(after)) <= _MAX_MATCHED_LINES:
        for kind, a, b, c, d in SequenceMatcher(None, before, after).get_opcodes():
            if kind != "equal":
                yield old_from + a, old_from + b, new_from + c, new_from + d
    elif before and after and divisions and (anchors := _anchors(before, after)):
        a = c = 0
        for b, d in [*anchors, (len(before), len(after))]:
            if a < b or c < d:
                yield from _edits(
                    old, new, (old_from + a, old_from + b, new_from + c, new_from + d), divisions - 1
                )
            a, c = b + 1, d + 1
    elif before or after:
        yield old_from, old_to, new_from, new_to


def _anchors(old: list[bytes], new: list[bytes]) -> list[tuple[int, int]]:
    """The most lines that occur once on each side and in one order, by their places on both."""
    old_counts, new_counts = Counter(old), Counter(new)
    places = {line: at for at, line in enumerate(old) if old_counts[line] == new_counts[line] == 1}
    ends: list[tuple[int, int]] = []
    previous = {}
    for pair in ((places[line], at) for at, line in enumerate(new) if line in places):
        length = bisect(ends, pair)
        if length:
            previous[pair] = ends[length - 1]
        ends[length : length + 1] = [pair]
    run = ends[-1:]
    while run and run[-1] in previous:
        run.append(previous[run[-1]])
    return run[::-1]


def _slid(edits: list[Edit], old: list[bytes], new: list[bytes]) -> Iterator[Edit]:
    """Moves each plain insertion or deletion down as far as it goes, so that a block starts at its top."""
    for number, (old_from, old_to, new_from, new_to) in enumerate(edits, 1):
        room = (edits[number][0] if number < len(edits) else len(old)) - old_to
        step = 0
        if old_from == old_to or new_from == new_to:
            while step < room and old[old_from + step] == new[new_from + step]:
                step += 1
        yield old_from + step, old_to + step, new_from + step, new_to + step
