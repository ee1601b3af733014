"""The scanner for each kind of file that holds scripts."""

from driftgate.languages.imports import Import
from driftgate.languages.script.component import scan_component
from driftgate.languages.script.mdx import scan_mdx
from driftgate.languages.script.scanner import scan_script
from driftgate.languages.script.specifiers import COMPONENT_SUFFIXES, SCRIPT_SUFFIXES


def scan(path: str, source: bytes) -> list[Import]:
    """The imports of a script, a component or an MDX file."""
    if path.endswith(SCRIPT_SUFFIXES):
        return scan_script(path, source)
    return scan_component(path, source) if path.endswith(COMPONENT_SUFFIXES) else scan_mdx(path, source)
