"""Journeys, places, refuges and service points, from their tables to the scene."""

import math

import pytest
from shapely import box

from gpucrowd import limits
from gpucrowd.scene.scene import restore_scene
from gpucrowd.scene.spec.distributions import Distribution
from tests.scene.rooms import notices, placed, refusal, room
from tests.scene.venue import flight, lift, venue

LANES = [
    {"name": "lane 1", "level": "F0", "shape": [(14, 7), (0, 7)], "service": 5.0},
    {"name": "lane 2", "level": "F0", "shape": [(17, 7), (20, 7)], "max_flow": 1.0},
]
CHECKS = {"name": "check", "levels": "F1..F2", "shape": [(17, 8), (20, 8)], "max_flow": 1.0}
BAR = {"name": "bar", "levels": "F", "shape": box(1, 9, 3, 11), "stay": {"uniform": [30, 60]}}
SHELTER = {"name": "shelter", "level": "F2", "shape": box(18, 10, 22, 14)}


def event(journey=(), **keys):
    return venue(
        doors=[*LANES, CHECKS],
        places=[BAR],
        refuges=[SHELTER],
        stairs=[flight("stair", 1)],
        lifts=[lift()],
        crowds=[{"level": "F0", "count": 2, "journey": journey} | keys],
    )


def stages(scene, crowd=None):
    names = [each.name for each in (*scene.plan.doors, *scene.plan.places)]
    return [[names[k] for k in stage] for stage in (crowd or scene.crowds[0]).journey]


def test_a_journey_resolves_to_its_stages_and_their_alternatives():
    scene = event([["lane 2", "lane 1", "lane 2"], "bar F1", ["check F2", "bar F0"]])
    assert stages(scene) == [["lane 2", "lane 1"], ["bar F1"], ["check F2", "bar F0"]]
    assert stages(event("lane 1")) == [["lane 1"]]
    assert event().crowds[0].journey == ()
    restored = restore_scene(scene.document, scene.files, scene.label, scene.plan)
    assert restored.crowds == scene.crowds


def test_a_repeated_name_stands_for_any_of_its_copies():
    assert stages(event(["check", ["bar F1", "bar"]])) == [
        ["check F1", "check F2"],
        ["bar F1", "bar F0", "bar F2"],
    ]


def test_sources_and_people_from_files_have_journeys():
    source = {"level": "F0", "area": box(0, 0, 2, 2), "count": 3, "rate": 1, "journey": ["bar F2"]}
    listed = {"people": {"id": [1], "x": [1], "y": [1], "level": ["F1"]}, "journey": ["bar F0"]}
    scene = venue(places=[BAR], sources=[source], crowds=[listed])
    assert stages(scene) == [["bar F0"]] and stages(scene, scene.sources[0]) == [["bar F2"]]


@pytest.mark.parametrize(
    ("journey", "cause"),
    [
        (["bar", "Lane1"], 'journey[1]: unknown door or place "Lane1"; did you mean "lane 1"?'),
        ([[]], "journey[0]: an inner list means any one of its names, and this one has none"),
        ([[["bar"]]], "journey[0][0]: must be a valid string"),
        ([3], "journey[0]: must be a name, or a list of names"),
        (["east"], "is an exit, which follows every journey; assign it with the key exit, as in"),
        (["stair"], '"stair" is a flight'),
        (["A"], '"A" is a lift'),
        (["shelter"], '"shelter" is a refuge'),
        (["F1"], '"F1" is a level'),
        (["bar"] * 101, "101 stages; the limit is 100"),
    ],
)
def test_a_stage_that_is_no_door_or_place_is_refused(journey, cause):
    message = refusal(event, journey)
    assert message.startswith("venue.toml: crowds[0]") and cause in message


def test_a_stage_needs_an_alternative_that_the_crowd_does_not_avoid():
    assert event([["lane 1", "lane 2"]], avoid="lane 1").crowds[0].journey == ((0, 1),)
    assert '"lane 1", which the crowd also avoids' in refusal(event, ["lane 1"], avoid="lane 1")
    assert "also avoids" in refusal(event, ["check"], avoid="check")


def test_alternatives_and_places_have_limits(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ALTERNATIVES", 2)
    assert "3 alternatives; the limit is 2" in refusal(event, ["bar"])
    many = [{"shape": box(1, 1, 2, 2)}] * 1001
    assert "1,001 places; the limit is 1,000" in refusal(room, places=many)
    assert "1,001 refuges; the limit is 1,000" in refusal(room, refuges=many)


@pytest.mark.parametrize("name", ["lane 1", "check", "check F1"])
def test_a_place_and_a_door_cannot_share_a_name(name):
    place = {"name": name, "level": "F0", "shape": box(1, 1, 2, 2)}
    assert "a door has this name too" in refusal(venue, doors=[*LANES, CHECKS], places=[place])


def test_places_and_refuges_are_clipped_to_their_level():
    scene = event()
    (refuge,) = scene.plan.refuges
    assert placed(scene, refuge.area).bounds == (18, 10, 20, 12)
    assert (refuge.floor, refuge.capacity) == (2, math.inf)
    assert [each.floor for each in scene.plan.places] == [0, 1, 2]
    assert scene.plan.places[0].stay == Distribution(uniform=(30, 60))
    (waypoint,) = room(places=[{"shape": box(1, 1, 2, 2)}]).plan.places
    assert (waypoint.name, waypoint.stay) == ("place-1", 0)


@pytest.mark.parametrize("key", ["places", "refuges"])
@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"shape": box(0, -3, 8, 0.1)}, "nobody could stand in its 0.80 m²"),
        ({"shape": box(11, 4, 11.05, 4.05)}, "nobody could stand"),
        ({"shape": box(15, 7, 16, 8)}, "outside the walkable area"),
        ({"shape": [(11, 4), (12, 4)]}, "area"),
        ({"shape": box(4, 1, 6, 2), "level": "stair"}, "is a flight, and this must be on a level"),
    ],
)
def test_an_area_that_nobody_could_stand_in_is_refused(key, table, cause):
    tables = {key: [{"level": "F0"} | table], "stairs": [flight("stair", 1)]}
    assert cause in refusal(venue, **tables)


def test_a_refuge_too_small_for_its_capacity_gets_a_notice():
    assert "hardly fit in its 4.0 m²" in notices(venue(refuges=[SHELTER | {"capacity": 40}]))
    assert not venue(refuges=[SHELTER | {"capacity": 4}]).notices


def test_a_service_and_a_max_flow_exclude_each_other():
    assert "give max_flow or service, not both" in refusal(venue, doors=[CHECKS | {"service": 2}])


def test_variants_and_overrides_reach_services_stays_and_capacities():
    plan = (
        event(["bar"])
        .replace(
            {
                "doors.lane 1.service": {"exponential": 4},
                "doors.check F2.service": 3,
                "exits.east.service": 2,
                "places.bar F1.stay.max": 45,
                "refuges.shelter.capacity": 2,
            }
        )
        .plan
    )
    assert [(each.name, each.service, each.max_flow) for each in plan.service_points[:3]] == [
        ("east", 2, math.inf),
        ("lane 1", Distribution(exponential=4), math.inf),
        ("check F2", 3, math.inf),
    ]
    assert plan.doors[2].max_flow == 1 and plan.refuges[0].capacity == 2
    assert [each.stay.max for each in plan.places] == [None, 45, None]


def test_a_lognormal_service_that_may_be_typed_in_seconds_gets_a_notice_of_its_median():
    def noticed(mu):
        return notices(venue(doors=[LANES[0] | {"service": {"lognormal": [mu, 0.5]}}]))

    assert "its service has a median of 148 s" in noticed(5) and not noticed(1.6)


def test_a_door_on_an_exit_is_refused_with_a_service_and_warned_of_with_a_flow():
    def door(x, **keys):
        door = {"shape": [(x, 0), (x, 2)]} | keys
        return room(box(0, 0, 20, 2), [(20, 0), (20, 2)], doors=[door])

    assert 'it lies on the exit "east"' in refusal(door, 19.95, service=5)
    assert 'it lies on the exit "east"' in notices(door(19.95, max_flow=1))
    assert "on the exit" not in notices(door(19.8, service=5)) + notices(door(19.95))


def test_a_place_holds_its_capacity_or_what_fits():
    def bar(**keys):
        return venue(places=[BAR | {"levels": "F0"} | keys])

    capacities = [bar(**keys).plan.places[0].capacity for keys in ({}, {"capacity": 3})]
    assert capacities == [20, 3]
    assert "only 20 of its capacity of 50 fit in 4.0 m²" in notices(bar(capacity=50))
    assert "capacity is for a place with a stay" in refusal(bar, capacity=3, stay=0)


def test_a_phase_of_levels_gets_a_notice_if_people_are_on_journeys():
    def noticed(**whom):
        crowd = {"name": "guests", "level": "F0", "count": 2, "journey": ["bar F0"]}
        return notices(venue(places=[BAR], crowds=[crowd], phases={"p": {"starts_at": 9} | whom}))

    assert "the level where they start" in noticed(levels="F")
    assert "the level where they start" not in noticed(crowds=["guests"])
