"""The closest view that has some points inside the picture and clear of its captions."""

from typing import NamedTuple

import numpy as np

Box = tuple[float, float, float, float]  # left, top, right and bottom, in pixels

_SLANTS = np.radians(np.arange(0, 91, 15))  # of the lines that may cut off a caption's corner
_CENTRING = 0.3  # the weight of being in the middle, against that of being large
_STEPS = np.linspace(-1, 1, 17)


class Room(NamedTuple):
    """Where a building may stand in a picture."""

    size: tuple[int, int]
    inside: Box
    panels: tuple[Box, ...]  # each in a corner of the picture


class Fit(NamedTuple):
    shift: np.ndarray  # (2,): m to the right and up, from the points' origin to the line of sight
    span: float  # m from the bottom of the picture to its top, at the points' origin


def fit(points: np.ndarray, room: Room, taper: float, sideways: bool = True) -> Fit:
    """`points` (n, 3) are in metres right, up and towards the camera.

    The picture's height shrinks by `taper` with each metre towards the camera. So a point is
    within a line n·q ≤ c of the picture, where q is in heights from its middle, once
    span ≥ n·(xy − shift) / c + taper z. The points must be within all four edges, and for each
    panel within one of the lines that touch its inner corner.
    """
    edges, corners = _lines(room)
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


def _lines(room: Room) -> tuple[np.ndarray, list[np.ndarray]]:
    """Rows n / c: of the left, top, right and bottom edges, and of each panel's choices."""

    def from_middle(box: Box) -> np.ndarray:
        return (np.reshape(box, (2, 2)) - np.divide(room.size, 2)) * (1, -1) / room.size[1]

    edges = np.concatenate([np.diag(1 / corner) for corner in from_middle(room.inside)])
    corners = []
    for ends in map(from_middle, room.panels):
        outward = np.where(ends.mean(axis=0) < 0, -1, 1)
        normals = np.column_stack([np.cos(_SLANTS), np.sin(_SLANTS)])
        away = normals @ (ends * outward).min(axis=0)
        if (usable := away > 0.01).any():  # else it covers the middle, and cannot be avoided
            corners.append(normals[usable] * outward / away[usable, None])
    return edges, corners
