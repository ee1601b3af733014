"""The probability of Yes against No, from the token at which a model chose between them."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from driftgate.decisions.model import objects_in
from driftgate.records.documents import Record

LEAST_MASS = Decimal("0.5")
"""With less than this on the two words, the model would rather have written something else."""
_PUNCTUATION = ' \t\r\n"*.,}'
_LEAST_LOGPROB = -1000


def text_of(tokens: Sequence[Record]) -> str:
    """What a list of chosen tokens spells."""
    return "".join(map(_spelling, tokens))


def yes_and_no(tokens: Sequence[Record], position: int) -> tuple[Decimal, Decimal] | None:
    """The mass on each word at a character of `text_of(tokens)`. None if no alternatives are listed there."""
    for token in tokens:
        if position < len(_spelling(token)):
            return _masses(token, _spelling(token)[:position])
        position -= len(_spelling(token))
    return None


def _masses(token: Record, lead: str) -> tuple[Decimal, Decimal] | None:
    """`lead` is what the chosen token holds before the word, such as a quotation mark."""
    alternatives = objects_in(token.get("top_logprobs"))
    if not alternatives:
        return None
    if _spelling(token) not in map(_spelling, alternatives):
        alternatives.append(token)
    masses = {"yes": Decimal(0), "no": Decimal(0)}
    for alternative in alternatives:
        word = _spelling(alternative).removeprefix(lead).strip(_PUNCTUATION).lower()
        logprob: Any = alternative.get("logprob")
        if word in masses and type(logprob) in (int, Decimal):
            # Decimal's exp is rounded alike on every machine, so an audit gets the same p.
            masses[word] += Decimal(min(max(logprob, _LEAST_LOGPROB), 0)).exp()
    return masses["yes"], masses["no"]


def _spelling(token: Record) -> str:
    text = token.get("token")
    return text if isinstance(text, str) else ""
