"""Takes the pockets out of the areas of generated crowds and sources, with a notice for each."""

import dataclasses
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import shapely
from numpy.typing import NDArray

from gpucrowd.errors import InputError
from gpucrowd.people import Population, populate
from gpucrowd.people.profiles import least_radius, resolve_profiles
from gpucrowd.pockets.regions import MARGIN, sealed_regions
from gpucrowd.scene import Crowd, Scene, areas
from gpucrowd.scene.messages import counted, listed
from gpucrowd.scene.plan import Plan

# If pockets take more of a crowd's area than this, they are probably a room that lacks its door,
# and not nooks behind furniture. Moving its people elsewhere would give a time for another
# building, so such a scene is refused.
MOST_SHARE_LEFT_OUT = 0.2
_MOST_NAMED = 3  # pockets in one message


class Pocket(NamedTuple):
    """The part of a sealed region that lies in a crowd's area, in local coordinates."""

    floor: int
    shape: shapely.MultiPolygon
    point: tuple[float, float]  # inside it

    def describe(self, plan: Plan) -> str:
        return f"{self.shape.area:,.2f} m² around {plan.place(self.floor, *self.point)}"


class SealedCrowd(NamedTuple):
    """A crowd or source with too much of its area in pockets for them to be left out."""

    number: int  # as in Population.crowd
    pockets: list[Pocket]  # the largest first
    message: str


class Pockets:
    """The pockets in which a scene's generated people could stand.

    `scene` is a copy of the scene in which small pockets are cut out of the crowds' areas.
    """

    def __init__(self, scene: Scene) -> None:
        self.left_out: list[Pocket] = []
        self.notices: list[str] = []
        self._sealed: list[SealedCrowd] = []
        self._plan, self._min_gap = scene.plan, 2 * scene.model.radius_min
        crowds: list[Crowd] = [*scene.crowds, *scene.sources]
        generated = {number: crowd for number, crowd in enumerate(crowds) if _is_generated(crowd)}
        regions = sealed_regions(scene.plan, self._min_gap) if generated else {}
        profiles = resolve_profiles(scene) if regions else {}
        for number, crowd in generated.items():
            if crowd.floor in regions:
                radius = least_radius(scene, crowd, profiles)
                if pockets := _pockets_in(scene.plan, crowd, regions[crowd.floor], radius):
                    crowds[number] = self._without_pockets(number, crowd, pockets)
        split = len(scene.crowds)
        self.scene = dataclasses.replace(
            scene, crowds=tuple(crowds[:split]), sources=tuple(crowds[split:])
        )

    def _without_pockets(self, number: int, crowd: Crowd, pockets: list[Pocket]) -> Crowd:
        """The crowd with the pockets cut out. If they are too large, it is recorded as sealed."""
        sealed, whole = sum(pocket.shape.area for pocket in pockets), crowd.area.area
        places = listed([pocket.describe(self._plan) for pocket in pockets], _MOST_NAMED)
        cause = f"walls or gaps under {self._min_gap:.2f} m"
        if sealed > MOST_SHARE_LEFT_OUT * whole:
            message = (
                f"{crowd.where}: {sealed / whole:.0%} of its area has no way out, behind {cause}: "
                f"{places}. Open a way, or give it an area without that part"
            )
            self._sealed.append(SealedCrowd(number, pockets, message))
            return crowd
        self.left_out += pockets
        effect = "its people stand in" if crowd.spec.count else "its density applies to"
        self.notices.append(
            f"{crowd.where}: left out {counted(len(pockets), 'pocket')} with no way out, behind "
            f"{cause}: {places}; {effect} the other {whole - sealed:,.1f} m²"
        )
        # Growing the pockets also removes the cuts across gaps, and slivers along simplified walls.
        grown = [pocket.shape.buffer(MARGIN, join_style="bevel") for pocket in pockets]
        return dataclasses.replace(crowd, area=areas.subtract(crowd.area, grown))

    def place_people(self, seed: int) -> Population:
        """The scene's people for a seed, with no generated person in a pocket that is left out."""
        people = populate(self.scene, seed)
        if missed := self.missed_by(people):
            raise InputError(missed[0].message)
        return people

    def missed_by(self, people: Population) -> list[SealedCrowd]:
        """The sealed crowds that, by chance, have nobody in their pockets.

        A person who does stand in a pocket is refused by name once the routes are known. Refusing
        these crowds as well makes such a scene fail on every seed, and not only on some.
        """
        missed = []
        for crowd in self._sealed:
            own = people.crowd == crowd.number
            x, y = people.x[own], people.y[own]
            if len(x) and not any(shapely.contains_xy(p.shape, x, y).any() for p in crowd.pockets):
                missed.append(crowd)
        return missed


_CACHE: WeakKeyDictionary[Scene, Pockets] = WeakKeyDictionary()


def pockets_of(scene: Scene) -> Pockets:
    """A scene's pockets, which are worked out once however many seeds it is run on."""
    if scene not in _CACHE:
        _CACHE[scene] = Pockets(scene)
    return _CACHE[scene]


def _is_generated(crowd: Crowd) -> bool:
    return bool(crowd.spec.count or getattr(crowd.spec, "density", None))


def _pockets_in(
    plan: Plan, crowd: Crowd, regions: NDArray[np.object_], radius: float
) -> list[Pocket]:
    """The parts of the regions in the crowd's area, where a body of this radius has room.

    A narrower part, such as the slit behind a shelf, never gets a person, and is left alone.
    """
    assert crowd.floor is not None
    ground = plan.floors[crowd.floor].area
    shapely.prepare(crowd.area)
    parts = regions[shapely.intersects(crowd.area, regions)]
    if not shapely.equals_identical(crowd.area, ground):
        for k in np.flatnonzero(~shapely.covers(crowd.area, shapely.buffer(parts, -MARGIN))):
            parts[k] = areas.overlap(parts[k], crowd.area)
    has_room = ~shapely.is_empty(shapely.buffer(parts, -radius))
    if not has_room.all():
        # A body may still fit by leaning across a gap, or out of the crowd's area.
        has_room[~has_room] = _is_clear_of_walls(parts[~has_room], ground, radius)
    shapes = [shapely.MultiPolygon(areas.polygons(part)) for part in parts[has_room]]
    shapes.sort(key=lambda shape: -shape.area)
    return [Pocket(crowd.floor, shape, shape.point_on_surface().coords[0]) for shape in shapes]


def _is_clear_of_walls(
    parts: NDArray[np.object_], ground: shapely.MultiPolygon, radius: float
) -> list[bool]:
    """For each part, whether some point of it is at least `radius` from the ground's walls."""
    rings = shapely.get_rings(shapely.get_parts(ground))
    points, ring = shapely.get_coordinates(rings, return_index=True)
    start = np.flatnonzero(ring[:-1] == ring[1:])
    walls = shapely.STRtree(shapely.linestrings(np.stack([points[start], points[start + 1]], 1)))
    near = (walls.geometries[walls.query(part, "dwithin", radius)] for part in parts)
    return [
        not part.difference(shapely.multilinestrings(lines).buffer(radius)).is_empty
        if len(lines)
        else not part.is_empty
        for part, lines in zip(parts, near, strict=True)
    ]
