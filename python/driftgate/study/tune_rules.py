"""From a study of prose rules to each rule's level and threshold in the rule file."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from driftgate.check.prose.cascade_writing import Table, cascade_table, with_edits
from driftgate.check.prose.evidence import evidence_table
from driftgate.compat.rule_files import load_rules
from driftgate.errors import InputError
from driftgate.gates.cascade.settings import RULES
from driftgate.records.atomic import write_atomically
from driftgate.rules.kinds.prose import prose_rules
from driftgate.study.prose_evidence import RuleEvidence, deployed_gates, prose_evidence
from driftgate.study.results.compute import Results
from driftgate.study.tune import choose_gate, require_evidence
from driftgate.trees.folder import read_file


@dataclass
class RuleTuning:
    gate: str
    study: str
    rules: list[RuleEvidence]
    cascade: Table
    edits: dict[str, Table]
    """By rule, the keys to set."""
    changed_since: list[str] = field(default_factory=list)
    """The rules that were not written, since the rule file no longer has them as the study did."""


def tune_rules(results: Results, gate: str | None, *, allow_stand_in: bool) -> RuleTuning:
    """What the evidence of one gate supports. Without a name, the study's only one."""
    registration, study = results.registration, results.document["parentSha256"]
    gate = choose_gate("--gate", gate, deployed_gates(registration))
    require_evidence(results, gate, "--gate NAME tunes another gate", allow_stand_in=allow_stand_in)
    assert results.study
    settings, question = registration["gates"][gate], results.study.corpus.question["instructions"]
    threshold = {"decisionThreshold": results.design.decision_threshold}
    price = registration.get("cost", {}).get(gate, {})
    cascade = {"study": study, **cascade_table(threshold | settings, price, question)}
    studied = {rule.id: rule for rule in prose_rules(settings[RULES], gate)}
    rules = [each for each in prose_evidence(results) if each.gate == gate]
    edits = {
        each.rule: {
            "level": each.action,
            "threshold": each.threshold,
            "evidence": evidence_table(
                replace(studied[each.rule], threshold=each.threshold), settings, question, study
            ),
        }
        for each in rules
        if each.action != "more-examples"
    }
    return RuleTuning(gate, study, rules, cascade, edits)


def write_tuning(tuning: RuleTuning, results: Results, file: Path) -> None:
    """Edits the rule file. A rule that was reworded since the study is left as it is."""
    data = read_file(str(file), str(file))
    now = {rule.id: rule.digest for rule in load_rules(data, str(file)).prose}
    studied = prose_rules(results.registration["gates"][tuning.gate][RULES], tuning.gate)
    same = {rule.id for rule in studied if now.get(rule.id) == rule.digest}
    if not same:
        raise InputError(f"{file}: has none of the study's prose rules. Name their file with --rules.")
    tuning.changed_since = [rule for rule in tuning.edits if rule not in same]
    edits = {rule: keys for rule, keys in tuning.edits.items() if rule in same}
    write_atomically(file.resolve(), with_edits(data, str(file), tuning.cascade, edits))
