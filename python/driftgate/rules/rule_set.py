"""The rules of one rule file."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

from driftgate.graph.import_graph import GraphOptions
from driftgate.languages.language import Settings
from driftgate.rules.finding import Finding
from driftgate.rules.keys import Key, no_effect
from driftgate.rules.rule import Rule
from driftgate.trees.globs import EVERYTHING, Globs
from driftgate.trees.tree import Tree

if TYPE_CHECKING:
    from driftgate.rules.kinds.prose import ProseRule


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class RuleSet:
    """A rule file's rules and settings, and how they read a tree."""

    source: str
    """The file's name, for messages."""
    rules: tuple[Rule, ...]
    """Those that are decided exactly."""
    prose: tuple["ProseRule", ...] = ()
    cascade: Mapping[str, Any] = field(default_factory=dict)
    """The `[cascade]` table, as written."""
    tables: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Each `[[rule]]` table as written, by its id."""
    keys: Mapping[str, Mapping[str, Key]] = field(default_factory=dict)
    """The keys that each of those tables may have, by its id."""
    settings: Settings = Settings()  # noqa: RUF009 - it is a tuple.
    universe: Globs = EVERYTHING
    """The files that these rules can govern at all."""

    def graph_options(self, tree: Tree) -> GraphOptions:
        """How these rules read a tree's imports."""
        readers = [rule for rule in self.rules if rule.reads_imports]
        if any(rule.uses_graph for rule in readers):
            return GraphOptions(settings=self.settings)
        patterns = {pattern for rule in readers for pattern in rule.checked.include.widened().patterns}
        return GraphOptions(settings=self.settings, watched=Globs(tuple(sorted(patterns))))

    def with_ids_of(self, later: "RuleSet") -> Self:
        """These rules, with each that `later` has unchanged but for its id under that id."""
        unclaimed = {name: later._effective(name) for name in later.tables if name not in self.tables}
        ids = {name: name for name in self.tables}
        for name in (name for name in self.tables if name not in later.tables):
            table = self._effective(name)
            ids[name] = next((new for new, other in unclaimed.items() if other == table), name)
            unclaimed.pop(ids[name], None)
        return replace(
            self,
            rules=tuple(replace(rule, id=ids[rule.id]) for rule in self.rules),
            prose=tuple(replace(rule, id=ids[rule.id]) for rule in self.prose),
            tables={ids[name]: {**table, "id": ids[name]} for name, table in self.tables.items()},
            keys={ids[name]: keys for name, keys in self.keys.items()},
        )

    def _effective(self, name: str) -> dict[str, Any]:
        keys = self.keys[name]
        return {
            key: value for key, value in self.tables[name].items() if keys[key].loosening is not no_effect
        }

    def exact_rules(self) -> Sequence[Rule]:
        """All that an analysis applies: `rules`, and any that the file's format implies."""
        return self.rules

    def admit(self, tree: Tree) -> None:
        """Raises InputError for a tree that these rules cannot be applied to."""

    def ordered(self, findings: Iterable[Finding]) -> list[Finding]:
        return sorted(findings, key=lambda each: (each.path, each.line, each.rule, each.message))

    def describe(self) -> str:
        """A heading, then one line for each rule. No line gives a rule's id away."""
        heading = ["Architecture rules for this repository."]
        if self.universe is not EVERYTHING:
            heading.append(f"They govern the files that match {self.universe}.")
        heading.append("In a path, * stands for any part of a name and ** for any folders.")
        if any(rule.reads_imports for rule in self.rules):
            heading.append(self.how_imports_count())
        lines = (" ".join(heading), *(rule.describe() for rule in (*self.rules, *self.prose)))
        return "".join(f"{line}\n" for line in lines)

    def how_imports_count(self) -> str:
        return (
            "Unless a rule says otherwise, every kind of import counts: type-only imports, re-exports and "
            "dynamic imports too."
        )
