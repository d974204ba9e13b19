"""The run itself: the kernels step, and between their batches the host decides."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpucrowd.cuda.device import Device
from gpucrowd.engine.assembly import assemble, find_rhythm, step_at
from gpucrowd.engine.backends import Stepper, make_stepper
from gpucrowd.engine.choice import ExitChoice, way_to
from gpucrowd.engine.entry import find_room, refuse_trapped, starting_points
from gpucrowd.engine.outcome import DensityMap, Frame, Outcome
from gpucrowd.engine.stall import StallWatch
from gpucrowd.engine.state import Body, Motion, World
from gpucrowd.grouping.groups import Groups
from gpucrowd.navigation import Navigation
from gpucrowd.people.population import Population
from gpucrowd.scene import Scene

REVIEW_EVERY = 4  # surveys between reviews of the exits, and between looks for a stall

# What a checkpoint holds of the world, besides the slots. The rest is rebuilt or scratch.
_CHANGING = {
    "gates": ("credit", "passed", "charged"),
    "tally": (
        *("exit_time", "line_time", "waiting_time", "separation"),
        *("density", "peak", "congested_time"),
    ),
    "sorting": ("slots", "start"),
}


class Engine:
    """The result depends on the number of steps taken, never on how they were asked for.

    The host decides only before a survey, so `done` turns true up to half a second late.
    """

    def __init__(
        self,
        scene: Scene,
        people: Population,
        groups: Groups,
        seed: int,
        device: Device | None,
        navigation: Navigation,
    ) -> None:
        self.dt, self.steps = scene.simulation.dt, 0
        self._people, self._seed, self._navigation, self._plan = (
            people,
            seed,
            navigation,
            scene.plan,
        )
        self._x, self._y = starting_points(people, navigation)
        self._choice = ExitChoice(scene.plan, people, groups.group)
        self._shut, self._routes = navigation.shut_doors(0), navigation.routes(0)
        self._choose_first_exits(scene)

        latest = np.zeros(len(self._choice.switched), np.float32)  # a group sets off together
        np.maximum.at(latest, groups.group, np.maximum(people.delay, people.arrival))
        self._delay = latest[groups.group]
        self._watch = StallWatch(scene, self._delay)
        self._entry_time = np.full(len(people), np.nan, np.float32)
        self._to_come = np.argsort(people.arrival, kind="stable")
        gates = (*scene.plan.exits, *scene.plan.doors)
        self._changes = {t for gate in gates for t in (gate.opens_at, gate.closes_at) if t > 0}
        self._metered = any(np.isfinite(gate.max_flow) for gate in gates)

        self._rhythm = find_rhythm(scene, people)
        world = assemble(scene, people, groups, navigation, self._rhythm)
        self._stepper: Stepper = make_stepper(world, self._rhythm, device)
        self._slots = self._left = 0  # as of the last decision
        self._counted: tuple[int, int] | None = None
        self._enter(np.flatnonzero(people.arrival < 0))
        self._decide()

    @property
    def time(self) -> float:
        return self.steps * self.dt

    @property
    def evacuated(self) -> int:
        if self._counted is None or self._counted[0] != self.steps:
            passed = self._stepper.read(self._world.gates.passed, len(self._plan.exits))
            self._counted = self.steps, int(passed.sum())
        return self._counted[1]

    @property
    def done(self) -> bool:
        return self._left == len(self._people) or self._stalled

    def advance(self, steps: int) -> None:
        """Take this many steps, or fewer if the run is done before."""
        last, survey = self.steps + steps, self._rhythm.survey
        while self.steps < last and not self.done:
            batch = min(last - self.steps, survey - self.steps % survey)
            self._stepper.advance(self.steps, batch, self._slots)
            self.steps += batch
            if self.steps % survey == 0:
                self._decide()

    def frame(self) -> Frame:
        return self.frame_later()()

    def frame_later(self) -> Callable[[], Frame]:
        """Copies the present state while the engine goes on."""
        w, read = self._world, self._stepper.read_later
        sources = (w.body.beyond, w.body.person, w.now.x, w.now.y, w.now.vx, w.now.vy, w.body.floor)
        count, copies = read(w.sorting.slots, 1), [read(each, self._slots) for each in sources]

        def wait() -> Frame:
            slots = count.wait()[0]
            beyond, *columns = (copy.wait()[:slots] for copy in copies)
            inside = beyond == 0
            return Frame._make(columns if inside.all() else (each[inside] for each in columns))

        return wait

    def outcome(self) -> Outcome:
        tally, read = self._world.tally, self._stepper.read
        grid, cells = self._navigation.grid, self._navigation.cells
        return Outcome(
            time=self.time,
            stalled=self._stalled,
            exit=self._choice.target.copy(),
            exit_time=read(tally.exit_time),
            entry_time=self._entry_time.copy(),
            waiting_time=read(tally.waiting_time),
            separation=read(tally.separation),
            line_time=read(tally.line_time).reshape(len(self._plan.lines), len(self._people)),
            density=DensityMap(
                float(grid.size),
                cells.floor.astype(np.int32),
                (grid.x0 + (cells.column + 0.5) * grid.size).astype(np.float32),
                (grid.y0 + (cells.row + 0.5) * grid.size).astype(np.float32),
                read(tally.peak)[cells.number],
                read(tally.congested_time)[cells.number],
            ),
            inside=self.frame(),
        )

    def save(self) -> dict[str, NDArray]:
        """All that `restore` needs, in an engine that was built alike, to give the same bits."""
        slots = int(self._stepper.read(self._world.sorting.slots)[0])
        return {
            "progress": np.array([self.steps, self._slots, self._left, self._stalled]),
            **{name: array.copy() for name, array in self._on_host().items()},
            **{
                name: self._stepper.read(array, slots if name.startswith(("now", "body")) else None)
                for name, array in self._in_world().items()
            },
        }

    def restore(self, state: dict[str, NDArray]) -> None:
        self.steps, self._slots, self._left, stalled = state["progress"].tolist()
        self._stalled, self._counted = bool(stalled), None
        for name, array in self._on_host().items():
            array[:] = state[name]
        for name, array in self._in_world().items():
            self._stepper.write(array, state[name])
        self._to_come = self._to_come[np.isnan(self._entry_time[self._to_come])]
        self._reroute(self._passed_changes(self.steps - self.steps % self._rhythm.survey))

    @property
    def _world(self) -> World:
        return self._stepper.worlds[self._rhythm.turn(self.steps)]

    def _on_host(self) -> dict[str, NDArray]:
        return {
            "target": self._choice.target,
            "switched": self._choice.switched,
            "best": self._watch.best,
            "last_progress": self._watch.last_progress,
            "entry_time": self._entry_time,
        }

    def _in_world(self) -> dict[str, Any]:
        parts = _CHANGING | {"now": Motion._fields, "body": Body._fields}
        return {
            f"{part}.{name}": getattr(getattr(self._world, part), name)
            for part, names in parts.items()
            for name in names
        }

    def _choose_first_exits(self, scene: Scene) -> None:
        people, choice, distance = self._people, self._choice, self._routes.distance
        nodes = self._navigation.nodes_of(people.floor, self._x, self._y)
        choice.choose(0, np.arange(len(people)), nodes, distance)
        astray = (choice.assigned >= 0) & np.isinf(way_to(distance, choice.assigned, nodes))
        refuse_trapped(scene, people, np.flatnonzero((choice.target < 0) | astray), choice.assigned)

    def _decide(self) -> None:
        self._slots = int(self._stepper.read(self._world.sorting.slots)[0])
        if self.evacuated > self._left:
            self._left = self.evacuated
            self._watch.note_progress(self.time)
        if changed_at := self._passed_changes(self.steps):
            self._reroute(changed_at)
            self._choose_again(max(self.time, changed_at))
        if self.steps and self.steps // self._rhythm.survey % REVIEW_EVERY == 0:
            self._review()
        due = self._to_come[self._people.arrival[self._to_come] <= self.time + 1e-6]
        if len(due):
            self._enter(find_room(self._people, due, self._x, self._y, self.frame()))
        self._stalled = self._left < len(self._people) and self._watch.stalled(self.time)

    def _passed_changes(self, step: int) -> float:
        """The last of the gates' times that have come by this step and are new; 0 if none is."""
        come = {time for time in self._changes if step_at(time, self.dt) <= step}
        self._changes -= come
        return max(come, default=0)

    def _reroute(self, time: float) -> None:
        if (shut := self._navigation.shut_doors(time)) != self._shut:
            self._shut, self._routes = shut, self._navigation.routes(time)
            self._stepper.write(self._world.terrain.direction, self._routes.direction.ravel())

    def _choose_again(self, time: float) -> None:
        inside, coming = self.frame(), self._to_come
        persons = np.concatenate([inside.person, coming])
        nodes = self._navigation.nodes_of(
            np.concatenate([inside.floor, self._people.floor[coming]]),
            np.concatenate([inside.x, self._x[coming]]),
            np.concatenate([inside.y, self._y[coming]]),
        )
        self._choice.choose(time, persons, nodes, self._routes.distance)
        self._watch.forget(persons)
        self._send_targets()

    def _review(self) -> None:
        if self._metered and (self._stepper.read(self._world.gates.credit) <= 0).any():
            self._watch.note_progress(self.time)  # a gate is held, and will let more through
        quiet = self._watch.quiet_for(self.time) > 0
        if not (quiet or self._choice.reviews):
            return
        inside, choice, distance = self.frame(), self._choice, self._routes.distance
        persons, nodes = inside.person, self._navigation.nodes_of(inside.floor, inside.x, inside.y)
        before = choice.target[persons]
        self._watch.note_distances(self.time, persons, way_to(distance, before, nodes))
        if choice.reviews:
            random = np.random.default_rng([self._seed, self.steps])
            progress = self._progress(inside, nodes)
            choice.review(self.time, persons, nodes, progress, self._routes, random)
            self._watch.forget(persons[choice.target[persons] != before])
            self._send_targets()

    def _progress(self, inside: Frame, nodes: NDArray) -> NDArray:
        """How fast each one's way to their exit shrinks; NaN until they are under way."""
        ex, ey = self._routes.direction[self._choice.target[inside.person], nodes].T / 127
        grid = self._navigation.grid
        dearness = self._navigation.network.cost[nodes] * grid.side * grid.per_metre
        set_off = np.maximum(self._delay, self._entry_time)[inside.person]
        progress = (inside.vx * ex + inside.vy * ey) * dearness
        return np.where(self.time > set_off + 1, progress, np.nan)

    def _send_targets(self) -> None:
        body = self._world.body
        persons = self._stepper.read(body.person, self._slots)
        self._stepper.write(body.target, self._choice.target[persons])

    def _enter(self, persons: NDArray) -> None:
        """Appends slots, which the sort before the next step puts in their place."""
        w, people, first = self._world, self._people, self._slots
        still = np.zeros(len(persons), np.float32)
        motion = Motion(self._x[persons], self._y[persons], *[still] * 5)
        body = Body(
            person=persons,
            floor=people.floor[persons],
            target=self._choice.target[persons],
            focus=np.arange(first, first + len(persons), dtype=np.int32),
            radius=people.radius[persons],
            speed=people.speed[persons],
            delay=self._delay[persons],
            beyond=still,
            pull=still,
            comfort=still,
        )
        for array, values in zip((*w.now, *w.body), (*motion, *body), strict=True):
            self._stepper.write(array, values.astype(array.dtype), first)
        self._slots += len(persons)
        self._stepper.write(w.sorting.slots, np.array([self._slots], np.int32))
        self._entry_time[persons] = self.time
        self._to_come = self._to_come[np.isnan(self._entry_time[self._to_come])]
