"""One step of docs/model.md on a level floor: float64, all pairs, and no code of the engine's.

Points and vectors are complex numbers. The ways and the headings are given, and the move is not
constrained, so it says nothing of those who come within 4 cm of a wall.
"""

import itertools
from typing import NamedTuple

import numpy as np
import shapely

CROWDING_RANGE = 1.25


class Crowd(NamedTuple):
    """By person, but for the last three."""

    place: np.ndarray
    velocity: np.ndarray
    route: np.ndarray  # e
    route_before: np.ndarray
    impatience: np.ndarray
    radius: np.ndarray
    speed: np.ndarray
    started: np.ndarray
    exit: np.ndarray
    group: np.ndarray
    tie: np.ndarray  # λ, by two persons
    parting: np.ndarray  # by two persons: their ways leave one region, or are one in two directions
    pace: float = 1  # of a zone that covers the whole area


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


class Person:
    """What one person perceives, and each term that follows from it."""

    def __init__(self, model, dt, crowd, i, sees, on_walls):
        self.model, self.dt, self.started = model, dt, crowd.started[i]
        self.v, self.impatience = crowd.velocity[i], crowd.impatience[i]
        self.e, self.pace = crowd.route[i] * self.started, crowd.pace
        self.v0 = crowd.speed[i] * crowd.pace * self.started

        offset = crowd.place - crowd.place[i]
        j = np.flatnonzero(sees & (np.abs(offset) < model.range) & (np.arange(len(offset)) != i))
        self.offset, self.d, self.slip = offset[j], np.abs(offset[j]), crowd.velocity[j] - self.v
        self.x, self.y = dot(self.offset, self.e), dot(self.offset, 1j * self.e)
        facing = dot(self.e, crowd.route_before[j])
        self.oncoming = ((crowd.exit[j] != crowd.exit[i]) | crowd.parting[i, j]) & (facing < -0.001)
        self.leading = dot(self.offset, self.e + crowd.route_before[j] + (0.001 + 0.0006j)) > 0
        turned = np.maximum(self.impatience, crowd.impatience[j]) * clamp(-2 * facing)
        self.r = (crowd.radius[i] + crowd.radius[j]) * (1 - model.squeeze * turned * self.oncoming)

        to_walls = on_walls - crowd.place[i]
        self.to_walls, self.radius = to_walls[np.abs(to_walls) < model.range], crowd.radius[i]

        self.q = np.maximum(0, 1 - (self.d / CROWDING_RANGE) ** 2)
        density = (1 + self.q.sum()) / (np.pi * CROWDING_RANGE**2 / 2)
        self.room = clamp(2 - 2 * density / model.give_way_density) if model.give_way_density else 1
        self.s, self.u = self.desire()

    def desire(self):
        m, v0 = self.model, self.v0
        heeded = (self.x > 0) & (self.oncoming | self.leading)
        way = self.d - self.r + m.lane_edge * np.maximum(0, np.abs(self.y) - m.lane_width * self.r)
        free = way[heeded].min(initial=np.inf)
        s = min(v0, max(m.creep_speed, free / m.time_gap)) if m.time_gap else v0

        bias = np.where(self.oncoming, m.keep_right, 0.001)
        urges = np.maximum(0, 1 - way / (m.range - 0.35)) * sat(-(self.y + bias) / 0.1)
        press = min(v0, 2 * s) * (1 - self.impatience) * clamp((self.q.sum() - 0.6) / 3)
        ahead = np.clip(s - m.surge * press * (self.q * self.x / self.d).sum(), 0, v0)
        left = m.sidestep * sat(urges[heeded].sum()) * max(s, v0 * self.room)
        left -= m.spreading * press * (self.q * self.y / self.d).sum()
        u = complex(ahead, left) * self.e
        return s, u if abs(u) <= v0 else u * v0 / abs(u)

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
        strength = m.repulsion * (1 - self.impatience * (1 - self.pace)) * self.started
        repulsion, contact, implicit = self.bodies(
            self.offset, self.r, self.slip, strength, m.repulsion_length, w
        )
        return repulsion + contact, implicit

    def from_walls(self):
        m = self.model
        repulsion, contact, implicit = self.bodies(
            self.to_walls, self.radius, -self.v, m.wall_repulsion, m.wall_repulsion_length, 1
        )
        repulsion -= m.wall_steering * min(0, dot(repulsion, self.e)) * self.e
        touched = self.to_walls[np.abs(self.to_walls) < self.radius]
        n = -touched / np.abs(touched)
        contact -= np.sum(m.body_stiffness * self.dt / 2 * dot(self.v, n) * n)
        return repulsion * self.started + contact, implicit

    def from_group(self, role, offset):
        """β, and the belonging's acceleration."""
        m, distance, z = self.model, abs(offset), offset / abs(offset)
        comfort = m.comfort_distance * np.sqrt(role.members - 1) * (1 + self.room) / 2
        file = 0
        if m.file_distance:
            to_wall = np.abs(self.to_walls).min(initial=np.inf)
            file = clamp(2 - (distance - comfort) / m.file_distance)
            file *= clamp(3 - 3 * to_wall / m.file_distance)
        waits = self.room * (1 - self.impatience) * (1 - file)

        turn = max(0, abs(np.angle(z / self.e)) - np.radians(m.field_of_view_degrees))
        braking = m.vision * turn * waits * (m.centre_waits if role.is_centre else 1)
        outside = clamp(2 * (distance - comfort) / comfort) if comfort else 1
        pull = m.belonging * role.pull * outside * self.s / self.v0 * z
        return braking, pull - (1 - waits) * min(0, dot(pull, self.e)) * self.e

    def next_impatience(self, v):
        if not self.model.patience:
            return self.impatience
        aim = clamp((0.3 * self.v0 - dot(v, self.e)) / (0.2 * self.v0)) if self.started else 0
        return self.impatience + (aim - self.impatience) * min(1, self.dt / self.model.patience)


def step(model, dt, area, exits, crowd):
    """`exits` are open lines on the boundary, with the area on their left. Roles are found anew."""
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
