"""The names under which a checkpoint stores the world."""

from pathlib import Path

import numpy as np

from tests.engine.scenes import room, start

RELEASED = Path(__file__).parents[1] / "formats" / "0.3.0" / "stopped.h5.checkpoint"


def test_every_array_of_a_released_checkpoint_is_still_known_by_its_name():
    """A field that was renamed would start at its default, with no error."""
    with np.load(RELEASED) as stored:
        names = {key.removeprefix("engine/") for key in stored if key.startswith("engine/")}
    assert {"mind.slot", "trails.way", "errands.doing"} <= names
    assert names <= start(room(4, 4, crowds=[{"count": 3}]))._engine.save().keys()
