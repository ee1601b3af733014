"""Patches as people save them, and patches that must be refused."""

import base64
import contextlib
import random
import zlib

import pytest

from driftgate.errors import InputError
from driftgate.trees import hunks
from driftgate.trees.changed import ChangedTree, FileChange
from driftgate.trees.diff_reader import parse_diff
from driftgate.trees.diff_writer import write_diff
from driftgate.trees.memory import MemoryTree
from driftgate.trees.patch import apply_patch

BASE = MemoryTree(
    {"src/a.ts": b"one\n\nthree\n", "win.ts": b"one\r\ntwo\r\n", "logo.png": b"\0png"},
    links={"out": "/etc", "in": "src"},
)
HUNK = b"@@ -1,3 +1,4 @@\n one\n \n+two\n three\n"
PATCH = b"diff --git a/src/a.ts b/src/a.ts\n--- a/src/a.ts\n+++ b/src/a.ts\n" + HUNK


def new_file(path, mode=b"100644"):
    header = b"diff --git a/%s b/%s\nnew file mode %s\n--- /dev/null\n+++ b/%s\n" % (path, path, mode, path)
    return header + b"@@ -0,0 +1 @@\n+x\n"


@pytest.mark.parametrize(
    "patch",
    [
        PATCH,
        b"\xef\xbb\xbf" + PATCH,
        PATCH.replace(b"\n", b"\r\n"),
        PATCH.rstrip(b"\n"),
        PATCH.replace(b"\n \n", b"\n\n"),
        b"Here is the fix:\n\n```diff\n" + PATCH + b"```\n\n",
        b"--- src/a.ts.orig\t2026-01-01 10:00:00 +0000\n+++ src/a.ts\t2026-01-01 10:00:01 +0000\n" + HUNK,
        b"--- a/src/a.ts  \n+++ b/src/a.ts  \n" + HUNK,
        b"--- ./src/a.ts\n+++ ./src/a.ts.new\n" + HUNK,
        b"Index: src/a.ts\n====\n--- src/a.ts\t(revision 1)\n+++ src/a.ts\t(working copy)\n" + HUNK,
    ],
)
def test_a_patch_as_people_save_it_gives_the_clean_result(patch):
    changed = apply_patch(BASE, patch, "p")
    assert changed.changes == (FileChange("src/a.ts", "src/a.ts"),)
    assert changed.read("in/a.ts") == b"one\n\ntwo\nthree\n"
    assert list(parse_diff(patch)[0].added_lines()) == [(3, b"two")]


@pytest.mark.parametrize(
    ("patch", "cause"),
    [
        (PATCH.decode().encode("utf-16"), "UTF-16"),
        (b"\x1b[1m" + PATCH, "colour"),
        (PATCH.replace(b"\n", b"\r"), "bare CR"),
        (PATCH.replace(b"--- ", "---\xa0".encode()), "no-break space"),
        (PATCH.replace(b"\n", b"  \n"), "only in white space"),
        (b"hello\n", "not a patch"),
        (PATCH[:-7], "counts"),
        (PATCH + b"+import 'pg'\n", "more lines than its header counts"),
        (PATCH.removesuffix(HUNK), "cut short"),
        (HUNK, "no file header"),
        (b"diff --cc a\n", "combined diff"),
        (b"Only in new/src: b.ts\n" + PATCH, "diff -ruN"),
        (b"--- a/win.ts\n+++ b/win.ts\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n", "only in line ends"),
        (b"--- a/src/a.ts\n+++ b/src/a.ts\n@@ -2,0 +3 @@\n+two\n", "-U0"),
        (PATCH + PATCH, "already in the file"),
        (PATCH.replace(b"+++ b/src/a.ts", b"+++ b/win.ts"), "names both"),
        (PATCH.replace(b"a.ts", b"b.ts"), "no such file"),
        (b"diff --git a/logo.png b/logo.png\nindex 1..2\nBinary files a and b differ\n", "git diff --binary"),
        (b"diff --git a/win.ts b/win.ts\ndeleted file mode 100644\n", "holds more"),
        (new_file(b"win.ts"), "already exists"),
        (new_file(b"src"), "is a folder"),
        (new_file(b"win.ts/x"), "which is a file"),
        (new_file(b"../x"), "outside the tree"),
        (new_file(b"src/../../x"), "outside the tree"),
        (new_file(b"/etc/x"), "outside the tree"),
        (new_file(b"..\\x"), "outside the tree"),
        (new_file(b".git/hooks/pre-commit"), "into .git"),
        (new_file(b"src/.GIT/config"), "into .git"),
        (new_file(".g\u200cit/config".encode()), "into .git"),
        (new_file(b"x" * 5000), "longer than"),
        (b"diff --git a/win.ts b/x\nrename from win.ts\nrename to ../x\n", "outside the tree"),
        (new_file(b"out/x"), "symbolic link"),
        (PATCH.replace(b"src/", b"in/"), "symbolic link"),
        (new_file(b"l", b"120000") + new_file(b"l/x"), "is a folder"),
        (new_file(b"l/x") + new_file(b"l", b"120000"), "symbolic link"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_the_patch_and_the_cause(patch, cause):
    with pytest.raises(InputError, match=cause) as raised:
        apply_patch(BASE, patch, "my.patch")
    assert str(raised.value).startswith("my.patch")


def test_an_empty_patch_changes_nothing():
    assert apply_patch(BASE, b"", "p").changes == ()


def test_two_files_may_swap_names():
    rename = b"diff --git a/%s b/%s\nrename from %s\nrename to %s\n"
    changed = apply_patch(
        BASE, rename % ((b"win.ts", b"src/a.ts") * 2) + rename % ((b"src/a.ts", b"win.ts") * 2), "p"
    )
    assert (changed.read("win.ts"), changed.read("src/a.ts")) == (BASE.read("src/a.ts"), BASE.read("win.ts"))


def test_binary_data_that_would_unpack_past_the_limit_is_refused():
    header = b"diff --git a/logo.png b/logo.png\nindex 1..2 100644\nGIT binary patch\n"
    packed = zlib.compress(b"\x04" + b"\x80" * 5 + b"\x01")
    delta = b"delta 7\n%c%s\n\n" % (64 + len(packed), base64.b85encode(packed, pad=True))
    for data in (b"literal 99999999999\nA00000\n\n", delta):
        with pytest.raises(InputError, match="over the limit"):
            apply_patch(BASE, header + data, "p")


def test_the_search_for_a_hunk_is_bounded(monkeypatch):
    monkeypatch.setattr(hunks, "MAX_LINES", 1000)
    with pytest.raises(InputError, match="more than 1,000 lines"):
        apply_patch(MemoryTree({"f": b"a\n" * 500}), b"--- a/f\n+++ b/f\n@@ -5,2 +5 @@\n-b\n a\n", "p")


def test_a_damaged_patch_is_applied_or_refused_but_never_crashes():
    rng = random.Random(1)
    change = {"src/a.ts": b"1\n\nthree", "win.ts": None, "w ñ.ts": b"one\r\n", "logo.png": b"\0gif"}
    patch = write_diff(ChangedTree.of(BASE, change, {"w ñ.ts": "win.ts"}))
    applied = 0
    for _ in range(400):
        damaged = bytearray(patch)
        for _ in range(rng.randint(1, 3)):
            at, source = rng.randrange(len(damaged)), rng.randrange(len(patch))
            damaged[at : at + rng.choice([0, 1, 20])] = patch[source : source + rng.choice([0, 1, 30])]
        with contextlib.suppress(InputError):
            changed = apply_patch(BASE, bytes(damaged), "p")
            assert all(new in changed.paths() for _, new in changed.changes if new)
            applied += 1
    assert 0 < applied < 400
