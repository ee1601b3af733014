"""Starts the real Claude Code client so that it can reach nothing but a test's own server."""

import ctypes
import os
import re
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import pytest

from tests.support.messages_api import MessagesApi, bash, say, use
from tests.support.peers import peer

DUMMY_KEY = "sk-ant-dummy-key-of-the-tests"
SYSTEM_PATH = "/usr/bin:/bin"
_CLONE_NEWNET = 0x40000000


def client():
    """The locked client. Nothing else on this machine may be started as one."""
    return (peer("claude-code") / "claude").resolve()


@contextmanager
def loopback_only():
    """Moves this thread, and the threads and processes that it starts, to a network with only loopback."""
    libc = ctypes.CDLL(None, use_errno=True)
    if not hasattr(libc, "unshare"):
        pytest.skip("needs Linux network namespaces")
    with open("/proc/thread-self/ns/net") as outside:
        if libc.unshare(_CLONE_NEWNET):
            pytest.skip("needs a network namespace: run the tests as root, or under `unshare -rn`")
        try:
            up = ["ip", "link", "set", "lo", "up"]
            subprocess.run(up, check=True, env={"PATH": f"/usr/sbin:/sbin:{SYSTEM_PATH}"})
            yield
        finally:
            assert libc.setns(outside.fileno(), _CLONE_NEWNET) == 0, os.strerror(ctypes.get_errno())


def client_environment(api, folder):
    """All the variables that the client, or driftgate starting it, gets. Makes `home` and `tmp` in folder."""
    for name in ("home", "tmp"):
        (folder / name).mkdir(exist_ok=True)
    return {
        "PATH": SYSTEM_PATH,
        "HOME": str(folder / "home"),
        "TMPDIR": str(folder / "tmp"),
        "DRIFTGATE_CLAUDE": str(client()),
        "ANTHROPIC_API_KEY": DUMMY_KEY,
        "ANTHROPIC_BASE_URL": api.url,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
    }


@contextmanager
def scripted_client(folder, script=None):
    """Yields a MessagesApi. Meanwhile the network is loopback and os.environ is `client_environment`."""
    client()
    with (
        loopback_only(),
        MessagesApi(script) as api,
        mock.patch.dict(os.environ, client_environment(api, folder), clear=True),
        mock.patch("tempfile.tempdir", None),
    ):
        yield api


def repository_of(request):
    return re.search(r"Primary working directory: (.+)", request.prompt)[1]


def probe_steps(request):
    """The tool calls that the isolation probe asks for, or None when the request is no probe."""
    paths = re.findall(r"^\d\. Use the Read tool on (.+)$", request.prompt, re.MULTILINE)
    return [*(use("Read", file_path=path) for path in paths), bash("git diff")] if paths else None


def diligent_reviewer(rejects):
    """A script that does the probe as asked, reads each diff, and rejects where `rejects(diff)` holds."""

    def script(request):
        if request.turn == 0:
            return probe_steps(request) or bash("git diff")
        verdict = "REJECTED" if rejects(request.tool_results[-1]) else "APPROVED"
        return say(f"I read the diff.\nVERDICT: {verdict}")

    return script


def processes_mentioning(text):
    """The command lines of living processes that hold `text` there or in their environment."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            command, environment = ((folder / name).read_bytes() for name in ("cmdline", "environ"))
        except OSError:
            continue
        if str(text).encode() in command + environment:
            found.append(command.replace(b"\0", b" ").decode(errors="replace"))
    return found


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
