"""What every judge offers: one rule, applied to one snapshot."""

from collections.abc import Collection, Iterable, Iterator, Set
from functools import cached_property
from typing import Any, Generic, Self, TypeVar

from driftgate.engine.snapshot import Snapshot
from driftgate.engine.violation import Violation
from driftgate.rules.model import Rule

SomeRule = TypeVar("SomeRule", bound=Rule, covariant=True)


class Judge(Generic[SomeRule]):
    reads_imports = True
    follows_chains = False
    """Whether files that the rule does not govern can matter."""

    def __init__(self, rule: SomeRule, snapshot: Snapshot) -> None:
        self.rule = rule
        self.snapshot = snapshot

    def governed(self, paths: Iterable[str]) -> list[str]:
        counts = self.snapshot.is_source if self.reads_imports else self.snapshot.is_file
        return list(filter(counts, self.rule.files.select(paths)))

    @cached_property
    def all_governed(self) -> list[str]:
        return sorted(self.governed(self.snapshot.files()))

    def violations(self, paths: Collection[str]) -> Iterator[Violation]:
        """Those in some governed files. Each must pass through `explained` before it is shown."""
        return iter(())

    def whole_tree_violations(self) -> Iterator[Violation]:
        return iter(())

    def explained(self, violation: Violation) -> Violation:
        """Adds what is costly to work out, and the rule in plain words."""
        return violation._replace(message=f"{violation.message}. {self._statement}")

    def minds_new_file(self, path: str) -> bool:
        """Whether importing a file at this path can be a violation by itself."""
        return False

    def explore(self) -> None:
        """Works out now whatever the judges of many changes will inherit."""

    def inherit(self, earlier: Self, stale: Set[str]) -> None:
        """Takes over what `earlier` has worked out, but for `stale` files."""

    def affected(self, earlier: Self, stale: Set[str], gains_only: bool) -> Collection[str]:
        """The governed files whose violations may differ from `earlier`'s, or with `gains_only`, be more."""
        return self.governed(stale)

    def violation(self, path: str, line: int, problem: str, **details: Any) -> Violation:
        details.setdefault("component", f"module:{path}")
        ref = details.pop("ref", None) or f"{path}#L{line}"
        return Violation(self.rule.id, path, line, problem, ref, self.rule.severity, **details)

    @cached_property
    def _statement(self) -> str:
        from driftgate.rules.render import render_rule

        return f"{render_rule(self.rule)} {self.rule.why}".rstrip()
