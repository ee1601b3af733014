"""Only what a change adds is reported."""

import pytest

from driftgate.rules.analysis import Analysis
from driftgate.trees.changed import ChangedTree
from driftgate.trees.memory import MemoryTree
from tests.support.blueprints import added, encoded, places, rules_of

PURE = """
[[rule]]
id = "pure"
in = ["src/domain/**"]
forbid_imports = ["src/infra/**"]
forbid_packages = ["pg"]
"""
ENV = """
[[rule]]
id = "env"
in = ["src/**"]
except = ["src/config/**"]
forbid_pattern = 'process\\.env'
"""
LAYERS = '[[rule]]\nid = "layers"\nlayers = ["src/infra/**", "src/domain/**"]\n'
CYCLES = '[[rule]]\nid = "acyclic"\nin = ["src/**"]\nforbid_cycles = true\n'
REACH = PURE + "transitive = true\n"
OLD, CLEAN, SHARED = "src/domain/old.ts", "src/domain/clean.ts", "src/shared/s.ts"
DEBT = "import {db} from '../infra/db'\nconst a = process.env.A\n"
FILES = {
    OLD: DEBT,
    CLEAN: "import '../shared/s'\n",
    SHARED: "",
    "src/infra/db.ts": "",
    "src/infra/mail.ts": "",
    "src/config/env.ts": "process.env.PORT\n",
}
EVERY = PURE + ENV + LAYERS + CYCLES + REACH.replace('"pure"', '"reach"')


def moved(old, new, files=FILES, edit=lambda text: text):
    """A change that renames a file or a folder, and its renames."""
    renames = {path.replace(old, new): path for path in files if path.startswith(old)}
    change = dict.fromkeys(renames.values()) | {path: edit(files[origin]) for path, origin in renames.items()}
    return change, renames


@pytest.mark.parametrize(
    "text",
    [
        "\n\n" + DEBT,
        "  const a = process.env.A\r\nimport {db, more} from '../infra/db.js'\r\n",
        "",
        DEBT + "import type {Row} from '../infra/db'",
        'import { db } from "../infra/db";\nconst a =\n  process.env.A;\n',
    ],
)
def test_moved_split_reformatted_and_removed_lines_add_nothing(text):
    assert added(EVERY, FILES, {OLD: text}) == []


@pytest.mark.parametrize(
    ("rules", "text", "line"),
    [
        (PURE, DEBT.replace("/db", "/mail"), 1),
        (ENV, "const a = process.env.A\n\n" + DEBT, 1),
        (ENV, DEBT.replace("env.A", "env.SECRET"), 2),
    ],
)
def test_a_second_or_another_offence_is_added_at_its_own_line(rules, text, line):
    assert places(added(rules, FILES, {OLD: text})) == [(OLD, line)]


def test_one_more_module_in_a_python_import_is_added():
    files = {"src/domain/a.py": "from infra import db", "src/infra/db.py": "", "src/infra/mail.py": ""}
    [violation] = added(PURE, files, {"src/domain/a.py": "from infra import mail, db"})
    assert violation.target == "src/infra/mail.py"


def test_renaming_an_offender_or_its_target_adds_nothing():
    assert added(EVERY, FILES, *moved(OLD, "src/domain/new.ts")) == []
    change, renames = moved("src/infra/db.ts", "src/infra/store.ts")
    assert added(EVERY, FILES, change | {OLD: DEBT.replace("/db", "/store")}, renames) == []


def test_renaming_a_file_in_a_cycle_adds_nothing():
    files = {"src/a.ts": "import './b'", "src/b.ts": "import './c'", "src/c.ts": "import './a'"}
    change, renames = moved("src/b.ts", "src/z.ts", files)
    assert added(CYCLES, files, change | {"src/a.ts": "import './z'"}, renames) == []


def test_a_copy_is_new():
    assert places(added(PURE, FILES, {"src/domain/copy.ts": DEBT})) == [("src/domain/copy.ts", 1)]


@pytest.mark.parametrize("rules", [PURE, LAYERS, REACH])
def test_a_moved_file_is_judged_where_it_lands(rules):
    change = moved(CLEAN, "src/infra/clean.ts", edit=lambda text: text + "import './db'")
    assert added(rules, FILES, *change) == []


def test_a_file_moved_under_a_rule_is_judged_by_it():
    assert places(added(ENV, FILES, *moved("src/config/env.ts", "src/shared/env.ts"))) == [
        ("src/shared/env.ts", 1)
    ]


@pytest.mark.parametrize("side", ["base", "change"])
@pytest.mark.parametrize(("old", "new"), [("domain", "core"), ("infra", "adapters"), ("config", "settings")])
def test_a_folder_renamed_with_its_rule(old, new, side):
    rules = EVERY.replace(f"src/{old}", f"src/{new}") if side == "change" else EVERY
    change, renames = moved(f"src/{old}/", f"src/{new}/")
    change[OLD.replace(old, new)] = DEBT.replace(old, new)
    assert added(rules, FILES, change, renames, True) == []

    fresh = "src/domain/fresh.ts".replace(old, new)
    change[fresh] = "import '../infra/mail'".replace(old, new)
    found = added(rules, FILES, change, renames, True)
    assert [(each.path, each.rule) for each in found] == [
        (fresh, rule) for rule in ("layers", "pure", "reach")
    ]


def test_rules_on_folders_inside_a_renamed_folder_follow_it():
    change, renames = moved("src/", "lib/")
    assert added(EVERY, FILES, change, renames, True) == []
    assert places(added(PURE, FILES, change | {"lib/domain/n.ts": DEBT}, renames, True)) == [
        ("lib/domain/n.ts", 1)
    ]


def test_a_rewritten_file_goes_with_its_folder():
    change, renames = moved("src/domain/", "src/core/")
    del renames["src/core/old.ts"]
    assert added(EVERY, FILES, change, renames, True) == []


def test_a_file_that_a_rule_names_is_followed():
    rules = ENV.replace("src/config/**", "src/config/env.ts")
    assert added(rules, FILES, *moved("src/config/env.ts", "src/config/vars.ts"), True) == []


def test_moving_a_helper_out_of_a_forbidden_folder_frees_it():
    change, renames = moved("src/infra/mail.ts", "src/shared/mail.ts")
    assert added(EVERY, FILES, change | {CLEAN: "import '../shared/mail'"}, renames) == []


def tsconfig(*targets, key="@x/*"):
    return {
        "tsconfig.json": f'{{"compilerOptions": {{"paths": {{"{key}": {list(targets)}}}}}}}'.replace("'", '"')
    }


SHADOW = {"src/shared/db.ts": "", CLEAN: "import '@x/db'"}


@pytest.mark.parametrize(
    ("files", "change"),
    [
        (SHADOW | tsconfig("./src/shared/*"), tsconfig("./src/infra/*")),
        (SHADOW | tsconfig("./src/shared/*", "./src/infra/*"), {"src/shared/db.ts": None}),
        ({CLEAN: "import '@x/s'"} | tsconfig("./src/infra/*", "./src/shared/*"), {"src/infra/s.ts": ""}),
        ({CLEAN: r"import '@x/\x73'"} | tsconfig("./src/infra/*", "./src/shared/*"), {"src/infra/s.ts": ""}),
        (
            {CLEAN: "import 'x'"} | tsconfig("./src/infra/pool", "./src/shared/s", key="x"),
            {"src/infra/pool.ts": ""},
        ),
        (
            {CLEAN: "import '@x/s'"} | tsconfig("./src/infra/pre*", "./src/shared/*"),
            {"src/infra/pres.ts": ""},
        ),
        (
            SHADOW
            | {
                "tsconfig.json": '{"extends": "./base.json"}',
                "base.json": tsconfig("./src/shared/*")["tsconfig.json"],
            },
            {"base.json": tsconfig("./src/infra/*")["tsconfig.json"]},
        ),
    ],
)
def test_a_change_can_add_a_violation_in_a_file_that_it_leaves_alone(files, change):
    assert places(added(PURE, FILES | files, change)) == [(CLEAN, 1)]


def test_creating_or_deleting_a_wrongly_imported_file_adds_nothing():
    assert added(EVERY, FILES, {"src/infra/db.ts": None}) == []
    assert added(EVERY, FILES | {"src/infra/db.ts": None}, {"src/infra/db.ts": ""}) == []


def test_an_ungoverned_file_can_complete_a_chain_or_a_cycle():
    assert places(added(REACH, FILES, {SHARED: "import 'pg'"})) == [(CLEAN, 1)]
    assert places(added(CYCLES, FILES, {SHARED: "import '../domain/clean'"})) == [(SHARED, 1), (CLEAN, 1)]


def test_an_import_that_the_change_removes_closes_no_cycle():
    rules = CYCLES.replace("src/**", "src/a.ts")
    files = {
        "src/a.ts": "import '../lib/c'",
        "lib/b.ts": "import '../lib/c'",
        "lib/c.ts": "import '../src/a'",
    }
    change = {"src/a.ts": "import '../lib/c'\nimport '../lib/b'", "lib/b.ts": ""}
    assert added(rules, files, change) == []
    assert places(added(rules, files, {"src/a.ts": change["src/a.ts"]})) == [("src/a.ts", 2)]


def test_a_change_may_mend_an_unreadable_file_but_not_make_one():
    assert places(added(EVERY, FILES | {CLEAN: "`"}, {CLEAN: ""})) == []
    assert places(added(PURE, FILES | {CLEAN: "`"}, {CLEAN: "import 'pg'"})) == [(CLEAN, 1)]
    assert added(PURE, FILES | {"tsconfig.json": "{ broken"}, {"tsconfig.json": "{}"}) == []
    assert [(each.path, each.kind) for each in added(PURE + LAYERS, FILES, {CLEAN: "`"})] == [
        (CLEAN, "error")
    ]


def test_what_an_earlier_change_broke_is_only_a_warning():
    broken = FILES | {"tsconfig.json": "{ broken"}
    assert [(each.path, each.kind) for each in added(PURE, FILES, broken)] == [("tsconfig.json", "error")]
    assert [(each.path, each.kind) for each in added(PURE, broken, {CLEAN: "import 'x'"})] == [
        (CLEAN, "unverified")
    ]
    assert added(PURE, FILES | {CLEAN: "`"}, {"src/domain/new.ts": ""}) == []


def test_an_unreadable_file_that_no_rule_needs_is_no_error():
    assert added(EVERY, FILES, {"fixtures/broken.ts": "`"}) == []


def test_a_glob_may_match_on_either_side_of_a_change():
    files = {"src/infra/db.ts": ""}
    assert places(added(PURE, files, {OLD: DEBT})) == [(OLD, 1)]
    assert added(PURE, files | {OLD: DEBT}, {OLD: None}) == []
    assert added(PURE, files, {"src/infra/db.ts": "x"}) == []


class CountingTree(MemoryTree):
    def __init__(self, files):
        super().__init__(files)
        self.opened = set()

    def read(self, path):
        self.opened.add(path)
        return super().read(path)


def test_an_edit_reads_only_what_it_can_affect():
    path = CLEAN
    base = CountingTree(encoded(FILES | {f"src/domain/bystander{n}.ts": "" for n in range(50)}))
    change = ChangedTree.of(base, {path: b"import '../shared/s'\nimport '../config/env'"})
    assert Analysis(rules_of(EVERY), base).added(change) == []
    assert base.opened <= {path, SHARED, "src/config/env.ts"}


def test_later_changes_read_nothing_again():
    base = CountingTree(encoded(FILES))
    analysis = Analysis(rules_of(REACH + CYCLES), base)
    analysis.findings()
    base.opened.clear()
    assert analysis.added(ChangedTree.of(base, {SHARED: b"import 'pg'"}))
    assert base.opened == set()
