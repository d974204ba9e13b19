"""The unit of a drawing, which its file often gets wrong."""

import numpy as np
import shapely

from gpucrowd.importing.draft import Guess
from gpucrowd.importing.drawings.layers import Layers
from gpucrowd.importing.drawings.swings import arcs_in
from gpucrowd.scene import areas
from gpucrowd.scene.cad import CadFile
from gpucrowd.scene.messages import Where
from gpucrowd.scene.spec import METRES_PER_UNIT


def settle_unit(cad, layers, units, where):
    if units:
        return METRES_PER_UNIT[units], None
    return {4: 0.001, 5: 0.01, 6: 1.0, 1: 0.0254, 2: 0.3048, 0: 1.0}[cad.unit_code], None
