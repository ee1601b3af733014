"""Picks the audit that fits what is at a path: a study, a suite, an archive, or the published checkout."""

from pathlib import Path

from driftgate.errors import InputError
from driftgate.report.study.files import render_reports
from driftgate.report.study.wording import verdict
from driftgate.runs.findings import Findings
from driftgate.study import layout
from driftgate.study.audit.own import audit_study
from driftgate.study.folder import Study
from driftgate.suite.layout import SETTINGS as SUITE
from driftgate.trees.folder import FolderTree
from driftgate.trees.tree import Tree


def audit(path: Path, root: Path | None = None, *, rebuilt_under: str | None = None) -> Findings:
    if path.is_dir():
        tree = FolderTree(path) if (path / SUITE).exists() else Study.open(path).tree
        return _audit_tree(tree, path, root, rebuilt_under)
    from driftgate.study.pack import checksum_mismatches, open_archive

    archive = open_archive(path)
    findings = _audit_tree(archive, path, None, None)
    findings.check("The archive holds exactly the files that it lists.", lambda: checksum_mismatches(archive))
    return findings


def _audit_tree(tree: Tree, path: Path, root: Path | None, rebuilt_under: str | None) -> Findings:
    if SUITE in tree.paths():
        if tree.paths() & {layout.REGISTRATION, layout.REGISTRATION_LOG}:
            # Otherwise a sound one of the two would pass for the other.
            return Findings(mismatches=[f"{SUITE}: extra: a folder holds a study or a suite, not both"])
        from driftgate.report.suite.files import render_suite_reports
        from driftgate.suite.audit import audit_suite

        return audit_suite(tree, render_suite_reports)
    study = Study(tree, path)
    if layout.REGISTRATION_LOG not in tree.paths():
        if root:
            from driftgate.study.audit.published import audit_published

            return audit_published(study, root)
        if any("/" in pinned for pinned in study.registration.get("files", {})):
            raise InputError(
                f"The pins of {path} start at a repository's root. Name that folder with --root."
            )
    return audit_study(study, render_reports, lambda results: verdict(results).text, rebuilt_under)
