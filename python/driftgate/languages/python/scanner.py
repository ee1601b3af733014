"""The imports of a Python file, at any depth."""

import unicodedata
from functools import lru_cache

from driftgate.errors import SourceError
from driftgate.languages.imports import Import
from driftgate.languages.python.blocks import kinds_at
from driftgate.languages.python.calls import imports_by_calls, may_call_loader
from driftgate.languages.python.lexer import PythonLexer
from driftgate.languages.python.names import Statement
from driftgate.languages.text import WORD_BYTES, pattern, run_of, source_error, with_line_feeds

_WORD_END = rb"(?![\w\x80-\xff])"
_STATEMENT = rb"(?:from%s(%s))?import%s(%s\(%s\)|%s)" % (
    _WORD_END,
    run_of(rb"[ \t\f.]", rb"\\\n|(?!(?:import|from)%s)[\w\x80-\xff]++" % _WORD_END),
    _WORD_END,
    run_of(rb"[ \t\f]", rb"\\\n"),
    run_of(rb"[^()#]", rb"#[^\n]*+"),
    run_of(rb"[^\n;#\\]", rb"\\\n"),
)
_USUAL_NAMES = rb" (\w[\w.]*+(?:, \w++)*)"
_INLINE_METADATA = rb"(?m)^# /// script[ \t]*+\n((?:#(?: [^\n]*+)?\n){0,200}?)# ///[ \t]*+$"
_CODING = rb"(?:[ \t\f]*+(?:#[^\n]*+)?\n)??[ \t\f]*+#[^\n]*?coding[:=][ \t]*+([-\w.]++)"


def scan_python(path: str, source: bytes) -> list[Import]:
    """A Python file's imports, in the order in which they are written."""
    text = _as_utf8(path, with_line_feeds(source))
    lexer = lex(path, text)
    imports, starts, statements = read_statements(path, text, lexer.marks)
    if may_call_loader(text, statements):
        found = [
            *zip(starts, imports, strict=True),
            *imports_by_calls(path, text, lexer.outline(), statements),
        ]
        found.sort(key=lambda entry: entry[0])
        starts, imports = [start for start, _ in found], [imp for _, imp in found]
    if b"# /// script" in text and (block := pattern(_INLINE_METADATA).search(text)):
        # Only imports are cached of a file, so each one carries the block to the resolver.
        metadata = pattern(rb"(?m)^# ?").sub(b"", block[1]).decode(errors="replace")
        imports = [imp._replace(form=f"{imp.form}\n{metadata}") for imp in imports]
    if path.endswith(".pyi"):
        return [imp._replace(kinds=("type-only",)) for imp in imports]
    indented = [index for index, start in enumerate(starts) if start and text[start - 1] != ord("\n")]
    if indented:
        positions = [starts[index] for index in indented]
        for index, kinds in zip(indented, kinds_at(lexer.outline(positions[-1] + 1), positions), strict=True):
            imports[index] = imports[index]._replace(kinds=imports[index].kinds + kinds)
    return imports


def lex(path: str, text: bytes) -> PythonLexer:
    """Runs the lexer over UTF-8 whose lines end in line feeds."""
    lexer = PythonLexer(path, text)
    lexer.run()
    # It looks like a space and would be read as a letter. Python rejects it too.
    if b"\xc2" in text and b"\xc2\xa0" in text and (space := lexer.outline().find(b"\xc2\xa0")) >= 0:
        raise source_error(path, text, space, "a non-breaking space in code")
    return lexer


def read_statements(
    path: str, text: bytes, marks: list[int]
) -> tuple[list[Import], list[int], list[Statement]]:
    """The imports of the statements at the lexer's marks, their offsets, and the statements as written."""
    imports: list[Import] = []
    starts: list[int] = []
    statements: list[Statement] = []
    line, counted_to, read_to, statement_at = 1, 0, 0, pattern(_STATEMENT).match
    for mark in marks:
        start = mark - (1 if text[mark - 1] == ord("i") else 3)
        is_whole_word = not start or text[start - 1] not in WORD_BYTES
        if start >= read_to and is_whole_word and (statement := statement_at(text, start)):
            line += text.count(b"\n", counted_to, start)
            counted_to, read_to = start, statement.end()
            module, entries, names = _read(*statement.groups())
            if not names or module == "" or (module is None and not _starts_statement(text, start)):
                raise source_error(path, text, start, "an import statement that does not parse")
            if module is None:
                imports += [Import(name, line, "import") for name in names]
                starts += [start] * len(names)
            else:
                imports.append(Import(module, line, "from", False, names))
                starts.append(start)
            statements.append((module, entries))
    return imports, starts, statements


def _starts_statement(text: bytes, position: int) -> bool:
    before = text[max(position - 200, 0) : position].rstrip(b" \t\f")
    return not before or before.endswith((b"\n", b";", b":", b"lazy"))


@lru_cache(maxsize=4096)
def _read(source: bytes | None, listed: bytes) -> tuple[str | None, list[str], tuple[str, ...]]:
    """The module after `from`; each entry after `import`, such as `a.b` or `a as b`; and their names."""
    if usual := pattern(_USUAL_NAMES).fullmatch(listed):
        entries = usual[1].decode().split(", ")
        return _module(source), entries, tuple(entries)
    if b"(" in listed and not listed.endswith(b")"):
        return None, [], ()
    if b"#" in listed:
        listed = pattern(rb"#[^\n]*+").sub(b"", listed)
    names = " ".join(_words(listed)).strip("( )").replace(" .", ".").replace(". ", ".")
    entries = [stripped for entry in names.split(",") if (stripped := entry.strip())]
    return _module(source), entries, tuple([entry.partition(" ")[0] for entry in entries])


@lru_cache(maxsize=4096)
def _module(written: bytes | None) -> str | None:
    return None if written is None else "".join(_words(written))


def _words(code: bytes) -> list[str]:
    text = code.replace(b"\\\n", b" ").decode(errors="replace")
    if not text.isascii():  # Python reads a full-width letter as the plain one.
        text = unicodedata.normalize("NFKC", text)
    return text.split()


def _as_utf8(path: str, text: bytes) -> bytes:
    declared = pattern(_CODING).match(text) if text.find(b"coding", 0, 1000) >= 0 else None
    if not declared or declared[1].lower().replace(b"_", b"-").startswith((b"utf-8", b"utf8")):
        return text
    return recoded(path, text, declared[1].decode())


def recoded(path: str, text: bytes, encoding: str) -> bytes:
    """The text in UTF-8. Raises SourceError unless it is valid in this encoding."""
    try:
        return text.decode(encoding).encode(errors="replace")
    except UnicodeDecodeError as error:
        raise source_error(path, text, error.start, f"not valid {encoding}") from None
    except (LookupError, ValueError):
        raise SourceError(path, 1, f"declares the unknown encoding {encoding}") from None
