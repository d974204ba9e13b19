"""Decides whether each passage is an inner door, an exit or shut, and opens the floor there."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import shapely
from shapely import Geometry, LineString, Point

from gpucrowd.importing.draft import Guess
from gpucrowd.importing.ifc.building import Building
from gpucrowd.importing.ifc.decks import Deck
from gpucrowd.importing.ifc.doorways import DEFAULT_FRAME
from gpucrowd.importing.ifc.ground import HIGHEST_GROUND_DOOR, terrain_height
from gpucrowd.importing.ifc.log import ImportLog, the
from gpucrowd.importing.ifc.partitions import stands_free
from gpucrowd.importing.ifc.passages import Passage, leads_to_a_balcony, railed_yard
from gpucrowd.importing.ifc.plane import grown, share_inside, unite
from gpucrowd.importing.options import Options, Position
from gpucrowd.scene import areas
from gpucrowd.scene.messages import Where, counted

# m; a thinner layer of wall across a door is a slip of modelling, and gives no warning.
THICKEST_LINING = 0.07
NEAR = 2.0  # m; from the position given with --open or --shut to its doorway

NamedLine = tuple[str, Deck, LineString]  # a door or an exit, from jamb to jamb


@dataclass
class DoorsAndExits:
    doors: list[NamedLine] = field(default_factory=list)
    exits: list[NamedLine] = field(default_factory=list)


def open_passages(
    passages: Sequence[Passage],
    ground: Sequence[Deck],
    building: Building,
    options: Options,
    log: ImportLog,
    where: Where,
) -> DoorsAndExits:
    """Add the open passages to their decks' floors, and return the doors and exits among them."""
    verdicts = [_verdict(each, ground, building, bool(options.ground)) for each in passages]
    is_open = [verdict in ("inner", "exit") for verdict in verdicts]
    forced = {_nearest(at, passages, is_open, ground, "open", where) for at in options.open}
    shut = {_nearest(at, passages, is_open, ground, "shut", where) for at in options.shut}
    gates, estimated = DoorsAndExits(), 0
    uncut: dict[Passage, float] = {}
    cuts: dict[Deck, list[Geometry]] = {}
    for index, (passage, verdict) in enumerate(zip(passages, verdicts, strict=True)):
        doorway, deck = passage.doorway, passage.deck
        if index in shut:
            log.leave_out(deck.height, "what --shut names", doorway.name, doorway.hole)
        elif is_open[index] or index in forced:
            cuts.setdefault(deck, []).append(passage.area)
            estimated += doorway.is_estimated
            log.trace(deck.height, "door", doorway.hole)
            if verdict != "inner":
                gates.exits.append((doorway.name, deck, passage.beyond(0)))
            elif doorway.kind == "door":
                gates.doors.append((doorway.name, deck, doorway.across(0)))
            if doorway.kind == "door" and (thickness := passage.uncut_wall) > THICKEST_LINING:
                uncut[passage] = thickness
            if index not in forced:
                _doubt_open(passage, verdict, building, log)
        else:
            _report_shut(passage, verdict, ground, log)
    for deck, accesses in cuts.items():
        deck.floor = unite([deck.floor, *accesses])
        deck.accesses += accesses
    _report_uncut(uncut, len(gates.doors) + len(gates.exits), log)
    _doubt_free_doors(passages, verdicts, log)
    if estimated and options.frame is None:
        text = (
            f"the frame takes {DEFAULT_FRAME} m at each jamb of {counted(estimated, 'door')} "
            "whose clear width the model does not give"
        )
        log.guesses.append(Guess(text, "--frame M"))
    if gates.exits:
        text = "each outside door on the ground is an exit"
        log.guesses.append(Guess(text, "--shut X,Y or --open X,Y"))
    return gates


def _verdict(
    passage: Passage, ground: Sequence[Deck], building: Building, ground_is_given: bool
) -> str:
    """What a passage leads to.

    An open passage gives "inner" or "exit". A shut one gives "balcony", or else "nothing", "wall",
    "drop" or "off ground", which `_report_shut` explains.
    """
    if passage.far.kind != "outside":
        return "inner" if passage.far.kind == "floor" else passage.far.kind
    if leads_to_a_balcony(passage):
        return "balcony"
    height = passage.deck.height
    is_ground = passage.deck in ground or (
        passage.deck.is_landing and any(abs(each.height - height) < 0.5 for each in ground)
    )
    terrain = None if ground_is_given else terrain_height(building, passage.beyond(1.0).centroid)
    if terrain is not None and height - terrain > HIGHEST_GROUND_DOOR + 0.5 and is_ground:
        return "exit" if _has_steps(passage, building) else "drop"
    is_level = terrain is not None and -0.3 < height - terrain < 0.6
    return "exit" if is_ground or is_level else "off ground"


def _has_steps(passage: Passage, building: Building) -> bool:
    """Whether outside steps or a ramp rise to the passage's height within 10 m of it."""
    height, beyond = passage.deck.height, passage.beyond(1.0)
    steps = building.between(height - 0.5, height, "stair", "ramp")
    outside = [
        element for element in steps if share_inside(element.mesh.hull, passage.deck.inside) < 0.5
    ]
    return any(element.mesh.hull.distance(beyond) < 10 for element in outside)


def _nearest(
    at: Position,
    passages: Sequence[Passage],
    is_open: Sequence[bool],
    ground: Sequence[Deck],
    option: str,
    where: Where,
) -> int:
    """The index of the passage that --open or --shut means.

    Of doorways above one another, we prefer one that the option changes, and then the one nearest
    to the ground.
    """
    distances = [each.doorway.hole.distance(Point(at)) for each in passages]
    if not distances or min(distances) > NEAR:
        raise where.error(
            f"--{option} {at[0]:g},{at[1]:g}: there is no door or opening within {NEAR:g} m"
        )
    zero = ground[0].height if ground else 0.0
    return min(
        (index for index, distance in enumerate(distances) if distance < min(distances) + 0.2),
        key=lambda i: (is_open[i] == (option == "open"), abs(passages[i].deck.height - zero)),
    )


def _option(option: str, passage: Passage) -> str:
    x, y = passage.doorway.axes.origin
    return f"--{option} {x:.2f},{y:.2f}"


def _report_uncut(uncut: dict[Passage, float], doors: int, log: ImportLog) -> None:
    """Warn of the doors that were cut through a wall which has no opening for them."""
    if len(uncut) == doors > 1:  # the model has no openings, so none of them stands out
        log.notes.append("no door has an opening in its wall, so each is cut through it")
        return
    for passage, thickness in uncut.items():
        text = (
            f"{the('door', passage.doorway.name)} is cut through {thickness:.2f} m of wall that "
            f"has no opening for it; if it is walled up, give {_option('shut', passage)}"
        )
        log.doubt(passage.deck.height, "door", text, passage.doorway.point)


def _doubt_free_doors(passages: Sequence[Passage], verdicts: Sequence[str], log: ImportLog) -> None:
    for passage, verdict in zip(passages, verdicts, strict=True):
        door, floor = passage.doorway, passage.deck.floor
        if verdict == "inner" and door.kind == "door" and stands_free(door, floor, floor.boundary):
            text = (
                f"{the('door', door.name)} has no wall beside it, so people walk round it; if a "
                "wall is missing, add it to the model or cut it out of the plan file"
            )
            log.doubt(passage.deck.height, "walls", text, door.point)


def _doubt_open(passage: Passage, verdict: str, building: Building, log: ImportLog) -> None:
    """Warn of an open passage that may be slower than it seems, or may be no real exit."""
    doorway, height = passage.doorway, passage.deck.height
    title, shut = the(doorway.kind, doorway.name), _option("shut", passage)
    if doorway.facts.is_revolving:
        text = (
            f"the model calls {title} revolving, but people pass it as freely as any other; if "
            f"it is, give it a max_flow in the scene, or import with {shut}"
        )
        log.doubt(height, "door", text, doorway.point)
    if doorway.facts.may_overlap:
        text = (
            f"{title} has sliding panels, and all its {doorway.across(0).length:.2f} m are taken "
            "for clear; if they slide over one another, narrow it in the scene"
        )
        log.doubt(height, "door", text, doorway.point)
    if verdict != "exit":
        return
    beyond = passage.beyond(3.0).centroid
    covers = building.between(height + 1.8, height + 8, "slab", "roof")
    is_covered = any(cover.mesh.footprint.contains(beyond) for cover in covers)
    unknown = f"{title} is taken for an exit, since no space or closed walls lie beyond it"
    if yard := railed_yard(passage):
        text = (
            f"{title} is taken for an exit, but leads into {yard.area:.0f} m² that railings "
            f"close; if people cannot go on from there, give {shut}"
        )
        log.doubt(height, "exit", text, doorway.point)
    elif doorway.kind == "opening":
        text = f"{title} has no door, and is taken for an exit; if it is glazed, give {shut}"
        log.doubt(height, "exit", text, doorway.point)
    elif doorway.facts.is_external is False and is_covered:
        text = f"{unknown}, but the model calls it internal; if it leads to a room, give {shut}"
        log.doubt(height, "exit", text, doorway.point)
    elif not doorway.facts.is_external and _may_lead_to_a_room(passage, is_covered):
        text = f"{unknown}, but the floor goes on; if it leads to a room, give {shut}"
        log.doubt(height, "exit", text, doorway.point)


def _may_lead_to_a_room(passage: Passage, is_covered: bool) -> bool:
    """Whether a slab beyond an outside door may be the floor of a room that is not modelled.

    It counts as paving only if it has no roof, and walls show where the building ends.
    """
    deck = passage.deck
    beyond = passage.beyond(3.0).centroid
    has_walls = deck.walls.length > deck.inside.length
    return (is_covered or not has_walls) and any(slab.area.contains(beyond) for slab in deck.slabs)


def doubt_open_sides(deck: Deck, log: ImportLog) -> None:
    """Warn of each gap in the outer walls at which a space ends, since people might leave there."""
    outline = deck.inside.boundary
    solid = unite([deck.walls, deck.obstacles, deck.railings, *deck.voids])
    bare = outline - grown(solid, 0.3)
    if not deck.rooms or bare.length > 0.3 * outline.length:
        return  # its outer walls are not modelled
    for gap in areas.merged_lines(bare):
        middle = gap.interpolate(0.5, normalized=True)
        if gap.length > 0.1 and shapely.dwithin(middle, deck.floor, 0.05):
            text = (
                "the outer walls have a gap with no door; it is closed, so add an exit there if "
                "it is a way out"
            )
            log.doubt(deck.height, "walls", text, middle)


def _report_shut(passage: Passage, verdict: str, ground: Sequence[Deck], log: ImportLog) -> None:
    doorway, height = passage.doorway, passage.deck.height
    title, hint = the(doorway.kind, doorway.name), _option("open", passage)
    is_upstairs = all(height > deck.height + HIGHEST_GROUND_DOOR for deck in ground)
    if doorway.kind == "opening" and verdict == "wall":
        return  # a niche
    if verdict == "balcony" or (is_upstairs and verdict in ("off ground", "wall")):
        what = "doors to balconies and others above the ground (see --ground and --open)"
        log.leave_out(height, what, doorway.name, doorway.hole)
    elif any(void.distance(passage.beyond(0.2)) < 0.1 for void in passage.deck.voids):
        log.leave_out(height, "doors to shafts and lifts", doorway.name, doorway.hole)
    else:
        cause = {
            "nothing": "has no floor beyond it, within the walls",
            "wall": "has a wall or a railing behind it",
            "drop": "is high above the terrain, with no steps",
            "off ground": "leads outside, but not on the ground storey",
        }[verdict]
        text = f"{title} {cause}, so it is shut; if it is a way out, give {hint}"
        log.trace(height, "left out", doorway.hole)
        log.doubt(height, "door" if verdict in ("nothing", "wall") else "exit", text, doorway.point)
