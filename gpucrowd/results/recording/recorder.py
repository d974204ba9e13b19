"""When a run's frames are taken, its results published and its checkpoints written."""

import math
from collections.abc import Callable
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING

from gpucrowd.engine.outcome import Frame
from gpucrowd.engine.schedule import step_at
from gpucrowd.results.recording.checkpoint import Checkpoint, remove_checkpoint, write_checkpoint
from gpucrowd.results.recording.reader import Run
from gpucrowd.results.recording.result import Result
from gpucrowd.results.recording.setup import Setup
from gpucrowd.results.recording.writer import RunWriter

if TYPE_CHECKING:
    from gpucrowd.engine import Engine

# Wall time between the chores. They wait longer where they would take over 1/50 of the run.
RESULTS_SECONDS = 2.0
CHECKPOINT_SECONDS = 30.0
PATIENCE = 50


class Recorder:
    """Its caller stops the engine at `next_step`, or earlier, and then calls `observe`."""

    def __init__(
        self, path: Path, setup: Setup, engine: "Engine", earlier: tuple[Run, int] | None
    ) -> None:
        self._path, self._setup, self._engine, self._fps = path, setup, engine, setup.fps
        self._writer = RunWriter(path, setup, engine.outcome(), earlier)
        if not earlier:
            remove_checkpoint(path)
        self._taken = self._writer.frames
        self._on_its_way: tuple[Callable[[], Frame], int, list[float]] | None = None
        self._results_due = monotonic() + RESULTS_SECONDS
        self._checkpoint_due = monotonic() + CHECKPOINT_SECONDS

    @property
    def next_step(self) -> float:
        return step_at(self._taken / self._fps, self._engine.dt) if self._fps else math.inf

    def observe(self) -> None:
        engine = self._engine
        self._receive()
        agos = []
        while self.next_step <= engine.steps:
            ago = engine.time - self._taken / self._fps
            agos.append(ago if ago > 1e-6 * engine.dt else 0.0)
            self._taken += 1
        if agos:  # on a GPU the frame is copied while the next steps run
            self._on_its_way = (engine.frame_later(), engine.evacuated, agos)

        now = monotonic()
        if now >= self._results_due:
            self._publish()
            self._writer.update(engine.outcome())
            self._results_due = now + max(RESULTS_SECONDS, PATIENCE * (monotonic() - now))
        if now >= self._checkpoint_due:
            self._checkpoint()
            self._checkpoint_due = now + max(CHECKPOINT_SECONDS, PATIENCE * (monotonic() - now))

    def finish(self, result: Result) -> None:
        self._receive()
        everyone = len(self._setup.people)
        if self._fps and result.status == "finished" and self._writer.evacuated < everyone:
            self._writer.add(self._engine.frame(), everyone)  # the empty plan ends the record
        if result.status in ("finished", "stalled"):
            self._publish()
            self._writer.update(result.outcome, result.status)
            remove_checkpoint(self._path)
        else:
            self._checkpoint()
            self._writer.update(result.outcome, result.status)

    def close(self) -> None:
        self._writer.close()

    def _receive(self) -> None:
        if self._on_its_way:
            (wait, evacuated, agos), self._on_its_way = self._on_its_way, None
            frame = wait()
            for ago in agos:
                self._writer.add(frame, evacuated, ago)

    def _publish(self) -> None:
        self._receive()
        self._writer.publish()

    def _checkpoint(self) -> None:
        self._publish()
        write_checkpoint(self._path, self._setup, Checkpoint(self._taken, self._engine.save()))
