"""eslint-plugin-boundaries: which types of element may import which, and through what."""

import re
from collections.abc import Iterator

from driftgate.compat.peers.conversion import Inexact, Table, refuse_others, tables, text, texts
from driftgate.compat.peers.eslint.elements import Element, Elements, with_groups
from driftgate.compat.peers.eslint.selectors import Policy, entries, kinds, policies, selectors
from driftgate.compat.peers.eslint.usage import Converter, Usage, whole
from driftgate.compat.peers.paths.patterns import ANY, capture
from driftgate.compat.peers.paths.sets import EVERYTHING, Paths
from driftgate.compat.peers.paths.spelling import folded
from driftgate.compat.peers.paths.wildcards import glob_paths
from driftgate.languages.config_files import table as table_at
from driftgate.trees.paths import and_above, child

_NODES = {"export": "re-export", "require": "require", "dynamic-import": "dynamic"}
_UNSEEN_BY = {"value": ["type-only"], "type": ["runtime"]}
_OPTIONS = ("default", "message", "rules", "policies")


def _unseen_kinds(usage: Usage, gaps: list[str]) -> list[str]:
    """Before version 6 the plugin read only `import` statements, unless told otherwise."""
    nodes = texts(usage.settings, "boundaries/dependency-nodes")
    if nodes and "import" not in nodes:
        raise Inexact("`boundaries/dependency-nodes` leaves out `import`")
    version = _version(usage)
    if not nodes and version is None:
        gaps.append("no package.json gives the plugin's version; before 6 it read only `import` statements")
    nodes = nodes or (["import"] if version is not None and version < 6 else list(_NODES))
    return [kind for node, kind in _NODES.items() if node not in nodes]


def _version(usage: Usage) -> int | None:
    for folder in and_above(usage.prefix.rstrip("/")):
        path = child(folder, "package.json")
        manifest = usage.project.json(path) if path in usage.project.paths else {}
        declared = table_at(manifest, "devDependencies") | table_at(manifest, "dependencies")
        found = re.search(r"[0-9]{1,3}", str(declared.get("eslint-plugin-boundaries", "")))
        if found:
            return int(found[0])
    return None


def _governed(usage: Usage, elements: Elements, element: Element, instance: str, others: Paths) -> Table:
    """`instance` has the captures, and `except` narrows it to the files that are linted."""
    files = Paths.of(instance) - elements.later(element) - others
    return {"in": files.globs(), "except": (EVERYTHING - (usage.files & elements.seen)).globs()}


def _dependencies(usage: Usage, gaps: list[str]) -> Iterator[Table]:
    options = usage.options
    if not options:
        return
    refuse_others({key: value for key, value in options.items() if value is not False}, _OPTIONS)
    elements, every = Elements(usage), list(policies(options))
    for element in elements.all:
        own = [
            each
            for each in every
            if each.source.names(element.type) and each.source.captured.keys() <= set(element.captures)
        ]
        conditions = list(
            {str(each.source.captured): each.source.captured for each in own if each.source.captured}.values()
        )
        narrowed = [elements.extent(element, _plain(each)) for each in conditions]
        if any(sum(path in each for each in narrowed) > 1 for path in elements.paths):
            raise Inexact(f"two policies select the same {element.type} by different captures")
        for condition in [{}, *conditions]:
            defining, itself = elements.instance(element, condition)
            governed = _governed(
                usage, elements, element, defining, Paths() if condition else Paths.union(narrowed)
            )
            chosen = [each for each in own if each.source.captured in ({}, condition)]
            by_kind = {
                kind: _forbidden(
                    elements, options, [each for each in chosen if kind in each.kinds], element, itself
                )
                for kind in _UNSEEN_BY
            }
            for unseen, forbidden in _merged(by_kind):
                if element in elements.owner.values() and forbidden:
                    yield {
                        "id": f"boundaries {element.type}",
                        "why": _message(options),
                        **governed,
                        "forbid_imports": forbidden.globs(),
                        "allow_imports": (EVERYTHING.under(elements.prefix) - elements.seen).globs(),
                        "ignore_kinds": _unseen_kinds(usage, gaps) + unseen,
                    }
    empty = [each.pattern for each in elements.all if each not in elements.owner.values()]
    if empty:
        gaps.append(f"elements that have no file yet are not governed: {', '.join(folded(sorted(empty)))}")


def _message(options: Table) -> str:
    """A message with a template cannot be filled in."""
    message = text(options, "message", "")
    return "" if "${" in message or "{{" in message else message


def _merged(by_kind: dict[str, Paths]) -> list[tuple[list[str], Paths]]:
    if by_kind["value"] == by_kind["type"]:
        return [([], by_kind["value"])]
    return [(_UNSEEN_BY[kind], paths) for kind, paths in by_kind.items()]


def _plain(captured: dict[str, str]) -> dict[str, str]:
    if any(re.search("^!|<", value) for value in captured.values()):
        raise Inexact("an element is selected by a negated capture, or by a template")
    return captured


def _forbidden(
    elements: Elements, options: Table, chosen: list[Policy], source: Element, itself: str
) -> Paths:
    """Each type in turn gets its default and then its policies, so an inner type has the last word."""
    default = options.get("default") != "allow"
    found: list[tuple[bool, str]] = []
    for target in elements.all:
        whole_type = [pattern for _, pattern in elements.extent(target).entries]
        uniform: bool | None = default
        found += [(default, each) for each in whole_type]
        for policy in chosen:
            captured = policy.target.captured
            if not policy.target.names(target.type) or not captured.keys() <= set(target.captures):
                continue
            negated = {name: value[1:] for name, value in captured.items() if value.startswith("!")}
            if negated and (uniform is None or len(negated) > 1):
                raise Inexact("a negated capture follows another policy on the same captures")
            plain = {name: value for name, value in captured.items() if name not in negated}
            found += [(not policy.is_allowed, each) for each in _filled(elements, target, plain, source)]
            if negated:
                found += [
                    (bool(uniform), each) for each in _filled(elements, target, plain | negated, source)
                ]
            uniform = (
                (not policy.is_allowed) if not captured else uniform if uniform != policy.is_allowed else None
            )
        found += [(False, itself)] if target == source else []
    return Paths.ordered(found)


def _filled(elements: Elements, target: Element, values: dict[str, str], source: Element) -> list[str]:
    """An element's patterns with some captures fixed. A word stands in for each of the importer's values."""
    names = {name for value in values.values() for name in re.findall(r"<(\w+)>", value)}
    if not names <= set(source.captures):
        return []
    marked = {key: re.sub(r"<(\w+)>", r"%\1%", value) for key, value in values.items()}
    patterns = [pattern for _, pattern in elements.extent(target, marked).entries]
    return [re.sub(r"%(\w+)%", lambda found: capture(found[1]), each) for each in patterns]


def _entry_points(usage: Usage, gaps: list[str]) -> Iterator[Table]:
    options = usage.options
    if not options:
        return
    refuse_others(options, _OPTIONS)
    elements = Elements(usage)
    importers = usage.files & elements.seen & Paths.union(map(elements.extent, elements.all))
    for element in elements.all:
        by_kind = {kind: _private_files(elements, options, element, kind) for kind in _UNSEEN_BY}
        for unseen, private in _merged(by_kind):
            if private and element in elements.owner.values():
                yield {
                    "id": f"entry points {element.type}",
                    "why": _message(options),
                    "in": (Paths.of(elements.instance(element, {})[0]) - elements.later(element)).globs(),
                    "entry_points": (EVERYTHING - (private & elements.seen)).globs(),
                    "only_importable_by": (EVERYTHING - importers).globs(),
                    "ignore_kinds": _unseen_kinds(usage, gaps) + unseen,
                }


def _private_files(elements: Elements, options: Table, element: Element, kind: str) -> Paths:
    private = Paths() if options.get("default") == "allow" else elements.extent(element)
    for rule in tables(options, "rules") or tables(options, "policies"):
        refuse_others(rule, ("target", "allow", "disallow", "importKind", "message"))
        for target in selectors(rule.get("target")):
            if (
                kind in kinds(rule)
                and target.names(element.type)
                and target.captured.keys() <= set(element.captures)
            ):
                values = _plain(target.captured)
                private -= Paths.union(
                    _inner(elements, element, values, each) for each in texts(rule, "allow")
                )
                private |= Paths.union(
                    _inner(elements, element, values, each) for each in texts(rule, "disallow")
                )
    return private


def _inner(elements: Elements, element: Element, values: dict[str, str], glob: str) -> Paths:
    """The files whose path within an element fits a glob. For an element that is a file, that is its name."""
    if re.search(r"\$\{|\{\{|^!", glob):
        raise Inexact("an entry point is negated, or has a template")
    glob = with_groups(glob)
    if element.mode == "folder":
        return elements.extent(element, values, glob)
    return elements.extent(element, values) & glob_paths(f"**/{glob}")


def _external(usage: Usage, gaps: list[str]) -> Iterator[Table]:
    options = usage.options
    if not options:
        return
    refuse_others(options, _OPTIONS)
    elements = Elements(usage)
    for element in elements.all:
        by_kind = {kind: _banned_packages(options, element, kind) for kind in _UNSEEN_BY}
        for unseen, banned in _merged(by_kind):
            if banned and element in elements.owner.values():
                yield {
                    "id": f"packages {element.type}",
                    "why": _message(options),
                    "in": (elements.files(element) & usage.files & elements.seen).globs(),
                    "forbid_packages": ["*"],
                    "allow_specifiers": (EVERYTHING - banned).globs(),
                    "ignore_kinds": _unseen_kinds(usage, gaps) + unseen,
                }


def _banned_packages(options: Table, element: Element, kind: str) -> Paths:
    """As specifiers. A name stands for its whole package, and needs a slash to match one in a scope."""

    def specifiers(value: object) -> Paths:
        names = entries(value)
        if not all(isinstance(name, str) and not re.search(r"\$\{|\{\{|^!", name) for name in names):
            raise Inexact("a package is selected by a part of it, a negation or a template")
        plain = glob_paths(*(f"{name}{end}" for name in names if "/" not in name for end in ("", "/**")))
        scoped = glob_paths(
            *(f"{name}{end}" for name in names if "/" in name or name == "**" for end in ("", "/**"))
        )
        return (plain - Paths.of(f"@{ANY}")) | scoped

    banned = Paths() if options.get("default") == "allow" else EVERYTHING
    for rule in tables(options, "rules") or tables(options, "policies"):
        refuse_others(rule, ("from", "allow", "disallow", "importKind", "message"))
        sources = [each for each in selectors(rule.get("from")) if each.names(element.type)]
        if any(each.captured for each in sources):
            raise Inexact("a rule about packages selects elements by their captures")
        if sources and kind in kinds(rule):
            banned = banned - specifiers(rule.get("allow")) | specifiers(rule.get("disallow"))
    return banned


def _unknown_imports(usage: Usage, gaps: list[str]) -> Iterator[Table]:
    elements = Elements(usage)
    typed = Paths.union(map(elements.extent, elements.all))
    lists = {
        "in": (typed & usage.files & elements.seen).globs(),
        "forbid_imports": (elements.seen - typed).globs(),
    }
    yield {"id": "no-unknown-elements", **lists, "ignore_kinds": _unseen_kinds(usage, gaps)}


def _ignored_imports(usage: Usage, gaps: list[str]) -> Iterator[Table]:
    elements = Elements(usage)
    typed = Paths.union(map(elements.extent, elements.all)) & usage.files & elements.seen
    ignored = EVERYTHING.under(elements.prefix) - elements.seen
    if ignored:
        yield {
            "id": "no-ignored-files",
            "in": typed.globs(),
            "forbid_imports": ignored.globs(),
            "ignore_kinds": _unseen_kinds(usage, gaps),
        }


def _unknown_files(usage: Usage, gaps: list[str]) -> Iterator[Table]:
    elements = Elements(usage)
    untyped = (usage.files & elements.seen) - Paths.union(map(elements.extent, elements.all))
    if untyped:
        yield {
            "id": "no-unknown-files",
            "why": "Every file belongs to an element.",
            "forbid_files": untyped.globs(),
        }


def _private(usage: Usage, gaps: list[str]) -> Iterator[Table]:
    raise Inexact("a rule cannot tell an element's children, brothers and uncles apart")


RULES = {
    f"boundaries/{name}": Converter(whole, convert, is_relative=True)
    for name, convert in {
        "element-types": _dependencies,
        "dependencies": _dependencies,
        "entry-point": _entry_points,
        "external": _external,
        "no-unknown": _unknown_imports,
        "no-unknown-dependencies": _unknown_imports,
        "no-ignored": _ignored_imports,
        "no-ignored-dependencies": _ignored_imports,
        "no-unknown-files": _unknown_files,
        "no-private": _private,
    }.items()
}
