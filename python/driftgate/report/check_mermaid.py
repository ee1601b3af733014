"""Proposed layers as a Mermaid graph."""

import re
from collections.abc import Iterator, Sequence

from driftgate.check.layering import Layering


def render_mermaid(layerings: Sequence[Layering]) -> str:
    """An arrow says how many imports lead that way. A dotted one leads upwards, and is an exception."""
    lines = [line for number, each in enumerate(layerings) for line in _subgraph(f"g{number}", each)]
    return "".join(f"{line}\n" for line in ("flowchart TD", *lines))


def _subgraph(name: str, layering: Layering) -> Iterator[str]:
    depths = {folder: depth for depth, layer in enumerate(layering.layers) for folder in layer}
    nodes = {folder: f"{name}n{number}" for number, folder in enumerate(depths)}
    yield f"  subgraph {name}[{_label(layering.folder or './')}]"
    for folder, node in nodes.items():
        yield f"    {node}[{_label(folder.removeprefix(layering.folder).rstrip('/'))}]"
    for (importer, imported), count in layering.edges.items():
        arrow = "-.->" if depths[importer] > depths[imported] else "-->"
        yield f"    {nodes[importer]} {arrow}|{count}| {nodes[imported]}"
    yield "  end"


def _label(text: str) -> str:
    return '"' + re.sub(r"[^\w ./@-]", lambda found: f"#{ord(found[0])};", text) + '"'
