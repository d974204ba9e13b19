"""Random plans and crowds: everyone is accounted for, nobody crosses a wall, nothing is NaN."""

import os

import numpy as np
import shapely
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st
from shapely import affinity, box

import gpucrowd
from tests.engine.audit import REPAIRS
from tests.engine.buildings import pick
from tests.engine.scenes import follow, plan, within

EXAMPLES = int(os.environ.get("GPUCROWD_EXAMPLES", "12"))
SEEDS = st.integers(0, 2**31)
MODELS = [{}, {}, {"preset": "design"}, {"preset": "helbing"}, {"time_gap": 0, "lost_distance": 0}]


def schedule(random):
    """Keys for a gate that is open in the end."""
    shut, opened = np.sort(random.uniform(0, 12, 2)).tolist()
    options = [{"opens_at": opened}, {"closes_at": shut, "opens_at": opened}]
    return pick(random, [{}, {}, *options, {"max_flow": random.uniform(0.5, 3)}])


def random_people(random, **keys):
    return keys | {
        "count": int(random.integers(1, 25)),
        "in_groups": pick(random, [0, 0.6, 1]),
        "exit": pick(random, ["nearest", "quickest", "exit-1"]),
        "profile": pick(random, ["adult", {"adult": 2, "child": 1, "reduced_mobility": 1}]),
        **pick(random, [{}, {}, {"speed": 6}, {"delay": {"uniform": [0, 5]}}]),
    }


def random_settings(random):
    simulation = {"stall_time": 20} | pick(random, [{}, {}, {"dt": 0.2}, {"dt": 0.033}])
    return {"model": pick(random, MODELS), "simulation": simulation}


def random_floor(seed):
    """A star-shaped room with slanted boxes and thin walls, gates, a source and a zone."""
    random = np.random.default_rng(seed)
    sides = int(random.integers(4, 10))
    turn = (np.arange(sides) + random.uniform(0, 0.6, sides)) * 2 * np.pi / sides
    middle = np.array(pick(random, [(0, 0), (-300, 70), (4e5, 5.6e6)]), float)
    corners = middle + random.uniform(3.5, 7, (sides, 1)) * np.c_[np.cos(turn), np.sin(turn)]
    outline = shapely.Polygon(corners)

    def slab(widths):
        x, y = middle + random.uniform(-4, 4, 2)
        slab = box(x, y, x + pick(random, widths), y + random.uniform(0.3, 3))
        return affinity.rotate(slab, random.uniform(0, 180))

    def doorway():
        k = random.integers(sides)
        wall = shapely.LineString([corners[k - 1], corners[k]])
        near = random.uniform(0, wall.length - 1)
        return shapely.LineString(wall.interpolate([near, near + random.uniform(0.8, 2)]))

    obstacles = [slab([0.05, 0.3, 1.5]) for _ in range(random.integers(6))]
    area = outline - shapely.union_all(obstacles)
    shapes = [doorway()] + [pick(random, [doorway(), slab([1])]) for _ in range(random.integers(3))]
    exits = [{"shape": shape} | schedule(random) for shape in shapes]
    exits[-1] |= pick(random, [{}, {"closes_at": 5, "opens_at": 0}]) if len(exits) > 1 else {}
    document = plan(outline, *exits, obstacles=obstacles, **random_settings(random))
    document["crowds"] = [random_people(random) for _ in range(random.integers(1, 3))]
    if random.random() < 0.3:
        document["sources"] = [random_people(random, area=slab([2]), rate=random.uniform(1, 9))]
    if random.random() < 0.3:
        document["zones"] = [{"shape": slab([2]), "speed_factor": random.uniform(0.2, 1)}]
    if random.random() < 0.4:
        across = shapely.LineString(np.add(middle, [(-9, 1), (9, 1)]))
        cut = affinity.rotate(across, random.uniform(0, 180))
        pieces = [each for each in shapely.get_parts(cut & area) if each.length > 0.5]
        document["doors"] = [{"shape": each} | schedule(random) for each in pieces]
    return document, {"ground": area}


def random_storeys(seed):
    """Two levels, one over the other, joined by a flight of any width, at any angle."""
    random = np.random.default_rng(seed)
    degrees, y = pick(random, [0, 90, random.uniform(0, 360)]), pick(random, [0, 1, 1.7])
    low, high, run = y + random.uniform(0.9, 3), y + random.uniform(0.9, 3), random.uniform(1, 5)

    def turned(shape):
        return affinity.rotate(shape, degrees, origin=(0, 0))

    edges = [shapely.LineString([(x, y), (x, top)]) for x, top in ((3, low), (3 + run, high))]
    lower, upper, flight = (
        turned(box(0, 0, 13, 6)),
        turned(box(3 + run, 0, 13, 6)),
        turned(shapely.union(*edges).convex_hull),
    )
    ends = {"lower": {"level": "a", "edge": turned(edges[0])}}
    ends["upper"] = {"level": "b", "edge": turned(edges[1])}
    exits = {"a": [(0, 2), (0, 3.2)], "b": [(13, 4), (13, 5)]}
    document = random_settings(random) | {
        "levels": [
            {"name": "a", "walkable": lower},
            {"name": "b", "walkable": upper, "elevation": 0.6 * run},
        ],
        pick(random, ["stairs", "ramps"]): [{"name": "flight"} | ends],
        "exits": [
            {"level": level, "shape": turned(shapely.LineString(shape))} | schedule(random)
            for level, shape in exits.items()
        ],
        "crowds": [random_people(random, level="b") | {"exit": "exit-1"}],
    }
    document["crowds"].append(
        random_people(random, level="a") | pick(random, [{}, {"exit": "exit-2"}])
    )
    return document, {"a": lower - flight, "b": upper, "flight": flight}


def check(document, areas, backend, seed, seconds):
    """Runs a scene, and asserts the invariants. `areas` has each floor's walkable area."""
    track = follow(document, backend, seed, seconds)
    result, present = track.result, track.present
    assert np.isfinite([track.x, track.y, track.z, track.vx, track.vy])[:, present].all()
    assert np.isfinite([result.waiting_time, result.separation]).all()
    assert np.isfinite([result.density.peak, result.density.congested_time]).all()

    now = track.time[:, None] + 1e-3
    np.testing.assert_array_equal(present, (result.entry_time < now) & ~(result.exit_time < now))
    assert result.evacuated == sum(result.exits.values()) == result.placed - result.inside
    assert (result.evacuation_time is None) == (result.inside > 0)
    for gate, time in zip(result.exit, result.exit_time, strict=True):
        exit = result.setup.plan.exits[gate]
        assert gate < 0 or exit.is_open(time) or exit.is_open(time - track.time[1] - 1e-3)

    before, after = track.level[:-1], track.level[1:]
    for one in areas:
        for other in areas:
            strides = track.strides((before == one) & (after == other))
            assert one == other or "flight" in (one, other) or not len(strides)
            assert within((areas[one] | areas[other]).buffer(REPAIRS), strides)
    for door in result.setup.plan.doors:
        line = affinity.translate(door.line, *result.setup.plan.origin)
        shut = np.array([not door.is_open(time + 1e-4) for time in track.time])
        assert not shapely.crosses(track.strides((shut[:-1] & shut[1:])[:, None]), line).any()
    return result


def check_unless_refused(document, areas, backend, seed):
    try:
        check(document, areas, backend, seed, seconds=15 if backend == "cpu" else 5)
    except gpucrowd.InputError:  # say, an exit that an obstacle covers
        assume(False)


@settings(max_examples=EXAMPLES)
@given(SEEDS)
@example(1353)  # GEOS's buffer of this plan crosses itself
def test_the_invariants_hold_on_a_random_floor(backend, seed):
    check_unless_refused(*random_floor(seed), backend, seed)


@settings(max_examples=EXAMPLES // 2)
@given(SEEDS)
def test_the_invariants_hold_on_random_storeys(backend, seed):
    check_unless_refused(*random_storeys(seed), backend, seed)
