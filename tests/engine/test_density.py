"""Density and levels of service, against the same worked out with shapely from people's places."""

import numpy as np
import pytest
import shapely
from shapely import box

import gpucrowd
from gpucrowd.navigation import probes
from tests.engine.buildings import with_stairs
from tests.engine.events import checkpoint, flight, storeys, upstairs
from tests.engine.scenes import at, corridor, follow, lattice, plan, room, run

NO_FORCES = {"repulsion": 0, "wall_repulsion": 0}
RADIUS = 1.25  # m round a probe, within which people count
CONGESTION = ("peak_density", "congested_share", "congested_area")


def weight(distance):
    return np.maximum(1 - (distance / RADIUS) ** 2, 0) ** 2


def weight_in_sight(floor, point, others):
    others = others[np.hypot(*(others - point).T) < RADIUS]
    rays = shapely.linestrings(np.stack([np.broadcast_to(point, others.shape), others], axis=1))
    return weight(shapely.length(rays))[shapely.covers(floor, rays)].sum()


def whole_cells(result):
    """The centres of the cells that no wall cuts, and which ones those are."""
    cells = result.outcome.density
    whole = cells.area > 0.999 * cells.size**2
    return np.column_stack([cells.x, cells.y])[whole] + result.setup.plan.origin, whole


def standing(spots, floor, exit, **tables):
    """A scene in which people stand still at these spots."""
    crowd = at(*spots, radius=0.15, delay=100)
    return plan(floor, exit, crowds=[crowd], model=NO_FORCES, **tables)


def test_density_is_the_people_in_sight_over_the_floor_in_sight(backend):
    floor = box(0, 0, 7, 5) - box(3, 0, 3.05, 3.5) - shapely.Point(5, 3).buffer(0.4, 2)
    floor -= shapely.Polygon([(0, 3), (0, 5), (1.7, 5)])
    spots = np.array(lattice(np.arange(0.25, 6, 0.43), np.arange(0.25, 5, 0.43)))
    spots += np.random.default_rng(0).uniform(-0.05, 0.05, spots.shape)
    spots = spots[shapely.contains_xy(floor.buffer(-0.16), *spots.T)]
    spots = spots[(spots[:, 0] < 3) | (np.arange(len(spots)) % 3 == 0)]
    result = run(standing(spots, floor, [(7, 2), (7, 3)]), backend, max_time=10.25)

    shapely.prepare(floor)
    (points, whole), cells = whole_cells(result), result.outcome.density
    around = np.array(lattice(*[np.arange(-1.275, 1.3, 0.05)] * 2))
    least = 0.5 * np.pi * RADIUS**2 / 3  # half the open floor's weight: see probes.LEAST_SIGHT
    expected = [
        weight_in_sight(floor, point, spots)
        / max(weight_in_sight(floor, point, point + around) * 0.05**2, least)
        for point in points
    ]
    assert min(expected) < 1 < 5 < max(expected)
    assert cells.peak[whole] == pytest.approx(expected, rel=0.04, abs=0.01)
    assert cells.congested_time == pytest.approx(10 * (cells.peak > 4), abs=0.01)
    assert cells.area.sum() == pytest.approx(floor.area, rel=0.002)


@pytest.mark.parametrize("width", [0.8, 2, 6])
def test_an_even_crowd_has_its_density_up_to_the_walls(backend, width):
    spots = lattice(np.arange(0.2, 8, 0.4), np.arange(0.2, width, 0.4))
    result = run(standing(spots, box(0, 0, 12, width), [(12, 0), (12, 0.8)]), backend, max_time=2)
    (points, whole), cells = whole_cells(result), result.outcome.density
    middle = (points[:, 0] > 1.3) & (points[:, 0] < 6.7)
    assert cells.peak[whole][middle] == pytest.approx(1 / 0.4**2, rel=0.03)


def test_a_crowd_adds_nothing_behind_a_thin_wall_or_on_the_level_below(backend):
    spots = lattice(np.arange(2.2, 4, 0.4), np.arange(2.2, 5.9, 0.4))
    document = storeys(stairs=[flight()], model=NO_FORCES)
    document["crowds"] = [upstairs(at(*spots, radius=0.15, delay=100))]
    document["levels"][1]["obstacles"] = [box(4, 1.3, 4.02, 6)]
    cells = run(document, backend, max_time=2).density
    assert cells.peak[cells.x < 4].max() > 5
    assert not cells.peak[(cells.level != "L1") | ((cells.x > 4.2) & (cells.y > 1.5))].any()


def test_the_density_of_a_queue_is_smoothed_over_two_seconds(backend):
    document = room(8, 7, exit={"opens_at": 15}, crowds=[{"count": 100}])
    track = follow(document, backend, seconds=30, every=2)
    (points, whole), cells = whole_cells(track.result), track.result.outcome.density
    inner = (np.abs(points - [4, 3.5]) < np.subtract([4, 3.5], RADIUS)).all(axis=1)
    x, y = points[inner].T
    near = np.hypot(track.x[..., None] - x, track.y[..., None] - y)
    smooth = np.nansum(weight(near), axis=1) / (np.pi * RADIUS**2 / 3)
    for k, lapse in enumerate(np.diff(track.time), 1):
        smooth[k] += np.exp(-lapse / 2) * (smooth[k - 1] - smooth[k])
    assert smooth.max() > 4
    assert cells.peak[whole][inner] == pytest.approx(smooth.max(axis=0), abs=0.3)
    expected = (smooth > 4).sum(axis=0) * np.diff(track.time)[0]
    assert cells.congested_time[whole][inner].sum() == pytest.approx(expected.sum(), rel=0.1)


def three_storeys(preset):
    levels = [{"walkable": box(0, 0, 14, 9)} for _ in range(3)]
    crowds = [{"level": name, "count": 90, "in_groups": 0.7} for name in "12"]
    exits = [{"level": "0", "shape": [(6, 0), (7.8, 0)]}]
    building = with_stairs(levels, [(0, 3, 1.2, -1)])
    return building | {"crowds": crowds, "exits": exits, "model": {"preset": preset}}


@pytest.mark.parametrize(
    "document",
    [three_storeys("design"), three_storeys("measured"), room(12, 10, crowds=[{"count": 300}])],
    ids=["stairs, design", "stairs, measured", "room"],
)
def test_congestion_moves_under_5_percent_when_the_cells_do(document, monkeypatch):
    corner, found = probes.first_corner, []
    for shift in [(0, 0), (0.17, 0), (0.1, 0.2), (0.26, 0.09), (0.4, 0.53)]:
        monkeypatch.setattr(
            probes, "first_corner", lambda *of, by=shift: np.subtract(corner(*of), by)
        )
        result = run(document, max_time=600)
        found.append(gpucrowd.report(result) | {"x": result.outcome.density.x.min()})
    assert len({each["x"] for each in found}) == 5
    assert len({each["evacuation_time"] for each in found}) == 1
    for key in CONGESTION:
        values = [each[key] for each in found]
        assert 0 < max(values) < 1.05 * min(values), (key, values)


def test_an_unused_alcove_leaves_the_congestion_of_a_crowd_as_it_was(backend):
    spots = np.array(lattice(np.arange(5.25, 7.9, 0.45), np.arange(1.25, 4, 0.45)))
    floors = box(0, 0, 8, 6), box(0, 0, 8, 6) | box(-0.4, 5, 0, 6.3)
    plain, other = (
        gpucrowd.report(run(standing(spots, floor, [(8, 2), (8, 3)]), backend, max_time=5))
        for floor in floors
    )
    assert plain["congested_area"] > 2
    assert [other[key] for key in CONGESTION] == pytest.approx(
        [plain[key] for key in CONGESTION], 0.01
    )


@pytest.mark.parametrize(("pitch", "letter"), [(2.6, "A"), (1.35, "C"), (0.8, "E"), (0.55, "F")])
def test_those_who_walk_in_ranks_have_the_level_of_service_of_their_spacing(backend, pitch, letter):
    """Fruin's walkways have A from 3.25 m² each, C from 1.39 to 2.32, E from 0.46 to 0.93."""
    spots = lattice(pitch * np.arange(0.5, 40), pitch * np.arange(0.5, 3))
    crowd = at(*spots, speed=1.2, radius=0.15, exit="east")
    model = NO_FORCES | {"time_gap": 0.1}
    result = run(corridor(130, 3 * pitch, crowds=[crowd], model=model), backend, max_time=12.25)
    figures = gpucrowd.report(result)
    walking = figures["levels_of_service"]["walkways"]
    assert walking["seconds"] == pytest.approx(len(spots) * 12, rel=0.01)
    assert walking["shares"][letter] > 0.75
    assert figures["levels"]["ground"]["level_of_service"] == pytest.approx(
        walking["shares"], abs=0.01
    )


def test_time_on_stairs_and_in_queues_is_graded_on_their_own_scales(backend):
    document = storeys(stairs=[flight()], crowds=[upstairs({"count": 30, "area": box(0, 0, 4, 6)})])
    document["exits"][0]["opens_at"] = 45
    track = follow(document, backend, every=4)
    scales = gpucrowd.report(track.result)["levels_of_service"]
    seconds = {scale: each["seconds"] for scale, each in scales.items()}
    on_stairs = track.level == "steps"
    queuing = (track.speed < 0.3) & ~on_stairs
    assert seconds["stairs"] == pytest.approx(0.5 * on_stairs.sum(), rel=0.03)
    assert seconds["queues"] == pytest.approx(0.5 * queuing[1:].sum(), rel=0.05)
    assert sum(seconds.values()) == pytest.approx(track.result.exit_time.sum(), rel=0.02)


def test_those_who_stand_in_line_for_a_service_are_graded_as_a_queue(backend):
    result = run(
        checkpoint({"service": 6.3}, crowds=[{"count": 12, "area": box(0, 0, 7, 6)}]), backend
    )
    queues = gpucrowd.report(result)["levels_of_service"]["queues"]
    assert queues["seconds"] == pytest.approx(result.waiting_time.sum(), rel=0.05)
    assert queues["seconds"] > 100
