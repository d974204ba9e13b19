"""The CUDA kernels follow the numba kernels step by step, and repeat their own bits."""

import collections
import functools
import re

import numpy as np
import pytest
import shapely

from gpucrowd.cuda.arguments import struct_type
from gpucrowd.engine import Engine
from gpucrowd.engine.cpu.lists import LISTED
from gpucrowd.engine.cpu.stepper import CpuStepper
from gpucrowd.engine.cuda import module as cuda
from gpucrowd.engine.cuda import rows
from gpucrowd.engine.cuda.stepper import CudaStepper
from gpucrowd.engine.schedule import view_at
from gpucrowd.engine.snapshot import changing, is_by_slot
from gpucrowd.errors import GpucrowdError
from gpucrowd.grouping import find_groups
from gpucrowd.navigation import Navigation
from gpucrowd.people import populate
from gpucrowd.scene import build_scene
from tests.emulator import emulated_device

box = shapely.box
# The greatest difference in each field that `is_a_tipped_threshold` allows.
TIPPED = {"now.vx": 0.5, "now.vy": 0.5, "now.x": 0.06, "now.y": 0.06, "now.impatience": 0.1}


def on(level, **keys):
    return {"level": level, **keys}


def flight(lower, upper, **keys):
    return {"lower": on("ground", edge=lower), "upper": on("gallery", edge=upper), **keys}


# COG is an obstacle with more sides than CUDA's mask of a cell's occluders has bits.
TURNS = np.linspace(0, 2 * np.pi, 90, endpoint=False)
COG = ((0.45 + 0.15 * (np.arange(90) % 2)) * [np.cos(TURNS), np.sin(TURNS)]).T + np.array([12, 4])

SCENES = {
    "everything": {
        "levels": [
            {
                "name": "ground",
                "walkable": box(0, 0, 16, 10),
                "obstacles": [box(8, 0, 8.05, 3), box(8, 4.2, 8.05, 10), COG, box(14, 0.2, 15, 1)],
            },
            {"name": "gallery", "elevation": 1.5, "walkable": box(5, 5, 16, 10)},
        ],
        "stairs": [
            flight([[2, 8], [2, 9.5]], [[5, 8], [5, 9.5]]),
            flight([[14, 2], [15.5, 2]], [[14, 5], [15.5, 5]], speed_up=0.6, speed_down=0.9),
        ],
        "ramps": [flight([[2, 5.5], [2, 7]], [[5, 5.5], [5, 7]])],
        "exits": [
            on("ground", name="west", shape=[[0, 1], [0, 2.2]], max_flow=1.0),
            on("ground", name="south", shape=[[10, 0], [11.5, 0]], opens_at=6),
            on("ground", name="brief", shape=[[10, 10], [11.5, 10]], closes_at=3),
            on("gallery", name="lift", shape=box(9, 8, 11, 10), max_flow=0.5),
        ],
        "doors": [
            on("ground", shape=[[8.02, 3], [8.02, 4.2]], closes_at=4, opens_at=7, max_flow=1)
        ],
        "lines": [on("ground", shape=[[0, 2.2], [0, 1]]), on("ground", shape=[[6, 0], [6, 5]])],
        "zones": [on("ground", shape=box(3, 0, 5, 4), speed_factor=0.5)],
        "crowds": [
            on("ground", area=box(8.5, 0, 13, 7), count=20, in_groups=0.7, exit="west"),
            on("ground", area=box(5.5, 1, 7.8, 5), count=20, in_groups=0.7, exit="south"),
            on("ground", count=24, in_groups=0.5, group_size=4, exit="lift"),
            on("ground", count=12, exit="quickest", delay={"uniform": [0, 4]}),
            on("gallery", count=14, in_groups=0.5, exit="west"),
            on(
                "ground", people={"id": [*"abc"], "x": [1, 1, 6], "y": [1, 3, 1], "group": [*"ggg"]}
            ),
            on("stairs-1", count=2, exit="lift"),
            on("stairs-1", count=2, exit="west"),
            on("gallery", area=box(13, 5, 16, 8), count=6, exit="south"),
            on("gallery", area=box(9.5, 8.5, 10.5, 9.5), count=1),
        ],
        "sources": [on("ground", area=box(1, 3, 3, 5), count=12, rate=2, in_groups=0.5)],
    },
    # The sort's scan takes several tiles, and the launches narrow as the crowd leaves.
    "field": {
        "geometry": {"walkable": box(0, 0, 50, 45)},
        "exits": [{"shape": [[0, 0], [0, 45]]}],
        "crowds": [{"area": box(0, 0, 4, 45), "count": 540, "in_groups": 0.6}],
    },
    "room": {
        "geometry": {"walkable": box(0, 0, 8, 6)},
        "exits": [{"shape": [[8, 2.4], [8, 3.6]]}],
        "crowds": [{"count": 60, "in_groups": 0.5}],
    },
}
# Queues at a narrow door, a door with someone in it, and people who avoid things or are wide.
SCENES["choices"] = {
    "geometry": {
        "walkable": box(0, 0, 14, 10),
        "obstacles": [
            box(8, y, 8.2, to) for y, to in [(0, 1), (1.7, 4), (4.4, 6), (6.8, 8), (9.5, 10)]
        ],
    },
    "exits": [{"name": "east", "shape": [[14, 1], [14, 3]]}, {"shape": [[14, 8], [14, 9]]}],
    "doors": [{"name": "wide", "shape": [[8.1, 8], [8.1, 9.5]]}],
    "crowds": [
        {"people": {"id": ["stands"], "x": [8.1], "y": [6.4], "delay": [60]}},
        {"area": box(3, 0, 8, 3), "count": 45, "in_groups": 0.6, "exit": "east"},
        {"area": box(4, 5, 7, 7), "count": 8, "in_groups": 0.5, "avoid": ["wide"]},
        {"area": box(1, 0, 4, 5), "count": 12, "route": "shortest", "exit": "quickest"},
        {"people": {"id": ["wide"], "x": [7], "y": [4.2], "radius": [0.3]}},
    ],
    "model": {"making_room": 0, "squeeze": 0},
}
# Streams that meet and cross among people who stand, in a hall and in a narrow passage.
SCENES["streams"] = {
    "geometry": {"walkable": box(0, 0, 12, 8) | box(12, 3.7, 14, 4.3) | box(14, 2, 17, 6)},
    "exits": [
        {"name": "west", "shape": [[0, 3], [0, 5]]},
        {"name": "east", "shape": [[17, 2], [17, 6]]},
        {"name": "north", "shape": [[5, 8], [6, 8]]},
    ],
    "crowds": [
        {"area": box(0, 1, 4, 7), "count": 25, "in_groups": 0.7, "exit": "east"},
        {"area": box(14, 2, 17, 6), "count": 15, "exit": "west"},
        {"area": box(8, 0, 12, 8), "count": 25, "in_groups": 0.5, "exit": "west"},
        {"area": box(4, 0, 8, 2), "count": 20, "exit": "north"},
        {"area": box(4, 2, 8, 8), "count": 12, "delay": {"uniform": [10, 45]}},
    ],
}
SCENES["design"] = SCENES["everything"] | {"model": {"preset": "design"}}
# Several times as many neighbours as the CPU lists at once, some of them behind a wall.
SCENES["far-reaching"] = {
    "geometry": {"walkable": box(0, 0, 9, 8), "obstacles": [box(4, 2, 4.1, 5)]},
    "exits": [{"shape": [[9, 3], [9, 5]]}],
    "crowds": [{"count": 250, "in_groups": 0.5}],
    "model": {"range": 4, "repulsion": 20, "repulsion_length": 1},
}
SCENES["helbing"] = SCENES["room"] | {"model": {"preset": "helbing"}}


@functools.cache
def prepared(name):
    scene = build_scene(SCENES[name])
    return scene, Navigation(scene)


def start(name, device, seed=0):
    scene, navigation = prepared(name)
    people = populate(scene, seed)
    return Engine(
        scene, people, find_groups(people, scene.grouping, None), seed, device, navigation
    )


def bits(engine):
    return {name: array.tobytes() for name, array in engine.save().items()}


class Lockstep(CpuStepper):
    """A CPU stepper that has CUDA take each step too, from the same state, and notes differences.

    It also notes what the run has exercised: each array's `peaks`, the `floors` that were walked
    on, and the gates at which a max_flow `held` people back.
    """

    def __init__(self, world, device):
        super().__init__(world)
        self.twin = CudaStepper(world, device)
        self.differences = collections.defaultdict(dict)  # by step and field: their sizes
        self.peaks = collections.defaultdict(float)
        self.floors, self.held = set(), set()

    def pairs(self, step):
        worlds = [each.worlds[view_at(self.worlds[0].schedule, step)] for each in (self, self.twin)]
        ours, theirs = (
            changing(w) | {"first": w.scratch.first_waiting, "next": w.scratch.next_waiting}
            for w in worlds
        )
        return [(name, ours[name], theirs[name]) for name in ours]

    def compare(self, step):
        world = self.worlds[view_at(self.worlds[0].schedule, step)]
        live = world.sorting.slots[0]
        for name, ours, theirs in self.pairs(step)[:-2]:  # a gate's list may be in any order
            count = live if is_by_slot(name) else None
            found, tolerance = self.twin.read(theirs, count), 1e-4 * (ours.dtype.kind == "f")
            relative = 1e-6 * name.startswith(("costs", "traffic.served"))  # they reach 1e4 s
            wrong = ~np.isclose(found, ours[:count], relative, tolerance, equal_nan=True)
            if wrong.any():
                self.differences[step][name] = abs(found[wrong] - ours[:count][wrong].astype(float))
            self.peaks[name] = max(self.peaks[name], ours[:count].max(initial=0))
        self.floors |= set(world.body.floor[:live].tolist())
        self.held |= set(np.flatnonzero(world.gates.credit < 1).tolist())

    def launch(self, launches, step, slots):
        self.twin.launch(launches, step, slots)
        super().launch(launches, step, slots)
        self.compare(step)

    def advance(self, first, steps, slots):
        for step in range(first, first + steps):
            for _, ours, theirs in self.pairs(step):
                self.twin.write(theirs, ours)
            self.twin.advance(step, 1, slots)
            super().advance(step, 1, slots)
            self.compare(step + 1)


def is_a_tipped_threshold(fields):
    """Whether one step's differences could come from rounding that tipped who leads whom.

    That happens about once in a million pairs. It changes the desired velocity of those two people,
    and so their motion by one step's drive at most.
    """
    return all(
        len(sizes) <= 2 and sizes.max() <= TIPPED.get(name, 0) for name, sizes in fields.items()
    )


@pytest.fixture
def assert_twins_agree(device, monkeypatch):
    """A function that runs a scene in `Lockstep`, and asserts that the back ends agree."""

    def assert_twins_agree(name, steps):
        monkeypatch.setattr("gpucrowd.engine.engine.make_stepper", Lockstep)
        engine = start(name, device)
        engine.advance(steps)
        differences = dict(engine._stepper.differences)
        assert len(differences) <= 1 and all(map(is_a_tipped_threshold, differences.values())), (
            differences
        )
        return engine

    return assert_twins_agree


def test_each_step_matches_the_cpu_with_every_feature_at_work(assert_twins_agree):
    engine = assert_twins_agree("everything", 400)
    outcome, seen = engine.outcome(), engine._stepper
    assert seen.floors == set(range(5))
    assert seen.held == {0, 3, 4}  # the two exits and the door that have a max_flow
    assert {0, 1, 3} <= set(outcome.exit[np.isfinite(outcome.exit_time)])
    assert np.isfinite(outcome.line_time).any(axis=1).all()
    assert min(outcome.entry_time.max(), outcome.waiting_time.max(), outcome.separation.max()) > 1


def test_each_step_matches_the_cpu_while_people_choose_their_ways(assert_twins_agree):
    engine = assert_twins_agree("choices", 400)
    assert engine._world.kinds.total >= 3
    assert engine._stepper.peaks["traffic.blocked"] > 2
    assert engine.outcome().passages[2] > 2  # the wide door, which is nobody's shortest way


def test_each_step_matches_the_cpu_where_streams_meet_and_companions_wait(assert_twins_agree):
    peaks = assert_twins_agree("streams", 400)._stepper.peaks
    at_work = ("body.veer", "body.haste", "body.lag", "body.strain", "mind.waited")
    assert min(peaks[name] for name in at_work) > 0.3


def test_each_step_matches_the_cpu_with_very_many_neighbours(assert_twins_agree):
    frame = assert_twins_agree("far-reaching", 6).frame()
    neighbours = (np.hypot(frame.x - frame.x[:, None], frame.y - frame.y[:, None]) < 4).sum(axis=1)
    assert neighbours.min() < LISTED and neighbours.max() > 2 * LISTED


def test_each_step_matches_the_cpu_with_the_design_preset(assert_twins_agree):
    assert_twins_agree("design", 200)


@pytest.mark.parametrize(
    ("field", "error", "slots"),
    [("vx", 0.6, 1), ("vx", 0.01, 3), ("x", np.nan, 1), ("ex", 0.01, 1)],
)
def test_the_comparison_of_the_twins_catches_one_wrong_step(
    assert_twins_agree, monkeypatch, field, error, slots
):
    compare = Lockstep.compare

    def spoiled(self, step):
        _, ours, theirs = next(each for each in self.pairs(step) if each[0] == f"now.{field}")
        if step == 3:
            self.twin.write(theirs, ours[:slots] + np.float32(error))
        compare(self, step)

    monkeypatch.setattr(Lockstep, "compare", spoiled)
    with pytest.raises(AssertionError, match=f"now.{field}"):
        assert_twins_agree("room", 5)


def test_each_step_matches_the_cpu_with_the_models_additions_off(assert_twins_agree):
    assert_twins_agree("helbing", 100)


def test_each_step_matches_the_cpu_over_several_tiles_until_nobody_is_left(assert_twins_agree):
    engine = assert_twins_agree("field", 1000)
    assert engine._world.sorting.bins > cuda.TILE
    assert engine.evacuated == 540 > 4 * cuda.THREADS


@pytest.mark.parametrize("size", [3, cuda.TILE, cuda.TILE + 1, cuda.TILE + 2, 1_100_000])
def test_the_scan_is_a_running_sum_and_clears_its_counts(device, size):
    """The run is made by hand, with only the fields that the two scan kernels read."""
    given = np.random.default_rng(size).integers(0, 9, size, np.int32)
    tiles, kernels = -(-size // cuda.TILE), device.compile(cuda.SOURCE)
    counts = cuda.Counts(device.upload(given), device.empty(tiles, np.int32))
    start, slots = device.empty(size, np.int32), device.empty(1, np.int32)
    run = np.zeros(1, struct_type(cuda.GpuRun))
    run["counts"] = (counts.bin.ptr, counts.tile.ptr)
    sorting = run["world"]["sorting"]
    sorting["bins"], sorting["start"], sorting["slots"] = size - 2, start.ptr, slots.ptr
    # The clock leaves one step to go, so that the row is not idle.
    clocks = np.int32(np.arange(cuda.CLOCK) == cuda.CLOCK_LAST)
    given_to = device.upload(run), cuda.Moment(device.upload(clocks), 0, 0, 0, 0)
    for name in ("sum_tiles", "scan_tiles"):  # with blocks in excess, as beside a larger plan
        device.launch(kernels[name], tiles + 2, cuda.SCAN_THREADS, *given_to)
    np.testing.assert_array_equal(device.download(start), np.cumsum(given) - given)
    assert device.download(slots) == given[:-2].sum()
    assert not device.download(counts.bin).any()


@pytest.mark.parametrize(
    ("name", "steps"), [("everything", 200), ("choices", 200), ("streams", 200), ("field", 40)]
)
def test_the_order_of_threads_changes_no_bit(name, steps):
    engines = [start(name, emulated_device(s)) for s in ("ascending", "descending", "shuffled")]
    for engine in engines:
        engine.advance(steps)
    assert bits(engines[0]) == bits(engines[1]) == bits(engines[2])


def test_splitting_the_steps_changes_no_bit_and_keeps_few_graphs(device, monkeypatch):
    whole, split = start("everything", device), start("everything", device)
    whole.advance(200)
    monkeypatch.setattr(rows, "MAX_GRAPHS", 8)
    for cut in [*np.sort(np.random.default_rng(0).integers(0, 200, 70)).tolist(), 200]:
        split.advance(cut - split.steps)
    assert bits(split) == bits(whole)
    assert len(split._stepper._rows._graphs) == 8


def test_one_call_may_span_updates_and_neither_waits_nor_records_twice(device, monkeypatch):
    whole, engine = start("room", device), start("room", device)
    whole.advance(12 * int(whole.schedule.update) + 3)
    with monkeypatch.context() as patch:
        for waits in ("synchronize", "download", "empty"):  # calling one now fails
            patch.delattr(type(device), waits)
        engine._stepper.advance(0, whole.steps, 60)
    engine.steps = whole.steps
    engine.settle()
    for ours, theirs in zip(engine.frame(), whole.frame(), strict=True):
        np.testing.assert_array_equal(ours, theirs)
    assert len(engine._stepper._rows._graphs) == 2  # a cycle, and the rest


@pytest.mark.parametrize("cut", [1, 40, 93, 146])
def test_a_restored_engine_goes_on_to_the_same_bits(device, cut):
    first, second = start("everything", device), start("everything", device)
    first.advance(cut)
    second.restore(first.save())
    first.advance(30)
    second.advance(30)
    assert bits(second) == bits(first)


def test_whole_runs_agree_with_the_cpu_by_statistics(device):
    def measures(backend, seed):
        engine = start("room", backend, seed)
        engine.advance(10_000)
        assert engine.evacuated == 60
        outcome = engine.outcome()
        return outcome.exit_time.mean(), outcome.exit_time.max(), outcome.density.peak.max()

    cpu, gpu = ([measures(backend, seed) for seed in range(8)] for backend in (None, device))
    np.testing.assert_allclose(np.mean(gpu, axis=0), np.mean(cpu, axis=0), rtol=0.05)


def test_a_world_too_large_for_the_gpu_is_refused_with_what_it_needs():
    small = emulated_device(memory=100_000)
    with pytest.raises(GpucrowdError, match=r"^540 people .* has 0\.1 MB free") as refusal:
        start("field", small)
    assert small.free_memory() == 100_000

    need = float(re.search(r"need ([\d.]+) MB", str(refusal.value))[1])
    enough = emulated_device(memory=round(1e6 * need) + 60_000)
    engine = start("field", enough)
    engine.advance(1)
    assert enough.free_memory() < 120_000
