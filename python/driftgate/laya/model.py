"""Laya's forward pass, written once over the few operations that each back end supplies.

A ModernBERT encoder, two plain transformer layers, and a scorer that gives one logit for each option.
Weights go by their names in the checkpoint. The checkpoint's act head bears on no answer, and is not run.
"""

from collections.abc import Sequence
from typing import Protocol, TypeVar

from driftgate.laya.config import Architecture

T = TypeVar("T")

HEAD_EPS = 1e-5


class Ops(Protocol[T]):
    """Operations on one sequence, held as a [tokens, width] matrix."""

    def lookup(self, name: str, indices: T) -> T: ...

    def rows(self, x: T, indices: T) -> T: ...

    def norm(self, x: T, name: str, eps: float) -> T: ...

    def linear(self, x: T, name: str) -> T: ...

    def split_linear(self, x: T, name: str, parts: int) -> Sequence[T]:
        """One linear layer, with its outputs cut into equal parts."""

    def rope(self, x: T, base: float) -> T:
        """Rotates each head by position, pairing its first half with its second."""

    def attend(self, queries: T, keys: T, values: T, *, local: bool) -> T:
        """With `local`, a token sees only those within the architecture's window."""

    def gelu(self, x: T) -> T: ...

    def relu(self, x: T) -> T: ...

    def add(self, x: T, y: T) -> T: ...

    def multiply(self, x: T, y: T) -> T: ...


def logits(ops: Ops[T], shape: Architecture, tokens: T, markers: T, question_type: T) -> T:
    """One row for each marker."""
    x = ops.lookup("encoder.embeddings.tok_embeddings", tokens)
    x = ops.norm(x, "encoder.embeddings.norm", shape.eps)
    for index in range(len(shape.local_layers)):
        x = _encoder_layer(ops, shape, index, x)
    x = ops.norm(x, "encoder.final_norm", shape.eps)

    x = ops.add(x, ops.lookup("type_emb", question_type))
    for index in range(shape.head_layers):
        # Only the markers are scored, so the last layer need not work out any other token.
        x = _head_layer(ops, index, x, markers if index == shape.head_layers - 1 else None)
    if not shape.head_layers:
        x = ops.rows(x, markers)

    x = ops.linear(ops.norm(x, "scorer.0", HEAD_EPS), "scorer.1")
    return ops.linear(ops.gelu(x), "scorer.3")


def _encoder_layer(ops: Ops[T], shape: Architecture, index: int, x: T) -> T:
    name, local = f"encoder.layers.{index}", shape.local_layers[index]
    base = shape.local_rope_base if local else shape.global_rope_base

    # The embeddings' norm serves the first layer.
    normed = ops.norm(x, f"{name}.attn_norm", shape.eps) if index else x
    queries, keys, values = ops.split_linear(normed, f"{name}.attn.Wqkv", 3)
    attended = ops.attend(ops.rope(queries, base), ops.rope(keys, base), values, local=local)
    x = ops.add(x, ops.linear(attended, f"{name}.attn.Wo"))

    hidden, gate = ops.split_linear(ops.norm(x, f"{name}.mlp_norm", shape.eps), f"{name}.mlp.Wi", 2)
    return ops.add(x, ops.linear(ops.multiply(ops.gelu(hidden), gate), f"{name}.mlp.Wo"))


def _head_layer(ops: Ops[T], index: int, x: T, only: T | None) -> T:
    name = f"head.layers.{index}"

    normed = ops.norm(x, f"{name}.norm1", HEAD_EPS)
    queries, keys, values = ops.split_linear(normed, f"{name}.self_attn.in_proj", 3)
    if only is not None:
        x, queries = ops.rows(x, only), ops.rows(queries, only)
    x = ops.add(x, ops.linear(ops.attend(queries, keys, values, local=False), f"{name}.self_attn.out_proj"))

    hidden = ops.linear(ops.norm(x, f"{name}.norm2", HEAD_EPS), f"{name}.linear1")
    return ops.add(x, ops.linear(ops.relu(hidden), f"{name}.linear2"))


def needs_fp32(shape: Architecture, name: str) -> bool:
    """Whether a layer keeps fp32 when the rest runs in a lower precision.

    The first layers, 10 of ModernBERT-large's 28, pick a few tokens to park attention on. Rounding there can
    change the pick, and with it a logit by 0.1 in fp16 or 0.3 in int8. The scorer is too small to gain.
    """
    first = range(len(shape.local_layers) * 10 // 28)
    return name.startswith(("scorer.", *(f"encoder.layers.{index}." for index in first)))


def weight_shapes(shape: Architecture) -> dict[str, tuple[int, ...]]:
    """Every tensor that `logits` reads."""
    d, mlp = shape.width, shape.mlp_width
    plain: dict[str, tuple[int, ...]] = {
        "encoder.embeddings.tok_embeddings": (shape.vocabulary, d),
        "encoder.embeddings.norm": (d,),
        "encoder.final_norm": (d,),
        "type_emb": (3, d),
    }
    for index in range(len(shape.local_layers)):
        layer = {
            **({"attn_norm": (d,)} if index else {}),
            "attn.Wqkv": (3 * d, d),
            "attn.Wo": (d, d),
            "mlp_norm": (d,),
            "mlp.Wi": (2 * mlp, d),
            "mlp.Wo": (d, mlp),
        }
        plain |= {f"encoder.layers.{index}.{name}": size for name, size in layer.items()}

    biased: dict[str, tuple[int, ...]] = {"scorer.0": (d,), "scorer.1": (d, d), "scorer.3": (1, d)}
    for index in range(shape.head_layers):
        layer = {
            "norm1": (d,),
            "self_attn.in_proj": (3 * d, d),
            "self_attn.out_proj": (d, d),
            "norm2": (d,),
            "linear1": (4 * d, d),
            "linear2": (d, 4 * d),
        }
        biased |= {f"head.layers.{index}.{name}": size for name, size in layer.items()}

    weights = {f"{name}.weight": size for name, size in (plain | biased).items()}
    return weights | {f"{name}.bias": size[:1] for name, size in biased.items()}
