"""Upstream's `laya` package, as the reference for parity.

This file imports nothing of driftgate, so that it also runs as a script in an interpreter that has only
upstream: `python upstream.py FOLDER MAX_LEN HEAD_MAX_LEN` reads requests on stdin and reports on stdout.
"""

import json
import shutil
import sys
import tempfile
from contextlib import redirect_stdout
from importlib.metadata import version
from pathlib import Path
from typing import Any


def load_agent(folder: Path) -> Any:
    """Upstream's agent, in fp32 on the CPU."""
    import laya

    # Upstream may rewrite the tokenizer's config, which would break its pin, so it gets a copy.
    with tempfile.TemporaryDirectory() as scratch, redirect_stdout(sys.stderr):
        for name in ("encoder", "tokenizer"):
            shutil.copytree(folder / name, Path(scratch, name), copy_function=shutil.copyfile)
        for name in ("model.safetensors", "rl_agent_config.json"):
            Path(scratch, name).symlink_to((folder / name).resolve())
        return laya.Agent(scratch, device="cpu")


def observe(agent: Any, request: dict[str, Any], **lengths: int) -> dict[str, Any]:
    """The reply to one request, with the token ids that the network took and the logits that it gave."""
    rows = []

    def record(_: Any, inputs: Any, outputs: Any) -> None:
        ids, attended, _, is_marker = inputs[:4]
        for row, logits in enumerate(outputs[0]):
            rows.append(
                {"ids": ids[row][attended[row].bool()].tolist(), "logits": logits[is_marker[row]].tolist()}
            )

    with agent.model.register_forward_hook(record):
        reply = agent.system_one(request["state"], request["questions"], **lengths)
    return {"sequences": rows, "reply": reply}


def _main(folder: str, max_len: str, head_max_len: str) -> None:
    requests = json.load(sys.stdin)
    agent = load_agent(Path(folder))
    with redirect_stdout(sys.stderr):
        seen = [
            observe(agent, each, max_len=int(max_len), head_max_len=int(head_max_len)) for each in requests
        ]
    json.dump({"runtime": f"laya {version('laya')}, torch {version('torch')}", "requests": seen}, sys.stdout)


if __name__ == "__main__":
    _main(*sys.argv[1:])
