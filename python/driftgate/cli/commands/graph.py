import click

import driftgate
from driftgate.cli.options import json_flag, print_json
from driftgate.report import explanation, folder_graph, text


@click.command()
@click.argument("folder", metavar="[FOLDER]", default=".")
@click.option(
    "--format", "form", type=click.Choice(["mermaid", "dot"]), default="mermaid", help="Default: mermaid."
)
@click.option(
    "--depth",
    type=click.IntRange(1, 100),
    metavar="N",
    help="Draw folders N levels down. Default: as many as fit.",
)
@click.option("--rules", metavar="FILE", help="A rule file to use in place of the project's.")
@json_flag
def command(folder: str, form: str, depth: int | None, rules: str | None, as_json: bool) -> None:
    """Draw the folders' dependencies, with violations marked.

    It needs no rule file. Exit 0 whatever it finds.

    \b
        driftgate graph src --format dot
    """

    graph = driftgate.Project(rules=rules).graph(folder, depth=depth)
    if as_json:
        print_json(explanation.as_document(graph))
        return
    click.echo((folder_graph.as_dot if form == "dot" else folder_graph.as_mermaid)(graph).encode(), nl=False)
    for path in graph.unreadable:
        click.echo(text.plain(f"{path} cannot be read, so its imports are not drawn."), err=True)
