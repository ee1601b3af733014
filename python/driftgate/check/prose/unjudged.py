"""What a check says of the prose rules that nothing judged."""

from collections.abc import Mapping, Sequence

from driftgate.check.result import CheckResult, Problem, ProseResult
from driftgate.rules.finding import UNVERIFIED, Finding
from driftgate.rules.rule_set import RuleSet

_NO_TABLE = "the rule file has no [cascade] table. Add one, or skip prose rules with --exact-only."
_MOST_WARNED_SINGLY = 3


def without_cascade(result: CheckResult, rules: RuleSet, paths: Mapping[str, str]) -> CheckResult:
    """For a rule file that names no judge. `paths` has the first file of each rule that applies."""
    return with_results(result, rules, paths, [ProseResult(name, "unjudged", _NO_TABLE) for name in paths])


def with_results(
    result: CheckResult, rules: RuleSet, paths: Mapping[str, str], results: Sequence[ProseResult]
) -> CheckResult:
    """A rule that nothing judged is an error if it may block, and otherwise a warning at its path."""
    levels = {rule.id: rule.level for rule in rules.prose}
    errors, by_reason = [], dict[str, list[str]]()
    for each in results:
        if each.status == "unjudged" and levels[each.rule] == "warn":
            by_reason.setdefault(each.reason, []).append(each.rule)
        elif each.status == "unjudged":
            errors.append(
                Problem(f'the prose rule "{each.rule}" applies, and nothing judged it: {each.reason}')
            )
    warnings = []
    for reason, names in by_reason.items():
        # A rule file made from AGENTS.md may hold a hundred, and all lack the same judge.
        is_many = len(names) > _MOST_WARNED_SINGLY
        which = f"this and {len(names) - 1} more prose rules apply, and nothing judged them"
        message = f"{which if is_many else 'this prose rule applies, and nothing judged it'}: {reason}"
        warnings += [
            Finding(name, paths[name], 1, message, UNVERIFIED) for name in names[: 1 if is_many else None]
        ]
    return result.with_findings(warnings)._replace(
        errors=[*result.errors, *errors], prose=[*result.prose, *results]
    )
