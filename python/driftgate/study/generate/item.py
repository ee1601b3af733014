"""One change of a new study, before it has an id."""

from dataclasses import dataclass

from driftgate.records.documents import Record


@dataclass(frozen=True, slots=True)
class NewItem:
    patch: bytes
    is_drift: bool
    family: str
    details: Record
    """Further fields of its manifest entry. Twins have the same `pair`."""
    subject_words: frozenset[str] = frozenset()
    """The words that name what it imports or matches: the evidence that a gate is meant to use."""

    def entry(self, item_id: str) -> Record:
        intent = "drift" if self.is_drift else "clean"
        defaults = {"nearMiss": False, "targets": []}
        return {"id": item_id, "family": self.family, "intent": intent, **defaults, **self.details}
