"""Options and fixtures by which one suite runs on the CPU, the emulated GPU and a real one."""

import functools
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from gpucrowd.cuda.probe import choose_device
from tests.emulator import SCHEDULES, emulated_device

settings.register_profile(
    "gpucrowd",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("gpucrowd")

CUDA = pytest.param("cuda", marks=pytest.mark.gpu)

_find_gpu = functools.cache(lambda: choose_device("auto"))


def pytest_addoption(parser):
    parser.addoption("--require-gpu", action="store_true", help="fail, not skip, without a GPU")
    parser.addoption("--slow", action="store_true", help="also run the tests that take minutes")


def pytest_configure(config):
    config.addinivalue_line("markers", "gpu: runs on a real GPU")
    config.addinivalue_line("markers", "slow: runs only with --slow")


def pytest_runtest_setup(item):
    if item.get_closest_marker("slow") and not item.config.getoption("--slow"):
        pytest.skip("it needs --slow")
    if item.get_closest_marker("gpu"):
        device, why = _find_gpu()
        if device is None:
            (pytest.fail if item.config.getoption("--require-gpu") else pytest.skip)(why)


def _backend(name):
    if name == "cpu":
        return name
    return emulated_device() if name == "emulated" else _find_gpu()[0]


@pytest.fixture(params=["cpu", "emulated", CUDA])
def backend(request):
    """What to pass as `backend`: "cpu", or a `Device`."""
    return _backend(request.param)


@pytest.fixture(params=["emulated", CUDA])
def device(request):
    """A `Device`: the emulated GPU, and then a real one."""
    return _backend(request.param)


@pytest.fixture(params=SCHEDULES)
def schedule(request):
    """Each order in which the emulator can run threads, for `emulated_device(schedule)`."""
    return request.param


@pytest.fixture(scope="session")
def shared():
    """The folder of others' data beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the reference data is absent")
    return folder
