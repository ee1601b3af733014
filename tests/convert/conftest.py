import json
import tomllib
from contextlib import chdir

import pytest

from tests.support.cli import run
from tests.support.repos import Repo
from tests.support.shop import check


class Converted:
    """A repository in which `init` has been run."""

    def __init__(self, root, files, folder=""):
        self.repo, self.folder = Repo(root, files), root / folder
        with chdir(self.folder):
            self.result = run("init", "--json")
        self.document = json.loads(self.result.stdout)
        self.text = (self.folder / "driftgate.toml").read_text()
        self.rules = {rule["id"]: rule for rule in tomllib.loads(self.text)["rule"]}
        self.repo.commit()

    def statuses(self):
        return {each["rule"]: each["status"] for each in self.document["conversions"] if each["rule"]}

    def reasons(self):
        return " | ".join(reason for each in self.document["conversions"] for reason in each["reasons"])

    def broken_by(self, path, code, exit_code=1):
        """The rules that a new file breaks."""
        self.repo.write({path: code})
        violations = check(self.folder, exit_code=exit_code)["violations"]
        self.repo.git("clean", "--force", "-d", "--quiet")
        self.repo.git("reset", "--hard", "--quiet")
        return {each["rule"] for each in violations}

    def allows(self, path, code):
        return not self.broken_by(path, code, exit_code=0)


@pytest.fixture
def convert(tmp_path_factory):
    return lambda files, folder="": Converted(tmp_path_factory.mktemp("repo"), files, folder)
