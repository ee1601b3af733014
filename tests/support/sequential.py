"""Seeded studies of one gate with known error rates, scored as a fixed and as a sequential design."""

import random
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from driftgate.scoring.design import Sequential
from driftgate.scoring.sequential import RISK, gate_stops
from driftgate.scoring.table import Item, Outcome
from driftgate.scoring.verdicts import verdicts
from tests.support import scored

MISS_RATES = (0, 0.03, 0.3, 1)
LIMIT = 0.1


def jev_alone(document):
    """The criteria that `new` gives a study of one gate."""
    document["gates"] = {"jev": document["gates"]["jev"]}
    document["criteria"] = [each for each in document["criteria"] if each["gate"] == "jev"]
    document["baselines"] = [each for each in document["baselines"] if each["id"] == "heuristic-lint"]
    del document["cascade"], document["baselineValidity"]


FIXED = scored.design(jev_alone)


def sequential(design, seed):
    return replace(design, sequential=Sequential(seed, RISK))


def corpus(chance, count, miss_rate, reject_rate=0.03, lint_miss_rate=0.3):
    def one(number):
        red = number % 2 == 0
        wrong = chance.random() < (miss_rate if red else reject_rate)
        lint = "RED" if red and chance.random() >= lint_miss_rate else "GREEN"
        truth = ("drift", "RED") if red else ("clean", "GREEN")
        calls = {"jev": (Outcome(p=0.99 if red != wrong else 0.01),)}
        return Item(f"c{number:05}", "", *truth, (), {"heuristic-lint": lint}, calls)

    return [one(number) for number in range(count)]


class Simulated(NamedTuple):
    """Means over the studies. A pass is the missed-drift criterion's."""

    calls: float
    """As a share of the fixed design's."""
    fixed_passes: float
    passes: float
    same_claim: float
    covered: float
    """How often the missed-drift interval held the true rate."""
    fixed_covered: float


def simulate(miss_rate, count, studies, seed=0, lint_miss_rate=0.3):
    chance = random.Random(f"{seed} {miss_rate} {count}")

    def one():
        items, design = (
            corpus(chance, count, miss_rate, lint_miss_rate=lint_miss_rate),
            sequential(FIXED, chance.getrandbits(32)),
        )
        stops = gate_stops(design, items)
        fixed, early = verdicts(FIXED, items, {}, decide=True), verdicts(design, items, stops, decide=True)
        whole, part = fixed["criteria"][0], early["criteria"][0]
        return (
            stops.get("jev", count) / count,
            whole["state"] == "passes",
            part["state"] == "passes",
            fixed["claim"] == early["claim"],
            *(
                each["interval"]["lower"] <= miss_rate <= each["interval"]["upper"]
                if each["interval"]["n"]
                else True
                for each in (part, whole)
            ),
        )

    return Simulated(*map(fmean, zip(*(one() for _ in range(studies)), strict=True)))
