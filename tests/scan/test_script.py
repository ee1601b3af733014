import pytest

from driftgate.errors import SourceError
from tests.support.languages import scan


def specifiers(code, dialect="language", name="a.ts", **options):
    return [str(found) for found in scan(name, code.encode(), dialect, **options)]


@pytest.mark.parametrize("dialect", ["bce", "language"])
@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("a.ts", 'import type {Row} from "pg"'),
        ("a.ts", 'export * as Store from "pg"'),
        ("a.ts", "type T = import('pg').Pool"),
        ("a.ts", "import p = require('pg')"),
        ("a.ts", "require.resolve(`pg`)"),
        ("a.ts", "/** @import {P} from 'pg' */ let x"),
        ("a.ts", 'interface Box<in out T>{v:T}\nimport "pg"'),
        ("a.ts", 'if(x) /`/.test(y);\nimport "pg";\nconst t=`a`'),
        ("a.ts", "const n = <number>x / 2; import('pg'); const m = y / 3"),
        ("a.ts", "import 'pg'\n/'/.test(x)"),
        ("a.ts", "// ends here\u2028import 'pg'"),
        ("a.ts", r"requ\u0069re('\x70g')"),
        ("a.tsx", 'const a=<p>see http://x.test</p>; const l=()=>import("pg")'),
        ("a.tsx", "type F = <T>(a: T) => T; const a = <T>(it's)</T>; import('pg')"),
        ("a.js", "function f<T: Object>(a: ?T) {}\nconst g = <T: Object>(a: T) => require('pg')"),
    ],
)
def test_an_import_is_found(name, code, dialect):
    assert specifiers(code, dialect, name) == ["pg"]


@pytest.mark.parametrize("dialect", ["bce", "language"])
@pytest.mark.parametrize(
    "code",
    [
        'const a=<p>copied from "pg"</p>',
        'const a=<p title="import(\'pg\')">import "pg"</p>',
        "/** @type {import('pg').P} */ let x",
        "// import 'pg'\n/* require('pg') */ `import 'pg'`; /import('pg')/",
        "loader.require('pg'); loader?.import('pg'); const o = { import: 'pg' }",
        "class A { require(name) {} import(name: string): void }",
        "declare module 'pg' {}",
        "",
    ],
)
def test_a_lookalike_is_no_import(code, dialect):
    assert specifiers(code, dialect, "a.tsx") == []


@pytest.mark.parametrize(
    "code",
    [
        "function f(require){require('pg')}",
        "const require = createRequire(import.meta.url); require('pg')",
        "declare const require: any; require.resolve('pg')",
        '/// <reference types="pg" />',
        "module.require('pg')",
        "module?.require('pg')",
        "require.main.require('pg')",
        "globalThis.require('pg')",
        "new require('pg')",
        "createRequire(import.meta.url)('pg')",
        "const load: NodeRequire = module.createRequire(url); other.load('no'); load.resolve('pg')",
        "import.defer('pg')",
        "declare module 'x' { import { P } from 'pg' }",
    ],
)
def test_the_language_counts_what_bce_does_not(code):
    assert (specifiers(code, "bce"), specifiers(code)) == ([], ["pg"])


def test_bce_notices_a_bound_require_in_javascript_only_with_a_tsconfig():
    code = "function f(require) { require('own') }\nrequire('pg')"
    assert specifiers(code, "bce", "a.js") == ["own", "pg"]
    assert specifiers(code, "bce", "a.js", has_tsconfig=True) == ["pg"]


@pytest.mark.parametrize("code", ["/** @type {import('pg').P} */ let x", "/** @type import('pg').P */ let x"])
def test_javascript_takes_its_types_from_comments(code):
    assert (specifiers(code, "bce", "a.js"), specifiers(code, name="a.js")) == ([], ["pg"])


def test_bce_collects_by_kind_and_the_language_by_position():
    lines = [
        "require('call')",
        "type T = import('type').T",
        "/** @import {A} from 'jsdoc' */",
        "import e = require('equals')",
        "export * from 'export'",
        "import 'import'",
    ]
    code = "\n".join(lines).encode()
    assert [found.line for found in scan("a.ts", code, "bce")] == [6, 5, 4, 3, 2, 1]
    assert [found.line for found in scan("a.ts", code, "language")] == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize(
    ("argument", "expected"),
    [
        ("`../infra/${n}`", "../infra/<computed>"),
        ("'../infra/' + n + '.js'", "../infra/<computed>"),
        ("'../' + `infra/${a ? b : c}`", "../infra/<computed>"),
        ("'./a/' + f(x || y), { with: {} }", "./a/<computed>"),
        ("'p' + 'g'", "pg"),
        ("'pg' as string", "pg"),
        ("name", "<computed>"),
        ("`./a/${x}/../../infra/db`", "<computed>"),
        ("'./a/' + x + '/../../infra/db'", "<computed>"),
        ("`../../a/${f(...x)}`", "../../a/<computed>"),
        ("'./a/' + x ? 'pg' : y", "<computed>"),
        ("'./a/' && name", "<computed>"),
        ("'./a/'.replace('a', x)", "<computed>"),
        ("`./a/${x}`.slice(4)", "<computed>"),
    ],
)
def test_a_computed_import_keeps_only_what_is_certain(argument, expected):
    assert specifiers(f"import({argument})") == [expected]
    assert specifiers(f"import({argument})", "bce") == ["<computed>"]


@pytest.mark.parametrize(
    "code",
    [
        "import(name)\n{ other() }",
        "x = a ? import(name) : b",
        "x = [a, require(name)]",
        "import(...names)",
        "switch (a) { case require(name): {} }",
        "class A extends require(name) {}",
    ],
)
def test_a_computed_import_is_not_taken_for_a_method(code):
    assert specifiers(code) == ["<computed>"]


@pytest.mark.parametrize("dialect", ["bce", "language"])
@pytest.mark.parametrize(
    ("broken", "problem"),
    [
        ("const t = `a", "unterminated template literal"),
        ("const t = `a${b", "unterminated template literal"),
        ("const s = 'a", "unterminated string"),
        ("/* note", "unterminated comment"),
        ("const e = <p>a > b</p>", "JSX that does not parse"),
        ("const e = <p>{'a}</p>", "unterminated string"),
    ],
)
def test_what_could_hide_an_import_is_refused_with_its_line(broken, problem, dialect):
    with pytest.raises(SourceError, match=f"^src/a.tsx:2: {problem}"):
        specifiers(f'import "a"\n{broken}\nimport "pg"\n', dialect, "src/a.tsx")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_every_way_of_saving_gives_the_same_imports(encoding, line_end):
    code = "import 'a' // año\nconst s = 'x\\\ny'\nimport {\n b } from 'b'\n".replace("\n", line_end)
    assert [found[:2] for found in scan("a.ts", code.encode(encoding), "language")] == [("a", 1), ("b", 4)]


@pytest.mark.parametrize(
    "code",
    [
        "const = 1",
        "const a = ;",
        "const f = () => ;",
        "f(a +)",
        "f(, a)",
        "a.;",
        "function f( {",
        "let a = (1];",
        "}",
        "cosnt a = 1",
        "const a = <p>x</p>",
    ],
)
def test_bce_refuses_a_syntax_error_that_hides_no_import(code):
    code = f"import 'pg'\n{code}"
    with pytest.raises(SourceError, match=r"a\.ts:2: syntax error"):
        specifiers(code, "bce")
    assert specifiers(code) == ["pg"]


@pytest.mark.parametrize(
    "code",
    [
        "class A {\nconst = 1\n@a.b c = 1.;\n}",
        "a++; b--; switch (a) { default: }",
        "let a: Array<b>= [, ,]",
        "if (a) {}\n/ [)]/.lastMatch",
    ],
)
def test_bce_takes_odd_syntax_that_is_valid(code):
    assert specifiers(f"import 'pg'\n{code}", "bce") == ["pg"]


@pytest.mark.parametrize(
    "code",
    [
        '(require)("pg")',
        'x = ((require)) /* c */ ("pg")',
        '(0, require)("pg")',
        'return (require as any)("pg")',
        'if (x) (<any>require)("pg")',
        'require!("pg")',
        '(require.resolve)("pg")',
        '(module.require)?.("pg")',
        'require.call(null, "pg")',
    ],
)
def test_require_is_seen_through_what_leaves_it_as_it_is(code):
    assert specifiers(code) == ["pg"]


@pytest.mark.parametrize(
    "code", ['wrap(require)("pg")', 'if (require) ("pg")', "f((require) => 1)", '(a.require)("pg")']
)
def test_other_parentheses_around_require_call_nothing(code):
    assert specifiers(code) == []
