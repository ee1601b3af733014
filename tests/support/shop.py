"""A small project with one rule, and `driftgate check` run on it."""

import json
from contextlib import chdir

from driftgate.records.schema import validate
from tests.support.cli import run

RULES = """\
[[rule]]
id = "domain-is-pure"
in = ["src/domain/**"]
forbid_imports = ["src/infra/**"]
forbid_packages = ["pg"]
"""
FILES = {
    "driftgate.toml": RULES,
    "src/domain/order.ts": "export const total = 1;\n",
    "src/infra/db.ts": "export const db = 1;\n",
    "src/http/orders.ts": 'import { total } from "../domain/order";\n',
}
BAD_IMPORT = 'import { db } from "../infra/db";\n'
VERDICTS = ("pass", "fail", "error")


def check(folder, *flags, exit_code=0, **options):
    """The JSON document, which is held to its schema and to the exit code."""
    with chdir(folder):
        document = json.loads(run("check", "--json", *flags, exit_code=exit_code, **options).stdout)
    validate("check", document, "stdout")
    assert document["verdict"] == VERDICTS[exit_code]
    return document


def found(folder, *flags, **options):
    """Where the violations are, for a check that must fail."""
    violations = check(folder, *flags, exit_code=1, **options)["violations"]
    return [f"{each['path']}:{each['line']}" for each in violations]


def refusal(folder, *flags, **options):
    [error] = check(folder, *flags, exit_code=2, **options)["errors"]
    return error["message"]


def modes(repo, change):
    """Makes the change, and yields the flags of each way to check it."""
    patch = repo.root.parent / "change.patch"
    patch.write_bytes(repo.patch(change))
    yield ["--patch", patch]
    repo.write(change)
    yield []
    repo.git("add", "--all")
    yield ["--staged"]
    repo.commit()
    yield ["--base", "HEAD~"]


def warned(folder, *flags, **options):
    """The kinds and messages of the warnings, for a check that must pass."""
    return [(each["kind"], each["message"]) for each in check(folder, *flags, **options)["warnings"]]
