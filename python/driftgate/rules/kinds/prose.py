"""`text`: a rule in prose, which only a model can judge."""

from collections.abc import Iterator
from dataclasses import dataclass

from driftgate.rules.rule import Rule
from driftgate.rules.table import RuleTable

OPTIONS = ()


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ProseRule(Rule):
    text: str

    def describe(self) -> str:
        return f"{self.files}: {' '.join(self.text.split())}"


def read(table: RuleTable) -> Iterator[Rule]:
    yield ProseRule(**table.common, text=table.text("text"))
