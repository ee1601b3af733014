"""Walks Python source to find the words that are code, f-strings' expressions included."""

from driftgate.errors import SourceError
from driftgate.languages.text import MAX_NESTING, WORD_BYTES, all_but, pattern, run_of, source_error


def _string(quote: bytes) -> bytes:
    """What follows a string's first quote."""
    long = run_of(all_but(quote + b"\\"), rb"\\.|%s(?!%s%s)" % (quote, quote, quote))
    short = run_of(all_but(quote + b"\\\n"), rb"\\.")
    return b"(?:%s%s%s%s{3}|(?!%s%s)%s%s)" % (quote, quote, long, quote, quote, quote, short, quote)


_AFTER_QUOTE = {quote: _string(quote) for quote in (b'"', b"'")}
_STRING = b"|".join(quote + rest for quote, rest in _AFTER_QUOTE.items())
_UNFORMATTED_STRING = b"|".join(
    quote + rb"(?<![fFtT].)(?<![fFtT][rR].)" + rest for quote, rest in _AFTER_QUOTE.items()
)
# An f-string whose fields are only names, as most are, holds no code to look at.
_NAMES_ONLY = rb'"(?!")%s"' % run_of(rb'[^"\\\n{]', rb"\{[\w.!]*+\}")
_COMMENT = rb"#[^\n]*+"
# The pattern stops for `from` and `import` at the `m` that both have.
_CROSSED = b"|".join((rb"m(?!(?<=im)port|(?<=from)\b)", _UNFORMATTED_STRING, _COMMENT, _NAMES_ONLY))
# The usual `from a.b import` needs only its first mark.
_MARK = rb"(m(?:(?<=\sfrom) (?!from|import)[\w.]++ import )?)?"
_CODE = run_of(all_but(b"\"'#m"), _CROSSED) + _MARK
_FIELD = run_of(rb"[^][(){}:\"'#m]", rb"m(?!(?<=im)port)")
_FORMATTED_PREFIXES = (b"f", b"t", b"fr", b"rf", b"tr", b"rt")
_M = ord("m")


class PythonLexer:
    """One walk over a Python file. It leaves marks at the import keywords."""

    def __init__(self, path: str, source: bytes) -> None:
        self._path = path
        self._source = source
        self._formatted: list[tuple[int, int]] = []
        """The spans of f-strings that are text, not expressions."""
        self.marks: list[int] = []
        """Where `from` or `import` has its `m`, even within a longer name."""

    def run(self) -> None:
        """Walks the whole source. Raises SourceError for an unterminated string."""
        source, size, position, cross = self._source, len(self._source), 0, pattern(_CODE).match
        while position < size and (crossed := cross(source, position)):
            mark, position = crossed.start(1), crossed.end()
            if mark >= 0:
                self.marks.append(mark)
            elif position < size:
                position = self._string(position, 0)

    def outline(self, end: int | None = None) -> bytes:
        """The source, or its start up to a place in code, with comments and the text of strings blank."""
        source, blank = self._source[:end], pattern(_STRING + b"|" + _COMMENT).sub
        pieces, position = [], 0
        for first, last in [*(span for span in self._formatted if span[0] < len(source)), (len(source),) * 2]:
            pieces += [
                blank(lambda found: b" " * len(found[0]), source[position:first]),
                b" " * (last - first),
            ]
            position = last
        return b"".join(pieces)

    def _error(self, position: int, problem: str) -> SourceError:
        return source_error(self._path, self._source, position, problem)

    def _string(self, start: int, nesting: int) -> int:
        source = self._source
        before = source[max(start - 3, 0) : start].lower()
        while any(byte not in WORD_BYTES for byte in before):
            before = before[1:]
        if before not in _FORMATTED_PREFIXES:
            if plain := pattern(_STRING).match(source, start):
                return plain.end()
            raise self._error(start, "unterminated string")
        quote = source[start : start + 1]
        quote *= 3 if source.startswith(quote * 3, start) else 1
        end = self._text(start, start + len(quote), quote, nesting, is_format_spec=False)
        return end + len(quote)

    def _text(self, start: int, position: int, quote: bytes, nesting: int, is_format_spec: bool) -> int:
        """Reads an f-string's text up to its closing quote, or a format spec up to its brace."""
        source, text_start = self._source, start
        while part := pattern(rb"\\N\{[\w -]++\}|\\[^{}]|\{\{?|[}\"'\n]").search(source, position):
            position, token = part.end(), part[0]
            if token == b"{" or (token == b"{{" and is_format_spec):
                self._formatted.append((text_start, part.start() + 1))
                text_start = self._field(part.start() + 1, quote, nesting + 1)
                position = text_start + 1
            elif token == b"}" and is_format_spec:
                self._formatted.append((text_start, part.start()))
                return part.start()
            elif source.startswith(quote, part.start()) and not is_format_spec:
                self._formatted.append((text_start, part.start() + len(quote)))
                return part.start()
            elif token == b"\n" and len(quote) == 1 and not is_format_spec:
                break
        raise self._error(start, "unterminated string")

    def _field(self, start: int, quote: bytes, nesting: int) -> int:
        """Reads an f-string's expression, up to the brace that closes it."""
        if nesting > MAX_NESTING:
            raise self._error(start, f"f-strings nest more than {MAX_NESTING} deep")
        source, position, depth, cross = self._source, start, 0, pattern(_FIELD).match
        while (position := cross(source, position).end()) < len(source):  # type: ignore[union-attr]
            byte = source[position]
            if byte in b"\"'":
                position = self._string(position, nesting)
            elif byte == ord("#"):
                position = pattern(_COMMENT).match(source, position).end()  # type: ignore[union-attr]
            elif byte == ord(":") and not depth:
                return self._text(position, position + 1, quote, nesting, is_format_spec=True)
            elif byte == ord("}") and not depth:
                return position
            else:
                self.marks += [position] * (byte == _M)
                depth += (byte in b"([{") - (byte in b")]}")
                position += 1
        raise self._error(start, "unterminated string")
