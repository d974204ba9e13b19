"""How lifts fetch people to their discharge level."""

import numpy as np
import pytest
from shapely import box

from gpucrowd import InputError
from gpucrowd.navigation.lifts import car_height
from tests.engine.audit import audit
from tests.engine.events import RISE, first_time, flight, last_time, lift, storeys, upstairs
from tests.engine.scenes import at, follow, lattice, run

LOBBY = lattice([1, 1.8, 2.6], [2.2, 3, 3.8])


def ride(document, backend):
    """The audited track of a run, and who is in the car, as (moments, people)."""
    document["exits"] = [{"level": "L0", "shape": [(3, 0), (5, 0)]}]
    track = follow(document, backend, seconds=150, every=2)
    assert track.result.status == "finished"
    audit(track, document)
    return track, track.level == "car"


def loads(riding):
    """How many people the car carried on each trip."""
    aboard = riding.sum(axis=1)
    trip = np.cumsum(np.diff(aboard > 0, prepend=False) & (aboard > 0))
    return [int(aboard[trip == k].max()) for k in range(1, trip.max() + 1)]


def test_a_rider_stands_in_the_car_at_its_height(backend):
    track, riding = ride(storeys(lifts=[lift()], crowds=[upstairs(at((1, 3)))]), backend)
    assert list(dict.fromkeys(track.level[:, 0])) == ["L1", "car", "L0", ""]
    time, z = track.time[riding[:, 0]], track.z[riding]
    assert (track.x[riding] < 0).all() and z[[0, -1]] == pytest.approx([RISE, 0], abs=1e-5)
    car = track.result.setup.plan.lifts[0]
    errors = [
        np.abs([car_height(car, RISE, 0, each - departs) for each in time] - z).max()
        for departs in np.arange(time[0], time[0] + 2, 0.01)
    ]
    assert min(errors) < 0.02


def test_a_trip_takes_its_rides_and_its_door_times(backend):
    car = lift(speed=1.0, acceleration=0.5, door_time=2, boarding_time=1.5, alighting_time=1)
    track, riding = ride(storeys(lifts=[car], crowds=[upstairs(at((0.6, 3)))]), backend)
    travel = RISE / 1.0 + 1.0 / 0.5  # height / speed + speed / acceleration
    boards, alights = first_time(track, riding)[0], last_time(track, riding)[0]
    assert boards == pytest.approx(0.5 + travel + 2 + 1.5, abs=0.8)
    assert alights - boards == pytest.approx(2 + travel + 2 + 1, abs=0.8)


def test_a_car_fills_to_its_capacity_and_no_further(backend):
    track, riding = ride(storeys(lifts=[lift()], crowds=[upstairs(at(*LOBBY))]), backend)
    assert loads(riding) == [4, 4, 1]
    events = track.result.outcome.events
    assert (events.trips.tolist(), events.served.tolist()) == ([3], [9])


def test_a_wheelchair_takes_its_number_of_places(backend):
    crowd = upstairs(at((1, 3), (2, 3), (3, 3), profile="wheelchair", speed=0.9))
    _, riding = ride(
        storeys(lifts=[lift(capacity=5, wheelchair_places=2)], crowds=[crowd]), backend
    )
    assert loads(riding) == [2, 1]


def test_companions_wait_for_a_car_that_holds_them_all(backend):
    crowd = at(*[(0.8 + 0.7 * k, 3) for k in range(5)], group=["", "", "x", "x", "x"], speed=1.3)
    _, riding = ride(storeys(lifts=[lift()], crowds=[upstairs(crowd)]), backend)
    assert loads(riding) == [2, 3]


def test_the_level_that_called_first_is_served_first(backend):
    crowds = [
        at((1, 3), first_id=k, delay=delay) | {"level": f"L{k}"}
        for k, delay in ((1, 4), (2, 0), (3, 2))
    ]
    document = storeys(4, lifts=[lift(["L0", "L1", "L2", "L3"])], crowds=crowds)
    track, riding = ride(document, backend)
    assert np.argsort(first_time(track, riding)).tolist() == [1, 2, 0]
    highest = [track.z[riding[:, k], k].max() for k in range(3)]
    assert highest == pytest.approx([RISE, 2 * RISE, 3 * RISE])


def test_a_car_fetches_people_up_from_a_basement(backend):
    document = storeys(exit_on="L1", lifts=[lift(discharge="L1")])
    track = follow(document | {"crowds": [at((1, 3)) | {"level": "L0"}]}, backend, every=2)
    z = track.z[track.present]
    assert track.result.evacuated == 1 and (np.diff(z) > -1e-5).all() and z[-1] == RISE


def test_nobody_rides_away_from_the_discharge_level(backend):
    crowd = at((1, 3), speed=2) | {"level": "L0"}
    document = storeys(exit_on="L1", lifts=[lift()], stairs=[flight()], crowds=[crowd])
    track = follow(document, backend, every=2)
    assert track.result.evacuated == 1 and "car" not in track.level


def test_those_who_avoid_lifts_leave_the_car_where_it_is(backend):
    crowds = [upstairs(at((1, 3)) | {"avoid": ["lifts"]})]
    result = run(storeys(lifts=[lift()], stairs=[flight()], crowds=crowds), backend)
    assert result.evacuated == 1 and result.outcome.events.trips.tolist() == [0]


def test_a_journey_goes_on_after_a_ride(backend):
    places = [{"name": "desk", "level": "L0", "shape": box(3, 4, 5, 6), "stay": 2}]
    crowd = upstairs(at((1, 3), (2, 3)) | {"journey": ["desk"]})
    track, _ = ride(storeys(lifts=[lift()], places=places, crowds=[crowd]), backend)
    assert track.result.outcome.events.visits.tolist() == [2]


def test_a_ride_longer_than_the_stall_time_is_no_stall(backend):
    document = storeys(lifts=[lift(speed=0.3)], crowds=[upstairs(at((1, 3)))])
    assert run(document | {"simulation": {"stall_time": 5}}, backend).evacuation_time > 20


def test_the_doors_stay_open_for_a_long_boarding_time(backend):
    document = storeys(lifts=[lift(boarding_time=25)], crowds=[upstairs(at((0.6, 3)))])
    assert ride(document, backend)[0].result.outcome.events.trips.tolist() == [1]


@pytest.mark.parametrize("narrow", [0, 1])
def test_a_wheelchair_must_fit_both_doors(narrow):
    car = lift()
    car["doors"][narrow]["shape"] = [(0, 2.7), (0, 3.3)]
    with pytest.raises(InputError, match="no way leads"):
        run(storeys(lifts=[car], crowds=[upstairs(at((2, 3), profile="wheelchair"))]), "cpu")
