"""Writes patterns as few, short globs."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from math import prod

from driftgate.compat.peers.paths.patterns import (
    ANY,
    CLOSE,
    MOST_CHOICES,
    ONE,
    OPEN,
    REGEX,
    STAR,
    Index,
    as_regex,
    covers,
)

_FOLDERS = "\ue006"
_SPELLINGS = str.maketrans({ONE: "?", STAR: "*", ANY: "**", _FOLDERS: "**/", OPEN: "<", CLOSE: ">"})
_LONGEST = 100
_LEAST_SAVED = 3


def spelled(patterns: Sequence[str], is_harmless: Callable[[str], bool] = lambda _: False) -> list[str]:
    """Entries of a rule file's list that together match what the patterns do, and perhaps harmless others."""
    regexes = [each for each in patterns if _needs_regex(each)]
    plain = [each for each in patterns if not _needs_regex(each)]

    index = Index(plain)

    def may_match(pattern: str) -> bool:
        return is_harmless(pattern) or any(covers(plain[at], pattern) for at in index.overlapping(pattern))

    widened = [_with_optional_folders(each, may_match) for each in plain]
    implied = {choice for _, choices in widened for choice in choices[1:]}
    globs = [_glob(pattern) for pattern, choices in widened if choices[0] not in implied]
    return folded(list(dict.fromkeys(globs))) + [f"re:{as_regex(each)}" for each in regexes]


def _needs_regex(pattern: str) -> bool:
    """A glob has no way to escape its own syntax."""
    literal = re.sub(f"{OPEN}[^{CLOSE}]*{CLOSE}", "_", pattern)
    return (
        not pattern or literal.startswith((REGEX, "!", "re:", "./")) or bool(re.search("[*?{}<>]", literal))
    )


def _with_optional_folders(pattern: str, may_match: Callable[[str], bool]) -> tuple[str, list[str]]:
    """Uses `**/`, which may be no folder at all, wherever it can. Also gives what that stands for."""
    choices = [pattern]
    for found in reversed(list(re.finditer(f"(?<![^/]){ANY}/", pattern))):
        shorter = [each[: found.start()] + each[found.end() :] for each in choices]
        if all(map(may_match, shorter)):
            pattern = pattern[: found.start()] + _FOLDERS + pattern[found.end() :]
            choices += shorter
    return pattern, choices


def _glob(pattern: str) -> str:
    pattern = pattern.replace(f"{ANY}/", f"{STAR}/{_FOLDERS}")
    pattern = re.sub(f"(?<![^/]){ANY}(?=[^/{ANY}{_FOLDERS}]+$)", _FOLDERS + STAR, pattern)
    return pattern.replace(_FOLDERS * 2, _FOLDERS).translate(_SPELLINGS)


def folded(globs: list[str]) -> list[str]:
    """Joins with braces the globs that differ in one place, their endings first."""
    globs = _joined(globs, _ending_split)
    while (shorter := _joined(globs, _splits)) != globs:
        globs = shorter
    return globs


def _joined(globs: list[str], splits: Callable[[str], Iterable[tuple[str, str, str]]]) -> list[str]:
    groups: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for glob in globs:
        for start, middle, end in splits(glob):
            groups[start, end][glob] = middle
    joined: dict[str, str] = {}
    for (start, end), middles in sorted(groups.items(), key=_saved, reverse=True):
        free = {glob: middle for glob, middle in middles.items() if glob not in joined}
        for batch in _batches(start, free, end):
            joined |= dict.fromkeys(batch, f"{start}{{{','.join(free[glob] for glob in batch)}}}{end}")
    return list(dict.fromkeys(joined.get(glob, glob) for glob in globs))


def _ending_split(glob: str) -> list[tuple[str, str, str]]:
    start, dot, ending = glob.rpartition(".")
    return [(start + dot, ending, "")] if ending.isalnum() and dot else []


def _saved(group: tuple[tuple[str, str], dict[str, str]]) -> int:
    (start, end), middles = group
    return (len(middles) - 1) * len(start + end)


def _splits(glob: str) -> Iterator[tuple[str, str, str]]:
    """Each way to cut whole names out of a glob, outside its braces and captures."""
    masked = re.sub(r"<[^>]*>|\{[^}]*\}", lambda found: "*" * len(found[0]), glob)
    cuts = [found.start() for found in re.finditer(r"[/.*]", masked)]
    for start in [0, *(cut + 1 for cut in cuts)]:
        for end in (*cuts, len(glob)):
            middle = masked[start:end]
            if middle and not (
                "*" in middle or "?" in middle or "," in middle or "/" in (middle[0], middle[-1])
            ):
                yield glob[:start], glob[start:end], glob[end:]
    for ending in (".py", "/**", "/__init__.py"):
        if glob.endswith(ending):
            yield glob.removesuffix(ending), ending, ""


def _batches(start: str, middles: dict[str, str], end: str) -> Iterator[list[str]]:
    """Runs of two or more globs that fit one line, and the limit on a glob's choices."""
    if len(start + end) < _LEAST_SAVED or len(middles) < 2:
        return
    choices = prod(each.count(",") + 1 for each in re.findall(r"\{[^}]*\}", start + end))
    batches: list[list[str]] = [[]]
    for glob, middle in middles.items():
        length = len(start + end + middle) + sum(len(middles[each]) + 1 for each in batches[-1])
        if length > _LONGEST or choices * (len(batches[-1]) + 1) > MOST_CHOICES:
            batches.append([])
        batches[-1].append(glob)
    yield from (batch for batch in batches if len(batch) > 1)
