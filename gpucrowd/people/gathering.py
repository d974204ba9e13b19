"""Places companions together, each in sight of all the others.

A group is named by its first member, the `head`. `grid.next_member` links its members in a list.
"""

import math

import numpy as np
from numpy.typing import NDArray

from gpucrowd.jit import jit, subroutine
from gpucrowd.people.compiled_random import GeneratorHandle, uniform
from gpucrowd.people.grid import (
    WALL,
    PlacementGrid,
    bucket,
    cell_of,
    deepest_body,
    deepest_wall,
    insert,
    is_barred,
    remove,
)

REACH = 1.5  # m; everyone in a group is at most this far from another member
WIDEST_GAP = 0.5  # m; the most that is left between a member and a body that is moved beside them
TRIES = 200  # spots that are tried to find room for one body beside a group


@jit(_nrt=False)
def gather(
    grid: PlacementGrid, first: int, end: int, sizes: NDArray[np.int64], random: GeneratorHandle
) -> None:
    """Form groups of `sizes` among the packed bodies first..end, and set `grid.party`.

    Neighbours become companions where they stand. A body is moved from elsewhere only if no member
    of the group has an ungrouped neighbour left.
    """
    wanted, spare, planned = 0, end - 1, 0
    for size in sizes:
        wanted += size
    for head in range(first, end):
        if wanted <= 0:
            break
        if grid.party[head] >= 0:
            continue
        size = min(sizes[planned % len(sizes)], wanted)
        planned += 1
        grid.party[head] = anchor = head
        count = 1
        while count < size:
            if anchor >= 0:
                i = _nearest_in_sight(grid, anchor, False)
                if i < 0:
                    anchor = grid.next_member[anchor]
                    continue
            else:
                while spare > head and grid.party[spare] >= 0:
                    spare -= 1
                i = spare
                if i == head or not _move_beside(grid, i, head, count, random):
                    break
            _join(grid, i, head)
            count += 1
        if count == 1:  # left over: join a group nearby, or else walk alone
            grid.party[head] = -1
            i = _nearest_in_sight(grid, head, True)
            if i < 0:
                continue
            _join(grid, head, grid.party[i])
        wanted -= count


@jit(_nrt=False)
def line_up(
    grid: PlacementGrid, first: int, party: NDArray[np.int32], random: GeneratorHandle
) -> None:
    """Move the members of each of a source's groups beside the group's first member.

    The members have consecutive indices. Groups arrive at different times, so each is taken out of
    the grid again before the next is placed.
    """
    for head in range(first, first + len(party)):
        if party[head - first] != head - first:
            continue
        x, y = grid.x[head], grid.y[head]
        insert(grid, head, x, y)
        end = head + 1
        while end - first < len(party) and party[end - first] == head - first:
            # If no spot beside the group is free, this member enters at the head's spot.
            if deepest_wall(grid, end, x, y)[0] == 0:
                grid.x[end], grid.y[end] = x, y
            insert(grid, end, grid.x[end], grid.y[end])
            _move_beside(grid, end, head, end - head, random)
            _join(grid, end, head)
            end += 1
        for i in range(head, end):
            remove(grid, i)


@subroutine
def _join(grid: PlacementGrid, i: int, head: int) -> None:
    last = head
    while grid.next_member[last] >= 0:
        last = grid.next_member[last]
    grid.party[i], grid.next_member[last] = head, i


@subroutine
def _sees_all(grid: PlacementGrid, x: float, y: float, head: int) -> bool:
    member = head
    while member >= 0:
        if is_barred(grid, WALL, x, y, grid.x[member], grid.y[member]):
            return False
        member = grid.next_member[member]
    return True


@subroutine
def _nearest_in_sight(grid: PlacementGrid, i: int, grouped: bool) -> int:
    """The nearest suitable body of i's crowd within REACH, or -1.

    If `grouped`, that is a member of a group that i can join; otherwise it is an ungrouped body
    that can join i's group. A body can join a group if no wall hides any of its members.
    """
    nearest, least = -1, REACH * REACH
    x, y = grid.x[i], grid.y[i]
    left, right = cell_of(grid, x - REACH), cell_of(grid, x + REACH)
    for r in range(cell_of(grid, y - REACH), cell_of(grid, y + REACH) + 1):
        for c in range(left, right + 1):
            j = grid.first_body[bucket(grid, c, r)]
            while j >= 0:
                dx, dy = x - grid.x[j], y - grid.y[j]
                squared = dx * dx + dy * dy
                is_wanted = grid.crowd[j] == grid.crowd[i] and (grid.party[j] >= 0) == grouped
                if is_wanted and squared < least:
                    new, head = (i, grid.party[j]) if grouped else (j, grid.party[i])
                    if _sees_all(grid, grid.x[new], grid.y[new], head):
                        nearest, least = j, squared
                j = grid.next_body[j]
    return nearest


@subroutine
def _move_beside(
    grid: PlacementGrid, i: int, head: int, size: int, random: GeneratorHandle
) -> bool:
    """Move body i to a free spot beside a member of the group. Returns whether one was found."""
    member = head
    while member >= 0:
        from_x, from_y = grid.x[member], grid.y[member]
        for _ in range(TRIES // size + 1):
            angle = 2 * math.pi * uniform(random)
            distance = grid.radius[i] + grid.radius[member] + WIDEST_GAP * uniform(random)
            x, y = from_x + distance * math.cos(angle), from_y + distance * math.sin(angle)
            if (
                deepest_body(grid, i, x, y)[1] < 0
                and deepest_wall(grid, i, x, y)[0] == 0
                and not is_barred(grid, grid.crowd[i], from_x, from_y, x, y)
                and _sees_all(grid, x, y, head)
            ):
                remove(grid, i)
                insert(grid, i, x, y)
                return True
        member = grid.next_member[member]
    return False
