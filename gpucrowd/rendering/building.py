"""The plan as solids: floors, steps, walls cut off at chest height, obstacles, exits and doors."""

import functools
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import Geometry, Polygon

from gpucrowd.rendering import escalators, markings, palette
from gpucrowd.rendering.palette import Rgb
from gpucrowd.rendering.shafts import wells_through
from gpucrowd.rendering.solids import (
    MAT,
    PAINT,
    SLAB,
    WALL,
    WALL_HEIGHT,
    Lift,
    Triangles,
    block,
    join,
    placed,
    portal,
    sheet,
    strip,
    turned_over,
)
from gpucrowd.rendering.storeys import Arrangement, height, is_raked, outline
from gpucrowd.scene.areas import lines, polygons
from gpucrowd.scene.plan import Door, Exit, Floor

_SEAT_HEIGHT = 0.45  # of obstacles on a raked level
_NOTCH = 0.35  # m: half the width of the widest notch that is drawn as an obstacle
_RISER = 0.17
_MOST_STEPS = 60
_SOLID = 3.0  # m: a hole in a floor is a solid obstacle, unless a circle of this radius fits in it
_GRID = 2.0  # m between the crosses on a floor
_CROSSES = 12  # each way from the middle


class Building:
    """Each floor's triangles are made once, when it is first shown, for a stack with no offsets."""

    def __init__(self, arrangement: Arrangement) -> None:
        self._arrangement, self._plan = arrangement, arrangement.plan
        self._made: dict[int, Triangles] = {}
        self._gaps: dict[int, list[Geometry]] = defaultdict(list)  # where no wall stands
        self._flights: dict[int, list[Floor]] = defaultdict(list)  # those that meet a level
        for seam in self._plan.seams:
            self._gaps[seam.level].append(seam.edge)
            self._gaps[seam.flight].append(seam.edge)
            self._flights[seam.level].append(self._plan.floors[seam.flight])
        for each in self._plan.exits:
            self._gaps[each.floor].append(each.openings)
        for landing in self._plan.landings:
            self._gaps[landing.floor].append(landing.line)

    def suits(self, other: Arrangement) -> bool:
        """Whether its floors have the shapes that another arrangement of the plan gives them."""
        return self._arrangement.spread == other.spread

    def floors(self, shown: NDArray[np.bool_], drawn: Arrangement) -> Triangles:
        numbers = np.flatnonzero(shown & ~drawn.is_car).tolist()
        for number in set(numbers) - set(self._made):
            self._made[number] = join(list(self._floor(number)))
        floors = placed([(number, self._made[number]) for number in numbers], drawn.offset)
        return join([floors, self._arena]) if drawn.shown.all() else floors

    @functools.cached_property
    def _arena(self) -> Triangles:
        """The ground that raked tiers enclose. Without it the sky would show in their midst."""
        tiers = [each.area.convex_hull for each in self._plan.floors if is_raked(each)]
        ring = shapely.union_all(shapely.buffer(tiers, _SOLID, join_style="mitre"))
        holes = [Polygon(hole) for part in polygons(ring) for hole in part.interiors]
        ground = shapely.MultiPolygon(holes).buffer(2 * _SOLID, join_style="mitre")
        lowest = min(height(each, outline(each)).min() for each in self._plan.floors)
        return sheet(ground, functools.partial(self._at_height, 0, lowest), -SLAB, palette.GROUND)

    def gates(
        self, shown: NDArray[np.bool_], time: float, colours: Sequence[Rgb]
    ) -> Iterator[tuple[int, Triangles]]:
        """The exits, in their `colours` while open, the doors and escalators' arrows, by floor."""
        for each, colour in zip(self._plan.exits, colours, strict=True):
            if shown[each.floor]:
                parts = _exit(each, self._lift(each.floor), each.is_open(time), colour)
                yield each.floor, join(list(parts))
        for number, floor in enumerate(self._plan.floors):
            if shown[number] and escalators.is_running(floor, time):
                yield number, escalators.arrows(self._plan, number, self._lift(number), WALL)
        for door in self._plan.doors:
            if shown[door.floor]:
                yield door.floor, _door(door, self._lift(door.floor), time)

    def crosses(self, shown: NDArray[np.bool_], near: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Ends and colours (n, 2, 3) of a grid on level floors, to show the camera's motion."""
        steps = np.arange(-_CROSSES, _CROSSES + 1)
        xy = _GRID * (
            np.rint(near[:2] / _GRID) + np.dstack(np.meshgrid(steps, steps)).reshape(-1, 2)
        )
        points = [np.empty((0, 3))] + [
            self._lift(number)(xy[shapely.contains_xy(floor.area, xy)])
            for number, floor in enumerate(self._plan.floors)
            if shown[number] and not any(floor.plane[1:]) and not floor.is_car
        ]
        arms = 0.12 * np.array([[(-1, 0, 0), (1, 0, 0)], [(0, -1, 0), (0, 1, 0)]]) + (0, 0, PAINT)
        ends = (np.concatenate(points)[:, None, None] + arms).reshape(-1, 2, 3)
        return ends, np.full(ends.shape, palette.UNDERSIDE)

    def _lift(self, floor: int) -> Lift:
        return functools.partial(self._arrangement.lift, floor)

    def _floor(self, number: int) -> Iterator[Triangles]:
        floor, lift = self._plan.floors[number], self._lift(number)
        enclosed, solid, beneath = _divide(floor, self._flights[number])
        gaps = shapely.union_all([Polygon(), *(strip(g, 2 * WALL) for g in self._gaps[number])])
        tints = list(markings.tints(self._plan, number, lift))
        if not self._gaps[number] and not tints:  # nobody comes or goes, as with a pitch
            yield block(floor.area, lift, (-SLAB, 0), palette.WALL, palette.SCENERY)
            return
        rim = enclosed.buffer(WALL, join_style="mitre", mitre_limit=2) - enclosed
        if wells := wells_through(self._plan, number):
            enclosed, solid, rim = (each - wells for each in (enclosed, solid, rim))
        if floor.belt:
            yield escalators.belt(self._plan, number, lift)
        elif floor.is_flight and floor.stepped:
            yield from self._steps(number)
        else:
            colour = palette.SLOPE if any(floor.plane[1:]) else palette.FLOOR
            yield sheet(enclosed - beneath, lift, 0, colour)
            yield sheet(beneath, lift, 0, palette.UNDERSIDE)
        if any(floor.plane[1:]):
            yield turned_over(sheet(enclosed, lift, -SLAB, palette.UNDERSIDE))
        if floor.belt:
            yield escalators.sides(rim - gaps, lift)
        else:
            yield block(rim - gaps, lift, (-SLAB, WALL_HEIGHT), palette.WALL, palette.WALL_TOP)
        if not floor.is_flight:
            yield block(rim & gaps, lift, (-SLAB, -PAINT), palette.WALL, palette.FLOOR)
        if is_raked(floor):
            yield block(solid, lift, (0, _SEAT_HEIGHT), palette.WALL, palette.SEAT)
        else:
            yield block(solid, lift, (0, WALL_HEIGHT), palette.WALL, palette.WALL_TOP)
        yield from tints
        for zone in self._plan.zones:
            if zone.floor == number:
                yield sheet(zone.area, lift, PAINT / 2, palette.ZONE)
        for line in self._plan.lines:
            if line.floor == number:
                yield sheet(strip(line.line, 0.04), lift, PAINT, palette.LINE)

    def _steps(self, number: int) -> Iterator[Triangles]:
        """Treads that the flight's plane, on which people walk, cuts in half."""
        floor = self._plan.floors[number]
        z, slope = height(floor, outline(floor)), np.array(floor.plane[1:])
        count = int(np.clip(round(np.ptp(z) * self._arrangement.spread / _RISER), 1, _MOST_STEPS))
        uphill = slope / max(slope @ slope, 1e-12)  # the way in plan that gains 1 m in height
        across = slope[::-1] * (1, -1) * floor.area.length / max(math.hypot(*slope), 1e-6)
        foot, rise = outline(floor)[z.argmin()], np.ptp(z) / count
        for step in range(count):
            near, far = (foot + uphill * rise * k for k in (step, step + 1))
            tread = floor.area & Polygon([near - across, near + across, far + across, far - across])
            lift = functools.partial(self._at_height, number, z.min() + (step + 0.5) * rise)
            span = (-rise * self._arrangement.spread, 0)
            yield block(tread, lift, span, palette.RISER, palette.TREADS[step % 2])

    def _at_height(self, floor: int, z: float, xy: np.ndarray) -> np.ndarray:
        points = np.concatenate([xy, np.full((*xy.shape[:-1], 1), z)], axis=-1)
        return self._arrangement.place(floor, points)


def exit_line(way_out: Exit) -> Geometry:
    """Where people pass."""
    return way_out.lines if way_out.openings.is_empty else way_out.openings


def _divide(floor: Floor, flights: list[Floor]) -> tuple[Geometry, Geometry, Geometry]:
    """What the walls enclose and, within that, the obstacles and the ground under `flights`."""
    area = floor.area
    if not floor.is_flight:  # a thin obstacle that touches a wall is a notch in the outline
        closed = area.buffer(_NOTCH, join_style="mitre").buffer(-_NOTCH, join_style="mitre")
        notches = closed - shapely.union_all([area, *(each.area for each in flights)])
        area = shapely.union_all([area, *polygons(_without_slivers(notches))])
    parts = polygons(area)
    holes = np.array([Polygon(ring) for part in parts for ring in part.interiors], object)
    rises = np.array([_rises(floor, flight) for flight in flights], bool)
    inner = shapely.buffer(holes, -0.01, join_style="mitre")
    hole, flight = shapely.STRtree([each.area for each in flights]).query(inner, "intersects")
    hollow = ~shapely.is_empty(shapely.buffer(holes, -_SOLID, join_style="mitre"))
    hollow[hole[~rises[flight]]] = True
    hollow[shapely.STRtree(shapely.point_on_surface(parts)).query(holes, "contains")[0]] = True
    under = np.isin(np.arange(len(holes)), hole) & ~hollow
    enclosed = shapely.union_all([area, *holes[~hollow]])
    beneath = shapely.union_all([Polygon(), *holes[under]])
    return enclosed, _without_slivers(enclosed - floor.area - beneath), beneath


def _without_slivers(area: Geometry) -> Geometry:
    return shapely.MultiPolygon([p for p in polygons(area) if p.area > 0.002 * p.length])


def _rises(level: Floor, flight: Floor) -> bool:
    middle = np.array(flight.area.centroid.coords[0])
    return bool(height(flight, middle) >= height(level, middle))


def _exit(way_out: Exit, lift: Lift, is_open: bool, colour: Rgb) -> Iterator[Triangles]:
    """A mat and a frame, with a barrier in it while the exit is shut."""
    colour, line = colour if is_open else palette.SHUT, exit_line(way_out)
    mat = strip(line, MAT) if way_out.area.is_empty else way_out.area
    yield sheet(mat, lift, PAINT, palette.paler(colour, 0.45))
    if not is_open:
        yield block(strip(line, 0.06), lift, (0, WALL_HEIGHT), colour, colour)
    for piece in lines(shapely.line_merge(line)):
        if not piece.is_closed:
            yield portal(piece, lift, colour)
    if way_out.service is not None:
        yield markings.cabinets(line, lift)


def _door(door: Door, lift: Lift, time: float) -> Triangles:
    if door.is_open(time) and door.service is not None:
        mat = sheet(strip(door.line, MAT), lift, PAINT, palette.paler(palette.SERVICE, 0.5))
        return join([mat, markings.cabinets(door.line, lift)])
    if door.is_open(time):
        return sheet(strip(door.line, 0.06), lift, PAINT, palette.WALL_TOP)
    return block(strip(door.line, 0.06), lift, (0, WALL_HEIGHT), palette.SHUT, palette.SHUT)
