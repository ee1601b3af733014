"""`init` leaves prose rules with no judge, so a check of them must be right, and cost next to nothing."""

import subprocess
import sys

import pytest

from driftgate.gates.cascade import masking
from tests.support.cli import run
from tests.support.judges import rule_file
from tests.support.shop import check

HANDLER, OTHER = "src/http/a.ts", "src/http/b.ts"
THIN = {"id": "thin", "in": "src/http/**", "level": "warn", "text": "Handlers hold no business logic."}
WAIVED = "// driftgate-allow thin: agreed with the owner\nprice();\n"


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("DRIFTGATE_CACHE", str(tmp_path / "cache"))


def places(repo, kind, *flags):
    return [each["path"] for each in check(repo.root, *flags)["warnings"] if each["kind"] == kind]


@pytest.mark.parametrize(
    ("rule", "files", "expected"),
    [
        (THIN, {HANDLER: "price();\n", OTHER: "price();\n"}, [HANDLER]),
        (THIN, {"src/domain/a.ts": "price();\n"}, []),
        (THIN, {HANDLER: WAIVED}, []),
        (THIN, {HANDLER: WAIVED, OTHER: "price();\n"}, [OTHER]),
        (THIN | {"match": "price($$$)"}, {HANDLER: "other();\n"}, []),
        (THIN | {"match": "price($$$)"}, {HANDLER: "other();\n", OTHER: "price();\n"}, [OTHER]),
    ],
)
def test_the_warning_is_at_the_first_file_with_something_to_judge(repo, rule, files, expected):
    repo.commit({"driftgate.toml": rule_file([rule])})
    repo.write(files)
    assert places(repo, "unverified") == expected


def test_a_whole_tree_is_read_only_as_far_as_the_first_match(repo, monkeypatch):
    files = {f"src/http/f{number}.ts": "price();\n" for number in range(9)}
    repo.commit(files | {"driftgate.toml": rule_file([THIN | {"match": "price($$$)"}])})
    read, mask = [], masking.mask_secrets
    monkeypatch.setattr(masking, "mask_secrets", lambda text, path: read.append(path) or mask(text, path))
    assert places(repo, "unverified", "--all") == read == ["src/http/f0.ts"]


def test_instructions_are_parsed_once_for_each_content_and_no_gate_is_loaded(repo):
    repo.commit({"driftgate.toml": None, "AGENTS.md": "- Never put business logic in a handler.\n"})
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(repo.root)
        run("init")
    repo.commit()
    repo.write({HANDLER: "price();\n"})
    assert places(repo, "unverified") == [HANDLER]
    command = [sys.executable, "-X", "importtime", "-m", "driftgate", "check"]
    loaded = subprocess.run(command, cwd=repo.root, capture_output=True, text=True, check=True).stderr
    assert "markdown_it" not in loaded
    assert "driftgate.gates" not in loaded
    assert places(repo, "stale-rule") == []
    repo.write({"AGENTS.md": "- Never put a database call in a handler.\n"})
    assert places(repo, "stale-rule") == ["AGENTS.md"]
