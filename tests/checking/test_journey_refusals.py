"""Whoever cannot walk their journey, or get to safety, is refused with their id and the cause."""

import re

import pytest
from shapely import box

import gpucrowd
from tests.engine.events import (
    WEST,
    checkpoint,
    escalator,
    everything,
    flight,
    lift,
    place,
    storeys,
    upstairs,
)
from tests.engine.scenes import at, plan

ADA = at((2, 3), id="ada")
CHAIR = at((2, 3), id="ada", profile="wheelchair")
SHOP = place("shop", box(10, 2, 12, 4))
REFUGE = {"level": "L1", "shape": box(0, 4, 2, 6)}
NEVER = {"closes_at": 0}


def to_the_shop(person, **keys):
    return {"places": [SHOP | keys], "crowds": [person | {"journey": ["shop"]}]}


def from_below(person, **tables):
    return storeys(**tables, **to_the_shop(person | {"level": "L0"}, level="L1"))


def narrow(**tables):
    """A hall with a wall across it, whose gap of 0.6 m fits a walker but no wheelchair."""
    return plan(box(0, 0, 14, 6), tables.pop("exit"), obstacles=[box(8, 0.6, 8.2, 6)], **tables)


REFUSED = {
    "a place behind a shut door": (
        checkpoint(NEVER, exit=WEST, **to_the_shop(ADA)),
        'no way leads to "shop", the next stage of their journey, past the walls and the gates',
    ),
    "a door that never opens": (
        checkpoint(NEVER, {}, crowds=[ADA | {"journey": ["a"]}]),
        'no way leads to "a", the next stage',
    ),
    "a place behind an avoided door": (
        checkpoint({}, exit=WEST, **to_the_shop(ADA | {"avoid": ["a"]})),
        'to "shop", the next stage of their journey, but those that they avoid',
    ),
    "a place behind a narrow gap": (
        narrow(exit=WEST, **to_the_shop(CHAIR)),
        'to "shop", .* wide enough for a wheelchair of 0.72 m',
    ),
    "a place up the stairs": (
        from_below(CHAIR, stairs=[flight()]),
        'to "shop", the next stage of their journey, without steps',
    ),
    "a place up the lift": (
        from_below(ADA, lifts=[lift()]),
        'to "shop", .* a lift only to its discharge level',
    ),
    "no way back from a place": (
        from_below(ADA, escalators=[escalator("up")]),
        'no way leads from "shop" to an exit; an escalator goes one way',
    ),
    "an exit behind a narrow gap": (
        narrow(exit=[(14, 2), (14, 4)], crowds=[CHAIR]),
        "to an exit, that is wide enough for a wheelchair",
    ),
    "only stairs": (
        storeys(stairs=[flight()], crowds=[upstairs(CHAIR)]),
        "without steps .*; add a ramp, a lift or a refuge",
    ),
    "only an escalator": (
        storeys(escalators=[escalator("down")], crowds=[upstairs(CHAIR)]),
        "without steps",
    ),
    "a refuge on another level": (
        storeys(stairs=[flight()], refuges=[REFUGE | {"level": "L0"}], crowds=[upstairs(CHAIR)]),
        "to an exit or a refuge, without steps",
    ),
    "a refuge for someone who avoids nothing": (
        storeys(escalators=[escalator("up")], refuges=[REFUGE], crowds=[upstairs(ADA)]),
        "no way leads to an exit; an escalator goes one way",
    ),
    "a wheelchair on the stairs": (
        storeys(
            stairs=[flight()], crowds=[at((7, 0.6), id="ada", profile="wheelchair", level="steps")]
        ),
        'a wheelchair cannot stand on the steps of "steps"',
    ),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_run_and_a_check_both_name_the_person_and_the_cause(case):
    document, cause = REFUSED[case]
    scene = gpucrowd.build_scene(document)
    with pytest.raises(gpucrowd.InputError, match=f"id ada at .*{cause}"):
        gpucrowd.Simulation(scene, backend="cpu")
    (error,) = (each for each in gpucrowd.check(scene).findings if each.severity == "error")
    assert (error.kind, error.people) == ("unreachable", 1)
    assert re.search(f'"ada" at .*{cause}', error.message)


ACCEPTED = {
    "one of two doors opens": checkpoint(NEVER, {}, crowds=[ADA | {"journey": [["a", "b"]]}]),
    "the door opens late": checkpoint({"opens_at": 500}, exit=WEST, **to_the_shop(ADA)),
    "the gap fits a walker": narrow(exit=WEST, **to_the_shop(ADA)),
    "the escalator stops": from_below(ADA, escalators=[escalator("up", stops_at=90)]),
    "a lift leads back": from_below(ADA, escalators=[escalator("up")], lifts=[lift()]),
    "a refuge": storeys(stairs=[flight()], refuges=[REFUGE], crowds=[upstairs(CHAIR)]),
    "everything": everything(),
}


@pytest.mark.parametrize("case", ACCEPTED)
def test_a_way_that_can_be_walked_is_accepted(case):
    scene = gpucrowd.build_scene(ACCEPTED[case])
    assert gpucrowd.check(scene).ok
    assert gpucrowd.Simulation(scene, backend="cpu").inside > 0


def test_a_check_finds_those_for_whom_no_refuge_has_room():
    crowd = upstairs(at((2, 3), (3, 2), (4, 3), profile="wheelchair"))
    scene = gpucrowd.build_scene(
        storeys(stairs=[flight()], refuges=[REFUGE | {"capacity": 1}], crowds=[crowd])
    )
    (error,) = (each for each in gpucrowd.check(scene).findings if each.severity == "error")
    assert error.people == 2 and "the refuges that they can reach are full" in error.message
