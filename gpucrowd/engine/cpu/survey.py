"""What is looked at twice a second: groups' centres, waiting, progress and density.

The twin of kernels/survey.cu.
"""

import numpy as np
from numpy import float32 as f32

from gpucrowd.engine.constants import (
    BINS,
    CENTRE_MARGIN,
    CONGESTED_DENSITY,
    DENSITY_TIME,
    FAR,
    PROGRESS,
    PROGRESSED,
    WAITING_SPEED,
)
from gpucrowd.engine.cpu.lanes import fmax, fmin, sqrt
from gpucrowd.engine.cpu.queues import join_queue
from gpucrowd.engine.cpu.walls import is_opaque
from gpucrowd.engine.state import World
from gpucrowd.jit import inline
from gpucrowd.navigation.lookup import cell_of, crosses
from gpucrowd.navigation.records import SEAM


@inline
def survey_slot(w: World, i: int, step: int) -> None:
    w.body.focus[i] = i
    if w.body.beyond[i] > 0:
        return
    person = w.body.person[i]
    w.mind.slot[person] = i
    slow = fmin(WAITING_SPEED, f32(0.5) * w.body.speed[i])
    under_way = f32(step) * w.model.dt >= w.body.delay[i] + w.tally.interval
    if under_way and w.now.vx[i] ** 2 + w.now.vy[i] ** 2 < slow * slow:
        w.tally.waiting_time[person] += w.tally.interval
    join_queue(w, i, step)
    coming = (step + w.schedule.survey) % w.schedule.review == 0
    if coming and step - w.progress.status[PROGRESSED] >= w.schedule.review:
        w.body.slack[i] = 0  # so that even the slowest find their distance anew for the review
    if step % w.schedule.review == 0 and w.body.way[i] >= 0:
        pace = w.regions.pace[w.ways.region[w.body.way[i]]]
        if w.body.remaining[i] < w.mind.mark[person] - PROGRESS * pace:
            w.mind.mark[person], w.progress.status[PROGRESSED] = w.body.remaining[i], step


@inline
def survey_cell(w: World, cell: int, step: int) -> None:
    tally, count = w.tally, 0
    for i in range(w.sorting.start[cell * BINS], w.sorting.start[(cell + 1) * BINS]):
        count += w.body.beyond[i] == 0
    if count == 0 and tally.density[cell] < f32(1e-3):
        return
    weight = fmax(tally.interval / f32(DENSITY_TIME), f32(1) / (f32(1) + f32(step)))
    density = tally.density[cell]
    density += weight * (f32(count) * tally.per_area[cell] - density)
    tally.density[cell], tally.peak[cell] = density, fmax(tally.peak[cell], density)
    if density > CONGESTED_DENSITY and step > 0:
        tally.congested_time[cell] += tally.interval


@inline
def slot_of(w: World, member: int) -> int:
    """-1 for someone who has left, or has yet to come."""
    person = w.company.member[member]
    return w.mind.slot[person] if np.isnan(w.tally.exit_time[person]) else -1


@inline
def in_sight(w: World, i: int, j: int, distance: f32, step: int) -> bool:
    """Follows the line from i to j, over seams, in pieces within the range of the walls' lists."""
    x, y, floor = w.now.x[i], w.now.y[i], w.body.floor[i]
    pieces = np.int32(distance / w.model.range) + 1
    dx, dy = (w.now.x[j] - x) / f32(pieces), (w.now.y[j] - y) / f32(pieces)
    for _ in range(pieces):
        cell = cell_of(w.grid, floor, x, y)
        if cell < 0 or not w.grid.on_floor[cell]:
            return False
        for entry in range(w.grid.segment_start[cell], w.grid.segment_start[cell + 1]):
            s = w.grid.segment[entry]
            if crosses(w.segments, s, x, y, x + dx, y + dy):
                if w.segments.kind[s] == SEAM:
                    floor = w.segments.ref[s]
                elif is_opaque(w, s, step):
                    return False
        x, y = x + dx, y + dy
    return floor == w.body.floor[j]


@inline
def tie_to(w: World, member: int, person: int) -> f32:
    """λ to that person, or else the member's strongest tie in the group."""
    company = w.company
    for entry in range(company.tie_start[member], company.tie_start[member + 1]):
        if company.tie[entry] == person:
            return company.strength[entry]
    return company.strongest[member]


@inline
def bond(w: World, group: int, step: int) -> None:
    """Members heed the centre, unless they are lost. The centre heeds the furthest of them."""
    p, x, y, body = w.model, w.now.x, w.now.y, w.body
    begin, end = w.company.member_start[group], w.company.member_start[group + 1]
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

    comfort, furthest = p.comfort_distance * sqrt(size - 1), f32(0)
    body.pull[centre], body.comfort[centre] = 0, comfort
    for member in range(begin, end):
        i = slot_of(w, member)
        if i < 0 or i == centre:
            continue
        person, distance = body.person[i], sqrt((x[i] - x[centre]) ** 2 + (y[i] - y[centre]) ** 2)
        w.tally.separation[person] = fmax(w.tally.separation[person], distance)
        if 0 < p.lost_distance < distance or not in_sight(w, i, centre, distance, step):
            continue
        body.focus[i], body.comfort[i] = centre, comfort
        body.pull[i] = tie_to(w, member, body.person[centre])
        if distance > furthest:
            body.focus[centre], furthest = i, distance
