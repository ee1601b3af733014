"""What prose rules cost, where their findings point, and what is said without a model."""

import json
import threading
from collections import Counter
from contextlib import chdir
from decimal import Decimal
from random import Random

import pytest

from driftgate.compat.instructions import find_instructions
from driftgate.gates.cascade.parts import narrowed, single_hunks
from driftgate.gates.cascade.rulings import Policy
from driftgate.gates.cascade.subjects import subjects_of
from driftgate.rules.kinds.prose import prose_rules
from driftgate.study.judge_table import judge_table
from driftgate.trees.changed import ChangedTree
from driftgate.trees.diff import split_lines
from driftgate.trees.diff_writer import write_diff
from driftgate.trees.memory import MemoryTree
from driftgate.trees.patch import apply_patch
from tests.support.cli import run
from tests.support.fake_models import FakeModel, verdict
from tests.support.judges import Judge, adds, rule_file
from tests.support.shop import check, found, refusal, warned

SPEND = "--allow-spend"
HANDLER = "src/http/orders.ts"
THIN = {"id": "thin", "in": "src/http/**", "text": "Handlers hold no business logic."}
LINES = [f"const line{number} = 0;\n" for number in range(1, 61)]
WAIVER = "// driftgate-allow thin: agreed with the owner\n"


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("DRIFTGATE_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def judge():
    with Judge(lambda rule, diff: 0.99 if "business" in rule and adds(diff, "discount") else 0.01) as server:
        yield server


def edited(**by_line):
    return "".join(by_line.get(f"at{number}", line) for number, line in enumerate(LINES, 1))


def test_twelve_rules_on_three_files_take_three_calls_at_once_and_then_none(repo, judge):
    rules = [THIN, *({"id": f"r{number}", "text": f"Rule number {number}."} for number in range(11))]
    repo.commit({"driftgate.toml": rule_file(rules, judge.table())})
    repo.write({"src/http/a.ts": "one();\n", "src/http/b.ts": "two();\n", "src/http/c.ts": "discount();\n"})
    answer, all_in_flight = judge.answer, threading.Barrier(3, timeout=30)
    judge.answer = lambda body: (all_in_flight.wait(), answer(body))[1]
    first = check(repo.root, SPEND, exit_code=1)
    assert [len(each["questions"]) for each in judge.requests] == [12, 12, 12]
    assert [(each["rule"], each["path"]) for each in first["violations"]] == [("thin", "src/http/c.ts")]

    judge.answer = answer
    assert check(repo.root, SPEND, exit_code=1)["violations"] == first["violations"]
    assert len(judge.requests) == 3
    assert SPEND in check(repo.root, exit_code=2)["errors"][0]["message"]
    repo.write({"src/http/b.ts": "three();\n"})
    check(repo.root, SPEND, exit_code=1)
    assert [adds(state, "three") for state in judge.states[3:]] == [True]


def test_another_wording_or_model_is_asked_again_and_a_failure_is_not_kept(repo, judge):
    other, table = {"id": "other", "text": "Names are plain."}, judge.table()

    def asked(rules, exit_code=0):
        judge.requests.clear()
        repo.write(
            {"own.toml": rule_file(rules, table), ".gitignore": "own.toml\n.gitignore", HANDLER: "a();\n"}
        )
        check(repo.root, SPEND, "--rules", "own.toml", exit_code=exit_code)
        return [len(each["questions"]) for each in judge.requests]

    answer, judge.answer = judge.answer, lambda body: 500
    assert asked([THIN, other], exit_code=2) == [2]
    judge.answer = answer
    assert asked([THIN, other]) == [2]
    assert asked([THIN, other | {"text": "Names are short."}]) == [1]
    table["typed"]["model"] = "jev-2"
    assert asked([THIN, other]) == [2]


def test_a_broken_cache_costs_only_the_call(repo, judge, tmp_path):
    (tmp_path / "cache").mkdir(exist_ok=True)
    (tmp_path / "cache/answers.sqlite").write_bytes(b"not a database" * 100)
    repo.commit({"driftgate.toml": rule_file([THIN], judge.table())})
    repo.write({HANDLER: "discount();\n"})
    assert found(repo.root, SPEND) == [f"{HANDLER}:1"]


def test_a_finding_names_its_hunk_and_a_waiver_there_sticks(repo, judge):
    repo.commit({"driftgate.toml": rule_file([THIN], judge.table()), HANDLER: edited()})
    repo.write({HANDLER: edited(at5="one();\n", at30="discount(1);\n", at50="discount(2);\n")})
    assert found(repo.root, SPEND) == [f"{HANDLER}:30", f"{HANDLER}:50"]

    repo.write({HANDLER: edited(at5="one();\n", at30=f"{WAIVER}discount(1);\n", at50="discount(2);\n")})
    document = check(repo.root, SPEND, exit_code=1)
    assert [each["line"] for each in document["violations"]] == [51]
    assert [(each["kind"], each["line"]) for each in document["warnings"]] == [("waiver", 30)]

    repo.commit()
    repo.write({HANDLER: edited(at5="one();\n", at30=f"{WAIVER}discount(3);\n", at50="discount(2);\n")})
    assert warned(repo.root, SPEND) == []
    beside = f"{WAIVER}discount(1);\ndiscount(4);\n"
    repo.write({HANDLER: edited(at5="one();\n", at30=beside, at50="discount(2);\n")})
    assert found(repo.root, SPEND) == [f"{HANDLER}:32"]


@pytest.mark.parametrize(
    ("keys", "comment"), [({"waivers": False}, WAIVER), ({}, "// driftgate-allow thin\n")]
)
def test_a_waiver_needs_a_reason_and_the_rules_consent(repo, judge, keys, comment):
    repo.commit({"driftgate.toml": rule_file([THIN | keys], judge.table())})
    repo.write({HANDLER: f"{comment}discount();\n"})
    check(repo.root, SPEND, exit_code=1)


@pytest.mark.parametrize(("others", "calls"), [(11, 3), (20, 3 + 3)])
def test_hunks_are_named_in_the_same_request_while_the_questions_fit(repo, judge, others, calls):
    rules = [THIN, *({"id": f"r{number}", "text": f"Rule number {number}."} for number in range(others))]
    repo.commit({"driftgate.toml": rule_file(rules, judge.table()), HANDLER: edited()})
    repo.write({"src/http/a.ts": "one();\n", "src/http/b.ts": "two();\n"})
    repo.write({HANDLER: edited(at5="one();\n", at30="discount(1);\n", at50="two();\n")})
    assert found(repo.root, SPEND) == found(repo.root, SPEND) == [f"{HANDLER}:30"]
    assert len(judge.requests) == calls


@pytest.mark.parametrize(
    "block",
    [
        "discount();\n",
        "if (a) {\n  one();\n\n  discount();\n} else {\n  discount();\n}\n",
        "@route(\n  'a'\n)\n@other\nclass A {\n  b = discount();\n}\n",
    ],
)
def test_a_waiver_in_a_new_file_covers_only_the_block_after_it(repo, judge, block):
    new = "src/http/refunds.ts"
    repo.commit({"driftgate.toml": rule_file([THIN], judge.table())})
    repo.write({new: f"one();\n{WAIVER}{block}two();\n"})
    assert [kind for kind, _ in warned(repo.root, SPEND)] == ["waiver"]
    repo.write({new: f"one();\n{WAIVER}{block}discount();\n"})
    assert found(repo.root, SPEND) == [f"{new}:{3 + len(block.splitlines())}"]
    repo.write({new: f"discount();\n{WAIVER}{block}"})
    assert found(repo.root, SPEND) == [f"{new}:1"]


def test_a_pattern_narrows_a_rule_to_the_nodes_that_changed(repo, judge):
    def routes(first="ok()", top="", waiver=""):
        kept = "app.get('/a', () => {\n  keep();\n});\n"
        return f"{top}{kept}{waiver}app.get('/b', () => {{\n  {first};\n}});\n"

    rule = THIN | {"match": "app.get($$$)"}
    repo.commit({"driftgate.toml": rule_file([rule], judge.table()), HANDLER: routes()})
    repo.write({HANDLER: routes(top="discount();\n")})
    check(repo.root)
    repo.write({HANDLER: routes("discount()")})
    assert found(repo.root, SPEND) == [f"{HANDLER}:4"]
    assert judge.states[0].endswith(" app.get('/b', () => {\n-  ok();\n+  discount();\n });\n")
    assert "keep" not in judge.states[0]
    repo.write({HANDLER: routes("discount()", top="moved();\n")})
    assert found(repo.root, SPEND) == [f"{HANDLER}:5"]
    repo.write({HANDLER: routes("discount()", waiver=WAIVER)})
    check(repo.root, SPEND)
    assert len(judge.requests) == 1


def test_a_rule_about_the_whole_change_sees_its_files_together_and_no_rule_sees_a_lock_file(repo, judge):
    rule = {"id": "tested", "text": "New code comes with a test.", "whole_change": True}
    repo.commit({"driftgate.toml": rule_file([rule], judge.table())})
    repo.write(
        {"a.ts": "code();\n", "a.test.ts": "test();\n", "yarn.lock": "pinned\n", ".env.local": "A=kept\n"}
    )
    check(repo.root, SPEND)
    [state] = judge.states
    assert [adds(state, word) for word in ("code", "test", "pinned", "kept")] == [True, True, False, False]


def test_a_rule_about_the_whole_change_is_never_asked_about_a_piece_of_it(repo, judge):
    judge.p = lambda rule, diff: 0.01 if adds(diff, "test") else 0.99
    rule = {"id": "tested", "text": "New code comes with a test.", "whole_change": True}
    repo.commit({"driftgate.toml": rule_file([rule], judge.table())})
    repo.write({"a.ts": "code();\n" * 3000, "b.ts": "test();\n" * 3000})
    assert "the whole change is over 32,000 bytes" in refusal(repo.root, SPEND)
    repo.write({"a.ts": "code();\n", "b.ts": "more();\n"})
    assert found(repo.root, SPEND) == ["a.ts:1"]
    assert len(judge.requests) == 1


def test_adding_an_example_that_breaks_a_rule_does_not_break_it(repo, judge):
    rule = {"id": "thin", "text": THIN["text"]}
    repo.commit({"driftgate.toml": rule_file([rule], judge.table())})
    example = {"path": HANDLER, "code": "discount();", "expect": "fail"}
    repo.write({"driftgate.toml": rule_file([rule | {"example": [example]}], judge.table())})
    check(repo.root, SPEND)
    assert judge.requests == []


def test_a_warning_names_the_file_that_went_unjudged(repo, judge):
    repo.commit({"driftgate.toml": rule_file([THIN | {"level": "warn"}], judge.table())})
    repo.write({"src/http/a.ts": "one();\n", "src/http/z.ts": "f();" * 10_000})
    assert [each["path"] for each in check(repo.root, SPEND)["warnings"]] == ["src/http/z.ts"]


def test_a_dry_run_shows_what_a_real_one_sends(repo, judge):
    repo.commit({"driftgate.toml": rule_file([THIN], judge.table())})
    repo.write({HANDLER: 'discount("x");\nconst password = "hunter2";\n'})
    preview = check(repo.root, "--dry-run", SPEND)["preview"]
    with chdir(repo.root):
        assert '| +const password = "MASKED";' in run("check", "--dry-run").stdout
    assert judge.requests == []
    check(repo.root, SPEND, exit_code=1)
    [shown], [sent] = preview["requests"], judge.requests
    assert (shown["state"], shown["questions"]) == (sent["state"], [sent["questions"]["q1"]["instructions"]])
    assert 0 < Decimal(preview["usd"]) < Decimal("0.001")
    assert check(repo.root, "--dry-run")["preview"]["requests"] == []


def test_a_rule_that_only_warns_never_blocks(repo, judge):
    rule = THIN | {"level": "warn"}
    repo.commit({"driftgate.toml": rule_file([rule | {"id": f"r{number}"} for number in range(40)])})
    repo.write({HANDLER: "discount();\n"})
    [(kind, message)] = warned(repo.root, SPEND)
    assert (kind, "39 more" in message, "no [cascade]" in message) == ("unverified", True, True)
    repo.commit({"driftgate.toml": rule_file([rule], judge.table())})
    repo.write({HANDLER: "discount(2);\n"})
    assert [kind for kind, _ in warned(repo.root)] == ["unverified"]
    answer, judge.answer = judge.answer, lambda body: 529
    assert [kind for kind, _ in warned(repo.root, SPEND)] == ["unverified"]
    judge.answer = answer
    assert [kind for kind, _ in warned(repo.root, SPEND)] == ["warn"]


def test_a_rules_own_threshold_makes_each_answer_final(repo, judge):
    judge.p = lambda rule, diff: 0.6
    rules = [THIN | {"threshold": 0.7}, THIN | {"id": "strict", "threshold": 0.6}]
    repo.commit({"driftgate.toml": rule_file(rules, judge.table())})
    repo.write({HANDLER: "a();\n"})
    document = check(repo.root, SPEND, exit_code=1)
    assert ([each["rule"] for each in document["violations"]], document["errors"]) == (["strict"], [])


def test_a_rate_limit_is_waited_for_and_an_outage_is_not_asked_for_every_file(repo, judge):
    repo.commit({"driftgate.toml": rule_file([THIN], judge.table(concurrency=1))})
    repo.write({HANDLER: "a();\n"})
    answer, limited = judge.answer, [lambda handler: handler.reply(429, b"{}", Retry_After=0)]
    judge.answer = lambda body: limited.pop() if limited else answer(body)
    check(repo.root, SPEND)
    judge.answer = lambda body: 500
    repo.write({f"src/http/{number}.ts": f"f{number}();\n" for number in range(30)})
    assert "http-500" in refusal(repo.root, SPEND)
    assert len(judge.requests) == 2 + 8


def test_more_rules_than_one_request_holds_are_spread_over_several(repo, judge):
    rules = [{"id": f"r{number}", "text": f"Rule number {number}."} for number in range(69)]
    repo.commit({"driftgate.toml": rule_file([*rules, THIN], judge.table())})
    repo.write({HANDLER: "discount();\n"})
    answer = judge.answer
    judge.answer = lambda body: 413 if len(body["questions"]) > 16 else answer(body)
    document = check(repo.root, SPEND, exit_code=1)
    assert [each["status"] for each in document["prose"]] == ["pass"] * 69 + ["fail"]
    assert sorted(len(each["questions"]) for each in judge.requests) == [6, 16, 16, 16, 16, 32, 32, 64]


def test_a_hosted_judge_without_a_price_is_not_asked(repo):
    table = {"typed": {"kind": "chat", "model": "m", "endpoint": "https://models.invalid/v1"}}
    repo.commit({"driftgate.toml": rule_file([THIN], table)})
    repo.write({HANDLER: "a();\n"})
    assert "usd_per_million_output_tokens" in refusal(repo.root, SPEND)


@pytest.mark.parametrize(("first", "second"), [("chat", "messages"), ("openai-decisions", "chat")])
def test_any_model_can_be_either_stage_and_the_reviewer_sees_only_what_is_not_waived(repo, first, second):
    with FakeModel(
        lambda text, number: 0.5, lambda text: verdict("REJECT", HANDLER, 51, "A discount.")
    ) as model:
        table = {"typed": model.settings(first), "reviewer": model.settings(second)}
        repo.commit({"driftgate.toml": rule_file([THIN], table), HANDLER: edited()})
        repo.write({HANDLER: edited(at5="one();\n", at30=f"{WAIVER}two();\n", at50="discount();\n")})
        [violation] = check(repo.root, SPEND, exit_code=1)["violations"]
        assert check(repo.root, SPEND, exit_code=1)["violations"] == [violation]
    assert (violation["line"], "A discount." in violation["message"]) == (51, True)
    _, review = map(json.dumps, model.requests)
    assert ("+discount();" in review, "+one();" in review, "+two();" in review) == (True, True, False)


def test_a_model_that_gives_a_probability_can_be_the_second_stage(repo, judge):
    with Judge(lambda rule, diff: 0.5) as unsure:
        table = unsure.table() | {"reviewer": judge.table()["typed"] | {"kind": "systemone"}}
        judge.p = lambda question, state: 0.6 if "business" in state else 0
        repo.commit({"driftgate.toml": rule_file([THIN], table)})
        repo.write({HANDLER: "discount();\n"})
        assert check(repo.root, SPEND, exit_code=1)["prose"][0]["stage"] == "reviewer"


def test_a_rule_whose_source_has_changed_is_reported(repo):
    text = "# Code\n\n- Never use `var`.\n- Prefer plain\n  functions.\n"
    tables = find_instructions(MemoryTree({"AGENTS.md": text.encode()})).tables
    repo.commit({"AGENTS.md": text, "driftgate.toml": rule_file(tables)})

    def stale(*flags):
        return [each["rule"] for each in check(repo.root, *flags)["warnings"] if each["kind"] == "stale-rule"]

    repo.write({"AGENTS.md": "# Code\n\nA shop.\n\n* Prefer plain functions.\r\n* Never use `var`.\n"})
    assert stale("--exact-only") == []
    repo.write({"AGENTS.md": text.replace("Never", "Always")})
    assert stale("--exact-only") == ["never-use-var"]
    repo.commit()
    repo.write({HANDLER: "a();\n"})
    assert stale() == stale("--all", "--exact-only") == ["never-use-var"]
    repo.write({"AGENTS.md": None})
    assert len(stale("--exact-only")) == 2


def test_a_change_that_updates_a_rule_with_its_source_is_not_told_that_it_is_stale(repo):
    def files(text):
        tables = find_instructions(MemoryTree({"AGENTS.md": text.encode()})).tables
        return {"AGENTS.md": text, "driftgate.toml": rule_file(tables)}

    repo.commit(files("- Never use `var` in new code.\n"))
    repo.write(files("- Never use `var` in any code.\n"))
    assert "stale-rule" not in dict(warned(repo.root, "--exact-only"))


@pytest.mark.parametrize("match", [{}, {"match": "call($$$)"}])
def test_a_reviewer_is_shown_the_real_files_with_only_the_chosen_edits_undone(match):
    random, rules = Random(3), prose_rules([THIN | match], "rules")

    def statement():
        number = random.randrange(10**6)
        return random.choice([f"other({number});\n", f"call({number});\n", f"call(\n  {number},\n);\r\n"])

    for _ in range(100):
        old = [statement() for _ in range(random.randrange(30))]
        new = [random.choice([each] * 9 + ["", statement(), each + statement()]) for each in old] or [
            statement()
        ]
        after = "".join(new).encode()[: random.choice([None, -1])]
        changed = ChangedTree.of(
            MemoryTree({HANDLER: "".join(old).encode()} if old else {}), {HANDLER: after}
        )
        for subject in subjects_of(rules, changed, {"instructions": ""}, Policy()):
            part = random.choice(single_hunks(subject.files))
            shown = narrowed(changed, part)
            assert apply_patch(shown.base, write_diff(shown), "the part").read(HANDLER) == after
            before = Counter(split_lines(shown.base.read(HANDLER)) if HANDLER in shown.base.paths() else ())
            for hunk in part[0].hunks:
                assert before + Counter(hunk.new_lines) == Counter(split_lines(after) + hunk.old_lines)


@pytest.mark.parametrize(
    "judge", ["jev", "laya", "reviewer", "chat:qwen3:8b@http://localhost:1/v1", "messages:m"]
)
def test_a_judge_that_is_named_in_one_option_gives_a_table_that_check_takes(repo, judge):
    repo.commit({"driftgate.toml": rule_file([THIN]) + judge_table(judge)})
    repo.write({HANDLER: "a();\n"})
    preview = check(repo.root, "--dry-run")["preview"]
    assert (len(preview["requests"]), preview["usd"] is None) == (1, judge == "messages:m")


@pytest.mark.parametrize(("scope", "exit_code"), [({}, 0), ({"in": "driftgate.toml"}, 1)])
def test_a_forbidden_pattern_is_not_found_in_its_own_rule_unless_it_names_the_file(repo, scope, exit_code):
    repo.commit({"driftgate.toml": rule_file([{"id": "done", "forbid_pattern": "FIXME", **scope}])})
    check(repo.root, "--all", exit_code=exit_code)
    repo.write({HANDLER: "// FIXME\n"})
    check(repo.root, exit_code=1 - exit_code)
