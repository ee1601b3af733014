import pytest

from tests.support.cli import run
from tests.support.generated import PYTHON_RULES, PYTHON_SHOP, files_in, read_json
from tests.support.repos import Repo

VIEWS = "src/shop/web/views.py"
PROSE = '[[rule]]\nid = "thin-views"\nin = ["src/shop/web/**"]\ntext = "Views hold no business logic."\n'
TABLE = "patch,label,rule\nfat.patch,RED,thin-views\nthin,GREEN,\n"


@pytest.fixture
def new(tmp_path):
    more = {"driftgate.toml": PYTHON_RULES + PROSE, "notes.md": "a\n", "src/shop/helpers.py": ""}
    repo = Repo(tmp_path / "repo", PYTHON_SHOP | more)
    (tmp_path / "patches").mkdir()

    def write_patch(name, files, before=b""):
        (tmp_path / "patches" / name).write_bytes(before + repo.patch(files))

    message = b"Subject: [PATCH] Put the discount in the view, against the rules\n\n---\n"
    write_patch("fat.patch", {VIEWS: PYTHON_SHOP[VIEWS] + "DISCOUNT = 0.9\napi_key = 'live-4711'\n"}, message)
    write_patch("thin.diff", {VIEWS: PYTHON_SHOP[VIEWS] + "TITLE = 'Shop'\n", "notes.md": "a\nb\n"})

    def new(table=TABLE, exit_code=0):
        (tmp_path / "labels.csv").write_bytes(table.encode())
        own = (
            "--patches",
            tmp_path / "patches",
            "--labels",
            tmp_path / "labels.csv",
            "--labelled-by",
            "the web team",
        )
        return run("new", tmp_path / "study", "--repo", repo.root, *own, exit_code=exit_code).output

    new.write_patch = write_patch
    return new


@pytest.mark.parametrize(
    "table", [TABLE, "\ufeffOur labels\r\nID;Label\r\n\r\nthin.diff;green\r\nfat;Red\r\n"]
)
def test_the_labels_are_the_users_and_the_record_says_so(new, table, tmp_path):
    new(table)
    study = tmp_path / "study"
    run("register", study)
    labels = read_json(study / "labels.json")
    sources = {item["id"]: item["source"] for item in read_json(study / "manifest.json")["items"]}
    assert {sources[item["id"]]: item["label"] for item in labels["items"]} == {
        "fat.patch": "RED",
        "thin.diff": "GREEN",
    }
    assert labels["ownLabels"]["by"] == "the web team"
    assert "Views hold no business logic." in (study / "rules.txt").read_text()
    run("audit", study)


def test_neither_a_commit_message_nor_a_secret_reaches_the_study(new, tmp_path):
    new()
    everything = b"".join(files_in(tmp_path / "study").values())
    assert b"+DISCOUNT = 0.9" in everything
    assert b"against the rules" not in everything and b"live-4711" not in everything


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("patch,label\nfat,RED\n", "no row for thin.diff"),
        (TABLE + "fat,GREEN,\n", "labels.csv:4: patch"),
        (TABLE + "absent,GREEN,\n", "labels.csv:4: patch"),
        (TABLE.replace("RED", "maybe"), "labels.csv:2: label: expected RED or GREEN"),
        (TABLE.replace("thin-views", "thin-veiws"), "labels.csv:2: rule"),
        ("name,label\nfat,RED\n", "no column named patch"),
    ],
)
def test_a_faulty_table_is_refused_with_its_line(new, table, message, tmp_path):
    assert message in new(table, exit_code=2)
    assert not (tmp_path / "study").exists()


def test_green_cannot_excuse_the_breach_of_an_exact_rule(new):
    new.write_patch("leak.patch", {"src/shop/domain/tax.py": "import psycopg\n"})
    assert "breaks the exact rule domain-is-pure" in new(TABLE + "leak,GREEN,\n", exit_code=2)


def test_a_module_that_only_a_patch_imports_joins_the_base(new, tmp_path):
    new.write_patch("helped.patch", {"src/shop/domain/tax.py": "import shop.helpers\n"})
    new(TABLE + "helped,GREEN,\n")
    assert (tmp_path / "study/base/src/shop/helpers.py").exists()


def test_a_family_may_repeat_the_words_of_its_rule(new, tmp_path):
    new("patch,label,family\nfat,RED,business logic\nthin,GREEN,rename\n")
    assert "Registered" in run("register", tmp_path / "study").stdout


def test_a_hint_is_refused_under_the_name_of_its_patch(new, tmp_path):
    new.write_patch("hint.patch", {VIEWS: PYTHON_SHOP[VIEWS] + "# breaks thin-views\n"})
    assert "hint.patch: the rule id 'thin-views'" in new(TABLE + "hint,RED,\n", exit_code=2)
    assert not (tmp_path / "study").exists()


def test_the_reports_count_misses_by_the_prose_rule_that_the_table_names(new, tmp_path):
    new()
    study = tmp_path / "study"
    run("register", study)
    run("report", study)
    assert ",RED,thin-views," in (study / "results/items.csv").read_text()
    assert "thin-views" in (study / "results/report.html").read_text().partition("Missed drift by rule")[2]
    run("audit", study)
