"""Puts a drawing's walls, doors, rooms and fittings together as one storey."""

from collections.abc import Iterator, Sequence

import shapely
from shapely import Geometry, LineString, MultiPolygon, Point, Polygon

from gpucrowd.importing.draft import Draft, Level, TracedShape, TraceKind
from gpucrowd.importing.drawings import fittings, omissions
from gpucrowd.importing.drawings.corrections import corrected
from gpucrowd.importing.drawings.doorways import Doorways
from gpucrowd.importing.drawings.enclosure import Enclosure
from gpucrowd.importing.drawings.layers import Layers
from gpucrowd.importing.drawings.openings import Openings, find_openings
from gpucrowd.importing.drawings.remarks import LEVEL, Remarks
from gpucrowd.importing.drawings.sheet import Sheet
from gpucrowd.importing.drawings.walls import HALF_STROKE, end_caps, grow, stroked, wall_solids
from gpucrowd.importing.options import Options
from gpucrowd.scene import areas
from gpucrowd.scene.cad.outlines import close_outlines, nest
from gpucrowd.scene.messages import Where, counted

NARROWEST = 0.45  # m; a narrower space is a part of a wall


def read_storey(sheet: Sheet, layers: Layers, options: Options, remarks: Remarks) -> Draft:
    narrowest, where = options.gap or NARROWEST, remarks.where
    if options.gap is None:
        remarks.guess(f"a gap or a space under {NARROWEST} m wide is a part of a wall", "--gap M")
    drawn = sheet.shapes("wall")
    walls = stroked([*drawn, *end_caps(drawn), *fittings.filled(sheet.shapes("column"), 0.05)])
    linework = walls | stroked(sheet.shapes("window"))
    solid = wall_solids(linework, narrowest)
    openings = find_openings(sheet.symbols(), linework, solid, narrowest)
    if openings.glazed:
        text = "among the doors, what fills a gap from jamb to jamb is a window or a fixed panel"
        remarks.guess(text, "--open X,Y", *openings.glazed)
    if openings.cupboards:
        remarks.guess(
            "a door with a wall just behind it is a cupboard's", "--gap M", *openings.cupboards
        )
    outline = _outline(sheet, layers, bool(options.floor) or not drawn, where)
    if options.open or options.shut:
        openings = corrected(openings, wall_solids(walls, narrowest), outline, options, where)
    if options.frame:
        openings.doors = [door.framed(options.frame) for door in openings.doors]
    elif options.frame is None and openings.doors:
        remarks.guess("a door is clear over all of its leaves, or of its gap", "--frame M")
    marks = _marks(sheet.shapes("exit"), where)
    enclosure = Enclosure(solid, drawn, openings, marks, narrowest, remarks)
    # The floor is bounded either by the walls or by a drawn outline. The walls are chosen if they
    # enclose enough of the outline's area. With no marked exits, only the doors in the walls lead
    # out, so far less is then enough.
    enough = (0.7 if marks else 0.1) * outline.area
    by_walls = outline.is_empty or (not options.floor and enclosure.walled_area() > enough)
    if by_walls:
        enclosure.by_walls(sheet.shapes("window"))
    else:
        enclosure.by_outline(outline)
    if not outline.is_empty and not options.floor:
        text = f"the floor is bounded by {'the walls, and not by ' * by_walls}"
        remarks.guess(text + layers.named(layers.of("floor")), "--floor LAYER, --skip LAYER")

    only_near = [*marks, *map(Point, options.open)] if options.exits else None
    doorways = Doorways(enclosure, only_near, remarks)
    floor = _floor(enclosure, doorways.passages)
    stairs = fittings.filled(sheet.shapes("stair"), narrowest)
    stairs = [stair for stair in stairs if stair.area > 0.5 and stair.intersects(floor)]
    if stairs:
        text = (
            f"the drawing has {counted(len(stairs), 'stair')}, and only this storey is imported: "
            "nobody comes down them or leaves by them. Add the other [[levels]] and the [[stairs]]"
        )
        remarks.warn("stair", text, stairs[0].point_on_surface())
    furniture = fittings.furniture(sheet.primitives["furniture"])
    floor = fittings.without_fittings(floor, stairs, furniture, [*marks, *doorways.thresholds])
    doorways.add_marked(marks, floor, chosen=bool(options.exits))
    if floor.is_empty:
        omissions.warn_of_open_walls(enclosure, remarks)
    else:
        omissions.warn_of_unused_layers(sheet, layers, enclosure.solid, floor, doorways, remarks)
        omissions.warn_of_unread_entities(sheet, layers, remarks)
        omissions.warn_of_strays(enclosure, openings.strays, floor, remarks)
        omissions.warn_of_several_plans(floor, remarks)
        if not doorways.exits:
            text = "no outside door was found. Give --doors LAYER, --exits LAYER or --open X,Y"
            remarks.warn("exit", text, floor.point_on_surface())
    return Draft(
        levels=[Level(LEVEL, 0.0, floor)],
        exits=doorways.exits,
        doors=doorways.doors,
        traces=list(_traces(sheet, enclosure, doorways, openings, stairs, furniture)),
        guesses=remarks.guesses,
        doubts=remarks.warnings,
    )


def _close_outlines(
    shapes: Sequence[Geometry], where: Where
) -> tuple[list[Polygon], list[LineString]]:
    lines = areas.lines(shapes)
    return close_outlines(lines, where) if lines else ([], [])


def _marks(shapes: Sequence[Geometry], where: Where) -> list[Geometry]:
    outlines, loose = _close_outlines(shapes, where)
    return [*outlines, *loose, *areas.polygons(shapes)]


def _outline(sheet: Sheet, layers: Layers, is_needed: bool, where: Where) -> MultiPolygon:
    """The area that the layers of floor enclose. If it `is_needed`, an empty one is refused."""
    where, shapes = where.key(layers.named(layers.of("floor"))), sheet.shapes("floor")
    outlines, loose = _close_outlines(shapes, where)
    outline = areas.unite([*(nest(outlines, where) if outlines else ()), *areas.polygons(shapes)])
    if outline.is_empty and is_needed:
        ends = [Point(line.coords[end]) for line in loose for end in (0, -1)]
        raise where.error(f"no outline closes; lines end {where.near(*ends)}")
    return outline


def _floor(enclosure: Enclosure, passages: Sequence[Polygon]) -> MultiPolygon:
    """Unites the rooms and the passages between them, and gives single-line walls a thickness."""
    rooms = [enclosure.rooms.spaces[k] for k in sorted(enclosure.indoors)]
    lines = areas.merged_lines(enclosure.single)
    single = shapely.buffer(lines, areas.WALL_THICKNESS / 2, cap_style="flat", join_style="mitre")
    floor = shapely.union_all([*rooms, Polygon()]) - shapely.union_all([*single, Polygon()])
    floor = shapely.union_all([floor, *passages])
    # Splinters of floor, and hairlines of wall, are left where a passage meets a room.
    tidy = grow(grow(grow(floor, -0.02), 0.02 + HALF_STROKE / 2), -HALF_STROKE / 2)
    return areas.unite([areas.valid(shapely.simplify(tidy, 1e-3))])


def _traces(
    sheet: Sheet,
    enclosure: Enclosure,
    doorways: Doorways,
    openings: Openings,
    stairs: Sequence[Polygon],
    furniture: Sequence[Polygon],
) -> Iterator[TracedShape]:
    """Yields the shapes for the picture that shows how the drawing was understood."""
    spaces = [enclosure.rooms.spaces[k] for k in sorted(enclosure.outdoors | enclosure.indoors)]
    spaces += [*doorways.passages, *enclosure.left_out]
    shapes: dict[TraceKind, Sequence[Geometry]] = {
        "left out": [*sheet.shapes(None), *enclosure.left_out],
        "stair": [*stairs, *sheet.shapes("stair")],
        "obstacle": furniture,
        "wall": [enclosure.solid.envelope - shapely.union_all(spaces)],
        "window": [wall_solids(stroked(sheet.shapes("window")), NARROWEST), *openings.windows],
        "door": areas.edges(sheet.shapes("door", "opening")),
    }
    return (TracedShape(LEVEL, kind, shape) for kind, each in shapes.items() for shape in each)
