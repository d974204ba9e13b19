"""Draws a plan's shapes and names on matplotlib axes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from numpy.typing import ArrayLike
from shapely import Geometry

from gpucrowd.scene.boundary import segments
from gpucrowd.scene.messages import plain

MOST_LABELS = 24  # More names of one kind would hide the plan.
GROUND, ABOVE_DATA = 0.5, 3  # z orders: images, contours and points go between the two


def format_axes(axes: Axes) -> None:
    """Gives the axes of a plan equal scales, labels in metres and no box."""
    axes.set_aspect("equal")
    axes.margins(0.05)
    axes.autoscale_view()
    axes.ticklabel_format(useOffset=False, style="plain")
    axes.locator_params(nbins=6)
    axes.tick_params(labelbottom=True, labelleft=True, labelsize=8, colors="#666a70")
    axes.set_xlabel("x (m)", fontsize=8, color="#666a70")
    axes.set_ylabel("y (m)", fontsize=8, color="#666a70")
    axes.spines[:].set_visible(False)


def outline(areas: Sequence[Geometry], origin: ArrayLike) -> Path:
    """Returns the boundary of these local areas and their holes, at the user's coordinates."""
    rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(areas)))
    paths = [Path(shapely.get_coordinates(ring) + origin, closed=True) for ring in rings]
    return Path.make_compound_path(*paths)


class PlanPlotter:
    """Draws shapes that are given in a plan's local coordinates at the user's coordinates."""

    def __init__(
        self, axes: Axes, origin: tuple[float, float], order: float | None = None, weight: float = 1
    ) -> None:
        """`weight` multiplies the widths of lines and marks.

        By default areas lie under the caller's data and lines over it. With `order`, both get that
        z order, so whatever is drawn later covers what was drawn before.
        """
        self.axes, self.origin, self._weight = axes, np.array(origin), weight
        self._areas, self._lines = order or GROUND, order or ABOVE_DATA

    def fill(self, area: Geometry, colour: str, alpha: float = 1) -> None:
        if area.is_empty:
            return
        path = outline([area], self.origin)
        # add_patch would find the limits one vertex at a time.
        self.axes.add_artist(PathPatch(path, fc=colour, lw=0, alpha=alpha, zorder=self._areas))
        self.axes.update_datalim(np.reshape(area.bounds, (2, 2)) + self.origin)

    def stroke(
        self, lines: Sequence[Geometry], colour: str, width: float, style: Any = "solid"
    ) -> None:
        if len(lines):
            ends = list(segments(lines) + self.origin)
            drawn = LineCollection(ends, colors=colour, lw=width * self._weight, linestyles=style)
            drawn.set(zorder=self._lines, capstyle="round" if width < 2 else "butt")
            self.axes.add_collection(drawn)

    def marks(self, lines: Sequence[Geometry], marker: str, colour: str, size: float) -> None:
        """Puts a marker of `size` points at the middle of each line."""
        if len(lines):
            middles = shapely.line_interpolate_point(lines, 0.5, normalized=True)
            x, y = (shapely.get_coordinates(middles) + self.origin).T
            edge = 1.5 * self._weight * (marker == "x")
            size *= self._weight
            self.axes.plot(x, y, marker, color=colour, ms=size, mew=edge, zorder=self._lines + 0.5)

    def label(
        self,
        named: Sequence[tuple[str, Geometry]],
        colour: str,
        most: int = MOST_LABELS,
        size: float = 7,
        letters: int = 30,
    ) -> None:
        """Writes each name, cut to `letters` characters, in its area or beside its line.

        With more than `most` names, none is written.
        """
        if len(named) > most:
            return
        for name, shape in named:
            if shape.area:
                west, south, east, north = shape.bounds
                spot, along = shape.point_on_surface(), np.array([east - west, north - south])
            else:
                longest = max(segments(shape), key=lambda ends: np.linalg.norm(ends[1] - ends[0]))
                spot, along = shapely.Point(longest.mean(axis=0)), abs(longest[1] - longest[0])
            upright = along[1] > 1.5 * along[0]
            # Beside a line, on the side away from the plan's centre.
            outward = np.copysign(0 if shape.area else 8, spot.x if upright else spot.y)
            self.axes.annotate(
                plain(name, letters),
                tuple(self.origin + spot.coords[0]),
                xytext=(outward, 0) if upright else (0, outward),
                textcoords="offset points",
                rotation=90 * upright,
                ha="center",
                va="center",
                color=colour,
                fontsize=size,
                parse_math=False,
                bbox={"boxstyle": "round,pad=0.1", "fc": "white", "lw": 0, "alpha": 0.7},
                zorder=ABOVE_DATA + 1,
            )
