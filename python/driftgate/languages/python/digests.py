"""Digests of the part of each project file that decides where imports lead."""

from contextlib import suppress

from driftgate.errors import SourceError
from driftgate.languages.python.manifests import read_manifest


def settings_digest(path: str, data: bytes) -> bytes:
    """A digest that a change of versions, or of other tools' settings, leaves alone."""
    with suppress(SourceError):
        return ascii(read_manifest(path, data)).encode()
    return b"as written: " + data
