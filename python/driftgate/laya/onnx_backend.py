"""The model on ONNX Runtime. Its graph is built once for each checkpoint and precision, and cached.

A graph's folder appears by one rename, under a lock, so it is whole or absent whenever a process dies.
"""

import os
import shutil
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from filelock import FileLock

from driftgate.errors import Unavailable
from driftgate.laya.onnx_session import GRAPH_FILE, RUNTIME, SIDE_FILE, Session
from driftgate.laya.sequence import Sequencer, Tokens
from driftgate.laya.source import Hashes, content_hash, laya_cache
from driftgate.laya.weights import Weights
from driftgate.records.hashing import sha256

# The modules whose code decides what a graph holds.
_RECIPE = ("config", "model", "onnx_backend", "onnx_graph", "onnx_int8", "onnx_session", "weights")


class OnnxBackend:
    device = "cpu"
    runtime = RUNTIME

    def __init__(
        self, weights: Weights, sequencer: Sequencer, precision: str, hashes: Hashes, *, one_shot: bool
    ) -> None:
        recipe = sha256(b"".join(Path(__file__).with_name(f"{name}.py").read_bytes() for name in _RECIPE))
        versions = laya_cache() / "graphs" / f"{content_hash(hashes)[:32]}-{precision}"
        folder = versions / recipe[:16]
        try:
            with ExitStack() as held:
                try:
                    held.enter_context(FileLock(versions.with_suffix(".lock")))
                except OSError:
                    # A read-only cache cannot be locked, and needs no lock if it holds the graph.
                    if not _is_whole(folder):
                        raise
                if not _is_whole(folder):
                    # This also clears what a killed build left, and what other versions of this code wrote.
                    shutil.rmtree(versions, ignore_errors=True)
                    _build(weights, sequencer, precision, folder)
                self._session = Session(folder, weights.architecture, pack_weights=not one_shot)
        except OSError as error:
            raise Unavailable(
                f"Laya's graph could not be written to {versions}: {error.strerror}",
                "Make room there and allow writing, or name another folder in DRIFTGATE_CACHE.",
            ) from None

    def logits(self, sequences: Sequence[Tokens]) -> list[list[float]]:
        # One at a time: on a CPU a batch gains little, and pays for its padding.
        return [self._session.run(each)[0].ravel().tolist() for each in sequences]


def _build(weights: Weights, sequencer: Sequencer, precision: str, folder: Path) -> None:
    from driftgate.laya.onnx_graph import GraphOps
    from driftgate.laya.onnx_int8 import Int8GraphOps, calibrate

    draft = folder.with_name("draft")
    draft.mkdir(parents=True)
    try:
        ops = (
            Int8GraphOps(weights, calibrate(weights, sequencer, draft))
            if precision == "int8"
            else GraphOps(weights)
        )
        ops.write(draft)
        with (draft / SIDE_FILE).open("ab") as side_file:
            os.fsync(side_file.fileno())
        # Archives and container images keep only whole seconds, and any later write still shows.
        os.utime(draft / SIDE_FILE, (1, 1))
        (draft / "seal").write_bytes(_seal(draft))
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _is_whole(folder: Path) -> bool:
    try:
        return (folder / "seal").read_bytes() == _seal(folder)
    except FileNotFoundError:
        return False


def _seal(folder: Path) -> bytes:
    """Changes if either file is touched. Hashing the weights again would take as long as an answer."""
    side_file = (folder / SIDE_FILE).stat()
    return (
        f"{sha256((folder / GRAPH_FILE).read_bytes())} {side_file.st_size} {side_file.st_mtime_ns}".encode()
    )
