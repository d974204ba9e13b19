"""From a run file to the formats of other programs."""

from pathlib import Path
from typing import Any

import numpy as np

from gpucrowd.errors import InputError
from gpucrowd.results.recording.files import PathLike, replacing
from gpucrowd.results.recording.formats import WRITERS, id_numbers
from gpucrowd.results.recording.reader import Run, open_run
from gpucrowd.results.recording.result import Result
from gpucrowd.results.recording.selection import Region, select
from gpucrowd.results.recording.tables import write_csv
from gpucrowd.scene.messages import unknown

_BY_SUFFIX = {".h5": "pedpy", ".hdf5": "pedpy", ".txt": "txt", ".sqlite": "jupedsim", ".csv": "csv"}


def export(
    run: Run | PathLike,
    output: PathLike,
    format: str | None = None,
    *,
    level: str | None = None,
    start: float | None = None,
    end: float | None = None,
    region: Region | None = None,
    stride: int = 1,
) -> list[str]:
    """Write trajectories (pedpy, txt, jupedsim, csv) or each person's results (people).

    The format defaults to that of the output's suffix. Returns the notices.
    """
    if not isinstance(run, Run):
        with open_run(run) as opened:
            part: dict[str, Any] = {"level": level, "start": start, "end": end, "region": region}
            return export(opened, output, format, stride=stride, **part)

    format = format or _BY_SUFFIX.get(Path(output).suffix.lower())
    formats = [*WRITERS, "people"]
    if format is None:
        raise InputError(f"{output}: its suffix names no format; give one of {', '.join(formats)}")
    if format not in formats:
        raise InputError(unknown("format", format, formats))
    inputs: list[PathLike | bytes] = [run.path, *run.setup.files.values()]
    notices = [] if run.status == "finished" else [f"the run is not finished ({run.status})"]

    if format == "people":
        if any(choice is not None for choice in (level, start, end, region)) or stride != 1:
            raise InputError("the format people lists everyone: it takes no part of a run")
        with replacing(output, inputs) as draft:
            write_csv(draft, [_people(run.result())])
        return notices

    selection = select(run, level, start, end, region, stride)
    with replacing(output, inputs) as draft:
        WRITERS[format](draft, selection)
        if format != "csv" and run.people.id.dtype.kind != "i":
            with replacing(f"{output}.ids.csv", inputs) as names:
                write_csv(names, [{"number": id_numbers(run.people.id), "id": run.people.id}])
            notices.append(f"this format needs numbers for ids: {output}.ids.csv gives their names")
    if format == "jupedsim" and selection.start_time:
        first = f"{selection.start_time:.10g} s"
        notices.append(f"JuPedSim numbers frames from 0, so frame 0 is at {first} of the run")
    if format != "csv" and level is None and len(run.plan.floors) > 1:
        notices.append("all levels are laid on one plane: choose a level to measure densities")
    if format in ("pedpy", "jupedsim") and selection.area.geom_type != "Polygon":
        notices.append("the walkable area is in several parts, which PedPy refuses: give a region")
    return notices


def _people(result: Result) -> dict[str, Any]:
    people, plan = result.setup.people, result.setup.plan
    return {
        "id": people.id,
        "group": result.group,
        "level": np.array([floor.name for floor in plan.floors], object)[people.floor],
        "x": people.x + plan.origin[0],
        "y": people.y + plan.origin[1],
        "speed": people.speed,
        "radius": people.radius,
        "delay": people.delay,
        "entry_time": result.entry_time,
        "exit": np.array([*result.exits, ""], object)[result.exit],
        "exit_time": result.exit_time,
        "waiting_time": result.waiting_time,
        "separation": result.separation,
        **_events(result),
        **{f"line:{name}": times for name, times in result.line_times.items()},
    }


def _events(result: Result) -> dict[str, Any]:
    """The columns that only some scenes have."""
    people, plan, events = result.setup.people, result.setup.plan, result.outcome.events
    columns: dict[str, Any] = {}
    if people.wheelchair.any():
        columns["wheelchair"] = people.wheelchair.astype(int)
    if result.alarm_at is not None:
        columns["response"] = np.where(np.isfinite(people.response), people.response, np.nan)
    if events:
        reached = np.where(np.isfinite(events.shelter_time), events.refuge, -1)
        columns["refuge"] = np.array([*(each.name for each in plan.refuges), ""], object)[reached]
        columns |= {"shelter_time": events.shelter_time, "missed_stages": events.missed}
    return columns
