"""`python -m bench.replays CLONE[=RULES] ...` replays real history, and prints what would have been blocked.

Each clone is replayed under the rules that `init` infers before those commits ("earlier") and after them
("today"), and under RULES ("own"): a rule file, such as the one that `init` converts. The table goes to
stdout. Every block, error and missed plant goes to stderr, to be read. The clones are left as they are.
"""

import argparse
import sys
from pathlib import Path

from bench.replays.planting import plant
from bench.replays.rule_sets import KINDS, trials
from driftgate.check.replay import replay_rule_files
from driftgate.trees.repository import Repository

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("clones", nargs="+", metavar="CLONE[=RULES]")
parser.add_argument("--commits", type=int, default=200)
parser.add_argument("--rules", nargs="+", choices=KINDS, default=list(KINDS))
parser.add_argument("--plants", type=int, default=20, help="for each row")
parser.add_argument("--seed", type=int, default=0)
options = parser.parse_args()

print("| Repository | Rules | Commits | Blocked | Undecided | Warned | Plants caught |")
print("|---|---|---|---|---|---|---|")
for argument in options.clones:
    folder, _, own = argument.partition("=")
    clone = Path(folder).resolve()
    for trial in trials(clone, Path(own) if own else None, options.rules, options.commits):
        with Repository.find(str(clone)) as repository:
            replayed = replay_rule_files(repository, [trial.rules], trial.commits)
        plants, missed = plant(clone, trial, options.plants, options.seed) if options.plants else ([], [])
        row = f"{clone.name} | {trial.kind}"
        for commit, _, result in replayed:
            for each in (*result.violations, *result.errors):
                print(f"{row} | {commit[:8]} {each.path}:{each.line}: {each.message}", file=sys.stderr)
        for each in missed:
            last_lines = {path: data.splitlines()[-1] for path, data in each.files.items()}
            print(f"{row} | {each.commit[:8]} missed by {each.rule}: {last_lines}", file=sys.stderr)
        counts = " | ".join(
            str(sum(bool(getattr(each.result, name)) for each in replayed))
            for name in ("violations", "errors", "warnings")
        )
        caught = f"{len(plants) - len(missed)} of {len(plants)}"
        print(f"| {row} | {len(replayed)} | {counts} | {caught} |", flush=True)
