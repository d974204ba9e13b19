"""A function for each phase of the schedule.

The work of a phase is cut into `pieces` equal pieces, and each call does the one numbered `piece`.
`world` is the address of the current view. The twin of kernels/phases.cu.
"""

from collections.abc import Callable

from gpucrowd.engine import schedule
from gpucrowd.engine.constants import COUNTS, DENSITY_UPDATES
from gpucrowd.engine.cpu import (
    choice,
    costs,
    counting,
    crowding,
    entry,
    foresight,
    gates,
    groups,
    journeys,
    lifts,
    observe,
    queues,
    service,
    sort,
)
from gpucrowd.engine.cpu.memory import struct_at
from gpucrowd.engine.cpu.packed import CpuWorld, pack_slots
from gpucrowd.engine.cpu.prefetch import steer_slots
from gpucrowd.engine.cpu.simd import WIDTH
from gpucrowd.engine.cpu.step import step_slots
from gpucrowd.jit import i64, inline

BLOCK = 64  # slots; a multiple of WIDTH, and of a cache line

# Patches are dealt to the pieces in turn, this many at a time, as a crowd may be all in one place.
_PATCHES = 64


@inline
def share(count: int, piece: int, pieces: int) -> range:
    return range(count * piece // pieces, count * (piece + 1) // pieces)


@inline
def slots(w: CpuWorld, piece: int, pieces: int) -> tuple[int, int]:
    """A share of the slots, in whole blocks."""
    blocks = share(-(-w.sorting.slots[0] // BLOCK), piece, pieces)
    return blocks.start * BLOCK, min(blocks.stop * BLOCK, w.sorting.slots[0])


def find_bins(world: int, step: int, piece: int, pieces: int) -> None:
    w = struct_at(CpuWorld, world)
    begin, end = slots(w, piece, pieces)
    sort.find_bins(w, begin, end)


def find_places(world: int, step: int, piece: int, pieces: int) -> None:
    sort.find_places(struct_at(CpuWorld, world), piece, pieces)


def reorder(world: int, step: int, piece: int, pieces: int) -> None:
    w = struct_at(CpuWorld, world)
    begin, end = slots(w, piece, pieces)
    sort.reorder(w, begin, end)


def observe_all(world: int, step: int, piece: int, pieces: int) -> None:
    w = struct_at(CpuWorld, world)
    for i in share(w.sorting.slots[0], piece, pieces):
        observe.observe_slot(w, i, step)
    if step % (DENSITY_UPDATES * w.schedule.update) == 0:
        for first in range(piece * _PATCHES, w.probes.total, pieces * _PATCHES):
            for patch in range(first, min(first + _PATCHES, w.probes.total)):
                crowding.measure_patch(w, patch, step)


def serve(world: int, step: int, piece: int, pieces: int) -> None:
    w = struct_at(CpuWorld, world)
    for point in range(piece, w.points.total, pieces):
        service.serve(w, point, step)
    for k in share(COUNTS * w.journeys.places, piece, pieces):
        w.activity.guests[k], w.activity.counted[k] = w.activity.counted[k], 0


def move_cars(world: int, step: int, piece: int, pieces: int) -> None:
    w = struct_at(CpuWorld, world)
    for lift in range(w.lifts.total):
        lifts.move_car(w, lift, step)


def follow(world: int, step: int, piece: int, pieces: int) -> None:
    w = struct_at(CpuWorld, world)
    for i in share(w.sorting.slots[0], piece, pieces):
        journeys.follow_alone(w, i, step)
    for group in share(w.groups.total, piece, pieces):
        journeys.follow_together(w, group, step)


def assess(world: int, step: int, piece: int, pieces: int) -> None:
    w = struct_at(CpuWorld, world)
    for way in share(w.ways.total, piece, pieces):
        counting.count_passed(w, way, step)
        queues.assess(w, way, step)
    for opening in share(w.openings.total, piece, pieces):
        counting.sum_up_queue(w, opening, step)
    for group in share(w.groups.total, piece, pieces):
        groups.assign_roles(w, group, step)
        groups.wait_for_the_last(w, group, step)


def look_ahead_all(world: int, step: int, piece: int, pieces: int) -> None:
    w = struct_at(CpuWorld, world)
    for i in share(w.sorting.slots[0], piece, pieces):
        if foresight.must_look_ahead(w, i, step):
            foresight.look_ahead(w, i, step)


def time_links(world: int, step: int, piece: int, pieces: int) -> None:
    w = struct_at(CpuWorld, world)
    for way in share(w.ways.total if costs.is_stale(w, 1, step) else 0, piece, pieces):
        costs.time_links(w, way)


def spread_costs(world: int, step: int, piece: int, pieces: int) -> None:
    w = struct_at(CpuWorld, world)
    for block in range(piece, 2 * w.kinds.total * w.costs.stride // WIDTH, pieces):
        table, column = divmod(block * WIDTH, w.costs.stride)
        if (
            column < w.goals.total
            and costs.is_stale(w, table, step)
            and costs.is_block_due(w, i64(column), step)
        ):
            costs.spread_costs(w, block)


def find_best(world: int, step: int, piece: int, pieces: int) -> None:
    w = struct_at(CpuWorld, world)
    for table in range(2 * w.kinds.total):
        for row in share(w.ways.inner if costs.is_stale(w, table, step) else 0, piece, pieces):
            costs.find_best(w, table, row, step)


def choose(world: int, step: int, piece: int, pieces: int) -> None:
    w = struct_at(CpuWorld, world)
    for i in share(w.sorting.slots[0], piece, pieces):
        choice.choose_alone(w, i, step)
    for group in share(w.groups.total, piece, pieces):
        choice.choose_together(w, group, step)


def steer_all(world: int, step: int, piece: int, pieces: int) -> None:
    w = struct_at(CpuWorld, world)
    begin, end = slots(w, piece, pieces)
    steer_slots(w, begin, end, step)
    pack_slots(w, begin, end)


def step_all(world: int, step: int, piece: int, pieces: int) -> None:
    w = struct_at(CpuWorld, world)
    begin, end = slots(w, piece, pieces)
    step_slots(w, begin, end, step)


def meter(world: int, step: int, piece: int, pieces: int) -> None:
    w = struct_at(CpuWorld, world)
    for gate in range(w.gates.total):
        gates.meter_gate(w, gate, step)


def offer(world: int, step: int, piece: int, pieces: int) -> None:
    w = struct_at(CpuWorld, world)
    for candidate in share(w.sources.candidates, piece, pieces):
        entry.offer(w, candidate, step)


def enter(world: int, step: int, piece: int, pieces: int) -> None:
    w = struct_at(CpuWorld, world)
    for candidate in share(w.sources.candidates, piece, pieces):
        entry.enter(w, candidate, step)


def refill(world: int, step: int, piece: int, pieces: int) -> None:
    w = struct_at(CpuWorld, world)
    for source in range(w.sources.total):
        entry.refill(w, source)


def conclude(world: int, step: int, piece: int, pieces: int) -> None:
    entry.conclude(struct_at(CpuWorld, world), step)


FUNCTIONS: dict[int, Callable[[int, int, int, int], None]] = {
    schedule.FIND_BINS: find_bins,
    schedule.FIND_PLACES: find_places,
    schedule.REORDER: reorder,
    schedule.OBSERVE: observe_all,
    schedule.ASSESS: assess,
    schedule.LOOK_AHEAD: look_ahead_all,
    schedule.TIME_LINKS: time_links,
    schedule.SPREAD_COSTS: spread_costs,
    schedule.FIND_BEST: find_best,
    schedule.CHOOSE: choose,
    schedule.STEER: steer_all,
    schedule.STEP: step_all,
    schedule.METER: meter,
    schedule.OFFER: offer,
    schedule.ENTER: enter,
    schedule.REFILL: refill,
    schedule.CONCLUDE: conclude,
    schedule.SERVE: serve,
    schedule.MOVE_CARS: move_cars,
    schedule.FOLLOW: follow,
}
# The pieces for each thread, for the phases that differ from the usual. 0: one thread does it all.
PIECES = {schedule.FIND_PLACES: 1} | dict.fromkeys(
    (schedule.METER, schedule.REFILL, schedule.CONCLUDE, schedule.MOVE_CARS), 0
)
