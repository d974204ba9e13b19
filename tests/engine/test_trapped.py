"""A run in which someone has no way out is refused, with their names and the cause."""

import pytest
from shapely import box

import gpucrowd
from tests.engine.scenes import at, corridor, room, run, start


def test_those_with_no_way_out_are_named_before_the_run():
    crowd = at((8, 2), (1.5, 1), (1, 3), id=["Ann", "Bo", "Cy"])
    document = room(10, 4, crowds=[crowd], obstacles=[[(3, 0), (3, 4)]])
    said = (
        r"crowds\[0\]: 2 people have no way out: id Bo at \(1.50, 1.00\), id Cy at \(1.00, 3.00\)"
    )
    with pytest.raises(gpucrowd.InputError, match=said):
        start(document)


@pytest.mark.parametrize(
    ("tables", "said"),
    [
        (
            {"doors": [{"shape": [(3, 0), (3, 2)], "closes_at": 0}], "west": {"closes_at": 0}},
            "id 1",
        ),
        ({"east": {"closes_at": 0}, "west": {"closes_at": 0}}, "1.00, 1.00|never|open"),
        ({"obstacles": [[(3, 0), (3, 2)]], "crowds": [at((1, 1), exit="east")]}, 'for "east"'),
        ({"obstacles": [box(3, 0, 4, 1.75)], "west": {"closes_at": 0}}, "gaps under"),
    ],
    ids=["shut door", "shut exits", "assigned", "gap"],
)
def test_shut_gates_narrow_gaps_and_an_unreachable_assigned_exit_trap_people(tables, said):
    document = corridor(10, 2, **{"crowds": [at((1, 1))]} | tables)
    with pytest.raises(gpucrowd.InputError, match=said):
        start(document)


def test_whoever_is_assigned_to_an_exit_that_never_opens_takes_another():
    document = corridor(10, 2, east={"closes_at": 0}, crowds=[at((1, 1), exit="east")])
    assert run(document).exits == {"west": 1, "east": 0}
