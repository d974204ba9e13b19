"""The building's triangles: floors, steps, walls cut off at chest height, exits and doors."""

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
    ToWorld,
    TriangleList,
    block,
    flipped,
    join,
    placed,
    portal,
    strip,
    surface,
)
from gpucrowd.rendering.storeys import Arrangement, height, is_raked, outline
from gpucrowd.scene.areas import lines, polygons
from gpucrowd.scene.plan import Door, Exit, Floor, Plan

_SEAT_HEIGHT = 0.45  # obstacles on a raked level are drawn this high, as seats
_NOTCH = 0.35  # m: half the width of the widest notch that is drawn as an obstacle
_RISER = 0.17
_MAX_STEPS = 60
# A hole in a floor is drawn as a solid obstacle, unless a circle of this radius fits in it.
_MAX_OBSTACLE_RADIUS = 3.0
_GRID = 2.0  # m between the crosses on a floor
_CROSSES = 12  # crosses in each direction from the camera's target


class BuildingMeshes:
    """Makes the building's triangles. A floor's are made when it is first shown, and kept.

    The arrangement that it is given must have no offsets: they are added later.
    """

    def __init__(self, arrangement: Arrangement) -> None:
        self._arrangement, self._plan = arrangement, arrangement.plan
        self._cache: dict[int, TriangleList] = {}
        self._openings = wall_openings(self._plan)
        self._flights: dict[int, list[Floor]] = defaultdict(list)  # by the level that they meet
        for seam in self._plan.seams:
            self._flights[seam.level].append(self._plan.floors[seam.flight])

    def can_draw(self, other: Arrangement) -> bool:
        """Whether the kept triangles also serve another arrangement of the same plan."""
        return self._arrangement.spread == other.spread

    def floors(self, shown: NDArray[np.bool_], drawn: Arrangement) -> TriangleList:
        """The triangles of the floors `shown`, moved by the offsets of the arrangement `drawn`."""
        numbers = np.flatnonzero(shown & ~drawn.is_car).tolist()
        for number in set(numbers) - set(self._cache):
            self._cache[number] = join(list(self._floor(number)))
        floors = placed([(number, self._cache[number]) for number in numbers], drawn.offset)
        return join([floors, self._arena]) if drawn.shown.all() else floors

    @functools.cached_property
    def _arena(self) -> TriangleList:
        """The ground that raked tiers enclose. Without it the sky would show between them."""
        tiers = [each.area.convex_hull for each in self._plan.floors if is_raked(each)]
        ring = shapely.union_all(shapely.buffer(tiers, _MAX_OBSTACLE_RADIUS, join_style="mitre"))
        holes = [Polygon(hole) for part in polygons(ring) for hole in part.interiors]
        ground = shapely.MultiPolygon(holes).buffer(2 * _MAX_OBSTACLE_RADIUS, join_style="mitre")
        lowest = min(height(each, outline(each)).min() for each in self._plan.floors)
        return surface(ground, functools.partial(self._at_height, 0, lowest), -SLAB, palette.GROUND)

    def gates(
        self, shown: NDArray[np.bool_], time: float, colours: Sequence[Rgb]
    ) -> Iterator[tuple[int, TriangleList]]:
        """The parts that change with time, each with its floor: exits, escalator arrows, doors.

        `colours` has the colour of each exit while it is open.
        """
        for each, colour in zip(self._plan.exits, colours, strict=True):
            if shown[each.floor]:
                yield each.floor, self.exit(each, each.is_open(time), colour)
        for number, floor in enumerate(self._plan.floors):
            if shown[number] and escalators.is_running(floor, time):
                yield number, self.arrows(number)
        for door in self._plan.doors:
            if shown[door.floor]:
                yield door.floor, self.door(door, door.is_open(time))

    def exit(self, way_out: Exit, is_open: bool, colour: Rgb) -> TriangleList:
        return join(list(_exit(way_out, self._to_world(way_out.floor), is_open, colour)))

    def door(self, door: Door, is_open: bool) -> TriangleList:
        return _door(door, self._to_world(door.floor), is_open)

    def arrows(self, escalator: int) -> TriangleList:
        return escalators.arrows(self._plan, escalator, self._to_world(escalator), WALL)

    def crosses(self, shown: NDArray[np.bool_], near: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A grid of crosses on the flat floors round `near`, which shows the camera's motion.

        Returns the ends of their lines and the colours there, both of shape (n, 2, 3).
        """
        steps = np.arange(-_CROSSES, _CROSSES + 1)
        xy = _GRID * (
            np.rint(near[:2] / _GRID) + np.dstack(np.meshgrid(steps, steps)).reshape(-1, 2)
        )
        points = [np.empty((0, 3))] + [
            self._to_world(number)(xy[shapely.contains_xy(floor.area, xy)])
            for number, floor in enumerate(self._plan.floors)
            if shown[number] and not any(floor.plane[1:]) and not floor.is_car
        ]
        arms = 0.12 * np.array([[(-1, 0, 0), (1, 0, 0)], [(0, -1, 0), (0, 1, 0)]]) + (0, 0, PAINT)
        ends = (np.concatenate(points)[:, None, None] + arms).reshape(-1, 2, 3)
        return ends, np.full(ends.shape, palette.UNDERSIDE)

    def _to_world(self, floor: int) -> ToWorld:
        return functools.partial(self._arrangement.to_world, floor)

    def _floor(self, number: int) -> Iterator[TriangleList]:
        floor, to_world = self._plan.floors[number], self._to_world(number)
        enclosed, solid, beneath = _divide(floor, self._flights[number])
        gaps = shapely.union_all([Polygon(), *(strip(g, 2 * WALL) for g in self._openings[number])])
        tints = list(markings.tints(self._plan, number, to_world))
        if not self._openings[number] and not tints:  # nobody enters it, as with a pitch
            yield block(floor.area, to_world, (-SLAB, 0), palette.WALL, palette.SCENERY)
            return
        rim = enclosed.buffer(WALL, join_style="mitre", mitre_limit=2) - enclosed
        if wells := wells_through(self._plan, number):
            enclosed, solid, rim = (each - wells for each in (enclosed, solid, rim))
        if floor.belt:
            yield escalators.belt(self._plan, number, to_world)
        elif floor.is_flight and floor.stepped:
            yield from self._steps(number)
        else:
            colour = palette.SLOPE if any(floor.plane[1:]) else palette.FLOOR
            yield surface(enclosed - beneath, to_world, 0, colour)
            yield surface(beneath, to_world, 0, palette.UNDERSIDE)
        if any(floor.plane[1:]):
            yield flipped(surface(enclosed, to_world, -SLAB, palette.UNDERSIDE))
        if floor.belt:
            yield escalators.sides(rim - gaps, to_world)
        else:
            yield block(rim - gaps, to_world, (-SLAB, WALL_HEIGHT), palette.WALL, palette.WALL_TOP)
        if not floor.is_flight:
            yield block(rim & gaps, to_world, (-SLAB, -PAINT), palette.WALL, palette.FLOOR)
        if is_raked(floor):
            yield block(solid, to_world, (0, _SEAT_HEIGHT), palette.WALL, palette.SEAT)
        else:
            yield block(solid, to_world, (0, WALL_HEIGHT), palette.WALL, palette.WALL_TOP)
        yield from tints
        for zone in self._plan.zones:
            if zone.floor == number:
                yield surface(zone.area, to_world, PAINT / 2, palette.ZONE)
        for line in self._plan.lines:
            if line.floor == number:
                yield surface(strip(line.line, 0.04), to_world, PAINT, palette.LINE)

    def _steps(self, number: int) -> Iterator[TriangleList]:
        """A stair's treads. People walk on the flight's plane, which cuts each tread in half."""
        floor = self._plan.floors[number]
        z, slope = height(floor, outline(floor)), np.array(floor.plane[1:])
        count = int(np.clip(round(np.ptp(z) * self._arrangement.spread / _RISER), 1, _MAX_STEPS))
        uphill = slope / max(slope @ slope, 1e-12)  # the step in plan that rises 1 m
        across = slope[::-1] * (1, -1) * floor.area.length / max(math.hypot(*slope), 1e-6)
        foot, rise = outline(floor)[z.argmin()], np.ptp(z) / count
        for step in range(count):
            near, far = (foot + uphill * rise * k for k in (step, step + 1))
            tread = floor.area & Polygon([near - across, near + across, far + across, far - across])
            to_world = functools.partial(self._at_height, number, z.min() + (step + 0.5) * rise)
            span = (-rise * self._arrangement.spread, 0)
            yield block(tread, to_world, span, palette.RISER, palette.TREADS[step % 2])

    def _at_height(self, floor: int, z: float, xy: np.ndarray) -> np.ndarray:
        points = np.concatenate([xy, np.full((*xy.shape[:-1], 1), z)], axis=-1)
        return self._arrangement.place(floor, points)


def wall_openings(plan: Plan) -> list[list[Geometry]]:
    """For each floor, the lines on which no wall stands: ends of flights, exits and lift doors."""
    openings: list[list[Geometry]] = [[] for _ in plan.floors]
    for seam in plan.seams:
        openings[seam.level].append(seam.edge)
        openings[seam.flight].append(seam.edge)
    for way_out in plan.exits:
        openings[way_out.floor].append(way_out.openings)
    for landing in plan.landings:
        openings[landing.floor].append(landing.line)
    return openings


def exit_line(way_out: Exit) -> Geometry:
    """The line that people cross to leave by an exit."""
    return way_out.lines if way_out.openings.is_empty else way_out.openings


def _divide(floor: Floor, flights: list[Floor]) -> tuple[Geometry, Geometry, Geometry]:
    """Split a floor's footprint for drawing.

    Returns the area inside the outer walls, the solid obstacles in it, and the ground beneath the
    `flights` that rise from it. Large holes and stairwells are in none of these.
    """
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
    hollow = ~shapely.is_empty(shapely.buffer(holes, -_MAX_OBSTACLE_RADIUS, join_style="mitre"))
    hollow[hole[~rises[flight]]] = True
    hollow[shapely.STRtree(shapely.point_on_surface(parts)).query(holes, "contains")[0]] = True
    under = np.isin(np.arange(len(holes)), hole) & ~hollow
    enclosed = shapely.union_all([area, *holes[~hollow]])
    beneath = shapely.union_all([Polygon(), *holes[under]])
    return enclosed, _without_slivers(enclosed - floor.area - beneath), beneath


def _without_slivers(area: Geometry) -> Geometry:
    return shapely.MultiPolygon([p for p in polygons(area) if p.area > 0.002 * p.length])


def _rises(level: Floor, flight: Floor) -> bool:
    """Whether the flight goes up from this level, and not down."""
    middle = np.array(flight.area.centroid.coords[0])
    return bool(height(flight, middle) >= height(level, middle))


def _exit(way_out: Exit, to_world: ToWorld, is_open: bool, colour: Rgb) -> Iterator[TriangleList]:
    """A mat and a frame, with a barrier in the frame while the exit is shut."""
    colour, line = colour if is_open else palette.SHUT, exit_line(way_out)
    mat = strip(line, MAT) if way_out.area.is_empty else way_out.area
    yield surface(mat, to_world, PAINT, palette.paler(colour, 0.45))
    if not is_open:
        yield block(strip(line, 0.06), to_world, (0, WALL_HEIGHT), colour, colour)
    for piece in lines(shapely.line_merge(line)):
        if not piece.is_closed:
            yield portal(piece, to_world, colour)
    if way_out.service is not None:
        yield markings.cabinets(line, to_world)


def _door(door: Door, to_world: ToWorld, is_open: bool) -> TriangleList:
    if is_open and door.service is not None:
        mat = surface(strip(door.line, MAT), to_world, PAINT, palette.paler(palette.SERVICE, 0.5))
        return join([mat, markings.cabinets(door.line, to_world)])
    if is_open:
        return surface(strip(door.line, 0.06), to_world, PAINT, palette.WALL_TOP)
    return block(strip(door.line, 0.06), to_world, (0, WALL_HEIGHT), palette.SHUT, palette.SHUT)
