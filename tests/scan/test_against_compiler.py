"""The script scanner against the TypeScript compiler's parser, in both dialects."""

import random
from collections import Counter

import pytest

from driftgate.errors import SourceError
from driftgate.languages import SCRIPT_SUFFIXES
from tests.support.languages import scan
from tests.support.peers import peer
from tests.support.script_grammar import generated_script
from tests.support.typescript import compiler_imports

LOADERS = ("loader", "glob", "context", "url")
"""The forms that are plain calls to the compiler."""


def as_one_kind(kind):
    """Without a parser, `import("m")` as a type and as a call look alike. Both are edges."""
    return "call" if kind == "import-type" else kind


def agreed_imports(files):
    count = 0
    for (name, text), expected in zip(files, compiler_imports(files), strict=True):
        for dialect in ("bce", "language") if expected["valid"] else ():
            imports = scan(name, text.encode(), dialect, has_tsconfig=True)
            found = Counter(
                (i.line, None if i.computed else i.specifier, as_one_kind(i.form))
                for i in imports
                if i.form not in LOADERS
            )
            wanted = Counter(
                (line, specifier, as_one_kind(kind)) for line, specifier, kind in expected[dialect]
            )
            assert found == wanted, f"{name} in the {dialect} dialect:\n{text[:3000]}"
        count += len(expected["language"]) * expected["valid"]
    return count


@pytest.mark.parametrize(("tree", "at_least"), [("rxjs", 1200), ("ra-ui-materialui", 3900), ("effect", 8800)])
def test_every_import_in_real_trees(tree, at_least):
    paths = (peer("typescript") / "trees" / tree / "src").rglob("*")
    files = [(path.name, path.read_text("utf-8")) for path in paths if path.suffix in SCRIPT_SUFFIXES]
    assert agreed_imports(files) >= at_least


def test_every_import_in_generated_scripts():
    assert agreed_imports([generated_script(random.Random(seed)) for seed in range(3000)]) > 10_000


def test_bce_refuses_a_damaged_file_only_if_the_compiler_does():
    paths = sorted((peer("typescript") / "trees/ra-ui-materialui/src").rglob("*.ts*"))
    chance, refused = random.Random(1), []
    for path in paths:
        text = path.read_text("utf-8")
        start = chance.randrange(len(text) + 1)
        text = text[:start] + text[start + chance.randint(1, 12) :]
        try:
            scan(path.name, text.encode(), "bce")
        except SourceError:
            refused.append((path.name, text))
    assert len(refused) > len(paths) / 4
    assert [
        file for file, found in zip(refused, compiler_imports(refused), strict=True) if found["valid"]
    ] == []
