"""Fingerprints of settings."""

import hashlib


def digest(settings: object) -> str:
    """A short fingerprint of plain data."""
    return hashlib.blake2b(ascii(settings).encode(), digest_size=12).hexdigest()
