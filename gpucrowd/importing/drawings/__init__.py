"""An architect's DXF drawing: the floor is what its walls enclose."""

from pathlib import Path

from gpucrowd.importing.draft import Draft
from gpucrowd.importing.drawings.layers import Layers
from gpucrowd.importing.drawings.remarks import Remarks
from gpucrowd.importing.drawings.sheet import Sheet
from gpucrowd.importing.drawings.storey import read_storey
from gpucrowd.importing.drawings.units import settle_unit
from gpucrowd.importing.options import Options
from gpucrowd.scene.cad import CadFile
from gpucrowd.scene.files import read_file
from gpucrowd.scene.messages import Where

MAX_BYTES = 100_000_000


def read_drawing(path: Path, options: Options, where: Where) -> Draft:
    cad = CadFile(read_file(path, MAX_BYTES, where), where)
    layers = Layers(cad, options, where)
    remarks = Remarks(where)
    scale = settle_unit(cad, layers, options.units, remarks)
    remarks.guesses += layers.guesses()
    draft = read_storey(
        Sheet(cad, layers, scale, options.region, remarks), layers, options, remarks
    )
    if unused := [layer for layer in layers.present if layer not in layers.role]:
        draft.notices.append(f"left out {layers.named(unused, 20)}")
    return draft
