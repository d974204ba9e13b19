"""Writes out each party's journey as legs, and sets up the queues and the lifts."""

from collections import defaultdict
from typing import Any

import numpy as np
from numpy import float32 as f32
from numpy import int32 as i32
from numpy.typing import NDArray

from gpucrowd.engine.access import A_REFUGE, ANY_EXIT, Stop
from gpucrowd.engine.constants import CENTILES, COUNTS, OUTWARD
from gpucrowd.engine.journey_state import Activity, Cars, Journeys, Service
from gpucrowd.engine.parties import Parties
from gpucrowd.engine.schedule import NEVER
from gpucrowd.engine.spots import Guests, draw_spots
from gpucrowd.engine.state import Schedule
from gpucrowd.limits import MAX_LEGS, check_limit
from gpucrowd.navigation.goals import with_doors
from gpucrowd.navigation.records import Goals, Lifts
from gpucrowd.people.population import Population
from gpucrowd.people.quantities import SERVICE, STAY, centiles_of, draw
from gpucrowd.scene import Scene
from gpucrowd.scene.plan import Plan
from gpucrowd.sorting import alike
from gpucrowd.structs import fields, filled

_BY_LEG = Journeys._fields[Journeys._fields.index("end") :]


def plan_journeys(
    scene: Scene,
    people: Population,
    group: NDArray,
    parties: Parties,
    schedule: Schedule,
    seed: int,
) -> tuple[Goals, Journeys, Activity]:
    """The goals with the journeys' doors added, every party's legs, and the starting activity."""
    plan, access_cache = scene.plan, parties.access_cache
    navigation, exits = access_cache.navigation, len(plan.exits)
    if not schedule.has_journeys:
        return navigation.goals, filled(Journeys, 0, places=i32(0)), filled(Activity, 0)
    things = {k for journey in access_cache.journeys for stage in journey for k in stage}
    doors = [exits + k for k in things if k < len(plan.doors)]
    goals, n = with_doors(navigation.goals, plan, navigation.ways, doors), len(people)

    first = np.unique(group, return_index=True)[1]
    leader = np.where(parties.together, first[np.searchsorted(group[first], group)], np.arange(n))
    legs = _Legs(scene, people, parties, goals, leader)
    legs.draw_stays(seed)
    response = np.zeros(n, f32)  # a group responds together
    np.maximum.at(response, leader, people.response)
    responds = np.ceil((response[leader].astype(float) - 1e-6) / scene.simulation.dt).clip(0, NEVER)
    journeys = Journeys(
        places=i32(len(plan.places)),
        capacity=np.array([each.capacity for each in plan.places], i32),
        responds=responds.astype(i32),
        last=legs.last[leader],
        had_a_way_out=_had_a_way_out(parties),
        wheelchair=people.wheelchair.astype(np.uint8),
        refuge=parties.refuge,
        unsheltered=parties.unsheltered.astype(np.uint8),
        **legs.columns,
    )
    by_place = {name: np.zeros(COUNTS * len(plan.places), i32) for name in ("counted", "guests")}
    by_place["visits"] = np.zeros(len(plan.places), i32)
    chosen = np.full(len(journeys.goal), -1, i32)
    return goals, journeys, filled(Activity, n, stage=legs.first[leader], chosen=chosen, **by_place)


def _had_a_way_out(parties: Parties) -> NDArray[np.uint8]:
    """Marks those who need a refuge, but could reach an exit from where they start."""
    aims, access_cache, found = (
        parties.aims,
        parties.access_cache,
        np.zeros(len(parties.kind), np.uint8),
    )
    bound = np.flatnonzero((parties.refuge >= 0) | parties.unsheltered)
    for rows in (bound[k] for k in alike(aims.avoid[bound], aims.gap[bound])):
        found[rows] = access_cache(aims, rows[0]).ending(ANY_EXIT)[access_cache.room[rows]]
    return found


class _Legs:
    """Builds the columns of `Journeys` that are by leg.

    `first` and `last` hold each party's first stage and its refuge's stage, at the index of the
    party's leader. They are OUTWARD where there is none.
    """

    def __init__(
        self, scene: Scene, people: Population, parties: Parties, goals: Goals, leader: NDArray
    ) -> None:
        self._plan, self._people, self._parties, self._goals = scene.plan, people, parties, goals
        self._size = np.bincount(leader, minlength=len(people))
        self.first, self.last = np.full((2, len(people)), OUTWARD, i32)
        classes = self._classes()
        count = sum(len(rows) * sum(map(len, stages)) for rows, stages in classes)
        check_limit(scene.label, count, MAX_LEGS, "alternatives, over all parties' journeys")
        types = {field.name: field.type for field in fields(Journeys)}
        self.columns = {name: np.full(count, -1, types[name]) for name in _BY_LEG}
        self._owner = np.empty(count, np.int64)
        # The legs that end in a stay, by their area and the rooms that their parties can use.
        self._stays: dict[tuple[int, bytes], list[NDArray]] = defaultdict(list)
        begin = 0
        for rows, stages in classes:
            self._write(rows, stages, begin)
            begin += len(rows) * sum(map(len, stages))

    def _classes(self) -> list[tuple[NDArray, list[list[Stop]]]]:
        """Sorts the parties into classes that can go the same ways: each one's leaders and stages.

        A stop whose `thing` is -1 stands for a refuge that they need and do not have.
        """
        parties, found = self._parties, []
        aims, access_cache, refuge = parties.aims, parties.access_cache, parties.refuge
        bound = (aims.journey > 0) | (refuge >= 0) | parties.unsheltered
        leaders = np.flatnonzero(bound & (self._size > 0))
        exit = np.where(parties.unsheltered, A_REFUGE, access_cache.usable_exit(aims.exit))
        for same in (leaders[k] for k in alike(*(c[leaders] for c in (*aims[:3], exit, refuge)))):
            one, first_refuge = same[0], len(self._plan.doors) + len(self._plan.places)
            access, journey = access_cache(aims, one), access_cache.journeys[aims.journey[one]]
            last = access.ending(exit[one] if refuge[one] < 0 else A_REFUGE)
            journey = [*journey, *[[first_refuge + refuge[one]]] * int(refuge[one] >= 0)]
            for rows in (same[k] for k in alike(access.reach.component[access_cache.room[same]])):
                stages = access.stops(journey, last, access_cache.room[rows[0]])
                found.append((rows, stages + [[Stop(-1, last)]] * int(parties.unsheltered[one])))
        return found

    def _write(self, rows: NDArray, stages: list[list[Stop]], begin: int) -> None:
        """Writes the legs of the parties led by `rows`, from leg number `begin` on."""
        plan, columns, parties = self._plan, self.columns, self._parties
        navigation, doors = parties.access_cache.navigation, len(plan.doors)
        legs = self.first[rows] = begin + sum(map(len, stages)) * np.arange(len(rows))
        for stage in stages:
            end = legs + len(stage)
            if stage is stages[-1] and (parties.refuge[rows[0]] >= 0 or stage[0].thing < 0):
                self.last[rows] = legs
            for thing, rooms in stage:
                columns["end"][legs], self._owner[legs] = end, rows
                columns["following"][legs] = OUTWARD if stage is stages[-1] else end
                area = columns["area"][legs] = max(thing - doors, -1)
                if 0 <= thing < doors:
                    columns["goal"][legs] = (self._goals.gate == len(plan.exits) + thing).argmax()
                elif 0 <= area < len(plan.places) and plan.places[area].stay == 0:
                    columns["goal"][legs] = navigation.goal_of_part[navigation.ways.area == area][0]
                elif area >= 0:
                    self._stays[area, rooms.tobytes()].append(legs)
                legs = legs + 1

    def draw_stays(self, seed: int) -> None:
        """Draws how long each party stays, and at which spot."""
        plan, people, columns = self._plan, self._people, self.columns
        navigation, areas = self._parties.access_cache.navigation, plan.stay_areas
        columns["stay"][:], used = 0, defaultdict[int, int](int)
        for (area, rooms), parts in self._stays.items():
            used[area] += 1
            random = np.random.default_rng(
                np.random.SeedSequence(seed, spawn_key=(2, area, used[area]))
            )
            legs = np.concatenate(parts)
            owner, stay = self._owner[legs], np.full(len(legs), np.inf)
            if area < len(plan.places):
                stay = draw(plan.places[area].stay, STAY, len(legs), random)
            middle, x, y = areas[area].area.centroid, people.x[owner], people.y[owner]
            comes = people.delay[owner] + np.hypot(x - middle.x, y - middle.y) / people.speed[owner]
            turn = comes if np.median(stay) >= np.ptp(comes) else random.random(len(legs))
            guests = Guests(self._size[owner], turn, (x.mean(), y.mean()))
            part, x, y = draw_spots(
                navigation, area, np.frombuffer(rooms, np.bool_), guests, random
            )
            found = {
                "part": part,
                "x": x,
                "y": y,
                "stay": stay,
                "goal": navigation.goal_of_part[part],
            }
            for name, values in found.items():
                columns[name][legs] = values


def empty_queues(plan: Plan) -> Service:
    services = [getattr(point, "service", None) for point in plan.service_points]
    laws = {law: number for number, law in enumerate(dict.fromkeys(filter(None, services)))}
    tables: list[Any] = [centiles_of(law, SERVICE, CENTILES) for law in laws]
    return filled(
        Service,
        len(services),
        law=np.array([CENTILES * laws[each] if each else 0 for each in services], i32),
        centiles=np.array(tables, f32).ravel(),
        reach=np.zeros(2 * len(services), f32),
    )


def waiting_cars(lifts: Lifts) -> Cars:
    return filled(Cars, lifts.total, start=lifts.height.copy(), end=lifts.height.copy())
