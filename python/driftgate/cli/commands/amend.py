from pathlib import Path

import click

from driftgate.cli.options import json_flag, print_json, study_folder


@click.command()
@study_folder
@click.option("--reason", required=True, help="Why; it goes on the record.")
@click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="FIELD=VALUE",
    help="A dotted field, with an id for a list's entry; null removes it.",
)
@click.option(
    "--changes",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A JSON merge patch on the registration.",
)
@click.option("--reviewer", type=click.Choice(["nina", "driftgate"]), help="Whose reviewer agent runs.")
@json_flag
def command(
    folder: Path,
    reason: str,
    settings: tuple[str, ...],
    changes: Path | None,
    reviewer: str | None,
    as_json: bool,
) -> None:
    """Change a registered study, on the record, for later calls.

    \b
        driftgate amend my-study --set spendCap.usd=150 --reason "Reviews cost more than planned."
    """
    from driftgate.cli.output import say
    from driftgate.cli.results_source import refresh_results_if_scored
    from driftgate.records.documents import parse_json
    from driftgate.study.folder import Study
    from driftgate.study.registration.amend import amend, combine, reviewer_change, setting_change
    from driftgate.study.registration.terms import merge_patch

    patch = parse_json(changes.read_bytes(), str(changes)) if changes else {}
    if not (changes or reviewer or settings) or not isinstance(patch, dict):
        raise click.UsageError("Say what changes, with --set, --reviewer, or --changes and a JSON object.")
    registration = Study.open(folder).registration
    if reviewer:
        patch = combine(patch, reviewer_change(registration, reviewer))
    for setting in settings:
        patch = combine(patch, setting_change(setting, merge_patch(registration, patch)))
    done = amend(folder, reason, patch)
    refresh_results_if_scored(folder)
    if as_json:
        print_json(
            {
                "file": done.file,
                "sha256": done.sha256,
                "notBefore": done.not_before,
                "restarted": done.restarted,
            }
        )
        return
    say(
        f"Amended: {done.file} {done.sha256}\n"
        f"It holds for calls after {done.not_before}. Publish it before them."
    )
    for gate in done.restarted:
        say(f"{gate} starts a new run. Its earlier calls stay on record, but no longer count.")
