"""Meshes the elements of an IFC model, in metres."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import ifcopenshell
import numpy as np
import shapely
from ifcopenshell import geom
from ifcopenshell.util import element as ifc_util
from ifcopenshell.util import placement, unit

from gpucrowd.importing.draft import Guess
from gpucrowd.importing.ifc.building import (
    STOREY_TOLERANCE,
    Building,
    Element,
    Kind,
    Storey,
    UnreadElement,
)
from gpucrowd.importing.ifc.classes import aggregate_of, door_facts, kind_of, name_of
from gpucrowd.importing.ifc.log import ImportLog
from gpucrowd.importing.ifc.mesh import UNIT_BOX, TriangleMesh
from gpucrowd.importing.ifc.proxies import classify_by_shape
from gpucrowd.importing.options import Options
from gpucrowd.limits import MAX_EXTENT, check_limit
from gpucrowd.scene.messages import Where, counted
from gpucrowd.scene.spec import METRES_PER_UNIT

MAX_ELEMENTS = 50_000  # counting only those that are meshed
MAX_TRIANGLES = 10_000_000
ROOM_HEIGHTS = (1.0, 25.0)  # m; a median outside these means a wrong unit


def read_building(model: Any, options: Options, log: ImportLog, where: Where) -> Building:
    stated = unit.calculate_unit_scale(model) if model.by_type("IfcUnitAssignment") else 1.0
    metres = METRES_PER_UNIT[options.units] if options.units else stated
    if not options.units and not any(
        u.UnitType == "LENGTHUNIT" for u in model.by_type("IfcNamedUnit")
    ):
        log.guesses.append(Guess("the model names no unit, so it is in metres", "--units UNIT"))
    kinds = _chosen(model, options)
    check_limit(where.text, len(kinds), MAX_ELEMENTS, "walls, doors, spaces and other elements")
    meshes = _meshes(model, kinds, metres / stated, where)
    broken = _partly_built(model)
    meshes |= _shapeless_doors(model, kinds, meshes, metres, log)
    elements: dict[int, Element] = {}
    unread = []
    for number, kind in kinds.items():
        entity = model.by_id(number)
        if mesh := meshes.get(number):
            elements[number] = Element(
                kind, name_of(aggregate_of(entity)), mesh, aggregate_of(entity).id()
            )
            if kind == "door":
                elements[number].door = door_facts(entity, metres)
            if number in broken:
                place = mesh.hull.centroid
                unread.append(
                    UnreadElement(kind, name_of(entity), place, mesh.bottom, is_partly=True)
                )
        elif not any(piece.id() in kinds for piece in _pieces(entity)):
            x, y, z = _placement(entity)[:3, 3] * metres
            unread.append(UnreadElement(kind, name_of(entity), shapely.Point(x, y), z))
    for number, element in elements.items():
        if element.kind == "opening":
            _relate(model.by_id(number), element, elements)
    building = Building(_storeys(model, elements, metres), [*elements.values()], unread)
    classify_by_shape(building, options.furniture, log)
    _check_size(building, where)
    return building


def _pieces(entity: Any) -> list[Any]:
    return [piece for link in entity.IsDecomposedBy for piece in link.RelatedObjects]


def _chosen(model: Any, options: Options) -> dict[int, Kind]:
    """The kind of each element that is needed, by its number in the file."""
    kinds: dict[int, Kind] = {}
    for entity in model.by_type("IfcProduct"):
        kind = kind_of(entity)
        if kind and not (kind == "window" and _is_known_by_its_opening(entity)):
            kinds[entity.id()] = kind
    for link in model.by_type("IfcRelVoidsElement"):
        host, opening = link.RelatingBuildingElement, link.RelatedOpeningElement
        if host and opening and kinds.get(host.id()) == "wall":
            kinds[opening.id()] = "opening"
    return {n: kinds[n] for n in sorted(kinds) if options.furniture or kinds[n] != "furniture"}


def _is_known_by_its_opening(window: Any) -> bool:
    """Whether a window needs no mesh, because its opening, which is far simpler, stands for it.

    That does not hold in a proxy, which is meshed with its openings cut out.
    """
    cuts = [cut for link in window.FillsVoids for cut in link.RelatingOpeningElement.VoidsElements]
    hosts = filter(None, (cut.RelatingBuildingElement for cut in cuts))
    return any(kind_of(host) != "proxy" for host in hosts)


def _meshes(
    model: Any, kinds: dict[int, Kind], scale: float, where: Where
) -> dict[int, TriangleMesh]:
    """Each element's mesh, by its number in the file.

    Walls are meshed without their openings, since cutting those in 3D would take most of the time.
    """
    meshes, count = {}, 0
    for without_openings in (True, False):
        chosen = [
            model.by_id(n) for n, kind in kinds.items() if (kind == "wall") == without_openings
        ]
        for number, triangles in _triangles(model, chosen, without_openings):
            count += len(triangles)
            check_limit(where.text, count, MAX_TRIANGLES, "triangles or more")
            if len(triangles) and (np.abs(triangles) < 1e12).all():
                meshes[number] = TriangleMesh(triangles * scale)
    return meshes


def _triangles(
    model: Any, chosen: Sequence[Any], without_openings: bool
) -> Iterator[tuple[int, np.ndarray]]:
    if not (chosen := [each for each in chosen if each.Representation]):
        return
    settings = geom.settings()
    settings.set("disable-opening-subtractions", without_openings)
    settings.set("mesher-linear-deflection", 0.005)
    shapes = geom.iterator(settings, model, 1, include=chosen)
    more = shapes.initialize()
    while more:
        shape = shapes.get()
        matrix = np.reshape(shape.transformation.matrix, (4, 4))  # by columns
        points = np.reshape(shape.geometry.verts, (-1, 3)) @ matrix[:3, :3] + matrix[3, :3]
        yield shape.id, points[np.array(shape.geometry.faces, int).reshape(-1, 3)]
        more = bool(shapes.next())


def _partly_built(model: Any) -> set[int]:
    """The numbers of the entities that use a solid which IfcOpenShell failed to build.

    It only logs such a failure, and builds the rest of the element.
    """
    failed = re.findall(r"\[error\].*Failed to convert:\s*#(\d+)=", ifcopenshell.get_log())
    waiting, seen = [model.by_id(int(number)) for number in set(failed)], set()
    while waiting:
        entity = waiting.pop()
        if entity.id() not in seen:
            seen.add(entity.id())
            waiting += [] if entity.is_a("IfcRoot") else model.get_inverse(entity)
    return seen


def _placement(entity: Any) -> np.ndarray:
    placed = entity.ObjectPlacement
    if not placed or not placed.is_a("IfcLocalPlacement"):
        return np.eye(4)
    with np.errstate(invalid="ignore"):
        matrix = placement.get_local_placement(placed)
    if not np.isfinite(matrix).all():
        raise ValueError(f"the placement #{placed.id()} has an axis with no direction")
    return matrix


def _shapeless_doors(
    model: Any,
    kinds: dict[int, Kind],
    meshes: dict[int, TriangleMesh],
    metres: float,
    log: ImportLog,
) -> dict[int, TriangleMesh]:
    """Meshes for the doors that have no shape.

    A door takes the mesh of its opening, or else a box of its stated width along its own x axis.
    """
    found, placed = {}, []
    for door in (model.by_id(n) for n, kind in kinds.items() if kind == "door" and n not in meshes):
        openings = [link.RelatingOpeningElement.id() for link in door.FillsVoids]
        if openings and openings[0] in meshes:
            found[door.id()] = meshes[openings[0]]
        elif door.ObjectPlacement and (getattr(door, "OverallWidth", None) or 0) > 0:
            size = [door.OverallWidth, 0.05 / metres, door.OverallHeight or 2.1 / metres]
            matrix = _placement(door) * metres
            points = (UNIT_BOX - [0, 0.5, 0]) * size @ matrix[:3, :3].T + matrix[:3, 3]
            found[door.id()] = TriangleMesh(points)
            placed.append(found[door.id()])
    if placed:
        text = (
            f"the model gives no shape and no opening for {counted(len(placed), 'door')}, such "
            "as this; each is laid along its own x axis, so compare the picture with the design"
        )
        log.doubt(placed[0].bottom, "door", text, placed[0].hull)
    return found


def _relate(entity: Any, opening: Element, elements: dict[int, Element]) -> None:
    """Link an opening to its wall and to the doors or windows that fill it."""
    wall = entity.VoidsElements[0].RelatingBuildingElement
    opening.hosts = [
        elements[each.id()] for each in (wall, *_pieces(wall)) if each.id() in elements
    ]
    for link in getattr(entity, "HasFillings", ()):
        filling = link.RelatedBuildingElement
        if not filling:
            continue
        if kind_of(filling) != "door":
            opening.is_glazed = True
        elif door := elements.get(filling.id()):
            opening.fillings.append(door)


def _storeys(model: Any, elements: dict[int, Element], metres: float) -> list[Storey]:
    """The storeys, from the lowest.

    A storey's placement and its Elevation may disagree or be unset. We use whichever puts the most
    slabs, spaces and walls at the height of a storey.
    """
    storeys = model.by_type("IfcBuildingStorey")
    floors = {
        number: element.mesh.top if element.kind == "slab" else element.mesh.bottom
        for number, element in elements.items()
        if element.kind in ("slab", "space", "wall")
    }
    placed = [_placement(each)[2, 3] * metres for each in storeys]
    stated = [(each.Elevation or 0) * metres for each in storeys]
    zeros = [_placement(each)[2, 3] * metres for each in model.by_type("IfcBuilding")[:1]]

    def misses(heights: Any) -> int:
        apart = np.abs(np.subtract.outer([*floors.values()], heights))
        return int((apart > STOREY_TOLERANCE).all(axis=1).sum())

    heights = min([placed, *(np.add(stated, zero) for zero in (*zeros, 0.0))], key=misses)
    if len(storeys) > 1 and not np.ptp(heights):
        held = [[each.id() for each in ifc_util.get_decomposition(one)] for one in storeys]
        heights = [np.median([floors[n] for n in each if n in floors] or [0]) for each in held]
    found = []
    for each, height, elevation in zip(storeys, heights, stated, strict=True):
        elevation = height if each.Elevation is None else elevation
        entrance = ifc_util.get_pset(each, "Pset_BuildingStoreyCommon", "EntranceLevel")
        name = each.Name or each.LongName or f"{elevation:+.2f} m"
        found.append(Storey(str(name), float(height), float(elevation), entrance is True))
    return sorted(found, key=lambda each: each.height)


def _check_size(building: Building, where: Where) -> None:
    elements = building.all("space", "wall", "slab")
    if not elements:
        raise where.error(
            "it has no spaces, walls or slabs with a shape; import the architect's model"
        )
    heights = [
        np.median(tall) for kind in ("wall", "space", "door") if (tall := _heights(building, kind))
    ]
    if heights and not any(ROOM_HEIGHTS[0] <= each <= ROOM_HEIGHTS[1] for each in heights):
        raise where.error(
            f"its walls and rooms are {heights[0]:.3g} m high; if its unit is wrong, give --units"
        )
    west, south, east, north = shapely.total_bounds([element.mesh.hull for element in elements])
    check_limit(where.text, max(east - west, north - south), MAX_EXTENT, "m across")


def _heights(building: Building, kind: Kind) -> list[float]:
    return [element.mesh.top - element.mesh.bottom for element in building.all(kind)]
