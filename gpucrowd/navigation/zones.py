"""Where on a floor people walk more slowly."""

import shapely

from gpucrowd.navigation.outline import TOLERANCE
from gpucrowd.scene.plan import Zone

# m. Nobody can keep to a narrower strip between a zone and a wall, so it counts as the zone.
NARROWEST_STRIP = 0.6


def slow_areas(zones: list[Zone], floor: shapely.Geometry) -> dict[float, shapely.Geometry]:
    """For each speed factor, rising, where people are that slow or slower.

    The areas reach a little into the walls, so that their borders cross those cleanly.
    """
    areas: dict[float, shapely.Geometry] = {}
    slower: list[shapely.Geometry] = []
    for factor in sorted({zone.speed_factor for zone in zones} - {1}):
        own = shapely.union_all([zone.area for zone in zones if zone.speed_factor == factor])
        own = _grown(_with_strips(own.simplify(TOLERANCE), floor), 3 * TOLERANCE)
        areas[factor] = shapely.union_all([*slower, own])
        slower = [areas[factor]]
    return areas


def _with_strips(area: shapely.Geometry, floor: shapely.Geometry) -> shapely.Geometry:
    rest = (floor & _grown(area, 3 * NARROWEST_STRIP)) - area
    roomy = _grown(_grown(rest, -NARROWEST_STRIP / 2), NARROWEST_STRIP / 2 + TOLERANCE)
    strips = shapely.get_parts((rest - roomy) & _grown(area, NARROWEST_STRIP))
    shapely.prepare(area)
    strips = strips[shapely.dwithin(area, strips, TOLERANCE) & (shapely.area(strips) > 0)]
    return shapely.union_all([area, *strips])


def _grown(area: shapely.Geometry, by: float) -> shapely.Geometry:
    return shapely.make_valid(
        area.buffer(by, join_style="mitre", mitre_limit=1.5), method="structure"
    )
