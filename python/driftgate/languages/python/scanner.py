"""The imports of a Python file, at any depth."""

import re
from functools import lru_cache

from driftgate.errors import SourceError
from driftgate.languages.imports import Import
from driftgate.languages.python.lexer import PythonLexer
from driftgate.languages.text import WORD_BYTES, pattern, run_of, source_error, with_line_feeds

_WORD_END = rb"(?![\w\x80-\xff])"
_STATEMENT = re.compile(
    rb"(?:from%s(%s))?import%s(%s\(%s\)|%s)"
    % (
        _WORD_END,
        run_of(rb"[ \t\f.]", rb"\\\n|(?!(?:import|from)%s)[\w\x80-\xff]++" % _WORD_END),
        _WORD_END,
        run_of(rb"[ \t\f]", rb"\\\n"),
        run_of(rb"[^()#]", rb"#[^\n]*+"),
        run_of(rb"[^\n;#\\]", rb"\\\n"),
    )
)
_USUAL_NAMES = re.compile(rb" (\w[\w.]*+(?:, \w++)*)").fullmatch
_CODING = rb"(?:[ \t\f]*+(?:#[^\n]*+)?\n)??[ \t\f]*+#[^\n]*?coding[:=][ \t]*+([-\w.]++)"
_BCE_OPAQUE_WORDS = (b"exec", b"eval", b"sys")


def scan_python(path: str, source: bytes, dialect: str) -> list[Import]:
    text = _as_utf8(path, with_line_feeds(source), dialect)
    lexer = PythonLexer(path, text)
    lexer.run()
    # It looks like a space and would be read as a letter. Python rejects it too.
    if b"\xc2" in text and b"\xc2\xa0" in text and (space := lexer.outline().find(b"\xc2\xa0")) >= 0:
        raise source_error(path, text, space, "a non-breaking space in code")
    imports: list[Import] = []
    statements: list[tuple[str | None, list[str]]] = []
    line, counted_to, read_to = 1, 0, 0
    may_call = dialect == "bce" and any(word in text for word in _BCE_OPAQUE_WORDS)
    for mark in lexer.marks:
        start = mark - (1 if text[mark - 1] == ord("i") else 3)
        is_whole_word = not start or text[start - 1] not in WORD_BYTES
        if start >= read_to and is_whole_word and (statement := _STATEMENT.match(text, start)):
            line += text.count(b"\n", counted_to, start)
            counted_to, read_to = start, statement.end()
            module, entries, names = _read(*statement.groups())
            if not names or module == "" or (module is None and not _starts_statement(text, start)):
                raise source_error(path, text, start, "an import statement that does not parse")
            if module is None:
                imports += [Import(name, line, "import") for name in names]
            else:
                imports.append(Import(module, line, "from", False, names))
            statements.append((module, entries))
        elif text.startswith((b"import_module", b"import__"), start):
            may_call = True
    if dialect == "bce":
        from driftgate.languages.syntax import check_python_syntax

        check_python_syntax(path, text, lexer.outline())
    if may_call:
        from driftgate.languages.python.calls import imports_by_calls

        imports += imports_by_calls(path, text, lexer.outline(), statements, dialect)
        imports.sort(key=lambda entry: entry.line)
    return imports


def _starts_statement(text: bytes, position: int) -> bool:
    before = text[max(position - 200, 0) : position].rstrip(b" \t\f")
    return not before or before.endswith((b"\n", b";", b":", b"lazy"))


@lru_cache(maxsize=4096)
def _read(source: bytes | None, listed: bytes) -> tuple[str | None, list[str], tuple[str, ...]]:
    """The module after `from`; each entry after `import`, such as `a.b` or `a as b`; and their names."""
    if usual := _USUAL_NAMES(listed):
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
        import unicodedata

        text = unicodedata.normalize("NFKC", text)
    return text.split()


def _as_utf8(path: str, text: bytes, dialect: str) -> bytes:
    """bce reads only UTF-8. Python reads the encoding that the file declares."""
    encoding = "utf-8"
    if dialect == "language":
        declared = pattern(_CODING).match(text) if text.find(b"coding", 0, 1000) >= 0 else None
        if not declared or declared[1].lower().replace(b"_", b"-").startswith((b"utf-8", b"utf8")):
            return text
        encoding = declared[1].decode()
    try:
        return text.decode(encoding).encode(errors="replace")
    except UnicodeDecodeError as error:
        raise source_error(path, text, error.start, f"not valid {encoding}") from None
    except (LookupError, ValueError):
        raise SourceError(path, 1, f"declares the unknown encoding {encoding}") from None
