"""Inputs that break other tools, through the command line and in every mode."""

import pytest

from tests.support.shop import BAD_IMPORT, RULES, check, found, modes, refusal

ALIASES = '{\n  // paths\n  "compilerOptions": {"paths": {"@/*": ["./src/*"]}},\n}'
PYTHON = {
    "driftgate.toml": RULES.replace("src/", "shop/"),
    **dict.fromkeys(
        ["shop/__init__.py", "shop/domain/__init__.py", "shop/infra/__init__.py", "shop/infra/db.py"], ""
    ),
}
TS, TSX, PY = "src/domain/a.ts", "src/domain/a.tsx", "shop/domain/a.py"


@pytest.mark.parametrize(
    ("before", "path", "code", "line"),
    [
        ({}, TS, 'import type {Row} from "../infra/db"', 1),
        (PYTHON, PY, "if TYPE_CHECKING:\n    from shop.infra import db\n", 2),
        ({}, TS, 'export * as Store from "../infra/db"', 1),
        ({"tsconfig.json": ALIASES}, TS, 'import {db} from "@/infra/db"', 1),
        ({}, TS, 'import {db} from "@/infra/db"', 1),
        ({}, TS, "import(`../infra/${n}`)", 1),
        (PYTHON, PY, 'import importlib\nimportlib.import_module("shop.infra.db")\n', 2),
        ({}, TS, 'interface Box<in out T>{v:T}\nimport "../infra/db"', 2),
        ({}, TSX, 'const a=<p>see http://x.test</p>; const l=()=>import("../infra/db")', 1),
        ({}, TS, 'if(x) /`/.test(y);\nimport "../infra/db";\nconst t=`a`', 2),
        (PYTHON, "shop/domain/calc/tax.py", "from shop.infra import db\n", 1),
        ({}, "src/domain/año fiscal.ts", 'import pg from "pg";\n', 1),
        ({}, TS, "\ufeff// saved on Windows\r\n" + BAD_IMPORT.replace("\n", "\r\n"), 2),
    ],
)
def test_a_hidden_import_is_a_violation(repo, before, path, code, line):
    repo.commit(before)
    for flags in modes(repo, {path: code}):
        assert found(repo.root, *flags) == [f"{path}:{line}"]
    assert found(repo.root, "--all") == [f"{path}:{line}"]


def test_text_in_jsx_is_no_import(repo):
    for flags in modes(repo, {TSX: 'const a=<p>copied from "pg"</p>'}):
        assert check(repo.root, *flags)["changedFiles"] == 1


def test_an_unterminated_template_is_an_error_with_its_place(repo):
    for flags in modes(repo, {TS: "\nconst t = `never closed\n" + BAD_IMPORT}):
        [error] = check(repo.root, *flags, exit_code=2)["errors"]
        assert (error["path"], error["line"]) == (TS, 2)


def test_a_glob_that_matches_nothing_names_its_rule_and_a_likely_spelling(repo):
    repo.write({"driftgate.toml": RULES.replace("domain/", "domian/")})
    repo.git("add", "--all")
    for flags in ([], ["--all"], ["--staged"], ["--rules", "driftgate.toml"]):
        message = refusal(repo.root, *flags)
        assert "domain-is-pure" in message
        assert 'Did you mean "src/domain/**"' in message


def test_an_unknown_key_gets_a_suggestion(repo):
    repo.commit({"driftgate.toml": RULES.replace("forbid_imports", "forbid_import")})
    assert 'Did you mean "forbid_imports"' in refusal(repo.root)


@pytest.mark.parametrize(
    "excuse",
    [
        {"driftgate.toml": None},
        {"driftgate.toml": RULES.replace("src/infra", "src/http")},
        {"driftgate.toml": "not TOML"},
        {"src/driftgate.toml": RULES.replace("src/infra", "http").replace("src/", "")},
    ],
)
def test_a_change_cannot_excuse_itself(repo, excuse):
    for flags in modes(repo, {TS: BAD_IMPORT, **excuse}):
        assert found(repo.root / "src", *flags) == [f"{TS}:1"]


def test_a_tsconfig_can_add_a_violation_to_a_file_that_it_did_not_touch(repo):
    repo.commit(
        {"tsconfig.json": ALIASES.replace("./src/", "./src/http/"), "src/http/db.ts": "", TS: 'import "@/db"'}
    )
    for flags in modes(repo, {"tsconfig.json": ALIASES.replace("./src/", "./src/infra/")}):
        assert found(repo.root, *flags) == [f"{TS}:1"]


def test_old_violations_pass_when_moved_and_an_import_of_another_target_does_not(repo):
    repo.commit({TS: BAD_IMPORT, "src/infra/mail.ts": ""})
    moved = "src/domain/deep/a.ts"
    for flags in modes(repo, {TS: None, moved: "\n\n" + BAD_IMPORT.replace("../", "../../")}):
        check(repo.root, *flags)
    for flags in modes(
        repo, {moved: (BAD_IMPORT * 2 + BAD_IMPORT.replace("db", "mail")).replace("../", "../../")}
    ):
        assert len(found(repo.root, *flags)) == 1


@pytest.mark.parametrize("is_clean", [True, False])
def test_a_folder_renamed_with_its_rule_stays_under_it(repo, is_clean):
    body = "export const a = 1;\nexport const b = 2;\nexport const c = 3;\n"
    repo.commit({"src/domain/order.ts": body, TS: BAD_IMPORT, "src/http/orders.ts": ""})
    change = {
        "driftgate.toml": RULES.replace("src/domain", "src/core"),
        "src/domain/order.ts": None,
        TS: None,
        "src/core/a.ts": BAD_IMPORT,
        "src/core/order.ts": body + ("" if is_clean else BAD_IMPORT),
    }
    for flags in modes(repo, change):
        violations = check(repo.root, *flags, exit_code=0 if is_clean else 1)["violations"]
        assert [each["path"] for each in violations] == ([] if is_clean else ["src/core/order.ts"])


def test_a_file_that_moves_with_its_rule_stays_under_it_when_all_of_it_is_new(repo):
    moved = {"src/domain/order.ts": None, "src/core/order.ts": f"{BAD_IMPORT}open(db);\nclose(db);\n"}
    repo.write(moved | {"driftgate.toml": RULES.replace("domain/", "core/")})
    assert found(repo.root) == ["src/core/order.ts:1"]
