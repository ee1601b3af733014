from pathlib import Path

import click

from driftgate.cli.extras import needs_extra
from driftgate.cli.number_range import NumberRange
from driftgate.cli.options import json_flag, print_json
from driftgate.cli.output import say
from driftgate.cli.results_source import refresh_results_if_scored
from driftgate.cli.study_options import study_folder
from driftgate.study.registration.publish import at_git_ref, at_url, publish


@click.command()
@study_folder
@click.option("--url", help="Where the raw preregistration.json is served, with any amendments beside it.")
@click.option("--ref", help="A git ref that holds them, such as origin/main.")
@click.option(
    "--timestamp", metavar="URL", help="An RFC 3161 authority, to sign a time for the terms and the journal."
)
@click.option(
    "--wait", type=NumberRange(0, 3600), default=3.0, show_default=True, help="Seconds between attempts."
)
@json_flag
def command(
    folder: Path, url: str | None, ref: str | None, timestamp: str | None, wait: float, as_json: bool
) -> None:
    """Confirm that a registration is public, or timestamp it.

    It uploads nothing: push or post the files first. An authority is sent only hashes.

    \b
        driftgate publish my-study --ref origin/main
        driftgate publish my-study --timestamp https://tsa.example.org
    """
    if (url and ref) or not (url or ref or timestamp):
        raise click.UsageError("Give one of --url and --ref, or --timestamp, or both.")
    summary: dict[str, object] = {}
    if timestamp:
        summary["timestamps"] = _stamp(folder, timestamp, as_json)
    if url or ref:
        summary |= _confirm(folder, url, ref, wait, as_json)
    if as_json:
        print_json(summary)


def _stamp(folder: Path, url: str, as_json: bool) -> list[dict[str, str]]:
    with needs_extra("timestamp", "--timestamp"):
        from driftgate.study.stamping import stamp_study

    tokens = []
    for subject, stamp in stamp_study(folder, url):
        tokens.append({"file": subject.token, "time": stamp.time, "signer": stamp.signer})
        say(f"{subject.name} was stamped at {stamp.time} by {stamp.signer}.", err=as_json)
    if not tokens:
        say("Everything has a time stamp already, and the first time stands.", err=True)
    return tokens


def _confirm(folder: Path, url: str | None, ref: str | None, wait: float, as_json: bool) -> dict[str, str]:

    place = at_url(url) if url else at_git_ref(folder, str(ref))
    attempts = []

    def on_attempt(attempt: dict[str, object]) -> None:
        attempts.append(attempt)
        say(f"Attempt {attempt['attempt']}: {attempt['outcome']}", err=True)

    line = publish(folder, place, wait, on_attempt)
    if not attempts:
        say(f"It was already published, and the first time stands. Not looked at now: {place.name}", err=True)
    refresh_results_if_scored(folder)
    if not as_json:
        say(f"Published at {line['where']}. notBefore is {line['at']}.")
    return {"sha256": line["termsSha256"], "where": line["where"], "notBefore": line["at"]}
