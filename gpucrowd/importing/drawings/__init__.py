"""Imports an architect's DXF drawing, in which the floor is what the walls enclose.

`layers.py` and `units.py` decide what the layers hold and what the unit is, and `sheet.py` sorts
the primitives by that. `storey.py` then makes the walls solid (`walls.py`), finds the doors and
windows (`openings.py`), tells indoors from outdoors (`enclosure.py`) and cuts the doorways
(`doorways.py`). The file itself is read by `gpucrowd.scene.cad`.

Throughout, *linework* is what is drawn, with each line stroked as a hairline area. The *solid* is
the linework together with every space in it that is narrower than `narrowest`.
"""

from pathlib import Path

from gpucrowd.importing.draft import Draft
from gpucrowd.importing.drawings.layers import Layers
from gpucrowd.importing.drawings.remarks import Remarks
from gpucrowd.importing.drawings.sheet import MAX_POINTS, Sheet
from gpucrowd.importing.drawings.storey import read_storey
from gpucrowd.importing.drawings.units import choose_unit
from gpucrowd.importing.options import Options
from gpucrowd.limits import check_limit
from gpucrowd.scene.cad.file import CadFile
from gpucrowd.scene.files import read_file
from gpucrowd.scene.messages import Where

MAX_BYTES = 100_000_000


def read_drawing(path: Path, options: Options, where: Where) -> Draft:
    cad = CadFile(read_file(path, MAX_BYTES, where), where)
    layers = Layers(cad, options, where)
    entities = sum(cad.layers[layer] for layer in layers.role)
    check_limit(where.text, entities, MAX_POINTS, "entities on the layers that are used")
    remarks = Remarks(where)
    scale = choose_unit(cad, layers, options.units, remarks)
    remarks.guesses += layers.guesses()
    draft = read_storey(
        Sheet(cad, layers, scale, options.region, remarks), layers, options, remarks
    )
    if unused := [layer for layer in layers.present if layer not in layers.role]:
        draft.notices.append(f"left out {layers.named(unused, 20)}")
    return draft
