"""These tests run on the GPU if there is one, and else on tests/mock_cuda. Each one's name ends in which it was."""

import os

import mock_cuda
import pytest

from jitney import cuda
from jitney.cuda import _libdevice
from jitney.cuda._driver import native

HAS_GPU = cuda.is_available()


def pytest_generate_tests(metafunc):
    if "device" in metafunc.fixturenames:
        metafunc.parametrize("device", ["gpu" if HAS_GPU else "mock"], indirect=True)


@pytest.fixture(scope="session")
def _mock_driver(tmp_path_factory):
    if HAS_GPU:
        return None
    assert not os.environ.get("JITNEY_TEST_NEEDS_GPU"), "there is no GPU"
    library, driver = mock_cuda.build(tmp_path_factory.mktemp("driver"))
    native.set_driver_library(os.fsencode(library))
    return driver


@pytest.fixture
def device(_mock_driver):
    """A device to run on. The test leaves no error behind, and breaks no rule of the mock's."""
    yield cuda.select_device(0)
    faults = _mock_driver.faults if _mock_driver else []
    try:
        native.synchronize_all()
    finally:
        found, faults[:] = faults[:], []
        assert not found, found[0]


@pytest.fixture
def mock(device, _mock_driver):
    if not _mock_driver:
        pytest.skip("this looks inside the mock driver, which cannot share a process with NVIDIA's")
    return _mock_driver


@pytest.fixture
def real_gpu():
    if not HAS_GPU:
        pytest.skip("this needs a GPU")


@pytest.fixture
def two_devices(device):
    if len(cuda.gpus) < 2:
        pytest.skip("this needs two GPUs")


@pytest.fixture
def libdevice():
    if not _libdevice.find():
        pytest.skip("this needs NVIDIA's libdevice")
