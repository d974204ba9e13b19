"""Reads a scene's shapes from the layers of a DXF file, including the layers of JuPedSim."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import partial

import shapely
from shapely import Geometry, LineString, Point, Polygon

from gpucrowd.errors import InputError
from gpucrowd.limits import MAX_EXTENT
from gpucrowd.scene import areas
from gpucrowd.scene.boundary import segments
from gpucrowd.scene.cad import floor_checks
from gpucrowd.scene.cad.entities import ANNOTATIONS
from gpucrowd.scene.cad.file import CadFile, Primitive
from gpucrowd.scene.cad.layers import SHORTEST_WALL, is_annotation, role_of
from gpucrowd.scene.cad.obstacles import obstacle_role, read_obstacles
from gpucrowd.scene.cad.outlines import close_outlines, nest, note_merged
from gpucrowd.scene.cad.reference_lengths import reference_in
from gpucrowd.scene.coordinates import CoordinateFrame
from gpucrowd.scene.drawing import Drawing, Role, Start, SuspectShapes
from gpucrowd.scene.messages import Where, counted, listed, quoted, unknown
from gpucrowd.scene.spec import METRES_PER_UNIT, ShapeFile
from gpucrowd.scene.units import TOO_SMALL, ReferenceLength, check_floor_size, report_size, size_of

MAX_PROBED_ENTITIES = 20_000  # read only to test the unit, or to look for walls
# Entities of these types are skipped only if they have no length, and then nothing is lost.
_PLAIN_CURVES = {"LINE", "LWPOLYLINE", "ARC", "CIRCLE"}
_JUPEDSIM = {
    "walkable": "walkablearea",
    "obstacles": "obstacles",
    "exits": "exits",
    "starts": "distributions",
}


class DxfFile:
    """A DXF file that a scene names. It keeps track of the layers that the scene's shapes read."""

    def __init__(self, data: bytes, where: Where) -> None:
        self._file = CadFile(data, where)
        self._layers = self._file.layers
        self._used: set[str] = set()  # the layers that any shape of the scene has read
        self._references: dict[float, ReferenceLength | None] = {}
        self._skipped: dict[tuple[str, float], list[Geometry]] = {}
        self._harmless: set[str] = set()  # the layers that the scene says hold no walls
        self._long_lines: dict[tuple[str, float], list[Geometry]] = {}

    def drawing(self, shape: ShapeFile, role: Role, where: Where) -> Drawing:
        scale, unit_source = self._scale(shape, where)
        marked = self._jupedsim(_JUPEDSIM.get(role, ""))
        layers = self._chosen(shape.layers, where)
        if role == "obstacles":  # for a file of obstacles, both keys mean the same
            layers = list(dict.fromkeys(layers + self._chosen(shape.obstacle_layers, where)))
        elif role != "walkable" and shape.obstacle_layers:
            where.note("obstacle_layers is ignored here: it counts only in walkable and obstacles")
        layers = layers or marked or self._only_layer(where)
        self._harmless.update(self._chosen(shape.skip_layers, where))
        # JuPedSim reads no other layers, so its plans may keep the architect's drawing on them.
        is_jupedsim = bool(self._jupedsim("walkablearea"))
        unread = partial(self._unread_lines, scale, where)
        if role == "obstacles":
            parts, filled = self._obstacles(layers, scale, where, unit_source)
            return Drawing(
                parts,
                scale=scale,
                left_out=partial(self._unread_walls, scale, where),
                unread=list if is_jupedsim else unread,
                filled=filled,
            )
        if role != "walkable":
            return Drawing(self._shapes(layers, scale, role, where), scale=scale)
        parts, lines = self._floor(layers, scale, unit_source, where)
        solid = self._jupedsim("obstacles")
        if shape.obstacle_layers is not None:
            solid = self._chosen(shape.obstacle_layers, where)
        # JuPedSim's other layers belong to its walkable layer, and not to one that was chosen.
        names = ("exits", "distributions", "parameters")
        exits, starts, texts = (self._jupedsim(name) if layers == marked else [] for name in names)
        known = {*layers, *solid, *exits, *starts, *texts, *self._harmless}
        if unused := sorted(set(+self._layers) - known):
            where.note(f"skipped {_named(unused)}")
        labels = self._file.primitives([*texts, *starts], scale, where)
        obstacles, filled = self._obstacles(solid, scale, where)
        return Drawing(
            parts,
            obstacles=obstacles,
            exits=self._shapes(exits, scale, "exits", where),
            starts=_starts(
                self._shapes(starts, scale, "starts", where),
                [(each.shape, each.text) for each in labels if isinstance(each.shape, Point)],
                where,
            ),
            units=unit_source,
            scale=scale,
            left_out=lambda: [lines, *self._unread_walls(scale, where)],
            unread=list if is_jupedsim else unread,
            filled=filled,
        )

    def _scale(self, shape: ShapeFile, where: Where) -> tuple[float, str]:
        """The metres for each unit of the drawing, and the words for where that unit came from."""
        if shape.units:
            return METRES_PER_UNIT[shape.units], f"in {shape.units}, as the scene says"
        code = self._file.unit_code
        if not code:
            return 1.0, "in m, since the file names no unit"
        name, scale = self._file.stated_unit()
        if scale:
            return scale, f"in {name}, as the file says"
        raise where.error(
            f"its unit ($INSUNITS = {code}) is not one of {', '.join(METRES_PER_UNIT)}; "
            'name the right one, as in { file = "...", units = "mm" }'
        )

    def _jupedsim(self, name: str) -> list[str]:
        """The layers that have one of JuPedSim's names, with or without the prefix "jps-"."""
        return [layer for layer in self._layers if name and layer.removeprefix("jps-") == name]

    def _chosen(self, names: list[str] | None, where: Where) -> list[str]:
        for name in names or ():
            if name.casefold() not in self._layers:
                raise where.error(unknown("or empty layer", name, self._layers))
        return [name.casefold() for name in names or ()]

    def _only_layer(self, where: Where) -> list[str]:
        layers = list(+self._layers)
        if not layers:
            raise where.error("its model space is empty")
        if len(layers) > 1:
            floors = [layer for layer in layers if role_of(layer) == "floor"]
            walls = any(obstacle_role(layer) == "wall" for layer in layers) and not floors
            raise where.error(
                f"it has {_named(layers, 30)}; choose among them, as in "
                f'{{ file = "...", layers = [{quoted(min(floors or layers))}] }}'
                + ", or let `gpucrowd import` find the floor between the walls"
                * walls
            )
        return layers

    def _primitives(self, layers: list[str], scale: float, where: Where) -> list[Primitive]:
        self._used.update(layers)
        return self._file.primitives(layers, scale, where)

    def _curves(self, primitives: Sequence[Primitive], where: Where) -> list[LineString]:
        """The curves to make outlines from. Hatches give their edges only if there is no line."""
        curves, skipped = [], []
        for primitive in primitives:
            if isinstance(curve := primitive.line or primitive.shape, LineString):
                curves.append(curve)
            elif not isinstance(curve, Point):
                skipped.append(primitive)
        if not curves:
            hatches = areas.polygons([each.shape for each in skipped if each.shape])
            curves = [LineString(ring.coords) for ring in shapely.get_rings(hatches or None)]
            skipped = [each for each in skipped if not each.shape]
        if skipped:
            where.note(f"skipped what is not a line: {_kinds(skipped)}")
        return curves

    def _shapes(self, layers: list[str], scale: float, role: Role, where: Where) -> list[Geometry]:
        """The outlines on some layers, and their open lines where a line will do."""
        where = where.key(_named(layers))
        if not (curves := self._curves(self._primitives(layers, scale, where), where)):
            return []
        where = where.within(frame := CoordinateFrame.around(curves))
        outlines, loose = close_outlines(frame.local(curves), where)
        if role in ("exits", "line"):
            return list(frame.user([*outlines, *loose]))
        _note_open(loose, where)
        return list(frame.user(outlines))

    def _floor(
        self, layers: list[str], scale: float, unit_source: str, top: Where
    ) -> tuple[list[Geometry], SuspectShapes]:
        """Returns the floor that some layers outline, and the other shapes on them."""
        where = top.key(_named(layers))
        primitives = self._primitives(layers, scale, where)
        if not (curves := self._curves(primitives, where)):
            raise where.error("there is no line on it")
        where = where.within(frame := CoordinateFrame.around(curves))
        outlines, loose = close_outlines(frame.local(curves), where)
        size = size_of(shapely.total_bounds(outlines or curves), scale, self._reference(scale))
        factor = 1.0
        # A stray line far away may be all that makes open lines too large.
        if outlines or size.extent <= MAX_EXTENT:
            factor = check_floor_size(
                size, max(shapely.area(outlines), default=0), unit_source, top
            )
        of_walls = all(obstacle_role(layer) == "wall" for layer in layers)
        if not outlines:
            raise floor_checks.open_outline_error(loose or frame.local(curves), of_walls, where)
        _note_open(loose, where)
        floor = outlines
        if layers != self._jupedsim("walkablearea"):  # JuPedSim keeps obstacles on their own layer
            floor = nest(outlines, where)
        floor_checks.check_walls_as_floor(outlines, floor, of_walls, factor, where)
        if not of_walls and layers != self._jupedsim("walkablearea"):
            floor_checks.warn_of_merged_walls(floor, where)
        floor_checks.warn_of_open_outlines(loose, floor, where)
        note_merged(floor, where)
        drawn = [each.line or each.shape for each in primitives if each.shape]
        others = [each for each in drawn if each.area or (each.length and not each.is_closed)]
        advice = "name the layer in obstacle_layers too"
        return list(frame.user(floor)), SuspectShapes(others, where, advice)

    def _obstacles(
        self, layers: list[str], scale: float, top: Where, unit_source: str | None = None
    ) -> tuple[list[Geometry], list[SuspectShapes]]:
        """Returns the obstacles on some layers, and the solids among them that may be rooms.

        With `unit_source`, their size is checked too. That is for a file that gives only obstacles,
        since no floor then shows whether its unit is wrong.
        """
        where = top.key(_named(layers)).within(CoordinateFrame())
        primitives = self._primitives(layers, scale, where)
        drawn = [each for each in primitives if each.shape and not isinstance(each.shape, Point)]
        skipped = [each for each in primitives if not each.shape]
        harmless = ANNOTATIONS | _PLAIN_CURVES
        if notes := [each for each in skipped if each.kind in harmless]:
            where.note(f"skipped what is not a line: {_kinds(notes)}")
        if unread := [each for each in skipped if each.kind not in harmless]:
            cause = (
                f"cannot read {_kinds(unread)}, so people walk through any walls among them; "
                "explode them into lines in the CAD program"
            )
            where.warn("walls", cause, *(each.place for each in unread if each.place))
        if not drawn:
            return [], []
        shapes = [each.shape for each in drawn]
        if unit_source:
            size = size_of(shapely.total_bounds(shapes), scale, self._reference(scale))
            report_size(size, not TOO_SMALL / 5 < size.extent < MAX_EXTENT, unit_source, top)
        where = where.within(frame := CoordinateFrame.around(shapes))
        obstacles, rooms = read_obstacles(drawn, where)
        advice = (
            "draw a room's walls as open lines, and what is solid as a closed polyline with "
            "nothing in it, or on a layer named like obstacles"
        )
        filled = [SuspectShapes(list(frame.user(rooms)), where, advice)] if rooms else []
        # If the layers held only doors, an empty polygon keeps the shape from being refused.
        return list(frame.user(obstacles or [Polygon()])), filled

    def _reference(self, scale: float) -> ReferenceLength | None:
        """Finds a reference length on the layers of doors and walls, and on those read so far."""
        if scale not in self._references:
            named = [
                each for each in self._layers if obstacle_role(each) in ("door", "opening", "wall")
            ]
            layers, count = [], 0
            for layer in sorted({*named, *self._used}, key=lambda each: (self._layers[each], each)):
                if (count := count + self._layers[layer]) <= MAX_PROBED_ENTITIES:
                    layers.append(layer)
            try:
                self._references[scale] = reference_in(
                    self._file.primitives(layers, scale, Where(""))
                )
            except InputError:  # a fault on a layer that the scene does not use must not stop it
                self._references[scale] = None
        return self._references[scale]

    def _unread_walls(self, scale: float, where: Where) -> list[SuspectShapes]:
        """The shapes on the unread layers that are named like walls or columns."""
        left_out = []
        for layer in self._unread():
            if role_of(self._file.spelling[layer]) not in ("wall", "column"):
                continue
            here = where.key(_named([layer]))
            if (layer, scale) not in self._skipped:
                try:
                    primitives = self._file.primitives([layer], scale, here)
                except InputError:
                    here.warn("walls", "it is named like walls, and is too large to be looked at")
                    primitives = []
                shapes = (
                    each.place or each.shape for each in primitives if each.kind not in ANNOTATIONS
                )
                self._skipped[layer, scale] = list(filter(None, shapes))
            name = quoted(self._file.spelling[layer])
            advice = f"add {name} to obstacle_layers, and if it has none, to skip_layers"
            left_out.append(SuspectShapes(self._skipped[layer, scale], here, advice))
        return left_out

    def _unread(self) -> list[str]:
        return sorted(set(+self._layers) - self._used - self._harmless)

    def _unread_lines(self, scale: float, where: Where) -> list[SuspectShapes]:
        """The long lines on unread, visible layers that are unidentified or hold glazing."""
        left_out, count = [], 0
        for layer in sorted(self._unread(), key=self._layers.__getitem__):
            name, here = self._file.spelling[layer], where.key(_named([layer]))
            is_other = role_of(name) not in (None, "window") or is_annotation(name)
            if is_other or layer in self._file.hidden:
                continue
            if (count := count + self._layers[layer]) > MAX_PROBED_ENTITIES:
                here.note("too large to be searched for walls")
                continue
            if (layer, scale) not in self._long_lines:
                try:
                    self._long_lines[layer, scale] = _long_lines(
                        self._file.primitives([layer], scale, Where(""))
                    )
                except InputError:  # a fault on a layer that the scene does not use
                    here.note("too damaged to be searched for walls")
                    continue
            advice = f"for walls, add {quoted(name)} to obstacle_layers, and else to skip_layers"
            left_out.append(SuspectShapes(self._long_lines[layer, scale], here, advice))
        return left_out


def _long_lines(primitives: Sequence[Primitive]) -> list[Geometry]:
    shapes = areas.flatten([each.line or each.shape for each in primitives if each.shape])
    if not (curves := areas.lines(areas.edges(shapes))):
        return []
    lines = shapely.linestrings(segments(curves))
    return list(lines[shapely.length(lines) > SHORTEST_WALL])


def _kinds(primitives: Sequence[Primitive]) -> str:
    kinds = Counter(each.kind_in_words for each in primitives)
    return listed([f"{kind} × {number:,}" for kind, number in sorted(kinds.items())])


def _note_open(loose: Sequence[LineString], where: Where) -> None:
    if loose:
        ends = [Point(line.coords[0]) for line in loose]
        where.note(f"skipped {counted(len(loose), 'open line')}, {where.near(*ends)}")


def _named(layers: Collection[str], most: int = 10) -> str:
    return f"layer{'s' * (len(layers) != 1)} {listed([quoted(n) for n in sorted(layers)], most)}"


def _starts(outlines: list[Polygon], texts: list[tuple[Point, str]], where: Where) -> list[Start]:
    """Each start area with its parameters, which stand in it as text such as `number=20`."""
    values: list[dict[str, str]] = [{} for _ in outlines]
    where = where.within(CoordinateFrame())
    tree = shapely.STRtree(outlines)
    for point, text in texts:
        inside = tree.query(point, "intersects")
        pairs = re.findall(r"(\w+)\s*[=:]\s*(\S*[^\s,;])", text[:1000].lower())
        if not pairs or not len(inside):
            where.note(f"skipped the text {quoted(text)}, {where.near(point)}")
            continue
        known = values[min(inside, key=lambda index: outlines[index].area)]
        for key, value in pairs:
            if key not in ("number", "radius"):
                where.note(f"skipped the start areas' parameter {quoted(key)}")
            elif not re.fullmatch(r"\d{1,9}" if key == "number" else r"0?\.\d+", value, re.ASCII):
                example = "number=20" if key == "number" else "radius=0.2"
                cause = f"{quoted(f'{key}={value}')} must be written like {example}"
                raise where.error(f"{cause}, {where.near(point)}")
            elif known.setdefault(key, value) != value:
                raise where.error(f"a start area has two values of {key}, {where.near(point)}")
    return [
        Start(
            outline,
            int(known["number"]) if "number" in known else None,
            float(known["radius"]) if "radius" in known else None,
        )
        for outline, known in zip(outlines, values, strict=True)
    ]
