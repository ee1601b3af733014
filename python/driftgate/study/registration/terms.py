"""The registration as amended, and since when each version has been in force.

registration-log.jsonl pins the registration and each amendment. Each amendment also pins its parent.
The time of the last line that registers, amends or publishes is notBefore.
"""

from dataclasses import dataclass
from typing import Any

from driftgate.errors import Mismatch
from driftgate.gates.kinds import own_settings
from driftgate.records.chain import Chain, parse_chain
from driftgate.records.documents import Record
from driftgate.records.pins import broken_pins
from driftgate.study.files import StudyFiles
from driftgate.study.layout import AMENDMENT, REGISTRATION, REGISTRATION_LOG, amendment_file
from driftgate.study.registration.document import check_registration, parse_registration


@dataclass(frozen=True)
class Version:
    file: str
    sha256: str
    registration: Record
    """With this and every earlier amendment applied."""
    amendment: Record | None = None


@dataclass(frozen=True)
class Terms:
    versions: list[Version]
    log: Chain

    @property
    def current(self) -> Version:
        return self.versions[-1]

    @property
    def milestones(self) -> list[Record]:
        """The log's lines that moved notBefore."""
        return [
            entry for entry in self.log.entries if entry["type"] in ("registered", "amended", "published")
        ]

    @property
    def not_before(self) -> str:
        return str(self.milestones[-1]["at"])

    @property
    def publication(self) -> Record | None:
        return self.publication_of(self.current)

    def publication_of(self, version: Version) -> Record | None:
        """The log's line that found it public."""
        found = (entry for entry in self.log.entries if entry["type"] == "published")
        return next((entry for entry in found if entry["termsSha256"] == version.sha256), None)

    def version(self, sha256: str) -> Version | None:
        return next((version for version in self.versions if version.sha256 == sha256), None)

    def series(self, gate: str, as_of: Version | None = None) -> int:
        """The number of the last amendment that changed the gate. Only calls made since then count."""
        versions = self.versions[: self.versions.index(as_of or self.current) + 1]
        settings = [own_settings(version.registration["gates"].get(gate, {})) for version in versions]
        return max((n for n in range(1, len(settings)) if settings[n] != settings[n - 1]), default=0)


def read_log(files: StudyFiles) -> Chain:
    if REGISTRATION_LOG not in files.paths():
        return Chain()
    return parse_chain("registration-log", files.read(REGISTRATION_LOG), REGISTRATION_LOG)


def read_terms(files: StudyFiles, log: Chain) -> Terms:
    """Raises Mismatch unless the registration and its amendments are exactly those that the log pins."""
    digests = [entry["termsSha256"] for entry in log.entries if entry["type"] in ("registered", "amended")]
    if log.entries[0]["type"] != "registered":
        raise Mismatch(f"{REGISTRATION_LOG}: does not start with the registration")
    pins = {amendment_file(n) if n else REGISTRATION: digest for n, digest in enumerate(digests)}
    problems = list(broken_pins(pins, files.read))
    problems += [
        f"{path}: extra: {REGISTRATION_LOG} does not pin it. Remove it, and use `driftgate amend`."
        for path in sorted(files.paths() - pins.keys())
        if AMENDMENT.fullmatch(path)
    ]
    if problems:
        raise Mismatch("\n".join(problems))

    versions = [Version(REGISTRATION, digests[0], parse_registration(files.read(REGISTRATION), REGISTRATION))]
    for path, digest in list(pins.items())[1:]:
        parent, amendment = versions[-1], files.record("amendment", path)
        if amendment["parent"] != {"file": parent.file, "sha256": parent.sha256}:
            raise Mismatch(f"{path}: its parent is not {parent.file} as that stands")
        registration = merge_patch(parent.registration, amendment["changes"])
        check_registration(registration, f"{REGISTRATION} as amended by {path}")
        versions.append(Version(path, digest, registration, amendment))
    return Terms(versions, log)


def merge_patch(target: Any, patch: Any) -> Any:
    """RFC 7386: objects merge, null removes a field, and anything else replaces."""
    if not isinstance(patch, dict):
        return patch
    merged = dict(target) if isinstance(target, dict) else {}
    for key, value in patch.items():
        if value is None:
            merged.pop(key, None)
        else:
            merged[key] = merge_patch(merged.get(key), value)
    return merged
