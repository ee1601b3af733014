"""What replaying public repositories showed, in small."""

import json
from contextlib import chdir

import pytest

from bench.replays.planting import plant
from bench.replays.rule_sets import Trial
from driftgate.check.rule_files import RuleFile
from driftgate.graph.import_graph import FEWEST_FILES_TO_CACHE
from driftgate.rules.analysis import Analysis
from driftgate.trees import paths
from tests.support.cli import run
from tests.support.repos import Repo
from tests.support.shop import BAD_IMPORT, RULES, check, found, warned

CHAINS = RULES + "transitive = true\n"
DATA = "export const rows = [1, 2, 3];\n"


def lose(repo, path):
    """Takes a committed file's object out of the repository, and returns what puts it back."""
    name = repo.git("rev-parse", f"HEAD:{path}").decode().strip()
    file = repo.root / ".git/objects" / name[:2] / name[2:]
    data = file.read_bytes()
    file.unlink()
    return lambda: file.write_bytes(data)


@pytest.mark.parametrize("trouble", ["absent", "huge"])
def test_a_file_that_cannot_be_read_stops_only_the_commit_that_writes_it(repo, monkeypatch, trouble):
    repo.commit({"src/domain/data.ts": DATA * 100})
    repo.commit({"src/domain/new.ts": "export {};\n"})
    repo.commit({"src/domain/bad.ts": BAD_IMPORT})
    if trouble == "absent":
        lose(repo, "src/domain/data.ts")
    else:
        monkeypatch.setattr(paths, "MAX_FILE_BYTES", len(DATA) * 99)
    with chdir(repo.root):
        commits = json.loads(run("replay", "--json").stdout)["commits"][::-1]
    assert [each["verdict"] for each in commits] == ["error", "pass", "fail"]
    assert [each["path"] for each in commits[0]["errors"]] == ["src/domain/data.ts"]


def test_a_huge_file_under_a_rule_that_only_warns_is_a_warning(repo, monkeypatch):
    repo.commit({"driftgate.toml": '[[rule]]\nid = "todo"\nlevel = "warn"\nforbid_pattern = "TO+DO"\n'})
    repo.write({"data.csv": "1,2\n" * 500})
    monkeypatch.setattr(paths, "MAX_FILE_BYTES", 1000)
    assert [kind for kind, _ in warned(repo.root)] == ["unverified"]


def test_that_an_object_was_absent_is_not_remembered(repo):
    many = {f"src/domain/{number}.ts": "export {};\n" for number in range(2 * FEWEST_FILES_TO_CACHE)}
    repo.commit({"driftgate.toml": CHAINS, "src/helper.ts": 'import "./infra/db";\n', **many})
    restore = lose(repo, "src/helper.ts")
    repo.write({"src/domain/new.ts": 'import "../helper";\n'})
    assert [kind for kind, _ in warned(repo.root)] == ["unverified"]
    restore()
    assert found(repo.root) == ["src/domain/new.ts:1"]


@pytest.mark.parametrize("specifier", ["shop", "#report", "./report.mjs"])
def test_declarations_beside_code_are_a_type_only_import(tmp_path, specifier):
    manifest = {
        "name": "shop",
        "exports": {"types": "./types/shop.d.mts", "import": "./report.mjs"},
        "imports": {"#report": "./report.mjs"},
    }
    rule = '[[rule]]\nid = "types"\nforbid_imports = "**/*.d.mts"\n'
    files = dict.fromkeys(("report.mjs", "report.d.mts", "types/shop.d.mts"), "export {};\n")
    files |= {"package.json": json.dumps(manifest), "driftgate.toml": rule + 'ignore_kinds = "type-only"\n'}
    repo = Repo(tmp_path / "shop", files)
    repo.write({"main.mjs": f'import "{specifier}";\nimport "./types/shop.d.mts";\n'})
    assert found(repo.root) == ["main.mjs:2"]
    repo.write({"driftgate.toml": rule})
    assert ("main.mjs:1" in found(repo.root, "--all")) == (specifier != "shop")


def test_only_the_first_chain_to_a_computed_import_is_a_warning(repo):
    repo.commit({"driftgate.toml": CHAINS, "src/load.ts": "export const load = (name) => import(name);\n"})
    repo.write(dict.fromkeys(("src/domain/a.ts", "src/domain/b.ts"), 'import "../load";\n'))
    assert [kind for kind, _ in warned(repo.root)] == ["unverified"]
    repo.commit()
    repo.write({"src/domain/c.ts": 'import "./a";\n'})
    assert warned(repo.root) == []
    repo.commit({"driftgate.toml": CHAINS + 'unverified = "block"\n'})
    repo.write({"src/domain/d.ts": 'import "./a";\n'})
    assert found(repo.root) == ["src/domain/d.ts:1"]


def test_the_inferred_cycle_rule_lets_a_cycle_be_cured(tmp_path):
    repo = Repo(tmp_path / "shop", dict.fromkeys(("shop/__init__.py", "shop/a.py", "shop/b.py"), ""))
    with chdir(repo.root):
        run("init")
    repo.commit({"shop/a.py": "import shop.b\n"})
    for cure in ("if TYPE_CHECKING:", "def later():"):
        repo.write({"shop/b.py": f"from typing import TYPE_CHECKING\n{cure}\n    import shop.a\n"})
        check(repo.root)
    repo.write({"shop/b.py": "import shop.a\n"})
    assert "shop/b.py:1" in found(repo.root)


def test_the_bench_tells_caught_plants_from_missed_ones(repo, monkeypatch):
    for number in range(4):
        repo.commit({f"src/domain/{number}.ts": DATA})
    trial = Trial("own", RuleFile("driftgate.toml", RULES.encode(), "disk"), 4)
    plants, missed = plant(repo.root, trial, 2, seed=0)
    assert (len(plants), missed) == (2, [])
    monkeypatch.setattr(Analysis, "added", lambda *_, **__: [])
    assert plant(repo.root, trial, 2, seed=0) == (plants, plants)


@pytest.mark.parametrize("name", ["money", "geojson"])
def test_a_django_package_is_declared_under_its_longer_name(tmp_path, name):
    rule = '[[rule]]\nid = "declared"\nforbid_dependencies = "undeclared"\n'
    repo = Repo(tmp_path / "shop", {"driftgate.toml": rule, "requirements.txt": f"django-{name}\n"})
    repo.write({"shop.py": f"import dj{name}\nimport piexif\n"})
    assert found(repo.root) == ["shop.py:2"]
