"""A stretch of frames as one block, which `viewer/frames.js` reads without any other block."""

from collections.abc import Sequence

import numpy as np

from gpucrowd.engine.outcome import Outcome
from gpucrowd.replay.parcel import pack
from gpucrowd.results.recording.reader import Run

SPEED_STEP = 0.1  # m/s
_ROWS = 1_000_000  # in a block, about: a seek inflates that many
_INTERVALS = (2, 60)  # the least and the most in a block
_LARGE_CROWD = 5000
_LONGEST_GUESS = 1.5  # s for which someone who leaves is taken to walk straight on


def intervals_per_block(people: int) -> int:
    """A block has one frame more than this, as its last frame is also the next block's first."""
    return int(np.clip(_ROWS // max(people, 1), *_INTERVALS))


def position_step(people: int) -> float:
    """Positions are rounded to this, which moves nobody by over 0.71 times as much in plan."""
    return 0.04 if people > _LARGE_CROWD else 0.01


def encode(run: Run, indices: Sequence[int], outcome: Outcome) -> bytes:
    """Arrays of shape (people, frames), for those who are in any of these frames of the run.

    `floor` is 0 for someone who is not on the plan, and else one more than their floor. In the
    frame after their last, the position is where they leave, at `leaves`. `exit` is one more than
    the exit that they took or are heading for.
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
    facts = {
        "times": times.tolist(),
        "out": run.evacuated[list(indices)].tolist(),
        "cars": [frame.cars.tolist() for frame in frames],
    }
    arrays = {"person": _changes(person), "leaves": leaves}
    arrays["exit"] = (outcome.exit[person].clip(-1) + 1).astype(np.uint32)
    for name, values in (("x", place[0]), ("y", place[1]), ("floor", floor), ("speed", speed)):
        arrays |= {f"{name}First": _changes(values[0]), name: _zigzag(_steps(values).T)}
    return pack(facts, arrays, noisy=True)


def _steps(values: np.ndarray) -> np.ndarray:
    return np.diff(values.astype(np.int32), axis=0)


def _changes(values: np.ndarray) -> np.ndarray:
    return _zigzag(_steps(np.append(0, values)))


def _zigzag(values: np.ndarray) -> np.ndarray:
    """0, −1, 1, −2, ... become 0, 1, 2, 3, ..., so that a small change has only a low byte."""
    return ((values << 1) ^ (values >> 31)).view(np.uint32)
