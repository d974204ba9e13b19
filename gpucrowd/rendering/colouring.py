"""People's colours, by speed, density, group or exit, and the legend of each."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from gpucrowd.rendering import palette
from gpucrowd.rendering.options import ColourMode
from gpucrowd.rendering.palette import Rgb
from gpucrowd.rendering.playback import CrowdSnapshot, Playback

TOP_SPEED = 1.6  # m/s, at the end of the scale
TOP_DENSITY = 6.0  # people/m²
DENSITY_RADIUS = 1.0  # m
_SAME_FLOOR = 1.5  # two people who differ less in height are on the same floor
GROUP_COLOURS = 12


class ColourLegend(NamedTuple):
    """Either a colour scale, with `ticks` spaced evenly along `colours`, or a list of `keys`."""

    title: str
    colours: tuple[Rgb, ...] = ()
    ticks: tuple[str, ...] = ()
    keys: tuple[tuple[str, tuple[Rgb, ...]], ...] = ()


class Colouring:
    def __init__(self, playback: Playback, kind: ColourMode) -> None:
        self._playback, self._kind = playback, kind
        exits = playback.run.plan.exits
        self.exits = palette.distinct(len(exits)) if kind == "exit" else [palette.OPEN] * len(exits)
        self._group = playback.run.groups.group
        self._group_size = np.bincount(self._group)

    def colours(self, snapshot: CrowdSnapshot) -> NDArray[np.uint8]:
        """The RGB colour of each person, with shape (m, 3)."""
        if self._kind == "speed":
            return palette.ramp(np.hypot(*snapshot.velocity.T) / TOP_SPEED)
        if self._kind == "density":
            return palette.ramp(1 - densities(snapshot.position) / TOP_DENSITY)
        if self._kind == "exit":
            chosen = self._playback.exit[snapshot.person].clip(-1)
            return np.array([*self.exits, palette.ALONE], np.uint8)[chosen]
        group = self._group[snapshot.person]
        table = np.array([*palette.distinct(GROUP_COLOURS), palette.ALONE], np.uint8)
        return table[np.where(self._group_size[group] > 1, group % GROUP_COLOURS, -1)]

    def legend(self) -> ColourLegend:
        if self._kind == "speed":
            return ColourLegend("Speed, m/s", palette.RAMP, _ticks(TOP_SPEED, 4))
        if self._kind == "density":
            return ColourLegend("Density, people/m²", palette.RAMP[::-1], _ticks(TOP_DENSITY, 6))
        if self._kind == "exit":
            plan = self._playback.run.plan
            named = [(each.name, (c,)) for each, c in zip(plan.exits, self.exits, strict=True)]
            if self._playback.is_event and (self._playback.exit < 0).any():
                named.insert(
                    0, ("a refuge, or none yet" if plan.refuges else "none yet", (palette.ALONE,))
                )
            return ColourLegend("Exit", keys=tuple(named))
        sizes = self._group_size
        groups = int((sizes > 1).sum())
        together = f"{sizes[sizes > 1].sum():,} in {groups:,} group{'s' * (groups != 1)}"
        alone = f"{(sizes == 1).sum():,} alone"
        keys = ((together, tuple(palette.distinct(4))), (alone, (palette.ALONE,)))
        return ColourLegend("Companions", keys=keys if groups else keys[1:])


def densities(position: np.ndarray) -> np.ndarray:
    """People per m² in the disc round each person, who counts too. Walls are ignored."""
    tree = KDTree(position[:, :2], balanced_tree=False, compact_nodes=False)
    pairs = tree.query_pairs(DENSITY_RADIUS, output_type="ndarray")
    pairs = pairs[np.abs(position[pairs[:, 0], 2] - position[pairs[:, 1], 2]) < _SAME_FLOOR]
    return (1 + np.bincount(pairs.ravel(), minlength=len(position))) / (math.pi * DENSITY_RADIUS**2)


def _ticks(top: float, parts: int) -> tuple[str, ...]:
    return (*(f"{top * k / parts:g}" for k in range(parts)), f"{top:g}+")
