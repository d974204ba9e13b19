"""Motion that can be worked out by hand, and what each part of the group force does to it."""

import numpy as np
import pytest

from gpucrowd.model import PRESETS, Model
from tests.engine.scenes import at, corridor, follow

# Switches off all that modifies the two plain terms of the group force, vision and belonging.
PLAIN_GROUP_FORCE = dict.fromkeys(
    (
        *("comfort_distance", "centre_waits", "lost_distance", "file_distance"),
        *("give_way_density", "patience", "time_gap", "waiting_limit", "catching_up"),
    ),
    0,
)
TAU = 0.5  # s, the relaxation time


def walk(backend, crowd, seconds, dt=0.1, east=None, length=80, **model):
    """The track of a crowd that walks eastward, in a corridor whose middle is at y = 6."""
    tables = {"model": {"relaxation_time": TAU} | model, "simulation": {"dt": dt}}
    document = corridor(length, 12, {"closes_at": 0}, east, crowds=[crowd], **tables)
    return follow(document, backend, seconds=seconds, every=round(0.1 / dt))


def pair(second, speed, tie=1.0):
    """Two companions. The first is the group's centre, and starts at (10, 6)."""
    return at((10, 6), second, speed=speed, radius=0.2, group="a", ties=[(1, 2, tie)])


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("dt", [0.1, 0.01])
def test_a_walker_relaxes_to_the_free_speed(backend, preset, dt):
    track = walk(backend, at((5, 6), speed=1.4), 5, dt, preset=preset)
    speed = 1.4 * (1 - np.exp(-track.time / TAU))
    np.testing.assert_allclose(track.vx[:, 0], speed, atol=0.25 * dt**2 + 1e-5)
    way = 1.4 * track.time - TAU * speed
    np.testing.assert_allclose(track.x[:, 0] - 5, way, atol=0.75 * dt)
    np.testing.assert_allclose(track.y, 6, atol=1e-4)


def test_a_walker_rests_where_a_shut_exit_repels_as_hard_as_they_drive(backend):
    model = {"wall_repulsion": 2000, "wall_repulsion_length": 0.1, "wall_steering": 0, "mass": 70}
    walker = at((7, 6), speed=1.2, radius=0.2)
    track = walk(backend, walker, 15, east={"opens_at": 99}, length=10, **model)
    gap = 0.1 * np.log(2000 / (70 * 1.2 / TAU))
    assert 10 - track.x[-1, 0] == pytest.approx(0.2 + gap, abs=1e-3)


def test_a_body_gives_until_its_stiffness_balances_the_drive(backend):
    model = {"wall_repulsion": 0, "body_stiffness": 4000, "mass": 70}
    walker = at((7, 6), speed=1.2, radius=0.2)
    track = walk(backend, walker, 15, east={"opens_at": 99}, length=10, **model)
    assert 10 - track.x[-1, 0] == pytest.approx(0.2 - 70 * 1.2 / TAU / 4000, abs=1e-3)


@pytest.mark.parametrize("time_gap", [0.4, 0.9])
def test_a_follower_keeps_the_time_gap(backend, time_gap):
    file = at((10, 6), (8, 6), speed=[0.7, 1.5], radius=0.2)
    track = walk(backend, file, 25, time_gap=time_gap, sidestep=0, repulsion=0, surge=0)
    assert track.vx[-1] == pytest.approx([0.7, 0.7], abs=1e-3)
    assert np.ptp(track.x[-1]) == pytest.approx(0.4 + 0.7 * time_gap, abs=1e-3)


def test_one_who_pushes_another_shares_their_speed_by_the_rear_weight(backend):
    model = {"preset": "helbing", "rear_weight": 0.5, "repulsion": 2000, "repulsion_length": 0.08}
    track = walk(backend, at((10, 6), (9, 6), speed=[1, 1.3], radius=0.2), 15, 0.01, **model)
    speed = (1 + 0.5 * 1.3) / 1.5
    push = Model(**model).mass * (1.3 - speed) / TAU
    assert track.vx[-1] == pytest.approx([speed, speed], abs=1e-3)
    assert np.ptp(track.x[-1]) == pytest.approx(0.4 + 0.08 * np.log(2000 / push), abs=1e-3)


@pytest.mark.parametrize(("vision", "degrees"), [(4, 90), (1, 90), (4, 150), (0, 90), (4, 180)])
def test_with_the_centre_straight_behind_the_speed_is_v0_over_1_plus_b1_tau_theta(
    backend, vision, degrees
):
    model = PLAIN_GROUP_FORCE | {"vision": vision, "field_of_view_degrees": degrees, "belonging": 0}
    track = walk(backend, pair((15, 6), [0.2, 1.4]), 6, **model)
    theta = np.radians(180 - degrees)
    assert track.vx[-1] == pytest.approx([0.2, 1.4 / (1 + vision * TAU * theta)], rel=1e-3)


@pytest.mark.parametrize("share", [0, 0.5, 1])
def test_the_centre_waits_with_its_share_of_the_vision_force(backend, share):
    model = PLAIN_GROUP_FORCE | {"vision": 4, "field_of_view_degrees": 90, "centre_waits": share}
    track = walk(backend, pair((5, 6), [1.4, 0.2]), 6, **model | {"belonging": 0})
    assert track.vx[-1, 0] == pytest.approx(1.4 / (1 + share * 4 * TAU * np.pi / 2), rel=1e-3)


@pytest.mark.parametrize(("belonging", "tie"), [(0.8, 1), (0.8, 0.4), (0, 1), (0.8, 0)])
def test_belonging_speeds_a_straggler_by_b2_lambda_tau(backend, belonging, tie):
    model = PLAIN_GROUP_FORCE | {"belonging": belonging, "hurry": 3}
    track = walk(backend, pair((3, 6), 1.2, tie), 6, **model)
    assert track.vx[-1] == pytest.approx([1.2, 1.2 + belonging * tie * TAU], rel=1e-3)


def test_a_member_without_ties_still_looks_back(backend):
    model = PLAIN_GROUP_FORCE | {"vision": 4, "field_of_view_degrees": 90, "belonging": 3}
    track = walk(backend, pair((15, 6), [0.2, 1.4], tie=0), 6, **model)
    assert track.vx[-1, 1] == pytest.approx(1.4 / (1 + 4 * TAU * np.pi / 2), rel=1e-3)


@pytest.mark.parametrize("tie", [0.4, 0.6, 1])
def test_a_slower_member_keeps_up_at_a_distance_that_follows_the_tie(backend, tie):
    model = {"belonging": 3, "vision": 0, "comfort_distance": 1.5, "give_way_density": 0}
    track = walk(backend, pair((8.5, 6), [1.3, 1], tie), 20, **model | {"hurry": 2, "range": 1.25})
    share = (1.3 - 1) / (3 * tie * TAU)  # of the full pull, which is 2 (D − D₀)/D₀
    assert track.vx[-1] == pytest.approx([1.3, 1.3], abs=1e-3)
    assert np.ptp(track.x[-1]) == pytest.approx(1.5 * (1 + share / 2), abs=2e-3)


def test_a_member_beyond_the_lost_distance_walks_alone(backend):
    track = walk(backend, pair((16, 6), [0.5, 1.4]), 6, lost_distance=5, waiting_limit=0)
    assert track.vx[-1] == pytest.approx([0.5, 1.4], rel=1e-3)


def test_without_vision_and_belonging_companions_walk_as_strangers_do(backend):
    people = {"speed": [1, 1.5, 1.2], "radius": 0.2}
    places = (10, 6), (10.5, 6.7), (9, 5)
    strangers = walk(backend, at(*places, **people), 15)
    apart = walk(backend, at(*places, group="a", **people), 15, vision=0, belonging=0)
    together = walk(backend, at(*places, group="a", **people), 15)
    np.testing.assert_array_equal([apart.x, apart.y], [strangers.x, strangers.y])
    assert np.ptp(together.x[-1]) < 0.4 * np.ptp(strangers.x[-1])
