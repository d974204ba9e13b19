"""A stable counting sort of the slots by bin, which drops leavers. The twin of kernels/sort.cu."""

import numpy as np
from numpy import float32 as f32

from gpucrowd.engine.cpu.forces import TINY
from gpucrowd.engine.cpu.lanes import fmin
from gpucrowd.engine.cpu.walls import full_credit, is_shut
from gpucrowd.engine.state import BINS, RUN_OUT, World
from gpucrowd.jit import inline
from gpucrowd.navigation.lookup import locate


@inline
def find_bins(w: World, begin: int, end: int) -> None:
    for i in range(begin, end):
        key = np.int64(w.sorting.bins)
        if w.body.beyond[i] < RUN_OUT:
            cell, u, _ = locate(w.grid, w.body.floor[i], w.now.x[i], w.now.y[i])
            if cell >= 0:
                key = cell * BINS + np.int32(u * f32(BINS))
        w.sorting.key[i] = key


@inline
def find_places(w: World) -> None:
    start, key, slots = w.sorting.start, w.sorting.key, w.sorting.slots[0]
    for b in range(w.sorting.bins + 2):
        start[b] = 0
    for i in range(slots):
        w.sorting.place[i] = start[key[i] + 1]
        start[key[i] + 1] += 1
    reached = 0
    for b in range(w.sorting.bins + 2):
        reached += start[b]
        start[b] = reached
    for i in range(slots):
        w.sorting.place[i] += start[key[i]]
        w.sorting.origin[w.sorting.place[i]] = i
    w.sorting.slots[0] = start[w.sorting.bins]


@inline
def reorder(w: World, begin: int, end: int) -> None:
    """Fills `next` and `spare`. Whoever heeded someone who is dropped now heeds nobody."""
    old, new, origin = w.body, w.spare, w.sorting.origin
    for field in range(len(w.now)):
        source, copy = w.now[field], w.next[field]
        for i in range(begin, end):
            copy[i] = source[origin[i]]
    for i in range(begin, end):
        j = origin[i]
        new.person[i], new.floor[i], new.target[i] = old.person[j], old.floor[j], old.target[j]
        focus = w.sorting.place[old.focus[j]]
        new.focus[i] = focus if focus < w.sorting.slots[0] else i
    for i in range(begin, end):
        j = origin[i]
        new.radius[i], new.speed[i], new.delay[i] = old.radius[j], old.speed[j], old.delay[j]
    for i in range(begin, end):
        j = origin[i]
        new.beyond[i], new.pull[i], new.comfort[i] = old.beyond[j], old.pull[j], old.comfort[j]


@inline
def meter(w: World, gate: int, step: int) -> None:
    """A token bucket, all but empty while the gate is shut. A debt holds the gate for longer."""
    gates = w.gates
    if gates.allowance[gate] > 0:
        credit = gates.credit[gate] - f32(gates.passed[gate] - gates.charged[gate])
        brim = TINY if is_shut(gates, gate, step) else full_credit(gates, gate)
        gates.credit[gate] = fmin(credit + gates.allowance[gate], brim)
        gates.charged[gate] = gates.passed[gate]
