"""Steers people straight to a *spot*: their place in a queue's line, or where they will stay.

The twin of kernels/spots.cuh.
"""

import numpy as np
from numpy import float32 as f32

from gpucrowd.engine.constants import (
    AT_THE_SPOT,
    CORNERED,
    COUNTS,
    GUESTS,
    IN_LINE,
    IN_VIEW,
    KEEPING_PLACE,
    LEAST_SLACK,
    QUEUE_GAP,
    QUEUING,
    SLACK_SHARE,
    STAYERS,
    THROUGH,
    TINY,
    ZONE_SLACK,
)
from gpucrowd.engine.cpu.activity import part_of
from gpucrowd.engine.cpu.approach import distance_to
from gpucrowd.engine.cpu.escalators import free_speed
from gpucrowd.engine.cpu.service import holding_distance
from gpucrowd.engine.cpu.simd import fabs, fmax, fmin, sqrt
from gpucrowd.engine.cpu.walls import is_solid
from gpucrowd.engine.state import World
from gpucrowd.jit import inline, subroutine
from gpucrowd.navigation.lookup import Path, cell_of, crosses, pace_at
from gpucrowd.navigation.records import ARRIVED, QUEUE_PITCH, SEAM


@subroutine
def is_clear(w: World, i: int, ex: f32, ey: f32, length: f32, step: int) -> bool:
    """Whether slot i can walk `length` metres along e on their floor, and brush no corner."""
    grid, segments, x, y = w.grid, w.segments, w.now.x[i], w.now.y[i]
    pieces, room = np.int32(length / (w.model.range - f32(0.4))) + 1, f32(0.8) * w.body.radius[i]
    stride = length / f32(pieces)
    for piece in range(pieces):
        from_x, from_y = x + ex * stride * f32(piece), y + ey * stride * f32(piece)
        cell = cell_of(grid, w.body.floor[i], from_x, from_y)
        if cell < 0 or not grid.on_floor[cell]:
            return False
        for entry in range(grid.segment_start[cell], grid.segment_start[cell + 1]):
            s = grid.segment[entry]
            if segments.kind[s] != SEAM and not is_solid(w, s, i, step):
                continue
            dx, dy = segments.ax[s] - x, segments.ay[s] - y
            if 0 < dx * ex + dy * ey < length and fabs(dy * ex - dx * ey) < room:
                return False
            if crosses(segments, s, from_x, from_y, from_x + ex * stride, from_y + ey * stride):
                return False
    return True


@inline
def walk_to(w: World, i: int, ex: f32, ey: f32, length: f32, step: int) -> None:
    """Heads slot i along e, for a spot `length` metres away. They slow down as they get near."""
    body, x, y = w.body, w.now.x[i], w.now.y[i]
    w.next.ex[i] = body.course_x[i] = ex
    w.next.ey[i] = body.course_y[i] = ey
    free, slack = free_speed(w, i, ex, ey, step), fmax(SLACK_SHARE * length, f32(0.5) * LEAST_SLACK)
    if w.zones.total > 0:
        free *= pace_at(w.zones, cell_of(w.grid, body.floor[i], x, y), x, y)
        slack = fmin(slack, f32(4) * ZONE_SLACK)
    body.free[i], body.slack[i] = fmin(free, f32(0.4) + f32(1.5) * length), slack


@inline
def stand_at(w: World, i: int, x: f32, y: f32, yielding: f32, step: int) -> None:
    """Makes slot i stand, with their home at (x, y), until the next update has them steer again."""
    agents, person = w.agents, w.body.person[i]
    w.next.ex[i] = w.next.ey[i] = w.body.free[i] = 0
    w.body.slack[i], agents.yielding[person] = LEAST_SLACK, yielding
    agents.home_x[person], agents.home_y[person] = x, y
    agents.home_until[person] = f32(step) * w.model.dt + f32(2) * w.tally.interval


@inline
def keep_in_line(w: World, i: int, path: Path, step: int) -> bool:
    """Steers someone who queues to their spot on the line.

    Returns False if they follow the path. Those with no spot on the line, or none in view, wait
    where they are once they are near.
    """
    activity, points, person, x, y = w.activity, w.points, w.body.person[i], w.now.x[i], w.now.y[i]
    point, along = activity.point[person], activity.along[person]
    if along == 0:
        return False
    line, share = 2 * point + activity.side[person], along / f32(QUEUE_PITCH)
    at, stands = points.line_start[line] + np.int32(share), w.now.ex[i] == 0 and w.now.ey[i] == 0
    if at + 1 < points.line_start[line + 1] and points.floor[point] == w.body.floor[i]:
        share -= f32(np.int32(share))
        to_x = points.line_x[at] + share * (points.line_x[at + 1] - points.line_x[at])
        to_y = points.line_y[at] + share * (points.line_y[at + 1] - points.line_y[at])
        length = fmax(sqrt((to_x - x) ** 2 + (to_y - y) ** 2), TINY)
        if length < (f32(2) * IN_LINE if stands else IN_LINE):
            stand_at(w, i, to_x, to_y, KEEPING_PLACE, step)
            return True
        if is_clear(w, i, (to_x - x) / length, (to_y - y) / length, length, step):
            walk_to(w, i, (to_x - x) / length, (to_y - y) / length, length, step)
            return True
    breadth = w.regions.breadth[w.ways.region[w.body.way[i]]]
    near = holding_distance(activity.rank[person], along, breadth) + (IN_LINE if stands else f32(0))
    if distance_to(w, i, point, path.length) > near:
        return False
    stand_at(w, i, x, y, f32(1), step)
    return True


@inline
def is_kept_out(w: World, i: int, path: Path) -> bool:
    """Whether slot i must wait outside a full place.

    Such people stand about it, and do not press in.
    """
    area, way = w.journeys.area[w.activity.leg[w.body.person[i]]], w.body.way[i]
    if area >= w.journeys.places or way != part_of(w, i):
        return False
    waiting = w.activity.guests[COUNTS * area + GUESTS] - w.journeys.capacity[area]
    full = w.activity.guests[COUNTS * area + STAYERS] >= w.journeys.capacity[area]
    return bool(full and QUEUE_GAP < path.length < f32(0.5) * sqrt(f32(max(waiting, 4))))


@subroutine
def divert(w: World, i: int, path: Path, step: int) -> bool:
    """Steers slot i if they queue or are near their spot. Returns False if they follow the path."""
    person, x, y, part = w.body.person[i], w.now.x[i], w.now.y[i], part_of(w, i)
    within = path.bend == ARRIVED and w.ways.area[w.body.way[i]] >= 0
    w.body.remaining[i] = path.length
    if w.activity.doing[person] == QUEUING:
        return keep_in_line(w, i, path, step)
    if part < 0:
        touches = w.ways.area[w.body.way[i]] >= 0 and path.length < w.body.radius[i]
        within |= touches and w.body.strain[i] > 0  # they can get no further
        if within:
            w.activity.doing[person] = THROUGH  # a waypoint
        return within
    leg = w.activity.leg[person]
    dx, dy = w.journeys.x[leg] - x, w.journeys.y[leg] - y
    length = fmax(sqrt(dx * dx + dy * dy), TINY)
    in_view = length < IN_VIEW and w.regions.floor[w.ways.region[part]] == w.body.floor[i]
    # The nearest point of their part may lie in a corner that is too tight for them. So at a
    # standstill they try the straight line and the path by turns.
    cornered = w.body.way[i] == part and w.body.strain[i] > CORNERED
    cornered &= step // w.schedule.cycle % 4 < 2
    if is_kept_out(w, i, path) or (within and length < f32(0.5) * AT_THE_SPOT):
        stand_at(w, i, x, y, f32(1), step)
    elif within or cornered or (in_view and is_clear(w, i, dx / length, dy / length, length, step)):
        walk_to(w, i, dx / length, dy / length, length, step)
    else:
        return False
    return True
