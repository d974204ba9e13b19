"""Divides a turning flight into plane flights and level landings, which are all a scene has.

Together they cover the stair's own plan. The landings are as short as they can be, and the flights
share the whole rise.
"""

from itertools import pairwise

import numpy as np
import shapely
from shapely import Geometry

from gpucrowd.importing.ifc.building import Element
from gpucrowd.importing.ifc.flights import MeasuredStairs, StraightFlight, Tread
from gpucrowd.importing.ifc.plane import unite
from gpucrowd.scene.builders.flights import MAX_TWIST
from gpucrowd.scene.builders.levels import MAX_SLOPE

CUTS = 4  # places in each tread where a flight may end
MOST_TURN = np.radians(65)  # in one flight
MOST_BULGE = 0.22  # m; by which a flight's straight side may miss the end of a tread
# A step of the simulation crosses one edge at most, so a piece shorter than a stride slows people.
STRIDES = (0.19, 0.16, 0.14)  # m; the longest that leaves the flights flat enough is used
SHOULDER = 0.15  # m; from the side of a stair to the nearest that people walk
# m; the distance kept free round the point where winders meet, since a flight's two edges must not
# touch.
NEWEL = 0.06


def add_turning(
    element: Element, risers: np.ndarray, bottom: float, top: float, measured: MeasuredStairs
) -> None:
    """Add the pieces of a turning flight to `measured`. `risers` has the shape (n, 2, 2)."""
    risers = _clear_of_newel(risers)
    edges = np.concatenate(
        [*(np.linspace(a, b, CUTS, endpoint=False) for a, b in pairwise(risers)), risers[-1:]]
    )
    for stride in STRIDES:
        pieces = list(pairwise(_divide(edges, stride)))
        if not pieces:
            continue
        lengths = np.cumsum([0, *(_apart(edges[i], edges[j]).mean() for i, j in pieces[::2])])
        heights = bottom + (top - bottom) * lengths / lengths[-1]
        flights = [
            StraightFlight(element, edges[i], edges[j], low, high)
            for (i, j), (low, high) in zip(pieces[::2], pairwise(heights), strict=True)
        ]
        if all(map(_is_flat_enough, flights)):
            measured.flights += flights
            for (i, j), height in zip(pieces[1::2], heights[1:], strict=False):
                measured.joints.append(Tread(element, height, _between(edges[i : j + 1])))
            return
    measured.too_tight.append(StraightFlight(element, edges[0], edges[-1], bottom, top))


def _is_flat_enough(flight: StraightFlight) -> bool:
    corners = np.array([*flight.lower, *flight.upper])
    corners -= corners.mean(axis=0)
    heights = (flight.top - flight.bottom) * np.array([-0.5, -0.5, 0.5, 0.5])
    slope = np.linalg.lstsq(corners, heights)[0]
    twist = np.abs(corners @ slope - heights).max()
    return np.hypot(*slope) < 0.98 * MAX_SLOPE and twist < 0.98 * MAX_TWIST


def _between(edges: np.ndarray) -> Geometry:
    strips = [shapely.multipoints([*a, *b]).convex_hull for a, b in pairwise(edges)]
    return unite(strips).simplify(1e-3)


def bulge(edges: np.ndarray) -> float:
    """How far the ends of some edges lie off the straight sides from the first to the last."""
    offsets = edges - edges[0]
    side = offsets[-1] / np.maximum(_apart(edges[0], edges[-1]), 1e-9)[:, None]
    return float(np.abs(offsets[..., 0] * side[:, 1] - offsets[..., 1] * side[:, 0]).max())


def _apart(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.linalg.norm(b - a, axis=-1)


def _clear_of_newel(risers: np.ndarray) -> np.ndarray:
    """Shorten the risers by NEWEL at each end that touches the end of a neighbour."""
    tight = np.pad(_apart(risers[:-1], risers[1:]) < 0.015, ((1, 1), (0, 0)))
    inward = risers[:, ::-1] - risers
    inward /= np.linalg.norm(inward, axis=-1, keepdims=True)
    return risers + NEWEL * inward * (tight[:-1] | tight[1:])[..., None]


def _divide(edges: np.ndarray, stride: float) -> list[int]:
    """The indices of the edges that bound a flight, a landing, a flight and so on.

    Dynamic programming finds the cheapest division, whose cost is the length of its landings plus a
    penalty for the width that its flights lose. The list is empty if there is no division.
    """
    along = edges[:, 1] - edges[:, 0]
    along /= np.linalg.norm(along, axis=1, keepdims=True)
    angles = np.unwrap(np.arctan2(along[:, 1], along[:, 0]))
    walking_lines = edges + SHOULDER * np.stack([along, -along], axis=1)
    middles = edges.mean(axis=1)
    walked = np.cumsum([0, *_apart(middles[:-1], middles[1:])])
    # For each edge, the cheapest division that ends there with a landing, and with a flight.
    best: list[dict[int, tuple[float, list[int]]]] = [{0: (0.0, [0])}, {}]
    for j in range(1, len(edges)):
        is_long = (_apart(walking_lines[:j], walking_lines[j]).min(axis=1) >= stride) & (
            walked[j] - walked[:j] >= 1.8 * stride
        )
        turns = np.abs(angles[j] - angles[:j])
        landings, flights = [], []
        for i in np.flatnonzero(is_long & (turns < np.pi)).tolist():
            if i in best[1]:
                cost, cuts = best[1][i]
                landings.append((round(cost + walked[j] - walked[i], 3), [*cuts, j]))
            if i in best[0] and turns[i] <= MOST_TURN:
                cost, cuts = best[0][i]
                if (lost := bulge(edges[i : j + 1])) <= MOST_BULGE:
                    flights.append((round(cost + 30 * lost**2, 3), [*cuts, j]))
        for kind, choices in enumerate((landings, flights)):
            if choices:
                best[kind][j] = min(choices)
    return best[1].get(len(edges) - 1, (0, []))[1]
