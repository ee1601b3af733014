import pytest

from tests.support.repos import Repo
from tests.support.shop import FILES


@pytest.fixture
def repo(tmp_path, monkeypatch):
    """The shop, as the current folder, with a cache of its own."""
    repo = Repo(tmp_path / "shop", FILES)
    monkeypatch.chdir(repo.root)
    monkeypatch.setenv("DRIFTGATE_CACHE", str(tmp_path / "cache"))
    return repo
