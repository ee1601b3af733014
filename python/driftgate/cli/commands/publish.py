from pathlib import Path
from typing import Any

import click

from driftgate.cli.number_range import NumberRange
from driftgate.cli.options import json_flag, print_json, study_folder


@click.command()
@study_folder
@click.option("--url", help="Where the raw preregistration.json is served, with any amendments beside it.")
@click.option("--ref", help="A git ref that holds them, such as origin/main.")
@click.option(
    "--wait", type=NumberRange(0, 3600), default=3.0, show_default=True, help="Seconds between attempts."
)
@json_flag
def command(folder: Path, url: str | None, ref: str | None, wait: float, as_json: bool) -> None:
    """Confirm that a registration is public, and record when.

    It uploads nothing: push or post the files first.

    \b
        driftgate publish my-study --ref origin/main
    """
    from driftgate.cli.output import say
    from driftgate.cli.results_source import refresh_results_if_scored
    from driftgate.study.registration.publish import at_git_ref, at_url, publish

    if bool(url) == bool(ref):
        raise click.UsageError("Give one of --url and --ref.")
    place = at_url(url) if url else at_git_ref(folder, str(ref))
    attempts = []

    def on_attempt(attempt: dict[str, Any]) -> None:
        attempts.append(attempt)
        say(f"Attempt {attempt['attempt']}: {attempt['outcome']}", err=True)

    line = publish(folder, place, wait, on_attempt)
    if not attempts:
        say(f"It was already published, and the first time stands. Not looked at now: {place.name}", err=True)
    refresh_results_if_scored(folder)
    if as_json:
        print_json({"sha256": line["termsSha256"], "where": line["where"], "notBefore": line["at"]})
    else:
        say(f"Published at {line['where']}. notBefore is {line['at']}.")
