"""The replay as one HTML file: the viewer, with its run's data beside it."""

import base64
import contextlib
import hashlib
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import jinja2
from pydantic import Field

from gpucrowd.errors import InputError
from gpucrowd.rendering.look import Look, checked
from gpucrowd.replay.assets import asset, viewer_script, viewer_style
from gpucrowd.replay.blocks import position_step
from gpucrowd.replay.feed import Feed
from gpucrowd.results.analysis.caveats import caveats
from gpucrowd.results.recording.files import PathLike, replacing
from gpucrowd.results.recording.reader import Run, open_run
from gpucrowd.version import __version__

USUAL_LIMIT = 50_000_000  # bytes, unless a frame rate is asked for
HARD_LIMIT = 500_000_000  # a browser may not open more
_SAMPLES = 5  # blocks from which the size of all is first estimated
_GOLDEN = (math.sqrt(5) - 1) / 2
_BLOCK = b'<script type="application/octet-stream" class="block">%s</script>\n'
_TAIL = b'<template id="whole"></template>\n'  # a page without it has been cut short

Progress = Callable[[int, int], object]


class Replay(Look, frozen=True):
    time: float | None = Field(None, ge=0)
    start: float | None = Field(None, ge=0)
    end: float | None = Field(None, ge=0)
    speed: float | None = Field(None, ge=0.01, le=10_000)
    fps: float | None = Field(None, ge=0.001)


class Written(NamedTuple):
    size: int  # bytes
    fps: float  # frames kept for each simulated second
    rate: str  # the same in words, as the page has it


def write_replay(
    run: Run | PathLike, output: PathLike, *, progress: Progress | None = None, **options: Any
) -> Written:
    """The options are those of `gpucrowd render`. `progress(done, total)` counts blocks of frames.

    It keeps every frame, or every second or third and so on: the most that fit the limit.
    """
    replay = _checked(options, output)
    with contextlib.ExitStack() as stack:
        if not isinstance(run, Run):
            run = stack.enter_context(open_run(run))
        draft = stack.enter_context(replacing(output, [run.path]))
        whole = Feed(run, replay)
        first, last = _window(run, replay)
        scene, limit = whole.scene(), HARD_LIMIT if replay.fps else USUAL_LIMIT
        stride = max(math.ceil(run.fps / replay.fps - 1e-9), 1) if replay.fps else 1
        while True:
            feed, rate = Feed(run, replay, first, last, stride), _rate(run, stride)
            head = _head(run, replay, scene, feed.progress(), rate)
            room = limit - len(head) - len(_TAIL)
            blocks, size = _blocks(feed, room, progress)
            if blocks:
                break
            if replay.fps or stride >= last - first or room <= 0:
                advice = "Give a lower fps, or a start and an end"
                raise InputError(
                    f"{output}: the replay would take about {(size + len(head)) / 1e6:,.0f} MB; "
                    f"the limit is {limit / 1e6:,.0f} MB. "
                    + (advice if replay.fps else "Give an fps to allow a larger file")
                )
            stride = max(math.floor(stride * size / room), stride + 1)
        with draft.open("wb") as file:
            file.writelines([head, *blocks, _TAIL])
            return Written(file.tell(), run.fps / stride, rate)


def _checked(options: dict[str, Any], output: PathLike) -> Replay:
    for key, why in (("size", "a replay fills its window"), ("trails", "a replay shows none")):
        if options.pop(key, None):
            raise InputError(f"{output}: {key} is for a still or a video; {why}")
    replay = checked(Replay, options)
    if replay.camera == "orbit":
        raise InputError(f"{output}: the camera 'orbit' is for a video; a replay is turned by hand")
    if replay.end is not None and replay.end <= (replay.start or 0):
        raise InputError(
            f"end: it should be after the start, {replay.start or 0:g}, not {replay.end:g}"
        )
    if replay.time is not None and not (replay.start or 0) <= replay.time <= (
        replay.end or math.inf
    ):
        raise InputError(f"time: it should be between the start and the end, not {replay.time:g}")
    return replay


def _window(run: Run, replay: Replay) -> tuple[int, int]:
    """The first and the last frame: those that enclose the time asked for."""
    end, newest = max(run.times[-1], run.result().time), run.frame_count - 1
    for key, moment in (("time", replay.time), ("start", replay.start)):
        if moment and moment > end:
            raise InputError(f"{run.path}: {key} {moment:g} s is after the run's end, at {end:g} s")
    first = min(math.floor((replay.start or 0) * run.fps + 1e-6), newest)
    return first, math.ceil(min((replay.end or math.inf) * run.fps - 1e-6, newest))


def _blocks(feed: Feed, room: int, progress: Progress | None) -> tuple[list[bytes], float]:
    """All the blocks and their size, or none and an estimate of it as soon as they cannot fit.

    They are made in a scattered order, so that the first few are a fair sample.
    """
    made, size, total = {}, 0, feed.block_count
    for index in sorted(range(total), key=lambda index: (0.5 + index * _GOLDEN) % 1):
        made[index] = _BLOCK % base64.b64encode(feed.block(index))
        size += len(made[index])
        estimate = size * total / len(made)
        if size > room or (len(made) >= _SAMPLES and estimate > 1.5 * room):
            return [], estimate
        if progress:
            progress(len(made), total)
    return [made[index] for index in range(total)], size


def _rate(run: Run, stride: int) -> str:
    def words(fps: float) -> str:
        if fps < 1:
            return f"a frame every {1 / fps:.3g} s"
        return f"{fps:.3g} frame{'s' * (fps != 1)} a second"

    kept = words(run.fps / stride)
    return f"{kept} (" + ("as recorded)" if stride == 1 else f"the run has {words(run.fps)})")


def _head(
    run: Run, replay: Replay, scene: dict[str, Any], progress: dict[str, Any], rate: str
) -> bytes:
    """The page up to its blocks. Its policy lets it run its own script, and load nothing."""
    script, style = viewer_script() + asset("page.js"), viewer_style() + asset("page.css")
    pages = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    page = pages.from_string(asset("page.html")).render(
        name=run.name,
        seed=run.setup.seed,
        preset=run.setup.parameters["model"]["preset"],
        warnings=caveats(run.result().summary()),
        version=__version__,
        rate=rate,
        is_part=progress["start"] > 0 or progress["end"] < run.times[-1],
        step=position_step(len(run.people)),
        script=script,
        style=style,
        digest=lambda text: base64.b64encode(hashlib.sha256(text.encode()).digest()).decode(),
        progress=progress,
        data={"scene": scene, "progress": progress},
    )
    return page.encode("utf-8", "backslashreplace")
