"""The parts of a job's info that come from its result.

Run as a process, it reads them from the run file of a worker that died before its final message.
"""

from pathlib import Path

import numpy as np

from gpucrowd.errors import GpucrowdError
from gpucrowd.results.analysis.caveats import caveats
from gpucrowd.results.recording.files import drafted
from gpucrowd.results.recording.reader import open_run
from gpucrowd.results.recording.result import Result
from gpucrowd.results.recording.tables import write_csv
from gpucrowd.server import child
from gpucrowd.server.child import Message
from gpucrowd.server.jobs import GROUPS_FILE, RUN_FILE

_CURVE_POINTS = 200


def describe(result: Result, folder: Path) -> Message:
    """The info that is fixed once the people are grouped. This also writes the groups' file."""
    setup = result.setup
    if not (folder / GROUPS_FILE).exists():
        columns = {"id": result.id, "group": result.group, "medoid": result.id[setup.groups.medoid]}
        with drafted(folder / GROUPS_FILE) as draft:
            write_csv(draft, [columns])
    sizes, counts = np.unique(np.bincount(result.group), return_counts=True)
    return {
        "seed": result.seed,
        "notices": setup.notices,
        "levels": [each.name for each in setup.plan.floors if not each.is_flight],
        "group_sizes": dict(zip(sizes.tolist(), counts.tolist(), strict=True)),
    }


def figures(result: Result) -> Message:
    """The info that changes as the run goes on: its summary, warnings and evacuation curve."""
    times = np.linspace(0, result.time, _CURVE_POINTS if result.time else 1)
    curve = {"time": times.round(3).tolist()}
    for key, ends in {"evacuated": result.exit_time, "sheltered": result.shelter_time}.items():
        curve[key] = np.searchsorted(np.sort(ends), times.astype(np.float32), "right").tolist()
    summary = result.summary()
    to_come = int(np.isnan(result.entry_time).sum())
    return {"summary": summary, "warnings": caveats(summary), "curve": curve, "to_come": to_come}


def _recorded(folder: Path) -> Message:
    """The info from a job's run file, with the sentence `held` that says how much it holds.

    Results are written less often than frames, so they may end earlier.
    """
    with open_run(folder / RUN_FILE) as run:
        result, frames = run.result(), run.times
    held = f"Its run file holds the results up to {result.time:,.1f} s"
    if len(frames) and round(frames[-1], 1) > round(result.time, 1):
        held += f", and the frames up to {frames[-1]:,.1f} s"
    return {"held": held} | describe(result, folder) | figures(result)


def main() -> None:
    specs, send = child.connect()
    for spec in specs:
        try:
            send(_recorded(Path(spec["folder"])))
        except GpucrowdError:
            return


if __name__ == "__main__":
    main()
