"""Two storeys whose narrow upper door holds everyone up, with an exit that is shut."""

EAST, SCRIPT = "東出口", "</script>"

HOUSE = {
    "name": f"House {SCRIPT}",
    "levels": [
        {"name": "ground", "walkable": [[0, 0], [12, 0], [12, 6], [0, 6]]},
        {
            "name": "upper",
            "elevation": 2,
            "walkable": [[8, 0], [18, 0], [18, 6], [8, 6]],
            "obstacles": [
                [[10, 0], [10.2, 0], [10.2, 2.6], [10, 2.6]],
                [[10, 3.4], [10.2, 3.4], [10.2, 6], [10, 6]],
            ],
        },
    ],
    "stairs": [
        {
            "name": "a_stair_whose_name_is_long_and_has_no_space_at_which_to_break_it",
            "lower": {"level": "ground", "edge": [[4, 1.75], [4, 4.25]]},
            "upper": {"level": "upper", "edge": [[8, 1.75], [8, 4.25]]},
        }
    ],
    "doors": [{"name": SCRIPT, "level": "upper", "shape": [[10.1, 2.6], [10.1, 3.4]]}],
    "exits": [
        {"name": EAST, "level": "ground", "shape": [[0, 1.5], [0, 4.5]]},
        {"name": "back", "level": "ground", "shape": [[12, 2], [12, 3.25]], "closes_at": 0},
    ],
    "crowds": [
        {"name": "below", "level": "ground", "count": 5},
        {
            "name": "above",
            "level": "upper",
            "area": [[11, 0], [18, 0], [18, 6], [11, 6]],
            "count": 70,
            "in_groups": 0.3,
        },
    ],
    "limits": {"evacuation_time": 300, "waiting_time": 5},
}
