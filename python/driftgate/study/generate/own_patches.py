"""Changes that a user brings, with their own labels, for rules that no engine can decide."""

from pathlib import Path
from typing import NamedTuple

from driftgate.errors import InputError
from driftgate.records.documents import decode_text
from driftgate.records.tables import Row, read_table
from driftgate.rules.rule_set import RuleSet
from driftgate.study.derived.own_labels import LABEL_SPELLINGS
from driftgate.study.generate.item import NewItem
from driftgate.study.generate.needed import masked, needed_files
from driftgate.trees.changed import ChangedTree
from driftgate.trees.diff_writer import write_diff
from driftgate.trees.folder import read_file
from driftgate.trees.memory import MemoryTree
from driftgate.trees.patch import apply_patch
from driftgate.trees.tree import Tree

_SUFFIXES = (".patch", ".diff")


class OwnPatch(NamedTuple):
    name: str
    changed: ChangedTree
    is_drift: bool
    family: str
    targets: list[str]

    def needs(self, rules: RuleSet) -> dict[str, bool]:
        """The files that it edits, and those that it starts to import."""
        changes = self.changed.changes
        imported = needed_files(rules, self.changed, among={new for _, new in changes if new})
        return imported | {old: True for old, _ in changes if old}

    def as_item(self, base: Tree) -> NewItem:
        """Written anew against the masked base: a commit message could give the label away."""
        changed = self.changed
        after = MemoryTree({new: masked(changed.read(new)) for _, new in changed.changes if new})
        patch = write_diff(ChangedTree(base, changed.changes, after))
        if not decode_text(patch, self.name):
            raise InputError(f"{self.name}: changes nothing once secrets are masked")
        return NewItem(patch, self.is_drift, self.family, {"targets": self.targets, "source": self.name})


def read_own_patches(folder: Path, labels: Path, tree: Tree, rules: RuleSet) -> list[OwnPatch]:
    """Every patch in the folder must have one row in the table, by its name with or without the suffix."""
    files = {file.name: file for file in sorted(folder.iterdir()) if file.suffix.lower() in _SUFFIXES}
    if not files:
        raise InputError(f"{folder}: has no {' or '.join(_SUFFIXES)} file")
    stems = {file.stem: name for name, file in files.items()}
    rows: dict[str, Row] = {}
    table = read_table(read_file(str(labels), str(labels)), str(labels), ["label"])
    column = next(filter(table.has, ("patch", "id", "file")), "patch")
    table.require([column])
    for row in table.rows:
        name = stems.get(row[column], row[column].replace("\\", "/").rpartition("/")[2])
        if name not in files or name in rows:
            raise row.error(column, f"the name of a patch in {folder} that no earlier row has")
        rows[name] = row
    if unlabelled := files.keys() - rows.keys():
        raise InputError(f"{labels}: has no row for {min(unlabelled)}")
    return [_own_patch(file, rows[name], tree, rules) for name, file in files.items()]


def _own_patch(file: Path, row: Row, tree: Tree, rules: RuleSet) -> OwnPatch:
    is_drift = row.choice("label", LABEL_SPELLINGS) == "RED"
    rule = row.choice("rule", {each.id: each.id for each in (*rules.prose, *rules.rules)} | {"": ""})
    changed = apply_patch(tree, read_file(str(file), str(file)), str(file))
    for old, new in changed.changes:
        if (old and tree.link_target(old)) or (new and changed.link_target(new)):
            raise InputError(
                f"{file}: changes the symbolic link {new or old}. A study holds only plain files."
            )
    return OwnPatch(
        file.name, changed, is_drift, row["family"] or "own-patch", [rule] if rule and is_drift else []
    )
