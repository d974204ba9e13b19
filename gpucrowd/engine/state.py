"""All that the kernels read and write. Both back ends see each record as a C struct.

People on the plan stand in *slots*, sorted by cell. A *person* is an index into the Population.

A field of a slot or a person is declared here alone. It starts at 0, or at the value in its
`Annotated`, or from the field of `People` that has its name. The sort, the entry from sources, the
CUDA struct and the checkpoint follow from that.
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
    """What neighbours see change. A step reads one copy and writes the other."""

    x: NDArray[np.float32]
    y: NDArray[np.float32]
    vx: NDArray[np.float32]
    vy: NDArray[np.float32]
    ex: NDArray[np.float32]  # the heading; zero while they stand
    ey: NDArray[np.float32]
    impatience: NDArray[np.float32]  # from 0 to 1


class Body(NamedTuple):
    """The rest of a slot. A sort reads one copy and writes the other."""

    person: NDArray[np.int32]
    floor: NDArray[np.int32]
    target: Annotated[NDArray[np.int32], -1]  # the goal: see Goals
    focus: NDArray[np.int32]  # the slot of the companion to heed; one's own if there is none
    radius: NDArray[np.float32]
    speed: NDArray[np.float32]
    delay: NDArray[np.float32]  # they stand until then; it is put off to wait for companions
    beyond: NDArray[np.float32]  # the distance walked since leaving; 0 while inside
    pull: NDArray[np.float32]  # λ to the group's centre; 0 for the centre itself
    comfort: NDArray[np.float32]  # no pull within this distance
    veer: NDArray[np.float32]  # the sine of the turn to the left of the route, to avoid others
    haste: NDArray[np.float32]  # the share by which they outdo the speed that the time gap allows
    lag: NDArray[np.float32]  # from 0 to 1: the tie to companions who are ahead, or have left
    strain: NDArray[np.float32]  # from 0 to 1: how long they have been at a standstill
    way: Annotated[NDArray[np.int32], UNDECIDED]  # by which to leave the region
    # As of the moment when the heading was last found:
    triangle: Annotated[NDArray[np.int32], -1]
    remaining: NDArray[np.float32]  # the distance to the way; -1 inside an exit's area
    free: NDArray[np.float32]  # the free speed here; 0 before setting off
    course_x: NDArray[np.float32]  # the direction through the gap just ahead, or else of the path
    course_y: NDArray[np.float32]
    slack: NDArray[np.float32]  # how much further that heading holds


class People(NamedTuple):
    """What never changes, by person."""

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
    # Members of a group agree in the rest.
    group: NDArray[np.int32]  # of Membership; -1: alone
    slowest: NDArray[np.float32]  # the least speed
    wish: NDArray[np.int32]  # an exit, NEAREST or QUICKEST
    kind: NDArray[np.int32]  # of Kinds
    sees_queues: NDArray[np.int32]  # 1: their route is the quickest; 0: the shortest


class Agents(NamedTuple):
    """What changes, but is read too seldom to be worth sorting, by person."""

    slot: Annotated[NDArray[np.int32], -1]  # as of the last update; -1: has yet to come
    then: Annotated[NDArray[np.int32], -1]  # the way that they expect to take after this one
    resolved: NDArray[np.int32]  # the step until which they stand by their last switch
    followed: Annotated[NDArray[np.int32], -1]  # the last choice in History that they took
    mark: NDArray[np.float32]  # the least Body.remaining so far, carried over from way to way
    waited: NDArray[np.float32]  # s that they have stood aside for their companions
    ticket: NDArray[np.int32]  # the step at which they came to the head of a gate's queue
    permit: NDArray[np.int32]  # a gate with a max_flow that they may pass...
    permit_ends: NDArray[np.int32]  # ...before this step
    boarded: NDArray[np.float32]  # above 0: they came onto their escalator with its belt
    home_x: NDArray[np.float32]  # where they return to while they stand...
    home_y: NDArray[np.float32]
    home_until: NDArray[np.float32]  # ...before this time
    yielding: Annotated[NDArray[np.float32], 1]  # how readily they then make room


class Kinds(NamedTuple):
    """People to whom the same ways are open."""

    total: np.int32
    things: np.int32  # gates, then floors
    avoided: NDArray[np.uint8]  # (kinds · things,)
    width: NDArray[np.float32]  # of the widest body
    shortest: NDArray[np.uint8]  # they use the table without queues, which then counts blocked ways


class Membership(NamedTuple):
    """The groups of two or more."""

    total: np.int32
    member_start: NDArray[np.int32]  # (groups + 1,) into `member`
    member: NDArray[np.int32]  # persons
    strongest: NDArray[np.float32]  # by member: the strongest tie within the group
    tie_start: NDArray[np.int32]  # (members + 1,) into `tie` and `strength`
    tie: NDArray[np.int32]  # persons
    strength: NDArray[np.float32]


class History(NamedTuple):
    """The ways that each group has chosen, for its members to follow. Arrays of shape (groups,)."""

    choices: NDArray[np.int32]  # how many so far
    stirred: NDArray[np.int32]  # 1: a member has taken a new way since the last update
    way: NDArray[np.int32]  # (groups · HISTORY,): choice c stands at c % HISTORY
    stage: NDArray[np.int32]  # likewise: the stage of the journey for which it was made


class Traffic(NamedTuple):
    """The queues, by way."""

    passed: NDArray[np.int32]  # since the last update
    oncoming: NDArray[np.int32]  # how many are about to pass it the other way
    flow: NDArray[np.float32]  # the people/s that it passes when there is a queue
    blocked: NDArray[np.float32]  # s: what it costs that someone stands in it
    credit: NDArray[np.float32]  # onto an escalator: the people that its capacity has in hand
    # The distance in cm of the nearest of those who make for it, and are:
    walking: Annotated[NDArray[np.int32], FAR]
    held_up: Annotated[NDArray[np.int32], FAR]
    stuck: Annotated[NDArray[np.int32], FAR]  # held up by someone who will not move
    standing: Annotated[NDArray[np.int32], -1]  # by region: the last update that saw such a person
    used: Annotated[NDArray[np.int32], -1]  # likewise, that saw someone make for a way of it
    mixed: Annotated[NDArray[np.int32], -1]  # and for two of them, or for one from both sides
    # By bin of distance from a way:
    queued: NDArray[np.int32]  # those who make for it
    served_from: NDArray[np.float32]  # s until the first of them passes
    served_for: NDArray[np.float32]  # s that they take in all


class Costs(NamedTuple):
    """The seconds that routes take. Kind k has the tables 2k, without queues, and 2k + 1, with."""

    exits: np.int32
    stride: np.int32  # the number of goals, rounded up to a whole EXIT_BLOCK
    toll: NDArray[np.float32]  # (tables · ways,): what passing costs; inf: it is closed to them
    hop: NDArray[np.float32]  # (2 · links,): the time along each link, without its queue and with
    onward: NDArray[np.float32]  # (tables · inner ways · stride,): from beyond a way to each goal
    best: NDArray[np.int32]  # (tables · inner ways,): the exit for which that is least
    least: NDArray[np.float32]  # (tables · inner ways,): the time to that exit
    news: NDArray[np.int32]  # by region: the last update that changed a way's gate or least walk


class Gates(NamedTuple):
    """The exits, then the doors."""

    total: np.int32
    opens: NDArray[np.int32]  # a step, with the meaning of Gate.opens_at
    closes: NDArray[np.int32]
    allowance: NDArray[np.float32]  # people for each sort; 0: no limit
    credit: Annotated[NDArray[np.float32], 1]  # how many more people its max_flow allows
    passed: NDArray[np.int32]
    charged: NDArray[np.int32]  # how many of those the credit has paid for
    unused: NDArray[np.float32]  # s for which someone has been free to pass, and has not
    point: NDArray[np.int32]  # its number among the service points, or -1


class Sources(NamedTuple):
    """Each source offers its first few people, its *candidates*, until their spots are free."""

    total: np.int32
    candidates: np.int32
    candidate_start: NDArray[np.int32]  # (sources + 1,)
    end: NDArray[np.int32]  # (sources,): its people are consecutive, and end before this one
    next: NDArray[np.int32]  # (sources,): the first who is no candidate yet
    person: NDArray[np.int32]  # (candidates,); -1: none


class Tally(NamedTuple):
    """The results, by person unless noted. See engine.outcome.Outcome."""

    people: np.int32
    interval: np.float32  # between updates
    exit: Annotated[NDArray[np.int32], -1]
    exit_time: Annotated[NDArray[np.float32], np.nan]
    entry_time: Annotated[NDArray[np.float32], np.nan]
    waiting_time: NDArray[np.float32]
    separation: NDArray[np.float32]
    line_time: NDArray[np.float32]  # (lines · people,)
    entered: NDArray[np.int32]  # (floors,): how often someone has taken each flight


class Progress(NamedTuple):
    """All that the host must read to go on with a run. Times are in steps."""

    last_event: np.int32  # of the delays, the arrivals and the gates' schedules
    patience: np.int32
    # The SLOTS in use, how many have LEFT, whether the run has STALLED, when someone last
    # PROGRESSED, the last update at which a gate had CHANGED, and how many are SHELTERED.
    status: NDArray[np.int32]


class Schedule(NamedTuple):
    """Periods in steps, each a multiple of the one before. See engine.schedule."""

    sort: np.int32
    update: np.int32
    cycle: np.int32  # of the costs and of everyone's progress
    notice: np.int32  # how many steps ahead people see a segment coming
    seed: np.uint32
    has_journeys: np.int32


class Sorting(NamedTuple):
    bins: np.int32
    slots: NDArray[np.int32]  # (1,): how many are in use
    start: NDArray[np.int32]  # (bins + 2,): the first slot of each bin. Bin `bins` is the leavers'
    key: NDArray[np.int32]  # by old slot: its bin
    origin: NDArray[np.int32]  # by new slot: the old one
    place: NDArray[np.int32]  # by old slot: the new one


class Scratch(NamedTuple):
    """Linked lists, which -1 ends, and which are empty between steps. And the CPU's work list."""

    first_waiting: NDArray[np.int32]  # by gate: a person
    next_waiting: NDArray[np.int32]  # by person
    first_offered: NDArray[np.int32]  # by cell: a candidate
    next_offered: NDArray[np.int32]  # by candidate; -2: not offered
    lowered: NDArray[np.int32]  # by block of a table and region: the last sweep that lowered a cost


class World(NamedTuple):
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
    """The world with its copies in each order. A step flips bit 0 of the index, a sort both."""
    moved = world._replace(now=world.next, next=world.now)
    return world, moved, *(w._replace(body=w.spare, spare=w.body) for w in (world, moved))
