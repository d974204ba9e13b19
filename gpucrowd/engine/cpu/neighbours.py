"""The sums over the neighbours of WIDTH people. The twin of `sum_neighbours` in kernels/step.cu."""

from typing import NamedTuple

import numpy as np
from numpy import float32 as f32
from numpy.typing import NDArray

from gpucrowd.engine.constants import CROSSING, FAR, HEAD_ON, LANE_SHARE, OFF_COURSE
from gpucrowd.engine.cpu import forces
from gpucrowd.engine.cpu.gathers import column, gather, load_rows
from gpucrowd.engine.cpu.lists import LISTED, STRIDE, Lists, Places, list_neighbours
from gpucrowd.engine.cpu.occlusion import MOST_OCCLUDERS, Occluders, hidden
from gpucrowd.engine.cpu.packed import CpuWorld
from gpucrowd.engine.cpu.simd import (
    WIDTH,
    Mask,
    Vec,
    any_of,
    broadcast,
    fmax,
    fmin,
    load,
    select,
    sqrt,
)
from gpucrowd.engine.cpu.standing import out_of_the_way
from gpucrowd.jit import i64, inline


class Walkers(NamedTuple):
    """What is looked up for each lane's person."""

    hx: NDArray[np.float32]  # the heading, turned by the veer
    hy: NDArray[np.float32]
    stepped: NDArray[np.float32]  # 1 on steps
    pace: NDArray[np.float32]  # the zones' speed factor
    back: NDArray[np.float32]  # their way from its other side
    first_way: NDArray[np.float32]  # of their region
    end_way: NDArray[np.float32]  # one past its last way
    focus_x: NDArray[np.float32]  # the offset of the companion whom they heed
    focus_y: NDArray[np.float32]


class Sums(NamedTuple):
    fx: Vec  # the contact force
    fy: Vec
    added: Vec  # see forces.added_mass
    push_x: Vec  # the repulsion
    push_y: Vec
    way: Vec  # the least headway
    urge: Vec
    crowding: Vec
    front: Vec  # Σ q x/d: how much of the crowding is ahead
    flank: Vec  # Σ q y/d: and to the left
    converging: Vec  # −Σ q y (eⱼ·l), over one's own stream
    mixing: Vec  # Σ q c, over the other streams
    lagging: Vec  # Σ q · Body.lag
    yield_x: Vec  # the urge of those who stand to step out of the way
    yield_y: Vec


@inline
def is_bound_elsewhere(w: CpuWorld, own: Walkers, i: int, theirs: Vec, target: Vec) -> Mask:
    """Whether a neighbour has another way, which parts from one's own or leads to another exit."""
    way = load(w.body.way, i)
    of_region = (theirs >= load(own.first_way, 0)) & (theirs < load(own.end_way, 0))
    parting = of_region | (theirs == load(own.back, 0))
    another = (fmin(way, theirs) >= 0) & (theirs != way)
    return another & (parting | (target != load(w.body.target, i)))


@inline
def sum_neighbours(
    w: CpuWorld,
    places: Places,
    lists: Lists,
    own: Walkers,
    occluders: Occluders,
    occluder_count: int,
    i: int,
    step: int,
) -> Sums:
    """The sums over everyone in range and in sight, for the WIDTH slots from i on."""
    p, now, body = w.model, w.now, w.body
    x, y, ex, ey = load(now.x, i), load(now.y, i), load(w.next.ex, i), load(w.next.ey, i)
    hx, hy, stands = load(own.hx, 0), load(own.hy, 0), (ex == 0) & (ey == 0)
    repelled = (load(body.free, i) > 0) | (stands & (broadcast(p.making_room) > 0))
    # A slow zone weakens the drive. The impatient feel a repulsion that is weaker to match, or it
    # could hold them back for good.
    strength = p.repulsion * (1 - load(now.impatience, i) * (1 - load(own.pace, 0)))
    strength, stepped = select(repelled, strength, 0), load(own.stepped, 0)
    lane, per_gap = p.lane_width * (1 + stepped * p.stair_lane), 1 / (1 + stepped * p.stair_gap)
    fx = fy = added = push_x = push_y = urge = crowding = front = flank = broadcast(0)
    converging = mixing = lagging = yield_x = yield_y = broadcast(0)
    way, radius, cluttered = broadcast(FAR), load(body.radius, i), occluder_count >= MOST_OCCLUDERS
    skip, most, occluder_count = i64(0), i64(LISTED + 1), i64(0) if cluttered else occluder_count
    while most > LISTED:
        most = list_neighbours(w, places, lists, i, skip, cluttered, step)
        skip += LISTED
        for k in range(min(most, LISTED)):
            j = column(lists.slot, WIDTH + k, STRIDE)
            their_x, their_y, their_ex, their_ey = load_rows(w.packed.slots, j, 0)
            their_radius, lag, their_way, their_target = load_rows(w.packed.slots, j, 4)
            dx, dy, radii = their_x - x, their_y - y, their_radius + radius
            seen = (load(places.listed, 0) > k) & ~hidden(occluders, occluder_count, dx, dy)
            square = select(seen, dx * dx + dy * dy, 1e4)
            distance = sqrt(square)
            inverse = select(seen, 1 / distance, 0)
            ahead, aside = dx * hx + dy * hy, dy * hx - dx * hy
            near = forces.nearness(square)
            facing, leftward = their_ex * ex + their_ey * ey, their_ey * ex - their_ex * ey
            heeded = forces.leads(dx, dy, their_ex + ex, their_ey + ey)
            bias, repelling, across, against = broadcast(1e-3), inverse, broadcast(0), broadcast(0)
            mixed = seen & (facing < CROSSING)
            if any_of(mixed):
                walks = (their_ex != 0) | (their_ey != 0)
                others = mixed & walks & ~stands
                others = others & is_bound_elsewhere(w, own, i, their_way, their_target)
                if any_of(others | (mixed & (stands | ~walks))):
                    strain = fmax(gather(body.strain, j), load(body.strain, i))
                    course = gather(body.course_x, j) * load(body.course_x, i)
                    course += gather(body.course_y, j) * load(body.course_y, i)
                    locked = (facing < HEAD_ON) & (strain > 0.5)
                    others = others & ((course < OFF_COURSE) | locked)
                    passing, standing = seen & stands & walks, select(seen & ~stands & ~walks, 1, 0)
                    across = select(others, forces.crossing(facing), select(passing, 1, standing))
                    against = select(others, fmax(-facing, 0), standing)
                    repelling = select(stands & ~walks, 0, inverse)
                    heeded = heeded | (others & (facing < HEAD_ON))
                    bias = select(others, forces.passing_side(p, against, leftward), bias)
                    mixing += select(others | passing, near * across, 0)
                    leftward = select(others, 0, leftward)
                    impatience = fmax(gather(now.impatience, j), load(now.impatience, i))
                    radii = forces.squeezed(p, radii, across, impatience, strain)
                    if any_of(passing):
                        ux, uy = out_of_the_way(p, dx, dy, their_ex, their_ey, distance - radii)
                        yield_x += select(passing, ux, 0)
                        yield_y += select(passing, uy, 0)

            gap = distance - radii
            push = forces.repulsion(strength, p.repulsion_length, gap)
            weighted = push * repelling * forces.attention(p, ahead * inverse)
            push_x, push_y = push_x - weighted * dx, push_y - weighted * dy
            touching = gap < 0
            if any_of(touching):
                dvx, dvy = gather(now.vx, j) - load(now.vx, i), gather(now.vy, j) - load(now.vy, i)
                cx, cy = forces.contact(p, -gap, -dx * inverse, -dy * inverse, dvx, dvy)
                more = forces.added_mass(p, -gap, push * (f32(1) / p.repulsion_length))
                fx, fy = fx + select(touching, cx, 0), fy + select(touching, cy, 0)
                added += select(touching, more, 0)

            headway = forces.headway(p, gap, aside, lane * radii)
            headway = select(seen & heeded & (ahead > 0), headway, FAR)
            way = fmin(way, forces.passing_headway(p, headway * per_gap, across, against))
            urge += (1 + across) * forces.dodge(p, headway, aside + bias)
            crowding, converging = crowding + near, converging - near * leftward * aside
            lagging += near * lag
            thick = near * inverse * (1 - LANE_SHARE * against)
            front, flank = front + thick * ahead, flank + thick * aside
    return Sums(
        fx, fy, added, push_x, push_y, way, urge, crowding,
        front, flank, converging, mixing, lagging, yield_x, yield_y,
    )  # fmt: skip
