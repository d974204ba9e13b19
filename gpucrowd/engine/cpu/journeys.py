"""Takes a party, which is a group or someone alone, from stage to stage of its journey.

One thread does this for a whole party, in each update. The twin of kernels/journeys.cu.
"""

from numpy import float32 as f32

from gpucrowd.engine.constants import (
    ASKING,
    AT_THE_SPOT,
    BESIDE,
    CHANGED,
    CLEARING,
    COUNTS,
    FAR,
    FIRST_ASKING,
    FOLLOWING,
    GUESTS,
    IN_REFUGE,
    LINGERING,
    NEARING,
    NO_WAY,
    OUTWARD,
    PAST,
    PROGRESSED,
    QUEUE_HEAD,
    QUEUING,
    RIDING,
    SETTLING,
    SETTLING_REACH,
    SHELTERED,
    SHUT_DOOR,
    STAYERS,
    STAYING,
    THROUGH,
    UNDECIDED,
    WALKING,
)
from gpucrowd.engine.cpu.activity import halt, note_hindrance, part_of
from gpucrowd.engine.cpu.alternatives import best_leg, goal_of, reconsider_leg, time_of
from gpucrowd.engine.cpu.choice import Party, set_target, slot_at
from gpucrowd.engine.cpu.gates import is_shut, will_open
from gpucrowd.engine.cpu.groups import has_room
from gpucrowd.engine.cpu.memory import atomic_add, atomic_min
from gpucrowd.engine.cpu.options import best_option, choose_way, no_option, own_table
from gpucrowd.engine.cpu.simd import fmax, fmin, sqrt
from gpucrowd.engine.cpu.steer import keep_track
from gpucrowd.engine.state import World
from gpucrowd.jit import i64, inline, subroutine
from gpucrowd.navigation.records import ARRIVED
from gpucrowd.people.population import NEAREST


@inline
def walk_on(w: World, i: int) -> None:
    """Sets slot i WALKING, so that they choose their way afresh in this update.

    If they were queuing, the time that they have waited carries over to their next queue.
    """
    person = w.body.person[i]
    w.activity.switched[person] = w.activity.doing[person] == QUEUING
    w.activity.doing[person], w.body.way[i], w.body.slack[i] = WALKING, UNDECIDED, 0
    if w.people.group[person] >= 0:
        w.history.stirred[w.people.group[person]] = 1


@inline
def begin(w: World, i: int, stage: int, step: int) -> None:
    """Starts slot i on a stage. Its leg is chosen later in this update."""
    activity, person = w.activity, w.body.person[i]
    if activity.doing[person] == STAYING:
        w.body.delay[i] = w.agents.home_until[person] = f32(step) * w.model.dt
    activity.stage[person], activity.leg[person], w.body.target[i] = stage, -1, -1
    activity.hindered[person], activity.nearest[person] = 0, FAR
    walk_on(w, i)


@inline
def is_within(w: World, i: int, area: int) -> bool:
    """Whether slot i's triangle lies in a place or refuge.

    Only the last ways of their region are searched, since the parts of places come last.
    """
    paths, triangle = w.paths, w.body.triangle[i]
    region = w.mesh.region[triangle]
    for way in range(w.regions.way_start[region + 1] - 1, w.regions.way_start[region] - 1, -1):
        if w.ways.area[way] < 0:
            break
        at = paths.first[way] + triangle
        for funnel in range(paths.funnel_start[at], paths.funnel_start[at + 1]):
            if w.ways.area[way] == area and paths.left[funnel] == ARRIVED:
                return True
    return False


@inline
def touches_part(w: World, i: int, gap: f32) -> bool:
    """Whether slot i's body is within `gap` of the part that holds their spot."""
    return w.body.way[i] == part_of(w, i) and w.body.remaining[i] < w.body.radius[i] + gap


@inline
def is_beside(w: World, i: int, distance: f32, companions: int) -> bool:
    """Whether someone who cannot get in is near enough to stay.

    A wheelchair must be in its refuge.
    """
    journeys, person = w.journeys, w.body.person[i]
    leg, remaining = w.activity.leg[person], w.body.remaining[i]
    touches = touches_part(w, i, f32(0))
    if journeys.area[leg] >= journeys.places:
        return touches and not journeys.wheelchair[person]
    return touches or (companions > 0 and fmax(distance, remaining) < BESIDE)


@inline
def finds_room(w: World, person: int, place: int, step: int) -> bool:
    """Whether someone may begin their stay in a place.

    In a busy place they first ask for room, and get it in the next update if there is enough for
    all who asked. Otherwise only the first of them does, if there is any.
    """
    activity, at, capacity = w.activity, COUNTS * place, w.journeys.capacity[place]
    if 0 < activity.guests[at + GUESTS] <= capacity:
        return True
    free = capacity - activity.guests[at + STAYERS]
    first = activity.guests[at + FIRST_ASKING] == person - OUTWARD
    asked = activity.asked[person] == step - w.schedule.update
    if asked and free >= (1 if first else max(activity.guests[at + ASKING], 1)):
        return True
    activity.asked[person] = step
    atomic_add(activity.counted, at + ASKING, 1)
    atomic_min(activity.counted, at + FIRST_ASKING, person - OUTWARD)
    return False


@inline
def arrive(w: World, party: Party, i: int, step: int) -> None:
    """Begins slot i's stay once they are at their spot, or as near to it as the crowd lets them."""
    activity, journeys, person, time = (
        w.activity,
        w.journeys,
        w.body.person[i],
        f32(step) * w.model.dt,
    )
    leg, x, y = activity.leg[person], w.now.x[i], w.now.y[i]
    distance, there = sqrt((journeys.x[leg] - x) ** 2 + (journeys.y[leg] - y) ** 2), 0
    if distance < activity.nearest[person] - AT_THE_SPOT:
        activity.nearest[person], w.progress.status[PROGRESSED] = distance, step
    for member in range(party.begin, party.end):
        j = slot_at(w, party, member)
        if j >= 0 and activity.leg[w.body.person[j]] == leg:
            there += activity.doing[w.body.person[j]] in (STAYING, IN_REFUGE)
    near = distance < AT_THE_SPOT + f32(0.4) * sqrt(f32(there))
    stuck = note_hindrance(w, i)
    if not (touches_part(w, i, AT_THE_SPOT) or distance < BESIDE):
        activity.hindered[person] = 0  # a jam on the way there does not count
    stuck &= activity.hindered[person] >= SETTLING * (f32(1) + fmin(distance, SETTLING_REACH))
    if not (near or stuck):
        return
    keep_track(w, i, step)
    if not (is_within(w, i, journeys.area[leg]) or (stuck and is_beside(w, i, distance, there))):
        return
    in_a_place = journeys.area[leg] < journeys.places
    if in_a_place and not there and not finds_room(w, person, journeys.area[leg], step):
        return
    halt(w, i, FAR)
    w.agents.home_x[person], w.agents.home_y[person] = x, y
    w.agents.home_until[person], w.agents.yielding[person] = FAR, 1
    if in_a_place:
        activity.doing[person], activity.until[person] = STAYING, time + journeys.stay[leg]
        atomic_add(activity.visits, journeys.area[leg], 1)
    else:
        activity.doing[person], activity.shelter_time[person] = IN_REFUGE, time
        atomic_add(w.progress.status, SHELTERED, 1)


@inline
def has_stayed(w: World, party: Party, person: int, time: f32) -> bool:
    """Whether someone's stay is over.

    A group leaves together, once its last member's stay is over. Nobody waits longer than LINGERING
    for that.
    """
    activity, stage = w.activity, w.activity.stage[person]
    if not activity.until[person] <= time < activity.until[person] + LINGERING:
        return time >= activity.until[person]
    for member in range(party.begin, party.end):
        j = slot_at(w, party, member)
        other = w.body.person[j] if j >= 0 else person
        done = activity.doing[other] == STAYING and time >= activity.until[other]
        if activity.stage[other] < stage or (activity.stage[other] == stage and not done):
            return False
    return True


@inline
def is_gate_lost(w: World, i: int, step: int) -> bool:
    """Whether the gate that someone queues for has shut for good."""
    gate = w.points.gate[w.activity.point[w.body.person[i]]]
    return gate >= 0 and is_shut(w.gates, gate, step) and not will_open(w.gates, gate, step)


@inline
def advance(w: World, party: Party, i: int, step: int) -> None:
    """Moves slot i on in their journey: at the alarm, at the end of a stage, or on arriving."""
    activity, journeys, person = w.activity, w.journeys, w.body.person[i]
    doing, leg = activity.doing[person], activity.leg[person]
    if doing == THROUGH and journeys.area[leg] >= 0:
        atomic_add(activity.visits, journeys.area[leg], 1)
    if doing >= RIDING:
        return
    if step >= journeys.responds[person] and activity.stage[person] < journeys.last[person]:
        begin(w, i, journeys.last[person], step)
    elif doing == STAYING:
        w.progress.status[PROGRESSED] = step
        if has_stayed(w, party, person, f32(step) * w.model.dt):
            begin(w, i, journeys.following[leg], step)
    elif doing == THROUGH:
        begin(w, i, journeys.following[leg], step)
    elif (
        doing == PAST
        or w.body.way[i] == UNDECIDED
        or (doing == QUEUING and is_gate_lost(w, i, step))
    ):
        walk_on(w, i)
    elif doing == NEARING and f32(step) * w.model.dt >= w.body.delay[i]:
        arrive(w, party, i, step)


@subroutine
def choose_leg(w: World, i: int, step: int) -> None:
    """Gives slot i a leg: the one that their party chose while it is open, or else the best.

    A stage with no leg left that can ever be reached is skipped, and counted as missed.
    """
    activity, journeys, person = w.activity, w.journeys, w.body.person[i]
    keep_track(w, i, step)
    if step >= journeys.responds[person] and activity.leg[person] < 0:
        # The refuge was booked for the end of their journey. From here there may be a way out.
        out = best_option(w, i, own_table(w, i) & ~1, i64(NEAREST), no_option())
        if out.time < SHUT_DOOR and journeys.had_a_way_out[person]:
            begin(w, i, OUTWARD, step)
    while activity.stage[person] != OUTWARD:
        stage = activity.stage[person]
        leg = i64(activity.leg[person] if activity.leg[person] >= 0 else activity.chosen[stage])
        if leg < 0 or not time_of(w, i, leg, i64(0)) < SHUT_DOOR:
            leg = best_leg(w, i, 0).leg
        if leg >= 0:
            activity.leg[person] = activity.chosen[stage] = leg
            set_target(w, i, goal_of(w, i, leg))
            choose_way(w, i, i64(w.body.way[i]), i64(NO_WAY), step)
            return
        if stage == journeys.last[person]:  # no refuge is left to them
            activity.leg[person], w.body.target[i], w.body.way[i] = -1, -1, NO_WAY
            activity.doing[person], w.body.slack[i] = WALKING, 0
            return
        activity.missed[person] += 1
        begin(w, i, journeys.following[stage], step)


@inline
def is_behind(w: World, j: int, i: int) -> bool:
    """Whether companion j has yet to pass the check or the stage that i has."""
    activity, theirs, own = w.activity, w.body.person[j], w.body.person[i]
    doing, earlier = activity.doing[theirs], activity.stage[theirs] < activity.stage[own]
    if doing in (QUEUING, RIDING):
        point = activity.point[theirs] if doing == QUEUING else activity.passed[theirs]
        return earlier or point == activity.passed[own]
    apart = (w.now.x[j] - w.now.x[i]) ** 2 + (w.now.y[j] - w.now.y[i]) ** 2 > FOLLOWING**2
    return earlier and (apart or w.body.floor[j] != w.body.floor[i])


@inline
def wait_after_a_check(w: World, party: Party, i: int, step: int) -> None:
    """Makes slot i wait for companions who have yet to pass a check or a stage.

    The wait has no limit, but people first walk a few steps on, and stop only where there is room.
    """
    person, time = w.body.person[i], f32(step) * w.model.dt
    if w.activity.doing[person] not in (WALKING, NEARING) or w.body.way[i] < 0:
        return
    behind = False
    for member in range(party.begin, party.end):
        j = slot_at(w, party, member)
        behind |= j >= 0 and is_behind(w, j, i)
    clear = time >= w.activity.passed_at[person] + CLEARING or w.body.remaining[i] < QUEUE_HEAD
    if behind and clear and has_room(w, i, time < w.body.delay[i], step):
        halt(w, i, time + f32(1.5) * w.tally.interval)


@subroutine
def follow(w: World, party: Party, step: int) -> None:
    """Takes a party through one update of its journey."""
    activity, changed = w.activity, w.progress.status[CHANGED] == step
    for member in range(party.begin, party.end):
        i = slot_at(w, party, member)
        if i >= 0:
            advance(w, party, i, step)
    for member in range(party.begin, party.end):
        i = slot_at(w, party, member)
        if i >= 0 and activity.stage[w.body.person[i]] != OUTWARD:
            walks = activity.doing[w.body.person[i]] in (WALKING, NEARING)
            if walks and (changed or w.body.way[i] < 0):
                choose_leg(w, i, step)
    reconsider_leg(w, party, step)
    for member in range(party.begin, party.end if party.group >= 0 else party.begin):
        i = slot_at(w, party, member)
        if i >= 0:
            wait_after_a_check(w, party, i, step)


@inline
def follow_alone(w: World, i: int, step: int) -> None:
    if w.body.beyond[i] == 0 and w.people.group[w.body.person[i]] < 0:
        follow(w, Party(i64(-1), i64(i), i64(i + 1), i64(-1)), step)


@inline
def follow_together(w: World, group: int, step: int) -> None:
    first, end = i64(w.groups.member_start[group]), i64(w.groups.member_start[group + 1])
    if w.people.group[w.groups.member[first]] >= 0:
        follow(w, Party(i64(group), first, end, i64(-1)), step)
