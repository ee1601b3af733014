"""Merges, rebases and cherry-picks in progress."""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from driftgate.trees.git import GitError
from tests.support.claude import SYSTEM_PATH
from tests.support.shop import BAD_IMPORT, RULES, check, found, refusal, warned

A, B, C, TOML = "src/domain/a.ts", "src/domain/b.ts", "src/domain/c.ts", "driftgate.toml"
LOOSER = RULES.replace('forbid_packages = ["pg"]\n', "")
DURING = ([], ["--staged"], ["--base", "main"])


def diverge(repo, main, topic):
    """Ends on the branch. The two sides conflict in a file that no rule governs."""
    repo.git("branch", "topic")
    repo.commit({"NOTES": "main", **main})
    repo.git("switch", "--quiet", "topic")
    repo.commit({"NOTES": "topic", **topic})


def conflicted(repo, *command, resolution=None):
    with pytest.raises(GitError):
        repo.git(*command)
    repo.write({"NOTES": "both", **(resolution or {})})
    repo.git("add", "--all")


@pytest.mark.parametrize(
    "main",
    [{A: BAD_IMPORT}, {TOML: LOOSER, A: 'import "pg";'}, {A: "`"}, {A: "import(name);"}],
    ids=["violation", "looser", "unreadable", "warning"],
)
def test_what_main_holds_is_not_the_merges(repo, main):
    diverge(repo, main, {B: "// the branch's work\n"})
    conflicted(repo, "merge", "main")
    for flags in DURING:
        assert warned(repo.root, *flags) == []


def test_what_the_resolution_adds_counts_by_the_rules_that_the_merge_will_have(repo):
    diverge(repo, {TOML: RULES.replace('"pg"', '"redis"'), A: BAD_IMPORT}, {})
    conflicted(repo, "merge", "main", resolution={B: 'import "pg";\nimport "redis";\n'})
    for flags in DURING:
        assert found(repo.root, *flags) == [f"{B}:2"]


def test_a_resolution_cannot_loosen_the_rules_unseen(repo):
    diverge(repo, {}, {})
    conflicted(repo, "merge", "main", resolution={TOML: LOOSER})
    assert [kind for kind, _ in warned(repo.root, "--staged")] == ["loosened"]
    repo.write({B: 'import "pg";'})
    assert found(repo.root) == [f"{B}:1"]


def test_both_sides_may_have_edited_the_rules(repo):
    redis, mysql = (RULES.replace('"pg"', f'"pg", "{name}"') for name in ("redis", "mysql"))
    diverge(repo, {TOML: redis, A: 'import "mysql";'}, {TOML: mysql, B: 'import "redis";'})
    conflicted(repo, "merge", "main", resolution={TOML: RULES.replace('"pg"', '"pg", "redis", "mysql"')})
    assert warned(repo.root, "--staged") == []


@pytest.mark.parametrize(
    ("rules", "main", "topic"),
    [
        ('[[rule]]\nid = "acyclic"\nforbid_cycles = true\n', {A: 'import "./b";'}, {B: 'import "./a";'}),
        (RULES + "transitive = true\n", {"src/util.ts": 'import "./infra/db";'}, {B: 'import "../util";'}),
    ],
    ids=["cycle", "chain"],
)
def test_a_violation_that_takes_an_import_from_each_side_is_the_merges(repo, rules, main, topic):
    repo.commit({TOML: rules, A: "", B: "", "src/util.ts": ""})
    diverge(repo, main, topic)
    conflicted(repo, "merge", "main")
    assert found(repo.root, "--staged")


def test_base_during_a_merge_is_as_after_its_commit(repo):
    diverge(repo, {A: BAD_IMPORT}, {B: BAD_IMPORT})
    conflicted(repo, "merge", "--no-commit", "main")
    during = check(repo.root, "--base", "main", exit_code=1)
    repo.commit()
    assert during == check(repo.root, "--base", "main", exit_code=1)
    assert [each["path"] for each in during["violations"]] == [B]


@pytest.mark.parametrize(("hook", "conflicts"), [("pre-commit", True), ("pre-merge-commit", False)])
def test_git_lets_the_merge_through_its_hook_and_stops_the_next_violation(repo, hook, conflicts):
    diverge(repo, {A: BAD_IMPORT}, {} if conflicts else {"NOTES": "main", "other": ""})
    if conflicts:
        conflicted(repo, "merge", "main")
    for name in {hook, "pre-commit"}:
        repo.write({f".git/hooks/{name}": "#!/bin/sh\nexec driftgate check --staged\n"})
        (repo.root / ".git/hooks" / name).chmod(0o755)

    def git(*arguments):
        env = {"PATH": f"{Path(sys.executable).parent}:{SYSTEM_PATH}", "HOME": str(repo.root.parent)}
        command = ["git", "-c", "user.name=t", "-c", "user.email=t@invalid", *arguments]
        return subprocess.run(command, cwd=repo.root, env=env, capture_output=True, text=True)

    merged = git("commit", "--no-edit") if conflicts else git("merge", "--no-edit", "main")
    assert (merged.returncode, "Pass:" in merged.stderr) == (0, True), merged.stderr
    repo.write({"src/domain/order.ts": BAD_IMPORT})
    assert git("commit", "--all", "--message=m").returncode == 1


def test_a_merge_of_several_branches(repo):
    for name, path in (("one", A), ("two", B)):
        repo.git("switch", "--quiet", "--create", name, "main")
        repo.commit({path: BAD_IMPORT})
    repo.git("switch", "--quiet", "main")
    repo.commit({"NOTES": ""})
    repo.git("merge", "--quiet", "--no-commit", "one", "two")
    repo.write({C: BAD_IMPORT})
    assert found(repo.root) == [f"{C}:1"]


def test_a_rebase_answers_for_the_commit_in_hand_and_not_for_its_new_base(repo):
    diverge(repo, {A: BAD_IMPORT, TOML: LOOSER}, {B: 'import "pg";\n' + BAD_IMPORT})
    conflicted(repo, "rebase", "main")
    for flags in DURING:
        assert found(repo.root, *flags) == [f"{B}:2"]


def test_a_cherry_pick_answers_for_what_it_brings(repo):
    diverge(repo, {A: BAD_IMPORT}, {B: BAD_IMPORT})
    conflicted(repo, "cherry-pick", "main")
    assert found(repo.root) == found(repo.root, "--staged") == [f"{A}:1"]


def test_a_conflict_in_the_rule_file_must_be_resolved(repo):
    diverge(repo, {TOML: LOOSER}, {TOML: RULES.replace("pg", "redis")})
    with suppress(GitError):
        repo.git("merge", "main")
    assert refusal(repo.root).startswith("driftgate.toml: not valid TOML")
