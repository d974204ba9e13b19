"""Warns of things that a drawing holds and that the imported floor leaves out."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import shapely
from shapely import Geometry, LineString, Point, Polygon

from gpucrowd.importing.drawings.doorways import Doorways
from gpucrowd.importing.drawings.enclosure import Enclosure
from gpucrowd.importing.drawings.layers import Layers
from gpucrowd.importing.drawings.remarks import Remarks
from gpucrowd.importing.drawings.rooms import OUTSIDE
from gpucrowd.importing.drawings.sheet import Sheet
from gpucrowd.importing.drawings.walls import Span, grow, wall_ends
from gpucrowd.scene import areas
from gpucrowd.scene.boundary import segments
from gpucrowd.scene.cad.layers import SHORTEST_WALL, role_of, speaks_of_walls
from gpucrowd.scene.messages import counted

ADVICE = "If they are walls, import again with --walls for each layer of walls; if not, --skip"
MAX_WARNINGS = 6  # of one cause


def warn_of_unused_layers(
    sheet: Sheet,
    layers: Layers,
    solid: Geometry,
    floor: Geometry,
    doorways: Doorways,
    remarks: Remarks,
) -> None:
    """Warns of unused layers that may hold walls.

    Their lines either cross the floor, or enclose the space that an exit leads to.
    """
    open_floor = (floor - shapely.union_all([*doorways.passages, Polygon()])).buffer(-0.15)
    shapely.prepare([open_floor, solid])
    left_out: dict[str, list[Geometry]] = defaultdict(list)
    for primitive in sheet.primitives[None]:
        left_out[primitive.layer] += [
            primitive.shape,
            *shapely.boundary(areas.polygons(primitive.shape)),
        ]
    for layer, shapes in sorted(left_out.items()):
        name = layers.spelt(layer)
        is_named = role_of(name) in ("wall", "column", "window")
        if layer in layers.chosen | set(layers.role) or not (
            is_named or speaks_of_walls(name) or layers.is_unidentified(layer)
        ):
            continue
        pieces = segments(shapes)
        lines = shapely.linestrings(pieces)
        lengths = shapely.length(lines) * shapely.intersects(open_floor, shapely.centroid(lines))
        lengths *= is_named | (lengths > SHORTEST_WALL)
        unused = f"{layers.named([layer])} is not used"
        if lengths.any():
            text = (
                f"{unused}, and people walk through {lengths.sum():,.1f} m of its lines. {ADVICE}"
            )
            remarks.warn("walls", text, lines[np.argmax(lengths)].centroid)
        elif shapely.dwithin(solid, shapely.points(pieces), 0.15).any():
            clear = lines[~shapely.dwithin(solid, shapely.centroid(lines), 0.3)]
            walled = [e.shape for e in doorways.exits if _is_walled_in(e.shape, floor, clear)]
            if walled:
                text = f"{unused}, and its lines enclose what this exit leads to. {ADVICE}"
                remarks.warn("walls", text, walled[0].centroid)


def _is_walled_in(exit: Geometry, floor: Geometry, lines: np.ndarray) -> bool:
    """Whether someone who leaves by an exit meets the lines straight on, to the left and right."""
    if not isinstance(exit, LineString):
        return False
    span = Span(*shapely.get_coordinates(exit)[[0, -1]])
    middle, (along, left) = np.array(span.middle.coords[0]), span.axes
    out = -left if floor.intersects(Point(middle + 0.02 * left)) else left
    rays = [
        LineString([middle + out, middle + 100 * way])
        for way in (out, out / 20 + along, out / 20 - along)
    ]
    return all(shapely.intersects(lines, ray).any() for ray in rays)


def warn_of_unread_entities(sheet: Sheet, layers: Layers, remarks: Remarks) -> None:
    """Warns of entities on the layers of walls that could not be read."""
    unread: dict[tuple[str, str], list[Point]] = defaultdict(list)
    for primitive in sheet.unread:
        if layers.role.get(primitive.layer) in ("wall", "column", "window", "floor"):
            unread[primitive.layer, primitive.kind_in_words].append(primitive.place)
    for (layer, kind), places in sorted(unread.items()):
        text = f"skipped {counted(len(places), kind)} on {layers.named([layer])}, so walls may be"
        remarks.warn(
            "walls", f"{text} missing; bind external references, and export a 2D plan", places[0]
        )


def warn_of_strays(
    enclosure: Enclosure, doors: Sequence[Point], floor: Geometry, remarks: Remarks
) -> None:
    """Warns of doors that stand in no wall, and of walls that enclose no floor."""
    if doors := [point for point in doors if floor.distance(point) < 15]:
        text = f"no wall is drawn at {counted(len(doors), 'door')}, such as this one"
        remarks.warn("walls", f"{text}, so people walk past them; is a layer missing?", doors[0])
    if enclosure.outline is not None:
        return
    known = [enclosure.rooms.spaces[k] for k in enclosure.outdoors - {OUTSIDE}]
    known.append(grow(enclosure.solid, -0.5))  # a mass, such as a stage, is no wall
    astray = enclosure.solid - grow(shapely.union_all([floor, *known, *enclosure.left_out]), 1.5)
    for part in sorted(areas.polygons(astray), key=lambda part: -part.length)[:MAX_WARNINGS]:
        if areas.diameter(part) > 3:
            text = "these walls enclose no floor. If they should, close them in the drawing"
            remarks.warn("walls", text, part.point_on_surface())


def warn_of_several_plans(floor: Geometry, remarks: Remarks) -> None:
    parts = sorted(areas.polygons(floor.buffer(1, quad_segs=2)), key=lambda part: -part.area)
    if len(parts) > 1 and parts[1].area > 0.25 * parts[0].area:
        box = ",".join(f"{each:.0f}" for each in parts[0].buffer(1).bounds)
        text = (
            "separate plans lie side by side, and all are taken to be at ground level. If they "
            f"are storeys, import one at a time, as with --region {box}"
        )
        remarks.warn("floor", text, parts[1].point_on_surface())


def warn_of_open_walls(enclosure: Enclosure, remarks: Remarks) -> None:
    ends = [Point(end.start) for end in wall_ends(enclosure.solid)]
    text = "the walls cannot be closed round any room. Close them in the drawing, or give --floor"
    for point in ends[:MAX_WARNINGS] or [enclosure.solid.point_on_surface()]:
        remarks.warn("walls", text, point)
