"""A drawing's inner doors and exits, and the passages that they make through its walls."""

from collections.abc import Sequence

import shapely
from shapely import Geometry, Point, Polygon

from gpucrowd.importing.draft import Opening
from gpucrowd.importing.drawings.doors import DrawnDoor
from gpucrowd.importing.drawings.enclosure import MARK_REACH, Enclosure
from gpucrowd.importing.drawings.remarks import LEVEL, Remarks, as_argument
from gpucrowd.importing.drawings.rooms import NO_SPACE
from gpucrowd.scene import areas
from gpucrowd.scene.messages import counted

NARROWEST_MARK = 0.6  # m; a smaller shape on a layer of exits is a sign


class Doorways:
    """Sorts the doors into inner `doors` and `exits`, and lists the `passages` to add as floor."""

    def __init__(
        self, enclosure: Enclosure, only_near: Sequence[Geometry] | None, remarks: Remarks
    ) -> None:
        """Every outside door becomes an exit, or only those near the shapes in `only_near`."""
        self._enclosure, self._remarks = enclosure, remarks
        self.passages: list[Polygon] = []
        self.doors: list[Opening] = []
        self.exits: list[Opening] = []
        leading_out, cut = [], []
        for way in sorted(
            enclosure.rooms.doorways, key=lambda way: _reading_order(way.door.span.middle)
        ):
            span = way.door.span
            beyond = [side for side in (0, 1) if way.spaces[side] not in enclosure.indoors]
            if not beyond:
                self.passages.append(way.passage)
                self.doors.append(Opening(f"door-{len(self.doors) + 1}", LEVEL, span.line))
            elif NO_SPACE in way.spaces or set(way.spaces) <= enclosure.outdoors:
                text = "this door lacks a room on one side or on both, and is left out"
                remarks.warn("walls", f"{text}; is a wall missing?", span.middle)
                continue
            elif len(beyond) == 2 or way.spaces[beyond[0]] not in enclosure.outdoors:
                continue  # the user has left its room out
            elif only_near is None or shapely.dwithin(only_near, span.line, MARK_REACH).any():
                passage, line = way.way_out(beyond[0])
                self.passages.append(passage)
                self._add_exit(line)
                leading_out.append(way.door)
            else:
                continue
            cut += [span.middle] * way.door.over_wall
        if cut:
            text = f"the wall is cut through for {counted(len(cut), 'door')} drawn over it"
            remarks.guess(text, "--shut X,Y", *cut)
        if len(cut) <= (len(self.doors) + len(self.exits)) / 2:
            for middle in (door.span.middle for door in leading_out if door.over_wall):
                text = "other doors have a gap in their wall, and this exit has none"
                remarks.warn(
                    "exit", f"{text}. If it is no door: --shut {as_argument(middle)}", middle
                )
        if only_near is None:
            self._report_exit_guesses(leading_out)

    @property
    def thresholds(self) -> list[Polygon]:
        """The floor that one must cross to use each door."""
        return [passage.centroid.buffer(0.5) for passage in self.passages]

    def _add_exit(self, shape: Geometry) -> None:
        self.exits.append(Opening(f"exit-{len(self.exits) + 1}", LEVEL, shape))

    def _report_exit_guesses(self, exits: Sequence[DrawnDoor]) -> None:
        guess = self._remarks.guess
        if exits:
            text = f"every outside door is an exit at ground level ({len(exits)} in all)"
            guess(text, "--shut X,Y, --open X,Y")
        if sliding := [door.span.middle for door in exits if door.kind == "sliding"]:
            guess("a sliding door opens by half", "--open X,Y", *sliding)
        if other := [door.span.middle for door in exits if door.kind == "other"]:
            guess("an outside door with no swing can be opened", "--shut X,Y", *other)

    def add_marked(self, marks: Sequence[Geometry], floor: Geometry, chosen: bool) -> None:
        """Adds the exits that are marked on a layer of exits, unless an outside door is there.

        In a building whose walls close, such a mark is more likely an exit sign. It is then left
        out, unless the user has `chosen` its layer.
        """
        doors, outline = [each.shape for each in self.exits], self._enclosure.outline
        for mark in sorted(marks, key=lambda each: _reading_order(each.centroid)):
            if areas.diameter(mark) < NARROWEST_MARK:
                continue
            if shapely.dwithin(doors, mark, MARK_REACH).any():
                continue
            if mark.distance(floor) > areas.SNAP:
                text = "this marked exit does not reach the floor, and is left out"
            elif outline is None and not chosen:
                text = (
                    "no outside door is at this marked exit, so it is left out. To keep it: --exits"
                )
            else:
                self._add_exit(mark)
                edge = Polygon() if outline is None else outline.boundary.buffer(MARK_REACH)
                if mark.intersects(edge.buffer(areas.SNAP - MARK_REACH)) and edge.covers(mark):
                    continue
                text = "this marked exit lies within the building: whoever reaches it counts as out"
            self._remarks.warn("exit", text, mark.centroid)


def _reading_order(point: Point) -> tuple[float, float]:
    """A sort key: from top to bottom in rows of a metre, and then from left to right."""
    return -round(point.y), point.x
