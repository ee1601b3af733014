"""A graph of folders as Mermaid or DOT. An arrow counts imports, and a red one says what they break."""

from driftgate.check.inspection.folder_graph import Arrow, FolderGraph, Node
from driftgate.report.check_mermaid import mermaid_label
from driftgate.report.text import counted, plain

_RED = "#d1242f"


def as_mermaid(graph: FolderGraph) -> str:
    """A flowchart. An arrow with violations is also thick, for where colours are lost."""
    ids = {node.name: f"n{number}" for number, node in enumerate(graph.nodes)}
    lines = [f"{ids[node.name]}[{mermaid_label(_node_text(node))}]" for node in graph.nodes]
    for arrow in graph.arrows:
        line = "==>" if arrow.violations else "-->"
        lines.append(f"{ids[arrow.source]} {line}|{mermaid_label(_arrow_text(arrow))}| {ids[arrow.target]}")
    red = [str(number) for number, arrow in enumerate(graph.arrows) if arrow.violations]
    lines += [f"linkStyle {','.join(red)} stroke:{_RED},color:{_RED}"] if red else []
    lines += [f"style {ids[node.name]} stroke:{_RED}" for node in graph.nodes if node.violations]
    return "flowchart TD\n" + "".join(f"  {line}\n" for line in lines)


def as_dot(graph: FolderGraph) -> str:
    """A graph for Graphviz."""
    ids = {node.name: f"n{number}" for number, node in enumerate(graph.nodes)}
    lines = ["node [shape=box]"]
    lines += (f"{ids[node.name]} {_attributes(_node_text(node), node.violations)}" for node in graph.nodes)
    for arrow in graph.arrows:
        lines.append(
            f"{ids[arrow.source]} -> {ids[arrow.target]} {_attributes(_arrow_text(arrow), arrow.violations)}"
        )
    return "digraph imports {\n" + "".join(f"  {line};\n" for line in lines) + "}\n"


def _node_text(node: Node) -> str:
    return f"{node.name} - {counted(node.violations, 'violation')}" if node.violations else node.name


def _arrow_text(arrow: Arrow) -> str:
    broken = f" - {counted(arrow.violations, 'violation')} of {', '.join(arrow.rules)}"
    return f"{arrow.imports}{broken if arrow.violations else ''}"


def _attributes(text: str, violations: int) -> str:
    # Graphviz reads both backslashes and HTML's entities in a label.
    label = plain(text).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
    return f'[label="{label}"' + (f', color="{_RED}", fontcolor="{_RED}", penwidth=2]' if violations else "]")
