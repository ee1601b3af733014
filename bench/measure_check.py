"""`driftgate check` beside dependency-cruiser, import-linter and tach, as whole processes.

Each tree is a git repository with one rule, which governs every file outside one small folder. Before
anything is timed, the files that driftgate finds fault with must be those that the peer does. The one
change gives a file of median size a forbidden import, which is a different text in every round, so that
no peer's cache has seen it. A whole tree is timed with no cache of ours, and again with a warm one;
a change with a warm one. Times are wall-clock medians; memory is the largest process's peak, which is never
reported as less than this script's own.
trpc and zod are the trees to which nothing was tuned.
"""

import json
import os
import re
import subprocess
import tempfile
import time
from itertools import count
from pathlib import Path

from bench import projects
from bench.harness import DRIFTGATE, Ratio, interleaved, peer, process
from driftgate.trees.git import git

ANY_EXIT = range(256)  # dependency-cruiser exits with its number of findings.
OUR_RUNS_PER_ROUND = 3
LARGE = 50_000
SETTLING_SECONDS = 2.1  # The cache trusts no file that is younger.


def measure():
    known, fresh = peer("typescript") / "trees", peer("check-trees")
    trees = {
        known / "rxjs": "src/internal/testing",
        known / "ra-ui-materialui": "src/auth",
        known / "effect": "src/testing",
        fresh / "ra-core": "src/inference",
        fresh / "mobx": "src/utils",
        fresh / "trpc": "src/observable",
        fresh / "zod": "src/v4/mini",
    }
    with tempfile.TemporaryDirectory() as scratch:
        for source, top in trees.items():
            yield from script_tree(source, top, Path(scratch, source.name))
        yield from django(Path(scratch, "django"))
        yield from large_repository(Path(scratch, "large"))


def check(folder, *options, exit_codes=(1,), before=lambda: None, is_cold=False):
    """A contender: the median of a few runs, since they cost so little beside a peer's one."""

    def once():
        before()
        cache = tempfile.mkdtemp(dir=folder.parent) if is_cold else f"{folder}.cache"
        env = os.environ | {"DRIFTGATE_CACHE": cache}
        return process([DRIFTGATE, "check", *options], cwd=folder, env=env, exit_codes=exit_codes)

    return lambda: interleaved(once, rounds=OUR_RUNS_PER_ROUND)[0]


def other(command, folder, before=lambda: None):
    def once():
        before()
        return process(command, cwd=folder, exit_codes=ANY_EXIT, stderr=subprocess.DEVNULL)

    return once


def median_file(folder, pattern, top):
    files = [file for file in folder.glob(pattern) if not file.is_relative_to(folder / top)]
    files = [file for file in files if b"import " in file.read_bytes()]
    return sorted(files, key=lambda file: (file.stat().st_size, file))[len(files) // 2]


def editor(file, line, comment):
    original, edits = file.read_text(), count()
    return lambda: file.write_text(f"{original}\n{line} {comment} {next(edits)}\n")


def printed(command, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    return done.stdout + done.stderr


def our_offenders(folder):
    report = json.loads(printed([DRIFTGATE, "check", "--all", "--json"], folder))
    return {each["path"] for each in report["violations"]}


def require_agreement(name, ours, theirs):
    if ours != theirs or not ours:
        raise SystemExit(f"{name}: the tools disagree on {sorted(ours ^ theirs)}")


def prepare_script_tree(source, top, folder):
    projects.copy_sources(source, folder)
    (folder / "driftgate.toml").write_text(projects.forbid_rule("src/**", top))
    (folder / ".gitignore").write_text("node_modules\n")
    projects.configure_depcruise(folder, ({"path": "^src/", "pathNot": f"^{top}/"}, {"path": f"^{top}/"}))
    projects.commit(folder)
    file = median_file(folder, "src/**/*.ts*", top)
    target = min((folder / top).glob("*.ts*")).relative_to(folder).with_suffix("")
    climb = "../" * (len(file.relative_to(folder).parts) - 1)
    return editor(file, f"import '{climb}{target}';", "//")


def script_tree(source, top, folder):
    name, cruise = source.name, projects.depcruise()
    edit = prepare_script_tree(source, top, folder)
    edit()
    # This run also fills the peer's cache.
    said = printed([*cruise, "src", "--cache"], folder)
    require_agreement(name, our_offenders(folder), set(re.findall(r"rule-0: (\S+)", said)))
    time.sleep(SETTLING_SECONDS)
    ours, warm, whole = interleaved(
        check(folder, "--all", is_cold=True),
        check(folder, "--all"),
        other([*cruise, "src"], folder),
        rounds=3,
    )
    one, cached, affected = interleaved(
        check(folder, before=edit),
        other([*cruise, "src", "--cache"], folder, edit),
        other([*cruise, "src", "--affected", "HEAD"], folder, edit),
        rounds=3,
    )
    target = 10 if len(list(folder.glob("src/**/*.ts*"))) >= 500 else None
    yield Ratio(f"{name}, whole tree", "`depcruise src`", ours.seconds, whole.seconds, "s", target)
    yield Ratio(
        f"{name}, whole tree, cache warm", "`depcruise src`", warm.seconds, whole.seconds, "s", target
    )
    yield Ratio(f"{name}, whole tree, memory", "`depcruise src`", ours.megabytes, whole.megabytes, "MB", 4)
    best = min(cached.seconds, affected.seconds)
    yield Ratio(
        f"{name}, one change", "the faster of `--affected` and `--cache`", one.seconds, best, "s", None
    )


def prepare_django(folder):
    projects.copy_sources(peer("python-linters") / "tree/django", folder / "django")
    packages = sorted(file.parent.name for file in folder.glob("django/*/__init__.py"))
    sources = "".join(f"    django.{name}\n" for name in [*packages, "shortcuts"] if name != "test")
    files = {
        "driftgate.toml": projects.forbid_rule("django/**/*.py", "django/test"),
        ".gitignore": ".import_linter_cache\n.tach\n",
        ".importlinter": (
            "[importlinter]\nroot_package = django\n[importlinter:contract:layer]\nname = layer\n"
            "type = forbidden\nallow_indirect_imports = True\nforbidden_modules = django.test\n"
            f"source_modules =\n{sources}"
        ),
        "tach.toml": (
            'source_roots = ["."]\nignore_type_checking_imports = false\n'
            '[[modules]]\npath = "django"\ndepends_on = []\n'
            '[[modules]]\npath = "django.test"\ndepends_on = ["django"]\n'
        ),
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    projects.commit(folder)
    return editor(median_file(folder, "django/db/**/*.py", "django/test"), "import django.test.client", " #")


def django(folder):
    programs = peer("python-linters") / "env/bin"
    lint, tach = [programs / "lint-imports"], [programs / "tach", "check"]
    edit = prepare_django(folder)
    edit()
    theirs = set(re.findall(r"django/[\w/]+\.py", printed(tach, folder)))
    require_agreement("Django", our_offenders(folder), theirs)
    if "BROKEN" not in printed(lint, folder):
        raise SystemExit("Django: import-linter missed the change")
    time.sleep(SETTLING_SECONDS)
    ours, cold, unchanged = interleaved(
        check(folder, "--all", is_cold=True), other([*lint, "--no-cache"], folder), check(folder, "--all")
    )
    one, warm, tached = interleaved(
        check(folder, before=edit),
        other(lint, folder, edit),
        other(tach, folder, edit),
        rounds=5,
    )
    peers = "the faster of import-linter and tach"
    yield Ratio("Django, whole tree", peers, ours.seconds, min(cold.seconds, tached.seconds), "s", 2)
    yield Ratio(
        "Django, whole tree, cache warm", peers, unchanged.seconds, min(warm.seconds, tached.seconds), "s", 2
    )
    yield Ratio("Django, one change", peers, one.seconds, min(warm.seconds, tached.seconds), "s", 2)


def prepare_large(folder):
    for path, data in projects.generated_files(LARGE).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data)
    (folder / "driftgate.toml").write_text(projects.GENERATED_RULES)
    (folder / "tsconfig.json").write_text("{}")
    projects.commit(folder)
    return editor(folder / projects.generated_path(LARGE // 2, LARGE), "import 'pg';", "//")


def large_repository(folder):
    """Generated, with rules on imports, layers, a pattern and cycles."""
    edit = prepare_large(folder)
    deleted, tsconfig = folder / projects.generated_path(LARGE - 100, LARGE), folder / "tsconfig.json"

    def only(change):
        def make():
            git("checkout", "--quiet", "--", ".", cwd=folder)
            change()

        return make

    def add_alias():
        tsconfig.write_text('{"compilerOptions": {"paths": {"@/*": ["./src/*"]}}}')

    changes = {"one added import": edit, "a deletion": deleted.unlink, "an edited tsconfig": add_alias}
    contenders = [check(folder, before=only(each), exit_codes=(0, 1)) for each in changes.values()]
    *ours, status = interleaved(*contenders, other(["git", "status"], folder), rounds=3)
    for what, usage in zip(changes, ours, strict=True):
        yield Ratio(f"{what} in {LARGE:,} files", "`git status`", usage.seconds, status.seconds, "s", None)
