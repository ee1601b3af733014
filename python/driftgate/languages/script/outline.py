"""A script with everything but its code blanked, for the questions that need to look around.

Offsets are those of the source. A comment becomes spaces, and a string keeps only its quotes. A
template, regular expression or JSX element becomes a list of the expressions in it: `[  a, b  ]`.
It is built only as far as it is needed, which for most files is not at all.
"""

from driftgate.languages.text import WORD_BYTES, Allowance, all_but, pattern, run_of

STRING = b"\"%s\"|'%s'" % (run_of(all_but(b'"\\\n'), rb"\\."), run_of(all_but(b"'\\\n"), rb"\\."))
# Slashes are rarer in a comment than stars, so this goes from slash to slash.
COMMENT = rb"//[^\n]*+|/\*.%s/" % run_of(rb"[^/]", rb"(?<!\*)/")
# An expression that is only a name holds nothing to find, so it counts as text.
TEMPLATE_TEXT = run_of(all_but(b"`\\$"), rb"\\.|\$\{[\w. ]*+\}|\$(?!\{)")
PLAIN_TEMPLATE = b"`%s`" % TEMPLATE_TEXT

Text = bytes | bytearray
Span = tuple[int, int]
Mask = tuple[int, int, bytes, bytes]
"""A span that is not plain code, and what stands at its two ends in the outline."""


def skip_space_back(text: Text, end: int) -> int:
    """Where the white space that ends at `end` starts."""
    while end and text[end - 1] in b" \n\t\v\f":
        end -= 1
    return end


def word_start(text: Text, end: int) -> int:
    """Where the word that ends at `end` starts."""
    while end and text[end - 1] in WORD_BYTES:
        end -= 1
    return end


_NOT_CODE = b"|".join((STRING, COMMENT, PLAIN_TEMPLATE))


class Outline:
    """A source, and the lexer's masks from which its outline is built."""

    def __init__(self, source: bytes, allowance: Allowance) -> None:
        self.source = source
        self.allowance = allowance
        self.masks: list[Mask] = []
        self.comments: list[tuple[int, int]] = []
        self._text = bytearray()
        self._masks_applied = 0

    def up_to(self, end: int) -> bytearray:
        """The outline, at least as far as `end`, which must lie between two tokens."""
        while self._masks_applied < len(self.masks) and self.masks[self._masks_applied][0] < end:
            start, stop, first, last = self.masks[self._masks_applied]
            self._add_code(start)
            self._text += first.ljust(stop - start - len(last)) + last
            self._masks_applied += 1
        self._add_code(end)
        return self._text

    def whole(self) -> bytearray:
        """The outline of the whole source."""
        return self.up_to(len(self.source))

    def forget_from(self, position: int) -> None:
        """Drops what was learnt from an offset on, when the lexer goes back to it."""
        while self.masks and self.masks[-1][0] >= position:
            self.masks.pop()
        while self.comments and self.comments[-1][0] >= position:
            self.comments.pop()
        self._masks_applied = min(self._masks_applied, len(self.masks))
        del self._text[position:]

    def before(self, position: int) -> tuple[Text, int]:
        """Where the previous token ends, and a text in which that token can be read."""
        source = self.source
        end = skip_space_back(source, position)
        could_be_blanked = source[end - 1 : end] in b"/\\" or (
            source.find(b"\n", end, position) >= 0
            and source.find(b"/", source.rfind(b"\n", 0, end) + 1, end) >= 0
        )
        if end and could_be_blanked:
            text = self.up_to(position)
            return text, skip_space_back(text, position)
        return source, end

    def is_member(self, position: int) -> bool:
        """Whether the word that starts here follows a dot, as in `a.require`."""
        text, end = self.before(position)
        return text.endswith((b".", b"#"), 0, end) and not text.endswith(b"...", 0, end)

    def word_before(self, position: int) -> tuple[bytes, int]:
        """The previous token and its start, if it is a word and no property's name."""
        text, end = self.before(position)
        start = word_start(text, end)
        return (b"" if start == end or self.is_member(start) else bytes(text[start:end])), start

    def opener(self, closer: int, pair: bytes) -> int:
        """Where the bracket that closes at `closer` opens."""
        text = self.up_to(closer)
        depth, position = 1, closer
        while depth and position > 0:
            found = max(text.rfind(pair[0], 0, position), 0)
            depth += text.count(pair[1], found, position) - 1
            position = found
        self.allowance.spend(closer - position, closer)
        return position

    def is_code(self, position: int) -> bool:
        """Whether this byte is outside every comment, string, regular expression and text."""
        return self.whole()[position] == self.source[position]

    def token_from(self, position: int) -> int:
        """Where the next token starts."""
        return pattern(rb"\s*+").match(self.whole(), position).end()  # type: ignore[union-attr]

    def items(self, opening: int) -> list[Span]:
        """The spans between the commas of the bracket that opens just before `opening`."""
        text = self.whole()
        depth, start, end = 0, opening, len(text)
        spans = []
        for mark in pattern(rb"[][(){},]").finditer(text, opening):
            depth += (mark[0] in b"([{") - (mark[0] in b")]}")
            if depth < 0:
                end = mark.start()
                break
            if not depth and mark[0] == b",":
                spans.append((start, mark.start()))
                start = mark.end()
        self.allowance.spend(end - opening, opening)
        return [*spans, (start, end)]

    def _add_code(self, end: int) -> None:
        text, start = self._text, len(self._text)
        if start >= end:
            return
        text += self.source[start:end]
        for found in pattern(_NOT_CODE).finditer(self.source, start, end):
            first, last = found.span()
            if text[first] == ord("/"):
                self.comments.append((first, last))
            else:
                if text[first] == ord("`"):
                    text[first], text[last - 1] = b"[]"
                first, last = first + 1, last - 1
            text[first:last] = b" " * (last - first)
