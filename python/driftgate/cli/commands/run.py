from pathlib import Path
from typing import Any

import click

from driftgate.cli.options import gate_options, json_flag, print_json, study_folder, wait_option


@click.command()
@study_folder
@click.option(
    "--gate", "gates", multiple=True, metavar="NAME", help="Only this gate. A command gate must be named."
)
@click.option(
    "--practice", is_flag=True, help="Try the gates on the practice items: uncounted, but on the ledger."
)
@gate_options
@wait_option
@json_flag
def command(folder: Path, gates: tuple[str, ...], practice: bool, as_json: bool, **options: Any) -> None:
    """Make the calls of a study that have not been started.

    Exit 2 if a gate paused, or if a named gate, or every gate, could not run.

    \b
        driftgate run my-study --gate jev --allow-spend
    """
    from driftgate.cli.output import say
    from driftgate.cli.results_source import refresh_results
    from driftgate.cli.study_output import gate_runs_json, print_gate_runs
    from driftgate.gates.gate import Options
    from driftgate.records.money import spell_spend
    from driftgate.study.folder import Study
    from driftgate.study.running.run import run_study

    runs = run_study(Study.open(folder), gates, Options(**options), practice=practice)
    results = refresh_results(folder).document
    ledger = results["provenance"]["ledger"]
    if as_json:
        print_json({"gates": gate_runs_json(runs), "ledger": ledger, "partial": results["partial"]})
    else:
        print_gate_runs(runs)
        spent = spell_spend(ledger["totalUsd"], ledger["capUsd"])
        if unknown := ledger["callsWithoutCost"]:
            spent += (
                f", with ${float(ledger['reservedUsd']):.4f} reserved for {unknown} call(s) of unknown cost"
            )
        say(
            f"Ledger: {spent}. "
            f"The run is {'partial' if results['partial'] else 'complete'}; see `driftgate score {folder}`."
        )
    states = {run.state for run in runs}
    if "paused" in states or states == {"unavailable"} or (gates and "unavailable" in states):
        raise click.exceptions.Exit(2)
