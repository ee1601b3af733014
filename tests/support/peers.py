"""What tests need from outside the project. Each is skipped, with the remedy, where it is absent."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PEERS = Path(os.environ.get("DRIFTGATE_PEERS", ROOT / ".peers"))


def peer(name):
    """The folder that `scripts/peers NAME` installed."""
    if not (PEERS / name / ".installed").exists():
        pytest.skip(f"needs a peer: run `scripts/peers {name}`", allow_module_level=True)
    return PEERS / name


def shared(path):
    """A published reference file, kept beside the checkout."""
    file = ROOT.parent / "shared" / path
    if not file.exists():
        pytest.skip(f"needs the published file ../shared/{path}", allow_module_level=True)
    return file
