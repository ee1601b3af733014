"""Type-checks changes to the bundled service with the real TypeScript compiler."""

import json
import shutil
import subprocess
from pathlib import Path

from driftgate.trees.folder import FolderTree
from driftgate.trees.patch import apply_patch
from tests.support.peers import peer


def compile_errors(base, patches, scratch):
    """The errors of the base and of each changed tree, by name, leaving out those that have none."""
    tree = FolderTree(base)
    variants = {"base": {}}
    for name, patch in patches.items():
        changed = apply_patch(tree, patch, name)
        variants[name] = {each.old_path: None for each in changed.changes if each.old_path}
        variants[name] |= {new: changed.read(new).decode() for _, new in changed.changes if new}
    project = shutil.copytree(base, scratch / "project")
    (project / "node_modules").symlink_to(peer("service-types") / "node_modules")
    command = [
        peer("node") / "env/bin/node",
        Path(__file__).with_name("compile_trees.cjs"),
        peer("typescript") / "node_modules/typescript",
        project,
    ]
    output = subprocess.run(
        command, input=json.dumps(variants), stdout=subprocess.PIPE, text=True, check=True
    )
    errors = json.loads(output.stdout)
    assert errors.keys() == variants.keys()
    return {name: own for name, own in errors.items() if own}
