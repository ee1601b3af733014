import pytest

from driftgate.gates.gate import Context
from driftgate.gates.reviewer import create
from tests.support.claude import processes_mentioning, scripted_client


@pytest.fixture
def api(tmp_path):
    """The scripted API. Whatever the test did, no scratch folder and no process may be left after it."""
    with scripted_client(tmp_path) as api:
        yield api
    assert list((tmp_path / "tmp").glob("driftgate-*")) == []
    assert processes_mentioning(tmp_path / "tmp") == []


@pytest.fixture
def review(api):
    """Has the real client review a change, with `script` as the model."""

    def review(change, script, **settings):
        api.script = script
        return create("reviewer", settings, Context()).judge(change)

    return review
