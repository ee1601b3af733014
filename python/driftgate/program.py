"""driftgate as a process. A check lasts some 50 ms, so what the interpreter does unasked counts."""

import atexit
import gc
import os
import sys
from contextlib import suppress

TYPE_CHECKING = False  # git starts before `typing` loads.
if TYPE_CHECKING:
    from typing import TextIO

_ALLOCATIONS_PER_COLLECTION = 250_000
_BRIEF_AND_READ_ONLY = ("check", "hook")


def run() -> None:
    # Other commands run long enough for uncollected garbage to take hundreds of megabytes.
    if is_brief := bool(sys.argv[1:]) and sys.argv[1] in _BRIEF_AND_READ_ONLY:
        gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    status: list[int] = []
    code: str | int | None = 2  # Python's own 1 for a crash would read as a finding.
    atexit.register(_skip_teardown, status)  # Registered first, so it runs after every other handler.
    try:
        _replace_closed_streams()
        if sys.argv[1:2] == ["check"]:
            from driftgate.trees.head_start import anticipate_check

            anticipate_check(sys.argv[2:])
        from driftgate.cli import main

        main(prog_name="driftgate")
    except SystemExit as leaving:
        code = leaving.code
    except OSError as error:  # From printing the help, or an error.
        with suppress(OSError):
            print(f"Error: {error}", file=sys.stderr)
    except Exception:
        sys.excepthook(*sys.exc_info())
    if not all([_is_flushed(sys.stdout), _is_flushed(sys.stderr)]):
        code = 2
    if isinstance(code, int) and is_brief:
        status.append(code)
    gc.freeze()  # Spares the collections at exit.
    sys.exit(code)


def _replace_closed_streams() -> None:
    """A closed stdin reads as empty. Left closed, its number would go to the next file that is opened."""
    closed = [name for name in ("stdin", "stdout", "stderr") if getattr(sys, name) is None]
    for name in closed:
        setattr(sys, name, open(os.devnull, "r" if name == "stdin" else "w"))  # noqa: SIM115
    if "stdout" in closed:
        raise OSError("stdout is closed. To discard the output, send it to /dev/null.")


def _is_flushed(stream: "TextIO") -> bool:
    """What cannot be written is dropped, or the interpreter would try again and exit with 120."""
    try:
        stream.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        return False
    return True


def _skip_teardown(status: list[int]) -> None:
    if status:
        os._exit(status[0])
