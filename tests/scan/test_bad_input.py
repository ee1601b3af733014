"""Any bytes get imports or a SourceError. The inputs are so long that quadratic time would not finish."""

import contextlib
import json
import random

import pytest

from driftgate.errors import SourceError
from driftgate.languages.text import MAX_NESTING
from tests.support.grammar import damaged
from tests.support.languages import scan
from tests.support.python_grammar import generated_python
from tests.support.script_grammar import generated_script

PIECES = [*"'\"`/<>{}()[]\\\n;#\0", "/*", "${", "'''", 'f"{', "import ", "require", "\\u{", "</", "\u2028"]


def test_damaged_files_never_crash():
    outcomes = {"read": 0, "refused": 0}
    for seed in range(2500):
        chance = random.Random(seed)
        name, text = generated_script(chance) if seed % 3 else ("a.py", generated_python(chance))
        source = damaged(text, chance, PIECES).encode()[: chance.choice((None, chance.randrange(400)))]
        for dialect in ("bce", "language"):
            try:
                lines = [found.line for found in scan(name, source, dialect, has_tsconfig=True)]
                outcomes["read"] += 1
            except SourceError as error:
                lines = [error.line]
                outcomes["refused"] += 1
            assert all(1 <= line <= len(source) + 1 for line in lines)
    assert min(outcomes.values()) > 500


@pytest.mark.parametrize("name", ["a.ts", "a.tsx", "a.py"])
def test_binary_files_never_crash(name):
    for seed in range(200):
        with contextlib.suppress(SourceError):
            assert scan(name, random.Random(seed).randbytes(500), "language") == []


@pytest.mark.parametrize(
    ("name", "repeated"),
    [
        ("a.ts", "a=(b)/2/c;"),
        ("a.ts", "import {"),
        ("a.ts", "// import 'a'\n"),
        ("a.ts", "x=`${f(a)}`;"),
        ("a.ts", "f(a, require);"),
        ("a.tsx", "type F=<T>(a:T)=>T;"),
        ("a.tsx", "x=<a>it's</a>;"),
        ("a.py", "from."),
        ("a.py", "f'{a}';"),
    ],
)
def test_a_long_minified_file_is_read_to_its_end(name, repeated):
    ending = "\nimport pg" if name == "a.py" else "\n;require('pg')"
    source = (repeated * (300_000 // len(repeated)) + ending).encode()
    dialect = "language" if repeated == "import {" else "bce"  # bce refuses an unclosed brace.
    assert [found.specifier for found in scan(name, source, dialect)] == ["pg"]


@pytest.mark.parametrize(
    ("name", "opening", "closing"),
    [("a.ts", "(", ")/2/"), ("a.ts", "a/[", ""), ("a.ts", "import(", ")"), ("a.py", "__import__(", ")")],
)
def test_what_would_take_more_than_linear_time_is_refused(name, opening, closing):
    with pytest.raises(SourceError, match="too ambiguous or too deeply nested"):
        scan(name, (opening * 50_000 + "a" + closing * 50_000).encode(), "language")


@pytest.mark.parametrize(
    ("name", "opening", "closing"), [("a.ts", "`${", "}`"), ("a.tsx", "<a>{", "}</a>"), ("a.py", "f'{", "}'")]
)
def test_nesting_is_read_up_to_the_limit(name, opening, closing):
    def nested(depth):
        inner = "__import__('pg')" if name == "a.py" else "import('pg')"
        return (opening * depth + inner + closing * depth).encode()

    assert [found.specifier for found in scan(name, nested(MAX_NESTING), "language")] == ["pg"]
    with pytest.raises(SourceError, match=f"more than {MAX_NESTING} deep"):
        scan(name, nested(MAX_NESTING + 1), "language")


def test_elements_and_brackets_nest_without_limit():
    source = "<a>" * 20_000 + "{" + "[" * 20_000 + "import('pg')" + "]" * 20_000 + "}" + "</a>" * 20_000
    assert [found.specifier for found in scan("a.tsx", source.encode(), "language")] == ["pg"]


EMBEDDING_PIECES = [
    *PIECES,
    *(
        "\n\nimport ",
        "\n\nexport ",
        "\n```",
        "{/*",
        "<!--",
        "{require('a')",
        "=>",
        "'a'",
        ",",
        "\ndef f",
        "\n if MYPY:",
    ),
    *(
        "import.meta.glob(",
        "require.context(",
        "new URL(",
        ",import.meta.url)",
        "define([",
        "vi.mock(",
        "import_module(",
    ),
]


@pytest.mark.parametrize("name", ["a.test.js", "a.mdx", "a.py", "a.ipynb"])
def test_scraps_of_loaders_and_markup_never_crash(name):
    read = 0
    for seed in range(1500):
        chance = random.Random(seed)
        text = "".join(chance.choices(EMBEDDING_PIECES, k=chance.randint(1, 8)))
        if name == "a.ipynb":
            cell = {"cell_type": "code", "source": chance.choice((text, [text, 1], None, {}))}
            text = json.dumps({chance.choice(("cells", "worksheets")): chance.choice(([cell], [1], cell))})
        with contextlib.suppress(SourceError):
            assert all(1 <= imp.line <= len(text) for imp in scan(name, text.encode()))
            read += 1
    assert read > 300


@pytest.mark.parametrize(
    ("name", "repeated"),
    [
        ("a.js", "{require('a');"),
        ("a.js", "f(()=>import('a'));"),
        ("a.js", "new URL('a',import.meta.url);"),
        ("a.js", "/* a */"),
        ("a.test.js", "vi.mock('a');"),
        ("a.mdx", "\nimport 'a'\n"),
        ("a.mdx", "<!-- {/* ` "),
        ("a.py", "def f():\n import a\n"),
    ],
)
def test_many_loaders_and_blocks_are_read_to_the_end(name, repeated):
    ending = "\nimport pg" if name == "a.py" else "\n\nimport 'pg'"
    assert scan(name, (repeated * (200_000 // len(repeated)) + ending).encode())[-1].specifier == "pg"
