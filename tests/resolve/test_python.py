import pytest

from driftgate.languages.resolver import language_resolver
from tests.support.layouts import targets_of, tree_of

SHOP = ("shop/__init__.py", "shop/infra/__init__.py", "shop/infra/db.py", "shop/domain/calc/json.py")
TAX = "shop/domain/calc/tax.py"


def resolver_of(paths, **files):
    return language_resolver(tree_of(dict.fromkeys(paths, "") | files))


@pytest.mark.parametrize("root", ["", "src/", "backend/", "services/api/src/"])
@pytest.mark.parametrize(
    ("specifier", "names", "expected"),
    [
        ("shop.infra.db", (), ["module:{}shop/infra/db.py"]),
        ("shop.infra", ("db", "thing"), ["module:{}shop/infra/db.py", "module:{}shop/infra/__init__.py"]),
        ("shop", ("infra",), ["module:{}shop/infra/__init__.py"]),
        ("...infra.db", ("*",), ["module:{}shop/infra/db.py"]),
        (".", ("json",), ["module:{}shop/domain/calc/json.py"]),
        ("shop", ("domain",), ["missing:{}shop/domain/__init__.py"]),
        ("shop.infra.gone", (), ["missing:{}shop/infra/gone.py", "missing:{}shop/infra/gone/__init__.py"]),
    ],
)
def test_roots_are_found_without_being_named(root, specifier, names, expected):
    resolver = resolver_of(root + path for path in SHOP)
    found = [
        target for target in targets_of(resolver, root + TAX, specifier, *names) if target != "package:shop"
    ]
    assert found == [target.format(root) for target in expected]


@pytest.mark.parametrize("name", ["json", "pg"])
def test_a_sibling_module_does_not_hide_a_package(name):
    assert targets_of(resolver_of([*SHOP, "shop/domain/calc/pg.py"]), TAX, name) == [f"package:{name}"]


def test_with_no_init_file_anywhere_a_sibling_may_be_either():
    resolver = resolver_of(["shop/domain/pg.py", "shop/infra/db.py"])
    assert targets_of(resolver, "shop/domain/a.py", "pg") == ["module:shop/domain/pg.py", "package:pg"]
    assert targets_of(resolver, "shop/domain/a.py", "shop.infra", "db") == ["module:shop/infra/db.py"]


def test_a_folder_of_other_files_does_not_hide_a_package():
    assert "package:redis" in targets_of(resolver_of([*SHOP, "redis/redis.conf"]), TAX, "redis", "Redis")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pyproject.toml", '[tool.setuptools.package-dir]\n"" = "code"'),
        ("pyproject.toml", '\ufeff[tool.poetry]\r\npackages = [{include = "shop", from = "code"}]'),
        ("pyproject.toml", '[tool.hatch.build.targets.wheel]\npackages = ["code/shop"]'),
        ("pyproject.toml", '[tool.pytest.ini_options]\npythonpath = ["code"]'),
        ("setup.cfg", "[options]\npackage_dir =\n    =code"),
    ],
)
def test_a_root_that_the_project_declares(name, text):
    resolver = resolver_of((f"code/{path}" for path in SHOP), **{name: text})
    assert targets_of(resolver, "tests/test_a.py", "shop.infra.db") == ["module:code/shop/infra/db.py"]


def test_a_root_with_a_usual_name_needs_no_declaring():
    resolver = resolver_of(f"python/{path}" for path in SHOP)
    assert targets_of(resolver, "tests/test_a.py", "shop.infra.db")[0] == "module:python/shop/infra/db.py"


def test_a_namespace_package_spans_the_projects_of_a_monorepo():
    paths = ["libs/a/pyproject.toml", "libs/a/src/acme/a.py", "libs/b/setup.py", "libs/b/src/acme/b.py"]
    assert targets_of(resolver_of(paths), paths[1], "acme.b")[0] == "module:libs/b/src/acme/b.py"


def test_climbing_out_of_the_repository_is_unresolved():
    assert targets_of(resolver_of(SHOP), TAX, ".....x", "y") == ["unresolved:.....x"]


@pytest.mark.parametrize(
    ("prefix", "expected"),
    [
        ("", ["path-prefix:", "package-prefix:"]),
        ("shop.infra.", ["path-prefix:shop/infra/", "package:shop"]),
        ("...infra.d", ["path-prefix:shop/infra/d"]),
        ("django.db.", ["package:django"]),
        ("sh", ["package-prefix:sh", "path-prefix:sh"]),
    ],
)
def test_a_computed_import_reaches_what_its_prefix_allows(prefix, expected):
    assert targets_of(resolver_of(SHOP), TAX, prefix, computed=True) == expected
