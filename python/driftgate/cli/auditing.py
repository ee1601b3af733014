"""Picks the audit that fits what is at a path: a study, a suite, an archive, or the published checkout."""

from pathlib import Path

from driftgate.cli.extras import needs_extra
from driftgate.compat.published import pins_start_at_a_root
from driftgate.errors import InputError, abridged
from driftgate.report.study.files import render_reports
from driftgate.report.study.wording import verdict
from driftgate.report.suite.files import render_suite_reports
from driftgate.runs.findings import Findings
from driftgate.study import layout
from driftgate.study.audit.own import audit_study
from driftgate.study.audit.published import audit_published
from driftgate.study.audit.timestamps import VerifyToken
from driftgate.study.folder import Study
from driftgate.study.pack import checksum_mismatches, open_archive, other_files
from driftgate.study.results.compute import Results
from driftgate.suite.audit import audit_suite
from driftgate.suite.layout import SETTINGS as SUITE
from driftgate.trees.folder import FolderTree
from driftgate.trees.tree import Tree


def audit(
    path: Path,
    root: Path | None = None,
    *,
    timestamp_root: Path | None = None,
    rebuilt_under: str | None = None,
) -> Findings:
    """What an audit of the folder or archive at `path` finds."""
    verify_token = _token_verifier(timestamp_root) if timestamp_root else None
    if path.is_dir():
        if not (path / SUITE).exists():
            Study.open(path)  # Refuses a folder that is no study.
        folder = FolderTree(path)
        findings = _audit_tree(folder, path, root, rebuilt_under, verify_token)
        others = [] if root else other_files(folder)
        if others:
            findings.notes.append(
                f"These are no records, and were not checked: {', '.join(abridged(others))}."
            )
        return findings
    archive = open_archive(path)
    findings = _audit_tree(archive, path, None, None, verify_token)
    findings.check("The archive holds exactly the files that it lists.", lambda: checksum_mismatches(archive))
    return findings


def _audit_tree(
    tree: Tree, path: Path, root: Path | None, rebuilt_under: str | None, verify_token: VerifyToken | None
) -> Findings:
    if verify_token and layout.REGISTRATION_LOG not in tree.paths():
        raise InputError(f"--timestamp-root: {path} is no study that driftgate registered")
    if SUITE in tree.paths():
        if tree.paths() & {layout.REGISTRATION, layout.REGISTRATION_LOG}:
            # Otherwise a sound one of the two would pass for the other.
            return Findings(mismatches=[f"{SUITE}: extra: a folder holds a study or a suite, not both"])
        return audit_suite(tree, render_suite_reports)
    study = Study(tree, path)
    if layout.REGISTRATION_LOG not in tree.paths():
        if root:
            return audit_published(study, root, _word_verdict)
        if pins_start_at_a_root(study.registration):
            raise InputError(
                f"The pins of {path} start at a repository's root. Name that folder with --root."
            )
    return audit_study(study, render_reports, _word_verdict, rebuilt_under, verify_token)


def _word_verdict(results: Results) -> str:
    return verdict(results).text


def _token_verifier(root_file: Path) -> VerifyToken:
    with needs_extra("timestamp", "--timestamp-root"):
        from driftgate.records import rfc3161

    roots = rfc3161.read_roots(root_file.read_bytes(), str(root_file))
    return lambda token, message, source: rfc3161.verify_token(token, message, roots, source)
