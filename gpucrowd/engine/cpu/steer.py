"""Finds each person's heading toward their way, and their free speed.

The twin of kernels/steer.cu.
"""

from typing import NamedTuple

from numpy import float32 as f32

from gpucrowd.engine.constants import (
    ADRIFT,
    ASTRAY,
    BROAD_WAY,
    CORNER_TURN,
    CORNER_TURN_REACH,
    FAR,
    GAP_REACH,
    LEAST_SLACK,
    LEAST_SLACK_TIME,
    MOST_SLACK_SHARE,
    NO_WAY,
    OBSTRUCTED,
    OVERSTEP,
    PAST,
    QUEUE_HEAD,
    SLACK_SHARE,
    TINY,
    WIDEST_GAP,
    WIDEST_SWING,
    ZONE_OVERSTEP,
    ZONE_SLACK,
)
from gpucrowd.engine.cpu.activity import doing_of
from gpucrowd.engine.cpu.escalators import free_speed
from gpucrowd.engine.cpu.gates import is_shut
from gpucrowd.engine.cpu.memory import atomic_add
from gpucrowd.engine.cpu.options import choose_way, is_border
from gpucrowd.engine.cpu.simd import Mask, fabs, fmax, fmin, load, sqrt, store
from gpucrowd.engine.cpu.spots import divert
from gpucrowd.engine.state import World
from gpucrowd.jit import i64, inline, subroutine
from gpucrowd.navigation.lookup import (
    Path,
    cell_of,
    depth_in,
    in_front,
    is_in_view,
    pace_at,
    path_to,
    triangle_at,
    triangle_beside,
    turn_at,
)
from gpucrowd.navigation.records import ARRIVED, Ways


@inline
def is_due(w: World, i: int, step: int) -> Mask:
    """Which of WIDTH slots have walked off their slack, and need a new heading.

    It also copies their headings to `next`, and takes this step off their slack.
    """
    store(w.next.ex, i, load(w.now.ex, i))
    store(w.next.ey, i, load(w.now.ey, i))
    walked = (fabs(load(w.now.vx, i)) + fabs(load(w.now.vy, i))) * w.model.dt
    slack = load(w.body.slack, i) - walked
    store(w.body.slack, i, slack)
    under_way = (load(w.body.beyond, i) == 0) & (f32(step) * w.model.dt >= load(w.body.delay, i))
    return under_way & (slack <= 0)


@inline
def aside_of(ways: Ways, way: int, x: f32, y: f32) -> f32:
    """How far a point lies to the right of an inner way's middle."""
    return (x - ways.x[way]) * ways.ny[way] - (y - ways.y[way]) * ways.nx[way]


@subroutine
def keep_track(w: World, i: int, step: int) -> None:
    """Finds slot i's triangle, and a new way if they have passed theirs or left its region."""
    ways, x, y, way, before = w.ways, w.now.x[i], w.now.y[i], w.body.way[i], w.body.triangle[i]
    floor = w.body.floor[i]
    same_floor = before >= 0 and w.regions.floor[w.mesh.region[before]] == floor
    if not same_floor or depth_in(w.mesh, before, x, y) < 0:
        found = triangle_at(w.mesh, cell_of(w.grid, floor, x, y), x, y)
        w.body.triangle[i] = found if found >= 0 else max(before, 0)
    region = w.mesh.region[w.body.triangle[i]]
    if way < 0:
        if way == NO_WAY and region != w.mesh.region[before]:
            choose_way(w, i, i64(NO_WAY), i64(NO_WAY), step)
        return
    moved, beyond = region != ways.region[way], ways.beyond[way]
    passed = beyond >= 0 and (moved or w.mesh.region[beyond] == region)
    if passed:
        passed = in_front(ways, way, x, y) < (f32(0.02) if moved else f32(0))
        passed &= fabs(aside_of(ways, way, x, y)) < ways.half[way] + (f32(0.3) if moved else f32(0))
        passed &= w.body.remaining[i] < ways.half[way] + ASTRAY
    if passed:
        atomic_add(w.traffic.passed, way, 1)
    if passed or (moved and beyond >= 0 and w.mesh.region[beyond] == region):
        choose_way(w, i, i64(w.agents.then[w.body.person[i]]), i64(ways.back[way]), step)
    elif moved:
        own = before if same_floor and depth_in(w.mesh, before, x, y) > -OVERSTEP else -1
        if same_floor and w.regions.pace[region] != w.regions.pace[ways.region[way]]:
            cell = cell_of(w.grid, floor, x, y)
            own = triangle_beside(w.mesh, cell, before, x, y, ZONE_OVERSTEP)
        if own >= 0:
            w.body.triangle[i] = own
        else:
            choose_way(w, i, i64(NO_WAY), i64(NO_WAY), step)


@inline
def unit(dx: f32, dy: f32) -> tuple[f32, f32, f32]:
    """A vector's direction and length."""
    length = fmax(sqrt(dx * dx + dy * dy), TINY)
    return dx / length, dy / length, length


@inline
def first_stretch(w: World, bend: int, x: f32, y: f32) -> tuple[f32, f32, f32]:
    """The direction and the length of a path's first straight stretch."""
    mesh, corner = w.mesh, w.paths.corner[bend]
    dx, dy = mesh.x[corner] - x, mesh.y[corner] - y
    if w.paths.parent[bend] < 0:
        return mesh.uy[corner], -mesh.ux[corner], fabs(dx * mesh.uy[corner] - dy * mesh.ux[corner])
    return unit(dx, dy)


@inline
def slant(w: World, way: int, then: int, x: f32, y: f32) -> tuple[f32, f32, f32]:
    """The direction in which to cross a way that is in view.

    It points toward the first bend of the path to the next way, `then`.
    """
    ways, half = w.ways, w.ways.half[way]
    nx, ny, ahead = ways.nx[way], ways.ny[way], fmax(in_front(ways, way, x, y), 0)
    aside = aside_of(ways, way, x, y)
    foot = fmin(fmax(aside, f32(-0.9) * half), f32(0.9) * half)
    foot_x, foot_y = ways.x[way] + foot * ny, ways.y[way] - foot * nx
    bend = path_to(w.mesh, ways, w.paths, then, ways.beyond[way], foot_x, foot_y).bend
    if bend != ARRIVED:
        dx, dy, length = first_stretch(w, bend, foot_x, foot_y)
        depth, to_side = (
            fmax(length * (dx * nx + dy * ny), f32(0.1)),
            foot + length * (dx * ny - dy * nx),
        )
        foot = fmin(fmax(aside + (to_side - aside) * ahead / (ahead + depth), -half), half)
    ahead = fmax(ahead, f32(1e-3))
    return unit(ahead * nx + (foot - aside) * ny, ahead * ny - (foot - aside) * nx)


class Swings(NamedTuple):
    """For each side, the sine of the turn that corners call for, and the nearest one's distance."""

    to_left: f32
    right_at: f32
    to_right: f32
    left_at: f32


@inline
def swing(
    w: World, so_far: Swings, node: int, x: f32, y: f32, dx: f32, dy: f32, on_left: bool, reach: f32
) -> Swings:
    """Adds the turn that one corner calls for, if it is within `reach`.

    People head for the tangent to the circle of the corner's clearance, and turn further away when
    they are close to it.
    """
    mesh, corner = w.mesh, w.paths.corner[node]
    cx, cy, distance = unit(mesh.x[corner] - x, mesh.y[corner] - y)
    across = fabs(dx * mesh.bottleneck_y[corner] - dy * mesh.bottleneck_x[corner])
    clearance, aside = fmin(mesh.clearance[corner], f32(1) / (across + TINY)), dx * cy - dy * cx
    tangent = fmin(clearance / distance, 1) - (aside if on_left else -aside)
    turn = fmax(tangent, 0) if dx * cx + dy * cy > 0 else f32(0)
    turn += (
        CORNER_TURN
        * fabs(aside)
        * fmax(f32(1) - distance / (CORNER_TURN_REACH * clearance + TINY), 0)
    )
    turn = turn if distance < reach else f32(0)
    to_left, right_at, to_right, left_at = so_far
    if on_left:
        return Swings(to_left, right_at, fmax(to_right, turn), fmin(left_at, distance))
    return Swings(fmax(to_left, turn), fmin(right_at, distance), to_right, left_at)


@inline
def corner_weight(own_at: f32, other_at: f32, other_turn: f32) -> f32:
    """The weight of one side's turn. It falls below 1 if a nearer corner presses from the other."""
    return f32(1) - fmax(f32(1) - other_at / own_at, 0) * fmin(f32(3) * other_turn, 1)


@inline
def heading(w: World, i: int, path: Path, step: int) -> tuple[f32, f32, f32]:
    """The direction along the path but clear of its corners, and the nearest corner's distance."""
    paths, x, y, way, bend = w.paths, w.now.x[i], w.now.y[i], w.body.way[i], path.bend
    dx, dy, reach = first_stretch(w, bend, x, y)
    gate, nearest = w.ways.gate[way], reach
    narrow = fmin(BROAD_WAY, w.ways.clear[way] / OBSTRUCTED)
    if w.ways.exit[way] < 0 and w.ways.point[way] < 0 and f32(2) * w.ways.half[way] > narrow:
        then = w.agents.then[w.body.person[i]]
        free = gate < 0 or (w.gates.allowance[gate] == 0 and not is_shut(w.gates, gate, step))
        if then >= 0 and free and is_in_view(w.ways, paths, way, bend, x, y):
            dx, dy, reach = slant(w, way, then, x, y)
    if paths.parent[bend] < 0:
        reach = FAR
    swings = Swings(f32(0), FAR, f32(0), FAR)
    left, right = paths.left[path.funnel], paths.right[path.funnel]
    while max(left, right) != bend:  # down both sides of the funnel
        node = max(left, right)
        swings = swing(w, swings, node, x, y, dx, dy, node == left, reach)
        left, right = (paths.parent[node], right) if node == left else (left, paths.parent[node])
    if paths.parent[bend] >= 0:
        on_left = turn_at(w.mesh, paths, bend, x, y) > 0
        swings = swing(w, swings, bend, x, y, dx, dy, on_left, FAR)
        if left != right and paths.parent[min(left, right)] >= 0:
            swings = swing(w, swings, min(left, right), x, y, dx, dy, not on_left, reach)
    to_left, right_at, to_right, left_at = swings
    nearest = fmin(nearest, fmin(left_at, right_at))
    # Where both sides press, the further corner gives way to the nearer.
    sine = to_left * corner_weight(right_at, left_at, to_right) - to_right * corner_weight(
        left_at, right_at, to_left
    )
    sine = fmin(fmax(sine, -WIDEST_SWING), WIDEST_SWING)
    cosine = sqrt(f32(1) - sine * sine)
    return dx * cosine - dy * sine, dy * cosine + dx * sine, nearest


@inline
def course(w: World, bend: int, x: f32, y: f32) -> tuple[f32, f32]:
    """The direction through the bottleneck at a path's first corner, if that is near and narrow.

    Otherwise it is the direction of the path.
    """
    corner, (dx, dy, length) = w.paths.corner[bend], first_stretch(w, bend, x, y)
    nx, ny, size = unit(-w.mesh.bottleneck_y[corner], w.mesh.bottleneck_x[corner])
    if w.paths.parent[bend] < 0 or length > GAP_REACH or size < f32(2) / WIDEST_GAP:
        return dx, dy
    return (nx, ny) if nx * dx + ny * dy > 0 else (-nx, -ny)


@inline
def is_at_head(ways: Ways, way: int, path: Path, x: f32, y: f32) -> bool:
    """Whether someone is at the head of a way's queue.

    The path to an inner way is measured to its middle, so half the way's width is allowed for.
    """
    if ways.exit[way] >= 0:
        return bool(path.length <= QUEUE_HEAD)
    return path.length <= QUEUE_HEAD + ways.half[way] and in_front(ways, way, x, y) <= QUEUE_HEAD


@inline
def is_adrift(w: World, i: int) -> bool:
    """Whether someone who makes for a zone's border has been pushed or pulled off their heading.

    Another piece of the border may then be the best.
    """
    vx, vy = w.now.vx[i], w.now.vy[i]
    if w.zones.total == 0 or not is_border(w, w.body.way[i]):
        return False
    return vx * w.now.ex[i] + vy * w.now.ey[i] < ADRIFT * sqrt(vx * vx + vy * vy)


@subroutine
def aim(w: World, i: int, step: int) -> None:
    """Finds slot i's way, heading, free speed and slack anew."""
    if doing_of(w, i) >= PAST:
        return  # they walk straight on until the next update
    keep_track(w, i, step)
    body, x, y = w.body, w.now.x[i], w.now.y[i]
    path = Path(f32(0), i64(0), i64(0))
    for again in (False, True):
        if body.way[i] < 0:
            w.next.ex[i] = w.next.ey[i] = body.free[i] = body.remaining[i] = 0
            return
        path = path_to(w.mesh, w.ways, w.paths, body.way[i], body.triangle[i], x, y)
        if again or (path.length < body.remaining[i] + ASTRAY and not is_adrift(w, i)):
            break
        choose_way(w, i, i64(NO_WAY), i64(NO_WAY), step)
    if w.schedule.has_journeys and divert(w, i, path, step):
        return
    if path.bend == ARRIVED:
        body.remaining[i], body.free[i] = -1, 0
        return
    ex, ey, nearest = heading(w, i, path, step)
    way = body.way[i]
    w.next.ex[i], w.next.ey[i], body.remaining[i] = ex, ey, path.length
    body.free[i] = free_speed(w, i, ex, ey, step)
    body.course_x[i], body.course_y[i] = course(w, path.bend, x, y)
    least = fmin(fmin(LEAST_SLACK, LEAST_SLACK_TIME * body.free[i]), MOST_SLACK_SHARE * nearest)
    body.slack[i] = fmin(fmax(SLACK_SHARE * nearest, least), ASTRAY)
    if w.zones.total > 0:
        cell = cell_of(w.grid, body.floor[i], x, y)
        body.free[i] *= pace_at(w.zones, cell, x, y)
        beside = w.zones.triangle_start[cell] < w.zones.triangle_start[cell + 1]
        if beside or w.regions.pace[w.ways.region[way]] < 1:
            body.slack[i] = fmin(body.slack[i], ZONE_SLACK)
    gate = w.ways.gate[way]
    if gate >= 0 and w.gates.allowance[gate] > 0 and not is_at_head(w.ways, way, path, x, y):
        w.agents.ticket[body.person[i]] = step
