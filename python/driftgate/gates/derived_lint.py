"""A linter that applies a study's own exact rules to a diff's added lines, one line at a time.

It is the fair opponent for a model that also sees only the diff: it has the rules, but no tree. So it
guesses where an alias leads, and sees neither cycles nor chains through files that the diff leaves out.
"""

from driftgate.languages.lines import lines_of
from driftgate.rules.rule import AddedCode
from driftgate.rules.rule_set import RuleSet
from driftgate.trees.diff import FileDiff
from driftgate.trees.diff_reader import parse_diff


def breaks_a_rule(diff: str, rules: RuleSet) -> bool:
    """Whether a diff's added lines seem to break a rule that blocks."""
    return any(_file_breaks(file, rules) for file in parse_diff(diff.encode(errors="surrogateescape")))


def _file_breaks(file: FileDiff, rules: RuleSet) -> bool:
    path = file.new_path
    if path is None or not rules.universe.matches(path):
        return False
    lines = [line.decode(errors="replace") for _, line in file.added_lines()]
    syntax = lines_of(path)
    imports = [each for line in lines for each in syntax.guess_targets(path, line)] if syntax else []
    added = AddedCode(path, file.old_path, lines, imports)
    return any(
        rule.level == "block" and rule.checked.governs(path) and rule.is_broken_by(added)
        for rule in rules.rules
    )
