import random
from dataclasses import replace

import pytest

from driftgate.errors import InputError
from driftgate.gates.reviewer.agent import Furnishing
from driftgate.gates.reviewer.inert import Names
from driftgate.gates.reviewer.workspace import Workspaces
from driftgate.trees.git import git
from tests.support.changes import CLEAN, DRIFT, RULES, SERVICE, change_of, new_link

LONG = "".join(f"export const n{number} = {number};\n" for number in range(20))


@pytest.fixture
def build(tmp_path):
    def ask(*arguments):
        return git(*arguments, cwd=tmp_path).decode(errors="replace")

    def build(change):
        assert Workspaces().build(tmp_path, change, Furnishing()) == ask("diff")
        return ask

    return build


def files_in(folder):
    paths = (path.relative_to(folder) for path in folder.rglob("*") if not path.is_dir() or path.is_symlink())
    return {str(path) for path in paths if path.parts[0] != ".git"}


def test_new_renamed_and_deleted_files_all_show_in_git_diff(build):
    base = SERVICE | {"src/old.ts": LONG, ".gitignore": "dist/\n"}
    edits = CLEAN | {"src/infra/db.ts": None, "src/old.ts": None, "src/new.ts": LONG}
    edits |= {"dist/año fiscal.ts": "import 'pg';\n", "src/*.ts": "star\n", "src/empty.ts": ""}
    ask = build(change_of(edits, base, renames={"src/new.ts": "src/old.ts"}))
    assert sorted(ask("diff", "--name-status").splitlines()) == [
        "A\tdist/año fiscal.ts",
        "A\tsrc/*.ts",
        "A\tsrc/empty.ts",
        "D\tsrc/infra/db.ts",
        "M\tsrc/domain/order.ts",
        "R100\tsrc/old.ts\tsrc/new.ts",
    ]
    assert ask("diff", "--cached") == ""
    assert "??" not in ask("status", "--short")


def test_the_one_commit_holds_the_base_and_the_rules_and_nothing_else(build):
    ask = build(change_of(DRIFT))
    assert ask("log", "--format=%s") == "base\n"
    assert set(ask("ls-tree", "-r", "--name-only", "HEAD").split()) == {*SERVICE, "rules.txt"}
    assert ask("show", "HEAD:rules.txt") == RULES


def test_a_file_and_a_folder_can_trade_places(build):
    base = {"a": "was a file\n", "b/c.ts": "was in a folder\n"}
    diff = build(
        change_of({"a": None, "a/x.ts": "now in a folder\n", "b/c.ts": None, "b": "now a file\n"}, base)
    )("diff")
    for line in ("-was a file", "-was in a folder", "+now in a folder", "+now a file"):
        assert line in diff.splitlines()


def test_modes_and_submodules_show(build):
    diff = (
        "diff --git a/src/infra/db.ts b/src/infra/db.ts\nold mode 100644\nnew mode 100755\n"
        "diff --git a/vendor b/vendor\nindex 1111111..2222222 160000\n--- a/vendor\n+++ b/vendor\n"
        f"@@ -1 +1 @@\n-Subproject commit {'1' * 40}\n+Subproject commit {'2' * 40}\n"
    )
    shown = build(change_of(diff))("diff")
    assert "old mode 100644\nnew mode 100755" in shown
    assert f"+Subproject commit {'2' * 40}" in shown


def test_neither_attributes_nor_a_nul_can_hide_a_change(build):
    edits = {
        "src/a.ts": "// \0\0\0\0\0\0\nimport 'pg';\n",
        "src/.gitattributes": "* -diff\n",
        "src/b.ts": "one\r\n",
    }
    shown = build(change_of(edits, SERVICE | {".gitattributes": "*.ts -diff text\n"}))("diff")
    assert {"+import 'pg';", "+* -diff", "+one\r"} <= set(shown.split("\n"))


def test_a_binary_file_is_described(build):
    shown = build(change_of({"logo.png": random.Random(1).randbytes(5000)}))("diff")
    assert "+binary file of 5000 bytes, SHA-256 " in shown


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("path", ["src/a.ts", "deploy.ps1"])
def test_utf_16_is_shown_as_text(build, path, encoding):
    before, after = (f"\ufeff// 上 año\r\n{line}\r\n".encode(encoding) for line in ("old", "import 'pg';"))
    shown = build(change_of({path: after}, SERVICE | {path: before}))("diff")
    assert shown.endswith(" \ufeff// 上 año\r\n-old\r\n+import 'pg';\r\n")


def test_saving_a_file_as_utf_16_is_a_change(build):
    path = "src/infra/db.ts"
    assert "+\ufeffexport" in build(change_of({path: SERVICE[path].encode("utf-16")}))("diff")


def test_source_code_is_never_taken_for_a_binary_file(build):
    shown = build(change_of({"src/a.ts": b"// \xff" + b"\0\1" * 50 + b"\nimport 'pg';\n"}))("diff")
    assert "+import 'pg';" in shown.split("\n")


def test_links_become_text(build, tmp_path):
    ask = build(change_of(new_link("src/new", "../../labels.json"), links={"old": "/elsewhere"}))
    assert "+symbolic link to ../../labels.json" in ask("diff")
    assert (tmp_path / "old").read_text() == "symbolic link to /elsewhere\n"
    assert not any(path.is_symlink() for path in tmp_path.rglob("*"))


@pytest.mark.parametrize(
    ("path", "shown"),
    [
        ("CLAUDE.md", "CLAUDE.md.inert"),
        ("src/claude.MD", "src/claude.MD.inert"),
        ("src/.claude/rules/a.md", "src/.claude.inert/rules/a.md"),
        (".mcp.json", ".mcp.json.inert"),
        ("AGENTS.md", "AGENTS.md.inert"),
        ("src/.ignore", "src/.ignore.inert"),
        ("bare/HEAD", "bare/HEAD.inert"),
        ("rules.txt", "rules.txt.inert"),
        ("rules.txt/a", "rules.txt.inert/a"),
        ("CLAUDE.md.inert", "CLAUDE.md.inert.inert"),
    ],
)
def test_a_steering_file_is_left_out_or_shown_under_another_name(tmp_path, path, shown):
    base = SERVICE | {path: "before\n"}
    Workspaces().build(untouched := tmp_path / "untouched", change_of(CLEAN, base), Furnishing())
    assert files_in(untouched) == {*SERVICE, "rules.txt"}
    Workspaces().build(touched := tmp_path / "touched", change_of({path: "after\n"}, base), Furnishing())
    assert files_in(touched) == {*SERVICE, "rules.txt", shown}
    assert git("diff", cwd=touched).endswith(f"+++ b/{shown}\n@@ -1 +1 @@\n-before\n+after\n".encode())
    assert (touched / "rules.txt").read_text() == RULES


def test_a_repository_holds_nothing_of_the_one_before(tmp_path):
    first = change_of(DRIFT, base := SERVICE | {"CLAUDE.md": "before\n"})
    later = [CLEAN, {"CLAUDE.md": "after\n"}, CLEAN, DRIFT]
    changes = [first, *(replace(change_of(edits, base), base=first.base) for edits in later)]
    changes += [replace(first, rules_text="Other rules.\n"), change_of(DRIFT, base | {"package.json": "{}"})]
    shared = Workspaces()
    for number, change in enumerate(changes):
        seen = []
        for name, workspaces in (("shared", shared), ("new", Workspaces())):
            diff = workspaces.build(folder := tmp_path / f"{name}{number}", change, Furnishing())
            seen.append(
                (diff, files_in(folder), git("cat-file", "--batch-all-objects", "--batch", cwd=folder))
            )
        assert seen[0] == seen[1]


def test_no_two_paths_are_shown_under_one_name():
    parts = ["CLAUDE.md", ".claude", "rules.txt", "src", "head"]
    parts = [part + ".inert" * count for part in parts for count in range(3)]
    paths = {*parts, *(f"{first}/{second}" for first in parts for second in parts)}
    names = Names(["rules.txt"])
    assert len({names.shown(path) for path in paths}) == len(paths)


def test_a_base_cannot_write_outside(tmp_path):
    with pytest.raises(InputError, match="outside"):
        Workspaces().build(tmp_path / "repo", change_of(CLEAN, SERVICE | {"../escape": "x"}), Furnishing())
    assert not (tmp_path / "escape").exists()


def test_a_file_that_exists_to_hold_secrets_is_withheld_but_its_change_shows(build, tmp_path):
    base = SERVICE | {".env": "A=first-private\n", "keys/id_rsa": "second-private\n"}
    ask = build(change_of({".env": "A=third-private\n"}, base))
    assert ask("diff", "--name-only") == ".env\n"
    assert "private" not in ask("show") + ask("diff")
    assert not any(b"private" in (tmp_path / path).read_bytes() for path in files_in(tmp_path))
