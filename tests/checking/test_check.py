import itertools
import math

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from shapely import box

import gpucrowd
from gpucrowd.checking.reach import NEVER, RoomGraph
from gpucrowd.navigation import Navigation

WEST = {"name": "west", "shape": [(0, 2), (0, 4)]}
EAST = {"name": "east", "shape": [(12, 2), (12, 4)]}
BACK = box(8, 1, 11, 5)


def hall(gap=1.0, **tables):
    """12 × 6 m, with a wall at x = 6 that leaves a gap from y = 0, and ten people behind it."""
    geometry = {"walkable": box(0, 0, 12, 6), "obstacles": [box(5.9, gap, 6.1, 6)]}
    defaults = {"geometry": geometry, "exits": [WEST], "crowds": [{"area": BACK, "count": 10}]}
    return gpucrowd.build_scene(defaults | tables)


def door(**schedule):
    """The list of doors for a hall, with one in the gap of its wall."""
    return [{"name": "inner", "shape": [(6, 0), (6, 1)], **schedule}]


def found(scene):
    return [(f.severity, f.kind, f.people) for f in gpucrowd.check(scene).findings]


def test_a_sound_scene_has_no_findings():
    result = gpucrowd.check(hall())
    assert result.ok and not result.findings
    assert (result.people, result.area) == (10, 71)


def test_people_in_a_closed_room_are_named_with_their_position():
    x, y = 412_000, 5_600_000
    people = {"id": ["Ada", "Ben", "Cy"], "x": [x + 1, x + 8, x + 14], "y": [y + 1, y + 2, y + 3]}
    rooms = shapely.MultiPolygon([box(x + a, y, x + a + 5, y + 5) for a in (0, 6, 12)])
    scene = hall(
        geometry={"walkable": rooms},
        exits=[{"shape": [(x, y + 1), (x, y + 2)]}],
        crowds=[{"people": people}],
    )
    result = gpucrowd.check(scene)
    assert not result.ok
    assert sorted((f.kind, f.x, f.y) for f in result.findings) == [
        ("unreachable", x + 8, y + 2),
        ("unreachable", x + 14, y + 3),
    ]
    assert any('"Ben" at (412008.00, 5600002.00)' in f.message for f in result.findings)


def test_a_level_with_no_stairs_is_unreachable_and_so_is_a_source_on_it():
    levels = [
        {"name": "ground", "walkable": box(0, 0, 12, 6)},
        {"name": "loft", "walkable": box(0, 0, 12, 6), "elevation": 3},
    ]
    scene = hall(
        geometry=None,
        levels=levels,
        exits=[WEST | {"level": "ground"}],
        crowds=[{"level": "ground", "count": 5}],
        sources=[{"level": "loft", "area": BACK, "count": 7, "rate": 1}],
    )
    (finding,) = gpucrowd.check(scene).findings
    assert (finding.kind, finding.level, finding.people) == ("unreachable", "loft", 7)


def test_an_assigned_exit_that_cannot_be_reached_is_an_error():
    crowds = [{"area": BACK, "count": 10}, {"area": BACK, "count": 3, "exit": "west"}]
    (finding,) = gpucrowd.check(hall(gap=0, exits=[WEST, EAST], crowds=crowds)).findings
    assert (finding.severity, finding.people) == ("error", 3)
    assert 'assigned exit "west"' in finding.message


def test_an_assigned_exit_that_closes_is_a_warning():
    crowds = [{"area": BACK, "count": 3, "exit": "west"}]
    scene = hall(exits=[WEST | {"closes_at": 5}, EAST], crowds=crowds)
    assert found(scene) == [("warning", "cut off", 3)]


@pytest.mark.parametrize(
    ("inner", "west", "expected", "words"),
    [
        ({"opens_at": 60}, {}, None, ""),
        ({"closes_at": 10, "opens_at": 60}, {"opens_at": 90}, None, ""),
        ({"closes_at": 0}, {}, ("error", "unreachable"), 'door "inner" stays shut'),
        ({}, {"closes_at": 0}, ("error", "unreachable"), 'exit "west" stays shut'),
        ({"opens_at": 60}, {"closes_at": 30}, ("error", "unreachable"), "opens only at 60 s"),
        ({"closes_at": 20}, {}, ("warning", "cut off"), 'door "inner" closes at 20 s'),
        ({"closes_at": 20}, {"closes_at": 8}, ("warning", "cut off"), '"west" closes at 8 s'),
    ],
)
def test_gates_whose_schedules_trap_people_are_named(inner, west, expected, words):
    findings = gpucrowd.check(hall(doors=door(**inner), exits=[WEST | west])).findings
    assert [(f.severity, f.kind) for f in findings] == ([expected] if expected else [])
    assert all(words in f.message and f.people == 10 for f in findings)


def test_a_door_that_closes_cuts_nobody_off_who_has_another_way():
    assert not found(hall(doors=door(closes_at=5), exits=[WEST, EAST]))


def test_those_who_set_off_after_their_door_has_closed_cannot_get_out():
    crowds = [{"area": BACK, "count": 4, "delay": 30}, {"area": BACK, "count": 6}]
    assert found(hall(doors=door(closes_at=20), crowds=crowds)) == [
        ("error", "cut off", 4),
        ("warning", "cut off", 6),
    ]


# Pairs of opens_at and closes_at. A scene refuses equal times, unless both are 0.
schedules = st.tuples(st.integers(0, 5), st.none() | st.integers(0, 5)).filter(
    lambda pair: pair[0] != pair[1] or pair[0] == 0
)


@settings(max_examples=25)
@given(st.lists(schedules, min_size=5, max_size=5))
def test_deadlines_agree_with_a_search_through_time(times):
    """Four rooms in a row, with an exit at each end and a door between each two."""
    tables = [
        {"shape": [(2 * k, 0), (2 * k, 2)], "opens_at": opens, "closes_at": closes}
        for k, (opens, closes) in enumerate(times)
    ]
    scene = gpucrowd.build_scene(
        {"geometry": {"walkable": box(0, 0, 8, 2)}, "exits": tables[::4], "doors": tables[1:4]}
    )
    gates = scene.plan.exits[0], *scene.plan.doors, scene.plan.exits[1]

    def escapes(room, start):
        """Gate k joins the rooms k - 1 and k. The "rooms" -1 and 4 are the outside."""
        reached = {room}
        for second, _ in itertools.product(range(start, 7), range(4)):
            for k, gate in enumerate(gates):
                if gate.is_open(second + 0.5) and reached & {k - 1, k}:
                    reached |= {k - 1, k}
        return bool(reached & {-1, 4})

    navigation = Navigation(scene)
    graph = RoomGraph(navigation, np.zeros((1, 6), bool))
    deadlines = graph.deadlines()
    for room in range(4):
        last = max((second + 1 for second in range(7) if escapes(room, second)), default=NEVER)
        x, y = np.subtract((2 * room + 1, 1), scene.plan.origin)
        (number,) = graph.of_region[navigation.mesh.region[navigation.triangles_at([0], [x], [y])]]
        assert deadlines[number].time == (math.inf if last == 7 else last)


def test_an_avoided_door_is_named_as_the_cause():
    crowds = [{"area": BACK, "count": 4, "avoid": ["inner", "east"]}, {"area": BACK, "count": 6}]
    sealed = EAST | {"closes_at": 0}
    (finding,) = gpucrowd.check(hall(doors=door(), exits=[WEST, sealed], crowds=crowds)).findings
    assert (finding.severity, finding.kind, finding.people) == ("error", "unreachable", 4)
    assert 'they avoid the door "inner", and no way' in finding.message


def test_avoided_stairs_are_named_as_the_cause():
    stairs = {
        "name": "main",
        "lower": {"level": "ground", "edge": [(2, 2), (2, 4)]},
        "upper": {"level": "loft", "edge": [(7, 2), (7, 4)]},
    }
    levels = [
        {"name": "ground", "walkable": box(0, 0, 12, 6)},
        {"name": "loft", "walkable": box(7, 0, 12, 6), "elevation": 3},
    ]
    crowds = [{"level": level["name"], "count": 3, "avoid": ["stairs"]} for level in levels]
    exits = [WEST | {"level": "ground"}]
    scene = hall(geometry=None, levels=levels, stairs=[stairs], exits=exits, crowds=crowds)
    (finding,) = gpucrowd.check(scene).findings
    assert (finding.severity, finding.level, finding.people) == ("error", "loft", 3)
    assert 'they avoid the stair "main"' in finding.message


def test_there_is_an_error_exactly_when_a_run_is_refused():
    shut, refusals = {"closes_at": 0}, []
    for inner, west, east, avoid, exit in itertools.product(
        *[({}, shut)] * 3, ([], ["inner"], ["east"]), ("nearest", "west")
    ):
        scene = hall(
            doors=door(**inner),
            exits=[WEST | west, EAST | east],
            crowds=[{"area": BACK, "count": 3, "avoid": avoid, "exit": exit}],
        )
        try:
            gpucrowd.Simulation(scene, backend="cpu")
            refusals.append(False)
        except gpucrowd.InputError as error:
            refusals.append("no way out" in str(error))
        assert gpucrowd.check(scene).ok != refusals[-1], (inner, west, east, avoid, exit)
    assert 10 < sum(refusals) < 38  # of 48 scenes, so both outcomes are well covered


def test_a_gap_that_nobody_fits_is_found_once_with_those_behind_it():
    trapped, gap = gpucrowd.check(hall(gap=0.25)).findings
    assert (trapped.kind, trapped.people) == ("unreachable", 10)
    assert (gap.x, gap.y) == pytest.approx((6, 0.125), abs=0.11)
    assert "0.25 m wide, too narrow to pass" in gap.message


def test_a_gap_is_measured_against_the_bodies_in_the_scene():
    crowds = [{"area": BACK, "count": 5}, {"area": BACK, "count": 2, "radius": 0.35}]
    assert not found(hall(gap=0.6))
    assert found(hall(gap=0.6, crowds=crowds)) == [("warning", "gap", 2)]


def test_an_exit_too_narrow_to_pass_is_no_way_out():
    slit = {"name": "slit", "shape": [(12, 2), (12, 2.2)]}
    assert found(hall(gap=0, exits=[WEST, slit])) == [
        ("error", "unreachable", 10),
        ("warning", "gap", 0),
    ]


@pytest.mark.parametrize(
    ("scale", "words", "hint"),
    [
        (100, "1200 × 600 m", 'units = "cm"'),
        (39.37, "narrowest exit is 78.7 m", 'units = "in"'),
        (0.2, "widest exit is 0.4 m", "no other usual unit fits"),
    ],
)
def test_a_plan_of_unlikely_size_gets_a_warning_about_its_unit(scale, words, hint):
    scene = gpucrowd.build_scene(
        {
            "geometry": {"walkable": box(0, 0, 12 * scale, 6 * scale)},
            "exits": [{"shape": [(0, 2 * scale), (0, 4 * scale)]}],
        }
    )
    result = gpucrowd.check(scene)
    units, empty = result.findings
    assert (units.kind, empty.kind, result.ok, result.notices) == ("units", "empty", True, ())
    assert words in units.message and hint in units.message
    assert f"(0.00, 0.00) to ({12 * scale:.2f}, {6 * scale:.2f})" in units.message


@pytest.mark.parametrize(
    ("second_exit", "is_listed"),
    [("shape = [[12, 2], [12, 4]]", False), ("shape = [[9, 2], [9, 4]], closes_at = 0", True)],
    ids=["misplaced", "shut"],
)
def test_the_legend_lists_a_shut_exit_but_not_a_misplaced_one(tmp_path, second_exit, is_listed):
    (tmp_path / "hall.toml").write_text(
        "geometry.walkable = [[0, 0], [9, 0], [9, 6], [0, 6]]\n"
        f"exits = [{{ shape = [[0, 2], [0, 4]] }}, {{ {second_exit} }}]\n"
        "crowds = [{ count = 5 }]"
    )
    gpucrowd.check(tmp_path / "hall.toml", tmp_path / "plan.svg")
    assert ("shut" in (tmp_path / "plan.svg").read_text()) == is_listed


def test_a_crowd_that_does_not_fit_hides_no_other_finding():
    scene = hall(gap=0.25, crowds=[{"area": BACK, "count": 1000}])
    assert found(scene) == [("error", "refused", 0), ("warning", "gap", 0)]
