"""Without a working GPU, `auto` falls back and says why, and `cuda` fails with the remedy."""

import os
import subprocess
import sys

import pytest

from gpucrowd.cuda import probe
from gpucrowd.cuda.probe import choose_device
from gpucrowd.errors import GpucrowdError, InputError
from tests.emulator import emulated_cupy, emulated_device, fake_cupy
from tests.needs import need_module


@pytest.fixture
def cupy(monkeypatch):
    """A machine whose GPU works, for each test to break."""
    monkeypatch.setattr(probe, "driver_version", lambda: (12, 4))
    monkeypatch.setitem(sys.modules, "cupy", emulated_cupy())
    return sys.modules["cupy"]


def assert_falls_back(*words):
    device, why = choose_device("auto")
    assert device is None
    assert all(word in why for word in words), why
    with pytest.raises(GpucrowdError, match="--backend cpu") as refusal:
        choose_device("cuda")
    assert why in str(refusal.value)


def python(code):
    """Runs the code in a new process that sees no GPU, and returns what it prints."""
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    prelude = "import sys; from gpucrowd.cuda import probe; "
    return subprocess.check_output([sys.executable, "-c", prelude + code], env=hidden, text=True)


@pytest.mark.parametrize("name", ["auto", "cuda"])
def test_a_gpu_that_works_is_taken(cupy, name):
    device, why = choose_device(name)
    assert device.name == why == "Emulated GPU"


def test_the_cpu_or_a_given_device_is_taken_and_another_name_refused(cupy):
    device = emulated_device()
    assert choose_device(device)[0] is device
    assert choose_device("cpu")[0] is None
    with pytest.raises(InputError, match="auto, cuda, cpu"):
        choose_device("emulated")


@pytest.mark.parametrize(("version", "words"), [(None, "no NVIDIA driver"), ((11, 8), "update")])
def test_a_missing_or_old_driver_is_named(cupy, monkeypatch, version, words):
    monkeypatch.setattr(probe, "driver_version", lambda: version)
    assert_falls_back(words)


def test_without_cupy_the_build_for_this_driver_is_named(cupy, monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)
    assert_falls_back('pip install "cupy-cuda12x[ctk]"')


def test_without_nvrtc_the_package_to_install_is_named(cupy):
    def fail(**_):
        raise RuntimeError("Failure finding libnvrtc.so:\nNo such file")

    cupy.RawModule = fail
    assert_falls_back("libnvrtc.so: No such file", 'pip install "cupy-cuda12x[ctk]"')


def test_a_gpu_that_gives_wrong_results_is_not_used(cupy, monkeypatch):
    monkeypatch.setattr(fake_cupy.Graph, "launch", lambda self, stream: None)
    assert_falls_back("its results are wrong")


def test_the_real_cupy_without_a_gpu_falls_back_to_the_cpu():
    need_module("cupy")
    said = python("probe.driver_version = lambda: (13, 0); print(probe.choose_device('auto'))")
    assert said.startswith("(None, 'CuPy finds no usable GPU (cudaError")


def test_cupy_is_not_imported_without_a_driver():
    code = "probe.driver_version = lambda: None; probe.choose_device('auto')"
    assert python(f"{code}; print('cupy' in sys.modules)") == "False\n"
