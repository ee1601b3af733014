import shutil

import pytest

from driftgate.runs import clock
from tests.support.cli import run
from tests.support.fake_jev import KEY, FakeJev, noul
from tests.support.studies import labels_by_state, only_jev, small_study


@pytest.fixture
def jev(monkeypatch):
    monkeypatch.setenv("JEV_AI_API_KEY", KEY)
    with FakeJev() as server:
        yield server


@pytest.fixture
def no_waiting(jev, monkeypatch):
    """The server's clock runs a little ahead, so that no test need wait out notBefore's second."""
    jev.ahead_seconds = 2
    monkeypatch.setattr(clock, "next_whole_second", lambda moment: moment)


@pytest.fixture
def sleeps(monkeypatch):
    """The waits for a failed service, which are noted here and not waited."""
    noted = []
    monkeypatch.setattr("driftgate.runs.outage.sleep", noted.append)
    return noted


@pytest.fixture(scope="session")
def _finished(tmp_path_factory):
    with FakeJev() as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("JEV_AI_API_KEY", KEY)
        folder = small_study(tmp_path_factory.mktemp("finished") / "study", edit=only_jev(server.url))
        labels = labels_by_state(folder)
        server.answer = lambda body: noul(0.95 if labels.get(body["state"]) == "RED" else 0.05)
        run("amend", folder, "--set", "spendCap.usd=50", "--reason", "Half is enough.")
        run("run-all", folder, "--allow-spend")
    return folder


@pytest.fixture
def finished(_finished, tmp_path):
    """A study that was amended, run to the end and reported."""
    return shutil.copytree(_finished, tmp_path / "study")
