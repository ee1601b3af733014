"""The model on MLX: fused attention, norm and RoPE kernels, compiled, on the GPU where there is one."""

import math
import os
from collections.abc import Sequence
from functools import partial
from importlib.metadata import version
from typing import cast

import mlx.core as mx

from driftgate.laya import model
from driftgate.laya.config import HEAD_WIDTH, Architecture
from driftgate.laya.sequence import Tokens
from driftgate.laya.weights import Weights

# MLX compiles once for each shape, so lengths are padded to a multiple of this.
_LENGTH_STEP = 16
# MLX keeps freed buffers for reuse at about the same size, so inputs of many lengths pile them up.
_MOST_IDLE_BYTES = 2**30

# On a GPU that can, MLX rounds the inputs of fp32 products to TF32, which has no more digits than fp16.
# It reads this once, at its first product.
os.environ.setdefault("MLX_ENABLE_TF32", "0")


class MlxBackend:
    def __init__(self, weights: Weights, precision: str) -> None:
        self.device = mx.default_device().type.name
        self.runtime = f"mlx {version('mlx')}"
        dtype = {"fp16": mx.float16, "fp32": mx.float32}[precision]
        arrays = {}
        for name, shape in weights.shapes.items():
            is_exact = len(shape) == 1 or model.needs_fp32(weights.architecture, name)
            arrays[name] = mx.array(weights[name], mx.float32 if is_exact else dtype)
        mx.eval(arrays)
        self._forward = mx.compile(partial(_forward, arrays, weights.architecture))

    def logits(self, sequences: Sequence[Tokens]) -> list[list[float]]:
        outputs = []
        for each in sequences:
            padded = each.ids + [0] * (-len(each.ids) % _LENGTH_STEP)
            inputs = (padded, len(each.ids), each.markers, [each.question_type])
            outputs.append(self._forward(*map(mx.array, inputs)))
            # The device starts on this question while the next is queued.
            mx.async_eval(outputs[-1])
        rows = [cast(list[float], output.tolist()) for output in outputs]
        if mx.get_cache_memory() > _MOST_IDLE_BYTES:
            mx.clear_cache()
        return rows


def _forward(
    weights: dict[str, mx.array],
    architecture: Architecture,
    tokens: mx.array,
    length: mx.array,
    markers: mx.array,
    question_type: mx.array,
) -> mx.array:
    ops = _Ops(weights, architecture, mx.arange(tokens.size), length)
    return model.logits(ops, architecture, tokens, markers, question_type).flatten()


class _Ops:
    """Only the products with weights, which are nearly all the work, use the weights' precision.

    The rest is fp32: ModernBERT's sums over layers grow too large for fp16 to add small terms to.
    """

    def __init__(
        self, weights: dict[str, mx.array], architecture: Architecture, positions: mx.array, length: mx.array
    ) -> None:
        self._weights = weights
        self._real = (positions < length)[None]
        distance = mx.abs(positions[:, None] - positions[None])
        # Padding sees itself, since a token that sees nothing would come out as NaN.
        self._near = ((distance <= architecture.window) & self._real) | (distance == 0)

    def lookup(self, name: str, indices: mx.array) -> mx.array:
        return self._weights[f"{name}.weight"][indices].astype(mx.float32)

    def rows(self, x: mx.array, indices: mx.array) -> mx.array:
        return x[indices]

    def norm(self, x: mx.array, name: str, eps: float) -> mx.array:
        return mx.fast.layer_norm(x, self._weights[f"{name}.weight"], self._weights.get(f"{name}.bias"), eps)

    def linear(self, x: mx.array, name: str) -> mx.array:
        weight, bias = self._weights[f"{name}.weight"], self._weights.get(f"{name}.bias")
        product = (x.astype(weight.dtype) @ weight.T).astype(mx.float32)
        return product if bias is None else product + bias

    def split_linear(self, x: mx.array, name: str, parts: int) -> Sequence[mx.array]:
        return list(mx.split(self.linear(x, name), parts, axis=-1))

    def rope(self, x: mx.array, base: float) -> mx.array:
        turned = mx.fast.rope(_by_head(x), HEAD_WIDTH, traditional=False, base=base, scale=1.0, offset=0)
        return _by_token(turned)

    def attend(self, queries: mx.array, keys: mx.array, values: mx.array, *, local: bool) -> mx.array:
        attended = mx.fast.scaled_dot_product_attention(
            _by_head(queries),
            _by_head(keys),
            _by_head(values),
            scale=HEAD_WIDTH**-0.5,
            mask=self._near if local else self._real,
        )
        return _by_token(attended)

    def gelu(self, x: mx.array) -> mx.array:
        return x * (1 + mx.erf(x / math.sqrt(2))) / 2

    def relu(self, x: mx.array) -> mx.array:
        return mx.maximum(x, 0)

    def add(self, x: mx.array, y: mx.array) -> mx.array:
        return x + y

    def multiply(self, x: mx.array, y: mx.array) -> mx.array:
        return x * y


def _by_head(x: mx.array) -> mx.array:
    """[tokens, width] as [1, heads, tokens, HEAD_WIDTH]."""
    return x.reshape(1, x.shape[0], -1, HEAD_WIDTH).swapaxes(1, 2)


def _by_token(x: mx.array) -> mx.array:
    return x.swapaxes(1, 2).reshape(x.shape[2], -1)
