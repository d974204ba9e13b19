"""`gpucrowd bench`."""

import enum
import itertools
import json
from pathlib import Path
from typing import Annotated

import typer

from gpucrowd.cli import console
from gpucrowd.errors import InputError

PEOPLE = (1_000, 10_000, 50_000, 1_000_000)
DENSITIES = (1.0, 4.0)  # sparse and jammed
DISAGREED = 1  # the exit status


class JobName(enum.StrEnum):
    stadium = "stadium"
    study = "study"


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
    job: Annotated[
        list[JobName] | None,
        typer.Option(help="A whole job: the stadium's run, or a study of the school. Repeatable."),
    ] = None,
    runs: Annotated[
        int | None, typer.Option(help="Of the study. Default: 100 on the CPU, 1000 on CUDA.")
    ] = None,
    as_json: console.JsonOption = False,
) -> None:
    """Time the same crowds, and whole jobs, on the CPU and the GPU.

    It takes some minutes, and needs an idle machine. With --people, --density or --dt it times
    only the crowds, and with --job only that job. The exit status is 1 if the back ends disagree.
    """
    from gpucrowd.ensembles.bench import suite
    from gpucrowd.ensembles.bench.case import Case
    from gpucrowd.ensembles.bench.jobs import shipped_job
    from gpucrowd.ensembles.bench.table import table

    crowds = itertools.product(sorted(set(people or PEOPLE)), sorted(set(density or DENSITIES)))
    chose_crowds = bool(people or density or dt is not None)
    cases = [Case(*crowd, dt, repeats) for crowd in crowds] if chose_crowds or not job else []
    names = dict.fromkeys(job or ([] if chose_crowds else JobName))
    if runs is not None and JobName.study not in names:
        raise InputError("--runs is for the study; add --job study")
    jobs = [shipped_job(name.value, runs) for name in names]
    backends, notices = suite.find_backends(backend.value)
    console.notify(notices)
    with console.progress_bar("setting up") as update:
        results = suite.bench(cases, backends, output, update, jobs)
    console.show(json.dumps(results) if as_json else table(results))
    if not all(each["agree"] for each in results["agreement"]):
        raise typer.Exit(DISAGREED)
