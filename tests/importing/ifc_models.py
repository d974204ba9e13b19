"""Small IFC models, described in metres and written in any schema, unit and position."""

import math
from itertools import pairwise

import numpy as np
import shapely
from shapely import affinity, box

from tests.needs import need_module

ifcopenshell = need_module("ifcopenshell")
run = need_module("ifcopenshell.api").run

METRES = {"m": 1.0, "mm": 0.001, "ft": 0.3048}
WALL = 0.2
STOREY = 3.0


class Model:
    """An IFC model to add elements to.

    Its site is mirrored in x with `mirror`, then turned by `turn` degrees and moved by `shift`.
    """

    def __init__(self, schema="IFC4", unit="m", turn=0.0, mirror=False, shift=(0.0, 0.0, 0.0)):
        self.file = f = run("project.create_file", version=schema)
        self.scale, self.turn, self.mirror, self.shift = 1 / METRES[unit], turn, mirror, shift
        if schema == "IFC2X3":
            person, firm = run("owner.add_person", f), run("owner.add_organisation", f)
            run("owner.add_person_and_organisation", f, person=person, organisation=firm)
            run("owner.add_application", f)
        project = run("root.create_entity", f, ifc_class="IfcProject", name="Test")
        if unit == "ft":
            length = run("unit.add_conversion_based_unit", f, name="foot")
        else:
            prefix = "MILLI" if unit == "mm" else None
            length = run("unit.add_si_unit", f, unit_type="LENGTHUNIT", prefix=prefix)
        run("unit.assign_unit", f, units=[length])
        self.body = run(
            "context.add_context",
            f,
            context_type="Model",
            context_identifier="Body",
            target_view="MODEL_VIEW",
            parent=run("context.add_context", f, context_type="Model"),
        )
        east = (math.cos(math.radians(turn)), math.sin(math.radians(turn)), 0.0)
        self._up = f.createIfcDirection((0.0, 0.0, 1.0))
        axes = f.createIfcAxis2Placement3D(self._point(shift), self._up, f.createIfcDirection(east))
        self._site = f.createIfcLocalPlacement(None, axes)
        self.site, self.building = self.add("IfcSite", "Site"), self.add("IfcBuilding", "Building")
        self.group(project, [self.site])
        self.group(self.site, [self.building])

    def placed(self, shape):
        """A shape in the description's coordinates, moved to where the import should find it."""
        shape = affinity.scale(shape, -1 if self.mirror else 1, origin=(0, 0))
        return affinity.translate(affinity.rotate(shape, self.turn, (0, 0)), *self.shift[:2])

    def at(self, x, y):
        return self.placed(shapely.Point(x, y))

    def save(self, path):
        self.file.write(str(path))
        return path

    def _point(self, position):
        return self.file.createIfcCartesianPoint([float(each * self.scale) for each in position])

    def _axes(self, z=0.0):
        return self.file.createIfcAxis2Placement3D(self._point((0, 0, z)))

    def _ring(self, ring):
        points = [self._point((-x if self.mirror else x, y)) for x, y in ring.coords[:-1]]
        return self.file.createIfcPolyline([*points, points[0]])

    def _prism(self, area, bottom, top):
        f, outer = self.file, self._ring(area.exterior)
        if holes := [self._ring(ring) for ring in area.interiors]:
            profile = f.createIfcArbitraryProfileDefWithVoids("AREA", None, outer, holes)
        else:
            profile = f.createIfcArbitraryClosedProfileDef("AREA", None, outer)
        depth = float(top - bottom) * self.scale
        return f.createIfcExtrudedAreaSolid(profile, self._axes(bottom), self._up, depth)

    def _shape(self, element, kind, items):
        shape = self.file.createIfcShapeRepresentation(self.body, "Body", kind, items)
        element.Representation = self.file.createIfcProductDefinitionShape(None, None, [shape])

    def add(self, kind, name, *prisms, z=0.0, **attributes):
        """Each prism is an area, its bottom and its top."""
        element = run("root.create_entity", self.file, ifc_class=kind, name=name)
        element.ObjectPlacement = self.file.createIfcLocalPlacement(self._site, self._axes(z))
        if prisms:
            self._shape(element, "SweptSolid", [self._prism(*each) for each in prisms])
        for key, value in attributes.items():
            setattr(element, key, value)
        return element

    def slope(self, kind, name, west, south, east, north, bottom, top, thickness=0.1):
        """A slab whose top rises to the east."""
        f, sign = self.file, -1 if self.mirror else 1
        upper = [
            (west, south, bottom),
            (east, south, top),
            (east, north, top),
            (west, north, bottom),
        ]
        points = [self._point((sign * x, y, z - d)) for d in (0, thickness) for x, y, z in upper]
        loops = [(0, 1, 2, 3), (7, 6, 5, 4), (0, 4, 5, 1), (1, 5, 6, 2), (2, 6, 7, 3), (3, 7, 4, 0)]
        loops = [f.createIfcPolyLoop([points[i] for i in loop[::sign]]) for loop in loops]
        faces = [f.createIfcFace([f.createIfcFaceOuterBound(loop, True)]) for loop in loops]
        element = self.add(kind, name)
        self._shape(element, "Brep", [f.createIfcFacetedBrep(f.createIfcClosedShell(faces))])
        return element

    def _relate(self, kind, *members):
        self.file.create_entity(
            kind, ifcopenshell.guid.new(), self.site.OwnerHistory, None, None, *members
        )

    def group(self, whole, pieces):
        self._relate("IfcRelAggregates", whole, pieces)

    def storey(self, name, z):
        storey = self.add("IfcBuildingStorey", name, z=z, Elevation=z * self.scale)
        self.group(self.building, [storey])

    def space(self, name, area, z=0.0, height=2.7):
        return self.add("IfcSpace", name, (area, z, z + height))

    def slab(self, area, z=0.0, kind="FLOOR"):
        return self.add("IfcSlab", "Slab", (area, z - 0.2, z), PredefinedType=kind)

    def wall(self, area, z=0.0, height=2.8):
        return self.add("IfcWall", "Wall", (area, z, z + height))

    def shell(self, west, south, east, north, z=0.0):
        """Add four walls round a rectangle, and return them by compass side."""
        return {
            "south": self.wall(box(west - WALL, south - WALL, east + WALL, south), z),
            "north": self.wall(box(west - WALL, north, east + WALL, north + WALL), z),
            "west": self.wall(box(west - WALL, south, west, north), z),
            "east": self.wall(box(east, south, east + WALL, north), z),
        }

    def opening(self, wall, area, z=0.0, height=2.1, name="Opening"):
        opening = self.add("IfcOpeningElement", name, (area, z, z + height))
        self._relate("IfcRelVoidsElement", wall, opening)
        return opening

    def window(self, wall, area, z=0.0, height=2.1, kind="IfcWindow", name="Window"):
        window = self.add(kind, name, (area, z, z + height))
        self._relate("IfcRelFillsElement", self.opening(wall, area, z, height), window)

    def door(self, name, wall, x, y, along="x", width=1.0, z=0.0, lining=None, frame=None):
        """Add a door centred on (x, y).

        `lining` is stated as a property, and `frame` is modelled.
        """

        def piece(start, end, depth):
            area = box(x + start, y - depth / 2, x + end, y + depth / 2)
            return area if along == "x" else affinity.rotate(area, 90, (x, y))

        half, jamb = width / 2, frame or 0
        areas = [piece(jamb - half, half - jamb, 0.04)]
        if frame:
            areas += [piece(-half, frame - half, 0.15), piece(half - frame, half, 0.15)]
        prisms = [(area, z, z + 2.1) for area in areas]
        door = self.add("IfcDoor", name, *prisms, OverallWidth=width * self.scale)
        if wall:  # deeper than it is wide, as some programs make it
            self._relate("IfcRelFillsElement", self.opening(wall, piece(-half, half, 1.4), z), door)
        if lining:
            facts = self.file.createIfcDoorLiningProperties(
                ifcopenshell.guid.new(),
                LiningDepth=0.1 * self.scale,
                LiningThickness=lining * self.scale,
            )
            kind = "IfcDoorStyle" if self.file.schema == "IFC2X3" else "IfcDoorType"
            typed = self.file.create_entity(kind, ifcopenshell.guid.new(), HasPropertySets=[facts])
            self._relate("IfcRelDefinesByType", [door], typed)
        return door

    def properties(self, element, name, **values):
        pset = run("pset.add_pset", self.file, product=element, name=name)
        run("pset.edit_pset", self.file, pset=pset, properties=values)


def straight(x, y, heading, count, width=1.2, going=0.28):
    """The treads of a flight whose first riser has its middle at (x, y)."""
    treads = [
        box(x + i * going, y - width / 2, x + (i + 1) * going, y + width / 2) for i in range(count)
    ]
    return [affinity.rotate(tread, heading, (x, y)) for tread in treads]


def fan(x, y, angles, inner, outer):
    """The treads of a winding flight round (x, y), between successive angles and two radii."""

    def point(radius, angle):
        return x + radius * math.cos(math.radians(angle)), y + radius * math.sin(
            math.radians(angle)
        )

    return [
        shapely.Polygon(
            [point(inner, a), *(point(outer, c) for c in np.linspace(a, b, 4)), point(inner, b)]
        )
        for a, b in pairwise(angles)
    ]


def steps(treads, bottom=0.0, top=STOREY, thickness=0.2):
    """Prisms for treads that rise evenly, the last of which is one riser below `top`."""
    heights = np.linspace(bottom, top, len(treads) + 2)[1:-1]
    return [(tread, z - thickness, z) for tread, z in zip(treads, heights, strict=True)]


def two_rooms(model, spaces=True, slabs=True, **door):
    """An office of 4 × 6 m and a hall of 5.8 × 6 m, with a door between them and one out."""
    model.storey("Ground", 0)
    walls = model.shell(0, 0, 10, 6) | {"inner": model.wall(box(4, 0, 4.2, 6))}
    if slabs:
        model.slab(box(-WALL, -WALL, 10 + WALL, 6 + WALL))
    if spaces:
        model.space("Office", box(0, 0, 4, 6))
        model.space("Hall", box(4.2, 0, 10, 6))
    model.door("Office door", walls["inner"], 4.1, 2, "y", **({"lining": 0.06} | door))
    model.door("Front door", walls["south"], 8, -0.1, width=1.3, lining=0.05)
    return walls


def two_storeys(model, well, spaces=True, slabs=True):
    """Two halls of 12 × 8 m, above one another. The upper space covers the stair's well."""
    walls = []
    for name, z in (("Upper", STOREY), ("Ground", 0.0)):
        model.storey(name, z)
        walls.insert(0, model.shell(0, 0, 12, 8, z))
        if slabs:
            slab = box(-WALL, -WALL, 12 + WALL, 8 + WALL)
            model.slab(slab - well if z else slab, z)
        if spaces:
            model.space(f"{name} hall", box(0, 0, 12, 8), z)
    model.door("Front door", walls[0]["south"], 10, -0.1, width=1.3, lining=0.05)
    return walls
