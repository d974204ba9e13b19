"""Made-up runs, in which everyone walks in a straight line, and helpers that read pictures."""

import numpy as np
from PIL import Image
from scipy import ndimage

import gpucrowd
from gpucrowd.engine.outcome import DensityMap, Frame, Outcome
from gpucrowd.grouping.groups import Groups
from gpucrowd.people.population import Population, Relations
from gpucrowd.results.recording.setup import Setup
from gpucrowd.results.recording.writer import RunWriter
from gpucrowd.scene.avoid import AvoidIndex

ORIGIN = np.array([500_000.0, 5_600_000.0])


def box(width, depth):
    return (ORIGIN + np.array([[0, 0], [width, 0], [width, depth], [0, depth]])).tolist()


def edge(*points):
    return (ORIGIN + np.array(points)).tolist()


def hall(width=20, depth=12, **exit_keys):
    exits = [
        {"name": "east", "shape": edge([width, 1], [width, 3])} | exit_keys,
        {"name": r"$\bad{$ <b>", "shape": edge([0, 1], [0, 3])},
    ]
    return {"geometry": {"walkable": box(width, depth)}, "exits": exits}


def house():
    """Two storeys of 20 × 12 m, one on the other."""
    levels = [
        {"name": name, "elevation": z, "walkable": box(20, 12)}
        for name, z in (("ground", 0), ("upper", 3))
    ]
    stairs = {
        "lower": {"level": "ground", "edge": edge([2, 10], [2, 11.5])},
        "upper": {"level": "upper", "edge": edge([7, 10], [7, 11.5])},
    }
    exits = [{"level": "ground", "shape": edge([20, 1], [20, 3])}]
    return {"levels": levels, "stairs": [stairs], "exits": exits}


class Walk:
    """A run that needs no engine. Person k has the id 100 + k.

    `start` is in metres from the plan's corner, `leaves` is the exit time and `way` the exit.
    """

    alarm_at = None
    wheelchairs = ()

    def __init__(self, document, start, velocity=0.0, floor=0, leaves=np.inf, group=None, way=0):
        self.plan = gpucrowd.build_scene(document | {"crowds": [_crowd(document)]}).plan
        self.start = np.reshape(start, (-1, 2)) + ORIGIN - self.plan.origin
        n = len(self.start)
        self.person = np.arange(n, dtype=np.int32)
        self.velocity = np.broadcast_to(velocity, (n, 2))
        self.floor, self.way = (np.broadcast_to(each, n).astype("i4") for each in (floor, way))
        self.leaves = np.broadcast_to(leaves, n).astype("f4")
        self.group = self.person if group is None else np.array(group, np.int32)

    def frame(self, time):
        inside = self.person[self.leaves > time][::-1]
        place = self.start[inside] + time * self.velocity[inside]
        columns = np.column_stack([place, self.velocity[inside]]).astype("f4").T
        return Frame(inside, *columns, self.floor[inside])

    def outcome(self, time):
        zeros, cell = np.zeros(len(self.person), "f4"), np.zeros(1, "f4")
        left = np.where(self.leaves <= time, self.leaves, np.float32(np.nan))
        density = DensityMap(1.0, cell.astype("i4"), cell, cell, cell, cell)
        lines = np.zeros((0, len(zeros)), "f4")
        return Outcome(time, False, self.way, left, *[zeros] * 3, lines, density, self.frame(time))

    def begin(self, path, fps=2.0):
        ones, none = np.ones(len(self.person), "f4"), self.person[:0]
        people = Population(
            id=100 + self.person.astype("i8"),
            x=self.start[:, 0],
            y=self.start[:, 1],
            floor=self.floor,
            **dict.fromkeys(("speed", "speed_up", "speed_down", "radius", "delay"), ones),
            arrival=-ones,
            exit=self.way,
            group=self.group,
            crowd=0 * self.way,
            shortest=ones < 0,
            avoid=0 * self.way,
            avoided=np.zeros((1, AvoidIndex(self.plan).count), bool),
            relations=Relations(none, none, ones[:0]),
            wheelchair=np.isin(self.person, self.wheelchairs),
            response=np.inf * ones,
        )
        alarm = {} if self.alarm_at is None else {"alarm_at": self.alarm_at}
        groups, parameters = Groups(self.group, self.person), {"simulation": {"fps": fps} | alarm}
        parameters["model"] = {"preset": "measured"}
        setup = Setup(
            "Walk", "walk", {}, {}, parameters, self.plan, people, groups, 0, "cpu", (), {}
        )
        self.fps, self.writer = fps, RunWriter(path, setup, self.outcome(0.0))
        return self

    def write_until(self, end):
        while self.fps and (time := self.writer.frames / self.fps) <= end:
            self.writer.add(self.frame(time), int((self.leaves <= time).sum()))
        self.writer.publish()

    def record(self, path, end=4.0, fps=2.0):
        self.begin(path, fps).write_until(end)
        self.writer.update(self.outcome(end), "out of time")
        self.writer.close()
        return path


def _crowd(document):
    return {"count": 1} | ({"level": "ground"} if "levels" in document else {})


def pixels(source):
    picture = source if isinstance(source, Image.Image) else Image.open(source)
    return np.asarray(picture.convert("RGB")).astype(int)


def tinted(image, channel, by=45):
    """Where red (0), green (1) or blue (2) stands out, except in the legend's corner.

    With the default colouring, someone who stands is red and someone who walks fast is blue.
    """
    mask = image[..., channel] - np.delete(image, channel, axis=-1).max(axis=-1) > by
    height, width = mask.shape
    mask[height - height // 6 :, : width // 3] = False
    return mask


def blobs(mask):
    """The centres (x, y) of the patches in a mask, from left to right."""
    labels, count = ndimage.label(ndimage.binary_dilation(mask, iterations=2))
    centres = ndimage.center_of_mass(mask, labels, range(1, count + 1))
    return np.array(sorted((x + 0.5, y + 0.5) for y, x in centres)).reshape(-1, 2)
