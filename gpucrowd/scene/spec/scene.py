"""The top level of a scene file, and the tables that apply to the whole run."""

# ruff: noqa: RUF012  (pydantic copies a default list for each table)

from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple, Self

from pydantic import Field, model_validator

from gpucrowd.model import Model
from gpucrowd.scene.messages import WarningKind, quoted
from gpucrowd.scene.spec.building import (
    CoreSpec,
    DoorSpec,
    EscalatorSpec,
    ExitSpec,
    GeometrySpec,
    LevelSpec,
    LiftSpec,
    LineSpec,
    PlaceSpec,
    RampSpec,
    RefugeSpec,
    StairsSpec,
    ZoneSpec,
)
from gpucrowd.scene.spec.fields import (
    LAST_TIME,
    BaseSpec,
    Name,
    NotNegative,
    Number,
    Positive,
    Share,
    Time,
    Whole,
)
from gpucrowd.scene.spec.people import CrowdSpec, Grouping, PhaseSpec, Profile, SourceSpec

VERSION = 1
USUAL_MAX_TIME = 3600.0  # s, from the alarm if there is one


class Settings(BaseSpec):
    """The `[simulation]` table."""

    dt: Annotated[Number, Field(ge=1e-4, le=0.2)] = 0.0  # if unset, SceneSpec takes the model's
    max_time: Annotated[Time, Field(gt=0)] = USUAL_MAX_TIME
    seed: Annotated[Whole, Field(ge=0, lt=2**63)] = 0
    fps: Annotated[NotNegative, Field(le=1000)] = 5.0
    stall_time: Positive = 60.0
    alarm_at: Time | None = None


class PassMarks(BaseSpec):
    """The `[limits]` table: what a report judges a run against."""

    evacuation_time: Positive | None = None
    waiting_time: NotNegative | None = None
    peak_density: Positive | None = None
    congested_share: Share | None = None


class WarningSpec(BaseSpec):
    """One of `[[warnings]]`, which `check` and every run repeat until the user removes it."""

    message: Annotated[str, Field(min_length=1, max_length=1000)]
    at: tuple[Number, Number]
    level: Name | None = None
    kind: WarningKind = "floor"


class Item(NamedTuple):
    """One table of a list such as `[[exits]]`, with its name and its origin."""

    name: str
    spec: Any
    place: str  # where it was typed, as in `exits[1] "east"`
    number: int  # the index of the typed table


class SceneSpec(BaseSpec):
    """A whole scene file."""

    version: Annotated[Whole, Field(ge=1)] = VERSION
    name: Name | None = None
    projection: Annotated[str, Field(min_length=1, max_length=2000)] | None = None
    geometry: GeometrySpec | None = None
    levels: list[LevelSpec] = []
    stairs: list[StairsSpec] = []
    ramps: list[RampSpec] = []
    escalators: list[EscalatorSpec] = []
    lifts: list[LiftSpec] = []
    cores: list[CoreSpec] = []
    exits: list[ExitSpec] = []
    doors: list[DoorSpec] = []
    lines: list[LineSpec] = []
    zones: list[ZoneSpec] = []
    places: list[PlaceSpec] = []
    refuges: list[RefugeSpec] = []
    crowds: list[CrowdSpec] = []
    sources: list[SourceSpec] = []
    warnings: list[WarningSpec] = []
    profiles: dict[Name, Profile] = {}
    phases: dict[Name, PhaseSpec] = {}
    overrides: dict[str, dict[str, dict[str, Any]]] = {}  # by list, item's name and key
    grouping: Grouping = Field(default_factory=Grouping)
    model: Model = Field(default_factory=lambda: Model.model_validate({}))
    simulation: Settings = Field(default_factory=Settings)
    limits: PassMarks = Field(default_factory=PassMarks)

    @model_validator(mode="after")
    def _one_plan(self) -> Self:
        if (self.geometry is None) == (not self.levels):
            raise ValueError("give either [geometry], for one level, or [[levels]]")
        return self

    def named(self, key: str) -> Iterator[Item]:
        """The tables of one of the lists. One without a name is numbered: "exit-1"."""
        for index, spec in enumerate(getattr(self, key)):
            name = spec.name or f"{key if key == 'stairs' else key[:-1]}-{index + 1}"
            place = f"{key}[{index}]" + (f" {quoted(name)}" if spec.name else "")
            yield Item(name, spec, place, index)

    @property
    def settings(self) -> Settings:
        """The `[simulation]` table, with the defaults that depend on the model and on the alarm."""
        given = self.simulation
        implied = {"dt": given.dt or self.model.default_dt}
        if given.alarm_at is not None and "max_time" not in given.model_fields_set:
            implied["max_time"] = min(given.alarm_at + USUAL_MAX_TIME, LAST_TIME)
        return given.model_copy(update=implied)
