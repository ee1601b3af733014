"""The repository that a study is made from, and its rules."""

from dataclasses import dataclass
from pathlib import Path

from driftgate.check.comparison import files_on_disk, find_repository
from driftgate.check.unmatched import unmatched_globs
from driftgate.compat.rule_files import load_rules
from driftgate.errors import InputError
from driftgate.rules.rule_set import RuleSet
from driftgate.study.generate.needed import masked
from driftgate.study.layout import BLUEPRINT, TOML_RULES
from driftgate.trees.folder import read_file
from driftgate.trees.git import git
from driftgate.trees.git_trees import CommitTree
from driftgate.trees.subtree import SubTree
from driftgate.trees.tree import Tree


@dataclass(frozen=True)
class Source:
    folder: Path
    prefix: str
    """Where the folder is in its git repository."""
    head: str | None
    """None outside git."""
    rules: RuleSet
    rule_file: str
    """The name that the study gives it."""
    rule_bytes: bytes

    @classmethod
    def open(cls, folder: Path, rule_file: Path | None) -> "Source":
        repository = find_repository(str(folder))
        if repository and not repository.head:
            raise InputError(
                f"{folder}: has no commit, and a study takes only committed files. Commit them first."
            )
        location = rule_file or _find_rule_file(folder)
        data, rules = _masked_rules(location)
        name = BLUEPRINT if location.suffix.lower() == ".json" else TOML_RULES
        prefix, head = (repository.prefix, repository.head) if repository else ("", None)
        return cls(folder, prefix, head, rules, name, data)

    def tree(self) -> Tree:
        tree = self.tree_at(self.head) if self.head else files_on_disk(str(self.folder), None)
        if not tree.paths():
            raise InputError(f"{self.folder}: has no committed files")
        for rule, key, glob, _, governs in unmatched_globs(self.rules, sorted(tree.paths())):
            if governs:
                which = "only the last commit of" if self.head else "the files in"
                raise InputError(
                    f'{self.rules.source}: rule "{rule}": {key}: "{glob}" matches no file to check. '
                    f"A study reads {which} {self.folder}, and its globs start there."
                )
        return tree

    def tree_id(self) -> str | None:
        """Names the folder's content. Unlike a commit's id, it does not depend on when it was made."""
        if not self.head:
            return None
        return git("rev-parse", f"{self.head}:{self.prefix}", cwd=self.folder, as_user=True).decode().strip()

    def tree_at(self, commit: str) -> Tree:
        return SubTree(CommitTree(self.folder, commit), self.prefix)


def _masked_rules(file: Path) -> tuple[bytes, RuleSet]:
    """A mask inside an exact rule would have the study measure some other rule."""
    written = read_file(str(file), str(file))
    data = masked(written)
    meant, rules = (load_rules(each, str(file)) for each in (written, data))
    for before, after in zip(meant.rules, rules.rules, strict=True):
        if before.describe() != after.describe():
            raise InputError(
                f'{file}: part of the rule "{after.id}" looks like a secret, and masking it would change the '
                "rule. If it is none, respell the pattern, such as with [:] for : and [=] for =."
            )
    return data, rules


def _find_rule_file(folder: Path) -> Path:
    found = [folder / name for name in (TOML_RULES, BLUEPRINT) if (folder / name).is_file()]
    if not found:
        raise InputError(
            f"{folder}: has no {TOML_RULES} or {BLUEPRINT}. "
            "Run `driftgate init` there, or name a rule file with --rules."
        )
    return found[0]
