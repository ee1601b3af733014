"""Reads the import, if any, that starts at an `import`, `export` or `require`.

The usual spellings are matched in the source. Any other is read in the outline, where comments
are blank.
"""

from functools import lru_cache

from driftgate.languages.imports import Import, Kind
from driftgate.languages.script.context import Place, place_at
from driftgate.languages.script.literals import fixed_start, unescape
from driftgate.languages.script.outline import Outline
from driftgate.languages.script.specifiers import is_asset
from driftgate.languages.text import WORD_BYTES, pattern, run_of

Fields = tuple[str, str, bool, tuple[str, ...], tuple[Kind, ...]]
"""An Import without its line: specifier, form, computed, names and kinds."""
Found = tuple[int, Fields]
"""An import, and the offset at which it starts."""

CALL_OPENING = rb"\s*+(?:\?\.\s*+)?(?:<[^()]{0,200}>\s*+)?\("
MEMBER = rb"\s*+\??\.\s*+"

# Spelled out, a class is crossed much faster than with `\w` in it.
_USUAL_NAMES = rb"\{[A-Za-z0-9_ \t-\r,$]*+\}"
_USUAL_STATEMENT = (
    rb"(?:import|export) (?:(?:type )?(?:\w++, )?(?:%s|\* as \w++|\*|\w++) from |(?<=import ))"
    rb"[\"'][ !#-&(-\[\]-~]*+[\"'](?=[;\n])" % _USUAL_NAMES
)
# What may stand between the first statements. Other bytes could be Unicode's line separators.
_ASCII_COMMENT = rb"//[\t -~]*+\n|/\*%s\*/" % run_of(rb"[\t\n -)+-~]", rb"\*(?!/)")
_HEADER_GAP = run_of(rb"[; \t-\r]", _ASCII_COMMENT + rb"|[\"']use \w++[\"'];")
_HEADER_PART = rb"(%s)(%s)|.++" % (_HEADER_GAP, _USUAL_STATEMENT)
_USUAL_NON_IMPORT = rb"import\.meta\.(?:url|env)|export (?:type )?\{[\w\s,$]*+\}\s*+(?:[;a-eg-z]|\Z)"
_USUAL_CALL = rb"(?:import|require)\(\s*+(\"[^\"\\\n]*+\"|'[^'\\\n]*+')\s*+\)"

_NAME = rb"(?:[\w$\x80-\xff]|\\u(?:\{\w+\})?)+(?![\w$\x80-\xff\\])"
_QUOTED = rb"(?:\" *\"|' *')"
_BRACES = rb"\{[^{}]*+\}"
_IMPORT = rb"import\s*+(?:(?:%s\s*+){0,2}(?:,\s*+)?(?:%s|\*\s*+as\s++%s)?\s*+from\s*+)?(%s)" % (
    _NAME, _BRACES, _NAME, _QUOTED,
)  # fmt: skip
_EXPORT = rb"export\s*+(?:type\s*+)?(?:%s|\*\s*+(?:as\s*+(?:%s|%s))?)\s*+from\s*+(%s)" % (
    _BRACES, _NAME, _QUOTED, _QUOTED,
)  # fmt: skip
_IMPORT_EQUALS = rb"import\s++(type\s++)?%s\s*+=\s*+(?=require\s*+\()" % _NAME
# What leaves `require` itself, as in `(require as any)("m")`, `(0, require)("m")` and `require!("m")`.
_WRAPPING = rb"\s*+(?:!(?!=)|%sresolve\b|(?:(?:as|satisfies)\s[^();]{1,200}+)?(\)))" % MEMBER
_WITH_RECEIVER = rb"%scall\s*+\(" % MEMBER
_TYPE_MEMBER = rb"\s*+\.\s*+(?!(?:then|catch|finally)\b)"
_PARAMETER = rb"\s*+(?:\)|(?:%s|%s)\s*+(?:\?\s*+[:,)]|:))" % (_NAME, _BRACES)
# The objects whose `require` is Node's, perhaps behind a cast.
_GLOBAL = rb"(?:module|globalThis|global|window)"
_HAS_REQUIRE = (
    rb"(?:require\.main|process\.mainModule|(?<![\w$.])%s|(?<![\w$)\]])\(\s*+(?:<[^()]*>\s*+)?%s"
    rb"(?:\s++as\s[^;]*)?\))!?\??\Z" % (_GLOBAL, _GLOBAL)
)
_LONGEST_RECEIVER = 200


def call_fields(specifier: str, is_computed: bool, kind: Kind, form: str = "call") -> Fields:
    """The fields of an import that a call makes."""
    return specifier, form, is_computed, (), (kind, "asset") if is_asset(specifier) else (kind,)


def as_mention(fields: Fields) -> Fields:
    """The same import, with `mention` among its kinds."""
    return *fields[:4], (*fields[4], "mention")


def read_header(source: bytes) -> tuple[list[Import], int]:
    """The usual statements with which a file starts, and where they end. Most imports need no lexer."""
    imports, line, end = [], 1, 0
    for gap, statement in pattern(_HEADER_PART).findall(source):
        if statement:
            specifier, form, _, names, kinds = _usual_fields(statement)
            line += gap.count(b"\n")
            imports.append(Import(specifier, line, form, False, names, kinds))
            line += statement.count(b"\n")
            end += len(gap) + len(statement)
    return imports, end


class Forms:
    """`original` is the source before Unicode's spaces were made plain: specifiers are read from it."""

    callee = rb"(?:import(?:%s(?:defer|source|meta%sresolve))?|require(?:%sresolve)?)" % ((MEMBER,) * 3)

    def __init__(self, outline: Outline, original: bytes) -> None:
        self.outline = outline
        self.original = original
        self.other_keywords: list[int] = []
        """Where a keyword started no usual import, as in `import.meta.url` or `require.context`."""

    def read(self, keywords: list[int]) -> list[Found]:
        """The imports that start at these offsets."""
        source, usual_statement = self.original, pattern(_USUAL_STATEMENT).match
        imports: list[Found] = []
        read_to = 0
        for start in keywords:
            if start < read_to:
                continue
            if usual := usual_statement(source, start):
                imports.append((start, _usual_fields(usual[0])))
            elif usual := pattern(_USUAL_CALL).match(source, start):
                if self.is_loader(start):
                    imports.append(self._called(start, usual.end(), unescape(usual[1][1:-1]), False))
            else:
                self.other_keywords += () if source.startswith(b"export", start) else [start]
                if not pattern(_USUAL_NON_IMPORT).match(source, start):
                    found, read_to = self._unusual(start)
                    imports += found
        return imports

    def call(self, start: int, opening: int) -> list[Found]:
        """The import of a call whose arguments start at `opening`. A declaration has none."""
        arguments = self.outline.items(opening)
        closing = arguments[-1][1]
        if self._is_declaration(start, opening, closing):
            return []
        start, fields = self._called(start, closing + 1, *self.argument(*arguments[0]))
        only_resolves = self.outline.whole().find(b"resolve", start, opening) >= 0
        return [(start, as_mention(fields) if only_resolves else fields)]

    def argument(self, start: int, end: int) -> tuple[str, bool]:
        """An argument's fixed beginning, and whether more follows."""
        return fixed_start(self.outline, self.original, start, end)

    def is_loader(self, start: int) -> bool:
        """Whether this keyword is the language's own, and not a property of some object."""
        outline = self.outline
        if not outline.is_member(start):
            return True
        if outline.source.startswith((b"import", b"export"), start):
            return False
        text, end = outline.before(outline.before(start)[1] - 1)
        return pattern(_HAS_REQUIRE).search(text, max(end - _LONGEST_RECEIVER, 0), end) is not None

    def other_call(self, start: int) -> list[Found]:
        """A call of `import` or `require` that the usual pattern does not match."""
        text = self.outline.whole()
        call = pattern(self.callee + CALL_OPENING).match(text, start)
        if call:
            # With a list it is AMD's `require`, which is among the loaders.
            is_amd = pattern(rb"require\s*+\(\s*+\[[^]]*+\]\s*+[,)]").match(
                self.original, start, start + 4000
            )
            return [] if is_amd else self.call(start, call.end())
        return self._wrapped_call(start) if text.startswith(b"require", start) else []

    def _unusual(self, start: int) -> tuple[list[Found], int]:
        """What starts here, and how far the keywords that follow belong to it."""
        text = self.outline.whole()
        word_end = start + (7 if text.startswith(b"require", start) else 6)
        if word_end >= len(text) or text[word_end] in WORD_BYTES or not self.is_loader(start):
            return [], 0
        statement = pattern(_EXPORT if text.startswith(b"export", start) else _IMPORT).match(text, start)
        if statement:
            first, last = statement.span(1)
            specifier = unescape(self.original[first + 1 : last - 1])
            return [(start, _statement_fields(text[start:first].decode(errors="replace"), specifier))], last
        equals = pattern(_IMPORT_EQUALS).match(text, start)
        if equals:
            opening = text.index(b"(", equals.end()) + 1
            specifier, is_computed = self.argument(*self.outline.items(opening)[0])
            word, word_start = self.outline.word_before(start)
            kinds: tuple[Kind, ...] = ("type-only",) if equals[1] else ()
            if word == b"export":
                start, kinds = word_start, (*kinds, "re-export")
            return [(start, (specifier, "import-equals", is_computed, ("*",), kinds))], opening
        return self.other_call(start), 0

    def _wrapped_call(self, start: int) -> list[Found]:
        outline, text = self.outline, self.outline.whole()
        closers, end = [], start + len(b"require")
        while wrapping := pattern(_WRAPPING).match(text, end):
            closers += [wrapping.start(1)] if wrapping[1] else []
            end = wrapping.end()
        if call := pattern(_WITH_RECEIVER).match(text, end):
            arguments = outline.items(call.end())[1:]
        elif call := pattern(CALL_OPENING).match(text, end):
            arguments = outline.items(call.end())
        else:
            return []
        # In `wrap(require)("m")` the parentheses are another call's.
        if any(place_at(outline, outline.opener(closer, b"()")) is Place.OPERATOR for closer in closers):
            return []
        return [(start, call_fields(*self.argument(*argument), "require")) for argument in arguments[:1]]

    def _called(self, start: int, end: int, specifier: str, is_computed: bool) -> Found:
        source = self.outline.source
        if not source.startswith(b"import", start):
            return start, call_fields(specifier, is_computed, "require")
        if self.outline.word_before(start)[0] == b"typeof" or pattern(_TYPE_MEMBER).match(source, end):
            fields = call_fields(specifier, is_computed, "type-only", "import-type")
            return start, (*fields[:4], (*fields[4], "import-type"))
        return start, call_fields(specifier, is_computed, "dynamic")

    def _is_declaration(self, start: int, opening: int, closing: int) -> bool:
        """Whether this is a function or method that happens to be named `require` or `import`."""
        outline, text = self.outline, self.outline.whole()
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


@lru_cache(maxsize=16384)
def _usual_fields(statement: bytes) -> Fields:
    head, _, specifier = statement[:-1].decode(errors="replace").replace("'", '"').partition('"')
    return _statement_fields(head, specifier)


def _statement_fields(head: str, specifier: str) -> Fields:
    """`head` is an `import` or `export` statement up to its specifier."""
    before, brace, inside = head.partition("{")
    form, names, kinds = _before_braces(before + brace)
    if brace:
        inside = inside.partition("}")[0]
        words = inside.replace(",", " ").split()
        if "as" in words or "type" in words:
            entries = [parts for entry in inside.split(",") if (parts := entry.split())]
            marks = [len(parts) in (2, 4) and parts[0] == "type" for parts in entries]
            words = [parts[is_marked] for parts, is_marked in zip(entries, marks, strict=True)]
            if all(marks) and not names and "type-only" not in kinds:
                kinds = ("type-only", *kinds)
        names += tuple(words)
    return specifier, form, False, names, (*kinds, "asset") if is_asset(specifier) else kinds


@lru_cache(maxsize=1024)
def _before_braces(head: str) -> tuple[str, tuple[str, ...], tuple[Kind, ...]]:
    """A statement's keyword, the names that it takes outside braces, and its kinds."""
    keyword, has_braces = head[:6], head.endswith("{")
    outside, star, _ = head[6:].rstrip().removesuffix("{" if has_braces else "from").partition("*")
    words = outside.replace(",", " , ").split()
    # In `import type from "m"` and `import type, { a } from "m"`, the word is the default's name.
    has_modifier = bool(words) and (words[1] != "," if len(words) > 1 else has_braces or bool(star))
    kinds: tuple[Kind, ...] = ("type-only",) if has_modifier and words[0] in ("type", "typeof") else ()
    names = ("default",) * (len(words) > has_modifier) + ("*",) * len(star)
    return keyword, names, (*kinds, "re-export") if keyword == "export" else kinds
