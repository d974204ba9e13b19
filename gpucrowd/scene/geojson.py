"""Reads GeoJSON, and projects it where it is in degrees.

pyproj is slow to import, so only the functions that need it do so.
"""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import shapely
from shapely import Geometry, LineString

from gpucrowd.limits import MAX_VERTICES, check_limit
from gpucrowd.scene.areas import check_coordinates
from gpucrowd.scene.drawing import Role
from gpucrowd.scene.messages import Where, plain, quoted

if TYPE_CHECKING:
    from pyproj import CRS

WGS84 = "OGC:CRS84"  # longitude and latitude on WGS 84, as GeoJSON has them
MAX_SCALE_ERROR = 0.005


class Feature(NamedTuple):
    geometry: Geometry
    properties: dict[str, Any]


@dataclass(frozen=True)
class GeoJson:
    features: list[Feature]  # those that have a geometry
    crs: str | None  # the coordinate system, if the file names one
    credit: str | None

    @property
    def points(self) -> np.ndarray:
        return shapely.get_coordinates([each.geometry for each in self.features])


def parse(text: str, where: Where) -> GeoJson:
    check_limit(where.text, text.count("[") - 1, 2 * MAX_VERTICES, "lists of coordinates")
    try:
        content = json.loads(text)
    except RecursionError:
        raise where.error("not valid JSON: brackets are nested too deeply") from None
    except ValueError as error:
        raise where.error(_not_json(text, error)) from None
    if cause := _not_geojson(content):
        raise where.error(f"not valid GeoJSON: {cause}")
    members = content.get("features", [content])
    features = [_feature(each, index, where) for index, each in enumerate(members)]
    credit = content.get("copyright") or content.get("attribution")
    return GeoJson(
        [each for each in features if each],
        _crs_name(content.get("crs")),
        credit if isinstance(credit, str) else None,
    )


def _not_json(text: str, error: ValueError) -> str:
    if "<osm" in text[:1000]:
        return "it is OpenStreetMap's XML, not GeoJSON; convert it with osmtogeojson"
    if re.match(r'\x1e?\s*\{[^\n]*"Feature"[^\n]*\}\s*\n\x1e?\{', text):
        return "it has a feature on each line; join them with ogr2ogr -f GeoJSON OUT.geojson FILE"
    return f"not valid JSON: {error}"


def _not_geojson(content: Any) -> str | None:
    """Says what kind of JSON this is, or returns None if it may be GeoJSON."""
    if not isinstance(content, dict):
        return "it is JSON of another kind, with no FeatureCollection, Feature or geometry"
    convert = "open it in QGIS or mapshaper and export it as GeoJSON"
    if content.get("type") == "Topology":
        return f"it is TopoJSON; {convert}"
    if "elements" in content and "features" not in content:
        return (
            "it is Overpass's own JSON; in overpass turbo choose Export and GeoJSON, "
            "or convert it with osmtogeojson"
        )
    features = content.get("features", [content])
    if not isinstance(features, list):
        return 'its "features" are not a list'
    first = features[0] if features and isinstance(features[0], dict) else {}
    geometry = first.get("geometry", first)
    if (
        isinstance(geometry, dict)
        and "type" not in geometry
        and {"rings", "paths", "x"} & {*geometry}
    ):
        return f"it is Esri JSON; ask its server for f=geojson, or {convert}"
    if not {"features", "geometry", "geometries", "coordinates"} & {*content}:
        keys = ", ".join(quoted(plain(key, 30)) for key in list(content)[:3]) or "none"
        return f"it is JSON of another kind, with no features and no geometry (its keys: {keys})"
    return None


def _feature(member: Any, index: int, where: Where) -> Feature | None:
    fault = f"not valid GeoJSON: features[{index}]"
    if not isinstance(member, dict):
        raise where.error(f"{fault} is not a feature")
    geometry, properties = member.get("geometry", member), member.get("properties")
    if not geometry:
        return None
    if not isinstance(geometry, dict) or not isinstance(geometry.get("type"), str):
        raise where.error(f'{fault} has no geometry with a "type", such as Polygon')
    try:
        with np.errstate(invalid="ignore"):
            shape = shapely.geometry.shape(geometry)
    except Exception as error:  # any structure at all can arrive here
        kind = plain(geometry["type"], 30)
        raise where.error(f"{fault} is a damaged {kind}: {plain(str(error).strip())}") from None
    return Feature(shape, properties if isinstance(properties, dict) else {})


def _crs_name(member: Any) -> str | None:
    if isinstance(member, dict) and isinstance(details := member.get("properties"), dict):
        member = f"EPSG:{details['code']}" if "code" in details else details.get("name", details)
    return str(member) if member else None


def on_globe(points: np.ndarray) -> bool:
    """Whether all the points could be longitudes and latitudes."""
    return len(points) > 0 and bool((np.abs(points) <= (180, 90)).all())


def span(points: np.ndarray) -> float:
    """The longer side of the box round some degrees, which may lie across the antimeridian."""
    if (np.abs(points[:, 0]) > 179).all():
        points = np.column_stack([points[:, 0] % 360, points[:, 1]])
    return float(np.ptp(points, axis=0).max())


def in_degrees(points: np.ndarray) -> bool:
    """Whether the points are more likely to be degrees than metres.

    They are if, read as metres, they would make a plan that is under 0.5 m across, or that is drawn
    in steps of under 2 mm.
    """
    if not on_globe(points):
        return False
    steps = np.hypot(*np.diff(points, axis=0).T)
    return span(points) < 0.5 or bool(np.median(steps[steps > 0]) < 0.002)


def coordinate_system(name: str, where: Where) -> "CRS":
    import pyproj

    try:
        return pyproj.CRS.from_user_input(name).to_2d()
    except (pyproj.exceptions.CRSError, ValueError):
        raise where.error(
            f'unknown coordinate system {quoted(name)}; give its code, such as "EPSG:32632"'
        ) from None


@contextmanager
def _offline() -> Iterator[None]:
    """Keeps PROJ from fetching datum grids, which would make a result depend on the network."""
    from pyproj import network

    before = network.is_network_enabled()
    network.set_network_enabled(False)
    try:
        yield
    finally:
        network.set_network_enabled(before)


def transform(points: np.ndarray, source: "CRS | str", target: "CRS | str") -> np.ndarray:
    """Converts points of shape (n, 2), with east first, from one coordinate system to another.

    A point that has no place in the target system comes out as not finite.
    """
    import pyproj

    with _offline():
        try:
            transformer = pyproj.Transformer.from_crs(source, target, always_xy=True)
        except pyproj.exceptions.ProjError:  # a local grid, or another planet's
            return np.full_like(points, np.inf)
        return np.column_stack(transformer.transform(*points.T.tolist()))


def utm_zone(longitude: float, latitude: float) -> str:
    """The UTM zone of a position. Near the poles, where UTM ends, it is a polar projection."""
    if abs(latitude) > 84:
        return f"+proj=stere +lat_0={90 * np.sign(latitude):g} +datum=WGS84 +units=m"
    return f"EPSG:{(32601 if latitude >= 0 else 32701) + int((longitude + 180) // 6) % 60}"


class Projection:
    """A map projection in metres."""

    def __init__(self, name: str, where: Where) -> None:
        self.name, self.crs = name, coordinate_system(name, where)
        if not self.crs.is_projected or self.crs.axis_info[0].unit_conversion_factor != 1:
            raise where.error(
                f"{quoted(name)} is not a map projection in metres (its unit is the "
                f'{self.crs.axis_info[0].unit_name}); use the UTM zone, such as "EPSG:32632"'
            )

    def project(self, degrees: np.ndarray) -> np.ndarray:
        return transform(degrees, WGS84, self.crs)

    def check_scale(self, degrees: np.ndarray, where: Where) -> None:
        """Refuses a place where a metre on the ground, in any direction, is not one on the map."""
        import pyproj

        longitude, latitude = degrees.tolist()
        ground = pyproj.Geod(ellps="WGS84")
        steps = [ground.fwd(longitude, latitude, azimuth, 1.0)[:2] for azimuth in (90, 0)]
        points = self.project(np.array([degrees, *steps]))
        if np.isfinite(points).all():
            error = np.abs(np.linalg.svd(points[1:] - points[0], compute_uv=False) - 1).max()
            if error <= MAX_SCALE_ERROR:
                return
            cause = f"is off scale by {error:.2%} (the limit is {MAX_SCALE_ERROR:.1%})"
        else:
            cause = "has no coordinates"
        raise where.error(
            f"the projection {quoted(self.name)} {cause} at longitude {longitude:.4f}, latitude "
            f"{latitude:.4f}; use {quoted(utm_zone(longitude, latitude))}"
        )


def source_system(content: GeoJson, where: Where) -> "CRS | None":
    """The coordinate system of a file, or None if it is a plan with no place on the globe."""
    points = content.points
    check_coordinates(points, where)
    if content.crs is not None:
        system = coordinate_system(content.crs, where.key("crs"))
        if system.is_projected or (system.is_geographic and _may_be_degrees(points)):
            return system
    elif in_degrees(points):
        return coordinate_system(WGS84, where)
    return None


def _may_be_degrees(points: np.ndarray) -> bool:
    """Whether a file that claims to be in degrees can be believed.

    Some programs write WGS 84 as the `crs` of a plan in metres that has no coordinate system.
    """
    return on_globe(points) and (in_degrees(points) or span(points) < 2)


def to_degrees(points: np.ndarray, system: "CRS", where: Where) -> np.ndarray:
    degrees = transform(points, system, WGS84)
    if not np.isfinite(degrees).all():
        x, y = points[~np.isfinite(degrees).all(axis=1)][0]
        raise where.error(f"({x:g}, {y:g}) is not a position in {quoted(system.name)}")
    return degrees


def moved(content: GeoJson, points: np.ndarray) -> GeoJson:
    """The same features, with `points` in place of their own."""
    shapes = shapely.set_coordinates(
        shapely.force_2d([each.geometry for each in content.features]), points
    )
    features = [Feature(s, f.properties) for s, f in zip(shapes, content.features, strict=True)]
    return replace(content, features=features, crs=None)


def projected(content: GeoJson, system: "CRS", projection: Projection, where: Where) -> GeoJson:
    points = content.points
    if not len(points):
        return content
    degrees = to_degrees(points, system, where)
    for index in sorted({*degrees.argmin(axis=0), *degrees.argmax(axis=0)}):
        projection.check_scale(degrees[index], where)
    return moved(content, transform(points, system, projection.crs))


def read_shape(
    text: str, role: Role, projection: Projection | None, units: str | None, where: Where
) -> tuple[Geometry, list[tuple[str, LineString]]]:
    """Reads a GeoJSON file that a scene names. Returns its shapes and the doors that it marks."""
    content = parse(text, where)
    if projection is None:
        _refuse_unprojected(content, role, where)
    elif (system := source_system(content, where)) is not None:
        if units not in (None, "m"):
            raise where.error(f"it is in {quoted(system.name)}, so it takes no units")
        content = projected(content, system, projection, where)
    shapes: list[Geometry] = []
    doors: list[tuple[str, LineString]] = []
    for shape, properties in content.features:
        if properties.get("gpucrowd") != "door":
            shapes.append(shape)
        elif role == "walkable":
            doors.append(_door(shape, properties.get("name"), len(doors), where))
    return shapely.GeometryCollection(shapes), doors


def _door(shape: Geometry, name: Any, index: int, where: Where) -> tuple[str, LineString]:
    name = f"door-{index + 1}" if name in (None, "") else str(name)
    check_coordinates(shapely.get_coordinates(shape), where)
    if not isinstance(shape, LineString) or len(shape.coords) != 2 or not shape.length:
        raise where.error(
            f"the door {quoted(name)} must be a LineString of two points, {where.near(shape)}"
        )
    return name, shapely.force_2d(shape)


def _refuse_unprojected(content: GeoJson, role: Role, where: Where) -> None:
    def hint(zone: str) -> str:
        return (
            "make a scene from the map with `gpucrowd import`, or put the UTM zone at the top of "
            f"this scene, as in projection = {quoted(zone)}"
        )

    if re.search(r"\b(3857|900913)\b", content.crs or ""):
        raise where.error(f"Web Mercator coordinates are not true to scale; {hint('EPSG:32632')}")
    points = content.points
    if on_globe(points) and span(points) < (0.5 if role == "walkable" else 0.01):
        west, south = points.min(axis=0)
        raise where.error(
            f"its coordinates, such as ({west:.6f}, {south:.6f}), are longitude and latitude "
            f"in degrees; {hint(utm_zone(west, south))}"
        )
