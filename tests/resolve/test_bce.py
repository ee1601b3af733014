import pytest

from driftgate.errors import InputError, SourceError
from driftgate.languages.script.specifiers import NODE_BUILTINS
from tests.support.languages import bce_python_resolver, bce_script_resolver
from tests.support.layouts import targets_of, tree_of

SOURCES = ("index.ts", "x.repo.ts", "db/pool.ts", "types.d.ts", "a.css", "m.mts", "view.tsx", "data.json")
FILES = {f"src/infra/{name}": "" for name in SOURCES} | {
    "package.json": {"name": "shop", "dependencies": {"pg": "8"}},
    "src/app/package.json": {"devDependencies": {"@a/b": "1"}, "imports": {"#db": "./db/pool.js"}},
    "src/app/index.ts": "",
}
LINKS = {"src/app/link.ts": "../infra/db/pool.ts", "src/app/db": "../infra/db", "src/app/out.ts": "/etc/x.ts"}
POOL = "module:src/infra/db/pool.ts"


def resolved(specifier, tsconfig=None, **files):
    tree = tree_of(FILES | {"tsconfig.json": tsconfig or {}} | files, LINKS)
    resolver = bce_script_resolver(tree, None if tsconfig is None else "./tsconfig.json")
    [target] = targets_of(resolver, "src/app/a.ts", specifier)
    return "unresolved" if target.startswith("unresolved") else target


@pytest.mark.parametrize(
    ("specifier", "without_tsconfig", "with_tsconfig"),
    [
        ("node:fs", "builtin:fs", None),
        ("fs/promises", "builtin:fs/promises", None),
        ("https://x.test/a.js", "unresolved", None),
        ("../infra", "module:src/infra/index.ts", None),
        ("../infra/db/pool.js", POOL, None),
        ("../infra/view.js", "module:src/infra/view.tsx", None),
        ("../infra/m.mjs", "module:src/infra/m.mts", None),
        ("./link", POOL, None),
        ("./db/pool", POOL, None),
        ("../infra/gone", "unresolved", None),
        ("../infra/m", "module:src/infra/m.mts", "unresolved"),
        ("../infra/a.css", "module:src/infra/a.css", "unresolved"),
        ("../infra/data.json", "module:src/infra/data.json", "unresolved"),
        ("../infra/x.repo", "unresolved", "module:src/infra/x.repo.ts"),
        ("../infra/types", "unresolved", "module:src/infra/types.d.ts"),
        (".", "unresolved", "module:src/app/index.ts"),
        ("#db", "unresolved", None),
        ("@/infra", "unresolved", None),
        ("pg/lib/x", "package:pg", None),
        ("@a/b/c", "package:@a/b", None),
        ("shop", "package:shop", None),
        ("zod", "unresolved", None),
    ],
)
def test_scripts(specifier, without_tsconfig, with_tsconfig):
    assert resolved(specifier) == without_tsconfig
    assert resolved(specifier, {}) == (with_tsconfig or without_tsconfig)


def test_the_builtins_are_those_of_node_22():
    assert len(NODE_BUILTINS) == 54


def test_a_builtin_comes_before_an_alias_and_an_alias_before_a_package():
    tsconfig = {"compilerOptions": {"paths": {"fs": ["./src/infra"], "*": ["./src/*"]}}}
    assert resolved("fs", tsconfig) == "builtin:fs"
    assert resolved("infra/db/pool", tsconfig) == POOL
    assert resolved("pg", tsconfig) == "unresolved"


def test_package_imports_need_a_newer_resolution():
    assert resolved("#db", {"compilerOptions": {"moduleResolution": "bundler"}}) == POOL


@pytest.mark.parametrize("specifier", ["/etc/x", "C:/x", "../../../x", "./out"])
def test_leaving_the_repository_is_refused(specifier):
    with pytest.raises(SourceError, match=r"^src/app/a\.ts:1: the import"):
        resolved(specifier)


@pytest.mark.parametrize(
    ("tsconfig", "problem"),
    [
        ("{", "not valid JSON"),
        ({"extends": "@tsconfig/node20"}, "must be a relative path"),
        ({"extends": "./gone"}, "not in the repository"),
        ({"extends": "../above.json"}, "not in the repository"),
        ({"extends": "./tsconfig"}, "goes in a circle"),
        ({"compilerOptions": {"paths": {"a": "b"}}}, "list of paths"),
        ({"compilerOptions": {"moduleResolution": "best"}}, "must be one of"),
    ],
)
def test_a_bad_tsconfig_is_refused(tsconfig, problem):
    with pytest.raises(InputError, match=f"^tsconfig.json:1: .*{problem}"):
        resolved("pg", tsconfig)


def test_a_missing_tsconfig_or_a_malformed_manifest_is_refused():
    with pytest.raises(InputError, match="no such tsconfig"):
        bce_script_resolver(tree_of({}), "tsconfig.json")
    with pytest.raises(InputError, match=r"^package\.json:1: not valid JSON"):
        resolved("pg", **{"package.json": "{,}"})


MODULES = ["src/shop/__init__.py", "src/shop/a.py", "src/shop/db/__init__.py", "src/shop/calc/tax.py"]


def python_resolver(scanned=MODULES, roots=("src",)):
    return bce_python_resolver(
        tree_of(dict.fromkeys([*scanned, "src/shop/unscanned.py"], "")), roots, scanned
    )


@pytest.mark.parametrize(
    ("specifier", "names", "expected"),
    [
        ("shop.db", (), ["module:src/shop/db/__init__.py"]),
        ("shop", ("db", "thing"), ["module:src/shop/__init__.py", "module:src/shop/db/__init__.py"]),
        (".db", ("thing",), ["module:src/shop/db/__init__.py"]),
        ("os.path", (), ["package:os"]),
        ("shop.unscanned", (), ["package:shop"]),
        ("shop.calc", (), ["unresolved:shop.calc"]),
        ("shop.calc", ("tax",), ["module:src/shop/calc/tax.py"]),
    ],
)
def test_python(specifier, names, expected):
    assert targets_of(python_resolver(), "src/shop/a.py", specifier, *names) == expected


@pytest.mark.parametrize(
    ("extra", "roots", "problem"),
    [
        ([], ["lib"], "not a folder"),
        (["other.py"], ["src"], "exactly one"),
        ([], ["src", "src/shop"], "exactly one"),
        (["src/shop/A.py"], ["src"], "same module name"),
        (["src/shop/db.py"], ["src"], "same module name"),
        (["src/__init__.py"], ["src"], "cannot itself be a package"),
    ],
)
def test_python_layouts_that_bce_refuses(extra, roots, problem):
    with pytest.raises(InputError, match=problem):
        python_resolver(MODULES + extra, roots)


def test_a_relative_import_above_the_top_package_is_refused():
    with pytest.raises(SourceError, match="above the top package"):
        targets_of(python_resolver(), "src/shop/a.py", "..", "x")
