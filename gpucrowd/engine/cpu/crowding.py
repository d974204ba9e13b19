"""Measures the density at a patch's probes, with a probe in each SIMD lane.

navigation/probes.py defines density. The twin of kernels/crowding.cuh.
"""

import numpy as np
from numpy import float32 as f32

from gpucrowd.engine.constants import (
    CONGESTED_DENSITY,
    DENSITY_TIME,
    DENSITY_UPDATES,
    GRADES,
    JOINT,
)
from gpucrowd.engine.cpu.counting import is_waiting
from gpucrowd.engine.cpu.escalators import is_running
from gpucrowd.engine.cpu.simd import (
    WIDTH,
    Vec,
    any_of,
    broadcast,
    fabs,
    fmax,
    load,
    select,
    store,
)
from gpucrowd.engine.state import World
from gpucrowd.jit import i64, inline
from gpucrowd.navigation.lookup import along_and_side
from gpucrowd.navigation.records import (
    DENSITY_RADIUS,
    FRUIN_QUEUE,
    FRUIN_WALKWAY,
    PATCH,
    PATCH_SIDE,
)


@inline
def is_deserted(w: World, patch: int) -> bool:
    probes, start = w.probes, w.sorting.start
    for row in range(probes.row_start[patch], probes.row_start[patch + 1]):
        if start[probes.first_bin[row]] < start[probes.end_bin[row]]:
            return False
    return True


@inline
def weight_of(w: World, patch: int, x: Vec, y: Vec, j: int) -> Vec:
    """What the person in slot j adds to the density at these probes. It is 0 behind a wall."""
    segments, dx, dy = w.segments, x - w.now.x[j], y - w.now.y[j]
    near = fmax(1 - (dx * dx + dy * dy) * f32(1 / DENSITY_RADIUS**2), 0)
    first, end = w.probes.wall_start[patch], w.probes.wall_start[patch + 1]
    for entry in range(first, end if first < end and any_of(near > 0) else first):
        s = w.probes.wall[entry]
        along, side = along_and_side(segments, s, w.now.x[j], w.now.y[j])
        if side < 0:
            rise = dy * segments.ux[s] - dx * segments.uy[s]
            at = along * rise - (dx * segments.ux[s] + dy * segments.uy[s]) * side  # times `rise`
            through = (at >= -JOINT * rise) & (at <= (segments.length[s] + JOINT) * rise)
            near = select(through & (rise > -side), 0, near)
    return near * near


@inline
def grade(w: World, patch: int, j: int, step: int) -> None:
    """Counts slot j at their level of service, if they are under way in this patch.

    Those who wait on a walkway or ride an escalator are graded on the scale for queues.
    """
    probes = w.probes
    u = (w.now.x[j] - probes.west[patch]) * probes.per_metre
    v = (w.now.y[j] - probes.south[patch]) * probes.per_metre
    if (u < 0) | (u >= PATCH_SIDE) | (v < 0) | (v >= PATCH_SIDE):
        return
    waiting = is_waiting(w, j, step)
    if w.body.free[j] == 0 and not waiting:
        return
    density = w.crowding.density[patch * PATCH + np.int32(v) * PATCH_SIDE + np.int32(u)]
    walkway = probes.scale[patch] == FRUIN_WALKWAY
    queuing = waiting if walkway else is_running(w, i64(w.body.floor[j]), step)
    bounds, at = (GRADES - 1) * (FRUIN_QUEUE if queuing else probes.scale[patch]), 0
    for bound in range(bounds, bounds + GRADES - 1):
        at += density > probes.bound[bound]
    w.crowding.seen[(2 * patch + queuing) * GRADES + at] += DENSITY_UPDATES * w.schedule.update


@inline
def share_congested(before: Vec, after: Vec) -> Vec:
    """The congested share of the time between two measurements, if density changes linearly."""
    excess, change = fmax(fmax(before, after) - CONGESTED_DENSITY, 0), fabs(after - before)
    return select(excess > change, 1, excess / fmax(change, 1e-9))


@inline
def measure_patch(w: World, patch: int, step: int) -> None:
    """Updates the smoothed density, its peak and the congested time at a patch's probes.

    A patch with nobody near is skipped, and the decay that it missed is applied when someone comes.
    """
    probes, crowding, period = w.probes, w.crowding, DENSITY_UPDATES * w.schedule.update
    if not crowding.dense[patch] and is_deserted(w, patch):
        return
    interval = f32(DENSITY_UPDATES) * w.tally.interval
    weight = f32(1) - np.exp(-interval / f32(DENSITY_TIME)) if step > 0 else f32(1)
    missed = (step - crowding.looked[patch]) // period - 1
    if missed > 0:
        kept = np.exp(f32(-min(missed, 64)) * interval / f32(DENSITY_TIME))
        for base in range(patch * PATCH, (patch + 1) * PATCH, WIDTH):
            store(crowding.density, base, load(crowding.density, base) * kept)
    dense = False
    for base in range(patch * PATCH, (patch + 1) * PATCH, WIDTH):
        x, y, people = load(probes.x, base), load(probes.y, base), broadcast(0)
        for row in range(probes.row_start[patch], probes.row_start[patch + 1]):
            first, end = (
                w.sorting.start[probes.first_bin[row]],
                w.sorting.start[probes.end_bin[row]],
            )
            for j in range(first, end):
                if w.body.beyond[j] == 0:
                    people += weight_of(w, patch, x, y, j)
                    if base == patch * PATCH and step > 0:
                        grade(w, patch, j, step)
        before = load(crowding.density, base)
        density = before + weight * (people * load(probes.per_area, base) - before)
        store(crowding.density, base, select(density > 1e-6, density, 0))
        store(crowding.peak, base, fmax(load(crowding.peak, base), density))
        if step > 0 and any_of(fmax(before, density) > CONGESTED_DENSITY):
            added = interval * share_congested(before, density)
            store(crowding.congested_time, base, load(crowding.congested_time, base) + added)
        dense |= any_of(density > CONGESTED_DENSITY)
    crowding.looked[patch], crowding.dense[patch] = step, dense
