"""Runs the isolation probe in one of several set-ups, as whichever user starts it, and prints its answer."""

import json
import os
import sys
from unittest import mock

from driftgate.gates.gate import Context
from driftgate.gates.reviewer import client, create, gate, sandbox
from driftgate.gates.reviewer.settings import TOOLS


def original_arguments(settings, agent, repository, isolation, prompt):
    """The first registration's flags, but for an output format that shows what the tools returned."""
    return [
        *("-p", prompt, *agent.arguments[2:], "--agent", "reviewer", "--model", "claude-opus-5-5"),
        *("--effort", "high", "--output-format", "stream-json", "--verbose", "--no-session-persistence"),
        *("--setting-sources", "project", "--permission-mode", "dontAsk", "--allowedTools", *TOOLS),
    ]


def main(flags, isolation):
    if flags == "original":
        mock.patch.object(gate, "client_arguments", original_arguments).start()
    if flags == "nothing-denied":
        mock.patch.object(client, "_DENIED_IN_GIT", ()).start()
    if isolation != "default":
        mock.patch.object(gate, "find_sandbox", sandbox.Sandbox).start()
    reviewer = create("reviewer", {}, Context())
    answer = reviewer.probe()()
    print(json.dumps({"user": os.geteuid(), "failure": answer.failure, **answer.evidence}))


if __name__ == "__main__":
    main(*sys.argv[1:])
