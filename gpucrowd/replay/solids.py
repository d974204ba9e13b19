"""The building's triangles, in pieces that the viewer can show, hide and move."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from gpucrowd.rendering import building, escalators, palette
from gpucrowd.rendering.shafts import Shafts
from gpucrowd.rendering.solids import Triangles, join
from gpucrowd.rendering.storeys import Arrangement
from gpucrowd.scene.plan import Gate

Piece = tuple[dict[str, Any], Triangles]


def pack_solids(arrangement: Arrangement) -> tuple[list[dict[str, Any]], dict[str, np.ndarray]]:
    """Each piece's conditions and its `count` of triangles, and the triangles of all in order.

    A piece is drawn with its `floor`, and moves with it. It may also ask that a `gate` is `open`
    or not, that people are coloured `byExit` or not, that the time is `until` so long, or that
    the car of a `lift` is away from a `door` at some height. The piece that is a `car` moves.
    """
    pieces = [each for each in _pieces(arrangement) if len(each[1].corners)]
    whole = join([triangles for _, triangles in pieces])
    listed = [facts | {"count": len(triangles.corners)} for facts, triangles in pieces]
    return listed, {"corners": whole.corners, "colours": whole.colours}


def schedule(gate: Gate) -> list[float | None]:
    """When it opens and when it closes. None is never."""
    return [each if math.isfinite(each) else None for each in (gate.opens_at, gate.closes_at)]


def _pieces(arrangement: Arrangement) -> Iterator[Piece]:
    plan, made = arrangement.plan, building.Building(arrangement)
    numbers = np.arange(len(plan.floors))
    ground = made.floors(numbers < 0)  # it comes after the floors that are asked for
    yield {}, ground
    for number in numbers.tolist():
        own = made.floors(numbers == number)
        count = len(own.corners) - len(ground.corners)
        yield {"floor": number}, Triangles(own.corners[:count], own.colours[:count])
    yield from _gates(arrangement, made)
    yield from _lifts(arrangement)


def _gates(arrangement: Arrangement, made: building.Building) -> Iterator[Piece]:
    plan = arrangement.plan
    for way_out, colour in zip(plan.exits, palette.distinct(len(plan.exits)), strict=True):
        lift, facts = made._lift(way_out.floor), {"floor": way_out.floor, "gate": schedule(way_out)}
        for is_open in _states(way_out):
            looks = {False: palette.OPEN, True: colour} if is_open else {None: palette.SHUT}
            for by_exit, paint in looks.items():
                solid = join(list(building._exit(way_out, lift, is_open, paint)))
                yield facts | {"open": is_open, "byExit": by_exit}, solid
    for door in plan.doors:
        for is_open, time in _states(door).items():
            facts = {"floor": door.floor, "gate": schedule(door), "open": is_open}
            yield facts, building._door(door, made._lift(door.floor), time)
    for number, floor in enumerate(plan.floors):
        if floor.belt:
            until = floor.stops_at if math.isfinite(floor.stops_at) else None
            arrows = escalators.arrows(plan, number, made._lift(number), building._WALL)
            yield {"floor": number, "until": until}, arrows


def _states(gate: Gate) -> dict[bool, float]:
    """Open, shut or both, each with a time at which it is so."""
    times = filter(math.isfinite, (0.0, gate.opens_at, gate.closes_at))
    return {gate.is_open(time): time for time in times}


def _lifts(arrangement: Arrangement) -> Iterator[Piece]:
    shafts = Shafts(arrangement)
    for landing in arrangement.plan.landings:
        facts, (frame, leaf) = {"floor": landing.floor}, shafts._door(landing)
        yield facts, join([frame, *shafts._frame(landing)])
        yield facts | {"lift": landing.lift, "door": landing.height}, leaf
        yield facts | {"glass": True}, join(list(shafts._panes(landing)))
    for number, car in enumerate(shafts._cars):
        yield {"car": number}, car
