"""driftgate as a process. A check lasts some 50 ms, so what the interpreter does unasked counts."""

import gc
import sys

_ALLOCATIONS_PER_COLLECTION = 50_000


def run() -> None:
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    from driftgate.cli import main

    try:
        main(prog_name="driftgate")
    except Exception:
        sys.excepthook(*sys.exc_info())
        sys.exit(2)  # Python's own 1 would read as a finding.
    finally:
        gc.freeze()  # Spares the collections at exit.
