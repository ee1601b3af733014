import pytest

from driftgate.errors import SourceError
from tests.support.languages import scan


def specifiers(code, dialect="language"):
    return [str(found) for found in scan("a.py", code.encode(), dialect)]


def calls(code, dialect="language"):
    return [str(found) for found in scan("a.py", code.encode(), dialect) if found.form in ("call", "opaque")]


@pytest.mark.parametrize("dialect", ["bce", "language"])
@pytest.mark.parametrize(
    "code",
    [
        "if TYPE_CHECKING:\n    from shop.infra import db",
        "def f():\n    '''import no'''\n    import shop.infra as i",
        "lazy import shop.infra",
        'x = f"{d["#"]} {d[\'"\']}"; import shop.infra',
        'x = t"{\n a # it\'s\n}"\nimport shop.infra',
        'x = f"{f"{f"{1:{"0"}>3}"}"}"; import shop.infra',
    ],
)
def test_an_import_is_found_in_any_version_of_python(code, dialect):
    assert specifiers(code, dialect) == ["shop.infra"]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ('import importlib\nimportlib.import_module("shop.infra.db")', ["shop.infra.db"]),
        ('import importlib.util\nimportlib.import_module("shop" ".infra")', ["shop.infra"]),
        ('import importlib as il\nil.import_module(f"shop.infra.{n}")', ["shop.infra.<computed>"]),
        ('from importlib import import_module as m\nm("shop." + n)', ["shop.<computed>"]),
        ('from importlib import *\nimport_module("shop.%s" % n)', ["shop.<computed>"]),
        ('from .compat import import_module\nimport_module("shop.{}".format(n))', ["shop.<computed>"]),
        ('load = importlib.import_module\nload("shop")', ["shop"]),
        ('(importlib\n .import_module("shop"))', ["shop"]),
        ('importlib.import_module("..infra", "shop.domain")', ["shop.infra"]),
        ('importlib.import_module("..infra", package=__package__)', ["..infra"]),
        ('importlib.import_module("..infra", __name__)', ["..infra", ".infra"]),
        ('importlib.import_module(f"{__package__}.{n}")', [".<computed>"]),
        ('importlib.import_module(".db", somewhere)', ["<computed>"]),
        ('importlib.import_module("shop.a" if x else y)', ["<computed>"]),
        ("importlib.import_module(*arguments)", ["<computed>"]),
        ('builtins.__import__("infra", level=2)', ["..infra"]),
        ("f'{__import__(\"shop\")}'", ["shop"]),
        ('def import_module(name): pass\nself.import_module("no")\n"__import__(no)"', []),
        ('import sys\nsys.path.append("x")\nexec("1")', []),
    ],
)
def test_imports_at_run_time(code, expected):
    assert calls(code) == expected


def test_dunder_import_takes_names_as_from_does():
    [found] = scan("a.py", b'__import__("shop", fromlist=["infra"])', "language")
    assert (found.specifier, found.names) == ("shop", ("infra",))


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ('__import__("a")', ["__import__"]),
        ('from importlib import import_module as m\nm("a")', ["importlib.import_module"]),
        ("exec(code); eval(code)", ["exec", "eval"]),
        ("import sys as s\ns.path.insert(0, x)", ["sys.path.insert"]),
        ("import sys\nsys.meta_path = []\nsys.path_hooks += [x]", ["sys.meta_path", "sys.path_hooks"]),
        ("from sys import path\npath[0] = x", ["sys.path"]),
        ("import sys\nprint(sys.path, sys.path == x)\nmodel.eval()\n# exec(x)\ndef eval(x): pass", []),
    ],
)
def test_what_bce_cannot_see_through(code, expected):
    assert calls(code, "bce") == expected


@pytest.mark.parametrize(
    "broken",
    [
        "'a",
        '"""a',
        "f'{a",
        "f'''a",
        "x = rb'a",
        "from a import",
        "from a import (b",
        "from a-b import c",
        "import\xa0a",
    ],
)
def test_what_could_hide_an_import_is_refused_with_its_line(broken):
    with pytest.raises(SourceError, match=r"^a\.py:2: "):
        specifiers(f"import a\n{broken}\nimport b\n")


def test_a_declared_encoding_is_read_by_the_language_and_refused_by_bce():
    # The second byte of this character is a backslash, which would escape the quote.
    source = "# coding: shift_jis\nx = '表'; import a\n".encode("shift_jis")
    assert [found.specifier for found in scan("a.py", source, "language")] == ["a"]
    with pytest.raises(SourceError, match=r"a\.py:2: not valid utf-8"):
        scan("a.py", source, "bce")
    with pytest.raises(SourceError, match="unknown encoding"):
        scan("a.py", b"# coding: none\n", "language")


@pytest.mark.parametrize("code", ["def f(:\n    pass", "a = [1, 2)", "f'{a}')"])
def test_bce_refuses_a_bracket_with_no_partner(code):
    source = f"import pg\n{code}\n".encode()
    with pytest.raises(SourceError, match=r"a\.py:2: syntax error"):
        scan("a.py", source, "bce")
    assert [found.specifier for found in scan("a.py", source, "language")] == ["pg"]


def test_an_f_string_of_plain_names_hides_and_adds_nothing():
    code = 'a = f"import os {b.c!r} #"; import pg\nd = f"{e} {__import__(\'redis\')}"\n'
    assert specifiers(code) == ["pg", "redis"]
