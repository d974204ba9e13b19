"""`gpucrowd verify`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from gpucrowd.cli import console
from gpucrowd.errors import InputError

FAILED = 1  # the exit status


def verify(
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="PAGE.html", help="The page to write."),
    ] = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Leave out the slow cases, and take 2 seeds.")
    ] = False,
    only: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Run this case. Repeatable.")
    ] = None,
    seeds: Annotated[
        int | None, typer.Option(help="5 by default. Noisy cases take a multiple of it.")
    ] = None,
    backend: console.BackendOption = console.Backend.auto,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="A key of [model], or dt. Repeatable."),
    ] = None,
    data: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The folder with the experiments' recordings."),
    ] = None,
    plots: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also save the plots here, as PNG.")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(help="Processes. Default: one for each core.")
    ] = None,
    as_json: console.JsonOption = False,
) -> None:
    """Check the model against experiments and guideline tests, with both presets.

    The exit status is 1 if any fails.
    """
    from gpucrowd.ensembles.validation import suite

    model = dict(map(_setting, settings or []))
    dt = model.pop("dt", None)
    with console.progress_bar("setting up") as update:
        verification = suite.verify(
            output,
            quick=quick,
            only=only or (),
            seeds=seeds,
            backend=backend.value,
            model=model,
            dt=dt,
            data=data,
            plots=plots,
            workers=workers,
            progress=update,
        )
    console.show(json.dumps(verification.summary()) if as_json else verification.table())
    if not verification.passed:
        raise typer.Exit(FAILED)


def _setting(text: str) -> tuple[str, Any]:
    key, equals, value = (part.strip() for part in text.partition("="))
    if not (key and equals and value):
        raise InputError(f"--set {text}: write KEY=VALUE, as in --set time_gap=0.7")
    try:
        return key, float(value)
    except ValueError:
        return key, value
