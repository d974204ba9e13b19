"""Decides, in each update, whom the members of a group heed and who waits for the others.

The twin of kernels/groups.cu.
"""

import numpy as np
from numpy import float32 as f32

from gpucrowd.engine.constants import (
    CENTRE_MARGIN,
    CROWDED_OUT,
    FAR,
    FILE_LENGTH,
    REJOINED,
    RING_MEMBERS,
    WAITING_BREADTH,
    WAITING_CLEARANCE,
    WAITING_DENSITY,
)
from gpucrowd.engine.cpu.activity import are_at_same_stage, halt
from gpucrowd.engine.cpu.forces import clamp, density, nearness
from gpucrowd.engine.cpu.packed import CpuWorld
from gpucrowd.engine.cpu.sight import in_sight
from gpucrowd.engine.cpu.simd import fmax, fmin, sqrt
from gpucrowd.engine.cpu.walls import is_opaque
from gpucrowd.jit import i64, inline
from gpucrowd.navigation.lookup import along_and_side, cell_of, offset_from
from gpucrowd.navigation.records import BINS, WALKING_SPEED


@inline
def slot_of(w: CpuWorld, member: int) -> int:
    """The slot of an entry of `Membership.member`, or -1 if they have left or have yet to come."""
    person = w.groups.member[member]
    return w.agents.slot[person] if np.isnan(w.tally.exit_time[person]) else -1


@inline
def tie_to(w: CpuWorld, member: int, person: int) -> f32:
    """λ, a member's tie to that person, or else their strongest tie in the group."""
    groups = w.groups
    for entry in range(groups.tie_start[member], groups.tie_start[member + 1]):
        if groups.tie[entry] == person:
            return groups.strength[entry]
    return groups.strongest[member]


@inline
def assign_roles(w: CpuWorld, group: int, step: int) -> None:
    """Finds a group's centre, and whom each member heeds.

    Members heed the centre, unless they are lost. The centre heeds the furthest of them.
    """
    p, x, y, body = w.model, w.now.x, w.now.y, w.body
    begin, end = w.groups.member_start[group], w.groups.member_start[group + 1]
    anchor, size, sum_x, sum_y = -1, 0, f32(0), f32(0)
    for member in range(begin, end):
        i = slot_of(w, member)
        if i >= 0:
            anchor = i if anchor < 0 else anchor
            size, sum_x, sum_y = size + 1, sum_x + (x[i] - x[anchor]), sum_y + (y[i] - y[anchor])
    if size < 2:
        return

    centre, least = anchor, FAR
    for member in range(begin, end):
        i = slot_of(w, member)
        if i >= 0:
            dx, dy = x[i] - x[anchor] - sum_x / f32(size), y[i] - y[anchor] - sum_y / f32(size)
            distance = sqrt(dx * dx + dy * dy)
            if distance < least - CENTRE_MARGIN:
                centre, least = i, distance

    comfort, furthest = p.comfort_distance * sqrt(fmax(f32(size) - RING_MEMBERS, 1)), f32(0)
    body.pull[centre], body.comfort[centre] = 0, comfort
    for member in range(begin, end):
        i = slot_of(w, member)
        if i < 0 or i == centre:
            continue
        person, distance = body.person[i], sqrt((x[i] - x[centre]) ** 2 + (y[i] - y[centre]) ** 2)
        w.tally.separation[person] = fmax(w.tally.separation[person], distance)
        if f32(step) * p.dt < fmax(body.delay[i], body.delay[centre]):
            continue  # one of them stands, and the other reaches them by the route
        if not are_at_same_stage(w, i, centre):
            continue
        if 0 < p.lost_distance < distance or not in_sight(w, i, centre, distance, step):
            continue
        body.focus[i], body.comfort[i] = centre, comfort
        body.pull[i] = tie_to(w, member, body.person[centre])
        if distance > furthest:
            body.focus[centre], furthest = i, distance


@inline
def distance_to_go(w: CpuWorld, i: int) -> f32:
    """The metres to slot i's goal, as WALKING_SPEED times the time without queues; or inf."""
    ways, way = w.ways, w.body.way[i]
    if way < 0:
        return f32(np.inf)
    time = fmax(w.body.remaining[i], 0) * w.regions.slowness[ways.region[way]]
    if ways.row[way] >= 0:
        row = 2 * i64(w.people.kind[w.body.person[i]]) * ways.inner + ways.row[way]
        time += w.costs.onward[row * w.costs.stride + w.body.target[i]]
    return f32(WALKING_SPEED) * time


@inline
def has_room(w: CpuWorld, i: int, waiting: bool, step: int) -> bool:
    """Whether someone can stand here and be in nobody's way."""
    grid, x, y, floor = w.grid, w.now.x[i], w.now.y[i], w.body.floor[i]
    breadth = w.regions.breadth[w.ways.region[w.body.way[i]]]
    if w.terrain.stepped[floor] or breadth < WAITING_BREADTH:
        return False
    cell, crowding = cell_of(grid, floor, x, y), f32(-1)  # they count themselves
    if not waiting:
        if w.body.remaining[i] < WAITING_CLEARANCE:
            return False
        for entry in range(grid.segment_start[cell], grid.segment_start[cell + 1]):
            s = grid.segment[entry]
            along, side = along_and_side(w.segments, s, x, y)
            near = offset_from(w.segments, s, along, side)[0] < WAITING_CLEARANCE
            if near and is_opaque(w, s, step):
                return False
    for row in range(grid.row_start[cell], grid.row_start[cell + 1]):
        middle = i64(grid.row_cell[row])
        for j in range(w.sorting.start[(middle - 1) * BINS], w.sorting.start[(middle + 2) * BINS]):
            crowding += nearness((w.now.x[j] - x) ** 2 + (w.now.y[j] - y) ** 2)
    return bool(density(crowding) < (CROWDED_OUT if waiting else WAITING_DENSITY))


@inline
def apart(w: CpuWorld, i: int, j: int, by_route: f32) -> f32:
    """How far apart two members are, given the difference in their distances to go.

    Routes are timed through the ways' middles, which can overstate that. So on one floor the
    straight line limits it.
    """
    distance = sqrt((w.now.x[i] - w.now.x[j]) ** 2 + (w.now.y[i] - w.now.y[j]) ** 2)
    return fmin(by_route, distance) if w.body.floor[i] == w.body.floor[j] else by_route


@inline
def wait_for_the_last(w: CpuWorld, group: int, step: int) -> None:
    """Makes members who are far ahead wait where there is room, and those behind press on.

    Members whom a shut door has sent to different exits would never meet, so they do neither.
    """
    p, body, time = w.model, w.body, f32(step) * w.model.dt
    begin, end = w.groups.member_start[group], w.groups.member_start[group + 1]
    if w.people.group[w.groups.member[begin]] < 0:
        return  # no route serves them all
    if time < w.people.delay[w.groups.member[begin]] + w.tally.interval:
        return
    first, least, last, most, gone = i64(-1), FAR, i64(-1), f32(-1), False
    size, united, seen = 0, True, i64(-1)
    for member in range(begin, end):
        gone |= not np.isnan(w.tally.exit_time[w.groups.member[member]])
        i = i64(slot_of(w, member))
        if i >= 0 and not are_at_same_stage(w, i, i if seen < 0 else seen):
            return  # see journeys.wait_after_a_check
        seen = max(seen, i)
        far = distance_to_go(w, i) if i >= 0 else FAR
        if far < FAR:
            size, united = size + 1, united and (first < 0 or body.target[i] == body.target[first])
        if far < least:
            first, least = i, far
        if most < far < FAR:
            last, most = i, far

    length = FILE_LENGTH * fmax(f32(size - 1) - RING_MEMBERS, 0)  # that a large group needs
    for member in range(begin, end):
        i = i64(slot_of(w, member))
        if i < 0:
            continue
        waiting, far, tie = time < body.delay[i], distance_to_go(w, i), w.groups.strongest[member]
        if waiting:
            body.delay[i] = time
        if far >= FAR or not united:
            continue
        if p.belonging > 0:
            behind = REJOINED if gone else apart(w, i, first, far - least) - length
            body.lag[i] = tie * clamp(f32(2) * behind / REJOINED - f32(1))
        parted = REJOINED + (p.parting_distance - REJOINED) * (f32(2) - tie)
        person, lead = body.person[i], apart(w, i, last, most - far) - length
        willing = (
            p.vision > 0 and w.agents.waited[person] + w.tally.interval <= p.waiting_limit * tie
        )
        if willing and lead > (REJOINED if waiting else parted) and has_room(w, i, waiting, step):
            w.agents.waited[person] += w.tally.interval
            halt(w, i, time + f32(1.5) * w.tally.interval)
