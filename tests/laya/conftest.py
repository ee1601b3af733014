import shutil

import pytest

from driftgate.laya import Laya
from tests.support.laya import tiny_checkpoint


@pytest.fixture(scope="session")
def laya():
    return Laya.load(tiny_checkpoint(), backend="onnx")


@pytest.fixture(autouse=True, scope="module")
def one_torch_thread():
    """Torch's idle threads spin, which starves the tests that run beside it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OMP_NUM_THREADS", "1")
        yield


@pytest.fixture
def checkpoint(tmp_path):
    """A copy that a test may damage."""
    return shutil.copytree(tiny_checkpoint(), tmp_path / "checkpoint")


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("DRIFTGATE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache/laya"


@pytest.fixture(scope="session")
def mlx_scratch(tmp_path_factory):
    """On a CPU, MLX compiles its kernels into the folder for temporary files, and leaves them there."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TMPDIR", str(tmp_path_factory.mktemp("mlx")))
        yield
