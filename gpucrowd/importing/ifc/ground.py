"""Which levels, and which of their outside doors, are on the ground."""

from collections.abc import Sequence

import numpy as np
import shapely
from shapely import Point

from gpucrowd.importing.draft import Guess
from gpucrowd.importing.ifc.building import Building
from gpucrowd.importing.ifc.decks import Deck, storey_of
from gpucrowd.importing.ifc.passages import Passage
from gpucrowd.importing.ifc.report import Report
from gpucrowd.scene.messages import Where, quoted, unknown

FEW_STEPS = 1.5  # m; a door this far above the ground has steps, modelled or not


def choose_ground(
    decks: Sequence[Deck],
    passages: Sequence[Passage],
    building: Building,
    names: Sequence[str],
    report: Report,
    where: Where,
) -> list[Deck]:
    """The named storeys, or else the entrance storey or the one nearest the building's zero."""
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
    report.guesses.append(Guess(f"the ground is at {quoted(chosen.name)}", "--ground STOREY"))
    first = next((each for each in outer if each.deck is chosen), None)
    if first and chosen.height > nearest.height + FEW_STEPS:
        text = (
            f"{quoted(nearest.name)} has no outside door, so those of {quoted(chosen.name)} are "
            "taken for the exits; if they do not lead to the ground, name the storey with --ground"
        )
        report.doubt(chosen.height, "exit", text, first.doorway.point)
    return [deck for deck in decks if abs(deck.height - chosen.height) <= FEW_STEPS]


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
    """None where the model has no terrain."""
    heights = []
    for part in building.all("terrain"):
        triangles, normals = part.mesh.triangles, part.mesh.normals
        plan = triangles[..., :2]
        near = (plan.min(axis=1) <= point.coords[0]) & (plan.max(axis=1) >= point.coords[0])
        for index in np.flatnonzero(near.all(axis=1) & (np.abs(normals[:, 2]) > 0.1)):
            if shapely.Polygon(plan[index]).intersects(point):
                corner, normal = triangles[index, 0], normals[index]
                heights.append(corner[2] - (point.coords[0] - corner[:2]) @ normal[:2] / normal[2])
    return max(heights, default=None)
