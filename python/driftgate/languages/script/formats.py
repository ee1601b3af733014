"""The scanner for each kind of file that holds scripts."""

from driftgate.languages.imports import Import
from driftgate.languages.script.component import scan_component
from driftgate.languages.script.mdx import scan_mdx
from driftgate.languages.script.scanner import scan_script
from driftgate.languages.script.specifiers import COMPONENT_SUFFIXES, SCRIPT_SUFFIXES

_VIDEO_PACKET = 188


def scan(path: str, source: bytes) -> list[Import]:
    """The imports of a script, a component or an MDX file."""
    if path.endswith(".ts") and _is_other_format(source):
        return []
    if path.endswith(SCRIPT_SUFFIXES):
        return scan_script(path, source)
    return scan_component(path, source) if path.endswith(COMPONENT_SUFFIXES) else scan_mdx(path, source)


def _is_other_format(source: bytes) -> bool:
    """Qt's translations and MPEG video end in `.ts` too. Each of a video's packets starts with `G`."""
    is_video = source.startswith(b"G@") and set(source[::_VIDEO_PACKET]) == set(b"G")
    return is_video or source.startswith(b"<?xml")
