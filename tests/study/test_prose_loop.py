"""From examples to a rule that may block: new, run, tune, check. The judges err at known rates."""

import json
import os
import re
import shutil
import tomllib
from contextlib import chdir
from dataclasses import replace
from itertools import product
from random import Random

import pytest

from driftgate.gates.gate import Context
from driftgate.gates.kinds import kind_of, own_settings
from driftgate.runs.journal import calls_in, counted_calls
from driftgate.scoring.decide import typed_decision
from driftgate.scoring.rule_evidence import Limits, Trial, assess
from driftgate.study.folder import Study
from tests.support.cli import run
from tests.support.fake_models import FakeModel, verdict
from tests.support.judges import Judge, adds, chance, rule_file
from tests.support.repos import Repo
from tests.support.shop import check, found, warned

SPEND = "--allow-spend"
NAMES = [
    verb + noun for verb, noun in product(["get", "set", "add", "put"], ["Cart", "Tax", "Fee", "Tip", "Sum"])
]
# By the word that breaks each rule: how often its judge misses it, and how often it sees it where it is not.
ERRORS = {"discount": (0.03, 0.01), "sleep": (0.03, 0.45), "eval": (0.7, 0.01), "alert": (0, 0)}


def examples(word, names):
    return [
        {"path": "src/http/new.ts", "code": f"export const {name} = () => {call}();\n", "expect": expect}
        for name in names
        for call, expect in ((word, "fail"), (f"{word[:2]}Safe", "pass"))
    ]


def rule(name, word, own_examples):
    return {
        "id": name,
        "level": "warn",
        "in": "src/**",
        "text": f"Never call {word}",
        "example": own_examples,
    }


RULES = [
    rule("good", "discount", examples("discount", NAMES)),
    rule("noisy", "sleep", examples("sleep", NAMES)) | {"level": "block"},
    rule("blind", "eval", examples("eval", NAMES[:12])),
    rule("copied", "alert", examples("alert", [f"show{number}" for number in range(40)])),
]


def erring(rule, diff):
    word = rule.split()[-1]
    is_broken = adds(diff, word)
    is_wrong = chance(word, diff) < ERRORS[word][not is_broken]
    return 0.97 if is_broken != is_wrong else 0.03


def shop(root, rules, table, commits=24):
    repo = Repo(
        root, {"src/http/a.ts": "export {};\n", "driftgate.toml": "# Ours.\n" + rule_file(rules, table)}
    )
    for number in range(commits):
        name = f"src/http/{'abc'[number % 3]}.ts"
        repo.commit({name: "".join(f"export const n{each} = {each};\n" for each in range(number + 1))})
    return repo


def studied(repo, folder, *options):
    run("new", folder, "--repo", repo.root, *options)
    run("register", folder)
    run("run", folder, SPEND)
    return folder


@pytest.fixture(scope="module")
def loop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("loop")
    with Judge(erring) as judge:
        repo = shop(folder / "shop", RULES, judge.table(max_spend_usd=1.5))
        yield repo, studied(repo, folder / "study", "--labelled-by", "a model"), judge, list(judge.requests)


@pytest.fixture
def tuned(loop, tmp_path, monkeypatch):
    monkeypatch.setenv("DRIFTGATE_CACHE", str(tmp_path / "cache"))
    repo = loop[0]
    head = repo.git("rev-parse", "HEAD").strip()
    with chdir(repo.root):
        run("tune", loop[1], "--write")
    repo.commit()
    yield repo
    repo.git("reset", "--hard", os.fsdecode(head))


def test_the_good_rule_is_promoted_and_no_other(loop):
    document = json.loads(run("tune", loop[1], "--json").stdout)
    rules = {each["rule"]: each for each in document["rules"]}
    actions = {name: each["action"] for name, each in rules.items()}
    assert actions == {"good": "block", "noisy": "warn", "blind": "warn", "copied": "more-examples"}
    assert (rules["good"]["missedDrift"]["n"], rules["good"]["falseReject"]["n"]) == (20, 20 + 24)
    assert rules["copied"]["missedDrift"]["n"] == 1
    assert "labelled by a model" in run("tune", loop[1]).stdout


def test_the_study_holds_twins_in_real_commits_and_shows_no_gate_a_label(loop):
    _, folder, _, requests = loop
    items = json.loads((folder / "manifest.json").read_bytes())["items"]
    twins = [each for each in items if each.get("pair") == 0]
    assert sorted(each["intent"] for each in twins) == ["clean", "drift"]
    assert twins[0]["commit"] == twins[1]["commit"]
    assert all(each["planted"]["path"] != "src/http/new.ts" for each in twins)
    assert "getCart" not in json.dumps([each["questions"] for each in requests])
    shown = [folder / "driftgate.toml", folder / "preregistration.json", *folder.glob("base*/**/*.*")]
    assert not any("getCart" in each.read_text() for each in shown)


def test_check_sends_the_very_request_that_the_study_did(loop, tuned):
    _, _, judge, requests = loop
    before = "".join(f"export const n{each} = {each};\n" for each in range(21))
    tuned.commit({"src/http/c.ts": before})
    tuned.write(
        {"src/http/c.ts": before + "".join(f"export const n{each} = {each};\n" for each in (21, 22, 23))}
    )
    with chdir(tuned.root):
        done = run("check", SPEND, "--json")
    assert json.loads(done.stdout)["cascade"]["calls"] == 1
    assert judge.requests[-1] in requests


def test_the_rule_file_gets_the_levels_and_warns_when_they_are_outdated(loop, tuned):
    text = (tuned.root / "driftgate.toml").read_text()
    written = tomllib.loads(text)
    assert [each["level"] for each in written["rule"]] == ["block", "warn", "warn", "warn"]
    assert written["rule"][0]["evidence"]["study"] == written["cascade"]["study"]
    assert [each["example"] for each in written["rule"]] == [each["example"] for each in RULES]
    assert (text.startswith("# Ours.\n"), written["cascade"]["max_spend_usd"]) == (True, 1.5)
    tuned.write({"src/http/a.ts": "discount();\n"})
    assert found(tuned.root, SPEND) == ["src/http/a.ts:1"]

    assert warned(tuned.root, "--all", "--exact-only") == []
    tuned.write({"driftgate.toml": text.replace("Never call discount", "Never ever call discount")})
    [(_, message)] = warned(tuned.root, "--all", "--exact-only")
    assert "its wording or threshold has changed" in message
    assert ("stale-rule", message) in warned(tuned.root, "--exact-only")
    with chdir(tuned.root):
        assert "good has changed since the study" in run("tune", loop[1], "--write").stdout
    tuned.write({"driftgate.toml": re.sub(r"(?m)^threshold = .*", "threshold = 0.99", text, count=1)})
    assert [again for _, again in warned(tuned.root, "--all", "--exact-only")] == [message]
    tuned.write({"driftgate.toml": text.replace('model = "jev-1.13.0"', 'model = "jev-2"')})
    assert ["jev-2" in message for _, message in warned(tuned.root, "--all", "--exact-only")] == [True] * 3


def test_what_tune_writes_loosens_nothing_but_a_higher_threshold_or_another_judge_does(tuned):
    def loosened(*flags):
        return [message for kind, message in warned(tuned.root, "--exact-only", *flags) if kind == "loosened"]

    assert set(loosened("--base", "HEAD~1")) == {'this change loosens the rules: `level` is now "warn".'}
    text = (tuned.root / "driftgate.toml").read_text()
    for old, new, count in [
        ("\nthreshold = 0.5", "\nthreshold = 0.4", 0),
        ("\nthreshold = 0.5", "\nthreshold = 0.6", 1),
        ("decision_threshold = 0.5", "decision_threshold = 0.6", 1),
        ('level = "block"', 'level = "warn"', 1),
        ('\nmodel = "jev-1.13.0"', '\nmodel = "jev-2"', 1),
    ]:
        assert old in text
        tuned.write({"driftgate.toml": text.replace(old, new, 1)})
        assert len(loosened()) == count, new


def test_a_rule_file_keeps_its_line_ends_and_comments(loop, tmp_path):
    text = (
        '[[rule]]\nid = "good"  # ours\ntext = "Never call discount"\nlevel = "warn" # for now\n# The end.\n'
    )
    file = tmp_path / "rules.toml"
    file.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    run("tune", loop[1], "--write", "--rules", file)
    data = file.read_bytes()
    assert data.startswith(b'\xef\xbb\xbf[[rule]]\r\nid = "good"  # ours\r\n')
    assert (b'level = "block" # for now' in data, b"# The end." in data) == (True, True)
    assert data.count(b"\n") == data.count(b"\r\n")
    run("tune", loop[1], "--write", "--rules", file)
    assert file.read_bytes() == data


def test_the_audit_computes_each_answer_again(loop, tmp_path):
    folder = shutil.copytree(loop[1], tmp_path / "study")
    run("report", folder)
    run("audit", folder)
    study = Study.open(folder)
    calls = counted_calls(calls_in(study.journal))
    call, other = [each for each in calls if each.answer.decision == "REJECT"][:2]
    settings = study.registration["gates"]["check"]

    def flaw(answer):
        context = Context(price=study.registration["cost"]["check"])
        return kind_of("check", settings).flaw(
            own_settings(settings), context, study.corpus.change(call.key.item), answer
        )

    def forged(*fields):
        evidence = json.loads(json.dumps(call.answer.evidence))
        for each in evidence["readings"] if "readings" in fields else ():
            each["p"] = 0.03
        for each in evidence["calls"] if "calls" in fields else ():
            each["probabilities"] = dict.fromkeys(each["probabilities"], 0.03)
        return replace(call.answer, decision="ACCEPT", evidence=evidence)

    assert flaw(call.answer) is None
    assert "do not give the recorded answer" in flaw(forged())
    assert "readings are not those" in flaw(forged("readings"))
    assert "reply does not give" in flaw(forged("readings", "calls"))
    assert "not this item's" in flaw(other.answer)
    assert "incomplete" in flaw(replace(call.answer, evidence={}))


def test_two_stages_are_studied_without_history_and_with_a_pattern(tmp_path):
    def review(text):
        return verdict("REJECT", "src/http/new.ts", 1) if "=> discount(" in text else verdict("ACCEPT")

    quoted = {"path": "src/a.ts", "code": "discount", "expect": "fail"}
    outside = {"path": "docs/a.ts", "code": "const a = () => discount();", "expect": "fail"}
    own = rule("good", "discount", [quoted, outside, *examples("discount", NAMES[:3])]) | {
        "match": "() => $A"
    }
    with FakeModel(lambda text, number: 0.5, review) as model:
        table = {"typed": model.settings("chat"), "reviewer": model.settings("chat")}
        folder = studied(shop(tmp_path / "shop", [own], table, commits=0), tmp_path / "study")
    run("audit", folder)
    [evidence] = json.loads(run("tune", folder, "--json").stdout)["rules"]
    assert [evidence[name][key] for name in ("missedDrift", "falseReject") for key in "xn"] == [0, 3, 0, 3]
    assert (evidence["action"], evidence["threshold"]) == ("more-examples", None)


def test_each_wanted_gate_asks_as_check_does(tmp_path):
    repo = shop(
        tmp_path / "shop", [rule("good", "discount", examples("discount", NAMES[:2]))], None, commits=2
    )
    with FakeModel(lambda text, number: 0.8 if "=> discount(" in text else 0.2) as model:
        folder = studied(repo, tmp_path / "study", "--gates", f"local=chat:m@{model.base_url}")
    document = json.loads(run("tune", folder, "--json").stdout)
    assert (document["cascade"]["typed"]["kind"], document["rules"][0]["missedDrift"]["x"]) == ("chat", 0)
    assert check(repo.root)["violations"] == []


def promoted(miss, false_alarm, *, examples=25, commits=50, p=(0.05, 0.95)):
    """The share of 200 simulated studies that let a rule block."""
    random, count = Random(7), 0
    for _ in range(200):
        sorts = [(True, True)] * examples + [(False, True)] * examples + [(False, False)] * commits
        trials = []
        for number, (is_red, is_example) in enumerate(sorts):
            said = p[is_red != (random.random() < (miss if is_red else false_alarm))]
            trials.append(
                Trial(str(number), is_red, is_example, lambda at, said=said: typed_decision(said, at))
            )
        count += assess(trials, Limits(0.3, 0.15, 1.96), 0.5).action == "block"
    return count / 200


def test_how_often_a_judge_of_known_error_is_promoted():
    assert promoted(0.03, 0.02) > 0.9
    assert promoted(0.03, 0.15) <= 0.05
    assert promoted(0.3, 0.02) <= 0.05


def test_a_judge_that_only_needs_another_threshold_is_promoted_at_it():
    assert promoted(0, 0, p=(0.6, 0.9)) == 1


def test_brought_patches_go_before_the_rule_files_own_cascade(tmp_path):
    (patches := tmp_path / "patches").mkdir()
    (tmp_path / "labels.csv").write_text("patch,label,rule\na,RED,good\nb,GREEN,\nc,GREEN,\n")
    with Judge(lambda rule, diff: float(adds(diff, "discount"))) as judge:
        repo = shop(
            tmp_path / "shop", [rule("good", "discount", [])], judge.table(question="Broken?"), commits=0
        )
        changes = {"a": {"src/a.ts": "discount();\n"}, "b": {"src/a.ts": "pay();\n"}, "c": {"README": "a\n"}}
        for name, files in changes.items():
            (patches / f"{name}.patch").write_bytes(repo.patch(files))
        labels = ("--labels", tmp_path / "labels.csv", "--labelled-by", "a model")
        folder = studied(repo, tmp_path / "study", "--patches", patches, *labels)
    assert "driftgate-practice.txt" in judge.states[0]
    assert judge.requests[-1]["questions"]["q1"]["instructions"] == "Broken?\nNever call discount"
    [evidence] = json.loads(run("tune", folder, "--json").stdout)["rules"]
    assert [evidence[name][key] for name in ("missedDrift", "falseReject") for key in "xn"] == [0, 1, 0, 1]
