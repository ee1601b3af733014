"""Finds a checkpoint's files, downloading them if need be, and holds them to their pins."""

from pathlib import Path

from driftgate.errors import InputError
from driftgate.laya.source import NAMED, Checkpoint, Source, hash_folder, verify


def open_checkpoint(model: str | Path | Source, weights: str | Path | None, *, offline: bool) -> Checkpoint:
    """A name or a Source is held to its hashes, wherever its files come from. A folder is taken as it is."""
    source = NAMED.get(model, model) if isinstance(model, str) else model
    if not isinstance(source, Source):
        if not Path(source).is_dir():
            raise InputError(f"{source} is neither a folder nor a known model ({', '.join(NAMED)})")
        if weights is not None:
            raise InputError("Give either a model's name with a folder of its weights, or only a folder")
        return hash_folder(Path(source))

    if weights is None:
        from driftgate.laya import hub

        folder = hub.cached_folder(source) or hub.download(source, offline=offline)
    else:
        folder = source.within(weights)
    checkpoint = hash_folder(folder)
    verify(source, checkpoint.hashes, str(folder), folder)
    return checkpoint
