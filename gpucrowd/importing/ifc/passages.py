"""Finds what lies at each side of a doorway: floor, the outside, a wall or nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import shapely
from shapely import Geometry, LineString

from gpucrowd.importing.ifc.building import CAVITY, Building
from gpucrowd.importing.ifc.decks import Deck
from gpucrowd.importing.ifc.doorways import HIGHEST_SILL, Doorway
from gpucrowd.importing.ifc.floors import find_walls_and_obstacles
from gpucrowd.importing.ifc.plane import (
    clipped,
    first_hits,
    minus,
    share_inside,
    unite,
    without_gaps,
)
from gpucrowd.scene import areas

THICKEST_LAYERS = 0.55  # m; a door is cut through this much wall beyond the layer that holds it


@dataclass(frozen=True)
class Side:
    """What lies at one face of a doorway, and the v on the doorway's axes at which it starts."""

    kind: Literal["floor", "outside", "nothing", "wall"]
    offset: float


@dataclass(frozen=True)
class Passage:
    """A doorway with floor on its near side."""

    doorway: Doorway
    deck: Deck
    near: Side
    far: Side

    @property
    def direction(self) -> float:
        """The sign of v from the near side to the far side."""
        return float(np.sign(self.far.offset - self.near.offset))

    def beyond(self, distance: float) -> LineString:
        """The line from jamb to jamb, moved to this distance beyond the far side."""
        return self.doorway.across(self.far.offset + self.direction * distance)

    @property
    def uncut_wall(self) -> float:
        """The thickness of the walls across the passage that have no opening for it."""
        doorway = self.doorway
        middle = sum(doorway.clear) / 2
        line = doorway.axes.line(middle, self.near.offset, middle, self.far.offset)
        solid = line & clipped(self.deck.walls, line.buffer(0.1))
        return (solid - unite([doorway.hole, *doorway.layers])).length

    @property
    def area(self) -> Geometry:
        start, end = self.doorway.clear
        overlap = 0.002 * self.direction  # so that rounding leaves no crack
        far = self.far.offset + (overlap if self.far.kind == "floor" else 0)
        area = self.doorway.axes.box(start, self.near.offset - overlap, end, far)
        return minus(area, clipped(self.deck.obstacles, area))


def find_passages(
    doorways: Sequence[Doorway], decks: Sequence[Deck], building: Building
) -> tuple[list[Passage], list[Doorway]]:
    """The passages, and the doors that have floor on neither side."""
    passages, strays = [], []
    for doorway in doorways:
        if doorway.kind == "window":
            continue
        near = [
            deck
            for deck in decks
            if abs(deck.height - doorway.sill) <= HIGHEST_SILL
            and shapely.dwithin(deck.floor, doorway.hole, THICKEST_LAYERS)
        ]
        for deck in sorted(
            near, key=lambda each: (each.is_landing, abs(each.height - doorway.sill))
        ):
            if deck.is_landing and deck.walls.is_empty:
                find_walls_and_obstacles(deck, building, doorways)
            others = [
                each.hole
                for each in doorways
                if each.kind == "opening" == doorway.kind
                and abs(each.sill - doorway.sill) <= HIGHEST_SILL
            ]
            faces = [_side(doorway, deck, direction, others) for direction in (1, -1)]
            faces.sort(key=lambda side: side.kind != "floor")
            if faces[0].kind == "floor":
                passages.append(Passage(doorway, deck, *faces))
                break
        else:
            strays += [doorway] if doorway.kind == "door" else []
    return passages, strays


def _side(doorway: Doorway, deck: Deck, direction: int, openings: list[Geometry]) -> Side:
    """What lies at the face of a doorway in `direction` (1 or -1).

    A door passes through any layer of wall behind it, but an opening with wall behind it is a
    niche.
    """
    axes, face = doorway.axes, direction * doorway.depth / 2
    if deck.floor.covers(doorway.across(face + direction * 0.001)):
        return Side("floor", face + direction * 0.001)
    rays = (0.0, face + direction * THICKEST_LAYERS)
    zone = axes.box(doorway.clear[0], 0, doorway.clear[1], rays[1])
    walls = clipped(deck.walls, zone)
    if doorway.kind == "opening":
        passed = unite(each for each in openings if each.intersects(zone))
    else:
        layers = without_gaps(walls, CAVITY).geoms
        passed = unite(each for each in layers if each.distance(doorway.hole) < 1e-3)
    screen = unite([clipped(deck.railings, zone), minus(walls, passed)])
    floor = clipped(deck.floor, zone)
    if not floor.is_empty:  # a cupboard before a door does not make it lead nowhere
        floor = unite([floor, clipped(deck.obstacles, zone)])
    targets: list[tuple[Literal["floor", "outside", "nothing"], Geometry]] = [
        ("floor", floor),
        ("outside", minus(zone, clipped(deck.inside, zone), walls)),
        ("nothing", minus(zone, without_gaps(walls, CAVITY))),
    ]
    for kind, target in targets:
        hits = first_hits(axes, doorway.clear, rays, target, screen)
        if len(hits) >= (2 if kind == "floor" else 3):
            middle = float(np.median(hits))
            return Side(
                kind, max((hit for hit in hits if abs(hit - middle) < 0.1), key=abs, default=middle)
            )
    return Side("wall", face)


def railed_yard(passage: Passage) -> Geometry | None:
    """The area that railings and the wall close off beyond a door, or None.

    A fence round the whole building does not count.
    """
    deck, beyond = passage.deck, passage.beyond(0.15)
    if deck.railings.is_empty:
        return None
    fence = areas.polygons(unite([deck.inside, deck.railings.buffer(0.1, quad_segs=1)]))
    yards = [shapely.Polygon(ring) for part in fence for ring in part.interiors]
    door = passage.doorway.point
    return next((yard for yard in yards if yard.intersects(beyond) and yard.disjoint(door)), None)


def leads_to_a_balcony(passage: Passage) -> bool:
    yard = railed_yard(passage)
    return yard is not None and yard.area < 40 and share_inside(yard, passage.deck.outdoors) > 0.5
