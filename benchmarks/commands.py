"""The cost of recording, of a whole command, and of many walls, on the CPU.

    python -m benchmarks.commands -o commands.json

Run it from the checkout, on an idle machine. Run files go to the temporary folder (TMPDIR). The
things that are compared take turns, after a warm-up, and each ratio is taken within a round.
"""

import argparse
import functools
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import shapely
from shapely.affinity import translate

from benchmarks.turns import in_turns
from gpucrowd.ensembles.bench.hall import build_hall, hall
from gpucrowd.ensembles.bench.machine import describe_machine, hardware
from gpucrowd.ensembles.bench.timing import spread, timed
from gpucrowd.ensembles.bench.workload import Workload
from gpucrowd.grouping import find_groups
from gpucrowd.navigation import Navigation
from gpucrowd.people import populate
from gpucrowd.resources import shipped
from gpucrowd.scene import build_scene, load_scene
from gpucrowd.scene.spec import Settings
from gpucrowd.settings import with_settings
from gpucrowd.simulation import Simulation

Row = dict[str, Any]
DENSITY = 2.0
RECORDED = 60  # simulated seconds
FEW_PILLARS = 4  # with the hall's own four sides, 20 segments
PEOPLE_FOR_A_PILLAR = 10  # 20,000 segments for 50,000 people


def recording(options: argparse.Namespace, folder: Path) -> Row:
    """The wall time of the same run with and without a file, at the default frame rate.

    It ends when the file is closed, so it counts the opening, the writer's thread and the
    checkpoint of a run that is cut short. The system may write the file to the disk later.
    """
    if options.scene:
        default = Settings.model_fields["fps"].default
        scene, max_time = with_settings(load_scene(options.scene), fps=default), None
    else:
        scene, max_time = build_hall(options.people, DENSITY, options.dt), RECORDED
    navigation, path = Navigation(scene), folder / "run.h5"
    row: Row = {"scene": scene.name, "dt": scene.simulation.dt, "fps": scene.simulation.fps}

    def run(output: Path | None) -> float:
        simulation = Simulation(scene, backend="cpu", site=navigation)
        seconds = timed(functools.partial(simulation.run, output, max_time=max_time))[1]
        if output:  # deleted at once, or flushing it to the disk would slow the next run
            row.update(people=simulation.placed, file_bytes=output.stat().st_size)
            for each in folder.iterdir():
                each.unlink()
        return seconds

    without, recorded = in_turns([lambda: run(None), lambda: run(path)], options.repeats)
    return row | {
        "seconds_without": spread(without),
        "seconds_with": spread(recorded),
        "share": spread(1 - without / recorded),
    }


def room(options: argparse.Namespace, folder: Path) -> Row:
    """Times `gpucrowd run` on the example room, from the start of Python to its end.

    The warm-up fills the kernels' cache.
    """
    scene = shipped("scenes") / "room.toml"
    command = [sys.executable, "-m", "gpucrowd", "run", scene, "--backend", "cpu"]
    command += ["-o", folder / "room.h5"]
    run = functools.partial(subprocess.run, command, check=True, capture_output=True)
    return {"seconds": spread(in_turns([lambda: timed(run)[1]], options.repeats)[0])}


def walls(options: argparse.Namespace, _: Path) -> Row:
    """Compares a step's cost with few pillars, and with many: in an empty wing, or in the crowd."""
    few, among = (
        hall(options.people, DENSITY, options.dt, pillars)
        for pillars in (FEW_PILLARS, options.people // PEOPLE_FOR_A_PILLAR)
    )
    floor, wing = (each["geometry"]["walkable"] for each in (few, among))
    apart = few | {
        "geometry": {"walkable": shapely.union(floor, translate(wing, -wing.bounds[2]))},
        "crowds": [few["crowds"][0] | {"area": floor}],
    }
    row: Row = {"people": options.people}
    workloads = {}
    for name, document in {"few": few, "apart": apart, "among": among}.items():
        scene = build_scene(document)
        people, navigation = populate(scene, 0), Navigation(scene)
        workloads[name] = Workload(
            scene, people, find_groups(people, scene.grouping), navigation, None
        )
        row[f"segments_{name}"] = len(navigation.segments.length)
    seconds = in_turns([each.seconds for each in workloads.values()], 3 * options.repeats)
    cost = seconds / [[each.agent_steps] for each in workloads.values()]
    return row | {
        "ratio_apart": spread(cost[1] / cost[0]),
        "ratio_among": spread(cost[2] / cost[0]),
    }


def main() -> None:
    measures = {each.__name__: each for each in (recording, room, walls)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("-o", "--output", type=Path, help="where to write the JSON")
    parser.add_argument("--only", choices=measures, action="append")
    parser.add_argument("--people", type=int, default=50_000, help="for recording and walls")
    parser.add_argument("--dt", type=float, help="likewise; the model's by default")
    parser.add_argument("--scene", type=Path, help="record this scene to its end, not the hall")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()

    results: Row = {"version": 1, "machine": describe_machine()}
    print(hardware(results["machine"], "cpu"))
    for name in options.only or measures:
        with tempfile.TemporaryDirectory() as folder:
            results[name] = measures[name](options, Path(folder))
        print(name)
        for key, value in results[name].items():
            if isinstance(value, dict):
                value = "{median:.3g} ({low:.3g} to {high:.3g})".format(**value)
            print(f"    {key}: {value}", flush=True)
    if options.output:
        options.output.write_text(json.dumps(results, indent=2) + "\n")


if __name__ == "__main__":
    main()
