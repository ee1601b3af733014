"""What `plan`, `register` and `amend` do, and print."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import click

from driftgate.cli.options import print_json
from driftgate.cli.output import say
from driftgate.cli.results_source import refresh_results_if_scored
from driftgate.records.documents import parse_json
from driftgate.records.money import dollars
from driftgate.report.study.plan import plan_json, print_plan
from driftgate.study.folder import Study
from driftgate.study.planning.plan import Assumptions, make_plan
from driftgate.study.registration.amend import amend, combine, reviewer_change, setting_change
from driftgate.study.registration.register import register
from driftgate.study.registration.terms import merge_patch


def show_plan(
    folder: Path,
    costs: Mapping[str, float],
    laya_weights: Path | None,
    given: Mapping[str, float | None],
    *,
    as_json: bool,
) -> None:
    """`given` holds the assumed rates and power, or None for a default."""
    rates = {name: value for name, value in given.items() if value is not None}
    assumptions = Assumptions(call_usd={name: dollars(usd) for name, usd in costs.items()}, **rates)
    plan = make_plan(Study.open(folder), assumptions, laya_weights)
    if as_json:
        print_json(plan_json(plan))
    else:
        print_plan(plan)


def register_study(folder: Path, *, as_json: bool) -> None:
    """Registers a draft, and prints its plan."""
    done = register(folder)
    if as_json:
        print_json({"sha256": done.sha256, "notBefore": done.not_before, "rebuilt": done.rebuilt})
        return
    print_plan(make_plan(Study.open(folder)))
    if done.rebuilt:
        say(f"Rebuilt, as they were out of date: {', '.join(done.rebuilt)}")
    say(
        f"Registered: preregistration.json {done.sha256}\n"
        f"notBefore is {done.not_before}, by this machine's clock. "
        f"Make the registration public and run `driftgate publish {folder}` before the first call."
    )


def amend_study(
    folder: Path,
    reason: str,
    settings: Sequence[str],
    changes: Path | None,
    reviewer: str | None,
    *,
    as_json: bool,
) -> None:
    """Makes one amendment of all the changes given."""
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
