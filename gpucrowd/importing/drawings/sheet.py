"""A drawing's primitives in metres, sorted by what they stand for."""

import itertools
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely
from shapely import Geometry, LineString, Point

from gpucrowd.importing.drawings.layers import Layers
from gpucrowd.importing.drawings.remarks import Remarks
from gpucrowd.importing.drawings.symbols import OpeningSymbol, swings_in
from gpucrowd.importing.options import Region
from gpucrowd.limits import MAX_EXTENT, check_limit
from gpucrowd.scene import areas
from gpucrowd.scene.cad.door_symbols import without_doors
from gpucrowd.scene.cad.entities import CURVES
from gpucrowd.scene.cad.file import CadFile, Primitive
from gpucrowd.scene.cad.layers import LayerRole, role_of
from gpucrowd.scene.messages import Where

MAX_POINTS = 200_000  # of the walls, doors and windows
LARGEST_BLOCK = 8.0  # m; a larger block is no door or window, whatever its name
Blocks = tuple[tuple[str, int], ...]
_GLASS = re.compile("glass|glaz|curtain", re.IGNORECASE)
_OPENINGS: tuple[LayerRole, ...] = ("door", "window", "opening")
# A curve of these types is unread only if it has no length. An unread POLYLINE may be a mesh.
_HAS_NO_SIZE = CURVES - {"POLYLINE"}


class Sheet:
    """The content of a drawing, by role.

    `primitives` holds the primitives of each role, and under None those that are left out. `unread`
    holds the entities on used layers that could not be read.
    """

    def __init__(
        self, cad: CadFile, layers: Layers, scale: float, region: Region | None, remarks: Remarks
    ) -> None:
        where = remarks.where
        self.primitives: dict[LayerRole | None, list[Primitive]] = defaultdict(list)
        self.unread: list[Primitive] = []
        self._layers = layers
        unused = [layer for layer in layers.present if layer not in layers.role]
        if sum(cad.layers[layer] for layer in unused) > MAX_POINTS:
            where.note(
                "the layers that are not used are too large to be drawn, or searched for walls"
            )
            unused = []
        primitives = cad.primitives([*layers.role, *unused], scale, where)
        self._blocks = _door_and_window_blocks(primitives)
        for primitive in primitives:
            if region and not shapely.box(*region).intersects(primitive.shape or primitive.place):
                continue
            role = self._role(primitive)
            if primitive.shape is None:
                if role and primitive.place and primitive.kind not in _HAS_NO_SIZE:
                    self.unread.append(primitive)
            elif not primitive.text and primitive.shape.geom_type != "Point":
                self.primitives[role].append(primitive)
        built = self.shapes("wall", "column", "floor", *_OPENINGS)
        if not self.shapes("wall", "floor"):
            raise where.error(
                f"there is no line on {layers.named(layers.of('wall', 'floor'))}"
                + " within the region" * bool(region)
                + _unread_hint(self.unread)
            )
        points = shapely.get_num_coordinates(built).sum()
        check_limit(where.text, points, MAX_POINTS, "points in walls, doors and windows")
        _check_extent(shapely.get_coordinates(self.shapes("wall", "floor")), where)
        self._take_swings(self.primitives["wall"])
        if not self.shapes("door", "opening"):
            unknown = [each for each in self.primitives[None] if layers.is_unidentified(each.layer)]
            self.primitives[None] = [
                e for e in self.primitives[None] if not layers.is_unidentified(e.layer)
            ]
            if found := self._take_swings(unknown):
                remarks.guess(f"doors are the swings on {layers.named(found)}", "--doors LAYER")
            self.primitives[None] += unknown
        self._drop_casements()

    def shapes(self, *roles: LayerRole | None) -> list[Geometry]:
        return [primitive.shape for role in roles for primitive in self.primitives[role]]

    def symbols(self) -> list[OpeningSymbol]:
        """Returns what is drawn for doors and windows, each with how surely it is a door.

        A layer that the user gave for doors, but that is not named so, may hold the windows too.
        """
        doors = self.primitives["door"]
        swung = {f.layer for f in doors if any(map(swings_in, areas.lines(f.shape)))}
        mixed = {layer for layer in swung if role_of(self._layers.spelt(layer)) != "door"}
        symbols = []
        for primitive in (*doors, *self.primitives["opening"]):
            role, block = self._blocks.get(primitive.blocks, (None, None))
            on_door_layer = (
                self._layers.role.get(primitive.layer) != "opening" and primitive.layer not in mixed
            )
            is_sure = role == "door" or (on_door_layer and bool(self.primitives["window"]))
            symbols.append(OpeningSymbol(primitive.shape, is_sure or on_door_layer, is_sure, block))
        return symbols

    def _role(self, primitive: Primitive) -> LayerRole | None:
        """A primitive's role, which is that of its layer unless its block says otherwise.

        A block that is named as a door or a window is one, on any layer that could hold it.
        """
        role, block = self._layers.role.get(primitive.layer), self._blocks.get(primitive.blocks)
        if role is None and not self._layers.is_unidentified(primitive.layer):
            return None
        if block is None or role not in (None, "wall", *_OPENINGS):
            return role
        is_glass_door = role == "door" and any(_GLASS.search(name) for name, _ in primitive.blocks)
        return role if is_glass_door else block[0]

    def _take_swings(self, primitives: list[Primitive]) -> list[str]:
        """Moves the doors' arcs and leaves out of some primitives, and returns their layers."""
        lines = [
            k for k, primitive in enumerate(primitives) if isinstance(primitive.shape, LineString)
        ]
        rest, doors = without_doors([primitives[k].shape for k in lines], [False] * len(lines))
        for k, pieces in zip(lines, rest, strict=True):
            primitives[k] = replace(primitives[k], shape=shapely.MultiLineString(pieces))
        for door in doors:
            leaves = itertools.compress(door.spokes, door.leaves)
            drawn = shapely.MultiLineString([LineString(door.swing.arc), *leaves])
            self.primitives["door"].append(Primitive("door", "ARC", drawn))
        return sorted({primitives[lines[door.curve]].layer for door in doors})

    def _drop_casements(self) -> None:
        """Leaves out the swings and the open leaves of windows, which are no obstacles."""
        primitives = self.primitives["window"]
        swings = [s for f in primitives for line in areas.lines(f.shape) for s in swings_in(line)]
        sectors = shapely.STRtree([s.sector.buffer(0.06) for s in swings if s.sweep_degrees < 110])
        swept = set(sectors.query(np.array(self.shapes("window"), object), "within")[0])
        frames = [f.shape for number, f in enumerate(primitives) if number not in swept]
        walls = shapely.STRtree([*frames, *self.shapes("wall")])
        for number in sorted(swept, reverse=True):
            ends = shapely.points(shapely.get_coordinates(primitives[number].shape))
            if len(set(walls.query(ends, "dwithin", 0.15)[0])) < len(ends):
                self.primitives[None].append(primitives.pop(number))


def _door_and_window_blocks(primitives: Sequence[Primitive]) -> dict[Blocks, tuple[LayerRole, int]]:
    """Maps each chain of nested blocks to the door or window block that it lies in, if any.

    That is the innermost block with a known name, if it is named and sized like one.
    """
    found: dict[Blocks, tuple[LayerRole, int]] = {}
    members: dict[int, list[Geometry]] = defaultdict(list)
    for primitive in primitives:
        named = ((role_of(name), number) for name, number in reversed(primitive.blocks))
        role, number = next((each for each in named if each[0]), (None, 0))
        if role in ("door", "window") and primitive.shape is not None:
            found[primitive.blocks] = role, number
            members[number].append(primitive.shape)
    sizes = {number: areas.box_size(shapes).max() for number, shapes in members.items()}
    return {nest: block for nest, block in found.items() if sizes[block[1]] <= LARGEST_BLOCK}


def _check_extent(points: np.ndarray, where: Where) -> None:
    if (extent := np.ptp(points, axis=0).max()) > MAX_EXTENT:
        furthest = points[np.abs(points - np.median(points, axis=0)).max(axis=1).argmax()]
        raise where.error(
            f"its walls are {extent:,.0f} m across, and the limit is {MAX_EXTENT:,}; if the line "
            f"{where.near(Point(furthest))} is astray, give --region, and otherwise --units"
        )


def _unread_hint(unread: Sequence[Primitive]) -> str:
    kinds = sorted({primitive.kind for primitive in unread})
    if "INSERT" in kinds:
        return "; bind its external references before you export it"
    return f"; {', '.join(kinds)} cannot be read, so export a 2D plan" if kinds else ""
