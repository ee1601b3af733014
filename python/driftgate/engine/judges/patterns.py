"""Lines that match a forbidden pattern."""

from collections.abc import Collection, Iterator

from driftgate.engine.judges.judge import Judge
from driftgate.engine.violation import Violation
from driftgate.errors import InputError, SourceError
from driftgate.rules.model import PatternRule

_LONGEST_QUOTE = 80


class PatternJudge(Judge[PatternRule]):
    reads_imports = False

    def violations(self, paths: Collection[str]) -> Iterator[Violation]:
        literals = [literal.encode() for literal in self.rule.pattern.literals]
        for path in paths:
            data = self.snapshot.read(path)
            if data.startswith((b"\xff\xfe", b"\xfe\xff")):
                raise SourceError(path, 1, "it is UTF-16, so patterns cannot be found. Save it as UTF-8.")
            if any(map(data.__contains__, literals)):
                yield from self._hits(path, data.decode("utf-8-sig", "replace"))

    def _hits(self, path: str, text: str) -> Iterator[Violation]:
        lines = text.replace("\r\n", "\n").split("\n")
        for index in self.rule.pattern.candidates(lines):
            try:
                found = self.rule.pattern.search(lines[index])
            except InputError as error:
                raise InputError(f'{path}:{index + 1}: rule "{self.rule.id}": {error}') from None
            if found:
                quote = (found.groups[0] or "")[:_LONGEST_QUOTE]
                subject = "".join(lines[index].split())
                yield self.violation(
                    path, index + 1, f'has "{quote}"', component=f"file:{path}", subject=subject
                )
