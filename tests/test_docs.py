"""The manual says only what the product does.

A page's `sh` blocks are run, in order, in an empty folder, after any block marked `title=FILE` above
them was written there. `console` blocks need a key, weights or the reader's own repository, so only
their commands and options are looked up.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from driftgate.cli import COMMANDS
from tests.support.peers import ROOT, shared
from tests.support.reference import contexts, reference

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("experiments/*/README.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def blocks(page):
    return re.findall(r"^```(\w+)(?: title=(\S+))?\n(.*?)^```$", page.read_text(), re.M | re.S)


def script_of(page):
    steps = []
    for language, title, text in blocks(page):
        if title:
            steps.append(f"mkdir -p {Path(title).parent} && printf %s {shlex.quote(text)} >{title}")
        elif language == "sh":
            steps.append(
                re.sub(r"^(.*?)\s+# exit (\d+).*$", r"s=0; \1 || s=$?; [ $s = \2 ]", text, flags=re.M)
            )
    return "\n".join(steps)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```sh" in page.read_text()], ids=lambda page: page.stem
)
def test_the_documented_commands_run(page, tmp_path):
    (home := tmp_path / "home").mkdir()
    (home / ".gitconfig").write_text("[user]\nname = Reader\nemail = reader@example.org\n")
    (folder := tmp_path / "empty").mkdir()
    env = os.environ | {"HOME": str(home), "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = subprocess.run(
        ["bash", "-exc", script_of(page)], cwd=folder, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]


@each_page
def test_every_command_and_option_that_is_named_exists(page):
    options = {
        context.command_path: {name for each in context.command.get_params(context) for name in each.opts}
        for context in contexts()
    }
    code = "\n".join(text for language, _, text in blocks(page) if language in ("sh", "console"))
    lines = re.findall(r"^(driftgate [a-z][^#|\n]*)", code, re.M) + re.findall(
        r"`(driftgate [a-z][^`]*)`", page.read_text()
    )
    for line in lines:
        words = line.split()
        command = " ".join(words[:3]) if " ".join(words[:3]) in options else " ".join(words[:2])
        assert command in options, line
        assert set(re.findall(r" (--[a-z-]+)", line)) <= options[command], line


@each_page
def test_every_link_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], (
                anchor
            )


def test_the_command_reference_is_current():
    assert (ROOT / "docs/commands.md").read_text() == reference(), "run `just docs`"


def test_every_command_has_a_line_of_help_and_an_example():
    for context in contexts():
        assert f"driftgate {context.command_path.split()[1]}" in context.command.help, context.command_path
        assert not context.command.get_short_help_str(63).endswith("..."), context.command_path


def test_the_list_of_commands_is_whole_and_says_what_their_help_does():
    listed = {name: summary for section in COMMANDS.values() for name, summary in section.items()}
    modules = ROOT.glob("python/driftgate/cli/commands/[!_]*.py")
    assert set(listed) == {module.stem.replace("_", "-") for module in modules}
    own = {
        each.info_name: each.command.get_short_help_str(80) for each in contexts() if not each.parent.parent
    }
    assert listed == own


def test_the_readme_shows_real_output(tmp_path):
    command = [sys.executable, "-m", "driftgate", "run-all", "--offline"]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    shown = next(text for language, _, text in blocks(ROOT / "README.md") if language == "text")
    assert set(shown.replace("experiments/", "").splitlines()) <= {
        line.rstrip() for line in printed.splitlines()
    }


def test_every_test_that_the_protocol_table_names_exists():
    named = re.findall(r"\[(test_\w+)\]\(\.\./([^)]+)\)", (ROOT / "docs/protocols.md").read_text())
    assert len(named) > 50
    assert [name for name, path in named if f"def {name}(" not in (ROOT / path).read_text()] == []


def test_the_protocol_table_covers_every_field_of_the_registration():
    published = json.loads(shared("spec/jev-gate-preregistration.json").read_bytes())
    clauses = " ".join(
        line.split("|")[1]
        for line in (ROOT / "docs/protocols.md").read_text().splitlines()
        if line[:1] == "|"
    )
    fields = {*published, *(each["id"] for each in published["metrics"])}
    for section in (*published["gates"].values(), published["decisionRules"], published["thresholdRule"]):
        fields |= section.keys()
    assert sorted(fields - set(re.findall(r"\w+", clauses))) == []
