"""Playback, camera fitting, colours and meshes: the parts of rendering that need no OpenGL."""

import math

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

import gpucrowd
from gpucrowd.rendering import palette, trails
from gpucrowd.rendering.building import BuildingMeshes
from gpucrowd.rendering.camera_control import CameraController
from gpucrowd.rendering.captions import clock
from gpucrowd.rendering.colouring import Colouring, densities
from gpucrowd.rendering.framing import SafeArea
from gpucrowd.rendering.options import ViewOptions
from gpucrowd.rendering.playback import Playback
from gpucrowd.rendering.solids import PORTAL_HEIGHT, WALL_HEIGHT
from gpucrowd.rendering.storeys import arrange
from gpucrowd.results.recording.files import claimed
from tests.rendering.walks import ORIGIN, Walk, edge, hall, house


@pytest.fixture(scope="module")
def crowd(tmp_path_factory):
    draw = np.random.default_rng(1).uniform
    walk = Walk(house(), draw(5, 9, (40, 2)), draw(-1, 1, (40, 2)), leaves=draw(0.1, 3.9, 40))
    with gpucrowd.open_run(walk.record(tmp_path_factory.mktemp("walk") / "run.h5")) as run:
        yield walk, Playback(run)


@given(time=st.floats(0, 4))
def test_a_snapshot_at_any_time_holds_exactly_those_inside(crowd, time):
    walk, playback = crowd
    snapshot = playback.at(time)
    assert sorted(snapshot.person) == np.flatnonzero(walk.leaves > time).tolist()
    assert snapshot.evacuated + len(snapshot.person) == 40
    true = (walk.start + time * walk.velocity)[snapshot.person]
    assert snapshot.position[:, :2] == pytest.approx(true, abs=1e-3)


def shares_of(playback, options, size, turns=0.0):
    """Where the floors' corners, and door frames on them, are in a picture with 6% margins."""
    safe_area = SafeArea(size, (*0.06 * np.array(size), *0.94 * np.array(size)), ())
    controller = CameraController(playback, arrange(playback.run.plan, options), options)
    cameras = [controller.camera(options, safe_area, 0, each) for each in np.ravel(turns)]
    corners = [controller.layout(options, safe_area).at(each.azimuth).corners() for each in cameras]
    pixels = [
        camera.project(np.add(points, (0, 0, z)))[0]
        for camera, points in zip(cameras, corners, strict=True)
        for z in (0, PORTAL_HEIGHT)
    ]
    return np.concatenate(pixels) / size


@settings(max_examples=30, deadline=None)
@given(azimuth=st.floats(-180, 180), tilt=st.floats(5, 89), width=st.integers(160, 2000))
def test_the_overview_holds_the_whole_plan_and_fills_the_picture(crowd, azimuth, tilt, width):
    shares = shares_of(crowd[1], ViewOptions(azimuth=azimuth, tilt=tilt), (width, 720))
    assert shares.min() > 0 and shares.max() < 1
    assert np.ptp(shares, axis=0).max() > 0.7


def test_an_orbit_keeps_the_whole_plan_in_the_picture(crowd):
    shares = shares_of(crowd[1], ViewOptions(camera="orbit"), (1280, 720), np.linspace(0, 1, 50))
    assert shares.min() > 0.05 and shares.max() < 0.95
    assert np.ptp(shares, axis=0).max() > 0.8


def test_the_camera_stays_where_its_person_left(crowd):
    walk, playback = crowd
    first = walk.leaves.argmin()
    left_at = walk.start[first] + walk.leaves[first] * walk.velocity[first]
    assert playback.position_of(first, 4.0)[:2] == pytest.approx(left_at, abs=0.5)
    assert playback.person_to_follow(None) == walk.leaves.argmax()


def test_those_who_stand_face_their_exit(tmp_path):
    walk = Walk(hall(), [[10, 2]] * 3, [[0, 0], [0, 0], [0, -1]], way=[0, 1, 0])
    with gpucrowd.open_run(walk.record(tmp_path / "run.h5")) as run:
        playback = Playback(run)
        snapshot = playback.at(0)
        heading = playback.headings(snapshot)[np.argsort(snapshot.person)]
    assert np.exp(1j * heading) == pytest.approx([1, -1, -1j], abs=1e-6)


def test_a_run_that_is_being_written_grows(tmp_path):
    with claimed(tmp_path / "run.h5"):
        walk = Walk(hall(), [[2, 2]], velocity=(1, 0)).begin(tmp_path / "run.h5")
        walk.write_until(1)
        with gpucrowd.open_run(tmp_path / "run.h5") as run:
            playback = Playback(run)
            assert playback.at(3).time == 1
            walk.write_until(4)
            playback.refresh()
            assert playback.at(3).position[0, 0] == pytest.approx(walk.start[0, 0] + 3)
        walk.writer.close()


def test_density_is_a_count_in_a_disc_on_ones_own_floor():
    position = np.random.default_rng(0).uniform(0, 5, (200, 3))
    position[:, 2] = 3 * (position[:, 2] > 2.5)
    gap = position[:, None] - position
    near = (np.hypot(gap[..., 0], gap[..., 1]) <= 1) & (gap[..., 2] == 0)
    assert densities(position) == pytest.approx(near.sum(axis=1) / math.pi)


def test_trails_of_a_large_crowd_are_thinned(crowd, monkeypatch):
    _, playback = crowd
    arrangement, colouring = arrange(playback.run.plan, ViewOptions()), Colouring(playback, "speed")
    now = playback.at(2.2)

    def segments():
        paths = trails.TrailLines(playback, colouring, arrangement, 2.0)
        return len(
            paths.lines(now, colouring.colours(now), arrangement.shown, arrangement.offset)[0]
        )

    every = segments()
    monkeypatch.setattr(trails, "MAX_SEGMENTS", 50)
    assert 0 < segments() <= 50 < every


def test_walls_stand_on_the_boundary_but_not_in_an_exit():
    document = hall()
    document["geometry"]["obstacles"] = [edge([5, 5], [6, 5], [6, 6], [5, 6]), edge([9, 0], [9, 4])]
    plan = Walk(document, [[1, 1]]).plan
    arrangement = arrange(plan, ViewOptions())
    corners, colours = BuildingMeshes(arrangement).floors(arrangement.shown, arrangement)
    tops = np.isclose(corners[..., 2], WALL_HEIGHT).all(axis=1)
    assert (colours[tops] == palette.WALL_TOP).all()
    walls = shapely.union_all(shapely.polygons(corners[tops, :, :2]))

    def walled(x, y):
        return walls.contains(shapely.Point(ORIGIN + np.array([x, y]) - plan.origin))

    assert all(
        walled(*each) for each in [(20.05, 0.5), (20.05, 3.1), (10, 12.05), (5.5, 5.5), (9, 2)]
    )
    assert not walled(20.05, 1.1) and not walled(20.05, 2.9)
    assert (walls & plan.floors[0].area).area < 1e-3


def test_the_crosses_stay_put_on_the_floor_as_the_camera_moves():
    plan = Walk(hall(9, 7), [[1, 1]]).plan
    arrangement = arrange(plan, ViewOptions())
    here, there = (
        BuildingMeshes(arrangement).crosses(arrangement.shown, np.array(near))[0].mean(axis=1)
        for near in ((0.0, 0.0, 1.0), (3.3, -1.7, 1.0))
    )
    assert len(here) >= 2 * 4 * 3 and np.array_equal(here, there)
    assert shapely.contains_xy(plan.floors[0].area, here[:, :2]).all()


@pytest.mark.parametrize(("time", "text"), [(0, "0:00.0"), (59.96, "1:00.0"), (3725.24, "62:05.2")])
def test_the_clock_shows_minutes_seconds_and_tenths(time, text):
    assert clock(time) == text
