"""Splits the symbols of doors and windows into swings and straight strokes, and searches them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import shapely
from shapely import Geometry, LineString

from gpucrowd.importing.drawings.walls import Span
from gpucrowd.scene import areas
from gpucrowd.scene.boundary import segments
from gpucrowd.scene.cad.swings import Swing, arcs_in


@dataclass(frozen=True)
class OpeningSymbol:
    """Something that is drawn for a door, or for what may be a door or a window."""

    shape: Geometry
    is_door: bool
    is_sure: bool  # a door, even if it is drawn like a window
    block: int | None  # the block reference that it is a part of


def swings_in(line: LineString) -> list[Swing]:
    """The arcs in a line whose radius suits a leaf, down to the narrow leaf of a double door."""
    return [arc for arc in arcs_in(line) if 0.25 <= arc.radius <= 2]


class Strokes:
    """The swings and the straight strokes of all symbols.

    Methods take and return strokes as row numbers. A stroke is *used* once an opening accounts for
    it. Strokes that touch, or that share a block, form a group.
    """

    def __init__(self, symbols: Sequence[OpeningSymbol]) -> None:
        self.swings: list[Swing] = []
        parts, owners = [np.empty((0, 2, 2))], []
        for symbol in symbols:
            lines = areas.lines([symbol.shape, *shapely.boundary(areas.polygons(symbol.shape))])
            self.swings += [swing for line in lines for swing in swings_in(line)]
            parts.append(segments(lines))
            owners += [symbol] * len(parts[-1])
        self.ends = np.concatenate(parts)
        self.lines = shapely.linestrings(self.ends)
        self.is_door = np.array([owner.is_door for owner in owners], bool)
        self.is_sure = np.array([owner.is_sure for owner in owners], bool)
        self._tree = shapely.STRtree(self.lines)
        self._free = np.ones(len(owners), bool)
        first: dict[int | None, int] = {}
        blocks = [
            (k, first.setdefault(o.block, k)) for k, o in enumerate(owners) if o.block is not None
        ]
        pairs = [self._tree.query(self.lines, "dwithin", 0.02), np.reshape(blocks, (-1, 2)).T]
        self._group = areas.connected_components(len(owners), np.hstack(pairs).T)
        self.swings += self._triangles()

    def _triangles(self) -> Iterator[Swing]:
        """Finds the swings that are drawn as a straight line from the open leaf to the jamb."""
        length = shapely.length(self.lines)
        leaves, chords = self._tree.query(self.lines, "dwithin", 0.02)
        fit = (np.abs(length[chords] / length[leaves] - 2**0.5) < 0.08) & (length[leaves] > 0.5)
        fit &= (length[leaves] < 1.5) & self.is_door[leaves]
        for leaf, chord in zip(self.ends[leaves[fit]], self.ends[chords[fit]], strict=True):
            for (hinge, edge), (start, jamb) in product((leaf, leaf[::-1]), (chord, chord[::-1])):
                radius = math.dist(hinge, edge)
                if math.dist(edge, start) < 0.03 and abs(math.dist(hinge, jamb) - radius) < 0.06:
                    yield Swing(hinge, np.array([edge, jamb]), radius, 90)

    def within(self, area: Geometry) -> np.ndarray:
        """The strokes that lie wholly in an area, whether they are used or not."""
        return self._tree.query(area, "covers")

    def touching(self, area: Geometry) -> np.ndarray:
        """The unused strokes that touch an area."""
        rows = self._tree.query(area, "intersects")
        return rows[self._free[rows]]

    def use(self, rows: np.ndarray) -> None:
        self._free[rows] = False

    def unused_groups(self) -> Iterator[np.ndarray]:
        for group in np.setdiff1d(self._group, self._group[~self._free]):
            yield np.flatnonzero(self._group == group)

    def along(self, span: Span, rows: np.ndarray) -> np.ndarray:
        """The strokes among `rows` that are parallel to a span, each as (from, to, offset)."""
        u, v = span.local(self.ends[rows]).transpose(2, 0, 1)
        runs = np.abs(v[:, 1] - v[:, 0]) < 0.1 * np.abs(u[:, 1] - u[:, 0])
        return np.column_stack([np.sort(u, axis=1), v.mean(axis=1)])[runs]


def covered(runs: np.ndarray, span: Span) -> float:
    """The share of a span's length that lies beside `runs`, which come from `Strokes.along`."""
    probes = np.linspace(0, span.length, 101)[:, None]
    return float(((runs[:, 0] <= probes) & (probes <= runs[:, 1])).any(axis=1).mean())


def sills_and_leaves(runs: np.ndarray, span: Span) -> tuple[int, np.ndarray]:
    """Returns how many lines run from jamb to jamb, and the runs that go about half way.

    The former are a window's sills and glass, and the latter are the leaves of a sliding door.
    """
    offsets = runs[:, 2].round(2)
    shares = {v: covered(runs[offsets == v], span) for v in set(offsets)}
    is_leaf = np.array([0.3 < shares[v] < 0.7 for v in offsets], bool)
    return sum(share > 0.88 for share in shares.values()), runs[is_leaf]
