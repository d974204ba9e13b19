"""The emulator computes what a GPU does, and catches the faults that it is there to catch."""

from pathlib import Path

import numpy as np
import pytest

from gpucrowd.cuda.source import CudaSource
from tests.emulator import SCHEDULES, KernelFault, emulated_cupy, emulated_device

SAMPLES = CudaSource((str(Path(__file__).with_name("samples.cu")),))


def run(device, name, blocks, threads, *values):
    """Launch a sample kernel, and return its last argument as the kernel left it."""
    values = [device.upload(v) if isinstance(v, np.ndarray) else v for v in values]
    device.launch(device.compile(SAMPLES)[name], blocks, threads, *values)
    return device.download(values[-1]) if values else device.synchronize()


def shift_is_correct(device, barrier):
    values = np.arange(1, 129, dtype=np.int32).reshape(2, 64)
    shifted = run(device, "shift", 2, 64, barrier, values)
    return np.array_equal(shifted[:, 1:], values[:, :-1])


def sums_are_correct(device, barrier, threads=128):
    values = np.random.default_rng(1).integers(-(2**50), 2**50, (3, threads))
    sums = run(device, "sum_blocks", 3, threads, barrier, values, np.zeros(3, np.int64))
    return np.array_equal(sums, values.sum(axis=1))


def test_schedules_order_the_threads_as_named():
    up, down, shuffled = (
        run(emulated_device(s), "take_turns", 3, 50, *(np.zeros(n, np.int32) for n in (1, 150)))
        for s in SCHEDULES
    )
    assert list(up) == list(down[::-1]) == sorted(shuffled) == list(range(150))
    assert list(shuffled) not in (list(up), list(down))


@pytest.mark.parametrize("right", [shift_is_correct, sums_are_correct])
def test_a_barrier_holds_in_every_schedule(right, schedule):
    assert right(emulated_device(schedule), barrier=True)


@pytest.mark.parametrize("right", [shift_is_correct, sums_are_correct])
def test_a_missing_barrier_is_caught_though_one_schedule_hides_it(right):
    outcomes = {s: right(emulated_device(s), barrier=False) for s in SCHEDULES}
    assert outcomes["ascending"] != outcomes["descending"]
    assert not outcomes["shuffled"]


@pytest.mark.parametrize("threads", [32, 1024])
def test_a_block_sum_is_correct_in_the_smallest_and_largest_blocks(device, threads):
    assert sums_are_correct(device, True, threads)


def test_shuffles_and_votes_give_cudas_results(device):
    """The expected row follows the ten statements of `talk` in samples.cu."""
    heard = run(device, "talk", 1, 64, np.zeros((64, 10), np.int32)).view(np.uint32)
    for i, row in enumerate(heard):
        first = i // 32 * 32
        assert list(row) == [
            i // 8 * 8 + 3,
            i - 3 if i % 32 >= 3 else i,
            i + 3 if i % 16 < 13 else i,
            sum(1 << lane for lane in range(32) if (first + lane) % 3 == 0),
            *(i >= 32, i < 32, first + 2 - i % 2, 5, 1, 0),
        ]


def test_64_bit_atomics_find_the_minimum_and_maximum(device):
    keys = np.random.default_rng(2).integers(0, 2**64, 200, np.uint64)
    found = run(device, "extremes", 2, 100, keys, np.array([2**64 - 1, 0], np.uint64))
    assert list(found) == [keys.min(), keys.max()]


def test_float_intrinsics_on_vector_types_agree_with_numpy(device):
    given = np.random.default_rng(3).uniform(0.5, 2, (64, 2)).astype(np.float32)
    results, (x, y) = run(device, "functions", 1, 64, given, np.zeros((64, 4), np.float32)), given.T
    np.testing.assert_allclose(results.T[:3], [x**-0.5, np.exp(x), x / y], rtol=2e-6)
    np.testing.assert_array_equal(results[:, 3], x * y - 1)


def test_fresh_and_shared_memory_are_poisoned():
    device = emulated_device()
    for dtype in (np.float32, np.float64):
        assert np.isnan(device.download(device.empty(5, dtype))).all()
    assert np.isnan(run(device, "peek_shared", 3, 1, 2, np.zeros(3, np.float32))).all()


@pytest.mark.parametrize(
    ("launch", "message"),
    [
        (("poke", 1, 1, 5, np.zeros(5, np.int32)), "poke: wrote outside a buffer"),
        (("poke", 1, 1, -1, np.zeros(5, np.int32)), "poke: wrote outside a buffer"),
        (("peek_shared", 1, 1, 8, np.zeros(1, np.float32)), "outside its array"),
        (("split_barrier", 1, 64), "different barriers"),
        (("split_warp", 1, 32), "waits for ever"),
        (("shift", 1, 65, True, np.zeros(65, np.int32)), "launch bounds"),
    ],
)
def test_undefined_behaviour_is_reported_and_later_launches_still_work(launch, message, schedule):
    with pytest.raises(KernelFault, match=message):
        run(emulated_device(schedule), *launch)
    assert sums_are_correct(emulated_device(schedule), barrier=True)


def test_arguments_are_held_to_the_sizes_that_the_compiler_sees():
    cupy = emulated_cupy()
    poke = cupy.RawModule(code=SAMPLES.text, options=()).get_function("poke")
    with (stream := cupy.cuda.Stream()):
        poke((1,), (1,), (np.zeros(1, np.int64), np.zeros(1, np.uint64)))
    with pytest.raises(KernelFault, match="wrong sizes"):
        stream.synchronize()


def test_a_capture_refuses_syncs_and_allocations():
    cupy = emulated_cupy()
    stream = cupy.cuda.Stream()
    stream.begin_capture()
    for action in (stream.synchronize, lambda: cupy.cuda.Memory(4)):
        with pytest.raises(KernelFault, match="during a capture"):
            action()
