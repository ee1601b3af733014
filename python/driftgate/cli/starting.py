"""What `driftgate new` makes of its options."""

from pathlib import Path
from typing import Any

import click

from driftgate.cli.options import print_json
from driftgate.cli.output import say
from driftgate.records.documents import write_record
from driftgate.report.study.new import describe_new_study
from driftgate.study.copy import bundled_study, copy_study
from driftgate.study.folder import Study
from driftgate.study.generate.contents import OwnLabels, Wishes
from driftgate.study.generate.new_study import new_study
from driftgate.study.layout import REGISTRATION
from driftgate.study.registration.choices import RunChoices, parse_gates, parse_price

_OWN = ("patches", "labels", "labelled_by")


def start_study(
    folder: Path, original: str | None, repo: Path | None, options: dict[str, Any], *, as_json: bool
) -> None:
    """Writes a draft study into `folder`, and says what it holds."""
    choices = _choices(options)
    given = {name: value for name, value in options.items() if value not in (None, ()) and value is not False}
    if repo and original is None:
        facts = _generate(folder, repo, given, choices)
    elif original and not repo:
        facts = _copy(folder, original, given, choices)
    else:
        raise click.UsageError("Give either --from or --repo.")
    if as_json:
        print_json({"folder": str(folder), **facts})
        return
    registration = Study.open(folder).registration
    say("\n".join(describe_new_study(str(folder), facts, given.get("history", 0), registration)))


def _choices(options: dict[str, Any]) -> RunChoices:
    """Takes the options that go with both --from and --repo out of `options`."""
    seed = Wishes.seed if options["seed"] is None else options["seed"]
    prices = dict(map(parse_price, options.pop("prices")))
    return RunChoices(prices, options.pop("concurrency"), seed if options.pop("sequential") else None)


def _copy(folder: Path, original: str, given: dict[str, Any], choices: RunChoices) -> dict[str, Any]:
    allowed = {"reviewer"} if choices.sequential_seed is None else {"reviewer", "seed"}
    if given.keys() - allowed or choices.prices:
        raise click.UsageError(
            "--from takes --reviewer, --concurrency, and --sequential with --seed. The rest go with --repo."
        )
    if Path(original).is_file():
        raise click.UsageError("--from takes a folder. Unpack an archive with `tar -xf`, then give ./study.")
    is_folder = (Path(original) / REGISTRATION).is_file() or "/" in original
    source = Path(original) if is_folder else bundled_study(original)
    for left_out in copy_study(source, folder, given.get("reviewer")):
        say(left_out, err=True)
    write_record(
        "preregistration", folder / REGISTRATION, choices.applied_to(Study.open(folder).registration)
    )
    return {"copiedFrom": original}


def _generate(folder: Path, repo: Path, given: dict[str, Any], choices: RunChoices) -> dict[str, Any]:
    wishes = {name: value for name, value in given.items() if name not in ("patches", "labels")}
    if given.keys() & {"patches", "labels"}:
        if not all(str(given.get(name, "")).strip() for name in _OWN):
            raise click.UsageError("--patches, --labels and --labelled-by go together.")
        if given.get("items") or given.get("history"):
            raise click.UsageError("--patches goes without --items and --history, which no one has labelled.")
        wishes["own"] = OwnLabels(*(given[name] for name in _OWN))
    elif given.get("items") == 0 and not given.get("history"):
        raise click.UsageError("--items 0 needs --history, or the study would be empty.")
    if "gates" in given:
        entries = ",".join(given["gates"]).split(",")
        wishes["gates"] = parse_gates([] if entries == ["none"] else entries)
    if "reviewer" in given and wishes.get("gates", {"reviewer": None}).get("reviewer", {}) is not None:
        raise click.UsageError("--reviewer needs the reviewer among --gates.")
    manifest = new_study(folder, repo, Wishes(**wishes, choices=choices))
    items = manifest["items"]
    return {
        "items": len(items),
        "drift": sum(item["intent"] == "drift" for item in items),
        "nearMisses": sum(item["nearMiss"] for item in items),
        **manifest["generator"],
    }
