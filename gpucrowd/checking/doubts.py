"""Findings for what the loader doubted about a plan, and for the scene's own warnings."""

from collections.abc import Iterator, Sequence

import shapely

from gpucrowd.checking.findings import Finding, Severity, located
from gpucrowd.scene import Plan
from gpucrowd.scene.exits import StrayExit
from gpucrowd.scene.frame import Frame
from gpucrowd.scene.marks import Mark
from gpucrowd.scene.messages import Doubt


def doubted(plan: Plan, doubts: Sequence[Doubt]) -> Iterator[Finding]:
    """A doubt with no place of its own is given that of the plan's centre, and is not drawn."""
    floors = {floor.name: number for number, floor in enumerate(plan.floors)}
    for doubt in doubts:
        if not doubt.shapes:
            message = doubt.message + f". {_span(plan)}" * (doubt.kind == "units")
            yield Finding("warning", doubt.kind, message, doubt.level, *plan.origin)
            continue
        shapes = Frame.at(plan.origin).local(doubt.shapes)
        point = shapes[0].centroid.coords[0]
        mark = Mark(
            floors[doubt.level] if doubt.level else 0,
            shapely.GeometryCollection(list(shapes)),
            point,
        )
        yield located(plan, mark, "warning", doubt.kind, doubt.message)


def _span(plan: Plan) -> str:
    bounds = shapely.total_bounds([floor.area for floor in plan.floors]).reshape(2, 2) + plan.origin
    return "The plan runs from " + " to ".join(f"({x:.2f}, {y:.2f})" for x, y in bounds)


def refusal(message: str, strays: Sequence[StrayExit], doubts: Sequence[Doubt]) -> list[Finding]:
    """The findings of a scene that has no plan, from what was gathered until it was refused."""
    findings = [Finding("error", "exit", stray.message) for stray in strays]
    doubts = sorted(dict.fromkeys(doubts), key=lambda doubt: not doubt.refused)
    if not (doubts and doubts[0].refused):
        listed = {doubt.message for doubt in doubts}  # the error repeats its likely causes
        lines = [line for line in message.split("\n") if line not in listed]
        findings.append(Finding("error", "refused", "\n".join(lines)))
    for doubt in doubts:
        severity: Severity = "error" if doubt.refused else "warning"
        place = [round(each, 3) for shape in doubt.shapes[:1] for each in shape.centroid.coords[0]]
        x, y = place or (None, None)
        findings.append(Finding(severity, doubt.kind, doubt.message, doubt.level, x, y))
    return findings
