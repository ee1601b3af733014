"""The model on ONNX Runtime's CPU kernels. Its graph is built once for each checkpoint, and cached."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from driftgate.errors import DriftgateError
from driftgate.laya.config import HEAD_WIDTH, Architecture
from driftgate.laya.sequence import Tokens
from driftgate.laya.source import Hashes, cache_folder, content_hash
from driftgate.laya.weights import Weights
from driftgate.records.hashing import sha256

_GRAPH, _SIDE_FILE = "graph.onnx", "weights.bin"
# The modules whose code decides what a graph holds.
_RECIPE = ("config", "model", "onnx_backend", "onnx_graph", "onnx_int8", "weights")
_BAND = 64


class OnnxBackend:
    device = "cpu"
    runtime = f"onnxruntime {onnxruntime.__version__}"

    def __init__(
        self, weights: Weights, architecture: Architecture, precision: str, hashes: Hashes, *, one_shot: bool
    ) -> None:
        self._architecture = architecture
        self._session = _open_session(weights, architecture, precision, hashes, one_shot)

    def logits(self, sequences: Sequence[Tokens]) -> list[list[float]]:
        # One at a time: on a CPU a batch gains nothing, and pays for its padding.
        return [self._session.run(None, self._inputs(each))[0].ravel().tolist() for each in sequences]

    def _inputs(self, sequence: Tokens) -> dict[str, NDArray[Any]]:
        length, shape = len(sequence.ids), self._architecture
        positions = np.arange(length, dtype=np.int64)
        inputs: dict[str, NDArray[Any]] = {
            "tokens": np.array(sequence.ids, np.int64),
            "markers": np.array(sequence.markers, np.int64),
            "question_type": np.array([sequence.question_type], np.int64),
            "positions": positions,
            **_bands(length, shape.window),
        }
        for kind, base in (("global", shape.global_rope_base), ("local", shape.local_rope_base)):
            # In fp32 throughout, as in training: exact angles would differ in the fifth place.
            frequencies = 1 / (base ** (np.arange(0, HEAD_WIDTH, 2) / HEAD_WIDTH)).astype(np.float32)
            angles = positions.astype(np.float32)[None, :, None] * frequencies
            inputs |= {f"{kind}_cos": np.cos(angles), f"{kind}_sin": np.sin(angles)}
        return inputs


def _bands(length: int, window: int) -> dict[str, NDArray[Any]]:
    """Cuts the queries into bands, each with the run of keys that it can see and a mask for the rest."""
    keys_per_band = min(length, _BAND + 2 * window)
    queries_per_band = _BAND if keys_per_band < length else length
    starts = np.arange(0, length, queries_per_band, dtype=np.int64)[:, None]
    queries = np.minimum(starts + np.arange(queries_per_band), length - 1)
    keys = np.clip(starts - window, 0, length - keys_per_band) + np.arange(keys_per_band)
    near = np.abs(queries[:, None, :, None] - keys[:, None, None, :]) <= window
    bias = np.where(near, np.float32(0), np.float32(-np.inf))
    return {"band_queries": queries, "band_keys": keys, "band_bias": bias}


def _open_session(
    weights: Weights, architecture: Architecture, precision: str, hashes: Hashes, one_shot: bool
) -> Any:
    """A graph's folder appears by one rename, so it is whole or absent, whenever a process dies."""
    from filelock import FileLock

    recipe = sha256(b"".join(Path(__file__).with_name(f"{name}.py").read_bytes() for name in _RECIPE))
    variants = cache_folder() / "graphs" / f"{content_hash(hashes)[:32]}-{precision}"
    folder = variants / recipe[:16]
    options = _options(pack_weights=precision == "int8" or not one_shot)

    def load() -> Any:
        return onnxruntime.InferenceSession(folder / _GRAPH, options, providers=["CPUExecutionProvider"])

    variants.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(variants.with_suffix(".lock")):
        if _is_whole(folder):
            return load()
        # This also clears what a killed build left, and graphs that another version of this code wrote.
        shutil.rmtree(variants, ignore_errors=True)
        draft = variants / "draft"
        try:
            _build(weights, architecture, precision, draft)
            draft.rename(folder)
        except OSError as error:
            raise DriftgateError(
                f"Laya's graph could not be written to {variants}: {error.strerror}. "
                "Free some space there, or name another folder in DRIFTGATE_CACHE."
            ) from None
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        return load()


def _build(weights: Weights, architecture: Architecture, precision: str, folder: Path) -> None:
    from driftgate.laya.onnx_graph import GraphOps
    from driftgate.laya.onnx_int8 import Int8GraphOps

    folder.mkdir(parents=True)
    with (folder / _SIDE_FILE).open("wb") as side_file:
        ops = (Int8GraphOps if precision == "int8" else GraphOps)(weights, architecture, side_file)
        (folder / _GRAPH).write_bytes(ops.build())
        side_file.flush()
        os.fsync(side_file.fileno())
    (folder / "seal").write_bytes(_seal(folder))


def _is_whole(folder: Path) -> bool:
    try:
        return (folder / "seal").read_bytes() == _seal(folder)
    except FileNotFoundError:
        return False


def _seal(folder: Path) -> bytes:
    """Changes if either file is touched. Hashing the weights again would take longer than an answer."""
    side_file = (folder / _SIDE_FILE).stat()
    return f"{sha256((folder / _GRAPH).read_bytes())} {side_file.st_size} {side_file.st_mtime_ns}".encode()


def _options(*, pack_weights: bool) -> Any:
    options = onnxruntime.SessionOptions()
    # The graph is written as it should run; the optimiser would only add to the start-up.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    # A memory plan is kept for each length seen, and saves no time here.
    options.enable_mem_pattern = False
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # Unpacked, the weights are used straight from the mapped file, with no copy at start-up.
    options.add_session_config_entry("session.disable_prepacking", "0" if pack_weights else "1")
    return options
