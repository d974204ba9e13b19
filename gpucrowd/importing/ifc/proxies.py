"""Finds the walls and stairs among proxies, which have no class, and the stairs among slabs."""

from collections.abc import Sequence

import numpy as np

from gpucrowd.importing.draft import Guess
from gpucrowd.importing.ifc.building import THICKEST_WALL, Building, Element
from gpucrowd.importing.ifc.flights import Tread
from gpucrowd.importing.ifc.log import ImportLog
from gpucrowd.importing.ifc.mesh import LEVEL_SLOPE
from gpucrowd.importing.ifc.plane import edge_length, length_and_width, without_slivers
from gpucrowd.importing.ifc.ramps import slopes_of
from gpucrowd.importing.ifc.stairs import DEEPEST_TREAD
from gpucrowd.importing.ifc.treads import chain_treads, find_treads
from gpucrowd.scene.messages import counted

FEWEST_TREADS = 4
WIDEST_SLOPE = 3.0  # m; a wider slab as steep as a stair is a roof


def classify_by_shape(building: Building, with_furniture: bool, log: ImportLog) -> None:
    """Change the kind of each proxy or slab whose shape shows what it is."""
    blocks = [element for element in building.all("proxy", "slab") if _is_block(element)]
    for chain in _even_chains(blocks):
        for tread in chain:
            tread.element.kind, tread.element.aggregate_id = "stair", chain[0].element.aggregate_id
    for element in building.all("proxy", "slab"):
        if _has_steps(element) or (element.kind == "slab" and _is_flight(element)):
            element.kind = "stair"
        elif element.kind == "proxy" and _is_wall(element):
            element.kind = "wall"
        elif element.kind == "proxy" and with_furniture:
            element.kind = "furniture"
    if others := len(building.all("proxy")):
        text = f"{counted(others, 'element')} of no class can be walked through"
        log.guesses.append(Guess(text, "--furniture"))


def _is_wall(element: Element) -> bool:
    """Whether it is as high as a person, and thin along its length, with or without corners."""
    mesh = element.mesh
    if mesh.top - mesh.bottom < 1.8 or not mesh.hull.length:
        return False
    length, width = length_and_width(mesh.hull)
    if width <= THICKEST_WALL:
        return length >= 2 * width
    cut = mesh.section(mesh.bottom + 1.0)
    is_thin = without_slivers(cut, THICKEST_WALL).area < 0.2 * cut.area
    return is_thin and any(length_and_width(piece)[0] > 2 for piece in cut.geoms)


def _has_steps(element: Element) -> bool:
    mesh = element.mesh
    edges = mesh.triangles[:, 1:] - mesh.triangles[:, :1]
    is_large = np.abs(np.cross(edges[:, 0], edges[:, 1])[:, 2]) > 0.1
    if len(np.unique(mesh.lows[is_large & (mesh.slopes < LEVEL_SLOPE)].round(1))) < FEWEST_TREADS:
        return False  # this quick test spares most furniture the search for treads
    return bool(_even_chains([element]))


def _is_block(element: Element) -> bool:
    """Whether it could be one step of a stair whose steps are elements of their own."""
    mesh = element.mesh
    return (
        len(mesh.triangles) == 12
        and mesh.hull.area > 0
        and length_and_width(mesh.hull)[1] < DEEPEST_TREAD
    )


def _even_chains(elements: Sequence[Element]) -> list[list[Tread]]:
    """The chains of at least FEWEST_TREADS treads whose risers are equal to within 3 cm."""
    return [
        chain
        for chain in chain_treads(find_treads(elements))
        if len(chain) >= FEWEST_TREADS and np.ptp(np.diff([each.height for each in chain])) < 0.03
    ]


def _is_flight(slab: Element) -> bool:
    flights = [*slopes_of(slab)]
    return bool(flights) and all(
        not flight.is_ramp
        and flight.top - flight.bottom > 0.5
        and edge_length(flight.lower) <= WIDEST_SLOPE
        for flight in flights
    )
