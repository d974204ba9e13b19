"""Names the decks, flights, doors and exits, and puts them together as a draft."""

from collections import Counter
from collections.abc import Sequence

import shapely

from gpucrowd.importing.draft import Draft, DraftDoubt, Edge, Flight, Level, Opening, TracedShape
from gpucrowd.importing.ifc.building import STOREY_TOLERANCE, Building
from gpucrowd.importing.ifc.decks import Deck, storey_of
from gpucrowd.importing.ifc.doorways import Doorway
from gpucrowd.importing.ifc.exits import DoorsAndExits
from gpucrowd.importing.ifc.links import Link
from gpucrowd.importing.ifc.log import ImportLog
from gpucrowd.importing.ifc.plane import clipped, inner_point, minus, unite
from gpucrowd.importing.names import Names
from gpucrowd.scene import areas

LARGEST_LANDING = 30.0  # m²; a smaller slab between storeys, with no space on it, is a landing


def name_decks(decks: Sequence[Deck], building: Building) -> None:
    """Name each deck for its storey. All but a storey's largest get their height as well."""
    names, seen = Names(), set()
    for deck in sorted(decks, key=lambda each: -each.floor.area):
        storey = storey_of(deck.height, building.storeys)
        if storey is None:
            name = f"level {deck.height:+.2f}"
        elif storey in seen or (
            abs(deck.height - storey.height) > STOREY_TOLERANCE and not deck.rooms
        ):
            name = f"{storey.name} {deck.height - storey.height:+.2f}"
        else:
            name = storey.name
            seen.add(storey)
        deck.name = names.take(name, "level")


def assemble(
    decks: Sequence[Deck],
    links: Sequence[Link],
    gates: DoorsAndExits,
    doorways: Sequence[Doorway],
    building: Building,
    log: ImportLog,
) -> Draft:
    draft = Draft(guesses=log.guesses, notices=log.notices)
    used = [end.deck for link in links for end in (link.lower, link.upper)]
    kept = [d for d in decks if not d.floor.is_empty and (d in used or not d.is_landing)]
    kept.sort(key=lambda deck: deck.height)
    storeys = [deck for deck in kept if not _is_landing(deck, building)] or kept

    def storey_at(height: float) -> str:
        lower = [deck for deck in storeys if deck.height <= height + 0.35]
        return (lower[-1:] or storeys)[0].name if storeys else ""

    names = Names(deck.name.casefold() for deck in kept if not deck.is_landing)
    for deck in kept:
        if deck.is_landing:
            deck.name = names.take(deck.name, "landing")
        if deck in storeys:
            draft.levels.append(Level(deck.name, deck.height, deck.floor))
            _draw(deck, doorways, draft)
        else:
            storey = storey_at(deck.height - 0.35)
            draft.levels.append(Level(deck.name, deck.height, deck.floor, storey))
    pieces, counts = Counter(link.flight.element.aggregate_id for link in links), Counter[int]()
    for link in sorted(links, key=lambda each: each.flight.bottom):
        element = link.flight.element
        counts[element.aggregate_id] += 1
        name = element.name or ("ramp" if link.flight.is_ramp else "stair")
        name += (
            f" flight {counts[element.aggregate_id]}" if pieces[element.aggregate_id] > 1 else ""
        )
        lower, upper = (Edge(end.deck.name, end.line) for end in (link.lower, link.upper))
        draft.flights.append(Flight(name, lower, upper, link.flight.is_ramp))
    draft.doors = [Opening(name, on.name, line) for name, on, line in gates.doors if on in kept]
    draft.exits = [Opening(name, on.name, line) for name, on, line in gates.exits if on in kept]
    # Anything 2 m above the top storey is a roof, which would hide that storey in its picture.
    highest = max((deck.height for deck in storeys), default=0) + 2
    draft.traces += [
        TracedShape(storey_at(z), kind, shape) for z, kind, shape in log.traces if z < highest
    ]
    draft.doubts = [DraftDoubt(kind, text, storey_at(z), at) for z, kind, text, at in log.doubts]
    return draft


def _is_landing(deck: Deck, building: Building) -> bool:
    if deck.is_landing:
        return True
    is_storey = building.has_storey_at(deck.height)
    is_small = all(part.area < LARGEST_LANDING for part in deck.floor.geoms)
    return is_small and not is_storey and not deck.rooms


def _draw(deck: Deck, doorways: Sequence[Doorway], draft: Draft) -> None:
    """Add a deck's walls, windows, obstacles and room names to the draft, for its picture."""
    here = [each for each in doorways if abs(each.sill - deck.height) < 1]
    windows = unite(each.hole for each in here if each.kind == "window")
    obstacles = areas.overlap(unite([deck.obstacles, deck.railings]), deck.inside)
    draft.traces += [
        trace
        for trace in (
            TracedShape(deck.name, "wall", minus(deck.walls, deck.floor, windows)),
            TracedShape(deck.name, "window", windows),
            TracedShape(deck.name, "obstacle", minus(obstacles, deck.walls)),
        )
        if not trace.shape.is_empty
    ]
    for room in deck.rooms:
        floor = clipped(deck.floor, room.area)
        if room.element.name and floor.area > 0.5:
            centre = floor.centroid
            place = centre if shapely.contains(floor, centre) else inner_point(floor)
            draft.labels.append((deck.name, room.element.name, place))
