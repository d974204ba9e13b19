"""A rough forecast of who takes which way and where they queue, with no simulation.

This is an incremental traffic assignment, in which a sample of the people stands for all. One after
another, each takes the route that their settings give them, and books time at its openings, so that
those who come later have to wait. Ways and links are those of `navigation`.
"""

import heapq
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from gpucrowd.engine.parties import FIT
from gpucrowd.forecast.openings import MergedOpenings
from gpucrowd.jit import allocating, inline, jit, subroutine
from gpucrowd.navigation import Navigation
from gpucrowd.navigation.goals import link_ends
from gpucrowd.navigation.lookup import path_to
from gpucrowd.navigation.records import WALKING_SPEED, Mesh, Paths, Regions, Ways
from gpucrowd.people.population import NEAREST, QUICKEST, Population
from gpucrowd.pointers import ByAddress

FEWEST_SAMPLED, MOST_SAMPLED = 200, 1000
# Bounds sample size × links, as each person's search may visit every link.
MOST_LINK_VISITS = 30_000_000
# An opening's time is booked in PERIODS equal periods, each at least SHORTEST_PERIOD seconds long.
PERIODS, SHORTEST_PERIOD = 512, 2.0

_USES = ("navigation/lookup.py", "navigation/records.py")


class Network(NamedTuple):
    """The ways as a graph, with times at WALKING_SPEED. Arrays are by way, unless noted."""

    link_start: NDArray[np.int32]
    link_to: NDArray[np.int64]  # by link
    link_time: NDArray[np.float64]
    time_to_exit: NDArray[np.float64]  # with everything open and no queues; the heuristic of A*
    exit: NDArray[np.int32]
    gate: NDArray[np.int32]
    flight: NDArray[np.int64]  # as a column of `avoided`; or -1
    clear: NDArray[np.float32]  # the clear width
    opening: NDArray[np.int64]  # an index into MergedOpenings
    capacity: NDArray[np.float64]  # people/s, by opening


class Sample(NamedTuple):
    """The sampled people, or *members*, in the order in which they would leave if nobody queued.

    The arrays have the shape (sampled,), unless noted.
    """

    person: NDArray[np.int64]
    weight: float  # how many people each stands for
    start: NDArray[np.float64]  # when they set off
    slowness: NDArray[np.float64]  # WALKING_SPEED divided by their own speed
    width: NDArray[np.float64]  # the clear width that they need
    first_way: NDArray[np.int64]  # the first of the consecutive ways out of their region
    walk_start: NDArray[np.int64]  # (sampled + 1,) into `walk`
    walk: NDArray[np.float64]  # the time to each of those ways


class Rules(NamedTuple):
    """The settings that keep people from a way."""

    exit: NDArray[np.int32]  # by member of the sample, as in Population
    shortest: NDArray[np.bool_]
    avoid: NDArray[np.int32]
    avoided: NDArray[np.bool_]
    opens: NDArray[np.float64]  # by gate
    closes: NDArray[np.float64]


class Forecast(NamedTuple):
    """Arrays by member of the sample."""

    time: NDArray[np.float64]  # from setting off to leaving; inf if they find no way
    wait: NDArray[np.float64]  # the longest wait at any one opening
    queue: NDArray[np.int64]  # the opening of that wait; or -1
    exit: NDArray[np.int64]
    passes: csr_array  # (sampled, openings): 1 along each one's route


class _Search(NamedTuple):
    """Working arrays, by way."""

    arrival: NDArray[np.float64]
    previous: NDArray[np.int64]
    booked: NDArray[np.float32]  # (openings, PERIODS): the seconds of each period that are taken
    period: float


class Forecaster:
    """Forecasts one sample of the people under any rules. `rules` are the scene's own."""

    def __init__(
        self, navigation: Navigation, openings: MergedOpenings, people: Population
    ) -> None:
        self.network = _network(navigation, openings)
        self.sample = _sample(navigation, self.network, people)
        person, gates = self.sample.person, (*navigation.plan.exits, *navigation.plan.doors)
        self.rules = Rules(
            people.exit[person].astype(np.int32),
            people.shortest[person],
            people.avoid[person].astype(np.int32),
            np.ascontiguousarray(people.avoided),
            np.array([gate.opens_at for gate in gates], float),
            np.array([gate.closes_at for gate in gates], float),
        )
        self._period = max(SHORTEST_PERIOD, 2 * self.sample.start.max(initial=0) / PERIODS)

    def forecast(self, rules: Rules) -> Forecast:
        count, ways = len(self.sample.person), len(self.network.exit)
        shape = count, len(self.network.capacity)
        changes = np.unique([0, *rules.opens, *rules.closes, np.inf])
        while True:  # the periods are lengthened until they cover the whole evacuation
            booked = np.zeros((shape[1], PERIODS), np.float32)
            search = _Search(np.empty(ways), np.empty(ways, np.int64), booked, self._period)
            time, wait = np.full(count, np.inf), np.zeros(count)
            queue, exit = np.full((2, count), -1)
            routes = _assign(
                self.network, self.sample, rules, changes, search, time, wait, queue, exit
            )
            if not booked[:, -1].any():
                who, where = np.divmod(routes, shape[1])
                passes = csr_array((np.ones(len(who)), (who, where)), shape).minimum(1)
                return Forecast(time, wait, queue, exit, passes)
            self._period *= 4


def _network(navigation: Navigation, openings: MergedOpenings) -> Network:
    ways, regions, plan = navigation.ways, navigation.regions, navigation.plan
    beyond = navigation.mesh.region[ways.beyond]
    way, to = link_ends(regions, ways, beyond)
    time = (ways.link * regions.slowness[beyond[way]]).astype(float)
    graph = csr_array((time, (to, way)), (ways.total, ways.total))
    time_to_exit = dijkstra(graph, indices=np.flatnonzero(ways.exit >= 0), min_only=True)
    gates = len(plan.exits) + len(plan.doors)
    flight = np.where(ways.flight < 0, -1, gates + ways.flight).astype(np.int64)
    by_way = ways.exit, ways.gate, flight, ways.clear, openings.of_way
    return Network(ways.link_start, to, time, time_to_exit, *by_way, openings.capacity)


def _sample(navigation: Navigation, network: Network, people: Population) -> Sample:
    """Choose the sample, evenly over the crowds and over the plan."""
    triangle = navigation.triangles_at(people.floor, people.x, people.y)
    order = np.lexsort((people.x, triangle, people.crowd))
    order = order[triangle[order] >= 0]
    count = np.clip(MOST_LINK_VISITS // max(len(network.link_to), 1), FEWEST_SAMPLED, MOST_SAMPLED)
    weight = max(len(order) / count, 1.0)
    person = order[np.arange(weight / 2, len(order), weight).astype(np.int64)]
    start = np.maximum(people.delay, people.arrival).astype(float)
    slowness = WALKING_SPEED / people.speed.astype(float)
    x, y = people.x.astype(np.float32), people.y.astype(np.float32)

    def of(person: NDArray) -> Sample:
        region, way_start = navigation.mesh.region[triangle[person]], navigation.regions.way_start
        walk_start = np.append(0, np.cumsum(np.diff(way_start)[region]))
        records = navigation.mesh, navigation.ways, navigation.paths, navigation.regions
        places = triangle[person], x[person], y[person]
        walk = _walk_times(*map(ByAddress, records), *places, np.empty(walk_start[-1]))
        width, first = 2 * people.radius[person].astype(float) - FIT, way_start[region]
        own = start[person], slowness[person], width, first.astype(np.int64)
        return Sample(person, float(weight), *own, walk_start, walk)

    drawn, nearest = of(person), np.full(len(person), np.inf)
    owner = np.arange(len(person)).repeat(np.diff(drawn.walk_start))
    way = drawn.first_way[owner] + np.arange(len(owner)) - drawn.walk_start[owner]
    np.minimum.at(nearest, owner, drawn.walk + network.time_to_exit[way])
    return of(person[np.argsort(drawn.start + drawn.slowness * nearest, kind="stable")])


@jit(uses=_USES)
def _walk_times(
    mesh: Mesh,
    ways: Ways,
    paths: Paths,
    regions: Regions,
    triangle: NDArray,
    x: NDArray,
    y: NDArray,
    walk: NDArray,
) -> NDArray:
    """Fill `walk` with each person's time to each way out of their region, and return it."""
    at = 0
    for i in range(len(x)):
        region = mesh.region[triangle[i]]
        for way in range(regions.way_start[region], regions.way_start[region + 1]):
            length = path_to(mesh, ways, paths, way, triangle[i], x[i], y[i]).length
            walk[at], at = length * regions.slowness[region], at + 1
    return walk


@inline
def _opens_after(rules: Rules, gate: int, time: float) -> float:
    """The compiled form of `Gate.opens_after`. A way with no gate (-1) is always open."""
    if gate < 0:
        return time
    opens, closes = rules.opens[gate], rules.closes[gate]
    if opens <= time < closes if opens <= closes else not closes <= time < opens:
        return time
    return opens if time < opens and opens != closes else np.inf


@subroutine
def _passing_time(network: Network, rules: Rules, search: _Search, way: int, time: float) -> float:
    """When someone who comes to a way at this time passes it; inf if it has shut by then."""
    time = _opens_after(rules, network.gate[way], time)
    if time == np.inf:
        return time
    booked, at = search.booked[network.opening[way]], int(min(time / search.period, PERIODS - 1))
    while at < PERIODS - 1 and booked[at] >= 0.999 * search.period:
        at += 1
    return _opens_after(rules, network.gate[way], max(time, at * search.period + booked[at]))


@allocating
def _best_route(
    network: Network, sample: Sample, rules: Rules, search: _Search, i: int, goal: int, when: float
) -> int:
    """Search by A* for member i's route to the exit `goal`, or to any if `goal` is negative.

    Returns the route's last way, or -1 if there is none. If `when` is negative the route is the
    quickest, with its queues. Otherwise it is the shortest among the ways that are open at that
    time.
    """
    avoided, slowness = rules.avoided[rules.avoid[i]], sample.slowness[i]
    arrival, best, soonest = search.arrival, -1, np.inf
    for way in range(len(arrival)):
        arrival[way] = np.inf
    heap = [(np.inf, 0)]
    for at in range(sample.walk_start[i], sample.walk_start[i + 1]):
        way = sample.first_way[i] + at - sample.walk_start[i]
        arrival[way], search.previous[way] = sample.start[i] + slowness * sample.walk[at], -1
        heapq.heappush(heap, (arrival[way] + slowness * network.time_to_exit[way], way))
    while heap[0][0] < soonest:
        bound, way = heapq.heappop(heap)
        gate, flight, exit = network.gate[way], network.flight[way], network.exit[way]
        if (
            bound > arrival[way] + slowness * network.time_to_exit[way] + 1e-6
            or (gate >= 0 and avoided[gate])
            or (flight >= 0 and avoided[flight])
            or network.clear[way] < sample.width[i]
            or (exit >= 0 and goal >= 0 and exit != goal)
            or (when >= 0 and _opens_after(rules, gate, when) > when)
        ):
            continue
        time = (
            arrival[way] if when >= 0 else _passing_time(network, rules, search, way, arrival[way])
        )
        if exit >= 0 and time < soonest:
            best, soonest = way, time
        if time + slowness * network.time_to_exit[way] < soonest:
            for link in range(network.link_start[way], network.link_start[way + 1]):
                other, then = network.link_to[link], time + slowness * network.link_time[link]
                if then < arrival[other] - 1e-3:
                    arrival[other], search.previous[other] = then, way
                    heapq.heappush(heap, (then + slowness * network.time_to_exit[other], other))
    return best


@allocating
def _legs_of_route(
    network: Network, sample: Sample, rules: Rules, search: _Search, i: int, way: int
) -> list[tuple[int, float, float]]:
    """The route that `_best_route` just found, as (way, time of arriving, time of passing)."""
    ways = [way]
    while search.previous[ways[-1]] >= 0:
        ways.append(search.previous[ways[-1]])
    way = ways.pop()
    walk = sample.walk[sample.walk_start[i] + way - sample.first_way[i]]
    time = sample.start[i] + sample.slowness[i] * walk
    legs = [(way, time, _passing_time(network, rules, search, way, time))]
    while len(ways):
        first, way = network.link_start[way], ways.pop()
        time = (
            legs[-1][2]
            + sample.slowness[i] * network.link_time[first + way - network.link_to[first]]
        )
        legs.append((way, time, _passing_time(network, rules, search, way, time)))
    return legs


@allocating
def _is_past_halfway(
    network: Network, rules: Rules, start: float, legs: list[tuple[int, float, float]], when: float
) -> bool:
    """Whether, at `when`, someone has walked half of a route whose gates are all still open."""
    walk, passed = 0.0, start
    for way, came, then in legs:
        walk, passed = walk + came - passed, then
        if _opens_after(rules, network.gate[way], when) > when:
            return False
    return len(legs) > 0 and when - start > walk / 2


@jit(uses=_USES)
def _assign(
    network: Network,
    sample: Sample,
    rules: Rules,
    changes: NDArray,
    search: _Search,
    time: NDArray,
    wait: NDArray,
    queue: NDArray,
    exit: NDArray,
) -> NDArray:
    """Route each member of the sample in turn, and fill in the arrays of a Forecast.

    Returns member × number of openings + opening, for each passage through an opening. `changes`
    are the times at which any gate opens or shuts.
    """
    # numba cannot infer the type of [], so each empty list is a slice of one with an item.
    passages, anywhere, with_queues = [0][:0], np.int64(QUICKEST), -1.0
    for i in range(len(time)):
        legs, when = [(0, 0.0, 0.0)][:0], sample.start[i]
        for _ in range(3):  # the route is chosen again if a gate opens or shuts during the walk
            goal, way = np.int64(rules.exit[i]), -1
            if goal == NEAREST and _is_past_halfway(network, rules, sample.start[i], legs, when):
                way = legs[-1][0]
            elif goal == NEAREST or (goal >= 0 and _opens_after(rules, goal, when) == np.inf):
                way = _best_route(network, sample, rules, search, i, anywhere, when)
            elif goal == QUICKEST and rules.shortest[i]:
                way = _best_route(network, sample, rules, search, i, anywhere, with_queues)
            goal = np.int64(network.exit[way]) if way >= 0 else goal
            seen = when if rules.shortest[i] else with_queues
            way, out = _best_route(network, sample, rules, search, i, goal, seen), np.inf
            if way >= 0:
                found = _legs_of_route(network, sample, rules, search, i, way)
                out = found[-1][2]
                legs = found if out < np.inf else legs
            latest = when
            for change in changes:
                latest = max(latest, change) if change < out else latest
            if latest == when:
                break
            when = latest

        for way, came, passed in legs:  # book the route
            opening = network.opening[way]
            passages.append(i * len(network.capacity) + opening)
            if passed - came > wait[i]:
                wait[i], queue[i] = passed - came, opening
            time[i], exit[i] = passed - sample.start[i], network.exit[way]
            booked, seconds = search.booked[opening], sample.weight / network.capacity[opening]
            for at in range(int(min(passed / search.period, PERIODS - 1)), PERIODS):
                taken = min(seconds, search.period - booked[at])
                booked[at], seconds = booked[at] + taken, seconds - taken
                if seconds <= 0:
                    break
    return np.array(passages)
