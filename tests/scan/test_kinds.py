"""What an import says of itself: its kinds and the names that it takes."""

import ast
import sysconfig
import warnings
from pathlib import Path

import pytest

from tests.support.languages import scan


@pytest.mark.parametrize("before", ["", "f();"], ids=["first", "later"])
@pytest.mark.parametrize(
    ("code", "names", "kinds"),
    [
        ("import 'm';", "", ""),
        ("import a, { b as c, type D } from 'm';", "default b D", ""),
        ("import * as a from 'm';", "*", ""),
        ("import type from 'm';", "default", ""),
        ("import { type } from 'm';", "type", ""),
        ("import type A from 'm';", "default", "type-only"),
        ("import { type A, type B as C } from 'm';", "A B", "type-only"),
        ("import type{/* a */A}from'm'", "A", "type-only"),
        ("import type A = require('m')", "*", "type-only"),
        ("export * as a from 'm';", "*", "re-export"),
        ("export type { A } from 'm';", "A", "type-only re-export"),
        ("import a from './a.css';", "default", "asset"),
        ("import a from './a.ts?raw';", "default", "asset"),
        ("let a: import('m').A", "", "type-only import-type"),
        ("/** @import {A} from 'm' */", "", "type-only mention"),
        ("require.resolve('m')", "", "require mention"),
        ("vi.importActual('m')", "", "dynamic mention"),
        ("await import('m')", "", "dynamic"),
        ("try { if (a(b)) { x = { a: require('m') } } } catch {}", "", "require"),
        ("const f = () => 1\nconst m = require('m')", "", "require"),
        ("f(() => 1, require('m'))", "", "require"),
        ("function f() {}\nrequire('m')", "", "require"),
        ("function f(a = g()): T { if (a) { require('m') } }", "", "require in-function"),
        ("class A { get b() { return require('m') } }", "", "require in-function"),
        ("lazy(() => import('m'))", "", "dynamic in-function"),
        ("f = () => ({ a: 1, b: require('m') })", "", "require in-function"),
    ],
)
def test_a_script(before, code, names, kinds):
    [imp] = scan("a.ts", (before + code).encode())
    assert (" ".join(imp.names), " ".join(imp.kinds)) == (names, kinds)


@pytest.mark.parametrize(("name", "code"), [("a.d.ts", "import {A} from 'm'"), ("a.pyi", "import m")])
def test_a_file_of_types_imports_only_types(name, code):
    assert scan(name, code.encode())[0].kinds == ("type-only",)


@pytest.mark.parametrize(
    ("code", "kinds"),
    [
        ("if typing.TYPE_CHECKING: import m", "type-only"),
        ("if TYPE_CHECKING:\n    x = [\n1]\n# a\n    '''\na\n'''\n    import m", "type-only"),
        ("if TYPE_CHECKING:\n    pass\nelse:\n    import m", ""),
        ("if not TYPE_CHECKING:\n    import m", ""),
        ("if not TYPE_CHECKING:\n    pass\nelse:\n    import m", "type-only"),
        ("if not TYPE_CHECKING:\n    pass\nelse:\n    pass\nimport m", ""),
        ("if _TYPE_CHECKING:\n    import m", "type-only"),
        ("if TYPE_CHECKING or a:\n    import m", ""),
        ("async def f(\n    a,\n) -> A:\n\tif TYPE_CHECKING:\n\t\timport m", "type-only in-function"),
        ("class A:\n    def f(self): pass\n    import m", ""),
        ("def f():\n    return __import__('m')", "dynamic in-function"),
    ],
)
def test_python(code, kinds):
    [imp] = scan("a.py", code.encode())
    assert " ".join(imp.kinds) == kinds


def test_imports_in_functions_are_those_that_pythons_parser_finds_there():
    count = 0
    for file in sorted(Path(sysconfig.get_path("stdlib")).glob("[a-m]*.py")):
        with warnings.catch_warnings(action="ignore"):
            nodes = ast.walk(ast.parse(file.read_bytes()))
        functions = [node for node in nodes if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)]
        for imp in scan(file.name, file.read_bytes()):
            is_inside = any(each.lineno <= imp.line <= each.end_lineno for each in functions)
            assert ("in-function" in imp.kinds) == is_inside, (file, imp)
            count += is_inside
    assert count > 100
