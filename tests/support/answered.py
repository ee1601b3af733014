"""Fills a study's journal with scripted answers, through the real runner."""

from dataclasses import replace
from decimal import Decimal

from driftgate.gates.gate import Answer
from driftgate.runs.journal import CallKey
from driftgate.runs.runner import open_runner
from driftgate.study.folder import Study
from driftgate.study.registration.document import budget_of

LATER = "Fri, 01 Jan 2100 00:00:00 GMT"


def sure(label, **fields):
    return said(0.99 if label == "RED" else 0.01, **fields)


def said(p, **fields):
    return replace(Answer(p=p, tokens=1000, cost_usd=Decimal("0.000242"), server_date=LATER), **fields)


def reviewed(label, **fields):
    return Answer(decision="REJECT" if label == "RED" else "ACCEPT", cost_usd=Decimal("0.2"), **fields)


def answer(folder, gate, script, **identity):
    """`script(label)` gives each call's Answer."""
    study = Study.open(folder)
    terms, series = study.terms, study.terms.series(gate)
    with open_runner(folder, budget_of(study.registration)) as runner:
        runner.start(gate, {"model": "scripted", **identity}, terms.current.sha256, terms.not_before, series)
        for item in study.labels["items"]:
            for run in range(1, study.design.gates[gate].runs + 1):
                key = CallKey(gate, item["id"], run, "counted", series)
                runner.call(key, lambda item=item: script(item["label"]), paid=gate != "laya")
