"""The calls that a sequential design needs, and its error rate and power, beside the fixed design's.

Seeded studies of one gate with the criteria that `new` registers. The gate falsely rejects 3% of clean
changes, and the baseline misses 30%. Both designs score the same answers. No figure depends on the machine.
"""

import sys
from statistics import fmean

from bench.harness import Ratio
from tests.support.sequential import LIMIT, MISS_RATES, simulate

STUDIES = 1000
STUDIES_AT_LIMIT = 5000


def measure():
    for count in (200, 400):
        results = {rate: simulate(rate, count, STUDIES) for rate in MISS_RATES}
        at_limit = simulate(LIMIT, count, STUDIES_AT_LIMIT)
        for rate, each in (*results.items(), (LIMIT, at_limit)):
            print(f"{count} items, true miss rate {rate:.0%}: {each}", file=sys.stderr)
        calls = count * fmean(each.calls for each in results.values())
        name, peer = f"sequential, {count} items", "the fixed design"
        yield Ratio(f"{name}: calls, over miss rates of 0, 3, 30 and 100%", peer, calls, count, "calls", 2)
        for what, each in (
            ("passes at 3% (power)", results[0.03]),
            ("passes at the limit (error)", at_limit),
        ):
            yield Ratio(f"{name}: {what}", peer, 100 * each.passes, 100 * each.fixed_passes, "%", None)
        for lint in (0, 0.01, 0.03, 0.1):
            runs = (simulate(rate, count, STUDIES // 5, lint_miss_rate=lint) for rate in MISS_RATES)
            calls = count * fmean(each.calls for each in runs)
            yield Ratio(f"{name}: calls, if the baseline misses {lint:.0%}", peer, calls, count, "calls", 2)
