"""Scripted judges of prose rules, and rule files that name them."""

import hashlib
import re

import tomlkit

from tests.support.fake_jev import FakeJev


class Judge(FakeJev):
    """A System One server. `p(rule, diff)` answers each question, which holds its rule's text."""

    def __init__(self, p=lambda rule, diff: 0.02):
        super().__init__(self._reply)
        self.p = p

    def _reply(self, body):
        answers = {
            name: {"type": "noul", "noul": self._answer(question["instructions"], body["state"])}
            for name, question in body["questions"].items()
        }
        return {"model": body["model"], "answers": answers, "usage": {"input_tokens": 1000}}

    def _answer(self, question, diff):
        hunk = re.match(r"Consider only hunk (\d+)", question)
        header, *hunks = re.split(r"(?m)^(?=@@)", diff)
        return self.p(question, header + hunks[int(hunk[1]) - 1] if hunk else diff)

    def table(self, **top):
        typed = {"endpoint": self.url, "model": "jev-1.13.0", "usd_per_million_input_tokens": 0.25}
        return top | {"typed": typed}


def rule_file(rules, cascade=None):
    return tomlkit.dumps({"rule": rules} | ({"cascade": cascade} if cascade else {}))


def adds(diff, word):
    return bool(re.search(rf"^\+.*{word}", diff, re.MULTILINE))


def chance(*texts):
    """A number from 0 to 1 that the texts fix, so that a judge errs alike in every run."""
    return int.from_bytes(hashlib.sha256(repr(texts).encode()).digest()[:4]) / 2**32
