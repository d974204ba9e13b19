"""The laws of motion, as docs/model.md states them. The twin of kernels/forces.cuh."""

import math

from numpy import float32 as f32

from gpucrowd.engine.constants import (
    BEHIND_THEM,
    BOLDNESS,
    CONVERGING,
    CROSSING,
    CROWD_RADIUS,
    FULLY_CROSSING,
    LANE_SHARE,
    TINY,
    TURNED,
    TURNED_IMPATIENT,
)
from gpucrowd.engine.cpu.lanes import Lanes, Mask, exp2, fabs, fmax, fmin, select, sqrt
from gpucrowd.engine.state import Parameters
from gpucrowd.jit import inline


@inline
def clamp(x: Lanes) -> Lanes:
    return fmin(fmax(x, 0), 1)


@inline
def sat(x: Lanes) -> Lanes:
    return fmin(fmax(x, -1), 1)


@inline
def repulsion(strength: f32, length: f32, gap: Lanes) -> Lanes:
    """A exp(−gap / B)."""
    return strength * exp2(gap * (f32(-math.log2(math.e)) / length))


@inline
def attention(p: Parameters, cosine: Lanes) -> Lanes:
    """The weight of a neighbour's repulsion: 1 straight ahead, `rear_weight` straight behind."""
    return f32(0.5) * (f32(1) + p.rear_weight) + f32(0.5) * (f32(1) - p.rear_weight) * cosine


@inline
def contact(
    p: Parameters, overlap: Lanes, nx: Lanes, ny: Lanes, dvx: Lanes, dvy: Lanes
) -> tuple[Lanes, Lanes]:
    """k h n + κ h (Δv·t) t, where n points away from the other body and Δv is its velocity."""
    push, drag = p.body_stiffness * overlap, p.friction * overlap * (dvy * nx - dvx * ny)
    return push * nx - drag * ny, push * ny + drag * nx


@inline
def added_mass(p: Parameters, overlap: Lanes, repulsion_slope: Lanes) -> Lanes:
    """What a contact adds to the mass in `accelerate`, so that no dt makes it unstable."""
    return p.dt * (p.friction * overlap + f32(0.5) * p.dt * (p.body_stiffness + repulsion_slope))


@inline
def cushion(p: Parameters, approach: Lanes) -> Lanes:
    """How much a wall's push grows in half a step. Without it, a long step bounces off the wall."""
    return f32(0.5) * p.dt * p.body_stiffness * approach


@inline
def crossing(facing: Lanes) -> Lanes:
    """c: how far someone who is bound elsewhere crosses one's path, from e·eⱼ."""
    return clamp((CROSSING - facing) * (f32(1) / (CROSSING - FULLY_CROSSING)))


@inline
def squeezed(p: Parameters, radii: Lanes, across: Lanes, impatience: Lanes, strain: Lanes) -> Lanes:
    """The room that two people need to pass. They turn sideways, and far at a standstill."""
    turned = fmax(TURNED + TURNED_IMPATIENT * impatience, 2 * strain - 1)
    return radii * (1 - p.squeeze * across * turned)


@inline
def passing_side(p: Parameters, against: Lanes, leftward: Lanes) -> Lanes:
    """The bias b: to the right of an oncomer, and behind someone who crosses."""
    return p.keep_right * against + BEHIND_THEM * leftward * (1 - against)


@inline
def emboldened(p: Parameters, way: Lanes, across: Lanes, against: Lanes) -> Lanes:
    """People count on a crosser to move on, and on an oncomer to step aside."""
    return fmax(way * (1 + BOLDNESS * across), p.passing_speed * p.time_gap * against * against)


@inline
def leads(dx: Lanes, dy: Lanes, ex: Lanes, ey: Lanes) -> Mask:
    """Whether the other is further along the sum e of both directions. Of two, only one leads."""
    return dx * (ex + f32(1e-3)) + dy * (ey + f32(6e-4)) > 0  # the skew breaks exact symmetry


@inline
def headway(p: Parameters, gap: Lanes, aside: Lanes, lane: Lanes) -> Lanes:
    """The free distance to someone ahead, which grows as they stand outside one's lane."""
    return gap + p.lane_edge * fmax(fabs(aside) - lane, 0)


@inline
def dodge(p: Parameters, way: Lanes, aside: Lanes) -> Lanes:
    """The urge to pass someone on the left (+) or on the right (−)."""
    look = f32(1) / (p.range - f32(0.35))
    return fmax(1 - way * look, 0) * sat(-10 * aside)


@inline
def nearness(square: Lanes) -> Lanes:
    """q, from a neighbour's squared distance. Its sum is the `crowding`."""
    return fmax(1 - square * (f32(1) / (CROWD_RADIUS * CROWD_RADIUS)), 0)


@inline
def density(crowding: Lanes) -> Lanes:
    return (f32(1) + crowding) * (f32(2 / math.pi) / (CROWD_RADIUS * CROWD_RADIUS))


@inline
def elbow_room(p: Parameters, crowding: Lanes) -> Lanes:
    """1 in the open, falling to 0 at `give_way_density`."""
    room = clamp(2 - density(crowding) * (f32(2) / (p.give_way_density + TINY)))
    return fmax(room, select(p.give_way_density > 0, 0, 1))


@inline
def precedence(p: Parameters, lag: Lanes, lagging: Lanes, crowding: Lanes, poise: Lanes) -> Lanes:
    """Those who are behind their companions press on, and the others round them hold back."""
    turn = (1 + p.catching_up * lag) / (1 + p.catching_up * lagging / (0.1 + crowding))
    return turn + poise * (1 - turn)


@inline
def walking_speed(p: Parameters, free: Lanes, way: Lanes, factor: Lanes) -> Lanes:
    """min(v0, factor · max(headway / T, creep speed))."""
    limit = fmax(way * (f32(1) / (p.time_gap + TINY)), p.creep_speed) * factor
    return fmin(free, fmax(limit, select(p.time_gap > 0, 0, 1e9)))


@inline
def reserve(p: Parameters, impatience: Lanes, converging: Lanes, crowding: Lanes) -> Lanes:
    """The share of the repulsion that is left. The impatient close up where paths converge."""
    return 1 - p.closing_up * impatience * clamp(converging / (CONVERGING * (1 + crowding)) - 1)


@inline
def spreading(p: Parameters, mixing: Lanes) -> Lanes:
    """Among other streams, people keep to their lane."""
    return p.spreading * (1 - LANE_SHARE * fmin(mixing, 1))


@inline
def pressure(free: Lanes, speed: Lanes, crowding: Lanes, impatience: Lanes) -> Lanes:
    """How fast one makes for where the crowd is thinner. It fades, so that a queue stands still."""
    return fmin(free, 2 * speed) * (1 - impatience) * clamp((crowding - 0.6) * (1 / 3))


@inline
def sidestep(p: Parameters, free: Lanes, speed: Lanes, urge: Lanes, room: Lanes) -> Lanes:
    return p.sidestep * sat(urge) * fmax(speed, free * room)


@inline
def desired_velocity(free: Lanes, forward: Lanes, left: Lanes) -> tuple[Lanes, Lanes]:
    """Along the route and to its left: never backwards, and never above the free speed."""
    forward = fmin(fmax(forward, 0), free)
    scale = fmin(free / sqrt(forward * forward + left * left + TINY), 1)
    return forward * scale, left * scale


@inline
def arccos(x: Lanes) -> Lanes:
    """Within 7e-5 (Abramowitz and Stegun, 4.4.45)."""
    a = fmin(fabs(x), 1)
    angle = sqrt(1 - a) * (1.5707288 + a * (-0.2121144 + a * (0.0742610 - 0.0187293 * a)))
    return select(x < 0, math.pi - angle, angle)


@inline
def willingness(
    p: Parameters, room: Lanes, impatience: Lanes, wall: Lanes, past_comfort: Lanes
) -> Lanes:
    """How far one holds back for a companion: not in a crush, nor in file along a wall."""
    in_file = clamp(2 - past_comfort * (f32(1) / (p.file_distance + TINY)))
    hemmed_in = clamp(3 - wall * (f32(3) / (p.file_distance + TINY)))
    return room * (1 - impatience) * (1 - in_file * hemmed_in)


@inline
def vision(p: Parameters, cosine: Lanes) -> Lanes:
    """β1 θ, where θ is the head turn that brings the companion into view. a = −β1 θ v."""
    return p.vision * fmax(arccos(cosine) - p.field_of_view_degrees * f32(math.pi / 180), 0)


@inline
def belonging(p: Parameters, pull: Lanes, distance: Lanes, comfort: Lanes) -> Lanes:
    """β2 λ, which sets in between one and one and a half times the comfort distance."""
    return p.belonging * pull * clamp(2 * (distance - comfort) / (comfort + TINY))


@inline
def top_speed(p: Parameters, speed: Lanes) -> Lanes:
    """No move may be longer than the range within which walls are listed."""
    return fmin(p.hurry * speed, f32(0.7) * p.range / p.dt)


@inline
def accelerate(
    p: Parameters, vx: Lanes, vy: Lanes, ax: Lanes, ay: Lanes, drag: Lanes, added: Lanes, top: Lanes
) -> tuple[Lanes, Lanes]:
    """One linearly implicit step of dv/dt = a − drag · v, up to the speed `top`."""
    inertia = f32(1) + f32(0.5) * p.dt / p.relaxation_time + p.dt * drag + added * (f32(1) / p.mass)
    rate = p.dt / inertia
    vx, vy = vx + rate * (ax - drag * vx), vy + rate * (ay - drag * vy)
    scale = fmin(top / sqrt(vx * vx + vy * vy + TINY), 1)
    return settle(vx * scale), settle(vy * scale)


@inline
def lose_patience(p: Parameters, impatience: Lanes, progress: Lanes, free: Lanes) -> Lanes:
    """It tends to 1 below a tenth of the free speed, and to 0 above three tenths."""
    held_up = clamp((0.3 * free - progress) / (0.2 * free + TINY))
    rate = select(p.patience > 0, p.dt / fmax(p.patience, p.dt), 0)
    return settle(impatience + rate * (held_up - impatience))


@inline
def settle(x: Lanes) -> Lanes:
    """Ends a decay before it reaches the subnormal numbers, which are slow."""
    return select(fabs(x) < TINY, 0, x)
