"""Converts import-linter's contracts, from setup.cfg, .importlinter or pyproject.toml."""

from collections.abc import Iterator
from functools import partial

from driftgate.compat.peers.conversion import (
    Inexact,
    PeerRule,
    Table,
    attempt,
    refuse_others,
    table,
    tables,
    text,
    texts,
)
from driftgate.compat.peers.import_linter.contracts import CONTRACTS
from driftgate.compat.peers.import_linter.packages import Packages, listed_names
from driftgate.compat.peers.import_linter.packages import fits as fits
from driftgate.compat.peers.import_linter.packages import flag as flag
from driftgate.compat.peers.paths.patterns import ANY as ANY
from driftgate.compat.peers.paths.patterns import capture as capture
from driftgate.compat.peers.paths.patterns import covers as covers
from driftgate.compat.peers.paths.sets import EVERYTHING
from driftgate.compat.peers.paths.sets import Paths as Paths
from driftgate.compat.peers.paths.spelling import spelled as spelled
from driftgate.compat.peers.project import Project, own_configs, prefix_of
from driftgate.compat.peers.python_modules import is_within as is_within
from driftgate.compat.peers.python_modules import module_names as module_names
from driftgate.compat.peers.python_modules import module_paths as module_paths
from driftgate.compat.peers.python_modules import stem_of as stem_of
from driftgate.trees.paths import parents as parents

_EDGE_KEYS = ("ignore_imports", "ignored_imports", "allowed_imports")
_ALERT_KEYS = ("unmatched_ignore_imports_alerting", "unmatched_ignored_imports_alerting")
_COMMON_KEYS = ("id", "name", "type", "broken_contract_guidance", *_EDGE_KEYS, *_ALERT_KEYS)


def find(project: Project) -> list[str]:
    """The configurations, in import-linter's order of preference."""
    named = project.named("setup.cfg", ".importlinter", "pyproject.toml")
    shared_word = {"setup.cfg": "[importlinter", "pyproject.toml": "tool.importlinter"}
    return own_configs(
        path for path in named if project.mentions(path, shared_word.get(path.split("/")[-1], ""))
    )


def convert(project: Project, file: str) -> Iterator[PeerRule]:
    """One result for each contract."""
    options, contracts = _read(project, file)
    packages = Packages(project, prefix_of(file), options)
    for number, contract in enumerate(contracts, 1):
        name = str(contract.get("name") or contract.get("id") or f"contract {number}")
        yield attempt(file, name, partial(_contract, packages, contract, name))


def _read(project: Project, file: str) -> tuple[Table, list[Table]]:
    if file.endswith(".toml"):
        options = table(table(project.toml(file), "tool"), "importlinter")
        return options, tables(options, "contracts")
    sections = {
        name: {key: value.strip().split("\n") if "\n" in value else value for key, value in section.items()}
        for name, section in project.ini(file).items()
    }
    if "importlinter" not in sections:
        raise Inexact("it has no [importlinter] section")
    named = [(name, section) for name, section in sections.items() if name.startswith("importlinter:")]
    return sections["importlinter"], [{"id": name.split(":")[-1], **section} for name, section in named]


def _contract(packages: Packages, contract: Table, name: str, gaps: list[str]) -> Iterator[Table]:
    kind = text(contract, "type")
    if kind not in CONTRACTS:
        raise Inexact(f"the contract type {kind} is a program of its own")
    convert_kind, keys = CONTRACTS[kind]
    refuse_others(contract, (*_COMMON_KEYS, *keys))
    guidance = " ".join(texts(contract, "broken_contract_guidance"))
    why = f"{name.rstrip('.')}. {guidance}" if guidance else name
    for rule in convert_kind(packages, contract, gaps):
        edges = _ignored_edges(packages, contract) + rule.pop("allow_edges", [])
        if rule.get("transitive") or "only_importable_by" in rule:
            outside = (EVERYTHING - packages.files).globs()
            edges += [{"from": outside, "to": ["**"]}]
            edges += (
                [{"from": outside, "to_packages": rule["forbid_packages"]}]
                if rule.get("forbid_packages")
                else []
            )
        own_id = text(contract, "id", "")
        identity = {"id": name if own_id.isdigit() or not own_id else own_id, "why": why}
        yield {**identity, **rule, "ignore_kinds": packages.kinds, "allow_edges": edges}


def _ignored_edges(packages: Packages, contract: Table) -> list[Table]:
    by_importer: dict[str, list[str]] = {}
    for line in [each for key in _EDGE_KEYS for each in listed_names(contract, key, required=False)]:
        ends = [end.strip() for end in line.split("->")]
        if len(ends) != 2 or not all(ends):
            raise Inexact(f"the ignored import {line!r} is not of the form a -> b")
        by_importer.setdefault(ends[0], []).append(ends[1])
    edges = []
    for importer, imported in by_importer.items():
        start = packages.paths([importer], whole=False).globs()
        own = [name for name in imported if packages.is_own(name)]
        external = [
            "*" if name == "**" else name for name in imported if name not in own or name in ("*", "**")
        ]
        edges += [{"from": start, "to": packages.paths(own, whole=False).globs()}] if own else []
        edges += [{"from": start, "to_packages": external}] if external else []
    return edges
