"""Reads a blueprint, and holds it to what bce-engine 0.3.1 accepts for its module-graph profiles.

A constraint that bce would pass over while enforcing others is refused.
"""

import re
from typing import Any, Literal

from driftgate.compat.bce.constraints import (
    Blueprint,
    FixedConstraint,
    ForbiddenDependency,
    ForbiddenPath,
    PatternConstraint,
    RequiredDependency,
)
from driftgate.compat.bce.extraction import Extraction
from driftgate.records.documents import parse_json
from driftgate.rules.fields import Fields
from driftgate.rules.modules import Modules
from driftgate.rules.rule import SEVERITY_WEIGHTS, Rule, Scope
from driftgate.trees.globs import EVERYTHING, Globs

TOP_KEYS = (
    "apiVersion", "kind", "metadata", "intentRefs", "scope", "architecture", "constraints",
    "evidenceRequirements", "approvals", "extraction", "minEngineVersion", "evolution",
)  # fmt: skip
UNUSED_EXTRACTION_KEYS = ("guardSymbols", "forbiddenImports", "forbiddenEgressHosts", "governedModules")
EXTRACTION_KEYS = ("profile", "paths", "minFiles", "tsconfig", "pythonRoots", *UNUSED_EXTRACTION_KEYS)
CONSTRAINT_TYPES = (
    "forbiddenDependency", "requiredDependency", "forbiddenPath", "forbiddenFile", "forbiddenPattern",
    "requiredComponent", "behavioralInvariant", "requiredEvidence", "minimumMetric", "customPolicy",
)  # fmt: skip
_LANGUAGES: dict[str, Literal["typescript", "python"]] = {
    "typescript-module-graph": "typescript",
    "python-module-graph": "python",
}
_PACKAGE = {"typescript": r"(@[a-z0-9._~-]+/)?[a-z0-9._~-]+", "python": r"[A-Za-z_][A-Za-z0-9_]*"}
_LONGEST_PATTERN = 512


def load_blueprint(data: bytes, source: str) -> Blueprint:
    top = Fields(parse_json(data, source), f"{source}: ")
    top.allow_only(TOP_KEYS)
    _check_description(top)
    extraction = _extraction(top.table("extraction"))
    if _version(top, "minEngineVersion") < (0, 3, 0):
        top.expected("minEngineVersion", "0.3.0 or later")
    constraints = top.tables("constraints")
    if not constraints:
        top.expected("constraints", "at least one constraint")
    rules = [_rule(constraint, extraction) for constraint in constraints]
    if not any(rules):
        rules = [_nothing_enforced(extraction)]
    if None in rules:
        skipped = constraints[rules.index(None)]
        skipped.refuse(
            "type",
            f'bce would skip the {skipped.text("type")} constraint "{skipped.text("id")}" as written, '
            "and could pass without checking it. Remove it, or state it in a way that is enforced.",
        )
    return Blueprint(
        source=source, rules=tuple(filter(None, rules)), extraction=extraction, universe=extraction.paths
    )


def _nothing_enforced(extraction: Extraction) -> Rule:
    return FixedConstraint(
        extraction=extraction,
        id="__no-enforcing-constraints__",
        files=Scope(),
        severity="critical",
        demand="The blueprint must have a constraint that can be enforced",
        problem="has no constraint that can be enforced",
    )


def _check_description(top: Fields) -> None:
    """The parts that are required but never graded."""
    top.choice("apiVersion", ["blueprint-conformance/v1alpha1"])
    top.choice("kind", ["EngineeringBlueprint"])
    metadata = top.table("metadata")
    metadata.text("id")
    _version(metadata, "version")
    metadata.choice("status", ["draft", "proposed", "approved", "deprecated", "retired"])
    top.texts("intentRefs")
    top.table("scope").texts("repositories")
    top.table("scope").texts("paths", required=False)
    architecture = top.table("architecture")
    for entries, texts, flags in [
        (architecture.tables("components"), ["id", "type"], []),
        (architecture.tables("relationships"), ["from", "to", "type"], ["allowed"]),
        (top.tables("evidenceRequirements"), ["type"], ["required"]),
        (top.tables("approvals"), ["role", "stage"], []),
    ]:
        for entry in entries:
            for key in texts:
                entry.text(key, may_be_empty=True)
            for key in flags:
                entry.flag(key)


def _version(fields: Fields, key: str) -> tuple[int, ...]:
    version = fields.values.get(key)
    if not isinstance(version, str) or not re.fullmatch(r"[0-9]{1,9}\.[0-9]{1,9}\.[0-9]{1,9}", version):
        fields.expected(key, "a version such as 0.3.0")
    return tuple(map(int, version.split(".")))


def _extraction(fields: Fields) -> Extraction:
    fields.allow_only(EXTRACTION_KEYS)
    language = _LANGUAGES[fields.choice("profile", _LANGUAGES)]
    for key in UNUSED_EXTRACTION_KEYS:
        if fields.values.get(key, []) != []:
            fields.expected(key, "an empty list in a module-graph profile")
    least = fields.values.get("minFiles")
    if isinstance(least, bool) or not isinstance(least, int | float) or least < 1 or least % 1:
        fields.expected("minFiles", "a whole number, 1 or more")
    foreign = "tsconfig" if language == "python" else "pythonRoots"
    if foreign in fields:
        fields.refuse(foreign, f"has no meaning in the {language} profile")
    paths, roots = fields.texts("paths"), fields.texts("pythonRoots", required=language == "python")
    tsconfig = fields.text("tsconfig", "")
    for key, entries in {"paths": paths, "pythonRoots": roots, "tsconfig": (tsconfig,)}.items():
        if any(entry.startswith("/") or ".." in entry.split("/") for entry in entries):
            fields.expected(key, "relative paths without ..")
    return Extraction(language, Globs(paths), int(least), tsconfig or None, roots)


def _rule(fields: Fields, extraction: Extraction) -> Rule | None:
    """None for a constraint that bce skips."""
    kind, language = fields.choice("type", CONSTRAINT_TYPES), extraction.language
    common: dict[str, Any] = {
        "id": fields.text("id"),
        "severity": fields.choice("severity", SEVERITY_WEIGHTS),
        "extraction": extraction,
    }
    if kind.startswith("required") and kind != "requiredEvidence":
        fields.choice("component", [f"{language}Module"])
    match kind:
        case "forbiddenDependency" | "requiredDependency":
            files, target = Scope(Globs(fields.texts("scopePaths"))), _selector(fields, language)
            if kind == "requiredDependency":
                return RequiredDependency(**common, files=files, required=target)
            fields.choice("from", ["*"], "*")
            return ForbiddenDependency(**common, files=files, forbidden=target)
        case "forbiddenPath" | "forbiddenFile" if "path" in fields:
            files = _path_scope(fields)
            return ForbiddenPath(
                **common, files=files, forbidden=files.include, as_module=kind == "forbiddenPath"
            )
        case "forbiddenPattern":
            pattern = fields.regex("pattern")
            if len(pattern.source.encode("utf-16-le", "surrogatepass")) > 2 * _LONGEST_PATTERN:
                fields.expected("pattern", f"at most {_LONGEST_PATTERN} characters")
            if pattern.nests_repeats:
                fields.expected("pattern", "no repeated group that itself holds *, + or {n,}")
            return PatternConstraint(**common, files=_path_scope(fields), pattern=pattern)
        case "requiredComponent":
            return FixedConstraint(
                **common, files=Scope(), demand="There must be a source file", problem=None
            )
        case "behavioralInvariant":
            demand = "The behaviour that it names must be observed at run time"
            return FixedConstraint(
                **common, files=Scope(), demand=demand, problem="has no runtime observations"
            )
    return None


def _path_scope(fields: Fields) -> Scope:
    return Scope(Globs((fields.text("path"),)) if "path" in fields else EVERYTHING)


def _selector(fields: Fields, language: str) -> Modules:
    kind, _, name = fields.text("to").partition(":")
    if kind == "module" and name:
        return Modules(paths=Globs((name,)))
    if kind == "builtin" and language == "typescript" and re.fullmatch(r"[a-z0-9_/]+", name):
        return Modules(builtins=(name,))
    if kind != "package" or not re.fullmatch(_PACKAGE[language], name):
        others = " or builtin:NAME" if language == "typescript" else ""
        fields.expected("to", f"module:GLOB or package:NAME (no wildcard, no sub-path){others}")
    return Modules(packages=(name,))
