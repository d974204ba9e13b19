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
from gpucrowd.rendering.options import ClipOptions, parse_options
from gpucrowd.replay.assets import asset, viewer_script, viewer_style
from gpucrowd.replay.blocks import position_step
from gpucrowd.replay.feed import Feed
from gpucrowd.results.analysis.caveats import caveats
from gpucrowd.results.recording.files import PathLike, replacing
from gpucrowd.results.recording.reader import Run, opened
from gpucrowd.version import __version__

DEFAULT_LIMIT_BYTES = 50_000_000  # applies unless a frame rate is asked for
HARD_LIMIT_BYTES = 500_000_000  # a browser may not open more
_SAMPLE_BLOCKS = 5  # the size of all blocks is estimated once this many are made
_GOLDEN = (math.sqrt(5) - 1) / 2
_BLOCK = b'<script type="application/octet-stream" class="block">%s</script>\n'
_TAIL = b'<template id="whole"></template>\n'  # a page without it has been cut short

Progress = Callable[[int, int], object]


class ReplayOptions(ClipOptions, frozen=True):
    fps: float | None = Field(None, ge=0.001)


class WrittenReplay(NamedTuple):
    size: int  # bytes
    fps: float  # frames kept for each simulated second
    rate: str  # the same in words, as the page has it


def write_replay(
    run: Run | PathLike, output: PathLike, *, progress: Progress | None = None, **options: Any
) -> WrittenReplay:
    """Write a run's replay as an HTML file, with the options of `gpucrowd render`.

    It keeps every frame, or every second or third and so on: the most that fit the size limit.
    `progress(done, total)` is called after each block of frames.
    """
    settings = _parse_options(options, output)
    with contextlib.ExitStack() as stack:
        run = stack.enter_context(opened(run))
        draft = stack.enter_context(replacing(output, [run.path]))
        whole = Feed(run, settings)
        first, last = _frame_range(run, settings)
        scene, limit = whole.scene(), HARD_LIMIT_BYTES if settings.fps else DEFAULT_LIMIT_BYTES
        stride = max(math.ceil(run.fps / settings.fps - 1e-9), 1) if settings.fps else 1
        while True:
            feed, rate = Feed(run, settings, first, last, stride), _rate(run, stride)
            head = _head(run, settings, scene, feed.progress(), rate)
            budget = limit - len(head) - len(_TAIL)
            blocks, size = _blocks(feed, budget, progress)
            if blocks:
                break
            if settings.fps or stride >= last - first or budget <= 0:
                advice = "Give a lower fps, or a start and an end"
                raise InputError(
                    f"{output}: the replay would take about {(size + len(head)) / 1e6:,.0f} MB; "
                    f"the limit is {limit / 1e6:,.0f} MB. "
                    + (advice if settings.fps else "Give an fps to allow a larger file")
                )
            stride = max(math.floor(stride * size / budget), stride + 1)
        with draft.open("wb") as file:
            file.writelines([head, *blocks, _TAIL])
            return WrittenReplay(file.tell(), run.fps / stride, rate)


def _parse_options(options: dict[str, Any], output: PathLike) -> ReplayOptions:
    for key, why in (("size", "a replay fills its window"), ("trails", "a replay shows none")):
        if options.pop(key, None):
            raise InputError(f"{output}: {key} is for a still or a video; {why}")
    settings = parse_options(ReplayOptions, options)
    if settings.camera == "orbit":
        raise InputError(f"{output}: the camera 'orbit' is for a video; a replay is turned by hand")
    settings.check_order()
    if settings.time is not None and not (settings.start or 0) <= settings.time <= (
        settings.end or math.inf
    ):
        raise InputError(f"time: it should be between the start and the end, not {settings.time:g}")
    return settings


def _frame_range(run: Run, settings: ReplayOptions) -> tuple[int, int]:
    """The first and the last frame: those that enclose the time asked for."""
    settings.check_within(run)
    newest = run.frame_count - 1
    first = min(math.floor((settings.start or 0) * run.fps + 1e-6), newest)
    return first, math.ceil(min((settings.end or math.inf) * run.fps - 1e-6, newest))


def _blocks(feed: Feed, budget: int, progress: Progress | None) -> tuple[list[bytes], float]:
    """All the blocks and their size or, as soon as they cannot fit, none and an estimated size.

    They are made in a scattered order, so that the first few are a fair sample.
    """
    made, size, total = {}, 0, feed.block_count
    for index in sorted(range(total), key=lambda index: (0.5 + index * _GOLDEN) % 1):
        made[index] = _BLOCK % base64.b64encode(feed.block(index))
        size += len(made[index])
        estimate = size * total / len(made)
        if size > budget or (len(made) >= _SAMPLE_BLOCKS and estimate > 1.5 * budget):
            return [], estimate
        if progress:
            progress(len(made), total)
    return [made[index] for index in range(total)], size


def _rate(run: Run, stride: int) -> str:
    """The frame rate that is kept, in words."""

    def words(fps: float) -> str:
        if fps < 1:
            return f"a frame every {1 / fps:.3g} s"
        return f"{fps:.3g} frame{'s' * (fps != 1)} a second"

    kept = words(run.fps / stride)
    return f"{kept} (" + ("as recorded)" if stride == 1 else f"the run has {words(run.fps)})")


def _head(
    run: Run, settings: ReplayOptions, scene: dict[str, Any], progress: dict[str, Any], rate: str
) -> bytes:
    """The page up to its blocks. Its Content-Security-Policy allows only its own script."""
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
