"""What each mode compares, in the repositories and under the settings that people really have."""

import json
import shlex
import shutil
import subprocess
import sys
from contextlib import chdir

import pytest

from driftgate.bundled import EXPERIMENTS
from driftgate.trees.git import GitError
from tests.support.cli import DRIFTGATE, run
from tests.support.peers import ROOT
from tests.support.repos import Repo
from tests.support.shop import BAD_IMPORT, FILES, RULES, check, found, refusal

A, B = "src/domain/a.ts", "src/domain/b.ts"


def test_the_working_tree_includes_untracked_files_but_not_ignored_ones(repo):
    repo.write({".gitignore": "b.ts\n", A: BAD_IMPORT, B: BAD_IMPORT})
    assert found(repo.root) == found(repo.root, "--all") == [f"{A}:1"]
    check(repo.root, "--staged")


def test_staged_reads_the_index_and_the_default_reads_the_disk(repo):
    repo.write({A: BAD_IMPORT})
    repo.git("add", A)
    repo.write({A: "// mended, but not staged\n"})
    assert found(repo.root, "--staged") == [f"{A}:1"]
    check(repo.root)
    repo.write({A: None})
    check(repo.root)


def test_all_reports_old_violations_by_the_rules_on_disk(repo):
    repo.commit({A: BAD_IMPORT})
    assert check(repo.root)["rules"] == {"file": "driftgate.toml", "from": "base"}
    assert found(repo.root, "--all") == [f"{A}:1"]
    repo.write({"driftgate.toml": RULES.replace("src/infra", "src/http")})
    check(repo.root, "--all")


def test_base_means_the_merge_base(repo):
    fork = repo.commit({A: BAD_IMPORT})
    repo.commit({A: "// mended on main\n"})
    repo.git("switch", "--quiet", "--create", "topic", fork)
    repo.commit({B: BAD_IMPORT})
    repo.write({"src/domain/c.ts": BAD_IMPORT})
    assert found(repo.root, "--base", "main") == [f"{B}:1", "src/domain/c.ts:1"]
    assert check(repo.root, "--base", "main", exit_code=1)["base"] == fork
    assert "there is no commit mian" in refusal(repo.root, "--base", "mian")
    assert "there is no commit --all" in refusal(repo.root, "--base=--all")


@pytest.mark.parametrize("branches", ["--single-branch", "--no-single-branch"])
def test_a_shallow_clone_is_told_the_remedy_and_the_remedy_works(repo, tmp_path, branches):
    repo.git("branch", "topic")
    repo.commit({"README": "main moves on"})
    repo.git("switch", "--quiet", "topic")
    repo.commit({A: BAD_IMPORT})
    repo.git("clone", "--quiet", "--depth=1", branches, repo.root.as_uri(), tmp_path / "clone")
    remedy = refusal(tmp_path / "clone", "--base", "origin/main").split("`")[1]
    assert remedy.startswith("git fetch --unshallow")
    repo.git("-C", tmp_path / "clone", *shlex.split(remedy)[1:])
    assert found(tmp_path / "clone", "--base", "origin/main") == [f"{A}:1"]


def test_before_the_first_commit_everything_is_new(tmp_path):
    repo = Repo(tmp_path, {**FILES, A: BAD_IMPORT}, commit=False)
    assert found(repo.root) == found(repo.root, "--all") == [f"{A}:1"]
    repo.git("add", "--all")
    assert found(repo.root, "--staged") == [f"{A}:1"]
    assert "first commit" in refusal(repo.root, "--base", "main")


def test_a_base_without_rules_takes_them_from_disk(repo):
    repo.commit({"driftgate.toml": None})
    assert "driftgate init" in refusal(repo.root)
    repo.write({"driftgate.toml": RULES, A: BAD_IMPORT})
    assert check(repo.root, exit_code=1)["rules"]["from"] == "disk"


def test_a_subfolder_of_a_linked_worktree(repo, tmp_path):
    repo.git("worktree", "add", "--quiet", tmp_path / "linked")
    (tmp_path / "linked" / A).write_text(BAD_IMPORT)
    for flags in ([], ["--all"], ["--base", "main"], ["--rules", "../../driftgate.toml"]):
        assert found(tmp_path / "linked/src/infra", *flags) == [f"{A}:1"]
    check(repo.root)


def test_a_package_with_its_own_rules_still_sees_the_tsconfig_above_it(tmp_path):
    tsconfig = '{"compilerOptions": {"paths": {"@/*": ["./apps/shop/src/*"]}}}'
    repo = Repo(
        tmp_path, {"tsconfig.json": tsconfig, **{f"apps/shop/{path}": text for path, text in FILES.items()}}
    )
    repo.write({f"apps/shop/{A}": 'import "@/domain/order";\nimport "@/infra/db";\n'})
    for flags in ([], ["--all"], ["--rules", "../driftgate.toml"]):
        assert found(tmp_path / "apps/shop/src", *flags) == [f"apps/shop/{A}:2"]
    assert found(tmp_path, "--rules", "apps/shop/driftgate.toml") == [f"apps/shop/{A}:2"]


def test_a_submodule_is_another_project(repo, tmp_path):
    library = Repo(tmp_path / "library", {"index.ts": 'import "pg";\n'})
    repo.git(
        "-c", "protocol.file.allow=always", "submodule", "--quiet", "add", library.root, "src/domain/lib"
    )
    (tmp_path / "add.patch").write_bytes(repo.git("diff", "--cached"))
    for flags in ([], ["--staged"], ["--all"], ["--patch", tmp_path / "add.patch"]):
        check(repo.root, *flags)
    repo.commit()
    repo.write({"src/domain/lib/index.ts": "`", A: BAD_IMPORT})
    assert found(repo.root) == found(repo.root, "--base", "HEAD~") == [f"{A}:1"]


def test_no_git_setting_hides_a_change(repo, tmp_path, monkeypatch):
    (tmp_path / "config").write_text(
        "[status]\nshowUntrackedFiles = no\nrenames = copies\nbranch = true\nshowStash = true\n"
        "[diff]\nnoprefix = true\nrelative = true\nexternal = false\nrenames = copies\n"
        "autoRefreshIndex = false\n"
        "[color]\nui = always\n[core]\nquotePath = true\nautocrlf = true\nabbrev = 4\npager = false\n"
    )
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    monkeypatch.setenv("GIT_GLOB_PATHSPECS", "1")
    repo.commit(
        {".gitattributes": "*.ts -diff export-ignore\n", "HEAD": "a file with a ref's name", "main": ""}
    )
    repo.write({"src/domain/ñ\n.ts": BAD_IMPORT})
    assert found(repo.root / "src") == found(repo.root / "src", "--all") == ["src/domain/ñ\n.ts:1"]
    repo.git("add", "--all")
    assert found(repo.root / "src", "--staged") == ["src/domain/ñ\n.ts:1"]
    repo.commit()
    assert found(repo.root / "src", "--base", "main~") == ["src/domain/ñ\n.ts:1"]


def test_a_sparse_checkout_is_judged_by_what_is_committed(repo):
    repo.commit({A: BAD_IMPORT})
    repo.git("sparse-checkout", "set", "src/http")
    assert not (repo.root / A).exists()
    assert found(repo.root, "--base", "HEAD~") == [f"{A}:1"]
    assert found(repo.root, "--all") == [f"{A}:1"]


def test_gits_variables_may_be_relative_to_a_subfolder(repo, monkeypatch):
    repo.write({A: BAD_IMPORT})
    monkeypatch.setenv("GIT_DIR", "../.git")
    monkeypatch.setenv("GIT_WORK_TREE", "..")
    assert found(repo.root / "src") == [f"{A}:1"]


def test_a_repository_with_sha256_objects(tmp_path):
    repo = Repo(tmp_path, FILES, commit=False)
    shutil.rmtree(tmp_path / ".git")
    repo.git("init", "--quiet", "--object-format=sha256")
    repo.commit()
    repo.write({A: BAD_IMPORT})
    assert found(repo.root) == [f"{A}:1"]


def test_an_unresolved_merge(repo):
    repo.git("branch", "topic")
    repo.commit({A: "// ours\n"})
    repo.git("switch", "--quiet", "topic")
    repo.commit({A: "// theirs\n"})
    with pytest.raises(GitError):
        repo.git("merge", "main")
    assert "merge conflict" in refusal(repo.root, "--staged")
    repo.write({A: BAD_IMPORT})
    assert found(repo.root) == [f"{A}:1"]


def test_a_link_is_never_followed_out_of_the_repository(repo, tmp_path):
    repo.commit({"src/domain/deep/x.ts": ""})
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/x.ts").write_text("`unreadable")
    shutil.rmtree(repo.root / "src/domain/deep")
    (repo.root / "src/domain/deep").symlink_to(tmp_path / "outside")
    (repo.root / A).symlink_to(tmp_path / "outside/x.ts")
    for flags in ([], ["--all"]):
        [error] = check(repo.root, *flags, exit_code=2)["errors"]
        assert error["path"] == A
        assert "symbolic link that leaves the repository" in error["message"]
    repo.commit()
    repo.write({A: None})
    assert check(repo.root)["changedFiles"] == 1
    check(repo.root, "--all")


def test_a_check_writes_nothing(repo):
    repo.write({A: BAD_IMPORT, "src/infra/db.ts": FILES["src/infra/db.ts"]})
    before = {file: file.stat().st_mtime_ns for file in repo.root.rglob("*")}
    for flags in ([], ["--all"], ["--base", "main"]):
        found(repo.root, *flags)
    assert {file: file.stat().st_mtime_ns for file in repo.root.rglob("*")} == before


def test_a_patch_from_stdin_applies_to_head_or_else_to_the_working_tree(repo):
    patch = repo.patch({"src/domain/order.ts": BAD_IMPORT})
    repo.write({"src/domain/order.ts": BAD_IMPORT, A: "one\n"})
    assert found(repo.root, "--patch", "-", input=patch) == ["src/domain/order.ts:1"]
    assert "is empty" in refusal(repo.root, "--patch", "-", input="")
    on_top = f"--- a/{A}\n+++ b/{A}\n@@ -1 +1,2 @@\n one\n+{BAD_IMPORT}"
    assert found(repo.root, "--patch", "-", input=on_top) == [f"{A}:2"]
    assert "does not apply" in refusal(repo.root, "--patch", "-", input=on_top.replace(" one", " two"))


def test_outside_git_there_is_a_whole_tree_but_no_change(repo):
    shutil.rmtree(repo.root / ".git")
    repo.write({A: BAD_IMPORT, "src/domain/node_modules/x/index.js": 'require("pg")'})
    assert found(repo.root / "src", "--all") == [f"{A}:1"]
    assert "not in a git repository" in refusal(repo.root)


def test_a_blueprint_gives_the_bundled_studys_labels(tmp_path):
    study = EXPERIMENTS / "jev-gate"
    shutil.copytree(study / "base", tmp_path / "base")
    Repo(tmp_path / "base").commit()
    for item in json.loads((study / "labels.json").read_bytes())["items"][:12]:
        flags = ["--rules", study / "blueprint.json", "--patch", study / f"corpus/{item['id']}.patch"]
        violations = check(tmp_path / "base", *flags, exit_code=int(item["label"] == "RED"))["violations"]
        assert {each["rule"] for each in violations} == set(item["rules"])


@pytest.mark.parametrize("flags", [["--all", "--staged"], ["--json", "--format", "sarif"], ["--base", ""]])
def test_flags_that_disagree_are_refused(repo, flags):
    with chdir(repo.root):
        assert "Usage:" in run("check", *flags, exit_code=2).stderr


@pytest.mark.parametrize("flag", ["--patch", "--rules"])
def test_a_missing_file_is_an_error_in_the_json_too(repo, flag):
    assert refusal(repo.root, flag, "nowhere") == "nowhere: No such file or directory"
    assert refusal(repo.root, flag, "src") == "src: Is a directory"


@pytest.mark.parametrize("flags", [[], ["--all"], ["--staged"], ["--base=main"], ["--rules", "--staged"]])
def test_the_program_gives_the_same_answers(repo, flags):
    repo.write({A: BAD_IMPORT, "--staged": RULES, "src/--staged": RULES})
    repo.git("add", "--all")
    for folder in (repo.root, repo.root / "src"):
        result = subprocess.run([*DRIFTGATE, "check", "--json", *flags], cwd=folder, capture_output=True)
        assert (result.returncode, result.stderr) == (1, b"")
        assert json.loads(result.stdout) == check(folder, *flags, exit_code=1)


def test_exact_rules_load_no_heavy_library(repo):
    repo.write({A: BAD_IMPORT})
    command = [sys.executable, "-X", "importtime", "-m", "driftgate", "check", "--json"]
    imports = subprocess.run(command, cwd=repo.root, capture_output=True, text=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "driftgate.rules.analysis" in loaded
    assert not loaded & {"jsonschema", "requests", "rich", "numpy", "regex", "yaml", "jinja2"}


def test_this_project_keeps_its_own_layers():
    assert check(ROOT, "--all")["rules"]["file"] == "driftgate.toml"


def test_a_path_that_the_locale_cannot_spell_is_still_reported(repo, monkeypatch):
    repo.write({"src/domain/上.ts": BAD_IMPORT})
    monkeypatch.setenv("PYTHONIOENCODING", "latin-1")
    result = subprocess.run([*DRIFTGATE, "check"], cwd=repo.root, capture_output=True, check=False)
    assert (result.returncode, result.stdout.decode().partition(":")[0]) == (1, "src/domain/上.ts")
