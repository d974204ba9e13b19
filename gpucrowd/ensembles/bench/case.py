"""One crowd on one back end, from its scene to its figures."""

import hashlib
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpucrowd.cuda.device import Device
from gpucrowd.ensembles.bench.hall import build_hall, density_in_middle
from gpucrowd.ensembles.bench.machine import peak_memory
from gpucrowd.ensembles.bench.phases import time_phases
from gpucrowd.ensembles.bench.timing import sample, spread, timed
from gpucrowd.ensembles.bench.workload import Workload
from gpucrowd.grouping import find_groups
from gpucrowd.navigation import Navigation
from gpucrowd.people import populate
from gpucrowd.simulation import Simulation

OpenDevice = Callable[[], Device]  # sent to a worker in place of a device, which cannot be sent

SMALL_CROWD = 200


class Case(NamedTuple):
    people: int
    density: float
    dt: float | None
    repeats: int


class Trace(NamedTuple):
    """What the back ends must agree on."""

    groups: str  # a hash of everyone's group number
    # (people, 2), when the timing begins; NaN for those who have left.
    position: NDArray[np.float32]


def load_kernels(open_device: OpenDevice | None) -> Device | None:
    """Compiles the kernels, or reads them from their cache, by running a small crowd."""
    device = open_device() if open_device else None
    Simulation(build_hall(SMALL_CROWD, 2), backend=device or "cpu").step()
    return device


def measure(case: Case, open_device: OpenDevice | None) -> tuple[dict[str, Any], Trace]:
    """Times one case. Call it in a fresh process, since it reports the process's peak memory."""
    device = load_kernels(open_device)
    free = device.free_memory() if device else 0
    scene, plan_seconds = timed(build_hall, case.people, case.density, case.dt)
    people, placing_seconds = timed(populate, scene, scene.simulation.seed)
    groups, first_grouping = timed(find_groups, people, scene.grouping, device)
    navigation, routes_seconds = timed(Navigation, scene)
    workload = Workload(scene, people, groups, navigation, device)
    seconds = np.array(sample(workload.seconds, case.repeats))
    memory = {"host": peak_memory(), "gpu": free - device.free_memory() if device else None}

    phases = time_phases(scene, people, groups, navigation, device, workload.start, case.repeats)
    regrouping = sample(lambda: timed(find_groups, people, scene.grouping, device)[1], 2)
    first, last = workload.first, workload.last
    figures = {
        "people": case.people,
        "density": case.density,
        "dt": scene.simulation.dt,
        "steps": workload.steps,
        "steps_between": workload.steps_between,
        "agent_steps_per_second": spread(workload.agent_steps / seconds),
        "simulated_seconds_per_second": spread(workload.steps * scene.simulation.dt / seconds),
        "seconds_per_step": spread(seconds / workload.steps),
        "phase_seconds": phases,
        "grouping_seconds": spread([first_grouping, *regrouping]),
        "setup_seconds": {
            "plan": plan_seconds,
            "placing": placing_seconds,
            "routes": routes_seconds,
            "engine": workload.engine_seconds,
        },
        "memory_bytes": memory,
        "crowd": {
            "wall_segments": len(navigation.segments.length),
            "in_groups": float(np.mean(np.bincount(groups.group)[groups.group] > 1)),
            "inside": len(last.x) / case.people,
            "density": density_in_middle(scene.plan, last),
            "speed": float(np.hypot(last.vx, last.vy).mean()),
        },
    }
    position = np.full((case.people, 2), np.nan, np.float32)
    position[first.person] = np.column_stack([first.x, first.y])
    return figures, Trace(hashlib.sha256(groups.group.data).hexdigest(), position)
