"""The time from beyond each inner way to each exit. The twin of kernels/costs.cu.

Costs are lowered from infinity until none changes (Bellman and Ford). The result does not depend on
the order, so each back end takes its own: here, sweeps to and fro over WIDTH exits at a time.
"""

import numpy as np
from numpy import float32 as f32

from gpucrowd.engine.constants import CHANGED
from gpucrowd.engine.cpu.lanes import WIDTH, any_of, first, fmin, load, select, spread, store
from gpucrowd.engine.cpu.queues import time_to
from gpucrowd.engine.state import World
from gpucrowd.jit import i64, inline, subroutine


@inline
def is_stale(w: World, table: int, step: int) -> bool:
    """Every table is made anew when a gate has changed, and those that see people at a review."""
    live = table % 2 == 1 or w.kinds.shortest[table // 2] != 0
    reviewed = live and step % w.schedule.review == 0
    return reviewed or w.progress.status[CHANGED] == step


@inline
def ways_beyond(w: World, way: int) -> int:
    """The first way of the region that an inner way leads into. Its links go to those in turn."""
    return w.regions.way_start[w.mesh.region[w.ways.beyond[way]]]


@inline
def time_links(w: World, way: int) -> None:
    ways, begin = w.ways, w.ways.link_start[way]
    for link in range(begin, ways.link_start[way + 1]):
        other, length = ways_beyond(w, way) + link - begin, ways.link[link]
        walk = length * w.regions.slowness[ways.region[other]]
        w.costs.hop[2 * link] = walk
        w.costs.hop[2 * link + 1] = time_to(w, other, length, False) if length < np.inf else walk


@subroutine
def spread_costs(w: World, block: int) -> None:
    """Fills one block of a table: its columns for WIDTH exits."""
    ways, costs, stride = w.ways, w.costs, i64(w.costs.stride)
    table, column = divmod(block * WIDTH, stride)
    origin, lowered = table * ways.inner * stride + column, block * w.regions.total
    for row in range(ways.inner):
        store(costs.onward, origin + row * stride, spread(np.inf))
    for region in range(w.regions.total):
        w.scratch.lowered[lowered + region] = 0
    sweep, busy = 0, True
    while busy:
        sweep, busy = sweep + 1, False
        for k in range(ways.inner):
            row = k if sweep % 2 else i64(ways.inner) - 1 - k
            way = ways.of_row[row]
            if w.scratch.lowered[lowered + w.mesh.region[ways.beyond[way]]] < sweep - 1:
                continue
            begin, beyond = ways.link_start[way], ways_beyond(w, way)
            least = known = load(costs.onward, origin + row * stride)
            for link in range(begin, ways.link_start[way + 1]):
                other = beyond + link - begin
                hop = costs.hop[2 * link + table % 2] + costs.toll[table * ways.total + other]
                lane = ways.exit[other] - column
                if ways.exit[other] < 0:
                    least = fmin(least, hop + load(costs.onward, origin + ways.row[other] * stride))
                elif 0 <= lane < WIDTH:
                    least = select(first(lane + 1) & ~first(lane), fmin(least, hop), least)
            if any_of(least < known):
                store(costs.onward, origin + row * stride, least)
                w.scratch.lowered[lowered + ways.region[way]], busy = sweep, True


@inline
def find_best(w: World, table: int, row: int, step: int) -> None:
    at = table * w.ways.inner + row
    origin, best = at * i64(w.costs.stride), 0
    for exit in range(1, w.costs.exits):
        if w.costs.onward[origin + exit] < w.costs.onward[origin + best]:
            best = exit
    least = w.costs.onward[origin + best]
    if table % 2 == 0 and least != w.costs.least[at]:
        w.costs.news[w.ways.region[w.ways.of_row[row]]] = step
    w.costs.best[at], w.costs.least[at] = best, least


@inline
def exit_by(w: World, table: int, way: int) -> int:
    """The exit that is reached soonest by a way."""
    row = w.ways.row[way]
    return w.ways.exit[way] if row < 0 else w.costs.best[table * w.ways.inner + row]


@inline
def time_beyond(w: World, table: int, way: int, exit: int) -> f32:
    """The time from reaching a way to leaving by an exit."""
    row, toll = w.ways.row[way], w.costs.toll[table * w.ways.total + way]
    if row < 0:
        return toll if w.ways.exit[way] == exit else f32(np.inf)
    return toll + w.costs.onward[(table * w.ways.inner + row) * i64(w.costs.stride) + exit]
