"""Assembles a first rule file: converted rules, inferred ones for what those leave, and prose rules."""

import re
import tomllib
from collections.abc import Callable, Iterator
from typing import NamedTuple

from driftgate.check.comparison import files_on_disk, find_repository
from driftgate.check.proposing.containers import Layout
from driftgate.check.proposing.proposal import Proposal, propose
from driftgate.check.proposing.rule_writer import comment, paths_text, rule_text
from driftgate.check.proposing.shared_paths import with_shared_paths
from driftgate.check.rule_files import RULE_FILE
from driftgate.compat.instructions import Instructions, find_instructions
from driftgate.compat.peers import convert_all
from driftgate.compat.peers.conversion import PeerRule, Table
from driftgate.compat.peers.merging import Sourced, merged
from driftgate.compat.peers.project import Project
from driftgate.compat.rule_files import load_rules
from driftgate.errors import InputError
from driftgate.languages import LANGUAGES, SOURCE_SUFFIXES, language_of
from driftgate.trees.subtree import SubTree

_CONVERTED = "Converted by `driftgate init`. Each rule's `source` says from what."
_INFERRED = "Proposed by `driftgate init` from what the code imports today. Keep what you mean to enforce."
_PROSE = "From the instructions for agents. A model judges these, once [cascade] says which."
_SMALLEST_SHARE = 0.2
_FIRST_KEYS = ("id", "source", "why", "level", "in", "except")
_MAY_BE_EMPTY = ("only_imports", "only_packages", "only_importable_by")


class FirstRules(NamedTuple):
    text: str
    peer_rules: list[PeerRule]
    """What became of each rule of another tool."""
    converted: list[Table]
    proposal: Proposal | None
    """For the languages that no converted rule governs."""
    instructions: Instructions


class NothingFound(InputError):
    """No rule could be written. It carries those that could not be converted."""

    def __init__(self, message: str, peer_rules: list[PeerRule]) -> None:
        super().__init__(message)
        self.peer_rules = peer_rules


def first_rules(location: str, announce: Callable[[str], None]) -> FirstRules:
    """For a folder on disk. Raises NothingFound.

    `announce` is told of each configuration that is a program, before Node runs it.
    """
    repository = find_repository(location)
    prefix = f"{repository.prefix}/" if repository and repository.prefix else ""
    tree = files_on_disk(location, repository)
    project = Project(tree, prefix, location, announce)
    peer_rules = [_checked(project, each) for each in convert_all(project)]
    converted = list(_with_ids(peer_rules))
    text = _converted_text(converted)
    text, proposal, problem = comment(_CONVERTED) + text if text else "", None, ""
    suffixes = _ungoverned_suffixes(project, text) if converted else SOURCE_SUFFIXES
    if suffixes:
        try:
            proposal = propose(tree, prefix, repository, suffixes, [table["id"] for table, _ in converted])
        except InputError as error:
            problem = str(error)
        else:
            text += (
                "\n"
                + comment(_INFERRED)
                + "".join(
                    rule_text(each, [proposal.evidence.get(each["id"], "")]) for each in proposal.tables
                )
            )
    taken = [table["id"] for table in tomllib.loads(text).get("rule", [])]
    instructions = find_instructions(SubTree(tree, prefix), taken=taken)
    if not text and not instructions.tables:
        raise NothingFound(problem, peer_rules)
    lost = [each for each in peer_rules if each.status in ("unconverted", "note")]
    if lost:
        text += "\n" + "".join(comment(_what_is_lost(each)) for each in lost)
    if instructions.tables:
        text += "\n" + comment(_PROSE) + "".join(map(rule_text, instructions.tables))
    return FirstRules(text.lstrip(), peer_rules, [table for table, _ in converted], proposal, instructions)


def _ungoverned_suffixes(project: Project, text: str) -> tuple[str, ...]:
    """Those of each language that has a good part of the code, and of which these rules ask nothing."""
    rules = load_rules(text.encode(), RULE_FILE).rules
    code = Layout(project.paths, filter(language_of, project.paths)).code
    suffixes: list[str] = []
    for language in LANGUAGES:
        own = [path for path in code if path.endswith(language.suffixes)]
        is_large = len(own) > _SMALLEST_SHARE * len(code)
        if is_large and not any(rule.applies_to(path) for rule in rules for path in own):
            suffixes += language.suffixes
    return tuple(suffixes)


def _converted_text(converted: list[tuple[Table, tuple[str, ...]]]) -> str:
    """Neighbours that come from one rule say only once how they differ from it."""
    named, tables = with_shared_paths([table for table, _ in converted])
    text, said = paths_text(named), None
    for table, (_, gaps) in zip(tables, converted, strict=True):
        new = () if said == (table["source"], gaps) else gaps
        text += rule_text(table, [f"Differs from its source: {each}." for each in new])
        said = table["source"], gaps
    return text


def _what_is_lost(rule: PeerRule) -> str:
    return f"{'Not converted' if rule.name else 'Note'}: {rule.source}: {'; '.join(rule.gaps)}."


def _checked(project: Project, rule: PeerRule) -> PeerRule:
    """Tries a converted rule on the loader, so that one which it refuses is listed and harms no other."""
    tables, gaps = [], list(rule.gaps)
    for table in map(_without_defaults, rule.tables):
        try:
            [loaded, *_] = load_rules(rule_text(table).encode(), RULE_FILE).rules
        except InputError as error:
            gaps.append(str(error).removeprefix(f"{RULE_FILE}: "))
        except UnicodeError:
            gaps.append("it names something that is not valid Unicode")
        else:
            if any(loaded.files.select(project.paths)):
                tables.append(table)
            else:
                gaps.append("none of the files that it governs exists yet")
    return rule._replace(tables=tuple(tables), gaps=tuple(dict.fromkeys(gaps)))


def _without_defaults(table: Table) -> Table:
    # An empty `in` must not turn into the default, which is every file.
    kept = {key: value for key, value in table.items() if value or key in ("in", *_MAY_BE_EMPTY)}
    kept["id"] = re.sub(r"[^\w.:]+", "-", table["id"]).strip("-.:").lower()[:60] or "rule"
    return {
        key: value for key, value in kept.items() if (key, value) not in (("level", "block"), ("in", ["**"]))
    }


def _with_ids(peer_rules: list[PeerRule]) -> Iterator[tuple[Table, tuple[str, ...]]]:
    """Each table as it is written, with an id of its own, and how it differs from its source."""
    sourced = [
        Sourced(table, (rule.file,), (rule.name,), rule.gaps) for rule in peer_rules for table in rule.tables
    ]
    taken: set[str] = set()
    for rule in merged(sourced):
        choices = (rule.table["id"] + f"-{number}" * (number > 1) for number in range(1, len(sourced) + 2))
        name = next(each for each in choices if each not in taken)
        taken.add(name)
        table = rule.table | {"id": name, "source": rule.source}
        yield {key: table[key] for key in (*_FIRST_KEYS, *table) if key in table}, rule.gaps
