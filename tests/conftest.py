import os

import pytest

KEY_PREFIXES = (
    "JEV_", "TYPESAFE_", "OPENROUTER_", "OPENAI_", "AZURE_OPENAI_", "GEMINI_", "ANTHROPIC_", "CLAUDE_",
    "DRIFTGATE_MODEL_", "DRIFTGATE_SERVE_KEY",
)  # fmt: skip

# No test may find a real key, whatever the shell that started it holds.
for name in [name for name in os.environ if name.startswith(KEY_PREFIXES)]:
    del os.environ[name]
# Nor an installed client, the model hub, or the user's cache.
os.environ.update(DRIFTGATE_CLAUDE="/nonexistent", DRIFTGATE_NINA="/nonexistent", HF_HUB_OFFLINE="1")


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory):
    os.environ["DRIFTGATE_CACHE"] = str(tmp_path_factory.mktemp("cache"))


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail the run if any test is skipped")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--no-skips") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
