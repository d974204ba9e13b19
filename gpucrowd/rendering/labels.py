"""The names that stand in the picture: of the person followed, the storeys and the exits."""

from collections.abc import Iterator, Sequence

import numpy as np
import shapely

from gpucrowd.rendering import palette
from gpucrowd.rendering.building import exit_line
from gpucrowd.rendering.cameras import Lens
from gpucrowd.rendering.captions import ABOVE, Label
from gpucrowd.rendering.palette import Rgb
from gpucrowd.rendering.solids import MAT, PERSON_HEIGHT, PORTAL_HEIGHT, WALL_HEIGHT
from gpucrowd.rendering.storeys import Arrangement, outline
from gpucrowd.scene.areas import lines
from gpucrowd.scene.messages import plain
from gpucrowd.scene.plan import Exit, Plan

_MOST_EXITS = 60  # a plan with more shows none of their names
_UP = np.array([0.0, 0.0, 1.0])


class Labels:
    def __init__(self, arrangement: Arrangement, colours: Sequence[Rgb]) -> None:
        self._arrangement, plan = arrangement, arrangement.plan
        named = zip(plan.exits, colours, strict=True) if len(plan.exits) <= _MOST_EXITS else ()
        self._exits = [(each, colour, *_doorway(plan, each)) for each, colour in named]

    @staticmethod
    def person(lens: Lens, name: str, feet: np.ndarray) -> Iterator[Label]:
        """`feet` has one row, or none while they are not on the plan."""
        for x, y in lens.project(feet + (PERSON_HEIGHT + 0.1) * _UP)[0]:
            yield Label(name, (x, y), palette.INK)

    def storeys(self, lens: Lens) -> Iterator[Label]:
        """Each to the left of its storey, or from above over its corner, where nobody walks."""
        towards, side = ((1, 2), (0.6, -0.8)) if lens.parallel else ((1, -0.01), (-1.0, 0.0))
        for number in self._arrangement.storeys[::-1]:  # the highest has first right to room
            floor = self._arrangement.plan.floors[number]
            corners = self._arrangement.lift(number, outline(floor)) + WALL_HEIGHT * _UP
            pixels, scale = lens.project(corners)
            if scale[best := (pixels @ towards).argmin()] > 0:
                yield Label(floor.name, tuple(pixels[best]), palette.FAINT_INK, side)

    def exits(self, lens: Lens, shown: np.ndarray, time: float) -> Iterator[Label]:
        """Outside the doorway, so that the name does not cover the queue."""
        for each, colour, middle, outward in self._exits:
            foot = self._arrangement.lift(each.floor, middle)
            top = foot + PORTAL_HEIGHT * _UP
            eye = top + 1e4 * lens.axes[2] if lens.parallel else lens.eye
            if not shown[each.floor] or self._arrangement.hides(shown, top, eye):
                continue
            (inner, outer, high), scale = lens.project(np.array([foot, foot + MAT * outward, top]))
            if scale.min() <= 0:
                continue
            side = (outer - inner) / np.hypot(*(outer - inner)) if outward.any() else ABOVE
            x, y = outer + max(-side[1], 0) * (high - inner)  # over the frame of a far door
            is_open = each.is_open(time)
            name = each.name if is_open else f"{plain(each.name, 23)}: shut"
            tone = colour if is_open else palette.SHUT
            yield Label(name, (x, y), tone, (side[0], side[1]), may_move=True)


def names(plan: Plan) -> Iterator[str]:
    """All that a picture of this plan may have to write."""
    floors = [each for each in plan.floors if each.belt or not each.is_flight]
    doors = [each for each in plan.doors if each.service is not None]
    for kind in (floors, plan.exits, doors, plan.places, plan.refuges, plan.lifts):
        yield from (each.name for each in kind)


def _doorway(plan: Plan, way_out: Exit) -> tuple[np.ndarray, np.ndarray]:
    """Its middle (2,), and the way out (3,), which is zero with floor on both sides."""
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
