"""Steers a block of slots at a time, with their paths fetched into the cache beforehand.

A path is found by following one index after another through tables that are larger than the cache.
Following each of those indices for a whole block at once lets the processor wait for many loads
together, as a GPU does with its threads.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpucrowd.engine.cpu.gathers import append
from gpucrowd.engine.cpu.memory import on_stack, prefetch
from gpucrowd.engine.cpu.simd import WIDTH, first
from gpucrowd.engine.cpu.steer import aim, is_due
from gpucrowd.engine.state import World
from gpucrowd.jit import inline
from gpucrowd.navigation.records import ARRIVED

BLOCK = 64


class Due(NamedTuple):
    """The slots of a block whose headings must be found anew."""

    slot: NDArray[np.int32]
    link: NDArray[np.int32]  # the index that each one's prefetching has reached


@inline
def steer_slots(w: World, begin: int, end: int, step: int) -> None:
    due = on_stack(Due, BLOCK)
    for base in range(begin, end, BLOCK):
        count = 0
        for i in range(base, min(base + BLOCK, end), WIDTH):
            count += append(due.slot, count, first(end - i) & is_due(w, i, step), i)
        fetch_paths(w, due, count)
        for k in range(count):
            aim(w, np.int64(due.slot[k]), step)


@inline
def fetch_paths(w: World, due: Due, count: int) -> None:
    """Prefetches what `aim` will read, assuming that each person is still in the same triangle."""
    mesh, paths, known = w.mesh, w.paths, 0
    for k in range(count):
        way, triangle = w.body.way[due.slot[k]], w.body.triangle[due.slot[k]]
        if way >= 0 and triangle >= 0 and w.ways.region[way] == mesh.region[triangle]:
            due.link[known] = paths.first[way] + triangle
            prefetch(paths.funnel_start, due.link[known])
            for array in (mesh.x, mesh.y, mesh.ux, mesh.uy):
                prefetch(array, 3 * triangle)
            known += 1
        person = w.body.person[due.slot[k]]
        prefetch(w.agents.then, person)
        prefetch(w.people.speed_down, person)
    for k in range(known):
        due.link[k] = max(paths.funnel_start[due.link[k] + 1] - 1, 0)
        prefetch(paths.left, due.link[k])
        prefetch(paths.right, due.link[k])
    for k in range(known):
        due.link[k] = max(paths.left[due.link[k]], paths.right[due.link[k]])
        prefetch(paths.parent, due.link[k])
        prefetch(paths.corner, due.link[k])
        prefetch(paths.distance, due.link[k])
    for k in range(known):
        if due.link[k] != ARRIVED:
            for array in (mesh.x, mesh.y, mesh.clearance, mesh.bottleneck_x, mesh.bottleneck_y):
                prefetch(array, paths.corner[due.link[k]])
