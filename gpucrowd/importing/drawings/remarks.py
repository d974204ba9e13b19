"""The guesses and doubts that are gathered while a drawing is read."""

from dataclasses import dataclass, field

from shapely import Point

from gpucrowd.importing.draft import Doubt, Guess
from gpucrowd.scene.messages import DoubtKind, Where

LEVEL = "ground"  # a drawing is one storey


@dataclass
class Remarks:
    where: Where
    guesses: list[Guess] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)

    def guess(self, text: str, option: str, *places: Point) -> None:
        near = f", {self.where.near(*places)}" if places else ""
        self.guesses.append(Guess(text + near, option))

    def doubt(self, kind: DoubtKind, text: str, point: Point) -> None:
        self.doubts.append(Doubt(kind, text, LEVEL, point))


def typed(point: Point) -> str:
    """A position as an option takes it."""
    return f"{point.x:.2f},{point.y:.2f}"
