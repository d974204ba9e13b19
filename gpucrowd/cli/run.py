"""`gpucrowd run`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gpucrowd.cli import console
from gpucrowd.errors import InputError
from gpucrowd.forecast import MOST_FORESEEN

if TYPE_CHECKING:
    from gpucrowd import Simulation


def run(
    scene_file: console.SceneArgument,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="RUN.h5", help="The run file to write."),
    ] = None,
    backend: console.BackendOption = console.Backend.auto,
    seed: console.SeedOption = None,
    max_time: console.MaxTimeOption = None,
    fps: Annotated[float | None, typer.Option(help="Frames a second; 0 records none.")] = None,
    as_json: console.JsonOption = False,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on with the run in the run file, if there is one.")
    ] = False,
) -> None:
    """Group, simulate and record a scene."""
    from gpucrowd import simulation
    from gpucrowd.cli import run_summary
    from gpucrowd.results.analysis.caveats import caveats
    from gpucrowd.results.analysis.unused import MOST_UNUSED, unused_ways
    from gpucrowd.results.recording.files import check_output
    from gpucrowd.scene import load_scene
    from gpucrowd.settings import with_settings

    if resume and output is None:
        raise InputError("--resume needs the run file: add -o RUN.h5")
    scene = with_settings(load_scene(scene_file), seed=seed, max_time=max_time, fps=fps)
    if output is not None:
        check_output(output, [scene_file, *scene.files.values()])
    console.notify(scene.notices)
    navigation = None  # known once the run has started
    try:
        with console.progress_bar("setting up") as update:

            def progress(running: "Simulation") -> None:
                nonlocal navigation
                if navigation is None:
                    console.notify(each for each in running.notices if each not in scene.notices)
                navigation = running._navigation
                done = running.placed - running.inside
                update(done, running.placed, run_summary.progress(running))

            if resume and output and output.exists():
                _check_same(output, seed=seed, fps=fps)
                result = simulation.resume(
                    output, scene, backend=backend.value, max_time=max_time, progress=progress
                )
            else:
                fresh = simulation.Simulation(scene, backend=backend.value)
                result = fresh.run(output, progress=progress)
    except KeyboardInterrupt:
        kept = f": {output} holds the run so far. Go on with --resume"
        console.say(f"interrupted{kept if output and navigation else ''}")
        raise

    summary = result.summary()
    console.show(json.dumps(summary) if as_json else run_summary.table(summary))
    found = unused_ways(result, navigation) if result.placed <= MOST_FORESEEN else []
    unused = [each["message"] for each in found]
    console.notify(unused[:MOST_UNUSED])
    if len(unused) > MOST_UNUSED:
        console.notify([f"`report --json` names {len(unused) - MOST_UNUSED:,} more such ways"])
    console.warn(caveats(summary))
    if result.inside:
        console.say(run_summary.who_is_inside(result, can_resume=output is not None))
        raise typer.Exit(console.PEOPLE_INSIDE)


def _check_same(output: Path, **given: float | None) -> None:
    """Refuses to resume with an option whose value differs from the one that the run began with."""
    from gpucrowd import open_run

    with open_run(output) as recorded:
        for key, value in given.items():
            if value is not None and value != (began := getattr(recorded.setup, key)):
                raise InputError(f"{output}: the run began with --{key} {began}, not {value}")
