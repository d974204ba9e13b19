"""Small scenes for the tests of this folder."""

from pathlib import Path

import pytest
from shapely import box
from shapely.affinity import translate

from gpucrowd.errors import InputError
from gpucrowd.scene import build_scene

PLANS = Path(__file__).parents[3] / "shared" / "data" / "plans"
needs_plans = pytest.mark.skipif(not PLANS.is_dir(), reason="the real plans are absent")

ROOM = box(0, 0, 10, 8)
EAST = [(10, 3), (10, 4)]


def room(walkable=ROOM, exit=EAST, obstacles=(), files=None, **tables):
    document = {
        "geometry": {"walkable": walkable, "obstacles": obstacles},
        "exits": [{"name": "east", "shape": exit}] if exit is not None else [],
    }
    return build_scene(document | tables, files or {}, label="room.toml")


def refusal(make, *args, **keys):
    """The message with which a call is refused."""
    with pytest.raises(InputError) as caught:
        make(*args, **keys)
    return str(caught.value)


def placed(scene, geometry):
    """A local geometry in the user's coordinates."""
    return translate(geometry, *scene.plan.origin)


def walkable(scene, floor=0):
    return placed(scene, scene.plan.floors[floor].area)


def notices(scene):
    return "\n".join(scene.notices)
