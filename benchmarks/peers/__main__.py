"""gpucrowd's step against JuPedSim's and LAMMPS's, on the same hall and people, in one run.

    python -m benchmarks.peers -o peers.json

Run it from the checkout, on an idle machine. It needs the extra `peers`.

All get the same plan, first positions and free speeds. gpucrowd has float32, its model's `range`,
and 60% in groups; jupedsim.py and lammps.py say what the peers do. The hall has no pillars, which
spares JuPedSim most of its routing. Nothing is recorded.

Each peer's settings are tried first, and it races with the fastest. The contenders take turns, and
each ratio is taken within a round.
"""

import argparse
import functools
import json
import tempfile
from pathlib import Path

import numba

from benchmarks.peers import jupedsim, lammps
from benchmarks.peers.race import DT, Contender, Settings, race, tune
from gpucrowd.ensembles.bench.hall import build_hall
from gpucrowd.ensembles.bench.machine import describe_machine, hardware
from gpucrowd.ensembles.bench.workload import Workload
from gpucrowd.grouping import find_groups
from gpucrowd.navigation import Navigation
from gpucrowd.people import Population, populate
from gpucrowd.scene import Scene
from gpucrowd.settings import with_settings

DENSITY = 2.0

Contenders = dict[str, Contender]


def peers(
    scene: Scene, people: Population, folder: Path
) -> tuple[Contenders, dict[str, list[Settings]]]:
    """Returns each peer with its fastest settings, and the trials that found those."""
    contenders, trials = {}, {}
    name, make = "JuPedSim, social force", functools.partial(jupedsim.contender, scene, people)
    contenders[name], trials[name] = tune(functools.partial(make, "social force"), jupedsim.CHOICES)
    best = contenders[name].settings
    other = make("collision-free speed", **best)._replace(settings=best)
    contenders["JuPedSim, collision-free speed"] = other

    lammps.write_people(scene, people, folder)
    name, make = "LAMMPS, one core", functools.partial(lammps.contender, scene, people, folder)
    contenders[name], trials[name] = tune(functools.partial(make, 1), lammps.CHOICES)
    kept = {key: (value,) for key, value in contenders[name].settings.items()}
    name, cores = "LAMMPS, all cores", numba.get_num_threads()
    contenders[name], trials[name] = tune(functools.partial(make, cores), kept | lammps.PARALLEL)
    return contenders, trials


def ours(scene: Scene, people: Population) -> Contenders:
    navigation, groups = Navigation(scene), find_groups(people, scene.grouping)
    fine, cores = with_settings(scene, dt=DT), numba.get_num_threads()

    def contender(scene: Scene, threads: int) -> Contender:
        numba.set_num_threads(threads)  # an engine keeps the number that it was made with
        workload = Workload(scene, people, groups, navigation, None)
        numba.set_num_threads(cores)

        def run() -> tuple[float, int, float]:
            numba.set_num_threads(threads)
            return workload.agent_steps, workload.steps, workload.seconds()

        return Contender(scene.simulation.dt, threads, run)

    return {
        "gpucrowd, one thread": contender(fine, 1),
        "gpucrowd, all cores": contender(fine, cores),
        "gpucrowd, all cores, default dt": contender(scene, cores),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("-o", "--output", type=Path, help="where to write the JSON")
    parser.add_argument("--people", type=int, default=50_000)
    parser.add_argument("--repeats", type=int, default=7)
    options = parser.parse_args()
    if options.people < 500 or options.repeats < 1:
        parser.error("--people must be at least 500, and --repeats at least 1")

    machine = describe_machine()
    machine["versions"] |= {"jupedsim": jupedsim.VERSION, "lammps": lammps.version()}
    print(f"{options.people:,} people at {DENSITY:g}/m² on {hardware(machine, 'cpu')}", flush=True)
    scene = build_hall(options.people, DENSITY, pillars=0)
    people = populate(scene, 0)
    with tempfile.TemporaryDirectory() as folder:
        others, trials = peers(scene, people, Path(folder))
        rows = race(others | ours(scene, people), list(others), options.repeats)
    for name, row in rows.items():
        rate = "{median:,.0f} ({low:,.0f} to {high:,.0f})".format(**row["agent_steps_per_second"])
        settings = {"dt": row["dt"]} | (row["settings"] or {})
        print(
            f"{name} ({', '.join(f'{k} = {v}' for k, v in settings.items())}): {rate} agent-steps/s"
        )
        for peer, times in row["times"].items() if name not in others else ():
            print("    {median:,.2f} ({low:,.2f} to {high:,.2f}) times".format(**times), peer)
    if options.output:
        results = {"version": 2, "machine": machine, "people": options.people, "density": DENSITY}
        results |= {"rows": rows, "trials": trials}
        options.output.write_text(json.dumps(results, indent=2) + "\n")


if __name__ == "__main__":
    main()
