"""What `driftgate tune` makes of its options."""

from pathlib import Path

import click

from driftgate.cli.options import print_json
from driftgate.report.study.tuning import rule_tuning_json, rule_tuning_lines, tuning_comments, tuning_json
from driftgate.study.folder import Study
from driftgate.study.prose_evidence import deployed_gates
from driftgate.study.results.compute import compute_results
from driftgate.study.tune import cascade_settings, tune_study
from driftgate.study.tune_rules import tune_rules, write_tuning


def print_tuning(
    folder: Path,
    *,
    write: bool,
    rule_file: Path,
    gate: str | None,
    reviewer: str | None,
    alone: bool,
    allow_stand_in: bool,
    as_json: bool,
) -> None:
    """Tunes each prose rule, or for a study of whole diffs, one threshold."""
    if alone and reviewer:
        raise click.UsageError("--alone and --reviewer contradict each other.")
    results = compute_results(Study.open(folder))
    if deployed_gates(results.registration):
        if alone or reviewer:
            raise click.UsageError("This study's gates have their stages already. Choose one with --gate.")
        rules = tune_rules(results, gate, allow_stand_in=allow_stand_in)
        if write:
            write_tuning(rules, results, rule_file)
        if as_json:
            print_json(rule_tuning_json(rules, written=write))
        else:
            click.echo("\n".join(rule_tuning_lines(rules, results, str(rule_file) if write else None)))
        return
    if write:
        raise click.UsageError(
            "--write needs a study that asked as `check` does. Give the prose rules examples, "
            "and run `driftgate new NEW --repo .`."
        )
    tuning = tune_study(results, gate, reviewer, alone=alone, allow_stand_in=allow_stand_in)
    settings = cascade_settings(results, tuning)
    if as_json:
        study = results.document["parentSha256"]
        print_json({"study": study, **tuning_json(tuning, results.design), "toml": settings})
    else:
        click.echo(f"\n{tuning_comments(tuning, results)}{settings or ''}", nl=False)
    if not settings:
        raise click.exceptions.Exit(1)
