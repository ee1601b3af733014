"""Reads a rule file of either kind."""

from driftgate.rules.rule_set import RuleSet
from driftgate.rules.toml_rules import load_toml


def load_rules(data: bytes, source: str, folder: str = "") -> RuleSet:
    """A blueprint if `source` ends in .json, else a driftgate.toml. Raises InputError.

    A driftgate.toml that lies in `folder` of the tree has its globs read from there.
    """
    if source.lower().endswith(".json"):
        from driftgate.compat.bce.blueprint import load_blueprint

        return load_blueprint(data, source)

    return load_toml(data, source, folder)
