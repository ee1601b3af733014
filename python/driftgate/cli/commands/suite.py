from pathlib import Path
from typing import Any

import click

from driftgate.cli.options import gate_options, json_flag, print_json, study_folder, wait_option


@click.group()
def command() -> None:
    """Ask several models the same Choice, Noul and Score questions.

    \b
        driftgate suite freeze my-suite
        driftgate suite run my-suite --allow-spend
        driftgate suite score my-suite
    """


@command.command()
@study_folder
@json_flag
def freeze(folder: Path, as_json: bool) -> None:
    """Check the cases and their declared balance, and pin the files.

    \b
        driftgate suite freeze my-suite
    """
    from driftgate.report.text import counted
    from driftgate.suite.freeze import freeze_suite

    suite, frozen = freeze_suite(folder)
    if as_json:
        print_json({"freezeSha256": frozen.sha256, "frozenAt": frozen.frozen_at, "files": frozen.files})
        return
    cases, configurations = (
        counted(len(suite.cases), "case"),
        counted(len(suite.configurations), "configuration"),
    )
    click.echo(f"Frozen at {frozen.frozen_at}: {cases} and {configurations}.")
    click.echo("The declared balance holds." if suite.has_balance else "No balance is declared.")
    click.echo(f"freeze.json: {frozen.sha256}")


@command.command()
@study_folder
@click.option("--configuration", "only", multiple=True, metavar="ID", help="Only this configuration.")
@click.option(
    "--rerun", metavar="REASON", help="Repeat the failed calls as marked reruns, which are not counted."
)
@click.option(
    "--laya-runtime",
    type=click.Choice(["driftgate", "upstream"]),
    help="upstream is laya.Agent, where it is installed. Default: as suite.json says, else driftgate.",
)
@gate_options
@wait_option
@json_flag
def run(
    folder: Path,
    only: tuple[str, ...],
    rerun: str | None,
    laya_runtime: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Make the calls that have not been started, then score.

    Exit 2 if a configuration paused, or if a named one, or every one, could not run.

    \b
        driftgate suite run my-suite --configuration jev --allow-spend
    """
    from driftgate.cli.suite_output import print_suite, run_and_score
    from driftgate.gates.gate import Options

    made, results = run_and_score(
        folder, Options(**options), only=only, laya_runtime=laya_runtime, rerun_reason=rerun
    )
    if as_json:
        print_json({"callsMade": made.calls, "skipped": made.skipped, "partial": results["partial"]})
    else:
        print_suite(folder, results)
    if made.paused or (made.skipped and (only or made.skipped.keys() == results["configurations"].keys())):
        raise click.exceptions.Exit(2)


@command.command()
@study_folder
@click.option("--rows", is_flag=True, help="Also print every answer.")
@json_flag
def score(folder: Path, rows: bool, as_json: bool) -> None:
    """Count the matches, and write the reports.

    \b
        driftgate suite score my-suite --rows
    """
    from driftgate.cli.suite_output import print_suite
    from driftgate.report.suite.files import render_suite_reports
    from driftgate.suite.results import score_suite

    results = score_suite(folder, render_suite_reports)
    if as_json:
        print_json(results)
    else:
        print_suite(folder, results, with_rows=rows)
