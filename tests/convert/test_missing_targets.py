"""An import of something that is not there, such as generated code, may be of a file or of a folder."""

import pytest

from driftgate.compat.rule_files import load_rules
from driftgate.rules.analysis import Analysis
from driftgate.trees.memory import MemoryTree


@pytest.mark.parametrize(
    ("keys", "specifier", "kind"),
    [
        ('independent = "src/<name>/**"', "../generated", "unverified"),
        ('independent = "src/<name>/**"', "../generated/", "violation"),
        ('independent = "src/<name>/**"', "../generated/types", "violation"),
        ('forbid_imports = "src/generated/**"', "../generated", "violation"),
        ('forbid_imports = "src/**"', "../generated", "violation"),
    ],
)
def test_it_is_a_folder_only_to_a_rule_that_names_one(keys, specifier, kind):
    rules = load_rules(f'[[rule]]\nid = "a"\n{keys}'.encode(), "driftgate.toml")
    tree = MemoryTree({"src/cart/a.ts": f'import "{specifier}";'.encode()})
    assert [each.kind for each in Analysis(rules, tree).findings()] == [kind]
