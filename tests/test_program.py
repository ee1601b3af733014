import subprocess
import sys

CRASH = """
import driftgate.cli
driftgate.cli.main = lambda **options: 1 / 0
import driftgate.__main__
"""


def test_a_crash_is_never_read_as_a_finding():
    result = subprocess.run([sys.executable, "-c", CRASH], capture_output=True, text=True, check=False)
    assert result.returncode == 2
    assert "ZeroDivisionError" in result.stderr
