import itertools
import json
import shutil
import tomllib

import pytest

from driftgate.check.prose.cascade_table import read_cascade_table
from driftgate.check.prose.cascade_writing import cascade_table, table_text
from driftgate.compat.rule_files import load_rules
from driftgate.decisions.chat import Chat
from driftgate.errors import InputError
from driftgate.records.hashing import sha256_file
from tests.support.answered import answer, reviewed, said, sure
from tests.support.cli import run
from tests.support.studies import small_study

RULES = '[[rule]]\nid = "thin"\nin = ["src/**"]\ntext = "Handlers hold no business logic."\n'


@pytest.fixture(scope="module")
def _registered(tmp_path_factory):
    return small_study(tmp_path_factory.mktemp("tune") / "study", 12, 12)


@pytest.fixture
def study(_registered, tmp_path):
    return shutil.copytree(_registered, tmp_path / "study")


def test_the_printed_settings_are_read_by_check_and_name_the_study(study):
    answers = {"RED": itertools.cycle([0.3, 0.8, 0.8]), "GREEN": itertools.repeat(0.2)}
    answer(study, "jev", lambda label: said(next(answers[label])))
    answer(study, "reviewer", reviewed)
    printed = run("tune", study).stdout
    table = read_cascade_table(load_rules((RULES + printed).encode(), "driftgate.toml"))
    assert table.study == sha256_file(study / "preregistration.json")
    assert table.settings["confidenceThreshold"] == 0.8
    assert (table.settings["typed"]["model"], table.settings["reviewer"]["k"]) == ("jev-1.13.0", 3)
    assert "# Held-out half, 12 items:\n#   missed drift 0.0% (0 of 6)" in printed


def test_when_no_setting_meets_the_criteria_none_is_printed(study):
    answer(study, "jev", lambda _: said(0.4))
    answer(study, "reviewer", reviewed)
    printed = run("tune", study, exit_code=1).stdout
    assert "No setting meets the criteria" in printed
    assert tomllib.loads(printed) == {}
    assert json.loads(run("tune", study, "--json", exit_code=1).stdout)["toml"] is None


def test_a_typed_gate_can_be_tuned_alone(study):
    answer(study, "laya", lambda label: said(0.45 if label == "RED" else 0.3, cost_usd=None))
    assert "reviewer has made 0 of its 72 calls" in run("tune", study, "--typed", "laya", exit_code=2).stderr
    cascade = tomllib.loads(run("tune", study, "--typed", "laya", "--alone").stdout)["cascade"]
    assert (cascade["decision_threshold"], cascade["confidence_threshold"]) == (0.45, 0.5)
    assert (cascade["typed"]["kind"], "reviewer" in cascade) == ("laya", False)


def test_a_stand_in_is_no_evidence(study):
    answer(study, "jev", sure, standIn=True)
    assert "stand-in" in run("tune", study, "--alone", exit_code=2).stderr
    assert "# jev was answered by a stand-in" in run("tune", study, "--alone", "--allow-stand-in").stdout


def test_only_a_typed_gate_goes_first(study):
    assert "expected one of jev, laya" in run("tune", study, "--typed", "reviewer", exit_code=2).stderr


def test_a_parameter_that_is_null_is_omitted_in_a_rule_file():
    gate = {"kind": "chat", "model": "m", "parameters": {"temperature": None, "seed": 1}}
    text = table_text(cascade_table({"typed": gate}, {}))
    rules = load_rules(f'[[rule]]\nid = "r"\ntext = "Be kind."\n{text}'.encode(), "driftgate.toml")
    written = read_cascade_table(rules).settings["typed"]
    questions = {"q": {"type": "noul"}}
    assert Chat(written).request("s", questions) == Chat(gate).request("s", questions)
    with pytest.raises(InputError, match="null"):
        cascade_table({"typed": gate | {"parameters": {"reasoning": {"effort": None}}}}, {})
