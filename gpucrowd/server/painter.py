"""The process that draws the server's pictures, for programs and for browsers without WebGL."""

import io
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field

from gpucrowd.rendering.look import Look, Size, checked
from gpucrowd.server.child import Message
from gpucrowd.server.readers import OpenRuns, answer_requests

if TYPE_CHECKING:
    from gpucrowd.rendering.stage import Stage

_OPEN_STAGES = 2
_QUALITY = 88


class Picture(Look, frozen=True):
    size: Size = (1280, 720)
    time: float | None = Field(None, ge=0)  # None, or a time still to come: the newest frame


def _paint(stages: OpenRuns["Stage"], path: Path, request: Message) -> Message:
    """A JPEG, and the time and camera that it was taken with."""
    from gpucrowd.rendering.stage import Stage  # the server's own process needs no pyvista

    picture = checked(Picture, request["options"])
    look = Look.model_construct(**picture.model_dump(include=set(Look.model_fields)))
    stage = stages.get(path, lambda run: Stage(run, look))
    stage.restyle(look)
    playback = stage.playback
    playback.refresh()
    time = playback.end if picture.time is None else min(picture.time, playback.end)
    lens, jpeg = stage.aim(picture.size, time), io.BytesIO()
    stage.picture(time, lens).save(jpeg, "JPEG", quality=_QUALITY, subsampling=0)
    return {
        "bytes": jpeg.getvalue(),
        "time": time,
        "end": playback.end,
        "azimuth": lens.azimuth,
        "tilt": lens.tilt,
        "centre": (lens.target[:2] + playback.run.plan.origin).tolist(),
        "span": lens.span,
    }


if __name__ == "__main__":
    answer_requests(_paint, _OPEN_STAGES)
