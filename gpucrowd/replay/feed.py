"""The data that the viewer reads of a run, in a replay file or from the server."""

import base64
import math
from typing import Any

import numpy as np

from gpucrowd.errors import InputError
from gpucrowd.rendering.options import ViewOptions, parse_options
from gpucrowd.rendering.playback import Playback
from gpucrowd.replay import blocks
from gpucrowd.replay.scene import pack_scene
from gpucrowd.results.recording.reader import Run
from gpucrowd.results.recording.result import Result

_CURVE_POINTS = 600
_ENDINGS = {
    "running": "the run has got to",
    "out of time": "time ran out at",
    "stalled": "the run stalled at",
    "interrupted": "the run was interrupted at",
}


class Feed:
    """Gives the viewer a run's scene, its progress and its blocks. The run may still be going on.

    The blocks hold every `stride`-th frame from `first` on, and the frame `last`, which by default
    is the newest. `options` give the view that the viewer opens with.
    """

    def __init__(
        self,
        run: Run,
        options: ViewOptions | None = None,
        first: int = 0,
        last: int | None = None,
        stride: int = 1,
    ) -> None:
        self._playback, self._run, self._options = (
            Playback(run),
            run,
            options or parse_options(ViewOptions, {}),
        )
        self._first, self._last, self._stride = first, last, stride
        self._per_block = blocks.intervals_per_block(len(run.people))
        self._result = run.result()

    @property
    def block_count(self) -> int:
        return max(math.ceil(self._intervals / self._per_block), 1)

    def scene(self) -> dict[str, Any]:
        """What never changes, such as the building and the ids: scene.py's bytes, in base64."""
        return {"parcel": base64.b64encode(pack_scene(self._playback, self._options)).decode()}

    def progress(self) -> dict[str, Any]:
        """How far the run has got and its counts, fit for JSON. It first reads any new frames."""
        if self._run.status == "running":
            self._result = self._run.result()
        run, result = self._run, self._result
        marks = np.unique(np.linspace(self._first, self._newest, _CURVE_POINTS).round()).astype(int)
        refuge = result.outcome.events.refuge if result.outcome.events else np.empty(0)
        reached = np.flatnonzero(np.isfinite(result.shelter_time))
        return {
            "status": result.status,
            "outcome": outcome_in_words(result),
            "start": self._first / run.fps,
            "end": self._newest / run.fps,
            "interval": self._stride / run.fps,
            "perBlock": self._per_block,
            "blocks": self.block_count,
            "curve": np.column_stack([marks / run.fps, run.evacuated[marks]]).tolist(),
            "sheltered": [
                sorted(result.shelter_time[reached[refuge[reached] == number]].tolist())
                for number in range(len(run.plan.refuges))
            ],
        }

    def block(self, index: int) -> bytes:
        """One block of frames, as blocks.py encodes it. The last block grows with the run."""
        if index >= self.block_count - 1 and self._run.status == "running":
            self._result = self._run.result()
        if not 0 <= index < self.block_count:
            raise InputError(f"{self._run.path}: no block {index}; there are {self.block_count}")
        start = index * self._per_block
        kept = range(start, min(start + self._per_block, self._intervals) + 1)
        indices = [min(self._first + k * self._stride, self._newest) for k in kept]
        return blocks.encode(self._run, indices, self._result.outcome)

    @property
    def _newest(self) -> int:
        return self._run.frame_count - 1 if self._last is None else self._last

    @property
    def _intervals(self) -> int:
        return math.ceil((self._newest - self._first) / self._stride)


def outcome_in_words(result: Result) -> str:
    """The sentence at the head of a replay: the evacuation time, or why there is none."""
    if result.status != "finished" or result.evacuation_time is None:
        ending = _ENDINGS.get(result.status, "the run ended at")
        text = (
            f"No evacuation time: {ending} {result.time:,.1f} s, "
            f"with {result.placed - result.evacuated:,} of {result.placed:,} not yet out."
        )
        return f"{text} Of those, in refuges: {result.sheltered:,}." if result.sheltered else text
    if not result.placed:
        return "There is nobody in this scene."
    text = f"Evacuation time: {result.evacuation_time:,.1f} s"
    if result.time_from_alarm is not None:
        when = f"{result.time_from_alarm:,.1f} s after" if result.time_from_alarm else "before"
        text += f", which is {when} the alarm"
    if result.sheltered:
        return f"{text}. Out: {result.evacuated:,}. Still in refuges: {result.sheltered:,}."
    return f"{text}. Everyone got out."
