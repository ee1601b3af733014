"""Runs a written graph on ONNX Runtime's CPU kernels."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from driftgate.laya.config import HEAD_WIDTH, Architecture
from driftgate.laya.sequence import Tokens

# Newer releases report their use to Microsoft, unless this is set before they load.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
import onnxruntime

GRAPH_FILE, SIDE_FILE = "graph.onnx", "weights.bin"
RUNTIME = f"onnxruntime {onnxruntime.__version__}"

_BAND = 64


class Session:
    def __init__(self, folder: Path, architecture: Architecture, *, pack_weights: bool) -> None:
        options = onnxruntime.SessionOptions()
        # The graph is written as it should run; the optimiser would only add to the start-up.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        # A memory plan would be kept for each length seen.
        options.enable_mem_pattern = False
        # By itself the runtime takes a thread for every core, even those that this process may not use.
        if hasattr(os, "sched_getaffinity") and (allowed := len(os.sched_getaffinity(0))) != os.cpu_count():
            options.intra_op_num_threads = allowed
        options.add_session_config_entry("session.force_spinning_stop", "1")
        # Unpacked, the weights are used straight from the mapped file, with no copy at start-up.
        options.add_session_config_entry("session.disable_prepacking", "0" if pack_weights else "1")
        self._session = onnxruntime.InferenceSession(folder / GRAPH_FILE, options, ["CPUExecutionProvider"])
        self._architecture = architecture

    def run(self, sequence: Tokens) -> list[NDArray[np.float32]]:
        return list(self._session.run(None, _inputs(sequence, self._architecture)))


def _inputs(sequence: Tokens, shape: Architecture) -> dict[str, NDArray[Any]]:
    positions = np.arange(len(sequence.ids), dtype=np.int64)
    inputs: dict[str, NDArray[Any]] = {
        "tokens": np.array(sequence.ids, np.int64),
        "markers": np.array(sequence.markers, np.int64),
        "question_type": np.array([sequence.question_type], np.int64),
        "positions": positions,
        **_bands(len(positions), shape.window),
    }
    for kind, base in (("global", shape.global_rope_base), ("local", shape.local_rope_base)):
        # In fp32, as in training: exact angles would differ in the fifth place.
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
