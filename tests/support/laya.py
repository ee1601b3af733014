"""Tiny checkpoints with Laya's layout, and servers that answer with them."""

import json
import os
import socket
import subprocess
import time
from contextlib import contextmanager

from driftgate.laya.source import FILES
from driftgate.records.hashing import sha256_file
from tests.support.cli import DRIFTGATE
from tests.support.peers import peer


def tiny_repository():
    """Laid out like Laya's repository: the English checkpoint at its root, the other in typed-decisions/."""
    return peer("laya") / "tiny"


def tiny_checkpoint(subdir="typed-decisions"):
    return tiny_repository() / subdir


def tokenizer_file():
    """ModernBERT's tokenizer.json, which is Laya's too."""
    return tiny_checkpoint() / "tokenizer/tokenizer.json"


def upstream_python():
    """An interpreter that has upstream `laya` and `typesafe_sdk`."""
    return peer("laya") / "venv/bin/python"


def tiny_settings(subdir="typed-decisions"):
    """A registration's gate entry that pins the tiny checkpoint. Pass `tiny_repository()` as the weights."""
    paths = [f"{subdir}/{name}".lstrip("/") for name in FILES]
    return {
        "kind": "laya",
        "repository": "example/tiny-laya",
        "revision": "0" * 40,
        "subdir": subdir,
        "fileSha256": {path: sha256_file(tiny_repository() / path) for path in paths},
    }


@contextmanager
def upstream_server(model=None, threads=1):
    """Yields the System One address of upstream's `laya-serve`. It names its model `laya-rl-agent`."""
    port = _free_port()
    folders = dict.fromkeys(("typed-decisions", "english", "multilingual"), str(model or tiny_checkpoint()))
    env = {
        "HF_HUB_OFFLINE": "1",
        "LAYA_HOST": "127.0.0.1",
        "LAYA_PORT": str(port),
        "LAYA_DEVICE": "cpu",
        "LAYA_MODELS": "typed-decisions",
        "LAYA_DEFAULT_MODEL": "typed-decisions",
        "LAYA_EXTRA_MODELS": json.dumps(folders),
        **({"OMP_NUM_THREADS": str(threads)} if threads else {}),
    }
    with _listening([peer("laya") / "venv/bin/laya-serve"], port, env) as address:
        yield address


@contextmanager
def our_server(*options, model=None, env=None):
    """Yields the System One address of `driftgate serve`, by default with the tiny checkpoint."""
    port = _free_port()
    command = [*DRIFTGATE, "serve", "--model", model or tiny_checkpoint(), "--port", port, *options]
    with _listening(command, port, os.environ | (env or {})) as address:
        yield address


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def _listening(command, port, env):
    with subprocess.Popen([str(part) for part in command], env=env, stdout=subprocess.DEVNULL) as server:
        try:
            while not _accepts(port):
                assert server.poll() is None, f"{command} ended before it listened"
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}/v1/systemone"
        finally:
            server.kill()


def _accepts(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0
