from pathlib import Path
from typing import Any

import click

from driftgate.cli.options import json_flag
from driftgate.cli.starting import start_study
from driftgate.cli.study_options import FOLDER

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
MAX_ITEMS = 100_000
MAX_COMMITS = 10_000


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option(
    "--from", "original", metavar="NAME|DIR", help="Copy a bundled study, or another study's folder."
)
@click.option("--repo", type=FOLDER, help="Make the study from this TypeScript or Python repository.")
@click.option(
    "--rules", "rule_file", type=_FILE, help="Default: the repository's driftgate.toml or blueprint.json."
)
@click.option(
    "--items",
    type=click.IntRange(0, MAX_ITEMS),
    help="How many changes to generate. Default: 200, or every example.",
)
@click.option("--seed", type=int, help="The same seed gives the same bytes. Default: 1.")
@click.option(
    "--history",
    type=click.IntRange(0, MAX_COMMITS),
    help="Add this many real commits. Default: 0, or 50 for each prose rule.",
)
@click.option(
    "--gates",
    metavar="LIST",
    multiple=True,
    help="Some of jev,laya,reviewer (the default) and NAME=KIND:MODEL@BASE_URL, or none.",
)
@click.option(
    "--price",
    "prices",
    multiple=True,
    metavar="NAME=INPUT[,OUTPUT]",
    help="A hosted gate's price, in dollars for a million tokens.",
)
@click.option(
    "--concurrency",
    type=click.IntRange(1, 256),
    metavar="N",
    help="Calls in flight for each gate. Default with --repo: 8 for a hosted gate, else 1.",
)
@click.option("--sequential", is_flag=True, help="Stop each gate once its criteria are decided.")
@click.option("--reviewer", type=click.Choice(["nina", "driftgate"]), help="Whose agent reviews.")
@click.option("--exact-only", is_flag=True, help="Study the exact rules, although prose rules have examples.")
@click.option("--patches", type=FOLDER, help="Use your own patches, for prose rules, and generate none.")
@click.option("--labels", type=_FILE, help="Their labels: a CSV file with the columns patch and label.")
@click.option(
    "--labelled-by", metavar="WHO", help="Whose labels those, or the examples, are, for the record."
)
@json_flag
def command(folder: Path, original: str | None, repo: Path | None, as_json: bool, **options: Any) -> None:
    """Start a study, from a bundled one or from your own repository.

    \b
        driftgate new my-study --from jev-gate
        driftgate new my-study --repo . --items 400 --seed 7
        driftgate new my-study --repo . --gates qwen=chat:qwen3:8b@http://localhost:11434/v1
    """

    start_study(folder, original, repo, options, as_json=as_json)
