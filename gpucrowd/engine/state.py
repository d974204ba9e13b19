"""All that the kernels read and write. Both back ends see each record as a C struct.

People on the plan stand in *slots*, sorted by cell. A *person* is an index into the Population.
"""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpucrowd.model import Model
from gpucrowd.navigation.records import Grid, Segments, Terrain

BINS = 4  # a cell is sorted in this many strips along x, which shortens the rows to search
PADDING = 16  # spare slots, so that a vector can be loaded from the last one
RUN_OUT = 0.9  # whoever has left walks on this far, in the way of those behind but not counted
DENSITY_TIME = 2.0  # the density of a cell is smoothed over this time
WAITING_SPEED = 0.3  # slower than this, and than half one's free speed, is waiting
CONGESTED_DENSITY = 4.0  # people/m²

if TYPE_CHECKING:
    Parameters = Any
else:
    Parameters = NamedTuple(
        "Parameters",
        [(name, np.float32) for name in ("dt", *Model.model_fields) if name != "preset"],
    )


class Motion(NamedTuple):
    """What neighbours see change. A step reads one copy and writes the other."""

    x: NDArray[np.float32]
    y: NDArray[np.float32]
    vx: NDArray[np.float32]
    vy: NDArray[np.float32]
    ex: NDArray[np.float32]  # the route's direction; zero before setting off
    ey: NDArray[np.float32]
    impatience: NDArray[np.float32]  # from 0 to 1


class Body(NamedTuple):
    """The rest of a slot. A sort reads one copy and writes the other."""

    person: NDArray[np.int32]
    floor: NDArray[np.int32]
    target: NDArray[np.int32]  # an exit
    focus: NDArray[np.int32]  # the slot of the companion to heed; one's own if there is none
    radius: NDArray[np.float32]
    speed: NDArray[np.float32]
    delay: NDArray[np.float32]
    beyond: NDArray[np.float32]  # the distance walked since leaving; 0 while inside
    pull: NDArray[np.float32]  # λ to the group's centre; 0 for the centre itself
    comfort: NDArray[np.float32]  # no pull within this distance


class Sorting(NamedTuple):
    bins: np.int32
    slots: NDArray[np.int32]  # (1,): how many are in use
    start: NDArray[np.int32]  # (bins + 2,): the first slot of each bin. Bin `bins` is the leavers'
    key: NDArray[np.int32]  # by old slot: its bin
    origin: NDArray[np.int32]  # by new slot: the old one
    place: NDArray[np.int32]  # by old slot: the new one


class Gates(NamedTuple):
    """The exits, then the doors."""

    gates: np.int32
    opens: NDArray[np.int32]  # a step, with the meaning of Gate.opens_at
    closes: NDArray[np.int32]
    allowance: NDArray[np.float32]  # people for each sort; 0: no limit
    credit: NDArray[np.float32]  # how many more people the gate's max_flow allows; may be in debt
    passed: NDArray[np.int32]
    charged: NDArray[np.int32]  # how many of those the credit has paid for


class Company(NamedTuple):
    """The groups of two or more, and what is kept by person."""

    groups: np.int32
    member_start: NDArray[np.int32]  # (groups + 1,) into `member`
    member: NDArray[np.int32]  # persons
    strongest: NDArray[np.float32]  # by member: the strongest tie within the group
    tie_start: NDArray[np.int32]  # (members + 1,) into `tie` and `strength`
    tie: NDArray[np.int32]  # persons
    strength: NDArray[np.float32]
    slot: NDArray[np.int32]  # by person, as of the last survey; -1: not on the plan
    speed_up: NDArray[np.float32]  # by person
    speed_down: NDArray[np.float32]


class Tally(NamedTuple):
    """The results, by person or by cell. See engine.results.Outcome."""

    people: np.int32
    cells: np.int32
    interval: np.float32  # between surveys
    exit_time: NDArray[np.float32]
    line_time: NDArray[np.float32]  # (lines · people,)
    waiting_time: NDArray[np.float32]
    separation: NDArray[np.float32]
    per_area: NDArray[np.float32]  # 1 / the cell's walkable area
    density: NDArray[np.float32]
    peak: NDArray[np.float32]
    congested_time: NDArray[np.float32]


class World(NamedTuple):
    model: Parameters
    grid: Grid
    segments: Segments
    terrain: Terrain
    gates: Gates
    company: Company
    tally: Tally
    sorting: Sorting
    now: Motion
    next: Motion
    body: Body
    spare: Body


class Rhythm(NamedTuple):
    """In steps. Before a step whose number is a multiple, slots are sorted, then surveyed."""

    sort: int
    survey: int  # a multiple of `sort`

    def turn(self, step: int) -> int:
        """Which of `turns` is current before this step."""
        sorts = -(-step // self.sort)
        return (step + sorts) % 2 + 2 * (sorts % 2)


def turns(world: World) -> tuple[World, ...]:
    """The world with its copies in each order. A step flips bit 0 of the index, a sort both."""
    moved = world._replace(now=world.next, next=world.now)
    return world, moved, *(w._replace(body=w.spare, spare=w.body) for w in (world, moved))
