"""Picks a rule's judge, and loads only the judges that are needed."""

from typing import Any

from driftgate.engine.judges.judge import Judge
from driftgate.engine.snapshot import Snapshot
from driftgate.rules.model import CycleRule, ImportRule, LayerRule, PatternRule, Rule


def judge_type(rule: Rule, snapshot: Snapshot) -> type[Judge[Any]]:
    if isinstance(rule, PatternRule):
        from driftgate.engine.judges.patterns import PatternJudge

        return PatternJudge
    if snapshot.extraction:
        from driftgate.engine.judges.blueprint import JUDGES

        return JUDGES[type(rule)]
    if isinstance(rule, CycleRule):
        from driftgate.engine.judges.cycles import CycleJudge

        return CycleJudge
    if isinstance(rule, ImportRule) and rule.transitive:
        from driftgate.engine.judges.reach import ReachJudge

        return ReachJudge
    from driftgate.engine.judges.imports import ImportJudge, LayerJudge

    return LayerJudge if isinstance(rule, LayerRule) else ImportJudge
