"""Logits of each back end and precision against upstream's `laya` in fp32, on the full-size stand-in.

The inputs are those of `driftgate parity`. Each row sets the largest error against its tolerance; token ids
must be identical. MLX's Linux wheel takes minutes for a long input, so there it gets three short ones: one
for each question type, on both sides of the attention window. The last row shows how far off a model that
ignored the state would be.
"""

import os
import sys

from bench.harness import PEERS, Ratio, peer
from driftgate.laya import Laya, parity
from driftgate.laya.backends import BACKENDS

SHORT = [1, 3, 5]


def measure():
    folder = peer("laya-full") / "typed-decisions"
    os.environ["DRIFTGATE_CACHE"] = str(folder.parent / "cache")
    laya = Laya.load(folder, one_shot=True)
    requests = parity.probe_requests(laya)
    seen = parity.ask_upstream(str(PEERS / "laya/venv/bin/python"), laya, requests)["requests"]

    spread = 0
    for backend, precisions in BACKENDS.items():
        kept = SHORT if backend == "mlx" and sys.platform != "darwin" else range(len(requests))
        for precision in precisions:
            laya = Laya.load(folder, backend=backend, precision=precision)
            result = parity.compare(laya, [requests[i] for i in kept], {"requests": [seen[i] for i in kept]})
            if not all(each.same_ids for each in result.comparisons):
                raise SystemExit("Laya's token ids differ from upstream's")
            lengths = [each.tokens for each in result.comparisons]
            what = f"Laya {backend} {precision}, largest error, {min(lengths)} to {max(lengths)} tokens"
            yield Ratio(what, "its tolerance", result.error, result.tolerance, "logits", 1)
            spread = max(spread, result.constant_error)
    yield Ratio(
        "Laya's widest tolerance", "a constant's error", max(parity.TOLERANCES.values()), spread, "logits", 1
    )
