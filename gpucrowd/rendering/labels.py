"""Places the labels of the person followed, the storeys and the exits. signs.py has the others."""

from collections.abc import Iterator, Sequence

import numpy as np
import shapely

from gpucrowd.rendering import palette
from gpucrowd.rendering.building import exit_line
from gpucrowd.rendering.cameras import Camera
from gpucrowd.rendering.captions import ABOVE, Label
from gpucrowd.rendering.palette import Rgb
from gpucrowd.rendering.solids import MAT, PERSON_HEIGHT, PORTAL_HEIGHT, UP, WALL_HEIGHT
from gpucrowd.rendering.storeys import Arrangement, outline
from gpucrowd.scene.areas import lines
from gpucrowd.scene.messages import plain
from gpucrowd.scene.plan import Exit, Plan

_MAX_EXITS = 60  # a plan with more shows none of their names


class PlanLabels:
    def __init__(self, arrangement: Arrangement, colours: Sequence[Rgb]) -> None:
        self._arrangement, plan = arrangement, arrangement.plan
        named = zip(plan.exits, colours, strict=True) if len(plan.exits) <= _MAX_EXITS else ()
        self._exits = [(each, colour, *_doorway(plan, each)) for each, colour in named]

    @staticmethod
    def person(camera: Camera, name: str, feet: np.ndarray) -> Iterator[Label]:
        """The label over a person. `feet` has one row, or none while they are not on the plan."""
        for x, y in camera.project(feet + (PERSON_HEIGHT + 0.1) * UP)[0]:
            yield Label(name, (x, y), palette.INK)

    def storeys(self, camera: Camera) -> Iterator[Label]:
        """A label to the left of each storey or, in the view from above, over its corner."""
        towards, side = ((1, 2), (0.6, -0.8)) if camera.parallel else ((1, -0.01), (-1.0, 0.0))
        for number in self._arrangement.storeys[::-1]:  # where labels clash, the highest wins
            floor = self._arrangement.plan.floors[number]
            corners = self._arrangement.to_world(number, outline(floor)) + WALL_HEIGHT * UP
            pixels, scale = camera.project(corners)
            if scale[best := (pixels @ towards).argmin()] > 0:
                yield Label(floor.name, tuple(pixels[best]), palette.FAINT_INK, side)

    def exits(self, camera: Camera, shown: np.ndarray, time: float) -> Iterator[Label]:
        """A label outside each exit that is in sight, where it does not cover the queue."""
        for each, colour, middle, outward in self._exits:
            foot = self._arrangement.to_world(each.floor, middle)
            top = foot + PORTAL_HEIGHT * UP
            if not shown[each.floor] or self._arrangement.hides(shown, top, camera.viewpoint(top)):
                continue
            (inner, outer, high), scale = camera.project(
                np.array([foot, foot + MAT * outward, top])
            )
            if scale.min() <= 0:
                continue
            side = (outer - inner) / np.hypot(*(outer - inner)) if outward.any() else ABOVE
            x, y = outer + max(-side[1], 0) * (high - inner)  # over the frame of a far door
            is_open = each.is_open(time)
            name = each.name if is_open else f"{plain(each.name, 23)}: shut"
            tone = colour if is_open else palette.SHUT
            yield Label(name, (x, y), tone, (side[0], side[1]), may_move=True)


def names(plan: Plan) -> Iterator[str]:
    """Every name that a picture of this plan may show."""
    floors = [each for each in plan.floors if each.belt or not each.is_flight]
    doors = [each for each in plan.doors if each.service is not None]
    for kind in (floors, plan.exits, doors, plan.places, plan.refuges, plan.lifts):
        yield from (each.name for each in kind)


def _doorway(plan: Plan, way_out: Exit) -> tuple[np.ndarray, np.ndarray]:
    """An exit's middle (2,) and its outward normal (3,), which is zero with floor on both sides."""
    pieces = lines(shapely.line_merge(exit_line(way_out)))
    if not pieces:
        return np.array(way_out.area.centroid.coords[0]), np.zeros(3)
    widest = max(pieces, key=lambda piece: piece.length)
    before, middle, after = shapely.get_coordinates(
        shapely.line_interpolate_point(widest, [0.49, 0.5, 0.51], normalized=True)
    )
    normal = (after - before)[::-1] * (1, -1) / np.hypot(*(after - before))
    beside = middle + np.outer([-0.1, 0.1], normal)
    behind, ahead = shapely.contains_xy(plan.floors[way_out.floor].area, beside).tolist()
    return middle, np.append(normal * (behind - ahead), 0)
