"""Made-up per-item tables, to be scored against the bundled registration or an edited copy of it."""

import json
import random
from decimal import Decimal

from driftgate.bundled import EXPERIMENTS
from driftgate.gates.kinds import design_of
from driftgate.scoring.table import NOT_RUN, Item, Outcome
from driftgate.study.results.items_csv import write_items

MISSING = Outcome(failure=NOT_RUN)
FAILED = Outcome(failure="timeout")


def registration(edit=None):
    document = json.loads((EXPERIMENTS / "jev-gate/preregistration.json").read_bytes())
    document["commentOnlyRed"] = {"ids": []}
    document["bestBaseline"] = {"id": None}
    document.pop("reportedCriteria", None)
    if edit:
        edit(document)
    return document


def design(edit=None):
    return design_of(registration(edit))


def typed(p, tokens=1000):
    """A Jev call, at the registered $0.242 per million tokens."""
    return Outcome(p=p, tokens=tokens, cost_usd=tokens and tokens * Decimal("0.242e-6"), latency_ms=400.0)


def review(decision, usd="0.2"):
    return Outcome(decision=decision, cost_usd=usd and Decimal(usd), latency_ms=30000.0)


def item(label, jev=None, reviewer=None, laya=None, lint=None, intent=None):
    """Every gate is right and sure unless told otherwise. `table` gives it its id."""
    p, decision = (0.99, "REJECT") if label == "RED" else (0.01, "ACCEPT")
    jev = p if jev is None else jev
    reviewer = reviewer or [decision] * 3
    calls = {
        "jev": (jev if isinstance(jev, Outcome) else typed(jev),),
        "laya": (laya or Outcome(p=p, tokens=500),),
        "reviewer": tuple(run if isinstance(run, Outcome) else review(run) for run in reviewer),
    }
    intent = intent or ("drift" if label == "RED" else "clean")
    baselines = {"heuristic-grep": "GREEN", "heuristic-lint": lint or label or "GREEN"}
    return intent, label, ("no-pg",) if label == "RED" else (), baselines, calls


def table(*groups):
    rows = [row for group in groups for row in group]
    return [Item(f"c{number:05}", f"family-{number % 3}", *row) for number, row in enumerate(rows, 1)]


def noisy_table(count, seed, *, gaps=False):
    """Jev errs mostly when unsure. With `gaps`, calls also fail, lack a cost or were never made."""
    chance = random.Random(seed)

    def sometimes(call):
        return chance.choice([FAILED, MISSING, Outcome()]) if gaps and chance.random() < 0.1 else call

    def one(label):
        toward_truth = round(chance.betavariate(6, 0.6), 2)
        p = toward_truth if label == "RED" else round(1 - toward_truth, 2)
        right, wrong = ("REJECT", "ACCEPT") if label == "RED" else ("ACCEPT", "REJECT")
        runs = [
            review(wrong if chance.random() < 0.03 else right, f"0.{chance.randint(15, 35)}")
            for _ in range(3)
        ]
        return item(
            label,
            jev=sometimes(typed(p, chance.randint(500, 1100))),
            laya=sometimes(Outcome(p=chance.random(), tokens=500)),
            reviewer=list(map(sometimes, runs)),
            lint="GREEN" if chance.random() < 0.2 else None,
        )

    return table(one("RED" if number % 2 else "GREEN") for number in range(count))


def saved(folder, items, edit=None):
    """The arguments with which `score` and `report` read this table."""
    (folder / "registration.json").write_text(json.dumps(registration(edit)))
    (folder / "table.csv").write_bytes(write_items(design(edit), items))
    return folder / "registration.json", "--items", folder / "table.csv"
