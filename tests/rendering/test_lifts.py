"""Cars and their riders, between frames and in pictures."""

import numpy as np
import pytest
import shapely

import gpucrowd
from gpucrowd.rendering.building import BuildingMeshes
from gpucrowd.rendering.options import ViewOptions
from gpucrowd.rendering.playback import Playback
from gpucrowd.rendering.shafts import CAR_FLOOR, Shafts
from gpucrowd.rendering.solids import WALL_HEIGHT
from gpucrowd.rendering.storeys import arrange
from tests.rendering.shots import BLUE, GREEN, MIDDLE, RED, floor_boxes, on_plan
from tests.rendering.venue import CAR, GROUND, UPPER, Venue
from tests.rendering.walks import blobs, tinted

IN_CAR = [[15, 6]]


class Ride(Venue):
    """One person gets in above at 0.5 s, and out below at 3.5 s."""

    def frame(self, time):
        frame = super().frame(time)
        floor = UPPER if time < 0.5 else CAR if time < 3.5 else GROUND
        return frame._replace(floor=np.array([floor], "i4"), y=frame.y - 1.5 * (floor != CAR))


def standing(image):
    """The red of those who stand, and not the amber of the ticket check."""
    return tinted(image, RED) & (image[..., GREEN] <= image[..., BLUE])


def test_a_rider_stands_on_the_car_between_frames(tmp_path):
    with gpucrowd.open_run(Venue(IN_CAR, floor=CAR).record(tmp_path / "run.h5")) as run:
        for time, height in ((0.7, 3), (1.2, 2.7), (2.0, 1.5), (2.9, 0.15), (4, 0)):
            snapshot = Playback(run).at(time)
            assert [*snapshot.cars, snapshot.position[0, 2]] == pytest.approx(
                [height] * 2, abs=1e-5
            )


@pytest.mark.parametrize("fps", [4, 0.5, 0.4])
def test_nobody_is_in_the_air_beside_the_shaft_however_few_the_frames(tmp_path, fps):
    ride = Ride(IN_CAR)
    with gpucrowd.open_run(ride.record(tmp_path / "run.h5", end=5, fps=fps)) as run:
        playback, floors = Playback(run), set()
        for time in np.linspace(0, playback.end, 81):
            snapshot = playback.at(time)
            (floor,), ((_, y, z),) = snapshot.floor, snapshot.position
            floors.add(floor)
            assert z == pytest.approx({UPPER: 3, GROUND: 0, CAR: snapshot.cars[0]}[floor], abs=1e-5)
            if 0.01 < z < 2.99:
                assert y == pytest.approx(ride.start[0, 1], abs=1e-3)
    assert floors == {UPPER, CAR, GROUND}


def test_the_car_comes_down_the_picture_with_its_rider(shoot):
    picture = shoot(Venue(IN_CAR, floor=CAR))
    images = [picture(time, tilt=10, azimuth=180) for time in (1, 2.1, 2.35, 2.6)]
    rows = [np.nonzero(standing(each))[0].min() for each in images]
    assert rows[0] < rows[1] - 50
    assert rows[2] - rows[1] == pytest.approx(rows[3] - rows[2], abs=3) and rows[2] > rows[1] + 10


@pytest.mark.parametrize(("time", "storey"), [(1.7, UPPER), (2.3, GROUND)])
def test_a_car_is_shown_with_the_level_that_it_is_nearest(shoot, time, storey):
    picture = shoot(Venue(IN_CAR, floor=CAR))
    image = picture(time, camera="top")
    box = floor_boxes(image)[storey]
    car = blobs((image == CAR_FLOOR).all(axis=-1))
    for found in (blobs(standing(image)), car):
        assert on_plan(found, box) == pytest.approx(np.array(IN_CAR), abs=0.3)
    seen = [standing(picture(time, level=name, tilt=80)).any() for name in ("ground", "upper")]
    assert seen == [storey == GROUND, storey == UPPER]


def test_the_camera_follows_a_rider_under_the_floor_that_they_left(shoot):
    picture = shoot(Venue(IN_CAR, floor=CAR))
    for time in (0.0, 1.97, 2.5, 4.0):
        rider = blobs(standing(picture(time, follow=100, tilt=85)))
        assert rider.mean(axis=0) == pytest.approx(MIDDLE, abs=20)


def test_a_riders_trail_runs_up_the_shaft(shoot):
    picture = shoot(Venue(IN_CAR, floor=CAR))
    without, trailed = (picture(3, tilt=10, azimuth=0, trails=each) for each in (0, 2))
    y, x = np.nonzero((without != trailed).any(axis=-1))
    assert np.ptp(y) > 100 and np.ptp(x) < 15


def test_a_door_is_shut_while_the_car_is_away():
    venue = Venue([[3, 3]])
    arrangement = arrange(venue.plan, ViewOptions(spread=1))
    for height, shut_at in ((0.0, [3]), (1.5, [0, 3]), (3.0, [0])):
        corners = (
            Shafts(arrangement)
            .solids(arrangement.shown, np.array([height]), arrangement.offset)
            .corners
        )
        leaves = [z for z in (0, 3) if np.isclose(corners[..., 2], z + WALL_HEIGHT).any()]
        assert leaves == shut_at


def test_a_lift_car_is_refused_as_a_level(tmp_path):
    path = Venue(IN_CAR).record(tmp_path / "run.h5")
    with pytest.raises(gpucrowd.InputError, match=r"level: .*lift"):
        gpucrowd.render(path, tmp_path / "car.png", level="lift")


def test_a_shaft_is_hollow_and_its_wall_is_open_only_at_the_door():
    venue = Venue([[3, 3]])
    arrangement = arrange(venue.plan, ViewOptions(level="ground"))
    corners = BuildingMeshes(arrangement).floors(arrangement.shown, arrangement).corners
    tops = np.isclose(corners[..., 2], WALL_HEIGHT).all(axis=1)
    walls = shapely.union_all(shapely.polygons(corners[tops, :, :2]))
    points = venue.local([(15, 6), (15, 5.04), (14.2, 5.04), (15, 6.96)])
    assert shapely.contains_xy(walls, points).tolist() == [False, False, True, True]
