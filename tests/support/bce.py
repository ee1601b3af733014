"""A stand-in for the bce-engine program. It is not bce: it grades with the native engine.

It holds its caller to bce's command line, reads only what is committed, and can be told to misbehave.
"""

import argparse
import io
import json
import subprocess
import sys
import tarfile
from pathlib import Path

FAULTS = ("refuses", "no-report", "garbled", "wrong-exit", "pass-with-penalty", "always-green")


def install(folder, version="0.3.1", fault=None):
    """Writes a program named bce into `folder`. Point DRIFTGATE_BCE at the path returned."""
    assert fault in (None, *FAULTS)
    program = Path(folder, "bce")
    program.parent.mkdir(parents=True, exist_ok=True)
    program.write_text(f'#!/bin/sh\nexec "{sys.executable}" "{__file__}" "{version}" "{fault}" "$@"\n')
    program.chmod(0o755)
    return program


def main(version, fault, *arguments):
    if arguments == ("--version",):
        print(version)
        return 0
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("command", choices=["run"])
    parser.add_argument("--extractor", choices=["ast"], required=True)
    for name in ("--blueprint", "--ct-repo", "--out"):
        parser.add_argument(name, type=Path, required=True)
    options = parser.parse_args(arguments)
    if fault == "refuses" or options.out.exists() or _git(options, "rev-list", "--count", "--all") != b"1\n":
        return _fail("the stand-in refuses", 2)
    if fault == "no-report":
        return _fail("the blueprint is invalid", 1)
    return _grade(options, fault)


def _grade(options, fault):
    from driftgate.compat.bce.grade import grade
    from driftgate.compat.rule_files import load_rules
    from driftgate.errors import InputError
    from driftgate.rules.analysis import Analysis
    from driftgate.rules.finding import violations_among
    from driftgate.trees.memory import MemoryTree

    with tarfile.open(fileobj=io.BytesIO(_git(options, "archive", "HEAD"))) as archive:
        files = {entry.name: archive.extractfile(entry).read() for entry in archive if entry.isfile()}
    try:
        rules = load_rules(options.blueprint.read_bytes(), "blueprint.json")
    except InputError as error:
        return _fail(error, 1)
    try:
        result = grade(
            [] if fault == "always-green" else violations_among(Analysis(rules, MemoryTree(files)).findings())
        )
    except InputError as error:
        return _fail(error, 2)
    report = {
        "schemaVersion": "1",
        "score": 95 if fault == "pass-with-penalty" else result.score,
        "verdict": result.verdict,
        "violations": [
            {
                "constraintId": each.rule,
                "severity": each.severity,
                "component": each.component,
                "evidenceType": "staticAst",
                "evidenceRef": each.ref,
                "observed": each.message,
                "expected": "no such thing",
            }
            for each in result.violations
        ],
    }
    options.out.write_text("{" if fault == "garbled" else json.dumps(report, indent=2, sort_keys=True) + "\n")
    return int((result.verdict == "fail") != (fault == "wrong-exit"))


def _git(options, *arguments):
    return subprocess.run(["git", *arguments], cwd=options.ct_repo, capture_output=True, check=True).stdout


def _fail(message, status):
    print(f"::error::{message}", file=sys.stderr)
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
