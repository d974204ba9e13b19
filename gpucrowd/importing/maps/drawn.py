"""Classifies a feature that a user drew, which has no OpenStreetMap tags, by its words."""

import re
from dataclasses import replace

from shapely import Geometry, LineString, Point, Polygon

from gpucrowd.importing.maps.features import MapFeature
from gpucrowd.importing.maps.osm import PATH_WIDTHS, is_locked
from gpucrowd.importing.maps.tags import Tags, has, is_yes, stated_width
from gpucrowd.scene.areas import WALL_THICKNESS, is_outline, lines
from gpucrowd.scene.messages import Where, unknown

UNMARKED = "unmarked"
NO_WAY_OUT = "exits and outer gates that are shut, or are said to be no exit"

_WORDS = {
    "floor": "floor walkable site area plaza square field arena courtyard boundary",
    "way": "way path footpath footway walkway road street route",
    "steps": "steps stair stairs",
    "obstacle": "obstacle obstruction building stage tent stall kiosk booth column pillar tree",
    "water": "water lake pond pool fountain river",
    "wall": "wall barrier barricade hedge",
    "fence": "fence fencing railing",
    "exit": "exit",
    "door": "door gate entrance opening",
    "ignore": "ignore",
}
_MEANINGS = {word: meaning for meaning, words in _WORDS.items() for word in words.split()}
_FIELDS = ("type", "kind", "role", "class", "category", "use", "layer", "name", "label", "title")
_DESIGNATORS = re.compile(r"(north|south)?(east|west)?|[nsew]{2}|.|left|right|main|side|rear|no")
_NO_EXIT = re.compile(r"\b(no|non|not( an?)?)[ _-]exit", re.IGNORECASE)
_SHUT = re.compile(r"\b(closed|shut|locked|blocked|disused|out of use)\b", re.IGNORECASE)


def _nouns(text: str) -> list[str]:
    head = re.split(r" (?:to|of|at|by|near) |[(,:]", text[:200].lower())[0]
    return [word for word in re.findall(r"[^\W\d_]+", head) if not _DESIGNATORS.fullmatch(word)]


def _meaning(text: str) -> str | None:
    """The meaning of a text's head noun, which is the last before any "to", "of" or comma.

    So "Exit 3 to the park" is an exit, and "Wall Street" is not a wall.
    """
    if not (words := _nouns(text)):
        return None
    return _MEANINGS.get(words[-1]) or _MEANINGS.get(words[-1].removesuffix("s"))


def marked(tags: Tags, where: Where) -> str | None:
    """What the property `gpucrowd` says, which overrules all others."""
    if "gpucrowd" not in tags:
        return None
    if tags["gpucrowd"].lower() not in _WORDS:
        raise where.error(unknown('value of the property "gpucrowd"', tags["gpucrowd"], _WORDS))
    return tags["gpucrowd"].lower()


def guessed(shape: Geometry, tags: Tags) -> str | None:
    """The key of _WORDS that a feature's properties or its name suggest, or None."""
    flags = [key for key in ("exit", "obstacle", "wall", "fence", "door") if has(tags, key)]
    if isinstance(shape, Polygon):  # an area may name the exit that it uses, or count its doors
        flags = [key for key in flags if key not in ("exit", "door") or is_yes(tags, key)]
    if "walkable" in tags:
        flags.append("floor" if has(tags, "walkable") else "obstacle")
    meanings = [*flags, *(_meaning(tags[field]) for field in _FIELDS if field in tags)]
    meaning = next(filter(None, meanings), None)
    name = name_of(tags).lower()
    is_way = meaning == "way" and len(_nouns(name)) == 2 and isinstance(shape, LineString)
    may_be_exit = meaning in (None, "way") and not is_way and not isinstance(shape, Polygon)
    # "Exit Mill Road" is an exit, and "Exit route" leads to one.
    return "exit" if may_be_exit and re.match(r"exit\b", name) else meaning


def name_of(tags: Tags) -> str:
    return tags.get("name") or tags.get("label") or tags.get("title", "")


def _denies_exit(tags: Tags) -> bool:
    return _is_named(tags, _NO_EXIT) or ("exit" in tags and not has(tags, "exit"))


def _is_named(tags: Tags, words: re.Pattern[str]) -> bool:
    return any(words.search(tags.get(field, "")[:200]) for field in _FIELDS)


def _opening(shape: Geometry, meaning: str, tags: Tags) -> MapFeature:
    is_guessed = "gpucrowd" not in tags
    is_shut = is_locked(tags) or (is_guessed and _is_named(tags, _SHUT))
    may_leave = not is_shut and not (is_guessed and _denies_exit(tags))
    if meaning == "exit" and not may_leave:
        return MapFeature("left out", shape, NO_WAY_OUT)
    feature = MapFeature("exit" if meaning == "exit" else "gate", shape, meaning, name_of(tags))
    width = stated_width(tags) or 0
    return replace(feature, width=width, may_leave=may_leave, is_shut=is_shut, is_drawn=True)


def classify(
    shape: Geometry, meaning: str | None, tags: Tags, chosen: float | None
) -> list[MapFeature]:
    """The map features for a drawn shape. `chosen` is the width that --width gives."""
    name, width = name_of(tags), stated_width(tags)
    if meaning == "ignore":
        return [MapFeature("left out", shape, "marked to be ignored")]
    if meaning in ("exit", "door"):
        return [_opening(shape, meaning, tags)]
    if isinstance(shape, Point):
        if meaning == "obstacle":
            return [MapFeature("post", shape, meaning, name, width or 0.5, is_drawn=True)]
        return [MapFeature("left out", shape, "points that are neither exit nor obstacle")]
    if meaning in ("floor", "obstacle", "water") and not shape.area and is_outline(shape):
        shape = Polygon(shape.coords)
    if meaning == "fence" or (meaning in ("wall", "obstacle", "water") and not shape.area):
        outlines = lines(shape.boundary if shape.area else shape)
        width = width or 2 * WALL_THICKNESS
        return [
            MapFeature("barrier", each, meaning, name, width, is_drawn=True) for each in outlines
        ]
    if meaning == "wall":
        return [MapFeature("barrier", shape, meaning, name, is_drawn=True)]
    if meaning in ("obstacle", "water"):
        return [MapFeature("water" if meaning == "water" else "building", shape, meaning, name)]
    is_sure = meaning in ("way", "steps") or "gpucrowd" in tags or has(tags, "walkable")
    is_sure |= any(tags.get(field, "").lower() in ("floor", "walkable") for field in _FIELDS)
    feature = MapFeature(
        "floor", shape, meaning or UNMARKED, name, is_drawn=True, is_unsure=not is_sure
    )
    if isinstance(shape, LineString):
        feature = replace(
            feature,
            kind="floor" if meaning or width else "unknown",
            what="steps" if meaning == "steps" else "way",
            width=width or chosen or PATH_WIDTHS["footway"],
            width_from="tag" if width else "default",
            may_leave=meaning != "steps",
        )
    return [feature]
