import pytest

from driftgate.languages import why_untied
from tests.support.languages import language_resolver, reached, spelled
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
    found = targets_of(resolver, root + TAX, specifier, *names)
    assert found == [target.format(root) for target in expected]


@pytest.mark.parametrize(("name", "kind"), [("json", "builtin"), ("pg", "package")])
def test_a_sibling_module_does_not_hide_a_package(name, kind):
    assert targets_of(resolver_of([*SHOP, "shop/domain/calc/pg.py"]), TAX, name) == [f"{kind}:{name}"]


def test_with_no_init_file_anywhere_a_sibling_may_be_either():
    resolver = resolver_of(["shop/domain/pg.py", "shop/infra/db.py"], **{"requirements.txt": "pg"})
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
        ("shop.infra.", ["path-prefix:shop/infra/"]),
        ("...infra.d", ["path-prefix:shop/infra/d"]),
        ("django.db.", ["package:django", "package-prefix:django/db/"]),
        ("sh", ["package-prefix:sh", "path-prefix:sh"]),
    ],
)
def test_a_computed_import_reaches_what_its_prefix_allows(prefix, expected):
    assert targets_of(resolver_of(SHOP), TAX, prefix, computed=True) == expected


def one_target(code, **files):
    [target] = reached(tree_of(dict.fromkeys(SHOP, "") | files), TAX, code)
    return target


@pytest.mark.parametrize(
    ("code", "distribution"),
    [
        ("import sqlalchemy.orm", "sqlalchemy"),
        ("import yaml", "pyyaml"),
        ("import psycopg2", "psycopg2-binary"),
        ("from sklearn import svm", "scikit-learn"),
        ("import flask_login", "flask-login"),
        ("from google.cloud import storage", "google-cloud-storage"),
        ("import frobnicate", "python-frobnicate"),
    ],
)
def test_a_package_answers_to_its_distributions_name(code, distribution):
    assert distribution in one_target(code, **{"requirements.txt": "Python_Frobnicate==1"}).aliases


@pytest.mark.parametrize(
    ("module", "declared"),
    [("secretmanager", "runtime"), ("secretmanager_v1beta1", "runtime"), ("spanner", "undeclared")],
)
def test_a_namespaces_distribution_is_known_without_its_hyphens_and_version(module, declared):
    files = {"requirements.txt": "google-cloud-secret-manager"}
    assert one_target(f"from google.cloud import {module}", **files).declared == declared


@pytest.mark.parametrize("name", ["test-requirements.txt", "test-requirements-0.txt", "ci_requirements.in"])
def test_a_folder_of_tests_may_declare_its_own_and_hides_no_installed_package(name):
    files = {
        "pyproject.toml": "[project]\ndependencies = []",
        "tests/redis/test_b.py": "",
        f"tests/{name}": "redis",
    }
    [target] = reached(tree_of(files), "tests/redis/test_a.py", "import redis.exceptions")
    assert (target.kind, target.declared) == ("package", "dev")
    [target] = reached(tree_of(files | {f"tests/{name}": ""}), "tests/redis/test_a.py", "import redis.client")
    assert (target.kind, target.declared) == ("package", "undeclared")


def test_a_package_does_not_answer_to_the_name_of_its_plug_in():
    assert one_target("import redis", **{"requirements.txt": "redis\ndjango-redis"}).aliases == ("redis",)


@pytest.mark.parametrize(
    ("name", "text", "declared"),
    [
        ("pyproject.toml", "[project]\ndependencies = [\"PyYAML[x]>=6; python_version>'3'\"]", "runtime"),
        ("pyproject.toml", '[project.optional-dependencies]\ny = ["pyyaml"]', "optional"),
        ("pyproject.toml", '[dependency-groups]\ndev = ["pyyaml", {include-group = "a"}]', "dev"),
        (
            "pyproject.toml",
            '[project]\ndependencies = ["pyyaml"]\n[dependency-groups]\na = ["pyyaml"]',
            "runtime",
        ),
        ("pyproject.toml", '[tool.poetry.group.test.dependencies]\nPyYAML = "*"', "dev"),
        ("pyproject.toml", '[project]\nname = "shop"', "undeclared"),
        ("pyproject.toml", '[project]\ndynamic = ["dependencies"]', ""),
        ("setup.cfg", "[options]\ninstall_requires =\n  a\n  PyYAML>=6", "runtime"),
        ("setup.cfg", "[options.extras_require]\ny = pyyaml", "optional"),
        ("setup.py", "setup(install_requires=[\n  'a[b]',  # it's\n  'pyyaml>=6'])", "runtime"),
        ("setup.py", "setup(install_requires=read())", ""),
        ("requirements.txt", "\ufeff-r a.txt\r\nPyYAML==6 \\\r\n  --hash=x\r\n", "runtime"),
        ("requirements.txt", "-e git+https://x.test/y.git#egg=PyYAML", "runtime"),
        ("requirements.txt", "# pyyaml\nrich", "undeclared"),
        ("requirements-dev.txt", "pyyaml", "dev"),
        ("requirements/test.in", "pyyaml", "dev"),
        ("Pipfile", '[packages]\npyyaml = "*"', "runtime"),
    ],
)
def test_how_a_package_is_declared(name, text, declared):
    assert one_target("import yaml", **{name: text}).declared == declared


@pytest.mark.parametrize(
    ("code", "kind", "package"),
    [
        ("from ...infra import db", "module", "shop/infra/db"),
        ("from shop.infra.db import pool", "module", "shop/infra/db"),
        ("from django.db import models", "package", "django/db/models"),
        ("from os import path", "builtin", "os/path"),
    ],
)
def test_a_target_has_its_package_path(code, kind, package):
    assert (one_target(code).kind, one_target(code).package) == (kind, package)


@pytest.mark.parametrize(
    ("path", "file"), [("shop.infra.db.Pool", "db.py"), ("shop.infra.Pool", "__init__.py")]
)
def test_a_dotted_path_may_end_in_an_attribute(path, file):
    code = f"from django.utils.module_loading import import_string\nimport_string('{path}')"
    assert reached(tree_of(dict.fromkeys(SHOP, "")), TAX, code)[-1].name == f"shop/infra/{file}"


@pytest.mark.parametrize(
    "code", ["from .b import x", "from . import b", "from acme import b", "import acme.b"]
)
def test_a_shared_namespace_is_crossed_however_it_is_named(code):
    files = {f"libs/{name}/pyproject.toml": f'[project]\nname = "Acme_{name}"' for name in "ab"}
    files |= {f"libs/{name}/src/acme/{name}.py": "" for name in "ab"}
    targets = reached(tree_of(files), "libs/a/src/acme/a.py", code)
    assert spelled(targets) == ["module:libs/b/src/acme/b.py"]
    assert targets[0].aliases == (() if code.startswith("from .") else ("acme-b",))


def test_a_package_does_not_import_itself():
    assert reached(tree_of(dict.fromkeys(SHOP, "")), "shop/__init__.py", "from . import version") == []


def test_the_rule_file_declares_aliases_and_virtual_modules():
    tree, settings = tree_of({"x/y/db.py": ""}), {"aliases": (("store", "x/y"),), "virtual": ("made.*",)}
    found = reached(tree, "a.py", "import store.db, made.up", **settings)
    assert spelled(found) == ["module:x/y/db.py", "virtual:made.up"]


@pytest.mark.parametrize(
    ("name", "governed", "is_tied"),
    [
        *((name, ["a.py"], True) for name in ("flask", "Django", "PyYAML", "scikit-learn", "django.db")),
        ("made-up-thing", ["a.py", "b.txt"], False),
        ("made-up-thing", ["a.py", "b.ts"], True),
        ("two words", ["b.ts"], False),
    ],
)
def test_a_name_that_no_import_may_have_is_explained(name, governed, is_tied):
    assert (why_untied(name, governed) == "") == is_tied
