import click

import driftgate
from driftgate.cli.options import json_flag, print_json
from driftgate.report.explanation import as_document, render_explanation, render_route


@click.command()
@click.argument("path", metavar="FILE")
@click.argument("target", metavar="[TARGET]", required=False)
@click.option("--rules", metavar="FILE", help="A rule file to use in place of the project's.")
@json_flag
def command(path: str, target: str | None, rules: str | None, as_json: bool) -> None:
    """Say which rules govern a file, and what it may import.

    The file need not exist yet. With TARGET, show a shortest chain of imports from FILE to it;
    then either may be a folder.

    \b
        driftgate explain src/domain/order.ts
        driftgate explain src/http src/infra/db.ts
    """

    project = driftgate.Project(rules=rules)
    if target is None:
        explanation = project.explain(path)
        document, text = as_document(explanation), render_explanation(explanation)
    else:
        route = project.route(path, target)
        document, text = as_document(route), render_route(route)
    if as_json:
        print_json(document)
    else:
        click.echo(text.encode(), nl=False)
