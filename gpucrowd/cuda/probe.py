"""Chooses between CUDA and the CPU. If the GPU does not work, it says why and what to do."""

import contextlib
import ctypes
import sys
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpucrowd.cuda.device import Device
from gpucrowd.cuda.source import CudaSource
from gpucrowd.errors import GpucrowdError, InputError


class Probe(NamedTuple):
    size: np.int32
    squares: NDArray[np.int32]


SOURCE = CudaSource(("probe.cu",), records=(Probe,))


def choose_device(backend: str | Device) -> tuple[Device | None, str]:
    """The device for "auto", "cuda" or "cpu", and the reason. None stands for the CPU."""
    if isinstance(backend, Device):
        return backend, backend.name
    if backend == "cpu":
        return None, "the CPU was asked for"
    if backend not in ("auto", "cuda"):
        raise InputError(f"backend: {backend!r} is not one of auto, cuda, cpu")
    try:
        device = open_gpu()
    except GpucrowdError as error:
        if backend == "auto":
            return None, str(error)
        raise GpucrowdError(f"cannot run on CUDA: {error}, or use --backend cpu") from error
    return device, device.name


def driver_version() -> tuple[int, int] | None:
    """The newest CUDA version that the NVIDIA driver supports, or None without a driver.

    It asks the driver itself, so that a machine without one never imports CuPy.
    """
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return None
    version = ctypes.c_int()
    driver.cuDriverGetVersion(ctypes.byref(version))
    return (version.value // 1000, version.value % 1000 // 10) if version.value else None


def open_gpu() -> Device:
    """The GPU, once it has compiled and run a kernel: CuPy imports even where it cannot work."""
    version = driver_version()
    if version is None:
        raise GpucrowdError("there is no NVIDIA driver; if there is an NVIDIA GPU, install one")
    if version[0] < 12:
        raise GpucrowdError(f"the NVIDIA driver is for CUDA {version[0]}; update it to 12 or later")
    major = min(version[0], 13)
    install = f'pip install "cupy-cuda{major}x[ctk]"'
    with _explain_failure("CuPy does not import", f"run {install}"):
        import cupy
    remedy = f"check nvidia-smi and CUDA_VISIBLE_DEVICES, and that CuPy is cupy-cuda{major}x"
    with _explain_failure("CuPy finds no usable GPU", remedy):
        device = Device(cupy)
    remedy = f"for NVRTC and its headers, run {install} (cards before Turing need cupy-cuda12x)"
    with _explain_failure(f"CuPy cannot compile for {device.name}", remedy):
        kernel = device.compile(SOURCE)["probe"]
    with _explain_failure(
        f"{device.name} cannot run a kernel", "check nvidia-smi for a busy or faulty GPU"
    ):
        squares = device.zeros(64, np.int32)
        probe = Probe(np.int32(len(squares)), squares)  # type: ignore[arg-type]
        device.replay(device.record(lambda: device.launch(kernel, 2, 32, probe)))
        if not np.array_equal(device.download(squares), np.arange(64) ** 2):
            raise ArithmeticError("its results are wrong")
    return device


@contextlib.contextmanager
def _explain_failure(cause: str, remedy: str) -> Iterator[None]:
    """Turn any exception in the block into a GpucrowdError with this cause and remedy."""
    try:
        yield
    except Exception as error:  # CuPy's failures share no narrower class
        detail = " ".join(word for word in str(error).split() if word.strip("="))[:300]
        raise GpucrowdError(f"{cause} ({detail}); {remedy}") from error
