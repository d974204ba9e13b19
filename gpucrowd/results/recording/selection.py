"""The part of a run that an export holds: a level, a time window, a region and a stride."""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np
import shapely

from gpucrowd.errors import InputError
from gpucrowd.results.recording.reader import Run
from gpucrowd.results.recording.state import State, floor_names, part_of, state_of
from gpucrowd.scene.messages import plain, unknown
from gpucrowd.scene.plan import Plan

Region: TypeAlias = str | Sequence[float] | shapely.Geometry

# m. Nearer than this to an open edge, rounding could put a person outside the exported area.
_MARGIN = 0.001


@dataclasses.dataclass(frozen=True)
class Selection:
    run: Run
    fps: float
    frames: range
    floor: int | None
    area: shapely.Geometry  # what is walkable, in the user's coordinates
    within: shapely.Geometry | None  # rows outside it are dropped; in local coordinates
    thresholds: shapely.Geometry  # rows on these exit lines are dropped; in local coordinates

    @property
    def start_time(self) -> float:
        return self.frames.start / self.run.fps

    def states(self) -> Iterator[tuple[int, State]]:
        """Each frame that holds anybody, with its number at `self.fps`."""
        empty = True
        for index in self.frames:
            frame = self.run.frame(index)
            keep = ~shapely.contains_xy(self.thresholds, frame.x, frame.y)
            if self.floor is not None:
                keep &= frame.floor == self.floor
            if self.within is not None:
                keep[keep] = shapely.contains_xy(self.within, frame.x[keep], frame.y[keep])
            if keep.any():
                empty = False
                kept = part_of(frame, keep)
                yield (
                    index // self.frames.step,
                    state_of(kept, index / self.run.fps, self.run.setup),
                )
        if empty:
            raise InputError(
                f"{self.run.path}: nobody is on this level or in this region at these times"
            )


def select(
    run: Run,
    level: str | None = None,
    start: float | None = None,
    end: float | None = None,
    region: Region | None = None,
    stride: int = 1,
) -> Selection:
    plan, origin = run.plan, np.array(run.plan.origin)
    frames = _window(run, start, end, stride)
    names = floor_names(plan)
    if level is not None and level not in names:
        raise InputError(f"{run.path}: {unknown('level', level, names)}")
    floor = None if level is None or len(names) == 1 else names.index(level)
    chosen = range(len(names)) if floor is None else [floor]
    areas = [plan.floors[index].area for index in chosen]
    area = shapely.union_all(areas + (_sills(plan) if floor is None else []))
    if region is not None:
        local = shapely.transform(_polygon(region), lambda points: points - origin)
        parts = shapely.get_parts(area.intersection(local))
        area = shapely.union_all([part for part in parts if part.area > 0])
        if area.is_empty:
            raise InputError(f"region: it holds none of the walkable area of {run.path}")
    cut = region is not None or floor is not None
    within = area.buffer(-_MARGIN, join_style="mitre") if cut else None
    openings = [each.openings for each in plan.exits if each.floor in chosen]
    thresholds = shapely.union_all(openings).buffer(_MARGIN)
    shapely.prepare([within, thresholds])
    area = shapely.transform(area, lambda points: (points + origin).round(6))
    return Selection(run, run.fps / stride, frames, floor, area, within, thresholds)


def _sills(plan: Plan) -> list[shapely.Geometry]:
    """Strips that join each lift's car to its doors, as PedPy needs an area in one piece."""
    doors = [(plan.floors[plan.lifts[each.lift].floor].area, each.line) for each in plan.landings]
    return [car.union(line.buffer(_MARGIN, cap_style="flat")).convex_hull for car, line in doors]


def _window(run: Run, start: float | None, end: float | None, stride: int) -> range:
    if not run.frame_count:
        cause = "it was recorded with fps = 0" if run.fps == 0 else "the run has published none"
        raise InputError(f"{run.path}: there are no frames: {cause}")
    if stride < 1:
        raise InputError(f"stride: it must be 1 or more, not {stride}")
    start, end = 0.0 if start is None else start, math.inf if end is None else end
    times = run.times[::stride]
    chosen = np.flatnonzero((times >= start - 1e-9) & (times <= end + 1e-9)).tolist()
    if not chosen:
        raise InputError(
            f"{run.path}: no frame lies between {start:g} s and {end:g} s; "
            f"the frames go from 0 s to {times[-1]:g} s"
        )
    return range(chosen[0] * stride, chosen[-1] * stride + 1, stride)


def _polygon(region: Region) -> shapely.Geometry:
    try:
        if isinstance(region, str) and "(" in region:
            shape = shapely.from_wkt(region)
        elif isinstance(region, shapely.Geometry):
            shape = region
        else:
            corners = region.replace(",", " ").split() if isinstance(region, str) else region
            xmin, ymin, xmax, ymax = map(float, corners)
            shape = shapely.box(xmin, ymin, xmax, ymax)
    except (ValueError, TypeError, NotImplementedError, shapely.errors.ShapelyError):
        shape = None
    if shape is None or not shape.is_valid or shape.area == 0:
        given = plain(str(region))
        raise InputError(f"region: give xmin,ymin,xmax,ymax or a valid WKT polygon, not {given}")
    return shape
