"""`python -m bench.agreement CLONE TOOL [FOLDER]` converts a clone's rules and tries them on planted imports.

TOOL is import-linter, tach, dependency-cruiser or eslint, and FOLDER is where that tool is run. ESLint and
its plugins come from the clone's node_modules. The clone is edited while this runs, and then restored.
"""

import argparse
from pathlib import Path

from bench.agreement.comparison import compare
from bench.agreement.tools import TOOLS
from bench.harness import peer

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("clone", type=Path)
parser.add_argument("tool", choices=TOOLS)
parser.add_argument("folder", nargs="?", default="")
parser.add_argument("--plants", type=int, default=200)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--within", nargs="+", default=[""], help="plant only in these folders of FOLDER")
options = parser.parse_args()

for name in ("rule-tools", "node", "typescript"):
    peer(name)
verdicts = compare(
    options.clone.resolve(), options.tool, options.folder, options.within, options.plants, options.seed
)
for each in verdicts:
    if each.ours != each.theirs:
        print(f"{each.plant.path}: {each.plant.code!r}")
        print(f"  ours: {sorted(each.ours)}\n  theirs: {sorted(each.theirs)}")
print(
    f"{options.clone.name}, {options.tool}: {len(verdicts)} imports planted, "
    f"{sum(bool(each.theirs) for each in verdicts)} reported by the tool, "
    f"{sum(bool(each.ours) == bool(each.theirs) for each in verdicts)} with the same verdict, "
    f"{sum(each.ours == each.theirs for each in verdicts)} by the same rules."
)
