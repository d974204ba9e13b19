"""`gpucrowd render`."""

from pathlib import Path
from typing import Annotated

import typer

from gpucrowd.cli import console

CameraOption = Annotated[
    str | None, typer.Option(metavar="overview|top|orbit|follow", help="Default: overview.")
]
ColourOption = Annotated[
    str | None,
    typer.Option("--colour", "--color", metavar="speed|density|group|exit", help="Default: speed."),
]
FollowOption = Annotated[
    str | None, typer.Option(metavar="ID", help="Follow this person. Default: the last to leave.")
]
LevelOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="Only this level, with its flights.")
]
TrailsOption = Annotated[float | None, typer.Option(help="Show the paths of so many seconds.")]
SpreadOption = Annotated[
    float | None, typer.Option(help="Multiplies the floors' heights. Default: to see every storey.")
]
SpeedOption = Annotated[float | None, typer.Option(help="Simulated seconds in each second.")]
_FPS = (
    "Default: 25, or 10 for a GIF. For a replay, the frames kept for each simulated second; "
    "by default as many as fit in 50 MB."
)


def render(
    run_file: console.RunArgument,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="An .html, .mp4, .gif or .png.")
    ],
    time: Annotated[
        float | None, typer.Option(help="The moment of a still, or at which a replay opens.")
    ] = None,
    start: Annotated[
        float | None, typer.Option(help="The first second of a video or replay.")
    ] = None,
    end: Annotated[float | None, typer.Option(help="Its last second.")] = None,
    speed: SpeedOption = None,
    fps: Annotated[float | None, typer.Option(help=_FPS)] = None,
    size: Annotated[
        str | None, typer.Option(metavar="WxH", help="Default: 1280x720, or 800x450 for a GIF.")
    ] = None,
    camera: CameraOption = None,
    follow: FollowOption = None,
    colour: ColourOption = None,
    level: LevelOption = None,
    trails: TrailsOption = None,
    azimuth: Annotated[
        float | None, typer.Option(help="Degrees: 0 looks north, 90 looks west.")
    ] = None,
    tilt: Annotated[float | None, typer.Option(help="Degrees above the horizon.")] = None,
    zoom: Annotated[float | None, typer.Option(help="1 fits the plan.")] = None,
    centre: Annotated[
        str | None, typer.Option("--centre", "--center", metavar="X,Y", help="Where to look.")
    ] = None,
    spread: SpreadOption = None,
) -> None:
    """Draw a run in 3D: as a replay for a browser, a video or a still. It needs no display."""
    from gpucrowd.replay import dispatch, write_replay

    options = {"time": time, "start": start, "end": end, "speed": speed, "fps": fps, "size": size}
    options |= {"camera": camera, "follow": follow, "colour": colour, "level": level}
    options |= {"trails": trails, "azimuth": azimuth, "tilt": tilt, "zoom": zoom}
    options |= {"centre": centre, "spread": spread}
    unit = "blocks of frames" if dispatch.is_replay(output) else "frames"
    with console.progress_bar("setting up") as update:

        def progress(done: int, total: int) -> None:
            update(done, total, f"{done:,} of {total:,} {unit}")

        if not dispatch.is_replay(output):
            return dispatch.render(run_file, output, progress=progress, **options)
        written = write_replay(run_file, output, progress=progress, **options)
    console.show(f"{output}: {written.size / 1e6:,.1f} MB, with {written.rate}")
