"""Lets in the people of the sources, where their spots are free. The twin of kernels/entry.cu.

Each candidate has a slot reserved after those in use. The next sort drops the ones left empty.
"""

import numpy as np
from numpy import float32 as f32

from gpucrowd.engine.constants import FAR, LEFT, PROGRESSED, SHELTERED, SLOTS, STALLED
from gpucrowd.engine.cpu.memory import atomic_exchange, copy_row
from gpucrowd.engine.state import World
from gpucrowd.jit import inline
from gpucrowd.navigation.lookup import cell_of
from gpucrowd.navigation.records import BINS


@inline
def spot_of(w: World, person: int) -> int:
    """The grid cell in which a person of a source comes onto the plan."""
    return cell_of(w.grid, w.people.floor[person], w.people.x[person], w.people.y[person])


@inline
def overlaps(w: World, person: int, x: f32, y: f32, radius: f32) -> bool:
    dx, dy, radii = x - w.people.x[person], y - w.people.y[person], radius + w.people.radius[person]
    return dx * dx + dy * dy < radii * radii


@inline
def offer(w: World, candidate: int, step: int) -> None:
    """Lists a candidate in their cell, if they are due and nobody on the plan is in their way."""
    person, grid = w.sources.person[candidate], w.grid
    w.scratch.next_offered[candidate] = -2
    if person < 0 or step < w.people.due[person] or not np.isnan(w.tally.entry_time[person]):
        return
    cell = spot_of(w, person)
    for row in range(grid.row_start[cell], grid.row_start[cell + 1]):
        middle = np.int64(grid.row_cell[row])
        for j in range(w.sorting.start[(middle - 1) * BINS], w.sorting.start[(middle + 2) * BINS]):
            if w.body.beyond[j] == 0 and overlaps(
                w, person, w.now.x[j], w.now.y[j], w.body.radius[j]
            ):
                return
    w.scratch.next_offered[candidate] = atomic_exchange(w.scratch.first_offered, cell, candidate)


@inline
def is_first(w: World, person: int) -> bool:
    """Whether a candidate may enter. Of two who would overlap, the one who was due later waits."""
    people, grid, cell = w.people, w.grid, spot_of(w, person)
    for row in range(grid.row_start[cell], grid.row_start[cell + 1]):
        for near in range(np.int64(grid.row_cell[row]) - 1, np.int64(grid.row_cell[row]) + 2):
            candidate = w.scratch.first_offered[near]
            while candidate >= 0:
                other = w.sources.person[candidate]
                tie = people.due[other] == people.due[person]
                earlier = other < person if tie else people.due[other] < people.due[person]
                if earlier and overlaps(
                    w, person, people.x[other], people.y[other], people.radius[other]
                ):
                    return False
                candidate = w.scratch.next_offered[candidate]
    return True


@inline
def enter(w: World, candidate: int, step: int) -> None:
    """Fills a candidate's reserved slot. If they may not enter yet, the next sort drops it."""
    i, person = w.sorting.slots[0] + candidate, max(w.sources.person[candidate], 0)
    copy_row(w.now, i, w.people, person)
    copy_row(w.body, i, w.people, person)
    if w.scratch.next_offered[candidate] == -2 or not is_first(w, person):
        w.body.beyond[i] = FAR
        return
    w.tally.entry_time[person] = f32(step) * w.model.dt
    if w.people.group[person] >= 0:
        w.history.stirred[w.people.group[person]] = 1


@inline
def refill(w: World, source: int) -> None:
    """Replaces the candidates who have entered with the next in line, and empties the lists."""
    sources = w.sources
    for candidate in range(sources.candidate_start[source], sources.candidate_start[source + 1]):
        person = sources.person[candidate]
        if w.scratch.next_offered[candidate] != -2:
            w.scratch.first_offered[spot_of(w, person)] = -1
        if person < 0 or not np.isnan(w.tally.entry_time[person]):
            more = sources.next[source] < sources.end[source]
            sources.person[candidate] = sources.next[source] if more else -1
            sources.next[source] += more
    if source == 0:
        w.sorting.slots[0] += sources.candidates


@inline
def conclude(w: World, step: int) -> None:
    """Updates the status that the host reads.

    A run has stalled when nobody has left or made progress for long enough, and no event is still
    to come.
    """
    progress, status = w.progress, w.progress.status
    quiet = step - max(status[PROGRESSED], progress.last_event)
    status[STALLED] = (
        quiet >= progress.patience and status[LEFT] + status[SHELTERED] < w.tally.people
    )
    status[SLOTS] = w.sorting.slots[0]
