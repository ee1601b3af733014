"""Calls that load a module, and the files that hold code among other things."""

import json

import pytest

from driftgate.errors import SourceError
from tests.support.languages import scan


def specifiers(name, code):
    return [str(imp) for imp in scan(name, code.encode())]


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("a.ts", "jest.requireActual<typeof x>('m')"),
        ("a.ts", "await vi.importActual(\n  'm',\n)"),
        ("a.test.ts", "jest.mock('m')"),
        ("a.spec.ts", "vi.mock('m', { spy: true })"),
        ("a.test.ts", "vi.mock(import('m'))"),
        ("a.ts", "globalThis.process?.getBuiltinModule?.('m')"),
        ("a.ts", "(window as unknown as { require(a: string): any }).require('m')"),
        ("a.ts", "(<any>global).require('m')"),
        ("a.js", "__non_webpack_require__('m')"),
        ("a.js", "proxyquire('m', {})"),
        ("a.js", "define('own', ['require', 'm'], function () {})"),
        ("a.js", "require(['m'], (m) => m)"),
        ("a.js", "requirejs(['m'])"),
        ("a.py", "from django.urls import include as i, path\npath('', i('m')), i(urls)"),
        ("a.py", "import pkgutil\npkgutil.resolve_name('m:A.b')"),
        ("a.py", "import pytest\npytest.importorskip('m')"),
        ("a.py", "from django.utils import module_loading\nmodule_loading.import_string(dotted_path='m')"),
    ],
)
def test_a_loader_imports_its_argument(name, code):
    calls = [imp for imp in scan(name, code.encode()) if imp.kinds]
    assert [str(imp) for imp in calls] == ["m"]


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("a.test.ts", "vi.mock('m', () => ({}))"),
        (
            "a.test.ts",
            "// jest.mock('m')\n'jest.requireActual(\"m\")'; `import.meta.glob('m')`; import.meta.url",
        ),
        ("a.js", "db.define('user', ['m']); undefine(['m']); f(window).require('m')"),
        ("a.ts", "new URL('https://x.test', import.meta.url); new URL('m', base)"),
        ("a.py", "def include(a): pass\ninclude('m'); import_string('m')"),
    ],
)
def test_what_only_looks_like_a_loader(name, code):
    assert specifiers(name, code) == []


MDX = """---
title: It's
---
import A from 'a'
export { b } from 'b'

# Don't `import c from 'c'`

You can
import 'd' in a sentence.

````md
```js

import 'e'
```
````

{/*

import 'f'
*/}

export const text = `

${await import('g')}`

```mdx-code-block
import H from 'h'
```

<img src={require('i').default} />
"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_mdx_has_imports_only_in_its_code(line_end):
    imports = scan("a.mdx", ("\ufeff" + MDX.replace("\n", line_end)).encode())
    assert [f"{imp}:{imp.line}" for imp in imports] == ["a:4", "b:5", "g:26", "h:29", "i:32"]


def test_mdx_code_that_never_ends_is_refused():
    with pytest.raises(SourceError, match=r"a\.mdx:3: unterminated template"):
        specifiers("a.mdx", "# A\n\nexport const a = `\n\nimport 'm'")


def notebook(*cells, language="python"):
    listed = [{"cell_type": kind, "source": code.splitlines(keepends=True)} for kind, code in cells]
    return json.dumps({"cells": listed, "metadata": {"kernelspec": {"language": language}}}, indent=1)


def test_a_notebooks_imports_are_placed_at_their_lines_in_the_file():
    text = notebook(
        ("markdown", "import no"),
        ("code", "!echo it's\n%time import no\nx = !ls '\nimport a\nprint('é')\nfrom b import c"),
        ("code", "%%bash\nimport no"),
        ("code", "'never runs"),
        ("code", "%%time\nimport d"),
    )
    lines = text.splitlines()
    found = [lines[imp.line - 1].strip(' ",') for imp in scan("a.ipynb", text.encode())]
    assert found == ["import a\\n", "from b import c", "import d"]


def test_a_notebook_that_is_empty_or_in_another_language_has_no_imports():
    assert (
        specifiers("a.ipynb", "")
        == specifiers("a.ipynb", notebook(("code", "import a"), language="julia"))
        == []
    )
