"""The process that draws the server's pictures, for programs and for browsers without WebGL."""

import io
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field

from gpucrowd.rendering.options import Size, ViewOptions, parse_options
from gpucrowd.server.child import Message
from gpucrowd.server.readers import OpenRuns, answer_requests

if TYPE_CHECKING:
    from gpucrowd.rendering.renderer import Renderer

_MAX_OPEN_RUNS = 2
_JPEG_QUALITY = 88


class PictureOptions(ViewOptions, frozen=True):
    size: Size = (1280, 720)
    time: float | None = Field(None, ge=0)  # None, or a time still to come: the newest frame


def _render(renderers: OpenRuns["Renderer"], path: Path, request: Message) -> Message:
    """A JPEG, with the time that it shows and its camera."""
    from gpucrowd.rendering.renderer import Renderer  # the server's own process needs no pyvista

    picture = parse_options(PictureOptions, request["options"])
    options = ViewOptions.model_construct(
        **picture.model_dump(include=set(ViewOptions.model_fields))
    )
    renderer = renderers.get(path, lambda run: Renderer(run, options))
    renderer.set_options(options)
    playback = renderer.playback
    playback.refresh()
    time = playback.end if picture.time is None else min(picture.time, playback.end)
    camera, jpeg = renderer.aim(picture.size, time), io.BytesIO()
    renderer.picture(time, camera).save(jpeg, "JPEG", quality=_JPEG_QUALITY, subsampling=0)
    return {
        "bytes": jpeg.getvalue(),
        "time": time,
        "end": playback.end,
        "azimuth": camera.azimuth,
        "tilt": camera.tilt,
        "centre": (camera.target[:2] + playback.run.plan.origin).tolist(),
        "span": camera.span,
    }


if __name__ == "__main__":
    answer_requests(_render, _MAX_OPEN_RUNS)
