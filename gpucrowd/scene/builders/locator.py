"""Finds the floor that a scene's table names, and reads its shape there."""

from collections.abc import Collection, Sequence

from shapely import Geometry, LineString, MultiPolygon

from gpucrowd.scene import areas
from gpucrowd.scene.boundary import Boundary
from gpucrowd.scene.builders.gates import outside
from gpucrowd.scene.drawing import Role
from gpucrowd.scene.messages import Where, quoted, unknown
from gpucrowd.scene.plan import Floor
from gpucrowd.scene.shapes import ShapeReader
from gpucrowd.scene.spec import Shape


class Locator:
    """Locates tables on `floors`, which are the levels and flights.

    `lifts` are the names of the lifts, in which nothing can be put.
    """

    def __init__(
        self, floors: Sequence[Floor], shapes: ShapeReader, lifts: Collection[str]
    ) -> None:
        self.floors, self.shapes, self._lifts = floors, shapes, lifts
        self.levels = [floor for floor in floors if not floor.is_flight]
        self._index = {floor.name: number for number, floor in enumerate(floors)}
        self._boundaries: dict[int, Boundary] = {}
        self._drawn: dict[tuple[str, Role], tuple[MultiPolygon, Geometry]] = {}

    def floor(self, name: str | None, where: Where, flights: bool = True) -> int:
        """The index of the floor with this name. A plan of one level needs no name."""
        if name is None:
            if len(self.levels) > 1:
                example = quoted(self.levels[0].name)
                raise where.error(f"the plan has several levels; name one, as in level = {example}")
            return 0
        if name not in self._index:
            if name in self._lifts:
                raise where.error(f"{quoted(name)} is a lift, and this must be on a level")
            raise where.error(unknown("level", name, self._index))
        if self._index[name] >= len(self.levels) and not flights:
            raise where.error(f"{quoted(name)} is a flight, and this must be on a level")
        return self._index[name]

    def boundary(self, floor: int) -> Boundary:
        if floor not in self._boundaries:
            self._boundaries[floor] = Boundary(self.floors[floor].area)
        return self._boundaries[floor]

    def polyline(self, shape: Shape, where: Where) -> LineString:
        parts = self.shapes.local(shape, "line", where)
        if len(parts) != 1 or not areas.lines(parts):
            raise where.error(f"must be one line between different points, {where.near(*parts)}")
        return LineString(parts[0].coords)

    def segment(self, shape: Shape, where: Where) -> LineString:
        line = self.polyline(shape, where).simplify(1e-3)
        if len(line.coords) != 2 or line.is_closed:
            raise where.error(f"must be a straight line, {where.near(line)}")
        return line

    def area(self, shape: Shape, role: Role, floor: int, where: Where) -> MultiPolygon:
        """Reads a shape's area and clips it to a floor. A shape that crowds share is read once."""
        key, notices = (repr(shape), role), len(where.notices)
        if (drawn := self._drawn.get(key)) is None:
            parts = self.shapes.local(shape, role, where)
            drawn = areas.unite(areas.areas_only(parts, where)), parts[0]
            # A shape that gave a notice is read again, so that each of its tables gets the notice.
            if len(where.notices) == notices:
                self._drawn[key] = drawn
        return self.clipped(*drawn, floor, where)

    def clipped(
        self, drawn: MultiPolygon, first: Geometry, floor: int, where: Where
    ) -> MultiPolygon:
        """Clips an area to a floor. If nothing is left, the error gives the position of `first`."""
        area = areas.overlap(drawn, self.floors[floor].area)
        if area.is_empty:
            raise where.error(outside(first, self.floors[floor].area, where))
        return area
