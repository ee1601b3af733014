"""driftgate as a process: whatever goes wrong, the exit status is never mistaken for a finding."""

import gc
import os
import sys
from contextlib import suppress
from typing import TextIO

# An import graph is many small objects that all stay alive. At Python's default of 700, the collector
# would go through them again and again. The older generations follow soon, which bounds a long run's garbage.
_COLLECTION_THRESHOLDS = (400_000, 1, 1)


def run() -> None:
    """Runs the command line, and exits."""
    gc.set_threshold(*_COLLECTION_THRESHOLDS)
    code: str | int | None = 2  # Python's own 1 for a crash would read as a finding.
    try:
        _replace_closed_streams()
        from driftgate import cli  # Here, a broken installation exits with 2 as well.

        cli.main(prog_name="driftgate")
    except SystemExit as leaving:
        code = leaving.code
    except OSError as error:  # From printing the help, or an error.
        with suppress(OSError):
            print(f"Error: {error}", file=sys.stderr)
    except Exception:
        sys.excepthook(*sys.exc_info())
    if not all([_is_flushed(sys.stdout), _is_flushed(sys.stderr)]):
        code = 2
    gc.freeze()  # Python would collect several times on its way out, which is a tenth of a check.
    sys.exit(code)


def _replace_closed_streams() -> None:
    """A closed stdin reads as empty. Left closed, its number would go to the next file that is opened."""
    closed = [name for name in ("stdin", "stdout", "stderr") if getattr(sys, name) is None]
    for name in closed:
        setattr(sys, name, open(os.devnull, "r" if name == "stdin" else "w"))  # noqa: SIM115
    if "stdout" in closed:
        raise OSError("stdout is closed. To discard the output, send it to /dev/null.")


def _is_flushed(stream: TextIO) -> bool:
    """What cannot be written is dropped, or the interpreter would try again and exit with 120."""
    try:
        stream.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        return False
    return True
