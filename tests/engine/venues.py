"""Random buildings with journeys, checks, lifts, escalators and refuges."""

import numpy as np
import shapely
from shapely import LineString, affinity, box

from tests.engine.buildings import turned

LENGTH, WIDTH, RISE = 24, 12, 3.0
FOOT, HEAD = 14, 19  # the x of each flight's two edges
LEVELS = ("ground", "first")


class _Draft:
    """A hall with a wall of doors across it, and maybe a storey over its east side."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.tables = {"doors": [], "places": []}
        self.solid = {level: [] for level in LEVELS}
        self.wall = self.random.uniform(6, 9)
        self.levels = LEVELS if self.chance(0.65) else LEVELS[:1]

    def pick(self, *options):
        return options[self.random.integers(len(options))]

    def chance(self, share):
        return self.random.random() < share

    def service(self):
        return {"service": self.pick(1.0, 2.5, {"exponential": 2}, {"uniform": [0.3, 3]})}

    def spot(self, level):
        west = level == "ground" and self.chance(0.4)
        x = self.random.uniform(1, self.wall - 1) if west else self.random.uniform(12, LENGTH - 2)
        return x, self.random.uniform(3, WIDTH - 3)

    def area(self, level):
        """A box, an L, a U or a ring."""
        (x, y), (a, b) = self.spot(level), self.random.uniform(1, 2.5, 2)
        cuts = box(0, 0, 9, 9), box(-a / 3, -b / 3, a / 3, 9), box(-a / 3, -b / 3, a / 3, b / 3)
        shape = box(-a, -b, a, b) - self.pick(shapely.Polygon(), *cuts)
        return affinity.translate(affinity.rotate(shape, self.pick(0, 90, 25)), x, y)

    def add_doors(self):
        count, depth = self.pick(1, 2, 3, 4), self.pick(0.1, 0.3, 1.5)
        pitch, solid = self.pick(1.3, 2.6), box(self.wall, 0, self.wall + depth, WIDTH)
        checked = self.chance(0.7)
        for k in range(count):
            y, x = WIDTH / 2 + (k - (count - 1) / 2) * pitch, self.wall + depth / 2
            half = self.pick(1, min(2, pitch - 0.2), *[0.65, 0.85] * (k > 0)) / 2
            solid -= box(0, y - half, LENGTH, y + half)
            door = {"name": f"door {k}", "shape": LineString([(x, y - half), (x, y + half)])}
            door |= self.service() if checked and self.chance(0.9) else {}
            door |= self.pick({}, {}, {}, {"opens_at": 15}, {"closes_at": 8, "opens_at": 20})
            door |= {"closes_at": 25} if k and self.chance(0.1) else {}
            self.tables["doors"].append(door | {"level": "ground"})
        self.solid["ground"].append(solid)

    def add_pillars(self):
        for level in self.levels:
            for x, y in ((3, 4), (3, 8), (15.5, 6), (19, 6)):
                if self.chance(0.3):
                    pillar = box(x, y - 0.6, x + self.pick(0.1, 0.6), y + 0.6)
                    self.solid[level].append(affinity.rotate(pillar, self.random.uniform(0, 180)))

    def add_exits(self):
        shapes = [(0, 5.5), (0, 6.5)], [(21, 0), (22.5, 0)], [(21, WIDTH), (21.9, WIDTH)]
        self.tables["exits"] = [
            {"level": "ground", "shape": LineString(shapes[k])}
            | self.pick({}, {}, {}, self.service(), {"max_flow": 1.0})
            for k in self.random.permutation(3)[: self.pick(1, 2, 3)]
        ]

    def flight(self, name, y, width):
        ends = zip(("lower", "upper"), LEVELS, (FOOT, HEAD), strict=True)
        return {"name": name} | {
            end: {"level": level, "edge": LineString([(x, y), (x, y + width)])}
            for end, level, x in ends
        }

    def add_ways_down(self):
        tables = self.tables
        if self.chance(0.7):
            tables["stairs"] = [self.flight("steps", 0, self.pick(1.0, 1.8))]
        if self.chance(0.6) or "stairs" not in tables:
            tables["escalators"] = [
                self.flight(direction, y, self.pick(0.8, 1.0))
                | {"direction": direction, "speed": self.pick(0.5, 0.75)}
                | self.pick({}, {}, {"stops_at": self.random.uniform(5, 40)})
                for direction, y in (("up", WIDTH - 1), ("down", WIDTH - 2.3))
            ]
        tables["lifts"] = [
            {
                "name": f"lift {k}",
                "doors": [
                    {"level": level, "shape": LineString([(LENGTH, y), (LENGTH, y + 1.1)])}
                    for level in LEVELS
                ],
                "discharge": "ground",
                "capacity": self.pick(2, 4, 8),
                "speed": 1.6,
                "door_time": self.pick(1.0, 2.5),
                "wheelchair_places": self.pick(1, 2),
            }
            for k, y in enumerate((3.5, 6.5)[: self.pick(0, 1, 1, 2)])
        ]
        if not tables["lifts"] or self.chance(0.3):
            tables["refuges"] = [
                {"level": "first", "shape": self.area("first")} | self.pick({}, {"capacity": 4}),
                {"level": "first", "shape": box(21.5, 0, LENGTH, 2.5)},
            ][self.pick(0, 1) :]

    def add_places(self):
        for k in range(self.pick(1, 2, 3)):
            level = self.pick(*self.levels)
            stay = self.pick(0, 4, 10, {"uniform": [1, 12]})
            place = {"name": f"place {k}", "level": level, "shape": self.area(level), "stay": stay}
            self.tables["places"].append(place)

    def people(self, level):
        """A crowd's table. Wheelchairs are never sent up, as lifts take people only down."""
        profile = self.pick("adult", {"adult": 3, "elderly": 1}, {"adult": 5, "wheelchair": 1})
        doors = [each["name"] for each in self.tables["doors"]]
        places = self.tables["places"]
        if "wheelchair" in profile:
            stays_up = level == "first" and not self.tables["lifts"]
            places = [each for each in places if each["level"] == LEVELS[stays_up]]
            doors = [] if stays_up else doors
        places = [each["name"] for each in places]
        stages = [each for each in (doors, doors[:1], places, *([p] for p in places)) if each]
        journey = [self.pick(*stages) for _ in range(self.pick(0, 1, 2, 3) if stages else 0)]
        return {
            "level": level,
            "count": int(self.random.integers(1, 25)),
            "in_groups": self.pick(0, 0.6, 1),
            "profile": profile,
            "exit": self.pick("nearest", "quickest"),
            "route": self.pick("quickest", "quickest", "shortest"),
            **self.pick({}, {"delay": {"uniform": [0, 8]}}),
            **({"journey": journey} if journey else {}),
        }

    def add_people(self):
        self.tables["crowds"] = [self.people(level) for level in self.levels]
        if self.chance(0.4):
            keys = {"area": box(0.5, 0.5, 2.5, 3), "rate": self.random.uniform(0.5, 3)}
            keys["arrivals"] = self.pick("even", "random")
            self.tables["sources"] = [self.people("ground") | keys]

    def document(self):
        self.add_doors()
        self.add_pillars()
        self.add_exits()
        if len(self.levels) > 1:
            self.add_ways_down()
        self.add_places()
        self.add_people()
        outlines = box(0, 0, LENGTH, WIDTH), box(11, 0, LENGTH, WIDTH)
        levels = [
            {"name": name, "walkable": area, "obstacles": self.solid[name], "elevation": height}
            for name, area, height in zip(self.levels, outlines, (0, RISE), strict=False)
        ]
        simulation = self.pick({}, {}, {}, {"dt": 0.2}, {"dt": 0.033})
        simulation |= {"alarm_at": self.random.uniform(3, 50)} if self.chance(0.4) else {}
        model = {"preset": self.pick("measured", "design")}
        return self.tables | {"levels": levels, "simulation": simulation, "model": model}


def random_venue(seed):
    """A scene's document. Everyone in it has a way to an exit or to a refuge with room."""
    draft = _Draft(seed)
    return turned(draft.document(), draft.pick(0, 0, 90, draft.random.uniform(0, 360)))
