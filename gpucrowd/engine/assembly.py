"""Builds the kernels' world from a scene, its people and its navigation."""

import math
from typing import Any

import numpy as np
from numpy import float32 as f32
from numpy import int32 as i32
from numpy.typing import NDArray

from gpucrowd.engine.state import (
    BINS,
    PADDING,
    Body,
    Company,
    Gates,
    Motion,
    Parameters,
    Rhythm,
    Sorting,
    Tally,
    World,
)
from gpucrowd.grouping.groups import Groups
from gpucrowd.limits import MAX_LINE_RECORDS, check_limit
from gpucrowd.navigation import Navigation
from gpucrowd.navigation.records import SKIN
from gpucrowd.people.population import Population
from gpucrowd.scene import Scene
from gpucrowd.structs import fields

SORT_SECONDS = 0.1  # at most, between sorts
SURVEY_SECONDS = 0.5
SMALLEST_CELL_AREA = 1.0  # m²: in a sliver of a cell, one person would make a crush
NO_PULL = 1e-9  # λ of a member without ties, since 0 marks the group's centre
NEVER = np.iinfo(i32).max


def find_rhythm(scene: Scene, people: Population) -> Rhythm:
    """A sort lasts until the fastest person can have crossed the grid's skin."""
    dt = scene.simulation.dt
    stride = scene.model.hurry * float(people.speed.max(initial=0.05)) * dt
    sort = min(1 + int(SKIN / stride), max(round(SORT_SECONDS / dt), 1))
    return Rhythm(sort, sort * round(SURVEY_SECONDS / (sort * dt)))


def step_at(time: float, dt: float) -> int:
    """The first step that begins at `time` or later, rounding errors aside."""
    return math.ceil(min(time / dt - 1e-6, NEVER))


def assemble(
    scene: Scene, people: Population, groups: Groups, navigation: Navigation, rhythm: Rhythm
) -> World:
    """A world with nobody on the plan yet."""
    n, dt, bins = len(people), scene.simulation.dt, BINS * len(navigation.grid.first_node)
    values = scene.model.model_dump() | {"dt": dt}
    return World(
        Parameters(*(f32(values[name]) for name in Parameters._fields)),
        navigation.grid,
        navigation.segments,
        navigation.terrain(),
        _gates(scene, rhythm),
        _company(people, groups),
        _tally(scene, n, navigation, rhythm.survey * dt),
        Sorting(i32(bins), *(np.zeros(size, i32) for size in (1, bins + 2, n, n, n))),
        _slots(Motion, n),
        _slots(Motion, n),
        _slots(Body, n),
        _slots(Body, n),
    )


def _slots(record: Any, n: int) -> Any:
    return record._make(np.zeros(n + PADDING, field.type) for field in fields(record))


def _gates(scene: Scene, rhythm: Rhythm) -> Gates:
    gates, dt = (*scene.plan.exits, *scene.plan.doors), scene.simulation.dt
    opens = np.array([step_at(gate.opens_at, dt) for gate in gates], i32)
    closes = np.array([step_at(gate.closes_at, dt) for gate in gates], i32)
    # A closure too brief for a step would otherwise read as a gate that never opens.
    closes[(opens == closes) & [gate.closes_at < gate.opens_at for gate in gates]] -= 1
    allowance = np.array([gate.max_flow * rhythm.sort * dt for gate in gates])
    return Gates(
        i32(len(gates)),
        opens,
        closes,
        np.nan_to_num(allowance, posinf=0).astype(f32),
        credit=np.ones(len(gates), f32),
        passed=np.zeros(len(gates), i32),
        charged=np.zeros(len(gates), i32),
    )


def _company(people: Population, groups: Groups) -> Company:
    group, ties = groups.group, people.relations
    sizes = np.bincount(group)
    member = np.flatnonzero(sizes[group] > 1)
    member = member[np.argsort(group[member], kind="stable")].astype(i32)
    rank = np.zeros(len(people), i32)
    rank[member] = np.arange(len(member))

    within = group[ties.a] == group[ties.b]
    owner = rank[np.concatenate([ties.a[within], ties.b[within]])]
    order = np.argsort(owner, kind="stable")
    strength = np.tile(ties.strength[within], 2)
    strongest = np.full(len(member), NO_PULL, f32)
    np.maximum.at(strongest, owner, strength)
    return Company(
        i32((sizes > 1).sum()),
        _starts(sizes[sizes > 1]),
        member.astype(i32),
        strongest,
        _starts(np.bincount(owner, minlength=len(member))),
        np.concatenate([ties.b[within], ties.a[within]])[order].astype(i32),
        strength[order].astype(f32),
        np.full(len(people), -1, i32),
        np.ascontiguousarray(people.speed_up, f32),
        np.ascontiguousarray(people.speed_down, f32),
    )


def _starts(sizes: NDArray) -> NDArray[i32]:
    return np.concatenate([[0], np.cumsum(sizes)]).astype(i32)


def _tally(scene: Scene, n: int, navigation: Navigation, interval: float) -> Tally:
    grid, records = navigation.grid, len(scene.plan.lines) * n
    check_limit(scene.label, records, MAX_LINE_RECORDS, "people times measuring lines")
    cells = len(grid.first_node)
    area = (
        navigation.network.walkable.reshape(len(navigation.cells.number), -1).mean(axis=1)
        * grid.size**2
    )
    per_area = np.zeros(cells, f32)
    per_area[navigation.cells.number] = 1 / np.maximum(area, SMALLEST_CELL_AREA)
    return Tally(
        i32(n),
        i32(cells),
        f32(interval),
        exit_time=np.full(n, np.nan, f32),
        line_time=np.full(records, np.nan, f32),
        waiting_time=np.zeros(n, f32),
        separation=np.zeros(n, f32),
        per_area=per_area,
        density=np.zeros(cells, f32),
        peak=np.zeros(cells, f32),
        congested_time=np.zeros(cells, f32),
    )
