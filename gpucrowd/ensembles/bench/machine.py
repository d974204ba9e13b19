"""The hardware and software that a time was taken on, and the memory that a process has used."""

import platform
import re
import sys
from pathlib import Path
from typing import Any

import cpuinfo
import numba
import psutil

from gpucrowd.cuda.device import Device
from gpucrowd.cuda.probe import driver_version
from gpucrowd.results.recording.setup import current_versions


def describe_machine(device: Device | None = None) -> dict[str, Any]:
    driver = driver_version()
    return {
        "cpu": cpuinfo.get_cpu_info().get("brand_raw") or platform.machine(),
        "threads": numba.get_num_threads(),
        "memory_bytes": psutil.virtual_memory().total,
        "gpu": device.name if device else None,
        "driver_cuda": "{}.{}".format(*driver) if driver else None,
        "platform": platform.platform(),
        "versions": current_versions(),
    }


def hardware(machine: dict[str, Any], backend: str) -> str:
    if backend == "cuda":
        return machine["gpu"]
    return f"{machine['cpu']}, {machine['threads']} thread{'s' * (machine['threads'] > 1)}"


def peak_memory() -> int:
    """The most bytes that this process has had resident."""
    if sys.platform == "linux":  # where `ru_maxrss` begins at the parent's peak
        return 1024 * int(re.findall(rb"VmHWM:\s*(\d+)", Path("/proc/self/status").read_bytes())[0])
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
