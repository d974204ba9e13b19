"""Encodes consecutive frames as one block, which `viewer/frames.js` decodes without any other."""

from collections.abc import Sequence

import numpy as np

from gpucrowd.engine.outcome import Outcome
from gpucrowd.replay.packing import pack
from gpucrowd.results.recording.reader import Run

SPEED_STEP = 0.1  # m/s
_ROWS = 1_000_000  # about this many person-frames make a block; a seek decompresses one
_INTERVALS = (2, 60)  # the fewest and the most intervals between frames in a block
_LARGE_CROWD = 5000
_LONGEST_GUESS = 1.5  # s: the longest that someone who leaves is taken to walk straight on


def intervals_per_block(people: int) -> int:
    """The intervals between frames in a block. Its last frame is also the next block's first."""
    return int(np.clip(_ROWS // max(people, 1), *_INTERVALS))


def position_step(people: int) -> float:
    """The step in metres to which x and y are rounded. The error is at most 0.71 steps."""
    return 0.04 if people > _LARGE_CROWD else 0.01


def encode(run: Run, indices: Sequence[int], outcome: Outcome) -> bytes:
    """Pack the frames `indices` of a run, for the people who are in any of them.

    `x`, `y`, `floor` and `speed` are delta-coded: the first frame from one person to the next, and
    the others, as (people, frames − 1), from each frame to the next. `floor` and `exit` count from
    1, with 0 for someone who is off the plan or has no exit. `leaves` is the time at which a person
    leaves, and the frame after their last holds the position at which they do.
    """
    frames = [run.frame(index) for index in indices]
    times, step = np.array(indices) / run.fps, position_step(len(run.people))
    seen = np.zeros(len(run.people), bool)
    for frame in frames:
        seen[frame.person] = True
    person, column = np.flatnonzero(seen), np.cumsum(seen) - 1
    shape = (len(frames), len(person))
    floor, speed = np.zeros(shape, np.uint16), np.zeros(shape, np.uint8)
    place, leaves = np.zeros((2, *shape), np.int32), np.zeros(len(person), np.float32)
    for k, frame in enumerate(frames):
        here, xy = column[frame.person], np.array([frame.x, frame.y], np.float64)
        velocity = np.array([frame.vx, frame.vy])
        floor[k, here] = frame.floor + 1
        speed[k, here] = np.rint(np.hypot(*velocity) / SPEED_STEP).clip(0, 255)
        place[:, k, here] = np.rint(xy / step)
        if k + 1 < len(frames):
            place[:, k + 1] = place[:, k]
            going = np.flatnonzero(~np.isin(frame.person, frames[k + 1].person, kind="table"))
            # The exit times of a run that is going on are published later than its frames.
            when = np.fmin(outcome.exit_time[frame.person[going]], times[k + 1])
            walk = (when - times[k]) * (when - times[k] <= _LONGEST_GUESS)
            place[:, k + 1, here[going]] = np.rint(
                (xy[:, going] + walk * velocity[:, going]) / step
            )
            leaves[here[going]] = when
    info = {
        "times": times.tolist(),
        "out": run.evacuated[list(indices)].tolist(),
        "cars": [frame.cars.tolist() for frame in frames],
    }
    arrays = {"person": _delta_coded(person), "leaves": leaves}
    arrays["exit"] = (outcome.exit[person].clip(-1) + 1).astype(np.uint32)
    for name, values in (("x", place[0]), ("y", place[1]), ("floor", floor), ("speed", speed)):
        arrays |= {f"{name}First": _delta_coded(values[0]), name: _zigzag(_deltas(values).T)}
    return pack(info, arrays, noisy=True)


def _deltas(values: np.ndarray) -> np.ndarray:
    return np.diff(values.astype(np.int32), axis=0)


def _delta_coded(values: np.ndarray) -> np.ndarray:
    return _zigzag(_deltas(np.append(0, values)))


def _zigzag(values: np.ndarray) -> np.ndarray:
    """0, −1, 1, −2, ... become 0, 1, 2, 3, ..., so that a small change has only a low byte."""
    return ((values << 1) ^ (values >> 31)).view(np.uint32)
