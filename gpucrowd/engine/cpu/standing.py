"""How those who stand make room, and return to their place. The twin of kernels/standing.cuh."""

from numpy import float32 as f32

from gpucrowd.engine.constants import (
    AT_HOME,
    CLEAR_PATH,
    HOME_DRIFT,
    HOMING_BOOST,
    HOMING_SPEED,
    TINY,
)
from gpucrowd.engine.cpu.forces import clamp, sat
from gpucrowd.engine.cpu.gathers import column, gather
from gpucrowd.engine.cpu.simd import Vec, fabs, fmax, fmin, load, select, sqrt
from gpucrowd.engine.state import Parameters, World
from gpucrowd.jit import inline


@inline
def out_of_the_way(p: Parameters, dx: Vec, dy: Vec, ex: Vec, ey: Vec, gap: Vec) -> tuple[Vec, Vec]:
    """The urge to step off the line of a walker at this offset, who has the heading e."""
    ahead, aside = -(dx * ex + dy * ey), dx * ey - dy * ex
    near = clamp(1 - gap * (f32(1) / (p.range - f32(0.35)))) * clamp(1 + 5 * ahead)
    urge = near * clamp(5 * (CLEAR_PATH - fabs(aside))) * sat(50 * aside + 0.25)
    return -urge * ey, urge * ex


@inline
def standing_velocity(
    w: World, i: int, urge_x: Vec, urge_y: Vec, walkers: Vec, step: int
) -> tuple[Vec, Vec]:
    """The desired velocity of someone who stands: out of the walkers' way, and back to their home.

    Those who wait for companions have no home to return to.
    """
    scale = w.model.making_room / fmax(sqrt(urge_x * urge_x + urge_y * urge_y), 1)
    person = column(w.body.person, i, 1)
    at_home = f32(step) * w.model.dt < gather(w.agents.home_until, person)
    scale *= select(at_home, gather(w.agents.yielding, person), 1)
    dx = gather(w.agents.home_x, person) - load(w.now.x, i)
    dy = gather(w.agents.home_y, person) - load(w.now.y, i)
    away = sqrt(dx * dx + dy * dy)
    beset = clamp(4 * walkers)
    excess = fmax(away - AT_HOME - HOME_DRIFT * beset, 0)
    homing = HOMING_SPEED * fmin(2 * excess, 1 + HOMING_BOOST * beset) / (away + TINY)
    homing = select(at_home, homing, 0)
    return scale * urge_x + homing * dx, scale * urge_y + homing * dy
