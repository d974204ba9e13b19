"""Reads a map's files into parts in metres, and refuses what is past a limit."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import shapely
from shapely import Geometry, Point, Polygon

from gpucrowd import limits
from gpucrowd.importing.draft import Draft, Guess
from gpucrowd.importing.maps import drawn, osm
from gpucrowd.importing.maps.parts import Part, doubt, of_kind
from gpucrowd.importing.maps.tags import Tags, tags_of
from gpucrowd.importing.options import Options, Position
from gpucrowd.limits import check_limit
from gpucrowd.scene import geojson
from gpucrowd.scene.areas import flatten, is_outline, polygons
from gpucrowd.scene.files import decode, read_file
from gpucrowd.scene.geojson import Projection
from gpucrowd.scene.messages import Where, counted, listed, plain, quoted
from gpucrowd.scene.spec import METRES_PER_UNIT

if TYPE_CHECKING:
    from pyproj import CRS

OSM_CREDIT = "© OpenStreetMap contributors, under the Open Database License"
SMALLEST = 3.0  # m across
MARGIN = 60.0  # m; no way is wide enough to reach what lies further than this from its line


@dataclass
class Sheet:
    """One file of a map."""

    parts: list[Part]
    system: "CRS | None"
    credit: str | None
    vertices: int
    where: Where


@dataclass(frozen=True)
class Source:
    parts: list[Part]
    projection: Projection | None

    def place(self, position: Position) -> Point:
        """A position in the map's metres, or else in longitude and latitude."""
        given = np.array([position], float)
        if self.projection is None or not geojson.on_globe(given):
            return Point(position)
        choices = shapely.points([given[0], self.projection.project(given)[0]])
        bounds = shapely.box(*_bounds(of_kind(self.parts, "floor")))
        return min(choices, key=lambda each: np.nan_to_num(bounds.distance(each), nan=np.inf))


def load(paths: Sequence[Path], options: Options, draft: Draft, where: Where) -> Source:
    sheets: list[Sheet] = []
    for path in paths:
        sheets.append(_read(path, options, where.key(plain(path.name)) if paths[1:] else where))
        vertices = sum(sheet.vertices for sheet in sheets)
        check_limit(where.text, vertices, limits.MAX_VERTICES, "vertices")
    draft.credit = " ".join(dict.fromkeys(s.credit for s in sheets if s.credit)) or None
    _find_floor(sheets, draft, where)
    projection = _choose_projection(sheets, options, draft, where)
    for sheet in sheets:
        sheet.parts = _in_metres(sheet, projection, options)
    floor = [part for sheet in sheets for part in of_kind(sheet.parts, "floor")]
    _check_size(floor, where)
    if any(sheet.system is None for sheet in sheets) and options.units is None:
        _guess_metres(floor, projection, draft)
    parts = [part for sheet in sheets for part in _near(sheet, _bounds(floor))]
    return Source(_distinct(parts), projection)


def _read(path: Path, options: Options, where: Where) -> Sheet:
    content = geojson.parse(decode(read_file(path, limits.MAX_PLAN_BYTES, where), where), where)
    points = content.points
    if not len(points):
        raise where.error("it holds no feature with a position")
    system = geojson.source_system(content, where)
    if system is None and options.units is None and _is_region(points):
        system = geojson.coordinate_system(geojson.DEGREES, where)
    if system is not None and options.units is not None:
        raise where.error(f"it is in {quoted(system.name)}, so --units does not apply to it")
    parts: list[Part] = []
    from_osm = False
    for geometry, properties in content.features:
        tags = tags_of(properties)
        from_osm |= osm.has_id(tags)
        for shape in flatten(shapely.force_2d(geometry)):
            parts += _classify(shape, tags, options.width, where)
    credit = content.credit or (OSM_CREDIT if from_osm else None)
    return Sheet(_without_twins(parts), system, credit and plain(credit, 500), len(points), where)


def _classify(shape: Geometry, tags: Tags, width: float | None, where: Where) -> list[Part]:
    if meaning := drawn.marked(tags, where):
        return drawn.classify(shape, meaning, tags, width)
    meaning = None if osm.has_id(tags) else drawn.guessed(shape, tags)
    if osm.is_osm(tags):
        parts = osm.classify(shape, tags, width)
        # Someone who draws may happen to use a key of OpenStreetMap, such as "power" or "route".
        if meaning is None or any(p.what != osm.OTHER and p.kind != "dead end" for p in parts):
            return parts
    return drawn.classify(shape, meaning, tags, width)


def _is_region(points: np.ndarray) -> bool:
    """A few degrees across, or else a site too small for anybody."""
    return geojson.on_globe(points) and geojson.span(points) < SMALLEST


def _without_twins(parts: list[Part]) -> list[Part]:
    """Osmium writes a closed way both as a line and as a polygon. Without `area`, it is a line."""
    rings = {
        Polygon(part.shape.coords).normalize()
        for part in parts
        if part.is_street and part.is_line and is_outline(part.shape)
    }
    return [
        part
        for part in parts
        if not (rings and part.is_street and not part.is_line and part.shape.normalize() in rings)
    ]


def _find_floor(sheets: list[Sheet], draft: Draft, where: Where) -> None:
    """Where nothing is plainly floor, open ground or unmarked lines must be what is meant."""
    counts = Counter(part.kind for sheet in sheets for part in sheet.parts)
    if counts["floor"]:
        return
    if not counts["lawn"] and not counts["unknown"]:
        left_out = Counter(p.what for s in sheets for p in s.parts if p.is_street)
        found = [f"{count:,} {reason}" for reason, count in left_out.items()]
        obstacles = sum(counts[kind] for kind in ("building", "water", "verge", "barrier", "post"))
        raise where.error(
            f"it has nothing to walk on: {counted(obstacles, 'obstacle')}, and "
            + (f"only ways that are left out ({listed(found)})" if found else "no way or square")
            + "; name the file that holds the streets as well, or draw the site as a polygon"
        )
    kind, what = ("lawn", "parks and other open ground") if counts["lawn"] else ("unknown", "lines")
    draft.guesses.append(
        Guess(f"its {what} are floor, as it has no other", 'the property "gpucrowd": "floor"')
    )
    for sheet in sheets:
        sheet.parts = [replace(p, kind="floor") if p.kind == kind else p for p in sheet.parts]


def _choose_projection(
    sheets: list[Sheet], options: Options, draft: Draft, where: Where
) -> Projection | None:
    projection = None
    if options.projection is not None:
        projection = Projection(options.projection, where.key("--projection"))
    located = [sheet for sheet in sheets if sheet.system is not None and sheet.parts]
    with_floor = [sheet for sheet in located if of_kind(sheet.parts, "floor")]
    if located:
        degrees = np.concatenate([_degrees(s, s.system) for s in with_floor or located if s.system])
        longitude, latitude = degrees[0]
        east = (degrees[:, 0] - longitude + 180) % 360 - 180  # also across the antimeridian
        north = degrees[:, 1] - latitude
        if with_floor:  # a map that is far too large must not be blamed on its projection
            rough = 111_000 * max(np.ptp(east) * np.cos(np.radians(latitude)), np.ptp(north))
            if rough > 2 * limits.MAX_EXTENT:
                check_limit(where.text, rough, limits.MAX_EXTENT, "m across")
        longitude = (longitude + (east.min() + east.max()) / 2 + 180) % 360 - 180
        latitude += (north.min() + north.max()) / 2
        if projection is None:
            projection = Projection(geojson.utm_zone(longitude, latitude), where)
            text = (
                f"it lies at longitude {longitude:.4f}, latitude {latitude:.4f}, and is projected "
                f"to {projection.name}"
            )
            draft.guesses.append(Guess(text, "--projection CODE"))
        projection.check_scale(np.array([longitude, latitude]), where)
    draft.projection = projection.name if projection else None
    return projection


def _degrees(sheet: Sheet, system: "CRS") -> np.ndarray:
    shapes = [part.shape for part in of_kind(sheet.parts, "floor") or sheet.parts]
    return geojson.to_degrees(shapely.get_coordinates(shapes), system, sheet.where)


def _in_metres(sheet: Sheet, projection: Projection | None, options: Options) -> list[Part]:
    def convert(points: np.ndarray) -> np.ndarray:
        if sheet.system is None or projection is None:
            return points * METRES_PER_UNIT[options.units or "m"]
        # A point on the far side of the globe has no place, and is never near the floor.
        projected = geojson.transform(points, sheet.system, projection.crs)
        return np.nan_to_num(projected, nan=1e9, posinf=1e9, neginf=-1e9)

    shapes = shapely.transform([part.shape for part in sheet.parts], convert)
    return [replace(part, shape=shape) for part, shape in zip(sheet.parts, shapes, strict=True)]


def _bounds(parts: Sequence[Part]) -> np.ndarray:
    return shapely.total_bounds([part.shape for part in parts])


def _check_size(floor: list[Part], where: Where) -> None:
    west, south, east, north = _bounds(floor)
    across = max(east - west, north - south)
    check_limit(where.text, across, limits.MAX_EXTENT, "m across")
    if across < SMALLEST:
        raise where.error(
            f"it is {across:.2g} m across, near ({west:g}, {south:g}); if these are degrees, "
            "longitude must come first, and otherwise set --units"
        )
    # Ways overlap each other and the squares, but hardly threefold. The exact sum comes later.
    areas = [p.shape.length * p.width if p.is_line else p.shape.area for p in _distinct(floor)]
    if sum(areas) > 3 * limits.MAX_AREA:
        check_limit(where.text, sum(areas), limits.MAX_AREA, "m² of ways and areas")


def _guess_metres(floor: list[Part], projection: Projection | None, draft: Draft) -> None:
    west, south, east, north = _bounds(floor)
    size = f"{east - west:,.0f} by {north - south:,.0f} m"
    draft.guesses.append(Guess(f"it is in metres, which makes it {size}", "--units UNIT"))
    if abs(west) > 1e6 and projection is None:  # no UTM zone reaches so far
        text = (
            "the file names no coordinate system, and is taken as metres; if it is in Web "
            "Mercator, every length is too long, so export it in degrees"
        )
        doubt(draft, "units", text, [part.shape for part in floor])


def _near(sheet: Sheet, bounds: np.ndarray) -> list[Part]:
    """The valid parts by the floor. A lake or a railway may run on for many kilometres."""
    frame = shapely.box(*bounds[:2] - MARGIN, *bounds[2:] + MARGIN)
    boxes = shapely.envelope(np.array([part.shape for part in sheet.parts], object))
    is_near = shapely.intersects(boxes, frame)
    if sheet.parts and not is_near.any():
        raise sheet.where.error(
            f"it lies {shapely.distance(boxes, frame).min() + MARGIN:,.0f} m from the floor of "
            "the map; the files must show one place, and say what their coordinates are in"
        )
    parts = []
    for part in (part for part, near in zip(sheet.parts, is_near, strict=True) if near):
        shapes = [part.shape]
        if isinstance(part.shape, Polygon) and not part.shape.is_valid:
            shapes = polygons(shapely.make_valid(part.shape, method="structure"))
        elif part.is_line and part.shape.length < 0.01:
            continue
        for shape in shapes:
            pieces = [shape] if frame.covers(shape) else flatten(shape & frame)
            parts += [replace(part, shape=each) for each in pieces if type(each) is type(shape)]
    return parts


def _distinct(parts: list[Part]) -> list[Part]:
    """Each once, and in an order that does not depend on that of the files or the features."""
    keyed = {
        (p.kind, p.shape.normalize().wkb, p.what, p.name, p.width, p.height, p.is_shut): p
        for p in parts
    }
    return [keyed[key] for key in sorted(keyed)]
