"""Sorts spaces and slabs by height into decks, which become the scene's levels."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from shapely import Geometry, MultiPolygon, Point

from gpucrowd.importing.ifc.building import STEP, Building, Part, Storey
from gpucrowd.importing.ifc.mesh import LEVEL
from gpucrowd.importing.ifc.plane import less, share, unite, without_slivers

DEEPEST_FLOOR = 0.5  # m; from a slab up to the spaces on it
THICKEST_SLAB = 0.34  # m; from the bottom of spaces up to the top of a slab that lies in them


@dataclass(frozen=True)
class Plate:
    """A level piece of a space's bottom or of a slab's top."""

    part: Part
    height: float
    area: MultiPolygon


@dataclass(eq=False)
class Deck:
    height: float
    name: str = ""  # set from the start only on a stair's landing
    is_landing: bool = False
    rooms: list[Plate] = field(default_factory=list)
    slabs: list[Plate] = field(default_factory=list)
    floor: MultiPolygon = field(default_factory=MultiPolygon)
    outdoors: MultiPolygon = field(default_factory=MultiPolygon)  # slabs outside the walls
    inside: MultiPolygon = field(default_factory=MultiPolygon)  # within the walls' outer faces
    walls: MultiPolygon = field(default_factory=MultiPolygon)  # with the doorways shut
    obstacles: MultiPolygon = field(default_factory=MultiPolygon)  # columns, furniture, low roofs
    railings: MultiPolygon = field(default_factory=MultiPolygon)
    voids: list[MultiPolygon] = field(default_factory=list)  # by their names: shafts and lifts
    gaps: list[Point] = field(default_factory=list)  # in its outer walls, closed by the import
    ways: list[Geometry] = field(default_factory=list)  # its passages and the ends of its flights

    @property
    def has_slabs(self) -> bool:
        """Whether its slabs are modelled, so that a place with none is a void."""
        rooms = sum(room.area.area for room in self.rooms)
        return sum(slab.area.area for slab in self.slabs) > 0.2 * rooms


def find_decks(building: Building) -> list[Deck]:
    """From the lowest. Each is at the height that has the most area, with all within a step."""
    spaces = building.all("space", "outdoor space")
    plates = [plate for part in spaces for plate in _plates(part, -1)]
    rooms = len(plates)
    plates += [plate for part in building.all("slab", "roof") for plate in _plates(part, 1)]
    weights: dict[float, list[float]] = {}
    for index, plate in enumerate(plates):
        weights.setdefault(round(plate.height, 3), [0, 0])[index >= rooms] += plate.area.area
    heights: list[float] = []
    for height in [*sorted(weights, key=weights.__getitem__, reverse=True), *_bare(building)]:
        if all(abs(height - other) > STEP for other in heights):
            heights.append(height)
    decks = [Deck(height) for height in sorted(heights)]
    for index, plate in enumerate(plates):
        deck = min(decks, key=lambda each: abs(each.height - plate.height))
        (deck.rooms if index < rooms else deck.slabs).append(plate)
    for deck in [each for each in decks if each.rooms]:
        _settle(deck, decks)
    return sorted(decks, key=lambda deck: deck.height)


def _settle(deck: Deck, decks: list[Deck]) -> None:
    """Spaces may float over their slab, for a floor that is not drawn, or start at its bottom."""
    rooms = unite(room.area for room in deck.rooms)
    for other in [each for each in decks if not each.rooms]:
        is_near = -DEEPEST_FLOOR < other.height - deck.height < THICKEST_SLAB
        if is_near and not deck.has_slabs and _cover(rooms, other.slabs) > 0.5:
            deck.slabs += other.slabs
            decks.remove(other)
    above = [slab for slab in deck.slabs if slab.height > deck.height + 0.05]
    if _cover(rooms, above) > 0.7:
        deck.height = max(above, key=lambda slab: slab.area.area).height


def _cover(area: Geometry, slabs: Sequence[Plate]) -> float:
    return share(area, unite(slab.area for slab in slabs))


def _bare(building: Building) -> list[float]:
    """The floors of a model that has nothing but walls."""
    if building.all("space", "slab"):
        return []
    feet = sorted(part.mesh.bottom for part in building.all("wall"))
    return [storey.height for storey in building.storeys] or feet[:1]


def _plates(part: Part, facing: int) -> list[Plate]:
    """The level faces that are seen from above (1) or below (-1).

    The way that a triangle is wound is not trusted, since exporters get it wrong.
    """
    mesh = part.mesh
    faces = [(height, area, True) for height, area in mesh.level_faces()]
    tilted = (mesh.slopes >= LEVEL) & (mesh.slopes < 3) & (mesh.normals[:, 2] * facing > 0)
    if tilted.any():
        foot, top = float(mesh.lows[tilted].min()), float(mesh.highs[tilted].max())
        faces.append(((foot + top) / 2, mesh.plan(tilted), top - foot < STEP))
    plates: list[Plate] = []
    nearer: list[MultiPolygon] = []
    for height, whole, is_level in sorted(faces, key=lambda face: -facing * face[0]):
        area = less(whole, *nearer)
        nearer.append(whole)
        # High in a space, such a face is its ceiling or the underside of an overhang.
        is_overhead = facing < 0 and height > mesh.bottom + 1.8
        if is_level and not is_overhead and not without_slivers(area, 0.05).is_empty:
            plates.append(Plate(part, height, area))
    return plates


def sloping_floor(space: Part) -> MultiPolygon:
    """The part of a space's bottom that rises by more than a step."""
    mesh = space.mesh
    tilted = (mesh.normals[:, 2] < -0.5) & (mesh.slopes >= LEVEL)
    if not tilted.any():
        return MultiPolygon()
    return less(mesh.plan(tilted), *(plate.area for plate in _plates(space, -1)))


def storey_of(height: float, storeys: Sequence[Storey]) -> Storey | None:
    """The storey at a height, or else the one below it."""
    near = [each for each in storeys if abs(each.height - height) <= 0.6]
    if near:
        return min(near, key=lambda each: abs(each.height - height))
    return next(
        (each for each in reversed(storeys) if each.height < height), next(iter(storeys), None)
    )
