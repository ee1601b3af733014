"""Small blueprints and trees for the tests of the rules and the engine."""

import json

from driftgate.compat.rule_files import load_rules
from driftgate.rules.analysis import Analysis
from driftgate.rules.finding import violations_among
from driftgate.trees.changed import ChangedTree
from driftgate.trees.memory import MemoryTree


def forbid(name, to, severity="high", scope="src/app/**"):
    return {"id": name, "type": "forbiddenDependency", "severity": severity, "scopePaths": [scope], "to": to}


def blueprint(*constraints, **extraction):
    return {
        "apiVersion": "blueprint-conformance/v1alpha1",
        "kind": "EngineeringBlueprint",
        "metadata": {"id": "test", "version": "0.1.0", "status": "approved"},
        "intentRefs": ["boundaries"],
        "scope": {"repositories": ["example/test"]},
        "architecture": {"components": [], "relationships": []},
        "evidenceRequirements": [],
        "approvals": [],
        "minEngineVersion": "0.3.1",
        "extraction": {"profile": "typescript-module-graph", "paths": ["src/**/*.ts"], "minFiles": 1}
        | extraction,
        "constraints": list(constraints),
    }


def rules_of(rules):
    """From a blueprint as a dictionary, or from the text of a driftgate.toml."""
    if isinstance(rules, dict):
        return load_rules(json.dumps(rules).encode(), "blueprint.json")
    return load_rules(rules.encode(), "driftgate.toml")


def encoded(files):
    return {path: text.encode() if isinstance(text, str) else text for path, text in files.items()}


def tree_of(files, links=None):
    return MemoryTree({path: data for path, data in encoded(files).items() if data is not None}, links)


def findings(rules, files, links=None):
    return Analysis(rules_of(rules), tree_of(files, links)).findings()


def violations(rules, files, links=None):
    """Raises SourceError if a file cannot be read."""
    return violations_among(findings(rules, files, links))


def added(rules, files, change, renames=None, follow_renames=False):
    """What a change adds, which a first and a later question to one analysis must agree on."""
    base = tree_of(files)
    changed = ChangedTree.of(base, encoded(change), renames)
    analysis = Analysis(rules_of(rules), base)
    first = analysis.added(changed, follow_renames)
    assert analysis.added(changed, follow_renames) == first
    return first


def places(found):
    return [(violation.path, violation.line) for violation in found]
