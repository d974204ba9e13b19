"""Finds who cannot get out, and who can only until a gate closes.

A *room* is a set of navigation regions that is not divided by a door, or by a flight that somebody
avoids. Working back from the exits gives each room its *deadline*: the last moment at which a route
from it to the outside is still open, however fast one walks.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from gpucrowd.checking.findings import Finding, Kind, Severity, located
from gpucrowd.engine.parties import Parties, form_parties
from gpucrowd.engine.start import starting_points
from gpucrowd.engine.trapped import why_trapped
from gpucrowd.forecast.openings import element_named
from gpucrowd.navigation import Navigation
from gpucrowd.navigation.reach import is_against_belt
from gpucrowd.people import Population
from gpucrowd.scene import Scene
from gpucrowd.scene.marks import Mark
from gpucrowd.scene.messages import listed, quoted
from gpucrowd.scene.plan import Exit, Gate
from gpucrowd.sorting import alike

NEVER = -math.inf
ANY_EXIT = -1


class Deadline(NamedTuple):
    time: float  # inf if a route stays open for good; NEVER if no route can ever be completed
    gate: Gate | None  # the gate whose schedule sets the time


class Link(NamedTuple):
    """A passage out of a room, to another room or through an exit."""

    room: int
    gate: Gate | None
    columns: tuple[int, ...]  # the columns of `Population.avoided` that close it


class RoomGraph:
    """The rooms of a plan, and the links between them.

    `avoided` is `Population.avoided`. The argument `avoid` of each method is a row number in it.
    """

    def __init__(self, navigation: Navigation, avoided: NDArray[np.bool_]) -> None:
        plan, ways, count = navigation.plan, navigation.ways, int(navigation.regions.total)
        gates = (*plan.exits, *plan.doors)
        flight = np.where(ways.flight < 0, -1, len(gates) + ways.flight)
        flight[~avoided[:, flight].any(axis=0)] = -1
        beyond, free = navigation.mesh.region[ways.beyond], (ways.gate < 0) & (flight < 0)
        against_belt = is_against_belt(ways, navigation.terrain)
        against_belt &= navigation.terrain.stops_at[ways.escalator] == np.inf
        # Navigation also counts the parts of places as ways, but those lead out of no room.
        real = (ways.area < 0) & ~against_belt
        free &= real
        graph = csr_array((np.ones(free.sum()), (ways.region[free], beyond[free])), (count, count))
        self.of_region = connected_components(graph, connection="strong")[1]

        self._avoided, self._known = avoided, dict[tuple[int, int], dict[int, Deadline]]()
        self._to_exit: dict[int, list[Link]] = defaultdict(list)
        self._to_room: dict[int, list[Link]] = defaultdict(list)
        there = np.where(ways.exit < 0, self.of_region[beyond], -1)
        links = np.stack([self.of_region[ways.region], there, ways.gate, flight], axis=1)[real]
        for room, other, *columns in np.unique(links, axis=0).tolist():
            gate = columns[0]
            link = Link(room, gates[gate] if gate >= 0 else None, tuple(set(columns) - {-1}))
            if other < 0:
                self._to_exit[gate].append(link)
                self._to_exit[ANY_EXIT].append(link)
            elif other != room:
                self._to_room[other].append(link)

    def deadlines(self, exit: int = ANY_EXIT, avoid: int = 0) -> dict[int, Deadline]:
        """The deadline of each room that is linked to the exit, even by doors that never open."""
        if (exit, avoid) in self._known:
            return self._known[exit, avoid]
        gates: list[Gate | None] = []
        heap: list[tuple[float, int, int]] = []

        def offer(links: list[Link], beyond: Deadline) -> None:
            for room, gate, columns in links:
                if not any(self._avoided[avoid, column] for column in columns):
                    time = _last_open(gate, beyond.time) if gate else beyond.time
                    gates.append(gate if time < beyond.time else beyond.gate)
                    heapq.heappush(heap, (-time, len(gates) - 1, room))

        offer(self._to_exit[exit], Deadline(math.inf, None))
        found = self._known[exit, avoid] = {}
        while heap:
            negated, entry, room = heapq.heappop(heap)
            if room not in found:
                found[room] = Deadline(-negated, gates[entry])
                offer(self._to_room[room], found[room])
        return found

    def barriers(self, room: int, exit: int, avoid: int) -> tuple[int, ...]:
        """The fewest avoided gates and flights through which a room reaches the exit.

        They are columns of `Population.avoided`. There are none if the room cannot reach it at all.
        """
        heap: list[tuple[int, tuple[int, ...], int]] = []

        def offer(links: list[Link], beyond: tuple[int, ...]) -> None:
            for here, gate, columns in links:
                if gate is None or gate.opens_after(0) < math.inf:
                    used = (
                        *(column for column in columns if self._avoided[avoid, column]),
                        *beyond,
                    )
                    heapq.heappush(heap, (len(used), used, here))

        offer(self._to_exit[exit], ())
        seen = set()
        while heap:
            _, used, here = heapq.heappop(heap)
            if here == room:
                return used
            if here not in seen:
                seen.add(here)
                offer(self._to_room[here], used)
        return ()


def _last_open(gate: Gate, before: float) -> float:
    """The last moment, no later than `before`, until which a gate is open; or NEVER."""
    if before > 0 and gate.is_open(math.nextafter(before, 0)):
        return before
    was_open = gate.is_open(math.nextafter(gate.closes_at, 0))
    return gate.closes_at if was_open and gate.closes_at < before else NEVER


def stranded_people(scene: Scene, navigation: Navigation, people: Population) -> Iterator[Finding]:
    """Yields findings for the people who cannot get out or may not, by room and by cause."""
    plan, rooms = scene.plan, RoomGraph(navigation, people.avoided)
    triangle = navigation.triangles_at(people.floor, *starting_points(people, navigation))
    region = np.where(triangle < 0, -1, navigation.mesh.region[triangle])
    # A group splits up if no route serves all its members, so each person is given a party of their
    # own here.
    parties = form_parties(scene, people, np.arange(len(people)), navigation, triangle)
    refused, settled = parties.trapped, parties.refuge >= 0
    for who, cause in [
        *why_trapped(people, parties, np.flatnonzero(refused)),
        *_without_refuge(parties),
    ]:
        settled[who] = True
        yield _finding(scene, people, who, "error", "unreachable", cause)
    room_of = np.where(region < 0, -1 - people.floor, rooms.of_region[region])

    def with_barriers(fault: Fault, exit: int) -> Fault:
        """Rewords a fault to name what the people avoid, if that is its cause."""
        who, first = fault[0], fault[0][0]
        if not refused[first]:
            return fault
        barriers = rooms.barriers(room_of[first], exit, people.avoid[first])
        if not barriers:
            return fault
        goal = "an exit" if exit < 0 else f"their assigned exit {quoted(plan.exits[exit].name)}"
        cause = (
            f"they avoid {listed([element_named(plan, each) for each in barriers], 3)}, and no way "
            f"that they use leads to {goal}; change `avoid` in their crowd or their profile"
        )
        return who, "error", "unreachable", cause

    rest = np.flatnonzero(~settled)
    for own in (rest[each] for each in alike(room_of[rest])):
        room = int(room_of[own[0]])
        causes: dict[tuple[Severity, Kind, str], list[NDArray]] = defaultdict(list)
        for rows in (own[each] for each in alike(people.avoid[own])):
            avoid = int(people.avoid[rows[0]])
            to_any = rooms.deadlines(ANY_EXIT, avoid).get(room)
            faults = [fault for fault in _faults(rows, people, to_any) if len(fault[0])]
            if faults and len(faults[0][0]) == len(rows) and faults[0][1] == "error":
                faults = [with_barriers(faults[0], ANY_EXIT)]
            else:
                for who in (rows[each] for each in alike(people.exit[rows])):
                    exit = int(people.exit[who[0]])
                    # A misplaced exit has no width, and has a finding of its own.
                    if exit >= 0 and plan.exits[exit].width:
                        deadline = rooms.deadlines(exit, avoid).get(room)
                        if deadline != to_any:
                            found = _assigned_faults(who, plan.exits[exit], deadline, refused)
                            faults += [with_barriers(fault, exit) for fault in found]
            for who, severity, kind, cause in faults:
                causes[severity, kind, cause].append(who)
        for fault, parts in causes.items():
            yield _finding(scene, people, np.concatenate(parts), *fault)


def _without_refuge(parties: Parties) -> list[tuple[NDArray, str]]:
    """The people who need a refuge and find them all full, with the cause."""
    who = np.flatnonzero(parties.unsheltered)
    cause = "they have no way to an exit, and the refuges that they can reach are full"
    return [(who, cause)] * bool(len(who))


Fault = tuple[NDArray, Severity, Kind, str]  # the people's rows first, and the cause last


def _faults(rows: NDArray, people: Population, deadline: Deadline | None) -> Iterator[Fault]:
    """The faults that a room's deadline means for the people in `rows`."""
    if deadline is None:
        yield rows, "error", "unreachable", "no way leads to an exit"
    elif deadline.time == NEVER:
        yield rows, "error", "unreachable", f"no way out is open, as {_closing_text(deadline)}"
    elif deadline.time < math.inf:
        late = people.delay[rows] >= deadline.time
        cause = f"the last way out is lost when {_closing_text(deadline)}"
        yield rows[late], "error", "cut off", f"{cause}, before they set off"
        yield rows[~late], "warning", "cut off", f"{cause}; whoever has not passed by then stays in"


def _assigned_faults(
    rows: NDArray, exit: Exit, deadline: Deadline | None, refused: NDArray[np.bool_]
) -> Iterator[Fault]:
    """The faults of people who lose the route to their assigned exit before their last way out."""
    assigned = f"their assigned exit {quoted(exit.name)}"
    if refused[rows[0]]:
        shut = f" is open, as {_closing_text(deadline)}" if deadline else ""
        yield rows, "error", "unreachable", f"no way {'' if shut else 'leads '}to {assigned}{shut}"
    elif deadline is None or deadline.time < math.inf:  # None: the exit itself never opens
        closing = _closing_text(deadline or Deadline(NEVER, exit))
        yield rows, "warning", "cut off", f"{assigned} is lost, as {closing}"


def _closing_text(deadline: Deadline) -> str:
    gate = deadline.gate
    assert gate is not None
    name = f"the {'exit' if isinstance(gate, Exit) else 'door'} {quoted(gate.name)}"
    if deadline.time > NEVER:
        return f"{name} closes at {gate.closes_at:g} s"
    if gate.opens_after(0) == math.inf:
        return f"{name} stays shut"
    return f"{name} opens only at {gate.opens_at:g} s, when the way beyond it has closed"


def _finding(
    scene: Scene, people: Population, rows: NDArray, severity: Severity, kind: Kind, cause: str
) -> Finding:
    """Makes one finding for several people.

    It names one of them: on the floor that has the most, the one nearest to their centre.
    """
    floor = int(np.bincount(people.floor[rows]).argmax())
    here = rows[people.floor[rows] == floor]
    xy = np.stack([people.x[here], people.y[here]], axis=1)
    middle = np.hypot(*(xy - xy.mean(axis=0)).T).argmin()
    mark = Mark(floor, shapely.multipoints(xy), tuple(xy[middle]))
    who = f"{quoted(str(people.id[here[middle]]))} at {scene.plan.place(floor, *xy[middle])}"
    who = f"{len(rows):,} people, such as {who}" if len(rows) > 1 else f"the person {who}"
    return located(scene.plan, mark, severity, kind, f"{scene.label}: {who}: {cause}", len(rows))
