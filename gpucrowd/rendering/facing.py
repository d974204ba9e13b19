"""Which way people face while they stand still. A run does not record it, so this is a guess."""

from collections.abc import Sequence

import numpy as np
import shapely
from scipy.spatial import KDTree

from gpucrowd.people.population import Population
from gpucrowd.rendering.building import exit_line
from gpucrowd.rendering.storeys import is_raked
from gpucrowd.scene.plan import Door, Landing, Plan

_DOOR_QUEUE = 25.0  # m: whoever stands this near to a door with a service is taken to wait for it
_LIFT_QUEUE = 6.0  # the same for a lift's door
# Floors are set this far apart in the k-d tree, so that a search stays on one floor.
_FLOOR_SEPARATION = 1e4


class Facing:
    def __init__(self, plan: Plan, people: Population) -> None:
        self._response = people.response
        self._uphill = np.array([each.plane[1:] for each in plan.floors])
        self._raked = np.array([is_raked(each) for each in plan.floors])
        goals = [exit_line(each) or each.area for each in plan.exits]
        goals = goals or [each.area for each in plan.refuges]
        self._goals = shapely.get_coordinates(shapely.centroid(goals))
        self._queues = [
            _DoorIndex([each for each in plan.service_points if isinstance(each, kind)], reach)
            for kind, reach in ((Door, _DOOR_QUEUE), (Landing, _LIFT_QUEUE))
        ]
        self._stay_areas = [(each.floor, each.area) for each in plan.places]
        self._stay_areas += [(each.floor, each.area) for each in plan.refuges]
        self._out_of_cars = {
            plan.lifts[each.lift].floor: np.diff(each.line.coords, axis=0)[0, ::-1] * (-1, 1)
            for each in plan.landings
            if each.is_discharge
        }

    def at_rest(
        self, time: float, person: np.ndarray, floor: np.ndarray, xy: np.ndarray, exit: np.ndarray
    ) -> np.ndarray:
        """The unit vectors (m, 2) along which these people face.

        Riders face the car's door, and those on a raked tier face down it. Those in a queue face
        its head, and all others their exit.
        """
        goals = self._goals[exit.clip(0)]
        if (aimless := exit < 0).any():  # they have no goal, so they face the nearest
            goals[aimless] = self._goals[KDTree(self._goals).query(xy[aimless])[1]]
        raked = self._raked[floor]
        doors, lifts = self._queues
        for points, may_wait in ((doors, time < self._response[person]), (lifts, True)):
            rows, heads = points.near(floor, xy, may_wait & ~raked)
            queuing = ~self._is_staying(floor[rows], xy[rows])
            goals[rows[queuing]] = heads[queuing]
        way = goals - xy
        way[raked] = -self._uphill[floor[raked]]
        for car, outward in self._out_of_cars.items():
            way[floor == car] = outward
        return way / np.maximum(np.hypot(*way.T), 1e-9)[:, None]

    def _is_staying(self, floor: np.ndarray, xy: np.ndarray) -> np.ndarray:
        """Whether each person is in a place or a refuge, and so in no queue."""
        within = np.zeros(len(floor), bool)
        for number, area in self._stay_areas if len(floor) else ():
            within[floor == number] |= shapely.contains_xy(area, xy[floor == number])
        return within


class _DoorIndex:
    """Finds the nearest of some doors, by the distance to their middles."""

    def __init__(self, doors: Sequence[Door | Landing], reach: float) -> None:
        middles = [
            (*each.line.centroid.coords[0], _FLOOR_SEPARATION * each.floor) for each in doors
        ]
        self._tree, self._reach = KDTree(np.reshape(middles, (-1, 3))), reach

    def near(
        self, floor: np.ndarray, xy: np.ndarray, among: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The rows of `among` with a door in reach on their floor, and that door's position."""
        rows = np.flatnonzero(among & (self._tree.n > 0))
        places = np.column_stack([xy[rows], _FLOOR_SEPARATION * floor[rows]])
        distance, nearest = self._tree.query(places, distance_upper_bound=self._reach)
        found = np.isfinite(distance)
        return rows[found], self._tree.data[nearest[found], :2]
