"""Random buildings: cluttered ones with stairs, and plain ones with and without a second way."""

import numpy as np
import shapely
from shapely import LineString, affinity, box

PRESETS = ["measured", "measured", "design"]


def pick(random, options):
    return options[random.integers(len(options))]


def partition(x, depth, doors, thickness):
    """A wall across a floor at x. `doors` are (start, width)."""
    wall = box(x, 0, x + thickness, depth)
    return wall - shapely.union_all([box(x - 1, y, x + 2, y + width) for y, width in doors])


def turned(document, degrees):
    """The same scene, with every shape in it turned about the origin."""
    if isinstance(document, dict):
        return {key: turned(value, degrees) for key, value in document.items()}
    if isinstance(document, list):
        return [turned(value, degrees) for value in document]
    if isinstance(document, shapely.Geometry):
        return affinity.rotate(document, degrees, origin=(0, 0))
    return document


def side_stair(lower, upper, x, y, width, outward):
    """A switchback stair outside the wall at x, as its landing and its two flights."""
    far, name = x + 3 * outward, f"{upper} {x:.0f} {y:.1f}"
    landing = box(far, y, far + outward * max(width, 1.1), y + 2 * width + 0.2)

    def end(level, at, start):
        return {"level": level, "edge": LineString([(at, start), (at, start + width)])}

    second = y + width + 0.2
    flights = [
        {"name": f"{name} a", "lower": end(name, far, y), "upper": end(upper, x, y)},
        {"name": f"{name} b", "lower": end(lower, x, second), "upper": end(name, far, second)},
    ]
    return {"name": name, "walkable": landing, "elevation": 3.2 * int(lower) + 1.6}, flights


def with_stairs(levels, stairs):
    """The tables for storeys named "0", "1", ..., and stairs (x, y, width, outward) between all."""
    landings, flights = [], []
    for number in range(1, len(levels)):
        for stair in stairs:
            landing, pair = side_stair(str(number - 1), str(number), *stair)
            landings, flights = [*landings, landing], [*flights, *pair]
    storeys = [{"name": str(k), "elevation": 3.2 * k} | level for k, level in enumerate(levels)]
    return {"levels": storeys + landings, "stairs": flights}


def cluttered(seed):
    """Two or three storeys with partitions, slanted furniture, pillars, and gaps of any width."""
    random = np.random.default_rng(seed)
    length, depth = random.uniform(10, 22), random.uniform(7, 12)
    ends = [(0, -1), (length, 1)][: random.integers(1, 3)]
    stairs = [(x, random.uniform(0.3, depth - 4), random.uniform(0.8, 1.6), out) for x, out in ends]

    def furniture():
        x, y = random.uniform([1.2, -0.5], [length - 2.5, depth - 0.5])
        if random.random() < 0.2:
            return shapely.Point(x, y).buffer(random.uniform(0.15, 0.7), 4)
        slab = box(x, y, x + pick(random, [0.05, 0.4, 0.8, 1.5]), y + random.uniform(0.3, 3))
        return affinity.rotate(slab, pick(random, [0, 90, random.uniform(0, 180)]))

    def level():
        obstacles = [furniture() for _ in range(random.integers(3, 16))]
        for x in random.uniform(2.5, length - 2.5, random.integers(3)):
            doors = random.uniform([0, 0.7], [depth - 1, 1.6], (random.integers(1, 4), 2))
            obstacles.append(partition(x, depth, doors, pick(random, [0.05, 0.2, 0.5])))
        clear = box(0.6, -1, length - 0.6, depth + 1)  # of the stairs' ends
        obstacles = [each & clear for each in obstacles if (each & clear).area > 0.01]
        return {"walkable": box(0, 0, length, depth), "obstacles": obstacles}

    levels = [level() for _ in range(random.integers(2, 4))]
    document = with_stairs(levels, stairs)
    document["exits"] = []
    for y in [0, depth][: random.integers(1, 3)]:
        x = random.uniform(0.5, length - 2.5)
        shape = LineString([(x, y), (x + random.uniform(0.8, 2), y)])
        document["exits"].append({"level": "0", "shape": shape})
    document["crowds"] = [
        {
            "level": str(number),
            "count": int(random.integers(5, 60)),
            "in_groups": pick(random, [0, 0.6]),
            "exit": pick(random, ["nearest", "quickest"]),
            "route": pick(random, ["quickest", "quickest", "shortest"]),
            "profile": pick(random, ["adult", {"adult": 3, "child": 1, "reduced_mobility": 1}]),
            **pick(random, [{}, {}, {"delay": {"uniform": [0, 20]}}]),
        }
        for number in range(len(levels))
    ]
    if random.random() < 0.2:
        zone = affinity.rotate(box(2, 2, length / 2, depth - 2), random.uniform(0, 90))
        document["zones"] = [{"level": "0", "shape": zone, "speed_factor": random.uniform(0.3, 1)}]
    document["model"] = {"preset": pick(random, PRESETS)}
    return turned(document, pick(random, [0, random.uniform(0, 360)]))


def awkward(seed):
    """Two storeys with all that makes routes hard to find.

    They have gaps about a body wide, rows of round columns, slanted thin walls, drawn doors,
    zones, ramps, wide bodies, and exits of every form.
    """
    random = np.random.default_rng([seed, 1])
    length, depth = random.uniform(14, 22), random.uniform(7, 11)
    width, y = random.uniform(0.7, 2.2), random.uniform(0.3, depth - 5)
    inside = random.random() < 0.5  # a straight flight within the rooms, or a switchback outside
    top = [LineString([(x, y), (x, y + width)]) for x in (length - 6, length - 1.5)]
    kept_free = box(length - 6.7, y - 0.1, length - 0.8, y + width + 0.1) if inside else top[0]
    within = box(-1, -1, length - 0.6, depth + 1) - kept_free
    doors, zones = [], []

    def spot():
        return random.uniform([0.5, 0], [length - 1, depth])

    def gap():
        return pick(random, [random.uniform(0.25, 0.6), random.uniform(0.35, 1.2)])

    def furniture():
        (x, y), form = spot(), random.integers(6)
        if form == 0:
            radius = random.uniform(0.1, 0.6)
            places = x + (2 * radius + gap()) * np.arange(random.integers(1, 6))
            shape = shapely.multipoints([(at, y) for at in places]).buffer(radius, quad_segs=8)
        elif form == 1:
            pitch, size = 0.45 + gap(), random.uniform(1, 4)
            rows = [box(x, y + k * pitch, x + size, y + k * pitch + 0.45) for k in range(3)]
            shape = shapely.union_all(rows)
        elif form == 2:
            bent = LineString(np.add([x, y], random.uniform(-2, 2, (4, 2)).cumsum(axis=0)))
            shape = bent.buffer(pick(random, [0.015, 0.05]), cap_style="flat", join_style="bevel")
        elif form == 3:
            shape = shapely.multipoints(
                np.add([x, y], random.uniform(-1.3, 1.3, (3, 2)))
            ).convex_hull
        else:
            shape = box(x, y, x + random.uniform(0.2, 2), y + random.uniform(0.2, 2))
        return affinity.rotate(shape, pick(random, [0, random.uniform(0, 180)]))

    def level(name):
        x, thickness = random.uniform(4, length - 8), pick(random, [0.03, 0.2, 1.0])
        starts = np.linspace(0.3, depth - 2, 3) + random.uniform(0, 0.3, 3)
        widths = random.permutation([random.uniform(0.7, 1.5), gap(), gap()])
        gaps = list(zip(starts, widths, strict=True))
        room = within
        for start, width in gaps:
            if random.random() < 0.3:
                line = LineString([(x + thickness / 2, start + k * width) for k in (0, 1)])
                keys = pick(random, [{}, {}, {"max_flow": 1.0}, {"closes_at": 5, "opens_at": 12}])
                doors.append({"level": name, "shape": line} | keys)
                room -= line.buffer(0.2)
        for _ in range(pick(random, [0, 0, 1, 2])):
            form = pick(random, [shapely.Point(spot()).buffer(2), box(*spot(), *spot())])
            shape = affinity.rotate(form, pick(random, [0, random.uniform(0, 90)]))
            if shape.area > 6:
                zones.append(
                    {"level": name, "shape": shape, "speed_factor": random.uniform(0.2, 1)}
                )
        pieces = shapely.get_parts([furniture() & room for _ in range(random.integers(2, 9))])
        obstacles = [partition(x, depth, gaps, thickness), *pieces[shapely.area(pieces) > 0.01]]
        return {"walkable": box(0, 0, length, depth), "obstacles": obstacles}

    at, wide = random.uniform(0.5, depth - 2.5), random.uniform(0.6, 2)
    forms = [
        LineString([(0, at), (0, at + wide)]),
        box(0, at, 0.6, at + wide),
        LineString([(1.5, at), (1.5 + random.uniform(-1, 1), at + wide)]),
        shapely.Point(2, at + 1).buffer(wide / 2),
        LineString([(at + 1, depth), (at + 1 + wide / 2 + 0.3, depth)]),
    ]
    exits = [forms[k] for k in random.permutation(len(forms))[: random.integers(1, 3)]]
    exits = exits[:1] if exits[0].intersects(exits[-1]) else exits
    within -= shapely.union_all(shapely.buffer(exits, 0.35))
    levels = [level("0"), level("1")]
    document = with_stairs(levels, [] if inside else [(length, y, width, 1)])
    if inside:
        ends = [{"level": str(k), "edge": edge} for k, edge in enumerate(top)]
        document["stairs"] = [{"name": "flight", "lower": ends[0], "upper": ends[1]}]
    if random.random() < 0.3:
        document["ramps"] = document.pop("stairs")
    document["exits"] = [{"level": "0", "shape": shape} for shape in exits]
    document["crowds"] = [
        {
            "level": name,
            "count": int(random.integers(3, 50)),
            "in_groups": pick(random, [0, 0.6, 1]),
            "exit": pick(random, ["nearest", "quickest"]),
            "route": pick(random, ["quickest", "quickest", "shortest"]),
            "profile": pick(random, ["adult", {"adult": 3, "child": 1, "elderly": 1}]),
            **pick(random, [{}, {}, {"radius": {"uniform": [0.16, 0.3]}}]),
            **pick(random, [{}, {}, {"delay": {"uniform": [0, 20]}}]),
        }
        for name in "01"
    ]
    document |= {"doors": doors, "zones": zones, "model": {"preset": pick(random, PRESETS)}}
    return turned(document, pick(random, [0, random.uniform(0, 360)]))


def with_and_without(seed):
    """A building, and the same with a second door in one partition or a second stair."""
    random = np.random.default_rng(seed)
    length, depth, storeys = random.uniform(16, 36), random.uniform(9, 18), random.integers(1, 4)
    walls = np.linspace(0, length, random.integers(3, 5))[1:-1]
    thickness = pick(random, [0.1, 0.3, 1.0])

    def door():
        width = pick(random, [0.7, 0.9, 0.9, 1.2, 1.8, 3.0])
        return random.uniform(0, depth - width), width

    def stair(x, outward):
        return x, random.uniform(0.3, depth - 4.5), random.uniform(0.9, 2), outward

    doors = {(level, x): [door()] for level in range(storeys) for x in walls}
    ends = [(0, -1), (length, 1)][:: pick(random, [1, -1])]
    stairs = [stair(*ends[0])]
    start = pick(random, [0.5, length - 4])
    exit = LineString([(start, 0), (start + random.uniform(1, 3), 0)])
    density, groups = random.uniform(0.1, 0.7) / storeys**0.5, pick(random, [0, 0.6])
    rest = {
        "exits": [{"level": "0", "shape": exit}],
        "crowds": [
            {"level": str(k), "count": int(density * length * depth), "in_groups": groups}
            for k in range(storeys)
        ],
        "model": {"preset": pick(random, PRESETS)},
    }

    def building():
        levels = [
            {
                "walkable": box(0, 0, length, depth),
                "obstacles": [partition(x, depth, doors[level, x], thickness) for x in walls],
            }
            for level in range(storeys)
        ]
        return with_stairs(levels, stairs) | rest

    before = building()
    if storeys > 1 and random.random() < 0.6:
        stairs.append(stair(*ends[1]))
    else:
        pick(random, list(doors.values())).append(door())
    return before, building()
