"""From which regions an exit can be reached at all, whatever the queues."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order

from gpucrowd.navigation.navigation import Navigation


def open_ways(navigation: Navigation, avoided: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The ways that are open at some time, to those who avoid these gates and floors."""
    plan, ways = navigation.plan, navigation.ways
    gates = (*plan.exits, *plan.doors)
    closed = np.array([gate.opens_after(0) == math.inf for gate in gates]) | avoided[: len(gates)]
    barred = (ways.flight >= 0) & avoided[len(gates) + ways.flight]
    return ~(barred | (ways.gate >= 0) & closed[ways.gate])


def leads_out(navigation: Navigation, usable: NDArray[np.bool_], exit: int) -> NDArray[np.bool_]:
    """For each region, whether the usable ways lead to this exit, or to any if it is negative."""
    ways, outside = navigation.ways, int(navigation.regions.total)
    usable = usable & ((ways.exit < 0) | (ways.exit == exit) | (exit < 0))
    beyond = np.where(ways.exit < 0, navigation.mesh.region[ways.beyond], outside)
    joints = np.ones(usable.sum()), (beyond[usable], ways.region[usable])
    reached = np.zeros(outside + 1, np.bool_)
    reached[breadth_first_order(csr_array(joints, (outside + 1,) * 2), outside)[0]] = True
    return reached[:outside]
