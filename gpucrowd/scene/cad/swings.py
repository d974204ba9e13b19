"""Finds the arcs that doors sweep: drawn alone, as a part of a polyline, or as loose chords."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import shapely
from shapely import LineString, Polygon

from gpucrowd.scene import areas


@dataclass(frozen=True)
class Swing:
    hinge: np.ndarray
    arc: np.ndarray  # its points
    radius: float
    sweep_degrees: float

    @property
    def tips(self) -> list[np.ndarray]:
        """Where the leaf's edge may be when the door is shut. Some doors swing both ways."""
        ends = [self.arc[0], self.arc[-1]]
        middle = LineString(self.arc).interpolate(0.5, normalized=True)
        return [*ends, np.array(middle.coords[0])] if self.sweep_degrees > 120 else ends

    @property
    def sector(self) -> Polygon:
        return shapely.multipoints([self.hinge, *self.arc]).convex_hull


def arcs_in(line: LineString) -> Iterator[Swing]:
    """The pieces of a line that follow a circle for 15° to 200°, whatever its radius."""
    points = shapely.get_coordinates(shapely.remove_repeated_points(line))
    if len(points) < 4:
        return
    steps = np.diff(points @ [1, 1j])
    cuts = [0, *(np.flatnonzero(_is_corner(steps[1:] / steps[:-1])) + 1), len(points) - 1]
    for first, last in pairwise(cuts):
        if last - first >= 3 and (swing := _fitted(points[first : last + 1])):
            yield swing


def arcs_of_chords(ends: np.ndarray, owners: np.ndarray) -> Iterator[tuple[np.ndarray, LineString]]:
    """Yields the arcs that straight lines form end to end, each with the indices of its lines.

    `ends` has shape (n, 2, 2). Only lines with the same number in `owners` are joined.
    """
    points = ends.reshape(-1, 2)
    keys = np.column_stack([owners.repeat(2), points])
    _, joint, meeting = np.unique(keys, axis=0, return_inverse=True, return_counts=True)
    paired = np.flatnonzero(meeting[joint] == 2)
    arriving, leaving = paired[np.argsort(joint[paired])].reshape(-1, 2).T
    steps = (ends[:, ::-1] - ends).reshape(-1, 2) @ [1, 1j]  # from each end to the other
    change = -steps[leaving] / steps[arriving]
    bends = ~_is_corner(change) & (np.abs(np.angle(change)) > 1e-3)
    if not bends.any():
        return
    chain = areas.connected_components(len(ends), np.column_stack([arriving, leaving])[bends] // 2)
    for chords in np.split(np.argsort(chain, kind="stable"), np.bincount(chain).cumsum()[:-1]):
        if len(chords) >= 3:
            (line,) = areas.merged_lines(shapely.linestrings(ends[chords]))
            if _fitted(shapely.get_coordinates(line)):
                yield chords, line


def _is_corner(change: np.ndarray) -> np.ndarray:
    """Whether a line turns too sharply, or changes its step too much, to be following an arc.

    `change` is each step divided by the step before it, both as complex numbers.
    """
    ratio = np.abs(change)
    return (np.abs(np.angle(change)) > np.radians(32)) | (ratio > 3) | (ratio < 1 / 3)


def _without_tangents(points: np.ndarray) -> np.ndarray:
    """Drops an end point that belongs to a jamb which goes straight on from the arc.

    The line bends about half as much there as along the arc.
    """
    steps = np.diff(points @ [1, 1j])
    bends = np.abs(np.angle(steps[1:] / steps[:-1])) / (np.abs(steps[1:]) + np.abs(steps[:-1]))
    first, last = bends[[0, -1]] < 0.7 * np.median(bends)
    return points[int(first) : len(points) - int(last)] if len(steps) > 4 else points


def _fitted(points: np.ndarray) -> Swing | None:
    """Fits a circle to points, and returns the swing if they follow it closely.

    The fit is Kåsa's least squares: x² + y² = 2ax + 2by + c.
    """
    points = _without_tangents(points)
    local = points - points.mean(axis=0)
    terms = np.column_stack([2 * local, np.ones(len(local))])
    centre = np.linalg.lstsq(terms, (local**2).sum(axis=1))[0][:2]
    spokes = (local - centre) @ [1, 1j]
    radius = float(np.abs(spokes).mean())
    if np.ptp(np.abs(spokes)) > 0.03 * radius:
        return None
    sweep_degrees = abs(np.degrees(np.angle(spokes[1:] / spokes[:-1]).sum()))
    return (
        Swing(centre + points.mean(axis=0), points, radius, sweep_degrees)
        if 15 < sweep_degrees < 200
        else None
    )
