"""Reads the import, if any, that starts at an `import`, `export` or `require`.

The usual spellings are matched in the source. Any other is read in the outline, where comments
are blank.
"""

import re

from driftgate.languages.script.context import Place, place_at
from driftgate.languages.script.outline import STRING, Outline
from driftgate.languages.text import WORD, WORD_BYTES, pattern, run_of

Found = tuple[int, str, str, bool]
"""Where an import starts, its specifier and kind, and whether it is computed."""

_USUAL_STATEMENT = re.compile(
    rb"(?:import|export) (?:(?:type )?(?:\w+, )?(?:\{[\w\s,$]*+\}|\* as \w+|\*|\w+) from |(?<=import ))"
    rb"[\"']([^\"'\\\n]*+)[\"'](?=[;\n])"
)
_USUAL_NON_IMPORT = rb"import\.meta\.(?:url|env)|export (?:type )?\{[\w\s,$]*+\}\s*+(?:[;a-eg-z]|\Z)"
_USUAL_CALL = rb"(?:import|require)\(\s*+(\"[^\"\\\n]*+\"|'[^'\\\n]*+')\s*+\)"

_I = ord("i")

_NAME = rb"(?:[\w$\x80-\xff]|\\u(?:\{\w+\})?)+(?![\w$\x80-\xff\\])"
_QUOTED = rb"(?:\" *\"|' *')"
_BRACES = rb"\{[^{}]*+\}"
_IMPORT = rb"import\s*+(?:(?:%s\s*+){0,2}(?:,\s*+)?(?:%s|\*\s*+as\s++%s)?\s*+from\s*+)?(%s)" % (
    _NAME, _BRACES, _NAME, _QUOTED,
)  # fmt: skip
_EXPORT = rb"export\s*+(?:type\s*+)?(?:%s|\*\s*+(?:as\s*+(?:%s|%s))?)\s*+from\s*+(%s)" % (
    _BRACES, _NAME, _QUOTED, _QUOTED,
)  # fmt: skip
_IMPORT_EQUALS = rb"import\s++(?:%s\s*+){1,2}=\s*+(?=require\s*+\()" % _NAME
_CALL_OPENING = rb"\s*+(?:\?\.\s*+)?(?:<[^()]{0,200}>\s*+)?\("
_MEMBER = rb"\s*+\??\.\s*+"
_CALLS = {
    "bce": rb"(?:import|require(?:%sresolve)?)%s" % (_MEMBER, _CALL_OPENING),
    "language": rb"(?:import(?:%s(?:defer|source|meta%sresolve))?|require(?:%sresolve)?)%s"
    % (_MEMBER, _MEMBER, _MEMBER, _CALL_OPENING),
}
_REQUIRE_REST = rb"(?:%sresolve)?%s" % (_MEMBER, _CALL_OPENING)
# What leaves `require` itself, as in `(require as any)("m")`, `(0, require)("m")` and `require!("m")`.
_WRAPPING = rb"\s*+(?:!(?!=)|%sresolve\b|(?:(?:as|satisfies)\s[^();]{1,200}+)?(\)))" % _MEMBER
_WITH_RECEIVER = rb"%scall\s*+\(" % _MEMBER
_ASSIGNED_TO = rb"(?<!%s)(%s++)\s*+(?::[\w\s.]*+)?=\s*+(?:\w++\.)?\Z" % (WORD, WORD)
_TYPE_MEMBER = rb"\s*+\.\s*+(?!(?:then|catch|finally)\b)"
_PARAMETER = rb"\s*+(?:\)|(?:%s|%s)\s*+(?:\?\s*+[:,)]|:))" % (_NAME, _BRACES)
_PARENT = rb"[/\"'`}]\.\.(?!\.)"
_TEMPLATE_HEAD = b"`" + run_of(rb"[^`\\$]", rb"\\.|\$(?!\{)")
_ESCAPE = r"\\(?:u\{([0-9a-fA-F]+)\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|([0-3][0-7]{0,2}|[4-7][0-7]?)|(.))"
_SHORT_ESCAPES = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v", "\n": ""}


def unescape(literal: bytes) -> str:
    text = literal.decode(errors="replace")
    if "\\" not in text:
        return text
    units = re.sub(_ESCAPE, _escaped, text, flags=re.DOTALL)
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _escaped(escape: re.Match[str]) -> str:
    if escape[5]:
        return _SHORT_ESCAPES.get(escape[5], escape[5])
    code = int(escape[4], 8) if escape[4] else int(escape[1] or escape[2] or escape[3], 16)
    return chr(code) if code <= 0x10FFFF else "\ufffd"


class Forms:
    """`original` is the source before Unicode's spaces were made plain: specifiers are read from it."""

    def __init__(self, outline: Outline, original: bytes, dialect: str) -> None:
        self._outline = outline
        self._original = original
        self._dialect = dialect

    def read(self, keywords: list[int]) -> list[Found]:
        source, usual_statement = self._original, _USUAL_STATEMENT.match
        imports: list[Found] = []
        read_to = 0
        for start in keywords:
            if start < read_to:
                continue
            if usual := usual_statement(source, start):
                kind = "import" if source[start] == _I else "export"
                imports.append((start, usual[1].decode(errors="replace"), kind, False))
            elif usual := pattern(_USUAL_CALL).match(source, start):
                if self._is_free_call(start):
                    specifier = unescape(usual[1][1:-1])
                    imports.append((start, specifier, self._call_kind(start, usual.end()), False))
            elif not pattern(_USUAL_NON_IMPORT).match(source, start):
                found, read_to = self._unusual(start)
                imports += found
        return imports

    def through_create_require(self) -> list[Found]:
        """Calls of what `createRequire` returns, at once or under a name other than `require`."""
        text = self._outline.whole()
        callees, names = [], set()
        for made in pattern(rb"createRequire\s*+\(").finditer(text):
            callees.append((made.start(), self._ends(made.end())[1] + 1))
            if named := pattern(_ASSIGNED_TO).search(text, max(made.start() - 100, 0), made.start()):
                names.add(bytes(named[1]))
        if names := names - {b"require"}:
            uses = [word.span() for word in pattern(WORD + b"++").finditer(text) if bytes(word[0]) in names]
            callees += [(start, end) for start, end in uses if not self._outline.is_member(start)]
        calls = [(start, pattern(_REQUIRE_REST).match(text, end)) for start, end in callees]
        return [found for start, call in calls if call for found in self._call(start, call.end())]

    def _call(self, start: int, opening: int) -> list[Found]:
        argument_end, call_end = self._ends(opening)
        if self._is_declaration(start, opening, call_end):
            return []
        specifier, is_computed = self._argument(opening, argument_end)
        return [(start, specifier, self._call_kind(start, call_end + 1), is_computed)]

    def _unusual(self, start: int) -> tuple[list[Found], int]:
        """What starts here, and how far the keywords that follow belong to it."""
        text = self._outline.whole()
        word_end = start + (7 if text.startswith(b"require", start) else 6)
        if word_end >= len(text) or text[word_end] in WORD_BYTES or not self._is_free_call(start):
            return [], 0
        kind = "export" if text.startswith(b"export", start) else "import"
        if statement := pattern(_EXPORT if kind == "export" else _IMPORT).match(text, start):
            first, last = statement.span(1)
            return [(start, unescape(self._original[first + 1 : last - 1]), kind, False)], last
        if equals := pattern(_IMPORT_EQUALS).match(text, start):
            opening = text.index(b"(", equals.end()) + 1
            specifier, is_computed = self._argument(opening, self._ends(opening)[0])
            word, word_start = self._outline.word_before(start)
            start = word_start if word == b"export" else start
            return [(start, specifier, "import-equals", is_computed)], opening
        if call := pattern(_CALLS[self._dialect]).match(text, start):
            return self._call(start, call.end()), 0
        if self._dialect == "language" and text.startswith(b"require", start):
            return self._wrapped_call(start, word_end), 0
        return [], 0

    def _wrapped_call(self, start: int, end: int) -> list[Found]:
        text, closers = self._outline.whole(), []
        while wrapping := pattern(_WRAPPING).match(text, end):
            closers += [wrapping.start(1)] if wrapping[1] else []
            end = wrapping.end()
        if call := pattern(_WITH_RECEIVER).match(text, end):
            opening = self._ends(call.end())[0] + 1
        elif call := pattern(_CALL_OPENING).match(text, end):
            opening = call.end()
        else:
            return []
        # In `wrap(require)("m")` the parentheses are another call's.
        openers = (self._outline.opener(closer, b"()") for closer in closers)
        if any(place_at(self._outline, opener) is Place.OPERATOR for opener in openers):
            return []
        specifier, is_computed = self._argument(opening, self._ends(opening)[0])
        return [(start, specifier, "call", is_computed)]

    def _is_free_call(self, start: int) -> bool:
        outline = self._outline
        if outline.is_member(start):
            dot = outline.before(start)[1] - 1
            is_require = not outline.source.startswith((b"import", b"export"), start)
            return self._dialect == "language" and is_require and self._has_require(dot)
        return self._dialect == "language" or outline.word_before(start)[0] != b"new"

    def _has_require(self, dot: int) -> bool:
        """Whether the object before this dot is one whose `require` is Node's."""
        text, end = self._outline.before(dot - self._outline.source.startswith(b"?", dot - 1))
        is_main = text.endswith((b"require.main", b"process.mainModule"), 0, end)
        return is_main or self._outline.word_before(end)[0] in (
            b"module",
            b"globalThis",
            b"global",
            b"window",
        )

    def _call_kind(self, start: int, end: int) -> str:
        source = self._outline.source
        if not source.startswith(b"import", start):
            return "call"
        is_type = self._outline.word_before(start)[0] == b"typeof" or pattern(_TYPE_MEMBER).match(source, end)
        return "import-type" if is_type else "call"

    def _ends(self, opening: int) -> tuple[int, int]:
        """Where a call's first argument ends, and where its parenthesis closes."""
        text = self._outline.whole()
        depth, commas, end = 0, [], len(text)
        for mark in pattern(rb"[][(){},]").finditer(text, opening):
            depth += (mark[0] in b"([{") - (mark[0] in b")]}")
            if depth < 0:
                end = mark.start()
                break
            if not depth and mark[0] == b",":
                commas.append(mark.start())
        self._outline.allowance.spend(end - opening, opening)
        return (commas[0] if commas else end), end

    def _is_declaration(self, start: int, opening: int, closing: int) -> bool:
        """Whether this is a function or method that happens to be named `require` or `import`."""
        outline, text = self._outline, self._outline.whole()
        word = outline.word_before(start)[0]
        if word == b"function" or pattern(_PARAMETER).match(text, opening):
            return True
        if word in (b"extends", b"case") or pattern(rb"\s*+[\"'`]").match(outline.source, opening):
            return False
        may_start_member = bool(word) and word not in (b"await", b"typeof", b"yield", b"return")
        may_start_member |= text.endswith((b"{", b"}", b";", b","), 0, outline.before(start)[1])
        if pattern(rb"\s*+:").match(text, closing + 1):
            return may_start_member
        return bool(pattern(rb"\s*+\{" if may_start_member else rb" *+\{").match(text, closing + 1))

    def _argument(self, start: int, end: int) -> tuple[str, bool]:
        """An argument's fixed beginning, and whether more follows."""
        text = self._outline.whole()
        fixed, position = "", start
        while True:
            position = pattern(rb"\s*+").match(text, position).end()  # type: ignore[union-attr]
            if literal := pattern(STRING).match(self._original, position):
                fixed += unescape(literal[0][1:-1])
                position = literal.end()
            elif literal := pattern(_TEMPLATE_HEAD).match(self._original, position):
                fixed += unescape(literal[0][1:])
                if not self._original.startswith(b"`", literal.end()):
                    break
                position = literal.end() + 1
            else:
                break
            rest = pattern(rb"\s*+(?:(\+)|((?:as|satisfies)\s[\w\s]*+)?\Z)").match(text, position, end)
            if rest and not rest[1] and not (rest[2] and self._dialect == "bce"):
                return fixed, False
            if not rest or self._dialect == "bce":
                return "", True
            position = rest.end()
        # `./${name}/../../x` climbs out of its own beginning.
        climbs = pattern(_PARENT).search(self._original, literal.end() if literal else position, end)
        is_kept = self._dialect == "language" and not climbs
        return (fixed if is_kept and _only_appends(text[position:end]) else ""), True


def _only_appends(rest: bytearray) -> bool:
    """Whether the rest of an argument leaves its beginning alone, as `a + b.c()` does and `a ? b : c` not."""
    depth, outermost = 0, bytearray()
    for byte in rest:
        depth -= byte in b")]}"
        if not depth:
            outermost.append(byte)
        depth += byte in b"([{"
    starts_with_changed_template = pattern(rb"\[\]\s*+[.\[(]").match(outermost)
    return not starts_with_changed_template and not pattern(rb"\?(?!\.)|[|&=<>]").search(outermost)
