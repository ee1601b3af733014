"""The Python scanner against Python's own parser."""

import ast
import importlib.util
import random
import sysconfig
import warnings
from collections import Counter
from pathlib import Path

import pytest

from tests.support.languages import scan
from tests.support.python_grammar import generated_python

LOADERS = ("importlib.import_module", "load", "__import__")


def by_parser(source, with_calls):
    with warnings.catch_warnings(action="ignore"):
        module = ast.parse(source)
    found = Counter()
    for node in ast.walk(module):
        if isinstance(node, ast.Import):
            found.update((node.lineno, alias.name, ()) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            names = tuple(alias.name for alias in node.names)
            found[node.lineno, "." * node.level + (node.module or ""), names] += 1
        elif with_calls and isinstance(node, ast.Call) and ast.unparse(node.func) in LOADERS:
            argument = [*node.args, *(keyword.value for keyword in node.keywords)][0]
            found[node.lineno, getattr(argument, "value", ""), ()] += 1
    return found


def by_scanner(source, with_calls):
    imports = scan("a.py", source, "language")
    return Counter((i.line, i.specifier, i.names) for i in imports if with_calls or "dynamic" not in i.kinds)


def folder_of(package):
    if package == "stdlib":
        return Path(sysconfig.get_path("stdlib")).glob("*.py")
    return Path(importlib.util.find_spec(package).origin).parent.rglob("*.py")


@pytest.mark.parametrize("package", ["stdlib", "rich", "jinja2", "_pytest"])
def test_every_import_in_real_packages(package):
    count = 0
    for file in folder_of(package):
        expected = by_parser(file.read_bytes(), with_calls=False)
        assert by_scanner(file.read_bytes(), with_calls=False) == expected, file
        count += expected.total()
    assert count > 200


def test_every_import_in_generated_modules():
    count = 0
    for seed in range(2000):
        source = generated_python(random.Random(seed)).encode()
        expected = by_parser(source, with_calls=True)
        assert by_scanner(source, with_calls=True) == expected, source.decode()
        count += expected.total()
    assert count > 10_000
