"""Every key of a rule, edited in both directions."""

import pytest

from driftgate.check.loosening import loosenings
from driftgate.compat.rule_files import load_rules
from driftgate.rules.kinds import KINDS, load_kind

BAN = 'forbid_imports = "b/**"\n'
LAYERS = 'layers = ["a/**", "b/**", "c/**"]\n'
GUARDED = 'in = "a/**"\n'


def named(before, after, moves=None, stale=()):
    old, new = (
        load_rules(f'[[rule]]\nid = "r"\n{text}'.encode(), "driftgate.toml") for text in (before, after)
    )
    return [what for _, _, what in loosenings(old, "", new, "", moves or {}, {each: each for each in stale})]


@pytest.mark.parametrize(
    ("key", "strict", "loose"),
    [
        ("in", BAN, BAN + 'in = "a/**"'),
        ("in", BAN + 'in = "a/**"', BAN + 'in = "a/x/**"'),
        ("in", BAN + 'in = "{a,c}/**"', BAN + 'in = "a/**"'),
        ("in", BAN + 'in = "a/**"', BAN + 'in = ["a/**", "!a/x.ts"]'),
        ("in", BAN + 'in = ["a/**", "!a/x/**", "a/x/y.ts"]', BAN + 'in = ["a/**", "a/x/y.ts", "!a/x/**"]'),
        ("except", BAN, BAN + 'except = "a/not-yet.ts"'),
        ("except", BAN + 'except = ["a/**", "!a/x.ts"]', BAN + 'except = "a/**"'),
        ("except", BAN + 'except = "a/x.test.ts"', BAN + 'except = "**/*.test.ts"'),
        ("level", BAN, BAN + 'level = "warn"'),
        ("unverified", BAN + 'unverified = "block"', BAN),
        ("waivers", BAN + "waivers = false", BAN),
        ("transitive", BAN + "transitive = true", BAN + "transitive = false"),
        ("forbid_imports", 'forbid_imports = ["b/**", "c/**"]', BAN),
        ("allow_imports", BAN, BAN + 'allow_imports = "b/x.ts"'),
        ("forbid_packages", 'forbid_packages = "@aws/*"', 'forbid_packages = "@aws/s3"'),
        (
            "allow_packages",
            'forbid_packages = "@aws/*"',
            'forbid_packages = "@aws/*"\nallow_packages = "@aws/s3"',
        ),
        ("only_imports", "only_imports = []", 'only_imports = "b/**"'),
        ("only_imports", BAN + "only_imports = []", BAN),
        ("only_packages", 'only_packages = "zod"', 'only_packages = ["zod", "pg"]'),
        ("forbid_specifiers", BAN + 'forbid_specifiers = "../**"', BAN),
        ("independent", 'independent = ["a/**", "b/**", "c/**"]', 'independent = ["a/**", "b/**"]'),
        ("independent", BAN + 'independent = "f/<name>/**"', BAN),
        ("layers", LAYERS, 'layers = ["a/**", "c/**"]'),
        ("layers", 'layers = ["a/**", ["b/**", "c/**"]]', 'layers = ["a/**", "b/**"]'),
        (
            "layers",
            'layers = ["a/**", {independent = ["b/**", "c/**"]}]',
            'layers = ["a/**", ["b/**", "c/**"]]',
        ),
        ("exhaustive", LAYERS + "exhaustive = true", LAYERS),
        (
            "only_importable_by",
            GUARDED + 'only_importable_by = "b/**"',
            GUARDED + 'only_importable_by = "**"',
        ),
        (
            "entry_points",
            GUARDED + 'only_importable_by = "b/**"',
            GUARDED + 'only_importable_by = "b/**"\nentry_points = "a/i.ts"',
        ),
        ("entry_points", BAN + GUARDED + 'entry_points = "a/i.ts"', BAN + GUARDED),
        ("forbid_cycles", BAN + "forbid_cycles = true", BAN + "forbid_cycles = false"),
        ("ignore_kinds", BAN, BAN + 'ignore_kinds = ["type-only"]'),
        ("allow_edges", BAN, BAN + 'allow_edges = [{from = "a/x.ts", to = "b/**"}]'),
        ("require_imports", 'require_imports = "b/x.ts"', 'require_imports = "b/**"'),
        (
            "require_packages",
            'require_imports = "b/x.ts"',
            'require_imports = "b/x.ts"\nrequire_packages = "zod"',
        ),
        ("transitive", 'require_imports = "b/x.ts"', 'require_imports = "b/x.ts"\ntransitive = true'),
        ("require_importers", "require_importers = {at_least = 2}", "require_importers = {at_least = 1}"),
        ("forbid_dependencies", 'forbid_dependencies = ["dev", "peer"]', 'forbid_dependencies = ["dev"]'),
        ("forbid_unresolved", BAN + "forbid_unresolved = true", BAN),
        ("forbid_orphans", BAN + "forbid_orphans = true", BAN),
        ("reachable_from", 'reachable_from = "main.ts"', 'reachable_from = ["main.ts", "dead.ts"]'),
        ("forbid_files", 'forbid_files = ["*.js", "*.mjs"]', 'forbid_files = "*.js"'),
        ("require_name", BAN + 'require_name = "^[a-z]"', BAN),
        ("forbid_pattern", BAN + 'forbid_pattern = "x"', BAN),
        ("forbid_code", 'forbid_code = ["eval($X)", "alert($X)"]', 'forbid_code = "eval($X)"'),
        ("text", BAN + 'text = "Be kind."', BAN),
    ],
)
def test_loosening_a_key_is_named_and_tightening_it_is_not(key, strict, loose):
    [what] = named(strict, loose)
    assert what.startswith(f"`{key}` ")
    assert named(loose, strict) == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (LAYERS, 'layers = ["a/**", "c/**", "b/**"]'),
        (LAYERS, 'layers = ["a/**", ["b/**", "c/**"]]'),
        (LAYERS, 'layers = [["a/**", "c/x.ts"], "b/**", "c/**"]'),
        ("forbid_cycles = true", 'forbid_cycles = "packages"'),
        (BAN + 'require_packages = "zod"\ntransitive = true', BAN + 'require_packages = "zod"'),
        (BAN + 'require_packages = "zod"', BAN + 'require_packages = "zod"\ntransitive = true'),
        ('forbid_pattern = "x"', 'forbid_pattern = "xy"'),
        ('text = "Be kind."', 'text = "Be."'),
        ('forbid_code = "eval($X)"', 'forbid_code = "eval($X)"\nlanguage = "python"'),
        (BAN + 'in = "f/<name>/**"', BAN + 'in = "g/<name>/**"'),
        (BAN, BAN + '[resolve]\nvirtual = ["@/*"]'),
        (BAN + '[[rule]]\nid = "s"\nforbid_cycles = true', BAN),
        (
            BAN + '[[rule]]\nid = "s"\nforbid_cycles = true',
            BAN + '[[rule]]\nid = "t"\nforbid_cycles = true\nlevel = "warn"',
        ),
    ],
)
def test_an_edit_that_may_loosen_is_named(before, after):
    assert len(named(before, after)) == 1


@pytest.mark.parametrize(
    "after",
    [
        BAN + 'why = "Because."\nseverity = "low"\nsource = "ADR 1"',
        'forbid_imports = ["./b/**"]\nin = "**"\nlevel = "block"\ntransitive = false\nexcept = []',
        'forbid_packages = "pg"\n[[rule]]\nid = "also"\n' + BAN + 'forbid_packages = "pg"',
    ],
)
def test_an_edit_that_changes_nothing_is_not_named(after):
    before = BAN if "also" not in after else 'forbid_packages = "pg"\n[[rule]]\nid = "s"\n' + BAN
    assert named(before, after) == []


def test_a_glob_may_follow_its_files_and_go_nowhere_else():
    moved = {"b": "storage"}
    assert named(BAN, BAN + 'why = "It moved."', moved, ["b/**"]) == []
    assert named(BAN, 'forbid_imports = "storage/**"', moved, ["b/**"]) == []
    assert named(BAN, 'forbid_imports = "c/**"', moved, ["b/**"]) == [
        '`forbid_imports` no longer covers "storage/**"'
    ]
    assert named('forbid_imports = "**/*.spec.ts"', BAN, {}, ["**/*.spec.ts"])


@pytest.mark.parametrize("kind", KINDS)
def test_a_kind_says_how_each_of_its_demands_loosens(kind):
    assert set(KINDS[kind]) <= load_kind(kind).KEYS.keys()
