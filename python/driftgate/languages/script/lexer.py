"""Walks a script to find the words `import`, `export` and `require` that are code.

One pattern crosses ordinary code, strings and comments. Python is needed only at those words and
at what a pattern cannot judge: a template, a `/` that may start a regular expression, and a `<`
that may start JSX. JSX is tried, and read again as code if it turns out to be a generic signature.
"""

import re
from functools import cache

from driftgate.errors import SourceError
from driftgate.languages.script.context import BEFORE_EXPRESSION, Place, place_at
from driftgate.languages.script.literals import REGEX, unescape
from driftgate.languages.script.outline import (
    COMMENT,
    PLAIN_TEMPLATE,
    STRING,
    TEMPLATE_TEXT,
    Outline,
    word_start,
)
from driftgate.languages.text import (
    MAX_NESTING,
    WORD,
    WORD_BYTES,
    Allowance,
    all_but,
    pattern,
    run_of,
    source_error,
)

# The pattern stops for a keyword only at its rare `p`, `q` or `B`. `export const` names no module.
_OTHER_WORDS = (
    rb"p(?!ort(?:(?<=import)(?:\b|Actual|Mock)|\b(?<=export)(?! (?:type )?+\w)))"
    rb"|q(?!uire(?:\b|Actual|Mock|js\b|__))|B(?!uiltinModule)"
)
# Straight after a name, `<` opens no element. Only a keyword could be that name, and these are their endings.
_TYPE_ARGUMENTS = rb"<(?<=\w<)(?<!%s<)(?<!of<)(?![</=])" % b"<)(?<!".join(
    sorted({word[-4:] for word in BEFORE_EXPRESSION})
)
_REGEX_USE = rb"[dgimsuvy]*\s*(?:\.\s*(?:test|exec|source|flags|lastIndex)\b|\[Symbol\.)"
_IMPORT_CALL = rb"\b(?:import|require)\s*\("
_ESCAPED_WORD = run_of(WORD, rb"\\u(?:\{\w+\})?")

# An expression with none of the three words, and only simple strings, holds nothing to find.
_PLAIN_CODE = all_but(b"{}\"'`/<\\pqB") + rb"++|p(?!ort)|q(?!uire)|B(?!uiltin)|'[^'\\\n]*+'|\"[^\"\\\n]*+\""
_PLAIN_EXPRESSION = rb"\{(?:%s|\{(?:%s|(?!))*+\}|(?!))*+\}" % (_PLAIN_CODE, _PLAIN_CODE)
_TAG_NAME = rb"[\w$\x80-\xff.:-]*+"
_OPENING_TAG = rb"<\s*+(?![\d.:-])(%s)" % _TAG_NAME
_CLOSING_TAG = rb"<\s*+/\s*+(%s)\s*+>" % _TAG_NAME
_ATTRIBUTES = run_of(rb"[A-Za-z0-9_ \t-\r$\x80-\xff.:=-]", rb"\"[^\"]*+\"|'[^']*+'|" + _PLAIN_EXPRESSION)
_CHILD_TEXT = run_of(all_but(b"<>{}"), _PLAIN_EXPRESSION + rb"|<\w%s/>" % _ATTRIBUTES)
_TYPE_ARGUMENT_PART = rb"=>|[<>`]|import\b|%s|%s|(?P<unterminated>[\"']|/\*)" % (STRING, COMMENT)

_SLASH, _BACKTICK, _LESS, _OPEN, _CLOSE, _BACKSLASH, _P, _Q, _B = b"/`<{}\\pqB"


@cache
def _code_pattern(has_jsx: bool, is_nested: bool) -> re.Pattern[bytes]:
    stops = b"<" * has_jsx + b"{}" * is_nested
    plain = all_but(b"\"'`/\\pqB" + stops)
    crossed = (_OTHER_WORDS, STRING, COMMENT, PLAIN_TEMPLATE, *([_TYPE_ARGUMENTS] if has_jsx else []))
    return re.compile(run_of(plain, b"|".join(crossed)), re.DOTALL)


class _NotJsx(Exception):
    def __init__(self, position: int) -> None:
        self.position = position


class Lexer:
    """One walk over a script. It leaves the keywords' offsets, and what an outline needs."""

    def __init__(self, path: str, source: bytes, has_jsx: bool) -> None:
        self._path = path
        self._source = source
        self._has_jsx = has_jsx
        self._allowance = Allowance(path, source)
        self._not_jsx: set[int] = set()
        self._jsx_error: tuple[int, str] | SourceError | None = None
        self._is_too_deep = False
        self.outline = Outline(source, self._allowance)
        self.keywords: list[int] = []
        """Where each of the three words starts."""
        self.similar_words: list[int] = []
        """The same, within a word such as `createRequire`, `importActual` or `getBuiltinModule`."""
        self.has_guessed = False
        """Whether a `/` was judged by what follows it, so that the outline may be wrong there."""

    def run(self, start: int = 0) -> None:
        """Walks the source from an offset that lies between two statements."""
        if self._source.startswith(b"#!"):
            start = len(self._source.partition(b"\n")[0])
            self.outline.masks.append((0, start, b"", b""))
        self._code(start, 0)

    def _error(self, position: int, problem: str) -> SourceError:
        return source_error(self._path, self._source, position, problem)

    def _code(self, position: int, nesting: int) -> int:
        """Reads to the end of the file or, if nested, to the brace that closes the expression."""
        if nesting > MAX_NESTING:
            self._is_too_deep = True
            raise self._error(position, f"templates or JSX expressions nest more than {MAX_NESTING} deep")
        source, size, braces = self._source, len(self._source), 0
        cross = _code_pattern(self._has_jsx, nesting > 0).match
        while (position := cross(source, position).end()) < size:  # type: ignore[union-attr]
            byte = source[position]
            if byte in (_P, _Q, _B):
                position = self._keyword(position - 2, position + (4 if byte == _P else 5))
            elif byte == _CLOSE:
                if not braces:
                    break
                braces -= 1
                position += 1
            elif byte == _OPEN:
                braces += 1
                position += 1
            elif byte == _LESS:
                position = self._less_than(position, nesting)
            elif byte == _BACKTICK:
                position = self._template(position, nesting)
            elif byte == _SLASH:
                position = self._slash(position)
            elif byte == _BACKSLASH:
                position = self._backslash(position)
            else:
                raise self._error(position, "unterminated string")
        return position

    def _keyword(self, start: int, end: int) -> int:
        source = self._source
        neighbours = source[max(start - 1, 0) : max(start, 0)] + source[end : end + 1]
        if WORD_BYTES.isdisjoint(neighbours) and source[start:end] in (b"import", b"export", b"require"):
            self.keywords.append(start)
        else:
            self.similar_words.append(start)
        return end

    def _template(self, start: int, nesting: int) -> int:
        source, masks, cross = self._source, self.outline.masks, pattern(TEMPLATE_TEXT).match
        position, first = start, b"["
        while True:
            end = cross(source, position + 1).end()  # type: ignore[union-attr]
            if source.startswith(b"`", end):
                masks.append((position, end + 1, first, b"]"))
                return end + 1
            if source.startswith(b"${", end):
                masks.append((position, end + 2, first, b""))
                position, first = self._code(end + 2, nesting + 1), b","
                if position < len(source):
                    continue
            raise self._error(start, "unterminated template literal")

    def _slash(self, start: int) -> int:
        source = self._source
        if source.startswith(b"/*", start):
            raise self._error(start, "unterminated comment")
        literal = pattern(REGEX).match(source, start)
        if literal is None:
            line_end = source.find(b"\n", start)
            self._allowance.spend((len(source) if line_end < 0 else line_end) - start, start)
            return start + 1
        end = literal.end()
        place = place_at(self.outline, start)
        if place is Place.OPERATOR or (place is not Place.EXPRESSION and not self._is_regex(literal, place)):
            self._allowance.spend(end - start, start)
            return start + 1
        self.outline.masks.append((start, end, b"[", b"]"))
        return end

    def _is_regex(self, literal: re.Match[bytes], place: Place) -> bool:
        """Where the previous token does not tell, what follows does. In doubt, an import stays visible."""
        self.has_guessed = True
        if pattern(_REGEX_USE).match(self._source, literal.end()):
            return True
        body = literal[0]
        return place is Place.EITHER and not body.startswith(b"/ ") and not pattern(_IMPORT_CALL).search(body)

    def _backslash(self, position: int) -> int:
        """In code, this is an escape in a name, or stands for one of Unicode's line separators."""
        source, masks = self._source, self.outline.masks
        if not source.startswith(b"\\u", position):
            masks.append((position, position + 1, b"", b""))
            return position + 1
        start = word_start(source, position)
        end = pattern(_ESCAPED_WORD).match(source, position).end()  # type: ignore[union-attr]
        if self.keywords and self.keywords[-1] == start:
            self.keywords.pop()
        if unescape(source[start:end]) == "require":
            self.outline.forget_from(start)
            masks.append((start, end, b"require", b""))
            self.keywords.append(start)
        return end

    def _less_than(self, start: int, nesting: int) -> int:
        source = self._source
        if source.startswith((b"<<", b"<="), start):
            return start + 2
        if self._jsx_error and pattern(_CLOSING_TAG).match(source, start):
            error = self._jsx_error
            raise error if isinstance(error, SourceError) else self._error(*error)
        if start in self._not_jsx or place_at(self.outline, start) is Place.OPERATOR:
            return start + 1
        keyword_count = len(self.keywords)
        open_tags: list[tuple[int, bytes]] = []
        try:
            return self._element(start, open_tags, nesting)
        except _NotJsx as failure:
            self._jsx_error = (failure.position, "JSX that does not parse")
            self._allowance.spend(failure.position - start, start)
        except SourceError as error:
            if self._is_too_deep or self._allowance.left < 0:
                raise
            self._jsx_error = error
            self._allowance.spend(len(source), start)
        self._not_jsx.update(position for position, _ in open_tags)
        self.outline.forget_from(start)
        del self.keywords[keyword_count:]
        return start + 1

    def _element(self, position: int, open_tags: list[tuple[int, bytes]], nesting: int) -> int:
        source, masks = self._source, self.outline.masks
        cross_attributes, cross_text = pattern(_ATTRIBUTES).match, pattern(_CHILD_TEXT).match
        opening_tag, closing_tag = pattern(_OPENING_TAG).match, pattern(_CLOSING_TAG).match
        masked_from, first = position, b"["
        is_in_tag = False
        # For each open element, whether it is an attribute's value.
        is_value: list[bool] = []
        while position < len(source):
            byte = source[position]
            if byte == _OPEN or (byte == _LESS and is_in_tag and not self._follows_equals(position)):
                masks.append((masked_from, position + 1, first, b""))
                cross_inner = self._code if byte == _OPEN else self._type_arguments
                masked_from, first = cross_inner(position + 1, nesting + 1), b","
                position = masked_from + 1
            elif byte == _LESS and not is_in_tag and (tag := closing_tag(source, position)):
                if not open_tags or open_tags[-1][1] != tag[1]:
                    break
                open_tags.pop()
                position, is_in_tag = tag.end(), is_value.pop()
            elif byte == _LESS and (tag := opening_tag(source, position)):
                open_tags.append((position, tag[1]))
                is_value.append(is_in_tag)
                position, is_in_tag = tag.end(), True
            elif byte != _SLASH:
                break
            elif tag := pattern(rb"/\s*+>").match(source, position):
                open_tags.pop()
                position, is_in_tag = tag.end(), is_value.pop()
            elif comment := pattern(COMMENT).match(source, position):
                position = comment.end()
            else:
                break
            if not open_tags:
                masks.append((masked_from, position, first, b"]"))
                return position
            if is_in_tag:
                position = cross_attributes(source, position).end()  # type: ignore[union-attr]
                if not source.startswith(b">", position):
                    continue
                position, is_in_tag = position + 1, False
            position = cross_text(source, position).end()  # type: ignore[union-attr]
        raise _NotJsx(position)

    def _follows_equals(self, position: int) -> bool:
        return self._source[max(position - 80, 0) : position].rstrip().endswith(b"=")

    def _type_arguments(self, position: int, nesting: int) -> int:
        """Reads to the `>` that closes an element's type arguments, as in `<List<Row> />`."""
        source, depth = self._source, 1
        while (part := pattern(_TYPE_ARGUMENT_PART).search(source, position)) and not part["unterminated"]:
            position = part.end()
            if part[0] == b"`":
                position = self._template(part.start(), nesting)
            elif part[0] == b"import" and source[part.start() - 1] not in WORD_BYTES:
                self.keywords.append(part.start())
            depth += (part[0] == b"<") - (part[0] == b">")
            if not depth:
                return part.start()
        raise _NotJsx(part.start() if part else len(source))
