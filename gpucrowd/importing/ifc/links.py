"""Joins the ends of stairs and ramps to the decks, and makes decks of their landings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely
from shapely import Geometry, LineString

from gpucrowd.importing.ifc.building import STEP, Building, Part
from gpucrowd.importing.ifc.decks import Deck
from gpucrowd.importing.ifc.doorways import Doorway
from gpucrowd.importing.ifc.plane import (
    RAYS,
    Axes,
    first_hits,
    grown,
    less,
    longest,
    share,
    unit,
    unite,
    within,
    without_gaps,
)
from gpucrowd.importing.ifc.report import Report, the
from gpucrowd.importing.ifc.runs import JOINT, Measured, Run, Tread
from gpucrowd.importing.ifc.stairs import Walls
from gpucrowd.scene import areas

REACH = 0.45  # m; a gap up to this between a stair and its floor is filled
MISFIT = 0.3  # m; by which a stair may miss its floor in height
HEADROOM = 2.0  # m; from a floor to the treads above it, for people to pass beneath
THRESHOLD = 0.15  # m; of floor between a stair and a door at its very end
SQUEEZE = 0.38  # m; a narrower gap beside a stair would trap a broad person
SLIGHT_LOSS = 0.2  # m; of a flight's width, which gives no warning
FORECOURT = 1.5  # m; from the foot of an outside stair to its exit
ADVICE = "so nobody uses it; add it to the scene as [[stairs]] or [[ramps]]"


@dataclass(frozen=True)
class End:
    deck: Deck
    line: LineString


@dataclass(frozen=True)
class Link:
    run: Run
    lower: End
    upper: End


class Linker:
    """Adds landings to `decks`, and fills `links` and `exits`, the feet of outside stairs."""

    def __init__(
        self,
        building: Building,
        decks: list[Deck],
        ground: Sequence[Deck],
        doorways: Sequence[Doorway],
        report: Report,
    ) -> None:
        self._building, self._decks, self._ground = building, decks, ground
        self._storeys = [deck for deck in decks if not deck.inside.is_empty]
        self._doorways, self._report = doorways, report
        self._walls = Walls(building)
        self.links: list[Link] = []
        self.exits: list[tuple[str, End]] = []

    def link(self, measured: Measured) -> None:
        self._report_unmeasured(measured)
        runs = [run for run in measured.runs if not self._leave_outside(run)]
        for landing in measured.landings:
            is_served = shapely.dwithin(landing.area, [run.outline for run in runs], REACH).any()
            if is_served or self._is_indoors(landing.area, landing.height):
                self._add_landing(landing)
        for joint in measured.joints:
            self._new_deck(joint)
        for part in dict.fromkeys(joint.part for joint in measured.joints):
            self._report.notes.append(
                f"{the('stair', part.name)} turns as it climbs; it is made of straight flights "
                "with short level landings between them"
            )
        for run in measured.too_tight:
            text = f"{run.title} turns too tightly to be made of flat flights, {ADVICE}"
            self._report.doubt(run.bottom + MISFIT, "stair", text, run.outline)
        for run in runs:
            self._take_in_outdoors(run)
        runs = [piece for run in runs for piece in self._split(run)]
        for deck in self._decks:
            if not deck.is_landing:
                deck.floor = less(
                    deck.floor, _too_low(deck, runs, measured.landings + measured.joints)
                )
        for run in runs:
            self._join(run)
        for link in self.links:
            outline = unite([_outline(link)])
            for end in (link.lower, link.upper):
                end.deck.floor = less(end.deck.floor, outline)
                end.deck.ways.append(end.line)

    def _report_unmeasured(self, measured: Measured) -> None:
        known = {run.part.whole for run in measured.runs}
        known |= {tread.part.whole for tread in measured.treads}
        wholes: dict[int, list[Part]] = {}
        for part in self._building.all("stair", "ramp", "escalator"):
            wholes.setdefault(part.whole, []).append(part)
        for whole, parts in wholes.items():
            outline = unite(part.mesh.footprint for part in parts)
            bottom, top = min(p.mesh.bottom for p in parts), max(p.mesh.top for p in parts)
            if whole in known or outline.is_empty:
                self._report.trace(bottom + MISFIT, "stair", outline)
                continue
            first = parts[0]
            if self._is_approach(outline, top):
                self._report.leave_out(top, "steps and ramps out of doors", first.name, outline)
            elif top - bottom > STEP:
                cause = "was not understood, as no treads or even slope were found on it"
                if first.kind == "escalator":
                    cause = "is not imported"
                text = f"{the(first.kind, first.name)} {cause}, {ADVICE}"
                self._report.doubt(bottom + MISFIT, "stair", text, outline)
                self._report.trace(bottom + MISFIT, "stair", outline)
                for deck in self._decks:
                    low, high = deck.height + STEP, deck.height + HEADROOM
                    deck.floor = less(deck.floor, *(p.mesh.shadow(low, high) for p in parts))

    def _is_indoors(self, shape: Geometry, height: float) -> bool:
        """A well in a floor may be open to one side, so the storeys around it are asked too."""
        near = [deck for deck in self._storeys if abs(deck.height - height) < 4]
        return any(share(shape, deck.inside) > 0.5 for deck in near)

    def _is_approach(self, shape: Geometry, top: float) -> bool:
        """Whether steps lie beyond the exits, where people are out already."""
        ground = [deck for deck in self._ground if top < deck.height + MISFIT]
        return bool(ground) and not self._is_indoors(shape, top)

    def _leave_outside(self, run: Run) -> bool:
        """The lower flights of a stair from an upper floor are no approach."""
        parts = [each for each in self._building.all(run.part.kind) if each.whole == run.part.whole]
        top = max(run.top, max(part.mesh.top for part in parts) - 1.2)  # less a handrail
        if is_left := self._is_approach(run.outline, top):
            what = "steps and ramps out of doors"
            self._report.leave_out(run.top, what, run.part.name, run.outline)
        return is_left

    def _add_landing(self, landing: Tread) -> None:
        area = less(landing.area, self._walls.over(landing.area, landing.height))
        for deck in sorted(self._decks, key=lambda each: abs(each.height - landing.height)):
            near = shapely.dwithin(area, [deck.floor, deck.outdoors], REACH).any()
            if abs(deck.height - landing.height) < 0.1 and near and not deck.is_landing:
                if not self._is_indoors(area, landing.height):
                    deck.outdoors = without_gaps(unite([deck.outdoors, area]), 0.1)
                    return
                around = within(deck.floor, grown(area, 0.3))
                joined = without_gaps(unite([area, around]), 0.15)
                if within(around, area.buffer(0.15)).area < 0.04:  # they meet at a corner at most
                    joined = unite([area, within(deck.floor, area.buffer(REACH))]).convex_hull
                deck.floor = unite([deck.floor, less(joined, deck.walls, deck.railings)])
                return
        self._new_deck(replace(landing, area=area))

    def _new_deck(self, landing: Tread) -> Deck:
        name = f"{landing.part.name} landing".strip()
        deck = Deck(landing.height, name, is_landing=True, floor=unite([landing.area]))
        self._decks.append(deck)
        return deck

    def _take_in_outdoors(self, run: Run) -> None:
        """A balcony or a walkway that a stair serves is a part of the way out."""
        for edge, height in ((run.lower, run.bottom), (run.upper, run.top)):
            for deck in self._decks:
                if abs(deck.height - height) <= MISFIT and deck not in self._ground:
                    near = shapely.dwithin(deck.outdoors.geoms, LineString(edge).centroid, REACH)
                    served = np.array(deck.outdoors.geoms, object)[near]
                    deck.floor = unite([deck.floor, *served])

    def _split(self, run: Run) -> list[Run]:
        """A scene cuts a flight out of both its levels, even where they pass over or under it.

        Of a flight in two halves, each is cut out of one level only.
        """
        if run.top - run.bottom < HEADROOM + STEP or run.length < 2:
            return [run]
        foot, head = run.piece(0, 0.3).outline, run.piece(0.7, 1).outline
        is_bridged = any(
            abs(deck.height - run.top) <= MISFIT
            and deck.has_slabs
            and not within(deck.floor, foot).buffer(-0.2).is_empty
            and share(head, deck.floor) < 0.5
            for deck in self._storeys
        )
        has_door = any(
            abs(each.sill - run.bottom) <= MISFIT and each.point.distance(head) < each.depth
            for each in self._doorways
        )
        if not is_bridged and not has_door:
            return [run]
        half = JOINT / run.length / 2
        middle = (run.bottom + run.top) / 2
        self._new_deck(Tread(run.part, middle, run.piece(0.5 - half, 0.5 + half).outline))
        lower, upper = run.piece(0, 0.5 - half), run.piece(0.5 + half, 1)
        return [replace(lower, top=middle), replace(upper, bottom=middle)]

    def _join(self, run: Run) -> None:
        lower = self._end(run.lower[::-1], run.bottom, run, None)
        upper = self._end(run.upper, run.top, run, lower.deck if lower else None)
        if upper and not lower:
            lower = self._forecourt(run)
        if lower and upper and upper.deck.height - lower.deck.height > 0.02:
            self.links.append(Link(run, lower, upper))
            self._doubt_blocked(self.links[-1])
        elif (
            lower
            and run.top - run.bottom <= 1.5 * STEP
            and self._end(run.upper, lower.deck.height, run, None)
        ):
            lower.deck.floor = unite([lower.deck.floor, grown(run.outline, 1e-3)])
        else:
            which, edge, height = (
                ("top", run.upper, run.top) if lower else ("foot", run.lower, run.bottom)
            )
            text = f"{run.title} has no floor at its {which}, {height:.2f} m up, {ADVICE}"
            self._report.doubt(run.bottom + MISFIT, "stair", text, LineString(edge))

    def _doubt_blocked(self, link: Link) -> None:
        """A scene's flight is clear between its two edges."""
        lower, upper = (shapely.get_coordinates(end.line) for end in (link.lower, link.upper))
        taken, solid = self._walls.in_the_way(replace(link.run, lower=lower[::-1], upper=upper))
        if taken > SLIGHT_LOSS:
            text = (
                f"a wall or a column takes {taken:.1f} m of the width of {link.run.title}, but "
                "people walk through it; narrow or remove that flight in the scene"
            )
            self._report.doubt(link.run.bottom + MISFIT, "stair", text, solid)

    def _end(self, edge: np.ndarray, height: float, run: Run, other: Deck | None) -> End | None:
        """The floor that lies to the left of an edge, which is made to reach it."""
        width = float(np.hypot(*(edge[1] - edge[0])))
        axes = Axes(edge[0], unit(edge[1] - edge[0]))
        decks = [deck for deck in self._decks if abs(deck.height - height) <= MISFIT]
        for deck in sorted(decks, key=lambda each: abs(each.height - height)):
            if deck is other or not (apron := self._apron(deck, axes, width)):
                continue
            start, area = apron
            floor = unite([deck.floor, area])
            free = longest(axes.line(0, start + 0.006, width, start + 0.006) & floor)
            if free is None or free.length < 0.3:
                continue
            deck.floor = floor
            u0, _, u1, _ = axes.bounds(free)
            u0, u1 = (0 if u0 < 0.012 else u0), (width if u1 > width - 0.012 else u1)
            line = axes.line(u0, start, u1, start)
            if u1 - u0 < width - SLIGHT_LOSS:
                text = (
                    f"{run.title} is {width:.2f} m wide, but meets its floor along only "
                    f"{u1 - u0:.2f} m and narrows to that; correct its edge if this is wrong"
                )
                self._report.doubt(deck.height, "stair", text, line)
            return End(deck, line)
        return None

    def _apron(self, deck: Deck, axes: Axes, width: float) -> tuple[float, Geometry] | None:
        """How far the edge must move, and the area between it and the floor or a door."""
        zone = axes.box(0, 0, width, REACH)
        walls = within(deck.walls, zone)
        floor = within(deck.floor, zone)
        gaps = first_hits(axes, (0, width), (0.003, REACH), floor, walls)
        if len(gaps) >= 2:
            # A stair's own handrails run on over its ends, and must not part them.
            rails = within(deck.railings, axes.box(0, 0, width, 0.3))
            is_met = len(gaps) == RAYS and max(gaps) < 0.004
            fill = [] if is_met else [axes.box(0, 0, width, max(gaps) + 0.01)]
            area = unite([*fill, grown(rails, 1e-4) & zone])
            return 0.0, less(area, walls, within(deck.obstacles, zone))
        doors = [each.hole for each in self._doorways if abs(each.sill - deck.height) <= MISFIT]
        if deck.is_landing or not shapely.intersects(zone, doors).any():
            return None
        if not (gaps := first_hits(axes, (0, width), (-0.1, REACH), walls)):
            return None
        start = min(0.0, min(gaps) - THRESHOLD)
        return start, less(axes.box(0, start, width, max(gaps)), walls)

    def _forecourt(self, run: Run) -> End | None:
        """The ground at the foot of an outside stair."""
        edge = run.lower[::-1]
        width = float(np.hypot(*(edge[1] - edge[0])))
        axes = Axes(edge[0], unit(edge[1] - edge[0]))
        area = axes.box(0, 0, width, FORECOURT)
        is_ground = any(-1.5 < run.bottom - deck.height < MISFIT for deck in self._ground)
        if not is_ground or any(share(area, deck.inside) > 0.5 for deck in self._ground):
            return None
        deck = self._new_deck(Tread(run.part, run.bottom, area))
        deck.name = f"{run.part.name} foot".strip()
        line = axes.line(0, FORECOURT, width, FORECOURT)
        self.exits.append((f"{run.part.name} exit".strip(), End(deck, line)))
        text = (
            f"{run.title} ends out of doors, so its foot is taken for an exit; remove that exit "
            "if it leads nowhere"
        )
        self._report.doubt(run.bottom, "exit", text, line)
        return End(deck, LineString(edge))


def _outline(link: Link) -> Geometry:
    return shapely.MultiLineString([link.lower.line, link.upper.line]).convex_hull


def _too_low(deck: Deck, runs: Sequence[Run], landings: Sequence[Tread]) -> Geometry:
    """What people cannot pass under, and the gaps beside it."""
    shapes = [each.area for each in landings if STEP < each.height - deck.height < HEADROOM]
    for run in runs:
        if run.top > deck.height + MISFIT and run.bottom < deck.height + HEADROOM:
            part = (deck.height + HEADROOM - run.bottom) / (run.top - run.bottom)
            shapes.append(run.piece(0, min(part, 1)).outline)
    low = unite(shapes)
    around = grown(low, SQUEEZE)
    return areas.overlap(without_gaps(unite([low, within(deck.walls, around)]), SQUEEZE), around)
