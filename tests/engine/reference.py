"""One step of docs/model.md on one floor, in float64 and over all pairs of people.

It shares no code and no constant with the engine: the numbers and the one-letter names are those of
docs/model.md. Points and vectors are complex numbers. The ways, headings, courses and lags are
given. Walls do not stop a move here, so the result does not hold for people who come within 4 cm of
a wall.
"""

import itertools
from typing import NamedTuple

import numpy as np
import shapely

CROWDING_RANGE = 1.25


class Ways(NamedTuple):
    """How people's ways relate. Arrays are by two persons, unless noted."""

    same: np.ndarray
    one_region: np.ndarray
    parting: np.ndarray  # they are two ways out of one region, or one way from its two sides
    roomy: np.ndarray  # by person: their region is broad enough to veer in


class Crowd(NamedTuple):
    """The state before the step. Arrays are by person, unless noted."""

    place: np.ndarray
    velocity: np.ndarray
    route: np.ndarray  # e, the heading in this step. `_before` marks the values of the last step
    route_before: np.ndarray
    course: np.ndarray
    course_before: np.ndarray
    impatience: np.ndarray
    radius: np.ndarray
    speed: np.ndarray
    started: np.ndarray
    exit: np.ndarray
    group: np.ndarray
    tie: np.ndarray  # λ, by two persons
    ways: "Ways"
    strain: np.ndarray
    lag: np.ndarray
    home: np.ndarray
    pace: float = 1  # of a zone that covers the whole area
    stepped: bool = False  # the floor counts as steps, though it is flat


class Step(NamedTuple):
    place: np.ndarray
    velocity: np.ndarray
    impatience: np.ndarray


class Role(NamedTuple):
    heeded: int
    is_centre: bool
    pull: float  # λ
    members: int


def dot(a, b):
    return (a * np.conj(b)).real


def clamp(value):
    return np.clip(value, 0, 1)


def sat(value):
    return np.clip(value, -1, 1)


def bump(value):
    return np.maximum(0, 1 - value**2) ** 2


def points(places):
    return np.stack([places.real, places.imag], axis=-1)


def sight(area, places):
    """By two persons: whether the line between them stays within the area."""
    ends = np.stack(np.broadcast_arrays(places[:, None], places), axis=-1)
    shapely.prepare(area)
    return shapely.covers(area, shapely.linestrings(points(ends))) | np.eye(len(places), dtype=bool)


def walls_of(area, exits):
    """The starts and ends of the walls between the exits, with the area on their left."""
    openings = shapely.MultiLineString(exits)
    lines = shapely.orient_polygons(area).boundary
    sides = [shapely.get_coordinates(line) @ [1, 1j] for line in shapely.get_parts(lines)]
    walls = []
    for a, b in (pair for corners in sides for pair in itertools.pairwise(corners)):
        jambs = shapely.get_coordinates(shapely.LineString(points(np.array([a, b]))) & openings)
        stops = sorted([a, b, *jambs @ [1, 1j]], key=lambda stop, a=a: abs(stop - a))
        walls += zip(stops[::2], stops[1::2], strict=True)
    return np.transpose(walls)


def wall_points(walls, others_exits, place):
    """The local minima of the distance to the walls that face the place, and to others' exits."""
    a, b = np.hstack([walls, others_exits])
    along = (place - a) / (b - a)  # in each line's own frame
    feet = (a + along.real * (b - a))[(along.real > 0) & (along.real < 1) & (along.imag > 0)]
    (a, b), facing, tips = walls, along.imag[: walls.shape[1]] > 0, []
    for tip in set(a) | set(b):
        meeting = (a == tip) | (b == tip)
        onward = np.where(a == tip, b, a)[meeting] - tip
        if (dot(place - tip, onward) <= 0).all() and facing[meeting].any():
            tips.append(tip)
    return np.concatenate([feet, tips])


def find_roles(model, crowd, sees):
    """Whom each person heeds, for those who heed anybody."""
    roles = {}
    for group in np.unique(crowd.group):
        members = np.flatnonzero(crowd.group == group)
        off_centre = np.abs(crowd.place - crowd.place[members].mean())
        centre = members[0]
        for member in members:
            if off_centre[member] < off_centre[centre] - 0.05:
                centre = member
        distance = np.abs(crowd.place - crowd.place[centre])
        near = sees[centre] & (distance <= (model.lost_distance or np.inf))
        followers = [member for member in members if member != centre and near[member]]
        for member in followers:
            pull = crowd.tie[member, centre] or crowd.tie[member, members].max()
            roles[member] = Role(centre, False, pull, len(members))
        if followers:
            roles[centre] = Role(max(followers, key=distance.__getitem__), True, 0, len(members))
    return roles


def strain_after(crowd, seconds):
    halted = np.where(crowd.started, sat(1 - dot(crowd.velocity, crowd.route_before) / 0.05), -1)
    return clamp(crowd.strain + halted * seconds / 10)


def look_ahead(model, crowd, i, sees):
    """The sine of the veer, and the haste."""
    e, theirs = crowd.route_before[i], crowd.route_before
    if not (model.foresight and crowd.started[i] and crowd.ways.roomy[i]):
        return 0, 0
    offset, heading = (crowd.place - crowd.place[i]) / e, theirs / e  # in their own frame
    weight = np.maximum(0, 1 - np.abs(offset) / model.foresight) * (offset.real > 0) * sees
    walks = theirs != 0
    others = walks & crowd.ways.parting[i] & (heading.real < 0.85)
    others &= dot(crowd.course_before, crowd.course_before[i]) < 0.75
    standing = ~walks & crowd.ways.one_region[i] & (np.abs(offset.imag) < 0.5)

    course = np.exp(1j * np.angle(1 - heading))  # their own, as the other sees it
    along, miss = (offset / course).real, (offset / course).imag
    urge = -course.real * bump(miss / 0.5) * sat((miss + model.keep_right) / 0.05) * (along > 0)
    avoiding = (weight * urge)[others | standing].sum()
    leftward = (weight * heading.imag * bump(offset.imag / 1.7))[others].sum()
    veer = model.veering * avoiding - model.cutting_behind * leftward / (1 + abs(leftward) / 2)

    against = (weight * np.maximum(0, -heading.real))[others].sum()
    own = 0.3 + weight[walks & ~others].sum()
    return np.clip(veer, -0.54, 0.54), model.insistence * max(0, against - own) / (against + own)


class Person:
    """What one person perceives, and each term that follows from it."""

    def __init__(self, model, dt, crowd, i, sees, on_walls):
        self.model, self.dt, self.started = model, dt, crowd.started[i]
        self.v, self.impatience = crowd.velocity[i], crowd.impatience[i]
        self.e, self.pace = crowd.route[i] * self.started, crowd.pace
        self.speed, self.v0 = crowd.speed[i], crowd.speed[i] * crowd.pace * self.started
        self.stepped, self.poise = crowd.stepped, model.stair_poise * crowd.stepped
        veer, self.haste = look_ahead(model, crowd, i, sees)
        self.h = self.e * np.exp(1j * np.arcsin(veer))

        offset = crowd.place - crowd.place[i]
        j = np.flatnonzero(sees & (np.abs(offset) < model.range) & (np.arange(len(offset)) != i))
        self.offset, self.d, self.slip = offset[j], np.abs(offset[j]), crowd.velocity[j] - self.v
        self.x, self.y = dot(self.offset, self.h), dot(self.offset, 1j * self.h)
        self.theirs, self.walks = crowd.route_before[j], crowd.route_before[j] != 0
        facing, self.leftward = dot(self.theirs, self.e), dot(self.theirs, 1j * self.e)

        other_exit = (crowd.exit[j] != crowd.exit[i]) & ~crowd.ways.same[i, j]
        self.other = (other_exit | crowd.ways.parting[i, j]) & self.walks & (facing < 0.85)
        strain = np.maximum(crowd.strain[j], crowd.strain[i])
        locked = (facing < -0.5) & (strain > 0.5)
        self.other &= (dot(crowd.course[j], crowd.course[i]) < 0.75) | locked
        if self.started:
            self.c = np.where(self.other, clamp((0.85 - facing) / 1.15), ~self.walks)
            self.o = np.where(self.other, np.maximum(0, -facing), ~self.walks)
        else:
            self.c, self.o = 1.0 * self.walks, 0 * facing
        leads = dot(self.offset, self.e + self.theirs + (0.001 + 0.0006j)) > 0
        self.heeded = (self.x > 0) & (leads | (self.other & (facing < -0.5)))
        impatience = np.maximum(self.impatience, crowd.impatience[j])
        turned = np.maximum(0.15 + 0.2 * impatience, 2 * strain - 1)
        self.r = (crowd.radius[i] + crowd.radius[j]) * (1 - model.squeeze * self.c * turned)

        to_walls = on_walls - crowd.place[i]
        self.to_walls, self.radius = to_walls[np.abs(to_walls) < model.range], crowd.radius[i]

        self.q = np.maximum(0, 1 - (self.d / CROWDING_RANGE) ** 2)
        self.density = (1 + self.q.sum()) / (np.pi * CROWDING_RANGE**2 / 2)
        around = (self.q * crowd.lag[j]).sum() / (0.1 + self.q.sum())
        turn = (1 + model.catching_up * crowd.lag[i]) / (1 + model.catching_up * around)
        self.precedence = turn + self.poise * (1 - turn)
        if self.started:
            self.s, self.u = self.desire()
        else:
            self.u = self.make_room(crowd.home[i] - crowd.place[i]) if model.making_room else 0

    def room(self, density):
        limit = self.model.give_way_density
        return clamp(2 - 2 * density / limit) if limit else 1

    def desire(self):
        m, v0, heeded = self.model, self.v0, self.heeded
        lane = m.lane_width * (1 + m.stair_lane * self.stepped) * self.r
        way = self.d - self.r + m.lane_edge * np.maximum(0, np.abs(self.y) - lane)
        s = v0
        if m.time_gap:
            gap = m.time_gap * (1 + m.stair_gap * self.stepped)
            each = np.maximum(way * (1 + 0.7 * self.c) / gap, m.passing_speed * self.o**2)
            limit = max(m.creep_speed, each[heeded].min(initial=np.inf))
            s = min(v0, (1 + self.haste) * self.precedence * limit)

        side = m.keep_right * self.o + 0.5 * self.leftward * (1 - self.o)
        urges = np.maximum(0, 1 - way / (m.range - 0.35)) * (1 + self.c)
        urges *= sat(-(self.y + np.where(self.other, side, 0.001)) / 0.1)
        press = min(v0, 2 * s) * (1 - self.impatience) * clamp((self.q.sum() - 0.6) / 3)
        thick = (self.q * (1 - 0.8 * self.o) * (self.x + 1j * self.y) / self.d).sum()
        front = thick.real if thick.real > 0 else thick.real * (1 - self.poise)
        ahead = np.clip(s - m.surge * press * front, 0, v0)
        left = m.sidestep * sat(urges[heeded].sum()) * max(s, v0 * self.room(self.density))
        mixing = min(1, (self.q * self.c)[self.other].sum())
        left -= m.spreading * (1 - 0.8 * mixing) * press * thick.imag
        u = complex(ahead, left) * self.h
        return s, u if abs(u) <= v0 else u * v0 / abs(u)

    def make_room(self, to_home):
        m, walks = self.model, self.walks
        place = -self.offset[walks] / self.theirs[walks]  # one's own, in each walker's frame
        urge = clamp(1 - (self.d - self.r)[walks] / (m.range - 0.35)) * clamp(1 + place.real / 0.2)
        urge *= clamp((0.9 - np.abs(place.imag)) / 0.2) * sat((place.imag + 0.005) / 0.02)
        aside = (urge * 1j * self.theirs[walks]).sum()
        beset = clamp(4 * self.q[walks].sum())
        homing = 0.4 * np.clip((abs(to_home) - 0.3 - 0.5 * beset) / 0.5, 0, 1 + 7 * beset)
        homing = homing * np.exp(1j * np.angle(to_home))
        return m.making_room * aside / max(1, abs(aside)) + homing

    def bodies(self, offset, r, slip, strength, length, weight):
        """The sums of the repulsion, of the contact force, and of the implicit step's term."""
        m, dt = self.model, self.dt
        n, gap = -offset / np.abs(offset), np.abs(offset) - r
        h, t = np.maximum(0, -gap), 1j * n
        repulsion = strength * np.exp(-gap / length) * weight * n
        contact = m.body_stiffness * h * n + m.friction * h * dot(slip, t) * t
        stiffness = m.body_stiffness + strength * np.exp(h / length) / length
        implicit = dt * (m.friction * h + dt * stiffness / 2) / m.mass
        return repulsion.sum(), contact.sum(), implicit[h > 0].sum()

    def from_people(self):
        m = self.model
        w = m.rear_weight + (1 - m.rear_weight) * (1 + self.x / self.d) / 2
        w *= self.started | self.walks
        strength = m.repulsion * (1 - self.impatience * (1 - self.pace))
        strength *= self.started or m.making_room > 0
        repulsion, contact, implicit = self.bodies(
            self.offset, self.r, self.slip, strength, m.repulsion_length, w
        )
        converging = -(self.q * self.y * self.leftward)[~self.other].sum() / (1 + self.q.sum())
        repulsion *= 1 - m.closing_up * self.impatience * clamp(converging / 0.1 - 1)
        repulsion -= self.poise * max(0, dot(repulsion, self.h)) * self.h
        return repulsion + contact, implicit

    def from_walls(self):
        m = self.model
        repulsion, contact, implicit = self.bodies(
            self.to_walls, self.radius, -self.v, m.wall_repulsion, m.wall_repulsion_length, 1
        )
        repulsion -= m.wall_steering * min(0, dot(repulsion, self.e)) * self.e
        repulsion *= 1 - m.handrail * self.stepped
        touched = self.to_walls[np.abs(self.to_walls) < self.radius]
        n = -touched / np.abs(touched)
        contact -= np.sum(m.body_stiffness * self.dt / 2 * dot(self.v, n) * n)
        return repulsion * self.started + contact, implicit

    def from_group(self, role, offset):
        """β, and the belonging's acceleration."""
        m, distance, z = self.model, abs(offset), offset / abs(offset)
        comfort = m.comfort_distance * np.sqrt(max(1, role.members - 3))
        comfort *= (1 + self.room(self.density)) / 2
        file = 0
        if m.file_distance:
            to_wall = np.abs(self.to_walls).min(initial=np.inf)
            file = clamp(2 - (distance - comfort) / m.file_distance)
            file *= clamp(3 - 3 * to_wall / m.file_distance)
        waits = self.room(self.density * (1 + self.poise)) * (1 - self.impatience) * (1 - file)

        turn = max(0, abs(np.angle(z / self.h)) - np.radians(m.field_of_view_degrees))
        braking = m.vision * turn * waits * (m.centre_waits if role.is_centre else 1)
        outside = clamp(2 * (distance - comfort) / comfort) if comfort else 1
        pull = m.belonging * role.pull * outside * self.s / self.speed * z
        along = dot(pull, self.h)
        most = (m.hurry * self.v0 - dot(self.u, self.h)) / m.relaxation_time
        return braking, pull + ((waits * along if along < 0 else min(along, most)) - along) * self.h

    def next_impatience(self, v):
        if not self.model.patience:
            return self.impatience
        aim = clamp((0.3 * self.v0 - dot(v, self.e)) / (0.2 * self.v0)) if self.started else 0
        return self.impatience + (aim - self.impatience) * min(1, self.dt / self.model.patience)


def step(model, dt, area, exits, crowd):
    """An update and a step. `exits` are lines on the boundary, with the area on their left."""
    sees, tau = sight(area, crowd.place), model.relaxation_time
    roles, walls = find_roles(model, crowd, sees), walls_of(area, exits)
    velocity, impatience = np.zeros_like(crowd.velocity), np.zeros_like(crowd.impatience)
    for i, exit in enumerate(crowd.exit):
        others_exits = (np.delete(exits, exit, axis=0) @ [1, 1j]).T
        on_walls = wall_points(walls, others_exits, crowd.place[i])
        person, braking, pull = Person(model, dt, crowd, i, sees[i], on_walls), 0, 0
        if i in roles and person.started:
            offset = crowd.place[roles[i].heeded] - crowd.place[i]
            braking, pull = person.from_group(roles[i], offset)
        force, implicit = np.add(person.from_people(), person.from_walls())
        a = (person.u - person.v) / tau + force / model.mass - braking * person.v + pull
        v = person.v + dt * a / (1 + dt / (2 * tau) + dt * braking + implicit.real)
        limit = min(model.hurry * crowd.speed[i], 0.7 * model.range / dt)
        velocity[i] = v if abs(v) <= limit else v * limit / abs(v)
        impatience[i] = person.next_impatience(velocity[i])
    return Step(crowd.place + dt * velocity, velocity, impatience)
