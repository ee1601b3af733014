from pathlib import Path

import click

from driftgate.cli.options import json_flag, print_json, study_folder


@click.command()
@study_folder
@click.option(
    "--typed", metavar="NAME", help="The gate that answers first. Default: the registered cascade's."
)
@click.option(
    "--reviewer", metavar="NAME", help="The gate to escalate to. Default: the registered cascade's."
)
@click.option("--alone", is_flag=True, help="Use no reviewer, and tune the typed gate's decision threshold.")
@click.option(
    "--allow-stand-in", is_flag=True, help="Accept answers from something other than the registered gate."
)
@json_flag
def command(
    folder: Path, typed: str | None, reviewer: str | None, alone: bool, allow_stand_in: bool, as_json: bool
) -> None:
    """Print the [cascade] settings that a study's evidence supports.

    The threshold is chosen on one half of the items and measured on the other.
    Exit 1 if no setting meets the criteria.

    \b
        driftgate tune my-study >> driftgate.toml
    """
    from driftgate.report.study.tuning import tuning_comments, tuning_json
    from driftgate.study.folder import Study
    from driftgate.study.results.compute import compute_results
    from driftgate.study.tune import cascade_settings, tune_study

    if alone and reviewer:
        raise click.UsageError("--alone and --reviewer contradict each other.")
    results = compute_results(Study.open(folder))
    tuning = tune_study(results, typed, reviewer, alone=alone, allow_stand_in=allow_stand_in)
    settings = cascade_settings(results, tuning)
    if as_json:
        study = results.document["parentSha256"]
        print_json({"study": study, **tuning_json(tuning, results.design), "toml": settings})
    else:
        click.echo(f"\n{tuning_comments(tuning, results)}{settings or ''}", nl=False)
    if not settings:
        raise click.exceptions.Exit(1)
