"""Writes ../stadium.toml, ../matchday.toml and the plans in this folder: `python generate.py`.

The bowl is a ring of 16 flat stands, on two tiers. In a stand, u runs along the rows from its
middle, and v outward from the bowl's inner edge. Heights are taken from the pitch.
"""

import json
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely

PEOPLE = 50_000
# Lengths are in metres.
SEAT, ROW, CLEAR_WAY = 0.5, 0.8, 0.5  # a seat's width, a row's depth, and the free part of that
MOST_SEATS = 28  # in a row between two aisles; half as many lie between an aisle and a wall
AISLE, SIDE_AISLE, VOMITORY, STAIRS, GATE = 1.5, 1.2, 1.8, 5.4, 8.0  # widths

# A turnstile's width, the spacing of the turnstiles, and the depth of the forecourt before them.
LANE, LANE_PITCH, FORECOURT = 0.65, 1.2, 30
TURNSTILE = 660  # people an hour (the Green Guide)
SPARE = 1.15  # the turnstiles' capacity, as a multiple of the mean rate of arrivals
QUARTERS = (0.6, 1.0, 1.3, 1.1)  # the rate in each quarter of the hour, likewise
ALARM = 4200  # s


@dataclass(frozen=True)
class Tier:
    name: str
    front: float  # v
    rows: int
    height: float  # at the front
    rake: float

    def v(self, row):
        return self.front + row * ROW

    def z(self, row):
        return round(self.height + self.rake * row * ROW, 3)


LOWER = Tier("lower", front=0, rows=26, height=1.0, rake=0.4)
UPPER = Tier("upper", front=19, rows=31, height=13.0, rake=0.6)
MOUTH, TUNNEL = 9, 15  # the rows of the upper tier at which a vomitory opens, and is roofed over
GROUND = (LOWER.v(LOWER.rows) + 1, 58)  # the range of v of the concourse behind the lower tier
GALLERY = (UPPER.v(TUNNEL), UPPER.v(TUNNEL) + 7)  # the concourse under the upper tier
STAIR_FOOT = GALLERY[1] + 14


@dataclass(frozen=True)
class Stand:
    name: str
    middle: np.ndarray  # of its inner edge
    outward: np.ndarray
    length: float  # of its inner edge

    def at(self, u, v):
        along = np.array([-self.outward[1], self.outward[0]])
        return self.middle + np.multiply.outer(u, along) + np.multiply.outer(v, self.outward)

    def half(self, v):
        """Half the stand's length at a distance v from its inner edge."""
        return self.length / 2 + v * math.tan(math.pi / 16)

    def edge(self, u, width, v):
        ends = self.at([u - width / 2, u + width / 2], [v, v])
        return (ends.round(3) + 0).tolist()  # adding 0 turns -0.0 into 0.0

    def strip(self, u, width, front, back):
        return shapely.Polygon(self.edge(u, width, front) + self.edge(u, width, back)[::-1])

    def wedge(self, front, back):
        near, far = (self.edge(0, 2 * self.half(v), v) for v in (front, back))
        return shapely.Polygon(near + far[::-1])

    def aisles(self, tier):
        span = 2 * self.half(tier.v(tier.rows))
        count = math.ceil(span / (MOST_SEATS * SEAT + AISLE))
        return (np.arange(count) - (count - 1) / 2) * span / count


def lay_stands():
    """The stands, anticlockwise from the east. Each side is followed by three corner stands."""
    names = []
    for side, corner in ("east", "ne"), ("north", "nw"), ("west", "sw"), ("south", "se"):
        names += [side, f"{corner}1", f"{corner}2", f"{corner}3"]
    lengths = np.array([62, 7, 7, 7, 98, 7, 7, 7] * 2)
    outward = np.exp(1j * np.pi / 8 * np.arange(16))
    middle = np.cumsum(1j * outward * lengths) - 1j * outward * lengths / 2
    middle -= middle.mean()
    return [
        Stand(name, np.array([m.real, m.imag]), np.array([o.real, o.imag]), length)
        for name, m, o, length in zip(names, middle, outward, lengths, strict=True)
    ]


STANDS = lay_stands()


def ring(front, back):
    inner, outer = ([s.at(s.half(v), v) for s in STANDS] for v in (front, back))
    return shapely.Polygon(outer, [inner])


def gangways(stand, tier):
    """The area of a stand's aisles. On the upper tier each widens to pass round its vomitory."""
    ways = [
        stand.strip(u, AISLE, tier.front - 1, tier.v(tier.rows) + 1) for u in stand.aisles(tier)
    ]
    if tier is UPPER:
        front, back = tier.v(MOUTH - 2) + CLEAR_WAY / 2, tier.v(TUNNEL + 2) + CLEAR_WAY / 2
        ways += [stand.strip(u, VOMITORY + 2 * SIDE_AISLE, front, back) for u in stand.aisles(tier)]
    return shapely.union_all(ways)


def seat_rows(stand, tier):
    """One rectangle for each run of seats. Those at the stand's ends reach past it."""
    width = 2 * stand.half(tier.v(tier.rows)) + 1
    backs = [tier.v(row + 1) for row in range(tier.rows - 1)] + [tier.v(tier.rows) + 0.5]
    rows = [stand.strip(0, width, tier.v(row) + CLEAR_WAY, back) for row, back in enumerate(backs)]
    return shapely.MultiPolygon(rows) - gangways(stand, tier)


def outline(stand, tier):
    return stand.wedge(tier.front, tier.v(tier.rows))


def count_seats(stand, tier):
    runs = shapely.get_parts(seat_rows(stand, tier) & outline(stand, tier))
    return int((shapely.area(runs) / (ROW - CLEAR_WAY) / SEAT + 0.05).astype(int).sum())


def flight(name, lower_level, lower_edge, upper_level, upper_edge):
    return {
        "name": name,
        "lower": {"level": lower_level, "edge": lower_edge},
        "upper": {"level": upper_level, "edge": upper_edge},
    }


def passages(stand, tier):
    """Yields a flat ramp from each aisle of a stand to its concourse."""
    width, start, concourse, end = (
        (VOMITORY, tier.v(MOUTH), "gallery", GALLERY[0])
        if tier is UPPER
        else (AISLE, tier.v(tier.rows), "concourse", GROUND[0])
    )
    level = f"{tier.name}-{stand.name}"
    for number, u in enumerate(stand.aisles(tier), 1):
        near, far = stand.edge(u, width, start), stand.edge(u, width, end)
        yield flight(f"{level}-{number}", level, near, concourse, far)


def gates():
    """Yields each gate's name, stand and u. A side has two gates, and a corner has one."""
    places = {"east": 22, "west": 22, "north": 20, "south": 20}
    for stand in STANDS:
        if stand.name in places:
            yield f"{stand.name}-1", stand, -places[stand.name]
            yield f"{stand.name}-2", stand, places[stand.name]
        elif stand.name.endswith("2"):
            yield stand.name[:2], stand, 0


def build():
    """Returns the scene's lists, the plans that they name, and the number of seats."""
    plans = {"concourse": ring(*GROUND), "gallery": ring(*GALLERY)}
    levels = [
        {"name": "pitch", "walkable": [[-52.5, -34], [52.5, -34], [52.5, 34], [-52.5, 34]]},
        {"name": "concourse", "walkable": path("concourse"), "elevation": LOWER.z(LOWER.rows)},
        {"name": "gallery", "walkable": path("gallery"), "elevation": UPPER.z(MOUTH)},
    ]
    ramps, crowds, stairs, exits = [], [], [], []
    seats = np.cumsum([0] + [count_seats(s, tier) for tier in (LOWER, UPPER) for s in STANDS])
    counts = iter(np.diff(seats * PEOPLE // seats[-1]).tolist())
    for tier in LOWER, UPPER:
        every_gangway = shapely.union_all([gangways(stand, tier) for stand in STANDS])
        plans[f"{tier.name}-seats"] = ring(tier.front, tier.v(tier.rows)) - every_gangway
        for stand in STANDS:
            name = f"{tier.name}-{stand.name}"
            plans[name] = outline(stand, tier) - seat_rows(stand, tier)
            corners = shapely.get_coordinates(outline(stand, tier))[:3].tolist()
            heights = tier.z(0), tier.z(0), tier.z(tier.rows)
            rake = [[*xy, z] for xy, z in zip(corners, heights, strict=True)]
            levels.append({"name": name, "walkable": path(name), "elevation": rake})
            ramps += passages(stand, tier)
            area = path(f"{tier.name}-seats")
            crowds.append({"level": name, "area": area, "count": next(counts), "in_groups": 0.7})
    for name, stand, u in gates():
        exits.append({"name": name, "level": "concourse", "shape": stand.edge(u, GATE, GROUND[1])})
        foot, head = stand.edge(u, STAIRS, STAIR_FOOT), stand.edge(u, STAIRS, GALLERY[1])
        stairs.append(flight(f"stairs-{name}", "concourse", foot, "gallery", head))
    lists = {"exits": exits, "crowds": crowds, "levels": levels, "stairs": stairs, "ramps": ramps}
    return lists, plans, seats[-1]


def entrances():
    """Yields the forecourt beside each gate: its name, stand and u, and the stands it serves."""
    for name, stand, u in gates():
        if u:
            yield name, stand, u + math.copysign(12, u), [stand.name]
        else:
            yield (
                name,
                next(s for s in STANDS if s.name == f"{name}1"),
                0,
                [f"{name}{k}" for k in (1, 2, 3)],
            )


def build_matchday(stadium):
    """Returns the lists of an empty stadium that fills through turnstiles, and its ground plan."""
    seats = {crowd["level"]: crowd for crowd in stadium["crowds"]}
    left = {name: crowd["count"] for name, crowd in seats.items()}
    floors, doors, exits, sources = [ring(*GROUND)], [], list(stadium["exits"]), []
    for name, stand, u, served in entrances():
        counts = {f"{tier.name}-{each}": 0 for tier in (LOWER, UPPER) for each in served}
        for level in counts:
            counts[level] = left[level] // (2 if name.endswith("-1") else 1)
            left[level] -= counts[level]
        lanes, outer = math.ceil(SPARE * sum(counts.values()) / TURNSTILE), GROUND[1] + FORECOURT
        names, width = [f"{name} turnstile {k + 1}" for k in range(lanes)], lanes * LANE_PITCH + 1
        for door, at in zip(
            names, u + LANE_PITCH * (np.arange(lanes) - (lanes - 1) / 2), strict=True
        ):
            floors.append(stand.strip(at, LANE, GROUND[1] - 1, GROUND[1] + 2))
            shape, service = stand.edge(at, LANE, GROUND[1] + 0.5), {"uniform": [3.9, 7.0]}
            doors.append({"name": door, "level": "concourse", "shape": shape, "service": service})
        floors.append(stand.strip(u, width, GROUND[1] + 1, outer))
        street = stand.edge(u, width - 1, outer)
        exits.append({"name": f"{name} street", "level": "concourse", "shape": street})
        for level, count in counts.items():
            rate = [[900 * k, round(share * count / 3600, 6)] for k, share in enumerate(QUARTERS)]
            area = street + stand.edge(u, width - 1, outer - 3)[::-1]
            source = {
                "level": "concourse",
                "area": area,
                "count": count,
                "rate": [*rate, [3600, 0]],
            }
            source |= {"arrivals": "random", "in_groups": 0.7, "delay": {"uniform": [5, 30]}}
            sources.append(source | {"journey": [names, level]})
    places = [
        {"name": level, "level": level, "shape": crowd["area"], "stay": 7200}
        for level, crowd in seats.items()
    ]
    grounds = {"walkable": path("grounds")}
    levels = [each | grounds if each["name"] == "concourse" else each for each in stadium["levels"]]
    lists = {"sources": sources, "places": places, "doors": doors, "exits": exits, "levels": levels}
    return lists | {key: stadium[key] for key in ("stairs", "ramps")}, shapely.union_all(floors)


def path(name):
    return f"stadium/{name}.wkt"


def toml(value):
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {toml(item)}" for key, item in value.items()) + " }"
    return json.dumps(value)


def write_scene(file, lines, lists):
    for key, tables in lists.items():
        lines += ["", f"{key} = [", *(f"  {toml(table)}," for table in tables), "]"]
    file.write_text("\n".join(lines) + "\n")


def write(folder):
    """Writes both scenes into `folder`, and the plans into its folder `stadium`."""
    lists, plans, seats = build()
    lines = [
        f"# A stadium of {seats:,} seats on two tiers, with {PEOPLE:,} people and twelve gates.",
        "# stadium/generate.py writes this file and its plans. To lose a gate, give it closes_at.",
        'name = "Stadium"',
        "simulation.fps = 1",
        "limits.evacuation_time = 480",
    ]
    write_scene(folder / "stadium.toml", lines, lists)
    lists, plans["grounds"] = build_matchday(lists)
    lines = [
        f"# The stadium fills: {PEOPLE:,} pass turnstiles in an hour, and leave at an alarm.",
        "# stadium/generate.py writes this file and its plans.",
        'name = "Match day"',
        f"simulation = {{ alarm_at = {ALARM}, fps = 0.2 }}",
        "limits.evacuation_time = 480",
    ]
    write_scene(folder / "matchday.toml", lines, lists)
    (folder / "stadium").mkdir(exist_ok=True)
    for name, plan in plans.items():
        text = shapely.to_wkt(shapely.normalize(plan), rounding_precision=3)
        (folder / path(name)).write_text(text.replace(", ", ",").replace("),", "),\n") + "\n")


if __name__ == "__main__":
    write(Path(__file__).resolve().parent.parent)
