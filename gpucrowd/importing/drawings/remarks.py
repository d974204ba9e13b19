"""The guesses and the warnings that are gathered while a drawing is imported."""

from dataclasses import dataclass, field

from shapely import Point

from gpucrowd.importing.draft import DraftDoubt, Guess
from gpucrowd.scene.messages import WarningKind, Where

LEVEL = "ground"  # a drawing is one storey


@dataclass
class Remarks:
    where: Where
    guesses: list[Guess] = field(default_factory=list)
    warnings: list[DraftDoubt] = field(default_factory=list)

    def guess(self, text: str, option: str, *places: Point) -> None:
        near = f", {self.where.near(*places)}" if places else ""
        self.guesses.append(Guess(text + near, option))

    def warn(self, kind: WarningKind, text: str, point: Point) -> None:
        self.warnings.append(DraftDoubt(kind, text, LEVEL, point))


def as_argument(point: Point) -> str:
    """A position in the form that `--open` and `--shut` take."""
    return f"{point.x:.2f},{point.y:.2f}"
