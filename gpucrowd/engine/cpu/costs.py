"""The time from beyond each inner way to each goal. The twin of kernels/costs.cu.

Costs are lowered from infinity until none changes (Bellman and Ford). The result does not depend on
the order, so each back end takes its own: here, sweeps to and fro over WIDTH goals at a time.
"""

import numpy as np
from numpy import float32 as f32

from gpucrowd.engine.constants import CHANGED, EXIT_BLOCK, GOAL_ROTATION
from gpucrowd.engine.cpu.packed import CpuWorld
from gpucrowd.engine.cpu.queues import time_to
from gpucrowd.engine.cpu.simd import WIDTH, any_of, broadcast, first, fmin, load, select, store
from gpucrowd.engine.state import World
from gpucrowd.jit import i64, inline


@inline
def is_stale(w: World, table: int, step: int) -> bool:
    """Whether a table must be made anew in this update.

    All must when a gate has changed. Those that count queues or blocked ways must also at the start
    of each cycle.
    """
    live = table % 2 == 1 or w.kinds.shortest[table // 2] != 0
    due = live and step % w.schedule.cycle == 0
    return due or w.progress.status[CHANGED] == step


@inline
def is_block_due(w: World, goal: int, step: int) -> bool:
    """Whether a goal's block of a stale table is renewed now.

    With many goals, the blocks that hold no exit are renewed in rotation, one cycle after another.
    """
    block = goal // EXIT_BLOCK
    always = block * EXIT_BLOCK < w.costs.exits or w.goals.total <= GOAL_ROTATION * EXIT_BLOCK
    in_turn = (block + step // w.schedule.cycle) % GOAL_ROTATION == 0
    return bool(always or in_turn or w.progress.status[CHANGED] == step)


@inline
def ways_beyond(w: World, way: int) -> int:
    """The first way of the region that an inner way leads into.

    The inner way's link number k leads to that way plus k.
    """
    return w.regions.way_start[w.mesh.region[w.ways.beyond[way]]]


@inline
def time_links(w: World, way: int) -> None:
    """Times each link from a way, without and with the queue at the link's end."""
    ways, begin = w.ways, w.ways.link_start[way]
    for link in range(begin, ways.link_start[way + 1]):
        other, length = ways_beyond(w, way) + link - begin, ways.link[link]
        walk = length * w.regions.slowness[ways.region[other]]
        w.costs.hop[2 * link] = walk
        w.costs.hop[2 * link + 1] = time_to(w, other, length, False) if length < np.inf else walk


@inline
def spread_costs(w: CpuWorld, block: int) -> None:
    """Fills one block of a table: its columns for WIDTH goals."""
    links, costs, rows, stride = w.links, w.costs, i64(w.ways.inner), i64(w.costs.stride)
    table, column = divmod(block * WIDTH, stride)
    origin, lowered = table * rows * stride + column, block * w.regions.total
    for row in range(rows):
        store(costs.onward, origin + row * stride, broadcast(np.inf))
    for goal in range(column, min(column + WIDTH, i64(w.goals.total))):
        for k in range(w.goals.final_start[goal], w.goals.final_start[goal + 1]):
            costs.onward[origin + w.goals.final[k] * stride + goal - column] = w.goals.final_cost[k]
    for region in range(w.regions.total):
        w.scratch.lowered[lowered + region] = 0
    sweep, busy = 0, True
    while busy:
        sweep, busy = sweep + 1, False
        for k in range(rows):
            row = k if sweep % 2 else rows - 1 - k
            if w.scratch.lowered[lowered + links.beyond[row]] < sweep - 1:
                continue
            least = known = load(costs.onward, origin + row * stride)
            for n in range(links.start[row], links.start[row + 1]):
                toll = costs.toll[table * w.ways.total + links.way[n]]
                hop = costs.hop[2 * links.link[n] + table % 2] + toll
                lane = -1 - links.row[n] - column
                if links.row[n] >= 0:
                    least = fmin(least, hop + load(costs.onward, origin + links.row[n] * stride))
                elif 0 <= lane < WIDTH:
                    least = select(first(lane + 1) & ~first(lane), fmin(least, hop), least)
            if any_of(least < known):
                store(costs.onward, origin + row * stride, least)
                w.scratch.lowered[lowered + links.region[row]], busy = sweep, True


@inline
def find_best(w: World, table: int, row: int, step: int) -> None:
    """Finds the quickest exit from beyond an inner way, and notes if the walk to it has changed."""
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
    """The exit that is reached soonest by a way; -1 if the way is a part of a place."""
    row = w.ways.row[way]
    return w.ways.gate[way] if row < 0 else w.costs.best[table * w.ways.inner + row]


@inline
def time_beyond(w: World, table: int, way: int, exit: int) -> f32:
    """The time from reaching a way to reaching a goal."""
    row, toll = w.ways.row[way], w.costs.toll[table * w.ways.total + way]
    if row < 0:
        return toll if w.ways.exit[way] == exit else f32(np.inf)
    return toll + w.costs.onward[(table * w.ways.inner + row) * i64(w.costs.stride) + exit]
