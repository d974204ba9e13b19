"""The tables that describe the people: profiles, crowds, sources, phases and grouping."""

# ruff: noqa: RUF012  (pydantic copies a default list for each table)

import math
from typing import Annotated, Any, Literal, Self

from pydantic import Field, Tag, field_validator, model_validator

from gpucrowd import limits
from gpucrowd.scene.spec.building import Shape
from gpucrowd.scene.spec.distributions import Quantity
from gpucrowd.scene.spec.fields import (
    BaseSpec,
    Name,
    Names,
    NotNegative,
    Number,
    Positive,
    Selection,
    Share,
    Shares,
    Stages,
    Time,
    Whole,
    one_of,
)
from gpucrowd.scene.spec.timetables import Rate, Timetable, most_at_once, total_of

WHEELCHAIR = "wheelchair"  # a built-in profile
KINSHIP = {"family": 1.0, "relative": 0.8, "friend": 0.6, "colleague": 0.4}

Relation = Annotated[
    Annotated[Annotated[Share, Field(gt=0)], Tag("<number>")]
    | Annotated[str, Tag("<text>")]
    | Annotated[Shares, Tag("<table>")],
    one_of("a word, a number in 0..1 or a table of shares"),
]
ProfileChoice = Annotated[
    Annotated[str, Tag("<text>")] | Annotated[Shares, Tag("<table>")],
    one_of("a profile's name or a table of shares"),
]
Rows = Annotated[
    Annotated[str, Tag("<text>")] | Annotated[dict[str, list[Any]], Tag("<table>")],
    one_of("a file's name or a table of columns"),
]


class Profile(BaseSpec):
    """People's attributes, in a `[profiles.NAME]` table, a crowd or a source.

    One that a crowd or a source leaves unset comes from its profile, and otherwise is the default.
    """

    speed: Quantity | None = None
    speed_up: Quantity | None = None
    speed_down: Quantity | None = None
    radius: Quantity | None = None
    delay: Quantity | None = None
    avoid: Names | None = None  # a crowd's list adds to its profile's


class GeneratedSpec(Profile):
    """The keys that crowds and sources share."""

    name: Name | None = None
    level: Name | None = None
    levels: Selection | None = None  # a copy on each
    area: Shape | None = None
    count: Annotated[Whole, Field(ge=0, le=limits.MAX_PEOPLE)] | None = None
    in_groups: Share = 0.0
    group_size: Annotated[Number, Field(ge=2, le=50)] | None = None
    relation: Relation | None = None  # None: a mix
    profile: ProfileChoice | None = None
    exit: Name = "nearest"
    route: Literal["quickest", "shortest"] = "quickest"
    journey: Stages = []


class CrowdSpec(GeneratedSpec):
    density: NotNegative | None = None
    people: Rows | None = None  # a file's name is a key of Scene.files
    relations: Rows | None = None

    @model_validator(mode="after")
    def _one_way_to_count(self) -> Self:
        if [self.count, self.density, self.people].count(None) != 2:
            raise ValueError("give one of count, density and people")
        if self.people is None and self.relations is not None:
            raise ValueError("relations needs people, whose ids it uses")
        unused = sorted({"area", "in_groups", "group_size", "relation"} & self.model_fields_set)
        if self.people is not None and self.levels is not None:
            raise ValueError("people from a file stand in one place each; give a column level")
        if self.people is not None and unused:
            raise ValueError(f"{unused[0]} is for generated people, and cannot go with people")
        return self


class SourceSpec(GeneratedSpec):
    area: Shape
    # If unset, it is the total of the timetable or of the rates.
    count: Annotated[Whole, Field(ge=0, le=limits.MAX_PEOPLE)] = 0
    rate: Rate | None = None  # None: each batch of the timetable comes at once
    timetable: Timetable | None = None
    arrivals: Literal["even", "random"] = "even"
    starts_at: Time = 0.0

    @model_validator(mode="after")
    def _check_rate_and_timetable(self) -> Self:
        if self.rate is None and self.timetable is None:
            raise ValueError('the key "rate" is missing; give it, or a timetable')
        if self.timetable is not None and isinstance(self.rate, list):
            raise ValueError("with a timetable, rate is one number: that at which each batch comes")
        if self.rate is None and self.arrivals == "random":
            raise ValueError("random arrivals need a rate; without one, a batch comes all at once")
        return self

    @model_validator(mode="after")
    def _count_people(self) -> Self:
        """Checks `count` against the timetable or the rates, or derives it from them."""
        key, total, slack = "rate", math.inf, 0.0
        if self.timetable is not None:
            key, total = "timetable", sum(count for _, count in self.timetable)
        elif isinstance(self.rate, list):
            total = total_of(self.rate)
            slack = max(0.999, 0.001 * total) if total < math.inf else 0  # rates are rounded
        if "count" in self.model_fields_set:
            if slack < abs(self.count - total) < math.inf:
                raise ValueError(
                    f"count is {self.count:,}, but its {key} brings {total:,.0f}; leave count out"
                )
        elif total == math.inf:
            end = "; give it, or end the rows of rate with a rate of 0"
            raise ValueError('the key "count" is missing' + end * isinstance(self.rate, list))
        elif total > limits.MAX_PEOPLE:
            raise ValueError(f"{total:,.0f} people; the limit is {limits.MAX_PEOPLE:,}")
        else:
            # This bypasses pydantic, so that `count` is not marked as set. An override of the rows
            # then derives it again.
            self.__dict__["count"] = round(total)
        return self

    @property
    def peak_rate(self) -> float:
        """The most people that come in a second. A batch with no rate counts as taking 1 s."""
        if isinstance(self.rate, list):
            return max(rate for _, rate in self.rate)
        if self.rate is None:
            return float(max(count for _, count in self.timetable or ()))
        return self.rate * (most_at_once(self.timetable, self.rate) if self.timetable else 1)


class PhaseSpec(BaseSpec):
    """When the alarm reaches some levels, or some crowds and sources."""

    levels: Selection | None = None
    crowds: Selection | None = None
    starts_at: Time

    @model_validator(mode="after")
    def _one_target(self) -> Self:
        if (self.levels is None) == (self.crowds is None):
            raise ValueError("give one of levels and crowds")
        return self


class Grouping(BaseSpec):
    k: Annotated[Whole, Field(ge=1)] | None = None  # None: chosen from the data
    distance_weight: Share = 0.5
    reach: Annotated[Positive, Field(le=100)] = 5.0
    kinship: dict[str, Share] = KINSHIP  # word (case-folded) -> λ

    @field_validator("kinship")
    @classmethod
    def _keep_defaults(cls, given: dict[str, float]) -> dict[str, float]:
        return KINSHIP | {word.strip().casefold(): value for word, value in given.items()}
