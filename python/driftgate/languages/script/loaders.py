"""The calls other than `import()` and `require()` that load a module. `_LOADERS` lists them all."""

from collections.abc import Callable, Iterable, Iterator
from typing import Literal

from driftgate.languages.imports import Kind
from driftgate.languages.script.forms import (
    CALL_OPENING,
    MEMBER,
    Fields,
    Forms,
    Found,
    as_mention,
    call_fields,
)
from driftgate.languages.script.literals import REGEX
from driftgate.languages.script.outline import Span
from driftgate.languages.text import WORD, WORD_BYTES, pattern

Sign = Literal["import", "require", "test", "javascript"]
"""Searching every file for every loader would double a scan's time. So most are looked for only where
`import` or `require` is used unusually or in a longer name, in a test's file, or outside TypeScript."""
Reader = Callable[[Forms, int, list[Span]], list[Fields]]
"""From where a call starts and its arguments, what it imports."""

_STARTS_WORKER = rb"(?:Worker|\.register|\.addModule|fork|import)\s*+\(\s*+(?:fileURLToPath\(\s*+)?new\s++\Z"
_ASSIGNED_TO = rb"(?<!%s)(%s++)\s*+(?::[\w\s.]*+)?=\s*+(?:\w++\.)?\Z" % (WORD, WORD)
_PROVIDED_BY_AMD = ("require", "exports", "module")


def _module(forms: Forms, start: int, arguments: list[Span]) -> list[Fields]:
    """The first argument is a specifier."""
    # In `vi.mock(import("m"))`, the inner call is the import.
    if forms.original.startswith(b"import", forms.outline.token_from(arguments[0][0])):
        return []
    return [call_fields(*forms.argument(*arguments[0]), "dynamic", "loader")]


def _literal_module(forms: Forms, start: int, arguments: list[Span]) -> list[Fields]:
    """For a name that a file could also give to a function of its own."""
    return [call_fields(specifier, False, "dynamic", "loader") for specifier in _strings(forms, arguments[0])]


def _scripts(forms: Forms, start: int, arguments: list[Span]) -> list[Fields]:
    """A worker's `importScripts`. Only a relative address tells which file is meant."""
    addresses = (address for span in arguments for address in _strings(forms, span))
    return [call_fields(each, False, "dynamic", "loader") for each in addresses if each.startswith(".")]


def _glob(forms: Forms, start: int, arguments: list[Span]) -> list[Fields]:
    """Vite's globs. Those that start with `!` become the names of the others."""
    globs = _strings(forms, arguments[0])
    options = forms.original[arguments[0][1] : arguments[-1][1]]
    kinds: tuple[Kind, ...] = () if pattern(rb"eager\W++true").search(options) else ("dynamic",)
    if pattern(rb"\b(?:query|as)\W++(?:raw|url)\b").search(options):
        kinds = (*kinds, "asset")
    left_out = tuple(glob[1:] for glob in globs if glob.startswith("!"))
    return [(glob, "glob", False, left_out, kinds) for glob in globs if not glob.startswith("!")]


def _context(forms: Forms, start: int, arguments: list[Span]) -> list[Fields]:
    """webpack's contexts. The folder becomes a glob, and the regular expression its one name."""
    source, text = forms.original, forms.outline.whole()
    rest = arguments[0][1], arguments[-1][1]
    depth = "*" if pattern(rb"\bfalse\b").search(text, *rest) else "**"
    starts = (bracket.start() for bracket in pattern(rb"\[").finditer(text, *rest))
    regexes = filter(None, (pattern(REGEX).match(source, position) for position in starts))
    names = tuple(regex[0][1:-1].decode(errors="replace") for regex in regexes)[:1]
    folders = _strings(forms, arguments[0])
    return [(f"{folder.rstrip('/')}/{depth}", "context", False, names, ("require",)) for folder in folders]


def _address(forms: Forms, start: int, arguments: list[Span]) -> list[Fields]:
    """`new URL("./a.ts", import.meta.url)` names a file, and a worker runs it."""
    text = forms.outline.whole()
    if len(arguments) < 2 or bytes(text[slice(*arguments[1])]).strip() != b"import.meta.url":
        return []
    runs = pattern(_STARTS_WORKER).search(text, max(start - 100, 0), start)
    specifier, is_computed = forms.argument(*arguments[0])
    if ":" in specifier or (is_computed and not runs):
        return []
    if specifier[:1].isalnum():  # An address is relative without a dot.
        specifier = f"./{specifier}"
    return [(specifier, "loader" if runs else "url", is_computed, (), ("dynamic" if runs else "asset",))]


def _amd(forms: Forms, start: int, arguments: list[Span]) -> list[Fields]:
    """AMD's list of dependencies, which may follow the module's own name."""
    if forms.outline.is_member(start):
        return []
    lists = [
        span for span in arguments[:2] if forms.original.startswith(b"[", forms.outline.token_from(span[0]))
    ]
    specifiers = [specifier for span in lists[:1] for specifier in _strings(forms, span)]
    return [
        call_fields(each, False, "require", "loader") for each in specifiers if each not in _PROVIDED_BY_AMD
    ]


def _strings(forms: Forms, span: Span) -> list[str]:
    """The fixed strings in an argument that is one string, or a list."""
    first = forms.outline.token_from(span[0])
    spans = forms.outline.items(first + 1) if forms.original.startswith(b"[", first) else [span]
    values = (forms.argument(*each) for each in spans)
    return [value for value, is_computed in values if value and not is_computed]


# A mock with a factory stands in for the module, which is then never loaded.
AUTOMOCK = (
    rb"\.(?:(?:create|gen)MockFromModule|(?:mock|doMock)(?=\(\s*+[\"'`][^\"'`\n]*+[\"'`]\s*+(?:,\s*+)?[){]))"
)
_LOADERS: dict[Sign, tuple[tuple[bytes, Reader], ...]] = {
    # By what a file must show: a pattern for the callee, and the call's reader.
    "import": (
        (rb"import\.meta\.glob(?:Eager)?", _glob),
        (rb"import\.meta\.webpackContext", _context),
        (rb"URL(?=\([^;]{1,300}?import\.meta\.url)", _address),
        (rb"vi\.import(?:Actual|Mock)", _module),
    ),
    "require": (
        (rb"require\.context", _context),
        (rb"require(?:js|\.ensure)?(?=\s*+\(\s*+\[)", _amd),
        (rb"__non_webpack_require__", _module),
        (rb"getBuiltinModule", _literal_module),
        (rb"proxyquire", _literal_module),
        (rb"jest\.require(?:Actual|Mock)", _module),
    ),
    "test": ((rb"jest" + AUTOMOCK, _module), (rb"vi" + AUTOMOCK, _module)),
    "javascript": (
        (rb"define(?=\(\s*+(?:[\"'][^\"'\n]*+[\"']\s*+,\s*+)?\[)", _amd),
        (rb"importScripts", _scripts),
    ),
}


def imports_by_loaders(forms: Forms, signs: Iterable[Sign]) -> Iterator[Found]:
    """The imports that a file makes through one of the loaders, in no order."""
    source, outline = forms.outline.source, forms.outline
    for sign in signs:
        for callee, read in _LOADERS[sign]:
            for call in pattern(callee + CALL_OPENING).finditer(source):
                start = call.start()
                is_whole_word = not start or source[start - 1] not in WORD_BYTES
                if is_whole_word and outline.is_code(start) and outline.is_code(call.end() - 1):
                    for fields in read(forms, start, outline.items(call.end())):
                        yield start, as_mention(fields)
        if sign == "require" and b"createRequire" in source:
            yield from _through_create_require(forms)


def _through_create_require(forms: Forms) -> list[Found]:
    """Calls of what `createRequire` returns, at once or under a name other than `require`."""
    outline, text = forms.outline, forms.outline.whole()
    callees, names = [], set()
    for made in pattern(rb"createRequire\s*+\(").finditer(text):
        callees.append((made.start(), outline.items(made.end())[-1][1] + 1))
        named = pattern(_ASSIGNED_TO).search(text, max(made.start() - 100, 0), made.start())
        if named and named[1] != b"require":
            names.add(bytes(named[1]))
    if names:
        uses = [word.span() for word in pattern(WORD + b"++").finditer(text) if bytes(word[0]) in names]
        callees += [(start, end) for start, end in uses if not outline.is_member(start)]
    opening = pattern(rb"(?:%sresolve)?%s" % (MEMBER, CALL_OPENING))
    calls = [(start, opening.match(text, end)) for start, end in callees]
    return [found for start, call in calls if call for found in forms.call(start, call.end())]
