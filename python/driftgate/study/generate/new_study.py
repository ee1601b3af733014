"""Writes a whole study from a repository: generated changes and real commits, or a user's own patches."""

from collections import Counter
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from random import Random

from driftgate.check.prose.cascade_table import read_cascade_table
from driftgate.errors import InputError
from driftgate.records.documents import Record, dump_json, dump_record
from driftgate.records.tables import write_table
from driftgate.rules.finding import violations_among
from driftgate.rules.rule_set import RuleSet
from driftgate.study import layout
from driftgate.study.copy import bundled_study, create_folder, refuse_existing
from driftgate.study.generate.codebase import Codebase
from driftgate.study.generate.contents import Contents, OwnLabels, Wishes, refuse_hints
from driftgate.study.generate.history import History, read_history
from driftgate.study.generate.leakage import measure_leakage
from driftgate.study.generate.needed import masked_tree, merged, needed_files
from driftgate.study.generate.own_patches import read_own_patches
from driftgate.study.generate.prose_study import deployed_registration, prose_contents
from driftgate.study.generate.registration import PROTOCOL, draft_registration
from driftgate.study.generate.source import Source
from driftgate.study.generate.twins import Twins
from driftgate.study.prose_evidence import deployed_gates
from driftgate.study.registration.choices import PRESETS
from driftgate.study.registration.document import check_registration
from driftgate.trees.patch import apply_patch

_ITEMS = 200
_PRACTICE_ITEMS = 4
_GENERATED_LIMITS = [
    "Generated changes add code from templates. The rates describe this mix of forms and near-misses, "
    "not how often each occurs in real work.",
    "Each generated RED change has a GREEN twin. A rate on one label is unaffected, but agreement counts "
    "both twins.",
]


def new_study(target: Path, repo: Path, wishes: Wishes) -> Record:
    """Returns the manifest. The folder appears whole or not at all."""
    refuse_existing(target)
    source = Source.open(repo, wishes.rule_file)
    has_examples = any(rule.examples for rule in source.rules.prose)
    if wishes.own:
        contents = _brought(source, wishes.own)
    elif has_examples and not wishes.exact_only:
        contents = prose_contents(source, wishes)
    else:
        contents = _generated(source, wishes)
    items = Random(f"order {wishes.seed}").sample(contents.items, len(contents.items))
    by_id = {f"c{number:0{max(3, len(str(len(items))))}}": item for number, item in enumerate(items, 1)}

    manifest = {
        "schemaVersion": 1,
        "seed": wishes.seed,
        "generator": contents.facts
        | {
            "gitTree": source.tree_id(),
            "baseFiles": len(contents.base.paths()),
            "tells": measure_leakage(items),
        },
        "items": [item.entry(item_id) for item_id, item in by_id.items()],
    }
    draft = _draft(source.rules, wishes, contents)
    check_registration(draft, layout.REGISTRATION)
    files = {
        layout.REGISTRATION: dump_json(draft),
        layout.MANIFEST: dump_record("manifest", manifest, layout.MANIFEST),
        layout.RULES_TEXT: contents.shown_rules.describe().encode(),
        layout.QUESTION: _question(source.rules, draft),
        source.rule_file: contents.rule_bytes or source.rule_bytes,
        **{f"base/{path}": contents.base.read(path) for path in contents.base.paths()},
        **{f"bases/{commit}.patch": patch for commit, patch in contents.history.bases.items()},
        **{f"practice/p{number:03}.patch": item.patch for number, item in enumerate(contents.practice, 1)},
        **{layout.patch_file(item_id): item.patch for item_id, item in by_id.items()},
    }
    if "labelledBy" in contents.truth:
        rows = ((item_id, "RED" if item.is_drift else "GREEN") for item_id, item in by_id.items())
        files[layout.OWN_LABELS] = write_table(["id", "label"], rows)
    create_folder(target, files)
    return manifest


def _draft(rules: RuleSet, wishes: Wishes, contents: Contents) -> Record:
    """Brought patches go before the rule file's own cascade, if it has one and no other gate is wanted."""
    if contents.rule_bytes or (wishes.own and rules.prose and rules.cascade and wishes.gates is None):
        return deployed_registration(rules, wishes, contents)
    gates = dict.fromkeys(PRESETS) if wishes.gates is None else wishes.gates
    return draft_registration(
        gates, wishes.reviewer, wishes.choices, contents.description, contents.truth, contents.limits
    )


def _question(rules: RuleSet, draft: Record) -> bytes:
    """The protocol's, unless the gates ask as `check` does and the rule file words its own."""
    if "question" in rules.cascade and deployed_gates(draft):
        return dump_json({"type": "noul", "instructions": read_cascade_table(rules).question})
    return (bundled_study(PROTOCOL) / layout.QUESTION).read_bytes()


def _generated(source: Source, wishes: Wishes) -> Contents:
    if wishes.labelled_by:
        raise InputError("--labelled-by goes with --patches and --labels, or with examples of prose rules")
    count = _ITEMS if wishes.items is None else wishes.items
    # The engine's labels say nothing about prose rules, so the gates are not shown those.
    rules = replace(source.rules, prose=())
    if not rules.rules:
        raise InputError(
            f"{rules.source}: has no exact rule to generate changes for. "
            "Give the prose rules examples, or bring your own changes with --patches."
        )
    tree = source.tree()
    codebase = Codebase(source.rules, masked_tree(tree, needed_files(source.rules, tree)))
    debt = violations_among(codebase.analysis.findings())
    twins = Twins(codebase, Random(f"changes {wishes.seed}"))
    changes = chain.from_iterable(twins.pairs())
    items = list(islice(changes, count))
    unbroken = twins.unbroken_rules()
    if len(items) < count:
        remedy = " Ask for fewer with --items." if items else ""
        reasons = "".join(f"\n  {rule}: {reason}" for rule, reason in unbroken.items())
        raise InputError(f"The rules gave only {len(items)} of {count} different changes.{remedy}{reasons}")
    # An odd count leaves a twin over, which would show a gate most of a counted item.
    practice = list(islice(changes, count % 2, count % 2 + _PRACTICE_ITEMS))

    history = History()
    if wishes.history:
        history = read_history(source, codebase.tree, wishes.history, Random(f"history {wishes.seed}"))
    if not items + history.items:
        raise InputError(
            f"--history: no commit in {source.folder} could be used, so the study would be empty"
        )
    targeted = Counter(rule for item in items + history.items for rule in item.details["targets"])
    return Contents(
        codebase.tree,
        rules,
        items + history.items,
        f"{len(items)} changes that driftgate generated from the rules, half of them to break one"
        + (f", and {len(history.items)} real commits, some with a planted edit." if history.items else "."),
        {"labelRule": "RED if the change adds a violation of an exact rule, else GREEN."},
        _GENERATED_LIMITS if items else [],
        practice,
        history,
        {
            "generated": len(items),
            "commits": len(history.items),
            "changesByRule": {rule.id: targeted[rule.id] for rule in rules.rules},
            "unbreakableRules": unbroken,
            "proseRulesLeftOut": list(dict.fromkeys(rule.id for rule in source.rules.prose)),
            "skippedCommits": history.skipped,
            "violationsInBase": len(debt),
        },
    )


def _brought(source: Source, own: OwnLabels) -> Contents:
    tree = source.tree()
    patches = read_own_patches(own.patches, own.table, tree, source.rules)
    needed = merged(needed_files(source.rules, tree), *(patch.needs(source.rules) for patch in patches))
    codebase = Codebase(source.rules, masked_tree(tree, needed))
    debt = violations_among(codebase.analysis.findings())
    items = [patch.as_item(codebase.tree) for patch in patches]
    for patch, item in zip(patches, items, strict=True):
        broken = codebase.rules_broken_by(apply_patch(codebase.tree, item.patch, patch.name))
        if broken and not item.is_drift:
            raise InputError(
                f"{own.table}: {patch.name} is labelled GREEN, but it breaks the exact rule {min(broken)}"
            )
    refuse_hints(source.rules, {patch.name: item for patch, item in zip(patches, items, strict=True)})
    return Contents(
        codebase.tree,
        source.rules,
        items,
        f"{len(items)} changes that the study's owner brought. The labels are by {own.labelled_by}.",
        {
            "labelRule": "RED if own-labels.csv says so, or if the change breaks an exact rule. Else GREEN.",
            "labelledBy": own.labelled_by,
        },
        [f"The labels are the judgement of {own.labelled_by}. No engine can confirm those of prose rules."],
        facts={"brought": len(items), "violationsInBase": len(debt)},
    )
