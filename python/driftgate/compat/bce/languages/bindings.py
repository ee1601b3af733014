"""Finds where a script gives the name `require` a meaning of its own. bce counts no call there."""

import re
from collections.abc import Iterator

from driftgate.languages.script.outline import Outline
from driftgate.languages.text import WORD, WORD_BYTES

_TOKEN = re.compile(WORD + rb"++|=>|\.\.\.|[=!]=++|\S")
_OPENERS, _CLOSERS = (b"(", b"[", b"{"), (b")", b"]", b"}")
_VARIABLES = (b"const", b"let", b"var", b"using")
_DECLARERS = (*_VARIABLES, b"class", b"enum", b"import", b"namespace")
_MODIFIERS = (b"...", b"private", b"protected", b"public", b"readonly")
_CONTROLS = (b"for", b"if", b"switch", b"while", b"with")
_STATEMENTS = (*_DECLARERS, *_CONTROLS, b"export", b"return", b"throw")

Scope = tuple[int, int]


def scopes_binding_require(outline: Outline) -> Iterator[Scope]:
    """The spans of the source in which `require` is the file's own."""
    tokens = _Tokens(outline)
    for index, word in enumerate(tokens.words):
        if word == b"require" and (scope := tokens.scope_declared_at(index)):
            yield tokens.starts[scope[0]], tokens.starts[scope[1]]


class _Tokens:
    """A file's tokens, between a pair of braces that stand for the file itself."""

    def __init__(self, outline: Outline) -> None:
        self._source = outline.source
        self._allowance = outline.allowance
        found = list(_TOKEN.finditer(bytes(outline.whole())))
        self.words = [b"{", *(token[0] for token in found), b"}", b""]
        self.starts = [0, *(token.start() for token in found), *[len(outline.source)] * 2]
        self._last = len(self.words) - 2
        self._parent = [0] * len(self.words)
        self._partner = {0: self._last, self._last: 0}
        stack = [0]
        for index in range(1, self._last):
            if self.words[index] in _CLOSERS and len(stack) > 1:
                opener = stack.pop()
                self._partner[opener], self._partner[index] = index, opener
            self._parent[index] = stack[-1]
            if self.words[index] in _OPENERS:
                stack.append(index)
        self._partner.update(dict.fromkeys(stack, self._last))

    def scope_declared_at(self, index: int) -> Scope | None:
        words = self.words
        before, after = words[index - 1], words[index + 1]
        if before == b".":
            return None
        if after == b"=>":
            return index, self._expression_end(index + 2)
        if before == b"function" or (before == b"*" and words[index - 2] == b"function"):
            return self._function_scope(index)
        if before in _DECLARERS:
            return self._declaration_scope(index - 1)
        if before == b"as":
            return self._list_scope(index)
        if after not in (b",", b"=", b":", b"?", b";", *_CLOSERS):
            return None
        if after == b":" and words[self._parent[index]] == b"{" and before in (b"{", b","):
            is_declarator = before == b"," and words[self._statement_start(index)] in _VARIABLES
            return self._list_scope(index) if is_declarator else None
        return self._pattern_scope(index)

    def _pattern_scope(self, index: int) -> Scope | None:
        """Climbs out of a destructuring pattern to what introduces it."""
        words = self.words
        while index:
            self._step(index)
            while words[index - 1] in _MODIFIERS:
                index -= 1
            before, parent = words[index - 1], self._parent[index]
            if before in _DECLARERS:
                return self._declaration_scope(index - 1)
            if before not in (b",", *_OPENERS) and not (before == b":" and words[parent] == b"{"):
                return None
            if before == b"," and (scope := self._list_scope(index)):
                return scope
            if words[parent] == b"(":
                return self._parameter_scope(parent)
            index = parent
        return None

    def _list_scope(self, index: int) -> Scope | None:
        """For a later name in `var a, b` or `import a, { b as c }`."""
        start = self._statement_start(index)
        if self.words[start] == b"{" and start:
            start = self._statement_start(start)
            return self._declaration_scope(start) if self.words[start] == b"import" else None
        return self._declaration_scope(start) if self.words[start] in (*_VARIABLES, b"import") else None

    def _statement_start(self, index: int) -> int:
        parent = self._parent[index]
        while index > parent and self.words[index] not in (b";", *_STATEMENTS):
            self._step(index)
            index -= 1
            if self.words[index] in _CLOSERS:
                index = self._partner.get(index, index)
        return index

    def _declaration_scope(self, keyword: int) -> Scope:
        block = self._parent[keyword]
        if self.words[keyword] == b"var":
            while block and not self._is_function_body(block):
                self._step(block)
                block = self._parent[block]
        elif self.words[block] == b"(":
            return block, self._expression_end(min(self._partner[block] + 1, self._last))
        return block, self._partner[block]

    def _function_scope(self, name: int) -> Scope | None:
        keyword = name - 1 - (self.words[name - 1] == b"*")
        first = keyword - (self.words[keyword - 1] == b"async")
        if self.words[first - 1] in (b"=", b"(", b"[", b",", b":", b"?", b"!", b"|", b"&", b"=>", b"return"):
            return self._parameter_scope(name + 1) if self.words[name + 1] == b"(" else None
        return self._declaration_scope(keyword)

    def _parameter_scope(self, opener: int) -> Scope | None:
        words, index = self.words, self._partner[opener] + 1
        if words[opener - 1] in _CONTROLS:
            return None
        if words[index] == b":" and words[opener - 1] not in (b"?", b"case"):  # A return type.
            index = self._after(index + 1)
            while index < self._last and words[index] not in (b"{", b"=>", b";", *_CLOSERS, *_STATEMENTS):
                index = self._after(index)
        if words[index] == b"=>":
            return opener, self._expression_end(index + 1)
        return (opener, self._partner[index]) if words[index] == b"{" else None

    def _is_function_body(self, block: int) -> bool:
        words, index = self.words, block - 1
        if words[block] != b"{" or words[index] in (
            b"else",
            b"try",
            b"finally",
            b"do",
            b";",
            b":",
            b"{",
            b"}",
        ):
            return False
        head = words[self._partner.get(index, index) - 1]
        return words[index] != b")" or head not in (*_CONTROLS, b"catch")

    def _expression_end(self, index: int) -> int:
        """The end of a function's or loop's body: a block, or one expression."""
        words = self.words
        if words[index] == b"{":
            return self._partner[index]
        while index < self._last and words[index] not in (b",", b";", *_CLOSERS):
            following = self._after(index)
            if self._ends_statement(following):
                return following
            index = following
        return index

    def _ends_statement(self, index: int) -> bool:
        """Whether a semicolon is implied before this token: a word, on a new line after an operand."""
        previous, word = self.words[index - 1], self.words[index]
        if word[0] not in WORD_BYTES or not (previous[-1] in WORD_BYTES or previous in b")]}\"'"):
            return False
        return b"\n" in self._source[self.starts[index - 1] : self.starts[index]]

    def _after(self, index: int) -> int:
        self._step(index)
        end = self._partner[index] if self.words[index] in _OPENERS else index
        return min(end + 1, self._last)

    def _step(self, index: int) -> None:
        self._allowance.spend(4, self.starts[index])
