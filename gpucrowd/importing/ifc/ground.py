"""Finds the decks that are on the ground, whose outside doors are exits."""

from collections.abc import Sequence

import numpy as np
import shapely
from shapely import Point

from gpucrowd.importing.draft import Guess
from gpucrowd.importing.ifc.building import Building
from gpucrowd.importing.ifc.decks import Deck, storey_of
from gpucrowd.importing.ifc.log import ImportLog
from gpucrowd.importing.ifc.passages import Passage
from gpucrowd.scene.messages import Where, quoted, unknown

HIGHEST_GROUND_DOOR = 1.5  # m above the ground; such a door is taken to have steps, modelled or not


def choose_ground(
    decks: Sequence[Deck],
    passages: Sequence[Passage],
    building: Building,
    names: Sequence[str],
    log: ImportLog,
    where: Where,
) -> list[Deck]:
    """The decks on the ground.

    They are those of the storeys in `names`. Without names, they lie at the height of the deck with
    outside doors that is nearest to the entrance storey, or else to the building's zero.
    """
    decks = [deck for deck in decks if not deck.floor.is_empty]
    if names:
        return [deck for name in names for deck in _named(name, decks, building, where)]
    outer = [each for each in passages if each.far.kind == "outside"]
    zero = next((each.height - each.elevation for each in building.storeys), 0.0)
    zero = next((each.height for each in building.storeys if each.is_entrance), zero)
    with_doors = [each.deck for each in outer if each.doorway.kind == "door"]
    with_doors = with_doors or [each.deck for each in outer]
    if not decks:
        return []
    nearest = min(decks, key=lambda deck: abs(deck.height - zero))
    chosen = min(with_doors or [nearest], key=lambda deck: abs(deck.height - zero))
    log.guesses.append(Guess(f"the ground is at {quoted(chosen.name)}", "--ground STOREY"))
    first = next((each for each in outer if each.deck is chosen), None)
    if first and chosen.height > nearest.height + HIGHEST_GROUND_DOOR:
        text = (
            f"{quoted(nearest.name)} has no outside door, so those of {quoted(chosen.name)} are "
            "taken for the exits; if they do not lead to the ground, name the storey with --ground"
        )
        log.doubt(chosen.height, "exit", text, first.doorway.point)
    return [deck for deck in decks if abs(deck.height - chosen.height) <= HIGHEST_GROUND_DOOR]


def _named(name: str, decks: Sequence[Deck], building: Building, where: Where) -> list[Deck]:
    if own := [deck for deck in decks if deck.name.casefold() == name.casefold()]:
        return own
    heights = [each.height for each in building.storeys if each.name.casefold() == name.casefold()]
    found = [
        deck
        for deck in decks
        if (storey := storey_of(deck.height, building.storeys)) and storey.height in heights
    ]
    if not found:
        known = [deck.name for deck in decks]
        raise where.error(f"--ground: {unknown('storey', name, known)}")
    return found


def terrain_height(building: Building, point: Point) -> float | None:
    """The height of the terrain at a point, or None if the model has none there."""
    heights = []
    for element in building.all("terrain"):
        triangles, normals = element.mesh.triangles, element.mesh.normals
        plan = triangles[..., :2]
        near = (plan.min(axis=1) <= point.coords[0]) & (plan.max(axis=1) >= point.coords[0])
        for index in np.flatnonzero(near.all(axis=1) & (np.abs(normals[:, 2]) > 0.1)):
            if shapely.Polygon(plan[index]).intersects(point):
                corner, normal = triangles[index, 0], normals[index]
                heights.append(corner[2] - (point.coords[0] - corner[:2]) @ normal[:2] / normal[2])
    return max(heights, default=None)
