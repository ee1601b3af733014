"""Writes the model as an ONNX graph: each operation adds nodes, and streams its weights to a side file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

from driftgate.laya import model
from driftgate.laya.onnx_session import GRAPH_FILE, SIDE_FILE
from driftgate.laya.weights import Weights

MICROSOFT = "com.microsoft"

# ONNX Runtime maps each tensor of the side file into memory; this suits every system's pages.
_ALIGNMENT = 2**16
_INPUTS = {
    **dict.fromkeys(("tokens", "markers", "question_type", "positions"), TensorProto.INT64),
    **dict.fromkeys(("band_queries", "band_keys"), TensorProto.INT64),
    **dict.fromkeys(("band_bias", "global_cos", "global_sin", "local_cos", "local_sin"), TensorProto.FLOAT),
}


class GraphOps:
    """Values are the names of the graph's edges."""

    def __init__(self, weights: Weights) -> None:
        self._weights = weights
        self._architecture = weights.architecture
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def write(self, folder: Path) -> None:
        with (folder / SIDE_FILE).open("wb") as self._side_file:
            outputs = self.outputs()
        graph = helper.make_graph(
            self._nodes,
            "laya",
            [helper.make_tensor_value_info(name, kind, None) for name, kind in _INPUTS.items()],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
            self._constants,
        )
        opsets = [helper.make_opsetid("", 23), helper.make_opsetid(MICROSOFT, 1)]
        written = helper.make_model(graph, opset_imports=opsets, ir_version=10)
        (folder / GRAPH_FILE).write_bytes(written.SerializeToString())

    def outputs(self) -> list[str]:
        return [model.logits(self, self._architecture, "tokens", "markers", "question_type")]

    def lookup(self, name: str, indices: str) -> str:
        # The table stays as it is stored, and only the rows in use are ever read from disk.
        rows = self.rows(self.constant(self._weights[f"{name}.weight"]), indices)
        return self.node("Cast", rows, to=TensorProto.FLOAT)

    def rows(self, x: str, indices: str) -> str:
        return self.node("Gather", x, indices)

    def norm(self, x: str, name: str, eps: float) -> str:
        # The runtime's LayerNormalization is a scalar loop. This gives the same numbers ten times sooner.
        width = self._architecture.width
        unit = [self.constant(np.array([value], np.float32)) for value in (1, 0)]
        x = self.node("InstanceNormalization", self.reshape(x, -1, 1, width), *unit, epsilon=eps)
        x = self.multiply(self.reshape(x, -1, width), self._vector(f"{name}.weight"))
        return self.add(x, self._vector(f"{name}.bias")) if f"{name}.bias" in self._weights else x

    def linear(self, x: str, name: str) -> str:
        return self.split_linear(x, name, 1)[0]

    def split_linear(self, x: str, name: str, parts: int) -> Sequence[str]:
        # Cutting the weights once saves cutting the outputs on every call.
        outputs = self.products(x, name, np.split(self._weights[f"{name}.weight"].astype(np.float32), parts))
        if f"{name}.bias" not in self._weights:
            return outputs
        biases = np.split(self._weights[f"{name}.bias"].astype(np.float32), parts)
        return [self.add(y, self.constant(bias)) for y, bias in zip(outputs, biases, strict=True)]

    def products(self, x: str, name: str, matrices: Sequence[NDArray[np.float32]]) -> list[str]:
        """x times each [out, in] matrix."""
        return [self.node("Gemm", x, self.constant(matrix), transB=1) for matrix in matrices]

    def rope(self, x: str, base: float) -> str:
        kind = "global" if base == self._architecture.global_rope_base else "local"
        batch = self.reshape(x, 1, -1, self._architecture.width)
        turned = self.node(
            "RotaryEmbedding", batch, f"{kind}_cos", f"{kind}_sin", num_heads=self._architecture.heads
        )
        return self.reshape(turned, -1, self._architecture.width)

    def attend(self, queries: str, keys: str, values: str, *, local: bool) -> str:
        width, heads = self._architecture.width, self._architecture.heads
        if not local:
            batch = [self.reshape(x, 1, -1, width) for x in (queries, keys, values)]
            return self.reshape(
                self.node("MultiHeadAttention", *batch, num_heads=heads, domain=MICROSOFT), -1, width
            )
        # Each band of queries meets only the keys near it, so the work grows with the length, not its square.
        bands = [
            self.rows(queries, "band_queries"),
            self.rows(keys, "band_keys"),
            self.rows(values, "band_keys"),
        ]
        attended = self.node("Attention", *bands, "band_bias", q_num_heads=heads, kv_num_heads=heads)
        return self.rows(self.reshape(attended, -1, width), "positions")

    def gelu(self, x: str) -> str:
        return self.node("Gelu", x)

    def relu(self, x: str) -> str:
        return self.node("Relu", x)

    def add(self, x: str, y: str) -> str:
        return self.node("Add", x, y)

    def multiply(self, x: str, y: str) -> str:
        return self.node("Mul", x, y)

    def _vector(self, name: str) -> str:
        return self.constant(self._weights[name].astype(np.float32))

    def reshape(self, x: str, *shape: int) -> str:
        return self.node("Reshape", x, self.constant(np.array(shape, np.int64)))

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"{operator}{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [name], name, **attributes))
        return name

    def constant(self, array: NDArray[Any]) -> str:
        name = f"constant{len(self._constants)}"
        if array.nbytes < _ALIGNMENT:
            self._constants.append(numpy_helper.from_array(array, name))
            return name
        offset = self._side_file.seek(-self._side_file.tell() % _ALIGNMENT, 1)
        self._side_file.write(np.ascontiguousarray(array).data)
        kind = helper.np_dtype_to_tensor_dtype(array.dtype)
        tensor = TensorProto(name=name, dims=array.shape, data_type=kind, data_location=TensorProto.EXTERNAL)
        place = {"location": SIDE_FILE, "offset": offset, "length": array.nbytes}
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        self._constants.append(tensor)
        return name
