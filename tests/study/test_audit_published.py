"""A small checkout of our own, in the formats of the published study."""

import json
import shutil

import pytest

from driftgate.records.hashing import sha256, sha256_file
from driftgate.records.pins import dump_pin_list
from driftgate.study.audit.published import score_differences
from tests.support.cli import run
from tests.support.peers import shared
from tests.support.studies import edit_json, read_json, small_study

STUDY = "experiments/jev-gate"
NOT_BEFORE = "2026-09-28T18:36:49Z"
LATER = "2026-09-28T19:00:00.000Z"
INTEGRITY = f"sha512-{'A' * 86}=="
NINA = {"release": "0.34.0", "commit": "b" * 40, "tarball": {"integrity": INTEGRITY}}
CHANGES = {
    "01": {
        "reviewer": {"replaces": "Prose.", "nina": NINA, "workspace": {"description": "A scratch folder."}},
        "spotlight": {"criteria": []},
    },
    "02": {"reviewer": {"allowedTools": ["Read(./**)"], "settings": {"sandbox": {}}, "command": "claude -p"}},
}
EARLIER = {"01": [None, "c002", "c002"], "02": ["p01"]}
PINS = {
    "jev": {"model": "jev-1.13.0", "userAgent": "a-runner/1"},
    "laya": {},
    "reviewer": {
        "k": 3,
        "allowedTools": ["Read(./**)"],
        "command": "<tmp>/claude",
        "nina": {"release": "0.34.0"},
    },
}


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2) + "\n")
    return sha256_file(path)


def name_scripts(baselines):
    for each in baselines["baselines"].values():
        each["script"] = f"scripts/{each.pop('builtin')}.mjs"


def pin_as_published(root):
    study = root / STUDY
    (study / "registration-log.jsonl").unlink()
    shutil.rmtree(study / "results")
    engine = {"package": "bce-engine", "version": "0.3.1", "extractor": "ast"}
    edit_json(study / "labels.json", lambda labels: labels.update(engine=engine))
    edit_json(
        study / "inputs.json", lambda inputs: [item.update(stateTokens=400) for item in inputs["items"]]
    )
    edit_json(study / "inputs.json", lambda inputs: inputs.update(note="Words.", tokenizer={}, stats={}))
    practice = sorted(study.glob("practice/*"))
    rows = [
        {"id": f"p0{n}", "intent": "GREEN", "patch": each.read_text()} for n, each in enumerate(practice, 1)
    ]
    shutil.rmtree(study / "practice")
    write(study / "practice/practice-rows.json", {"kind": "practice-rows", "items": rows})
    write(study / "practice/author-practice.mjs", "// makes the rows\n")
    hashes = {f"{name}Sha256": sha256_file(study / f"{name}.json") for name in ("inputs", "labels")}
    edit_json(study / "baselines.json", lambda baselines: baselines.update(hashes))
    edit_json(study / "baselines.json", name_scripts)
    write(study / "corpus-spec.json", {})
    named = [
        "blueprint.json",
        "rules.txt",
        "gate-question.json",
        "corpus-spec.json",
        "manifest.json",
        "labels.json",
    ]
    files = [path for folder in ("base", "corpus") for path in (study / folder).rglob("*") if path.is_file()]
    listed = {
        path.relative_to(study).as_posix(): sha256_file(path)
        for path in [*files, *map(study.joinpath, named)]
    }
    write(study / "corpus.sha256", dump_pin_list(listed).decode())
    write(study / "inputs.sha256", f"{hashes['inputsSha256']}  inputs.json\n")

    registration = read_json(study / "preregistration.json")
    registration["files"] = {f"{STUDY}/{name}": sha256_file(study / name) for name in registration["files"]}
    registration["files"]["scripts/lint.mjs"] = write(root / "scripts/lint.mjs", "// a baseline\n")
    registration["corpus"] |= {
        "corpusSha256": sha256_file(study / "corpus.sha256"),
        "inputsSha256": hashes["inputsSha256"],
    }
    registration["gates"]["reviewer"] |= {"release": "0.28.10", "allowedTools": ["Read"]}
    del registration["gates"]["reviewer"]["integrity"]
    first = {
        "file": "preregistration.json",
        "sha256": write(study / "preregistration.json", registration),
    }
    terms, parent = {"parentSha256": first["sha256"]}, first
    for number, field in (("01", "amendmentSha256"), ("02", "amendment02Sha256")):
        amendment = {
            "kind": "amendment",
            "id": f"amendment-{number}",
            "parent": parent,
            "date": "2026-09-28",
            "reason": {"summary": "A reason.", "founder": ["Some words."]},
            "notBefore": "When this is merged.",
            "changes": CHANGES[number],
            "priorCalls": {"calls": [{"item": item} for item in EARLIER[number]]},
            "spend": {"alreadySpentUsd": 5.5808946},
            "files": {f"probe/{number}.json": write(root / f"probe/{number}.json", {})},
        } | ({"preregistration": first} if number == "02" else {})
        terms[field] = write(study / f"amendment-{number}.json", amendment)
        parent = {"file": f"amendment-{number}.json", "published": "When merged.", "sha256": terms[field]}
    return terms


def record_runs(root, terms):
    study = root / STUDY
    code = {"scripts/runner.mjs": write(root / "scripts/runner.mjs", "// the runner\n")}
    write(study / "runners.sha256", dump_pin_list(code).decode())
    calls = {"jev": [], "laya": [], "reviewer": []}
    table = [
        "id,family,intent,label,heuristic_grep,heuristic_lint,jev_p,jev_input_tokens,jev_latency_ms,laya_p,laya_latency_ms"
    ]
    table[0] += "".join(
        f",reviewer_{n}_verdict,reviewer_{n}_total_cost_usd,reviewer_{n}_latency_ms" for n in (1, 2, 3)
    )
    baselines = read_json(study / "baselines.json")["baselines"].values()
    for item in read_json(study / "labels.json")["items"]:
        red = item["label"] == "RED"
        call = {
            "id": item["id"],
            "run": 1,
            "startedAt": LATER,
            "latencyMs": 10,
            "status": "ok",
            "abstention": None,
        }
        call["decision"] = "REJECT" if red else "ACCEPT"
        jev = {
            "p": 0.97 if red else 0.3,
            "servedModel": "jev-1.13.0",
            "inputTokens": 1000,
            "costUsd": 0.000242,
        }
        calls["jev"].append(call | jev | {"dateHeader": "Mon, 28 Sep 2026 19:00:00 GMT", "excluded": None})
        calls["laya"].append(call | {"p": 0.4, "decision": "ACCEPT", "costUsd": None})
        verdict = "REJECTED" if red else "APPROVED"
        review = {
            "result": f"VERDICT: {verdict}",
            "resultSha256": sha256(f"VERDICT: {verdict}".encode()),
            "costUsd": 0.2,
        }
        calls["reviewer"] += [call | review | {"run": number} for number in (1, 2, 3)]
        guesses = ",".join(each["predictions"][item["id"]] for each in baselines)
        intent = "drift" if red else "clean"
        table.append(
            f"{item['id']},f,{intent},{item['label']},{guesses},{jev['p']},1000,10,0.4,10"
            + f",{verdict},0.2,10" * 3
        )
    ledger = [{"ts": "2026-09-28T10:00:00Z", "gate": "reviewer", "kind": "probe", "costUsd": 99}]
    ledger += [{"ts": LATER, "gate": "jev", "kind": "practice", "id": "p01", "run": 1, "costUsd": 0}] * 2
    for gate, made in calls.items():
        head = {
            "kind": "gate-run",
            "gate": gate,
            "mode": "counted",
            "fixture": False,
            "notBefore": NOT_BEFORE,
            "pins": PINS[gate],
        }
        write(study / f"results/{gate}.json", head | terms | {"code": code, "partial": None, "calls": made})
        ledger += [
            {
                "ts": LATER,
                "gate": gate,
                "kind": "counted",
                **{key: call[key] for key in ("id", "run", "costUsd")},
            }
            for call in made
        ]
    write(study / "spend-ledger.jsonl", "".join(json.dumps(line) + "\n" for line in ledger))
    write(root / "items.csv", "\n".join(table))
    scores = json.loads(
        run("score", study / "preregistration.json", "--items", root / "items.csv", "--json").stdout
    )
    write(
        study / "results/results.json", scores | terms | {"spotlight": {"verdict": "PASS"}, "prose": "Words."}
    )


@pytest.fixture(scope="module")
def _checkout(tmp_path_factory):
    root = tmp_path_factory.mktemp("published")
    small_study(root / STUDY)
    record_runs(root, pin_as_published(root))
    return root


@pytest.fixture
def root(_checkout, tmp_path):
    return shutil.copytree(_checkout, tmp_path / "checkout")


def audit(root, **expected):
    return json.loads(run("audit", root / STUDY, "--root", root, "--json", **expected).stdout)


def test_it_passes_and_lists_spotlight_as_not_recomputed(root):
    findings = audit(root)
    assert "results/results.json: spotlight is not recomputed." in findings["notes"]
    assert "The ledger stands at $8.5821 of $100." in findings["notes"]
    assert findings["result"].startswith("The claim is not refuted, but not established")
    assert "--root" in run("audit", root / STUDY, exit_code=2).output


def test_runner_code_that_changed_after_a_run_is_a_note(root):
    write(root / "scripts/runner.mjs", "// changed\n")
    assert any("scripts/runner.mjs: changed" in note for note in audit(root)["notes"])


@pytest.mark.parametrize(
    "name",
    ["scripts/lint.mjs", "probe/01.json"]
    + [f"{STUDY}/{name}" for name in ("preregistration.json", "amendment-01.json", "amendment-02.json")]
    + [
        f"{STUDY}/{name}"
        for name in ("corpus/c001.patch", "corpus/c999.patch", "corpus-spec.json", "labels.json")
    ],
)
def test_a_changed_or_extra_file_is_named(root, name):
    with (root / name).open("a") as file:
        file.write("\n")
    assert name.removeprefix(f"{STUDY}/") in "\n".join(audit(root, exit_code=1)["mismatches"])


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("jev", {"startedAt": NOT_BEFORE}, "not after notBefore"),
        ("jev", {"dateHeader": "Mon, 28 Sep 2026 18:36:49 GMT"}, "Date header"),
        ("jev", {"p": 0.2}, "its answer gives ACCEPT"),
        ("jev", {"p": 0.6}, "results.json: primary.gates.jev.accuracyAtHighConfidence"),
        ("jev", {"servedModel": "jev-2"}, "'jev-2' answered"),
        ("reviewer", {"result": "VERDICT: APPROVED"}, "resultSha256"),
        ("reviewer", {"resultSha256": None}, "resultSha256"),
        ("reviewer", {"run": 4}, "run 4: is no call that the registration provides for"),
        ("laya", {"id": "c999"}, "c999, run 1: is no call that the registration provides for"),
        ("reviewer", {"costUsd": 0.1}, "spend-ledger.jsonl: lacks"),
        ("reviewer", {"stageError": "never ran"}, "partial"),
    ],
)
def test_an_edited_call_is_found(root, name, change, message):
    edit_json(root / STUDY / f"results/{name}.json", lambda record: record["calls"][0].update(change))
    assert message in "\n".join(audit(root, exit_code=1)["mismatches"])


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("laya", {"rehearsal": True}, "is a rehearsal"),
        ("laya", {"fixture": True}, "is a fixture"),
        ("laya", {"amendment02Sha256": None}, "does not name amendment-02.json"),
        ("jev", {"pins": {"model": "jev-2"}}, "pins: model: holds 'jev-2'"),
        ("reviewer", {"pins": {"nina": {"release": "0.28.10"}}}, "pins: release: holds '0.28.10'"),
        ("reviewer", {"pins": {"allowedTools": ["Read"]}}, "pins: allowedTools"),
    ],
)
def test_a_run_under_other_terms_is_found(root, name, change, message):
    edit_json(root / STUDY / f"results/{name}.json", lambda record: record.update(change))
    (mismatch,) = audit(root, exit_code=1)["mismatches"]
    assert mismatch.startswith(f"results/{name}.json: {message}")


def test_a_counted_call_that_was_paid_for_twice_is_found(root):
    ledger = root / STUDY / "spend-ledger.jsonl"
    lines = ledger.read_text().splitlines(keepends=True)
    ledger.write_text("".join([*lines, lines[-1]]))
    (mismatch,) = audit(root, exit_code=1)["mismatches"]
    assert mismatch.endswith("run 3, that no run records")


def test_what_weakens_the_result_is_said_beside_it(root):
    assert not any("git command" in note for note in audit(root)["notes"])
    edit_json(root / STUDY / "results/reviewer.json", lambda run: run["calls"][0].update(gitToolDenials=2))
    findings = audit(root)
    assert any("in 1 of 15 reviews a git command was refused" in note for note in findings["notes"])
    assert [note for note in findings["notes"] if "earlier call" in note] == [
        "amendment-01.json lists earlier calls, not counted, on c002."
    ]
    assert any(NOT_BEFORE in each for each in findings["cannotProve"])


@pytest.mark.parametrize(("command", "name"), [("label", "labels"), ("inputs",) * 2, ("baselines",) * 2])
def test_a_pinned_file_is_compared_and_never_written_over(root, command, name):
    pinned = (root / STUDY / f"{name}.json").read_bytes()
    assert f"{name}.json confirmed" in run(command, root / STUDY).output
    assert (root / STUDY / f"{name}.json").read_bytes() == pinned


@pytest.mark.parametrize("path", ["<ws>/repo/src/a.ts", "<tmp>/x", "~/x", "~"])
def test_a_review_that_was_hashed_before_it_was_scrubbed_is_not_proved_but_no_mismatch(root, path):
    def store(text):
        edit_json(root / STUDY / "results/reviewer.json", lambda run: run["calls"][0].update(result=text))

    assert not any("resultSha256" in each for each in audit(root)["cannotProve"])
    store(f"I read `{path}`.\nVERDICT: REJECTED")
    assert any("resultSha256 names: c001 run 1." in each for each in audit(root)["cannotProve"])
    store(f"I read `{path}`.\nVERDICT: APPROVED")
    assert "its answer gives ACCEPT" in audit(root, exit_code=1)["mismatches"][0]


def test_a_checkout_with_no_runs_proves_nothing_about_calls(root):
    shutil.rmtree(root / STUDY / "results")
    findings = audit(root)
    assert not any(word in each for each in findings["proved"] for word in ("call", "run", "ledger"))
    assert findings["result"].startswith("The claim is undecided")


@pytest.mark.parametrize(
    ("command", "spoil"),
    [
        ("inputs", lambda inputs: inputs["items"][0].update(state="Another.")),
        (
            "baselines",
            lambda scores: scores["baselines"]["heuristic-lint"]["predictions"].update(c001="GREEN"),
        ),
        ("baselines", lambda scores: scores["baselines"].update(other=scores["baselines"]["heuristic-lint"])),
    ],
)
def test_a_check_passes_over_extra_fields_but_not_over_a_difference(root, command, spoil):
    run(command, root / STUDY, "--check")
    edit_json(root / STUDY / f"{command}.json", spoil)
    run(command, root / STUDY, "--check", exit_code=1)


def test_a_copy_has_the_amendments_and_practice_items_and_can_be_registered(root, tmp_path):
    run("new", (copy := tmp_path / "copy"), "--from", root / STUDY)
    draft = read_json(copy / "preregistration.json")
    reviewer = draft["gates"]["reviewer"]
    assert (reviewer["release"], reviewer["integrity"]) == ("0.34.0", INTEGRITY)
    assert reviewer["allowedTools"] == ["Read(./**)"]
    assert draft["spendCap"]["alreadySpentUsd"] == 5.5808946
    assert draft["limits"][-2:] == [
        "Not taken from amendment-01 of the original: spotlight.",
        "Not taken from amendment-02 of the original: reviewer.settings.",
    ]
    rows = read_json(root / STUDY / "practice/practice-rows.json")["items"]
    assert rows
    assert {each.stem: each.read_text() for each in copy.glob("practice/*")} == {
        row["id"]: row["patch"] for row in rows
    }
    assert not (copy / "spend-ledger.jsonl").exists()
    run("register", copy)
    run("audit", copy)


def test_the_true_registration_can_be_copied_and_run_and_keeps_its_comment_only_items(root, tmp_path):
    true = shared("spec/jev-gate-preregistration.json")
    shutil.copy(true, root / STUDY / "preregistration.json")
    edit_json(
        root / STUDY / "manifest.json", lambda each: [item.pop("commentOnly", 0) for item in each["items"]]
    )
    run("new", (copy := tmp_path / "copy"), "--from", root / STUDY)
    draft = read_json(copy / "preregistration.json")
    assert draft["commentOnlyRed"]["ids"] == read_json(true)["commentOnlyRed"]["ids"] != []
    assert draft["gates"]["reviewer"]["release"] == "0.34.0"
    run("register", copy)
    assert "Audit passed" in run("run-all", copy, "--offline").output


def test_the_true_results_lack_no_field_that_the_audit_compares():
    true = read_json(shared("reference/exp005/published.json"))
    table = ("--items", shared("reference/exp005/items.csv"))
    scores = json.loads(run("score", shared("spec/jev-gate-preregistration.json"), *table, "--json").stdout)
    assert list(score_differences("results.json", true, scores)) == []
