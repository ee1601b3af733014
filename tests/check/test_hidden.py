"""Changes that git, a link or a file's format could hide."""

import pytest

from tests.support.shop import BAD_IMPORT, check, found, refusal, warned

ORDER, ODD = "src/domain/order.ts", 'src/domain/"é\n.ts'
MARKS = ["--assume-unchanged", "--skip-worktree"]


@pytest.mark.parametrize("mark", MARKS)
@pytest.mark.parametrize("path", [ORDER, ODD])
def test_an_edit_of_a_marked_file_is_seen(repo, mark, path):
    repo.commit({ODD: ""})
    repo.git("update-index", mark, path)
    assert check(repo.root)["changedFiles"] == 0
    repo.write({path: BAD_IMPORT})
    assert repo.git("status", "--short") == b""
    for folder, flags in ((".", []), ("src/infra", []), (".", ["--base", "main"]), (".", ["--all"])):
        assert found(repo.root / folder, *flags) == [f"{path}:1"]
    check(repo.root, "--staged")


def test_ignore_stat_hides_nothing_and_adds_nothing(repo):
    repo.git("config", "core.ignoreStat", "true")
    repo.git("config", "core.autocrlf", "true")
    (repo.root / "src/domain/link.ts").symlink_to("order.ts")
    repo.commit({"src/domain/a.ts": "a\r\n", "src/domain/b.ts": "b\r\n", "src/domain/c.ts": "c\r\n"})
    assert check(repo.root)["changedFiles"] == 0
    repo.write({"src/domain/a.ts": BAD_IMPORT, "src/domain/b.ts": None})
    assert repo.git("status", "--short") == b""
    assert check(repo.root, exit_code=1)["changedFiles"] == 2


def test_the_disk_wins_over_what_was_staged_before_the_mark(repo):
    repo.write({ORDER: BAD_IMPORT})
    repo.git("add", ORDER)
    repo.git("update-index", "--assume-unchanged", ORDER)
    assert found(repo.root) == [f"{ORDER}:1"]
    repo.write({ORDER: "mended\n"})
    check(repo.root)


def test_a_skipped_file_that_is_not_on_disk_is_not_deleted(repo):
    repo.git("update-index", "--skip-worktree", ORDER)
    repo.write({ORDER: None})
    assert check(repo.root)["changedFiles"] == 0


def test_an_untouched_link_that_comes_to_leave_the_repository(repo):
    (repo.root / "src/domain/a.ts").symlink_to("../../vendor/a.ts")
    (repo.root / "vendor").symlink_to("src/http")
    repo.commit({"src/http/a.ts": ""})
    (repo.root / "vendor").unlink()
    (repo.root / "vendor").symlink_to("..")
    [(kind, message)] = warned(repo.root)
    assert (kind, "leaves the repository" in message) == ("unverified", True)
    assert "leaves the repository" in refusal(repo.root, "--all")


def test_a_link_that_no_rule_governs_may_lead_anywhere(repo):
    (repo.root / "src/http/a.ts").symlink_to("../../../a.ts")
    check(repo.root)
    check(repo.root, "--all")


def test_a_component_is_governed_like_a_script(repo):
    repo.write({"src/domain/A.vue": f"<template/>\n<script>\n{BAD_IMPORT}</script>\n"})
    assert found(repo.root) == found(repo.root, "--all") == ["src/domain/A.vue:3"]
