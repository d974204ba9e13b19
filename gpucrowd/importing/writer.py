"""A draft as the text of a scene file, and a plan file for each storey."""

import json
import textwrap
from collections.abc import Iterator
from typing import Any

import numpy as np
import shapely
from shapely import Geometry, LineString, Polygon

from gpucrowd.importing.draft import Draft, Edge, Level
from gpucrowd.importing.names import Names, file_stem
from gpucrowd.scene import areas
from gpucrowd.scene.messages import plain

DECIMALS = 3
MOST_INLINE_POINTS = 8  # a longer outline goes into a plan file


def file_stems(draft: Draft) -> dict[str, str]:
    """For each level's name, the stem of its plan file and of its picture."""
    names = Names(["con", "prn", "aux", "nul"])  # Windows reserves these names for devices
    return {level.name: names.take(file_stem(level.name), "level") for level in draft.levels}


def scene_files(
    draft: Draft, name: str, source: str, folder: str, density: float
) -> tuple[str, dict[str, bytes]]:
    """The scene's text, and the files that it names, which lie in `folder`."""
    files: dict[str, bytes] = {}
    stems = file_stems(draft)

    def walkable(level: Level) -> Any:
        floor = rounded(level.floor)
        doors = [door for door in draft.doors if door.level == level.name]
        if level.storey and not doors and isinstance(outline := _inline_shape(floor), list):
            return outline
        features = [_feature(floor, {"name": level.name})]
        features += [
            _feature(door.shape, {"gpucrowd": "door", "name": door.name}) for door in doors
        ]
        path = f"{folder}/{stems[level.name]}.geojson"
        listing = ",\n".join(features)
        files[path] = f'{{"type": "FeatureCollection", "features": [\n{listing}\n]}}\n'.encode()
        return path

    def level_key(level: str) -> str | None:
        return level if len(draft.levels) > 1 else None

    blocks = ["\n".join([*_header(draft, source), *_keys(name=name, projection=draft.projection)])]
    for level in draft.levels:
        elevation = round(level.elevation, DECIMALS) + 0.0
        blocks.append(
            _table("levels", name=level.name, elevation=elevation, walkable=walkable(level))
        )
    for flight in draft.flights:
        kind = "ramps" if flight.is_ramp else "stairs"
        blocks.append(
            _table(kind, name=flight.name, lower=_end(flight.lower), upper=_end(flight.upper))
        )
    for each in draft.exits:
        blocks.append(
            _table(
                "exits",
                name=each.name,
                level=level_key(each.level),
                shape=_inline_shape(each.shape),
            )
        )
    if draft.doors:
        example = _table("doors", name=draft.doors[0].name, closes_at=0)
        blocks.append(f"# The inner doors are in the plan files. To shut one:\n{_comment(example)}")
    crowds = [
        _table("crowds", name=level.name, level=level_key(level.name), density=density)
        for level in draft.levels
        if level.has_crowd
    ]
    if crowds:
        advice = "# Give each crowd its real count or density, and a delay: these set off at once."
        blocks += [f"{advice}\n{crowds[0]}", *crowds[1:]]
    warnings = [
        _table(
            "warnings",
            kind=doubt.kind,
            level=level_key(doubt.level) or None,
            at=_points(doubt.point)[0],
            message=plain(doubt.text, 900),
        )
        for doubt in draft.doubts
    ]
    if warnings:
        blocks += [
            f"# Take each of these out once you have seen to it.\n{warnings[0]}",
            *warnings[1:],
        ]
    return "\n\n".join(blocks) + "\n", files


def rounded(area: Geometry) -> Geometry:
    """An area snapped to the precision of the files, in a way that keeps it valid."""
    return shapely.MultiPolygon(areas.polygons(shapely.set_precision(area, 10.0**-DECIMALS)))


def with_rounded_points(shape: Geometry) -> Geometry:
    """The shape with each coordinate rounded as it will be written."""
    return shapely.transform(shape, lambda xy: xy.round(DECIMALS))


def _header(draft: Draft, source: str) -> Iterator[str]:
    notes = [f"Imported from {source}. Units are metres and seconds.", draft.credit]
    notes += [f"Guessed: {guess.text} ({guess.option})." for guess in draft.guesses]
    for note in filter(None, notes):
        yield from textwrap.wrap(
            plain(note, 600), 100, initial_indent="# ", subsequent_indent="#   "
        )


def _comment(text: str) -> str:
    return textwrap.indent(text, "# ")


def _table(kind: str, /, **keys: Any) -> str:
    return "\n".join([f"[[{kind}]]", *_keys(**keys)])


def _keys(**keys: Any) -> list[str]:
    return [f"{key} = {_value(value)}" for key, value in keys.items() if value is not None]


def _value(value: Any) -> str:
    """A value as TOML, which writes numbers, lists and printable strings as JSON does."""
    if isinstance(value, dict):
        return f"{{ {', '.join(_keys(**value))} }}"
    return json.dumps(value, ensure_ascii=False)


def _end(edge: Edge) -> dict[str, Any]:
    return {"level": edge.level, "edge": _points(edge.line)}


def _points(geometry: Geometry) -> list[list[float]]:
    return (np.round(shapely.get_coordinates(geometry), DECIMALS) + 0.0).tolist()


def _inline_shape(shape: Geometry) -> list[list[float]] | str:
    """A shape as a list of points if that is short, or else as WKT."""
    parts = areas.flatten(shape)
    if len(parts) == 1:
        points = _points(parts[0])
        if isinstance(parts[0], LineString) and len(points) == 2:
            return points
        plain_area = isinstance(parts[0], Polygon) and not parts[0].interiors
        if plain_area and len(points) <= MOST_INLINE_POINTS + 1:
            return points[:-1]
    return shapely.to_wkt(shape, rounding_precision=DECIMALS)


def _feature(shape: Geometry, properties: dict[str, str]) -> str:
    geometry = shapely.geometry.mapping(with_rounded_points(shape))
    feature = {"type": "Feature", "properties": properties, "geometry": geometry}
    return json.dumps(feature, ensure_ascii=False)
