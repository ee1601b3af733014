"""The base of the rules that say which files may import what. A kind gives only each file's barriers."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from driftgate.graph.digraph import Digraph
from driftgate.graph.import_graph import GraphChange, ImportGraph
from driftgate.graph.source_file import Edge, SourceFile
from driftgate.languages.imports import Import
from driftgate.languages.target import Target
from driftgate.memo import Memo
from driftgate.rules.breach import Breach
from driftgate.rules.chains import Chains, shortened
from driftgate.rules.finding import UNVERIFIED, Finding
from driftgate.rules.imports import FILTER_KEYS, ImportRule, import_fields
from driftgate.rules.keys import Key, exceptions, switch
from driftgate.rules.modules import Modules, describe_import
from driftgate.rules.policy import FREE, Barrier, Offence, Policy
from driftgate.rules.rule import AddedCode
from driftgate.rules.table import RuleTable
from driftgate.trees.globs import Globs
from driftgate.trees.paths import child, parents

BOUNDARY_KEYS = {**FILTER_KEYS, "allow_imports": Key(exceptions), "transitive": Key(switch())}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class BoundaryRule(ImportRule):
    """A rule that gives each file a policy on what it may import, directly or through chains."""

    allowed: Modules = Modules()  # noqa: RUF009 - it is a tuple.
    """Exceptions. A chain of imports ends at one."""
    transitive: bool = False

    def position(self, path: str) -> Hashable:
        """What decides a file's barriers, such as its layer. Files in one position share a policy."""
        return None

    def breach(self, path: str) -> Breach:
        policy = self.policy(path)
        return Breach(
            "import", tuple(each.modules for each in policy.barriers), policy.allowed, self.transitive
        )

    def barriers(self, position: Any) -> Sequence[Barrier]:
        """What the files in a position must not import."""
        raise NotImplementedError

    def policy(self, path: str) -> Policy:
        """What one checked file may import."""
        return self._policy_by_path[path]

    def applies_to(self, path: str) -> bool:
        return self.checked.governs(path) and bool(self.policy(path).barriers)

    def subjects(self, graph: ImportGraph, paths: Iterable[str]) -> list[str]:
        """A file that may import anything, as in the top layer, needs no scanning."""
        return sorted(graph.sources(filter(self.applies_to, self.checked.select(paths))))

    def qualifiers(self) -> str:
        """The end of the rule's sentence: its reach and its exceptions."""
        route = ", directly or through other files" if self.transitive else ""
        return route + (f"; importing {self.allowed} is allowed." if self.allowed else ".") + str(self.filter)

    def check_imports(self, file: SourceFile) -> Iterator[Finding]:
        policy = self._policies[self.position(file.path)]
        suspect = set(policy.suspect(file.targets))
        for origin, targets in self.filter.seen(file, suspect) if suspect else ():
            for offence in policy.offences(targets):
                problem = describe_import(origin, offence.target)
                # Each import that may be anything counts, since they have no target to tell them apart.
                excerpt = "" if offence.is_sure or origin.specifier else str(origin)
                statement = _statement(origin) if offence.is_sure else ""
                yield self._offence(
                    file.path, origin.line, problem, offence, excerpt=excerpt, statement=statement
                )

    @property
    def uses_graph(self) -> bool:
        return self.transitive

    def check_graph(self, graph: ImportGraph, paths: Sequence[str]) -> Iterator[Finding]:
        @cache  # Thousands of chains may end in one import.
        def last_import(path: str, target: Target) -> str:
            edges = self.filter.seen(graph.file(path))
            return next((f"{path}: {_statement(each)}" for each, to in edges if target in to), "")

        for policy, sharing in self._by_policy(paths).items():
            for steps, line, end in self._chains(graph, policy, sharing[0]).indirect(set(sharing)):
                chain = shortened((*steps, _name(end.target)))
                problem = f"reaches {chain[-1]} through {' -> '.join(chain)}"
                # One import that cannot be followed is one doubt, however many files lead to it.
                is_doubt = not end.is_sure and not self.blocks_unverified
                family = f"{steps[-1]} -> {chain[-1]}" if is_doubt else ""
                statement = last_import(steps[-1], end.target) if end.is_sure else ""
                yield self._offence(
                    steps[0], line, problem, end, chain=chain, family=family, statement=statement
                )

    def suspects(self, change: GraphChange, rewired: Set[str]) -> Collection[str]:
        """A new chain takes a step that is new, and leads to something forbidden."""
        suspects = []
        checked = filter(self._is_checked.__getitem__, change.after.tree.paths())
        for policy, sharing in self._by_policy(checked).items():
            before, after = (
                self._chains(graph, policy, sharing[0]) for graph in (change.before, change.after)
            )
            gained = [after.steps[path].beyond(before.steps[path]) for path in rewired]
            entered = {path for steps in gained for path in (*steps.sure, *steps.unsure)}
            if any(steps.ends for steps in gained) or after.ends_from(entered):
                suspects += sharing
        return suspects

    def explain(self, graph: ImportGraph, finding: Finding) -> Finding:
        finding = super().explain(graph, finding)
        route = (
            finding.target and not finding.chain and self._allowed_route(graph, finding.path, finding.target)
        )
        return finding._replace(message=f"{finding.message} Import it through {route}.") if route else finding

    def forbids(self, importer: str, target: Target) -> bool:
        return self.checked.governs(importer) and self.policy(importer).standing[target] > FREE

    def closed_to(self, graph: ImportGraph, path: str, sources: Sequence[str]) -> set[str]:
        return self._closed_under(graph, path, path, sources)

    def closed_by_importers(self, graph: ImportGraph, path: str, sources: Sequence[str]) -> set[str]:
        closed: set[str] = set()
        subjects = self.subjects(graph, graph.tree.paths()) if self.transitive else ()
        for policy, sharing in self._by_policy(subjects).items():
            if self._chains(graph, policy, sharing[0]).passes_through(sharing, path):
                closed |= self._closed_under(graph, sharing[0], path, sources)
        return closed

    def _closed_under(self, graph: ImportGraph, checked: str, path: str, sources: Sequence[str]) -> set[str]:
        """What `path` must not import, by the policy of a checked file that is it or leads to it."""
        policy = self.policy(checked)
        edges = [Edge(Import(source, 1, "import"), (Target("module", source),)) for source in sources]
        file = SourceFile(path, edges)
        seen = [each for edge in self.for_file(checked).filter.seen(file) for each in edge.targets]
        closed = {each.name for each in seen if policy.standing[each] > FREE}
        if self.transitive:
            free = [each.name for each in seen if policy.standing[each] == FREE]
            closed |= self._chains(graph, policy, checked).leading_to_an_end(free)
        return closed

    def is_broken_by(self, added: AddedCode) -> bool:
        # Any reading of an import may be the true one, so one that is excepted excuses it.
        allowed = self.policy(added.path).allowed
        return any(
            any(self.forbids(added.path, target) for target in targets)
            and not any(map(allowed.covers, targets))
            for targets in added.imports
        )

    @cached_property
    def _policies(self) -> dict[Hashable, Policy]:
        return Memo(lambda position: Policy(self.barriers(position), self.allowed))

    @cached_property
    def _is_checked(self) -> dict[str, bool]:
        return Memo(self.checked.governs)

    @cached_property
    def _policy_by_path(self) -> dict[str, Policy]:
        def policy(path: str) -> Policy:
            rule = self.for_file(path)
            return rule._policies[rule.position(path)]

        return Memo(policy)

    def _by_policy(self, paths: Iterable[str]) -> dict[Policy, list[str]]:
        sharing = defaultdict(list)
        for path in paths:
            sharing[self._policy_by_path[path]].append(path)
        return {policy: paths for policy, paths in sharing.items() if policy.barriers}

    def _chains(self, graph: ImportGraph, policy: Policy, path: str) -> Chains:
        if policy not in graph.memo:
            graph.memo[policy] = Chains(
                graph, self.for_file(path), policy, lambda each: self.policy(each) is policy
            )
        chains: Chains = graph.memo[policy]
        return chains

    def _offence(self, path: str, line: int, problem: str, offence: Offence, **details: Any) -> Finding:
        target, barrier, is_sure = offence
        details |= barrier.modules.identity(target)
        if not is_sure:
            return self.finding(
                path, line, f"{problem}, and so may break the rule", kind=UNVERIFIED, **details
            )
        return self.finding(
            path, line, f"{problem}, {barrier.reason}" if barrier.reason else problem, **details
        )

    def _allowed_route(self, graph: ImportGraph, importer: str, target: str) -> str | None:
        """The nearest file beside or above the target that is there to be imported, and leads to it."""
        policy = self.policy(importer)
        doors = [
            Modules(globs) for globs in (policy.allowed.paths, *self.for_file(importer).doors()) if globs
        ]
        if not doors:
            return None
        imports = Digraph(lambda path: graph.file(path).modules, graph.load)
        for folder in parents(target):
            for path in sorted(child(folder, name) for name in graph.tree.children(folder)):
                is_door = any(door.covers(Target("module", path)) for door in doors)
                if is_door and path != importer and target in imports.reach([path]):
                    return path
        return None

    def doors(self) -> Sequence[Globs]:
        """Globs of the files that are meant to be imported in place of forbidden ones."""
        return ()


def boundary_fields(table: RuleTable) -> dict[str, Any]:
    """The fields that every boundary rule has."""
    allowed = Modules(table.globs("allow_imports"), table.packages("allow_packages"))
    return import_fields(table) | {"allowed": allowed, "transitive": table.flag("transitive", False)}


def _statement(origin: Import) -> str:
    return " ".join((origin.specifier, *origin.names))


def _name(end: Target) -> str:
    if end.kind.endswith("prefix"):
        return "a computed import"
    return f'the unresolved "{end.name}"' if end.kind == "unresolved" else end.name
