"""The PAM kernels in numba. kernels/medoids.cu has the same functions under the same names.

Each kernel serves the people from `start` to `stop`. Threads share only integer atomics, and flags
that they all set to the same value, so their order cannot change the result. search.py defines the
terms.
"""

import functools
import math
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from gpucrowd.grouping.affinity import ONE, Graph
from gpucrowd.grouping.search import (
    BEST_GAIN,
    LEAST_LOSS,
    MERIT_MASK,
    MOVE_COUNT,
    NOBODY,
    PERSON_BITS,
    PERSON_MASK,
    SCRAMBLE,
    SWAP_TICKET,
    UNBOUNDED,
    UNSCRAMBLE,
    State,
    blank_state,
)
from gpucrowd.jit import i64, inline, jit, subroutine
from gpucrowd.pointers import ByAddress
from gpucrowd.threads import in_threads, thread_count

CHUNK = 512
PEOPLE_FOR_A_THREAD = 2048  # with fewer, starting a thread takes longer than the work it does
BEGIN, TOGGLE, ASSIGN, ANNOUNCE, SCORE, CLAIM, GUARD, COLLECT = range(8)


class CpuSearch:
    def __init__(self, graph: Graph) -> None:
        self._n = n = len(graph.x)
        self._state, self._toggled = blank_state(n, np.zeros), np.empty(0, np.int32)
        self._records = ByAddress(graph), ByAddress(self._state)
        threads = max(min(thread_count(), n // PEOPLE_FOR_A_THREAD), 1)
        # Only the pages in use take memory.
        self._rescues = [np.empty((3 * n, 2), np.int32) for _ in range(threads)]
        self._run(BEGIN, BEGIN, NOBODY)

    def toggle(self, people: NDArray[np.int32]) -> None:
        self._toggled = people
        self._run(TOGGLE, ANNOUNCE, NOBODY)

    def propose(self, price: int) -> NDArray[np.int64]:
        self._state.totals[:] = 0, UNBOUNDED, 0
        self._run(SCORE, COLLECT, price)
        return self._state.moves[: self._state.totals[MOVE_COUNT]]

    def nearest(self) -> NDArray[np.int32]:
        return self._state.nearest

    def _run(self, first: int, last: int, price: int) -> None:
        for phase in range(first, last + 1):
            threads = len(self._rescues) if phase in (ASSIGN, ANNOUNCE, SCORE, CLAIM) else 1
            share = functools.partial(self._run_share, phase, price, threads)
            in_threads(share, range(threads), threads)

    def _run_share(self, phase: int, price: int, threads: int, thread: int) -> None:
        lists = self._toggled, self._rescues[thread]
        run_share(*self._records, self._n, phase, price, thread, threads, *lists)


def _atomic(operation: str) -> Any:
    """Make `f(array, index, value)`, which returns the old value as CUDA's atomics do."""

    @intrinsic
    def function(_: Any, array: Any, index: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.atomic_rmw(
                operation, builder.gep(args[0], [args[1]]), args[2], "monotonic"
            )

        return array.dtype(array, types.intp, array.dtype), generate

    return function


atomic_add, atomic_max, atomic_min = _atomic("add"), _atomic("max"), _atomic("min")


@inline
def closeness(g: Graph, i: int, j: int) -> int:
    """The affinity of two strangers; at most 0 beyond R."""
    dx, dy = g.x[i] - g.x[j], g.y[i] - g.y[j]
    return i64(g.reach) - i64(math.sqrt(dx * dx + dy * dy))


@inline
def rows_near(g: Graph, i: int, radius: int) -> range:
    low = max(i64((g.y[i] - radius) * g.per_side), 0)
    high = min(i64((g.y[i] + radius) * g.per_side) + 1, i64(g.rows))
    return range(low, high if radius > 0 else low)


@inline
def people_near(g: Graph, i: int, radius: int, row: int) -> range:
    low = max(i64((g.x[i] - radius) * g.per_side), 0)
    high = min(i64((g.x[i] + radius) * g.per_side) + 1, i64(g.columns))
    return range(g.cell_start[row * g.columns + low], g.cell_start[row * g.columns + high])


@inline
def ties_of(g: Graph, i: int) -> range:
    return range(g.tie_start[i], g.tie_start[i + 1])


@subroutine
def begin(s: State, start: int, stop: int) -> None:
    """Mark everybody as still to be assigned and scored."""
    for j in range(start, stop):
        s.stale[j] = s.unscored[j] = 1
        s.announced[j] = ONE


@subroutine
def toggle(g: Graph, s: State, people: NDArray[np.int32]) -> None:
    """Open or close medoids, and flag those who gain one as their nearest or second nearest."""
    for c in people:
        s.is_medoid[c] ^= 1
        if not s.is_medoid[c]:
            continue
        for t in ties_of(g, c):
            if g.tie_affinity[t] > s.second_affinity[g.tie_to[t]] or g.tie_to[t] == c:
                s.stale[g.tie_to[t]] = 1
        for row in rows_near(g, c, s.span[c]):
            for j in people_near(g, c, s.span[c], row):
                if closeness(g, c, j) > s.second_affinity[j]:
                    s.stale[j] = 1


@inline
def is_closed(s: State, medoid: int) -> bool:
    return medoid != NOBODY and s.is_medoid[medoid] == 0


@inline
def charge(s: State, j: int, sign: int) -> None:
    """Add j's share to its nearest medoid's removal loss (sign 1), or take it off (sign -1)."""
    medoid, loss = s.nearest[j], s.nearest_affinity[j] - s.second_affinity[j]
    if loss > 0:
        atomic_add(s.removal_loss, medoid, sign * loss)
        s.touched[medoid] = 1


@inline
def offer(s: State, j: int, medoid: int, affinity: int) -> None:
    """Make a medoid j's nearest or second nearest, if its affinity is high enough.

    Medoids to whom j has a tie are offered first. When the grid offers one again as a stranger,
    with its lower affinity, it must not become the second nearest too.
    """
    if affinity > s.nearest_affinity[j]:
        s.second[j], s.second_affinity[j] = s.nearest[j], s.nearest_affinity[j]
        s.nearest[j], s.nearest_affinity[j] = medoid, affinity
    elif affinity > s.second_affinity[j] and medoid != s.nearest[j]:
        s.second[j], s.second_affinity[j] = medoid, affinity


@subroutine
def assign(g: Graph, s: State, start: int, stop: int) -> None:
    """Find the two nearest medoids of each person for whom they may have changed.

    The search covers a square that doubles until no better medoid can lie outside it.
    """
    for j in range(start, stop):
        if not (s.stale[j] or is_closed(s, s.nearest[j]) or is_closed(s, s.second[j])):
            continue
        s.stale[j] = 1
        charge(s, j, -1)
        s.nearest[j] = s.second[j] = NOBODY
        s.nearest_affinity[j] = s.second_affinity[j] = 0
        for t in ties_of(g, j):
            if s.is_medoid[g.tie_to[t]]:
                offer(s, j, g.tie_to[t], g.tie_affinity[t])
        radius = 0
        while radius < g.reach - s.second_affinity[j]:
            radius = min(max(2 * radius, i64(1 / g.per_side) + 1), g.reach - s.second_affinity[j])
            for row in rows_near(g, j, radius):
                for medoid in people_near(g, j, radius, row):
                    if s.is_medoid[medoid]:
                        offer(s, j, medoid, closeness(g, j, medoid))
                        if s.second_affinity[j] >= g.reach:
                            break
        charge(s, j, 1)


@subroutine
def announce(g: Graph, s: State, start: int, stop: int) -> None:
    """Flag for new scoring the candidates whose score depends on a person who has changed.

    They are those whose affinity to the person beats the second nearest medoid's, now or when last
    announced. Their `span` grows to reach that person.
    """
    for j in range(start, stop):
        if not (s.stale[j] or (s.nearest[j] != NOBODY and s.touched[s.nearest[j]])):
            continue
        floor = min(s.announced[j], s.second_affinity[j])
        s.stale[j], s.announced[j] = 0, s.second_affinity[j]
        for t in ties_of(g, j):
            if g.tie_affinity[t] > floor:
                s.unscored[g.tie_to[t]] = 1
        for row in rows_near(g, j, g.reach - floor):
            for c in people_near(g, j, g.reach - floor, row):
                affinity = closeness(g, j, c)
                if affinity > floor:
                    s.unscored[c] = 1
                    if g.reach - affinity >= s.span[c]:
                        atomic_max(s.span, c, g.reach - affinity + 1)


@inline
def tally(s: State, j: int, affinity: int, sign: int, rescues: NDArray, count: int) -> Any:
    """Return j's share of a candidate's gain, and the new number of rows in `rescues`.

    A rescue is the part of a medoid's removal loss that is avoided because j could go to the
    candidate.
    """
    if affinity <= s.second_affinity[j]:
        return 0, count
    rescue = min(affinity, s.nearest_affinity[j]) - s.second_affinity[j]
    if rescue > 0:
        rescues[count, 0], rescues[count, 1] = s.nearest[j], sign * rescue
        count += 1
    return sign * max(affinity - s.nearest_affinity[j], 0), count


@subroutine
def score_candidate(g: Graph, s: State, c: int, rescues: NDArray[np.int32]) -> None:
    """Set c's gain, and the medoid m that it would best replace, as in FasterPAM.

    swap_gain(c, m) = gain(c) − removal_loss(m) + c's rescues of m's cluster
    """
    gain = count = 0
    for t in ties_of(g, c):
        j = g.tie_to[t]
        part, count = tally(s, j, g.tie_affinity[t], 1, rescues, count)
        # The grid below counts j again as a stranger, so that share is taken off here.
        twice, count = tally(s, j, closeness(g, c, j), -1, rescues, count)
        gain += part + twice
    for row in rows_near(g, c, s.span[c]):
        for j in people_near(g, c, s.span[c], row):
            part, count = tally(s, j, closeness(g, c, j), 1, rescues, count)
            gain += part

    best, partner = 0, NOBODY
    while count:  # sum the rescues of one medoid, and keep the others
        medoid, kept = rescues[0, 0], 0
        total = gain - s.removal_loss[medoid]
        for r in range(count):
            other, rescue = rescues[r, 0], rescues[r, 1]
            rescues[kept, 0], rescues[kept, 1] = other, rescue
            total += rescue if other == medoid else 0
            kept += other != medoid
        count = kept
        if total > best or (total == best and medoid < partner):
            best, partner = total, medoid
    s.gain[c], s.swap_gain[c], s.partner[c] = gain, best, partner


@subroutine
def score(g: Graph, s: State, start: int, stop: int, rescues: NDArray[np.int32]) -> None:
    """Score the flagged candidates, and find the best gain and the least removal loss of all."""
    best_gain, least_loss = 0, UNBOUNDED
    for c in range(start, stop):
        s.touched[c] = 0
        if s.is_medoid[c]:
            s.unscored[c] = 1
            least_loss = min(least_loss, s.removal_loss[c])
            continue
        if s.unscored[c]:
            s.unscored[c] = 0
            score_candidate(g, s, c, rescues)
        best_gain = max(best_gain, s.gain[c])
    atomic_max(s.totals, BEST_GAIN, best_gain)
    atomic_min(s.totals, LEAST_LOSS, least_loss)


@inline
def make_ticket(person: int, merit: int) -> int:
    return min(max(merit, 1), MERIT_MASK) << PERSON_BITS | (person * SCRAMBLE & PERSON_MASK)


@inline
def block_lesser(s: State, a: int, b: int) -> None:
    """Of two moves that clash, block the one with the lesser ticket. A ticket of 0 is no move."""
    if a != 0 and b != 0 and a != b:
        s.blocked[(min(a, b) & PERSON_MASK) * UNSCRAMBLE & PERSON_MASK] = 1


@subroutine
def claim(g: Graph, s: State, start: int, stop: int, price: int) -> None:
    """Propose moves. Two clash if they close the same medoid, or attract the same person."""
    open_above = s.totals[LEAST_LOSS] if price == NOBODY else price
    close_below = s.totals[BEST_GAIN] if price == NOBODY else price
    for c in range(start, stop):
        if s.is_medoid[c]:
            if s.removal_loss[c] < close_below:
                s.ticket[c] = ticket = make_ticket(c, MERIT_MASK - s.removal_loss[c])
                block_lesser(s, ticket, atomic_max(s.closed_by, c, ticket))
            continue
        if s.swap_gain[c] > 0:
            s.ticket[c] = ticket = SWAP_TICKET | make_ticket(c, s.swap_gain[c])
            block_lesser(s, ticket, atomic_max(s.closed_by, s.partner[c], ticket))
        elif s.gain[c] > open_above:
            s.ticket[c] = ticket = make_ticket(c, s.gain[c])
        else:
            continue
        for t in ties_of(g, c):
            if g.tie_affinity[t] > s.nearest_affinity[g.tie_to[t]]:
                block_lesser(s, ticket, atomic_max(s.attracted_by, g.tie_to[t], ticket))
        for row in rows_near(g, c, s.span[c]):
            for j in people_near(g, c, s.span[c], row):
                if closeness(g, c, j) > s.nearest_affinity[j]:
                    block_lesser(s, ticket, atomic_max(s.attracted_by, j, ticket))


@subroutine
def guard(s: State, start: int, stop: int) -> None:
    """Block one of any two moves that would close both of a person's two nearest medoids."""
    for j in range(start, stop):
        if s.second[j] != NOBODY and s.closed_by[s.nearest[j]]:
            block_lesser(s, s.closed_by[s.nearest[j]], s.closed_by[s.second[j]])


@subroutine
def collect(s: State, start: int, stop: int) -> None:
    """List the moves that lost no clash, and clear the claims."""
    for c in range(start, stop):
        if s.ticket[c] and not s.blocked[c]:
            if s.is_medoid[c]:
                move = NOBODY, c, -s.removal_loss[c]
            elif s.swap_gain[c] > 0:
                move = c, i64(s.partner[c]), s.swap_gain[c]
            else:
                move = c, NOBODY, s.gain[c]
            row = 3 * atomic_add(s.totals, MOVE_COUNT, 1)
            s.moves[row], s.moves[row + 1], s.moves[row + 2] = move
        s.ticket[c] = s.blocked[c] = s.attracted_by[c] = s.closed_by[c] = 0


@jit(_nrt=False)
def run_share(
    g: Graph,
    s: State,
    n: int,
    phase: int,
    price: int,
    thread: int,
    threads: int,
    toggled: NDArray[np.int32],
    rescues: NDArray[np.int32],
) -> None:
    """Run one phase on every `threads`-th chunk, which spreads a busy region over the threads.

    All phases share one entry from Python, since each such entry is slow to compile.
    """
    if phase == TOGGLE:
        toggle(g, s, toggled)
        return
    for start in range(thread * CHUNK, n, threads * CHUNK):
        stop = min(start + CHUNK, n)
        if phase == BEGIN:
            begin(s, start, stop)
        elif phase == ASSIGN:
            assign(g, s, start, stop)
        elif phase == ANNOUNCE:
            announce(g, s, start, stop)
        elif phase == SCORE:
            score(g, s, start, stop, rescues)
        elif phase == CLAIM:
            claim(g, s, start, stop, price)
        elif phase == GUARD:
            guard(s, start, stop)
        else:
            collect(s, start, stop)
