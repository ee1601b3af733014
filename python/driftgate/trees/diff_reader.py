"""Reads patches. Where git would skip part of one in silence, this refuses it."""

import re

from driftgate.errors import InputError
from driftgate.trees.diff import MAX_PATCH_BYTES, FileDiff, Hunk, split_lines
from driftgate.trees.paths import MAX_PATH_LENGTH, path_problem
from driftgate.trees.quoting import QUOTED, unquote

_HUNK = re.compile(rb"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@(.*)")
_FIELD = re.compile(
    rb"(old mode|new mode|deleted file mode|new file mode|copy from|copy to|rename from|rename to"
    rb"|similarity index|dissimilarity index|index|---|\+\+\+) (.*)"
)
_FIRST_HEADER = re.compile(rb"^(?:diff --git |--- |From [0-9a-f]{40}).*\n", re.MULTILINE)
_MAIL = re.compile(rb"From [0-9a-f]{40,64} ")
_QUOTED_PAIR = re.compile(rb"(%s) (%s)" % (QUOTED, QUOTED))
_LEFT_OUT = re.compile(rb"Only in .*: |Binary files .* differ$")
# `diff -N` dates the missing side of a new or deleted file at the epoch, in local time.
_EPOCH = re.compile(rb"\t(?:1970-01-01|1969-12-31) \d\d:\d\d:00(?:\.0+)? [-+]\d\d:?\d\d$")
_SPACE = re.compile(b" ")
_MAX_PREFIX = 100
_MANGLED = {
    rb"\x1b\[": "this line holds colour codes: make the patch with `git diff --no-color`",
    rb"\xc2\xa0": "this line holds a no-break space, as text copied from a web page does",
    rb"\r[^\n]": "lines end in a bare CR here: save the patch with LF",
}
_SIDE_PREFIXES = ("a/", "b/", "c/", "i/", "o/", "w/")


def parse_diff(patch: bytes, source: str = "the patch") -> list[FileDiff]:
    """Reads git's format, plain `diff -u` and `git format-patch` mail. Raises InputError."""
    return DiffReader(patch, source).read()


def clean_patch(patch: bytes, source: str) -> bytes:
    """The patch as its tool wrote it, without what an editor added or took away."""
    if len(patch) > MAX_PATCH_BYTES:
        raise InputError(f"{source}: over the limit of {MAX_PATCH_BYTES // 2**20} MiB for a patch")
    if patch.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise InputError(f"{source}: saved as UTF-16. Write it with `git diff --output=FILE`.")
    patch = patch.removeprefix(b"\xef\xbb\xbf")
    header = _FIRST_HEADER.search(patch)
    if header and header[0].endswith(b"\r\n"):
        patch = patch.replace(b"\r\n", b"\n")
    return patch if patch.endswith(b"\n") or not patch else patch + b"\n"


class DiffReader:
    def __init__(self, patch: bytes, source: str) -> None:
        self._source = source
        # Three empty lines mark the end, so that looking ahead needs no bounds.
        self._lines = [*split_lines(clean_patch(patch, source)), b"", b"", b""]
        self._at = 0
        self._commit = 0

    def read(self) -> list[FileDiff]:
        files = []
        lines = self._lines
        while line := lines[self._at]:
            if line.startswith(b"diff --git "):
                files.append(self._git_file())
            elif line.startswith(b"--- ") and self._starts_plain_file():
                files.append(self._plain_file())
            else:
                self._skip(line)
        if not files and not self._commit and any(line.strip() for line in lines):
            raise InputError(f"{self._source}: not a patch. Expected the output of `git diff` or `diff -u`.")
        return files

    def _error(self, problem: str) -> InputError:
        line = self._lines[self._at]
        cause = next((cause for mark, cause in _MANGLED.items() if re.search(mark, line)), None)
        return InputError(f"{self._source}:{self._at + 1}: {problem}{f' ({cause})' if cause else ''}")

    def _skip(self, line: bytes) -> None:
        if _HUNK.match(line):
            raise self._error("a hunk with no file header, or after one whose line counts are wrong")
        if line.startswith((b"diff --cc ", b"diff --combined ")):
            raise self._error("a merge's combined diff cannot be applied. Compare with one parent.")
        if line.startswith(b"\x1b[") and b"diff --git " in line:
            raise self._error("not a file header")
        if not self._commit and _LEFT_OUT.match(line):
            raise self._error(
                "the patch leaves out this file's contents. Use `git diff --binary` or `diff -ruN`."
            )
        if _MAIL.match(line):
            self._commit += 1
        self._at += 1

    def _starts_plain_file(self) -> bool:
        return self._lines[self._at + 1].startswith(b"+++ ") and self._lines[self._at + 2].startswith(b"@@ -")

    def _plain_file(self) -> FileDiff:
        before, after = self._lines[self._at : self._at + 2]
        old, new = (None if _EPOCH.search(line) else _name(line[4:-1]) for line in (before, after))
        named = [name for name in (_name(before[4:-1]), _name(after[4:-1])) if name]
        if not (old or new):
            raise self._error("the header names no file")
        if _are_prefixed(named):
            old, new = (name and name.partition("/")[2] for name in (old, new))
        old, new = (name and name.removeprefix("./") for name in (old, new))
        if old and new:
            # `diff -u x.orig x` and `diff -u x x.new` both mean x.
            old = new = old if new.startswith(old) else new
        self._check_paths(old, new)
        self._at += 2
        return FileDiff(old, new, before + after, self._hunks(), commit=self._commit)

    def _git_file(self) -> FileDiff:
        start = self._at
        self._at += 1
        fields: dict[bytes, bytes] = {}
        while (field := _FIELD.match(self._lines[self._at])) and field[1] not in fields:
            fields[field[1]] = field[2].rstrip(b" ")
            self._at += 1
        end, self._at = self._at, start
        old, new = self._git_paths(fields)
        self._at = end
        binary = self._binary()
        header = b"".join(self._lines[start : end if binary else self._at])
        hunks = self._hunks()
        mode = fields.get(b"new mode") or fields.get(b"new file mode") or fields.get(b"deleted file mode")
        if not (hunks or binary is not None or mode or old != new) or (b"+++" in fields and not hunks):
            raise self._error(f"expected a hunk for {new or old}; the patch may be cut short")
        mode = mode or fields.get(b"index", b"").partition(b" ")[2]
        stated_mode = mode.strip().decode(errors="replace") or None
        return FileDiff(old, new, header, hunks, binary, stated_mode, b"copy from" in fields, self._commit)

    def _git_paths(self, fields: dict[bytes, bytes]) -> tuple[str | None, str | None]:
        old: str | None
        new: str | None
        moved_from = fields.get(b"rename from") or fields.get(b"copy from")
        moved_to = fields.get(b"rename to") or fields.get(b"copy to")
        if moved_from and moved_to:
            old, new = unquote(moved_from), unquote(moved_to)
        else:
            pair = self._lines[self._at][len(b"diff --git ") : -1]
            old = new = _common_name(pair) or _common_name(pair.rstrip())
            if old is None:
                raise self._error("the header's two file names differ, and it states no rename")
        if b"new file mode" in fields or fields.get(b"---") == b"/dev/null":
            old = None
        elif b"deleted file mode" in fields or fields.get(b"+++") == b"/dev/null":
            new = None
        self._check_paths(old, new)
        for path, key in ((old, b"---"), (new, b"+++")):
            stated = _name(fields[key]) if key in fields else path
            if path != stated and not (stated and path == stated.partition("/")[2]):
                raise self._error(f"the header names both {path!r} and {stated!r}")
        return old, new

    def _check_paths(self, *paths: str | None) -> None:
        for path in set(paths):
            if path is not None and (problem := path_problem(path)):
                raise self._error(f"the path {path[:200]!r} {problem}")

    def _binary(self) -> bytes | None:
        lines, start = self._lines, self._at
        if lines[start].startswith(b"Binary files "):
            self._at += 1
            return b""
        if lines[start] != b"GIT binary patch\n":
            return None
        self._at += 1
        while lines[self._at].startswith((b"literal ", b"delta ")):
            while lines[self._at].strip():
                self._at += 1
            self._at += bool(lines[self._at])
        return b"".join(lines[start : self._at])

    def _hunks(self) -> tuple[Hunk, ...]:
        hunks = []
        while header := _HUNK.match(self._lines[self._at]):
            self._at += 1
            body = self._hunk_body(int(header[2] or 1), int(header[4] or 1))
            hunks.append(Hunk(int(header[1]), int(header[3]), body, header[5]))
        following = self._lines[self._at]
        if hunks and following.startswith((b"+", b"-", b" ", b"@@")) and following.strip():
            is_signature = following.rstrip() == b"--"
            if not is_signature and not (following.startswith(b"--- ") and self._starts_plain_file()):
                raise self._error("the hunk above has more lines than its header counts")
        return tuple(hunks)

    def _hunk_body(self, old_left: int, new_left: int) -> tuple[bytes, ...]:
        lines = self._lines
        body = []
        while old_left or new_left:
            line = lines[self._at]
            if line == b"\n":
                line = b" \n"  # an empty context line, after an editor trimmed it
            sign = line[:1]
            old_left -= sign != b"+"
            new_left -= sign != b"-"
            if sign not in (b" ", b"+", b"-") or old_left < 0 or new_left < 0:
                raise self._error("the hunk's lines do not match its header's counts; the patch is damaged")
            self._at += 1
            if lines[self._at].startswith(b"\\ "):
                line = line[:-1]
                self._at += 1
            body.append(line)
        return tuple(body)


def _name(field: bytes) -> str | None:
    name = unquote(field.rstrip(b" ").partition(b"\t")[0])
    return None if name == "/dev/null" else name


def _are_prefixed(names: list[str]) -> bool:
    """Whether each name starts with a folder that stands for its side, as in `a/x` and `b/x`."""
    if len(names) == 1:
        return names[0].startswith(_SIDE_PREFIXES)
    old, new = (name.partition("/") for name in names)
    return bool(old[0] and new[0] and old[1] and new[1]) and old[0] != new[0]


def _common_name(pair: bytes) -> str | None:
    """The one path that `diff --git A B` names twice, with or without a prefix for each side."""
    if len(pair) > 10 * MAX_PATH_LENGTH:
        return None
    if quoted := _QUOTED_PAIR.fullmatch(pair):
        splits = [quoted.end(1)]
    else:
        # The names part near the middle, however their prefixes differ.
        middle = len(pair) // 2
        spaces = _SPACE.finditer(pair, max(middle - _MAX_PREFIX, 0), middle + _MAX_PREFIX)
        splits = [space.start() for space in spaces]
    for at in splits:
        old, new = unquote(pair[:at]), unquote(pair[at + 1 :])
        if old == new:
            return old
        if "/" in old and old.partition("/")[2] == new.partition("/")[2]:
            return old.partition("/")[2]
    return None
