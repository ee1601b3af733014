"""The globs of tsconfig files, workspaces and glob imports, matched a segment at a time."""

from fnmatch import fnmatchcase


class SegmentGlob:
    """A state is the set of the glob's segments that may come next."""

    def __init__(self, glob: str) -> None:
        self._segments = glob.split("/") if glob else []
        self._start = self._skipping_stars({0})

    def _step(self, state: set[int], name: str) -> set[int]:
        following = set()
        is_hidden = name.startswith(".") or name == "node_modules"
        for index in state - {len(self._segments)}:
            segment = self._segments[index]
            if segment == "**":
                following |= set() if is_hidden else {index}
            elif name == segment or (not is_hidden and any(fnmatchcase(name, s) for s in _choices(segment))):
                following.add(index + 1)
        return self._skipping_stars(following)

    def _is_complete(self, state: set[int]) -> bool:
        return len(self._segments) in state

    def matches(self, path: str, *, or_a_parent: bool = False) -> bool:
        """Whether the glob matches a path. Wildcards skip hidden names and `node_modules`."""
        state = self._start
        for name in path.split("/") if path else []:
            if or_a_parent and self._is_complete(state):
                return True
            state = self._step(state, name)
        return self._is_complete(state)

    def _skipping_stars(self, state: set[int]) -> set[int]:
        for index, segment in enumerate(self._segments):
            if segment == "**" and index in state:
                state.add(index + 1)
        return state


def _choices(segment: str) -> list[str]:
    head, _, rest = segment.partition("{")
    choices, brace, tail = rest.partition("}")
    return [head + choice + tail for choice in choices.split(",")] if brace else [segment]
