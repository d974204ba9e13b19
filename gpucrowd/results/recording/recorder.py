"""When a run's frames are taken, its results published and its checkpoints written."""

import functools
import math
from collections.abc import Callable
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, NamedTuple

from gpucrowd.engine.outcome import Frame
from gpucrowd.engine.schedule import step_at
from gpucrowd.results.recording.background import Background
from gpucrowd.results.recording.checkpoint import Checkpoint, remove_checkpoint, write_checkpoint
from gpucrowd.results.recording.reader import Run
from gpucrowd.results.recording.result import Result
from gpucrowd.results.recording.setup import Setup
from gpucrowd.results.recording.writer import RunWriter

if TYPE_CHECKING:
    from gpucrowd.engine import Engine

# The wall time between writes of the results, and between checkpoints. An interval is stretched to
# COST_RATIO times the duration of the last write, so that each takes at most 2% of the run.
RESULTS_SECONDS = 2.0
CHECKPOINT_SECONDS = 30.0
COST_RATIO = 50

# Frames go to the writer's thread in batches, as waking it costs more than a small frame does.
# A batch is sent when it reaches one of these limits.
BATCH_ROWS, BATCH_FRAMES, BATCH_SECONDS = 1 << 14, 16, 0.05
BACKLOG_ROWS = 1 << 21  # the steps wait while about this many are still to be written
MOST_BATCHES = 32


class _PendingFrames(NamedTuple):
    """The state after a step, and the frames that fall within that step."""

    wait: Callable[[], tuple[Frame, int] | None]  # see Engine.frame_later
    ages: list[float]  # how long before the step's end each frame is


class Recorder:
    """Records a run. The caller stops the engine at `next_step` or earlier, and calls `observe`.

    Only the caller's thread touches the engine, and only the background thread the open file.
    An error in writing is raised by the next `observe`, or by `finish`.
    """

    def __init__(
        self, path: Path, setup: Setup, engine: "Engine", earlier: tuple[Run, int] | None
    ) -> None:
        self._path, self._setup, self._engine, self._fps = path, setup, engine, setup.fps
        self._writer = RunWriter(path, setup, engine.outcome(), earlier)
        if not earlier:
            remove_checkpoint(path)
        self._taken = self._writer.frames
        self._batch: list[_PendingFrames] = []
        rows = max(len(setup.people), 1)  # in a frame, at most
        self._batch_size = min(math.ceil(BATCH_ROWS / rows), BATCH_FRAMES)
        self._background = Background(min(max(BACKLOG_ROWS // rows, 2), MOST_BATCHES))
        self._batch_due = monotonic() + BATCH_SECONDS
        self._results_due = monotonic() + RESULTS_SECONDS
        self._checkpoint_due = monotonic() + CHECKPOINT_SECONDS

    @property
    def next_step(self) -> float:
        return step_at(self._taken / self._fps, self._engine.dt) if self._fps else math.inf

    def observe(self) -> None:
        engine = self._engine
        self._background.check()
        ages = []
        while self.next_step <= engine.steps:
            ago = engine.time - self._taken / self._fps
            ages.append(ago if ago > 1e-6 * engine.dt else 0.0)
            self._taken += 1
        if ages:
            self._batch.append(_PendingFrames(engine.frame_later(), ages))

        now = monotonic()
        if len(self._batch) >= self._batch_size or now >= self._batch_due:
            self._send_frames()
        if engine.busy:
            return
        if now >= self._results_due:
            self._update()
        if now >= self._checkpoint_due:
            self._checkpoint()

    def finish(self, result: Result) -> None:
        """Write the last frames and the results, and wait until they are in the file."""
        ended = result.status in ("finished", "stalled")
        if self._fps and result.status == "finished":
            self._send_frames()
            last = self._engine.frame()
            self._background.add(functools.partial(self._write_last_frame, last, result))
        if ended:
            self._publish()
        else:
            self._checkpoint()
        self._background.add(lambda: self._writer.update(result.outcome, result.status))
        self._background.wait()
        if ended:
            remove_checkpoint(self._path)

    def close(self) -> None:
        self._background.close()
        self._writer.close()

    def _send_frames(self) -> None:
        batch, self._batch = self._batch, []
        if batch:
            self._background.add(functools.partial(self._write_frames, batch))
        self._batch_due = monotonic() + BATCH_SECONDS

    def _write_frames(self, batch: list[_PendingFrames]) -> None:
        for wait, ages in batch:
            if seen := wait():
                for ago in ages:
                    self._writer.add(*seen, ago)

    def _write_last_frame(self, last: Frame, result: Result) -> None:
        """The record of a finished run ends with nobody on the plan but those in refuges."""
        shown_until = (self._writer.frames - 1) / self._fps
        if self._writer.evacuated < result.evacuated or (result.shelter_time > shown_until).any():
            self._writer.add(last, result.evacuated)

    def _publish(self) -> None:
        self._send_frames()
        self._background.add(self._writer.publish)

    def _update(self) -> None:
        self._publish()
        began, outcome = monotonic(), self._engine.outcome_later()
        reading, self._results_due = monotonic() - began, math.inf

        def write() -> None:
            began = monotonic()
            self._writer.update(outcome())
            self._results_due = _next_time(began - reading, RESULTS_SECONDS)

        self._background.add(write)

    def _checkpoint(self) -> None:
        self._publish()
        began, checkpoint = monotonic(), Checkpoint(self._taken, self._engine.save())
        reading, self._checkpoint_due = monotonic() - began, math.inf

        def write() -> None:
            began = monotonic()
            write_checkpoint(self._path, self._setup, checkpoint)
            self._checkpoint_due = _next_time(began - reading, CHECKPOINT_SECONDS)

        self._background.add(write)


def _next_time(began: float, period: float) -> float:
    """When a periodic write that has just ended is due again."""
    return began + max(period, COST_RATIO * (monotonic() - began))
