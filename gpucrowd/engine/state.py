"""Declares the `World`: all that the kernels read and write.

Both back ends see each record as a C struct.

A *person* is an index into the Population. People who are on the plan also have a *slot*, an index
into the arrays that are sorted by grid cell. In the kernels `w` is the world, `i` and `j` are
slots, and `step` is the number of the present step. engine/schedule.py defines an *update* and a
*cycle*, and navigation/records.py the *ways* and *goals*.

A field of a slot or a person is declared here alone. It starts at 0, or at the value in its
`Annotated`, or from the field of `People` that has its name. The sort, the entry from sources, the
CUDA struct and the checkpoint follow from that. The names of the fields that change are keys in
stored checkpoints, so they must not be renamed: see engine/snapshot.py.
"""

from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpucrowd.engine.constants import FAR, UNDECIDED
from gpucrowd.engine.journey_state import Activity, Cars, Journeys, Service
from gpucrowd.engine.measure_state import Crossings, Crowding, Queues
from gpucrowd.model import Model
from gpucrowd.navigation.records import (
    Goals,
    Grid,
    Lifts,
    Mesh,
    Openings,
    Paths,
    Points,
    Probes,
    Regions,
    Segments,
    Terrain,
    Ways,
    Zones,
)

if TYPE_CHECKING:
    Parameters = Any
else:
    Parameters = NamedTuple(
        "Parameters",
        [(name, np.float32) for name in ("dt", *Model.model_fields) if name != "preset"],
    )


class Motion(NamedTuple):
    """The fields of a slot that change in a step and that neighbours read.

    A step reads the copy `World.now` and writes `World.next`.
    """

    x: NDArray[np.float32]
    y: NDArray[np.float32]
    vx: NDArray[np.float32]
    vy: NDArray[np.float32]
    ex: NDArray[np.float32]  # the unit heading; zero while they stand
    ey: NDArray[np.float32]
    impatience: NDArray[np.float32]  # from 0 to 1


class Body(NamedTuple):
    """The other fields of a slot. A sort reads `World.body` and writes `World.spare`."""

    person: NDArray[np.int32]
    floor: NDArray[np.int32]
    target: Annotated[NDArray[np.int32], -1]  # the goal: see Goals
    focus: NDArray[np.int32]  # the slot of the companion to heed; one's own if there is none
    radius: NDArray[np.float32]
    speed: NDArray[np.float32]  # the free speed on the level
    delay: NDArray[np.float32]  # they stand until this time, which grows for each wait
    beyond: NDArray[np.float32]  # the distance walked since leaving; 0 while inside
    pull: NDArray[np.float32]  # λ, the tie to the group's centre; 0 for the centre itself
    comfort: NDArray[np.float32]  # the centre does not pull within this distance
    veer: NDArray[np.float32]  # the sine of the turn to the left of the route, to avoid others
    haste: NDArray[np.float32]  # the share by which they outdo the speed that the time gap allows
    lag: NDArray[np.float32]  # from 0 to 1: the tie to companions who are ahead, or have left
    strain: NDArray[np.float32]  # from 0 to 1: how long they have been at a standstill
    way: Annotated[NDArray[np.int32], UNDECIDED]  # by which they will leave their region
    # As of the moment when the heading was last found:
    triangle: Annotated[NDArray[np.int32], -1]  # of the mesh
    remaining: NDArray[np.float32]  # the distance to the way; -1 inside an exit's area
    free: NDArray[np.float32]  # the free speed here; 0 before setting off
    course_x: NDArray[np.float32]  # the direction through the gap just ahead, or else of the path
    course_y: NDArray[np.float32]
    slack: NDArray[np.float32]  # how much further they walk before the heading is found anew


class People(NamedTuple):
    """What never changes in a run, by person."""

    person: NDArray[np.int32]
    x: NDArray[np.float32]  # where they come onto the plan
    y: NDArray[np.float32]
    floor: NDArray[np.int32]
    radius: NDArray[np.float32]
    speed: NDArray[np.float32]
    speed_up: NDArray[np.float32]
    speed_down: NDArray[np.float32]
    delay: NDArray[np.float32]  # when their group sets off
    due: NDArray[np.int32]  # the step from which a source lets them in
    # The members of a group have the same values in the fields below.
    group: NDArray[np.int32]  # an index into Membership; -1: they choose their route alone
    slowest: NDArray[np.float32]  # the least speed in their group
    wish: NDArray[np.int32]  # the exit that they ask for, or NEAREST or QUICKEST
    kind: NDArray[np.int32]  # an index into Kinds
    sees_queues: NDArray[np.int32]  # 1: their route is the quickest; 0: the shortest


class Agents(NamedTuple):
    """What changes for each person, but is read too seldom to be worth sorting. By person."""

    slot: Annotated[NDArray[np.int32], -1]  # as of the last update; -1: they have yet to come
    then: Annotated[NDArray[np.int32], -1]  # the way that they expect to take after this one
    resolved: NDArray[np.int32]  # the step until which they stand by their last switch
    followed: Annotated[NDArray[np.int32], -1]  # the last choice in History that they took
    # The least Body.remaining so far, by which progress is judged. When they change their way, it
    # is shifted by the difference in distance.
    mark: NDArray[np.float32]
    waited: NDArray[np.float32]  # s that they have stood aside for their companions
    ticket: NDArray[np.int32]  # the step at which they came to the head of a gate's queue
    permit: NDArray[np.int32]  # a gate with a max_flow that they may pass
    permit_ends: NDArray[np.int32]  # the step at which that permit expires
    boarded: NDArray[np.float32]  # above 0: they came onto their escalator with its belt
    home_x: NDArray[np.float32]  # the point to which they return while they stand
    home_y: NDArray[np.float32]
    home_until: NDArray[np.float32]  # the time from which they no longer return there
    yielding: Annotated[NDArray[np.float32], 1]  # the factor on `making_room` until that time


class Kinds(NamedTuple):
    """Classes of people to whom the same ways are open. Each has its own tables of costs."""

    total: np.int32
    things: np.int32  # how many things can be avoided: the gates, then the floors
    avoided: NDArray[np.uint8]  # (kinds · things,)
    width: NDArray[np.float32]  # of the widest body
    shortest: NDArray[np.uint8]  # 1: they ignore queues, but still go round blocked ways


class Membership(NamedTuple):
    """Who is in each group of two or more, and the ties between its members."""

    total: np.int32  # groups
    member_start: NDArray[np.int32]  # (groups + 1,) into `member`
    member: NDArray[np.int32]  # persons
    strongest: NDArray[np.float32]  # by member: the strongest tie within the group
    tie_start: NDArray[np.int32]  # (members + 1,) into `tie` and `strength`
    tie: NDArray[np.int32]  # persons
    strength: NDArray[np.float32]


class History(NamedTuple):
    """The last ways that each group has chosen, for its members to follow. Arrays are by group."""

    choices: NDArray[np.int32]  # how many choices it has made so far
    stirred: NDArray[np.int32]  # 1: a member has taken a new way since the last update
    way: NDArray[np.int32]  # (groups · HISTORY,): choice c stands at c % HISTORY
    stage: NDArray[np.int32]  # likewise: the stage of the journey for which it was made


class Traffic(NamedTuple):
    """The queue at each way. Arrays are by way, unless noted."""

    passed: NDArray[np.int32]  # people, since the last update
    oncoming: NDArray[np.int32]  # how many are about to pass it the other way
    flow: NDArray[np.float32]  # the people/s that it passes when there is a queue
    blocked: NDArray[np.float32]  # s added to its cost because someone stands in it
    credit: NDArray[np.float32]  # how many more people an escalator's capacity allows
    # Of the people who make for it, the distance in cm of the nearest who is in each state:
    walking: Annotated[NDArray[np.int32], FAR]
    held_up: Annotated[NDArray[np.int32], FAR]
    stuck: Annotated[NDArray[np.int32], FAR]  # held up by someone who will not move
    # By region, the step of the last update at which someone stood in it, at which someone made for
    # a way out of it, and at which its people made for two ways or for one from both sides:
    standing: Annotated[NDArray[np.int32], -1]
    used: Annotated[NDArray[np.int32], -1]
    mixed: Annotated[NDArray[np.int32], -1]
    # By bin of distance from a way:
    queued: NDArray[np.int32]  # those who make for it
    served_from: NDArray[np.float32]  # s until the first of them passes
    served_for: NDArray[np.float32]  # s that they take in all


class Costs(NamedTuple):
    """The seconds that routes take.

    Kind k has two tables: 2k without queues, and 2k + 1 with them.
    """

    exits: np.int32
    stride: np.int32  # the number of goals, rounded up to a whole EXIT_BLOCK
    toll: NDArray[np.float32]  # (tables · ways,): what passing costs; inf: it is closed to them
    hop: NDArray[np.float32]  # (2 · links,): the time along each link, without its queue and with
    onward: NDArray[np.float32]  # (tables · inner ways · stride,): from beyond a way to each goal
    best: NDArray[np.int32]  # (tables · inner ways,): the exit for which that is least
    least: NDArray[np.float32]  # (tables · inner ways,): the time to that exit
    # By region: the step of the last update that opened or shut one of its ways, or changed the
    # least walk from one to an exit.
    news: NDArray[np.int32]


class Gates(NamedTuple):
    """The exits, followed by the doors. Arrays are by gate."""

    total: np.int32
    opens: NDArray[np.int32]  # a step, with the meaning of Gate.opens_at
    closes: NDArray[np.int32]
    allowance: NDArray[np.float32]  # people that its max_flow allows from sort to sort; 0: no limit
    credit: Annotated[NDArray[np.float32], 1]  # how many more people its max_flow allows
    passed: NDArray[np.int32]
    charged: NDArray[np.int32]  # how many of those have been taken off the credit
    unused: NDArray[np.float32]  # s for which someone has been free to pass, and has not
    point: NDArray[np.int32]  # its number among the service points, or -1


class Sources(NamedTuple):
    """The people who have yet to come onto the plan.

    The first few of each source are its *candidates*, who enter once they are due and their spots
    are free.
    """

    total: np.int32
    candidates: np.int32
    candidate_start: NDArray[np.int32]  # (sources + 1,)
    end: NDArray[np.int32]  # (sources,): its people are consecutive, and end before this one
    next: NDArray[np.int32]  # (sources,): the first who is no candidate yet
    person: NDArray[np.int32]  # (candidates,); -1: none


class Tally(NamedTuple):
    """The results, by person unless noted. See engine.outcome.Outcome."""

    people: np.int32
    interval: np.float32  # s between updates
    exit: Annotated[NDArray[np.int32], -1]
    exit_time: Annotated[NDArray[np.float32], np.nan]
    entry_time: Annotated[NDArray[np.float32], np.nan]
    waiting_time: NDArray[np.float32]
    separation: NDArray[np.float32]
    line_time: NDArray[np.float32]  # (lines · people,)
    entered: NDArray[np.int32]  # (floors,): how often someone has taken each flight


class Progress(NamedTuple):
    """All that the host must read to go on with a run. Times are in steps."""

    last_event: np.int32  # when the last delay, arrival or change of a gate is due
    patience: np.int32  # the run has stalled after so long without progress
    # The SLOTS in use, how many have LEFT, whether the run has STALLED, when someone last
    # PROGRESSED, the last update at which a gate had CHANGED, and how many are SHELTERED.
    status: NDArray[np.int32]


class Schedule(NamedTuple):
    """When the phases run.

    The three periods are in steps, and each is a multiple of the one before. See
    engine/schedule.py.
    """

    sort: np.int32
    update: np.int32
    cycle: np.int32
    notice: np.int32  # how many steps ahead people see a segment coming
    seed: np.uint32
    # 1: the scene has journeys, places, refuges or service points. With 0, the arrays of Journeys
    # and Activity are empty.
    has_journeys: np.int32


class Sorting(NamedTuple):
    """The counting sort of the slots. A *bin* is one of the BINS strips of a grid cell."""

    bins: np.int32
    slots: NDArray[np.int32]  # (1,): how many are in use
    start: NDArray[np.int32]  # (bins + 2,): the first slot of each bin. Bin `bins` is the leavers'
    key: NDArray[np.int32]  # by old slot: its bin
    origin: NDArray[np.int32]  # by new slot: the old one
    place: NDArray[np.int32]  # by old slot: the new one


class Scratch(NamedTuple):
    """Working memory, which no checkpoint holds. The linked lists end with -1."""

    first_waiting: NDArray[np.int32]  # by gate: the first person listed by `wait_at`
    next_waiting: NDArray[np.int32]  # by person
    first_offered: NDArray[np.int32]  # by cell: a candidate
    next_offered: NDArray[np.int32]  # by candidate; -2: not offered
    # For the CPU alone, by block of a table and region: the last sweep that lowered a cost.
    lowered: NDArray[np.int32]


class World(NamedTuple):
    """The whole state of one run.

    The order of the three sections matters to `assembly.SHARED` and to the checkpoint.
    """

    # What all runs of a plan share.
    grid: Grid
    segments: Segments
    terrain: Terrain
    zones: Zones
    mesh: Mesh
    regions: Regions
    ways: Ways
    paths: Paths
    points: Points
    lifts: Lifts
    probes: Probes
    openings: Openings
    # What is fixed for a run.
    model: Parameters
    schedule: Schedule
    people: People
    kinds: Kinds
    groups: Membership
    goals: Goals
    journeys: Journeys
    # What changes.
    gates: Gates
    sources: Sources
    traffic: Traffic
    costs: Costs
    history: History
    agents: Agents
    activity: Activity
    service: Service
    cars: Cars
    tally: Tally
    crowding: Crowding
    crossings: Crossings
    queues: Queues
    progress: Progress
    sorting: Sorting
    scratch: Scratch
    now: Motion
    next: Motion
    body: Body
    spare: Body


def buffer_views(world: World) -> tuple[World, ...]:
    """The four *views* of a world, which differ in the roles of its double buffers.

    A step swaps `now` with `next`. A sort swaps those too, and `body` with `spare`. The arrays
    never move; instead each kernel is given the view that is current. Bit 0 of a view's index says
    that the motion is swapped and bit 1 that the bodies are, so a step flips bit 0 and a sort flips
    both.
    """
    moved = world._replace(now=world.next, next=world.now)
    return world, moved, *(w._replace(body=w.spare, spare=w.body) for w in (world, moved))
