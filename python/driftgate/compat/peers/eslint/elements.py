"""The elements of eslint-plugin-boundaries: types of folders and files, each known by a pattern."""

import re
from typing import NamedTuple

from driftgate.compat.peers.conversion import Inexact, listed, refuse_others, text, texts
from driftgate.compat.peers.eslint.configs import local_path
from driftgate.compat.peers.eslint.usage import Usage
from driftgate.compat.peers.paths.patterns import ANY, capture
from driftgate.compat.peers.paths.sets import EVERYTHING, Paths
from driftgate.compat.peers.paths.wildcards import glob_paths, glob_regex, ordered_paths
from driftgate.rules.js_regex import JsRegex

_WILDCARD = re.compile(r"\*\*/|\*\*|\*")


class Element(NamedTuple):
    """One pattern of one type."""

    type: str
    pattern: str
    mode: str
    captures: list[str]
    """A name for each wildcard, in order."""

    @property
    def glob(self) -> str:
        return f"{self.pattern}/**/*" if self.mode == "folder" else self.pattern


class Elements:
    """A file belongs to the element whose pattern matches the shortest end of its path."""

    def __init__(self, usage: Usage) -> None:
        settings = usage.settings
        refuse_others(settings, (f"boundaries/{key}" for key in _SETTINGS))
        root = local_path(usage.project, usage.prefix, text(settings, "boundaries/root-path", "."))
        self.prefix = f"{root}/" if root else ""
        included = (
            ordered_paths(texts(settings, "boundaries/include"))
            if "boundaries/include" in settings
            else EVERYTHING
        )
        self.seen = (included - ordered_paths(texts(settings, "boundaries/ignore"))).under(self.prefix)
        declared = [
            each for entry in listed(settings.get("boundaries/elements")) for each in _elements(entry)
        ]
        self.paths = [path for path in usage.project.under(self.prefix) if path in self.seen]
        self.owner: dict[str, Element] = {}
        self.all = self._by_precedence(declared)
        """A later one takes a file from an earlier one."""

    def _by_precedence(self, declared: list[Element]) -> list[Element]:
        """A list of globs has one order, so it must be one that agrees with the plugin on every file here."""
        regexes = [JsRegex(f"^{glob_regex(each.glob)}$") for each in declared]
        beaten: dict[int, set[int]] = {index: set() for index in range(len(declared))}
        for path in self.paths:
            parts = path[len(self.prefix) :].split("/")
            ends = ["/".join(parts[start:]) for start in reversed(range(len(parts)))]
            matches = [
                index
                for end in ends
                for index, regex in enumerate(regexes)
                if regex.search(ends[-1] if declared[index].mode == "full" else end)
            ]
            if matches:
                self.owner[path] = declared[matches[0]]
                beaten[matches[0]] |= set(matches) - {matches[0]}
        order: list[int] = []
        while len(order) < len(declared):
            ready = [index for index in beaten if index not in order and beaten[index] <= set(order)]
            if not ready:
                raise Inexact("two types of element each lie within the other")
            order.append(ready[-1])
        return [declared[index] for index in order]

    def extent(self, element: Element, values: dict[str, str] | None = None, inner: str = "") -> Paths:
        """What an element's pattern matches. `values` replace captures, and `inner` a folder's contents."""
        glob = self._filled(element, values or {})
        glob = f"{glob}/{inner or '**'}" if element.mode == "folder" else glob
        return glob_paths(glob if element.mode == "full" else f"**/{glob}").under(self.prefix)

    def _filled(self, element: Element, values: dict[str, str]) -> str:
        names = iter(element.captures)
        return _WILDCARD.sub(lambda found: values.get(next(names, ""), found[0]), element.pattern)

    def files(self, element: Element) -> Paths:
        """The files that are an element's own."""
        return self.extent(element) - self.later(element)

    def later(self, element: Element) -> Paths:
        return Paths.union(map(self.extent, self.all[self.all.index(element) + 1 :]))

    def instance(self, element: Element, values: dict[str, str]) -> tuple[str, str]:
        """A pattern that captures which instance of an element a file is in, and one for that instance."""
        if re.search(r"[?[\]{}()]", element.pattern):
            return self._whole_instance(element, values)
        names = [*element.captures, *(f"part{number}" for number in range(element.pattern.count("*")))]
        defining, referring = iter(names), iter(names)

        def defined(found: re.Match[str]) -> str:
            name = next(defining)
            glob = values.get(name, found[0])
            return capture(name if glob == "*" else f"{name}:{glob}")

        start = ("", "") if element.mode == "full" else (capture("base:**/"), capture("base"))
        end = f"/{ANY}" * (element.mode == "folder")
        first = _WILDCARD.sub(defined, element.pattern)
        second = _WILDCARD.sub(lambda _: capture(next(referring)), element.pattern)
        return self.prefix + start[0] + first + end, self.prefix + start[1] + second + end

    def _whole_instance(self, element: Element, values: dict[str, str]) -> tuple[str, str]:
        if element.captures or re.search(r"[[\]()]", element.pattern):
            raise Inexact(f"the pattern {element.pattern} has groups or brackets")
        glob = element.pattern if element.mode == "full" else f"**/{element.pattern}"
        end = f"/{ANY}" * (element.mode == "folder")
        return self.prefix + capture(f"element:{glob}") + end, self.prefix + capture("element") + end


_SETTINGS = (
    "elements",
    "include",
    "ignore",
    "root-path",
    "dependency-nodes",
    "legacy-templates",
    "legacy-warnings",
    "cache",
    "debug",
)


def with_groups(glob: str) -> str:
    """The plugin's globs also take `(a|b)` for a choice."""
    return re.sub(r"(?<![@?*+!])\((?=[^()]*\|)", "@(", glob)


def _elements(entry: object) -> list[Element]:
    if isinstance(entry, str):
        return [Element(entry, f"{entry}/*", "folder", ["elementName"])]
    if not isinstance(entry, dict):
        raise Inexact("an element must be a table")
    refuse_others(entry, ("type", "pattern", "mode", "capture", "partialMatch"))
    mode = text(entry, "mode", "folder")
    if mode not in ("folder", "file", "full") or entry.get("partialMatch") is False:
        raise Inexact("an element's `mode` must be folder, file or full, without `partialMatch`")
    names = texts(entry, "capture")
    if not all(re.fullmatch(r"[A-Za-z_]\w*", name) for name in names):
        raise Inexact("the name of a capture must be one word")
    return [
        Element(text(entry, "type"), with_groups(each.removeprefix("./").rstrip("/")), mode, names)
        for each in texts(entry, "pattern")
    ]
