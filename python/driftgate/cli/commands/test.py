import sys

import click

import driftgate
from driftgate.cli.options import json_flag, print_json
from driftgate.report.explanation import render_rule_tests, rule_tests_document


@click.command()
@click.option("--rules", metavar="FILE", help="A rule file to use in place of the project's.")
@json_flag
def command(rules: str | None, as_json: bool) -> None:
    """Run the rules' examples, and prove that each rule can fail.

    An exact rule with no failing example gets a violation planted, in memory. Nothing is written, and no
    model is asked. Exit 1 if an example fails or a rule cannot fail.

    \b
        driftgate test
    """

    tests = driftgate.Project(rules=rules).test()
    document = rule_tests_document(tests)
    if as_json:
        print_json(document)
    else:
        click.echo(render_rule_tests(tests).encode(), nl=False)
    sys.exit(int(document["verdict"] == "fail"))
