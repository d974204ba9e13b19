"""`gpucrowd run`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gpucrowd.cli import console
from gpucrowd.errors import InputError
from gpucrowd.forecast import MOST_FORESEEN

if TYPE_CHECKING:
    from gpucrowd import Result, Simulation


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
                out, placed = running.evacuated, running.placed
                update(out, placed, f"{out:,} of {placed:,} out at {running.time:,.1f} s")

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

    console.show(json.dumps(result.summary()) if as_json else _summary(result))
    found = unused_ways(result, navigation) if result.placed <= MOST_FORESEEN else []
    unused = [each["message"] for each in found]
    console.notify(unused[:MOST_UNUSED])
    if len(unused) > MOST_UNUSED:
        console.notify([f"`report --json` names {len(unused) - MOST_UNUSED:,} more such ways"])
    if result.inside:
        console.say(_who_is_inside(result, can_resume=output is not None))
        raise typer.Exit(console.PEOPLE_INSIDE)


def _check_same(output: Path, **given: float | None) -> None:
    from gpucrowd import open_run

    with open_run(output) as recorded:
        for key, value in given.items():
            if value is not None and value != (began := getattr(recorded.setup, key)):
                raise InputError(f"{output}: the run began with --{key} {began}, not {value}")


def _summary(result: "Result") -> str:
    time = result.evacuation_time
    rows = [
        ("Scene", result.setup.name),
        ("Back end", f"{result.backend}, seed {result.seed}"),
        ("People", f"{result.placed:,} placed, {result.evacuated:,} out, {result.inside:,} inside"),
        ("Groups", f"{result.groups:,} of two or more"),
        ("Evacuation time", f"none: {result.status}" if time is None else f"{time:,.1f} s"),
    ]
    width = len(f"{result.evacuated:,}")
    for number, (name, count) in enumerate(result.exits.items()):
        rows.append(("" if number else "Exits", f"{count:>{width},}  {name}"))
    return console.columns(rows)


def _who_is_inside(result: "Result", can_resume: bool) -> str:
    why = "nobody is getting anywhere" if result.status == "stalled" else "time ran out"
    lines = [f"{result.inside:,} still inside at {result.time:,.1f} s: {why}"]
    places = result.stuck()
    for place in places:
        level = f' on "{place["level"]}"' if len(result.setup.plan.floors) > 1 else ""
        ids = ", ".join(map(str, place["ids"])) + ", ..." * (place["count"] > len(place["ids"]))
        lines.append(f"  {place['count']:,} near ({place['x']}, {place['y']}){level}: id {ids}")
    on_plan = len(result.outcome.inside.person)
    if elsewhere := on_plan - sum(place["count"] for place in places):
        lines.append(f"  {elsewhere:,} elsewhere")
    if to_come := result.inside - on_plan:
        lines.append(f"  {to_come:,} that a source has yet to let in")
    if result.status == "out of time":
        lines.append(f"Give a later --max-time{', with --resume to go on from here' * can_resume}")
    return "\n".join(lines)
