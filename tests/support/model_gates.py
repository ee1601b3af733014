"""A change, and gates on a model's endpoint to show it to."""

from driftgate.gates.gate import Change, Context, Options
from driftgate.gates.kinds import create_gate, kind_of
from driftgate.trees.memory import MemoryTree

QUESTION = {"type": "noul", "instructions": "Does this change break any of these rules?"}
MIXED = {
    "urgent": {"type": "noul", "instructions": "Blocked?", "criteria": {"true": "nobody can pay"}},
    "team": {"type": "choice", "instructions": {"who": 1}, "criteria": {"web": None, "payments": "cards"}},
    "impact": {"type": "score", "criteria": ["none", "some", "all"]},
}
DIFF = """\
diff --git a/src/domain/tax.ts b/src/domain/tax.ts
--- a/src/domain/tax.ts
+++ b/src/domain/tax.ts
@@ -1 +1,2 @@
+import { pool } from "../infra/pool";
 export const RATE = 21;
"""
BASE = MemoryTree({"src/domain/tax.ts": b"export const RATE = 21;\n", "src/other.ts": b"untouched\n"})
CHANGE = Change("1. The domain imports no infrastructure.\n", DIFF, QUESTION, BASE)
PRICE = {"usdPerMillionInputTokens": 2, "usdPerMillionOutputTokens": 10}


def gate(settings, price=PRICE, chosen=None):
    options = Options(endpoints={"g": chosen} if chosen else {})
    return create_gate("g", settings["kind"], settings, Context(options, price))


def flaw(settings, answer, change=CHANGE):
    """What an audit finds wrong with an answer."""
    return kind_of("g", settings).flaw(settings, Context(price=PRICE), change, answer)
