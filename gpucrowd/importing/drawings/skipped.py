"""Doubts about what a drawing holds and the floor does not show."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import shapely
from shapely import Geometry, Point, Polygon

from gpucrowd.importing.drawings.enclosure import Enclosure
from gpucrowd.importing.drawings.layers import Layers
from gpucrowd.importing.drawings.remarks import Remarks
from gpucrowd.importing.drawings.rooms import OUTSIDE
from gpucrowd.importing.drawings.sheet import Sheet
from gpucrowd.importing.drawings.walls import grow, wall_ends
from gpucrowd.scene import areas
from gpucrowd.scene.boundary import segments
from gpucrowd.scene.layers import is_annotation, role_of
from gpucrowd.scene.messages import counted, plain

MOST = 6  # doubts of one cause


def doubt_unused(
    sheet: Sheet, layers: Layers, floor: Geometry, passages: Sequence[Geometry], remarks: Remarks
) -> None:
    """Layers with lines across the floor that are named like walls, or that start from a wall."""
    open_floor, walls = (
        (floor - shapely.union_all([*passages, Polygon()])).buffer(-0.15),
        floor.boundary,
    )
    shapely.prepare([open_floor, walls])
    left_out: dict[str, list[Geometry]] = defaultdict(list)
    for figure in sheet.figures[None]:
        left_out[figure.layer] += [figure.shape, *shapely.boundary(areas.polygons(figure.shape))]
    for layer, shapes in sorted(left_out.items()):
        role = role_of(layers.spelt(layer))
        if layer in layers.skipped or is_annotation(layers.spelt(layer)):
            continue
        pieces = segments(shapes)
        lines = shapely.linestrings(pieces)
        suspect = shapely.intersects(open_floor, shapely.centroid(lines))
        if role is None:
            attached = shapely.dwithin(walls, shapely.points(pieces), 0.15).any(axis=1)
            suspect &= attached & (shapely.length(lines) > 1.5)
        if suspect.any() and role in (None, "wall", "column", "window"):
            lengths = shapely.length(lines) * suspect
            text = (
                f"{layers.named([layer])} is not used, and has {lengths.sum():,.1f} m of lines on "
                "the floor, which people walk through. If they are walls, import again with "
                "--walls for each layer of walls; if not, with --skip"
            )
            remarks.doubt("walls", text, lines[np.argmax(lengths)].centroid)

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
    if doors := [point for point in doors if floor.distance(point) < 0.5]:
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
