"""A first rule file for a project: a screenful of rules that its code keeps today."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from driftgate.check.proposing.inference import Inference, Table, rule_file_of
from driftgate.check.proposing.layering import Layering
from driftgate.check.replay import replay_rule_files
from driftgate.check.rule_files import RULE_FILE
from driftgate.errors import InputError
from driftgate.languages import SOURCE_SUFFIXES
from driftgate.trees.repository import Repository
from driftgate.trees.tree import Tree

COMMITS_REPLAYED = 200
_MOST_COMMITS_BLOCKED = 1
_STRICT = ":without-exceptions"


class Proposal(NamedTuple):
    """Rules that hold today. Their paths start in the rule file's folder."""

    tables: list[Table]
    evidence: Mapping[str, str]
    """By rule, what speaks for it and for its level."""
    layerings: list[Layering]
    left_out: Mapping[str, str]
    """The files that cannot be read, which the rules except, with the reason."""


def propose(
    tree: Tree,
    folder: str,
    repository: Repository | None = None,
    suffixes: tuple[str, ...] = SOURCE_SUFFIXES,
    taken: Iterable[str] = (),
) -> Proposal:
    """Rules for a file in `folder`, which is "" or ends in a slash. Raises InputError if none holds.

    A rule that the repository's recent commits have kept breaking only warns. `suffixes` are those of the
    files to look at, and `taken` the ids of the file's other rules.
    """
    code = Inference(tree, folder, suffixes)
    layerings = code.layerings()
    proposed = [*map(code.layers_rule, layerings), *code.independence_rules(), *code.cycle_rules()]
    if not proposed:
        raise InputError(
            f"the folders here keep no layers and have import cycles. Write {RULE_FILE} with the rules that "
            "you want: `check` reports only what a change adds, so today's violations will not fail it."
        )
    seen = Counter(taken)
    for table, _ in proposed:
        seen[table["id"]] += 1
        table["id"] += f":{seen[table['id']]}" if seen[table["id"]] > 1 else ""
    tables = [table for table, _ in proposed]
    history = _set_levels(tables, folder, repository) if repository else {}
    evidence = {table["id"]: f"{reason}{history.get(table['id'], '')}." for table, reason in proposed}
    for table in tables:
        if count := code.violations_of(table):
            table["level"] = "warn"
            evidence[table["id"]] += f" But {count:,} that lead to no known file break it, so it only warns."
    return Proposal(tables, evidence, layerings, code.unreadable)


def _set_levels(tables: Sequence[Table], folder: str, repository: Repository) -> dict[str, str]:
    """Lets rules block while together they would have blocked next to nothing. Says what each would have."""
    # Each exception was once a change that the rule would have stopped. A later chain through it was not.
    direct = (
        {key: table[key] for key in table if key not in ("allow_edges", "transitive")}
        | {"id": table["id"] + _STRICT}
        for table in tables
        if "allow_edges" in table
    )
    replayed = replay_rule_files(repository, [rule_file_of([*tables, *direct], folder)], COMMITS_REPLAYED)
    commits = [commit for commit in replayed if not commit.result.errors]
    broken = {
        table["id"]: {
            number
            for number, commit in enumerate(commits)
            for each in commit.result.violations
            if each.rule.removesuffix(_STRICT) == table["id"]
        }
        for table in tables
    }
    blocked: set[int] = set()
    for table in sorted(tables, key=lambda table: len(broken[table["id"]])):
        if len(blocked | broken[table["id"]]) <= _MOST_COMMITS_BLOCKED:
            blocked |= broken[table["id"]]
        else:
            table["level"] = "warn"
    return {
        name: f"; {len(own)} of the last {len(commits)} commits broke that"
        for name, own in broken.items()
        if commits
    }
