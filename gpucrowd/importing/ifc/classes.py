"""What an IFC element is to someone on foot, by its class, its properties and its name."""

import re
from typing import Any

from ifcopenshell.util import element as ifc_util

from gpucrowd.importing.ifc.building import DoorFacts, Kind
from gpucrowd.scene.cad.layers import role_of

_KINDS: dict[str, Kind] = {
    "IfcWall": "wall",
    "IfcCurtainWall": "wall",
    "IfcDoor": "door",
    "IfcWindow": "window",
    "IfcColumn": "column",
    "IfcChimney": "column",
    "IfcRailing": "railing",
    "IfcRoof": "roof",
    "IfcStair": "stair",
    "IfcStairFlight": "stair",
    "IfcRamp": "ramp",
    "IfcRampFlight": "ramp",
    "IfcSite": "terrain",
    "IfcFurnishingElement": "furniture",
}
_STAIR = re.compile(r"\b(stairs?|staircase|\w*treppe|trap|escalier|escalera|scala)\b", re.I)
_ESCALATOR = re.compile(r"escalator|rolltreppe|fahrtreppe|roltrap|moving.?walk", re.I)
_CLEAR_WIDTH = re.compile(r"clear(opening)?width|lichte(durchgangs)?breite")


def kind_of(entity: Any) -> Kind | None:
    """An entity's kind, or None if it does not matter to someone on foot.

    Openings give None too: they are found through their walls.
    """
    stated = ifc_util.get_predefined_type(entity)
    if entity.is_a("IfcSpace"):
        placed = getattr(entity, "InteriorOrExteriorSpace", stated)
        if stated == "GFA":  # the gross floor area, which covers the walls
            return None
        return "outdoor space" if placed == "EXTERNAL" else "space"
    if entity.is_a("IfcTransportElement") or entity.is_a("IfcBuildingElementProxy"):
        words = f"{stated} {getattr(entity, 'OperationType', '')} {entity.Name}"
        if _ESCALATOR.search(words):
            return "escalator"
        if entity.is_a("IfcTransportElement"):
            return None
        if _STAIR.search(entity.Name or ""):
            return "stair"
        if entity.FillsVoids and role_of(entity.Name or "") == "door":
            return "door"
    aggregate = ifc_util.get_aggregate(entity)
    aggregate_kind = _by_class(aggregate) if aggregate else None
    if aggregate_kind == "escalator":
        return aggregate_kind
    if entity.is_a("IfcSlab"):
        if aggregate_kind in ("stair", "ramp", "roof"):
            return aggregate_kind
        return "roof" if stated == "ROOF" else "landing" if stated == "LANDING" else "slab"
    if entity.is_a("IfcCovering"):
        return "slab" if stated == "FLOORING" else None
    if entity.is_a("IfcGeographicElement"):
        return "terrain" if stated == "TERRAIN" else None
    if entity.is_a("IfcMember"):
        if aggregate and aggregate_kind == "stair" and not aggregate.Representation:
            # With no flight, the members are its treads.
            pieces = ifc_util.get_parts(aggregate)
            return None if any(each.is_a("IfcStairFlight") for each in pieces) else "stair"
        if aggregate_kind is None and _STAIR.search(entity.Name or ""):
            return "proxy"  # a stringer, or a whole stair
        return (
            "wall"
            if aggregate_kind == "wall"
            else "column"
            if aggregate_kind is None and stated == "POST"
            else None
        )
    if entity.is_a("IfcBuildingElementPart"):
        return (
            kind_of(aggregate)
            if aggregate and not aggregate.is_a("IfcBuildingElementPart")
            else None
        )
    if entity.is_a("IfcPlate") or entity.is_a("IfcBuildingElementProxy"):
        if aggregate_kind in ("wall", "stair", "ramp", "roof", "railing"):
            return aggregate_kind
        # A plate that is a part of none of those is taken for a pane of a curtain wall.
        return "wall" if entity.is_a("IfcPlate") else "proxy"
    if entity.is_a("IfcFlowTerminal"):
        typed = ifc_util.get_type(entity) or entity
        return "furniture" if typed.is_a().startswith("IfcSanitaryTerminal") else None
    return _by_class(entity)


def _by_class(entity: Any) -> Kind | None:
    """The kind that the IFC class gives.

    The name counts too, since steel stairs come as assemblies, and some programs export an
    escalator as a stair.
    """
    kind = next((kind for name, kind in _KINDS.items() if entity.is_a(name)), None)
    if entity.is_a("IfcElementAssembly") and _STAIR.search(entity.Name or ""):
        kind = "stair"
    return "escalator" if kind == "stair" and _ESCALATOR.search(entity.Name or "") else kind


def aggregate_of(entity: Any) -> Any:
    """The stair or the ramp that an element is a piece of, or else the element."""
    aggregate = ifc_util.get_aggregate(entity)
    return (
        aggregate
        if aggregate and _by_class(aggregate) in ("stair", "ramp", "escalator")
        else entity
    )


def name_of(entity: Any) -> str:
    if entity.is_a("IfcSpace"):
        return " ".join(dict.fromkeys(filter(None, [entity.Name, entity.LongName])))
    name = str(entity.Name or "")
    # Revit writes "family:type:type:id", which is too long to type in a scene.
    if revit := re.fullmatch(r"([^:]+):.*:(\d{4,})(:\d+)?", name):
        return f"{revit[1]} {revit[2]}"
    return name


def door_facts(door: Any, metres: float) -> DoorFacts:
    """Read a door's attributes and property sets. `metres` is the length of the file's unit."""

    def length(value: Any) -> float | None:
        return value * metres if isinstance(value, int | float) and value > 0 else None

    typed = ifc_util.get_type(door)
    sets = [*(getattr(typed, "HasPropertySets", None) or ())]
    sets += [
        link.RelatingPropertyDefinition
        for link in door.IsDefinedBy
        if link.is_a("IfcRelDefinesByProperties")
        and not isinstance(link.RelatingPropertyDefinition, tuple)
    ]
    linings = [each.LiningThickness for each in sets if each.is_a("IfcDoorLiningProperties")]
    panels = [each for each in sets if each.is_a("IfcDoorPanelProperties")]
    fixed = sum(each.PanelWidth or 0 for each in panels if each.PanelOperation == "FIXEDPANEL")
    properties = {
        re.sub(r"[\W_]", "", name).lower(): value
        for each in ifc_util.get_psets(door).values()
        for name, value in each.items()
    }
    clear = [length(value) for name, value in properties.items() if _CLEAR_WIDTH.fullmatch(name)]
    external = properties.get("isexternal")
    return DoorFacts(
        overall_width=length(getattr(door, "OverallWidth", None)),
        clear_width=min(filter(None, clear), default=None),
        lining=max(filter(None, map(length, linings)), default=None),
        opening_share=1 - fixed if 0 < fixed < 1 else 1.0,
        is_external=external if isinstance(external, bool) else None,
        may_overlap=not any(clear)
        and sum(p.PanelOperation == "SLIDING" for p in panels) > 1
        and not fixed,
        is_revolving="REVOLVING"
        in (getattr(door, "OperationType", None), getattr(typed, "OperationType", None)),
    )
