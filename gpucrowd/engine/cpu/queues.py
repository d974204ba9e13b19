"""The queue at each way, and the time that it promises. The twin of kernels/queues.cuh."""

import numpy as np
from numpy import float32 as f32

from gpucrowd.engine.constants import (
    AT_A_STANDSTILL,
    BLOCKED_GROWTH,
    CHANGED,
    ESCALATOR_CREDIT,
    FAR,
    FLOW_MEMORY,
    FLOW_SAMPLE,
    HEAD_ON,
    HELD_UP,
    IMPASSE,
    IN_THE_WAY,
    LEAST_FLOW,
    ONCOMING,
    ONCOMING_WEIGHT,
    QUEUE_HEAD,
    SHUT_DOOR,
    SHUT_EXIT,
    SINGLE_FILE,
    SINGLE_FILE_WEIGHT,
    TOO_NARROW,
    WAIT_WEIGHT,
)
from gpucrowd.engine.cpu.escalators import is_running
from gpucrowd.engine.cpu.gates import is_shut, will_open
from gpucrowd.engine.cpu.memory import atomic_add, atomic_exchange, atomic_min, lowest_bit
from gpucrowd.engine.cpu.simd import WIDTH, bits, first, fmax, fmin, load, sqrt
from gpucrowd.engine.state import World
from gpucrowd.jit import inline
from gpucrowd.navigation.lookup import cell_of
from gpucrowd.navigation.records import BIN_SCALE, BINS


@inline
def bin_of(w: World, way: int, distance: f32) -> tuple[int, f32]:
    """The bin of a way's queue that holds this distance, and how far into it that lies."""
    begin, place = w.ways.bin_start[way], sqrt(f32(BIN_SCALE) * fmax(distance, 0))
    whole = min(np.int32(place), w.ways.bin_start[way + 1] - begin - 1)
    return begin + whole, fmin(place - f32(whole), 1)


@inline
def time_to(w: World, way: int, distance: f32, counted: bool) -> f32:
    """The seconds until someone this far from a way would pass it, with its queue.

    If `counted`, the queue already includes them.
    """
    walk = distance * w.regions.slowness[w.ways.region[way]]
    at, share = bin_of(w, way, distance)
    others = w.traffic.served_for[at] - (f32(1) / w.traffic.flow[way] if counted else f32(0))
    return walk + WAIT_WEIGHT * fmax(w.traffic.served_from[at] + share * others - walk, 0)


@inline
def lower(distances: np.ndarray, way: int, distance: f32) -> None:
    """Lowers a way's least distance, which is in cm so that an integer atomic can keep it."""
    centimetres = np.int32(f32(100) * distance)
    if centimetres < distances[way]:
        atomic_min(distances, way, centimetres)


@inline
def must_yield(w: World, i: int, j: int) -> bool:
    """Whether slot i must turn back from slot j, when they stand face to face.

    The one who has further to go does, unless they have no other way.
    """
    facing = w.now.ex[i] * w.now.ex[j] + w.now.ey[i] * w.now.ey[j] < HEAD_ON
    if not facing or w.now.impatience[j] <= AT_A_STANDSTILL or w.body.way[j] < 0:
        return False
    return w.body.remaining[j] < w.body.remaining[i] or w.traffic.blocked[w.body.way[j]] > IMPASSE


@inline
def is_stuck(w: World, i: int, time: f32, in_file: bool) -> bool:
    """Whether slot i is behind someone who stands or, if `in_file`, must yield to an oncomer."""
    now, x, y, ex, ey, grid = w.now, w.now.x[i], w.now.y[i], w.now.ex[i], w.now.ey[i], w.grid
    cell = cell_of(grid, w.body.floor[i], x, y)
    for row in range(grid.row_start[cell], grid.row_start[cell + 1]):
        middle = np.int64(grid.row_cell[row])
        end = w.sorting.start[(middle + 2) * BINS]
        for base in range(w.sorting.start[(middle - 1) * BINS], end, WIDTH):
            opposed = load(now.ex, base) * ex + load(now.ey, base) * ey < 0
            dx, dy = load(now.x, base) - x, load(now.y, base) - y
            near = w.body.radius[i] + load(w.body.radius, base) + IN_THE_WAY
            ahead = first(end - base) & (dx * dx + dy * dy < near * near) & (dx * ex + dy * ey > 0)
            lanes = bits(ahead & (opposed | (time < load(w.body.delay, base))))
            while lanes:
                j, lanes = base + lowest_bit(lanes), lanes & (lanes - 1)
                if time < w.body.delay[j] or (in_file and must_yield(w, i, j)):
                    return True
    return False


@inline
def join_queue(w: World, i: int, step: int) -> None:
    """Counts slot i in the queue of their way, or notes that they stand in its region."""
    traffic, way, distance = w.traffic, w.body.way[i], w.body.remaining[i]
    time = f32(step) * w.model.dt
    if way < 0:
        return
    if time < w.body.delay[i]:
        traffic.standing[w.ways.region[way]] = step
        return
    atomic_add(traffic.queued, bin_of(w, way, distance)[0], 1)
    if distance < ONCOMING and w.ways.back[way] >= 0:
        atomic_add(traffic.oncoming, w.ways.back[way], 1)
    advance = w.now.vx[i] * w.now.ex[i] + w.now.vy[i] * w.now.ey[i]
    if advance >= HELD_UP * w.body.free[i] or time < w.body.delay[i] + f32(1):
        lower(traffic.walking, way, distance)
        return
    lower(traffic.held_up, way, distance)
    in_file = w.now.impatience[i] > AT_A_STANDSTILL and w.ways.clear[way] < SINGLE_FILE
    if (in_file or step < w.progress.last_event or w.schedule.has_journeys) and is_stuck(
        w, i, time, in_file
    ):
        lower(traffic.stuck, way, distance)


@inline
def learn_flow(w: World, way: int, shut: bool) -> f32:
    """The new estimate of the people/s that a way passes.

    While it has a queue at its head, the estimate follows what is seen to pass, which a jam beyond
    it may lower. Otherwise it returns to the way's capacity.
    """
    traffic, interval, capacity = w.traffic, w.tally.interval, w.ways.capacity[way]
    flow = traffic.flow[way]
    if w.ways.point[way] >= 0:
        return capacity
    if f32(traffic.held_up[way]) < f32(100) * (QUEUE_HEAD + w.ways.half[way]) and not shut:
        flow += (f32(traffic.passed[way]) - flow * interval) * fmin(capacity, 1) / FLOW_SAMPLE
    else:
        flow += (capacity - flow) * interval / FLOW_MEMORY
    return fmax(flow, LEAST_FLOW * capacity)


@inline
def learn_blocking(w: World, way: int, step: int) -> f32:
    """The new `Traffic.blocked` of a way.

    It grows while the first in line is stuck and nobody passes, and it lasts for as long as someone
    stands in the region on either side.
    """
    traffic, interval, blocked = w.traffic, w.tally.interval, w.traffic.blocked[way]
    if traffic.passed[way] > 0:
        return f32(0)
    if traffic.stuck[way] < traffic.walking[way]:
        return fmin(blocked + interval * (f32(1) + BLOCKED_GROWTH * blocked), SHUT_DOOR)
    if blocked == 0 or traffic.standing[w.ways.region[way]] == step:
        return blocked
    beyond = w.ways.beyond[way]
    return blocked if beyond >= 0 and traffic.standing[w.mesh.region[beyond]] == step else f32(0)


@inline
def toll_of(w: World, way: int, step: int) -> f32:
    """What a way's service, lift or escalator costs without its queue.

    It also flags the change when an escalator has just stopped.
    """
    ways, terrain, floor = w.ways, w.terrain, w.ways.escalator[way]
    if floor < 0:
        return ways.toll[way]
    if not is_running(w, floor, step):
        if is_running(w, floor, max(step - w.schedule.update, 0)):
            w.progress.status[CHANGED] = w.costs.news[ways.region[way]] = step
        return ways.toll[way]
    if ways.nx[way] * terrain.belt_x[floor] + ways.ny[way] * terrain.belt_y[floor] >= 0:
        return f32(0)
    return SHUT_DOOR if terrain.stops_at[floor] < np.inf else f32(np.inf)


@inline
def assess(w: World, way: int, step: int) -> None:
    """Turns the counts at a way into the times at which its queue is served, and into its tolls.

    It resets the counts for the next update.
    """
    ways, traffic, gates, gate = w.ways, w.traffic, w.gates, w.ways.gate[way]
    shut = gate >= 0 and is_shut(gates, gate, step)
    flow, blocked = learn_flow(w, way, shut), learn_blocking(w, way, step)
    if ways.escalator[way] >= 0:
        earned = ways.capacity[way] * w.tally.interval - f32(traffic.passed[way])
        traffic.credit[way] = fmin(
            fmax(traffic.credit[way] + earned, f32(-3) * ESCALATOR_CREDIT), 1
        )
    traffic.flow[way], traffic.blocked[way], traffic.passed[way] = flow, blocked, 0
    traffic.walking[way] = traffic.held_up[way] = traffic.stuck[way] = np.int32(FAR)

    free_at = toll = live_toll = f32(0)
    weight = SINGLE_FILE_WEIGHT if ways.clear[way] < SINGLE_FILE else ONCOMING_WEIGHT
    against = weight * f32(traffic.oncoming[way]) / ways.capacity[way]
    traffic.oncoming[way] = 0
    if gate >= 0 and shut != is_shut(gates, gate, max(step - w.schedule.update, 0)):
        w.progress.status[CHANGED] = w.costs.news[ways.region[way]] = step
    if shut and not will_open(gates, gate, step):
        toll = live_toll = f32(np.inf)
    elif shut and ways.exit[way] < 0:
        toll = live_toll = SHUT_DOOR
    elif shut:
        free_at = fmin(f32(gates.opens[gate] - step) * w.model.dt, SHUT_EXIT)
        toll = SHUT_EXIT + free_at
    elif gate >= 0 and gates.allowance[gate] > 0:
        sorts = fmax(f32(1) - gates.credit[gate], 0) / gates.allowance[gate]
        free_at = sorts * f32(w.schedule.sort) * w.model.dt

    conveyance = toll_of(w, way, step)
    toll += conveyance
    live_toll += conveyance + (w.service.wait[ways.point[way]] if ways.point[way] >= 0 else f32(0))

    region, used = ways.region[way], False
    slowness, begin = w.regions.slowness[region], ways.bin_start[way]
    for at in range(begin, ways.bin_start[way + 1]):
        free_at = fmax(free_at, f32((at - begin) * (at - begin)) * (slowness / f32(BIN_SCALE)))
        lasts = f32(traffic.queued[at]) * (f32(1) / flow)
        traffic.served_from[at], traffic.served_for[at], traffic.queued[at] = free_at, lasts, 0
        free_at += lasts
        used |= lasts > 0
    if used and (atomic_exchange(traffic.used, region, step) == step or against > 0):
        traffic.mixed[region] = step

    onto = ways.flight[way]  # or a raked level, which wheelchairs avoid
    if onto < 0 <= ways.beyond[way]:
        onto = w.regions.floor[w.mesh.region[ways.beyond[way]]]
        onto = onto if onto != w.regions.floor[region] else np.int32(-1)
    for kind in range(w.kinds.total):
        avoided = kind * w.kinds.things
        too_wide = w.kinds.width[kind] - ways.clear[way]
        own = TOO_NARROW * (f32(1) + f32(10) * too_wide) if too_wide > 0 else f32(0)
        if (gate >= 0 and w.kinds.avoided[avoided + gate]) or (
            onto >= 0 and w.kinds.avoided[avoided + gates.total + onto]
        ):
            own = f32(np.inf)
        in_the_way = blocked if w.kinds.shortest[kind] else f32(0)
        w.costs.toll[2 * kind * ways.total + way] = own + toll + in_the_way
        w.costs.toll[(2 * kind + 1) * ways.total + way] = own + live_toll + blocked + against
