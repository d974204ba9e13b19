"""The `Engine`, which runs one simulation.

The kernels decide everything, and the host only polls their status.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from gpucrowd.cuda.device import Device
from gpucrowd.engine import snapshot
from gpucrowd.engine.assembly import assemble, line_up
from gpucrowd.engine.backends import Stepper, make_stepper
from gpucrowd.engine.constants import CHANGED, LEFT, SHELTERED, SLOTS, STALLED
from gpucrowd.engine.outcome import Frame, Outcome
from gpucrowd.engine.readout import (
    Readout,
    close_gaps,
    frame_arrays,
    frame_of,
    outcome_arrays,
    outcome_of,
    plan_info_of,
)
from gpucrowd.engine.schedule import first_entry, route_launches, view_at
from gpucrowd.engine.state import World
from gpucrowd.grouping.groups import Groups
from gpucrowd.navigation import Navigation
from gpucrowd.people.population import Population
from gpucrowd.scene import Scene


class Engine:
    """One run on one back end.

    The result depends on the number of steps taken, never on how they were split among calls. A run
    ends only just before an update, so `done` turns true up to half a second late.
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
        self._slots = int(world.sorting.slots[0])  # an upper bound on the slots in use
        self._stepper.launch(route_launches(self.schedule, 0) + first_entry(world), 0, self._slots)
        self._poll()

    @property
    def time(self) -> float:
        return self.steps * self.dt

    @property
    def evacuated(self) -> int:
        if self._polled != self.steps:
            self._poll()
        return int(self._status[LEFT])

    @property
    def sheltered(self) -> int:
        if self._polled != self.steps:
            self._poll()
        return int(self._status[SHELTERED])

    @property
    def done(self) -> bool:
        safe = self._status[LEFT] + self._status[SHELTERED]
        ended = safe == len(self._people) or self._status[STALLED]
        return bool(ended) and self._polled % int(self.schedule.update) == 0

    @property
    def busy(self) -> bool:
        """Whether asking for any result would wait for a GPU."""
        return self._stepper.poll_steps > int(self.schedule.update) and self._polled != self.steps

    def advance(self, steps: int) -> None:
        """Takes this many steps, or fewer if the run is done before."""
        last = self.steps + steps
        while self.steps < last and not self.done:
            self.queue(last - self.steps)
        self.settle()

    def queue(self, steps: int) -> None:
        """Starts these steps, or only those up to the next poll, without waiting for a GPU.

        A GPU may end the run among them unnoticed. Until the next poll or `settle`, `steps` and
        `time` then say what was asked for, and `done` is false.
        """
        period, update = self._stepper.poll_steps, int(self.schedule.update)
        steps = min(steps, period - self.steps % period)
        self._stepper.advance(self.steps, steps, self._slots)
        updates = (self.steps % update + steps) // update
        self._slots += updates * int(self._world.sources.candidates)
        self.steps += steps
        if self.steps % period == 0:
            self._poll()

    def settle(self) -> None:
        """Makes `steps`, `time` and `done` exact."""
        update = int(self.schedule.update)
        if self.steps // update != self._polled // update:
            self._poll()

    def frame(self) -> Frame:
        self.settle()
        wait = self._stepper.read_later(frame_arrays(self._world, self._slots), self.steps)
        return frame_of(wait()[1], self._scene.plan.lifts, self.time)

    def frame_later(self) -> Callable[[], tuple[Frame, int] | None]:
        """Starts to copy the present frame, and returns a function that waits for it.

        Any thread may call that function while the engine goes on. It returns the frame and how
        many have left, or None if the run ended before this step.
        """
        w, steps = self._world, self.steps
        wait = self._stepper.read_later([w.progress.status, *frame_arrays(w, self._slots)], steps)

        def receive() -> tuple[Frame, int] | None:
            reached, (status, *arrays) = wait()
            if reached != steps:
                return None
            frame = frame_of(close_gaps(arrays), self._scene.plan.lifts, steps * self.dt)
            return frame, int(status[LEFT])

        return receive

    def outcome(self) -> Outcome:
        return self.outcome_later()()

    def outcome_later(self) -> Callable[[], Outcome]:
        """Starts to copy the outcome, and returns a function that waits for it in any thread."""
        self.settle()
        wait = self._stepper.read_later(outcome_arrays(self._world, self._slots), self.steps)
        return lambda: outcome_of(Readout(*wait()), self.dt, plan_info_of(self._navigation))

    def save(self) -> dict[str, NDArray]:
        """The arrays with which `restore` gives the same bits, in an engine built alike."""
        self.settle()
        slots = int(self._stepper.read(self._world.sorting.slots)[0])
        return {
            "steps": np.array(self.steps, np.int64),
            "navigation": snapshot.fingerprint(self._navigation),
            **{
                name: self._stepper.read(array, slots if snapshot.is_by_slot(name) else None)
                for name, array in snapshot.changing(self._world).items()
            },
        }

    def restore(self, saved: dict[str, NDArray]) -> None:
        """Goes on from what `save` returned, in this release or an earlier one."""
        self.steps, self._slots = int(saved["steps"]), int(saved["sorting.slots"][0])
        same_navigation = np.array_equal(
            saved.get("navigation", ()), snapshot.fingerprint(self._navigation)
        )
        if not same_navigation:
            sources = line_up(self._scene, self._people, np.isfinite(saved["tally.entry_time"]))
            saved = snapshot.without_routes(saved, sources)
            saved["progress.status"][CHANGED] = self.steps
        arrays, saved = (
            snapshot.changing(self._world),
            snapshot.with_older_measures(saved, self._navigation),
        )
        for name, values in snapshot.with_slot_defaults(saved, self._fixed).items():
            if name in arrays:
                self._stepper.write(arrays[name], values)
        launches = [] if same_navigation else route_launches(self.schedule, self.steps)
        self._stepper.launch(launches, self.steps, self._slots)
        self._poll()

    @property
    def _world(self) -> World:
        return self._stepper.worlds[view_at(self.schedule, self.steps)]

    def _poll(self) -> None:
        """Reads the run's status, and waits for the GPU if there is one."""
        wait = self._stepper.read_later([self._world.progress.status], self.steps)
        self.steps, (self._status,) = wait()
        self._polled, self._slots = self.steps, int(self._status[SLOTS])
