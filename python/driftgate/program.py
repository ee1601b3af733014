"""driftgate as a process. A check lasts some 50 ms, so what the interpreter does unasked counts."""

import atexit
import gc
import os
import sys

_ALLOCATIONS_PER_COLLECTION = 250_000
_WRITE_NO_FILES = ("check", "hook")


def run() -> None:
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    status: list[int] = []
    atexit.register(_skip_teardown, status)  # Registered first, so it runs after every other handler.
    try:
        if sys.argv[1:2] == ["check"]:
            from driftgate.trees.head_start import anticipate_check

            anticipate_check(sys.argv[2:])
        from driftgate.cli import main

        main(prog_name="driftgate")
    except SystemExit as leaving:
        if isinstance(leaving.code, int) and sys.argv[1:] and sys.argv[1] in _WRITE_NO_FILES:
            status.append(leaving.code)
        raise
    except Exception:
        sys.excepthook(*sys.exc_info())
        sys.exit(2)  # Python's own 1 would read as a finding.
    finally:
        gc.freeze()  # Spares the collections at exit.


def _skip_teardown(status: list[int]) -> None:
    if status:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status[0])
