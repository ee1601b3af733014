"""Infers the rules that a project's imports keep, and tries each on the project with the engine."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence, Set
from os.path import commonprefix
from typing import Any

import tomlkit

from driftgate.check.proposing.containers import MAYBE_SHIPPED, TEST_PATTERNS, Layout, Siblings, literal
from driftgate.check.proposing.layering import MOST_EXCEPTIONS, STRAY_RATIO, Dependency, Layering, Order
from driftgate.check.rule_files import RULE_FILE, RuleFile
from driftgate.errors import InputError
from driftgate.graph.digraph import Digraph
from driftgate.graph.import_graph import ImportGraph
from driftgate.languages import is_index
from driftgate.rules.evaluation import evaluate
from driftgate.rules.finding import ERROR, VIOLATION, Finding
from driftgate.trees.globs import Globs
from driftgate.trees.paths import and_above, child, folder_of
from driftgate.trees.tree import Tree

_MOST_LINES = 48
"""For the layers. The other rules and the heading bring the file to about a screenful."""
_MOST_INDEPENDENT = 2
_SMALLEST_SHARE = 0.08
"""Of the imports that the first rule rests on, for a further rule to be worth its lines."""
_NOT_AT_LOAD = ["type-only", "dynamic", "in-function"]

Table = dict[str, Any]


class Inference:
    """A project's imports, and the rules that they keep. Paths start in the rule file's folder."""

    def __init__(self, tree: Tree, folder: str, suffixes: tuple[str, ...]) -> None:
        """Only the files with one of the `suffixes` are evidence."""
        self._graph, self._folder = ImportGraph(tree), folder
        paths = [path for path in tree.paths() if path.startswith(folder)]
        self._sources = sorted(
            path.removeprefix(folder) for path in self._graph.sources(paths) if path.endswith(suffixes)
        )
        inner = [path.removeprefix(folder) for path in paths]
        self._test_patterns = self._names_of_tests(Layout(inner, self._sources).code)
        self._layout = Layout(inner, self._sources, self._test_patterns)
        self._graph.load(folder + path for path in self._layout.code)
        self._dependencies: list[Dependency] = []
        self.unreadable: dict[str, str] = {}
        for path in self._layout.code:
            self._read(path)
        if len(self.unreadable) == len(self._layout.code):
            raise InputError(
                "found no TypeScript, JavaScript or Python here that could be read, tests aside."
            )

    def layerings(self) -> list[Layering]:
        """The layers that rest on the most imports, as many as fit."""
        orders = [Order(container, self._dependencies) for container in self._layout.containers()]
        chosen: list[Layering] = []
        covered: set[Dependency] = set()
        while sum(len(each.layers) + len(each.upward) + 8 for each in chosen) < _MOST_LINES - 8:
            found = filter(None, (order.best_layering(covered) for order in orders))
            best = max(found, key=lambda each: len(each.downward - covered), default=None)
            if not best or (
                chosen and len(best.downward - covered) < _SMALLEST_SHARE * len(chosen[0].downward)
            ):
                break
            chosen.append(best)
            covered |= best.downward
        return chosen

    def layers_rule(self, layering: Layering) -> tuple[Table, str]:
        """The rule, and what speaks for it. It follows chains if today all are known and lead down."""
        container = layering.container
        table = self._table("layers", container.folder, [f"{container.glob}**"], container.parts)
        # Not in braces, so that every check says so if one of the folders is gone.
        layers = ([container.glob + each for each in container.spellings(layer)] for layer in layering.layers)
        table["layers"] = [globs if globs[1:] else globs[0] for globs in layers]
        table |= _exceptions(layering.upward)
        if not container.instances and not self._findings(table | {"transitive": True}):
            table["transitive"] = True
        elif not container.instances:
            self._close_indexes(table, layering)
        return (
            table,
            f"{len(layering.downward):,} imports point down these layers, and {len(layering.upward):,} up",
        )

    def independence_rules(self) -> list[tuple[Table, str]]:
        """Rules for the largest sets of sibling folders that do not import each other."""
        largest_first = sorted(self._layout.siblings(), key=lambda each: -len(each.members))
        large = (
            each
            for each in largest_first
            if len(each.members) >= _SMALLEST_SHARE / 2 * len(self._layout.code)
        )
        return list(filter(None, map(self._independence_rule, large)))[:_MOST_INDEPENDENT]

    def cycle_rules(self) -> Iterator[tuple[Table, str]]:
        """One rule for the folders that have no cycle while the code loads.

        A type-only or lazy import is the usual cure for a cycle, so it must not count as one.
        """
        roots = self._layout.roots()
        findings = self._findings(self._cycle_table(roots))
        cyclic = {each for finding in findings for each in and_above(finding.path)}
        clean = [root for root in roots if root not in cyclic]
        if sum(map(self._layout.size, clean)) >= _SMALLEST_SHARE * len(self._layout.code):
            others = ", ".join(root for root in roots if root in cyclic)
            unlike = f", unlike some in {others}" if others else ""
            yield self._cycle_table(clean), f"These files are part of no import cycle as they load{unlike}"

    def violations_of(self, table: Table) -> int:
        """Counting misses an import that leads into a folder but to no known file. The engine does not."""
        return sum(each.kind == VIOLATION for each in self._evaluate(table))

    def _names_of_tests(self, code: Sequence[str]) -> list[str]:
        """The patterns that this project's tests have."""
        self._graph.load(self._folder + path for path in code)
        files = (self._graph.file(self._folder + path) for path in code)
        imported = {name.removeprefix(self._folder) for file in files for name in file.modules}
        globs = {each: Globs((f"**/{each}",)) for each in TEST_PATTERNS}
        shipped = {each for each in MAYBE_SHIPPED if any(globs[each].select(imported))}
        return [each for each in globs if each not in shipped and any(globs[each].select(self._sources))]

    def _read(self, path: str) -> None:
        file = self._graph.file(self._folder + path)
        if file.unreadable:
            self.unreadable[path] = f"line {file.unreadable.line}: {file.unreadable.problem}"
        is_type_only: dict[str, bool] = {}
        for origin, targets in file.edges:
            for target in targets:
                if (
                    target.kind in ("module", "asset")
                    and not target.is_guess
                    and target.name.startswith(self._folder)
                ):
                    name = target.name.removeprefix(self._folder)
                    is_type_only[name] = is_type_only.get(name, True) and "type-only" in origin.kinds
        self._dependencies += (Dependency(path, *each) for each in is_type_only.items())

    def _table(self, kind: str, folder: str, globs: list[str], files: Collection[str]) -> Table:
        """The start of a rule, which excepts tests in every spelling that the project has for them."""
        name = literal(folder.removesuffix("<app>").rstrip("/")) + "/*" * folder.endswith("<app>")
        excepted = [_joined("**/", self._test_patterns)] if self._test_patterns else []
        excepted += [literal(path) for path in self.unreadable if path in files]
        table = {"id": f"{kind}:{name}" if name else kind, "in": globs, "except": excepted}
        return {key: value for key, value in table.items() if value not in ([], ["**"])}

    def _cycle_table(self, roots: Sequence[str]) -> Table:
        inside = [path for path in self.unreadable if not set(and_above(path)).isdisjoint(roots)]
        globs = [child(literal(root), "**") for root in roots]
        table = self._table("no-cycles", "", globs, inside)
        return table | {"forbid_cycles": True, "ignore_kinds": _NOT_AT_LOAD}

    def _independence_rule(self, siblings: Siblings) -> tuple[Table, str] | None:
        """Leaves out the siblings that the others share, and one that puts them together."""
        members = dict(siblings.members)
        while True:
            inside = [
                each for each in self._dependencies if each.importer in members and each.target in members
            ]
            across = [each for each in inside if members[each.importer] != members[each.target]]
            pairs = {(members[each.importer], members[each.target]) for each in across}
            hubs = Counter(name for pair in sorted(pairs) for name in pair).most_common(1)
            is_stray = len(across) <= MOST_EXCEPTIONS and len(across) * STRAY_RATIO <= len(inside)
            if is_stray and not (hubs and hubs[0][1] > 1):
                break
            members = {path: name for path, name in members.items() if name != hubs[0][0]}
        kept, everyone = sorted(set(members.values())), set(siblings.members.values())
        if len(kept) < (2 if siblings.is_named_so else 3) or 3 * len(kept) < 2 * len(everyone):
            return None
        start = child(literal(siblings.folder), "")
        table = self._table("independent", siblings.folder, [f"{start}**"], members)
        table["independent"] = [f"{start}{literal(name)}/**" for name in kept]
        if siblings.is_named_so:
            shared = [f"{literal(name)}/**" for name in sorted(everyone - set(kept))]
            capture = f"{start}<name>/**"
            table["independent"] = [[capture, f"!{_joined(start, shared)}"]] if shared else capture
        table |= _exceptions(set(across))
        return table, f"These {len(kept)} folders have {len(across)} imports of each other"

    def _close_indexes(self, table: Table, layering: Layering) -> None:
        """An index that imports a layer is a way round the order, so it gets a layer above that one."""
        container = layering.container
        depths = {part: depth for depth, layer in enumerate(layering.layers) for part in layer}
        digraph = Digraph(self._passed_on)
        indexes = defaultdict[int, list[str]](list)
        for path in self._layout.code:
            if folder_of(path) in and_above(container.folder) and is_index(path):
                reached = {container.parts.get(each) for each in digraph.reach(digraph.successors[path])}
                if container.parts.get(path) not in depths and reached & depths.keys():
                    indexes[min(depths[part] for part in depths if part in reached)].append(literal(path))
        for depth, paths in sorted(indexes.items(), reverse=True):
            layers = [*table["layers"][:depth], paths if paths[1:] else paths[0], *table["layers"][depth:]]
            found = self._findings(table | {"layers": layers})
            strays = {Dependency(each.path, each.target, False) for each in found if each.target}
            if len(strays) <= MOST_EXCEPTIONS:
                table["layers"] = layers
                edges = [*table.get("allow_edges", ()), *_exceptions(strays).get("allow_edges", ())]
                table |= {"allow_edges": edges} if edges else {}

    def _passed_on(self, path: str) -> set[str]:
        """The files whose names an index may offer as its own."""
        edges = self._graph.file(self._folder + path).edges if is_index(path) else ()
        at_top = (targets for origin, targets in edges if "in-function" not in origin.kinds)
        return {
            each.name.removeprefix(self._folder)
            for targets in at_top
            for each in targets
            if each.kind == "module"
        }

    def _evaluate(self, table: Table) -> list[Finding]:
        rules = rule_file_of([table], self._folder).rules
        findings = []
        for rule in rules.rules if rules else ():
            subjects = rule.subjects(self._graph, self._graph.tree.paths())
            findings += evaluate(rule, self._graph, subjects, subjects)
        return findings

    def _findings(self, table: Table) -> list[Finding]:
        """The imports and chains that the engine finds under a rule today."""
        return [
            each._replace(
                path=each.path.removeprefix(self._folder), target=each.target.removeprefix(self._folder)
            )
            for each in self._evaluate(table)
            if each.kind != ERROR and (each.target or each.chain)
        ]


def _exceptions(against: Set[Dependency]) -> Table:
    """Each import that goes against a rule is allowed by itself. Many that load no code are all allowed."""
    table: Table = {}
    if len(against) > MOST_EXCEPTIONS:
        table["ignore_kinds"] = ["type-only"]
        against = {each for each in against if not each.is_type_only}
    if against:
        table["allow_edges"] = [
            {"from": literal(each.importer), "to": literal(each.target)} for each in sorted(against)
        ]
    return table


def _joined(start: str, endings: Sequence[str]) -> str:
    """One glob for several that start alike."""
    if len(endings) == 1:
        return start + endings[0]
    shared = child(folder_of(commonprefix(endings)), "")
    start, endings = start + shared, [each.removeprefix(shared) for each in endings]
    end = "/**" if all(each.endswith("/**") for each in endings) else ""
    return f"{start}{{{','.join(each.removesuffix(end) for each in endings)}}}{end}"


def rule_file_of(tables: Iterable[Table], folder: str) -> RuleFile:
    """A rule file with these tables, which is not on disk."""
    file = RuleFile(folder + RULE_FILE, tomlkit.dumps({"rule": list(tables)}).encode(), "disk")
    if file.error:
        raise InputError(file.error)
    return file
