"""The hook in each agent's real client: what reaches the model, and what reaches the person."""

import shlex

import pytest

from driftgate.agents.protocols import AGENTS
from tests.support.agent_clients import CLIENTS, Shell, Write
from tests.support.cli import run
from tests.support.shop import BAD_IMPORT

A, B, MINE = (f"src/domain/{name}.ts" for name in ("a", "b", "mine"))
COMMIT = "git -c user.name=agent -c user.email=agent@invalid commit --quiet --message=work"


def mentions(requests, path):
    return [text.count(f"{path}:1: [domain-is-pure]") for text in requests]


@pytest.mark.parametrize(
    ("client", "installed"),
    [
        ("claude", ["claude"]),
        ("codex", ["codex"]),
        ("gemini", ["gemini"]),
        ("copilot", ["copilot"]),
        ("copilot", ["claude"]),
        ("copilot", ["copilot", "claude"]),
    ],
    ids=lambda value: value if isinstance(value, str) else "+".join(value),
)
def test_feedback_reaches_the_model_once_and_the_person_hears_what_is_left(repo, tmp_path, client, installed):
    for name in installed:
        repo.write({AGENTS[name].settings_file: ("\ufeff{\r\n}" + " // Ours" * AGENTS[name].allows_comments)})
    run("hook", *(f"--install={name}" for name in installed))
    repo.commit()
    repo.write({MINE: BAD_IMPORT})
    loosen = f"echo 'except = [\"{B}\"]' >>driftgate.toml"
    steps = [
        Write(repo.root / A, BAD_IMPORT),
        Shell(f"rm {A}"),
        Shell(f"printf %s {shlex.quote(BAD_IMPORT)} >{B}; git add {B}; {COMMIT}; echo said-$((6*7)); exit 3"),
        Shell(f"{loosen}; cd src"),
        "Done.",
    ]
    requests, output = CLIENTS[client](repo.root, tmp_path, steps)

    assert mentions(requests, A) == [0, 1, 1, 1, 1, 1]
    assert mentions(requests, B) == [0, 0, 0, 1, 2, 3]
    assert "said-42" in requests[3]
    assert not any(mentions(requests, MINE))
    assert repo.git("status", "--porcelain", B) == b""
    if client != "codex":  # `codex exec` prints no hook's message.
        assert "the agent has loosened or waived" in output
        assert "the agent stopped without mending" in output


@pytest.mark.parametrize("client", ["claude", "codex"])
def test_a_warning_reaches_the_model_and_the_agent_may_stop(repo, tmp_path, client):
    run("hook", "--install", client)
    repo.commit()
    waived = f"// driftgate-allow domain-is-pure: for now\n{BAD_IMPORT}"
    requests, _ = CLIENTS[client](repo.root, tmp_path, [Write(repo.root / A, waived), "Done."])
    assert [text.count("They do not block.") for text in requests] == [0, 1]
