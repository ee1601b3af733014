"""Repositories with more than one rule file."""

import shutil

import pytest

from tests.support.shop import BAD_IMPORT, FILES, RULES, check, found, modes, refusal, warned

A, NESTED = "src/domain/a.ts", "src/domain/driftgate.toml"
NO_REDIS = '[[rule]]\nid = "no-redis"\nforbid_packages = "redis"\n'
BOTH = BAD_IMPORT + 'import "redis";\n'


def test_both_apply_from_any_folder_each_to_its_own_files(repo):
    repo.commit({NESTED: NO_REDIS})
    for flags in modes(repo, {A: BOTH, "src/http/cache.ts": 'import "redis";'}):
        for folder in (".", "src/domain", "src/http"):
            assert found(repo.root / folder, *flags) in ([f"{A}:1", f"{A}:2"], [f"{A}:2", f"{A}:1"])
    assert len(found(repo.root, "--all")) == 2
    shutil.rmtree(repo.root / ".git")
    assert sorted(found(repo.root / "src/domain", "--all")) == [f"{A}:1", f"{A}:2"]


def test_a_root_with_no_rules_of_its_own_applies_those_below(repo):
    repo.commit({"driftgate.toml": None, NESTED: NO_REDIS})
    repo.write({A: BOTH})
    assert found(repo.root) == [f"{A}:2"]


@pytest.mark.parametrize("other", [{"study/preregistration.json": "{}"}, {}])
def test_a_studys_folder_and_an_installed_package_are_no_projects(repo, other):
    folder = "study" if other else "node_modules/x"
    copy = {f"{folder}/driftgate.toml": NO_REDIS + RULES, f"{folder}/base/a.ts": 'import "redis";', **other}
    for flags in modes(repo, copy):
        assert warned(repo.root, *flags) == []
    assert check(repo.root / folder, "--all")["ruleFiles"] == [{"file": "driftgate.toml", "from": "disk"}]


@pytest.mark.parametrize("change", [{NESTED: None}, {"src/domain/preregistration.json": "{}"}])
def test_giving_up_a_nested_rule_file_is_named_and_excuses_nothing(repo, change):
    repo.commit({NESTED: NO_REDIS})
    repo.write(change)
    assert [kind for kind, _ in warned(repo.root)] == ["loosened"]
    repo.write({A: 'import "redis";'})
    assert found(repo.root) == [f"{A}:1"]


def test_a_broken_nested_rule_file_stops_only_work_in_its_folder(repo):
    repo.commit({NESTED: "[[rule]"})
    repo.write({"src/http/a.ts": ""})
    assert [kind for kind, _ in warned(repo.root)] == ["stale-rule"]
    repo.write({A: ""})
    assert refusal(repo.root).startswith(f"{NESTED}: not valid TOML")


def test_a_project_moves_into_a_folder_with_its_rule_file(repo):
    files = {**FILES, A: BAD_IMPORT}
    repo.commit({**files, "README": ""})
    for flags in modes(repo, dict.fromkeys(files) | {f"web/{path}": text for path, text in files.items()}):
        assert not [message for _, message in warned(repo.root, *flags)]
    repo.write({"web/src/domain/b.ts": BAD_IMPORT})
    assert found(repo.root) == ["web/src/domain/b.ts:1"]


def test_a_waiver_of_one_files_rule_is_not_stale_to_the_other(repo):
    repo.commit({NESTED: NO_REDIS})
    repo.write({A: 'import "redis"; // driftgate-allow no-redis: a cache\n'})
    assert [kind for kind, _ in warned(repo.root)] == ["waiver"]
    assert warned(repo.root, "--all") == []
