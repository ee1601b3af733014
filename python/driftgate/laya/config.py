"""A checkpoint's config files. A setting that would change the arithmetic is obeyed or refused."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from driftgate.errors import InputError
from driftgate.laya.source import AGENT_CONFIG, ENCODER_CONFIG, TOKENIZER_CONFIG
from driftgate.records.documents import parse_json

HEAD_WIDTH = 64
QUESTION_TYPES = ("choice", "score", "noul")
"""In the order of the checkpoint's rows and temperatures."""

_MOST_LAYERS = 200
_LONGEST = 2**16


@dataclass(frozen=True)
class Architecture:
    vocabulary: int
    width: int
    mlp_width: int
    local_layers: tuple[bool, ...]
    """For each encoder layer, whether it attends only within the window."""
    window: int
    """The furthest that a local layer sees, to either side."""
    global_rope_base: float
    local_rope_base: float
    eps: float
    head_layers: int

    @property
    def heads(self) -> int:
        return self.width // HEAD_WIDTH


@dataclass(frozen=True)
class Lengths:
    max_len: int
    """Tokens in a whole sequence."""
    head_max_len: int
    """Tokens in a question and its options."""


@dataclass(frozen=True)
class Temperatures:
    by_type: Sequence[float]
    by_options: Mapping[str, float]

    def of(self, question_type: str, options: int) -> float:
        bucket = "2" if options <= 2 else "3-5" if options <= 5 else "6-10" if options <= 10 else "11+"
        general = self.by_type[QUESTION_TYPES.index(question_type)]
        return min(5.0, max(0.5, self.by_options.get(f"{question_type}:{bucket}", general)))


@dataclass(frozen=True)
class Config:
    architecture: Architecture
    lengths: Lengths
    temperatures: Temperatures


def read_config(folder: Path, max_len: int | None = None, head_max_len: int | None = None) -> Config:
    """Lengths that are given replace the checkpoint's own."""
    agent, encoder = _Fields.read(folder / AGENT_CONFIG), _Fields.read(folder / ENCODER_CONFIG)
    agent.require("option_layout", "sequential")
    by_options = agent.object("temperature_by_options")
    by_type = agent.sequence("temperature", [1.0] * len(QUESTION_TYPES))
    lengths = Lengths(
        agent.count("max_len", 512) if max_len is None else max_len,
        agent.count("head_max_len", 192) if head_max_len is None else head_max_len,
    )
    for name, length in vars(lengths).items():
        if type(length) is not int or length < 1:
            raise InputError(f"{name}: expected a whole number above 0, found {length!r}")
    if lengths.max_len > (positions := encoder.count("max_position_embeddings", 8192)):
        raise InputError(f"The model in {folder} reads at most {positions} tokens, not {lengths.max_len}")
    return Config(
        _architecture(encoder, head_layers=agent.count("head_layers", least=0, most=_MOST_LAYERS)),
        lengths,
        Temperatures(
            [by_type.number(index) for index in by_type.values],
            {bucket: by_options.number(bucket) for bucket in by_options.values},
        ),
    )


def check_tokenizer_config(folder: Path) -> None:
    _Fields.read(folder / TOKENIZER_CONFIG).require("split_special_tokens", False)


def _architecture(encoder: "_Fields", head_layers: int) -> Architecture:
    encoder.one_of("model_type", ["modernbert"])
    encoder.require("hidden_activation", "gelu")
    encoder.require("rope_scaling", None)
    for bias in ("attention_bias", "mlp_bias", "norm_bias"):
        encoder.require(bias, False)
    heads = encoder.count("num_attention_heads")
    width = encoder.count("hidden_size")
    encoder.check(width == heads * HEAD_WIDTH, "hidden_size", f"{HEAD_WIDTH} for each of {heads} heads")

    # transformers 5 lists each layer's type; transformers 4 gives a period.
    period = encoder.count("global_attn_every_n_layers", 3)
    layers = range(encoder.count("num_hidden_layers", most=_MOST_LAYERS))
    kinds = ("full_attention", "sliding_attention")
    types = encoder.sequence("layer_types", [kinds[index % period > 0] for index in layers])

    ropes = encoder.object("rope_parameters")
    encoder.check(ropes.values.keys() <= set(kinds), "rope_parameters", f"only {' and '.join(kinds)}")

    def rope_base(kind: str, older_name: str, default: float) -> float:
        rope = ropes.object(kind)
        rope.require("rope_type", "default")
        if "rope_theta" in rope.values:
            return rope.number("rope_theta")
        # What a null means here depends on the version of transformers, so it is not read as the default.
        return encoder.number(older_name) if older_name in encoder.values else default

    return Architecture(
        vocabulary=encoder.count("vocab_size", most=2**24),
        width=width,
        mlp_width=encoder.count("intermediate_size"),
        local_layers=tuple(types.one_of(index, kinds) == "sliding_attention" for index in types.values),
        window=encoder.count("sliding_window", encoder.count("local_attention", 128) // 2),
        global_rope_base=rope_base("full_attention", "global_rope_theta", 160_000),
        local_rope_base=rope_base("sliding_attention", "local_rope_theta", 10_000),
        eps=encoder.number("norm_eps", 1e-5),
        head_layers=head_layers,
    )


@dataclass(frozen=True)
class _Fields:
    """Reads a JSON object's fields, and names the one that is wrong. Faster to load than a schema."""

    values: Mapping[str, Any]
    place: str

    @classmethod
    def read(cls, file: Path) -> "_Fields":
        values = parse_json(file.read_bytes(), str(file))
        if not isinstance(values, dict):
            raise InputError(f"{file}: expected a JSON object")
        return cls(values, f"{file}: ")

    def object(self, key: str) -> "_Fields":
        value = self._get(key, {})
        self.check(isinstance(value, dict), key, "an object")
        return _Fields(value, f"{self.place}{key}.")

    def sequence(self, key: str, default: list[Any]) -> "_Fields":
        value = self._get(key, default)
        self.check(isinstance(value, list) and len(value) == len(default), key, f"a list of {len(default)}")
        return _Fields({str(index): each for index, each in enumerate(value)}, f"{self.place}{key}.")

    def count(self, key: str, default: int | None = None, *, least: int = 1, most: int = _LONGEST) -> int:
        value = self._get(key, default)
        self.check(
            type(value) is int and least <= value <= most, key, f"a whole number from {least} to {most}"
        )
        return int(value)

    def number(self, key: str, default: float | None = None) -> float:
        value = self._get(key, default)
        self.check(type(value) in (int, float) and 0 < value < 1e30, key, "a number above 0")
        return float(value)

    def one_of(self, key: str, allowed: Sequence[Any]) -> Any:
        self.check(self.values.get(key) in allowed, key, " or ".join(map(json.dumps, allowed)))
        return self.values.get(key)

    def require(self, key: str, only: Any) -> None:
        """The key may be absent, or have the one value that is implemented."""
        self.check(self._get(key, only) == only, key, json.dumps(only))

    def _get(self, key: str, default: Any) -> Any:
        return default if self.values.get(key) is None else self.values[key]

    def check(self, holds: bool, key: str, expected: str) -> None:
        if not holds:
            found = json.dumps(self.values[key])[:60] if key in self.values else "nothing"
            raise InputError(
                f"{self.place}{key}: expected {expected}, found {found}. "
                "This is not a Laya checkpoint that driftgate can run."
            )
