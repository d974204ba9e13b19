"""`gpucrowd study`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from gpucrowd.cli import console


def study(
    scene_files: Annotated[
        list[Path], typer.Argument(metavar="SCENE...", help="Scene files, set side by side.")
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="Gets report.html and runs.csv.")
    ],
    runs: Annotated[int, typer.Option(help="Runs of each variant, on the same seeds.")] = 50,
    variant: Annotated[
        list[str] | None,
        typer.Option(
            metavar='"NAME: KEY=VALUE, ..."',
            help='Each scene again, changed: "north lost: exits.north.closes_at=0". Repeatable.',
        ),
    ] = None,
    seed: Annotated[
        int | None, typer.Option(help="The first seed. Default: the first scene's.")
    ] = None,
    max_time: console.MaxTimeOption = None,
    backend: console.BackendOption = console.Backend.auto,
    workers: Annotated[
        int | None, typer.Option(help="Local processes. Default: one for each core.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
    as_json: console.JsonOption = False,
) -> None:
    """Run scenes and variants on many seeds. An interrupted study goes on where it stopped."""
    import gpucrowd
    from gpucrowd.ensembles.studies.study import REPORT
    from gpucrowd.ensembles.studies.variants import parse_variants

    variants = parse_variants(variant or [])
    scenes = [gpucrowd.load_scene(path) for path in scene_files]
    known = dict.fromkeys(notice for scene in scenes for notice in scene.notices)
    console.notify(known)
    kept = None
    try:
        with console.progress_bar("setting up") as update:

            def progress(done: int, total: int, workers: int) -> None:
                nonlocal kept
                if kept is None and done:
                    console.notify([f"{output} already holds {done:,} of the {total:,} runs"])
                kept = done
                state = f"workers: {workers}" if workers else "waiting for workers"
                update(done, total, f"{done:,} of {total:,} runs, {state}")

            summary = gpucrowd.study(
                scenes,
                output,
                runs=runs,
                variants=variants,
                seed=seed,
                max_time=max_time,
                backend=backend.value,
                workers=workers,
                scheduler=scheduler,
                progress=progress,
            ).summary()
    except (KeyboardInterrupt, gpucrowd.GpucrowdError) as error:
        cause = "interrupted" if isinstance(error, KeyboardInterrupt) else "stopped"
        if kept:
            console.say(f"{cause}: {output} keeps {kept:,} of the runs. The same command goes on")
        elif cause == "interrupted":
            console.say(cause)
        raise

    console.notify(notice for notice in summary["notices"] if notice not in known)
    console.warn(summary["warnings"])
    console.show(
        json.dumps(summary) if as_json else f"{_table(summary)}\nReport: {output / REPORT}"
    )
    if summary["unfinished"]:
        raise typer.Exit(console.PEOPLE_INSIDE)


def _table(summary: dict[str, Any]) -> str:
    from gpucrowd.ensembles.studies.answer import bottleneck
    from gpucrowd.results.analysis.units import number

    def interval(estimate: dict[str, float | None] | None, sign: str = "") -> str:
        if estimate is None or estimate["value"] is None:
            return "" if estimate is None else "unknown"
        value, low, high = (
            "?" if estimate[key] is None else number(estimate[key], 1, sign)
            for key in ("value", "low", "high")
        )
        return f"{value} ({low} to {high})"

    def queue(variant: dict[str, Any]) -> str:
        return interval(variant["means"]["longest_queue"]) if variant["service"] else ""

    alarm = any(each["alarm_at"] is not None for each in summary["variants"])
    mean = "Mean from the alarm, s" if alarm else "Mean, s"
    times = (mean, "Median, s", "95th centile, s", "Difference, s")
    rows: list[tuple[str, ...]] = [("Variant", "Finished", *times, "Longest queue", "Verdict")]
    rows += [
        (
            each["title"],
            f"{each['finished']:,} of {summary['runs']:,}",
            interval(each["mean"]),
            "unknown" if each["median"] is None else number(each["median"], 1),
            interval(each["centile_95"]),
            interval(each["difference"], "+"),
            queue(each),
            each["verdict"] or "",
        )
        for each in summary["variants"]
    ]
    used = [column for column in zip(*rows, strict=True) if any(column[1:])]
    bottlenecks = [
        f"{e['title']}: {bottleneck(e)}" for e in summary["variants"] if e["bottlenecks"]
    ]
    return "\n".join([console.columns(list(zip(*used, strict=True))), *bottlenecks])
