"""Doubts about what a drawing holds and the floor does not show."""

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
from gpucrowd.scene.layers import role_of, speaks_of_walls
from gpucrowd.scene.messages import counted, plain

ADVICE = "If they are walls, import again with --walls for each layer of walls; if not, --skip"
SHORTEST_WALL = 1.5  # m; on a layer whose name does not say that it holds any
MOST = 6  # doubts of one cause


def doubt_unused(
    sheet: Sheet,
    layers: Layers,
    solid: Geometry,
    floor: Geometry,
    doorways: Doorways,
    remarks: Remarks,
) -> None:
    """Layers that may hold walls, with lines across the floor or round what lies past an exit."""
    open_floor = (floor - shapely.union_all([*doorways.passages, Polygon()])).buffer(-0.15)
    shapely.prepare([open_floor, solid])
    left_out: dict[str, list[Geometry]] = defaultdict(list)
    for figure in sheet.figures[None]:
        left_out[figure.layer] += [figure.shape, *shapely.boundary(areas.polygons(figure.shape))]
    for layer, shapes in sorted(left_out.items()):
        name = layers.spelt(layer)
        is_named = role_of(name) in ("wall", "column", "window")
        if layer in layers.chosen | set(layers.role) or not (
            is_named or speaks_of_walls(name) or layers.says_nothing(layer)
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
            remarks.doubt("walls", text, lines[np.argmax(lengths)].centroid)
        elif shapely.dwithin(solid, shapely.points(pieces), 0.15).any():
            clear = lines[~shapely.dwithin(solid, shapely.centroid(lines), 0.3)]
            walled = [e.shape for e in doorways.exits if _is_walled_in(e.shape, floor, clear)]
            if walled:
                text = f"{unused}, and its lines enclose what this exit leads to. {ADVICE}"
                remarks.doubt("walls", text, walled[0].centroid)


def _is_walled_in(exit: Geometry, floor: Geometry, lines: np.ndarray) -> bool:
    """Whether one meets the lines on leaving by an exit: straight on, to the left and right."""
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


def doubt_unread(sheet: Sheet, layers: Layers, remarks: Remarks) -> None:
    unread: dict[tuple[str, str], list[Point]] = defaultdict(list)
    for figure in sheet.unread:
        if layers.role.get(figure.layer) in ("wall", "column", "window", "floor"):
            unread[figure.layer, figure.kind].append(figure.place)
    for (layer, kind), places in sorted(unread.items()):
        what = "empty block" if kind == "INSERT" else plain(kind)
        text = f"skipped {counted(len(places), what)} on {layers.named([layer])}, so walls may be"
        remarks.doubt(
            "walls", f"{text} missing; bind external references, and export a 2D plan", places[0]
        )


def doubt_strays(
    enclosure: Enclosure, doors: Sequence[Point], floor: Geometry, remarks: Remarks
) -> None:
    """Doors that stand in no wall, and walls that stand round no floor."""
    if doors := [point for point in doors if floor.distance(point) < 15]:
        text = f"no wall is drawn at {counted(len(doors), 'door')}, such as this one"
        remarks.doubt("walls", f"{text}, so people walk past them; is a layer missing?", doors[0])
    if enclosure.outline is not None:
        return
    known = [enclosure.rooms.spaces[k] for k in enclosure.outdoors - {OUTSIDE}]
    known.append(grow(enclosure.solid, -0.5))  # a mass, such as a stage, is no wall
    astray = enclosure.solid - grow(shapely.union_all([floor, *known, *enclosure.left_out]), 1.5)
    for part in sorted(areas.polygons(astray), key=lambda part: -part.length)[:MOST]:
        if 2 * shapely.minimum_bounding_radius(part) > 3:
            text = "these walls enclose no floor. If they should, close them in the drawing"
            remarks.doubt("walls", text, part.point_on_surface())


def doubt_several_plans(floor: Geometry, remarks: Remarks) -> None:
    parts = sorted(areas.polygons(floor.buffer(1, quad_segs=2)), key=lambda part: -part.area)
    if len(parts) > 1 and parts[1].area > 0.25 * parts[0].area:
        box = ",".join(f"{each:.0f}" for each in parts[0].buffer(1).bounds)
        text = (
            "separate plans lie side by side, and all are taken to be at ground level. If they "
            f"are storeys, import one at a time, as with --region {box}"
        )
        remarks.doubt("floor", text, parts[1].point_on_surface())


def doubt_open_walls(enclosure: Enclosure, remarks: Remarks) -> None:
    ends = [Point(end.start) for end in wall_ends(enclosure.solid)]
    text = "the walls cannot be closed round any room. Close them in the drawing, or give --floor"
    for point in ends[:MOST] or [enclosure.solid.point_on_surface()]:
        remarks.doubt("walls", text, point)
