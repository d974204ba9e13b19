"""Reads a shape: WKT text, a list of points, or a WKT, GeoJSON or DXF file."""

import re
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import shapely
from shapely import Geometry, LineString, Polygon

from gpucrowd.limits import MAX_PLAN_BYTES, MAX_VERTICES, check_limit
from gpucrowd.scene import geojson
from gpucrowd.scene.areas import check_coordinates, flatten
from gpucrowd.scene.drawing import Drawing, Role, Start
from gpucrowd.scene.files import Files, decode
from gpucrowd.scene.messages import Where, counted, plain, quoted
from gpucrowd.scene.spec import METRES_PER_UNIT, Shape, ShapeFile

if TYPE_CHECKING:
    from gpucrowd.scene.cad.reader import DxfFile

_SUFFIXES = ("wkt", "geojson", "json", "dxf")


class ShapeReader:
    """Reads the shapes of one scene. Each DXF file is parsed only once."""

    def __init__(self, files: Files, projection: geojson.Projection | None) -> None:
        self._files, self._projection = files, projection
        self._dxf: dict[str, DxfFile] = {}  # one file often holds every level

    def local(self, shape: Shape, role: Role, where: Where) -> list[Geometry]:
        """A shape's polygons and lines, in the frame of `where`."""
        return list(where.frame.local(self.read(shape, role, where).parts))

    def read(self, shape: Shape, role: Role, where: Where) -> Drawing:
        if isinstance(shape, list):
            drawing = Drawing(_parts(_from_points(shape, role, where), where))
        elif isinstance(shape, ShapeFile):
            drawing = self._read_file(shape, role, where)
        elif re.search(r"\.[A-Za-z]\w*\s*$", shape[-20:]):
            drawing = self._read_file(ShapeFile(file=shape), role, where)
        else:
            drawing = _arrange(_from_wkt(shape, where), role, where)
        if not drawing.parts:
            raise where.error("the shape holds no area and no line")
        return drawing

    def _read_file(self, shape: ShapeFile, role: Role, where: Where) -> Drawing:
        suffix = shape.file.rpartition(".")[2].strip().lower()
        if suffix not in _SUFFIXES:
            raise where.error(f"{quoted(shape.file)} must be saved as .wkt, .geojson or .dxf")
        data = self._files.get(shape.file, MAX_PLAN_BYTES, where)
        where = where.key(plain(shape.file))
        if suffix == "dxf":
            from gpucrowd.scene.cad.reader import DxfFile  # ezdxf is slow to import

            if shape.file not in self._dxf:
                self._dxf[shape.file] = DxfFile(data, where)
            return self._dxf[shape.file].drawing(shape, role, where)
        if (shape.layers, shape.obstacle_layers, shape.skip_layers) != (None, None, None):
            raise where.error("only a DXF file has layers")
        text = decode(data, where)
        doors: list[tuple[str, LineString]] = []
        if suffix == "wkt":
            geometry = _from_wkt(text, where)
        else:
            geometry, doors = geojson.read_shape(text, role, self._projection, shape.units, where)
        if shape.units is None:
            return replace(_arrange(geometry, role, where), doors=doors)
        scale = METRES_PER_UNIT[shape.units]
        return replace(
            _arrange(shapely.transform(geometry, lambda xy: xy * scale), role, where),
            doors=[(name, shapely.transform(line, lambda xy: xy * scale)) for name, line in doors],
            units=f"in {shape.units}, as the scene says",
        )


def _from_points(points: list[tuple[float, float]], role: Role, where: Where) -> Geometry:
    if len(points) < 2:
        raise where.error("a line needs two points, and an area three")
    return LineString(points) if len(points) == 2 or role == "line" else Polygon(points)


def _from_wkt(text: str, where: Where) -> Geometry:
    check_limit(where.text, text.count(","), MAX_VERTICES, "vertices")
    codes = np.frombuffer(re.sub(r"[^()]+", "", text).encode(), np.uint8)
    if np.cumsum(np.where(codes == ord("("), 1, -1)).max(initial=0) > 20:
        raise where.error("not valid WKT: brackets are nested too deeply")
    if curve := re.search("CIRCULAR|CURVE|SURFACE", text.upper()):
        raise where.error(f"WKT with curves ({curve[0]}) is not read; save it with straight lines")
    try:
        with np.errstate(invalid="ignore", over="ignore"):
            return shapely.from_wkt(text.strip())
    except (shapely.errors.ShapelyError, UnicodeError) as error:
        cause = plain(str(error).split(": ", 1)[-1].strip())
        if "closed linestring" in cause:
            cause = "an outline must end at the point where it begins"
        raise where.error(f"not valid WKT: {cause}, in {quoted(plain(text, 60))}") from None


def _arrange(geometry: Any, role: Role, where: Where) -> Drawing:
    """Sorts a geometry into a `Drawing`.

    A JuPedSim plan is a collection of five collections: the walkable area, exits, start areas,
    waypoints and journeys. Any other geometry is taken whole.
    """
    members = list(geometry.geoms) if geometry.geom_type == "GeometryCollection" else []
    if [member.geom_type for member in members] != ["GeometryCollection"] * 5:
        return Drawing(_parts(geometry, where))
    walkable, exits, starts = (_parts(member, where) for member in members[:3])
    if role != "walkable":
        return Drawing({"exits": exits, "starts": starts}.get(role) or walkable)
    if not (members[3].is_empty and members[4].is_empty):
        where.note("skipped its waypoints and journeys; people find their own routes")
    areas = [Start(part) for part in starts if isinstance(part, Polygon)]
    return Drawing(walkable, exits=exits, starts=areas)


def _parts(geometry: Geometry, where: Where) -> list[Geometry]:
    check_coordinates(shapely.get_coordinates(geometry), where)
    parts = flatten(shapely.force_2d(geometry))
    if points := [part for part in parts if isinstance(part, shapely.Point)]:
        where.note(
            f"skipped {counted(len(points), 'point')}, {where.near(*where.frame.local(points))}"
        )
    return [part for part in parts if not isinstance(part, shapely.Point)]
