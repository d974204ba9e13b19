"""Finds the gaps and the exits that are too narrow for somebody to pass."""

from collections.abc import Iterator

import numpy as np
import shapely
from numpy.typing import NDArray

from gpucrowd.checking.findings import Finding, located
from gpucrowd.navigation.outline import trace_outline
from gpucrowd.navigation.records import GAP
from gpucrowd.scene import Scene
from gpucrowd.scene.marks import Mark
from gpucrowd.scene.messages import quoted
from gpucrowd.scene.plan import Exit

SAME_GAP_DISTANCE = 0.45  # m; gaps this close together are reported as one


def narrow_places(scene: Scene, radii: NDArray) -> Iterator[Finding]:
    """Gaps and exits that are narrower than somebody's body, the narrowest first."""
    plan, bodies = scene.plan, np.sort(2 * radii)
    widest = max(bodies.max(initial=0), 2 * scene.model.radius_min)
    outline = trace_outline(plan, widest)
    rows = np.flatnonzero(outline.segments.kind == GAP)
    rows = rows[[tuple(a) < tuple(b) for a, b in outline.ends[rows]]]  # each is listed twice
    lines = shapely.linestrings(outline.ends[rows])
    floors, widths = outline.floor[rows], shapely.length(lines)
    # A gap is found at each face of its wall, and at each vertex of a curve: keep the narrowest.
    rank = np.argsort(np.argsort(widths, kind="stable"))
    i, j = shapely.STRtree(lines).query(shapely.centroid(lines), "dwithin", SAME_GAP_DISTANCE)
    repeats = i[(floors[i] == floors[j]) & (rank[j] < rank[i])]
    places = [
        (widths[k], "a gap", int(floors[k]), lines[k])
        for k in np.delete(np.arange(len(lines)), repeats)
    ]
    places += [
        (exit.width, f"the exit {quoted(exit.name)}", exit.floor, exit.openings)
        for exit in plan.exits
        if is_doorway(exit) and exit.width < widest - 1e-4
    ]
    for width, what, floor, shape in sorted(places, key=lambda place: round(place[0], 2)):
        mark = Mark(floor, shape, shape.centroid.coords[0])
        if is_impassable(scene, width):
            people, effect = 0, "too narrow to pass"
        else:
            people = len(bodies) - int(np.searchsorted(bodies, width, "right"))
            effect = (
                f"narrower than {people:,} of the bodies; they make for it only if they have no "
                "other way, and may then stick in it"
            )
        message = f"{what} at {plan.place(floor, *mark.point)} is {width:.2f} m wide, {effect}"
        yield located(plan, mark, "warning", "gap", f"{scene.label}: {message}", people)


def is_doorway(exit: Exit) -> bool:
    """Whether people leave only through an opening in a wall, so that their bodies must fit it."""
    return exit.lines.is_empty and not exit.openings.is_empty


def is_impassable(scene: Scene, width: float) -> bool:
    """Whether a gap is narrower than the smallest body of the model."""
    return width < 2 * scene.model.radius_min - 1e-4
