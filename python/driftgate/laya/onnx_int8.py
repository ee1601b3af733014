"""The graph with about half of its large products in 8-bit integers.

A few directions in ModernBERT's activations are far stronger than the rest, which ruins plain quantization.
Two rewritings, each exact in itself, come before anything is rounded:

1. Inputs and weights are turned by the same rotation, which spreads each channel over 64.
2. The strongest directions, found from one ordinary input, are taken out and multiplied in fp32.

Each token and each row of weights then gets a scale of its own.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property, reduce
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto

from driftgate.decisions.questions import Choice
from driftgate.laya.model import needs_fp32
from driftgate.laya.onnx_graph import MICROSOFT, GraphOps
from driftgate.laya.onnx_session import Session
from driftgate.laya.sequence import Sequencer
from driftgate.laya.weights import Weights

Matrix = NDArray[np.float32]

# These take an MLP's spiky activations, which lose the most in 8 bits and cost the most to convert.
_SPIKY = ("mlp.Wo", "linear2")
_DIRECTIONS = 32
_BLOCK = 64
_HADAMARD = (reduce(np.kron, [np.array([[1, 1], [1, -1]])] * 6) / 8).astype(np.float32)

_SAMPLE_QUESTION = Choice(
    "Which team should look at this first?",
    {"billing": "charges, refunds and invoices", "platform": "servers and deployments", "unknown": None},
)
_SAMPLE_STATE = """Since Tuesday's release, customers in two regions have been charged twice when they renew.
Support has refunded 14 of them by hand. Nobody is blocked, but the finance team asks when it will stop.
The retry was added here, and may not be safe to repeat:

--- a/app/payments.py
+++ b/app/payments.py
@@ -31,4 +31,8 @@ def renew(account: Account) -> Receipt:
-    return gateway.charge(account.card, price)
+    for attempt in range(3):
+        try:
+            return gateway.charge(account.card, price)
+        except TimeoutError as error:
+            log.warning("attempt %d failed: %s", attempt, error)

export async function loadReceipts(id: string) { return (await fetch(`/api/receipts/${id}`)).json(); }
{"severity": "high", "region": ["eu-west", "us-east"], "resolved": false}
"""


def calibrate(weights: Weights, sequencer: Sequencer, scratch: Path) -> dict[str, Matrix]:
    """What each linear layer receives for one ordinary input, in fp32."""
    recorder = _Recorder(weights)
    recorder.write(scratch)
    session = Session(scratch, weights.architecture, pack_weights=False)
    seen = session.run(sequencer.build_unlimited(_SAMPLE_STATE, _SAMPLE_QUESTION))
    return dict(zip(recorder.inputs, seen, strict=True))


class _Recorder(GraphOps):
    def outputs(self) -> list[str]:
        self.inputs: dict[str, str] = {}
        super().outputs()
        return list(self.inputs.values())

    def products(self, x: str, name: str, matrices: Sequence[Matrix]) -> list[str]:
        self.inputs[name] = x
        return super().products(x, name, matrices)


class Int8GraphOps(GraphOps):
    def __init__(self, weights: Weights, samples: Mapping[str, Matrix]) -> None:
        super().__init__(weights)
        self._samples = samples

    def products(self, x: str, name: str, matrices: Sequence[Matrix]) -> list[str]:
        if needs_fp32(self._architecture, name) or name.endswith(_SPIKY):
            return super().products(x, name, matrices)
        directions = _strongest_directions(_turn(self._samples[name]))
        basis = self.constant(directions)
        x = self.reshape(
            self.node("MatMul", self.reshape(x, -1, _BLOCK), self._rotation), -1, self._architecture.width
        )
        strong = self.node("Gemm", x, basis, transB=1)
        integers, token_scales = self._quantize_tokens(self.node("Gemm", strong, basis, x, alpha=-1.0))

        outputs = []
        for matrix in map(_turn, matrices):
            strong_weights = matrix @ directions.T
            quantized, row_scales = _quantize_rows(matrix - strong_weights @ directions)
            inputs = (
                integers,
                self.constant(quantized.T),
                self._scalar(1),
                self.constant(row_scales),
                self._zero,
            )
            rest = self.multiply(self.node("MatMulIntegerToFloat", *inputs, domain=MICROSOFT), token_scales)
            outputs.append(self.node("Gemm", strong, self.constant(strong_weights), rest, transB=1))
        return outputs

    def _quantize_tokens(self, x: str) -> tuple[str, str]:
        peaks = self.node("ReduceMax", self.node("Abs", x), self.constant(np.array([-1], np.int64)))
        steps = self.add(self.node("Cast", self._zero, to=TensorProto.FLOAT), self._scalar(-1))
        scales = self.add(self.node("Div", peaks, steps), self._scalar(1e-20))
        flat = self.reshape(scales, -1)
        zeros = self.node("Expand", self._zero, self.node("Shape", flat))
        return self.node("QuantizeLinear", x, flat, zeros, axis=0), scales

    @cached_property
    def _zero(self) -> str:
        """The unsigned byte that stands for 0: the middle of 8 bits, or of 7 on a CPU that would overflow.

        Without VNNI, x86 adds pairs of products in 16 bits. The graph tries that on the CPU that runs it.
        """
        left, right = np.full((8, 64), 255, np.uint8), np.full((64, 64), 127, np.int8)
        sums = self.node("MatMulInteger", self.constant(left), self.constant(right))
        exact = self.constant(np.array(255 * 127 * 64, np.int32))
        is_exact = self.node("Equal", self.node("ReduceMin", sums, keepdims=0), exact)
        return self.node("Where", is_exact, *(self.constant(np.array(zero, np.uint8)) for zero in (128, 64)))

    @cached_property
    def _rotation(self) -> str:
        return self.constant(_HADAMARD)

    def _scalar(self, value: float) -> str:
        return self.constant(np.array(value, np.float32))


def _turn(matrix: Matrix) -> Matrix:
    turned: Matrix = (matrix.reshape(-1, _BLOCK) @ _HADAMARD).reshape(matrix.shape)
    return turned


def _strongest_directions(samples: Matrix) -> Matrix:
    """Orthonormal rows. There are fewer tokens than channels, so this is quicker than a whole SVD."""
    rows = np.nan_to_num(samples).astype(np.float64)
    strongest = np.linalg.eigh(rows @ rows.T).eigenvectors[:, -_DIRECTIONS:]
    return np.linalg.qr(rows.T @ strongest).Q.T.astype(np.float32)


def _quantize_rows(matrix: NDArray[np.floating]) -> tuple[NDArray[np.int8], Matrix]:
    scales = np.abs(matrix).max(axis=1) / 127 + 1e-20
    return np.rint(matrix / scales[:, None]).astype(np.int8), scales
