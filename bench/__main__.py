"""`python -m bench [NAME ...]` prints each ratio beside its peer and target, as a Markdown table."""

import sys
from importlib import import_module
from pathlib import Path

every = sorted(path.stem.removeprefix("measure_") for path in Path(__file__).parent.glob("measure_*.py"))
print("| What | Against | Ours | Theirs | Ratio | Target |\n|---|---|---|---|---|---|")
for name in sys.argv[1:] or every:
    for row in import_module(f"bench.measure_{name}").measure():
        ratio = row.theirs / row.ours
        target = "" if row.target is None else f"{row.target:.3g}{'' if ratio >= row.target else ', missed'}"
        sizes = f"{row.ours:.4g} {row.unit} | {row.theirs:.4g} {row.unit}"
        print(f"| {row.what} | {row.peer} | {sizes} | {ratio:.2f} | {target} |", flush=True)
