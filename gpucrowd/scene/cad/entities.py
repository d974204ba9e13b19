"""The shape of one DXF entity, seen from above."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import shapely
from ezdxf import bbox, path
from ezdxf.lldxf.const import (
    BOUNDARY_PATH_TEXTBOX,
    HATCH_STYLE_IGNORE,
    HATCH_STYLE_NESTED,
    HATCH_STYLE_OUTERMOST,
)
from ezdxf.math import Matrix44, Vec3
from ezdxf.render.trace import TraceBuilder
from shapely import Geometry, LineString, MultiPolygon, Point, Polygon

from gpucrowd.errors import InputError
from gpucrowd.scene import areas
from gpucrowd.scene.cad.outlines import enclosing
from gpucrowd.scene.messages import Where

MAX_SAGITTA = 0.01  # m; how far a chord may be from its curve
CURVES = {"LINE", "LWPOLYLINE", "POLYLINE", "ARC", "CIRCLE", "ELLIPSE", "SPLINE"}
# The entity types that annotate a drawing, and are no part of the building.
ANNOTATIONS = {
    *("TEXT", "MTEXT", "ATTDEF", "ATTRIB", "ACAD_TABLE", "TOLERANCE", "POINT", "RAY", "XLINE"),
    *("DIMENSION", "ARC_DIMENSION", "LARGE_RADIAL_DIMENSION", "LEADER", "MLEADER", "MULTILEADER"),
    *("WIPEOUT", "VIEWPORT", "LIGHT"),
}


class Piece(NamedTuple):
    """A shape of an entity. The fields are those of `Primitive`."""

    shape: Geometry
    line: LineString | None = None
    text: str = ""


def shapes(entity: Any, matrix: Matrix44, where: Where) -> list[Piece]:
    """An entity's shapes.

    The list is empty for a type that is not read, for a mesh, and for an entity that has no size or
    is damaged.
    """
    try:
        return _shapes(entity, matrix, where)
    except InputError:
        raise
    except (TypeError, ValueError, ArithmeticError, LookupError, AttributeError):
        return []


def _shapes(entity: Any, matrix: Matrix44, where: Where) -> list[Piece]:
    kind = entity.dxftype()
    if kind in ("TEXT", "MTEXT"):
        point = place(plane_points([_anchor(entity)]), matrix)
        return [Piece(Point(point[0]), text=entity.plain_text())]
    if kind == "MLINE":
        parts = [part for part in entity.virtual_entities() if part.dxftype() in CURVES]
        return [piece for part in parts for piece in shapes(part, matrix, where)]
    if kind in ("HATCH", "MPOLYGON"):
        area = _hatched(entity, matrix, where)
        return [] if area.is_empty else [Piece(area)]
    if kind not in CURVES and kind not in ("SOLID", "TRACE"):
        return []
    curve = path.make_path(entity, segments=8)
    if (line := _chords(curve.transform(matrix), where)) is None:
        return []
    if kind in ("SOLID", "TRACE"):
        area = enclosed(shapely.get_coordinates(line))
    elif kind.endswith("POLYLINE") and entity.has_width:
        area = _band(entity, line, matrix, where)
    else:
        return [Piece(line)]
    return [Piece(line) if area.is_empty else Piece(area, line)]


def position(entity: Any, matrix: Matrix44) -> Point | None:
    """Where an entity that is not read lies, if it could be a part of the building."""
    if entity.dxftype() in ANNOTATIONS:
        return None
    try:
        if entity.dxftype() == "INSERT":
            centre = entity.ocs().to_wcs(entity.dxf.insert)
        else:
            centre = bbox.extents([entity], fast=True).center
        point = place(plane_points([centre]), matrix)[0]
    except Exception:  # ezdxf cannot measure some kinds, and fails on them in many ways
        return None
    return Point(point) if (np.abs(point) < 1e9).all() else None


def plane_points(vertices: Iterable[Any]) -> np.ndarray:
    return np.reshape([(vertex.x, vertex.y) for vertex in vertices], (-1, 2))


def place(points: np.ndarray, matrix: Matrix44) -> np.ndarray:
    """Moves points from a block's own coordinates into the plan."""
    rows = np.reshape(list(matrix), (4, 4))
    return points @ rows[:2, :2] + rows[3, :2]


def enclosed(points: np.ndarray) -> Geometry:
    """The valid area inside some corners. It may be empty."""
    return areas.valid(Polygon(points) if len(points) > 2 else Polygon())


def _anchor(text: Any) -> Vec3:
    """The point by which a text is aligned. That of a TEXT is given in the text's own plane."""
    if text.dxftype() == "MTEXT":
        return Vec3(text.dxf.insert)
    _, first, second = text.get_placement()
    return Vec3(text.ocs().to_wcs(first if second is None else first.lerp(second)))


def _chords(curve: path.Path, where: Where) -> LineString | None:
    """Approximates a curve by straight segments. Returns None for a curve with no length."""
    points = plane_points(curve.control_vertices())
    areas.check_coordinates(points, where)
    if curve.has_curves:
        size = np.ptp(points, axis=0).max()
        sag = max(min(MAX_SAGITTA, size / 200), size * 1e-6, 1e-6)
        points = plane_points(curve.flattening(sag, segments=1))
    return LineString(points) if len(points) > 1 and np.ptp(points, axis=0).any() else None


def _band(polyline: Any, line: LineString, matrix: Matrix44, where: Where) -> Geometry:
    """The area that a polyline with a width covers."""
    if polyline.dxftype() == "POLYLINE" and not polyline.is_2d_polyline:
        return Polygon()
    x, y = matrix.ux.vec2, matrix.uy.vec2
    width = polyline.dxf.const_width if polyline.dxftype() == "LWPOLYLINE" else 0
    if 0 < width < 1e9 and (x.isclose(y.orthogonal()) or y.isclose(x.orthogonal())):
        return areas.valid(
            line.buffer(width * x.magnitude / 2, cap_style="flat", join_style="mitre")
        )
    faces = []
    for face in TraceBuilder.from_polyline(polyline).faces_wcs(polyline.ocs(), 0):
        corners = place(plane_points(face), matrix)
        areas.check_coordinates(corners, where)
        faces.append(enclosed(corners))
    return areas.unite(faces)


def _hatched(hatch: Any, matrix: Matrix44, where: Where) -> MultiPolygon:
    """The area that a hatch fills. The box that it leaves blank round a text counts as filled."""
    offset = Vec3(hatch.dxf.offset_vector if hatch.dxftype() == "MPOLYGON" else (0, 0))
    loops: dict[bytes, Polygon] = {}
    for boundary in hatch.paths:
        if boundary.path_type_flags & BOUNDARY_PATH_TEXTBOX:
            continue
        curve = path.from_hatch_boundary_path(boundary, hatch.ocs(), hatch.dxf.elevation.z, offset)
        for loop in curve.sub_paths():
            if line := _chords(loop.transform(matrix), where):
                parts = areas.polygons(enclosed(shapely.get_coordinates(line)))
                loops |= {shapely.normalize(part).wkb: part for part in parts}
    outlines = list(loops.values())
    depths = [len(around) for around in enclosing(outlines)] if len(loops) > 1 else [0] * len(loops)
    style = hatch.dxf.hatch_style if hatch.dxftype() == "HATCH" else HATCH_STYLE_NESTED
    deepest = {HATCH_STYLE_IGNORE: 0, HATCH_STYLE_OUTERMOST: 1}.get(style, len(loops))
    area = MultiPolygon()
    for depth in range(min(max(depths, default=-1), deepest) + 1):
        level = [outline for outline, own in zip(outlines, depths, strict=True) if own == depth]
        area = areas.subtract(area, level) if depth % 2 else areas.unite([area, *level])
    return area
