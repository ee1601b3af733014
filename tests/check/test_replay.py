import json
from contextlib import chdir
from random import Random

import driftgate
from driftgate.records.schema import validate
from driftgate.study.generate.history import read_history
from driftgate.study.generate.source import Source
from driftgate.trees import commits
from tests.support.cli import run
from tests.support.judges import Judge, adds, rule_file
from tests.support.shop import BAD_IMPORT, RULES

A, B = "src/domain/a.ts", "src/domain/b.ts"


def replay(folder, *flags):
    with chdir(folder):
        document = json.loads(run("replay", "--json", *flags).stdout)
    validate("replay", document, "stdout")
    return document


def verdicts(folder, *flags):
    return [each["verdict"] for each in replay(folder, *flags)["commits"]][::-1]


def test_each_commit_is_held_to_the_rules_on_disk_and_nothing_is_written(repo):
    repo.commit({"driftgate.toml": None})
    blocked = repo.commit({A: BAD_IMPORT})
    repo.commit({A: BAD_IMPORT + "// edited\n"})
    repo.commit({A: None, B: BAD_IMPORT + "// edited\n"})
    repo.commit()
    repo.write({"driftgate.toml": RULES})
    stamps = {file: file.stat().st_mtime_ns for file in repo.root.rglob("*")}
    document = replay(repo.root / "src")
    assert {file: file.stat().st_mtime_ns for file in repo.root.rglob("*")} == stamps
    assert document["summary"] == {"commits": 5, "blocked": 1, "warned": 0, "undecided": 0}
    assert document["rules"] == [{"rule": "domain-is-pure", "blocked": 1, "warned": 0}]
    assert [each["commit"] for each in document["commits"] if each["violations"]] == [blocked]
    assert verdicts(repo.root, "--commits", "3") == ["pass"] * 3
    with chdir(repo.root):
        heading, commit, finding, _, summary = run("replay").stdout.splitlines()
    assert heading.startswith("[domain-is-pure] would have blocked 1 commit")
    assert (commit, finding.split()[0]) == (f"  {blocked[:10]} change", f"{A}:1:")
    assert "Of 5 commits, today's exact rules would have blocked 1 (20.0%)" in summary


def test_a_glob_that_matched_nothing_back_then_stops_no_commit(repo):
    repo.commit({"README": ""})
    repo.commit({"src/later/x.ts": "", "driftgate.toml": RULES.replace("src/domain", "src/later")})
    repo.commit({"src/later/x.ts": BAD_IMPORT})
    assert verdicts(repo.root) == ["pass", "pass", "fail"]


def test_a_merge_is_one_change(repo):
    repo.git("switch", "--quiet", "--create", "topic")
    repo.commit({A: BAD_IMPORT, B: BAD_IMPORT})
    repo.commit({B: None})
    repo.git("switch", "--quiet", "main")
    repo.git("merge", "--quiet", "--no-ff", "--no-edit", "topic")
    [merge] = replay(repo.root)["commits"]
    assert [each["path"] for each in merge["violations"]] == [A]


def test_a_commit_that_cannot_be_read_costs_only_itself(repo):
    for change in ({A: "`"}, {"README": ""}, {A: ""}, {"tsconfig.json": "{"}, {"tsconfig.json": None}):
        repo.commit(change)
    repo.commit({B: BAD_IMPORT})
    found = verdicts(repo.root)
    assert (found[:3], found[4:]) == (["error", "pass", "pass"], ["pass", "fail"])
    with chdir(repo.root):
        assert f"Could not decide: {A}:1: unterminated" in run("replay").stdout


def test_a_shallow_clone_is_replayed_as_far_as_it_goes(repo, tmp_path):
    repo.commit({A: BAD_IMPORT})
    repo.commit({B: BAD_IMPORT})
    for depth in (1, 2):
        repo.git("clone", "--quiet", f"--depth={depth}", repo.root.as_uri(), tmp_path / str(depth))
    assert verdicts(tmp_path / "2") == ["fail"]
    with chdir(tmp_path / "1"):
        assert "git fetch --deepen=200" in run("replay", exit_code=2).stderr


def test_progress_and_a_history_longer_than_one_batch(repo, monkeypatch):
    monkeypatch.setattr(commits, "_BATCH", 2)
    made = [repo.commit({f"file {number}\n:": ""}) for number in range(5)]
    steps = []
    replayed = driftgate.Project(repo.root).replay(progress=lambda *step: steps.append(step))
    assert [(each.commit, each.result.changed_files) for each in replayed] == [
        (each, 1) for each in made[::-1]
    ]
    assert steps == [(done, 5) for done in range(1, 6)]


def test_prose_rules_are_asked_only_with_leave_and_counted_by_commit(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("DRIFTGATE_CACHE", str(tmp_path / "cache"))
    for change in ({"src/http/a.ts": "discount();\n"}, {"src/http/b.ts": "route();\n"}, {A: ""}):
        repo.commit(change)
    with Judge(lambda rule, diff: 0.99 if adds(diff, "discount") else 0.01) as judge:
        thin = {"id": "thin", "in": "src/http/**", "text": "Handlers hold no business logic."}
        repo.write({"driftgate.toml": rule_file([thin], judge.table())})
        assert (replay(repo.root)["prose"], judge.requests) == ([], [])
        document = replay(repo.root, "--allow-spend")
        assert document["prose"] == [{"rule": "thin", "applied": 2, "fired": 1, "unjudged": 0}]
        assert document["cascade"]["calls"] == len(judge.requests)
        with chdir(repo.root):
            assert "applied to 2 commits, fired on 1," in run("replay", "--allow-spend").stdout


def test_a_study_keeps_commits_from_before_a_glob_matched_anything(repo):
    early = repo.commit({"src/domain/order.ts": "export const total = 2;\n"})
    repo.commit({B: "export const b = 1;\n", "driftgate.toml": RULES + f'except = "{B}"\n'})
    source = Source.open(repo.root, None)
    history = read_history(source, source.tree(), 5, Random(0))
    assert history.skipped == {}
    assert early in [item.details["commit"] for item in history.items]
