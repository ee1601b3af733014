"""What a patch says, file by file. `diff_reader` and `diff_writer` turn it from and into bytes."""

from collections.abc import Iterator
from io import BytesIO
from typing import NamedTuple

MAX_PATCH_BYTES = 256 * 2**20
NO_NEWLINE = b"\\ No newline at end of file\n"


class Hunk(NamedTuple):
    old_start: int
    new_start: int
    lines: tuple[bytes, ...]
    """Each starts with " ", "-" or "+", and ends as it does in the file: the last may have no newline."""
    heading: bytes = b""
    """What follows the second `@@`."""

    @property
    def old_lines(self) -> list[bytes]:
        return [line[1:] for line in self.lines if not line.startswith(b"+")]

    @property
    def new_lines(self) -> list[bytes]:
        return [line[1:] for line in self.lines if not line.startswith(b"-")]

    @property
    def text(self) -> bytes:
        old = _span(self.old_start, len(self.old_lines))
        new = _span(self.new_start, len(self.new_lines))
        body = (line if line.endswith(b"\n") else line + b"\n" + NO_NEWLINE for line in self.lines)
        return b"@@ -%s +%s @@%s\n%s" % (old, new, self.heading, b"".join(body))


def _span(start: int, count: int) -> bytes:
    return b"%d" % start if count == 1 else b"%d,%d" % (start, count)


class FileDiff(NamedTuple):
    old_path: str | None
    """None for a new file."""
    new_path: str | None
    """None for a deleted file."""
    header: bytes
    """Its lines before the first hunk."""
    hunks: tuple[Hunk, ...] = ()
    binary: bytes | None = None
    """For a binary file, the encoded data; empty when the patch only says that the file differs."""
    mode: str | None = None
    """The file's mode afterwards (for a deleted one, before), if the patch states it."""
    copied: bool = False
    """The old path stays."""
    commit: int = 0
    """Its message's place in a series of mails."""

    @property
    def path(self) -> str:
        return self.new_path or self.old_path or ""

    @property
    def text(self) -> bytes:
        return self.header + b"".join(hunk.text for hunk in self.hunks) + (self.binary or b"")

    def added_lines(self) -> Iterator[tuple[int, bytes]]:
        """Each added line with its number in the new file, without its "+" and its line end."""
        for hunk in self.hunks:
            kept = (line for line in hunk.lines if not line.startswith(b"-"))
            for number, line in enumerate(kept, hunk.new_start):
                if line.startswith(b"+"):
                    yield number, line[1:].rstrip(b"\r\n")


def split_lines(data: bytes) -> list[bytes]:
    """Lines with their ends. As for git, a lone carriage return ends none."""

    return BytesIO(data).readlines()
