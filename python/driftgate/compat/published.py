"""What is particular to the files of the published study (Odin Labs, EXP 005)."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from driftgate.records.documents import Record

PRACTICE_ROWS = "practice/practice-rows.json"

# What its runner writes in place of a local path. The home folder is `~`, with or without a slash.
_SCRUBBED_PATH = re.compile(r"<(?:ws|tmp|homebrew)>|(?<![\w~])~(?![\w~])")


class Amended(NamedTuple):
    registration: Record
    left_out: list[str]
    """The changes that a registration of ours has no field for, as sentences."""


def pins_start_at_a_root(registration: Record) -> bool:
    """Whether this is a registration in the published study's form. Ours pin only files beside them."""
    return any("/" in path for path in registration.get("files", {}))


def recorded_settings(run: Record) -> Record:
    """What a run says its gate was set to, under the registration's names."""
    pins = run.get("pins", {})
    # The command holds paths, which the runner may have replaced.
    return {name: value for name, value in (pins | pins.get("nina", {})).items() if name != "command"}


def was_scrubbed(review: str) -> bool:
    """Whether a local path was replaced in this text. Its `resultSha256` is of the text before that."""
    return bool(_SCRUBBED_PATH.search(review))


def practice_patches(rows: Record) -> dict[str, bytes]:
    """The practice items, as the files that a study of ours keeps them in."""
    return {f"practice/{row['id']}.patch": row["patch"].encode() for row in rows["items"]}


def apply_amendments(registration: Record, amendments: Iterable[Record]) -> Amended:
    """Its amendments are no merge patches: they mix new settings with prose, under names of their own."""
    gates, cap, left_out = dict(registration["gates"]), dict(registration["spendCap"]), []
    for amendment in amendments:
        changes = amendment["changes"]
        others = [name for name in changes if name != "reviewer" or name not in gates]
        if "reviewer" in changes and "reviewer" in gates:
            gates["reviewer"] = _amended_reviewer(gates["reviewer"], changes["reviewer"])
            # The rest of `changes.reviewer` is prose and evidence.
            others += [f"reviewer.{name}" for name in ("settings", "childEnv") if name in changes["reviewer"]]
        if "alreadySpentUsd" in amendment.get("spend", {}):
            cap["alreadySpentUsd"] = amendment["spend"]["alreadySpentUsd"]
        if others:
            left_out.append(f"Not taken from {amendment['id']} of the original: {', '.join(others)}.")
    return Amended(registration | {"gates": gates, "spendCap": cap}, left_out)


def _amended_reviewer(settings: Record, change: Record) -> Record:
    settings = settings | {name: change[name] for name in ("allowedTools", "command") if name in change}
    if "nina" in change:
        nina = change["nina"]
        settings |= {"release": nina["release"], "commit": nina["commit"]}
        settings["integrity"] = nina["tarball"]["integrity"]
    if "description" in change.get("workspace", {}):
        settings["workspace"] = change["workspace"]["description"]
    return settings
