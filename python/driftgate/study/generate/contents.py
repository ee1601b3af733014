"""What a new study is asked to hold, and what it came to hold."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from driftgate.errors import InputError
from driftgate.gates.gate import build_state
from driftgate.records.documents import Record
from driftgate.rules.rule_set import RuleSet
from driftgate.study.derived.leaks import find_leaks
from driftgate.study.generate.history import History
from driftgate.study.generate.item import NewItem
from driftgate.study.registration.choices import RunChoices
from driftgate.trees.tree import Tree


@dataclass(frozen=True)
class OwnLabels:
    patches: Path
    table: Path
    labelled_by: str


@dataclass(frozen=True)
class Wishes:
    """None leaves a choice to the kind of study."""

    items: int | None = None
    seed: int = 1
    history: int | None = None
    gates: Mapping[str, Record | None] | None = None
    reviewer: str = "driftgate"
    rule_file: Path | None = None
    own: OwnLabels | None = None
    exact_only: bool = False
    labelled_by: str | None = None
    """Who wrote the examples of the prose rules."""
    choices: RunChoices = field(default_factory=RunChoices)


@dataclass
class Contents:
    base: Tree
    shown_rules: RuleSet
    items: list[NewItem]
    description: str
    truth: Record
    limits: list[str]
    practice: list[NewItem] = field(default_factory=list)
    history: History = field(default_factory=History)
    facts: Record = field(default_factory=dict)
    rule_bytes: bytes | None = None
    """The study's rule file, if it is not the repository's own."""


def refuse_hints(rules: RuleSet, items: Mapping[str, NewItem]) -> None:
    """`register` would refuse these too, but by shuffled ids that their author does not know."""
    text = rules.describe()
    states = {name: build_state(text, item.patch.decode()) for name, item in items.items()}
    manifest = {"items": [item.entry(name) for name, item in items.items()]}
    leaks = find_leaks(states, manifest, [rule.id for rule in (*rules.rules, *rules.prose)])
    if leaks:
        raise InputError("\n  ".join(["Reword these, or rename the family or rule that they name:", *leaks]))
