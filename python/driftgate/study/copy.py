"""Copies of a study: as it is, or as an editable draft."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from driftgate.bundled import EXPERIMENTS, IS_CHECKOUT
from driftgate.compat import published
from driftgate.errors import InputError
from driftgate.records.documents import Record, dump_json
from driftgate.study import layout
from driftgate.study.folder import Study
from driftgate.study.registration.amend import reviewer_change
from driftgate.study.registration.document import check_registration
from driftgate.study.registration.pinning import corpus_files
from driftgate.study.registration.terms import merge_patch
from driftgate.study.timestamps import TOKEN
from driftgate.trees.folder import FolderTree
from driftgate.trees.memory import MemoryTree
from driftgate.trees.tree import Tree
from driftgate.trees.write import write_tree


def bundled_study(name: str) -> Path:
    studies = {path.parent.name: path.parent for path in sorted(EXPERIMENTS.glob(f"*/{layout.REGISTRATION}"))}
    if name not in studies:
        raise InputError(f"No bundled study is called {name!r}; there are {', '.join(studies)}")
    return studies[name]


def copy_study(source: Path, target: Path, reviewer: str | None = None) -> list[str]:
    """An unregistered copy with no calls, whose draft includes the amendments. Says what it left out."""
    study = Study.open(source)
    is_published = not study.is_registered and published.pins_start_at_a_root(study.registration)
    draft, files, left_out = _from_published(study) if is_published else _from_ours(study)
    if reviewer:
        draft = merge_patch(draft, reviewer_change(draft, reviewer))
    check_registration(draft, layout.REGISTRATION)
    create_folder(target, files | {layout.REGISTRATION: dump_json(draft)})
    return left_out


def _from_ours(study: Study) -> tuple[Record, dict[str, bytes], list[str]]:
    files = _without_results(study.tree)
    for name in list(files):
        is_record = layout.AMENDMENT.fullmatch(name) or TOKEN.fullmatch(name)
        if is_record or name in (layout.REGISTRATION_LOG, layout.CORPUS_PINS):
            del files[name]
    return _as_draft(study.registration, study), files, []


def _from_published(study: Study) -> tuple[Record, dict[str, bytes], list[str]]:
    """Only the corpus is taken. The rest of that folder is its own runner's code and records."""
    tree = study.tree
    paths = sorted(filter(layout.AMENDMENT.fullmatch, tree.paths()))
    amendments = [tree.record("published-amendment", path) for path in paths]
    registration, left_out = published.apply_amendments(study.registration, amendments)
    files = {
        path: tree.read(path)
        for path in corpus_files(tree)
        if path.endswith(".patch") or not path.startswith("practice/")
    }
    if published.PRACTICE_ROWS in tree.paths():
        files |= published.practice_patches(tree.record("published-practice", published.PRACTICE_ROWS))
    draft = _as_draft(registration, study)
    return draft | {"limits": [*draft.get("limits", ()), *left_out]}, files, left_out


def bundled_experiments(here: Path) -> list[Path]:
    """Where each one runs: in place inside a checkout, else in a copy under `here`, made once."""
    sources = sorted(path for path in EXPERIMENTS.iterdir() if path.is_dir())
    in_checkout = IS_CHECKOUT and here.resolve().is_relative_to(EXPERIMENTS.parent.resolve())
    home = EXPERIMENTS if in_checkout else here
    if all((here / EXPERIMENTS.name / source.name).is_dir() for source in sources):
        home = here / EXPERIMENTS.name
    for source in sources:
        if not (home / source.name).exists():
            create_folder(home / source.name, _without_results(FolderTree(source)))
    return [Path(os.path.relpath(home / source.name)) for source in sources]


def refuse_existing(target: Path) -> None:
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise InputError(f"{target} already exists. Name a new or an empty folder.")


def create_folder(target: Path, files: Mapping[str, bytes]) -> None:
    """The folder appears whole or not at all, and never replaces anything."""
    refuse_existing(target)
    draft = target.resolve().with_name(f".{target.resolve().name}.partial")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    try:
        write_tree(MemoryTree(files), draft)
        if target.exists():
            # It may be someone's working folder, so it stays the same folder.
            for child in draft.iterdir():
                child.rename(target / child.name)
        else:
            draft.rename(target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _without_results(tree: Tree) -> dict[str, bytes]:
    kept = (path for path in tree.paths() if not path.startswith("results/") and "__pycache__/" not in path)
    return {path: tree.read(path) for path in kept}


def _as_draft(registration: Record, study: Study) -> Record:
    """Leaves out what `register` fills in, so that each fact has one place to be edited in."""
    draft = {
        key: value for key, value in registration.items() if key not in ("files", "rulesText", "gateQuestion")
    }
    draft["experiment"] = registration["experiment"] | {"status": "draft"}
    draft["corpus"] = _only(registration.get("corpus", {}), "description")
    draft["baselines"] = [_only(each, "id", "builtin", "description") for each in draft.get("baselines", [])]
    draft["bestBaseline"] = _only(registration.get("bestBaseline", {}), "rule", "scope")
    if "commentOnlyRed" in draft and any(
        entry.get("commentOnly") for entry in study.corpus.manifest["items"]
    ):
        draft["commentOnlyRed"] = _only(draft["commentOnlyRed"], "note")
    return draft


def _only(record: Record, *keys: str) -> Record:
    return {key: value for key, value in record.items() if key in keys}
