import json
import tomllib
from contextlib import chdir

from tests.support.cli import run
from tests.support.repos import Repo
from tests.support.shop import check, found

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


def test_the_proposal_holds_today_and_stops_drift(tmp_path):
    repo = Repo(tmp_path, SERVICE)
    assert init(tmp_path).stdout.startswith(
        '```mermaid\nflowchart TD\n  subgraph g0["src/"]\n'
        '    g0n0["http"]\n    g0n1["app"]\n    g0n2["domain"]\n'
        "    g0n1 -->|1| g0n2\n    g0n0 -->|1| g0n1\n    g0n0 -->|1| g0n2\n  end\n```\n"
    )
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


def test_tangled_folders_share_a_layer_and_a_stray_import_is_an_exception(tmp_path):
    files = {f"src/ui/{number}.ts": 'import "../a/a";\n' for number in range(5)}
    Repo(
        tmp_path,
        {
            **files,
            "src/ui/theme.ts": "",
            "src/a/a.ts": 'import "../b/b";\nimport "../ui/theme";\n',
            "src/b/b.ts": 'import "../a/a";\n',
        },
    )
    assert "g0n1 -.->|1| g0n0" in init(tmp_path).stdout
    [(name, rule)] = rules(tmp_path).items()
    assert (name, rule["layers"]) == ("layers:src", ["src/ui/**", ["src/a/**", "src/b/**"]])
    assert rule["allow_imports"] == ["src/ui/theme.ts"]
    check(tmp_path, "--all")


def test_files_that_cannot_be_judged_are_named_and_left_out(tmp_path):
    Repo(
        tmp_path,
        {
            **SERVICE,
            "src/domain/broken.ts": "`",
            'src/do"{m,n}/load.ts': 'import("../" + name);\nimport "../domain/order";',
        },
    )
    document = json.loads(init(tmp_path, "--json").stdout)
    assert set(document["leftOut"]) == {"src/domain/broken.ts", 'src/do"{m,n}/load.ts'}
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


def test_an_exception_never_opens_a_whole_folder(tmp_path):
    files = {f"src/ui/{number}.ts": 'import "../core/a";\n' for number in range(5)}
    repo = Repo(tmp_path, {**files, "src/ui/index.ts": "", "src/core/a.ts": 'import "../ui";\n'})
    assert "Left out src/core/a.ts" in init(tmp_path).output
    check(tmp_path, "--all")
    repo.write({"src/core/b.ts": 'import "../ui";\n'})
    assert found(tmp_path) == ["src/core/b.ts:1"]
