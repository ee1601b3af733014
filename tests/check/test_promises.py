"""The four promises of `check`, over seeded histories of edits, moves, deletions and merges.

A model of the project knows each file's imports by identity, whatever its path and spelling. From that alone
it works out which forbidden edges a tree has, and what the gate says is held to it.
"""

import posixpath
import shutil
from contextlib import suppress
from dataclasses import dataclass, field, replace
from random import Random

import pytest

from driftgate import Project
from driftgate.trees.git import GitError
from tests.support.repos import Repo

FOLDERS = ("domain", "infra", "web", "util")
SPELLINGS = (
    'import "{}";',
    "import * as all from '{}.ts'",
    'import {{\n  a,\n}} from "{}";\nimport type {{ B }} from "{}";',
    'export * from "{}";',
)
SEEDS = range(6)


@dataclass(frozen=True)
class Model:
    paths: dict
    """By a file's number, where it is."""
    edges: frozenset
    governed: str = "domain"
    forbidden: str = "infra"
    excepted: tuple = ()
    spellings: dict = field(default_factory=dict)
    waived: frozenset = frozenset()
    more_rules: str = ""

    def rule_file(self):
        return (
            f'[[rule]]\nid = "pure"\nin = "src/{self.governed}/**"\n'
            f'forbid_imports = "src/{self.forbidden}/**"\n'
            f"except = {list(self.excepted)}\n{self.more_rules}"
        )

    def files(self):
        return {"driftgate.toml": self.rule_file()} | {path: self.code(n) for n, path in self.paths.items()}

    def code(self, number):
        lines = [f"export const value{number}x{line} = {line};" for line in range(24)]
        for edge in sorted(edge for edge in self.edges if edge[0] == number):
            way = posixpath.relpath(self.paths[edge[1]], posixpath.dirname(self.paths[number]))
            specifier = f"./{way}".removesuffix(".ts")
            if edge in self.waived:
                lines.append(f'import "{specifier}"; // driftgate-allow pure: for now')
            else:
                lines.append(SPELLINGS[self.spellings.get(number, 0)].format(specifier, specifier))
        return "\n".join(lines) + "\n"

    def offences(self, rules=None):
        """The edges that break the rules of another model, or its own."""
        rules = rules or self
        return {
            (importer, target)
            for importer, target in self.edges
            if self.paths[importer].startswith(f"src/{rules.governed}/")
            and self.paths[importer] not in rules.excepted
            and self.paths[target].startswith(f"src/{rules.forbidden}/")
        }

    def under(self, folder):
        return [n for n, path in self.paths.items() if path.startswith(f"src/{folder}/")]

    def without(self, numbers):
        paths = {n: path for n, path in self.paths.items() if n not in numbers}
        return replace(self, paths=paths, edges=frozenset(e for e in self.edges if paths.keys() >= set(e)))


def start(random, offences):
    model = Model({n: f"src/{FOLDERS[n % 4]}/f{n}.ts" for n in range(12)}, frozenset())
    for _ in range(10):
        model = add_import(model, random)
    model = replace(model, edges=model.edges - model.offences(), excepted=("src/domain/f8.ts",))
    return replace(model, edges=model.edges | set([(0, 1), (4, 5), (4, 1)][:offences]))


def add_import(model, random):
    sides = [model.under(model.governed), model.under(model.forbidden)]
    edge = tuple(
        random.choice(side if side and random.random() < 0.6 else list(model.paths)) for side in sides
    )
    return model if edge[0] == edge[1] else replace(model, edges=model.edges | {edge})


def add_any_import(model, random):
    return replace(model, edges=model.edges | {tuple(random.sample(list(model.paths), 2))})


def add_file(model, random):
    number = random.randrange(100, 10**6)
    return replace(model, paths=model.paths | {number: f"src/{random.choice(FOLDERS)}/f{number}.ts"})


def drop_import(model, random):
    return replace(
        model, edges=model.edges - set(random.sample(sorted(model.edges), min(2, len(model.edges))))
    )


def respell(model, random):
    return replace(model, spellings={n: random.randrange(len(SPELLINGS)) for n in model.paths})


def moved(model, random, number, folder):
    return replace(
        model, paths=model.paths | {number: f"src/{folder}/{random.choice(['', 'sub/'])}g{number}.ts"}
    )


def move_file(model, random):
    return moved(model, random, random.choice(list(model.paths)), random.choice(FOLDERS))


def rename_file(model, random):
    number = random.choice([n for n, path in model.paths.items() if path not in model.excepted])
    return moved(model, random, number, model.paths[number].split("/")[1])


def rename_in_place(model, random):
    number = random.choice([n for n, path in model.paths.items() if path not in model.excepted])
    return replace(model, paths=model.paths | {number: model.paths[number].replace(".ts", "x.ts")})


def delete_file(model, random):
    return model.without(random.sample(list(model.paths), len(model.paths) > 4))


def delete_folder(model, random):
    gone = model.under(random.choice(FOLDERS))
    return model.without(gone) if len(model.paths) - len(gone) > 3 else model


def rename_folder(model, random, with_rule=False):
    old, new = random.choice([model.governed, model.forbidden]), f"folder{random.randrange(10**6)}"
    if not model.under(old):
        return model

    def follow(path):
        return path.replace(f"src/{old}/", f"src/{new}/")

    model = replace(model, paths={n: follow(path) for n, path in model.paths.items()})
    if with_rule:
        names = {key: new for key in ("governed", "forbidden") if getattr(model, key) == old}
        model = replace(model, **names, excepted=tuple(map(follow, model.excepted)))
    return model


def rename_folder_and_rule(model, random):
    return rename_folder(model, random, with_rule=True)


def except_file(model, random):
    return replace(model, excepted=(*model.excepted, model.paths[random.choice(list(model.paths))]))


def repoint_rule(model, random):
    return replace(model, **{random.choice(["governed", "forbidden"]): random.choice([*FOLDERS, "nowhere"])})


def waive(model, random):
    return replace(model, waived=model.waived | set(sorted(model.offences())[:1]))


CODE_EDITS = (
    add_import,
    add_file,
    drop_import,
    respell,
    move_file,
    delete_file,
    delete_folder,
    rename_folder,
)
RULE_EDITS = (rename_folder_and_rule, except_file, repoint_rule, waive)


def edited(model, random, edits):
    for edit in random.choices(edits, k=random.randint(1, 3)):
        model = edit(model, random)
    return model


class History:
    """A repository whose HEAD is `model`."""

    def __init__(self, folder, seed, offences):
        self.random = Random(seed)
        self.model = start(self.random, offences)
        self.repo = Repo(folder, self.model.files())
        self.project = Project(folder)

    def write(self, model, **other_files):
        shutil.rmtree(self.repo.root / "src", ignore_errors=True)
        self.repo.write(model.files() | other_files)

    def commit(self, model):
        self.write(model)
        self.repo.commit()
        self.model = model

    def propose(self, edits):
        """Leaves a random change uncommitted, and gives the models that it builds on and its own.

        One in three is a merge with a branch that nobody checked.
        """
        parents = [self.model]
        if self.random.random() < 1 / 3:
            parents.append(edited(self.model, self.random, [each for each in edits if each in CODE_EDITS]))
            self.repo.git("switch", "--quiet", "--force-create", "other")
            self.write(parents[1])
            self.repo.commit()
            self.repo.git("switch", "--quiet", "main")
            self.repo.git("merge", "--quiet", "--no-ff", "--no-commit", "other")
        model = edited(parents[-1], self.random, edits)
        self.write(model)
        return parents, model

    def discard(self):
        with suppress(GitError):
            self.repo.git("add", "--all")
        self.repo.git("reset", "--quiet", "--hard")


@pytest.mark.parametrize("seed", SEEDS)
def test_main_cannot_be_wedged(tmp_path, seed):
    history, passed = History(tmp_path, seed, offences=2), 0
    for step in range(10):
        _, model = history.propose(CODE_EDITS + RULE_EDITS)
        if history.project.check().verdict != "pass":
            history.discard()
            continue
        history.commit(model)
        passed += 1
        history.repo.write({"README": str(step), "src/elsewhere/new.ts": "export const unrelated = 1;\n"})
        assert history.project.check().verdict == "pass"
        assert not history.project.check(all=True).errors
        history.discard()
    assert passed
    # Whatever was forced past the gate can be taken back.
    history.repo.commit(
        {"driftgate.toml": history.random.choice(["[[rule]", "[[rule]]\nid = 'x'\nforbid = 1"])}
    )
    history.write(history.model)
    assert history.project.check().verdict == "pass"


@pytest.mark.parametrize("seed", SEEDS)
def test_a_change_agrees_with_the_whole_tree(tmp_path, seed):
    history = History(tmp_path, seed, offences=0)
    for _ in range(10):
        parents, model = history.propose((*CODE_EDITS, add_import, drop_import))
        whole, change = history.project.check(all=True), history.project.check()
        assert not whole.errors and not change.errors
        assert {each.path for each in whole.violations} == {model.paths[n] for n, _ in model.offences()}
        assert {each.path for each in change.violations} <= {each.path for each in whole.violations}
        if not any(parent.offences() for parent in parents):
            assert change.verdict == whole.verdict
        history.commit(model)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_change_cannot_excuse_itself_unseen(tmp_path, seed):
    history = History(tmp_path, seed, offences=1)
    for _ in range(10):
        parents, model = history.propose(
            (add_import, add_import, move_file, except_file, repoint_rule, waive)
        )
        result, base = history.project.check(), parents[0]
        added = model.offences(base).difference(*(parent.offences() for parent in parents))
        assert {model.paths[n] for n, _ in added - model.waived} == {each.path for each in result.violations}
        waived = {each.path for each in result.warnings if each.kind == "waiver"}
        assert {model.paths[n] for n, _ in added & model.waived} <= waived
        everything = replace(model, edges=frozenset((a, b) for a in model.paths for b in model.paths))
        # An exception that goes with its renamed file allows nothing new.
        let_through = {n for n, _ in everything.offences(base) - everything.offences()}
        if any(base.paths[n] not in base.excepted for n in let_through):
            assert "loosened" in {each.kind for each in result.warnings}
        history.discard()


@pytest.mark.parametrize("seed", SEEDS)
def test_a_violation_is_an_edge(tmp_path, seed):
    history = History(tmp_path, seed, offences=3)
    for _ in range(8):
        _, model = history.propose((respell, rename_file, rename_folder_and_rule))
        assert len(model.offences()) == 3
        result = history.project.check()
        assert (result.violations, result.errors) == ([], [])
        history.commit(model)
    importer, target = 0, 9
    history.write(replace(history.model, edges=history.model.edges | {(importer, target)}))
    edges = {(each.path, each.target) for each in history.project.check().violations}
    assert edges == {(history.model.paths[importer], history.model.paths[target])}


GRAPH_RULES = """
[[rule]]
id = "acyclic"
forbid_cycles = true

[[rule]]
id = "layers"
layers = ["src/web/**", "src/domain/**", "src/util/**"]

[[rule]]
id = "far"
in = "src/web/**"
forbid_imports = "src/infra/**"
transitive = true

[[rule]]
id = "apart"
independent = "src/<area>/sub/**"
"""


@pytest.mark.parametrize("seed", SEEDS)
def test_the_promises_hold_for_rules_on_the_whole_graph(tmp_path, seed):
    """From a clean main, a change is blocked exactly when its tree is. Replay then says the same of each."""
    history, verdicts = History(tmp_path, seed, offences=0), []
    history.commit(replace(history.model, edges=frozenset(), more_rules=GRAPH_RULES))
    for _ in range(10):
        model = edited(history.model, history.random, (add_any_import,) * 5 + CODE_EDITS[:-1])
        history.write(model)
        verdict = history.project.check().verdict
        assert verdict == history.project.check(all=True).verdict
        clean = history.model
        history.commit(model)
        verdicts.append(verdict)
        if verdict == "fail":
            history.commit(edited(model, history.random, (respell, rename_in_place)))
            history.commit(clean)
            verdicts += ["pass", "pass"]
    assert [each.result.verdict for each in history.project.replay(len(verdicts))] == verdicts[::-1]
