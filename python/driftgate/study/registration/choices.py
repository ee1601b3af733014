"""What `driftgate new` is told about a study's gates and how they run, as parts of a registration."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from driftgate.decisions.keys import parse_address, refuse_keys_in_endpoints
from driftgate.errors import InputError
from driftgate.gates.kinds import CONCURRENCY, KINDS, kind_of
from driftgate.records.documents import Record
from driftgate.records.money import OUTPUT_PRICE, PRICE
from driftgate.scoring.sequential import RISK

PRESETS = ("jev", "laya", "reviewer")
HOSTED_CONCURRENCY = 8

# A model's name may hold a colon or an @ of its own.
_GATE = re.compile(r"(?P<name>[^=]+)=(?P<kind>[^:]+):(?P<model>.+?)(?:@(?P<url>\w+://.*))?")


def parse_gates(entries: Iterable[str]) -> dict[str, Record | None]:
    """Each gate's settings by its name; None for one of the protocol's own."""
    gates: dict[str, Record | None] = {}
    for entry in map(str.strip, entries):
        name, settings = (entry.lower(), None) if entry.lower() in PRESETS else _parse_gate(entry)
        if gates.setdefault(name, settings) != settings:
            raise InputError(f"--gates: two gates are called {name}")
    return gates


def _parse_gate(entry: str) -> tuple[str, Record]:
    match = _GATE.fullmatch(entry)
    if match is None:
        raise InputError(
            f"--gates: expected none, or some of {', '.join(PRESETS)} and NAME=KIND:MODEL@BASE_URL, "
            f"such as qwen=chat:qwen3:8b@http://localhost:11434/v1; found {entry!r}"
        )
    name, kind, model, url = match.groups()
    draft = kind_of(name, {"kind": kind}).draft if kind in KINDS else None
    if draft is None:
        known = (each for each in KINDS if kind_of(name, {"kind": each}).draft)
        raise InputError(f"--gates {name}: expected a kind among {', '.join(known)}, found {kind!r}")
    if re.search(r"@[\w.-]+(:\d+|/)", model):
        # Taken as part of the name, it would send the code to the kind's default service.
        raise InputError(f"--gates {name}: the address after @ must start with http:// or https://")
    if url:
        parse_address(url)
        refuse_keys_in_endpoints({"endpoint": url}, f"--gates {name}")
    return name, draft(model, url)


def parse_price(text: str) -> tuple[str, Record]:
    """`NAME=INPUT,OUTPUT`, in dollars for a million tokens, as a name and its entry under `cost`."""
    name, _, amounts = text.partition("=")
    try:
        prices = [float(amount) for amount in amounts.split(",")]
    except ValueError:
        prices = []
    if len(prices) not in (1, 2) or not all(0 <= price < math.inf for price in prices):
        raise InputError(
            f"--price: expected NAME=INPUT or NAME=INPUT,OUTPUT, such as gpt=0.4,1.6; found {text!r}"
        )
    basis = "Listed price, as the study's owner gave it, times the tokens in each reply. Not an invoice."
    return name, {**dict(zip((PRICE, OUTPUT_PRICE), prices, strict=False)), "basis": basis}


def is_on_loopback(settings: Record) -> bool:
    """Whether the gate's endpoint is a server on this machine."""
    return "endpoint" in settings and parse_address(settings["endpoint"]).is_loopback


@dataclass(frozen=True)
class RunChoices:
    prices: Mapping[str, Record] = field(default_factory=dict)
    concurrency: int | None = None
    sequential_seed: int | None = None

    def applied_to(self, draft: Record) -> Record:
        """The draft with these choices in it. What was not chosen stays as it is."""
        gates = draft["gates"]
        if strangers := self.prices.keys() - gates.keys():
            raise InputError(f"--price: the study has no gate {min(strangers)!r}")
        chosen: Record = {"cost": {**draft.get("cost", {}), **self.prices}} if self.prices else {}
        if self.concurrency:
            chosen["gates"] = {
                name: settings
                | ({CONCURRENCY: self.concurrency} if kind_of(name, settings).concurrent else {})
                for name, settings in gates.items()
            }
        if self.sequential_seed is not None:
            chosen["sequential"] = {"rule": "confidence-sequence", "seed": self.sequential_seed, "risk": RISK}
        return draft | chosen
