"""Joins the ends of stairs and ramps to the decks, and makes decks of their landings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely
from shapely import Geometry, LineString

from gpucrowd.importing.ifc.building import STEP_HEIGHT, Building, Element
from gpucrowd.importing.ifc.decks import Deck
from gpucrowd.importing.ifc.doorways import Doorway
from gpucrowd.importing.ifc.flights import SHORTEST_LANDING, MeasuredStairs, StraightFlight, Tread
from gpucrowd.importing.ifc.log import ImportLog, the
from gpucrowd.importing.ifc.plane import (
    RAYS,
    Axes,
    clipped,
    edge_length,
    first_hits,
    grown,
    longest_line,
    minus,
    share_inside,
    unite,
    without_gaps,
)
from gpucrowd.importing.ifc.stairs import StairObstacles
from gpucrowd.scene import areas

REACH = 0.45  # m; a gap up to this between a stair and its floor is filled
HEIGHT_TOLERANCE = 0.3  # m; by which a stair may miss its floor in height
HEADROOM = 2.0  # m; from a floor to the treads above it, for people to pass beneath
THRESHOLD = 0.15  # m; of floor between a stair and a door at its very end
NARROWEST_GAP = 0.38  # m; a narrower gap beside a stair is closed, as it would trap a broad person
SLIGHT_LOSS = 0.2  # m; a flight may lose this much of its width without a warning
FORECOURT = 1.5  # m; from the foot of an outside stair to its exit
ADD_BY_HAND = "so nobody uses it; add it to the scene as [[stairs]] or [[ramps]]"


@dataclass(frozen=True)
class LinkEnd:
    """The line along which a flight meets a deck."""

    deck: Deck
    line: LineString


@dataclass(frozen=True)
class Link:
    """A flight whose two ends are joined to decks."""

    flight: StraightFlight
    lower: LinkEnd
    upper: LinkEnd


class Linker:
    """Joins flights to decks.

    It adds the landings to `decks`, and fills `links` and `exits`. Those exits lie at the feet of
    outside stairs.
    """

    def __init__(
        self,
        building: Building,
        decks: list[Deck],
        ground: Sequence[Deck],
        doorways: Sequence[Doorway],
        log: ImportLog,
    ) -> None:
        self._building, self._decks, self._ground = building, decks, ground
        self._storeys = [deck for deck in decks if not deck.inside.is_empty]
        self._doorways, self._log = doorways, log
        self._obstacles = StairObstacles(building)
        self.links: list[Link] = []
        self.exits: list[tuple[str, LinkEnd]] = []

    def link(self, measured: MeasuredStairs) -> None:
        self._report_unmeasured(measured)
        flights = [flight for flight in measured.flights if not self._leave_out_if_approach(flight)]
        for landing in measured.landings:
            is_served = shapely.dwithin(
                landing.area, [flight.outline for flight in flights], REACH
            ).any()
            if is_served or self._is_indoors(landing.area, landing.height):
                self._add_landing(landing)
        for joint in measured.joints:
            self._new_deck(joint)
        for element in dict.fromkeys(joint.element for joint in measured.joints):
            self._log.notes.append(
                f"{the('stair', element.name)} turns as it climbs; it is made of straight flights "
                "with short level landings between them"
            )
        for flight in measured.too_tight:
            text = f"{flight.title} turns too tightly to be made of flat flights, {ADD_BY_HAND}"
            self._log.doubt(flight.bottom + HEIGHT_TOLERANCE, "stair", text, flight.outline)
        for flight in flights:
            self._add_served_outdoors(flight)
        flights = [piece for flight in flights for piece in self._split(flight)]
        for deck in self._decks:
            if not deck.is_landing:
                deck.floor = minus(
                    deck.floor, _too_low(deck, flights, measured.landings + measured.joints)
                )
        for flight in flights:
            self._join(flight)
        for link in self.links:
            outline = unite([_outline(link)])
            for end in (link.lower, link.upper):
                end.deck.floor = minus(end.deck.floor, outline)
                end.deck.accesses.append(end.line)

    def _report_unmeasured(self, measured: MeasuredStairs) -> None:
        """Report the stairs, ramps and escalators that gave no flight.

        Indoors, they are obstacles.
        """
        known = {flight.element.aggregate_id for flight in measured.flights}
        known |= {tread.element.aggregate_id for tread in measured.treads}
        aggregates: dict[int, list[Element]] = {}
        for element in self._building.all("stair", "ramp", "escalator"):
            aggregates.setdefault(element.aggregate_id, []).append(element)
        for aggregate_id, elements in aggregates.items():
            outline = unite(element.mesh.footprint for element in elements)
            bottom, top = min(p.mesh.bottom for p in elements), max(p.mesh.top for p in elements)
            if aggregate_id in known or outline.is_empty:
                self._log.trace(bottom + HEIGHT_TOLERANCE, "stair", outline)
                continue
            first = elements[0]
            if self._is_approach(outline, top):
                self._log.leave_out(top, "steps and ramps out of doors", first.name, outline)
            elif top - bottom > STEP_HEIGHT:
                cause = "was not understood, as no treads or even slope were found on it"
                if first.kind == "escalator":
                    cause = "is not imported"
                text = f"{the(first.kind, first.name)} {cause}, {ADD_BY_HAND}"
                self._log.doubt(bottom + HEIGHT_TOLERANCE, "stair", text, outline)
                self._log.trace(bottom + HEIGHT_TOLERANCE, "stair", outline)
                for deck in self._decks:
                    low, high = deck.height + STEP_HEIGHT, deck.height + HEADROOM
                    deck.floor = minus(
                        deck.floor, *(p.mesh.plan_between(low, high) for p in elements)
                    )

    def _is_indoors(self, shape: Geometry, height: float) -> bool:
        """Whether a shape lies within the outer walls of any storey within 4 m of this height.

        One storey does not tell, since a stairwell in it may be open to one side.
        """
        near = [deck for deck in self._storeys if abs(deck.height - height) < 4]
        return any(share_inside(shape, deck.inside) > 0.5 for deck in near)

    def _is_approach(self, shape: Geometry, top: float) -> bool:
        """Whether steps are an *approach*: outdoors, and no higher than the ground floor.

        People who reach such steps have already left the building.
        """
        ground = [deck for deck in self._ground if top < deck.height + HEIGHT_TOLERANCE]
        return bool(ground) and not self._is_indoors(shape, top)

    def _leave_out_if_approach(self, flight: StraightFlight) -> bool:
        """Log a flight as left out if its whole stair is an approach, and return whether it is.

        The lower flights of an outside stair from an upper floor are therefore kept.
        """
        elements = [
            each
            for each in self._building.all(flight.element.kind)
            if each.aggregate_id == flight.element.aggregate_id
        ]
        # The mesh may include a handrail, which stands up to 1.2 m above the treads.
        top = max(flight.top, max(element.mesh.top for element in elements) - 1.2)
        if is_left := self._is_approach(flight.outline, top):
            what = "steps and ramps out of doors"
            self._log.leave_out(flight.top, what, flight.element.name, flight.outline)
        return is_left

    def _add_landing(self, landing: Tread) -> None:
        """Join a landing to a deck beside it at its height, or else make it a deck of its own."""
        area = minus(landing.area, self._obstacles.over(landing.area, landing.height))
        for deck in sorted(self._decks, key=lambda each: abs(each.height - landing.height)):
            near = shapely.dwithin(area, [deck.floor, deck.outdoors], REACH).any()
            if abs(deck.height - landing.height) < 0.1 and near and not deck.is_landing:
                if not self._is_indoors(area, landing.height):
                    deck.outdoors = without_gaps(unite([deck.outdoors, area]), 0.1)
                    return
                around = clipped(deck.floor, grown(area, 0.3))
                joined = without_gaps(unite([area, around]), 0.15)
                if clipped(around, area.buffer(0.15)).area < 0.04:  # they meet at a corner at most
                    joined = unite([area, clipped(deck.floor, area.buffer(REACH))]).convex_hull
                deck.floor = unite([deck.floor, minus(joined, deck.walls, deck.railings)])
                return
        self._new_deck(replace(landing, area=area))

    def _new_deck(self, landing: Tread) -> Deck:
        name = f"{landing.element.name} landing".strip()
        deck = Deck(landing.height, name, is_landing=True, floor=unite([landing.area]))
        self._decks.append(deck)
        return deck

    def _add_served_outdoors(self, flight: StraightFlight) -> None:
        """Add each balcony or walkway that the flight serves to the floor, as a way out."""
        for edge, height in ((flight.lower, flight.bottom), (flight.upper, flight.top)):
            for deck in self._decks:
                if abs(deck.height - height) <= HEIGHT_TOLERANCE and deck not in self._ground:
                    near = shapely.dwithin(deck.outdoors.geoms, LineString(edge).centroid, REACH)
                    served = np.array(deck.outdoors.geoms, object)[near]
                    deck.floor = unite([deck.floor, *served])

    def _split(self, flight: StraightFlight) -> list[StraightFlight]:
        """Halve a flight that its upper deck passes over, or that has a door beneath its top.

        A scene cuts a flight out of both its levels, even where they pass over or under it. With a
        landing in the middle, each half is cut out of only one of the two decks.
        """
        if flight.top - flight.bottom < HEADROOM + STEP_HEIGHT or flight.length < 2:
            return [flight]
        foot, head = flight.piece(0, 0.3).outline, flight.piece(0.7, 1).outline
        is_bridged = any(
            abs(deck.height - flight.top) <= HEIGHT_TOLERANCE
            and deck.has_slabs
            and not clipped(deck.floor, foot).buffer(-0.2).is_empty
            and share_inside(head, deck.floor) < 0.5
            for deck in self._storeys
        )
        has_door = any(
            abs(each.sill - flight.bottom) <= HEIGHT_TOLERANCE
            and each.point.distance(head) < each.depth
            for each in self._doorways
        )
        if not is_bridged and not has_door:
            return [flight]
        half = SHORTEST_LANDING / flight.length / 2
        middle = (flight.bottom + flight.top) / 2
        self._new_deck(Tread(flight.element, middle, flight.piece(0.5 - half, 0.5 + half).outline))
        lower, upper = flight.piece(0, 0.5 - half), flight.piece(0.5 + half, 1)
        return [replace(lower, top=middle), replace(upper, bottom=middle)]

    def _join(self, flight: StraightFlight) -> None:
        """Link a flight to its two decks, or warn that it cannot be linked.

        A single step within one deck becomes a part of that deck's floor.
        """
        lower = self._end(flight.lower[::-1], flight.bottom, flight, None)
        upper = self._end(flight.upper, flight.top, flight, lower.deck if lower else None)
        if upper and not lower:
            lower = self._forecourt(flight)
        if lower and upper and upper.deck.height - lower.deck.height > 0.02:
            self.links.append(Link(flight, lower, upper))
            self._doubt_blocked(self.links[-1])
        elif (
            lower
            and flight.top - flight.bottom <= 1.5 * STEP_HEIGHT
            and self._end(flight.upper, lower.deck.height, flight, None)
        ):
            lower.deck.floor = unite([lower.deck.floor, grown(flight.outline, 1e-3)])
        else:
            which, edge, height = (
                ("top", flight.upper, flight.top)
                if lower
                else ("foot", flight.lower, flight.bottom)
            )
            text = f"{flight.title} has no floor at its {which}, {height:.2f} m up, {ADD_BY_HAND}"
            self._log.doubt(flight.bottom + HEIGHT_TOLERANCE, "stair", text, LineString(edge))

    def _doubt_blocked(self, link: Link) -> None:
        """Warn of a wall or a column on a flight, since a scene's flights have no obstacles."""
        lower, upper = (shapely.get_coordinates(end.line) for end in (link.lower, link.upper))
        taken, solid = self._obstacles.in_the_way(
            replace(link.flight, lower=lower[::-1], upper=upper)
        )
        if taken > SLIGHT_LOSS:
            text = (
                f"a wall or a column takes {taken:.1f} m of the width of {link.flight.title}, but "
                "people walk through it; narrow or remove that flight in the scene"
            )
            self._log.doubt(link.flight.bottom + HEIGHT_TOLERANCE, "stair", text, solid)

    def _end(
        self, edge: np.ndarray, height: float, flight: StraightFlight, other: Deck | None
    ) -> LinkEnd | None:
        """Find the deck to the left of a flight's edge, and extend its floor up to the edge."""
        width, axes = edge_length(edge), Axes.along_edge(edge)
        decks = [deck for deck in self._decks if abs(deck.height - height) <= HEIGHT_TOLERANCE]
        for deck in sorted(decks, key=lambda each: abs(each.height - height)):
            if deck is other or not (apron := self._apron(deck, axes, width)):
                continue
            start, area = apron
            floor = unite([deck.floor, area])
            free = longest_line(axes.line(0, start + 0.006, width, start + 0.006) & floor)
            if free is None or free.length < 0.3:
                continue
            deck.floor = floor
            u0, _, u1, _ = axes.bounds(free)
            u0, u1 = (0 if u0 < 0.012 else u0), (width if u1 > width - 0.012 else u1)
            line = axes.line(u0, start, u1, start)
            if u1 - u0 < width - SLIGHT_LOSS:
                text = (
                    f"{flight.title} is {width:.2f} m wide, but meets its floor along only "
                    f"{u1 - u0:.2f} m and narrows to that; correct its edge if this is wrong"
                )
                self._log.doubt(deck.height, "stair", text, line)
            return LinkEnd(deck, line)
        return None

    def _apron(self, deck: Deck, axes: Axes, width: float) -> tuple[float, Geometry] | None:
        """The gap between a flight's edge and the deck's floor or a door; None if neither is near.

        Returns how far the edge must move to leave a threshold before a door, and the area to fill.
        """
        zone = axes.box(0, 0, width, REACH)
        walls = clipped(deck.walls, zone)
        floor = clipped(deck.floor, zone)
        gaps = first_hits(axes, (0, width), (0.003, REACH), floor, walls)
        if len(gaps) >= 2:
            # A stair's own handrails run on past its ends, and must not cut it off from the floor.
            rails = clipped(deck.railings, axes.box(0, 0, width, 0.3))
            is_met = len(gaps) == RAYS and max(gaps) < 0.004
            fill = [] if is_met else [axes.box(0, 0, width, max(gaps) + 0.01)]
            area = unite([*fill, grown(rails, 1e-4) & zone])
            return 0.0, minus(area, walls, clipped(deck.obstacles, zone))
        doors = [
            each.hole for each in self._doorways if abs(each.sill - deck.height) <= HEIGHT_TOLERANCE
        ]
        if deck.is_landing or not shapely.intersects(zone, doors).any():
            return None
        if not (gaps := first_hits(axes, (0, width), (-0.1, REACH), walls)):
            return None
        start = min(0.0, min(gaps) - THRESHOLD)
        return start, minus(axes.box(0, start, width, max(gaps)), walls)

    def _forecourt(self, flight: StraightFlight) -> LinkEnd | None:
        """Make a small deck with an exit at the foot of an outside stair to the ground."""
        edge = flight.lower[::-1]
        width, axes = edge_length(edge), Axes.along_edge(edge)
        area = axes.box(0, 0, width, FORECOURT)
        is_ground = any(
            -1.5 < flight.bottom - deck.height < HEIGHT_TOLERANCE for deck in self._ground
        )
        if not is_ground or any(share_inside(area, deck.inside) > 0.5 for deck in self._ground):
            return None
        deck = self._new_deck(Tread(flight.element, flight.bottom, area))
        deck.name = f"{flight.element.name} foot".strip()
        line = axes.line(0, FORECOURT, width, FORECOURT)
        self.exits.append((f"{flight.element.name} exit".strip(), LinkEnd(deck, line)))
        text = (
            f"{flight.title} ends out of doors, so its foot is taken for an exit; remove that exit "
            "if it leads nowhere"
        )
        self._log.doubt(flight.bottom, "exit", text, line)
        return LinkEnd(deck, LineString(edge))


def _outline(link: Link) -> Geometry:
    return shapely.MultiLineString([link.lower.line, link.upper.line]).convex_hull


def _too_low(deck: Deck, flights: Sequence[StraightFlight], landings: Sequence[Tread]) -> Geometry:
    """The area of a deck under stairs with too little headroom, with the narrow gaps beside it."""
    shapes = [each.area for each in landings if STEP_HEIGHT < each.height - deck.height < HEADROOM]
    for flight in flights:
        if flight.top > deck.height + HEIGHT_TOLERANCE and flight.bottom < deck.height + HEADROOM:
            fraction = (deck.height + HEADROOM - flight.bottom) / (flight.top - flight.bottom)
            shapes.append(flight.piece(0, min(fraction, 1)).outline)
    low = unite(shapes)
    around = grown(low, NARROWEST_GAP)
    return areas.overlap(
        without_gaps(unite([low, clipped(deck.walls, around)]), NARROWEST_GAP), around
    )
