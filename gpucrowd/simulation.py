"""From a scene to a result: place, group, step, record and resume."""

import contextlib
import dataclasses
import operator
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpucrowd.cuda.device import Device
from gpucrowd.cuda.probe import choose_device
from gpucrowd.engine import Engine
from gpucrowd.engine.cpu.compiling import compile_ahead, others_are_compiling
from gpucrowd.engine.outcome import Outcome
from gpucrowd.engine.schedule import step_at
from gpucrowd.errors import GpucrowdError, InputError
from gpucrowd.forecast import MOST_FORESEEN
from gpucrowd.grouping import find_groups
from gpucrowd.interrupts import deferred_interrupt
from gpucrowd.navigation import Navigation
from gpucrowd.people import note_empty_files
from gpucrowd.people.durations import note_quick_services
from gpucrowd.pockets import pockets_of
from gpucrowd.results.recording.checkpoint import read_checkpoint, remove_checkpoint
from gpucrowd.results.recording.files import PathLike, check_output, claimed, replacing
from gpucrowd.results.recording.reader import Run, open_run
from gpucrowd.results.recording.recorder import Recorder
from gpucrowd.results.recording.result import Result, Status
from gpucrowd.results.recording.setup import Setup, as_recorded, current_versions, parameters_of
from gpucrowd.results.recording.state import State, state_of
from gpucrowd.results.recording.tables import write_csv
from gpucrowd.scene import Scene
from gpucrowd.scene.scene import restore_scene
from gpucrowd.settings import with_settings
from gpucrowd.threads import in_threads
from gpucrowd.version import __version__

Progress = Callable[["Simulation"], object]

PROGRESS_SECONDS = 0.1  # of wall time between calls of `progress`, and checks for Ctrl-C

# The notice for a checkpoint from before people were counted at doors and stairs.
_UNCOUNTED = (
    "until {:,.1f} s an earlier release measured density in square cells, and counted nobody at "
    "doors and stairs; run the scene again for those figures and for the levels' clearing times"
)


class Simulation:
    """A scene's people, placed and grouped, at time 0.

    `site` is `Navigation(scene)`, for callers that run one scene many times.
    """

    def __init__(
        self,
        scene: Scene,
        *,
        backend: str | Device = "auto",
        seed: int | None = None,
        site: Navigation | None = None,
    ) -> None:
        device, why = choose_device(backend)
        if device is None:
            compile_ahead()
        jobs: list[Callable[[], Any]] = [partial(set_up, scene, seed, device)]
        jobs += [partial(Navigation, scene)] if site is None else []
        (scene, setup), *made = in_threads(operator.call, jobs)
        navigation = made[0] if made else site
        if device is None and backend == "auto":
            notices = (*setup.notices, f"running on the CPU: {why}")
            setup = dataclasses.replace(setup, notices=notices)
        self._start(scene, setup, device, navigation)

    def _start(
        self, scene: Scene, setup: Setup, device: Device | None, navigation: Navigation | None
    ) -> None:
        self.scene, self._setup, self._device = scene, setup, device
        self.backend, self.seed, self.notices = setup.backend, setup.seed, setup.notices
        self.placed, self.dt = len(setup.people), scene.simulation.dt
        self._navigation = Navigation(scene) if navigation is None else navigation
        if others_are_compiling() and self.placed <= MOST_FORESEEN:
            from gpucrowd.forecast.unused import find_unused

            # This compiles the forecast beside the kernels, and not on one core after the run.
            find_unused(self._navigation, setup.people)
        self._engine = Engine(
            scene, setup.people, setup.groups, setup.seed, device, self._navigation
        )

    @property
    def time(self) -> float:
        return self._engine.time

    @property
    def evacuated(self) -> int:
        return self._engine.evacuated

    @property
    def sheltered(self) -> int:
        return self._engine.sheltered

    @property
    def inside(self) -> int:
        return self.placed - self.evacuated - self.sheltered

    @property
    def done(self) -> bool:
        """Everyone is out or in a refuge, or nobody is getting anywhere."""
        return self._engine.done

    def step(self, n: int = 1) -> None:
        """Advance by `n` steps of `dt`, or until `done`."""
        if not isinstance(n, int | np.integer) or n < 0:
            raise InputError(f"the number of steps must be a whole number from 0 up, not {n!r}")
        self._advance(self._engine.steps + int(n), None, None)

    def state(self) -> State:
        return state_of(self._engine.frame(), self.time, self._setup)

    def result(self) -> Result:
        """The results so far."""
        return self._result("running")

    def run(
        self,
        output: PathLike | None = None,
        *,
        max_time: float | None = None,
        fps: float | None = None,
        progress: Progress | None = None,
    ) -> Result:
        """Run until `done` or `max_time`, recording to the file `output` if one is given.

        `progress(simulation)` is called about ten times a second. If it raises, or on Ctrl-C,
        the run stops where `resume` can take it up, and the exception is passed on.
        """
        scene = with_settings(self.scene, max_time=max_time, fps=fps)
        self._setup = dataclasses.replace(self._setup, parameters=parameters_of(scene))
        last = max(step_at(scene.simulation.max_time, self.dt), self._engine.steps)
        if output is None:
            self._advance(last, None, progress)
            return self._result("out of time")
        path = check_output(output, self.scene.files.values())
        with claimed(path):
            if self._engine.steps:  # a record begins at time 0, so the steps are taken again
                self._start(self.scene, self._setup, self._device, self._navigation)
            return self._record(path, last, progress, None)

    def _record(
        self, path: Path, last: int, progress: Progress | None, earlier: tuple[Run, int] | None
    ) -> Result:
        with contextlib.closing(Recorder(path, self._setup, self._engine, earlier)) as recorder:
            try:
                self._advance(last, recorder, progress)
                result = self._result("out of time")
                recorder.finish(result)
            except GpucrowdError as error:
                if not isinstance(error.__cause__, OSError):
                    raise
                raise GpucrowdError(
                    f"{error}. The frames recorded so far can be read. Make room, then go on with "
                    "--resume"
                ) from error.__cause__
        return result

    def _advance(self, last: int, recorder: Recorder | None, progress: Progress | None) -> None:
        """Step in batches, between which the run can be recorded, shown and stopped."""
        engine, due = self._engine, 0.0
        batch = 1 if self._device is None else last  # a GPU's engine limits its own batches
        with deferred_interrupt() as interrupt:
            while True:
                if engine.steps >= last:
                    engine.settle()
                if recorder:
                    recorder.observe()
                ended = engine.done or engine.steps >= last
                try:
                    if progress and (ended or (monotonic() >= due and not engine.busy)):
                        progress(self)
                        due = monotonic() + PROGRESS_SECONDS
                    if interrupt.is_set():
                        raise KeyboardInterrupt
                except BaseException:
                    if recorder:
                        recorder.finish(self._result("interrupted"))
                    raise
                if ended:
                    return
                target = min(last, engine.steps + batch, recorder.next_step if recorder else last)
                steps, began = int(target) - engine.steps, monotonic()
                engine.queue(steps)
                took = monotonic() - began
                if self._device:
                    continue
                if took > 2 * PROGRESS_SECONDS:
                    batch = max(batch // 2, 1)
                elif took < PROGRESS_SECONDS / 2 and steps == batch:
                    batch *= 2

    def _result(self, otherwise: Status) -> Result:
        return result_of(self._setup, self._engine.outcome(), otherwise)


def set_up(scene: Scene, seed: int | None, device: Device | None) -> tuple[Scene, Setup]:
    """The scene with this seed, and its people placed and grouped."""
    pockets = pockets_of(scene)
    scene = with_settings(scene, seed=seed)
    people = pockets.place_people(scene.simulation.seed)
    return scene, Setup(
        name=scene.name,
        label=scene.label,
        document=scene.document,
        files=scene.files,
        parameters=parameters_of(scene),
        plan=scene.plan,
        people=people,
        groups=find_groups(people, scene.grouping, device),
        seed=scene.simulation.seed,
        backend="cpu" if device is None else "cuda",
        notices=(
            *scene.notices,
            *note_empty_files(scene),
            *pockets.notices,
            *note_quick_services(scene),
        ),
        versions=current_versions() | ({} if device is None else {"gpu": device.name}),
    )


def result_of(setup: Setup, outcome: Outcome, otherwise: Status) -> Result:
    """`otherwise` is the status of a run that has neither finished nor stalled."""
    result = Result(setup, outcome, "stalled" if outcome.stalled else otherwise)
    return result if result.inside else dataclasses.replace(result, status="finished")


def resume(
    path: PathLike,
    scene: Scene | None = None,
    *,
    backend: str | Device = "auto",
    max_time: float | None = None,
    progress: Progress | None = None,
) -> Result:
    """Go on with a recorded run. It ends with the same numbers as if it had never stopped.

    `scene`, if given, must be the one that the run began with; its `max_time` may differ.
    """
    path = check_output(path)
    with claimed(path), open_run(path) as run:
        setup = run.setup
        if scene is None:
            scene = restore_scene(setup.document, setup.files, setup.label, setup.plan)
        _check_unchanged(scene, run)
        if run.status in ("finished", "stalled"):
            run.check_frames()
            remove_checkpoint(path)
            return run.result()

        device, _ = choose_device(setup.backend if backend == "auto" else backend)
        if (device is None) != (setup.backend == "cpu"):
            raise InputError(f"{path}: the run began on {setup.backend}, and must go on there")
        untouched = scene.document.get("simulation") == setup.document.get("simulation")
        if max_time is None and (run.status == "out of time" or not untouched):
            max_time = scene.simulation.max_time
        scene = with_settings(as_recorded(scene, setup), max_time=max_time)
        notices = tuple(dict.fromkeys([*setup.notices, *_changes_on_resuming(setup, device)]))
        setup = dataclasses.replace(setup, parameters=parameters_of(scene), notices=notices)

        simulation = Simulation.__new__(Simulation)  # with the recorded people and groups
        simulation._start(scene, setup, device, None)
        checkpoint = read_checkpoint(path, setup, simulation._engine.save())
        earlier = None
        if checkpoint and checkpoint.frames <= run.frame_count:
            simulation._engine.restore(checkpoint.engine)
            earlier = (run, checkpoint.frames)
            if "crossings.whole" not in checkpoint.engine:
                simulation.notices += (_UNCOUNTED.format(simulation.time),)
                simulation._setup = dataclasses.replace(setup, notices=simulation.notices)
        last = step_at(scene.simulation.max_time, simulation.dt)
        return simulation._record(path, last, progress, earlier)


def _changes_on_resuming(setup: Setup, device: Device | None) -> Iterator[str]:
    """A notice for each reason why the run may not end as it would have without the stop."""
    first = setup.versions
    if first["gpucrowd"] != __version__:
        yield f"begun by gpucrowd {first['gpucrowd']}, resumed by {__version__}"
    if device is not None and first.get("gpu", device.name) != device.name:
        yield (
            f"begun on {first['gpu']}, resumed on {device.name}: another model of card may round "
            "differently, so the bits may differ from those of a run that was never stopped"
        )


class GroupTable(NamedTuple):
    """Arrays of shape (n,), in person order."""

    id: NDArray[np.generic]
    group: NDArray[np.int32]  # whoever walks alone has their own
    medoid: NDArray[np.generic]  # the id of the cluster's medoid


def group(
    scene: Scene,
    output: PathLike | None = None,
    *,
    backend: str | Device = "auto",
    seed: int | None = None,
) -> GroupTable:
    """The groups that a run would have, also written to the CSV file `output` if one is given."""
    people = pockets_of(scene).place_people(with_settings(scene, seed=seed).simulation.seed)
    groups = find_groups(people, scene.grouping, choose_device(backend)[0])
    table = GroupTable(people.id, groups.group, people.id[groups.medoid])
    if output is not None:
        with replacing(output, scene.files.values()) as draft:
            write_csv(draft, [table._asdict()])
    return table


def _check_unchanged(scene: Scene, run: Run) -> None:
    def content(source: Scene | Setup) -> dict[str, Any]:
        settings = source.document.get("simulation", {}) | {"max_time": None}
        return source.document | source.files | {"simulation": settings, "name": None}

    now, then = content(scene), content(run.setup)
    changed = sorted(key for key in now.keys() | then.keys() if now.get(key) != then.get(key))
    if changed:
        raise InputError(
            f"{run.path}: {scene.label} has changed since the run began, in {', '.join(changed)}; "
            "restore it, or start again without --resume"
        )
