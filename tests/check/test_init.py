import json
import random
import tomllib
from contextlib import chdir

import pytest

from driftgate.check.proposing.proposal import propose
from driftgate.trees.repository import Repository
from tests.support.cli import run
from tests.support.repos import Repo
from tests.support.shop import check, found, warned

SERVICE = {
    "src/http/orders.ts": 'import "../app/place";\nimport "../domain/order";\n',
    "src/app/place.ts": 'import "../domain/order";\n',
    "src/domain/order.ts": "",
    "src/domain/order.test.ts": 'import "../http/orders";\n',
}


def init(folder, *flags, exit_code=0):
    with chdir(folder):
        return run("init", *flags, exit_code=exit_code)


def rules(folder):
    return {rule["id"]: rule for rule in tomllib.loads((folder / "driftgate.toml").read_text())["rule"]}


def initialised(folder, files):
    repo = Repo(folder, files)
    init(folder)
    check(folder, "--all")
    repo.commit()
    return repo


def test_the_proposal_holds_today_and_stops_drift(tmp_path):
    repo = Repo(tmp_path, SERVICE)
    assert (
        '```mermaid\nflowchart TD\n  subgraph g0["src/"]\n'
        '    g0n0["http"]\n    g0n1["app"]\n    g0n2["domain"]\n'
        "    g0n1 -->|1| g0n2\n    g0n0 -->|1| g0n1\n    g0n0 -->|1| g0n2\n  end\n```\n"
    ) in init(tmp_path).stdout
    assert rules(tmp_path)["layers:src"]["layers"] == ["src/http/**", "src/app/**", "src/domain/**"]
    check(tmp_path, "--all")
    repo.write({"src/domain/tax.ts": 'import "../app/place";\n'})
    assert found(tmp_path) == ["src/domain/tax.ts:1"]


def test_python_in_a_subfolder_of_a_repository(tmp_path):
    files = {"shop/__init__.py": "", "shop/web/a.py": "from shop.core import b\n", "shop/core/b.py": ""}
    Repo(tmp_path, {f"backend/{path}": text for path, text in files.items()})
    init(tmp_path / "backend")
    assert rules(tmp_path / "backend")["layers:shop"]["layers"] == ["shop/web/**", "shop/core/**"]
    check(tmp_path / "backend", "--all")


def test_folders_that_have_nothing_to_do_with_each_other_are_not_ordered(tmp_path):
    repo = initialised(tmp_path, {**SERVICE, "src/mail/send.ts": 'import "../domain/order";\n'})
    repo.write({"src/mail/a.ts": 'import "../http/orders";\n', "src/app/a.ts": 'import "../log/a";\n'})
    repo.write({"src/log/a.ts": ""})
    check(tmp_path)
    repo.write({"src/domain/tax.ts": 'import "../mail/send";\n'})
    assert set(found(tmp_path)) == {"src/domain/tax.ts:1"}


def test_single_file_modules_are_layers_too(tmp_path):
    files = {"api": "from shop import services\n", "services": "from . import models\n", "models": ""}
    repo = initialised(
        tmp_path, {f"shop/{name}.py": text for name, text in {**files, "__init__": ""}.items()}
    )
    assert rules(tmp_path)["layers:shop"]["layers"] == ["shop/api.py", "shop/services.py", "shop/models.py"]
    repo.write({"shop/models.py": "import shop.api\n"})
    assert "shop/models.py:1" in found(tmp_path)


def test_features_are_independent_but_for_the_one_that_they_share(tmp_path):
    files = {
        f"src/features/{name}/view.ts": 'import "../common/ui";\n' for name in ("cart", "login", "search")
    }
    repo = initialised(tmp_path, {**files, "src/features/common/ui.ts": ""})
    repo.write({"src/features/new/a.ts": 'import "../common/ui";\n'})
    check(tmp_path)
    repo.write({"src/features/new/b.ts": 'import "../cart/view";\n'})
    assert found(tmp_path) == ["src/features/new/b.ts:1"]


def test_a_rule_that_an_import_of_untraced_output_breaks_today_only_warns(tmp_path):
    files = {f"src/features/{name}/view.ts": "" for name in ("cart", "login", "search")}
    files["package.json"] = '{"workspaces": ["src/features/*"]}'
    files["src/features/login/package.json"] = '{"name": "login", "main": "bundle.js"}'
    initialised(tmp_path, files | {"src/features/cart/view.ts": 'import "login";'})
    assert rules(tmp_path)["independent:src/features"]["level"] == "warn"


def test_layers_that_every_app_repeats_are_one_rule(tmp_path):
    modules = {
        "__init__": "",
        "views": "from . import forms\n",
        "forms": "from . import models\n",
        "models": "",
    }
    files = {f"site/{app}/{name}.py": text for app in "abc" for name, text in modules.items()}
    initialised(tmp_path, files)
    layers = rules(tmp_path)["layers:site/*"]["layers"]
    assert layers == [f"site/<app>/{name}.py" for name in ("views", "forms", "models")]


def test_documentation_samples_and_fixtures_are_left_out(tmp_path):
    beside = ("docs/site", "examples/basic", "src/app/fixtures", "scripts")
    files = {f"{folder}/{name}/a.ts": 'import "../low/a";\n' for folder in beside for name in ("high", "low")}
    initialised(tmp_path, {**SERVICE, **files})
    proposed = rules(tmp_path)
    assert [(name, rule["in"]) for name, rule in proposed.items()] == [
        ("layers:src", ["src/**"]),
        ("no-cycles", ["src/**"]),
    ]


@pytest.mark.parametrize("target", ["../ui/theme", "../ui"])
def test_an_exception_is_kept_to_its_one_edge(tmp_path, target):
    files = {f"src/ui/{number}.ts": 'import "../core/b";\n' for number in range(5)}
    stray = f'import "{target}";\n'
    files |= {"src/ui/theme.ts": "", "src/ui/index.ts": "", "src/core/a.ts": stray, "src/core/b.ts": ""}
    repo = initialised(tmp_path, files)
    repo.write({"src/core/a.ts": f'{stray}import "../ui/0";\n', "src/core/c.ts": stray})
    assert found(tmp_path) == ["src/core/a.ts:2", "src/core/c.ts:1"]


@pytest.mark.parametrize("loader", ["", 'import "../load";\n'], ids=["chains", "chains cannot be followed"])
def test_a_higher_layer_is_not_reached_through_an_index(tmp_path, loader):
    files = {f"pkg/{path}": text for path, text in SERVICE.items()}
    files |= {"pkg/index.ts": 'export * from "./src/http/orders";\n', "pkg/src/domain/a.ts": loader}
    repo = initialised(tmp_path, {**files, "pkg/src/load.ts": "import(name);\n"})
    assert not any("reaches" in message for _, message in warned(tmp_path, "--all"))
    repo.write({"pkg/src/domain/tax.ts": 'import { orders } from "../..";\n'})
    assert "pkg/src/domain/tax.ts:1" in found(tmp_path)


def test_later_chains_through_an_exception_do_not_count_against_a_rule(tmp_path):
    downward = {f"src/http/h{number}.ts": 'import "../app/place";\n' for number in range(60)}
    repo = Repo(tmp_path, SERVICE | downward | {"src/app/old.ts": 'import "../http/h0";\n'})
    for number in range(3):
        repo.commit({f"src/app/new{number}.ts": 'import "./old";\n'})
    init(tmp_path)
    layers = rules(tmp_path)["layers:src"]
    assert layers["transitive"] and layers["allow_edges"] and "level" not in layers


def test_a_rule_that_history_kept_breaking_only_warns(tmp_path):
    repo = Repo(tmp_path, SERVICE)
    for _ in range(2):
        repo.commit({"src/domain/tax.ts": 'import "../app/place";\n'})
        repo.commit({"src/domain/tax.ts": None})
    with Repository.find(tmp_path) as repository:
        proposal = propose(repository.commit(repository.head), "", repository)
    assert proposal.evidence["layers:src"].endswith("2 of the last 4 commits broke that.")
    levels = {rule["id"]: rule.get("level", "block") for rule in proposal.tables}
    assert levels == {"layers:src": "warn", "no-cycles": "block"}


@pytest.mark.parametrize("seed", range(6))
def test_any_proposal_holds_and_is_a_screenful(tmp_path, seed):
    chance = random.Random(seed)
    modules = [f"p{package}/f{folder}/m{n}" for package in range(5) for folder in range(6) for n in range(3)]
    files = {}
    for number, module in enumerate(modules):
        targets = [
            *chance.choices(modules[: number + 1], k=4),
            *chance.sample(modules, chance.random() < 0.1),
        ]
        forms = ('import "../../{}";\n', 'import type {{ T }} from "../../{}";\n')
        files[f"src/{module}.ts"] = "".join(
            chance.choice(forms).format(each) for each in targets if each != module
        )
    initialised(tmp_path, files)
    assert len((tmp_path / "driftgate.toml").read_text().splitlines()) <= 75


def test_files_that_cannot_be_read_are_named_and_left_out(tmp_path):
    odd = {'src/do"{m,n}/load.ts': 'import "../domain/order";\nimport "../app/place";'}
    Repo(tmp_path, {**SERVICE, **odd, "src/domain/broken.ts": "`"})
    document = json.loads(init(tmp_path, "--json").stdout)
    assert set(document["leftOut"]) == {"src/domain/broken.ts"}
    assert '["do#34;#123;m#44;n#125;"]' in document["mermaid"]
    check(tmp_path, "--all")


def test_nothing_is_overwritten(repo):
    before = (repo.root / "driftgate.toml").read_bytes()
    assert "already exists" in init(repo.root, exit_code=2).stderr
    assert "[[rule]]" in init(repo.root, "--dry-run").stdout
    assert (repo.root / "driftgate.toml").read_bytes() == before


def test_a_folder_without_code_gets_no_rule_file(tmp_path):
    assert "found no TypeScript" in init(tmp_path, exit_code=2).stderr
    assert not list(tmp_path.iterdir())


def test_a_package_may_export_one_more_of_its_own_names(tmp_path):
    files = {f"shop/web/{name}.py": "import shop\nimport shop.core.a\n" for name in "abcdef"}
    exports = "from .core.a import x\nfrom .web.a import y\n"
    repo = initialised(tmp_path, files | {"shop/core/a.py": "", "shop/__init__.py": exports})
    repo.write({"shop/__init__.py": exports + "from .web.b import z\n"})
    check(tmp_path)
    repo.write({"shop/core/b.py": "from shop import y\n"})
    assert set(found(tmp_path)) == {"shop/core/b.py:1"}


@pytest.mark.parametrize("is_shipped", [True, False])
def test_a_folder_named_testing_is_governed_if_the_code_imports_it(tmp_path, is_shipped):
    app = "from . import util" + ", testing" * is_shipped
    files = {
        "p/__init__.py": "",
        "p/app.py": app,
        "p/util.py": "",
        "p/testing/__init__.py": "from .. import util",
    }
    repo = initialised(tmp_path, files)
    repo.write({"p/testing/__init__.py": "from .. import app, util"})
    check(repo.root, exit_code=int(is_shipped))


def test_the_cycle_rule_says_which_folders_it_leaves_out(tmp_path):
    initialised(tmp_path, SERVICE | {"lib/a.ts": 'import "./b";\n', "lib/b.ts": 'import "./a";\n'})
    assert "unlike some in lib" in (tmp_path / "driftgate.toml").read_text()
