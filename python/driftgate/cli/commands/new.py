from pathlib import Path
from typing import Any

import click

from driftgate.cli.options import FOLDER, json_flag, print_json

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_GATES = ("jev", "laya", "reviewer")
_OWN = ("patches", "labels", "labelled_by")
MAX_ITEMS = 100_000
MAX_COMMITS = 10_000


def _gates(_: click.Context, __: click.Parameter, value: str | None) -> tuple[str, ...] | None:
    if value is None:
        return None
    names = () if value == "none" else tuple(name.strip().lower() for name in value.split(","))
    if not set(names) <= set(_GATES):
        raise click.BadParameter(f"expected none, or some of {','.join(_GATES)}")
    return names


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
    "--items", type=click.IntRange(0, MAX_ITEMS), help="How many changes to generate. Default: 200."
)
@click.option("--seed", type=int, help="The same seed gives the same bytes. Default: 1.")
@click.option(
    "--history", type=click.IntRange(0, MAX_COMMITS), help="Add this many of the latest real commits."
)
@click.option(
    "--gates", metavar="LIST", callback=_gates, help="Some of jev,laya,reviewer (the default), or none."
)
@click.option("--reviewer", type=click.Choice(["nina", "driftgate"]), help="Whose agent reviews.")
@click.option("--patches", type=FOLDER, help="Use your own patches, for prose rules, and generate none.")
@click.option("--labels", type=_FILE, help="Their labels: a CSV file with the columns patch and label.")
@click.option("--labelled-by", metavar="WHO", help="Whose labels those are, for the record.")
@json_flag
def command(folder: Path, original: str | None, repo: Path | None, as_json: bool, **options: Any) -> None:
    """Start a study, from a bundled one or from your own repository.

    \b
        driftgate new my-study --from jev-gate
        driftgate new my-study --repo . --items 400 --seed 7
    """
    from driftgate.cli.output import say

    given = {name: value for name, value in options.items() if value is not None}
    if repo and original is None:
        facts = _generate(folder, repo, given)
    elif original and not repo:
        facts = _copy(folder, original, given)
    else:
        raise click.UsageError("Give either --from or --repo.")
    if as_json:
        print_json({"folder": str(folder), **facts})
        return
    from driftgate.report.study.new import describe_new_study
    from driftgate.study.folder import Study

    gates = list(Study.open(folder).registration["gates"])
    say("\n".join(describe_new_study(str(folder), facts, given.get("history", 0), gates)))


def _copy(folder: Path, original: str, given: dict[str, Any]) -> dict[str, Any]:
    from driftgate.study.copy import bundled_study, copy_study
    from driftgate.study.layout import REGISTRATION

    if given.keys() - {"reviewer"}:
        raise click.UsageError("With --from, the only other option is --reviewer. The rest go with --repo.")
    if Path(original).is_file():
        raise click.UsageError("--from takes a folder. Unpack an archive with `tar -xf`, then give ./study.")
    is_folder = (Path(original) / REGISTRATION).is_file() or "/" in original
    copy_study(Path(original) if is_folder else bundled_study(original), folder, given.get("reviewer"))
    return {"copiedFrom": original}


def _generate(folder: Path, repo: Path, given: dict[str, Any]) -> dict[str, Any]:
    from driftgate.study.generate.new_study import OwnLabels, Wishes, new_study

    wishes = {name: value for name, value in given.items() if name not in _OWN}
    if given.keys() & _OWN:
        if not all(str(given.get(name, "")).strip() for name in _OWN):
            raise click.UsageError("--patches, --labels and --labelled-by go together.")
        if given.get("items") or given.get("history"):
            raise click.UsageError("--patches goes without --items and --history, which no one has labelled.")
        wishes["own"] = OwnLabels(*(given[name] for name in _OWN))
    elif given.get("items") == 0 and not given.get("history"):
        raise click.UsageError("--items 0 needs --history, or the study would be empty.")
    if "reviewer" in given and "reviewer" not in given.get("gates", _GATES):
        raise click.UsageError("--reviewer needs the reviewer among --gates.")
    manifest = new_study(folder, repo, Wishes(**wishes))
    items = manifest["items"]
    return {
        "items": len(items),
        "drift": sum(item["intent"] == "drift" for item in items),
        "nearMisses": sum(item["nearMiss"] for item in items),
        **manifest["generator"],
    }
