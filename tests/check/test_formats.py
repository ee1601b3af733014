import json
from contextlib import chdir

import jsonschema

from tests.support.cli import run
from tests.support.peers import peer
from tests.support.shop import BAD_IMPORT

ODD_PATH = "src/domain/50%, a:b\n::notice::ñ\x1b[2J.ts"


def output(repo, form, exit_code):
    with chdir(repo.root):
        return run("check", "--format", form, exit_code=exit_code, color=True)


def sarif_run(repo, exit_code):
    schema = json.loads((peer("sarif") / "sarif-2.1.0-rtm.5.json").read_bytes())
    document = json.loads(output(repo, "sarif", exit_code).stdout)
    jsonschema.validate(document, schema, format_checker=jsonschema.FormatChecker())
    return document["runs"][0]


def test_text_gives_the_place_the_import_and_the_rule(repo):
    assert output(repo, "text", 0).stdout == "Pass: 0 changed files, no violations added (1 rule).\n"
    repo.write({"src/domain/order.ts": "\n" + BAD_IMPORT})
    assert output(repo, "text", 1).stdout == (
        'src/domain/order.ts:2: [domain-is-pure] imports "../infra/db" (src/infra/db.ts). '
        "Files in src/domain/** must not import src/infra/** or the package pg.\n"
        "Fail: 1 changed file, 1 violation added (1 rule).\n"
    )


def test_text_shows_the_import_that_closes_a_long_cycle_and_counts_the_rest(repo):
    ring = {f"src/ring/{number}.ts": f'import "./{number + 1}";' for number in range(9)}
    repo.commit(
        {**ring, "src/ring/9.ts": "", "driftgate.toml": '[[rule]]\nid = "acyclic"\nforbid_cycles = true'}
    )
    repo.write({"src/ring/9.ts": 'import "./0";'})
    first, *_, more, _ = lines = output(repo, "text", 1).stdout.splitlines()
    assert first.startswith("src/ring/9.ts:1: [acyclic]")
    assert (len(lines), more.startswith("[acyclic] and 5 more")) == (7, True)


def test_an_error_goes_to_stderr_and_never_says_pass(repo):
    repo.write({"src/domain/order.ts": "\n`"})
    result = output(repo, "text", 2)
    assert result.stdout == ""
    assert result.stderr.startswith("Error: src/domain/order.ts:2: ")
    assert output(repo, "github", 2).stdout.startswith("::error file=src/domain/order.ts,line=2,")


def test_a_file_name_cannot_steer_the_terminal_or_the_runner(repo):
    repo.write({ODD_PATH: BAD_IMPORT})
    text = output(repo, "text", 1).stdout
    assert "\x1b" not in text
    assert text.count("\n") == 2
    annotation, summary = output(repo, "github", 1).stdout.splitlines()
    assert annotation.startswith(
        "::error file=src/domain/50%25%2C a%3Ab%0A%3A%3Anotice%3A%3Añ\\x1b[2J.ts,line=1,"
        "title=driftgate%3A domain-is-pure::src/domain/50%25, a:b ::notice::ñ\\x1b[2J.ts:1: "
        '[domain-is-pure] imports "../infra/db"'
    )
    assert summary.startswith("Fail:")


def test_a_file_name_that_is_not_utf8_reaches_every_format(repo):
    repo.write({"src/domain/\udce9.ts": BAD_IMPORT})
    for form in ("text", "github", "json"):
        assert "src/domain/\\udce9.ts" in output(repo, form, 1).stdout
    assert "src/domain/%E9.ts" in output(repo, "sarif", 1).stdout


def test_sarif_is_valid_for_each_verdict(repo):
    assert sarif_run(repo, 0)["results"] == []

    repo.write({"src/domain/año fiscal.ts": "\n" + BAD_IMPORT})
    failed = sarif_run(repo, 1)
    [result] = failed["results"]
    place = result["locations"][0]["physicalLocation"]
    assert (
        [rule["id"] for rule in failed["tool"]["driver"]["rules"]] == [result["ruleId"]] == ["domain-is-pure"]
    )
    assert place["artifactLocation"]["uri"] == "src/domain/a%C3%B1o%20fiscal.ts"
    assert place["region"] == {"startLine": 2}

    repo.write({"src/domain/order.ts": "`", "src/domain/año fiscal.ts": None})
    undecided = sarif_run(repo, 2)
    assert "results" not in undecided
    assert undecided["invocations"][0]["executionSuccessful"] is False


def test_a_warning_is_shown_and_counted_in_every_format(repo):
    repo.write({"src/infra/db.ts": None})
    words = '"src/infra/**" under `forbid_imports` matches no file.'
    warning, summary = output(repo, "text", 0).stdout.splitlines()
    assert warning.startswith(f"driftgate.toml:4: warning: [domain-is-pure] {words}")
    assert summary == "Pass: 1 changed file, no violations added, 1 warning (1 rule)."
    assert output(repo, "github", 0).stdout.splitlines() == [
        f"::warning file=driftgate.toml,line=4,title=driftgate%3A domain-is-pure::{warning}",
        summary,
    ]
    [result] = sarif_run(repo, 0)["results"]
    assert (result["level"], result["message"]["text"].startswith(words)) == ("warning", True)
    [entry] = json.loads(output(repo, "json", 0).stdout)["warnings"]
    assert (entry["rule"], entry["path"], entry["line"]) == ("domain-is-pure", "driftgate.toml", 4)


def test_sarif_has_what_github_requires_and_keeps_an_alert_while_its_file_is_edited(repo):
    def fingerprints(code):
        repo.write({"src/domain/a.ts": code})
        found = sarif_run(repo, 1)
        [rule] = found["tool"]["driver"]["rules"]
        assert all(rule[name]["text"] for name in ("shortDescription", "fullDescription", "help"))
        return [each["partialFingerprints"]["primaryLocationLineHash"] for each in found["results"]]

    [alone] = fingerprints(BAD_IMPORT)
    package, moved_down = fingerprints("import 'pg';\nimport '../infra/db.ts';\n")
    assert alone == moved_down != package
