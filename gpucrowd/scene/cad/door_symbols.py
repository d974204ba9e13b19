"""Tells the symbols of doors from the walls that they are drawn among.

A hinged door is drawn as its *swing*, the arc that its edge sweeps, and mostly with its *leaf*, a
line from the hinge to one end of that arc. A *spoke* is the line from the hinge to a tip of the
swing, whether a leaf is drawn there or not.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely
from shapely import Geometry, LineString, Point, Polygon

from gpucrowd.scene import areas
from gpucrowd.scene.boundary import segments
from gpucrowd.scene.cad.swings import Swing, arcs_in

LEAF_WIDTHS = 0.45, 1.5  # m; the narrowest and the widest
# How far a leaf may lie from its spoke, as a share of the radius. A leaf has a thickness, and may
# hang beside the arc's centre.
LEAF_TOLERANCE = 0.1
THICKEST_LEAF = 0.06  # m
WALL_REACH = 0.3  # m; how far to either side of a doorway its wall may lie


class DoorSymbol(NamedTuple):
    swing: Swing
    curve: int  # the index of the curve that holds the arc
    leaves: list[bool]  # for each of the swing's tips, whether a line runs there from the hinge

    @property
    def spokes(self) -> list[LineString]:
        return [LineString([self.swing.hinge, tip]) for tip in self.swing.tips]

    @property
    def doorways(self) -> list[Polygon]:
        """A strip as deep as a wall round each spoke with no leaf, where a threshold may lie."""
        empty = [spoke for spoke, leaf in zip(self.spokes, self.leaves, strict=True) if not leaf]
        return [spoke.buffer(WALL_REACH, cap_style="square") for spoke in empty]


def find_symbols(curves: Sequence[LineString]) -> list[DoorSymbol]:
    """Finds the arcs of any size among some curves, each with the leaves that are drawn for it."""
    arcs = [(arc, k) for k, curve in enumerate(curves) for arc in arcs_in(curve)]
    if not arcs:
        return []
    pieces = segments(curves)
    tree = shapely.STRtree(shapely.linestrings(pieces))
    symbols = []
    for swing, curve in arcs:
        slack = LEAF_TOLERANCE * swing.radius
        near = pieces[tree.query(Point(swing.hinge), "dwithin", slack)]
        near = np.concatenate([near, near[:, ::-1]])
        misses = [np.linalg.norm(near - [swing.hinge, tip], axis=2) for tip in swing.tips]
        symbols.append(
            DoorSymbol(swing, curve, [(each < slack).all(axis=1).any() for each in misses])
        )
    return symbols


def without_doors(
    curves: Sequence[LineString], named: Sequence[bool]
) -> tuple[list[list[LineString]], list[DoorSymbol]]:
    """Removes the door symbols from curves. Returns what is left of each curve, and the doors.

    `named` says of each curve whether its layer or its block is named as a door.
    """
    tree = shapely.STRtree(curves)
    doors = [
        symbol
        for symbol in find_symbols(curves)
        if LEAF_WIDTHS[0] <= symbol.swing.radius <= LEAF_WIDTHS[1]
        and (any(symbol.leaves) or named[symbol.curve] or _hangs_on_wall(symbol, tree))
    ]
    touched: dict[int, list[DoorSymbol]] = {}
    for door in doors:
        for index in tree.query(
            door.swing.sector, "dwithin", LEAF_TOLERANCE * door.swing.radius
        ).tolist():
            touched.setdefault(index, []).append(door)
    return [_rest(curve, touched.get(k, [])) for k, curve in enumerate(curves)], doors


def _hangs_on_wall(symbol: DoorSymbol, tree: shapely.STRtree) -> bool:
    """Whether an arc with no leaf is a door's swing, and not the rounded corner of a wall.

    A rounded corner goes on at both ends, and has no wall at its centre.
    """

    def meets(point: np.ndarray, reach: float) -> bool:
        return bool((tree.query(Point(point), "dwithin", reach) != symbol.curve).any())

    arc, whole = symbol.swing.arc, tree.geometries[symbol.curve]
    alone = whole.length < 1.01 * LineString(arc).length
    is_free = not (meets(arc[0], 0.02) and meets(arc[-1], 0.02))
    return (
        alone
        and symbol.swing.sweep_degrees > 40
        and is_free
        and meets(symbol.swing.hinge, areas.SNAP)
    )


def _rest(curve: LineString, doors: Sequence[DoorSymbol]) -> list[LineString]:
    """A curve without the doors' arcs and leaves. A short line by a hinge is a jamb, and stays."""
    if not doors:
        return [curve]
    ends = segments(curve)
    pieces = shapely.linestrings(ends)
    gone, close = np.zeros((2, len(pieces)), bool)
    for door in doors:
        radius, arc = door.swing.radius, LineString(door.swing.arc)
        gone |= shapely.covers(arc.buffer(1e-4), pieces)
        for spoke in door.spokes:
            along = shapely.covers(spoke.buffer(LEAF_TOLERANCE * radius), pieces)
            gone |= along & (shapely.length(pieces) > (1 - 2 * LEAF_TOLERANCE) * radius)
            close |= along
    is_edge = curve.length < THICKEST_LEAF
    if (gone | close).all() and (gone.any() or is_edge):  # a leaf drawn as a rectangle
        return []
    if not gone.any():
        return [curve]
    return areas.lines(shapely.line_merge(shapely.multilinestrings(pieces[~gone])))


def shut_doorways(doors: Sequence[DoorSymbol], walls: Sequence[Geometry]) -> list[LineString]:
    """The spokes of the doorways that one of the walls runs across."""
    tree, shut = shapely.STRtree(walls), []
    for door in doors if walls else ():
        # The doorway is where no leaf is drawn, and ends at a jamb.
        gaps = tree.query_nearest(shapely.points(door.swing.tips), None, True, all_matches=False)[1]
        spoke = door.spokes[np.lexsort((gaps, door.leaves))[0]]
        hinge, tip = shapely.get_coordinates(spoke)
        across = (tip - hinge)[::-1] * [1, -1] * WALL_REACH / spoke.length
        middle = (hinge + tip) / 2
        if len(tree.query(LineString([middle - across, middle + across]), "intersects")):
            shut.append(spoke)
    return shut
