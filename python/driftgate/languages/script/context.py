"""Whether an expression may start at a place, which tells `/` and `<` the operators from the literals."""

from enum import Enum

from driftgate.languages.script.outline import Outline, word_start
from driftgate.languages.text import WORD_BYTES

BEFORE_EXPRESSION = frozenset(
    b"await break case continue debugger default delete do else extends in instanceof new return throw"
    b" typeof void yield".split()
)
_BEFORE_CONDITION = frozenset((b"if", b"while", b"for", b"with"))


class Place(Enum):
    """What the grammar allows at a place."""

    EXPRESSION = "only an expression can start here"
    OPERATOR = "an operand has just ended"
    NEW_LINE = "an operand ended on an earlier line, and so perhaps did its statement"
    EITHER = "after a block or `>`, where only a parser could tell"


def place_at(outline: Outline, position: int) -> Place:
    """What may start at an offset, judged by the token before it."""
    text, end = outline.before(position)
    # A `!` on the line of an operand asserts that it is not null. Any other is a negation.
    while text.endswith(b"!", 0, end):
        earlier_text, earlier_end = outline.before(end - 1)
        if outline.source.find(b"\n", earlier_end, end) >= 0:
            return Place.EXPRESSION
        text, end = earlier_text, earlier_end
    if not end:
        return Place.EXPRESSION
    last = text[end - 1]
    if outline.masks and outline.masks[-1][1] == end:
        is_operand = outline.masks[-1][3] == b"]"
    elif last in WORD_BYTES:
        is_operand = not _is_keyword(outline, word_start(text, end), end)
    elif last == ord(")"):
        is_operand = not _closes_condition(outline, end - 1)
    elif last == ord("}"):
        text, start = outline.before(outline.opener(end - 1, b"{}"))
        if not start or text[start - 1] not in b"=([,?&|+-*%":
            return Place.EITHER
        is_operand = True
    elif last == ord(">"):
        return Place.EXPRESSION if text.endswith(b"=>", 0, end) else Place.EITHER
    elif last in b"+-":
        signs = text[max(end - 3, 0) : end]
        is_operand = len(signs) - len(signs.rstrip(signs[-1:])) == 2
    elif last == ord("."):
        is_operand = not text.endswith(b"...", 0, end)
    else:
        is_operand = last in b"]\"'`"
    if not is_operand:
        return Place.EXPRESSION
    return Place.NEW_LINE if outline.source.find(b"\n", end, position) >= 0 else Place.OPERATOR


def _is_keyword(outline: Outline, start: int, end: int) -> bool:
    word = outline.source[start:end]
    if word == b"of":  # A keyword only after a loop's variable.
        text, previous_end = outline.before(start)
        name = outline.word_before(start)[0]
        return text.endswith((b"]", b"}"), 0, previous_end) or bool(name and name not in BEFORE_EXPRESSION)
    return word in BEFORE_EXPRESSION and not outline.is_member(start)


def _closes_condition(outline: Outline, closer: int) -> bool:
    word, start = outline.word_before(outline.opener(closer, b"()"))
    if word == b"await":
        return outline.word_before(start)[0] == b"for"
    return word in _BEFORE_CONDITION
