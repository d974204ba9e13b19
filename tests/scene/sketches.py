"""Small DXF drawings, given in metres and then turned, mirrored or put into another unit."""

import io
from itertools import pairwise

import ezdxf
import pytest
import shapely
from shapely import LineString, Point, affinity, box

from gpucrowd.scene.spec import METRES_PER_UNIT
from tests.scene.rooms import EAST, ROOM, room, walkable

CODES = {"in": 1, "ft": 2, "mm": 4, "cm": 5, "m": 6}  # the values of DXF's $INSUNITS
POSES = [{}, {"turn": 33, "unit": "mm"}, {"turn": 200, "mirror": -1, "unit": "in"}]
poses = pytest.mark.parametrize("pose", POSES)


def rectangle(space, bounds, attributes=None):
    space.add_lwpolyline(box(*bounds).exterior.coords[:-1], close=True, dxfattribs=attributes)


def saved(document):
    text = io.StringIO()
    document.write(text)
    return document.encode(text.getvalue())


class Sketch:
    """A drawing to add to. `says` is the unit that the file states, if that is to be wrong."""

    def __init__(self, turn=0, mirror=1, unit="m", says=None, floor=ROOM):
        self.document = ezdxf.new(units=CODES[says or unit])
        self.space = self.document.blocks.new("plan")
        scale = 1 / METRES_PER_UNIT[unit]
        pose = {"rotation": turn, "xscale": mirror * scale, "yscale": scale}
        self.document.modelspace().add_blockref("plan", (0, 0), pose)
        self._turn, self._mirror = turn, mirror
        if floor:
            self.outline(floor, "Floor")

    def lines(self, shape, layer="Walls"):
        """Each edge as a LINE of its own."""
        shape = LineString(shape) if isinstance(shape, list) else shape
        for line in shapely.get_parts(shape.boundary if shape.area else shape):
            for start, end in pairwise(line.coords):
                self.space.add_line(start, end, {"layer": layer})
        return self

    def outline(self, area, layer="Walls"):
        corners = area.exterior.coords[:-1]
        self.space.add_lwpolyline(corners, close=True, dxfattribs={"layer": layer})
        return self

    def swing(self, x, y, layer="Walls", leaf=True):
        """A door 0.9 m wide that shuts towards +y, and stands open towards +x."""
        self.space.add_arc((x, y), 0.9, 0, 90, dxfattribs={"layer": layer})
        return self.lines([(x, y), (x + 0.9, y)], layer) if leaf else self

    def posed(self, shape):
        mirrored = affinity.scale(shape, self._mirror, 1, origin=(0, 0))
        return affinity.rotate(mirrored, self._turn, origin=(0, 0))

    def files(self):
        return {"a.dxf": saved(self.document)}

    def scene(self, *obstacle_layers, floor="Floor", **keys):
        shape = {"file": "a.dxf", "layers": [floor], "obstacle_layers": list(obstacle_layers)}
        keys.setdefault("exit", self.posed(LineString(EAST)))
        return room(shape, files=self.files(), **keys)

    def misses(self, scene, expected):
        """The area by which a scene's floor differs from the expected one."""
        return (walkable(scene) ^ self.posed(expected)).area

    def is_floor(self, scene, x, y):
        return walkable(scene).contains(self.posed(Point(x, y)))


def warning_places(scene):
    """The kind and the position of each of a scene's warnings."""
    return [(each.kind, *each.shapes[0].centroid.coords[0]) for each in scene.warnings]
