"""Checks of what must hold in any run with journeys. Each takes a `scenes.Track`."""

import numpy as np
import shapely
from shapely import affinity

from gpucrowd.engine.constants import BESIDE
from tests.engine.scenes import within

REPAIRS = 0.012  # m by which cleaning and simplifying a plan may move a wall
MAKING_ROOM = 1.0  # m that someone who stands may be moved by those who pass


def shape_of(track, shape):
    """A shape of the plan, moved into the user's coordinates."""
    return affinity.translate(shape, *track.result.setup.plan.origin)


def is_on(track, floor):
    """Who is on this floor, as (moments, people)."""
    plan = track.result.setup.plan
    cars = {lift.floor: lift.name for lift in plan.lifts}
    return track.level == cars.get(floor, plan.floors[floor].name)


def is_in(track, place, margin=REPAIRS):
    """Who is in a place or a refuge, as (moments, people)."""
    area = shape_of(track, place.area).buffer(margin)
    return is_on(track, place.floor) & shapely.contains_xy(area, track.x, track.y)


def crossings(track, door):
    """Who has come through the door since the moment before, as (moments, people)."""
    a, b = shapely.get_coordinates(shape_of(track, door.line))[[0, -1]]
    (ux, uy), length = (b - a) / np.hypot(*(b - a)), np.hypot(*(b - a))
    along = (track.x - a[0]) * ux + (track.y - a[1]) * uy
    left = (track.y - a[1]) * ux - (track.x - a[0]) * uy > 0
    beside = is_on(track, door.floor) & (np.abs(along - length / 2) < length / 2 + REPAIRS)
    crossed = beside[1:] & beside[:-1] & (left[1:] != left[:-1])
    return np.vstack([np.zeros_like(crossed[:1]), crossed])


def everyone_is_accounted_for(track):
    result, present, now = track.result, track.present, track.time[:, None] + 1e-3
    np.testing.assert_array_equal(present, (result.entry_time < now) & ~(result.exit_time < now))
    assert np.isfinite([track.x, track.y, track.z, track.vx, track.vy])[:, present].all()
    assert not (np.isfinite(result.exit_time) & np.isfinite(result.shelter_time)).any()
    assert result.evacuated == sum(result.exits.values())
    to_come = np.isnan(result.entry_time).sum()
    assert result.inside == len(result.remaining) + to_come


def nobody_leaves_the_floors(track):
    plan = track.result.setup.plan
    on = [is_on(track, floor) for floor in range(len(plan.floors))]
    areas = [shape_of(track, floor.area) for floor in plan.floors]
    walked = {(floor, floor) for floor in range(len(plan.floors))}
    walked |= {pair for s in plan.seams for pair in ((s.level, s.flight), (s.flight, s.level))}
    lifted = {
        (plan.lifts[each.lift].floor, each.floor)[:: 1 if each.is_discharge else -1]
        for each in plan.landings
    }
    for one, other in np.ndindex(len(on), len(on)):
        moves = on[one][:-1] & on[other][1:]
        if moves.any() and (one, other) not in lifted:
            assert (one, other) in walked
            assert within((areas[one] | areas[other]).buffer(REPAIRS), track.strides(moves))


def nobody_passes_a_gate_unserved(track):
    result, plan = track.result, track.result.setup.plan
    for door in plan.doors:
        shut = np.array([not door.is_open(time + 1e-4) for time in track.time])
        assert not crossings(track, door)[1:][shut[:-1] & shut[1:]].any(), door.name
    for point, served in zip(plan.service_points, result.outcome.events.served, strict=True):
        if any(point is door for door in plan.doors):
            assert served == crossings(track, point).sum(), point.name
        elif any(point is exit for exit in plan.exits):
            assert served == result.exits[point.name], point.name


def conveyances_keep_their_rules(track):
    """No wheelchair is on steps, nobody goes against a belt, and no lift's car is overloaded."""
    plan, wheelchair = track.result.setup.plan, track.result.setup.people.wheelchair
    for number, floor in enumerate(plan.floors):
        on = is_on(track, number)
        assert not (floor.stepped and on[:, wheelchair].any()), floor.name
        if floor.belt:
            ends = [seam.level for seam in plan.seams if seam.flight == number]
            outlet = max(ends, key=lambda level: plan.floors[level].plane[0] * floor.belt)
            running = track.time[1:, None] < floor.stops_at
            assert not (is_on(track, outlet)[:-1] & on[1:] & running).any(), floor.name
    for lift in plan.lifts:
        places = np.where(wheelchair, lift.wheelchair_places, 1)
        assert (is_on(track, lift.floor) @ places).max() <= lift.capacity


def the_sheltered_are_in_their_refuges(track):
    result = track.result
    for number, refuge in enumerate(result.setup.plan.refuges):
        booked = result.outcome.events.refuge == number
        assert booked.sum() <= refuge.capacity
        sheltered = booked & (result.shelter_time < track.time[:, None])
        assert is_in(track, refuge, MAKING_ROOM)[sheltered].all()


def journeys_are_walked_in_order(track, document):
    """Checks the people who got to safety before any alarm, and missed no stage.

    Where a place is crowded, companions may stay beside it.
    """
    result, plan = track.result, track.result.setup.plan
    met = {door.name: crossings(track, door) for door in plan.doors}
    met |= {place.name: is_in(track, place, 0.15) for place in plan.places}
    stays = {each["name"]: each.get("stay", 0) for each in document.get("places", ())}
    beside = {place.name: is_in(track, place, BESIDE) for place in plan.places if stays[place.name]}
    crowds = [*document.get("crowds", ()), *document.get("sources", ())]
    ended = np.fmin(result.exit_time, result.shelter_time) < (result.alarm_at or np.inf)
    for person in np.flatnonzero(ended & (result.outcome.events.missed == 0)):
        time, in_a_group = 0, (result.group == result.group[person]).sum() > 1
        counts = met | beside if in_a_group else met
        for stage in crowds[result.setup.people.crowd[person]].get("journey", ()):
            done = []
            for name in [stage] if isinstance(stage, str) else stage:
                stay = stays.get(name, 0)
                least = stay["uniform"][0] if isinstance(stay, dict) else stay
                there = track.time[counts[name][:, person] & (track.time >= time)]
                done += [there[0] + max(least, 1e-3 * (name not in stays))] if len(there) else []
            assert done, f"person {person} left out {stage}"
            time = min(done)


def audit(track, document):
    everyone_is_accounted_for(track)
    nobody_leaves_the_floors(track)
    conveyances_keep_their_rules(track)
    if track.result.outcome.events:
        nobody_passes_a_gate_unserved(track)
        the_sheltered_are_in_their_refuges(track)
        journeys_are_walked_in_order(track, document)
