"""The options that say what a picture shows and from where, and their validation."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeVar

import pydantic
from pydantic import BeforeValidator, Field

from gpucrowd.errors import InputError
from gpucrowd.results.recording.reader import Run
from gpucrowd.scene.messages import plain, unknown

CameraMode = Literal["overview", "top", "orbit", "follow"]
ColourMode = Literal["speed", "density", "group", "exit"]


def _pair(separator: str) -> BeforeValidator:
    """A validator that also takes a pair of numbers as text, such as 1280x720."""

    def split(value: Any) -> Any:
        parts = value.lower().split(separator) if isinstance(value, str) else value
        if not hasattr(parts, "__len__") or len(parts) != 2:
            raise ValueError(f"it should be two numbers with {separator!r} between them")
        return parts

    return BeforeValidator(split)


_Side = Annotated[int, Field(ge=160, le=3840)]
Size = Annotated[tuple[_Side, _Side], _pair("x")]


class StrictOptions(pydantic.BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """Options that refuse unknown keys, infinities and NaN."""


class ViewOptions(StrictOptions, frozen=True):
    """The options of every picture: in a file, the window, a replay or the server's page.

    Where one is None, a value that suits the plan is chosen.
    """

    camera: CameraMode = "overview"
    colour: ColourMode = "speed"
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
        """Whether the storeys must stay in one stack, even if columns would show them larger."""
        return self.spread is not None

    @pydantic.model_validator(mode="before")
    @classmethod
    def _following(cls, given: dict[str, Any]) -> dict[str, Any]:
        if given.get("follow") is not None:
            given = {"camera": "follow"} | given
            if given["camera"] != "follow":
                raise ValueError("follow: it needs the camera 'follow'; leave one of them out")
        return given


class ClipOptions(ViewOptions, frozen=True):
    """The options of a file that shows one time of a run, or the part from `start` to `end`."""

    time: float | None = Field(None, ge=0)
    start: float | None = Field(None, ge=0)
    end: float | None = Field(None, ge=0)
    speed: float | None = Field(None, ge=0.01, le=10_000)  # times real time

    def check_order(self) -> None:
        start = self.start or 0
        if self.end is not None and self.end <= start:
            raise InputError(f"end: it should be after the start, {start:g}, not {self.end:g}")

    def check_within(self, run: Run) -> None:
        end = max(run.times.max(initial=0), run.result().time)
        for key, time in (("time", self.time), ("start", self.start)):
            if time and time > end:
                raise InputError(
                    f"{run.path}: {key} {time:g} s is after the run's end, at {end:g} s"
                )


OptionsT = TypeVar("OptionsT", bound=StrictOptions)


def parse_options(kind: type[OptionsT], given: Mapping[str, Any]) -> OptionsT:
    """Validate options, or raise InputError for the first bad one. None stands for the default."""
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
