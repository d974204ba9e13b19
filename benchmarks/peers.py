"""gpucrowd's step against JuPedSim's, on the same hall and people, in one run.

    python -m benchmarks.peers -o peers.json

Run it from the checkout, on an idle machine. It needs the extra `peers`.

All get the same plan, first positions, radii and free speeds. JuPedSim has one thread, float64, a
cut-off of 2.5 m and no groups; gpucrowd has float32, its model's `range`, and 60% in groups. The
hall has no pillars, which spares JuPedSim most of its routing. Nothing is recorded. The contenders
take turns, and each ratio is taken within a round.
"""

import argparse
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import jupedsim as jps
import numba
import numpy as np
import shapely

from gpucrowd.ensembles.bench.hall import build_hall
from gpucrowd.ensembles.bench.machine import describe_machine, hardware
from gpucrowd.ensembles.bench.stretch import Stretch
from gpucrowd.ensembles.bench.timing import spread, timed
from gpucrowd.grouping import find_groups
from gpucrowd.navigation import Navigation
from gpucrowd.people import Population, populate
from gpucrowd.scene import Scene
from gpucrowd.settings import with_settings

DENSITY, DT = 2.0, 0.01
PEER_STEPS = 5  # in a round
EXIT_DEPTH = 0.3  # m; JuPedSim's exits are areas
MODELS = {
    "JuPedSim, social force": (jps.SocialForceModel, jps.SocialForceModelAgentParameters),
    "JuPedSim, collision-free speed": (
        jps.CollisionFreeSpeedModel,
        jps.CollisionFreeSpeedModelAgentParameters,
    ),
}


class Contender(NamedTuple):
    dt: float
    threads: int
    run: Callable[[], tuple[float, int, float]]  # agent-steps, steps and seconds of one round


def jupedsim(scene: Scene, people: Population, model: type, agent: type) -> Contender:
    floor = scene.plan.floors[0].area
    _, south, east, north = floor.bounds
    simulation = jps.Simulation(model=model(), geometry=floor, dt=DT)
    stage = simulation.add_exit_stage(shapely.box(east - EXIT_DEPTH, south, east, north))
    route = {"journey_id": simulation.add_journey(jps.JourneyDescription([stage]))}
    route["stage_id"] = stage
    columns = (people.x, people.y, people.speed, people.radius)
    for x, y, speed, radius in zip(*(column.tolist() for column in columns), strict=True):
        simulation.add_agent(agent(position=(x, y), desired_speed=speed, radius=radius, **route))
    simulation.iterate(PEER_STEPS)

    def run() -> tuple[float, int, float]:
        inside = simulation.agent_count()
        return inside * PEER_STEPS, PEER_STEPS, timed(simulation.iterate, PEER_STEPS)[1]

    return Contender(DT, 1, run)


def ours(stretch: Stretch, threads: int) -> Contender:
    def run() -> tuple[float, int, float]:
        numba.set_num_threads(threads)
        return stretch.agent_steps, stretch.steps, stretch.seconds()

    return Contender(stretch.engine.dt, threads, run)


def contenders(count: int) -> dict[str, Contender]:
    scene = build_hall(count, DENSITY, pillars=0)
    people, navigation, cores = populate(scene, 0), Navigation(scene), numba.get_num_threads()
    groups = find_groups(people, scene.grouping)
    fine = Stretch(with_settings(scene, dt=DT), people, groups, navigation, None)
    return {name: jupedsim(scene, people, *model) for name, model in MODELS.items()} | {
        "gpucrowd, one thread": ours(fine, 1),
        "gpucrowd, all cores": ours(fine, cores),
        "gpucrowd, all cores, default dt": ours(
            Stretch(scene, people, groups, navigation, None), cores
        ),
    }


def race(field: dict[str, Contender], rounds: int) -> dict[str, Any]:
    """`times` is how much sooner a simulated second is done than by each peer."""
    taken = np.array([[each.run() for each in field.values()] for _ in range(rounds)])
    agent_steps, steps, seconds = (dict(zip(field, each, strict=True)) for each in taken.T)
    pace = {name: agent_steps[name] * field[name].dt / seconds[name] for name in field}
    return {
        name: {
            "dt": each.dt,
            "threads": each.threads,
            "agent_steps_per_second": spread(agent_steps[name] / seconds[name]),
            "simulated_seconds_per_second": spread(steps[name] * each.dt / seconds[name]),
            "times": {peer: spread(pace[name] / pace[peer]) for peer in MODELS if peer != name},
        }
        for name, each in field.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("-o", "--output", type=Path, help="where to write the JSON")
    parser.add_argument("--people", type=int, default=50_000)
    parser.add_argument("--repeats", type=int, default=7)
    options = parser.parse_args()

    machine = describe_machine()
    machine["versions"]["jupedsim"] = jps.__version__
    rows = race(contenders(options.people), options.repeats)
    print(f"{options.people:,} people at {DENSITY:g}/m² on {hardware(machine, 'cpu')}")
    for name, row in rows.items():
        rate = "{median:,.0f} ({low:,.0f} to {high:,.0f})".format(**row["agent_steps_per_second"])
        print(f"{name} (dt = {row['dt']:g} s): {rate} agent-steps/s")
        for peer, times in row["times"].items():
            print("    {median:,.1f} ({low:,.1f} to {high:,.1f}) times".format(**times), peer)
    if options.output:
        results = {"version": 1, "machine": machine, "people": options.people, "density": DENSITY}
        options.output.write_text(json.dumps(results | {"rows": rows}, indent=2) + "\n")


if __name__ == "__main__":
    main()
