"""The laws of motion, as docs/model.md states them. The twin of kernels/forces.cuh."""

import math

from numpy import float32 as f32

from gpucrowd.engine.constants import (
    CONVERGING,
    CROSSER_HEADWAY,
    CROSSING,
    CROWD_RADIUS,
    FULLY_CROSSING,
    LANE_SHARE,
    PASS_BEHIND,
    TINY,
    TURNED,
    TURNED_IMPATIENT,
)
from gpucrowd.engine.cpu.simd import Mask, Vec, exp2, fabs, fmax, fmin, select, sqrt
from gpucrowd.engine.state import Parameters
from gpucrowd.jit import inline


@inline
def clamp(x: Vec) -> Vec:
    return fmin(fmax(x, 0), 1)


@inline
def sat(x: Vec) -> Vec:
    return fmin(fmax(x, -1), 1)


@inline
def repulsion(strength: f32, length: f32, gap: Vec) -> Vec:
    """A exp(−gap / B)."""
    return strength * exp2(gap * (f32(-math.log2(math.e)) / length))


@inline
def attention(p: Parameters, cosine: Vec) -> Vec:
    """The weight of a neighbour's repulsion: 1 straight ahead, `rear_weight` straight behind."""
    return f32(0.5) * (f32(1) + p.rear_weight) + f32(0.5) * (f32(1) - p.rear_weight) * cosine


@inline
def contact(p: Parameters, overlap: Vec, nx: Vec, ny: Vec, dvx: Vec, dvy: Vec) -> tuple[Vec, Vec]:
    """k h n + κ h (Δv·t) t, where n points away from the other body and Δv is its velocity."""
    push, drag = p.body_stiffness * overlap, p.friction * overlap * (dvy * nx - dvx * ny)
    return push * nx - drag * ny, push * ny + drag * nx


@inline
def added_mass(p: Parameters, overlap: Vec, repulsion_slope: Vec) -> Vec:
    """What a contact adds to the mass in `accelerate`, so that no dt makes it unstable."""
    return p.dt * (p.friction * overlap + f32(0.5) * p.dt * (p.body_stiffness + repulsion_slope))


@inline
def cushion(p: Parameters, approach: Vec) -> Vec:
    """How much a wall's push grows in half a step. Without it, a long step bounces off the wall."""
    return f32(0.5) * p.dt * p.body_stiffness * approach


@inline
def crossing(facing: Vec) -> Vec:
    """c: how far someone of another stream crosses one's path, from `facing` = e·eⱼ."""
    return clamp((CROSSING - facing) * (f32(1) / (CROSSING - FULLY_CROSSING)))


@inline
def squeezed(p: Parameters, radii: Vec, across: Vec, impatience: Vec, strain: Vec) -> Vec:
    """The sum of two radii, less what people gain by turning sideways.

    At a standstill they turn far.
    """
    turned = fmax(TURNED + TURNED_IMPATIENT * impatience, 2 * strain - 1)
    return radii * (1 - p.squeeze * across * turned)


@inline
def passing_side(p: Parameters, against: Vec, leftward: Vec) -> Vec:
    """The bias b: to the right of an oncomer, and behind someone who crosses."""
    return p.keep_right * against + PASS_BEHIND * leftward * (1 - against)


@inline
def passing_headway(p: Parameters, way: Vec, across: Vec, against: Vec) -> Vec:
    """The headway as people judge it: they expect a crosser to move on, and an oncomer to yield."""
    return fmax(
        way * (1 + CROSSER_HEADWAY * across), p.passing_speed * p.time_gap * against * against
    )


@inline
def leads(dx: Vec, dy: Vec, ex: Vec, ey: Vec) -> Mask:
    """Whether a neighbour is further along e, the sum of both directions.

    Of two, only one leads.
    """
    return dx * (ex + f32(1e-3)) + dy * (ey + f32(6e-4)) > 0  # the skew breaks exact symmetry


@inline
def headway(p: Parameters, gap: Vec, aside: Vec, lane: Vec) -> Vec:
    """The free distance to someone ahead, which grows as they stand outside one's lane."""
    return gap + p.lane_edge * fmax(fabs(aside) - lane, 0)


@inline
def dodge(p: Parameters, way: Vec, aside: Vec) -> Vec:
    """The urge to pass someone on the left (+) or on the right (−)."""
    per_reach = f32(1) / (p.range - f32(0.35))
    return fmax(1 - way * per_reach, 0) * sat(-10 * aside)


@inline
def nearness(square: Vec) -> Vec:
    """q, from a neighbour's squared distance. Its sum is the `crowding`."""
    return fmax(1 - square * (f32(1) / (CROWD_RADIUS * CROWD_RADIUS)), 0)


@inline
def density(crowding: Vec) -> Vec:
    return (f32(1) + crowding) * (f32(2 / math.pi) / (CROWD_RADIUS * CROWD_RADIUS))


@inline
def elbow_room(p: Parameters, crowding: Vec) -> Vec:
    """How freely someone can move: 1 in the open, falling to 0 at `give_way_density`."""
    room = clamp(2 - density(crowding) * (f32(2) / (p.give_way_density + TINY)))
    return fmax(room, select(p.give_way_density > 0, 0, 1))


@inline
def precedence(p: Parameters, lag: Vec, lagging: Vec, crowding: Vec, poise: Vec) -> Vec:
    """A factor on the speed. Those behind their companions press on, and the others hold back."""
    turn = (1 + p.catching_up * lag) / (1 + p.catching_up * lagging / (0.1 + crowding))
    return turn + poise * (1 - turn)


@inline
def walking_speed(p: Parameters, free: Vec, way: Vec, factor: Vec) -> Vec:
    """min(v0, factor · max(headway / T, creep speed))."""
    limit = fmax(way * (f32(1) / (p.time_gap + TINY)), p.creep_speed) * factor
    return fmin(free, fmax(limit, select(p.time_gap > 0, 0, 1e9)))


@inline
def repulsion_share(p: Parameters, impatience: Vec, converging: Vec, crowding: Vec) -> Vec:
    """K: the share of the repulsion that is left. The impatient close up where paths converge."""
    return 1 - p.closing_up * impatience * clamp(converging / (CONVERGING * (1 + crowding)) - 1)


@inline
def spreading(p: Parameters, mixing: Vec) -> Vec:
    """The rate of moving sideways to where the crowd is thinner. It is less among other streams."""
    return p.spreading * (1 - LANE_SHARE * fmin(mixing, 1))


@inline
def pressure(free: Vec, speed: Vec, crowding: Vec, impatience: Vec) -> Vec:
    """How fast one makes for where the crowd is thinner. It fades, so that a queue stands still."""
    return fmin(free, 2 * speed) * (1 - impatience) * clamp((crowding - 0.6) * (1 / 3))


@inline
def sidestep(p: Parameters, free: Vec, speed: Vec, urge: Vec, room: Vec) -> Vec:
    return p.sidestep * sat(urge) * fmax(speed, free * room)


@inline
def desired_velocity(free: Vec, forward: Vec, left: Vec) -> tuple[Vec, Vec]:
    """u, along the heading and to its left: never backwards, and never above the free speed."""
    forward = fmin(fmax(forward, 0), free)
    scale = fmin(free / sqrt(forward * forward + left * left + TINY), 1)
    return forward * scale, left * scale


@inline
def arccos(x: Vec) -> Vec:
    """The arc cosine, within 7e-5 (Abramowitz and Stegun, 4.4.45)."""
    a = fmin(fabs(x), 1)
    angle = sqrt(1 - a) * (1.5707288 + a * (-0.2121144 + a * (0.0742610 - 0.0187293 * a)))
    return select(x < 0, math.pi - angle, angle)


@inline
def willingness(p: Parameters, room: Vec, impatience: Vec, wall: Vec, past_comfort: Vec) -> Vec:
    """W: how far one holds back for a companion. It is 0 in a crush, and in file along a wall."""
    in_file = clamp(2 - past_comfort * (f32(1) / (p.file_distance + TINY)))
    hemmed_in = clamp(3 - wall * (f32(3) / (p.file_distance + TINY)))
    return room * (1 - impatience) * (1 - in_file * hemmed_in)


@inline
def vision(p: Parameters, cosine: Vec) -> Vec:
    """β1 θ, where θ is the head turn that brings the companion into view. a = −β1 θ v."""
    return p.vision * fmax(arccos(cosine) - p.field_of_view_degrees * f32(math.pi / 180), 0)


@inline
def belonging(p: Parameters, pull: Vec, distance: Vec, comfort: Vec) -> Vec:
    """β2 λ, which sets in between one and one and a half times the comfort distance."""
    return p.belonging * pull * clamp(2 * (distance - comfort) / (comfort + TINY))


@inline
def top_speed(p: Parameters, speed: Vec) -> Vec:
    """The speed limit. No move may be longer than the range within which walls are listed."""
    return fmin(p.hurry * speed, f32(0.7) * p.range / p.dt)


@inline
def accelerate(
    p: Parameters, vx: Vec, vy: Vec, ax: Vec, ay: Vec, drag: Vec, added: Vec, top: Vec
) -> tuple[Vec, Vec]:
    """One linearly implicit step of dv/dt = a − drag · v, up to the speed `top`."""
    inertia = f32(1) + f32(0.5) * p.dt / p.relaxation_time + p.dt * drag + added * (f32(1) / p.mass)
    rate = p.dt / inertia
    vx, vy = vx + rate * (ax - drag * vx), vy + rate * (ay - drag * vy)
    scale = fmin(top / sqrt(vx * vx + vy * vy + TINY), 1)
    return settle(vx * scale), settle(vy * scale)


@inline
def lose_patience(p: Parameters, impatience: Vec, progress: Vec, free: Vec) -> Vec:
    """The impatience after a step.

    It tends to 1 below a tenth of the free speed, and to 0 above three tenths.
    """
    held_up = clamp((0.3 * free - progress) / (0.2 * free + TINY))
    rate = select(p.patience > 0, p.dt / fmax(p.patience, p.dt), 0)
    return settle(impatience + rate * (held_up - impatience))


@inline
def settle(x: Vec) -> Vec:
    """Ends a decay before it reaches the subnormal numbers, which are slow."""
    return select(fabs(x) < TINY, 0, x)
