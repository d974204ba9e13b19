"""Turns the warnings and the errors from loading a scene into findings."""

from collections.abc import Iterator, Sequence

import shapely

from gpucrowd.checking.findings import Finding, Severity, located
from gpucrowd.scene import Plan
from gpucrowd.scene.builders.exits import MisplacedExit
from gpucrowd.scene.coordinates import CoordinateFrame
from gpucrowd.scene.marks import Mark
from gpucrowd.scene.messages import PlanWarning


def warning_findings(plan: Plan, warnings: Sequence[PlanWarning]) -> Iterator[Finding]:
    """Yields a finding for each warning.

    A warning with no position is given that of the plan's centre, and is not marked in the picture.
    """
    floors = {floor.name: number for number, floor in enumerate(plan.floors)}
    for warning in warnings:
        if not warning.shapes:
            message = warning.message + f". {_extent_text(plan)}" * (warning.kind == "units")
            yield Finding("warning", warning.kind, message, warning.level, *plan.origin)
            continue
        shapes = CoordinateFrame.at(plan.origin).local(warning.shapes)
        point = shapes[0].centroid.coords[0]
        mark = Mark(
            floors[warning.level] if warning.level else 0,
            shapely.GeometryCollection(list(shapes)),
            point,
        )
        yield located(plan, mark, "warning", warning.kind, warning.message)


def _extent_text(plan: Plan) -> str:
    bounds = shapely.total_bounds([floor.area for floor in plan.floors]).reshape(2, 2) + plan.origin
    return "The plan runs from " + " to ".join(f"({x:.2f}, {y:.2f})" for x, y in bounds)


def refusal_findings(
    message: str, misplaced: Sequence[MisplacedExit], warnings: Sequence[PlanWarning]
) -> list[Finding]:
    """The findings of a scene that was refused with `message`, and so has no plan."""
    findings = [Finding("error", "exit", exit.message) for exit in misplaced]
    warnings = sorted(dict.fromkeys(warnings), key=lambda warning: not warning.refused)
    if not (warnings and warnings[0].refused):
        listed = {warning.message for warning in warnings}  # the error repeats its likely causes
        lines = [line for line in message.split("\n") if line not in listed]
        findings.append(Finding("error", "refused", "\n".join(lines)))
    for warning in warnings:
        severity: Severity = "error" if warning.refused else "warning"
        place = [
            round(each, 3) for shape in warning.shapes[:1] for each in shape.centroid.coords[0]
        ]
        x, y = place or (None, None)
        findings.append(Finding(severity, warning.kind, warning.message, warning.level, x, y))
    return findings
