"""Refuses calls that may cost money while nothing says how much, since no cap could stop them."""

from dataclasses import dataclass

from driftgate.errors import Unavailable
from driftgate.gates.gate import Pricing, Settings
from driftgate.records.money import listed_cost
from driftgate.runs.ledger import Ledger


@dataclass(frozen=True)
class PriceGuard:
    gate: str
    pricing: Pricing
    price: Settings
    ledger: Ledger
    remedy: str

    @property
    def is_blind(self) -> bool:
        """The gate's calls may cost money, and the ledger has no figure for one yet."""
        is_free = self.pricing == "free" or listed_cost(self.price, 1, 1) == 0
        return not (is_free or self.ledger.knows_a_price_of(self.gate))

    def before_any_call(self) -> None:
        if self.pricing == "unknown" and self.is_blind:
            raise Unavailable("It may cost money and has no price, so the cap could not hold", self.remedy)

    def after_an_answer(self) -> None:
        if self.is_blind:
            raise Unavailable(
                "Its replies do not say what a call used, so the cap could not hold", self.remedy
            )
