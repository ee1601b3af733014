"""Rules on the names that an import takes, and on how many files import one."""

import pytest

from driftgate.compat.rule_files import load_rules
from driftgate.rules.analysis import Analysis
from driftgate.trees.memory import MemoryTree

PAY = dict.fromkeys(("pay/__init__.py", "pay/api.py", "pay/pay.py", "pay/inner/__init__.py"), "")


def offences(keys, files):
    rules = load_rules(f'[[rule]]\nid = "a"\n{keys}'.encode(), "driftgate.toml")
    tree = MemoryTree({path: text.encode() for path, text in files.items()})
    return [each.subject.removeprefix("name:") or each.path for each in Analysis(rules, tree).findings()]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ('import { get as g, set } from "lodash";', ["get"]),
        ('export { get } from "LODASH";', ["get"]),
        ('import * as _ from "lodash";', ["*"]),
        ('import "lodash"; import { get } from "other";', []),
    ],
)
def test_a_forbidden_name(code, expected):
    keys = 'forbid_names = { specifier = "lodash", names = "get" }\nignore_case = true'
    assert offences(keys, {"a.ts": code}) == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("import pay\nfrom pay import charge\nfrom pay.api import send", []),
        ("from pay import charge, refund, api", ["api", "refund"]),
        ("from .pay import inner\nfrom .pay.api import other", ["api.other", "inner"]),
        ("from pay.pay import pay", ["pay.pay"]),
    ],
)
def test_the_only_names_of_a_module(code, expected):
    keys = 'in = "a.py"\nonly_names = { module = "pay", names = ["charge", "api.send"] }'
    assert sorted(offences(keys, {**PAY, "a.py": code})) == expected


def test_a_file_needs_enough_importers():
    files = {"lib/one.ts": "", "lib/two.ts": "", "src/a.ts": 'import "../lib/one"; import "../lib/two";'}
    files |= {"src/b.ts": 'import "../lib/two";', "test/c.ts": 'import "../lib/one";'}
    assert offences('in = "lib/**"\nrequire_importers = { at_least = 2, from = "src/**" }', files) == [
        "lib/one.ts"
    ]
