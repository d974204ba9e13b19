"""The choices with which a user corrects an importer's guesses."""

from dataclasses import dataclass

Position = tuple[float, float]  # in metres, as the pictures and the messages give it


@dataclass(frozen=True)
class Options:
    """None and () leave the choice to the importer."""

    # Drawings
    walls: tuple[str, ...] = ()
    doors: tuple[str, ...] = ()
    windows: tuple[str, ...] = ()
    stairs: tuple[str, ...] = ()
    floor: tuple[str, ...] = ()
    exits: tuple[str, ...] = ()
    gap: float | None = None
    # Drawings and models. A map in degrees has no unit to choose
    units: str | None = None
    furniture: bool = False
    # Models: the storeys whose outside doors lead to the ground
    ground: tuple[str, ...] = ()
    # Maps
    width: float | None = None  # of every way that states none
    projection: str | None = None
    # All: the opening nearest to each is a door, and an exit if it leads outside; or it is a wall
    open: tuple[Position, ...] = ()
    shut: tuple[Position, ...] = ()
