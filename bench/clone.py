"""The real repository that DRIFTGATE_BENCH_CLONE names, for the benchmarks that need one."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path


def on_clone(compare):
    """What `compare(name, clone, scratch)` yields on a copy, so that the user's clone is left as it is."""
    source = os.environ.get("DRIFTGATE_BENCH_CLONE")
    if not source:
        print(f"{compare.__module__}: skipped, since DRIFTGATE_BENCH_CLONE names no clone", file=sys.stderr)
        return
    with tempfile.TemporaryDirectory() as scratch:
        clone = Path(scratch, "clone")
        subprocess.run(["git", "clone", "--quiet", "--shared", source, clone], check=True)
        yield from compare(Path(source).name, clone, scratch)
