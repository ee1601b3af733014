"""Chooses and opens a back end. Importing this imports none of them."""

import platform
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Protocol

from driftgate.errors import Unavailable
from driftgate.laya.sequence import Sequencer, Tokens
from driftgate.laya.source import WEIGHTS, Checkpoint

BACKENDS = {"onnx": ("fp32", "int8"), "mlx": ("fp16", "fp32")}
"""Each back end's precisions, its default first."""

_LIBRARIES = ("numpy", "safetensors", "tokenizers", "huggingface_hub")
_RUNTIMES = {"onnx": ("onnx", "onnxruntime"), "mlx": ("mlx",)}


class Backend(Protocol):
    device: str
    runtime: str
    """The library that does the arithmetic, with its version."""

    def logits(self, sequences: Sequence[Tokens]) -> list[list[float]]: ...


def choose_backend(backend: str | None, precision: str | None) -> tuple[str, str]:
    """Fills in the defaults, and raises Unavailable if that choice cannot run here."""
    native = "mlx" if sys.platform == "darwin" and platform.machine() == "arm64" else "onnx"
    backend = backend or native
    if backend not in BACKENDS:
        raise Unavailable(f"Laya has no back end named {backend}", f"Choose {' or '.join(BACKENDS)}.")
    precision = precision or BACKENDS[backend][0]
    if precision not in BACKENDS[backend]:
        raise Unavailable(
            f"Laya's {backend} back end does not run in {precision}",
            f"Choose {' or '.join(BACKENDS[backend])}.",
        )
    if missing := [name for name in (*_LIBRARIES, *_RUNTIMES[backend]) if not find_spec(name)]:
        packages = "'.[laya]'` in driftgate's folder" if backend == native else f"{' '.join(missing)}`"
        raise Unavailable(f"Laya needs {', '.join(missing)}", f"Run `pip install {packages}.")
    return backend, precision


def open_backend(
    backend: str, precision: str, checkpoint: Checkpoint, sequencer: Sequencer, *, one_shot: bool
) -> Backend:
    from driftgate.laya.weights import Weights

    weights = Weights(checkpoint.folder / WEIGHTS, sequencer.config.architecture)
    if backend == "mlx":
        from driftgate.laya.mlx_backend import MlxBackend

        return MlxBackend(weights, precision)
    from driftgate.laya.onnx_backend import OnnxBackend

    return OnnxBackend(weights, sequencer, precision, checkpoint.hashes, one_shot=one_shot)
