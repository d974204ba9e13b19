"""`gpucrowd import`."""

import json
import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from gpucrowd.cli import console


def _repeatable(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=f"{text} Repeatable.")


def import_plan(
    plan: Annotated[
        list[Path],
        typer.Argument(metavar="PLAN", help="A .dxf or .ifc file, or the .geojson files of a map."),
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="SCENE.toml", help="The new scene file.")
    ],
    density: Annotated[float, typer.Option(help="People/m² on each storey.")] = 0.1,
    units: Annotated[
        str | None, typer.Option(metavar="mm|cm|m|in|ft", help="The plan's unit.")
    ] = None,
    walls: Annotated[list[str] | None, _repeatable("LAYER", "DXF: walls and columns.")] = None,
    doors: Annotated[list[str] | None, _repeatable("LAYER", "DXF: doors.")] = None,
    windows: Annotated[list[str] | None, _repeatable("LAYER", "DXF: windows.")] = None,
    skip: Annotated[list[str] | None, _repeatable("LAYER", "DXF: a layer to leave out.")] = None,
    floor: Annotated[list[str] | None, _repeatable("LAYER", "DXF: the floor's outline.")] = None,
    exits: Annotated[list[str] | None, _repeatable("LAYER", "DXF: marks of exits.")] = None,
    gap: Annotated[
        float | None, typer.Option(help="DXF: a narrower space is wall. Default: 0.45 m.")
    ] = None,
    region: Annotated[
        str | None, typer.Option(metavar="X0,Y0,X1,Y1", help="DXF: only this part of the sheet.")
    ] = None,
    furniture: Annotated[
        bool, typer.Option("--furniture", help="DXF, IFC: make furniture an obstacle.")
    ] = False,
    frame: Annotated[
        float | None, typer.Option(help="DXF, IFC: what a door's frame takes at each jamb, in m.")
    ] = None,
    ground: Annotated[
        list[str] | None, _repeatable("STOREY", "IFC: a storey whose outside doors are exits.")
    ] = None,
    width: Annotated[
        float | None, typer.Option(help="Map: the width of ways that state none, in m.")
    ] = None,
    projection: Annotated[
        str | None, typer.Option(metavar="CRS", help="Map: such as EPSG:25832. Default: UTM.")
    ] = None,
    open: Annotated[
        list[str] | None, _repeatable("X,Y", "The opening here is a door, or an exit.")
    ] = None,
    shut: Annotated[list[str] | None, _repeatable("X,Y", "The opening here is a wall.")] = None,
    as_json: console.JsonOption = False,
) -> None:
    """Make a scene from a DXF drawing, an IFC model or a GeoJSON map."""
    import gpucrowd
    from gpucrowd.scene.messages import counted

    result = gpucrowd.import_plan(
        plan,
        output,
        density=density,
        units=units,
        walls=walls or (),
        doors=doors or (),
        windows=windows or (),
        skip=skip or (),
        floor=floor or (),
        exits=exits or (),
        gap=gap,
        region=region,
        furniture=furniture,
        frame=frame,
        ground=ground or (),
        width=width,
        projection=projection,
        open=open or (),
        shut=shut or (),
    )
    for guess in result.guesses:
        console.say(f"guessed: {guess.text}. To correct it: {guess.option}")
    console.notify(result.notices)
    tally = console.say_findings(result.findings)
    if as_json:
        print(json.dumps(result.summary()))
    else:
        parts = [counted(result.storeys, "storey")]
        if result.people is not None:
            parts += [f"{result.area:,.0f} m²", f"head count {result.people:,}"]
        parts += [counted(result.exits, "exit"), counted(result.doors, "door")]
        parts += [counted(result.flights, "flight")] * bool(result.flights)
        outcome = (
            ", ".join([*parts, *tally]) if result.scene else "not written, as there is no floor"
        )
        console.show(f"{output}: {outcome}")
        for picture in result.pictures:
            console.show(str(picture))
    if not result.ok:
        raise typer.Exit(2)
    console.say(f"Look at the pictures, then: gpucrowd run {shlex.quote(str(output))} -o run.h5")
