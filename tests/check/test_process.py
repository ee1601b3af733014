"""The check as a process: its standard streams, and its workers."""

import os
import shlex
import subprocess
import sys

import pytest

from tests.support.cli import DRIFTGATE
from tests.support.shop import BAD_IMPORT

needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="uses /dev/full or /proc")


def shell(repo, line, **options):
    command = f"{shlex.join(DRIFTGATE)} {line}"
    return subprocess.run(command, shell=True, cwd=repo.root, stderr=subprocess.PIPE, text=True, **options)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        pytest.param("check >/dev/full", "No space left", marks=needs_linux),
        pytest.param("check --json >/dev/full", "No space left", marks=needs_linux),
        pytest.param("--help >/dev/full", "No space left", marks=needs_linux),
        ("check >&-", "stdout is closed"),
        ("check --patch - <&-", "stdin: the patch is empty"),
        ("hook <&-", "the hook event on stdin"),
    ],
)
def test_a_stream_that_cannot_be_used_is_one_line_and_exit_2(repo, line, message):
    done = shell(repo, line)
    [said] = done.stderr.splitlines()
    assert (done.returncode, message in said) == (2, True)


def test_a_reader_that_has_left_is_no_finding(repo):
    reader, writer = os.pipe()
    os.close(reader)
    done = shell(repo, "check", stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (2, "")


@needs_linux
def test_an_error_that_cannot_be_printed_is_still_exit_2(repo):
    assert shell(repo, "check --base nowhere 2>/dev/full").returncode == 2


def test_streams_that_a_check_does_not_need_may_be_closed(repo):
    assert shell(repo, "check <&- 2>&- >/dev/null").returncode == 0


def test_workers_find_the_files_that_a_new_alias_redirects(repo):
    files = {
        f"src/domain/f{number}.ts": f'import "{"store" if number % 50 else "db"}";' for number in range(150)
    }
    repo.commit(files | {"src/domain/old.ts": BAD_IMPORT})
    repo.write({"tsconfig.json": '{"compilerOptions": {"paths": {"db": ["./src/infra/db.ts"]}}}'})
    *lines, _ = shell(repo, "check --rules driftgate.toml", stdout=subprocess.PIPE).stdout.splitlines()
    assert [line.partition(":")[0] for line in lines] == [f"src/domain/f{n}.ts" for n in (0, 100, 50)]


FORKS = """
import _thread, os, time
from driftgate.graph.parallel import on_every_core

def forks():
    made = []
    os.register_at_fork(before=lambda: made.append(1))
    paths = list(map(str, range(200)))
    assert on_every_core(list, paths) == paths
    return bool(made)

assert forks() == (len(os.sched_getaffinity(0)) > 1)
assert on_every_core(lambda batch: [forks()], ["a"] * 100)[0] is False
_thread.start_new_thread(time.sleep, (60,))
assert not forks()
"""


@needs_linux
def test_nothing_forks_within_shared_work_or_beside_a_thread_that_threading_does_not_count():
    done = subprocess.run([sys.executable, "-c", FORKS], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
