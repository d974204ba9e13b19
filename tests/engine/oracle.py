"""Finds who has a way out of a building, with shapely alone, and judges a run by that.

It reads the scene's document, whose shapes must be shapely's, and nothing that gpucrowd derives.
"""

import functools
import itertools
import re
from typing import NamedTuple

import numpy as np
import shapely

import gpucrowd
from gpucrowd.navigation import Navigation
from tests.engine.buildings import with_and_without

DOUBT = 0.006  # m of radius; gpucrowd may move a wall by 5 mm as it simplifies a plan
HAIR = 1e-5  # m within which two shapes count as touching
FAULTS = ("stalled", "crossed a wall", "refused")


class Building:
    def __init__(self, document):
        flights = [*document.get("stairs", []), *document.get("ramps", [])]
        self.areas = {
            level["name"]: level["walkable"] - shapely.union_all(level.get("obstacles", []))
            if level.get("obstacles")
            else level["walkable"]
            for level in document["levels"]
        }
        self.seams = []
        for flight in flights:
            ends = flight["lower"], flight["upper"]
            footprint = shapely.union_all([end["edge"] for end in ends]).convex_hull
            self.areas[flight["name"]] = footprint
            for end in ends:
                self.areas[end["level"]] -= footprint.buffer(HAIR / 10, join_style="mitre")
                self.seams.append((end["level"], flight["name"], end["edge"]))
        self.exits = [(exit["level"], exit["shape"]) for exit in document["exits"]]
        self.walls = {}
        for name, area in self.areas.items():
            gaps = [edge for *floors, edge in self.seams if name in floors]
            gaps += [shape for level, shape in self.exits if level == name]
            self.walls[name] = shapely.line_merge(
                area.boundary - shapely.union_all(shapely.buffer(gaps, HAIR))
            )
        self.standing_room = functools.cache(self._standing_room)

    def _standing_room(self, radius):
        """By floor, where the centre of such a body can be: with a way out, and without."""
        pieces = {
            name: shapely.get_parts(area - self.walls[name].buffer(radius, quad_segs=12))
            for name, area in self.areas.items()
        }
        out = {name: np.zeros(len(each), bool) for name, each in pieces.items()}
        for level, shape in self.exits:
            out[level] |= shapely.dwithin(pieces[level], shape, HAIR)
        joints = []
        for level, flight, edge in self.seams:
            strip = edge.buffer(10 * HAIR)
            here, there = (shapely.intersection(pieces[name], strip) for name in (level, flight))
            for a, b in np.argwhere(shapely.dwithin(here[:, None], there, HAIR)):
                joints += [(level, a, flight, b), (flight, b, level, a)]
        while spread := [j for j in joints if out[j[0]][j[1]] and not out[j[2]][j[3]]]:
            for *_, name, piece in spread:
                out[name][piece] = True
        return {name: (each[out[name]], each[~out[name]]) for name, each in pieces.items()}

    def has_way(self, level, x, y, radius):
        """For each person, whether a body of this radius gets out from where they stand."""
        found, points = np.zeros(len(x), bool), shapely.points(x, y)
        for name in set(level):
            free, sealed = (
                shapely.distance(points[level == name, None], pieces).min(axis=1, initial=np.inf)
                for pieces in self.standing_room(radius)[name]
            )
            found[level == name] = (free < sealed) & (free < 3 * radius)
        return found

    def all_have_ways(self, level, x, y, radii):
        """Whether each has a way that is clearly wide enough. The widest body often settles it."""
        needs = np.ceil((radii + DOUBT) * 1000) / 1000
        doubtful = np.ones(len(x), bool)
        while doubtful.any():
            widest = needs[doubtful].max()
            doubtful &= ~self.has_way(level, x, y, widest)
            if (needs[doubtful] == widest).any():
                return False
        return True

    def crossings(self, person, level, x, y):
        """How often people go through a wall. The arrays are sorted by person and then by time."""
        places, same = np.stack([x, y], axis=1), np.diff(person) == 0
        changes = np.flatnonzero(same & (level[1:] != level[:-1]))
        count = 0
        for k in changes:
            stride = shapely.LineString(places[k : k + 2])
            edges = [edge for *floors, edge in self.seams if set(floors) == set(level[k : k + 2])]
            count += not shapely.dwithin(edges, stride, 2 * DOUBT).any()
        starts = np.sort(np.concatenate([[0], changes + 1, np.flatnonzero(~same) + 1, [len(x)]]))
        room = {name: area.buffer(2 * DOUBT, quad_segs=2) for name, area in self.areas.items()}
        shapely.prepare(list(room.values()))
        for begin, end in itertools.pairwise(starts):
            if end - begin > 1:
                count += not room[level[begin]].covers(shapely.linestrings(places[begin:end]))
        return count


class Verdict(NamedTuple):
    """How a run ended. `outcome` is one of FAULTS, or else one of these:

    - "emptied": everyone left.
    - "sealed": the scene was rightly refused, as someone has no way out.
    - "invalid": the scene was refused, as furniture covers an exit.
    - "tight": the run stalled, but someone's only way is no wider than they are.
    """

    outcome: str
    seconds: float = 0.0


def _judge_refusal(building, scene, message):
    """A refusal is right only if every position that its message names is sealed in."""
    places = re.findall(r'\((-?[\d.]+), (-?[\d.]+)\) on "([^"]+)"', message)
    if "no way out" not in message or not places:
        return Verdict("refused")
    x, y, level = np.transpose(places)
    radius = scene.model.radius_min + DOUBT
    free = building.has_way(level, x.astype(float), y.astype(float), radius)
    return Verdict("refused" if free.any() else "sealed")


def judge(document, backend="cpu", seed=0, seconds=1500):
    """Runs a scene for up to `seconds`, and returns its `Verdict`."""
    try:
        building, scene = Building(document), gpucrowd.build_scene(document)
    except gpucrowd.InputError as error:
        return Verdict("invalid" if "exits[" in str(error) else "refused")
    try:
        simulation = gpucrowd.Simulation(scene, backend=backend, seed=seed)
    except gpucrowd.InputError as error:
        return _judge_refusal(building, scene, str(error))
    states = [simulation.state()]
    while not simulation.done and simulation.time < seconds:
        simulation.step()
        states.append(simulation.state())

    person, level, x, y = (
        np.concatenate([getattr(state, name) for state in states])
        for name in ("person", "level", "x", "y")
    )
    order, first = np.argsort(person, kind="stable"), states[0]
    people = simulation.result().setup.people
    radii = np.maximum(people.radius[first.person], scene.model.radius_min)
    if building.crossings(person[order], level[order], x[order], y[order]):
        outcome = "crossed a wall"
    elif not simulation.inside:
        outcome = "emptied"
    else:
        possible = building.all_have_ways(first.level, first.x, first.y, radii)
        outcome = "stalled" if possible else "tight"
    return Verdict(outcome, simulation.time)


def cost_of_a_second_way(seed, runs=8):
    """The mean evacuation time of a building with a second door or stair, over that without."""

    def mean_time(document):
        scene = gpucrowd.build_scene(document)
        shared = {"backend": "cpu", "site": Navigation(scene)}
        results = (gpucrowd.Simulation(scene, seed=k, **shared).run() for k in range(runs))
        return np.mean([each.evacuation_time or np.nan for each in results])

    before, after = with_and_without(seed)
    return mean_time(after) / mean_time(before)
