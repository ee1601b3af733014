"""Loads a JavaScript tool's configuration file, or one that it extends."""

import os
from typing import Any

from driftgate.compat.peers.conversion import Inexact
from driftgate.compat.peers.node import PROGRAM_ENDINGS, Evaluation, evaluate, is_available
from driftgate.compat.peers.project import Project
from driftgate.languages.config_files import parse_object
from driftgate.trees.folder import read_file


def load(project: Project, specifier: str, importer: str, rules: str = "") -> Evaluation:
    """Data is read, and only a program or a package is given to Node. `importer` is a place on disk."""
    if not specifier.startswith((".", "/")):
        if not is_available(project, specifier, importer):
            return Evaluation(None, "", [])
        found = evaluate(project, specifier, importer, rules)
        return found._replace(value=_data(project, found.file)) if found.file.endswith(".json") else found
    stem = os.path.normpath(os.path.join(os.path.dirname(importer), specifier))
    for file in (stem + ending for ending in ("", *PROGRAM_ENDINGS, ".json", "/index.js")):
        if os.path.isfile(file):
            if file.endswith(PROGRAM_ENDINGS):
                return evaluate(project, f"./{os.path.basename(file)}", f"{os.path.dirname(file)}/", rules)
            return Evaluation(_data(project, file), file, [])
    raise Inexact(f"it extends {specifier}, which is not there")


def load_own(project: Project, path: str, rules: str = "") -> Evaluation:
    """One of the project's files."""
    project.read(path)
    return load(project, f"./{path}", f"{project.location}/", rules)


def _data(project: Project, file: str) -> Any:
    path = os.path.relpath(file, project.location)
    if path not in project.paths:
        return parse_object(read_file(file, path), path, has_comments=True)
    is_yaml = path.endswith((".yml", ".yaml"))
    if is_yaml or (path.endswith(".eslintrc") and not project.text(path).lstrip().startswith(("{", "/"))):
        return project.yaml(path)
    return project.json(path)
