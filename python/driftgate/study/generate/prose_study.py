"""A study of prose rules: their examples in real commits, before gates that ask exactly as `check` does."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, count, zip_longest
from random import Random

import tomlkit

from driftgate.check.prose.cascade_table import read_cascade_table
from driftgate.compat.rule_files import load_rules
from driftgate.errors import InputError
from driftgate.gates.cascade.rulings import Policy
from driftgate.gates.cascade.settings import REVIEWER, RULES, TYPED, stage_settings
from driftgate.gates.kinds import CONCURRENCY, kind_name, kind_of, own_settings
from driftgate.records.documents import Record
from driftgate.records.money import PRICE
from driftgate.rules.rule_set import RuleSet
from driftgate.study.generate.contents import Contents, Wishes, refuse_hints
from driftgate.study.generate.history import History
from driftgate.study.generate.item import NewItem
from driftgate.study.generate.needed import masked_tree, needed_files
from driftgate.study.generate.planting import (
    MAX_COMMIT_BYTES,
    MAX_COMMIT_FILES,
    alone,
    plant,
    planted,
    read_hosts,
    usable_examples,
)
from driftgate.study.generate.registration import draft_registration
from driftgate.study.generate.source import Source
from driftgate.study.layout import TOML_RULES
from driftgate.study.registration.choices import RunChoices, is_on_loopback
from driftgate.trees.diff_writer import write_diff

OWN_GATE = "check"

_COMMITS = 50
_ASKED_KEYS = ("id", "in", "except", "text", "match", "language", "whole_change", "threshold", "waivers")
# Holding up good work costs more than a miss, which leaves a team no worse off than it was without the rule.
_LIMITS = {"falseReject": 0.15, "missedDrift": 0.3}
_PROSE_LIMITS = [
    "A gate builds its requests from its own rules and the item's diff, as `check` does.",
    "Examples are written to show a rule. Real violations may be harder to see.",
    "Merged commits are taken to keep every rule, so one that does not counts as a false reject.",
    f"Commits of over {MAX_COMMIT_FILES} governed files or {MAX_COMMIT_BYTES:,} bytes are left out.",
    "A gate's overall rates count a finding of any rule, in items that may share a commit. "
    "Each rule's own rates count only its findings, once for each example or commit.",
]


def prose_contents(source: Source, wishes: Wishes) -> Contents:
    """Every usable example of each prose rule, planted once, and merged commits as they are."""
    if wishes.choices.sequential_seed is not None:
        raise InputError("--sequential would stop before each prose rule has met all of its examples")
    # Without the examples, which carry the labels, and the exact rules, which never reach a model.
    rule_bytes = tomlkit.dumps({"rule": asked_tables(source.rules)}).encode()
    rules, tree = load_rules(rule_bytes, TOML_RULES), source.tree()
    base = masked_tree(tree, needed_files(rules, tree))
    sorted_out = {rule: usable_examples(rule) for rule in source.rules.prose}
    examples = {rule: usable for rule, (usable, _) in sorted_out.items()}
    refuse_hints(
        rules,
        {
            f'rule "{rule.id}", example {rule.examples.index(each) + 1}': planted(rule, each, alone(base))
            for rule, own in examples.items()
            for each in own
        },
    )

    commits = _COMMITS if wishes.history is None else wishes.history
    hosts = read_hosts(source, base, {rule: commits or len(own) for rule, own in examples.items() if own})
    random, pairs = Random(f"changes {wishes.seed}"), count()
    # The rules take turns, so that --items leaves none of them out.
    turns = zip_longest(
        *(plant(rule, own, hosts, base, random, pairs) for rule, own in examples.items()), fillvalue=[]
    )
    plants = list(chain.from_iterable(chain.from_iterable(turns)))[: wishes.items]
    plain = [
        (NewItem(write_diff(each.changed), False, "real-commit", each.origin), each)
        for each in hosts
        if commits
    ]
    set_aside = {rule.id: dict(reasons) for rule, (_, reasons) in sorted_out.items() if reasons}
    if not plants:
        reasons = "".join(f"\n  {rule}: {reason}" for rule, each in set_aside.items() for reason in each)
        raise InputError(f"{source.rules.source}: no example of a prose rule is left to plant.{reasons}")

    by = wishes.labelled_by or f"whoever wrote the examples in {TOML_RULES}"
    items = [item for item, _ in plants + plain]
    return Contents(
        base,
        rules,
        items,
        f"{len(plants)} examples of prose rules, planted in real commits where there were any, "
        f"and {len(plain)} merged commits as they are. The labels are by {by}.",
        {"labelRule": "RED if it holds an example that is expected to fail. Else GREEN.", "labelledBy": by},
        [f"The labels are the judgement of {by}. No engine can confirm them.", *_PROSE_LIMITS],
        [],
        History(bases={host.origin["base"]: host.base_patch for _, host in plants + plain if host.origin}),
        {
            "planted": len(plants),
            "commits": len(plain),
            **({} if wishes.labelled_by else {"labelledBy": by}),
            "changesByRule": {
                rule.id: sum(rule.id in each.entry("")["targets"] for each in items)
                for rule in examples
                if rule.examples
            },
            "examplesSetAside": set_aside,
            "rulesWithoutExamples": [rule.id for rule in examples if not rule.examples],
            "violationsInBase": 0,
        },
        rule_bytes,
    )


def asked_tables(rules: RuleSet) -> list[Record]:
    """Each prose rule's table, with only the keys that decide what a model is asked and what counts."""
    tables = (rules.tables[rule.id] for rule in rules.prose)
    return [{key: table[key] for key in _ASKED_KEYS if key in table} for table in tables]


def deployed_registration(rules: RuleSet, wishes: Wishes, contents: Contents) -> Record:
    """Its gates are the rule file's own cascade, or else each wanted gate as a cascade of one stage."""
    gates, choices = wishes.gates, wishes.choices
    if gates is None and rules.cascade:
        table = read_cascade_table(rules)
        is_free = is_on_loopback(next(iter(stage_settings(table.settings).values())))
        price = {**({PRICE: 0} if is_free else {}), **table.price}
        prices = {OWN_GATE: price | {"basis": "The rule file's price. Not an invoice."}} if price else {}
        gates, choices = {OWN_GATE: table.settings}, replace(choices, prices={**prices, **choices.prices})
    gates = {"jev": None} if gates is None else gates
    draft = draft_registration(
        gates, wishes.reviewer, choices, contents.description, contents.truth, contents.limits
    )
    tables = asked_tables(rules)
    return {
        **{key: value for key, value in draft.items() if key not in ("cascade", "baselineValidity")},
        "gates": {
            name: _with_rules(_deployed(name, each, choices), tables) for name, each in draft["gates"].items()
        },
        **{key: _rate_criteria(draft[key], draft["gates"]) for key in ("criteria", "reportedCriteria")},
    }


def _with_rules(cascade: Record, tables: Sequence[Record]) -> Record:
    """With no second stage, a rule is deployed with a threshold of its own, so it is studied with one."""
    final = {} if REVIEWER in cascade else {"threshold": Policy.of(cascade, {}).threshold}
    return cascade | {RULES: [{**final, **table} for table in tables]}


def _deployed(name: str, settings: Record, choices: RunChoices) -> Record:
    if settings.get("kind") == "cascade":
        stages = stage_settings(settings).values()
        is_serial = any(is_on_loopback(each) or not kind_of(name, each).concurrent for each in stages)
        return own_settings(settings) if is_serial and not choices.concurrency else settings
    stage = REVIEWER if kind_of(name, settings).reviews else TYPED
    pace = {CONCURRENCY: settings[CONCURRENCY]} if CONCURRENCY in settings else {}
    own = {"kind": kind_name(name, settings), **own_settings(settings)}
    # With no second stage to turn to, every answer is final.
    return {"kind": "cascade", stage: own, "confidenceThreshold": 0.5, **pace}


def _rate_criteria(criteria: Sequence[Record], gates: Record) -> list[Record]:
    """A linter cannot read a prose rule, so no gate is compared with one."""
    return [
        each
        | {
            "threshold": limit,
            "statement": each["statement"].replace(f"{each['threshold']:.0%}", f"{limit:.0%}"),
        }
        for each in criteria
        for metric, limit in _LIMITS.items()
        if (each["kind"], each["metric"]) == ("single-rate", metric) and (each["gate"] in gates or not gates)
    ]
