"""Finds the closest view that keeps some points inside the picture and clear of its captions."""

from typing import NamedTuple

import numpy as np

Box = tuple[float, float, float, float]  # left, top, right and bottom, in pixels

# A point is clear of a panel if it is inside a line through the panel's inner corner. These are the
# angles of the lines that are tried.
_SLANTS = np.radians(np.arange(0, 91, 15))
_CENTRING = 0.3  # the weight of being in the middle, against that of being large
_STEPS = np.linspace(-1, 1, 17)


class SafeArea(NamedTuple):
    """The part of a picture that the building may fill: the box `inside`, less the `panels`."""

    size: tuple[int, int]
    inside: Box
    panels: tuple[Box, ...]  # each in a corner of the picture


class Fit(NamedTuple):
    shift: np.ndarray  # (2,): m to the right and up, from the points' origin to the line of sight
    span: float  # m from the bottom of the picture to its top, at the points' origin


def fit(points: np.ndarray, safe_area: SafeArea, taper: float, sideways: bool = True) -> Fit:
    """The shift and the least span that put `points` into the safe area.

    `points` (n, 3) are in metres right, up and towards the camera. Without `sideways`, the view
    shifts only up or down. The shift is found by a grid search that is refined four times.

    The span shrinks by `taper` with each metre towards the camera. Let q be a place in the picture,
    in picture heights from its middle. A point is then inside the line n·q ≤ c once span ≥ n·(xy −
    shift) / c + taper z. The points must be inside all four edges, and for each panel inside one of
    the lines through its inner corner.
    """
    edges, corners = _lines(safe_area)
    reach = [
        (points[:, :2] @ lines.T + taper * points[:, 2:]).max(axis=0) for lines in (edges, *corners)
    ]
    low, high = points[:, :2].min(axis=0), points[:, :2].max(axis=0)
    shift = (low + high) / 2 * (sideways, 1)
    step = 0.3 * (reach[0] - edges @ shift).max() * np.array([sideways, 1])
    for _ in range(4):
        shifts = shift + step * np.dstack(np.meshgrid(_STEPS, _STEPS)).reshape(-1, 2)
        by_edge, *by_corner = (
            each - shifts @ lines.T for each, lines in zip(reach, (edges, *corners), strict=True)
        )
        spans = np.max([by_edge.max(axis=1), *(each.min(axis=1) for each in by_corner)], axis=0)
        off_centre = np.hypot(*(by_edge[:, :2] - by_edge[:, 2:]).T) / 2
        best = np.argmin(spans + _CENTRING * off_centre)
        shift, step = shifts[best], step / 5
    return Fit(shift, float(spans[best]))


def _lines(safe_area: SafeArea) -> tuple[np.ndarray, list[np.ndarray]]:
    """The lines of `fit` as rows n / c: the left, top, right and bottom edges; and each panel's."""

    def from_middle(box: Box) -> np.ndarray:
        return (
            (np.reshape(box, (2, 2)) - np.divide(safe_area.size, 2)) * (1, -1) / safe_area.size[1]
        )

    edges = np.concatenate([np.diag(1 / corner) for corner in from_middle(safe_area.inside)])
    corners = []
    for ends in map(from_middle, safe_area.panels):
        outward = np.where(ends.mean(axis=0) < 0, -1, 1)
        normals = np.column_stack([np.cos(_SLANTS), np.sin(_SLANTS)])
        away = normals @ (ends * outward).min(axis=0)
        if (usable := away > 0.01).any():  # else it covers the middle, and cannot be avoided
            corners.append(normals[usable] * outward / away[usable, None])
    return edges, corners
