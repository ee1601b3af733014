"""`forbid_unresolved` when a Python module is gone, however it was imported."""

import pytest

from tests.support.repos import Repo
from tests.support.shop import check, found, warned

RULES = {"driftgate.toml": '[[rule]]\nid = "r"\nforbid_unresolved = true\n'}
PACKAGE = RULES | {"shop/__init__.py": "NAME = 1\n", "shop/kept.py": "", "shop/gone.py": "x = 1\n"}


def project(*dependencies):
    return {"pyproject.toml": f'[project]\nname = "shop"\ndependencies = {list(dependencies)}\n'}


@pytest.mark.parametrize(
    ("importer", "code"),
    [
        ("shop/a.py", "from . import gone"),
        ("shop/a.py", "from shop import NAME, gone, kept"),
        ("shop/__init__.py", "from . import gone, kept"),
    ],
)
def test_a_module_that_is_taken_from_its_package(tmp_path, importer, code):
    repo = Repo(tmp_path, PACKAGE | {importer: f"{code}\n"})
    check(repo.root, "--all")
    repo.write({"shop/gone.py": None})
    assert found(repo.root) == found(repo.root, "--all") == [f"{importer}:1"]


def test_a_name_that_its_package_loses(tmp_path):
    repo = Repo(tmp_path, PACKAGE | {"main.py": "from shop import NAME\n"})
    repo.write({"shop/__init__.py": ""})
    assert found(repo.root) == found(repo.root, "--all") == ["main.py:1"]


@pytest.mark.parametrize(
    "files",
    [
        {"shop/__init__.py": "from .kept import gone\n"},
        {"shop/__init__.py": "from .kept import *\n"},
        {"shop/__init__.py": "def __getattr__(name): ...\n"},
        {"shop/__init__.py": "globals().update(table)\n"},
        {"shop/gone.pyx": ""},
        {".gitignore": "gone.py\n"},
    ],
)
def test_a_name_that_may_come_from_elsewhere(tmp_path, files):
    repo = Repo(tmp_path, PACKAGE | {"main.py": "from shop import gone, __doc__\n"})
    repo.write(files | {"shop/gone.py": None})
    check(repo.root)
    check(repo.root, "--all")


@pytest.mark.parametrize(
    "files",
    [{"src/shop/shop.py": ""}, project("shop-core"), project("shop-core") | {"src/shop/__init__.py": ""}],
)
def test_neither_a_namesake_nor_a_dependency_stands_in_for_it(tmp_path, files):
    code = "import shop.gone\n" + "import shop.core.parts\n" * ("pyproject.toml" in files)
    repo = Repo(tmp_path, RULES | files | {"src/shop/a.py": code, "src/shop/gone.py": ""})
    assert warned(repo.root, "--all") == []
    repo.write({"src/shop/gone.py": None})
    assert found(repo.root) == found(repo.root, "--all") == ["src/shop/a.py:1"]


def test_a_folder_inside_a_typed_namespace_hides_no_installed_package(tmp_path):
    files = {"shop/py.typed": "", "shop/redis/__init__.py": "", "shop/redis/a.py": "import redis.client\n"}
    assert warned(Repo(tmp_path, RULES | files).root, "--all") == []
