"""Copies, launches and graphs keep their order, on the emulator and on a real GPU."""

import gc
import inspect
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis.extra import numpy as arrays

from gpucrowd.cuda.device import Device
from gpucrowd.errors import GpucrowdError
from tests.emulator import emulated_cupy, emulated_device, fake_cupy
from tests.emulator.test_emulator import SAMPLES
from tests.needs import need_module


def adder(device):
    """A function that queues the addition of an amount to each item of a buffer."""
    kernel = device.compile(SAMPLES)["add"]
    return lambda buffer, amount: device.launch(kernel, 2, 64, len(buffer), amount, buffer)


@settings(max_examples=30)
@given(arrays.arrays(arrays.integer_dtypes(endianness="="), arrays.array_shapes(min_side=0)))
def test_any_array_is_downloaded_as_it_was_uploaded(device, array):
    np.testing.assert_array_equal(device.download(device.upload(array.T)), array.T, strict=True)
    later = device.download_later(device.upload(array))
    np.testing.assert_array_equal(later.wait()[0], array, strict=True)


def test_rows_are_written_and_read_in_part(device):
    buffer = device.zeros((5, 2), np.int32)
    device.write(buffer, np.int32([[1, 2], [3, 4]]), at=1)
    assert device.download(buffer, 4).tolist() == [[0, 0], [1, 2], [3, 4], [0, 0]]
    assert device.download_later(buffer[1:3]).wait()[0].tolist() == [[1, 2], [3, 4]]


def test_a_copy_that_does_not_fit_is_refused():
    device = emulated_device()
    buffer = device.zeros(4, np.int32)
    for array, at in [(np.int32([1, 2]), 3), (np.int32([1]), -1), (np.int64([1]), 0)]:
        with pytest.raises(ValueError, match="does not fit"):
            device.write(buffer, array, at)
    with pytest.raises(ValueError, match="5 rows of 4"):
        device.download(buffer, 5)


def async_downloads_are_right(device):
    """Whether each download has its own moment's values, with more of them than staging buffers."""
    add, values, downloads = adder(device), device.zeros(100, np.float32), []
    for _ in range(5):
        add(values, 1.0)
        downloads.append(device.download_later(values[:3], values[3:]))
    add(values, 10.0)
    first = downloads[0].wait()
    assert set(device.download(values)) == {15}
    arrived = [first, *(each.wait() for each in downloads[1:])]
    return [set(np.concatenate(each)) for each in arrived] == [{1}, {2}, {3}, {4}, {5}]


def test_an_async_download_is_safe_from_later_launches(device):
    assert async_downloads_are_right(device)


@pytest.mark.parametrize("careless", ["the kernels' stream", "the downloads' stream"])
def test_a_stream_that_does_not_wait_for_the_other_is_caught(careless):
    device = emulated_device()
    stream = device._stream if "kernels" in careless else device._transfers._download_stream
    stream.wait_event = lambda event: None
    assert not async_downloads_are_right(device)


def test_a_download_does_not_hold_up_the_kernels():
    cupy = emulated_cupy()
    device, gpu = Device(cupy), cupy.cuda.runtime._gpu
    add, values = adder(device), device.zeros(100, np.float32)
    download = device.download_later(values)
    add(values, 1.0)
    assert not gpu.waits
    assert set(device.download(values)) == {1} and not download._done.done
    assert set(download.wait()[0]) == {0}


def test_another_thread_may_wait_for_downloads_while_graphs_are_recorded(device):
    add, values, waits = adder(device), device.zeros(100, np.float32), []
    with ThreadPoolExecutor(2) as others:
        for count in range(1, 200):
            device.replay(device.record(lambda: add(values, 1.0)))
            waits.append(others.submit(device.download_later(values[: 1 + count // 2]).wait))
    assert [set(each.result()[0]) for each in waits] == [{count} for count in range(1, 200)]


def test_an_async_write_copies_the_array_at_once_and_keeps_its_order(device):
    add, values, array = adder(device), device.zeros(100, np.float32), np.zeros(50, np.float32)
    for half in (values[:50], values[50:]):
        add(values, 1.0)
        array += 10
        device.write_later(half, array)
    array[:] = 0
    assert device.download(values).tolist() == [11] * 50 + [20] * 50


@pytest.mark.parametrize("in_a_cycle", [False, True])
def test_a_dropped_download_keeps_its_pinned_block_until_it_is_written(in_a_cycle):
    cupy = emulated_cupy()
    device = Device(cupy)
    sevens = device.upload(np.full(64, 7, np.uint8))
    held = [device.download_later(sevens)]
    if in_a_cycle:
        held.append(held)
    del held
    gc.collect()
    (dropped,) = cupy.cuda.runtime._gpu.idle_pinned[256]  # the 64 bytes, padded to ALIGNMENT
    assert set(dropped[:64]) == {7}


@pytest.mark.parametrize(
    "make", ["emulated_device", pytest.param("open_gpu", marks=pytest.mark.gpu)]
)
@pytest.mark.parametrize("end", ["gc.collect()", ""], ids=["collected", "at exit"])
def test_a_download_in_a_reference_cycle_never_waits_on_a_destroyed_event(make, end):
    code = f"""if True:
        import gc
        from gpucrowd.cuda.probe import open_gpu
        from tests.emulator import emulated_device
        device = {make}()
        held = [device.download_later(device.zeros(64, "int32"))]
        held.append(held)
        del held
        {end}"""
    ended = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert ended.returncode == 0 and "Exception ignored" not in ended.stderr, ended.stderr


def test_a_graph_runs_only_when_replayed_and_freezes_its_arguments(device):
    add, values, amounts = adder(device), device.zeros(100, np.float32), [1.0, 2.0]
    graph = device.record(lambda: [add(values, amount) for amount in amounts])
    assert set(device.download(values)) == {0}
    amounts[0] = 100.0
    device.replay(graph)
    device.replay(graph)
    assert set(device.download(values)) == {6}
    assert gc.isenabled()


def test_memory_is_freed_with_the_last_buffer_or_graph_that_uses_it():
    device = emulated_device(memory=1000)
    add, held = adder(device), [device.zeros(100, np.float32)]
    graph = device.record(lambda: add(held.pop(), 1.0))
    assert device.free_memory() == 600
    del graph
    assert device.free_memory() == 1000


@pytest.mark.parametrize(
    "action",
    [
        lambda device, buffer: device.synchronize(),
        lambda device, buffer: device.zeros(1, np.int32),
        lambda device, buffer: device.write(buffer, np.int32([2])),
        lambda device, buffer: device.write_later(buffer, np.int32([2])),
        lambda device, buffer: device.download(buffer),
        lambda device, buffer: device.download_later(buffer),
        lambda device, buffer: device.record(list),
    ],
)
def test_only_launches_can_be_recorded(device, action):
    buffer = device.upload(np.int32([1]))
    with pytest.raises(RuntimeError, match="while a graph is recorded"):
        device.record(lambda: action(device, buffer))
    assert device.download(buffer) == 1


def test_a_launch_of_no_blocks_does_nothing_and_one_of_too_many_threads_is_refused(device):
    poke, values = device.compile(SAMPLES)["poke"], device.zeros(1, np.int32)
    device.launch(poke, 0, 1, 0, values)
    assert device.download(values) == 0
    with pytest.raises(ValueError, match="1025 threads"):
        device.launch(poke, 1, 1025, 0, values)


def test_out_of_memory_says_what_is_needed_and_what_is_free(device):
    with pytest.raises(GpucrowdError, match=r"4,000,000.0 MB more are needed, and [\d,.]+ MB are"):
        device.empty(10**12, np.float32)
    assert device.download(device.zeros(1, np.int32)) == 0


def parameter_names(real):
    """A function's parameters. Cython shows them to `inspect`, or at the head of the docstring."""
    try:
        return list(inspect.signature(real).parameters)
    except ValueError:
        listed = re.search(r"\((.*?)\)(?: ->.*)?$", real.__doc__, re.MULTILINE)[1]
        return [each.split("=")[0].split()[-1] for each in listed.split(",") if each]


def test_the_emulated_cupy_has_only_cupys_own_names_and_parameters():
    cupy = need_module("cupy")
    runtime, fake = cupy.cuda.runtime, fake_cupy
    pairs = [(fake.alloc_pinned_memory, cupy.cuda.alloc_pinned_memory)]
    for name in ("Memory", "Stream", "Event", "Graph", "RawModule", "RawKernel", "Runtime"):
        real = runtime if name == "Runtime" else getattr(cupy, name, None) or vars(cupy.cuda)[name]
        if name in ("Memory", "Stream", "Event", "RawModule"):
            pairs.append((getattr(fake, name), real))
        for member, value in vars(getattr(fake, name)).items():
            if inspect.isfunction(value) and (member[0] != "_" or member == "__call__"):
                pairs.append((value, getattr(real, member)))
    for ours, real in pairs:
        used = [name for name in parameter_names(ours) if name not in ("self", "gpu")]
        assert used == [name for name in parameter_names(real) if name in used], real
    # An event has a finalizer, which the collector may run before that of the event's owner.
    assert hasattr(cupy.cuda.Event, "__del__")
    assert runtime.memcpyHostToDevice == fake.Runtime.memcpyHostToDevice
    assert runtime.memcpyDeviceToHost == fake.Runtime.memcpyDeviceToHost
    assert runtime.memcpyDeviceToDevice == fake.Runtime.memcpyDeviceToDevice
    assert inspect.isdatadescriptor(cupy.cuda.Event.done)
    out_of_memory = runtime.CUDARuntimeError(2)
    assert out_of_memory.status == 2 and "cudaErrorMemoryAllocation" in str(out_of_memory)
