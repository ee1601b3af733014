"""Whether a call to an address may cost money, and what then says how much."""

from urllib.parse import urlsplit

from driftgate.decisions.keys import parse_address
from driftgate.gates.gate import Pricing, Settings
from driftgate.records.money import OUTPUT_PRICE, listed_price

_HOSTS_THAT_STATE_COSTS = ("openrouter.ai",)


def pricing_at(price: Settings, *urls: str | None, bills_output: bool = False) -> Pricing:
    """`urls` are the registered address and any that replaces it: a local proxy passes the bill on."""
    hosted = [url for url in urls if url and not parse_address(url).is_loopback]
    input_price = listed_price(price)
    if input_price is not None:
        is_half_priced = hosted and bills_output and input_price > 0 and price.get(OUTPUT_PRICE) is None
        return "unknown" if is_half_priced else "listed"
    if not hosted:
        return "free"
    states_costs = all(urlsplit(url).hostname in _HOSTS_THAT_STATE_COSTS for url in hosted)
    return "reported" if states_costs else "unknown"
