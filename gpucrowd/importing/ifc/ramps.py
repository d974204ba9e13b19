"""Measures ramps, sloping floors, and stairs that are drawn as a slope."""

from collections.abc import Iterator

import numpy as np
from shapely import Polygon

from gpucrowd.importing.ifc.building import STEP, Building, Part
from gpucrowd.importing.ifc.mesh import LEVEL
from gpucrowd.importing.ifc.plane import Axes, left_of, longest, share, unit, without_slivers
from gpucrowd.importing.ifc.runs import Measured, Run, Tread
from gpucrowd.importing.ifc.treads import find_treads
from gpucrowd.scene import areas

STEEPEST_RAMP = 0.25  # rise over run; anything steeper has steps
STEEPEST_STAIR = 1.3
NARROWEST = 0.4  # m; a narrower slope is a kerb, a string or a handrail


def measure_slopes(building: Building, measured: Measured) -> None:
    """Adds to the stairs that were measured by their treads."""
    stepped = {tread.part.whole for tread in measured.treads}
    for part in building.all("ramp", "stair", "slab"):
        if part.whole in stepped:
            continue
        runs = list(slopes_of(part))
        if part.kind == "slab":
            runs = [run for run in runs if run.is_ramp and run.top - run.bottom >= STEP]
        measured.runs += runs
    ramps = building.all("ramp")
    measured.landings += [
        Tread(tread.part, tread.height, area)
        for tread in find_treads(ramps)
        if not (area := without_slivers(tread.area, NARROWEST)).is_empty
    ]


def slopes_of(part: Part) -> Iterator[Run]:
    mesh = part.mesh
    (left,) = np.nonzero(
        (mesh.normals[:, 2] > 0) & (mesh.slopes >= LEVEL) & (mesh.slopes < STEEPEST_STAIR)
    )
    while len(left):
        normal, corner = mesh.normals[left[0]], mesh.triangles[left[0], 0]
        in_plane = np.abs((mesh.triangles[left] - corner) @ normal).max(axis=1) < 0.003
        faces, left = left[in_plane], left[~in_plane]
        gradient = -normal[:2] / normal[2]
        axes = Axes(corner[:2], -left_of(unit(gradient)))
        for face in areas.polygons(without_slivers(mesh.plan(faces), NARROWEST)):
            if run := _run(part, face, axes, float(corner[2]), float(np.hypot(*gradient))):
                yield run


def _run(part: Part, face: Polygon, axes: Axes, height: float, slope: float) -> Run | None:
    """None unless the face is close to a quadrilateral with two level edges."""
    u0, v0, u1, v1 = axes.bounds(face)
    edges = []
    for v, inward in ((v0, 0.01), (v1, -0.01)):
        edge = longest(axes.line(u0, v + inward, u1, v + inward) & face)
        if edge is None or edge.length < NARROWEST:
            return None
        start, _, end, _ = axes.bounds(edge)
        edges.append(np.array([axes.at(start, v), axes.at(end, v)]))
    is_ramp = slope <= STEEPEST_RAMP or (part.kind == "ramp" and slope < 0.4)
    run = Run(part, edges[0], edges[1], height + slope * v0, height + slope * v1, is_ramp)
    return run if min(share(run.outline, face), share(face, run.outline)) > 0.9 else None
