"""Escalators, places, refuges, service, wheelchairs and the alarm."""

import dataclasses
import math

import numpy as np
import pytest

import gpucrowd
from gpucrowd.rendering import escalators, markings, palette
from gpucrowd.rendering.options import ViewOptions
from gpucrowd.rendering.playback import Playback
from gpucrowd.scene.plan import Place
from tests.needs import need_gl, need_module
from tests.rendering.shots import RED, SIZE, floor_boxes, on_plan
from tests.rendering.venue import CAR, ESCALATOR, GROUND, UPPER, Venue
from tests.rendering.walks import ORIGIN, Walk, hall, tinted


@pytest.fixture
def captions(tmp_path):
    """Gives what is written over a walk's picture."""
    need_gl()

    def captions(walk, time, **options):
        with (
            gpucrowd.open_run(walk.record(tmp_path / "run.h5")) as run,
            need_module("gpucrowd.rendering.renderer").Renderer(
                run, ViewOptions(**options)
            ) as renderer,
        ):
            return renderer.show(time, renderer.aim(SIZE, time))

    return captions


def painted(image, colour):
    """The pixels (n, 2) of one colour."""
    return np.argwhere((image == colour).all(axis=-1))[:, ::-1] + 0.5


def test_a_place_a_refuge_and_a_ticket_check_are_painted_where_they_are(shoot):
    image = shoot(Venue([[18, 9]]))(camera="top")
    for colour, level, bounds in (
        (markings.PLACE_TINT, GROUND, (2, 1, 7, 5)),
        (markings.REFUGE_TINT, UPPER, (9, 1, 12, 4)),
        (palette.paler(palette.SERVICE, 0.5), GROUND, (9.5, 2, 10.5, 3)),
    ):
        points = on_plan(painted(image, colour), floor_boxes(image)[level])
        assert np.percentile(points, (1, 99), axis=0).ravel() == pytest.approx(bounds, abs=0.25)


@pytest.mark.parametrize("belt", [0.5, -0.5])
def test_an_escalators_arrows_point_its_way_until_it_stops(shoot, belt):
    picture = shoot(Venue([[18, 9]], belt=belt, stops_at=2))
    image = picture(1.9, camera="top", level="ground")
    x, y = on_plan(painted(image, palette.ARROW), floor_boxes(image)[0]).T
    tips = np.abs(y - 10.75) < 0.25
    assert (x[tips].mean() - x[~tips].mean()) * belt > 0.1  # it rises to the east
    assert len(painted(picture(1.9, level="ground", azimuth=0, tilt=20), palette.ARROW)) > 100
    assert not len(painted(picture(2.0, level="ground", azimuth=0, tilt=20), palette.ARROW))


def test_those_whom_an_escalator_carries_do_not_walk(tmp_path):
    carried = 0.5 * 5 / math.hypot(5, 3)
    venue = Venue([[3, 10.7], [3, 8]], stops_at=2, velocity=(carried, 0), floor=[ESCALATOR, GROUND])
    assert escalators.speeds(venue.plan, 0) == pytest.approx([0, 0, carried, 0])
    with gpucrowd.open_run(venue.record(tmp_path / "run.h5")) as run:
        playback = Playback(run)
        for time, expected in ((1, [0, carried]), (3, [carried, carried])):
            snapshot = playback.at(time)
            walking_speeds = playback.walking_speeds(snapshot)[np.argsort(snapshot.person)]
            assert walking_speeds == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("zoom", [6, 0.8, 0.35], ids=["fine", "coarse", "billboards"])
def test_a_wheelchair_user_is_lower_and_wider_and_has_dark_wheels(shoot, zoom):
    sizes, dark = [], []
    for wheelchairs in ((), (0,)):
        walk = Walk(hall(40, 24), [[20, 12]])
        walk.wheelchairs = wheelchairs
        image = shoot(walk)(zoom=zoom, tilt=20, azimuth=0, centre=ORIGIN + np.array([20, 12]))
        near = min(round(zoom * 45), 150)
        image = image[260 - near : 260 + near, 400 - near : 400 + near]
        wheels = (image.max(axis=-1) < 130) & (image[..., 2] > image[..., 0])
        sizes.append(np.ptp(np.argwhere(tinted(image, RED, 25) | wheels), axis=0))
        dark.append(wheels.any())
    assert sizes[1][0] <= sizes[0][0] and sizes[1][1] > sizes[0][1]
    assert dark == [False, True]


def test_those_in_refuges_are_counted_apart_from_those_inside(captions):
    venue = Venue(
        [[10, 2], [11, 3], [15, 6], [18, 2]],
        floor=[UPPER, UPPER, CAR, GROUND],
        shelters=[1, 3, np.nan, np.nan],
        leaves=[np.inf, np.inf, np.inf, 2],
    )
    for time, counts in ((0.9, (0, 0, 4)), (2.2, (1, 1, 2)), (3, (1, 2, 1))):
        written = captions(venue, time, level="upper")
        assert (written.evacuated, written.sheltered, written.inside) == counts
        assert f"lobby: {counts[1]} of 4" in [each.text for each in written.labels]


def test_a_plain_evacuation_has_no_captions_for_refuges_or_an_alarm(captions):
    written = captions(Walk(hall(), [[4, 4]], way=-1), 1, colour="exit")
    assert (written.sheltered, written.inside, written.since_alarm) == (None, None, None)
    assert len(written.legend.keys) == 2


def test_the_time_since_the_alarm_is_shown_once_it_has_sounded(shoot, captions):
    walk = Walk(hall(), [[4, 4]])
    walk.alarm_at = 1.5
    assert [captions(walk, time).since_alarm for time in (1.4, 1.5, 4)] == [None, 0, 2.5]
    picture = shoot(walk)
    assert [len(painted(picture(time), palette.SHUT)) > 500 for time in (1.4, 1.5)] == [False, True]


def test_those_with_no_exit_are_grey_and_the_legend_says_why(shoot, captions):
    venue = Venue([[10, 2]], floor=UPPER, way=-1)
    name, colours = captions(venue, 0, colour="exit").legend.keys[0]
    assert "refuge" in name and colours == (palette.ALONE,)
    image = shoot(venue)(follow=100, colour="exit", zoom=5, tilt=20)
    assert np.ptp(image[260, 400]) < 25 and image[260, 400].max() < 200


def test_many_places_are_named_only_in_a_close_view(captions):
    venue = Venue([[18, 9]])
    stalls = [Place(f"stall {k}", GROUND, venue.area(k, 8, k + 0.8, 9), 0.0) for k in range(20)]
    venue.plan = dataclasses.replace(venue.plan, places=tuple(stalls))

    def named(**options):
        labels = captions(venue, 0, camera="top", level="ground", **options).labels
        return [each.text for each in labels if each.text.startswith("stall")]

    assert not named()
    assert "stall 10" in named(zoom=3, centre=ORIGIN + np.array([10, 8]))


def test_those_who_wait_face_the_head_of_their_queue_and_riders_the_door(tmp_path):
    places = [[10, 6], [15, 3], [15, 6], [4, 2]]  # at the tickets, the lift, in the car, the bar
    venue = Venue(places, floor=[GROUND, UPPER, CAR, GROUND])
    with gpucrowd.open_run(venue.record(tmp_path / "run.h5")) as run:
        playback = Playback(run)
        snapshot = playback.at(0)
        heading = playback.headings(snapshot)[np.argsort(snapshot.person)]
    assert np.exp(1j * heading) == pytest.approx([-1j, 1j, -1j, 1], abs=1e-3)


def test_the_camera_follows_the_last_to_be_safe_and_not_the_first_in_a_refuge(tmp_path):
    venue = Venue(
        [[10, 2], [18, 2]], floor=[UPPER, GROUND], shelters=[1, np.nan], leaves=[np.inf, 3]
    )
    with gpucrowd.open_run(venue.record(tmp_path / "run.h5")) as run:
        assert Playback(run).person_to_follow(None) == 1


@pytest.mark.parametrize("colour", ["speed", "density", "group", "exit"])
def test_a_run_may_begin_empty(shoot, colour):
    picture = shoot(Venue([[12, 3]], enters=2.0, way=-1))
    empty, between, later = (picture(time, colour=colour, trails=2)[100:] for time in (0, 1.7, 3))
    assert floor_boxes(empty) == floor_boxes(later)
    assert (between != later).any()
    picture(0.2, colour=colour, camera="follow")


@pytest.mark.parametrize(
    ("start", "alarm_at", "parts"),
    [
        (0, 3600, [(0, 3600, 100), (3600, 4500, 50)]),
        (0, 60, [(0, 4500, 200)]),
        (0, None, [(0, 4500, 200)]),
        (3700, 3600, [(3700, 4500, 20)]),
    ],
)
def test_a_video_slows_down_at_a_late_alarm(start, alarm_at, parts):
    assert need_module("gpucrowd.rendering.export").default_segments(start, 4500, alarm_at) == parts
