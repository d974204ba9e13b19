"""Everyone's position at one moment, with the user's ids, coordinates and level names."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpucrowd.engine.outcome import Frame
from gpucrowd.results.recording.setup import Setup
from gpucrowd.scene.plan import Plan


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
    level: NDArray[np.object_]  # the name of the level, flight or lift
    group: NDArray[np.int32]

    def __len__(self) -> int:
        return len(self.person)


def state_of(frame: Frame, time: float, setup: Setup) -> State:
    order = np.argsort(frame.person)
    person, floor = frame.person[order], frame.floor[order]
    x, y, vx, vy = (c[order].astype(np.float64) for c in (frame.x, frame.y, frame.vx, frame.vy))
    plan = setup.plan
    plane = np.array([each.plane for each in plan.floors])[floor]
    for lift, height in zip(plan.lifts, car_heights(frame, plan), strict=True):
        plane[floor == lift.floor] = height, 0, 0
    return State(
        time=time,
        person=person,
        id=setup.people.id[person],
        x=x + plan.origin[0],
        y=y + plan.origin[1],
        z=plane[:, 0] + plane[:, 1] * x + plane[:, 2] * y,
        vx=vx,
        vy=vy,
        level=np.array(floor_names(plan), object)[floor],
        group=setup.groups.group[person],
    )


def part_of(frame: Frame, keep: NDArray[np.bool_]) -> Frame:
    columns = {key: column[keep] for key, column in frame._asdict().items() if key != "cars"}
    return frame._replace(**columns)


def car_heights(frame: Frame, plan: Plan) -> NDArray[np.float32]:
    """The height of each lift's car. If the frame gives none, each is at its discharge level."""
    resting = [plan.floors[lift.floor].plane[0] for lift in plan.lifts]
    return np.array(frame.cars if len(frame.cars) else resting, np.float32)


def floor_names(plan: Plan) -> list[str]:
    """Each floor's name. A lift's car has the name of its lift."""
    lifts = {lift.floor: lift.name for lift in plan.lifts}
    return [lifts.get(number, floor.name) for number, floor in enumerate(plan.floors)]
