"""Rule files as people write and save them, and the rules in plain language."""

import pytest

from driftgate.compat.rule_files import load_rules
from driftgate.errors import InputError
from tests.support.blueprints import blueprint, forbid, rules_of

TEXT = r"""
[[rule]]
id = "pure"
in = ["./src/{domain,model}/**"]
forbid_imports = "src/infra/**"
allow_imports = ["src/infra/ports.ts"]
forbid_packages = ["pg", "knex"]
transitive = true

[[rule]]
id = "shape"
in = "src/**"
layers = ["src/http/**", ["src/app/**", "src/jobs/**"]]
forbid_cycles = true

[[rule]]
id = "env"
except = ["src/config/**"]
forbid_pattern = 'process\.env'

[[rule]]
id = "thin"
in = ["src/http/**"]
text = '''Handlers hold
no business logic.'''

[cascade]
max_spend_usd = 1
"""


def test_plain_language():
    assert rules_of(TEXT).describe().splitlines()[1:] == [
        "Files in src/{domain,model}/** must not import src/infra/** or the packages pg, knex, "
        "directly or through other files; importing src/infra/ports.ts is allowed.",
        "The layers, from the top, are src/http/** > src/app/**, src/jobs/**. "
        "Among files in src/**, a file must not import from a layer above its own.",
        "Files in src/** must not be part of an import cycle.",
        r"Files (but not src/config/**) must not have a line that matches /process\.env/, comments included.",
        "Files in src/http/**: Handlers hold no business logic.",
    ]


def test_both_loaders_word_a_rule_alike():
    from_json = rules_of(blueprint(forbid("a", "package:pg")))
    from_toml = rules_of('[[rule]]\nid = "a"\nin = "src/app/**"\nforbid_packages = "pg"')
    assert from_json.rules[0].describe() == from_toml.rules[0].describe()


def test_prose_and_cascade_are_kept_apart():
    rules = rules_of(TEXT)
    assert [rule.id for rule in rules.rules] == ["pure", "shape", "shape", "env"]
    assert [rule.id for rule in rules.prose] == ["thin"]
    assert rules.cascade == {"max_spend_usd": 1}
    assert rules.rules[0].files.governs("src/model/a.ts")


def test_globs_start_at_the_folder_of_the_rule_file():
    pure, *_, env = load_rules(TEXT.encode(), "a/driftgate.toml", "a").rules
    paths = ["a/src/domain/x.ts", "src/domain/x.ts", "a/src/config/x.ts"]
    assert list(pure.files.select(paths)) == list(env.files.select(paths)) == paths[:1]


@pytest.mark.parametrize(
    "saved", ["\ufeff" + TEXT, TEXT.replace("\n", "\r\n"), TEXT.replace("\n", "\n\n").strip()]
)
def test_as_editors_save_it(saved):
    assert rules_of(saved).describe() == rules_of(TEXT).describe()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "forbid_imports",
            "forbid_import",
            'rule "pure": forbid_import: unknown key. Did you mean "forbid_imports"',
        ),
        ("forbid_cycles", "Forbid-Cycles", 'Did you mean "forbid_cycles"'),
        ('id = "env"', 'ID = "env"', 'Did you mean "id"'),
        ("[[rule]]", "[[rules]]", 'Did you mean "rule"'),
        ("transitive", "zzz", "The keys are id, in,"),
        ('"env"', '"pure"', 'two rules are named "pure"'),
        ("transitive = true", 'transitive = "yes"', "transitive: expected true or false, found 'yes'"),
        ("forbid_pattern", "why", "demands nothing"),
        ("forbid_cycles", "language", "does nothing without forbid_code"),
        ('"pg", "knex"', '"pg, knex"', "not one package's name"),
        (r"'process\.env'", r'"process\.env"', "single quotes"),
        (r"'process\.env'", r'"\benv"', "single quotes"),
        (r"process\.env", "(?i)env", "forbid_pattern: .* are Python's"),
        ("{domain,model}", "{a,b}" * 40, "256 choices"),
        ("= 1", "= " + "[" * 5000, "nested too deeply"),
        ("transitive = ", "transitive =\xa0", r"The line is 'transitive =\\xa0true'"),
        (TEXT, "", "at least one"),
    ],
)
def test_mistakes_in_toml(old, new, message):
    with pytest.raises(InputError, match=f"^driftgate.toml: .*{message}"):
        rules_of(TEXT.replace(old, new))


def test_another_encoding_is_named():
    with pytest.raises(InputError, match="UTF-8"):
        load_rules(TEXT.encode("utf-16"), "driftgate.toml")


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"type": "forbiddenEgress"}, r"constraints\[0\].type"),
        ({"to": "package:@a/*"}, "no wildcard"),
        ({"type": "forbiddenPattern", "pattern": "(a+)+"}, "no repeated group"),
        ({"type": "forbiddenPattern", "pattern": "(?P<n>a)"}, "Python's"),
        ({"type": "forbiddenPattern", "pattern": "😀" * 257}, "at most 512"),
    ],
)
def test_mistakes_in_a_blueprint(fields, message):
    with pytest.raises(InputError, match=message):
        rules_of(blueprint(forbid("a", "package:pg") | fields))
