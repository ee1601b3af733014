"""What an audit found."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from driftgate.errors import DriftgateError


@dataclass
class Findings:
    proved: list[str] = field(default_factory=list)
    mismatches: list[str] = field(default_factory=list)
    """Each starts with the file at fault. One is enough for exit 1."""
    notes: list[str] = field(default_factory=list)
    cannot_prove: list[str] = field(default_factory=list)
    hashes: dict[str, str | None] = field(default_factory=dict)
    """To hold against published ones, such as `journalHead`."""
    result: str | None = None
    """The study's verdict in words, as the audit computed it."""

    def check(self, claim: str | None, mismatches: Callable[[], Iterable[str]]) -> bool:
        """Counts `claim` as proved if nothing speaks against it. A record that cannot be read does.

        The claim is None where there is nothing to prove, such as the prices of no calls.
        """
        found: list[str] = []
        try:
            found.extend(mismatches())
        except DriftgateError as error:
            found.append(str(error))
        self._add(found)
        if claim and not found:
            self.proved.append(claim)
        return not found

    @contextmanager
    def catching(self) -> Iterator[None]:
        """Takes a record that cannot be read as a mismatch, and ends the block there."""
        try:
            yield
        except DriftgateError as error:
            self._add([str(error)])

    def _add(self, mismatches: Iterable[str]) -> None:
        self.mismatches = list(dict.fromkeys([*self.mismatches, *mismatches]))

    def to_json(self) -> dict[str, object]:
        return {
            "verdict": "fail" if self.mismatches else "pass",
            "result": self.result,
            "mismatches": self.mismatches,
            "notes": self.notes,
            "proved": self.proved,
            "cannotProve": self.cannot_prove,
            "hashes": self.hashes,
        }
