"""Lets people look ahead in each update, for other streams and for those who stand.

Here the people in view are first picked out WIDTH at a time. The twin of kernels/foresight.cu.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32 as f32

from gpucrowd.engine.constants import (
    COURSE_WIDTH,
    CROSSING,
    OFF_COURSE,
    OWN_WEIGHT,
    ROOM_TO_VEER,
    STREAM_WIDTH,
    TINY,
    WIDEST_VEER,
)
from gpucrowd.engine.cpu.forces import sat
from gpucrowd.engine.cpu.memory import lowest_bit
from gpucrowd.engine.cpu.packed import CpuWorld
from gpucrowd.engine.cpu.sight import in_sight
from gpucrowd.engine.cpu.simd import (
    WIDTH,
    Mask,
    Vec,
    any_of,
    bits,
    fabs,
    first,
    fmax,
    load,
    sqrt,
)
from gpucrowd.engine.state import Parameters
from gpucrowd.jit import i64, inline
from gpucrowd.navigation.lookup import cell_at, in_cells
from gpucrowd.navigation.records import BINS


class Window(NamedTuple):
    """The cells round the half disc ahead of someone, with both ends included."""

    left: int
    bottom: int
    right: int
    top: int


class Outlook(NamedTuple):
    """Sums over those in view. Each counts less with their distance."""

    avoiding: f32  # the urge to leave a collision course, to the left
    leftward: f32  # how many cross to the left
    against: f32  # how many come the other way
    along: f32  # and how many are of one's own stream


@inline
def is_of_region(w: CpuWorld, way: int, theirs: Vec) -> Mask:
    """Whether the way `theirs` leads out of the same region as `way`."""
    region = w.ways.region[way]
    return (theirs >= w.regions.way_start[region]) & (theirs < w.regions.way_start[region + 1])


@inline
def is_parting(w: CpuWorld, way: int, theirs: Vec) -> Mask:
    """Whether `theirs` is another way out of the same region, or `way` from its other side."""
    back = (theirs >= 0) & (theirs == w.ways.back[way])
    return back | (is_of_region(w, way, theirs) & (theirs != way))


@inline
def is_off_course(w: CpuWorld, i: int, j: int) -> Mask:
    """Whether two people's courses differ enough for them to be of different streams.

    Those who make for one gap have one course, wherever they go after it.
    """
    x, y = w.body.course_x, w.body.course_y
    return load(x, j) * x[i] + load(y, j) * y[i] < OFF_COURSE


@inline
def must_look_ahead(w: CpuWorld, i: int, step: int) -> bool:
    """Whether someone has room to veer, and may have anybody to look out for."""
    way = w.body.way[i]
    if way < 0 or w.body.beyond[i] > 0 or w.body.free[i] == 0 or w.model.foresight == 0:
        return False
    region = w.ways.region[way]
    seen = w.traffic.mixed[region] == step or w.traffic.standing[region] == step
    return bool(seen and w.regions.breadth[region] >= ROOM_TO_VEER)


@inline
def window_of(w: CpuWorld, i: int) -> Window:
    x, y, ex, ey, far = w.now.x[i], w.now.y[i], w.now.ex[i], w.now.ey[i], w.model.foresight
    west, east = f32(1) if ex < 0 else fabs(ey), f32(1) if ex > 0 else fabs(ey)
    south, north = f32(1) if ey < 0 else fabs(ex), f32(1) if ey > 0 else fabs(ex)
    left, bottom = in_cells(w.grid, x - far * west, y - far * south)
    right, top = in_cells(w.grid, x + far * east, y + far * north)
    span, at = w.grid.floor_span, 4 * i64(w.body.floor[i])
    return Window(
        max(i64(left), i64(span[at])),
        max(i64(bottom), i64(span[at + 1])),
        min(i64(right), i64(span[at + 2])),
        min(i64(top), i64(span[at + 3])),
    )


@inline
def slots_in(w: CpuWorld, floor: int, window: Window, row: int) -> tuple[int, int]:
    """The slots in one row of a window. They are one range, as the row's cells are consecutive."""
    left, right, begin, last = window.left, window.right, i64(-1), i64(-1)
    while begin < 0 and left <= right:
        begin, left = i64(cell_at(w.grid, floor, np.uint32(left), np.uint32(row))), left + 1
    if begin < 0:
        return i64(0), i64(0)
    while last < 0:
        last, right = i64(cell_at(w.grid, floor, np.uint32(right), np.uint32(row))), right - 1
    return i64(w.sorting.start[begin * BINS]), i64(w.sorting.start[(last + 1) * BINS])


@inline
def bump(x: f32) -> f32:
    return fmax(f32(1) - x * x, 0) ** 2


@inline
def urge_to_avoid(p: Parameters, ahead: f32, aside: f32, facing: f32, leftward: f32) -> f32:
    """The urge to veer left, from someone whom one would pass closely if both went at one speed."""
    inverse = f32(1) / sqrt((f32(1) - facing) ** 2 + leftward**2 + TINY)
    forward, left = (f32(1) - facing) * inverse, -leftward * inverse
    if ahead * forward + aside * left <= 0:
        return f32(0)
    miss = aside * forward - ahead * left
    return -forward * bump(miss / COURSE_WIDTH) * sat(f32(20) * (miss + p.keep_right))


@inline
def add_to_outlook(w: CpuWorld, so_far: Outlook, i: int, j: int, own: bool, step: int) -> Outlook:
    """Adds slot j to slot i's outlook, if they are in sight. `own` says that j is of i's stream."""
    now, (avoiding, crossers, against, along) = w.now, so_far
    dx, dy, ex, ey = now.x[j] - now.x[i], now.y[j] - now.y[i], now.ex[i], now.ey[i]
    distance, aside = sqrt(dx * dx + dy * dy), dy * ex - dx * ey
    if not in_sight(w, i, j, distance, step):
        return so_far
    weight = f32(1) - distance / w.model.foresight
    if own:
        return Outlook(avoiding, crossers, against, along + weight)
    facing, leftward = now.ex[j] * ex + now.ey[j] * ey, now.ey[j] * ex - now.ex[j] * ey
    return Outlook(
        avoiding + weight * urge_to_avoid(w.model, dx * ex + dy * ey, aside, facing, leftward),
        crossers + weight * leftward * bump(aside / STREAM_WIDTH),
        against + weight * fmax(-facing, 0),
        along,
    )


@inline
def look_ahead(w: CpuWorld, i: int, step: int) -> None:
    """Sets slot i's veer and haste.

    A first pass sums over other streams and those who stand. A second sums over their own stream,
    and is needed only if oncomers may outnumber that.
    """
    p, now, way, window = w.model, w.now, w.body.way[i], window_of(w, i)
    x, y, ex, ey = now.x[i], now.y[i], now.ex[i], now.ey[i]
    outlook = Outlook(f32(0), f32(0), f32(0), f32(0))
    for own in (False, True):
        for row in range(window.bottom, window.top + 1):
            begin, end = slots_in(w, w.body.floor[i], window, row)
            for j in range(begin, end, WIDTH):
                their_ex, their_ey = load(now.ex, j), load(now.ey, j)
                askew = their_ex * ex + their_ey * ey < CROSSING
                if not (own or any_of(askew)):
                    continue
                dx, dy = load(now.x, j) - x, load(now.y, j) - y
                seen = first(end - j) & (dx * ex + dy * ey > 0) & (load(w.body.beyond, j) <= 0)
                seen = seen & (dx * dx + dy * dy < p.foresight * p.foresight)
                if not any_of(seen):
                    continue
                walks, theirs = (their_ex != 0) | (their_ey != 0), load(w.body.way, j)
                others = askew & is_parting(w, way, theirs) & is_off_course(w, i, j)
                if own:
                    found = bits(seen & walks & ~others)
                else:
                    in_the_way = is_of_region(w, way, theirs) & (
                        fabs(dy * ex - dx * ey) < COURSE_WIDTH
                    )
                    found = bits(seen & ((walks & others) | (~walks & in_the_way)))
                while found:
                    outlook = add_to_outlook(w, outlook, i, j + i64(lowest_bit(found)), own, step)
                    found &= found - 1
        if outlook.against <= OWN_WEIGHT:
            break
    avoiding, leftward, against, along = outlook
    veer = p.veering * avoiding - p.cutting_behind * leftward / (f32(1) + f32(0.5) * fabs(leftward))
    w.body.veer[i] = WIDEST_VEER * sat(veer / WIDEST_VEER)
    along += OWN_WEIGHT
    w.body.haste[i] += p.insistence * fmax(against - along, 0) / (against + along)
