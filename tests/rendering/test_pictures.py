"""The pixels: people appear where the file puts them, in the colours that the legend gives."""

import math

import numpy as np
import pytest
from scipy import ndimage

from gpucrowd.rendering import palette
from tests.rendering.shots import BLUE, GREEN, MIDDLE, RED, SIZE, floor_boxes, on_plan
from tests.rendering.walks import ORIGIN, Walk, blobs, edge, hall, house, tinted


@pytest.mark.parametrize("scale", [1, 3, 10, 80], ids=["fine", "coarse", "billboards", "enlarged"])
def test_from_above_people_are_where_the_file_puts_them(shoot, scale):
    places = scale * np.array([[3.0, 9.0], [8.0, 4.5], [12.5, 10.0], [17.0, 6.0]])
    image = shoot(Walk(hall(20 * scale, 12 * scale), places))(camera="top")
    found = blobs(tinted(image, RED, 25))
    assert on_plan(found, *floor_boxes(image)) == pytest.approx(places / scale, abs=0.08)


@pytest.mark.parametrize(("azimuth", "tilt"), [(0, 30), (75, 55), (-140, 40)])
def test_in_perspective_they_are_where_a_pinhole_camera_has_them(shoot, azimuth, tilt):
    centre, others = np.array([30.0, 18.0]), np.array([[-9.0, 3.0], [4.0, 8.0], [7.0, -6.0]])
    picture = shoot(Walk(hall(60, 36), centre + others))
    options = {"azimuth": azimuth, "tilt": tilt, "centre": ORIGIN + centre, "zoom": 1.5}
    found = blobs(tinted(picture(**options), RED))

    turn, tilt = math.radians(azimuth), math.radians(tilt)
    right = others @ (math.cos(turn), math.sin(turn))
    ahead, height = others @ (-math.sin(turn), math.cos(turn)), 1.05  # a figure's middle
    up = ahead * math.sin(tilt) + height * math.cos(tilt)
    beyond = ahead * math.cos(tilt) - height * math.sin(tilt)
    focal = SIZE[1] / 2 / math.tan(math.radians(13))
    misses = [
        np.abs(
            np.array(sorted((MIDDLE + np.c_[right, -up] * focal / (d + beyond)[:, None]).tolist()))
            - found
        ).max()
        for d in np.arange(30, 200, 0.25)  # the camera's distance is the one unknown
    ]
    assert min(misses) < 3


def test_between_frames_they_are_on_their_way_and_leave_on_time(shoot):
    walk = Walk(hall(), [[4, 6], [12, 9]], velocity=(1.6, -0.8), leaves=[np.inf, 1.3])
    picture = shoot(walk)
    for time, expected in ((1.25, [[6, 5], [14, 8]]), (1.375, [[6.2, 4.9]])):
        image = picture(time, camera="top")
        found = on_plan(blobs(tinted(image, BLUE)), *floor_boxes(image))
        assert found == pytest.approx(np.array(expected), abs=0.08)


@pytest.mark.parametrize("degrees", [0, 30, 120, -60])
def test_figures_face_the_way_that_they_walk(shoot, degrees):
    way = np.array([math.cos(math.radians(degrees)), math.sin(math.radians(degrees))])
    picture = shoot(Walk(hall(), [[10, 6]], velocity=0.26 * way))
    y, x = np.nonzero(tinted(picture(camera="top", zoom=10), RED, 25))
    shoulders = np.linalg.eigh(np.cov(x, -y))[1][:, 1]
    assert abs(shoulders @ way) < math.sin(math.radians(12))


def test_people_are_coloured_by_speed_density_exit_or_group(shoot):
    packed = [[14 + 0.4 * i, 5 + 0.4 * j] for i in range(5) for j in range(5)]
    velocity = [[1.6, 0]] * 2 + [[0, 0]] * 25
    group, way = [0, 0, *range(1, 26)], [1, 1] + [0] * 25
    picture = shoot(Walk(hall(), [[5, 5], [5, 8], *packed], velocity, group=group, way=way))

    def hue(colour, x, y):
        image = picture(camera="top", colour=colour)
        left, top, right, bottom = floor_boxes(image)[0]
        column, row = round(left + x / 20 * (right - left)), round(bottom + y / 12 * (top - bottom))
        patch = image[row - 7 : row + 7, column - 7 : column + 7].reshape(-1, 3)
        strongest = patch[np.ptp(patch, axis=1).argmax()]
        return strongest.argmax() if np.ptp(strongest) > 40 else "grey"

    pair, crowd = (5, 5), (14.8, 5.8)
    assert (hue("speed", *pair), hue("speed", *crowd)) == (BLUE, RED)
    assert (hue("density", *pair), hue("density", *crowd)) == (BLUE, RED)
    assert (hue("exit", *pair), hue("exit", *crowd)) == (RED, BLUE)
    assert (hue("group", *pair), hue("group", 5, 8), hue("group", *crowd)) == (BLUE, BLUE, "grey")


def test_a_trail_covers_the_path_of_its_seconds(shoot):
    image = shoot(Walk(hall(), [[4, 7]], velocity=(2, 0)))(4.0, camera="top", trails=3)
    y, x = np.nonzero(tinted(image, BLUE, 8) & (image[..., RED] != palette.SKY[RED]))
    path = on_plan(np.c_[x, y], *floor_boxes(image))
    path = path[(path > 0.5).all(axis=1) & (path < (19, 11)).all(axis=1)]
    assert path.min(axis=0) == pytest.approx([6, 7], abs=0.4)
    assert path.max(axis=0) == pytest.approx([12, 7], abs=0.5)  # with the walker's stride
    assert np.diff(np.sort(path[:, 0])).max() < 0.1


def test_every_storey_can_be_seen_or_one_alone(shoot):
    walk = Walk(house(), [[9, 6], [14, 5]], velocity=[[0, 0], [1.6, 0]], floor=[0, 1])
    picture = shoot(walk)

    def seen(**options):
        image = picture(**options)
        return [len(blobs(tinted(image, channel))) for channel in (RED, BLUE)]

    assert seen() == [1, 1]
    assert seen(spread=1, tilt=60) == [0, 1]
    assert (seen(level="ground"), seen(level="upper")) == ([1, 0], [0, 1])
    image = picture(camera="top")
    ground, upper = floor_boxes(image)
    assert on_plan(blobs(tinted(image, RED))[0], ground) == pytest.approx([9, 6], abs=0.15)
    assert on_plan(blobs(tinted(image, BLUE))[0], upper) == pytest.approx([14, 5], abs=0.15)


def test_the_camera_follows_a_person_under_another_floor(shoot):
    picture = shoot(Walk(house(), [[18, 8], [6, 6]], velocity=[[0, 0], [1.7, 0]]))
    for time in (1.0, 2.7):
        assert blobs(tinted(picture(time, follow=101), BLUE, 30))[0] == pytest.approx(
            MIDDLE, abs=12
        )


def test_half_an_orbit_shows_the_other_side(shoot):
    picture = shoot(Walk(hall(), [[15, 6]]))
    near, far = (blobs(tinted(picture(0, k, camera="orbit", azimuth=0), RED))[0] for k in (0, 0.5))
    assert near[0] > MIDDLE[0] + 50
    assert far == pytest.approx([SIZE[0] - near[0], near[1]], abs=3)


def test_an_exit_turns_red_when_it_shuts(shoot):
    picture = shoot(Walk(hall(closes_at=2), [[3, 9]], velocity=(1.6, 0)))
    before, after = (picture(time, camera="top") for time in (1.9, 2.0))
    east = np.s_[SIZE[1] // 2 :, SIZE[0] // 2 :]
    assert tinted(before, GREEN)[east].any() and not tinted(before, RED)[east].any()
    assert tinted(after, RED)[east].any() and not tinted(after, GREEN)[east].any()


@pytest.mark.parametrize("azimuth", [0, 90, 180, 270])
def test_an_exits_name_stands_outside_and_leaves_the_queue_in_sight(shoot, azimuth):
    document = hall(60, 36)
    document["exits"] = [{"name": "the main gate", "shape": edge([60, 17], [60, 19])}]
    picture = shoot(Walk(document, [[59.2, 18], [57.8, 18]]))
    image = picture(camera="top", azimuth=azimuth, zoom=0.8)
    queue = blobs(tinted(image, RED))
    name = blobs(ndimage.binary_erosion(tinted(image, GREEN, 30), np.ones((2, 12))))
    assert len(queue) == 2
    assert np.hypot(*(name - MIDDLE).T).max() > np.hypot(*(queue - MIDDLE).T).max() + 12


def test_the_count_and_the_clock_are_written_on_the_picture(shoot):
    picture = shoot(Walk(hall(), [[4, 6], [8, 6], [12, 6], [16, 6]], leaves=[1, 2, 2, 3]))
    images = [picture(time)[:80] for time in (0, 1, 2, 3)]
    bar = [(each[:, SIZE[0] // 2 :] == palette.OPEN).all(axis=-1).sum() for each in images]
    assert np.divide(bar, bar[-1]) == pytest.approx([0, 0.25, 0.75, 1], abs=0.02)
    assert len({each[:, :100].tobytes() for each in images}) == 4
