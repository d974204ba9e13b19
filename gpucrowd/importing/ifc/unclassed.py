"""Tells by their shapes which elements of no class, and which slabs, are walls or stairs."""

from collections.abc import Sequence

import numpy as np

from gpucrowd.importing.draft import Guess
from gpucrowd.importing.ifc.building import THICKEST_WALL, Building, Part
from gpucrowd.importing.ifc.mesh import LEVEL
from gpucrowd.importing.ifc.plane import sides, without_slivers
from gpucrowd.importing.ifc.ramps import slopes_of
from gpucrowd.importing.ifc.report import Report
from gpucrowd.importing.ifc.runs import Tread
from gpucrowd.importing.ifc.stairs import DEEPEST_TREAD
from gpucrowd.importing.ifc.treads import chain_treads, find_treads
from gpucrowd.scene.messages import counted

FEWEST_TREADS = 4
WIDEST_SLOPE = 3.0  # m; a wider slab as steep as a stair is a roof


def sort_by_shape(building: Building, with_furniture: bool, report: Report) -> None:
    blocks = [part for part in building.all("proxy", "slab") if _is_block(part)]
    for chain in _even_chains(blocks):
        for tread in chain:
            tread.part.kind, tread.part.whole = "stair", chain[0].part.whole
    for part in building.all("proxy", "slab"):
        if _has_steps(part) or (part.kind == "slab" and _is_flight(part)):
            part.kind = "stair"
        elif part.kind == "proxy" and _is_wall(part):
            part.kind = "wall"
        elif part.kind == "proxy" and with_furniture:
            part.kind = "furniture"
    if others := len(building.all("proxy")):
        text = f"{counted(others, 'element')} of no class can be walked through"
        report.guesses.append(Guess(text, "--furniture"))


def _is_wall(part: Part) -> bool:
    """Straight, or with corners and thin all along."""
    mesh = part.mesh
    if mesh.top - mesh.bottom < 1.8 or not mesh.hull.length:
        return False
    length, width = sides(mesh.hull)
    if width <= THICKEST_WALL:
        return length >= 2 * width
    cut = mesh.section(mesh.bottom + 1.0)
    is_thin = without_slivers(cut, THICKEST_WALL).area < 0.2 * cut.area
    return is_thin and any(sides(piece)[0] > 2 for piece in cut.geoms)


def _has_steps(part: Part) -> bool:
    mesh = part.mesh
    edges = mesh.triangles[:, 1:] - mesh.triangles[:, :1]
    is_large = np.abs(np.cross(edges[:, 0], edges[:, 1])[:, 2]) > 0.1
    if len(np.unique(mesh.lows[is_large & (mesh.slopes < LEVEL)].round(1))) < FEWEST_TREADS:
        return False  # which spares most furniture the search for treads
    return bool(_even_chains([part]))


def _is_block(part: Part) -> bool:
    """Whether it could be one step of a stair whose steps are elements of their own."""
    mesh = part.mesh
    return len(mesh.triangles) == 12 and mesh.hull.area > 0 and sides(mesh.hull)[1] < DEEPEST_TREAD


def _even_chains(parts: Sequence[Part]) -> list[list[Tread]]:
    return [
        chain
        for chain in chain_treads(find_treads(parts))
        if len(chain) >= FEWEST_TREADS and np.ptp(np.diff([each.height for each in chain])) < 0.03
    ]


def _is_flight(slab: Part) -> bool:
    runs = [*slopes_of(slab)]
    return bool(runs) and all(
        not run.is_ramp
        and run.top - run.bottom > 0.5
        and np.hypot(*(run.lower[1] - run.lower[0])) <= WIDEST_SLOPE
        for run in runs
    )
