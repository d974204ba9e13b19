"""Builds the kernels' world from a scene, its people and its navigation."""

import math
from typing import Any

import numpy as np
from numpy import float32 as f32
from numpy import int32 as i32
from numpy.typing import NDArray

from gpucrowd.engine import state
from gpucrowd.engine.constants import EXIT_BLOCK, HISTORY, OUTWARD, PADDING, SHELTERED
from gpucrowd.engine.itineraries import empty_queues, plan_journeys, waiting_cars
from gpucrowd.engine.measure_state import blank_measures
from gpucrowd.engine.parties import Parties, form_parties
from gpucrowd.engine.schedule import NEVER, find_schedule, step_at
from gpucrowd.engine.start import refuse_trapped, starting_points
from gpucrowd.engine.state import Body, Membership, Motion, People, Schedule, Sources, Tally, World
from gpucrowd.grouping.groups import Groups
from gpucrowd.limits import MAX_COSTS, MAX_LINE_RECORDS, check_limit
from gpucrowd.navigation import Navigation
from gpucrowd.navigation.records import BINS
from gpucrowd.people.population import Population
from gpucrowd.scene import Scene
from gpucrowd.sorting import stable_order
from gpucrowd.structs import defaults, fields, filled

NO_PULL = 1e-9  # λ of a member without ties, since 0 marks the group's centre
# A source has candidates (see `Sources`) to fill its area, up to this many, and more for its rate.
MOST_STANDING = 1024

SHARED = World._fields[: World._fields.index("model")]  # the same in all runs of a plan
_BY_BIN = {"queued": i32, "served_from": f32, "served_for": f32}
_BY_REGION = ("standing", "used", "mixed")


def assemble(
    scene: Scene, people: Population, groups: Groups, navigation: Navigation, seed: int
) -> World:
    """The world at step 0. Those who are on the plan from the start have their slots."""
    n, cells, ways = len(people), len(navigation.grid.on_floor), navigation.ways
    x, y = starting_points(people, navigation)
    triangle = navigation.triangles_at(people.floor, x, y)
    parties = form_parties(scene, people, groups.group, navigation, triangle)
    refuse_trapped(scene, people, parties)

    schedule, membership = find_schedule(scene, people, seed), _membership(people, groups)
    fixed = _people(scene, people, groups, membership, parties, x, y)
    gates = _gates(scene, schedule, navigation)
    sources = line_up(scene, people, np.zeros(n, np.bool_))
    goals, journeys, activity = plan_journeys(scene, people, groups.group, parties, schedule, seed)
    costs = _costs(scene, navigation, 2 * int(parties.kinds.total), int(goals.total))
    history = {"way": np.zeros(HISTORY * membership.total, i32)}
    history["stage"] = np.full_like(history["way"], OUTWARD)
    home = {"home_x": x.copy(), "home_y": y.copy(), "home_until": fixed.delay.copy()}
    present, capacity = np.flatnonzero(people.arrival < 0), n + int(sources.candidates) + PADDING
    slot, tally = np.full(n, -1, i32), _tally(scene, n, schedule)
    slot[present], tally.entry_time[present] = np.arange(len(present)), 0
    values = scene.model.model_dump() | {"dt": scene.simulation.dt}
    blocks = len(costs.toll) // max(int(ways.total), 1) * int(costs.stride) // (EXIT_BLOCK // 2)
    lists = (gates.total, n, cells, sources.candidates, blocks * int(navigation.regions.total))
    bins = {name: np.zeros(ways.bin_start[-1], kind) for name, kind in _BY_BIN.items()}
    seen = {name: np.full(navigation.regions.total, -1, i32) for name in _BY_REGION}
    alarm = step_at(scene.simulation.alarm_at or 0, scene.simulation.dt)
    crowding, crossings, queues = blank_measures(
        navigation, people.floor, alarm, bool(schedule.has_journeys)
    )
    return World(
        **{name: getattr(navigation, name) for name in SHARED},
        model=state.Parameters(*(f32(values[name]) for name in state.Parameters._fields)),
        schedule=schedule,
        people=fixed,
        kinds=parties.kinds,
        groups=membership,
        goals=goals,
        journeys=journeys,
        gates=gates,
        sources=sources,
        traffic=filled(state.Traffic, ways.total, flow=ways.capacity.copy(), **seen, **bins),
        costs=costs,
        history=filled(state.History, membership.total, **history),
        agents=filled(state.Agents, n, slot=slot, **home),
        activity=activity,
        service=empty_queues(scene.plan),
        cars=waiting_cars(navigation.lifts),
        tally=tally,
        crowding=crowding,
        crossings=crossings,
        queues=queues,
        progress=_progress(scene, fixed, people),
        sorting=filled(
            state.Sorting,
            capacity,
            bins=i32(BINS * cells),
            slots=np.array([len(present)], i32),
            start=np.zeros(BINS * cells + 2, i32),
        ),
        scratch=state.Scratch._make(np.full(size, -1, i32) for size in lists),
        now=_slots(Motion, fixed, present, capacity),
        next=filled(Motion, capacity),
        body=_slots(Body, fixed, present, capacity),
        spare=filled(Body, capacity),
    )


def first_values(record: type, people: People, persons: NDArray) -> dict[str, NDArray]:
    """The starting values of `Motion` or `Body` for these people, as `enter` sets them."""
    return {
        name: getattr(people, name)[persons]
        if name in People._fields
        else np.full(len(persons), defaults(record).get(name, 0), kind)
        for name, kind, _ in fields(record)
    }


def _slots(record: type, people: People, persons: NDArray, capacity: int) -> Any:
    arrays = {name: np.zeros(capacity, kind) for name, kind, _ in fields(record)}
    for name, values in first_values(record, people, persons).items():
        arrays[name][: len(persons)] = values
    return record(**arrays)


def _people(
    scene: Scene,
    people: Population,
    groups: Groups,
    membership: Membership,
    parties: Parties,
    x: NDArray,
    y: NDArray,
) -> People:
    latest = np.zeros(groups.group.max(initial=-1) + 1, f32)  # a group sets off together
    # Whoever joins a companion's journey sets off with them, and does not wait for the alarm.
    drawn_in = parties.aims.journey != parties.access_cache.of_crowd[people.crowd]
    delay = np.where(drawn_in & np.isfinite(people.response), 0, people.delay)
    np.maximum.at(latest, groups.group, np.maximum(delay, people.arrival))
    group = np.full(len(people), -1, i32)
    group[membership.member] = np.arange(membership.total).repeat(np.diff(membership.member_start))
    due = np.ceil((people.arrival.astype(float) - 1e-6) / scene.simulation.dt).clip(0, NEVER)
    values = vars(people) | parties._asdict() | {"person": np.arange(len(people)), "due": due}
    values |= {"x": x, "y": y, "delay": latest[groups.group]}
    values["group"] = np.where(parties.together, group, -1)
    return People._make(np.ascontiguousarray(values[f.name], f.type) for f in fields(People))


def line_up(scene: Scene, people: Population, entered: NDArray[np.bool_]) -> Sources:
    """Picks each source's candidates: enough to fill its area, and to keep up with its rate."""
    ends = np.searchsorted(people.crowd, len(scene.crowds) + np.arange(len(scene.sources) + 1))
    lines, following = [np.empty(0, i32)], []
    for source, begin, end in zip(scene.sources, ends[:-1], ends[1:], strict=True):
        room = 16 + 4 * source.area.area  # no more than this can enter at once, whatever the rate
        size = min(room, MOST_STANDING) + min(2 * source.spec.peak_rate, 2 * room)
        size = int(min(size, end - begin))
        waiting = begin + np.flatnonzero(~entered[begin:end])[:size]
        lines.append(np.pad(waiting, (0, size - len(waiting)), constant_values=-1))
        following.append(waiting.max(initial=begin - 1) + 1 if len(waiting) == size else end)
    person, start = np.concatenate(lines).astype(i32), _starts(np.array([*map(len, lines[1:])]))
    count, candidates = i32(len(scene.sources)), i32(len(person))
    return Sources(count, candidates, start, ends[1:].astype(i32), np.array(following, i32), person)


def _gates(scene: Scene, schedule: Schedule, navigation: Navigation) -> state.Gates:
    gates, dt = (*scene.plan.exits, *scene.plan.doors), scene.simulation.dt
    opens = np.array([step_at(gate.opens_at, dt) for gate in gates], i32)
    closes = np.array([step_at(gate.closes_at, dt) for gate in gates], i32)
    # A closure too brief for a step would otherwise read as a gate that never opens.
    closes[(opens == closes) & [gate.closes_at < gate.opens_at for gate in gates]] -= 1
    allowance = np.array([gate.max_flow * int(schedule.sort) * dt for gate in gates])
    allowance = np.minimum(np.nan_to_num(allowance, posinf=0), 1e6).astype(f32)
    given = {"total": i32(len(gates)), "opens": opens, "closes": closes, "allowance": allowance}
    point, served = np.full(len(gates), -1, i32), navigation.points.gate
    point[served[served >= 0]] = np.flatnonzero(served >= 0)
    return filled(state.Gates, len(gates), **given, point=point)


def _costs(scene: Scene, navigation: Navigation, tables: int, goals: int) -> state.Costs:
    ways, exits = navigation.ways, len(scene.plan.exits)
    stride, rows = EXIT_BLOCK * math.ceil(goals / EXIT_BLOCK), tables * int(ways.inner)
    what = (
        "costs: inner ways, times goals, times kinds of people by what they avoid and their width"
    )
    check_limit(scene.label, rows * stride, MAX_COSTS, what)
    sizes = (tables * int(ways.total), 2 * len(ways.link), rows * stride, rows)
    toll, hop, onward, least = (np.full(size, np.inf, f32) for size in sizes)
    best, news = np.zeros(rows, i32), np.zeros(navigation.regions.total, i32)
    return state.Costs(i32(exits), i32(stride), toll, hop, onward, best, least, news)


def _progress(scene: Scene, fixed: People, people: Population) -> state.Progress:
    gates, dt = (*scene.plan.exits, *scene.plan.doors), scene.simulation.dt
    moments = [time for gate in gates for time in (gate.opens_at, gate.closes_at)]
    moments += [floor.stops_at for floor in scene.plan.floors]
    moments.append(float(people.response.max(initial=0)))
    last_event = max([float(fixed.delay.max(initial=0)), *filter(math.isfinite, moments)])
    patience = scene.simulation.stall_time + max(1 / gate.max_flow for gate in gates)
    status = np.zeros(SHELTERED + 1, i32)
    return state.Progress(i32(step_at(last_event, dt)), i32(step_at(patience, dt)), status)


def _membership(people: Population, groups: Groups) -> Membership:
    group, ties = groups.group, people.relations
    sizes = np.bincount(group)
    member = np.flatnonzero(sizes[group] > 1)
    member = member[stable_order(group[member])].astype(i32)
    rank = np.zeros(len(people), i32)
    rank[member] = np.arange(len(member))

    within = group[ties.a] == group[ties.b]
    owner = rank[np.concatenate([ties.a[within], ties.b[within]])]
    order = stable_order(owner)
    strength = np.tile(ties.strength[within], 2)
    strongest = np.full(len(member), NO_PULL, f32)
    np.maximum.at(strongest, owner, strength)
    return Membership(
        i32((sizes > 1).sum()),
        _starts(sizes[sizes > 1]),
        member.astype(i32),
        strongest,
        _starts(np.bincount(owner, minlength=len(member))),
        np.concatenate([ties.b[within], ties.a[within]])[order].astype(i32),
        strength[order].astype(f32),
    )


def _starts(sizes: NDArray) -> NDArray[i32]:
    return np.concatenate([[0], np.cumsum(sizes)]).astype(i32)


def _tally(scene: Scene, n: int, schedule: Schedule) -> Tally:
    records = len(scene.plan.lines) * n
    check_limit(scene.label, records, MAX_LINE_RECORDS, "people times measuring lines")
    return filled(
        Tally,
        n,
        people=i32(n),
        interval=f32(int(schedule.update) * scene.simulation.dt),
        line_time=np.full(records, np.nan, f32),
        entered=np.zeros(len(scene.plan.floors), i32),
    )
