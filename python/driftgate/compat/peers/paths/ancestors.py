"""Regular expressions about the folders above a file, which no single capture can name."""

_NAMES = "abcdefghijkl"

CAPTURED_FOLDERS = "^" + "".join(f"(?<{name}>[^/]+/)?" for name in _NAMES)
"""Captures each folder at the start of a path, down to the twelfth."""
ANY_OF_THEM = "^" + "".join(f"(?:<{name}>" for name in _NAMES) + ")?" * len(_NAMES)
"""Matches the first few of those folders, or none."""
