"""Reworking a file that is in an old cycle adds no cycle."""

import pytest

from tests.support.repos import Repo
from tests.support.shop import found, warned

CODE = "export const one = 1;\nexport const two = 2;\nexport const three = 3;\n"
FILES = {
    "driftgate.toml": '[[rule]]\nid = "r"\nforbid_cycles = true\n',
    "a.ts": 'import "./b";\n' + CODE,
    "b.ts": 'import "./a";\n',
}
INNER = 'import "../b";\n' + CODE


@pytest.mark.parametrize(
    "change",
    [
        {"a.ts": 'export * from "./c";\n', "c.ts": FILES["a.ts"]},
        {"a.ts": None, "a/index.ts": 'export * from "./inner";\n', "a/inner.ts": INNER},
        {"a.ts": None, "a/index.ts": 'export * from "./inner";\n' + CODE, "a/inner.ts": 'import "../b";\n'},
    ],
)
def test_a_re_export_or_a_split_only_lengthens_it(tmp_path, change):
    repo = Repo(tmp_path, FILES)
    repo.write(change)
    assert warned(repo.root) == []


def test_parts_that_import_each_other_are_a_new_cycle(tmp_path):
    repo = Repo(tmp_path, FILES)
    repo.write({"a.ts": 'export * from "./c";\n', "c.ts": 'import "./a";\n' + FILES["a.ts"]})
    assert found(repo.root) == ["a.ts:1", "c.ts:1"]


def test_a_re_export_in_a_new_cycle_is_reported(tmp_path):
    repo = Repo(tmp_path, FILES | {"a.ts": CODE})
    repo.write({"a.ts": 'export * from "./c";\n', "c.ts": FILES["a.ts"]})
    assert sorted(found(repo.root)) == ["a.ts:1", "b.ts:1", "c.ts:1"]
