"""`gpucrowd check`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from gpucrowd.cli import console


def check(
    scene_file: console.SceneArgument,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="PLAN.png", help="Draw the plan, with the faults marked."
        ),
    ] = None,
    as_json: console.JsonOption = False,
) -> None:
    """Find a scene's faults, without running it."""
    import gpucrowd

    result = gpucrowd.check(scene_file, output)
    console.notify(result.notices)
    parts = console.say_findings(result.findings)
    if output is not None and result.area is None:
        console.say(f"{output} is not written, as the plan could not be read")

    if as_json:
        print(json.dumps(result.summary()))
    else:
        if result.people is not None:
            parts = [f"{result.area:,.0f} m²", f"head count {result.people:,}", *parts]
        console.show(f"{result.scene}: {', '.join(parts)}" + ", no faults" * (not result.findings))
    if not result.ok:
        raise typer.Exit(2)
