"""How typed exits and inner doors are fitted to the walls of their floor."""

import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from shapely import LineString, box
from shapely.affinity import rotate

from tests.scene.rooms import EAST, PLANS, ROOM, needs_plans, notices, placed, refusal, room

PARTITION = [box(5, 0, 5.05, 3), box(5, 4, 5.05, 8)]  # a doorway from y = 3 to 4


def only_exit(*args, **keys):
    """The openings, the lines and the width of a room's one exit, in the user's coordinates."""
    scene = room(*args, **keys)
    (gate,) = scene.plan.exits
    return placed(scene, gate.openings), placed(scene, gate.lines), gate.width


def same(found, expected):
    return found.hausdorff_distance(LineString(expected)) < 3e-6


@pytest.mark.parametrize(
    "shape",
    [
        *([(x, 3), (x, 4)] for x in (10, 10.04, 9.96, 10.15, 9.85)),
        [(9.95, 4), (10.05, 3)],
        box(9.95, 3, 10, 4),
        box(10, 3, 10.05, 4),
        box(9.98, 3, 10.03, 4),
        box(10.04, 3, 13, 4),
        box(8, 3, 12, 4),
    ],
)
def test_a_line_or_an_area_on_or_near_a_wall_opens_that_wall(shape):
    openings, _, width = only_exit(exit=shape)
    assert openings.hausdorff_distance(LineString(EAST)) < 0.011
    assert width == pytest.approx(1, abs=0.011)


@pytest.mark.parametrize("shape", [[(11, 3), (11, 4)], box(11, 3, 11.001, 4)])
def test_an_exit_1_m_outside_is_refused_with_its_position(shape):
    assert refusal(room, exit=shape) == (
        'room.toml: exits[0] "east": it is 1.00 m outside the walkable area, near (11.00, 3.50)'
    )


def test_an_exit_that_cannot_be_passed_is_refused():
    assert "only touches" in refusal(room, exit=[(10, 3), (11, 3)])
    assert "does not run along" in refusal(room, exit=[(10.1, 3), (11, 3)])
    assert "no length" in refusal(room, exit=[(10, 3), (10, 3)])
    assert "covers all" in refusal(room, exit=box(-1, -1, 11, 9))
    assert "no exit" in refusal(room, exit=None)
    assert "used twice" in refusal(room, exits=[{"name": "a", "shape": EAST}] * 2)


def test_exits_may_adjoin_but_not_share_a_stretch_of_wall():
    def beside(y):
        return [{"name": "a", "shape": EAST}, {"name": "b", "shape": [(10, y), (10, 5)]}]

    assert len(room(exits=beside(4)).plan.exits) == 2
    said = '"a" and "b" open the same 0.40 m of wall, near (10.00, 3.80)'
    assert said in refusal(room, exits=beside(3.6))


def test_an_exit_partly_off_the_plan_says_so():
    assert "only 1.00 m of its 3.00 m" in notices(room(exit=[(10, 7), (10, 10)]))


@pytest.mark.parametrize(("x", "face"), [(4.96, 5), (5.02, 5), (5.03, 5.05), (5.1, 5.05)])
def test_only_the_nearest_face_of_a_thin_wall_opens(x, face):
    openings, lines, _ = only_exit(exit=[(x, 1), (x, 2)], obstacles=PARTITION)
    assert same(openings, [(face, 1), (face, 2)])
    assert lines.is_empty


def test_a_line_across_a_passage_opens_no_wall():
    openings, lines, width = only_exit(exit=[(5, -1), (5, 9)])
    assert (openings.is_empty, same(lines, [(5, 0), (5, 8)]), width) == (True, True, 8)
    openings, lines, width = only_exit(exit=[(5, 2.9), (5, 4.1)], obstacles=PARTITION)
    assert (openings.is_empty, same(lines, [(5, 3), (5, 4)]), width) == (True, True, 1)


def test_an_area_at_a_corridors_end_opens_only_the_end():
    openings, lines, width = only_exit(box(0, 0, 10, 2), box(7, 0, 10, 2))
    assert same(openings, [(10, 0), (10, 2)])
    assert same(lines, [(7, 0), (7, 2)])
    assert width == only_exit(box(0, 0, 10, 2), box(7, -1, 11, 3))[2] == 2


def test_a_door_near_a_corner_keeps_its_width():
    assert only_exit(exit=[(10, 0.05), (10, 1.05)])[2] == 1


def test_an_exit_follows_a_curved_wall():
    hall = shapely.Point(0, 0).buffer(20, quad_segs=100)
    openings, _, width = only_exit(hall, [(20, -1.5), (20, 1.5)])
    assert len(openings.geoms) == 1
    assert width == pytest.approx(3, abs=0.04)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    angle=st.floats(0, 360), offset=st.floats(-0.149, 0.149), depth=st.sampled_from([0, 0.05, 1])
)
def test_snapping_works_at_any_angle(angle, offset, depth):
    x = 10 + offset
    typed = box(x, 3, x + depth, 4) if depth else LineString([(x, 3), (x, 4)])
    plan, typed, door = (rotate(s, angle, (0, 0)) for s in (ROOM, typed, LineString(EAST)))
    openings, _, width = only_exit(plan, typed)
    assert openings.hausdorff_distance(door) < 2e-4
    assert width == pytest.approx(1, abs=2e-4)


@needs_plans
@pytest.mark.parametrize(
    ("plan", "line"),
    [
        ("SiB2023_entrance_jupedsim.wkt", [(-2316.6, -213.0), (-2320.2, -173.8)]),
        ("SiB2023_entrance_jupedsim.wkt", [(-2167.5, 34.4), (-2144.5, 65.9)]),
        ("SiB2023_entrance_jupedsim.wkt", [(-1691.3, 44.5), (-1675.9, 21.2)]),
        ("SiB2023_entrance_jupedsim.wkt", [(-1646.9, -115.4), (-1643.8, -154.3)]),
        ("SiB2023_entrance_jupedsim.wkt", [(-1802.4, -600.9), (-1831.9, -604.8)]),
        ("BUW.wkt", [(30.01, 8.27), (32.07, 8.27)]),
        ("BUW.wkt", [(58.73, 26.8), (58.73, 28.85)]),
        ("arena.wkt", [(48.32, 65.37), (49.52, 65.37)]),
        ("arena.wkt", [(54.52, 65.37), (55.72, 65.37)]),
    ],
)
def test_rounded_exits_of_real_plans_run_from_corner_to_corner(plan, line):
    corners = shapely.extract_unique_points(shapely.from_wkt((PLANS / plan).read_text()))
    ends = [shapely.shortest_line(corners, shapely.Point(end)).coords[0] for end in line]
    openings, lines, _ = only_exit(plan, line, files=PLANS)
    assert same(openings, ends)
    assert lines.is_empty


@pytest.mark.parametrize(
    "typed",
    [[(5.02, 3), (5.02, 4)], [(5.02, 3.1), (5.02, 3.98)], [(5.02, 2), (5.02, 4.5)]],
)
def test_a_door_runs_from_wall_to_wall(typed):
    scene = room(obstacles=PARTITION, doors=[{"shape": typed, "closes_at": 5}])
    (door,) = scene.plan.doors
    assert same(placed(scene, door.line), [(5.02, 3), (5.02, 4)])
    assert (door.is_open(4), door.is_open(5)) == (True, False)


def test_a_door_typed_in_front_of_its_doorway_closes_it():
    scene = room(obstacles=PARTITION, doors=[{"shape": [(4.97, 2.95), (4.97, 4.05)]}])
    assert placed(scene, scene.plan.doors[0].line).covers(LineString([(5, 3), (5, 4)]))


def test_a_door_that_closes_nothing_is_refused():
    assert "1.00 m short of a wall, near (5.00, 7.00)" in refusal(
        room, doors=[{"shape": [(5, 0), (5, 7)]}]
    )
    assert "must cross a passage" in refusal(room, doors=[{"shape": [(0, 1), (0, 2)]}])
    assert "crosses no passage" in refusal(room, doors=[{"shape": [(0.1, 1), (0.1, 2)]}])
