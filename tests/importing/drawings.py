"""Floor plans drawn in the ways that architects draw them, each with its true floor and doors."""

import math
from dataclasses import dataclass, field
from itertools import pairwise

import ezdxf
import numpy as np
import shapely
from ezdxf.math import Matrix44
from shapely import LineString, Point, affinity, box

# Each unit's value of $INSUNITS in a DXF file, and its length in metres.
UNITS = {"mm": (4, 0.001), "cm": (5, 0.01), "m": (6, 1.0), "in": (1, 0.0254), "ft": (2, 0.3048)}
WALL_STYLES = ("faces", "open faces", "outlines", "single", "wide", "hatch")
DOOR_STYLES = ("swing", "block", "bulge", "line", "chord", "exploded")
LAYERS = {"wall": "A-WALL", "door": "A-DOOR", "window": "A-GLAZ"}


@dataclass
class Hole:
    """An opening in a wall: a door, an exit, a window, or a gap with nothing in it."""

    kind: str
    start: tuple
    end: tuple
    depth: float
    opens_left: bool = True

    @property
    def line(self):
        return LineString([self.start, self.end])

    @property
    def box(self):
        return self.line.buffer(self.depth / 2 + 1e-6, cap_style="flat")


@dataclass
class Building:
    """Walls by their centre lines and thicknesses, in metres."""

    outline: shapely.Polygon
    walls: list
    holes: list = field(default_factory=list)

    def of(self, *kinds):
        return [hole for hole in self.holes if hole.kind in kinds]

    def solid(self, without):
        bands = [line.buffer(depth / 2, cap_style="square") for line, depth in self.walls]
        return shapely.union_all(bands) - shapely.union_all([hole.box for hole in without])

    def floor(self):
        return self.outline - self.solid(self.of("door", "exit", "gap"))

    def thin(self):
        """The same building with walls of one line, which a scene makes 5 cm thick."""
        holes = [Hole(h.kind, h.start, h.end, 0.05, h.opens_left) for h in self.holes]
        return Building(self.outline, [(line, 0.05) for line, _ in self.walls], holes)


def walled(outline, inner, holes):
    """A building with walls of 0.3 m along its outline, and of 0.1 m along the `inner` lines."""
    corners = list(outline.exterior.coords)
    walls = [(LineString(ends), 0.3) for ends in pairwise(corners)]
    return Building(outline, walls + [(LineString(ends), 0.1) for ends in inner], holes)


def house(*more):
    """16 × 10 m: a hall with the exit, and two rooms off it."""
    holes = [
        Hole("exit", (10, 0), (11, 0), 0.3),
        Hole("door", (6, 1), (6, 1.9), 0.1),
        Hole("door", (6, 7), (6, 7.9), 0.1),
        Hole("window", (2, 10), (4, 10), 0.3),
    ]
    return walled(box(0, 0, 16, 10), [[(6, 0), (6, 10)], [(6, 5), (0, 5)]], [*holes, *more])


def offices(seed=0, outer=None):
    """Rooms on both sides of a corridor, which has an exit at each end. Each room has a window."""
    random = np.random.default_rng(seed)
    outer, inner = outer or random.uniform(0.2, 0.55), random.uniform(0.08, 0.2)
    south, corridor, north = random.uniform(3.5, 6), random.uniform(2.2, 3), random.uniform(3.5, 6)
    xs = np.cumsum([0, *random.uniform(3.2, 6, random.integers(2, 5))])
    length, low, high, top = xs[-1], south, south + corridor, south + corridor + north
    outline = box(0, 0, length, top)
    corners = list(outline.exterior.coords)
    walls = [(LineString(corners[k : k + 2]), outer) for k in range(4)]
    holes = []
    for face, far in ((low, 0), (high, top)):
        walls.append((LineString([(0, face), (length, face)]), inner))
        walls += [(LineString([(x, face), (x, far)]), inner) for x in xs[1:-1]]
        for west, east in pairwise(xs):
            width = random.uniform(0.75, 1.1)
            x = west + outer / 2 + random.choice([0.06, random.uniform(0.2, 1.2)])
            ends = [(x, face), (x + width, face)][:: random.choice([1, -1])]
            holes.append(Hole("door", *ends, inner, opens_left=bool(random.integers(2))))
            half, x = random.uniform(0.4, 1.0), (west + east) / 2
            holes.append(Hole("window", (x - half, far), (x + half, far), outer))
    y = (low + high) / 2
    holes.append(Hole("exit", (0, y - 0.5), (0, y + 0.5), outer, bool(random.integers(2))))
    holes.append(Hole("exit", (length, y - 0.8), (length, y + 0.8), outer, False))
    return Building(outline, walls, holes)


@dataclass
class Placing:
    """How a plan lies on its sheet."""

    turn: float = 0  # degrees
    mirrored: bool = False
    shift: tuple = (0, 0)  # m
    units: str = "m"

    def __call__(self, shape):
        """Where a shape lies, in metres."""
        shape = affinity.scale(shape, -1 if self.mirrored else 1, 1, origin=(0, 0))
        return affinity.translate(affinity.rotate(shape, self.turn, origin=(0, 0)), *self.shift)

    @property
    def matrix(self):
        return Matrix44.chain(
            Matrix44.scale(-1 if self.mirrored else 1, 1, 1),
            Matrix44.z_rotate(math.radians(self.turn)),
            Matrix44.translate(*self.shift, 0),
            Matrix44.scale(1 / UNITS[self.units][1]),
        )


class Drawing:
    """A building drawn as DXF.

    `slip` is how far a line may miss or overshoot its corner. Without `gaps`, the doors and windows
    are drawn over unbroken walls.
    """

    def __init__(self, building, walls="faces", doors="swing", layers=None, slip=0, gaps=True):
        self.document = ezdxf.new()
        self.space = self.document.modelspace()
        self._layers, self._slip = LAYERS | (layers or {}), slip
        self._random = np.random.default_rng(0)
        self._walls(building, walls, building.holes if gaps else building.of("gap"))
        for hole in building.of("door", "exit"):
            self.door(hole, doors)
        for hole in building.of("window"):
            for side in (-0.5, 0, 0.5):
                self.line(hole.line.offset_curve(side * hole.depth).coords, self._layers["window"])

    def line(self, points, layer):
        self.space.add_line(points[0], points[-1], dxfattribs={"layer": layer})

    def outline(self, area, layer):
        for ring in shapely.get_rings(shapely.get_parts(area)):
            self.space.add_lwpolyline(ring.coords[:-1], close=True, dxfattribs={"layer": layer})

    def save(self, path, placing=None, says=None):
        """`says` is the $INSUNITS that the file states, if that is to be wrong or 0 for none."""
        placing = placing or Placing()
        for entity in self.space:
            entity.transform(placing.matrix)
        self.document.units = UNITS[placing.units][0] if says is None else says
        self.document.saveas(path)
        return path

    def _walls(self, building, style, holes):
        layer, solid = self._layers["wall"], building.solid(holes).simplify(1e-5)
        cuts = shapely.union_all([hole.box for hole in holes])
        if style == "outlines":
            self.outline(solid, layer)
        elif style == "hatch":
            for part in shapely.get_parts(solid):
                hatch = self.space.add_hatch(dxfattribs={"layer": layer})
                for ring in shapely.get_rings(part):
                    hatch.paths.add_polyline_path(ring.coords[:-1])
        elif style in ("single", "wide"):
            for line, depth in building.walls:
                for piece in shapely.get_parts(line - cuts):
                    if style == "single":
                        self._sloppy(np.array(piece.coords), cuts, layer)
                    else:
                        keys = {"layer": layer, "const_width": depth}
                        self.space.add_lwpolyline(piece.coords, dxfattribs=keys)
        else:
            for ring in shapely.get_rings(shapely.get_parts(solid)):
                points = np.array(ring.coords)
                for ends in np.stack([points[:-1], points[1:]], axis=1):
                    is_jamb = cuts.distance(Point(ends.mean(axis=0))) < 1e-4
                    if style == "faces" or not is_jamb:
                        self._sloppy(ends, cuts, layer)

    def _sloppy(self, ends, cuts, layer):
        along = (ends[-1] - ends[0]) / np.hypot(*(ends[-1] - ends[0]))
        slips = self._random.uniform(-self._slip, self._slip, 2)
        slips *= shapely.distance(cuts, shapely.points(ends[[0, -1]])) > 1e-3
        self.line([ends[0] + slips[0] * along, ends[-1] + slips[1] * along], layer)

    def door(self, hole, style):
        layer = self._layers["door"]
        if style == "line":
            self.line(hole.line.coords, layer)
            return
        start, end = complex(*hole.start), complex(*hole.end)
        out = (end - start) / abs(end - start) * (1j if hole.opens_left else -1j)
        face = out * hole.depth / 2 * (hole.depth > 0.05)
        middle = (start + end) / 2
        leaves = [(start, end)] if abs(end - start) < 1.3 else [(start, middle), (end, middle)]
        for hinge, tip in leaves:
            self._leaf(hinge + face, tip - hinge, out * abs(tip - hinge), style, layer)

    def _leaf(self, hinge, shut, opened, style, layer):
        def xy(z):
            return z.real, z.imag

        keys, left = {"layer": layer}, (opened / shut).imag > 0
        angle = math.degrees(np.angle(shut))
        if style == "block":
            if "Door_Single" not in self.document.blocks:
                block = self.document.blocks.new("Door_Single")
                block.add_lwpolyline([(0, 0), (0, 1), (0.04, 1), (0.04, 0)], close=True)
                block.add_arc((0, 0), 1, 0, 90)
            size = abs(shut)
            keys |= {"xscale": size, "yscale": size if left else -size, "rotation": angle}
            self.space.add_blockref("Door_Single", xy(hinge), dxfattribs=keys)
        elif style == "swing":
            self.line([xy(hinge), xy(hinge + opened)], layer)
            first = angle if left else angle - 90
            self.space.add_arc(xy(hinge), abs(shut), first, first + 90, dxfattribs=keys)
        elif style == "exploded":
            turns = (shut / opened) ** np.linspace(0, 1, 9)
            for ends in self._random.permutation(list(pairwise([hinge, *hinge + opened * turns]))):
                self.line([xy(end) for end in self._random.permutation(ends)], layer)
        else:
            bulge = math.tan(math.pi / 8) * (-1 if left else 1) * (style == "bulge")
            points = [(*xy(hinge), 0), (*xy(hinge + opened), bulge), (*xy(hinge + shut), 0)]
            self.space.add_lwpolyline(points, format="xyb", dxfattribs=keys)
