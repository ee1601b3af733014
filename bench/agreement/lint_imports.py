"""Runs in import-linter's environment. Prints the contracts that each edit on standard input breaks."""

import contextlib
import io
import json
import re
import sys
from pathlib import Path

from importlinter.cli import lint_imports


def broken():
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        lint_imports(no_cache=True)
    text = printed.getvalue()
    assert "Contracts: " in text, text
    return re.findall(r"^(.*) BROKEN", text, re.MULTILINE)


results = []
assert not broken(), "the contracts must be kept before anything is planted"
for path, text in json.load(sys.stdin):
    before = Path(path).read_bytes()
    try:
        Path(path).write_bytes(text.encode())
        results.append(broken())
    finally:
        Path(path).write_bytes(before)
print(json.dumps(results))
