"""The tensors of a checkpoint, checked against its architecture and read one at a time."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from driftgate.errors import InputError
from driftgate.laya.config import Architecture
from driftgate.laya.model import weight_shapes

# The act head bears on no answer, and the temperatures in use are the config's.
_UNUSED = ("act_head.", "temperature")


class Weights:
    def __init__(self, file: Path, architecture: Architecture) -> None:
        self.file = file
        self.architecture = architecture
        self.shapes = weight_shapes(architecture)
        with self._open() as tensors:
            stored = [name for name in tensors.keys() if not name.startswith(_UNUSED)]  # noqa: SIM118
            # Torch's attention layer spells these two without the dot.
            self._stored = {name.replace(".in_proj_", ".in_proj."): name for name in stored}
            if missing := self.shapes.keys() - self._stored.keys():
                raise self._foreign(f"it lacks the tensor {min(missing)}")
            if extra := self._stored.keys() - self.shapes.keys():
                raise self._foreign(f"it has a tensor that its config has no place for, {min(extra)!r}")
            for name, expected in self.shapes.items():
                tensor = tensors.get_slice(self._stored[name])
                if tensor.get_shape() != list(expected):
                    raise self._foreign(f"{name} should be {list(expected)}, and is {tensor.get_shape()}")
                if tensor.get_dtype() not in ("F16", "BF16", "F32"):
                    raise self._foreign(f"{name} should be F16, BF16 or F32, and is {tensor.get_dtype()}")

    def __contains__(self, name: str) -> bool:
        return name in self.shapes

    def __getitem__(self, name: str) -> NDArray[np.floating]:
        # Opened anew each time, so that the pages that were read leave this process's memory again.
        with self._open() as tensors:
            if tensors.get_slice(self._stored[name]).get_dtype() == "BF16":
                return self._widen_bf16(name)
            tensor: NDArray[np.floating] = tensors.get_tensor(self._stored[name])
        return tensor

    def _widen_bf16(self, name: str) -> NDArray[np.float32]:
        """numpy has no bf16, so safetensors cannot hand it over. Its bits are the upper half of an fp32."""
        with self.file.open("rb") as file:
            header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
            start, end = header[self._stored[name]]["data_offsets"]
            file.seek(start, 1)
            halves = np.frombuffer(file.read(end - start), "<u2")
        return (halves.astype(np.uint32) << 16).view(np.float32).reshape(self.shapes[name])

    def _open(self) -> Any:
        try:
            return safe_open(self.file, framework="numpy")
        except SafetensorError as error:
            raise InputError(
                f"{self.file}: not a whole safetensors file ({error}). Copy or download it again."
            ) from None

    def _foreign(self, problem: str) -> InputError:
        return InputError(f"{self.file}: not a Laya checkpoint for the config beside it: {problem}")
