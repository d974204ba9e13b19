"""A drawing's figures in metres, sorted by what they stand for."""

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
from gpucrowd.importing.drawings.symbols import Symbol, swings_in
from gpucrowd.importing.options import Region
from gpucrowd.limits import MAX_EXTENT, check_limit
from gpucrowd.scene import areas
from gpucrowd.scene.cad import CadFile, Figure
from gpucrowd.scene.door_symbols import without_doors
from gpucrowd.scene.entities import CURVES
from gpucrowd.scene.layers import LayerRole, role_of
from gpucrowd.scene.messages import Where

MAX_POINTS = 200_000  # of the walls, doors and windows
LARGEST_BLOCK = 8.0  # m; of a door or a window. A larger one is a part of the plan
Blocks = tuple[tuple[str, int], ...]
_GLASS = re.compile("glass|glaz|curtain", re.IGNORECASE)
_OPENINGS: tuple[LayerRole, ...] = ("door", "window", "opening")
_HAS_NO_SIZE = CURVES - {"POLYLINE"}  # if it is not read. A POLYLINE may be a mesh


class Sheet:
    """`figures[None]` has what is left out, and `unread` what could not be read on a used layer."""

    def __init__(
        self, cad: CadFile, layers: Layers, scale: float, region: Region | None, remarks: Remarks
    ) -> None:
        where = remarks.where
        self.figures: dict[LayerRole | None, list[Figure]] = defaultdict(list)
        self.unread: list[Figure] = []
        self._layers = layers
        unused = [layer for layer in layers.present if layer not in layers.role]
        if sum(cad.layers[layer] for layer in unused) > MAX_POINTS:
            where.note(
                "the layers that are not used are too large to be drawn, or searched for walls"
            )
            unused = []
        figures = cad.figures([*layers.role, *unused], scale, where)
        self._blocks = _door_and_window_blocks(figures)
        for figure in figures:
            if region and not shapely.box(*region).intersects(figure.shape or figure.place):
                continue
            role = self._role(figure)
            if figure.shape is None:
                if role and figure.place and figure.kind not in _HAS_NO_SIZE:
                    self.unread.append(figure)
            elif not figure.text and figure.shape.geom_type != "Point":
                self.figures[role].append(figure)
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
        self._take_swings(self.figures["wall"])
        if not self.shapes("door", "opening"):
            unknown = [each for each in self.figures[None] if layers.says_nothing(each.layer)]
            self.figures[None] = [e for e in self.figures[None] if not layers.says_nothing(e.layer)]
            if found := self._take_swings(unknown):
                remarks.guess(f"doors are the swings on {layers.named(found)}", "--doors LAYER")
            self.figures[None] += unknown
        self._drop_casements()

    def shapes(self, *roles: LayerRole | None) -> list[Geometry]:
        return [figure.shape for role in roles for figure in self.figures[role]]

    def symbols(self) -> list[Symbol]:
        """A layer that was given for doors, and is not named so, may hold the windows too."""
        doors = self.figures["door"]
        swung = {f.layer for f in doors if any(map(swings_in, areas.lines(f.shape)))}
        mixed = {layer for layer in swung if role_of(self._layers.spelt(layer)) != "door"}
        symbols = []
        for figure in (*doors, *self.figures["opening"]):
            role, block = self._blocks.get(figure.blocks, (None, None))
            on_door_layer = (
                self._layers.role.get(figure.layer) != "opening" and figure.layer not in mixed
            )
            is_sure = role == "door" or (on_door_layer and bool(self.figures["window"]))
            symbols.append(Symbol(figure.shape, is_sure or on_door_layer, is_sure, block))
        return symbols

    def _role(self, figure: Figure) -> LayerRole | None:
        """A block that is named as a door or a window is one, on any layer that could hold it."""
        role, block = self._layers.role.get(figure.layer), self._blocks.get(figure.blocks)
        if role is None and not self._layers.says_nothing(figure.layer):
            return None
        if block is None or role not in (None, "wall", *_OPENINGS):
            return role
        is_glass_door = role == "door" and any(_GLASS.search(name) for name, _ in figure.blocks)
        return role if is_glass_door else block[0]

    def _take_swings(self, figures: list[Figure]) -> list[str]:
        """Moves each door's arc and leaf from some figures to the doors, and gives their layers."""
        lines = [k for k, figure in enumerate(figures) if isinstance(figure.shape, LineString)]
        rest, doors = without_doors([figures[k].shape for k in lines], [False] * len(lines))
        for k, pieces in zip(lines, rest, strict=True):
            figures[k] = replace(figures[k], shape=shapely.MultiLineString(pieces))
        for door in doors:
            leaves = itertools.compress(door.spokes, door.leaves)
            drawn = shapely.MultiLineString([LineString(door.swing.arc), *leaves])
            self.figures["door"].append(Figure("door", "ARC", drawn))
        return sorted({figures[lines[door.curve]].layer for door in doors})

    def _drop_casements(self) -> None:
        """The swing of a window, and its open leaf, are no obstacle."""
        figures = self.figures["window"]
        swings = [s for f in figures for line in areas.lines(f.shape) for s in swings_in(line)]
        sectors = shapely.STRtree([s.sector.buffer(0.06) for s in swings if s.sweep < 110])
        swept = set(sectors.query(np.array(self.shapes("window"), object), "within")[0])
        frames = [f.shape for number, f in enumerate(figures) if number not in swept]
        walls = shapely.STRtree([*frames, *self.shapes("wall")])
        for number in sorted(swept, reverse=True):
            ends = shapely.points(shapely.get_coordinates(figures[number].shape))
            if len(set(walls.query(ends, "dwithin", 0.15)[0])) < len(ends):
                self.figures[None].append(figures.pop(number))


def _door_and_window_blocks(figures: Sequence[Figure]) -> dict[Blocks, tuple[LayerRole, int]]:
    """For each nest of blocks, the innermost that is named and sized like one, if any is."""
    found: dict[Blocks, tuple[LayerRole, int]] = {}
    members: dict[int, list[Geometry]] = defaultdict(list)
    for figure in figures:
        named = ((role_of(name), number) for name, number in reversed(figure.blocks))
        role, number = next((each for each in named if each[0]), (None, 0))
        if role in ("door", "window") and figure.shape is not None:
            found[figure.blocks] = role, number
            members[number].append(figure.shape)
    sizes = {
        number: np.ptp(shapely.total_bounds(shapes).reshape(2, 2), axis=0).max()
        for number, shapes in members.items()
    }
    return {nest: block for nest, block in found.items() if sizes[block[1]] <= LARGEST_BLOCK}


def _check_extent(points: np.ndarray, where: Where) -> None:
    if (extent := np.ptp(points, axis=0).max()) > MAX_EXTENT:
        furthest = points[np.abs(points - np.median(points, axis=0)).max(axis=1).argmax()]
        raise where.error(
            f"its walls are {extent:,.0f} m across, and the limit is {MAX_EXTENT:,}; if the line "
            f"{where.near(Point(furthest))} is astray, give --region, and otherwise --units"
        )


def _unread_hint(unread: Sequence[Figure]) -> str:
    kinds = sorted({figure.kind for figure in unread})
    if "INSERT" in kinds:
        return "; bind its external references before you export it"
    return f"; {', '.join(kinds)} cannot be read, so export a 2D plan" if kinds else ""
