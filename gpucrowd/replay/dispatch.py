"""`gpucrowd.render`, which writes a replay, a still or a video, as the output's suffix says."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from gpucrowd.errors import InputError
from gpucrowd.replay.page import write_replay
from gpucrowd.results.recording.files import PathLike
from gpucrowd.results.recording.reader import Run


def is_replay(output: PathLike) -> bool:
    return Path(output).suffix.lower() in (".html", ".htm")


def render(
    run: Run | PathLike,
    output: PathLike,
    *,
    progress: Callable[[int, int], object] | None = None,
    **options: Any,
) -> None:
    """Draw a run into an .html, .png, .mp4 or .gif file, with the options of `gpucrowd render`.

    `progress(done, total)` is called after each frame of a video, or block of a replay's frames.
    """
    if is_replay(output):
        write_replay(run, output, progress=progress, **options)
    elif Path(output).suffix.lower() in (".png", ".mp4", ".gif"):
        from gpucrowd.rendering import export  # a replay must work without ffmpeg

        export.render(run, output, progress=progress, **options)
    else:
        raise InputError(
            f"{output}: the name must end in .mp4, .gif or .png, or .html for a replay"
        )
