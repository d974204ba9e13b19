"""The building's triangles, in pieces that the viewer can show, hide and move."""

import dataclasses
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from gpucrowd.rendering import palette
from gpucrowd.rendering.building import Building
from gpucrowd.rendering.palette import Rgb
from gpucrowd.rendering.shafts import Shafts
from gpucrowd.rendering.solids import Triangles, join
from gpucrowd.rendering.storeys import Arrangement, height, outline
from gpucrowd.scene.plan import Gate

Piece = tuple[dict[str, Any], Triangles]


def pack_solids(arrangement: Arrangement) -> tuple[list[dict[str, Any]], dict[str, np.ndarray]]:
    """Each piece's conditions and its `count` of triangles, and the triangles of all in order.

    A piece is drawn with its `floor`, and moves with it. It may also ask that a `gate` is `open`
    or not, that people are coloured `byExit` or not, that the time is `until` so long, or that
    the car of a `lift` is away from a `door` at some height. The piece that is a `car` moves.
    A draft leaves out the small triangles of those that may be `thinned`.
    """
    pieces = [each for each in _pieces(arrangement) if len(each[1].corners)]
    whole = join([triangles for _, triangles in pieces])
    listed = [facts | {"count": len(triangles.corners)} for facts, triangles in pieces]
    return listed, {"corners": whole.corners, "colours": whole.colours}


def schedule(gate: Gate) -> list[float | None]:
    """When it opens and when it closes. None is never."""
    return [each if math.isfinite(each) else None for each in (gate.opens_at, gate.closes_at)]


def _pieces(arrangement: Arrangement) -> Iterator[Piece]:
    building, numbers = Building(arrangement), np.arange(len(arrangement.plan.floors))
    floors_alone = dataclasses.replace(arrangement, shown=numbers < 0)
    lowest = [height(each, outline(each)).min() for each in arrangement.plan.floors]
    for number in np.argsort(lowest)[::-1].tolist():  # what is hidden costs less when drawn later
        yield {"floor": number, "thinned": True}, building.floors(numbers == number, floors_alone)
    yield {}, building.floors(numbers < 0, arrangement)  # the ground that the floors enclose
    yield from _gates(arrangement)
    yield from _lifts(arrangement)


def _gates(arrangement: Arrangement) -> Iterator[Piece]:
    """Each exit and door is built alone, once for each look that it can have."""
    plan = arrangement.plan

    def with_only(exits: tuple[Any, ...] = (), doors: tuple[Any, ...] = ()) -> Building:
        bare = dataclasses.replace(plan, exits=exits, doors=doors)
        return Building(dataclasses.replace(arrangement, plan=bare))

    def looks(gate: Gate, key: str, colour: Rgb) -> Iterator[Piece]:
        building, shown = with_only(**{key: (gate,)}), np.arange(len(plan.floors)) == gate.floor
        for is_open, time in _states(gate).items():
            *_, (_, solid) = building.gates(shown, time, [colour] * (key == "exits"))
            yield {"floor": gate.floor, "gate": schedule(gate), "open": is_open}, solid

    for by_exit in (False, True):
        for way_out, own in zip(plan.exits, palette.distinct(len(plan.exits)), strict=True):
            for facts, solid in looks(way_out, "exits", own if by_exit else palette.OPEN):
                yield facts | {"byExit": by_exit}, solid
    for door in plan.doors:
        yield from looks(door, "doors", palette.OPEN)
    for number, arrows in with_only().gates(arrangement.shown, 0.0, []):
        stops = plan.floors[number].stops_at
        yield {"floor": number, "until": stops if math.isfinite(stops) else None}, arrows


def _states(gate: Gate) -> dict[bool, float]:
    """Open, shut or both, each with a time at which it is so."""
    times = filter(math.isfinite, (0.0, gate.opens_at, gate.closes_at))
    return {gate.is_open(time): time for time in times}


def _lifts(arrangement: Arrangement) -> Iterator[Piece]:
    shafts = Shafts(arrangement)
    landings = arrangement.plan.landings
    for landing in landings:
        yield {"floor": landing.floor}, join([shafts.door(landing)[0], *shafts.frame(landing)])
    for landing in landings:
        facts = {"floor": landing.floor, "lift": landing.lift, "door": landing.height}
        yield facts, shafts.door(landing)[1]
    for landing in landings:
        yield {"floor": landing.floor, "glass": True}, join(list(shafts.panes(landing)))
    for number, car in enumerate(shafts.cars):
        yield {"car": number}, car
