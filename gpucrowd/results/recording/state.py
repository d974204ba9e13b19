"""People at one moment, as the user knows them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpucrowd.engine.outcome import Frame
from gpucrowd.results.recording.setup import Setup


@dataclass(frozen=True, eq=False)
class State:
    """Everyone on the plan, in person order and the user's coordinates. Arrays of shape (m,)."""

    time: float
    person: NDArray[np.int32]  # an index into the per-person arrays of a Result
    id: NDArray[np.generic]
    x: NDArray[np.float64]
    y: NDArray[np.float64]
    z: NDArray[np.float64]
    vx: NDArray[np.float64]
    vy: NDArray[np.float64]
    level: NDArray[np.object_]  # the name of the level or flight
    group: NDArray[np.int32]

    def __len__(self) -> int:
        return len(self.person)


def state_of(frame: Frame, time: float, setup: Setup) -> State:
    order = np.argsort(frame.person)
    person, floor = frame.person[order], frame.floor[order]
    x, y, vx, vy = (c[order].astype(np.float64) for c in (frame.x, frame.y, frame.vx, frame.vy))
    plan = setup.plan
    plane = np.array([each.plane for each in plan.floors])[floor]
    return State(
        time=time,
        person=person,
        id=setup.people.id[person],
        x=x + plan.origin[0],
        y=y + plan.origin[1],
        z=plane[:, 0] + plane[:, 1] * x + plane[:, 2] * y,
        vx=vx,
        vy=vy,
        level=np.array([each.name for each in plan.floors], object)[floor],
        group=setup.groups.group[person],
    )
