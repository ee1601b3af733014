"""A study run to its end by the real clients, against a scripted Jev and a scripted Messages API."""

import os

from driftgate.trees.diff_reader import parse_diff
from tests.support.claude import diligent_reviewer, scripted_client
from tests.support.cli import run
from tests.support.fake_jev import KEY, FakeJev, noul
from tests.support.studies import labels_by_state, small_study


def _added(diff):
    return sorted(line for file in parse_diff(diff.encode() + b"\n") for _, line in file.added_lines())


def full_run(folder, red, green):
    """An amended study. Jev misses its second RED change without confidence, and fails on its third."""
    with scripted_client(folder) as api, FakeJev() as jev:
        os.environ.update(JEV_AI_API_KEY=KEY, DRIFTGATE_CACHE=str(folder / "cache"))

        def edit(registration):
            gates = registration["gates"]
            gates["jev"] |= {"endpoint": jev.url, "keyVariable": "JEV_AI_API_KEY"}
            gates["reviewer"] |= {"tool": "driftgate", "k": 1}
            del gates["laya"]
            registration.pop("reportedCriteria", None)

        study = small_study(folder / "study", red, green, edit)
        labels = labels_by_state(study)
        drift = [state for state, label in labels.items() if label == "RED"]
        clean = [state for state, label in labels.items() if label == "GREEN"]
        answers = {state: noul(0.99 - 0.04 * (n % 8)) for n, state in enumerate(drift)}
        answers |= {state: noul(0.02 + 0.09 * (n % 7)) for n, state in enumerate(clean)}
        answers |= {drift[1]: noul(0.4), drift[2]: {"answers": {}}}
        jev.answer = lambda body: answers.get(body["state"], noul(0.5))
        rejected = [_added(state[state.index("diff --git") :]) for state in drift]
        api.script = diligent_reviewer(lambda diff: _added(diff) in rejected)
        run("amend", study, "--set", "spendCap.usd=50", "--reason", "Half is enough.")
        run("run", study, "--allow-spend")
    run("report", study)
    return study
