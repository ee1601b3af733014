"""Says which driftgate made a record."""

from functools import cache

from driftgate.bundled import PACKAGE
from driftgate.records.hashing import sha256
from driftgate.records.pins import dump_pin_list, pin
from driftgate.version import __version__


@cache
def tool_identity() -> dict[str, str]:
    """The version, and a digest of the code and templates that is the same in a checkout and a wheel."""
    paths = (path.relative_to(PACKAGE) for path in PACKAGE.rglob("*") if path.is_file())
    sources = (
        path.as_posix()
        for path in paths
        if path.parts[0] not in ("schemas", "experiments") and "__pycache__" not in path.parts
    )
    pins = pin(sources, lambda path: (PACKAGE / path).read_bytes())
    return {"version": __version__, "sourceSha256": sha256(dump_pin_list(pins))}
