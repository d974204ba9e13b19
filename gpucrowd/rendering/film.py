"""`gpucrowd.render`: a still or a video, from a run file alone."""

import contextlib
import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import Field

from gpucrowd.errors import InputError
from gpucrowd.rendering import video
from gpucrowd.rendering.look import Look, Size, checked
from gpucrowd.results.recording.files import PathLike, replacing
from gpucrowd.results.recording.reader import Run, open_run

if TYPE_CHECKING:
    from PIL import Image

    from gpucrowd.rendering.stage import Stage

MOST_FRAMES = 200_000
_USUAL_LENGTH = 40.0  # s: unless a speed is given, a video is no longer than this
_ORBIT_SECONDS = 20.0  # of video for one turn, at least
_DEFAULTS = {".png": ((1280, 720), 1.0), ".mp4": ((1280, 720), 25.0), ".gif": ((800, 450), 10.0)}


class Film(Look, frozen=True):
    size: Size | None = None
    time: float | None = Field(None, ge=0)
    start: float | None = Field(None, ge=0)
    end: float | None = Field(None, ge=0)
    speed: float | None = Field(None, ge=0.01, le=10_000)
    fps: float | None = Field(None, ge=1, le=120)

    @property
    def is_one_stack(self) -> bool:
        """A centre is a place on the plan, which each column would have somewhere else."""
        return super().is_one_stack or self.centre is not None


def render(
    run: Run | PathLike,
    output: PathLike,
    *,
    progress: Callable[[int, int], object] | None = None,
    **options: Any,
) -> None:
    """Draw a run into a .png, .mp4 or .gif file. The options are those of `gpucrowd render`.

    `progress(done, total)` is called after each frame.
    """
    film, kind = checked(Film, options), Path(output).suffix.lower()
    _check_kind(film, kind, output)
    size, fps = film.size or _DEFAULTS[kind][0], film.fps or _DEFAULTS[kind][1]
    with contextlib.ExitStack() as stack:
        if not isinstance(run, Run):
            run = stack.enter_context(open_run(run))
        draft = stack.enter_context(replacing(output, [run.path]))
        end = max(run.times.max(initial=0), run.result().time)
        for key, moment in (("time", film.time), ("start", film.start)):
            if moment and moment > end:
                raise InputError(
                    f"{run.path}: {key} {moment:g} s is after the run's end, at {end:g} s"
                )
        from gpucrowd.rendering.stage import Stage  # slow, so after the checks

        stage = stack.enter_context(Stage(run, film))
        if kind == ".png":
            time = film.time or 0.0
            stage.picture(time, stage.aim(size, time)).save(draft, "PNG", optimize=True)
        else:
            write = video.write_mp4 if kind == ".mp4" else video.write_gif
            write(draft, _pictures(stage, film, size, fps, progress), size, fps)


def usual_speed(seconds: float) -> float:
    """The least of 1, 2, 5, 10, ... that shows so many seconds in a short video."""
    least = max(seconds / _USUAL_LENGTH, 1)
    power = 10 ** math.floor(math.log10(least))
    return min(each * power for each in (1, 2, 5, 10) if each * power >= least)


def usual_parts(
    start: float, end: float, alarm_at: float | None
) -> list[tuple[float, float, float]]:
    """The start, end and speed of each part of a video. It slows down at a late alarm."""
    if alarm_at is not None and start < alarm_at < end:
        before, after = usual_speed(alarm_at - start), usual_speed(end - alarm_at)
        if after < before:
            return [(start, alarm_at, before), (alarm_at, end, after)]
    return [(start, end, usual_speed(end - start))]


def _check_kind(film: Film, kind: str, output: PathLike) -> None:
    if kind not in _DEFAULTS:
        raise InputError(f"{output}: the name must end in .mp4, .gif or .png")
    for key in ("start", "end", "speed", "fps") if kind == ".png" else ():
        if getattr(film, key) is not None:
            raise InputError(f"{output}: {key} is for a video; a still's moment is its time")
    if kind != ".png" and film.time is not None:
        raise InputError(f"{output}: time is for a still (.png); a video has a start and an end")
    if film.end is not None and film.end <= (film.start or 0):
        raise InputError(
            f"end: it should be after the start, {film.start or 0:g}, not {film.end:g}"
        )
    if kind == ".mp4" and film.size and (film.size[0] % 2 or film.size[1] % 2):
        raise InputError("size: an MP4 needs even numbers, not {}x{}".format(*film.size))
    if kind == ".gif" and (film.fps or 0) > 50:
        raise InputError(f"fps: a GIF plays at most 50 frames a second, not {film.fps:g}")


def _pictures(
    stage: "Stage",
    film: Film,
    size: tuple[int, int],
    fps: float,
    progress: Callable[[int, int], object] | None,
) -> Iterator["Image.Image"]:
    end = min(film.end or math.inf, stage.playback.end)
    start = min(film.start or 0.0, end)
    parts = (
        [(start, end, film.speed)]
        if film.speed
        else usual_parts(start, end, stage.playback.alarm_at)
    )
    counts = [math.ceil((last - first) / speed * fps - 1e-6) for first, last, speed in parts]
    counts[-1] += 1  # the last frame is at the very end
    if (count := sum(counts)) > MOST_FRAMES:
        raise InputError(
            f"the video would have {count:,} frames; the limit is {MOST_FRAMES:,}. "
            "Give a higher speed, or a start and an end"
        )
    moments = (
        (min(first + k * speed / fps, last), speed)
        for (first, last, speed), frames in zip(parts, counts, strict=True)
        for k in range(frames)
    )
    for number, (time, speed) in enumerate(moments):
        lens = stage.aim(size, time, number / max(count, _ORBIT_SECONDS * fps))
        yield stage.picture(time, lens, f"{speed:g} × real time" if speed != 1 else "")
        if progress:
            progress(number + 1, count)
