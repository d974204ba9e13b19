"""Packs what never changes in a run, for the viewer: floors, walls, labels, people and legends."""

import math
from collections.abc import Iterator
from typing import Any, get_args

import numpy as np
import shapely
from shapely import Geometry

from gpucrowd.rendering import colouring, palette
from gpucrowd.rendering.building import exit_line, wall_openings
from gpucrowd.rendering.options import ColourMode, ViewOptions, parse_options
from gpucrowd.rendering.playback import Playback
from gpucrowd.rendering.shafts import GLASS_OPACITY
from gpucrowd.rendering.solids import PORTAL_HEIGHT, WALL_HEIGHT
from gpucrowd.rendering.storeys import STACKED_TILT, arrange, outline
from gpucrowd.replay import blocks
from gpucrowd.replay.packing import pack
from gpucrowd.replay.solids import pack_solids, schedule
from gpucrowd.scene.areas import lines, polygons
from gpucrowd.scene.plan import Floor, Plan

_GAP = 0.02  # m to each side of an opening, within which a floor's boundary is no wall
_HULL = 0.2  # m: the most by which an outline is simplified
_CLOSING = 1.0  # m: half the width of the widest gap in a floor that still hides what is under it


def pack_scene(playback: Playback, options: ViewOptions) -> bytes:
    run, plan = playback.run, playback.run.plan
    arrangement = arrange(plan, parse_options(ViewOptions, {"spread": options.spread}))
    chosen = arrange(plan, parse_options(ViewOptions, {"level": options.level})).shown
    pieces, triangles = pack_solids(arrangement)
    is_following = options.camera == "follow" and (
        options.follow is not None or len(run.people) > 0
    )
    followed = playback.person_to_follow(options.follow) if is_following else None
    info = {
        "origin": plan.origin,
        "floors": list(_floors(plan)),
        "lifts": list(_lifts(plan)),
        "storeys": list(map(int, arrangement.storeys)),
        "spread": arrangement.spread,
        "pieces": pieces,
        "signs": list(_signs(plan)),
        "ids": [str(each) for each in run.people.id.tolist()],
        "alarm": playback.alarm_at,
        "step": blocks.position_step(len(run.people)),
        "speedStep": blocks.SPEED_STEP,
        "legends": {
            kind: colouring.Colouring(playback, kind).legend()._asdict()
            for kind in get_args(ColourMode)
        },
        "palette": _palette(plan),
        "longSide": arrangement.long_side(),
        "stackedTilt": STACKED_TILT,
        # The options that the viewer opens with.
        "look": options.model_dump(exclude={"follow", "level"})
        | {"follow": followed, "shown": chosen.tolist()},
    }
    arrays = triangles | _walls(plan)
    arrays |= {"group": run.groups.group.astype(np.int32)}
    arrays |= {"wheelchair": run.people.wheelchair.astype(np.uint8)}
    return pack(info, arrays)


def _floors(plan: Plan) -> Iterator[dict[str, Any]]:
    meets: list[set[int]] = [set() for _ in plan.floors]
    pairs = [(seam.level, seam.flight) for seam in plan.seams]
    for level, other in pairs + [(d.floor, plan.lifts[d.lift].floor) for d in plan.landings]:
        meets[level].add(other)
        meets[other].add(level)
    for floor, others in zip(plan.floors, meets, strict=True):
        hull = shapely.Polygon(outline(floor)).simplify(_HULL)
        yield {
            "name": floor.name,
            "kind": "car" if floor.is_car else "flight" if floor.is_flight else "level",
            "plane": floor.plane,
            "hull": shapely.get_coordinates(shapely.orient_polygons(hull))[:-1].round(3).tolist(),
            "rings": [shapely.get_coordinates(each).round(2).tolist() for each in _rings(floor)],
            "meets": sorted(others),
        }


def _rings(floor: Floor) -> Iterator[Geometry]:
    """A floor's rough outline and its large holes, from which the viewer tells what it hides."""
    closed = floor.area.buffer(_CLOSING, quad_segs=1).buffer(-_CLOSING, join_style="mitre")
    for part in polygons(closed.simplify(_HULL)):
        yield from shapely.get_rings(part)


def _lifts(plan: Plan) -> Iterator[dict[str, Any]]:
    for number, lift in enumerate(plan.lifts):
        doors = [[each.floor, each.height] for each in plan.landings if each.lift == number]
        yield {"floor": lift.floor, "doors": doors}


def _walls(plan: Plan) -> dict[str, np.ndarray]:
    """The edges (n, 2, 2) that nobody crosses, and the floor of each."""
    gaps = wall_openings(plan)
    ends, floors = [], []
    for number, floor in enumerate(plan.floors):
        if not floor.is_car:
            openings = shapely.union_all([each.buffer(_GAP) for each in gaps[number]])
            walls = floor.area.boundary - openings if gaps[number] else floor.area.boundary
            points, line = shapely.get_coordinates(lines(walls), return_index=True)
            ends.append(np.stack([points[:-1], points[1:]], axis=1)[line[:-1] == line[1:]])
            floors.append(np.full(len(ends[-1]), number, np.int32))
    return {"walls": np.concatenate(ends).astype(np.float32), "wallFloor": np.concatenate(floors)}


def _signs(plan: Plan) -> Iterator[dict[str, Any]]:
    """The labels of the picture. Where two clash, the earlier one is shown."""

    def sign(kind: str, name: str, floor: int, shape: Geometry, above: float) -> dict[str, Any]:
        x, y = shapely.shortest_line(shape, shape.centroid).coords[0]
        return {"kind": kind, "name": name, "floor": floor, "at": [x, y, above]}

    for number, each in enumerate(plan.exits):
        shape = each.area if exit_line(each).is_empty else exit_line(each)
        made = sign("exit", each.name, each.floor, shape, PORTAL_HEIGHT)
        yield made | {"number": number, "gate": schedule(each)}
    for number, refuge in enumerate(plan.refuges):
        capacity = refuge.capacity if math.isfinite(refuge.capacity) else None
        made = sign("refuge", refuge.name, refuge.floor, refuge.area, PORTAL_HEIGHT)
        yield made | {"number": number, "capacity": capacity}
    for landing in plan.landings:
        if landing.is_discharge:
            yield sign("lift", plan.lifts[landing.lift].name, landing.floor, landing.line, 2.6)
    for door in plan.doors:
        made = sign("door", door.name, door.floor, door.line, PORTAL_HEIGHT)
        yield made | {"gate": schedule(door)}
    for place in plan.places:
        yield sign("place", place.name, place.floor, place.area, WALL_HEIGHT)
    for number, floor in enumerate(plan.floors):
        if floor.belt and math.isfinite(floor.stops_at):
            made = sign("escalator", floor.name, number, floor.area, PORTAL_HEIGHT)
            yield made | {"stops": floor.stops_at}


def _palette(plan: Plan) -> dict[str, Any]:
    return {
        "sky": palette.SKY,
        "alone": palette.ALONE,
        "open": palette.OPEN,
        "shut": palette.SHUT,
        "signs": {
            "refuge": palette.REFUGE,
            "lift": palette.LIFT,
            "door": palette.SERVICE,
            "place": palette.PLACE,
            "escalator": palette.FAINT_INK,
            "storey": palette.FAINT_INK,
            "person": palette.INK,
        },
        "ramp": palette.ramp(np.linspace(0, 1, 97)).tolist(),
        "groups": palette.distinct(colouring.GROUP_COLOURS),
        "exits": palette.distinct(len(plan.exits)),
        "glassOpacity": GLASS_OPACITY,
        "topSpeed": colouring.TOP_SPEED,
        "topDensity": colouring.TOP_DENSITY,
        "densityRadius": colouring.DENSITY_RADIUS,
    }
