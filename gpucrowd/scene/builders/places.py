"""Builds places and refuges: the areas that people make for, and stand in."""

import math

import shapely
from shapely import MultiPolygon

from gpucrowd.scene.builders.locator import Locator
from gpucrowd.scene.messages import Where
from gpucrowd.scene.plan import Place, Refuge
from gpucrowd.scene.spec import PlaceSpec, RefugeSpec

MIN_STANDING_AREA = 0.01  # m², for the centre of a body
MAX_PLACE_DENSITY = 5.0  # people/m²; caps the capacity of a place
MAX_REFUGE_DENSITY = 4.0  # people/m²; a capacity beyond this gets a notice


def build_place(name: str, spec: PlaceSpec, locator: Locator, radius: float, where: Where) -> Place:
    """Builds a place, with a capacity that fits its area. `radius` is that of the smallest body."""
    floor, area = _standing_room(spec, locator, radius, where)
    if spec.capacity and spec.stay == 0:
        raise where.error("capacity is for a place with a stay")
    most = max(math.floor(MAX_PLACE_DENSITY * area.area + 1e-6), 1)
    if spec.capacity and spec.capacity > most:
        where.note(f"only {most:,} of its capacity of {spec.capacity:,} fit in {area.area:,.1f} m²")
    return Place(name, floor, area, spec.stay, min(spec.capacity or most, most))


def build_refuge(
    name: str, spec: RefugeSpec, locator: Locator, radius: float, where: Where
) -> Refuge:
    floor, area = _standing_room(spec, locator, radius, where)
    if spec.capacity and spec.capacity > max(MAX_REFUGE_DENSITY * area.area, 1):
        where.note(f"its capacity of {spec.capacity:,} will hardly fit in its {area.area:,.1f} m²")
    return Refuge(name, floor, area, float(spec.capacity or math.inf))


def _standing_room(
    spec: PlaceSpec | RefugeSpec, locator: Locator, radius: float, where: Where
) -> tuple[int, MultiPolygon]:
    """Returns the table's floor, and the pieces of its area in which someone can stand."""
    floor = locator.floor(spec.level, where, flights=False)
    area = locator.area(spec.shape, "area", floor, where)
    around = locator.floors[floor].area & area.envelope.buffer(2 * radius, join_style="mitre")
    core = around.buffer(-radius, quad_segs=4)
    if (core & area).area < MIN_STANDING_AREA - 1e-9:
        raise where.error(
            f"nobody could stand in its {area.area:.2f} m², {where.near(area)}: it needs "
            f"{MIN_STANDING_AREA} m² that are at least {radius:.2f} m from every wall"
        )
    # A shape that pokes through a wall would draw people to its wrong side.
    shapely.prepare(core)
    pieces = shapely.get_parts(area)
    return floor, MultiPolygon(list(pieces[shapely.intersects(core, pieces)]))
