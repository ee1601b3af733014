"""A real Ollama on loopback, with its cloud features off, serving SmolLM2-135M-Instruct."""

import json
import socket
import subprocess
import time
from contextlib import contextmanager

from tests.support.peers import ROOT, peer

MODEL = "smollm2"
CONTEXT_TOKENS = 1024


@contextmanager
def ollama(home):
    """Yields its base URL."""
    program = peer("models") / "ollama/bin/ollama"
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    env = {"HOME": str(home), "OLLAMA_HOST": f"127.0.0.1:{port}", "OLLAMA_NO_CLOUD": "1"}
    # One thread, because several that wait for each other crawl on a busy machine.
    parameters = f"PARAMETER num_ctx {CONTEXT_TOKENS}\nPARAMETER num_thread 1\n"
    (home / "Modelfile").write_text(f"FROM {peer('models') / 'smollm2.gguf'}\n{parameters}")
    with (
        (home / "log").open("wb") as log,
        subprocess.Popen([program, "serve"], env=env, stdout=log, stderr=log) as server,
    ):
        try:
            while subprocess.run([program, "list"], env=env, capture_output=True).returncode:
                assert server.poll() is None, (home / "log").read_text()
                time.sleep(0.1)
            subprocess.run([program, "create", MODEL], cwd=home, env=env, capture_output=True, check=True)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.terminate()


def sdk_problems(documents):
    """For each (kind, "request" or "reply", document): how it breaks the official SDK's type, or None."""
    command = [peer("models") / "venv/bin/python", "-P", ROOT / "tests/support/sdk_types.py"]
    done = subprocess.run(command, input=json.dumps(documents), env={}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
