"""Each kind of rule beyond forbidden imports, layers and cycles of files, and the keys that they share."""

import pytest

from driftgate.errors import InputError
from tests.support.blueprints import added, findings, places, rules_of, violations

FEATURES = {f"src/features/{name}/{file}.ts": "" for name in ("cart", "user") for file in ("index", "model")}
FEATURES |= {"src/features/user/index.ts": "export * from './model'", "src/lib/util.ts": "", "src/app.ts": ""}
CART = "src/features/cart/model.ts"


def rule(*lines):
    return "\n".join(['[[rule]]\nid = "r"', *lines, ""])


def offending_lines(rules, lines, path=CART, files=FEATURES):
    found = violations(rules, files | {path: "\n".join(lines)})
    assert {each.path for each in found} <= {path}
    return [lines[each.line - 1] for each in found]


OWN, SIBLING, SIBLING_INDEX = "import './index'", "import '../user/model'", "import '../user'"
LIB, APP, PACKAGE, BUILTIN = (
    "import '../../lib/util'",
    "import '../../app'",
    "import 'pg'",
    "import 'node:fs'",
)
IMPORTS = [OWN, SIBLING, SIBLING_INDEX, LIB, APP, PACKAGE, BUILTIN]
EACH = "in = 'src/features/<feature>/**'"


@pytest.mark.parametrize(
    ("lines", "offending"),
    [
        (["independent = 'src/features/<name>/**'"], [SIBLING, SIBLING_INDEX]),
        (["independent = 'src/features/<name>/**'", "allow_imports = '**/index.ts'"], [SIBLING]),
        (["independent = ['src/features/cart/**', ['src/lib/**', 'src/app.ts']]"], [LIB, APP]),
        (
            [EACH, "forbid_imports = 'src/features/**'", "allow_imports = 'src/features/<feature>/**'"],
            [SIBLING, SIBLING_INDEX],
        ),
        (
            ["in = 're:^src/features/(?<f>[a-z]+)/'", "forbid_imports = ['re:^src/features/(?!<f>/)']"],
            [SIBLING, SIBLING_INDEX],
        ),
        (
            [EACH, "forbid_imports = ['src/**', '!src/features/<feature>/**', '!**/index.ts']"],
            [SIBLING, LIB, APP],
        ),
        ([EACH, "only_imports = ['src/lib/**', 'src/features/*/index.ts']"], [SIBLING, APP]),
        ([EACH, "only_imports = []"], [SIBLING, SIBLING_INDEX, LIB, APP]),
        ([EACH, "only_packages = []"], [PACKAGE]),
        ([EACH, "only_packages = 'pg'"], []),
        ([EACH, "entry_points = 'src/features/*/index.ts'"], [SIBLING]),
        (["in = 'src/lib/**'", "only_importable_by = 'src/app.ts'"], [LIB]),
        (["in = 'src/lib/**'", "only_importable_by = 'src/features/**'"], []),
        (
            ["layers = ['src/app.ts', { independent = 'src/features/<f>/**' }, 'src/lib/**']"],
            [SIBLING, SIBLING_INDEX, APP],
        ),
        (["forbid_specifiers = '../../**'"], [LIB, APP]),
        ([EACH, "forbid_imports = 'src/lib/**'", "allow_specifiers = '../../lib/*'"], []),
        (
            [
                "in = '**/cart/**'",
                "only_imports = []",
                f"allow_edges = [{{ from = '{CART}', to = 'src/features/**' }}]",
            ],
            [LIB, APP],
        ),
        (
            [
                "in = '**/cart/**'",
                "only_packages = []",
                "allow_edges = [{ from = '**/index.ts', to_packages = 'pg' }]",
            ],
            [PACKAGE],
        ),
        (
            [
                "in = '**/cart/**'",
                "only_packages = []",
                "allow_edges = [{ from = '**/model.ts', to_packages = 'pg' }]",
            ],
            [],
        ),
    ],
)
def test_what_a_feature_may_import(lines, offending):
    assert offending_lines(rule(*lines), IMPORTS) == offending


def test_a_violation_names_the_allowed_route():
    [found] = violations(rule(EACH, "entry_points = '**/index.ts'"), FEATURES | {CART: SIBLING})
    assert found.message.startswith('imports "../user/model" (src/features/user/model.ts), which is private.')
    assert found.message.endswith("Import it through src/features/user/index.ts.")


def test_layers_repeat_in_each_container_follow_chains_and_cover_every_file():
    layers = "in = 'apps/<app>/**'", "layers = ['apps/<app>/api/**', 'apps/<app>/db/**']"
    files = {
        "apps/a/api/x.ts": "",
        "apps/b/api/x.ts": "",
        "apps/a/db/other.ts": "import '../../b/api/x'",
        "apps/a/db/indirect.ts": "import '../helper'",
        "apps/a/helper.ts": "import './api/x'",
        "apps/b/db/direct.ts": "import '../api/x'",
    }

    def paths(*more):
        return {each.path.rpartition("/")[2] for each in violations(rule(*layers, *more), files)}

    assert paths() == {"direct.ts"}
    assert paths("transitive = true") == {"direct.ts", "indirect.ts"}
    assert paths("exhaustive = true") == {"direct.ts", "helper.ts"}


@pytest.mark.parametrize(
    ("kind", "path", "ignored"),
    [
        ("type-only", "a.ts", "import type {T} from 'pg'"),
        ("dynamic", "a.ts", "import('pg')"),
        ("re-export", "a.ts", "export * from 'pg'"),
        ("type-only", "a.py", "if TYPE_CHECKING: import pg"),
        ("in-function", "a.py", "def f(): import pg"),
    ],
)
def test_a_rule_ignores_a_kind_of_import(kind, path, ignored):
    plain = "import pg" if path.endswith(".py") else "import 'pg'"
    rules = rule("forbid_packages = 'pg'")
    assert offending_lines(rules, [ignored, plain], path) == [ignored, plain]
    assert offending_lines(f"{rules}ignore_kinds = '{kind}'", [ignored, plain], path) == [plain]


TANGLE = {"a/one.ts": "import '../b/one'", "b/one.ts": "", "b/two.ts": "import '../a/two'", "a/two.ts": ""}


@pytest.mark.parametrize("between", ["'folders'", "'packages'", "'<top>/**'", "['a/**', 'b/**']"])
def test_cycles_between_groups(between):
    rules, files = (
        rule(f"forbid_cycles = {between}"),
        TANGLE | {f"{each}/package.json": "{}" for each in "ab"},
    )
    assert violations(rule("forbid_cycles = true"), files) == []
    assert places(violations(rules, files)) == [("a/one.ts", 1), ("b/two.ts", 1)]
    assert places(added(rules, files | {"b/two.ts": ""}, {"b/two.ts": TANGLE["b/two.ts"]}))[0] == (
        "b/two.ts",
        1,
    )
    # The two already depend on each other, and one more import between them changes nothing.
    assert added(rules, files, {"a/three.ts": "import '../b/two'"}) == []


def test_a_folders_own_index_is_not_one_of_its_siblings():
    files = {"p/__init__.py": "from .a import x", "p/a.py": "from p import y"}
    assert violations(rule("forbid_cycles = 'folders'"), files) == []


def test_an_allowed_edge_breaks_a_cycle():
    files = {"a.ts": "import './b'", "b.ts": "import './a'"}
    assert (
        violations(rule("forbid_cycles = true", "allow_edges = [{ from = 'a.ts', to = 'b.ts' }]"), files)
        == []
    )


def test_required_imports():
    files = {
        "auth.ts": "",
        "via.ts": "import './auth'",
        "h/a.ts": "import '../auth'",
        "h/b.ts": "import '../via'",
        "h/c.ts": "",
    }
    rules = rule("in = 'h/**'", "require_imports = 'auth.ts'")
    assert places(violations(rules, files)) == [("h/b.ts", 1), ("h/c.ts", 1)]
    assert places(violations(rules + "transitive = true", files)) == [("h/c.ts", 1)]
    assert places(added(rules + "transitive = true", files, {"via.ts": ""})) == [("h/b.ts", 1)]


def test_files_that_nothing_uses():
    files = {"main.ts": "import './used'", "used.ts": "", "dead.ts": "import './used'", "alone.ts": ""}
    assert places(violations(rule("forbid_orphans = true"), files)) == [("alone.ts", 1)]
    assert places(violations(rule("reachable_from = 'main.ts'"), files)) == [("alone.ts", 1), ("dead.ts", 1)]
    assert places(added(rule("reachable_from = 'main.ts'"), files, {"main.ts": ""})) == [("used.ts", 1)]


def test_dependencies_must_be_declared_for_run_time():
    manifest = {"package.json": '{"dependencies": {"pg": "8"}, "devDependencies": {"vitest": "3"}}'}
    lines = [PACKAGE, "import 'vitest'", "import 'left-pad'", BUILTIN, "import './nowhere'"]
    assert (
        offending_lines(rule("forbid_dependencies = ['dev', 'undeclared']"), lines, "a.ts", manifest)
        == lines[1:3]
    )
    assert offending_lines(rule("forbid_unresolved = true"), lines, "a.ts", manifest) == lines[4:]
    removal = {"package.json": "{}"}
    assert places(
        added(rule("forbid_dependencies = 'undeclared'"), manifest | {"a.ts": PACKAGE}, removal)
    ) == [("a.ts", 1)]


def test_forbidden_and_misnamed_files():
    files = dict.fromkeys(["src/good-name.ts", "src/BadName.ts", "src/old.js", "README.md"], "")
    rules = rule("in = 'src/**'", "forbid_files = '**/*.js'", r"require_name = '^[a-z-]+\.\w+$'")
    assert places(violations(rules, files)) == [("src/BadName.ts", 1), ("src/old.js", 1)]
    assert added(rules, files, {"src/old.js": "edited"}) == []


@pytest.mark.parametrize(
    ("path", "text", "lines"),
    [
        ("a.tsx", "// fetch(url)\nconst s = 'fetch(url)'\nconst a = <p>{fetch(\n  url)}</p>", [3]),
        ("a.py", "prefetch(url)\nfetch(url, timeout=1)", [2]),
        ("a.rs", "fn main() {\n  fetch(url);\n}", [2]),
        ("a.vue", "<template>fetch(x)</template>\n<script lang='ts'>\nfetch(url)\n</script>", [3]),
        ("a.ts", "\ufeffconst a = 1\r\nfetch(url)\r\n", [2]),
        ("a.md", "fetch(url)", []),
    ],
)
def test_code_patterns(path, text, lines):
    assert [each.line for each in violations(rule("forbid_code = 'fetch($$$)'"), {path: text})] == lines


def test_a_code_pattern_counts_each_call_but_not_its_formatting():
    rules, files = rule("forbid_code = 'fetch($$$)'"), {"a.ts": "fetch('a', b)\n"}
    assert added(rules, files, {"a.ts": '\nfetch(\n  "a",\n  b,\n);\n'}) == []
    assert places(added(rules, files, {"a.ts": "fetch('a', b)\nfetch('c')\n"})) == [("a.ts", 2)]


def test_new_code_that_the_parser_cannot_read_is_a_warning():
    rules, broken = rule("forbid_code = 'fetch($$$)'"), "fetch ~~ = = (url"
    assert {each.kind for each in added(rules, {"a.ts": ""}, {"a.ts": broken})} == {"unverified"}
    assert added(rules, {"a.ts": broken}, {"a.ts": f"// a note\n{broken}"}) == []


@pytest.mark.parametrize("pattern", ["'fetch($$$'", "{ patern = 'a' }", "{ kind = 'no_such_kind' }"])
def test_a_code_pattern_that_could_never_match_is_refused(pattern):
    with pytest.raises(InputError, match="forbid_code: ast-grep cannot use it"):
        rules_of(rule(f"forbid_code = {pattern}"))


def test_a_warn_level_rule_and_a_language_that_cannot_be_read_only_warn():
    files = {"a.ts": PACKAGE, "b.go": "", "c.go": ""}
    found = findings(rule("forbid_packages = 'pg'", "level = 'warn'"), files)
    assert [(each.path, each.kind) for each in found] == [("a.ts", "warn"), ("b.go", "unverified")]


def test_the_rule_file_declares_aliases_and_virtual_modules():
    rules = rule("in = 'src/app.ts'", "forbid_imports = 'src/lib/**'")
    files = FEATURES | {"src/app.ts": "import '$tools/util'\nimport '$made/up'"}
    declared = "[resolve]\naliases = { '$tools' = 'src/lib' }\nvirtual = '$made/*'"
    assert [(each.line, each.kind) for each in findings(rules + declared, files)] == [(1, "violation")]
