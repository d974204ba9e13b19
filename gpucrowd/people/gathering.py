"""Companions stand together, each in sight of all the others."""

import math

import numpy as np
from numpy.typing import NDArray

from gpucrowd.jit import jit, subroutine
from gpucrowd.people.draws import Draws, uniform
from gpucrowd.people.space import (
    WALL,
    Space,
    bucket,
    cell_of,
    deepest_body,
    deepest_wall,
    enter,
    is_barred,
    leave,
)

REACH = 1.5  # m; everyone in a group is at most this far from another member
ARM = 0.5  # m; the widest gap between the bodies of a member and of one who is put beside them
TRIES = 200


@jit(_nrt=False)
def gather(space: Space, first: int, end: int, sizes: NDArray[np.int64], draws: Draws) -> None:
    """Make groups of `sizes` among the packed bodies first..end, and note them in `space.party`.

    Neighbours become companions where they stand. Only where no member has a neighbour left is
    somebody fetched from elsewhere.
    """
    wanted, spare, planned = 0, end - 1, 0
    for size in sizes:
        wanted += size
    for head in range(first, end):
        if wanted <= 0:
            break
        if space.party[head] >= 0:
            continue
        size = min(sizes[planned % len(sizes)], wanted)
        planned += 1
        space.party[head] = anchor = head
        count = 1
        while count < size:
            if anchor >= 0:
                i = _nearest_in_sight(space, anchor, False)
                if i < 0:
                    anchor = space.next_member[anchor]
                    continue
            else:
                while spare > head and space.party[spare] >= 0:
                    spare -= 1
                i = spare
                if i == head or not _fetch(space, i, head, count, draws):
                    break
            _join(space, i, head)
            count += 1
        if count == 1:  # left over: join a group nearby, or else walk alone
            space.party[head] = -1
            i = _nearest_in_sight(space, head, True)
            if i < 0:
                continue
            _join(space, head, space.party[i])
        wanted -= count


@jit(_nrt=False)
def line_up(space: Space, first: int, party: NDArray[np.int32], draws: Draws) -> None:
    """Put the scattered members of each group, who follow one another, beside its first."""
    for head in range(first, first + len(party)):
        if party[head - first] != head - first:
            continue
        x, y = space.x[head], space.y[head]
        enter(space, head, x, y)
        end = head + 1
        while end - first < len(party) and party[end - first] == head - first:
            if deepest_wall(space, end, x, y)[0] == 0:  # without room, wait for the first's spot
                space.x[end], space.y[end] = x, y
            enter(space, end, space.x[end], space.y[end])
            _fetch(space, end, head, end - head, draws)
            _join(space, end, head)
            end += 1
        for i in range(head, end):
            leave(space, i)


@subroutine
def _join(space: Space, i: int, head: int) -> None:
    last = head
    while space.next_member[last] >= 0:
        last = space.next_member[last]
    space.party[i], space.next_member[last] = head, i


@subroutine
def _sees_all(space: Space, x: float, y: float, head: int) -> bool:
    member = head
    while member >= 0:
        if is_barred(space, WALL, x, y, space.x[member], space.y[member]):
            return False
        member = space.next_member[member]
    return True


@subroutine
def _nearest_in_sight(space: Space, i: int, grouped: bool) -> int:
    """The nearest body of i's crowd that can join i's group or, if `grouped`, whose group i can."""
    nearest, least = -1, REACH * REACH
    x, y = space.x[i], space.y[i]
    left, right = cell_of(space, x - REACH), cell_of(space, x + REACH)
    for r in range(cell_of(space, y - REACH), cell_of(space, y + REACH) + 1):
        for c in range(left, right + 1):
            j = space.first_body[bucket(space, c, r)]
            while j >= 0:
                dx, dy = x - space.x[j], y - space.y[j]
                squared = dx * dx + dy * dy
                is_wanted = space.crowd[j] == space.crowd[i] and (space.party[j] >= 0) == grouped
                if is_wanted and squared < least:
                    new, head = (i, space.party[j]) if grouped else (j, space.party[i])
                    if _sees_all(space, space.x[new], space.y[new], head):
                        nearest, least = j, squared
                j = space.next_body[j]
    return nearest


@subroutine
def _fetch(space: Space, i: int, head: int, size: int, draws: Draws) -> bool:
    """Move body i to a free spot beside a member of the group, if there is one."""
    member = head
    while member >= 0:
        from_x, from_y = space.x[member], space.y[member]
        for _ in range(TRIES // size + 1):
            angle = 2 * math.pi * uniform(draws)
            distance = space.radius[i] + space.radius[member] + ARM * uniform(draws)
            x, y = from_x + distance * math.cos(angle), from_y + distance * math.sin(angle)
            if (
                deepest_body(space, i, x, y)[1] < 0
                and deepest_wall(space, i, x, y)[0] == 0
                and not is_barred(space, space.crowd[i], from_x, from_y, x, y)
                and _sees_all(space, x, y, head)
            ):
                leave(space, i)
                enter(space, i, x, y)
                return True
        member = space.next_member[member]
    return False
