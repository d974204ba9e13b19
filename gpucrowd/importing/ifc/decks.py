"""Sorts spaces and slabs by height into decks, which become the scene's levels.

A deck is all the floor at one height. A storey usually has one, but has more if it is split-level.
The landing of a stair is a deck too.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from shapely import Geometry, MultiPolygon, Point

from gpucrowd.importing.ifc.building import STEP_HEIGHT, STOREY_TOLERANCE, Building, Element, Storey
from gpucrowd.importing.ifc.mesh import LEVEL_SLOPE
from gpucrowd.importing.ifc.plane import minus, share_inside, unite, without_slivers

DEEPEST_FLOOR = 0.5  # m; from a slab up to the spaces on it
THICKEST_SLAB = 0.34  # m; from the bottom of spaces up to the top of a slab that lies in them


@dataclass(frozen=True)
class LevelFace:
    """A level piece of a space's bottom or of a slab's top."""

    element: Element
    height: float
    area: MultiPolygon


@dataclass(eq=False)
class Deck:
    """The floor at one height and what stands on it. The steps of the import fill it in."""

    height: float
    name: str = ""  # set from the start only on a stair's landing
    is_landing: bool = False
    rooms: list[LevelFace] = field(default_factory=list)  # the bottoms of spaces
    slabs: list[LevelFace] = field(default_factory=list)  # the tops of slabs and roofs
    floor: MultiPolygon = field(default_factory=MultiPolygon)
    outdoors: MultiPolygon = field(default_factory=MultiPolygon)  # slabs outside the walls
    inside: MultiPolygon = field(default_factory=MultiPolygon)  # within the walls' outer faces
    walls: MultiPolygon = field(default_factory=MultiPolygon)  # with the doorways shut
    obstacles: MultiPolygon = field(default_factory=MultiPolygon)  # columns, furniture, low roofs
    railings: MultiPolygon = field(default_factory=MultiPolygon)
    # Spaces named as voids, shafts or lifts.
    voids: list[MultiPolygon] = field(default_factory=list)
    gaps: list[Point] = field(default_factory=list)  # in its outer walls, closed by the import
    # The ways onto it: its passages, and the ends of its flights.
    accesses: list[Geometry] = field(default_factory=list)

    @property
    def has_slabs(self) -> bool:
        """Whether its slabs are modelled, so that a place with none is a void."""
        rooms = sum(room.area.area for room in self.rooms)
        return sum(slab.area.area for slab in self.slabs) > 0.2 * rooms


def find_decks(building: Building) -> list[Deck]:
    """The decks, from the lowest.

    Heights are taken in order of their area of spaces, and then of slabs. Each that is more than a
    step from all those before it becomes a deck, and each face goes to the nearest deck.
    """
    spaces = building.all("space", "outdoor space")
    faces = [face for element in spaces for face in _level_faces(element, -1)]
    rooms = len(faces)
    faces += [face for element in building.all("slab", "roof") for face in _level_faces(element, 1)]
    weights: dict[float, list[float]] = {}
    for index, face in enumerate(faces):
        weights.setdefault(round(face.height, 3), [0, 0])[index >= rooms] += face.area.area
    heights: list[float] = []
    for height in [
        *sorted(weights, key=weights.__getitem__, reverse=True),
        *_heights_without_floors(building),
    ]:
        if all(abs(height - other) > STEP_HEIGHT for other in heights):
            heights.append(height)
    decks = [Deck(height) for height in sorted(heights)]
    for index, face in enumerate(faces):
        deck = min(decks, key=lambda each: abs(each.height - face.height))
        (deck.rooms if index < rooms else deck.slabs).append(face)
    for deck in [each for each in decks if each.rooms]:
        _attach_slabs(deck, decks)
    return sorted(decks, key=lambda deck: deck.height)


def _attach_slabs(deck: Deck, decks: list[Deck]) -> None:
    """Give a deck of spaces its slabs, where the model has those at another height.

    Spaces may float over their slab, if the floor's finish is not modelled, or may start at the
    slab's bottom. In the second case the deck is raised to the slab's top.
    """
    rooms = unite(room.area for room in deck.rooms)
    for other in [each for each in decks if not each.rooms]:
        is_near = -DEEPEST_FLOOR < other.height - deck.height < THICKEST_SLAB
        if is_near and not deck.has_slabs and _cover(rooms, other.slabs) > 0.5:
            deck.slabs += other.slabs
            decks.remove(other)
    above = [slab for slab in deck.slabs if slab.height > deck.height + 0.05]
    if _cover(rooms, above) > 0.7:
        deck.height = max(above, key=lambda slab: slab.area.area).height


def _cover(area: Geometry, slabs: Sequence[LevelFace]) -> float:
    return share_inside(area, unite(slab.area for slab in slabs))


def _heights_without_floors(building: Building) -> list[float]:
    """The heights of the floors of a model that has only walls; none for any other model."""
    if building.all("space", "slab"):
        return []
    feet = sorted(element.mesh.bottom for element in building.all("wall"))
    return [storey.height for storey in building.storeys] or feet[:1]


def _level_faces(element: Element, facing: int) -> list[LevelFace]:
    """The level faces that are seen from above (`facing` is 1) or from below (-1).

    The winding of a level triangle is not trusted, since exporters get it wrong.
    """
    mesh = element.mesh
    candidates = [(height, area, True) for height, area in mesh.level_faces()]
    tilted = (mesh.slopes >= LEVEL_SLOPE) & (mesh.slopes < 3) & (mesh.normals[:, 2] * facing > 0)
    if tilted.any():
        foot, top = float(mesh.lows[tilted].min()), float(mesh.highs[tilted].max())
        candidates.append(((foot + top) / 2, mesh.plan(tilted), top - foot < STEP_HEIGHT))
    faces: list[LevelFace] = []
    nearer: list[MultiPolygon] = []
    for height, whole, is_level in sorted(candidates, key=lambda each: -facing * each[0]):
        area = minus(whole, *nearer)
        nearer.append(whole)
        # High in a space, such a face is its ceiling or the underside of an overhang.
        is_overhead = facing < 0 and height > mesh.bottom + 1.8
        if is_level and not is_overhead and not without_slivers(area, 0.05).is_empty:
            faces.append(LevelFace(element, height, area))
    return faces


def sloping_floor(space: Element) -> MultiPolygon:
    """The part of a space's bottom that rises by more than a step."""
    mesh = space.mesh
    tilted = (mesh.normals[:, 2] < -0.5) & (mesh.slopes >= LEVEL_SLOPE)
    if not tilted.any():
        return MultiPolygon()
    return minus(mesh.plan(tilted), *(face.area for face in _level_faces(space, -1)))


def storey_of(height: float, storeys: Sequence[Storey]) -> Storey | None:
    """The storey at a height, or else the one below it."""
    near = [each for each in storeys if abs(each.height - height) <= STOREY_TOLERANCE]
    if near:
        return min(near, key=lambda each: abs(each.height - height))
    return next(
        (each for each in reversed(storeys) if each.height < height), next(iter(storeys), None)
    )
