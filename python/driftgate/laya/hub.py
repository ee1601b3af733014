"""Fetches a checkpoint from the Hugging Face hub, into the cache that the hub's own tools share."""

from collections.abc import Sequence
from pathlib import Path

from huggingface_hub import (
    constants,
    get_hf_file_metadata,
    hf_hub_download,
    hf_hub_url,
    try_to_load_from_cache,
)
from huggingface_hub.errors import HFValidationError

from driftgate.errors import Unavailable
from driftgate.laya.source import FILES, TOKENIZER_CONFIG, WEIGHTS, Source

PATIENCE_SECONDS = 5
_FROM_A_FOLDER = "give a folder that holds them with --laya-weights."


def cached_folder(source: Source, files: Sequence[str] = FILES) -> Path | None:
    """Where the checkpoint is, if these files of it were downloaded before. Asks nobody."""
    try:
        found = [
            try_to_load_from_cache(source.repository, source.path_of(name), revision=source.revision)
            for name in files
        ]
    except HFValidationError:
        raise Unavailable(
            f"{source.repository!r} is not a repository of the Hugging Face hub",
            f"To use its weights, {_FROM_A_FOLDER}",
        ) from None
    if not all(isinstance(each, str) for each in found):
        return None
    folder = Path(str(found[0]).removesuffix(str(Path(files[0]))))
    return None if TOKENIZER_CONFIG in files and _rewritten_file(source) else folder


def _rewritten_file(source: Source) -> Path | None:
    """Upstream's laya shares this cache, and may put its own tokenizer config in place of the hub's link."""
    folder = cached_folder(source, [WEIGHTS])
    if folder is None or not (folder / WEIGHTS).is_symlink():
        return None
    file = folder / TOKENIZER_CONFIG
    return file if file.is_file() and not file.is_symlink() else None


def download(source: Source, *, offline: bool) -> Path:
    """Shows progress on stderr. No token is sent: the weights are public."""
    name = f"{source.repository}/{source.subdir}".rstrip("/")
    rewritten = _rewritten_file(source)
    if offline or constants.HF_HUB_OFFLINE:
        lack = f"{rewritten} was rewritten" if rewritten else f"The weights of {name} are not on this machine"
        raise Unavailable(
            f"{lack}, and downloads are switched off",
            f"Run once without --offline and HF_HUB_OFFLINE, or {_FROM_A_FOLDER}",
        )
    try:
        # A download retries for minutes, so one short question comes first.
        address = hf_hub_url(source.repository, source.path_of(WEIGHTS), revision=source.revision)
        get_hf_file_metadata(address, token=False, timeout=PATIENCE_SECONDS)
        if rewritten:
            rewritten.unlink()
        files = {
            file: hf_hub_download(
                source.repository, source.path_of(file), revision=source.revision, token=False
            )
            for file in reversed(FILES)
        }
    except Exception as error:  # The hub's errors come from whichever HTTP library its version uses.
        status = getattr(getattr(error, "response", None), "status_code", None)
        cause = f"HTTP {status}" if status else getattr(error, "strerror", None) or type(error).__name__
        raise Unavailable(
            f"The Hugging Face hub did not give the weights of {name} ({cause})",
            f"Try again when it can be reached, or {_FROM_A_FOLDER}",
        ) from None
    return Path(files[WEIGHTS]).parent
