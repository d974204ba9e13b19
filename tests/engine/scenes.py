"""Small scenes, and a record of every step of a run."""

from typing import NamedTuple

import numpy as np
import shapely

import gpucrowd


def plan(walkable, *exits, obstacles=(), **tables):
    """A scene's document. An exit is a shape, or a table."""
    exits = [each if isinstance(each, dict) else {"shape": each} for each in exits]
    geometry = {"walkable": walkable, "obstacles": list(obstacles)}
    return {"geometry": geometry, "exits": exits} | tables


def room(length, width, door=1.0, **tables):
    """A room with a door in the middle of its east wall, which takes the keys in `exit`."""
    exit = {"shape": [(length, (width - door) / 2), (length, (width + door) / 2)]}
    exit |= tables.pop("exit", {})
    return plan(shapely.box(0, 0, length, width), exit, **tables)


def corridor(length, width, west=None, east=None, **tables):
    """A corridor that is open at both ends. `west` and `east` hold more keys for those exits."""
    west = {"name": "west", "shape": [(0, 0), (0, width)]} | (west or {})
    east = {"name": "east", "shape": [(length, 0), (length, width)]} | (east or {})
    return plan(shapely.box(0, 0, length, width), west, east, **tables)


def at(*points, first_id=1, ties=(), **columns):
    """A crowd of people at these points. A column is one value, or one for each."""
    x, y = np.transpose(points)
    columns = {"id": first_id + np.arange(len(x)), "x": x, "y": y} | columns
    crowd = {"people": {key: np.broadcast_to(v, len(x)).tolist() for key, v in columns.items()}}
    if ties:
        columns = map(list, zip(*ties, strict=True))
        crowd["relations"] = dict(zip(("a", "b", "relation"), columns, strict=True))
    return crowd


def lattice(x, y):
    return [(a, b) for a in x for b in y]


def start(document, backend="cpu", seed=0):
    return gpucrowd.Simulation(gpucrowd.build_scene(document), backend=backend, seed=seed)


def run(document, backend="cpu", seed=0, max_time=300):
    return start(document, backend, seed).run(max_time=max_time)


class Track(NamedTuple):
    """Arrays of shape (moments, people), which are NaN or "" for those not on the plan."""

    time: np.ndarray  # (moments,)
    x: np.ndarray
    y: np.ndarray
    z: np.ndarray
    vx: np.ndarray
    vy: np.ndarray
    level: np.ndarray
    result: gpucrowd.Result

    @property
    def speed(self):
        return np.hypot(self.vx, self.vy)

    @property
    def present(self):
        return self.level != ""

    @property
    def set_off(self):
        """When each began their first step eastward."""
        return self.time[np.argmax(self.vx > 0.1, axis=0) - 1]

    def moment(self, time):
        return int(np.abs(self.time - time).argmin())

    def strides(self, where=True):
        """The line of each move from one moment to the next, for the moves marked in `where`."""
        moved = self.present[:-1] & self.present[1:] & where
        places = np.stack([self.x, self.y], axis=-1)
        return shapely.linestrings(np.stack([places[:-1][moved], places[1:][moved]], axis=1))


def follow(document, backend="cpu", seed=0, seconds=300, every=1):
    """Runs a scene for up to `seconds`, and returns its `Track` with a moment `every` few steps."""
    simulation = start(document, backend, seed)
    states = [simulation.state()]
    while not simulation.done and simulation.time < seconds - 1e-9:
        simulation.step(every)
        states.append(simulation.state())

    def column(name, absent=np.nan, kind=float):
        table = np.full((len(states), simulation.placed), absent, kind)
        for row, state in zip(table, states, strict=True):
            row[state.person] = getattr(state, name)
        return table

    numbers = [column(name) for name in ("x", "y", "z", "vx", "vy")]
    times = np.array([state.time for state in states])
    return Track(times, *numbers, column("level", "", object), simulation.result())


def within(area, shapes):
    """Whether the area covers all the shapes."""
    shapely.prepare(area)
    return shapely.covers(area, shapes).all()


def flow(times):
    """People a second, between the first and the last of these times."""
    times = times[np.isfinite(times)]
    return (len(times) - 1) / np.ptp(times)


def assert_same_results(one, other):
    assert one.summary() == other.summary()
    for key in ("exit", "exit_time", "entry_time", "waiting_time", "separation"):
        np.testing.assert_array_equal(getattr(one, key), getattr(other, key), key)
    np.testing.assert_equal(one.line_times, other.line_times)
    np.testing.assert_equal(vars(one.density), vars(other.density))
    np.testing.assert_equal(vars(one.remaining), vars(other.remaining))
