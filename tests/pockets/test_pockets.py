"""Generated people stand only where there is a way out."""

import gc
import weakref

import numpy as np
import pytest
import shapely
from shapely import box

import gpucrowd
from gpucrowd import InputError
from gpucrowd.people import populate
from gpucrowd.pockets import crowds, pockets_of
from tests.results.analysis.pages import Page

CUPBOARD = shapely.Polygon([(0.1, 1.0), (1.0, 0.1), (1.35, 0.45), (0.45, 1.35)])
CORNER = shapely.Polygon([(0, 0), (1.1, 0), (0, 1.1)])
EAST = {"name": "east", "shape": [(8, 2), (8, 3)]}


def room(*obstacles, crowd=None, **tables):
    """8 × 6 m, with an exit in the east wall."""
    document = {
        "geometry": {"walkable": box(0, 0, 8, 6), "obstacles": list(obstacles)},
        "exits": [EAST],
        "crowds": [crowd or {"count": 25}],
    }
    return gpucrowd.build_scene(document | tables, label="room.toml")


def partition(x, gap=0.0):
    """A wall across the room, which leaves a gap at its south end."""
    return box(x, gap, x + 0.1, 6)


def standing_in(shape, scene, seeds=10):
    """How many stand in a shape, over some seeds."""
    x, y = scene.plan.origin
    placed = (pockets_of(scene).place_people(seed) for seed in range(seeds))
    return sum(int(shapely.contains_xy(shape, p.x + x, p.y + y).sum()) for p in placed)


def left_out(scene):
    return [round(pocket.shape.area, 1) for pocket in pockets_of(scene).left_out]


def findings(scene, kind):
    return [each for each in gpucrowd.check(scene).findings if each.kind == kind]


@pytest.mark.parametrize(
    "tables",
    [
        {"crowd": {"count": 25}},
        {"crowd": {"density": 6}},
        {"crowd": {"count": 30, "in_groups": 1, "group_size": 8, "profile": "child"}},
        {"crowd": {"count": 20, "area": box(0, 0, 2.5, 2.5), "in_groups": 1}},
        {
            "crowds": [],
            "sources": [{"count": 60, "area": box(0, 0, 2, 2), "rate": 1, "in_groups": 0.8}],
        },
    ],
)
def test_nobody_stands_behind_a_cupboard_across_a_corner(tables):
    assert standing_in(CORNER, room(CUPBOARD, **tables), seeds=50) == 0


def test_a_run_a_study_and_their_reports_name_the_pocket(tmp_path):
    scene = room(CUPBOARD)
    # A seed on which someone would stand in CORNER, which is x + y < -5.9 in local coordinates.
    seed = next(s for s in range(50) if ((p := populate(scene, s)).x + p.y < -5.9).any())
    simulation = gpucrowd.Simulation(scene, backend="cpu", seed=seed)
    (notice,) = simulation.notices
    assert notice.startswith("room.toml: crowds[0]: left out 1 pocket with no way out")
    assert "0.59 m² around (0." in notice
    result = simulation.run()
    assert result.evacuated == 25
    gpucrowd.report(result, tmp_path / "run.html")
    assert notice in Page(tmp_path / "run.html").text
    summary = gpucrowd.study(scene, tmp_path / "study", runs=seed + 1, backend="cpu").summary()
    assert notice in summary["notices"]


def test_check_warns_once_of_a_pocket_and_says_where_it_is(tmp_path):
    scene = room(CUPBOARD, crowds=[{"count": 10}, {"count": 10}])
    result = gpucrowd.check(scene, tmp_path / "plan.png")
    (pocket,) = (each for each in result.findings if each.kind == "pocket")
    assert result.ok and pocket.severity == "warning" and "0.59 m²" in pocket.message
    assert shapely.contains_xy(CORNER, pocket.x, pocket.y)
    assert [notice for notice in result.notices if "pocket" in notice] == pockets_of(scene).notices


def test_a_density_does_not_count_the_pocket():
    scene = room(partition(1), crowd={"density": 2})
    assert len(pockets_of(scene).place_people(0)) == round(2 * 6.9 * 6)
    assert "its density applies to the other 41.4 m²" in pockets_of(scene).notices[0]


@pytest.mark.parametrize(("gap", "expected"), [(0, [6]), (0.31, [6]), (0.32, []), (1, [])])
def test_a_gap_closes_a_pocket_if_the_smallest_adult_does_not_fit(gap, expected):
    assert left_out(room(partition(1, gap))) == expected
    assert left_out(room(partition(1, gap), model={"radius_min": 0.12})) == expected * (gap == 0)


def test_doors_and_exits_count_as_open_whatever_their_schedule():
    door = {"shape": [(1.05, 0), (1.05, 1)], "closes_at": 0}
    assert not left_out(room(partition(1, gap=1), doors=[door]))
    for shape in [(0, 2), (0, 3)], [(0.2, 3), (0.8, 3)], box(0.2, 3, 0.8, 4):
        assert not left_out(room(partition(1), exits=[EAST, {"shape": shape, "closes_at": 0}]))


@pytest.mark.parametrize(("start", "expected"), [(0.8, [6]), (0.5, [])])
def test_a_piece_of_an_exit_opens_a_pocket_only_if_a_body_fits_it(start, expected):
    exits = [{"shape": [(start, 0), (3, 0)]}]
    assert left_out(room(partition(1), exits=exits)) == expected
    assert left_out(room(partition(1, gap=0.1), exits=exits)) == expected


def test_a_notice_names_the_largest_pockets_and_counts_the_rest():
    cells = [box(0, y, 0.8, y + 0.1) for y in (0.8, 1.8, 2.8, 3.8)]
    (notice,) = pockets_of(room(partition(0.8), *cells)).notices
    assert "left out 5 pockets" in notice and "0.32 m: 1.68 m² around (0.40, 4.95)," in notice
    assert notice.count("around") == 3 and "and 2 more" in notice


def test_a_slit_is_a_pocket_only_for_those_who_fit_into_it():
    shelf = box(0.3, 1, 0.8, 5)
    assert not left_out(room(shelf))
    for small in {"profile": {"adult": 9, "child": 1}}, {"radius": {"normal": [0.2, 0.03]}}:
        assert left_out(room(shelf, crowd={"count": 25} | small)) == [1.2]


@pytest.mark.parametrize(
    "scene",
    [
        room(),
        room(box(0.2, 1, 0.8, 5), shapely.Point(4, 0.6).buffer(0.5)),
        room(partition(1), crowd={"count": 25, "area": box(0.9, 0, 8, 6)}),
    ],
)
def test_without_a_pocket_to_stand_in_the_people_are_the_same(scene):
    plain, placed = populate(scene, 3), pockets_of(scene).place_people(3)
    assert (plain.x == placed.x).all() and (plain.y == placed.y).all()
    assert not pockets_of(scene).notices


def test_a_person_from_a_file_who_stands_in_a_pocket_is_refused_by_name():
    listed = {"people": {"id": ["Ann", "Bo"], "x": [4, 0.3], "y": [4, 0.3]}}
    with pytest.raises(InputError, match="Bo"):
        gpucrowd.Simulation(room(CUPBOARD, crowds=[{"count": 25}, listed]), backend="cpu")


def test_a_large_room_that_lacks_its_door_is_refused_on_every_seed():
    scene, refusals = room(partition(2), crowd={"count": 3}), set()
    assert not left_out(scene)
    for seed in range(8):
        with pytest.raises(InputError, match="no way out") as refusal:
            gpucrowd.Simulation(scene, backend="cpu", seed=seed)
        refusals.add("25% of its area" in str(refusal.value))
        (error,) = findings(scene.replace({"simulation.seed": seed}), "unreachable")
        assert error.severity == "error" and error.x < 2
    assert refusals == {True, False}  # on some seeds nobody stands there, and on some they do


def two_levels(*obstacles, width=1.5, crowds=({"level": "upper", "count": 40},)):
    """The stairs reach the upper level at its west edge, from y = 0.2 on."""
    return gpucrowd.build_scene(
        {
            "levels": [
                {"name": "ground", "walkable": box(-8, 0, 8, 6)},
                {
                    "name": "upper",
                    "elevation": 2,
                    "walkable": box(0, 0, 8, 6),
                    "obstacles": list(obstacles),
                },
            ],
            "stairs": [
                {
                    "name": "stairs",
                    "lower": {"level": "ground", "edge": [(-4, 0.2), (-4, 0.2 + width)]},
                    "upper": {"level": "upper", "edge": [(0, 0.2), (0, 0.2 + width)]},
                }
            ],
            "exits": [EAST | {"level": "ground"}],
            "crowds": list(crowds),
        }
    )


def test_stairs_are_a_way_out_only_for_the_part_of_a_level_that_they_reach():
    assert not left_out(two_levels(crowds=[{"level": n, "count": 5} for n in ("upper", "stairs")]))
    scene = two_levels(partition(6.9, gap=0.2))
    assert standing_in(box(7, 0, 8, 6), scene) == 0
    assert '6.00 m² around (7.50, 3.10) on "upper"' in pockets_of(scene).notices[0]
    assert findings(scene, "pocket")[0].level == "upper"


def test_a_level_that_is_reached_only_through_a_narrow_gap_is_sealed():
    def sealed(scene):
        outside = populate(scene, 0)
        outside.x[:] = 1e3  # as if nobody stood in the pocket
        return [crowd.number for crowd in pockets_of(scene).missed_by(outside)]

    assert sealed(two_levels(partition(1, gap=0.3))) == [0]
    assert sealed(two_levels(width=0.3)) == [0]
    crowds = [{"level": name, "count": 3} for name in ("ground", "stairs", "upper")]
    fence = box(-5, 0.2, 1, 3).difference(box(-4.9, 0, 0.9, 2.9))
    assert sealed(two_levels(crowds=crowds).replace({"levels.ground.obstacles": [fence]})) == [1, 2]


def test_pockets_are_worked_out_once_for_a_scene_and_freed_with_it(monkeypatch):
    scene = room(CUPBOARD)
    known = weakref.ref(pockets_of(scene))
    monkeypatch.setattr(crowds, "sealed_regions", lambda *_: pytest.fail("worked out again"))
    for seed in range(2):
        gpucrowd.Simulation(scene, backend="cpu", seed=seed)
    del scene
    gc.collect()
    assert known() is None


def cluttered(seed):
    """The room, with furniture at random angles, much of it against the walls."""
    random = np.random.default_rng(seed)
    furniture = []
    for _ in range(random.integers(4, 14)):
        x, y = np.clip(random.uniform((-2, -2), (6, 8)), 0.5, 5.5)
        half, thickness = random.uniform(0.4, 1.3), random.uniform(0.03, 0.2)
        piece = box(x - half, y - thickness, x + half, y + thickness)
        furniture.append(shapely.affinity.rotate(piece, random.uniform(0, 180)))
    return room(*furniture, crowd={"density": 3, "in_groups": 0.5})


def test_in_cluttered_rooms_exactly_the_places_with_no_way_out_are_left_empty():
    """The reference shrinks the floor by a radius: such a disc can move within each part of that.

    The smallest body has a radius of 0.16 m, so 0.15 and 0.17 m bracket what it can reach.
    """

    def reachable(scene, radius):
        parts = shapely.get_parts(scene.plan.floors[0].area.buffer(-radius, quad_segs=32))
        return shapely.union_all(parts[shapely.dwithin(parts, scene.plan.exits[0].openings, 0.2)])

    with_pockets = 0
    for seed in range(60):
        scene = cluttered(seed)
        pockets, ground = pockets_of(scene), scene.plan.floors[0].area
        surely, possibly = reachable(scene, 0.17), reachable(scene, 0.15)
        if (ground - surely.buffer(0.17)).area > 0.19 * ground.area:
            continue  # a scene with a fifth of its area in pockets is refused
        people = pockets.place_people(seed)
        assert shapely.contains_xy(possibly, people.x, people.y).all(), seed
        assert (surely - pockets.scene.crowds[0].area).area < 1e-9, seed
        with_pockets += bool(pockets.left_out)
    assert with_pockets >= 20
