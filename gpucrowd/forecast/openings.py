"""The openings at which people queue, as a user would name them.

Navigation may divide one doorway or exit into several ways. Here those are merged again.
"""

from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.spatial import KDTree

from gpucrowd.navigation import Navigation
from gpucrowd.navigation.mesh import components
from gpucrowd.scene.marks import Mark
from gpucrowd.scene.messages import quoted
from gpucrowd.scene.plan import Plan

# The range of a doorway's width, in metres. A narrower gap lies between pieces of furniture, and a
# wider one is open floor.
NARROWEST, WIDEST = 0.6, 10.0
TOUCHING = 0.01  # m


class MergedOpenings(NamedTuple):
    """Arrays of shape (openings,), unless noted. Like a way, an opening has one direction."""

    of_way: NDArray[np.int64]  # (ways,)
    way: NDArray[np.int64]  # the first of its ways
    # The column of `Population.avoided` for its exit, its door or the flight that it leads onto.
    # An opening with none of those has -1.
    element: NDArray[np.int64]
    capacity: NDArray[np.float64]  # people/s
    x: NDArray[np.float64]
    y: NDArray[np.float64]
    width: NDArray[np.float64]
    is_doorway: NDArray[np.bool_]  # it has no name, but lies between walls like a door


def find_openings(navigation: Navigation) -> MergedOpenings:
    """Merge the ways that lie end to end, and those that share one exit's max_flow."""
    plan, ways, regions = navigation.plan, navigation.ways, navigation.regions
    gates = (*plan.exits, *plan.doors)
    limit = np.array([gate.max_flow for gate in gates] + [np.inf])[ways.gate]
    element = np.where((ways.gate < 0) & (ways.flight >= 0), len(gates) + ways.flight, ways.gate)
    floor = regions.floor[ways.region]
    middle = np.column_stack([ways.x, ways.y, 1e4 * floor])  # the third axis keeps floors apart
    near = KDTree(middle).query_ball_point(middle, 2 * ways.half + TOUCHING)
    a, b = np.arange(len(near)).repeat([*map(len, near)]), np.concatenate(near).astype(np.int64)
    apart, normal = middle[a] - middle[b], np.column_stack([ways.nx, ways.ny])
    touching = np.linalg.norm(apart, axis=1) < ways.half[a] + ways.half[b] + TOUCHING
    in_line = np.abs((apart[:, :2] * normal[a]).sum(axis=1)) < TOUCHING
    in_line &= (normal[a] * normal[b]).sum(axis=1) > 0.99
    joined = touching & (element[a] == element[b]) & (in_line | (ways.exit[a] >= 0))
    metered = np.flatnonzero((limit < np.inf) & (ways.exit >= 0))
    _, first, own = np.unique(ways.gate[metered], return_index=True, return_inverse=True)
    pairs = np.append(a[joined], metered), np.append(b[joined], metered[first][own])
    of_way = components(len(near), *pairs).astype(np.int64)

    way = np.unique(of_way, return_index=True)[1]
    width = np.bincount(of_way, 2 * ways.half).astype(float)
    x, y = (np.bincount(of_way, 2 * ways.half * each) / width for each in (ways.x, ways.y))
    here, beyond = ways.region[way], navigation.mesh.region[ways.beyond[way]]
    plain = (element[way] < 0) & (regions.floor[here] == regions.floor[beyond])
    plain &= regions.pace[here] == regions.pace[beyond]
    clear = ways.clear[way]
    is_doorway = plain & (clear >= NARROWEST) & (np.maximum(clear, width) <= WIDEST)
    capacity = np.minimum(np.bincount(of_way, ways.capacity), limit[way])
    return MergedOpenings(
        of_way, way, element[way].astype(np.int64), capacity, x, y, width, is_doorway
    )


def element_named(plan: Plan, element: int) -> str:
    """The words for an exit, a door or a flight, given its column in `Population.avoided`."""
    gates = (*plan.exits, *plan.doors)
    if element < len(gates):
        return (
            f"the {'exit' if element < len(plan.exits) else 'door'} {quoted(gates[element].name)}"
        )
    flight = plan.floors[element - len(gates)]
    kind = "lift" if flight.is_car else "escalator" if flight.belt else None
    return f"the {kind or ('stair' if flight.stepped else 'ramp')} {quoted(flight.name)}"


def opening_named(navigation: Navigation, openings: MergedOpenings, number: int) -> str:
    """The words for an opening: its name, its flight's name, or else its width and position."""
    plan, mark = navigation.plan, opening_marked(navigation, openings, number)
    if openings.element[number] >= 0:
        return element_named(plan, openings.element[number])
    if plan.floors[mark.floor].is_flight:
        return element_named(plan, len(plan.exits) + len(plan.doors) + mark.floor)
    return f"the {openings.width[number]:.2f} m opening at {plan.place(mark.floor, *mark.point)}"


def opening_marked(navigation: Navigation, openings: MergedOpenings, number: int) -> Mark:
    """The line that shows an opening in a picture."""
    ways, way = navigation.ways, openings.way[number]
    floor = int(navigation.regions.floor[ways.region[way]])
    point = float(openings.x[number]), float(openings.y[number])
    if ways.exit[way] >= 0:
        exit = navigation.plan.exits[ways.exit[way]]
        return Mark(floor, exit.openings | exit.lines, point)
    along = openings.width[number] / 2 * np.array([-ways.ny[way], ways.nx[way]])
    return Mark(floor, shapely.LineString([point - along, point + along]), point)
