"""Which checkpoint is meant, where its files are, and whether they are the ones that were pinned."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from driftgate.cache_folder import cache_folder
from driftgate.errors import InputError, Unavailable
from driftgate.records.hashing import sha256, sha256_file

WEIGHTS = "model.safetensors"
AGENT_CONFIG = "rl_agent_config.json"
ENCODER_CONFIG = "encoder/config.json"
TOKENIZER = "tokenizer/tokenizer.json"
TOKENIZER_CONFIG = "tokenizer/tokenizer_config.json"
FILES = (WEIGHTS, AGENT_CONFIG, ENCODER_CONFIG, TOKENIZER, TOKENIZER_CONFIG)

Hashes = Mapping[str, str]
"""The SHA-256 of files, by their path within a checkpoint."""


@dataclass(frozen=True)
class Source:
    """A checkpoint in a hub repository."""

    repository: str = "convaiinnovations/laya"
    revision: str = "55cf4c4ebb4ebe31b2550e8bdf3bd21b99753851"
    subdir: str = ""
    pins: Hashes = field(default_factory=dict, compare=False)

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> "Source":
        """From a registration's gate entry, whose hashes go by their path in the repository."""
        subdir = settings.get("subdir", "typed-decisions")
        pins = {path.removeprefix(f"{subdir}/"): pin for path, pin in settings.get("fileSha256", {}).items()}
        if strays := pins.keys() - FILES:
            raise InputError(
                f"fileSha256 pins {min(strays)!r}, which is no file of the checkpoint in {subdir!r}"
            )
        repository = settings.get("repository", cls.repository).removeprefix("https://huggingface.co/")
        return cls(repository.rstrip("/"), settings.get("revision", cls.revision), subdir, pins)

    def path_of(self, name: str) -> str:
        return f"{self.subdir}/{name}" if self.subdir else name

    def within(self, weights: str | Path) -> Path:
        """`weights` may be a copy of the whole repository, or of this checkpoint's folder alone."""
        is_whole = Path(weights, self.path_of(AGENT_CONFIG)).exists()
        return Path(weights, self.subdir) if is_whole else Path(weights)


_TOKENIZER_SHA256 = "6c8aaa9a542084f2457eab775d4eeb51f92a70c0fd9de28d5edb0ddec3c08d30"
NAMED = {
    # The revision and these hashes are those of Odin Labs' EXP 005 pre-registration.
    "typed-decisions": Source(
        subdir="typed-decisions",
        pins={
            WEIGHTS: "4fa56de72383a9d3efa9cfa78955733c81b9fc8067a587ca4beb82c78107a24e",
            AGENT_CONFIG: "ebf0cd524d92342a6be5e48e9fca3d7c2babfb5a56ccd79d2171ef5d8c7f7be8",
            ENCODER_CONFIG: "5268d24ad3b77c8151de5dcb0762ba4391619aad9ab0bda33e36fb083cfeae6d",
            TOKENIZER: _TOKENIZER_SHA256,
            TOKENIZER_CONFIG: "08d4cf3ac4dca381759441b85b91a6d40e688471dcd33d15d6649eb0a9a854d1",
        },
    ),
    # From a third party's manifest of that revision, whose typed-decisions hashes equal those above.
    "english": Source(
        pins={
            WEIGHTS: "891102d372688fc2a094dac56a384bc537b87c63f21f9f3dac0be2b7cbc8d86c",
            AGENT_CONFIG: "ae287b56bbcf5f8c4f4541ae9dfd00c914c4c48b940b8398c3058af37ba92bbd",
            ENCODER_CONFIG: "bf3ab80598fdccf414855a2ce80f22859e4492d06ca8a62ddd1cfb63972f8979",
            TOKENIZER: _TOKENIZER_SHA256,
            TOKENIZER_CONFIG: "50044de60daaa73df97d262e15a40d4faf0160e7d742df64b377877a1320dd12",
        },
    ),
}


@dataclass(frozen=True)
class Checkpoint:
    """Files whose hashes were taken, and found to match every pin."""

    folder: Path
    hashes: Hashes


def laya_cache() -> Path:
    return Path(cache_folder(), "laya")


def verify(source: Source, hashes: Hashes, place: str, folder: Path | None = None) -> None:
    for name, pin in {**_true_hashes(source), **source.pins}.items():
        if hashes.get(name) == pin:
            continue
        reason = f"{source.path_of(name)} in {place} has SHA-256 {hashes.get(name)}, but {pin} is pinned"
        if folder and name != WEIGHTS and sha256((folder / name).read_bytes().replace(b"\r\n", b"\n")) == pin:
            raise Unavailable(
                f"{reason}; only its line ends differ", "Copy it again without converting them."
            )
        if name == TOKENIZER_CONFIG:
            reason += "; upstream's laya may rewrite this file when it loads the folder"
        raise Unavailable(
            reason,
            "Delete a damaged copy and fetch it again. "
            "For other weights, a study registers their hashes in fileSha256; "
            "elsewhere, name their folder as the model.",
        )


def model_name(hashes: Hashes) -> str:
    """Only the real files get a real name."""
    known = (name for name, source in NAMED.items() if hashes == _true_hashes(source))
    return f"laya-{next(known, f'custom-{content_hash(hashes)[:12]}')}"


def is_stand_in(source: Source, hashes: Hashes) -> bool:
    """Whether the files differ from the revision that `source` names, or nothing vouches for them."""
    return hashes != (_true_hashes(source) or source.pins)


def content_hash(hashes: Hashes) -> str:
    return sha256("".join(hashes[name] for name in FILES).encode())


def hash_folder(folder: Path) -> Checkpoint:
    if missing := [name for name in FILES if not (folder / name).is_file()]:
        raise Unavailable(
            f"{folder} is not a Laya checkpoint: it lacks {', '.join(missing)}",
            f"Name the folder that holds {WEIGHTS} and {AGENT_CONFIG}.",
        )
    return Checkpoint(folder, {name: sha256_file(folder / name) for name in FILES})


def _true_hashes(source: Source) -> Hashes:
    """What that revision is known to hold. Empty for any other than the named checkpoints."""
    return next((each.pins for each in NAMED.values() if each == source), {})
