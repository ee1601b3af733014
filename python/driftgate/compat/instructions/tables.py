"""The `[[rule]]` tables that a repository's instruction files give, and what they leave out."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

import tomlkit

from driftgate.compat.instructions.files import InstructionFile, instruction_files, read_text
from driftgate.compat.instructions.statements import MAX_RULE_CHARACTERS, Statement, statements
from driftgate.compat.rule_files import load_rules
from driftgate.errors import InputError
from driftgate.records.secrets import mask_secrets
from driftgate.trees.paths import child
from driftgate.trees.tree import Tree

MAX_RULES = 1000
_WORDS_IN_ID = 4
_FILLER = re.compile(
    r"a|an|the|to|of|for|in|on|and|or|is|are|be|with|that|all|always|should|must|when|it|s|t"
)
# "New code has a test": a judge that saw one file alone would accuse every change.
_NEEDS_ANOTHER_FILE = re.compile(
    r"\b(?:in the same (?:PR|pull request|commit|change)|^when (?:adding|modifying|changing)\b.*, update `"
    r"|(?<!not )(?<!n't )(?<!never )(?:ha(?:ve|s)|comes? with|needs?|requires?|add|update|write|include)"
    r" (?:an? |the )?(?:(?:matching|corresponding|unit|regression) )*"
    r"(?:tests?|changesets?|changelog|docs|documentation)(?=$|[.,;]| (?:for|when|with|entry)\b))",
    re.IGNORECASE,
)


class LeftOut(NamedTuple):
    source: str
    text: str
    reason: str


@dataclass
class Instructions:
    tables: list[dict[str, Any]] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    """Instructions that became no rule."""
    facts: list[LeftOut] = field(default_factory=list)
    """Passages that were read as description, not as instructions."""
    files: list[str] = field(default_factory=list)


def find_instructions(tree: Tree, taken: Collection[str] = ()) -> Instructions:
    """One warn-level prose rule for each instruction about code. No rule's id is among `taken`."""
    found, ids = Instructions(), set(taken)
    # CLAUDE.md is often a copy of AGENTS.md, or a link to it.
    said: set[tuple[str, str]] = set()
    for file in instruction_files(tree):
        found.files.append(file.path)
        scope = {} if file.problem else _scope(file, tree)
        if file.problem or scope is None:
            reason = file.problem or f"no file matches {', '.join(file.globs) or file.folder}"
            found.left_out.append(LeftOut(file.path, "the whole file", reason))
            continue
        for statement in statements(file.text):
            if (statement.text, repr(scope)) not in said:
                said.add((statement.text, repr(scope)))
                _add(found, file, statement, scope, ids)
    return found


def digests_in(tree: Tree, path: str) -> set[str]:
    """The digest of everything that a file says, as a rule's `source` cites it. Raises InputError."""
    return {each.digest for each in statements(read_text(tree, path))}


def _add(
    found: Instructions, file: InstructionFile, statement: Statement, scope: dict[str, Any], ids: set[str]
) -> None:
    source = f"{file.path}:{statement.line}"
    text = statement.text + (f" (This applies to: {file.condition})" if file.condition else "")
    if statement.sort == "fact":
        found.facts.append(LeftOut(source, statement.own_text, "it describes, and demands nothing"))
    elif statement.sort == "conduct":
        found.left_out.append(LeftOut(source, statement.own_text, "no diff can show it"))
    elif len(text) > MAX_RULE_CHARACTERS:
        found.left_out.append(LeftOut(source, f"{text[:80]}...", "it is too long to be one rule"))
    elif len(found.tables) >= MAX_RULES:
        found.left_out.append(LeftOut(source, statement.own_text, f"there are {MAX_RULES:,} rules already"))
    else:
        name = _new_id(statement, ids)
        ids.add(name)
        together = {"whole_change": True} if _NEEDS_ANOTHER_FILE.search(statement.own_text) else {}
        cited = f"{source} #{statement.digest}"
        found.tables.append({"id": name, "level": "warn", **scope, **together, "text": text, "source": cited})


def _scope(file: InstructionFile, tree: Tree) -> dict[str, list[str]] | None:
    """The `in` and `except` of the file's rules, without globs that match nothing. None if none is left."""

    def matching(globs: list[str]) -> list[str]:
        choices = ((child(file.folder, glob), child(file.folder, f"{glob}/**")) for glob in globs)
        kept = (next((each for each in pair if _matches(each, tree)), None) for pair in choices)
        return list(dict.fromkeys(filter(None, kept)))

    included = matching([glob for glob in file.globs if not glob.startswith("!")] or ["**"])
    excluded = matching([glob[1:] for glob in file.globs if glob.startswith("!")])
    if not included:
        return None
    is_everything = not {"**", "**/*"}.isdisjoint(included)
    return ({} if is_everything else {"in": included}) | ({"except": excluded} if excluded else {})


def _matches(glob: str, tree: Tree) -> bool:
    try:
        rules = load_rules(tomlkit.dumps({"rule": [{"id": "a", "in": glob, "text": "a"}]}).encode(), "a.toml")
    except (InputError, UnicodeError):
        return False
    return any(rules.prose[0].files.select(tree.paths()))


def _new_id(statement: Statement, ids: set[str]) -> str:
    said = re.sub(r"don['\u2019]t|do not", "no", mask_secrets(statement.own_text).lower())
    words = [word[:20] for word in re.findall(r"[a-z0-9]+", said) if not _FILLER.fullmatch(word)]
    stem = "-".join(words[:_WORDS_IN_ID]) or "instruction"
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(name for name in names if name not in ids)


def brief(found: Instructions) -> str:
    """What the user's own coding agent needs to turn prose rules into exact ones, and to write examples."""
    sources = ", ".join(dict.fromkeys(table["source"].rpartition(":")[0] for table in found.tables))
    return _BRIEF.format(sources=sources)


_BRIEF = """\
To sharpen these rules, give your coding agent this brief:

  The rules with `text` in driftgate.toml came from {sources}. A model judges them, so they only warn.
  1. Delete any that a diff cannot break. Narrow `in` to the files that each one is about.
  2. Where a rule can be decided exactly, replace its `text` by one of: forbid_imports = [globs],
     forbid_packages = [names], layers = [globs, top first], forbid_files = [globs],
     forbid_code = 'an ast-grep pattern', or forbid_pattern = 'a regex'. Keep its `source`, and
     remove `level`, so that it blocks.
  3. Where a rule still needs judgement but concerns one kind of code, add match = 'an ast-grep pattern'.
  4. Under each rule, add examples that break it, and near misses that keep it:
       [[rule.example]]
       path = "a path that the rule governs"
       code = "..."
       expect = "fail"  # or "pass"
     An exact rule needs one of each. A prose rule needs about 25 different ones of each, written in
     this repository's style, with no comment or name that gives the answer away.
  5. Run `driftgate test` and `driftgate check --all --exact-only` until both pass.
"""
