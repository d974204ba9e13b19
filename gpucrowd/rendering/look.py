"""What a picture shows, and from where: the options that files, window and server share."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeVar

import pydantic
from pydantic import BeforeValidator, Field

from gpucrowd.errors import InputError
from gpucrowd.scene.messages import plain, unknown

Camera = Literal["overview", "top", "orbit", "follow"]
Colour = Literal["speed", "density", "group", "exit"]


def _pair(separator: str) -> BeforeValidator:
    """A pair of numbers may come as text, as in 1280x720."""

    def split(value: Any) -> Any:
        parts = value.lower().split(separator) if isinstance(value, str) else value
        if not hasattr(parts, "__len__") or len(parts) != 2:
            raise ValueError(f"it should be two numbers with {separator!r} between them")
        return parts

    return BeforeValidator(split)


_Side = Annotated[int, Field(ge=160, le=3840)]
Size = Annotated[tuple[_Side, _Side], _pair("x")]


class Options(pydantic.BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    pass


class Look(Options, frozen=True):
    """None leaves the choice to the plan."""

    camera: Camera = "overview"
    colour: Colour = "speed"
    follow: Annotated[str, BeforeValidator(str)] | None = None  # an id; implies camera "follow"
    level: str | None = None
    trails: float = Field(0.0, ge=0, le=3600)  # s
    azimuth: float | None = Field(None, ge=-360, le=360)  # degrees; 0 looks along +y, 90 along −x
    tilt: float | None = Field(None, ge=5, le=89)  # degrees above the horizon
    zoom: float = Field(1.0, ge=0.1, le=1000)
    centre: Annotated[tuple[float, float], _pair(",")] | None = None  # in the user's coordinates
    spread: float | None = Field(None, ge=1, le=20)  # multiplies the floors' heights

    @property
    def is_one_stack(self) -> bool:
        """Whether storeys stay over one another, where columns would show them larger."""
        return self.spread is not None

    @pydantic.model_validator(mode="before")
    @classmethod
    def _following(cls, given: dict[str, Any]) -> dict[str, Any]:
        if given.get("follow") is not None:
            given = {"camera": "follow"} | given
            if given["camera"] != "follow":
                raise ValueError("follow: it needs the camera 'follow'; leave one of them out")
        return given


Kind = TypeVar("Kind", bound=Options)


def checked(kind: type[Kind], given: Mapping[str, Any]) -> Kind:
    """The options, of which those that are None are not given."""
    try:
        return kind.model_validate({key: each for key, each in given.items() if each is not None})
    except pydantic.ValidationError as error:
        fault = error.errors()[0]
        cause = fault["msg"].replace("Input", "it").removeprefix("Value error, ")
        if not fault["loc"]:
            raise InputError(cause) from None
        key = str(fault["loc"][0])
        if fault["type"] == "extra_forbidden":
            raise InputError(unknown("option", key, kind.model_fields)) from None
        raise InputError(f"{key}: {cause}, not {plain(repr(fault['input']))}") from None
