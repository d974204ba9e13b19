"""Reads a map's files into features in metres, and refuses a map that exceeds a limit."""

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
from gpucrowd.importing.maps.features import MapFeature, add_doubt, of_kind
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
SMALLEST_MAP = 3.0  # m across
MARGIN = 60.0  # m; no way is wide enough to reach what lies further than this from its line


@dataclass
class MapFile:
    """One file of a map."""

    features: list[MapFeature]
    system: "CRS | None"
    credit: str | None
    vertices: int
    where: Where


@dataclass(frozen=True)
class LoadedMap:
    features: list[MapFeature]
    projection: Projection | None

    def place(self, position: Position) -> Point:
        """The point for a position given in the map's metres, or in longitude and latitude.

        If it could be either, we take the reading that lies nearer to the floor.
        """
        given = np.array([position], float)
        if self.projection is None or not geojson.on_globe(given):
            return Point(position)
        choices = shapely.points([given[0], self.projection.project(given)[0]])
        bounds = shapely.box(*_bounds(of_kind(self.features, "floor")))
        return min(choices, key=lambda each: np.nan_to_num(bounds.distance(each), nan=np.inf))


def load(paths: Sequence[Path], options: Options, draft: Draft, where: Where) -> LoadedMap:
    files: list[MapFile] = []
    for path in paths:
        files.append(_read(path, options, where.key(plain(path.name)) if paths[1:] else where))
        vertices = sum(file.vertices for file in files)
        check_limit(where.text, vertices, limits.MAX_VERTICES, "vertices")
    draft.credit = " ".join(dict.fromkeys(s.credit for s in files if s.credit)) or None
    _find_floor(files, draft, where)
    projection = _choose_projection(files, options, draft, where)
    for file in files:
        file.features = _in_metres(file, projection, options)
    floor = [feature for file in files for feature in of_kind(file.features, "floor")]
    _check_size(floor, where)
    if any(file.system is None for file in files) and options.units is None:
        _guess_metres(floor, projection, draft)
    features = [feature for file in files for feature in _near(file, _bounds(floor))]
    return LoadedMap(_distinct(features), projection)


def _read(path: Path, options: Options, where: Where) -> MapFile:
    content = geojson.parse(decode(read_file(path, limits.MAX_PLAN_BYTES, where), where), where)
    points = content.points
    if not len(points):
        raise where.error("it holds no feature with a position")
    system = geojson.source_system(content, where)
    if system is None and options.units is None and _must_be_degrees(points):
        system = geojson.coordinate_system(geojson.WGS84, where)
    if system is not None and options.units is not None:
        raise where.error(f"it is in {quoted(system.name)}, so --units does not apply to it")
    features: list[MapFeature] = []
    from_osm = False
    for geometry, properties in content.features:
        tags = tags_of(properties)
        from_osm |= osm.has_id(tags)
        for shape in flatten(shapely.force_2d(geometry)):
            features += _classify(shape, tags, options.width, where)
    credit = content.credit or (OSM_CREDIT if from_osm else None)
    return MapFile(
        _without_polygon_copies(features), system, credit and plain(credit, 500), len(points), where
    )


def _classify(shape: Geometry, tags: Tags, width: float | None, where: Where) -> list[MapFeature]:
    if meaning := drawn.marked(tags, where):
        return drawn.classify(shape, meaning, tags, width)
    meaning = None if osm.has_id(tags) else drawn.guessed(shape, tags)
    if osm.is_osm(tags):
        features = osm.classify(shape, tags, width)
        # Someone who draws may happen to use a key of OpenStreetMap, such as "power" or "route".
        if meaning is None or any(p.what != osm.OTHER and p.kind != "dead end" for p in features):
            return features
    return drawn.classify(shape, meaning, tags, width)


def _must_be_degrees(points: np.ndarray) -> bool:
    """Whether the coordinates must be degrees, since in metres the site would be too small."""
    return geojson.on_globe(points) and geojson.span(points) < SMALLEST_MAP


def _without_polygon_copies(features: list[MapFeature]) -> list[MapFeature]:
    """Drop the polygon of each closed way that is there as a line too, as Osmium writes it.

    A way that has the tag `area` has become a polygon in both forms, and is not affected.
    """
    rings = {
        Polygon(feature.shape.coords).normalize()
        for feature in features
        if feature.is_street and feature.is_line and is_outline(feature.shape)
    }
    return [
        feature
        for feature in features
        if not (
            rings
            and feature.is_street
            and not feature.is_line
            and feature.shape.normalize() in rings
        )
    ]


def _find_floor(files: list[MapFile], draft: Draft, where: Where) -> None:
    """If nothing is plainly floor, take the open ground as floor, or else the unmarked lines."""
    counts = Counter(feature.kind for file in files for feature in file.features)
    if counts["floor"]:
        return
    if not counts["lawn"] and not counts["unknown"]:
        left_out = Counter(p.what for s in files for p in s.features if p.is_street)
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
    for file in files:
        file.features = [replace(p, kind="floor") if p.kind == kind else p for p in file.features]


def _choose_projection(
    files: list[MapFile], options: Options, draft: Draft, where: Where
) -> Projection | None:
    projection = None
    if options.projection is not None:
        projection = Projection(options.projection, where.key("--projection"))
    located = [file for file in files if file.system is not None and file.features]
    with_floor = [file for file in located if of_kind(file.features, "floor")]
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


def _degrees(file: MapFile, system: "CRS") -> np.ndarray:
    shapes = [feature.shape for feature in of_kind(file.features, "floor") or file.features]
    return geojson.to_degrees(shapely.get_coordinates(shapes), system, file.where)


def _in_metres(file: MapFile, projection: Projection | None, options: Options) -> list[MapFeature]:
    def convert(points: np.ndarray) -> np.ndarray:
        if file.system is None or projection is None:
            return points * METRES_PER_UNIT[options.units or "m"]
        # A point on the far side of the globe has no place, and is never near the floor.
        projected = geojson.transform(points, file.system, projection.crs)
        return np.nan_to_num(projected, nan=1e9, posinf=1e9, neginf=-1e9)

    shapes = shapely.transform([feature.shape for feature in file.features], convert)
    return [
        replace(feature, shape=shape) for feature, shape in zip(file.features, shapes, strict=True)
    ]


def _bounds(features: Sequence[MapFeature]) -> np.ndarray:
    return shapely.total_bounds([feature.shape for feature in features])


def _check_size(floor: list[MapFeature], where: Where) -> None:
    west, south, east, north = _bounds(floor)
    across = max(east - west, north - south)
    check_limit(where.text, across, limits.MAX_EXTENT, "m across")
    if across < SMALLEST_MAP:
        raise where.error(
            f"it is {across:.2g} m across, near ({west:g}, {south:g}); if these are degrees, "
            "longitude must come first, and otherwise set --units"
        )
    # Ways overlap each other and the squares, but hardly threefold. The exact sum comes later.
    areas = [p.shape.length * p.width if p.is_line else p.shape.area for p in _distinct(floor)]
    if sum(areas) > 3 * limits.MAX_AREA:
        check_limit(where.text, sum(areas), limits.MAX_AREA, "m² of ways and areas")


def _guess_metres(floor: list[MapFeature], projection: Projection | None, draft: Draft) -> None:
    west, south, east, north = _bounds(floor)
    size = f"{east - west:,.0f} by {north - south:,.0f} m"
    draft.guesses.append(Guess(f"it is in metres, which makes it {size}", "--units UNIT"))
    if abs(west) > 1e6 and projection is None:  # no UTM zone reaches so far
        text = (
            "the file names no coordinate system, and is taken as metres; if it is in Web "
            "Mercator, every length is too long, so export it in degrees"
        )
        add_doubt(draft, "units", text, [feature.shape for feature in floor])


def _near(file: MapFile, bounds: np.ndarray) -> list[MapFeature]:
    """The features near the floor, made valid and clipped: a lake or a railway may run on far."""
    frame = shapely.box(*bounds[:2] - MARGIN, *bounds[2:] + MARGIN)
    boxes = shapely.envelope(np.array([feature.shape for feature in file.features], object))
    is_near = shapely.intersects(boxes, frame)
    if file.features and not is_near.any():
        raise file.where.error(
            f"it lies {shapely.distance(boxes, frame).min() + MARGIN:,.0f} m from the floor of "
            "the map; the files must show one place, and say what their coordinates are in"
        )
    features = []
    for feature in (feature for feature, near in zip(file.features, is_near, strict=True) if near):
        shapes = [feature.shape]
        if isinstance(feature.shape, Polygon) and not feature.shape.is_valid:
            shapes = polygons(shapely.make_valid(feature.shape, method="structure"))
        elif feature.is_line and feature.shape.length < 0.01:
            continue
        for shape in shapes:
            pieces = [shape] if frame.covers(shape) else flatten(shape & frame)
            features += [
                replace(feature, shape=each) for each in pieces if type(each) is type(shape)
            ]
    return features


def _distinct(features: list[MapFeature]) -> list[MapFeature]:
    """Each feature once, in an order that does not depend on their order in the files."""
    keyed = {
        (p.kind, p.shape.normalize().wkb, p.what, p.name, p.width, p.layer, p.is_shut): p
        for p in features
    }
    return [keyed[key] for key in sorted(keyed)]
