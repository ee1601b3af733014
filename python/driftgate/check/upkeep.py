"""Findings about a rule file itself: it is broken, deleted, loosened, or has globs that match nothing.

They keep two promises. Whoever breaks a rule file is stopped, and nobody after them; and whatever loosens
one is named.
"""

import re
from collections.abc import Iterator, Mapping, Sequence, Set
from functools import cached_property
from itertools import chain

from driftgate.check.hollow_globs import named_remnants, shadowed_layers
from driftgate.check.loosening import loosenings
from driftgate.check.rule_files import RuleFile, Versions
from driftgate.check.unmatched import (
    Unmatched,
    followed,
    likely_spelling,
    moved_choices,
    unmatched_globs,
)
from driftgate.languages import why_untied
from driftgate.rules.finding import STALE_RULE, Finding
from driftgate.rules.path_patterns import REGEX, literal_start, without_braces
from driftgate.rules.rule_set import RuleSet
from driftgate.trees.changed import ChangedTree
from driftgate.trees.commits import Commit, read_commits
from driftgate.trees.paths import and_above, path_problem
from driftgate.trees.renames import find_renames, moved_paths
from driftgate.trees.repository import Repository
from driftgate.trees.tree import Tree
from driftgate.trees.working import with_entries

_RECENT = 20
"""How many commits are searched for where a stale glob's files went. Every check pays for it meanwhile."""
_WHOLE_FILE = "rule-file"
"""Stands for the rule, in a finding that is about none of them."""
_SHADOWED = (
    '"{glob}" under `{key}` has no files of its own: "{cause}" comes earlier, and takes them. '
    'Make that layer a list that ends in "!{glob}".'
)
_REMNANT = 'most of the code of "{glob}" under `{key}` has moved to "{cause}". Name that file too.'


class Upkeep:
    """Looks at the rule files of `tree`, which is a ChangedTree unless the whole tree is being checked."""

    def __init__(self, rule_files: Sequence[Versions], tree: Tree, repository: Repository | None) -> None:
        self._rule_files = rule_files
        self._tree = tree
        self._repository = repository

    def findings(self, found: Sequence[Finding]) -> Iterator[Finding]:
        """Errors and warnings about every rule file. `found` is what their rules have found."""
        for before, after, _ in self._rule_files:
            if after is None:
                assert before
                yield self._deleted(before)
            elif after.rules is None:
                yield self._broken(after, is_edited=after is not before)
            else:
                yield from self._unmatched(before, after)
                yield from self._left_by_a_move(after)
                yield from self._hollow(after)
                yield from self._untied(
                    after, {each.subject for each in found}, is_edited=after is not before
                )
                if before and before is not after and isinstance(self._tree, ChangedTree):
                    yield from self._loosened(before, after)

    @cached_property
    def _paths(self) -> list[str]:
        return sorted(self._tree.paths())

    @cached_property
    def _moves(self) -> Mapping[str, str]:
        return moved_paths(self._tree) if isinstance(self._tree, ChangedTree) else {}

    def _deleted(self, file: RuleFile) -> Finding:
        remaining = {each.after.folder for each in self._rule_files if each.after}
        is_left_unguarded = self._tree.children(file.folder) and remaining.isdisjoint(and_above(file.folder))
        if remaining and not is_left_unguarded:
            return _finding("loosened", file, "this change deletes the rule file, and so all of its rules.")
        return _finding(
            "error",
            file,
            "this change deletes the rule file, which would leave its folder unchecked. Restore it. "
            "To stop using driftgate, remove the check first.",
        )

    def _broken(self, file: RuleFile, is_edited: bool) -> Finding:
        """One that was broken already stops only the work that it would have governed."""
        if file.folder and not is_edited and isinstance(self._tree, ChangedTree):
            touched = (path for change in self._tree.changes for path in change if path)
            is_alone = len(self._rule_files) == 1
            if not is_alone and not any(path.startswith(f"{file.folder}/") for path in touched):
                problem = file.error.removeprefix(f"{file.path}: ")
                return _finding(STALE_RULE, file, f"the rule file is not applied: {problem}")
        return Finding(_WHOLE_FILE, "", 0, file.error, kind="error")

    def _loosened(self, before: RuleFile, after: RuleFile) -> Iterator[Finding]:
        assert after.rules
        if before.rules is None:
            message = "the rule file could not be read before this change, so the mended rules were applied."
            yield _finding("loosened", after, message)
            return
        unmatched = unmatched_globs(before.rules, self._paths)
        stale = {each.glob: self._moved_lately(each.glob) for each in unmatched}
        for rule, key, what in loosenings(
            before.rules, before.folder, after.rules, after.folder, self._moves, stale
        ):
            line = after.line_of(f'"{rule}"', f"\n{key}", key) if rule in after.rules.tables else 1
            message = f"this change loosens the rules: {what}."
            yield Finding(
                rule or _WHOLE_FILE, after.path, line, message, kind="loosened", subject=key or what
            )

    def _unmatched(self, before: RuleFile | None, after: RuleFile) -> Iterator[Finding]:
        assert after.rules
        unmatched = self._without_generated(self._worth_telling(after.rules))
        by_glob: dict[str, list[Unmatched]] = {}
        for each in sorted(unmatched, key=lambda each: not each.governs):
            by_glob.setdefault(each.glob, []).append(each)
        earlier = self._earlier_globs(before, after) if by_glob else set()
        for glob, (first, *others) in by_glob.items():
            written = _from_folder(glob, after.folder)
            is_new = earlier is not None and (first.governs, written) not in earlier
            files = "file in a language that driftgate reads" if first.has_other_files else "file"
            message = (
                f'"{written}" under `{first.key}` matches no {files}. {self._advice(first, after, is_new)}'
            )
            also = sorted({each.rule for each in others} - {first.rule})
            if also:
                message += f" It is also in {', '.join(also)}."
            # Another tool's layers may be optional.
            is_optional = first.key != "in" and "source" in after.rules.tables[first.rule]
            is_error = is_new and first.governs and not is_optional
            yield Finding(
                first.rule,
                after.path,
                after.line_of(f'"{first.rule}"', written),
                f'rule "{first.rule}": {message}' if is_error else message,
                kind="error" if is_error else STALE_RULE,
                subject=glob,
            )

    def _left_by_a_move(self, file: RuleFile) -> Iterator[Finding]:
        """A choice in braces may match nothing. It is news only if this change takes its files elsewhere."""
        assert file.rules
        for rule, key, choice, moved in moved_choices(file.rules, self._moves, self._paths):
            old, new = (_from_folder(glob, file.folder) for glob in (choice, moved))
            message = f'the choice "{old}" under `{key}` matches no file. Its files have moved to "{new}".'
            yield Finding(
                rule, file.path, file.line_of(f'"{rule}"', key), message, STALE_RULE, subject=choice
            )

    def _hollow(self, file: RuleFile) -> Iterator[Finding]:
        assert file.rules
        remnants = named_remnants(file.rules, self._tree) if isinstance(self._tree, ChangedTree) else ()
        for found, wording in ((shadowed_layers(file.rules, self._paths), _SHADOWED), (remnants, _REMNANT)):
            for rule, key, glob, cause in found:
                written, other = (_from_folder(each, file.folder) for each in (glob, cause))
                message = wording.format(glob=written, key=key, cause=other)
                line = file.line_of(f'"{rule}"', key, written)
                yield Finding(rule, file.path, line, message, STALE_RULE, subject=glob)

    def _untied(self, file: RuleFile, subjects: Set[str], is_edited: bool) -> Iterator[Finding]:
        """Forbidden packages whose names may match no import. They concern whoever edits a governed file."""
        assert file.rules
        paths = self._paths
        if isinstance(self._tree, ChangedTree) and not is_edited:
            paths = [new for _, new in self._tree.changes if new]
        for name, files in {rule.id: rule.files for rule in file.rules.rules}.items():
            listed = file.rules.tables.get(name, {}).get("forbid_packages", ())
            governed = list(files.select(paths)) if listed else []
            for package in [listed] if isinstance(listed, str) else listed:
                reason = "" if f"package:{package}" in subjects else why_untied(package, governed)
                if reason:
                    message = f'"{package}" under `forbid_packages` may match no import: {reason}.'
                    line = file.line_of(f'"{name}"', package)
                    yield Finding(name, file.path, line, message, kind="unverified", subject=package)

    def _earlier_globs(self, before: RuleFile | None, after: RuleFile) -> set[tuple[bool, str]] | None:
        """The globs before the change, each with whether its key governs. None means all of them."""
        if before is None:
            return set()
        if before is after or before.rules is None:
            return None
        return {
            (before.rules.keys[rule.id][key].governs, _from_folder(written, before.folder))
            for rule in (*before.rules.rules, *before.rules.prose)
            if rule.id in before.rules.keys
            for key, globs in rule.named_globs()
            for written in globs.by_spelling()
        }

    def _advice(self, unmatched: Unmatched, file: RuleFile, is_new: bool) -> str:
        moved = followed(unmatched.glob, self._moves)
        if moved == unmatched.glob and not is_new:
            moved = self._moved_lately(unmatched.glob)
        if moved != unmatched.glob:
            old, new = (_from_folder(glob, file.folder) for glob in (unmatched.glob, moved))
            remark = " They have also left the rule's `in`." * self._has_left_scope(unmatched, moved, file)
            return f'Its files have moved: replace "{old}" with "{new}".{remark}'
        if not is_new:
            return "Remove it, or say where its files are now."
        spelling = None if unmatched.has_other_files else likely_spelling(unmatched.glob, self._paths)
        if spelling:
            return f'Did you mean "{_from_folder(spelling, file.folder)}"?'
        return "Globs match whole paths, from the folder of the rule file."

    def _has_left_scope(self, unmatched: Unmatched, moved: str, file: RuleFile) -> bool:
        """Whether the rule governed a glob's files where they were, and will not where they are."""
        rules = (rule for rule in file.loaded().rules if rule.id == unmatched.rule and unmatched.key != "in")
        then, now = (_sample_path(glob) or "" for glob in (unmatched.glob, moved))
        return any(rule.files.include.matches(then) and not rule.files.include.matches(now) for rule in rules)

    def _moved_lately(self, glob: str) -> str:
        """The glob, after following its files through the recent commit that took them away, if one did."""
        start = literal_start(glob.removeprefix("!"))
        for commit in self._recent_commits if start else ():
            if self._repository and any(
                not entry and path.startswith(start) for path, entry in commit.entries.items()
            ):
                changed = with_entries(self._repository.commit(commit.parent), commit.entries)
                moved = followed(glob, moved_paths(find_renames(changed)))
                now = literal_start(moved.removeprefix("!"))
                return moved if any(path.startswith(now) for path in self._paths) else glob
        return glob

    @cached_property
    def _recent_commits(self) -> list[Commit]:
        return (
            list(read_commits(self._repository, with_merges=True, most=_RECENT)) if self._repository else []
        )

    def _worth_telling(self, rules: RuleSet) -> list[Unmatched]:
        """A converted rule keeps all of its source's globs, though many match nothing in a given project.

        Of those, only one that this change empties is news, or one without which the rule passes unseen: a
        layer, or an `in` that governs nothing at all.
        """
        converted = {rule.id: rule.files.include for rule in rules.rules if rule.origin}
        changed = self._tree if isinstance(self._tree, ChangedTree) else None
        written = [new for _, new in changed.changes if new] if changed else []  # Their matches are known.
        idle = {
            name for name, files in converted.items() if not any(files.select(chain(written, self._paths)))
        }
        may_empty = changed and any(old != new for old, new in changed.changes if old)
        layered = {
            name
            for name in converted
            if any(key != "in" and about.governs for key, about in rules.keys[name].items())
        }
        spared = () if may_empty else converted.keys() - idle - layered
        unmatched = unmatched_globs(rules, self._paths, spared)
        emptied: set[Unmatched] = set()
        if changed and may_empty and any(each.rule in converted for each in unmatched):
            emptied = set(unmatched).difference(unmatched_globs(rules, sorted(changed.base.paths())))
        return [
            each
            for each in unmatched
            if each.rule not in converted
            or each in emptied
            or (each.rule in idle if each.key == "in" else each.governs and each.glob[0] != "!")
        ]

    def _without_generated(self, unmatched: list[Unmatched]) -> list[Unmatched]:
        """A rule may name code that a build writes and git ignores. But `in` cannot: it is not read."""
        samples = {each: _sample_path(each.glob) for each in unmatched if each.key != "in"}
        asked = [path for path in samples.values() if path]
        ignored = self._repository.ignored(asked) if self._repository and asked else set()
        return [each for each in unmatched if samples.get(each) not in ignored]


def _finding(kind: str, file: RuleFile, message: str) -> Finding:
    return Finding(_WHOLE_FILE, file.path, 1, message, kind=kind, subject=message)


def _from_folder(glob: str, folder: str) -> str:
    sign, pattern = ("!", glob[1:]) if glob.startswith("!") else ("", glob)
    return sign + pattern.removeprefix(f"{folder}/") if folder else glob


def _sample_path(glob: str) -> str | None:
    """One path that a glob matches."""
    pattern = next(without_braces(glob.removeprefix("!")))
    sample = "" if pattern.startswith(REGEX) else re.sub(r"[*?]+|<[^<>]*>", "x", pattern.replace("**/", ""))
    return None if path_problem(sample) else sample
