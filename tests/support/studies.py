"""Small studies, cut from the bundled one."""

import json

from driftgate.study.copy import bundled_study, copy_study
from driftgate.study.registration.register import register


def read_json(path):
    return json.loads(path.read_bytes())


def edit_json(path, edit):
    document = read_json(path)
    edit(document)
    path.write_text(json.dumps(document, indent=2) + "\n")


def small_study(folder, red=3, green=2, edit=None, *, practice=True, registered=True):
    """The first `red` and `green` changes of jev-gate. `edit(registration)` changes the draft in place."""
    copy_study(bundled_study("jev-gate"), folder)
    entries = read_json(folder / "manifest.json")["items"]
    kept = [each for each in entries if each["intent"] == "drift"][:red]
    kept += [each for each in entries if each["intent"] == "clean"][:green]
    edit_json(folder / "manifest.json", lambda manifest: manifest.update(items=kept))
    unwanted = [folder / "corpus" / f"{each['id']}.patch" for each in entries if each not in kept]
    unwanted += [] if practice else folder.glob("practice/*")
    for path in unwanted:
        path.unlink()
    for name in ("labels.json", "inputs.json", "inputs.sha256", "baselines.json"):
        (folder / name).unlink(missing_ok=True)
    if edit:
        edit_json(folder / "preregistration.json", edit)
    if registered:
        register(folder)
    return folder


def only_jev(url, **settings):
    """An `edit` that leaves Jev, at `url`, as the one gate."""

    def edit(registration):
        ours = {"endpoint": url, "keyVariable": "JEV_AI_API_KEY"}
        registration["gates"] = {"jev": registration["gates"]["jev"] | ours | settings}
        registration["criteria"] = [each for each in registration["criteria"] if each["gate"] == "jev"]
        del registration["cascade"], registration["baselineValidity"]

    return edit


def labels_by_state(folder):
    """What a perfect gate would know: each corpus state's label."""
    labels = {item["id"]: item["label"] for item in read_json(folder / "labels.json")["items"]}
    return {item["state"]: labels[item["id"]] for item in read_json(folder / "inputs.json")["items"]}


def journal(folder):
    return [json.loads(line) for line in (folder / "results/journal.jsonl").read_bytes().splitlines()]
