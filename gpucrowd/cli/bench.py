"""`gpucrowd bench`."""

import itertools
import json
from pathlib import Path
from typing import Annotated

import typer

from gpucrowd.cli import console

PEOPLE = (1_000, 10_000, 50_000, 1_000_000)
DENSITIES = (1.0, 4.0)  # sparse and jammed
DISAGREED = 1  # the exit status


def bench(
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="DIR", help="For bench.txt, .json and .png."),
    ] = None,
    people: Annotated[
        list[int] | None,
        typer.Option(metavar="N", help="Repeatable. Default: 1000, 10000, 50000 and 1000000."),
    ] = None,
    density: Annotated[
        list[float] | None, typer.Option(help="People/m². Repeatable. Default: 1 and 4.")
    ] = None,
    dt: Annotated[float | None, typer.Option(help="The time step. Default: the model's.")] = None,
    backend: Annotated[
        console.Backend, typer.Option(help="auto takes each one that works.")
    ] = console.Backend.auto,
    repeats: Annotated[int, typer.Option(help="The least number of timings of a figure.")] = 5,
    as_json: console.JsonOption = False,
) -> None:
    """Time the same crowds on the CPU and the GPU.

    It takes some minutes, and needs an idle machine. The exit status is 1 if the back ends
    disagree.
    """
    from gpucrowd.ensembles.bench import suite
    from gpucrowd.ensembles.bench.case import Case
    from gpucrowd.ensembles.bench.table import table

    crowds = itertools.product(sorted(set(people or PEOPLE)), sorted(set(density or DENSITIES)))
    cases = [Case(*crowd, dt, repeats) for crowd in crowds]
    backends, notices = suite.find_backends(backend.value)
    console.notify(notices)
    with console.progress_bar("setting up") as update:
        results = suite.bench(cases, backends, output, update)
    console.show(json.dumps(results) if as_json else table(results))
    if not all(each["agree"] for each in results["agreement"]):
        raise typer.Exit(DISAGREED)
