"""The dissimilarity D of K-Medoids, as sparse integers.

    D(i, j) = w min(d / R, 1) + (1 − w)(1 − λ),    D(i, i) = 0

Here d is the distance between two people, λ the strength of their tie (0 for strangers), w the
`distance_weight` and R the `reach`.

We work with the affinity ONE (1 − D), which is 0 for strangers further apart than R. Lengths are
scaled so that R measures w ONE. The affinity of strangers, called their closeness, is then max(0, R
− d), and a tie adds (1 − w) ONE λ. Sums of integers do not depend on their order, so every back end
and thread count makes the same choices.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpucrowd.people.population import Relations
from gpucrowd.sorting import stable_order, starts

ONE = 1 << 20  # 1.0 in fixed point


class ScaledPositions(NamedTuple):
    """Scaled positions in one plane. They are whole numbers, so that d² is exact within R."""

    x: NDArray[np.float64]
    y: NDArray[np.float64]
    reach: int

    def closeness(self, a: NDArray[np.int32], b: NDArray[np.int32]) -> NDArray[np.int32]:
        distance = np.sqrt((self.x[a] - self.x[b]) ** 2 + (self.y[a] - self.y[b]) ** 2)
        return self.reach - np.minimum(distance, self.reach).astype(np.int32)

    def tie_bonus(self, strength: NDArray[np.float32]) -> NDArray[np.int32]:
        """What a tie adds to the affinity."""
        return np.rint(strength * (ONE - self.reach)).astype(np.int32)

    def of(self, people: NDArray[np.integer]) -> "ScaledPositions":
        return ScaledPositions(self.x[people], self.y[people], self.reach)


class Graph(NamedTuple):
    """All that is needed to find the pairs with an affinity: a grid of people, and their ties.

    People are sorted by their cell. The ties of each are a row in compressed sparse row form.
    """

    x: NDArray[np.float64]
    y: NDArray[np.float64]
    cell_start: NDArray[np.int32]  # (rows * columns + 1,)
    tie_start: NDArray[np.int32]  # (n + 1,); a person's first tie is to themselves
    tie_to: NDArray[np.int32]
    tie_affinity: NDArray[np.int32]  # closeness included
    per_side: np.float64  # 1 / the side of a cell
    columns: np.int32
    rows: np.int32
    reach: np.int32


def scaled_positions(
    x: NDArray[np.float64],
    y: NDArray[np.float64],
    floor: NDArray[np.int32],
    distance_weight: float,
    reach: float,
) -> ScaledPositions:
    """Scale the positions, and lay the floors side by side, R apart, so that they share a plane."""
    scaled_reach = round(distance_weight * ONE)
    x, y = (_close_gaps(np.rint(v * (scaled_reach / reach)), scaled_reach) for v in (x, y))
    if floor.any():
        y = _close_gaps(y + floor * (y.max() + scaled_reach), scaled_reach)
    return ScaledPositions(x, y, scaled_reach)


def _close_gaps(values: NDArray[np.float64], widest: int) -> NDArray[np.float64]:
    """Shift coordinates to start at 0, and narrow each empty band to `widest`.

    With bands of R, this shrinks the grid and changes no D.
    """
    ordered = np.sort(values)
    excess = np.diff(ordered) - widest
    wide = np.flatnonzero(excess > 0)
    shift = np.cumsum(np.append(ordered[0], excess[wide]))
    return values - shift[np.searchsorted(ordered[wide], values)]


def build_graph(positions: ScaledPositions, ties: Relations) -> tuple[Graph, NDArray[np.int32]]:
    """Return the graph, and the person at each of its indices. There are at most 3n + 1 cells."""
    n = len(positions.x)
    width, height = positions.x.max(), positions.y.max()
    per_side = 1 / max(np.sqrt(width * height / n), max(width, height) / n, 1.0)
    columns, rows = int(width * per_side) + 1, int(height * per_side) + 1
    column, row = ((v * per_side).astype(np.int32) for v in (positions.x, positions.y))
    cell = row * columns + column
    person = stable_order(cell).astype(np.int32)

    everyone = np.arange(n, dtype=np.int32)
    index = np.empty_like(everyone)
    index[person] = everyone
    a, b = index[ties.a], index[ties.b]
    affinity = positions.closeness(ties.a, ties.b) + positions.tie_bonus(ties.strength)
    owner = np.concatenate([everyone, a, b])
    order = stable_order(owner)
    graph = Graph(
        x=positions.x[person],
        y=positions.y[person],
        cell_start=starts(cell, rows * columns),
        tie_start=starts(owner, n),
        tie_to=np.concatenate([everyone, b, a])[order],
        tie_affinity=np.concatenate([np.full(n, ONE, np.int32), affinity, affinity])[order],
        per_side=np.float64(per_side),
        columns=np.int32(columns),
        rows=np.int32(rows),
        reach=np.int32(positions.reach),
    )
    return graph, person
