"""JuPedSim on the hall. It has one thread, float64, a cut-off of 2.5 m and no groups.

It keeps its agents in the order in which they were added, so that order decides how well its
neighbour search uses the processor's caches.
"""

import jupedsim as jps
import numpy as np
import shapely
from numpy.typing import NDArray

from benchmarks.peers.race import DT, Contender
from gpucrowd.ensembles.bench.timing import timed
from gpucrowd.people import Population
from gpucrowd.scene import Scene

VERSION = jps.__version__
STEPS = 4  # in a round
EXIT_DEPTH = 0.3  # m; its exits are areas
CELL = 2.2  # m, about its neighbour grid's
MODELS = {
    "social force": (jps.SocialForceModel, jps.SocialForceModelAgentParameters),
    "collision-free speed": (
        jps.CollisionFreeSpeedModel,
        jps.CollisionFreeSpeedModelAgentParameters,
    ),
}
CHOICES = {
    "order": ("Z curve", "strips across", "strips along", "as placed"),
    "goal": ("exit", "straight ahead"),  # a target for each agent spares it the exit's test
}


def contender(scene: Scene, people: Population, model: str, order: str, goal: str) -> Contender:
    floor, (forces, agent) = scene.plan.floors[0].area, MODELS[model]
    _, south, east, north = floor.bounds
    simulation = jps.Simulation(model=forces(), geometry=floor, dt=DT)
    if goal == "exit":
        stage = simulation.add_exit_stage(shapely.box(east - EXIT_DEPTH, south, east, north))
    else:
        stage = simulation.add_direct_steering_stage()
    route = {"journey_id": simulation.add_journey(jps.JourneyDescription([stage]))}
    route["stage_id"] = stage
    rows = np.column_stack([people.x, people.y, people.speed, people.radius])
    for x, y, speed, radius in rows[_ordered(people.x, people.y, order)].tolist():
        simulation.add_agent(agent(position=(x, y), desired_speed=speed, radius=radius, **route))
    if goal != "exit":
        for each in simulation.agents():
            each.target = (east - EXIT_DEPTH / 2, each.position[1])
    simulation.iterate(2)

    def run() -> tuple[float, int, float]:
        inside = simulation.agent_count()
        return inside * STEPS, STEPS, timed(simulation.iterate, STEPS)[1]

    return Contender(DT, 1, run)


def _ordered(x: NDArray, y: NDArray, order: str) -> NDArray:
    if order == "Z curve":
        column, row = (((each - each.min()) * 4 / CELL).astype(int) for each in (x, y))
        bits = (((column >> k & 1) | (row >> k & 1) << 1) << 2 * k for k in range(16))
        return np.argsort(sum(bits))
    keys = {"strips across": (y, x // CELL), "strips along": (x, y // CELL)}
    return np.arange(len(x)) if order == "as placed" else np.lexsort(keys[order])
