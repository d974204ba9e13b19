"""Repeated storeys, stair cores, things on several levels, overrides and phases."""

import json
import time

import numpy as np
import pytest
import shapely
from shapely import LineString, box
from shapely.affinity import rotate, scale, translate

import gpucrowd
from gpucrowd.people import populate
from gpucrowd.resources import shipped
from gpucrowd.scene import build_scene, load_scene
from gpucrowd.scene.avoid import AvoidIndex
from tests.results.analysis.pages import Page
from tests.scene.rooms import notices, placed, refusal, walkable

PLATE = box(-12, -12, 12, 12)
STOREYS = {"name": "F", "repeat": 4, "storey_height": 3, "walkable": PLATE}
WEST = {"name": "west", "at": [0, 0], "direction": "north", "width": 1.2, "run": 4, "door": 0.9}
STAFF = {"name": "staff", "levels": "F1..", "count": 3}


def block(level=(), core=(), crowd=(), files=None, **tables):
    document = {
        "levels": [STOREYS | dict(level)],
        "cores": [WEST | dict(core)],
        "exits": [{"name": "front", "level": "F0", "shape": [[-1, -12], [1, -12]]}],
        "crowds": [STAFF | dict(crowd)],
    }
    return build_scene(document | tables, files or {}, label="block.toml")


def names(things):
    return [each.name for each in things]


def floors_of(scene):
    return [scene.plan.floors[crowd.floor].name for crowd in scene.crowds]


def long_office():
    """The office example, as it is typed with no `repeat`, `levels` or `cores`."""
    tables = {key: [] for key in ("levels", "stairs", "doors", "lines")}
    cores, plate = {"west": 6.0, "east": 41.4}, box(0, 0, 50, 24)
    for x in cores.values():
        free = box(x, 9, x + 2.6, 10.6) | box(x + 0.85, 8, x + 1.75, 9)
        plate -= box(x - 0.2, 8.8, x + 2.8, 14.8) - free
    for n in range(10):
        tables["levels"].append({"name": f"F{n}", "elevation": 3.6 * n, "walkable": plate})
        for core, x in cores.items():
            door = {"name": f"{core} F{n}", "level": f"F{n}"}
            door["shape"] = [[x + 0.85, 8.9], [x + 1.75, 8.9]]
            tables["doors"].append(door)
            tables["lines"].append(door)
            if n == 9:
                continue
            half, shape = f"{core} F{n} landing", box(x, 13.4, x + 2.6, 14.6)
            tables["levels"].append({"name": half, "elevation": 3.6 * n + 1.8, "walkable": shape})
            ends = [(f"F{n}", x, 10.6), (half, x, 13.4)]
            ends += [(half, x + 1.4, 13.4), (f"F{n + 1}", x + 1.4, 10.6)]
            ends = [{"level": level, "edge": [[a, y], [a + 1.2, y]]} for level, a, y in ends]
            for k in 0, 1:
                flight = {"name": f"{core} F{n} flight {k + 1}"}
                tables["stairs"].append(flight | {"lower": ends[2 * k], "upper": ends[2 * k + 1]})
    return tables


def test_the_office_is_short_and_equals_its_long_form():
    path = shipped("scenes") / "office.toml"
    lines = path.read_text("utf-8").splitlines()
    assert len(lines) <= 60 and max(map(len, lines)) <= 100
    short = load_scene(path)
    staff = short.document["crowds"][0] | {"levels": None, "name": None}
    crowds = [staff | {"level": f"F{n}"} for n in range(10)]
    long = build_scene(short.document | long_office() | {"cores": None, "crowds": crowds})
    for ours, theirs in zip(short.plan.floors, long.plan.floors, strict=True):
        assert ours.name == theirs.name and ours.area.equals(theirs.area)
        assert (ours.stepped, ours.plane) == (theirs.stepped, pytest.approx(theirs.plane))
    assert (short.plan.seams, short.plan.doors) == (long.plan.seams, long.plan.doors)
    assert set(short.plan.lines) == set(long.plan.lines)
    ours, theirs = populate(short, 0), populate(long, 0)
    for key in "x", "y", "floor", "speed", "delay":
        assert np.array_equal(getattr(ours, key), getattr(theirs, key))


@pytest.mark.parametrize("seed", range(16))
def test_a_turned_or_mirrored_core_is_the_same_core(seed):
    random = np.random.default_rng(seed)
    sizes = {key: random.uniform(1, 2) for key in ("width", "landing", "lobby")}
    sizes |= {"kind": ["dog-leg", "straight"][seed % 2], "well": random.choice([0, 0.15, 0.6])}
    side = random.choice(["front", "left", "right"])
    upright = block({"repeat": 3}, sizes | {"door_side": side})
    angle, at, mirrored = random.uniform(-180, 180), random.uniform(-2, 2, 2), seed % 4 > 1
    if mirrored:
        sizes["turn"], side = "left", {"left": "right", "right": "left"}.get(side, side)
    turned = block({"repeat": 3}, sizes | {"door_side": side, "at": at, "direction": 90 + angle})
    assert not upright.notices and not turned.notices

    def moved(shape):
        shape = scale(shape, -1 if mirrored else 1, 1, origin=(0, 0))
        return translate(rotate(shape, angle, origin=(0, 0)), *at)

    for index in range(len(upright.plan.floors)):
        one, other = walkable(upright, index), walkable(turned, index)
        if one.area > 100:  # a storey, whose outline stays where it is
            one, other = PLATE - one, PLATE - other
        assert (moved(one) ^ other).area < 1e-3
    door = moved(placed(upright, upright.plan.doors[1].line))
    assert door.hausdorff_distance(placed(turned, turned.plan.doors[1].line)) < 1e-4


def test_a_straight_core_with_walls_has_a_passage_back():
    scene = block(core={"kind": "straight", "door_side": "left", "lobby": 2})
    assert names(scene.plan.floors)[4:] == [f"west F{n} flight" for n in range(3)]
    assert walkable(scene, 4).equals(box(-0.6, 0, 0.6, 4))
    assert scene.plan.floors[5].plane == pytest.approx((3, 0, 0.75))
    inside = box(-0.6, -2, 2, 5.2) - box(-0.6, 0, 0.8, 4)
    expected = (PLATE - box(-0.8, -2.2, 2.2, 5.4)) | inside | box(-0.8, -1.45, -0.6, -0.55)
    assert (walkable(scene, 1) ^ expected).area < 1e-9
    assert scene.plan.doors[0].line.equals(LineString([(-0.7, -1.45), (-0.7, -0.55)]))


@pytest.mark.parametrize(
    ("core", "preset"),
    [
        ({"direction": 33, "turn": "left", "door_side": "right"}, "design"),
        ({"direction": "west", "door": None, "well": 0}, "measured"),
        ({"direction": -70, "kind": "straight"}, "measured"),
        ({"kind": "straight", "door": None}, "design"),
    ],
)
def test_everyone_gets_down_each_kind_of_core(core, preset):
    scene = block(core=core, model={"preset": preset})
    result = gpucrowd.Simulation(scene, backend="cpu").run()
    assert result.evacuated == result.placed == 9


@pytest.mark.parametrize("kind", ["dog-leg", "straight"])
def test_nobody_starts_behind_a_cores_door_unless_they_are_put_there(kind):
    scene = block(core={"kind": kind}, crowd={"count": 600})
    people = populate(scene, 0)
    x, y = people.x + scene.plan.origin[0], people.y + scene.plan.origin[1]
    assert not shapely.contains_xy(box(-0.6, -1.4, 1.3, 5.2), x, y).any()
    lobby = block(core={"kind": kind}, crowd={"area": box(-0.6, -1.2, 1.3, 0), "count": 1})
    assert lobby.crowds[0].area.area == pytest.approx(1.9 * 1.2)


def test_storeys_are_numbered_upwards_or_downwards_and_a_core_climbs_by_height():
    basement = STOREYS | {
        "name": "B",
        "first": 1,
        "repeat": 2,
        "storey_height": -3,
        "elevation": -4,
    }
    scene = block(levels=[STOREYS, basement], core={"kind": "straight"})
    heights = {floor.name: floor.plane[0] for floor in scene.plan.floors}
    assert [heights[name] for name in ("B2", "B1", "F0", "F3")] == [-7, -4, 0, 9]
    flight = scene.plan.floors[names(scene.plan.floors).index("west B1 flight")]
    assert flight.plane == pytest.approx((-4, 0, 1))


@pytest.mark.parametrize(
    ("levels", "expected"),
    [
        ("F", range(12)),
        ("F2..F10", range(2, 11)),
        ("F10 .. F9", [9, 10]),
        ("F9..", [9, 10, 11]),
        (["F7", "F0..F1"], [7, 0, 1]),
    ],
)
def test_each_level_of_a_selection_gets_the_whole_count(levels, expected):
    scene = block({"repeat": 12}, crowd={"levels": levels}, cores=[])
    assert floors_of(scene) == [f"F{n}" for n in expected]
    assert np.bincount(populate(scene, 0).crowd).tolist() == [3] * len(expected)


def test_copies_are_named_by_their_level_and_other_tables_keep_their_numbers():
    line = {"shape": [[5, 5], [6, 5]]}
    scene = block(
        lines=[line | {"levels": "F0..F1"}, line | {"level": "F2"}],
        zones=[{"name": "wet", "levels": ["F3"], "shape": box(5, 5, 6, 6), "speed_factor": 0.5}],
    )
    assert names(scene.plan.lines) == ["line-1 F0", "line-1 F1", "line-2"]
    assert names(scene.plan.zones) == ["wet F3"]


def test_avoid_takes_a_core_a_repeated_exit_or_one_generated_name():
    exits = [{"name": "west", "level": "F0", "shape": [[-12, 0], [-12, 1]]}]
    exits += [{"name": "bridge", "levels": "F2..", "shape": [[12, 0], [12, 1]]}]
    crowds = [{"level": "F0", "count": 1, "avoid": name} for name in ("west", "west F1")]
    crowds += [{"level": "F0", "count": 1, "profile": "wary"}]
    scene = block(exits=exits, crowds=crowds, profiles={"wary": {"avoid": "bridge"}})
    people, ways = populate(scene, 0), AvoidIndex(scene.plan)
    expected = [["west", "stairs"], ["west F1"], ["bridge F2", "bridge F3"]]
    for row, words in zip(people.avoided[people.avoid], expected, strict=True):
        assert set(np.flatnonzero(row)) == ways.named(words)
    later = scene.replace({"exits.bridge F3.opens_at": 9, "exits.bridge.max_flow": 1})
    assert [(each.opens_at, each.max_flow) for each in later.plan.exits[1:]] == [(0, 1), (9, 1)]


def test_an_index_in_a_variant_counts_typed_tables():
    exits = [{"levels": "F2..", "shape": [[12, 0], [12, 1]]}]
    exits += [{"level": "F0", "shape": [[-12, 0], [-12, 1]]}]
    scene = block(exits=exits).replace({"exits.1.opens_at": 9})
    assert names(scene.plan.exits) == ["exit-1 F2", "exit-1 F3", "exit-2"]
    assert [each.opens_at for each in scene.plan.exits] == [0, 0, 9]


def test_variants_change_a_typed_table_or_one_generated_item_and_stay_short():
    scene = block(crowd={"delay": {"uniform": [0, 1]}})
    variant = scene.replace(
        {
            "crowds.staff F4.density": 0.01,
            "levels.F.repeat": 5,
            "crowds.staff F2.delay.offset": 50,
            "cores.west.max_flow": 0.8,
            "doors.west F1.closes_at": 0,
            "stairs.west F0 flight 2.speed_down": 0.4,
            "levels.F3.obstacles": [box(8, 8, 10, 10)],
        }
    )
    assert len(variant.document["levels"]) == len(variant.document["crowds"]) == 1
    again = build_scene(json.loads(json.dumps(variant.document)))
    assert again.plan == variant.plan
    people, floors = populate(again, 0), {each.name: each for each in again.plan.floors}
    assert np.bincount(people.crowd).tolist() == [3, 3, 3, 6]
    assert np.array_equal(people.delay >= 50, people.crowd == 1)
    assert [door.closes_at == 0 for door in again.plan.doors] == [False, True, False, False, False]
    assert {door.max_flow for door in again.plan.doors} == {0.8}
    assert floors["west F0 flight 2"].speed_down == 0.4
    assert floors["F2"].area.area - floors["F3"].area.area == pytest.approx(4)
    assert variant.replace({"doors.west F1.closes_at": None}).plan.doors[1].closes_at == np.inf


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"doors.west F9.closes_at": 0}, 'unknown item "west F9"; did you mean "west F'),
        ({"crowds.staff F1": None}, "can be set but not removed"),
        ({"crowds.staff F1.count": None}, "can be set but not removed"),
        ({"crowds.staff F1.cuont": 1}, 'overrides.crowds."staff F1": unknown key "cuont"'),
    ],
)
def test_a_bad_change_to_a_generated_item_is_refused(changes, message):
    assert message in refusal(block().replace, changes)


def test_a_phase_adds_to_each_persons_own_delay():
    listed = {"id": ["a", "b"], "x": [8, 8], "y": [8, 8], "level": ["F1", "F3"], "delay": [1, 2]}
    crowds = [STAFF | {"delay": {"uniform": [0, 9]}}, {"people": listed}]
    crowds += [{"name": "wardens", "levels": "F2..F3", "count": 1}]
    late = {"level": "F2", "area": box(5, 5, 7, 7), "count": 3, "rate": 0.02, "delay": 4}
    phases = {
        "above": {"levels": "F2..", "starts_at": 70},
        "rest": {"levels": "F0..F1", "starts_at": 200},
        "first": {"crowds": ["wardens", "staff F3"], "starts_at": 5},
    }
    scene = block(crowds=crowds, sources=[late], phases=phases)
    delay, own = populate(scene, 0).delay, populate(scene.replace({"phases": None}), 0).delay
    added = [200] * 3 + [70] * 3 + [5] * 3 + [200, 70] + [5, 5]
    assert (delay - own)[:-3] == pytest.approx(added, abs=1e-4)
    assert delay[-3:].tolist() == [74, 74, 104]  # they come at 0, 50 and 100 s
    assert not scene.notices


def test_an_occupied_storey_in_no_phase_gets_a_notice():
    scene = block(phases={"fire": {"levels": "F2", "starts_at": 30}})
    assert 'phases: none holds "F1", "F3", so delays there count from 0 s' in notices(scene)


def test_waiting_for_a_phase_is_no_stall_and_a_resumed_run_reports_it(tmp_path):
    phases = {
        "fire": {"levels": "F1", "starts_at": 0},
        "late": {"levels": "F2..", "starts_at": 150},
    }
    delay = {"pd7974": "A-M1", "offset": 10, "max": 70}
    scene = block(crowd={"delay": delay}, phases=phases, simulation={"stall_time": 10, "fps": 0})
    scene = scene.replace({"crowds.staff F3.count": 5})
    cut = gpucrowd.Simulation(scene, backend="cpu").run(tmp_path / "run.h5", max_time=140)
    assert (cut.status, cut.evacuated, cut.evacuation_time) == ("out of time", 3, None)
    whole = gpucrowd.resume(tmp_path / "run.h5", max_time=600)
    assert (whole.status, whole.evacuated) == ("finished", 11) and whole.evacuation_time > 200
    gpucrowd.report(tmp_path / "run.h5", tmp_path / "run.html")
    page = Page(tmp_path / "run.html")
    assert page.table("Crowd")["staff F3"]["People"] == "5"
    assert "150" in [phase["Starts at (s)"] for phase in page.table("Phase").values()]
    assert "PD 7974-6 class A-M1: lognormal with 1% by 30 s and 99% by 90 s; plus 10 s" in page.text


def test_a_notice_about_a_repeated_plan_is_given_once():
    assert len(block({"obstacles": [[[5, 5], [9, 5]]]}).notices) == 1


def test_exits_that_a_repeated_plan_file_marks_are_refused():
    groups = [[PLATE], [box(10, 10, 12, 12)], [], [], []]
    plan = shapely.GeometryCollection([shapely.GeometryCollection(each) for each in groups])
    assert "which every storey would get" in refusal(block, {"walkable": plan.wkt}, exits=[])


def two_phases(**target):
    return {"a": {"starts_at": 0} | target, "b": {"starts_at": 9} | target}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"level": {"storey_height": None}}, "levels[0]: give repeat and storey_height together"),
        ({"level": {"storey_height": 0.36}}, "leaves no headroom"),
        ({"levels": [STOREYS, {"name": "F2", "walkable": PLATE}]}, '[1] "F2": the name "F2" is'),
        ({"crowd": {"levels": "F1..F4"}}, 'crowds[0] "staff": levels: unknown level "F4"'),
        ({"crowd": {"levels": "F1-F3"}}, 'A range is written "F1..F5"'),
        ({"crowd": {"levels": "F..F2"}}, "must differ only in a last number"),
        ({"crowd": {"levels": ["F", "F2"]}}, 'it names the level "F2" twice'),
        ({"crowd": {"levels": []}}, "crowds[0].levels: "),
        ({"crowd": {"level": "F1"}}, "give one of level and levels"),
        ({"crowd": {"level": "F", "levels": None}}, 'have a copy on each with levels = "F"'),
        ({"crowd": {"level": "F1..F3", "levels": None}}, 'with levels = "F1..F3"'),
        ({"crowd": {"count": None, "people": "staff.csv"}}, "give a column level"),
        ({"crowd": {"area": box(20, 0, 22, 2)}}, 'crowds[0] "staff" on "F1": area: it is 8.00 m'),
        ({"core": {"at": [40, 0]}}, 'cores[0] "west": "west F0 flight 1": lower: the edge ends'),
        ({"core": {"run": 0.3}}, "run is a whole flight's length"),
        ({"core": {"door": 1.5, "door_side": "left"}}, "door: it is 1.5 m wide, and the lobby's"),
        ({"core": {"door": None, "closes_at": 0}}, "closes_at is for a core with walls"),
        ({"core": {"direction": "up"}}, 'cores[0].direction: unknown direction "up"'),
        ({"core": {"levels": "F1"}}, "a core joins two levels or more"),
        ({"core": {"levels": ["F0", "F2.."]}}, 'it passes "F1", so it must list it'),
        ({"cores": [WEST, WEST | {"at": [6, 0]}]}, 'cores[1] "west": the name "west" is used'),
        ({"cores": [WEST, WEST | {"name": "east", "at": [2, 0]}]}, "cores["),
        ({"levels": [STOREYS, {"name": "annex", "walkable": PLATE}]}, "it rises only 0.00 m"),
        ({"level": {"elevation": [[0, 0, 0], [9, 0, 1], [0, 9, 0]]}}, '"F0" is raked'),
        ({"overrides": {"crowds": {"staff F0": {"count": 1}}}}, 'unknown generated item "staff F0'),
        ({"overrides": {"door": {}}}, 'overrides: unknown list "door"; did you mean "doors"'),
        ({"overrides": {"doors": {"west F0": {"level": "F1"}}}}, "level belongs in cores[0]"),
        ({"phases": two_phases(levels="F1")}, 'phases.b.levels: "F1" is already in the phase "a"'),
        ({"phases": two_phases(crowds="staff")}, '"staff F1" is already in the phase "a"'),
        ({"phases": two_phases(crowds="stuff")}, 'unknown crowd or source "stuff"'),
        ({"phases": two_phases()}, "phases.a: give one of levels and crowds"),
    ],
)
def test_refusals_name_what_was_typed(keys, message):
    assert message in refusal(block, **keys)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"level": {"repeat": 10**12}}, 'levels[0] "F": 1,000,000,000,000 levels, stairs and'),
        ({"level": {"repeat": 1001}}, 'cores[0] "west": 4,001 levels, stairs and ramps'),
        ({"crowd": {"count": 2_000_000}}, 'crowds[0] "staff": 6,000,000 people'),
        ({"level": {"repeat": 900}, "crowds": [STAFF] * 5000}, "crowds and sources in the scene"),
    ],
)
def test_limits_are_refused_before_any_shape_is_read(keys, message):
    unread = {"level": keys.get("level", {}) | {"walkable": "absent.wkt"}}
    start = time.process_time()
    assert message in refusal(block, **keys | unread)
    assert time.process_time() - start < 2
