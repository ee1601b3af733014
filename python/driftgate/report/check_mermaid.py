"""Proposed layers as a Mermaid graph."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain

from driftgate.check.proposing.layering import Layering


def render_mermaid(layerings: Sequence[Layering]) -> str:
    """An arrow says how many imports lead that way. A dotted one leads upwards, and is an exception."""
    lines = [line for number, each in enumerate(layerings) for line in _subgraph(f"g{number}", each)]
    return "".join(f"{line}\n" for line in ("flowchart TD", *lines))


def _subgraph(name: str, layering: Layering) -> Iterator[str]:
    folder, parts, *_ = layering.container
    nodes = {part: f"{name}n{number}" for number, part in enumerate(chain(*layering.layers))}
    yield f"  subgraph {name}[{mermaid_label((folder or '.') + '/')}]"
    yield from (f"    {node}[{mermaid_label(part)}]" for part, node in nodes.items())
    for arrow, imports in (("-->", layering.downward), ("-.->", layering.upward)):
        counts = Counter((parts[each.importer], parts[each.target]) for each in imports)
        for (importer, imported), count in sorted(counts.items()):
            yield f"    {nodes[importer]} {arrow}|{count}| {nodes[imported]}"
    yield "  end"


def mermaid_label(text: str) -> str:
    """Text in quotes, with nothing in it that Mermaid would read as syntax, HTML or Markdown."""
    return (
        '"' + re.sub(r"[^\w ./@-]|(?<![^\W_])_|_(?![^\W_])", lambda found: f"#{ord(found[0])};", text) + '"'
    )
