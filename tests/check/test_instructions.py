"""Reading AGENTS.md and its kin."""

import json
import tomllib
from contextlib import chdir

import pytest
import tomlkit
from hypothesis import given, settings
from hypothesis import strategies as st

from driftgate.compat.instructions import brief, find_instructions
from driftgate.trees.memory import MemoryTree
from tests.support.cli import run

AGENTS = """\
# AGENTS.md

The shop is a service that takes orders.

## Commands

- Run the tests first.
- Use `pnpm install`, not npm.

## Code

Never log a customer's address. It is personal
data. Ask before adding a dependency.

- Handlers must not hold **business logic**
- Imports must be ordered:
  1. built-in modules
  2. packages

```ts
// Always a comment, never a rule.
```

### Avoid

- Default exports
"""
CODE = dict.fromkeys(["src/a.ts", "src/b.tsx", "web/c.ts", "web/gen/d.ts"], "")
RULE = "- Never use `var`.\n"


def read(files, links=None):
    encoded = {
        path: each if isinstance(each, bytes) else each.encode() for path, each in (CODE | files).items()
    }
    return find_instructions(MemoryTree(encoded, links))


def test_instructions_about_code_become_warnings_and_the_rest_is_listed():
    found = read({"AGENTS.md": AGENTS})
    assert [(each["source"].split()[0], each["text"]) for each in found.tables] == [
        ("AGENTS.md:12", "Code: Never log a customer's address. It is personal data."),
        ("AGENTS.md:15", "Code: Handlers must not hold business logic"),
        ("AGENTS.md:16", "Code: Imports must be ordered: built-in modules; packages"),
        ("AGENTS.md:26", "Avoid: Default exports"),
    ]
    assert {each["level"] for each in found.tables} == {"warn"}
    assert [each.source for each in found.left_out] == ["AGENTS.md:7", "AGENTS.md:8", "AGENTS.md:13"]
    assert [each.source for each in found.facts] == ["AGENTS.md:3"]
    assert "AGENTS.md" in brief(found)


@pytest.mark.parametrize(
    ("path", "front", "scope"),
    [
        ("CLAUDE.md", "", {}),
        (".claude/CLAUDE.md", "", {}),
        ("web/AGENTS.md", "", {"in": ["web/**"]}),
        (".cursorrules", "", {}),
        (".github/copilot-instructions.md", "", {}),
        (".cursor/rules/a.mdc", "globs: *.{ts,tsx}, docs/**\nalwaysApply: false", {"in": ["**/*.{ts,tsx}"]}),
        (".cursor/rules/a.mdc", 'globs: ["src/", "web/gen"]', {"in": ["src/**", "web/gen/**"]}),
        (".cursor/rules/a.mdc", "globs: src/**\nalwaysApply: true", {}),
        ("web/.cursor/rules/a.mdc", "globs: *.ts,!gen/**", {"in": ["web/**/*.ts"], "except": ["web/gen/**"]}),
        (
            ".github/instructions/a.instructions.md",
            "applyTo: 'src/*.ts, web/**'",
            {"in": ["src/*.ts", "web/**"]},
        ),
        (".claude/rules/a.md", 'paths:\n  - "src/**"  # ours\n  - web/*.ts', {"in": ["src/**", "web/*.ts"]}),
    ],
)
def test_a_rule_is_scoped_as_its_file_is(path, front, scope):
    [table] = read({path: f"---\n{front}\n---\n{RULE}" if front else RULE}).tables
    assert {key: table[key] for key in ("in", "except") if key in table} == scope
    assert table["source"].startswith(f"{path}:{front.count(chr(10)) + 4 if front else 1} #")


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (f"---\nglobs: *.go\n---\n{RULE}", "no file matches **/*.go"),
        (f"---\nglobs:\nalwaysApply: false\n---\n{RULE}", "only when told to"),
        (RULE.encode("utf-16"), "Save it as UTF-8"),
        (RULE * 30_000, "the limit is"),
    ],
    ids=["unmatched", "manual", "utf-16", "huge"],
)
def test_a_file_that_gives_no_rule_is_listed_with_the_cause(content, reason):
    found = read({".cursor/rules/a.mdc": content})
    assert found.tables == []
    assert reason in found.left_out[0].reason


def test_init_lists_all_that_became_no_rule(repo):
    repo.commit({"AGENTS.md": AGENTS, "driftgate.toml": None})
    with chdir(repo.root):
        assert "  AGENTS.md:7: Run the tests first.\n" in run("init").output
        document = json.loads(run("init", "--dry-run", "--json").stdout)
    assert [each["source"] for each in document["descriptions"]] == ["AGENTS.md:3"]


def test_a_page_about_agents_is_no_instruction_file():
    names = [
        "Agents.md",
        "docs/agents.md",
        "docs/providers/gemini.md",
        "web/.claude/claude.md",
        "web/AGENTS.MD",
    ]
    assert set(read(dict.fromkeys(names, RULE)).files) == {
        "Agents.md",
        "web/.claude/claude.md",
        "web/AGENTS.MD",
    }


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        (
            "- No index files. Import from the module itself.",
            ["No index files. Import from the module itself."],
        ),
        ("- Never sleep.\n- Exception: a retry may.", ["Never sleep. Exception: a retry may."]),
        ("- Never sleep in code.\n  - Unless it retries.", ["Never sleep in code. Unless it retries."]),
        (
            "- Raise the narrowest error:\n  - `OSError`\n  - `KeyError`",
            ["Raise the narrowest error: `OSError`; `KeyError`"],
        ),
        ("Avoid `eval`. To find it:\n\n```sh\ngrep eval\n```", ["Avoid `eval`."]),
        ("- NOTE: All constants are upper case", ["NOTE: All constants are upper case"]),
        ("- **BANNED** `goto`", ["BANNED `goto`"]),
        (
            "- Do not edit `api.json`: a bot's PR writes it.",
            ["Do not edit `api.json`: a bot's PR writes it."],
        ),
        ("## Payment workflow\n- Use `charge()` once.", ["Payment workflow: Use `charge()` once."]),
        ("- For carts, prices, or taxes, read the billing guide.", []),
        ("- Always pass `--locked` to the installer.", []),
        ("- `# lint: no fix` is a marker.", []),
        ("What the marks mean:\n\n- `dead`: it is never called.", []),
        ("## Skills\n### `tidy`\nAlways keep the notes short.", []),
    ],
)
def test_an_instruction_stays_whole_and_only_those_about_code_are_rules(text, rules):
    assert [each["text"] for each in read({"AGENTS.md": text}).tables] == rules


@pytest.mark.parametrize(
    ("text", "is_whole"),
    [
        ("Every new endpoint must have a test.", True),
        ("Update the schema in the same commit.", True),
        ("When adding a setting, update `docs/settings.md`.", True),
        ("Never add tests for private functions.", False),
        ("Write tests as plain functions.", False),
    ],
)
def test_an_instruction_that_needs_a_second_file_sees_the_whole_change(text, is_whole):
    [table] = read({"AGENTS.md": f"- {text}"}).tables
    assert table.get("whole_change", False) == is_whole


def test_links_copies_and_imports_give_each_rule_once():
    files = {"AGENTS.md": f"{RULE}\n@docs/style.md", "docs/style.md": "Prefer constants.\n\n@../AGENTS.md"}
    found = read(
        files | {".cursorrules": RULE, "node_modules/a/AGENTS.md": "Use tabs."}, {"CLAUDE.md": "AGENTS.md"}
    )
    assert [each["id"] for each in found.tables] == ["never-use-var", "prefer-constants"]


def test_windows_line_ends_and_a_byte_order_mark_change_nothing():
    text = f"---\nglobs: src/**\n---\n{AGENTS}"
    saved = "\ufeff" + text.replace("\n", "\r\n")
    assert read({".cursor/rules/a.mdc": saved}) == read({".cursor/rules/a.mdc": text})


PIECES = [
    *AGENTS.splitlines(keepends=True),
    *"-> \n\t`*#|:[]{}\"'\\\x7f",
    "---\n",
    "globs: ",
    "<!--",
    "| a |\n|-|\n",
]


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(PIECES), max_size=40))
def test_any_text_gives_tables_that_can_be_written_and_that_cite_a_line(pieces):
    text = "".join(pieces)
    tables = read({"AGENTS.md": text, ".cursor/rules/a.mdc": f"---\nglobs: {text}\n---\n{RULE}"}).tables
    assert tomllib.loads(tomlkit.dumps({"rule": tables}))["rule"] == tables
    assert len({each["id"] for each in tables}) == len(tables)
    lines = [int(each["source"].split()[0][10:]) for each in tables if each["source"].startswith("AGENTS.md")]
    assert all(text.split("\n")[line - 1].strip() for line in lines)


def test_examples_and_pointers_are_no_rules():
    text = "## Rules\n\n- Never log keys\n\nExamples:\n\n+ import pdb\n\nSee also:\n\n- `a.md` for tests\n"
    [rule] = find_instructions(MemoryTree({"AGENTS.md": text.encode()})).tables
    assert rule["text"] == "Never log keys"
