"""The changes of a study, the rules they are held to, and what a gate is shown of them."""

from collections import Counter
from functools import cached_property

from driftgate.compat.rule_files import load_rules
from driftgate.errors import InputError
from driftgate.gates.gate import Change
from driftgate.records.documents import Record, decode_text
from driftgate.rules.rule_set import RuleSet
from driftgate.study.files import StudyFiles
from driftgate.study.layout import MANIFEST, QUESTION, RULE_FILES, RULES_TEXT, patch_file
from driftgate.trees.diff_reader import clean_patch
from driftgate.trees.patch import apply_patch
from driftgate.trees.subtree import SubTree
from driftgate.trees.tree import Tree


class Corpus:
    def __init__(self, files: StudyFiles) -> None:
        self.files = files
        self._bases: dict[str | None, Tree] = {None: SubTree(files, "base")}
        self._texts: dict[str, str] = {}

    @cached_property
    def manifest(self) -> Record:
        return self.files.record("manifest", MANIFEST)

    @cached_property
    def entries(self) -> list[Record]:
        """The manifest's items, in id order."""
        entries = sorted(self.manifest["items"], key=lambda entry: entry["id"])
        listed = Counter(patch_file(entry["id"]) for entry in entries)
        present = set(self._patches_in("corpus/"))
        for path, count in listed.items():
            if count > 1 or path not in present:
                raise InputError(f"{path}: listed in {MANIFEST} {'twice' if count > 1 else 'but missing'}")
        if unlisted := present - listed.keys():
            raise InputError(f"{min(unlisted)}: not listed in {MANIFEST}. List it there, or remove it.")
        return entries

    @cached_property
    def rule_file(self) -> str:
        found = [name for name in RULE_FILES if name in self.files.paths()]
        if len(found) != 1:
            raise InputError(f"A study has one of {' and '.join(RULE_FILES)}; this one has {len(found)}")
        return found[0]

    @cached_property
    def rules(self) -> RuleSet:
        return load_rules(self.files.read(self.rule_file), self.rule_file)

    @cached_property
    def rules_text(self) -> str:
        return decode_text(self.files.require(RULES_TEXT), RULES_TEXT).replace("\r\n", "\n")

    @cached_property
    def question(self) -> Record:
        return self.files.record("gate-question", QUESTION)

    def diff(self, item: str) -> str:
        return self._text(patch_file(item))

    def base_of(self, item: str) -> Tree:
        """base/, or for a change from real history, its own parent commit."""
        commit = self._own_bases.get(item)
        if commit not in self._bases:
            path = f"bases/{commit}.patch"
            patch = self.files.require(path)
            self._bases[commit] = apply_patch(self._bases[None], patch, path) if patch else self._bases[None]
        return self._bases[commit]

    def change(self, item: str) -> Change:
        return Change(self.rules_text, self.diff(item), self.question, self.base_of(item))

    def practice(self) -> dict[str, Change]:
        return {
            path.removeprefix("practice/").removesuffix(".patch"): Change(
                self.rules_text, self._text(path), self.question, self._bases[None]
            )
            for path in self._patches_in("practice/")
        }

    @cached_property
    def _own_bases(self) -> dict[str, str]:
        return {entry["id"]: entry["base"] for entry in self.entries if "base" in entry}

    def _text(self, path: str) -> str:
        if path not in self._texts:
            self._texts[path] = decode_text(clean_patch(self.files.require(path), path), path)
        return self._texts[path]

    def _patches_in(self, folder: str) -> list[str]:
        return sorted(
            path for path in self.files.paths() if path.startswith(folder) and path.endswith(".patch")
        )
