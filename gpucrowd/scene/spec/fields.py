"""The types of the values in a scene file, and the base class of its tables."""

import unicodedata
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    Strict,
    Tag,
    model_validator,
)

from gpucrowd.scene.messages import unknown

LAST_TIME = 1e6  # s


def _printable(name: str) -> str:
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
        raise ValueError("a name cannot hold line breaks or other control characters")
    return name


def _check_shares(shares: dict[str, float]) -> dict[str, float]:
    if not sum(shares.values()) > 0:
        raise ValueError("at least one share must be above 0")
    return shares


def _as_list(names: Any) -> list[Any]:
    if not isinstance(names, str | list):
        raise ValueError('must be a name or a list of names, such as ["stairs", "staff door"]')
    return [names] if isinstance(names, str) else names


def _kind(value: Any) -> str:
    """Picks the branch of a union to validate, so that a mistake gets only one message."""
    if isinstance(value, dict | BaseModel):
        return "<table>"
    if isinstance(value, list):
        return "<list>"
    return "<text>" if isinstance(value, str) else "<number>"


def one_of(forms: str) -> Discriminator:
    """Tells the branches of a union apart. `forms` describes them, for a value that fits none."""
    return Discriminator(_kind, custom_error_type="form", custom_error_message=f"must be {forms}")


class BaseSpec(BaseModel):
    """A table of a scene file. An unknown key is refused, with the nearest known one as a hint."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(unknown("key", key, cls.model_fields))
        return given


# Strict, so that `count = 50.000` is refused and not read as fifty.
Whole = Annotated[int, Strict()]
Number = Annotated[float, Strict()]
Positive = Annotated[Number, Field(gt=0)]
NotNegative = Annotated[Number, Field(ge=0)]
Share = Annotated[Number, Field(ge=0, le=1)]
Time = Annotated[Number, Field(ge=0, le=LAST_TIME)]
Name = Annotated[str, Field(min_length=1, max_length=200), AfterValidator(_printable)]
Names = Annotated[list[Name], BeforeValidator(_as_list)]
Selection = Annotated[Names, Field(min_length=1)]  # the value of `levels`; see storeys.py
Stages = Annotated[
    list[
        Annotated[
            Annotated[Name, Tag("<text>")] | Annotated[list[Name], Tag("<list>")],
            one_of("a name, or a list of names of which any one will do"),
        ]
    ],
    BeforeValidator(lambda given: [given] if isinstance(given, str) else given),
]
Shares = Annotated[dict[str, NotNegative], AfterValidator(_check_shares)]  # need not sum to 1
