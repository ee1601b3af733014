"""What labels.json says, and where two of them differ. Reading it needs no engine."""

from collections.abc import Iterator

from driftgate.records.documents import Record
from driftgate.scoring.table import Label
from driftgate.study.layout import LABELS

# This version names how the engine grades. It moves only if a label could, not with each release.
NATIVE = {"package": "driftgate-native", "version": "1", "extractor": "scanner"}


def engine_name(identity: Record) -> str:
    return "the native engine" if identity == NATIVE else f"{identity['package']} {identity['version']}"


def label_differences(first: Record, second: Record, names: tuple[str, str]) -> Iterator[str]:
    """Where two sets of labels differ, apart from the engine that made them."""
    sides = [{item["id"]: item for item in labels["items"]} for labels in (first, second)]
    for item in sorted(sides[0].keys() | sides[1].keys()):
        one, other = (_comparable(side.get(item)) for side in sides)
        if one != other:
            yield f"{LABELS}: {item}: {names[0]} {_describe(one, other)}; {names[1]} {_describe(other, one)}"
    for field in ("ownLabels", "blueprintSha256", "counts"):
        if first.get(field) != second.get(field):
            yield f"{LABELS}: {field}: {names[0]} {first.get(field)}; {names[1]} {second.get(field)}"


def primary_labels(labels: Record) -> dict[str, Label]:
    """By id, of the items whose label agrees with their author's intent."""
    kept = (item for item in labels["items"] if item["label"] != "EXCLUDED" and not item["disagree"])
    return {item["id"]: item["label"] for item in kept}


def _comparable(item: Record | None) -> Record | None:
    return item and {**item, "violations": sorted((each["rule"], each["ref"]) for each in item["violations"])}


def _describe(item: Record | None, other: Record | None) -> str:
    if item is None:
        return "no such item"
    found = ", ".join(f"{rule} at {ref}" for rule, ref in item["violations"]) or "no violations"
    rest = (
        key
        for key in item
        if other and key not in ("label", "rules", "violations") and item[key] != other.get(key)
    )
    return f"{item['label']} ({found})" + "".join(f", {key} {item[key]}" for key in rest)
