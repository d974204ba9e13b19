"""Runs the real CUDA text and the real launch code on the host. For tests only, never timed."""

from gpucrowd.cuda.device import Device
from tests.emulator import fake_cupy
from tests.emulator.gpu import SCHEDULES, Gpu, KernelFault

__all__ = ["SCHEDULES", "KernelFault", "emulated_cupy", "emulated_device"]


def emulated_cupy(schedule="shuffled", memory=2**32):
    return fake_cupy.module(Gpu(schedule, memory))


def emulated_device(schedule="shuffled", memory=2**32):
    """A `Device` whose blocks, warps and lanes run in the order `schedule`."""
    return Device(emulated_cupy(schedule, memory))
