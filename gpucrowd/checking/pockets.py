"""Findings for the parts of crowds' areas that have no way out."""

from collections.abc import Iterator

from gpucrowd.checking.findings import Finding, located
from gpucrowd.people import Population
from gpucrowd.pockets.crowds import Pocket, Pockets
from gpucrowd.scene.marks import Mark


def sealed_parts(pockets: Pockets, people: Population) -> Iterator[Finding]:
    """A warning for each pocket that is left out, and an error where too much is sealed."""
    scene = pockets.scene
    for crowd in pockets.missed_by(people):
        yield located(scene.plan, _mark(crowd.pockets[0]), "error", "unreachable", crowd.message)
    for pocket in dict.fromkeys(pockets.left_out):  # several crowds may share one
        message = (
            f"{scene.label}: a pocket of {pocket.describe(scene.plan)} has no way out, "
            "so no generated person stands there"
        )
        yield located(scene.plan, _mark(pocket), "warning", "pocket", message)


def _mark(pocket: Pocket) -> Mark:
    return Mark(pocket.floor, pocket.shape.boundary, pocket.point)
