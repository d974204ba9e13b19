"""Doors and exits that are shut, in renders and in the picture of `check`."""

import numpy as np
import pytest
from matplotlib.colors import to_rgb

import gpucrowd
from gpucrowd import drawing
from gpucrowd.rendering import palette
from tests.rendering.shots import floor_boxes
from tests.rendering.walks import Walk, edge, hall, pixels


def divided(**door_keys):
    return hall() | {"doors": [{"name": "fire door", "shape": edge([6, 0], [6, 12])} | door_keys]}


def test_a_door_is_a_red_barrier_while_it_is_shut(shoot):
    picture = shoot(Walk(divided(closes_at=2), []))
    before, after = (picture(time, camera="top") for time in (1.9, 2.0))
    assert not (before == palette.SHUT).all(axis=-1).any()
    west, _ = floor_boxes(after)
    y, x = np.nonzero((after == palette.SHUT).all(axis=-1))
    assert (x.mean(), np.ptp(y)) == pytest.approx((west[2], west[3] - west[1]), abs=5)


@pytest.mark.parametrize(
    ("document", "side"),
    [(hall(), None), (hall(closes_at=0), "east"), (divided(closes_at=30), "west")],
    ids=["open", "exit", "door"],
)
def test_check_draws_in_red_what_is_shut(tmp_path, document, side):
    gpucrowd.check(gpucrowd.build_scene(document | {"crowds": [{"count": 0}]}), tmp_path / "a.png")
    image = pixels(tmp_path / "a.png")
    red = (image == np.rint(255 * np.array(to_rgb(drawing.SHUT)))).all(axis=-1)
    plan, legend = np.split(red, [round(0.92 * len(red))])
    assert plan.any() == legend.any() == (side is not None)
    if side:
        assert (np.nonzero(plan)[1].mean() > red.shape[1] / 2) == (side == "east")
