import pytest

from tests.support.fake_models import FakeModel


@pytest.fixture
def server():
    with FakeModel() as fake:
        yield fake
