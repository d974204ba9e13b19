"""Notes who is coming up to a service point or a place, in an update.

The twin of kernels/approach.cuh.
"""

from numpy import float32 as f32

from gpucrowd.engine.constants import (
    APPROACHING,
    COUNTS,
    FAR,
    GUESTS,
    JOINING,
    NEARING,
    QUEUING,
    SHUT_DOOR,
    STAYERS,
    STAYING,
    WALKING,
)
from gpucrowd.engine.cpu.activity import is_door, note_hindrance
from gpucrowd.engine.cpu.costs import time_beyond, ways_beyond
from gpucrowd.engine.cpu.memory import atomic_add, atomic_exchange
from gpucrowd.engine.cpu.simd import fmax, fmin
from gpucrowd.engine.state import World
from gpucrowd.jit import i64, inline
from gpucrowd.navigation.records import WALKING_SPEED


@inline
def served_way(w: World, i: int) -> int:
    """Slot i's way if it belongs to a service point, or else their next way if that does; or -1."""
    way, then = i64(w.body.way[i]), i64(w.agents.then[w.body.person[i]])
    if w.ways.point[way] >= 0:
        return way
    return then if then >= 0 and w.ways.point[then] >= 0 else i64(-1)


@inline
def distance_to(w: World, i: int, point: int, to_way: f32) -> f32:
    """The metres to a service point, for someone who is `to_way` metres from their way; or FAR."""
    ways, way, served = w.ways, i64(w.body.way[i]), served_way(w, i)
    if served >= 0 and ways.point[served] == point:
        link = ways.link_start[way] + served - ways_beyond(w, way) if served != way else i64(-1)
        return to_way + (ways.link[link] if link >= 0 else f32(0))
    if w.points.gate[point] < 0 or w.points.floor[point] != w.body.floor[i]:
        return FAR
    table, goal = 2 * w.people.kind[w.body.person[i]], w.points.goal[point]
    time = fmin(
        time_beyond(w, table, way, goal), time_beyond(w, table, way, goal + is_door(w, goal))
    )
    if time >= SHUT_DOOR:
        return FAR
    return to_way + f32(WALKING_SPEED) * fmax(time - w.points.mean[point], 0)


@inline
def side_of(w: World, i: int, point: int) -> int:
    """The side, 0 or 1, from which slot i will come to a service point."""
    points, way = w.points, served_way(w, i)
    dx, dy = w.now.x[i] - points.x[point], w.now.y[i] - points.y[point]
    if way >= 0 and w.ways.exit[way] < 0:
        dx, dy = -w.ways.nx[way], -w.ways.ny[way]
    return 0 if dx * points.nx[point] + dy * points.ny[point] >= 0 else 1


@inline
def approach(w: World, i: int, step: int) -> bool:
    """Counts someone at the place or the service point that they make for.

    Whoever is near enough to a point's queue is listed as its newcomer. Returns whether they must
    be left out of their way's queue, as the point's own queue counts them.
    """
    activity, person, time = w.activity, w.body.person[i], f32(step) * w.model.dt
    doing, leg, under_way = activity.doing[person], activity.leg[person], time >= w.body.delay[i]
    area = w.journeys.area[leg] if leg >= 0 else -1
    if 0 <= area < w.journeys.places and (under_way or doing == STAYING):
        atomic_add(activity.counted, COUNTS * area + GUESTS, 1)
        atomic_add(activity.counted, COUNTS * area + STAYERS, doing == STAYING)
    if doing == NEARING and w.body.free[i] == 0:
        w.body.slack[i] = 0  # steer anew: there may be room now
    if doing > QUEUING:
        return False
    way = served_way(w, i) if w.body.way[i] >= 0 else i64(-1)
    if doing == QUEUING:
        own = i64(activity.point[person])
        if w.body.way[i] < 0 or (way >= 0 and w.ways.point[way] != own):
            activity.doing[person] = WALKING  # another point comes first
            return False
        activity.distance[person] = distance_to(w, i, own, fmax(w.body.remaining[i], 0))
        activity.side[person], w.body.slack[i] = side_of(w, i, own), 0
        w.traffic.standing[w.ways.region[w.body.way[i]]] = step
        note_hindrance(w, i)
        return True
    if w.body.way[i] < 0 or not under_way:
        return False
    point = i64(w.ways.point[way] if way >= 0 else w.goals.point[w.body.target[i]])
    if point < 0:
        activity.switched[person] = 0
        return False
    if point == activity.passed[person] and time < activity.passed_at[person] + 1:
        return False
    distance, side = distance_to(w, i, point, fmax(w.body.remaining[i], 0)), side_of(w, i, point)
    reach = w.service.reach[2 * point + side] + JOINING
    if distance < reach and activity.point[person] < 0:
        activity.distance[person], activity.side[person] = distance, side
        activity.next[person] = atomic_exchange(w.service.newcomer, point, person)
    elif distance < reach + APPROACHING or activity.switched[person]:
        atomic_add(w.service.coming, point, 1)
    else:  # in the way's queue too, they would make the door's far side look quicker
        return w.ways.point[w.body.way[i]] == point and w.points.gate[point] >= w.costs.exits
    return True
