"""Ordinary files that must not be blocked, and unusual ones that must not pass in silence."""

import json
from types import SimpleNamespace

import pytest

from driftgate.compat.rule_files import load_rules
from driftgate.study.derived.labelling import find_engine
from driftgate.trees.changed import ChangedTree
from driftgate.trees.memory import MemoryTree
from tests.support.shop import BAD_IMPORT, RULES, check, found

TOML, SCRIPT = "driftgate.toml", "src/domain/job.py"
UNDECLARED = 'forbid_dependencies = "undeclared"'


def rule(demand):
    return f'[[rule]]\nid = "r"\nin = "src/domain/**"\n{demand}\n'


def warnings(repo, *flags):
    return [(each["kind"], each["path"]) for each in check(repo.root, *flags)["warnings"]]


def project(*dependencies):
    return f'[project]\nname = "shop"\ndependencies = {json.dumps(dependencies)}\n'


@pytest.mark.parametrize("demand", ["forbid_pattern = 'eval'", "forbid_code = 'eval($A)'\nlanguage = 'tsx'"])
def test_patterns_pass_over_binary_files_but_not_over_source_with_a_nul(repo, demand):
    repo.commit({TOML: rule(demand)})
    folder = repo.root / "src/domain"
    (folder / "a.png").write_bytes(b"\x89PNG\0\0\neval(a)\n")
    (folder / "a.mp3").write_bytes(b"\xff\xfe\x90\0\0\0\neval(a)\n")
    assert warnings(repo) == warnings(repo, "--all") == []
    (folder / "a.ts").write_bytes(b"eval(a); // \0\n")
    assert found(repo.root) == ["src/domain/a.ts:1"]
    (folder / "a.ts").unlink()
    (folder / "a.txt").write_bytes("eval(a)".encode("utf-16"))
    assert "UTF-16" in check(repo.root, exit_code=2)["errors"][0]["message"]


def test_a_platform_file_at_the_end_of_an_old_chain_adds_nothing(repo):
    repo.commit(
        {
            TOML: rule('forbid_imports = "src/infra/**"\ntransitive = true'),
            "package.json": json.dumps({"dependencies": {"react-native": "*"}}),
            "src/domain/a.ts": 'import "../shared/b";\n',
            "src/shared/b.ts": BAD_IMPORT,
        }
    )
    repo.write({"src/infra/db.ios.ts": ""})
    assert warnings(repo) == []
    repo.write({"src/infra/mail.ts": "", "src/shared/b.ts": f'{BAD_IMPORT}import "../infra/mail";\n'})
    assert found(repo.root) == ["src/domain/a.ts:1"]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_script_declares_dependencies_for_itself_alone(repo, newline):
    block = '# /// script\n# dependencies = [\n#   "PyYAML>=6",\n# ]\n# ///\n'
    repo.commit({TOML: rule(UNDECLARED), "pyproject.toml": project()})
    repo.write({SCRIPT: f"{block}import yaml\n".replace("\n", newline)})
    assert warnings(repo) == []
    repo.commit()
    repo.write({SCRIPT: f"{block}import yaml\nimport rich\n", "src/domain/other.py": "import yaml\n"})
    assert found(repo.root) == [f"{SCRIPT}:7", "src/domain/other.py:1"]


def test_a_module_that_may_come_with_a_declared_distribution_is_unverified(repo):
    repo.commit({TOML: rule(UNDECLARED), "pyproject.toml": project("rich", "acme-toolkit")})
    repo.write({SCRIPT: "import widgets\n"})
    assert warnings(repo) == [("unverified", SCRIPT)]
    repo.write({SCRIPT: "import requests\n"})
    assert found(repo.root) == [f"{SCRIPT}:1"]
    repo.write({SCRIPT: "import widgets\n", "pyproject.toml": project("rich")})
    assert found(repo.root) == [f"{SCRIPT}:1"]


def test_a_package_that_loads_itself_does_not_load_its_types(repo):
    exports = {".": {"types": "./types/shop.d.ts", "import": "./main.js"}}
    manifest = json.dumps({"name": "shop", "exports": exports})
    files = {"package.json": manifest, "types/shop.d.ts": "", "main.js": ""}
    repo.commit({TOML: rule('forbid_imports = "types/**"'), **files})
    repo.write({"src/domain/a.js": 'import { a } from "shop";\n/** @import { B } from "shop" */\n'})
    assert found(repo.root) == ["src/domain/a.js:2"]


@pytest.mark.parametrize(
    ("name", "text", "is_warned"),
    [
        ("a.html", f'<SCRIPT type="module">\n{BAD_IMPORT}</SCRIPT>', True),
        ("a.html", '<script src="../infra/db.js"></script>', True),
        ("a.html", '<script src="https://example.com/a.js"></script><p>We import tea.</p>', False),
        ("job", "#!/usr/bin/env python3\nimport infra.db\n", True),
        ("job", '#!/usr/bin/env node\nrequire("../infra/db");\n', True),
        ("job", "#!/bin/sh\necho import\n", False),
        ("NOTICE", "We import tea.\n", False),
    ],
)
def test_imports_that_are_not_read_are_a_warning(repo, name, text, is_warned):
    repo.write({f"src/domain/{name}": text, f"src/infra/{name}": text})
    assert warnings(repo) == warnings(repo, "--all") == [("unverified", f"src/domain/{name}")] * is_warned


@pytest.mark.parametrize(
    "call",
    [
        "from importlib.util import spec_from_file_location as load\nload('db', {})\n",
        "import importlib.util\nimportlib.util.spec_from_file_location('db', location={})\n",
        "import runpy\nrunpy.run_path({})\n",
    ],
)
def test_a_python_file_that_is_loaded_by_its_path_is_imported(repo, call):
    repo.commit({TOML: RULES, "src/infra/pool.py": "", "src/domain/own.py": ""})
    repo.write({SCRIPT: call.format("'src/infra/pool.py'")})
    assert found(repo.root) == [f"{SCRIPT}:2"]
    repo.write({SCRIPT: call.format("'src/domain/own.py'")})
    assert warnings(repo) == []
    repo.write({SCRIPT: call.format("path")})
    assert warnings(repo) == [("unverified", SCRIPT)]


@pytest.mark.parametrize(("judges", "count"), [("tree", 1), ("added", 1), ("edges", 0)])
def test_format_1_labels_still_come_from_binary_files_too(judges, count):
    corpus = SimpleNamespace(rules=load_rules(rule("forbid_pattern = 'eval'").encode(), TOML))
    changed = ChangedTree.of(MemoryTree({SCRIPT: b""}), {"src/domain/a.png": b"\0eval"})
    assert len(find_engine("native", corpus, {"judges": judges}).grade(changed).violations) == count
