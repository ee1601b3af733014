"""The modules that a `.d.ts` file declares by name, which need be no file."""

from driftgate.languages.text import pattern

_DECLARATION = rb"""(?m)^declare\s++module\s*+["']([^"'*\n]++\*?)["']"""


def declared_modules(data: bytes) -> list[str]:
    """Each name, which may end in `*`. One such as `*.svg` is for real files, and is left out."""
    return [name.decode(errors="replace") for name in pattern(_DECLARATION).findall(data)]
