"""Renders a run file as a still (PNG) or a video (MP4 or GIF)."""

import contextlib
import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import Field

from gpucrowd.errors import InputError
from gpucrowd.rendering import video
from gpucrowd.rendering.options import ClipOptions, Size, parse_options
from gpucrowd.results.recording.files import PathLike, replacing
from gpucrowd.results.recording.reader import Run, opened

if TYPE_CHECKING:
    from PIL import Image

    from gpucrowd.rendering.renderer import Renderer

MAX_FRAMES = 200_000
_DEFAULT_SECONDS = 40.0  # s: unless a speed is given, a video is no longer than this
_ORBIT_SECONDS = 20.0  # of video for one turn, at least
# The default size and frame rate, by the file's suffix.
_DEFAULTS = {".png": ((1280, 720), 1.0), ".mp4": ((1280, 720), 25.0), ".gif": ((800, 450), 10.0)}


class RenderOptions(ClipOptions, frozen=True):
    size: Size | None = None
    fps: float | None = Field(None, ge=1, le=120)

    @property
    def is_one_stack(self) -> bool:
        """A centre keeps one stack too, as a point of the plan would be in every column."""
        return super().is_one_stack or self.centre is not None


def render(
    run: Run | PathLike,
    output: PathLike,
    *,
    progress: Callable[[int, int], object] | None = None,
    **options: Any,
) -> None:
    """Draw a run into a file whose name ends in .png, .mp4 or .gif.

    The options are those of `gpucrowd render`. `progress(done, total)` is called after each frame.
    """
    settings, kind = parse_options(RenderOptions, options), Path(output).suffix.lower()
    _check_kind(settings, kind, output)
    size, fps = settings.size or _DEFAULTS[kind][0], settings.fps or _DEFAULTS[kind][1]
    with contextlib.ExitStack() as stack:
        run = stack.enter_context(opened(run))
        draft = stack.enter_context(replacing(output, [run.path]))
        settings.check_within(run)
        from gpucrowd.rendering.renderer import Renderer  # slow to import, so after the checks

        renderer = stack.enter_context(Renderer(run, settings))
        if kind == ".png":
            time = settings.time or 0.0
            renderer.picture(time, renderer.aim(size, time)).save(draft, "PNG", optimize=True)
        else:
            write = video.write_mp4 if kind == ".mp4" else video.write_gif
            write(draft, _pictures(renderer, settings, size, fps, progress), size, fps)


def default_speed(seconds: float) -> float:
    """The least speed of 1, 2, 5, 10, ... that fits `seconds` of a run into a short video."""
    least = max(seconds / _DEFAULT_SECONDS, 1)
    power = 10 ** math.floor(math.log10(least))
    return min(each * power for each in (1, 2, 5, 10) if each * power >= least)


def default_segments(
    start: float, end: float, alarm_at: float | None
) -> list[tuple[float, float, float]]:
    """The start, end and speed of each segment of a video.

    There are two if the time before the alarm needs a higher speed than the time after it.
    """
    if alarm_at is not None and start < alarm_at < end:
        before, after = default_speed(alarm_at - start), default_speed(end - alarm_at)
        if after < before:
            return [(start, alarm_at, before), (alarm_at, end, after)]
    return [(start, end, default_speed(end - start))]


def _check_kind(settings: RenderOptions, kind: str, output: PathLike) -> None:
    """Refuse the options that do not suit a file with the suffix `kind`."""
    for key in ("start", "end", "speed", "fps") if kind == ".png" else ():
        if getattr(settings, key) is not None:
            raise InputError(f"{output}: {key} is for a video; a still's moment is its time")
    if kind != ".png" and settings.time is not None:
        raise InputError(f"{output}: time is for a still (.png); a video has a start and an end")
    settings.check_order()
    if kind == ".mp4" and settings.size and (settings.size[0] % 2 or settings.size[1] % 2):
        raise InputError("size: an MP4 needs even numbers, not {}x{}".format(*settings.size))
    if kind == ".gif" and (settings.fps or 0) > 50:
        raise InputError(f"fps: a GIF plays at most 50 frames a second, not {settings.fps:g}")


def _pictures(
    renderer: "Renderer",
    settings: RenderOptions,
    size: tuple[int, int],
    fps: float,
    progress: Callable[[int, int], object] | None,
) -> Iterator["Image.Image"]:
    end = min(settings.end or math.inf, renderer.playback.end)
    start = min(settings.start or 0.0, end)
    parts = (
        [(start, end, settings.speed)]
        if settings.speed
        else default_segments(start, end, renderer.playback.alarm_at)
    )
    counts = [math.ceil((last - first) / speed * fps - 1e-6) for first, last, speed in parts]
    counts[-1] += 1  # the last frame is at the very end
    if (count := sum(counts)) > MAX_FRAMES:
        raise InputError(
            f"the video would have {count:,} frames; the limit is {MAX_FRAMES:,}. "
            "Give a higher speed, or a start and an end"
        )
    times = (
        (min(first + k * speed / fps, last), speed)
        for (first, last, speed), frames in zip(parts, counts, strict=True)
        for k in range(frames)
    )
    for number, (time, speed) in enumerate(times):
        camera = renderer.aim(size, time, number / max(count, _ORBIT_SECONDS * fps))
        yield renderer.picture(time, camera, f"{speed:g} × real time" if speed != 1 else "")
        if progress:
            progress(number + 1, count)
