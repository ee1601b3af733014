"""Which changes the hook takes for the agent's, and whom it tells."""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from driftgate.agents.session import MOST_SESSIONS, open_session
from tests.support.cli import DRIFTGATE, run
from tests.support.fake_jev import KEY, FakeJev, noul
from tests.support.judges import Judge, rule_file
from tests.support.repos import Repo
from tests.support.shop import BAD_IMPORT, FILES, RULES

A, B = "src/domain/a.ts", "src/domain/b.ts"
LOOSER = f'{RULES}except = ["{A}"]\n'
WAIVED = f"// driftgate-allow domain-is-pure: for now\n{BAD_IMPORT}"


def send(name, *flags, exit_code=0, env=None, **fields):
    event = {"hook_event_name": name, "session_id": "one", "cwd": os.getcwd(), **fields}
    return run("hook", *flags, input=json.dumps(event), exit_code=exit_code, env=env)


def blamed(name="PostToolUse", *flags, **fields):
    """The files whose violations go back to the agent."""
    lines = send(name, *flags, exit_code=2, **fields).stderr.splitlines()
    return [line.partition(":")[0] for line in lines if ": [" in line and "warning" not in line]


def is_silent(name="PostToolUse", *flags, **fields):
    return send(name, *flags, **fields).output == ""


def told(name="Stop", **fields):
    return json.loads(send(name, **fields).stdout)["systemMessage"]


def test_the_agents_commits_count_and_the_persons_dirty_files_do_not(repo):
    repo.write({A: BAD_IMPORT})
    assert is_silent("SessionStart")
    assert is_silent()
    repo.commit({B: BAD_IMPORT})
    assert blamed() == blamed("PostToolUseFailure") == blamed("Stop") == blamed("SubagentStop") == [B]
    assert is_silent("SessionStart", session_id="two")
    assert is_silent("Stop", session_id="two")
    assert blamed() == [B]
    assert repo.git("status", "--porcelain", "--ignored") == b""


@pytest.mark.parametrize("source", ["compact", "resume", "startup"])
def test_a_second_start_does_not_excuse_what_came_before(repo, source):
    send("SessionStart")
    repo.commit({A: BAD_IMPORT})
    assert is_silent("SessionStart", source=source)
    assert blamed("Stop") == [A]


def test_a_stop_is_refused_once_and_then_the_person_is_told(repo):
    send("SessionStart")
    repo.commit({A: BAD_IMPORT})
    for _ in range(2):
        assert is_silent("UserPromptSubmit")
        assert blamed("Stop") == [A]
        assert f"{A}:1: [domain-is-pure]" in told(stop_hook_active=True)


def test_what_the_person_changes_between_turns_is_theirs(repo):
    send("SessionStart")
    repo.write({A: BAD_IMPORT})
    told(stop_hook_active=True)
    repo.write({"driftgate.toml": LOOSER, B: BAD_IMPORT})
    send("UserPromptSubmit")
    assert is_silent("Stop")


def test_without_a_start_the_agent_begins_at_the_commit_of_its_first_event(repo):
    repo.write({A: BAD_IMPORT})
    assert blamed() == [A]
    repo.commit()
    assert blamed("Stop") == [A]
    told(stop_hook_active=True)
    repo.commit({B: BAD_IMPORT})
    assert is_silent()


def test_without_a_session_the_working_tree_is_checked_and_nothing_is_stored(repo, tmp_path):
    repo.write({A: BAD_IMPORT})
    assert blamed(session_id=None) == [A]
    repo.commit()
    assert is_silent(session_id=None)
    assert not (tmp_path / "cache/sessions").exists()


def test_a_base_takes_the_place_of_the_start(repo):
    repo.commit({A: BAD_IMPORT})
    send("SessionStart", "--base", "HEAD~")
    assert blamed("Stop", "--base", "HEAD~") == [A]


@pytest.fixture
def origin(repo, tmp_path):
    """The repository that the shop was cloned from."""
    origin = Repo(tmp_path / "origin")
    origin.git("pull", "--quiet", repo.root, "main")
    repo.git("remote", "add", "origin", origin.root)
    repo.git("fetch", "--quiet", "origin")
    return origin


@pytest.mark.parametrize("how", [["--rebase"], ["--no-rebase"], ["--no-rebase", "--no-commit"]])
def test_what_a_pull_brings_is_not_the_agents(repo, origin, how):
    repo.commit({"src/domain/persons.ts": BAD_IMPORT})
    send("SessionStart")
    repo.commit({A: BAD_IMPORT})
    origin.commit({"src/domain/theirs.ts": BAD_IMPORT})
    repo.git("pull", "--quiet", *how, "origin", "main")
    assert blamed() == [A]


def test_pulled_rules_apply_and_are_not_the_agents_loosening(repo, origin):
    send("SessionStart")
    origin.commit({"driftgate.toml": f'{LOOSER}[[rule]]\nid = "new"\nforbid_packages = ["left-pad"]\n'})
    repo.git("pull", "--quiet", "origin", "main")
    repo.write({A: BAD_IMPORT})
    assert is_silent("Stop")
    repo.write({B: 'import "left-pad";\n'})
    assert blamed() == [B]


def test_what_another_branch_held_is_not_the_agents(repo):
    repo.git("switch", "--quiet", "--create", "old")
    repo.commit({B: BAD_IMPORT})
    repo.git("switch", "--quiet", "main")
    send("SessionStart")
    repo.git("switch", "--quiet", "old")
    assert is_silent()
    repo.commit({A: BAD_IMPORT})
    assert blamed() == [A]


def test_a_commit_stays_the_agents_when_it_is_amended_merged_pushed_and_fetched(repo, origin):
    repo.commit({"driftgate.toml": LOOSER})
    repo.commit({"driftgate.toml": RULES})
    send("SessionStart")
    repo.git("switch", "--quiet", "--create", "work")
    repo.write({A: BAD_IMPORT})
    repo.git("add", "--all")
    repo.git("commit", "--quiet", "--amend", "--no-edit")
    assert blamed() == [A]
    repo.git("switch", "--quiet", "main")
    repo.git("merge", "--quiet", "work")
    repo.git("push", "--quiet", "origin", "main:work")
    repo.git("fetch", "--quiet", "origin")
    repo.git("fetch", "--quiet", ".", "main:copy")
    assert blamed() == [A]


@pytest.mark.parametrize("names_project", [True, False])
def test_a_cd_does_not_change_the_rules(repo, tmp_path, names_project):
    env = {"CLAUDE_PROJECT_DIR": str(repo.root)} if names_project else None
    lax = '[[rule]]\nid = "lax"\nforbid_packages = ["x"]\n'
    repo.commit({"tools/driftgate.toml": lax, ".gitignore": "vendor\nbuild\n"})
    send("SessionStart", env=env)
    repo.write({A: BAD_IMPORT, "build/driftgate.toml": lax})
    for folder in (repo.root / "vendor", tmp_path / "other"):
        Repo(folder, {"driftgate.toml": lax})
    for folder in ("tools", "vendor", "build", "../other", "..", "deleted"):
        assert blamed(cwd=str(repo.root / folder), env=env) == [A]


def test_a_worktree_that_the_agent_entered_is_checked_until_it_stops(repo):
    repo.commit({".gitignore": ".worktrees\n"})
    send("SessionStart")
    repo.git("worktree", "add", "--quiet", ".worktrees/x")
    repo.write({f".worktrees/x/{A}": BAD_IMPORT})
    assert blamed(cwd=str(repo.root / ".worktrees/x/src")) == [A]
    assert is_silent()
    assert f"In {repo.root}/.worktrees/x:" in send("Stop", exit_code=2).stderr


def test_an_agent_may_start_in_a_folder_of_repositories(repo, tmp_path):
    env = {"CLAUDE_PROJECT_DIR": str(tmp_path)}
    assert is_silent("SessionStart", env=env, cwd=str(tmp_path))
    assert is_silent(env=env)
    repo.commit({A: BAD_IMPORT})
    send("UserPromptSubmit", env=env)
    assert blamed(env=env) == [A]


@pytest.mark.parametrize(
    ("change", "words"), [({"driftgate.toml": LOOSER}, "loosens the rules"), ({A: WAIVED}, "for now")]
)
def test_an_excuse_does_not_block_and_the_person_is_told(repo, change, words):
    repo.commit({A: "// clean\n"})
    send("SessionStart")
    repo.commit(change)
    reply = json.loads(send("PostToolUse").stdout)
    assert words in reply["systemMessage"]
    assert words in reply["hookSpecificOutput"]["additionalContext"]
    assert is_silent()
    assert words in told()


@pytest.mark.parametrize(("rules", "words"), [(LOOSER, "loosens the rules"), (None, "deletes the rule file")])
def test_the_rules_at_the_start_apply_whatever_becomes_of_their_file(repo, rules, words):
    send("SessionStart")
    repo.commit({"driftgate.toml": rules, A: BAD_IMPORT})
    assert blamed("Stop") == [A]
    assert words in told(stop_hook_active=True)


def test_a_rule_at_warn_level_does_not_block(repo):
    repo.commit({"driftgate.toml": f'{RULES}level = "warn"\n'})
    send("SessionStart")
    repo.write({A: BAD_IMPORT})
    assert list(json.loads(send("PostToolUse").stdout)) == ["hookSpecificOutput"]
    assert f"{A}:1: warning" in told()


def test_prose_rules_are_asked_only_at_a_stop_that_may_spend_and_only_of_the_agents_work(repo, monkeypatch):
    monkeypatch.setenv("JEV_AI_API_KEY", KEY)
    broken = noul(0.99)
    broken["answers"]["q1"] = broken["answers"].pop("q")
    with FakeJev(lambda body: broken) as jev:
        prose = '[[rule]]\nid = "thin"\ntext = "Hold no business logic."\n[cascade.typed]\n'
        model = f'endpoint = "{jev.url}"\nmodel = "jev-1.13.0"\nusd_per_million_input_tokens = 0.25\n'
        repo.commit({"driftgate.toml": prose + model})
        repo.write({B: "const persons = 1;\n"})
        send("SessionStart", "--allow-spend")
        repo.commit({A: "const agents = 1;\n"})
        assert is_silent("PostToolUse", "--allow-spend")
        assert is_silent("Stop")
        assert not jev.states
        assert blamed("Stop", "--allow-spend") == [A]
        assert "persons" not in str(jev.states)


@pytest.mark.parametrize(
    ("agent", "start", "edit", "stop", "heard_at"),
    [
        ("claude", "UserPromptSubmit", "PostToolUse", "Stop", 0),
        ("codex", "UserPromptSubmit", "PostToolUse", "Stop", 0),
        ("gemini", "BeforeAgent", "AfterTool", "AfterAgent", 0),
        ("copilot", "UserPromptSubmit", "PostToolUse", "Stop", 1),
        ("cursor", "beforeSubmitPrompt", "postToolUse", "stop", 1),
    ],
)
def test_a_prose_warning_reaches_the_agent_once_and_refuses_no_stop(repo, agent, start, edit, stop, heard_at):
    flags = ("--agent", agent, "--allow-spend")
    with Judge(lambda rule, diff: 0.99) as judge:
        rule = {"id": "thin", "level": "warn", "text": "Hold no business logic."}
        repo.commit({"driftgate.toml": rule_file([rule], judge.table())})
        send(start, *flags)
        repo.write({A: "const agents = 1;\n"})
        assert not {"decision", "followup_message"} & set(re.findall(r"\w+", send(stop, *flags).stdout))
        replies = [send(name, *flags).stdout for name in (start, edit, stop, start, edit)]
    heard = [bool(re.search("additional_?context.*business logic", each, re.I)) for each in replies]
    assert heard == [at == heard_at for at in range(5)]


def test_what_cannot_be_decided_goes_to_the_agent_but_never_refuses_a_prompt(repo, tmp_path):
    repo.write({A: "`"})
    assert f"Could not decide: {A}:1:" in send("PostToolUse", exit_code=2).stderr
    assert is_silent("UserPromptSubmit")
    assert is_silent("SessionStart", session_id="two", cwd=str(tmp_path / "nowhere"))


def test_a_crash_cannot_trap_the_agent(repo, monkeypatch):
    monkeypatch.setattr("driftgate.agents.hook.Project", None)
    assert "driftgate failed" in told("UserPromptSubmit")
    assert "driftgate failed" in send("Stop", exit_code=2).stderr
    assert "driftgate failed" in told(stop_hook_active=True)


@pytest.mark.parametrize("text", ["", "[]", "{", '{"cwd": 1}', '{"cwd": "\\u0000"}', "[" * 100_000, b"\xff"])
def test_what_is_no_event_is_refused(text):
    assert "the hook event on stdin" in run("hook", input=text, exit_code=2).stderr


def test_long_feedback_is_cut_and_keeps_its_request(repo):
    repo.write({f"src/domain/{number}.ts": BAD_IMPORT for number in range(200)})
    text = send("PostToolUse", exit_code=2).stderr
    assert len(text) < 10_000
    assert "more lines.\nMend the code" in text


def test_a_damaged_or_unwritable_cache_still_leaves_a_check(repo, tmp_path):
    send("SessionStart")
    for file in tmp_path.glob("cache/sessions/*/*"):
        file.write_text("{")
    repo.write({A: BAD_IMPORT})
    assert blamed() == [A]
    env = {"DRIFTGATE_CACHE": str(repo.root / A)}
    assert is_silent("SessionStart", env=env)
    assert blamed(env=env) == [A]
    repo.commit()
    assert "cannot store sessions" in told(env=env)


def test_sessions_are_private_and_bounded_whatever_their_ids(repo, tmp_path):
    send("SessionStart", session_id="../../../shop/escaped")
    [folder] = tmp_path.glob("cache/sessions/*")
    assert folder.stat().st_mode & 0o777 == 0o700
    for number in range(MOST_SESSIONS + 5):
        with open_session(str(number)):
            pass
    assert len(list(folder.parent.iterdir())) == MOST_SESSIONS


def cursor(repo, name, *flags, **fields):
    event = {"conversation_id": "c", "workspace_roots": [str(repo.root)], "cwd": "", "session_id": None}
    return json.loads(send(name, *flags, **event, **fields).stdout)


def test_cursors_events_get_cursors_replies(repo):
    assert cursor(repo, "sessionStart") == cursor(repo, "stop", loop_count=0) == {}
    repo.commit({A: BAD_IMPORT})
    assert A in cursor(repo, "postToolUse", "--agent=cursor")["additional_context"]
    assert cursor(repo, "postToolUse") == {}
    assert A in cursor(repo, "stop", status="completed", loop_count=0)["followup_message"]
    assert cursor(repo, "stop", loop_count=1) == cursor(repo, "stop", status="aborted") == {}
    repo.write({A: WAIVED})
    assert "Tell the user" in cursor(repo, "stop", loop_count=0)["followup_message"]
    assert cursor(repo, "stop", loop_count=1) == {}


def test_of_two_hooks_that_run_side_by_side_one_answers(repo):
    repo.write({A: BAD_IMPORT})
    event = json.dumps({"hook_event_name": "Stop", "session_id": "s", "timestamp": "now", "cwd": os.getcwd()})

    def reply(flags):
        return subprocess.check_output([*DRIFTGATE, "hook", *flags], input=event, text=True)

    with ThreadPoolExecutor() as pool:
        silent, answered = sorted(pool.map(reply, [[], ["--agent", "copilot"]]))
    assert (silent, json.loads(answered)["decision"]) == ("", "block")


def test_an_edit_loads_no_heavy_library(tmp_path):
    repo = Repo(tmp_path, FILES)
    repo.write({A: BAD_IMPORT})
    event = json.dumps({"hook_event_name": "PostToolUse", "session_id": "light", "cwd": str(tmp_path)})
    command = [sys.executable, "-X", "importtime", "-m", "driftgate", "hook"]
    result = subprocess.run(command, input=event, capture_output=True, text=True)
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert (result.returncode, "driftgate.check.run" in loaded) == (2, True)
    assert loaded.isdisjoint({"jsonschema", "requests", "rich", "numpy", "asyncio", "tomlkit"})
