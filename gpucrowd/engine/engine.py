"""The run itself. The kernels decide everything, and the host reads only how far they are."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from gpucrowd.cuda.device import Device
from gpucrowd.engine import snapshot
from gpucrowd.engine.assembly import assemble, line_up
from gpucrowd.engine.backends import Stepper, make_stepper
from gpucrowd.engine.constants import CHANGED, LEFT, SLOTS, STALLED
from gpucrowd.engine.outcome import DensityMap, Frame, Outcome
from gpucrowd.engine.schedule import opening, orientation, turn_at
from gpucrowd.engine.state import World
from gpucrowd.grouping.groups import Groups
from gpucrowd.navigation import Navigation
from gpucrowd.people.population import Population
from gpucrowd.scene import Scene


class Engine:
    """The result depends on the number of steps taken, never on how they were asked for.

    The host looks only before a survey, so `done` turns true up to half a second late.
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
        self._scene, self._people, self._navigation = scene, people, navigation
        world = assemble(scene, people, groups, navigation, seed)
        self.schedule, self._fixed = world.schedule, world.people
        self._stepper: Stepper = make_stepper(world, device)
        self._status = world.progress.status.copy()  # as of the last look
        self._status[SLOTS] = world.sorting.slots[0]
        self._counted: tuple[int, int] | None = None
        self._stepper.launch(orientation(self.schedule, 0) + opening(world), 0, self._slots)
        self._look()

    @property
    def time(self) -> float:
        return self.steps * self.dt

    @property
    def evacuated(self) -> int:
        if self._counted is None or self._counted[0] != self.steps:
            self._counted = self.steps, int(self._stepper.read(self._world.progress.status)[LEFT])
        return self._counted[1]

    @property
    def done(self) -> bool:
        return bool(self._status[LEFT] == len(self._people) or self._status[STALLED])

    def advance(self, steps: int) -> None:
        """Take this many steps, or fewer if the run is done before."""
        last, survey = self.steps + steps, int(self.schedule.survey)
        while self.steps < last and not self.done:
            batch = min(last - self.steps, survey - self.steps % survey)
            self._stepper.advance(self.steps, batch, self._slots)
            self.steps += batch
            if self.steps % survey == 0:
                self._look()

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
            stalled=bool(self._status[STALLED]),
            exit=read(tally.exit),
            exit_time=read(tally.exit_time),
            entry_time=read(tally.entry_time),
            waiting_time=read(tally.waiting_time),
            separation=read(tally.separation),
            line_time=read(tally.line_time).reshape(len(self._scene.plan.lines), len(self._people)),
            density=DensityMap(
                float(grid.size),
                cells.floor.astype(np.int32),
                (grid.x0 + (cells.column + 0.5) * grid.size).astype(np.float32),
                (grid.y0 + (cells.row + 0.5) * grid.size).astype(np.float32),
                read(tally.peak)[cells.number],
                read(tally.congested_time)[cells.number],
            ),
            inside=self.frame(),
            passages=np.concatenate([read(self._world.gates.passed), read(tally.entered)]),
        )

    def save(self) -> dict[str, NDArray]:
        """All that `restore` needs, in an engine that was built alike, to give the same bits."""
        slots = int(self._stepper.read(self._world.sorting.slots)[0])
        return {
            "steps": np.array(self.steps, np.int64),
            "looked": self._status.copy(),
            "navigation": snapshot.fingerprint(self._navigation),
            **{
                name: self._stepper.read(array, slots if snapshot.is_by_slot(name) else None)
                for name, array in snapshot.changing(self._world).items()
            },
        }

    def restore(self, saved: dict[str, NDArray]) -> None:
        """Takes up what `save` gave, here or in an earlier release."""
        self.steps, self._counted = int(saved["steps"]), None
        self._status = saved["looked"].copy()
        oriented = np.array_equal(
            saved.get("navigation", ()), snapshot.fingerprint(self._navigation)
        )
        if not oriented:
            sources = line_up(self._scene, self._people, np.isfinite(saved["tally.entry_time"]))
            saved = snapshot.disoriented(saved, sources)
            saved["progress.status"][CHANGED] = self.steps
        arrays = snapshot.changing(self._world)
        for name, values in snapshot.completed(saved, self._fixed).items():
            if name in arrays:
                self._stepper.write(arrays[name], values)
        if not oriented:
            self._stepper.launch(orientation(self.schedule, self.steps), self.steps, self._slots)

    @property
    def _world(self) -> World:
        return self._stepper.worlds[turn_at(self.schedule, self.steps)]

    @property
    def _slots(self) -> int:
        """At most this many are in use, as people come only just before the host looks."""
        return int(self._status[SLOTS])

    def _look(self) -> None:
        self._status = self._stepper.read(self._world.progress.status)
        self._counted = self.steps, int(self._status[LEFT])
