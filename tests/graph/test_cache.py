"""The cache changes how long a check takes, and never its answer."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

import driftgate
from driftgate import cache_entry
from driftgate.languages.script import Script
from driftgate.trees import folder as folder_trees
from driftgate.trees.git import git
from driftgate.trees.git_trees import Objects
from tests.support.cli import DRIFTGATE
from tests.support.random_trees import OTHER_KINDS, TOML, Author


@pytest.fixture(autouse=True)
def caches(tmp_path, monkeypatch):
    """Files on disk are trusted at once here, where they would be only after two seconds."""
    monkeypatch.setenv("DRIFTGATE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(folder_trees, "_CLOCK_STEP_NS", 0)
    return tmp_path / "cache/graphs"


def write(repo, files):
    for path, text in files.items():
        if text is None:
            (repo / path).unlink(missing_ok=True)
        else:
            (repo / path).parent.mkdir(parents=True, exist_ok=True)
            (repo / path).write_text(text)


def commit(repo):
    git("add", "--all", cwd=repo)
    git("commit", "--quiet", "--allow-empty", "--message", "step", cwd=repo)


def repository(tmp_path, author, rules=TOML):
    chain = {f"src/app/link{n}.ts": f"import './link{n + 1}'" for n in range(30)}
    repo, files = tmp_path / "repo", author.base() | chain
    write(repo, files | {"driftgate.toml": rules})
    git("init", "--quiet", cwd=repo)
    commit(repo)
    return repo, files


def answers(repo):
    with driftgate.Project(repo) as project:
        results = project.check(), project.check(all=True)
    return [(result.violations, result.warnings, result.errors) for result in results]


@contextmanager
def without_cache(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("DRIFTGATE_CACHE", os.devnull)
        yield


def count_scans(monkeypatch):
    scanned, scan = [], Script.scan
    monkeypatch.setattr(
        Script, "scan", lambda self, path, data: scanned.append(path) or scan(self, path, data)
    )
    return scanned


def edit_unseen_by_size_and_time(repo, author):
    """Swaps two names of one length, and puts the time of the last edit back."""
    for file in author.random.sample(sorted(repo.glob("src/*/*.*")), 3):
        facts = file.stat()
        file.write_text(file.read_text().replace("one", "\0").replace("two", "one").replace("\0", "two"))
        os.utime(file, ns=(facts.st_atime_ns, facts.st_mtime_ns))


@pytest.mark.parametrize("seed", range(4))
def test_it_equals_a_fresh_scan_over_a_random_history(seed, tmp_path, monkeypatch, caches):
    author = Author(f"history {seed}", [".py"] if seed == 3 else [".ts", ".ts", ".js"])
    repo, files = repository(tmp_path, author, OTHER_KINDS if seed % 2 else TOML)
    for _ in range(12):
        change = author.change(files)
        files = {path: text for path, text in (files | change).items() if text is not None}
        write(repo, change)
        if author.random.random() < 0.4:
            edit_unseen_by_size_and_time(repo, author)
        with without_cache(monkeypatch):
            fresh = answers(repo)
        assert answers(repo) == fresh
        if author.random.random() < 0.6:
            commit(repo)
    assert len(list(caches.iterdir())) == 3


@pytest.fixture
def warm(tmp_path):
    repo, _ = repository(tmp_path, Author("warm", [".ts"]))
    write(repo, {"src/domain/new.ts": "import 'pg'"})
    return repo, answers(repo)


def test_a_second_check_scans_only_what_has_changed(warm, monkeypatch):
    repo, expected = warm
    scanned = count_scans(monkeypatch)
    assert answers(repo) == expected
    assert scanned == ["src/domain/new.ts"]
    assert git("status", "--porcelain", "--ignored", cwd=repo) == b"?? src/domain/new.ts\n"


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data.replace(b"infra", b"intra"),
        lambda data: os.urandom(999),
    ],
)
def test_a_damaged_entry_is_replaced(damage, warm, caches, monkeypatch):
    repo, expected = warm
    for entry in caches.iterdir():
        entry.write_bytes(damage(entry.read_bytes()))
    assert answers(repo) == expected
    scanned = count_scans(monkeypatch)
    assert answers(repo) == expected
    assert len(scanned) == 1


def test_another_version_reads_nothing_of_it(warm, monkeypatch):
    monkeypatch.setattr(cache_entry, "__version__", "99")
    scanned = count_scans(monkeypatch)
    assert answers(warm[0]) == warm[1]
    assert len(scanned) > 50


def test_a_full_disk_leaves_nothing_behind(warm, caches):
    for entry in caches.iterdir():
        entry.unlink()
    limited = "import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (100, 100)); import driftgate.__main__"
    done = subprocess.run([sys.executable, "-B", "-c", limited, "check"], cwd=warm[0], capture_output=True)
    assert (done.returncode, done.stderr, list(caches.iterdir())) == (1, b"", [])


def test_processes_side_by_side_and_what_a_killed_one_left(warm, caches):
    repo, expected = warm
    for entry in list(caches.iterdir()):
        Path(f"{entry}.1.1").write_bytes(entry.read_bytes()[:500])
        entry.unlink()
    checks = [subprocess.Popen([*DRIFTGATE, "check"], cwd=repo, stdout=subprocess.PIPE) for _ in range(3)]
    assert len({each.communicate()[0] for each in checks}) == 1
    assert answers(repo) == expected


def test_its_size_is_bounded(warm, caches, monkeypatch, tmp_path):
    limit = sum(entry.stat().st_size for entry in caches.iterdir()) * 3 // 2
    monkeypatch.setattr(cache_entry, "MOST_BYTES", limit)
    for number in range(3):
        answers(repository(tmp_path / str(number), Author("warm", [".ts"]))[0])
    assert 0 < sum(entry.stat().st_size for entry in caches.iterdir()) <= limit


def test_an_edit_of_the_rules_or_of_a_file_that_is_no_source_is_seen(warm, tmp_path):
    repo, rules = warm[0], tmp_path / "outside.toml"

    def offenders(word):
        rules.write_text(f'[[rule]]\nid = "word"\nforbid_pattern = "{word}"\nin = "*.md"')
        return [each.path for each in driftgate.Project(repo, rules=rules).check(all=True).violations]

    write(repo, {"a.md": "one", "b.md": "two"})
    assert (offenders("one"), offenders("one"), offenders("two")) == (["a.md"], ["a.md"], ["b.md"])
    write(repo, {"a.md": "two"})
    assert offenders("two") == ["a.md", "b.md"]


def test_a_large_commit_is_listed_once_and_the_next_one_afresh(warm, monkeypatch):
    repo, started, start = warm[0], [], Objects.start
    write(repo, {f"docs/{number:0100}.md": "" for number in range(500)})
    commit(repo)
    answers(repo)
    monkeypatch.setattr(Objects, "start", lambda self, *args: started.append(args[0]) or start(self, *args))
    assert len(driftgate.Project(repo).check().rule_files) == 1
    assert "ls-tree" not in started
    write(repo, {"docs/driftgate.toml": '[[rule]]\nid = "no-notes"\nforbid_files = "*.txt"'})
    commit(repo)
    write(repo, {"docs/a.txt": ""})
    assert [each.rule for each in driftgate.Project(repo).check().violations] == ["no-notes"]
