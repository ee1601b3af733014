"""Asks the TypeScript compiler what a file imports, and where each import leads."""

import json
import subprocess
from pathlib import Path

from tests.support.peers import peer


def _ask(question, jobs):
    node, compiler = peer("node") / "env/bin/node", peer("typescript") / "node_modules/typescript"
    command = [node, Path(__file__).with_suffix(".cjs"), compiler, question]
    answer = subprocess.run(command, input=json.dumps(jobs).encode(), stdout=subprocess.PIPE, check=True)
    return json.loads(answer.stdout)


def compiler_imports(files):
    """For each (name, text): `valid`, and per dialect its imports as [line, specifier or None, kind]."""
    return _ask("imports", files)


def compiler_resolutions(jobs):
    """For each {root, tsconfig, options, imports: [[importer, specifier]]}: paths from root, or None."""
    return _ask("resolutions", jobs)
