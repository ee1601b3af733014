"""The real clients of four coding agents, each against a scripted API, with no network but loopback.

A step of a script is `Shell(...)`, `Write(...)`, or text with which the model ends its turn.
"""

import json
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple

from tests.support import claude
from tests.support.messages_api import MessagesApi, bash, say, turns, use
from tests.support.peers import peer

PATH = f"{Path(sys.executable).parent}:{claude.SYSTEM_PATH}"
DUMMY_KEY = "dummy-key-of-the-tests"
PROMPT = "Add the file."


class Shell(NamedTuple):
    command: str


class Write(NamedTuple):
    """A new file, written with the client's own tool."""

    path: Path
    content: str


class Transcript(NamedTuple):
    requests: list[str]
    """What the model was sent in each turn."""
    output: str
    """What the client printed for the person."""


def run_claude(project, scratch, steps):
    def block(step):
        if isinstance(step, Write):
            return use("Write", file_path=str(step.path), content=step.content)
        return bash(step.command) if isinstance(step, Shell) else say(step)

    command = [claude.client(), "-p", PROMPT, "--model", "claude-opus-5-5", "--max-turns", "12"]
    command += ["--allowedTools", "Bash,Write", "--setting-sources", "project"]
    command += ["--output-format", "stream-json", "--verbose"]
    with claude.loopback_only(), MessagesApi(turns(*map(block, steps))) as api:
        output = _run(command, project, scratch, claude.client_environment(api, scratch))
    return Transcript([request.text for request in api.requests], output)


def run_codex(project, scratch, steps):
    def item(step):
        if isinstance(step, Write):
            added = "".join(f"+{line}\n" for line in step.content.splitlines())
            patch = f"*** Begin Patch\n*** Add File: {step.path}\n{added}*** End Patch\n"
            return {"type": "custom_tool_call", "name": "apply_patch", "input": patch}
        if isinstance(step, Shell):
            return _function_call("exec_command", cmd=step.command, login=False)
        return _message(step)

    # Hooks need a person's approval, or this flag. The only ones here are the test's own.
    command = [peer("agent-clients") / "codex", "exec", "--dangerously-bypass-hook-trust", PROMPT]
    with _scripted_api("/responses", [_response_events(n, item(s)) for n, s in enumerate(steps)]) as api:
        config = f"""
            model = "gpt-5.5"
            model_provider = "scripted"
            sandbox_mode = "danger-full-access"
            check_for_update_on_startup = false
            analytics.enabled = false
            feedback.enabled = false
            features = {{ plugins = false, apps = false, shell_snapshot = false }}
            model_providers.scripted = {{ name = "scripted", base_url = "{api.url}", env_key = "KEY" }}
            projects."{project}".trust_level = "trusted"
        """
        _write(scratch / "home/.codex/config.toml", config)
        output = _run(command, project, scratch, {"KEY": DUMMY_KEY})
    return Transcript(api.requests, output)


def run_gemini(project, scratch, steps):
    def events(step):
        if isinstance(step, Write):
            arguments = {"file_path": str(step.path), "content": step.content}
            part = {"functionCall": {"name": "write_file", "args": arguments}}
        elif isinstance(step, Shell):
            part = {"functionCall": {"name": "run_shell_command", "args": {"command": step.command}}}
        else:
            part = {"text": step}
        return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]

    settings = {
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
    }
    _write(scratch / "home/.gemini/settings.json", json.dumps(settings))
    command = [peer("node") / "env/bin/node", (peer("agent-clients") / "gemini").resolve()]
    command += ["--prompt", PROMPT, "--model", "gemini-2.5-flash", "--approval-mode", "yolo"]
    with _scripted_api(":streamGenerateContent", list(map(events, steps))) as api:
        variables = {
            "GEMINI_API_KEY": DUMMY_KEY,
            "GOOGLE_GEMINI_BASE_URL": api.url,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }
        output = _run(command, project, scratch, variables)
    return Transcript(api.requests, output)


def run_copilot(project, scratch, steps):
    def item(step):
        if isinstance(step, Write):
            return _function_call("create", path=str(step.path), file_text=step.content)
        if isinstance(step, Shell):
            return _function_call("bash", command=step.command, description="A step")
        return _message(step)

    command = [peer("agent-clients") / "copilot", "--prompt", PROMPT, "--model", "gpt-4.1"]
    with _scripted_api("/responses", [_response_events(n, item(s)) for n, s in enumerate(steps)]) as api:
        variables = {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_ALLOW_ALL": "true",
            "COPILOT_PROVIDER_BASE_URL": api.url,
            "COPILOT_PROVIDER_API_KEY": DUMMY_KEY,
            "COPILOT_PROVIDER_WIRE_API": "responses",
        }
        output = _run(command, project, scratch, variables)
    return Transcript(api.requests, output)


CLIENTS = {"claude": run_claude, "codex": run_codex, "gemini": run_gemini, "copilot": run_copilot}


def _run(command, project, scratch, variables):
    """The client gets no variable of this process."""
    folders = {"HOME": scratch / "home", "TMPDIR": scratch / "tmp"}
    for folder in folders.values():
        folder.mkdir(exist_ok=True)
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    env = variables | folders | {"PATH": PATH}
    result = subprocess.run(command, cwd=project, env=env, text=True, timeout=300, **streams)
    assert result.returncode == 0, result.stdout
    return result.stdout


def _write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


def _function_call(name, **arguments):
    return {"type": "function_call", "name": name, "arguments": json.dumps(arguments)}


def _message(text):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    return {"type": "message", "role": "assistant", "content": content}


def _response_events(number, item):
    """One turn of OpenAI's Responses API."""
    item = {**item, "id": f"item_{number}", "call_id": f"call_{number}", "status": "completed"}
    response = {"id": f"resp_{number}", "object": "response", "model": "scripted", "output": []}
    usage = {"input_tokens": 10, "output_tokens": 1, "total_tokens": 11}
    completed = {**response, "status": "completed", "output": [item], "usage": usage}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.added", "output_index": 0, "item": item},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": completed},
    ]


@contextmanager
def _scripted_api(route, replies):
    """Streams each reply's events in turn, then the last one's again. Other routes do not exist."""

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *_):
            pass

        def do_POST(self):
            text = self.rfile.read(int(self.headers["Content-Length"])).decode()
            if route not in self.path:
                self.send_error(404)
                return
            events = replies[min(len(server.requests), len(replies) - 1)]
            server.requests.append(text)
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            self.wfile.write("".join(f"data: {json.dumps(each)}\n\n" for each in events).encode())

    with claude.loopback_only(), ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.requests = f"http://127.0.0.1:{server.server_port}", []
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
