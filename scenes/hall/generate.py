"""Writes drawing.dxf, a village hall as an architect draws it, in mm. Run it in this folder."""

import ezdxf
import shapely
from ezdxf.enums import TextEntityAlignment
from shapely import LineString

OUTER, INNER = 300, 120
WALLS = [
    ([(0, 0), (26000, 0), (26000, 12000), (0, 12000), (0, 0)], OUTER),
    ([(19000, 0), (19000, 12000)], INNER),
    ([(19000, 3600), (26000, 3600)], INNER),
    ([(19000, 8400), (26000, 8400)], INNER),
    ([(22500, 0), (22500, 3600)], INNER),
]
# From hinge to jamb, opening to the left, and the wall's thickness. A wide door has two leaves.
DOORS = [
    ((26000, 6900), (26000, 5100), OUTER),
    ((8000, 12000), (9200, 12000), OUTER),
    ((19000, 6900), (19000, 5100), INNER),
    ((21400, 3600), (20500, 3600), INNER),
    ((24900, 3600), (24000, 3600), INNER),
    ((20500, 8400), (21400, 8400), INNER),
]
WINDOWS = [((x, 0), (x + 2000, 0)) for x in (4500, 8000, 11500, 15000)]
WINDOWS += [((x, 12000), (x + 2000, 12000)) for x in (4500, 11500, 15000, 22000)]
ROOMS = {
    "HALL": (10000, 6000),
    "STAGE": (1600, 6000),
    "FOYER": (22800, 6000),
    "KITCHEN": (23500, 10200),
    "WC": (20750, 1500),
    "STORE": (24250, 1500),
}

document = ezdxf.new("R2000", units=ezdxf.units.MM)
space = document.modelspace()
COLOURS = {"A-WALL": 7, "A-DOOR": 30, "A-GLAZ": 150, "S-COLS": 7, "A-ANNO": 8, "A-OBSTACLES": 8}
for layer, colour in COLOURS.items():
    document.layers.add(layer, color=colour)

walls = [
    LineString(line).buffer(t / 2, cap_style="square", join_style="mitre") for line, t in WALLS
]
gaps = [LineString([a, b]).buffer(OUTER, cap_style="flat") for a, b, *_ in DOORS + WINDOWS]
for ring in shapely.get_rings(
    shapely.get_parts(shapely.union_all(walls) - shapely.union_all(gaps))
):
    space.add_lwpolyline(ring.coords[:-1], close=True, dxfattribs={"layer": "A-WALL"})
stage = [(150, 3000), (3000, 3000), (3000, 9000), (150, 9000)]
space.add_lwpolyline(stage, close=True, dxfattribs={"layer": "A-OBSTACLES"})
for x in (7250, 14250):
    for y in (3000, 9000):
        space.add_circle((x, y), 200, dxfattribs={"layer": "S-COLS"})

leaf = document.blocks.new("Door")
leaf.add_line((0, 0), (0, 1))
leaf.add_arc((0, 0), 1, 0, 90)
for start, end, thickness in DOORS:
    start, end = ezdxf.math.Vec2(start), ezdxf.math.Vec2(end)
    along = end - start
    face = along.orthogonal().normalize(thickness / 2)
    hinges = [(start, 1)] if along.magnitude < 1300 else [(start, 1), (end, -1)]
    width = along.magnitude / len(hinges)
    for hinge, hand in hinges:
        keys = {"xscale": hand * width, "yscale": width, "rotation": along.angle_deg}
        space.add_blockref("Door", hinge + face, dxfattribs={"layer": "A-DOOR", **keys})

for (west, y), (east, _) in WINDOWS:
    for offset in (-OUTER / 2, 0, OUTER / 2):
        space.add_line((west, y + offset), (east, y + offset), dxfattribs={"layer": "A-GLAZ"})
for name, place in ROOMS.items():
    text = space.add_text(name, height=350, dxfattribs={"layer": "A-ANNO"})
    text.set_placement(place, align=TextEntityAlignment.MIDDLE_CENTER)
document.saveas("drawing.dxf")
