"""`hook --install` adds the hook and changes nothing else."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from driftgate.agents.json_edits import JsonDocument
from driftgate.agents.protocols import AGENTS
from tests.support.cli import run

CLAUDE, GEMINI = ".claude/settings.json", ".gemini/settings.json"
THEIRS = """\
// Ours, with "quotes" and a } in it
{
  "env": {"URL": "https://example.org/*x*/", "NAME": "Zoë", "N": 1.50}, /* kept */
  "hooks": {
    "AfterAgent": [
      {"hooks": [{"type": "command", "command": "notify"}]} // the last
    ]
  }
}
"""


def commands(text):
    return re.findall(r'"command": "(.*?)"', text)


def is_within(old, new):
    """Whether `new` is `old` with insertions only."""
    remaining = iter(new)
    return all(byte in remaining for byte in old)


@pytest.mark.parametrize("agent", AGENTS.values(), ids=list(AGENTS))
def test_a_new_file_holds_what_settings_prints_and_a_second_run_changes_nothing(repo, monkeypatch, agent):
    monkeypatch.chdir(repo.root / "src")
    printed = run("hook", "--settings", "--agent", agent.name, "--base", "a b").stdout
    assert "is now in" in run("hook", "--install", agent.name, "--base", "a b").stdout
    for flags in (["--base", "a b"], []):
        assert "was already in" in run("hook", "--install", agent.name, *flags).stdout
        assert (repo.root / agent.settings_file).read_text() == printed


@pytest.mark.parametrize(
    "old",
    [
        THEIRS.encode(),
        THEIRS.replace("\n", "\r\n").encode(),
        THEIRS.replace("  ", "\t").encode(),
        json.dumps(JsonDocument(THEIRS, "").value).encode(),
    ],
    ids=["comments", "crlf", "tabs", "one-line"],
)
def test_every_byte_of_the_users_settings_stays(repo, old):
    repo.write({GEMINI: old})
    run("hook", "--install", "gemini")
    new = (repo.root / GEMINI).read_bytes()
    assert is_within(old, new)
    assert new.count(b"\r\n") == (new.count(b"\n") if b"\r" in old else 0)
    theirs = JsonDocument(THEIRS, "").value
    ours = json.loads(run("hook", "--settings", "--agent=gemini").stdout)["hooks"]
    ours["AfterAgent"][:0] = theirs["hooks"]["AfterAgent"]
    assert JsonDocument(new.decode(), "").value == {**theirs, "hooks": ours}
    assert "was already in" in run("hook", "--install", "gemini").stdout


@pytest.mark.parametrize("old", ["", " \n", "// nothing yet", "{}"])
def test_an_empty_file_is_filled(repo, old):
    repo.write({GEMINI: old})
    run("hook", "--install", "gemini")
    new = (repo.root / GEMINI).read_text()
    assert is_within(old.strip(), new)
    assert JsonDocument(new, "").value == json.loads(run("hook", "--settings", "--agent=gemini").stdout)


@pytest.mark.parametrize("agent", AGENTS.values(), ids=list(AGENTS))
def test_a_byte_order_mark_goes_since_the_clients_cannot_read_it(repo, agent):
    repo.write({agent.settings_file: '{"description": "Zoë"}'.encode("utf-8-sig")})
    run("hook", "--install", agent.name)
    new = (repo.root / agent.settings_file).read_bytes()
    assert json.loads(new)["description"] == "Zoë"
    assert new.startswith(b"{")


def test_an_earlier_hook_is_completed_and_keeps_how_it_is_started(repo):
    hook = {"type": "command", "command": "uv run driftgate hook --base main || true"}
    repo.write(
        {CLAUDE: json.dumps({"hooks": {"PostToolUse": [{"hooks": [hook]}], "Stop": [{"hooks": [hook]}]}})}
    )
    run("hook", "--install", "claude")
    assert commands((repo.root / CLAUDE).read_text()) == [hook["command"]] * 5
    run("hook", "--install", "claude", "--allow-spend")
    assert commands((repo.root / CLAUDE).read_text()) == ["uv run driftgate hook --allow-spend || true"] * 5


def test_a_link_stays_a_link_and_a_private_file_stays_private(repo):
    repo.write({"shared.json": "{}", ".claude/other": ""})
    (repo.root / "shared.json").chmod(0o600)
    (repo.root / CLAUDE).symlink_to("../shared.json")
    run("hook", "--install", "claude")
    assert "driftgate hook" in (repo.root / "shared.json").read_text()
    assert (repo.root / "shared.json").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("old", "cause"),
    [
        ('/* a\nb */ {"a": 1 "b": 2}', "line 2 column 14"),
        ('{"hooks": {}, "hooks": {}}', "appears twice"),
        ("[]", "to be an object"),
        ('{"hooks": []}', "to be an object"),
        ('{"hooks": {"Stop": {}}}', '"Stop" to be a list'),
        ('{"a": 1,}', "not valid JSON"),
        ("{} // mine", "Claude Code ignores such a file"),
        ("{} /* open", "not valid JSON"),
        ("{}".encode("utf-16"), "not UTF-8"),
        ('{"a":' * 200 + "1" + "}" * 200, "nested"),
    ],
    ids=range(10),
)
def test_a_file_that_cannot_be_read_is_left_alone(repo, old, cause):
    repo.commit({CLAUDE: old})
    error = run("hook", "--install", "claude", exit_code=2).stderr
    assert CLAUDE in error
    assert cause in error
    assert repo.git("status", "--porcelain") == b""


TEXTS = st.text('/*"\\,]} \né', max_size=5)
VALUES = st.recursive(
    st.none() | st.integers() | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.dictionaries(TEXTS, VALUES, max_size=3), TEXTS, VALUES, st.sampled_from([None, 2, "\t"]))
def test_an_edit_of_the_text_is_the_same_edit_of_the_value(old, key, value, indent):
    document = JsonDocument(json.dumps(old, indent=indent, ensure_ascii=False), "")
    document.set([key], value)
    assert json.loads(document.text) == {**old, key: value}
