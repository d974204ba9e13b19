"""Reads a DXF file as a CAD program shows it, with its blocks expanded, placed and clipped."""

import codecs
import io
import itertools
import logging
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import shapely
from ezdxf import recover, units
from ezdxf.document import Drawing as Document
from ezdxf.entities.dxfgfx import DXFGraphic
from ezdxf.entities.factory import ENTITY_CLASSES
from ezdxf.lldxf.tagger import binary_tags_loader
from ezdxf.math import Matrix44
from ezdxf.xclip import XClip
from shapely import Geometry, LineString, MultiPolygon, Point, Polygon

from gpucrowd.errors import InputError
from gpucrowd.limits import MAX_VERTICES, check_limit
from gpucrowd.scene import areas
from gpucrowd.scene.cad import entities
from gpucrowd.scene.cad.swings import arcs_of_chords
from gpucrowd.scene.messages import Where, listed, plain
from gpucrowd.scene.spec import METRES_PER_UNIT

logging.getLogger("ezdxf").addHandler(logging.NullHandler())  # `_parse` reports its repairs


@dataclass(frozen=True)
class Primitive:
    """The shape of one DXF entity, in metres and at its position in the plan.

    An entity that is clipped or that has several lines gives several primitives.
    """

    layer: str  # case-folded
    kind: str  # the DXF type; "INSERT" is an empty block, such as an external reference
    # A LineString for a curve, an area for what is filled, a Point for text, None if skipped.
    shape: Geometry | None
    line: LineString | None = None  # the centre line of a wide polyline, or a SOLID's edge
    text: str = ""
    # The blocks that contain it, outermost first. Each is the block's name, and a number that is
    # unique to that placed reference.
    blocks: tuple[tuple[str, int], ...] = ()
    place: Point | None = None  # where something that is skipped lies, if that can be told

    @property
    def kind_in_words(self) -> str:
        """Its DXF type, as messages name it."""
        return "empty block" if self.kind == "INSERT" else plain(self.kind)


class _Placement(NamedTuple):
    """What the block references that contain an entity do to it."""

    layer: str
    matrix: Matrix44
    blocks: tuple[tuple[str, int], ...] = ()
    clips: tuple[tuple[Geometry, bool], ...] = ()  # a boundary, and whether it hides its inside


class CadFile:
    layers: Counter[str]  # by case-folded name, the visible entities once blocks are expanded
    spelling: dict[str, str]  # each layer's name as it is written
    hidden: set[str]  # the layers that are off or frozen
    unit_code: int  # $INSUNITS

    def __init__(self, data: bytes, where: Where) -> None:
        try:
            self._document = _parse(data, where)
            table = list(self._document.layers)
            self.spelling = {"0": "0"} | {each.dxf.name.casefold(): each.dxf.name for each in table}
            self.hidden = {
                each.dxf.name.casefold() for each in table if each.is_off() or each.is_frozen()
            }
            self.unit_code = self._document.units
            self._counts: dict[str, Counter[str]] = {}
            self.layers = self._count(self._document.modelspace())
        except InputError:
            raise
        except RecursionError:
            raise where.error("a block contains itself") from None
        except Exception as error:  # ezdxf meets a damaged file with errors of many kinds
            raise where.error(f"not a DXF file that can be read: {plain(str(error))}") from None
        self._numbers = itertools.count()

    def stated_unit(self) -> tuple[str | None, float | None]:
        """The name of the unit that the file states, and its length in metres.

        The length is None for a unit that plans are not drawn in.
        """
        if self.unit_code == 21:
            return "US survey feet", 1200 / 3937
        name = units.decode(self.unit_code) if self.unit_code in range(1, 25) else None
        return name, METRES_PER_UNIT.get(name or "")

    def primitives(self, layers: Collection[str], scale: float, where: Where) -> list[Primitive]:
        """The primitives on some layers, in file order. `scale` is the metres for each unit."""
        count = sum(self.layers[layer] for layer in set(layers))
        check_limit(where.text, count, MAX_VERTICES, "entities once its blocks are expanded")
        primitives, vertices = [], 0
        top = _Placement("0", Matrix44.scale(scale))
        model = self._wanted(self._document.modelspace() if count else (), "0", layers)
        for entity, placement in self._walk(model, layers, top, {}, where):
            for primitive in _primitives(entity, placement, where):
                primitives.append(primitive)
                vertices += shapely.get_num_coordinates(primitive.line or primitive.shape)
            check_limit(where.text, vertices, MAX_VERTICES, "vertices")
        return _with_arcs(primitives)

    def _count(self, members: Iterable[Any]) -> Counter[str]:
        """How many entities each layer holds once blocks are expanded, without expanding them."""
        counts: Counter[str] = Counter()
        for entity in members:
            layer = _layer(entity, "0")
            if layer not in self.spelling:  # a file need not declare its layers
                self.spelling[layer] = entity.dxf.layer
            copies = getattr(entity, "mcount", 1) * _is_visible(entity)
            for name, number in (self._inside(entity) or {"0": 1}).items():
                counts[layer if name == "0" else name] += number * copies
        return counts

    def _inside(self, entity: Any) -> Counter[str] | None:
        """The entity counts of the block that an INSERT refers to, or None for any other entity."""
        if entity.dxftype() != "INSERT":
            return None
        if entity.dxf.name not in self._counts:
            self._counts[entity.dxf.name] = self._count(entity.block() or ())
        return self._counts[entity.dxf.name]

    def _wanted(self, members: Iterable[Any], parent: str, layers: Collection[str]) -> list[Any]:
        """The visible entities that lie on some layers, or hold something that does."""
        return [
            entity
            for entity in members
            if _is_visible(entity)
            and any(
                number and (_layer(entity, parent) if name == "0" else name) in layers
                for name, number in (self._inside(entity) or {"0": 1}).items()
            )
        ]

    def _walk(
        self,
        members: list[Any],
        layers: Collection[str],
        outer: _Placement,
        known: dict[tuple[str, str], list[Any]],
        where: Where,
    ) -> Iterator[tuple[Any, _Placement]]:
        """Yields each entity with its placement, going down into the blocks."""
        for entity in members:
            if not self._inside(entity):
                yield entity, outer
                continue
            layer, name = _layer(entity, outer.layer), self._block_name(entity)
            if (key := (entity.dxf.name, layer)) not in known:
                known[key] = self._wanted(entity.block(), layer, layers)
            clips = outer.clips + _clip(entity, outer.matrix, where)
            for insert in entity.multi_insert() if entity.mcount > 1 else [entity]:
                blocks = (*outer.blocks, (name, next(self._numbers)))
                inner = _Placement(layer, insert.matrix44() * outer.matrix, blocks, clips)
                yield from self._walk(known[key], layers, inner, known, where)

    def _block_name(self, insert: Any) -> str:
        """The name of the block that an INSERT refers to.

        A changed dynamic block is stored as a nameless copy, so it gets the name of its original.
        """
        record = insert.block().block_record
        if record.has_xdata("AcDbBlockRepBTag"):
            handle = record.get_xdata("AcDbBlockRepBTag").get_first_value(1005, "")
            original = self._document.entitydb.get(handle)
            if original is not None and original.dxftype() == "BLOCK_RECORD":
                return str(original.dxf.name)
        return str(insert.dxf.name)


def _parse(data: bytes, where: Where) -> Any:
    if data.startswith(b"AutoCAD Binary DXF"):
        return Document.load(binary_tags_loader(data))
    if data.startswith(b"AC10"):
        raise where.error("it is a DWG file; export it from the CAD program as DXF")
    if b"EOF" not in data[-1000:]:  # ezdxf would read the part that is there
        raise where.error("it is cut short or is not a DXF file: the closing EOF is missing")
    if b"SECTION" not in data:  # a PDF ends with EOF too
        raise where.error("it is not a DXF file; export the drawing from the CAD program as DXF")
    document, auditor = recover.read(io.BytesIO(data.removeprefix(codecs.BOM_UTF8)))
    if removed := [fix.message for fix in auditor.fixes if _loses_geometry(fix.message)]:
        where.note(f"skipped what is damaged: {listed([plain(each) for each in removed], 3)}")
    return document


def _loses_geometry(repair: str) -> bool:
    """Whether one of ezdxf's repairs deleted something that is drawn.

    Only its message tells, by naming the entity's type. Most repairs are to settings or styles.
    """
    if not re.match("Deleted|Removed (?!undefined|unused|invalid (color|key))", repair):
        return False
    kinds = (ENTITY_CLASSES.get(word) for word in re.findall(r"\w+", repair))
    return any(
        kind and issubclass(kind, DXFGraphic) and kind.DXFTYPE not in entities.ANNOTATIONS
        for kind in kinds
    )


def _layer(entity: Any, parent: str) -> str:
    """An entity's case-folded layer. In a block, layer 0 stands for the layer of the reference."""
    layer = entity.dxf.layer.casefold() if entity.dxf.is_supported("layer") else "0"
    return parent if layer == "0" else layer


def _is_visible(entity: Any) -> bool:
    return not (entity.dxf.is_supported("invisible") and entity.dxf.invisible)


def _clip(insert: Any, matrix: Matrix44, where: Where) -> tuple[tuple[Geometry, bool], ...]:
    """The boundary that XCLIP has set on a block reference, if there is one."""
    if not insert.has_extension_dict or not (clip := XClip(insert)).is_clipping_enabled:
        return ()
    outline = clip.get_block_clipping_path()
    inverted = outline.is_inverted_clip
    corners = entities.plane_points(outline.inner_polygon())
    if len(corners) == 2:
        corners = shapely.get_coordinates(shapely.box(*corners.ravel()))
    placed = entities.place(corners, insert.matrix44() * matrix)
    areas.check_coordinates(placed, where)
    return ((entities.enclosed(placed), inverted),) if len(placed) > 2 else ()


def _primitives(entity: Any, placement: _Placement, where: Where) -> Iterator[Primitive]:
    layer, kind, blocks = _layer(entity, placement.layer), entity.dxftype(), placement.blocks
    pieces = entities.shapes(entity, placement.matrix, where)
    if not pieces:
        place = entities.position(entity, placement.matrix)
        if place is None or not _shown(place, placement).is_empty:
            yield Primitive(layer, kind, None, blocks=blocks, place=place)
    for shape, line, text in pieces:
        shown = _shown(shape, placement)
        if shown is shape:
            yield Primitive(layer, kind, shape, line, text, blocks)
        elif isinstance(shape, LineString):
            joined = areas.merged_lines(shown)
            yield from (Primitive(layer, kind, each, blocks=blocks) for each in joined)
        elif parts := areas.polygons(shown):
            yield Primitive(layer, kind, MultiPolygon(parts), blocks=blocks)


def _with_arcs(primitives: list[Primitive]) -> list[Primitive]:
    """Joins chains of loose lines into the arcs that they approximate.

    Exports and converted PDFs break arcs up like that. An arc replaces the first of its lines.
    """
    shapes = np.array([primitive.shape for primitive in primitives], object)
    loose = np.flatnonzero((shapely.get_num_points(shapes) == 2) & (shapely.length(shapes) > 0))
    numbers: dict[Any, int] = {}
    owners = [
        numbers.setdefault((primitives[k].layer, primitives[k].blocks), k) for k in loose.tolist()
    ]
    ends = shapely.get_coordinates(shapes[loose]).reshape(-1, 2, 2)
    kept = dict(enumerate(primitives))
    for chords, arc in arcs_of_chords(ends, np.array(owners)):
        first, *others = loose[chords].tolist()
        kept[first] = replace(primitives[first], kind="ARC", shape=arc)
        for other in others:
            del kept[other]
    return list(kept.values())


def _shown(shape: Geometry, placement: _Placement) -> Geometry:
    """The part of a shape that its clips leave visible. It is the same object if they hide none."""
    for boundary, inverted in placement.clips:
        if not (boundary.disjoint(shape) if inverted else boundary.covers(shape)):
            shape = shape - boundary if inverted else shape & boundary
        if shape.is_empty:
            return Polygon()
    return shape
