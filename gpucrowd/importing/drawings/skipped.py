"""Doubts about what a drawing holds and the import has not used."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import shapely
from shapely import Geometry, Point

from gpucrowd.importing.drawings.layers import Layers
from gpucrowd.importing.drawings.sheet import Sheet
from gpucrowd.scene import areas
from gpucrowd.scene.boundary import segments
from gpucrowd.scene.layers import is_annotation, role_of
from gpucrowd.scene.messages import counted, plain


def skipped_walls(sheet: Sheet, layers: Layers, floor: Geometry) -> Iterator[tuple[str, Point]]:
    """Layers with lines across the floor that are named like walls, or that start from a wall."""
    open_floor, walls = floor.buffer(-0.15), floor.boundary
    shapely.prepare([open_floor, walls])
    left_out: dict[str, list[Geometry]] = defaultdict(list)
    for figure in sheet.figures[None]:
        left_out[figure.layer] += [figure.shape, *shapely.boundary(areas.polygons(figure.shape))]
    for layer, shapes in sorted(left_out.items()):
        role = role_of(layer)
        if layer in layers.skipped or is_annotation(layer):
            continue
        if role not in (None, "wall", "column", "window"):
            continue
        pieces = segments(shapes)
        lines = shapely.linestrings(pieces)
        suspect = shapely.intersects(open_floor, shapely.centroid(lines))
        if role is None:
            attached = shapely.dwithin(walls, shapely.points(pieces), 0.15).any(axis=1)
            suspect &= attached & (shapely.length(lines) > 1.5)
        if suspect.any():
            lengths = shapely.length(lines) * suspect
            text = (
                f"{layers.named([layer])} is not used, and has {lengths.sum():,.1f} m of lines on "
                "the floor, which people walk through. If they are walls, import again with "
                "--walls for each wall layer; if not, with --skip"
            )
            yield text, lines[np.argmax(lengths)].centroid

    unread: dict[tuple[str, str], list[Point]] = defaultdict(list)
    for figure in sheet.unread:
        if layers.role.get(figure.layer) in ("wall", "column", "window", "floor"):
            unread[figure.layer, figure.kind].append(figure.place)
    for (layer, kind), places in sorted(unread.items()):
        what = "empty block or external reference" if kind == "INSERT" else plain(kind)
        text = f"skipped {counted(len(places), what)} on {layers.named([layer])}"
        yield f"{text}, so walls may be missing; bind and explode them in the drawing", places[0]
