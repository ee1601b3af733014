"""Our requests, and the scripted replies that the other tests read, against the official SDKs' types."""

import json

from tests.support.model_gates import CHANGE, MIXED, gate
from tests.support.ollama import sdk_problems


def test_requests_and_replies_fit_the_sdks_and_broken_ones_do_not(server):
    answers = [
        (kind, gate(server.settings(kind)).ask("s", MIXED))
        for kind in ("chat", "messages", "openai-decisions")
    ]
    answers += [
        (kind, gate(server.settings(f"{kind}-reviewer")).judge(CHANGE)) for kind in ("chat", "messages")
    ]
    answers += [("chat", gate(server.settings("chat", model="gpt-5.2")).judge(CHANGE))]
    sound, broken = [], []
    for kind, answer in answers:
        request, reply = answer.evidence["request"], json.loads(answer.evidence["reply"])
        sound += [(kind, "request", request), (kind, "reply", reply)]
        listed = "questions" if "questions" in request else "messages"
        broken += [
            (kind, "request", request | {"max_token": 1}),
            (kind, "request", request | {listed: [request[listed][0] | {"role": 1, "type": 1}]}),
            (kind, "reply", reply | {"usage": {}}),
        ]
    problems = sdk_problems(sound + broken)
    assert problems[: len(sound)] == [None] * len(sound)
    assert all(problems[len(sound) :])
