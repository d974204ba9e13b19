"""The ride of a lift's car, against a numerical integration of its motion."""

from types import SimpleNamespace

import numpy as np
import pytest

from gpucrowd.navigation.lifts import car_height, ride_time

DT = 1e-4


def integrated(lift, distance):
    """The metres gone at each step, going as fast as still lets the car stop in time."""
    gone, speed = [0.0], 0.0
    while gone[-1] < distance:
        stoppable = (2 * lift.acceleration * (distance - gone[-1])) ** 0.5
        speed = min(speed + lift.acceleration * DT, lift.speed, stoppable)
        gone.append(gone[-1] + speed * DT)
    return gone


@pytest.mark.parametrize(
    ("speed", "acceleration", "start", "end"),
    [(1.6, 1, 0, 12), (1.6, 1, 9, -3), (6, 0.8, 0, 3), (6, 0.8, 3, 0), (2, 1, 1, 5)],
)
def test_a_car_speeds_up_cruises_and_brakes(speed, acceleration, start, end):
    lift = SimpleNamespace(speed=speed, acceleration=acceleration)
    gone = integrated(lift, abs(end - start))
    assert ride_time(lift, end - start) == pytest.approx(DT * len(gone), abs=0.005)
    heights = [car_height(lift, start, end, DT * k) for k in range(0, len(gone), 500)]
    expected = start + np.sign(end - start) * np.array(gone[::500])
    np.testing.assert_allclose(heights, expected, atol=0.002)


def test_a_car_stands_before_and_after_its_ride():
    lift = SimpleNamespace(speed=1.6, acceleration=1)
    assert [car_height(lift, 2, 11, since) for since in (-5, 500)] == pytest.approx([2, 11])
    assert car_height(lift, 2, 2, 1) == 2
