import pytest

from tests.support.repos import Repo
from tests.support.shop import FILES


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "shop", FILES)
