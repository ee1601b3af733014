"""The graph with its large products in 8-bit integers.

A few of ModernBERT's channels are thousands of times larger than the rest, which ruins plain quantization.
So inputs and weights are first turned by the same rotation. That leaves their product as it was, and spreads
each large channel over many. Each token and each row of weights then gets a scale of its own.
"""

from collections.abc import Sequence
from functools import reduce
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from driftgate.laya.config import Architecture
from driftgate.laya.onnx_graph import MICROSOFT, GraphOps
from driftgate.laya.weights import Weights

_BLOCK = 64
_HADAMARD = (reduce(np.kron, [np.array([[1, 1], [1, -1]])] * 6) / 8).astype(np.float32)


class Int8GraphOps(GraphOps):
    def __init__(
        self, weights: Weights, architecture: Architecture, side_file: BinaryIO, largest: int = 63
    ) -> None:
        super().__init__(weights, architecture, side_file)
        self._largest = largest
        self._rotation = self.constant(_HADAMARD)
        self._last_axis = self.constant(np.array([-1], np.int64))

    def products(self, x: str, name: str, matrices: Sequence[NDArray[np.float32]]) -> list[str]:
        width = matrices[0].shape[1]
        # The scorer sees only the markers, and its errors would reach the logits undamped.
        if name.startswith("scorer") or width % _BLOCK:
            return super().products(x, name, matrices)
        turned = self.reshape(self.node("MatMul", self.reshape(x, -1, _BLOCK), self._rotation), -1, width)
        peaks = self.node("ReduceMax", self.node("Abs", turned), self._last_axis)
        scales = self.add(self.multiply(peaks, self._scalar(1 / 127)), self._scalar(1e-20))
        # Unsigned integers around 128 are what the fast kernels take.
        flat = self.reshape(scales, -1)
        middle = self.constant(np.array(128, np.uint8))
        middles = self.node("Expand", middle, self.node("Shape", flat))
        integers = self.node("QuantizeLinear", turned, flat, middles, axis=0)

        outputs = []
        for matrix in matrices:
            quantized, row_scales = map(self.constant, self._quantize(matrix))
            inputs = (integers, quantized, self._scalar(1), row_scales, middle)
            outputs.append(
                self.multiply(self.node("MatMulIntegerToFloat", *inputs, domain=MICROSOFT), scales)
            )
        return outputs

    def _quantize(self, matrix: NDArray[np.float32]) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
        turned = (matrix.reshape(-1, _BLOCK) @ _HADAMARD).reshape(matrix.shape)
        scales = np.abs(turned).max(axis=1) / self._largest + 1e-20
        return np.rint(turned / scales[:, None]).astype(np.int8).T, scales

    def _scalar(self, value: float) -> str:
        return self.constant(np.array(value, np.float32))
