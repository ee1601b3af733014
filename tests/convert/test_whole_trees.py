"""Converted rules that no planted import shows report the same files as the original tools, really run."""

import json
import subprocess

import pytest

import driftgate
from tests.support.peers import peer

NODE = peer("node") / "env/bin/node"
CRUISER = peer("typescript") / "node_modules/.bin/depcruise"
LEGACY = peer("rule-tools") / "legacy/node_modules"


def output(folder, *command):
    done = subprocess.run([NODE, *command], cwd=folder, env={}, capture_output=True, text=True, check=False)
    return json.loads(done.stdout)


def reported(folder):
    with driftgate.Project(folder) as project:
        return {(each.rule, each.path) for each in project.check(all=True).violations}


def test_duplicate_dependencies_and_reachability_from_each_index(convert):
    rules = {
        "twice": {"from": {}, "to": {"moreThanOneDependencyType": True, "dependencyTypesNot": ["type-only"]}},
        "unused": {
            "from": {"path": "^src/([^/]+)/index[.][cm]js$"},
            "to": {"path": "^src/$1/", "pathNot": "[.]ts$", "reachable": False},
        },
    }
    config = {
        "forbidden": [{"name": name, "severity": "error", **rule} for name, rule in rules.items()],
        "options": {"tsPreCompilationDeps": True, "doNotFollow": {"path": "node_modules"}},
    }
    manifest = {"dependencies": {"a": "1", "b": "1"}, "devDependencies": {"a": "1", "c": "1"}}
    converted = convert(
        {
            ".dependency-cruiser.json": json.dumps(config),
            ".gitignore": "node_modules\n",
            "package.json": json.dumps(manifest | {"peerDependencies": {"c": "1"}}),
            **{f"node_modules/{name}/index.js": "" for name in "abc"},
            **{f"src/{name}/{name}.mjs": f'import "{name}";\n' for name in "abc"},
            "src/a/index.mjs": 'import "./a.mjs";\n',
            "src/a/dead.mjs": "",
            "src/a/types.ts": 'import type { A } from "a";\n',
        }
    )
    assert converted.statuses() == dict.fromkeys(rules, "exact")
    # A folder comes under the rule when it gains an index.
    converted.repo.write({"src/b/index.mjs": ""})
    found = output(converted.folder, CRUISER, "src", "--output-type", "json")["summary"]["violations"]
    expected = {("twice", "src/a/a.mjs"), ("twice", "src/c/c.mjs")}
    expected |= {("unused", "src/a/dead.mjs"), ("unused", "src/b/b.mjs")}
    assert reported(converted.folder) == {(each["rule"]["name"], each["from"]) for each in found} == expected


@pytest.mark.parametrize(
    ("glob", "count"),
    [("src/**/*", 3), ("ui/*/", 1), ("!(src/app)/**/*", 0), ("!(**/__tests__)/**/*", 0), ("**/!(x)", 0)],
)
def test_names_of_folders(convert, glob, count):
    rules = {
        "check-file/folder-naming-convention": ["error", {glob: "KEBAB_CASE"}],
        "no-restricted-imports": ["error", "pg"],
    }
    folders = ("src/app/Page", "src/ui/Card", "src/ui/list/Row", "src/ui/list", "Tools")
    config = json.dumps({"root": True, "plugins": ["check-file"], "rules": rules})
    converted = convert({".eslintrc.json": config, **{f"{folder}/a.js": "" for folder in folders}})
    status = converted.statuses()[f"check-file/folder-naming-convention {glob}"]
    assert status == ("exact" if count else "idle")
    eslint = (LEGACY / "eslint/bin/eslint.js", "--resolve-plugins-relative-to", LEGACY.parent)
    results = output(converted.folder, *eslint, "--format", "json", ".")
    theirs = {each["filePath"].removeprefix(f"{converted.folder}/") for each in results if each["messages"]}
    assert {path for _, path in reported(converted.folder)} == theirs
    assert len(theirs) == count
