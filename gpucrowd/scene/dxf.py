"""Plans from DXF files: layers, units, blocks and curves, and JuPedSim's marks."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

import shapely
from ezdxf import units
from shapely import Geometry, LineString, Point, Polygon

from gpucrowd.scene.cad import CadFile
from gpucrowd.scene.drawing import Drawing, Role, Start
from gpucrowd.scene.frame import Frame
from gpucrowd.scene.messages import Where, counted, listed, plain, quoted, unknown
from gpucrowd.scene.outlines import close_outlines, nest, note_merged
from gpucrowd.scene.spec import METRES_PER_UNIT, ShapeFile

_JUPEDSIM = {
    "walkable": "walkablearea",
    "obstacles": "obstacles",
    "exits": "exits",
    "starts": "distributions",
}


@dataclass
class _Content:
    """What some layers hold, in metres."""

    curves: list[LineString] = field(default_factory=list)
    texts: list[tuple[Point, str]] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)


class DxfFile:
    def __init__(self, data: bytes, where: Where) -> None:
        self._file = CadFile(data, where)
        self._layers = self._file.layers

    def drawing(self, shape: ShapeFile, role: Role, where: Where) -> Drawing:
        scale, settled = self._scale(shape, where)
        marked = self._jupedsim(_JUPEDSIM.get(role, ""))
        layers = self._chosen(shape.layers, where) or marked or self._only_layer(where)
        if role != "walkable":
            return Drawing(self._shapes(layers, scale, role, where), scale=scale)
        parts = self._shapes(layers, scale, role, where)
        solid = self._jupedsim("obstacles")
        if shape.obstacle_layers is not None:
            solid = self._chosen(shape.obstacle_layers, where)
        # JuPedSim's other layers belong to its walkable layer, and not to one that was chosen.
        names = ("exits", "distributions", "parameters")
        exits, starts, texts = (self._jupedsim(name) if layers == marked else [] for name in names)
        if unused := sorted(set(self._layers) - {*layers, *solid, *exits, *starts, *texts}):
            where.note(f"skipped {_named(unused)}")
        return Drawing(
            parts,
            obstacles=self._shapes(solid, scale, "obstacles", where),
            exits=self._shapes(exits, scale, "exits", where),
            starts=_starts(
                self._shapes(starts, scale, "starts", where),
                self._content([*texts, *starts], scale, where).texts,
                where,
            ),
            units=settled,
            scale=scale,
        )

    def _scale(self, shape: ShapeFile, where: Where) -> tuple[float, str]:
        """Metres for each unit of the drawing, and how that was settled."""
        if shape.units:
            return METRES_PER_UNIT[shape.units], f"in {shape.units}, as the scene says"
        code = self._file.unit_code
        if not code:
            return 1.0, "in m, since the file names no unit"
        name = units.decode(code) if code in range(1, 25) else None
        if name in METRES_PER_UNIT:
            return METRES_PER_UNIT[name], f"in {name}, as the file says"
        if code == 21:
            return 1200 / 3937, "in US survey feet, as the file says"
        raise where.error(
            f"its unit ($INSUNITS = {code}) is not one of {', '.join(METRES_PER_UNIT)}; "
            'name the right one, as in { file = "...", units = "mm" }'
        )

    def _jupedsim(self, name: str) -> list[str]:
        return [layer for layer in self._layers if name and layer.removeprefix("jps-") == name]

    def _chosen(self, names: list[str] | None, where: Where) -> list[str]:
        for name in names or ():
            if name.casefold() not in self._layers:
                raise where.error(unknown("or empty layer", name, self._layers))
        return [name.casefold() for name in names or ()]

    def _only_layer(self, where: Where) -> list[str]:
        if not self._layers:
            raise where.error("its model space is empty")
        if len(self._layers) > 1:
            raise where.error(
                f"it has {_named(self._layers, 30)}; choose among them, as in "
                f'{{ file = "...", layers = [{quoted(min(self._layers))}] }}'
            )
        return list(self._layers)

    def _content(self, layers: list[str], scale: float, where: Where) -> _Content:
        content = _Content()
        for figure in self._file.figures(layers, scale, where):
            if isinstance(figure.shape, Point):
                content.texts.append((figure.shape, figure.text))
            elif isinstance(curve := figure.line or figure.shape, LineString):
                content.curves.append(curve)
            else:
                kind = figure.kind
                content.skipped["empty block" if kind == "INSERT" else plain(kind)] += 1
        return content

    def _shapes(self, layers: list[str], scale: float, role: Role, where: Where) -> list[Geometry]:
        """The outlines on some layers, and their open lines where a line will do."""
        where = where.key(_named(layers))
        content = self._content(layers, scale, where)
        if content.skipped:
            kinds = [f"{kind} × {number:,}" for kind, number in sorted(content.skipped.items())]
            where.note(f"skipped what is not a line: {listed(kinds)}")
        if not content.curves:
            if role == "walkable":
                raise where.error("there is no line on it")
            return []
        frame = Frame.around(content.curves)
        where = where.within(frame)
        outlines, loose = close_outlines(frame.local(content.curves), where)
        if role in ("exits", "line"):
            return list(frame.user([*outlines, *loose]))
        if role == "walkable" and not outlines:
            ends = [Point(line.coords[end]) for line in loose for end in (0, -1)]
            raise where.error(f"no outline closes; lines end {where.near(*ends)}")
        if loose:
            ends = [Point(line.coords[0]) for line in loose]
            where.note(f"skipped {counted(len(loose), 'open line')}, {where.near(*ends)}")
        if role == "walkable":
            if layers != self._jupedsim("walkablearea"):  # whose obstacles have their own layer
                outlines = nest(outlines, where)
            note_merged(outlines, where)
        return list(frame.user(outlines))


def _named(layers: Collection[str], most: int = 10) -> str:
    return f"layer{'s' * (len(layers) != 1)} {listed([quoted(n) for n in sorted(layers)], most)}"


def _starts(outlines: list[Polygon], texts: list[tuple[Point, str]], where: Where) -> list[Start]:
    """Each start area with its parameters, which stand in it as text such as `number=20`."""
    values: list[dict[str, str]] = [{} for _ in outlines]
    where = where.within(Frame())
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
