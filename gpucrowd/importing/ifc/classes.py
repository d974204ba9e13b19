"""What an IFC element is to someone on foot, by its class, its properties and its name."""

import re
from typing import Any

from ifcopenshell.util import element as elements

from gpucrowd.importing.ifc.building import DoorFacts, Kind
from gpucrowd.scene.layers import role_of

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


def kind_of(element: Any) -> Kind | None:
    """None for what has no bearing, and for openings, which go by their wall."""
    stated = elements.get_predefined_type(element)
    if element.is_a("IfcSpace"):
        placed = getattr(element, "InteriorOrExteriorSpace", stated)
        if stated == "GFA":  # the gross floor area, which covers the walls
            return None
        return "outdoor space" if placed == "EXTERNAL" else "space"
    if element.is_a("IfcTransportElement") or element.is_a("IfcBuildingElementProxy"):
        words = f"{stated} {getattr(element, 'OperationType', '')} {element.Name}"
        if _ESCALATOR.search(words):
            return "escalator"
        if element.is_a("IfcTransportElement"):
            return None
        if _STAIR.search(element.Name or ""):
            return "stair"
        if element.FillsVoids and role_of(element.Name or "") == "door":
            return "door"
    whole = elements.get_aggregate(element)
    of = _by_class(whole) if whole else None
    if of == "escalator":
        return of
    if element.is_a("IfcSlab"):
        if of in ("stair", "ramp", "roof"):
            return of
        return "roof" if stated == "ROOF" else "landing" if stated == "LANDING" else "slab"
    if element.is_a("IfcCovering"):
        return "slab" if stated == "FLOORING" else None
    if element.is_a("IfcGeographicElement"):
        return "terrain" if stated == "TERRAIN" else None
    if element.is_a("IfcMember"):
        if whole and of == "stair" and not whole.Representation:
            # With no flight, the members are its treads.
            pieces = elements.get_parts(whole)
            return None if any(each.is_a("IfcStairFlight") for each in pieces) else "stair"
        if of is None and _STAIR.search(element.Name or ""):
            return "proxy"  # a stringer, or a whole stair
        return "wall" if of == "wall" else "column" if of is None and stated == "POST" else None
    if element.is_a("IfcBuildingElementPart"):
        return kind_of(whole) if whole and not whole.is_a("IfcBuildingElementPart") else None
    if element.is_a("IfcPlate") or element.is_a("IfcBuildingElementProxy"):
        if of in ("wall", "stair", "ramp", "roof", "railing"):
            return of
        return "wall" if element.is_a("IfcPlate") else "proxy"  # a pane of a loose curtain wall
    if element.is_a("IfcFlowTerminal"):
        typed = elements.get_type(element) or element
        return "furniture" if typed.is_a().startswith("IfcSanitaryTerminal") else None
    return _by_class(element)


def _by_class(element: Any) -> Kind | None:
    """Steel stairs come as assemblies, and some programs have no class for an escalator."""
    kind = next((kind for name, kind in _KINDS.items() if element.is_a(name)), None)
    if element.is_a("IfcElementAssembly") and _STAIR.search(element.Name or ""):
        kind = "stair"
    return "escalator" if kind == "stair" and _ESCALATOR.search(element.Name or "") else kind


def whole_of(element: Any) -> Any:
    """The stair or the ramp that an element is a piece of, or else the element."""
    whole = elements.get_aggregate(element)
    return whole if whole and _by_class(whole) in ("stair", "ramp", "escalator") else element


def name_of(element: Any) -> str:
    if element.is_a("IfcSpace"):
        return " ".join(dict.fromkeys(filter(None, [element.Name, element.LongName])))
    name = str(element.Name or "")
    # Revit writes "family:type:type:id", which is too long to type in a scene.
    if revit := re.fullmatch(r"([^:]+):.*:(\d{4,})(:\d+)?", name):
        return f"{revit[1]} {revit[2]}"
    return name


def door_facts(door: Any, metres: float) -> DoorFacts:
    """`metres` is the length of the file's unit."""

    def length(value: Any) -> float | None:
        return value * metres if isinstance(value, int | float) and value > 0 else None

    typed = elements.get_type(door)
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
        for each in elements.get_psets(door).values()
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
