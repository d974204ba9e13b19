"""The crowds, sources and phases of a scene, with their names resolved to indices into its plan."""

from dataclasses import dataclass, field
from typing import Generic, TypeVar

from shapely import MultiPolygon

from gpucrowd.scene.spec import CrowdSpec, SourceSpec

NEAREST = -1
QUICKEST = -2
EXIT_CHOICES = {"nearest": NEAREST, "quickest": QUICKEST}

Spec = TypeVar("Spec", CrowdSpec, SourceSpec)


@dataclass(frozen=True)
class Crowd(Generic[Spec]):
    """One of `[[crowds]]` or `[[sources]]`, with its level, area and exit resolved."""

    where: str  # begins a message: "hall.toml: crowds[0]"
    spec: Spec
    # None if its people come from a file that must name each one's level.
    floor: int | None
    area: MultiPolygon  # local, and clipped to the floor; empty for people from a file
    exit: int  # an index into Plan.exits, NEAREST or QUICKEST
    # The stages of its journey. Each lists its alternatives, as indices into Plan.doors followed by
    # Plan.places.
    journey: tuple[tuple[int, ...], ...] = ()


@dataclass(frozen=True)
class Phases:
    """The start times of a phased evacuation, from which people's own delays count.

    Where both a person's crowd and their floor have a time, the crowd's applies.
    """

    of_floor: dict[int, float] = field(default_factory=dict)  # by an index into Plan.floors
    # By an index into the crowds followed by the sources.
    of_crowd: dict[int, float] = field(default_factory=dict)
