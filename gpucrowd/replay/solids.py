"""The building's triangles, in pieces that the viewer can show, hide and move."""

import dataclasses
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from gpucrowd.rendering import escalators, palette
from gpucrowd.rendering.building import BuildingMeshes
from gpucrowd.rendering.shafts import Shafts
from gpucrowd.rendering.solids import TriangleList, join
from gpucrowd.rendering.storeys import Arrangement, height, outline
from gpucrowd.scene.plan import Gate, Plan

Piece = tuple[dict[str, Any], TriangleList]


def pack_solids(arrangement: Arrangement) -> tuple[list[dict[str, Any]], dict[str, np.ndarray]]:
    """A description of each piece, and the triangles of all the pieces in that order.

    A description has the `count` of its triangles, and any of these keys:

    - `floor`: it is shown and moved with this floor.
    - `gate` and `open`: it is shown while a gate with this `schedule` is open, or shut.
    - `byExit`: it is shown while people are coloured by exit, or while they are not.
    - `until`: it is shown until this time.
    - `lift` and `door`: it is shown while that lift's car is away from the height `door`.
    - `car`: it is this lift's car, and moves with it.
    - `glass`: it is translucent.
    - `thinned`: a draft, the viewer's quick picture, may leave out its small triangles.
    """
    pieces = [each for each in _pieces(arrangement) if len(each[1].corners)]
    whole = join([triangles for _, triangles in pieces])
    listed = [info | {"count": len(triangles.corners)} for info, triangles in pieces]
    return listed, {"corners": whole.corners, "colours": whole.colours}


def schedule(gate: Gate) -> list[float | None]:
    """The times at which a gate opens and closes, with None for never."""
    return [each if math.isfinite(each) else None for each in (gate.opens_at, gate.closes_at)]


def _pieces(arrangement: Arrangement) -> Iterator[Piece]:
    building, numbers = BuildingMeshes(arrangement), np.arange(len(arrangement.plan.floors))
    floors_alone = dataclasses.replace(arrangement, shown=numbers < 0)
    lowest = [height(each, outline(each)).min() for each in arrangement.plan.floors]
    # The highest floors come first, so that the depth test spares drawing what they hide.
    for number in np.argsort(lowest)[::-1].tolist():
        yield {"floor": number, "thinned": True}, building.floors(numbers == number, floors_alone)
    yield {}, building.floors(numbers < 0, arrangement)  # the ground that the floors enclose
    yield from _gates(building, arrangement.plan)
    yield from _lifts(arrangement)


def _gates(building: BuildingMeshes, plan: Plan) -> Iterator[Piece]:
    """Each exit and door, once for each state and colour that it can have, and the arrows."""
    for by_exit in (False, True):
        for way_out, own in zip(plan.exits, palette.distinct(len(plan.exits)), strict=True):
            for info in _states(way_out):
                triangles = building.exit(way_out, info["open"], own if by_exit else palette.OPEN)
                yield info | {"byExit": by_exit}, triangles
    for door in plan.doors:
        for info in _states(door):
            yield info, building.door(door, info["open"])
    for number, floor in enumerate(plan.floors):
        if escalators.is_running(floor, 0.0):
            until = floor.stops_at if math.isfinite(floor.stops_at) else None
            yield {"floor": number, "until": until}, building.arrows(number)


def _states(gate: Gate) -> Iterator[dict[str, Any]]:
    """A piece's description for each state that the gate is ever in: open, shut or both."""
    times = filter(math.isfinite, (0.0, gate.opens_at, gate.closes_at))
    for is_open in dict.fromkeys(map(gate.is_open, times)):
        yield {"floor": gate.floor, "gate": schedule(gate), "open": is_open}


def _lifts(arrangement: Arrangement) -> Iterator[Piece]:
    shafts = Shafts(arrangement)
    landings = arrangement.plan.landings
    for landing in landings:
        yield {"floor": landing.floor}, join([shafts.door(landing)[0], *shafts.frame(landing)])
    for landing in landings:
        info = {"floor": landing.floor, "lift": landing.lift, "door": landing.height}
        yield info, shafts.door(landing)[1]
    for landing in landings:
        yield {"floor": landing.floor, "glass": True}, join(list(shafts.panes(landing)))
    for number, car in enumerate(shafts.cars):
        yield {"car": number}, car
