"""People in the scene: figures where they can be made out, and one triangle each where not."""

import math

import numpy as np
import pyvista as pv

from gpucrowd.rendering import figures, palette
from gpucrowd.rendering.cameras import Lens
from gpucrowd.rendering.layers import Figures, Unlit
from gpucrowd.rendering.playback import Moment, Playback
from gpucrowd.rendering.solids import PERSON_HEIGHT

# A person's height in pixels, from which on they are a coarse figure, and a fine one.
COARSE_PIXELS = 13.0
FINE_PIXELS = 30.0
_LEAST_PIXELS = 6.0  # a mark that would be smaller is enlarged
_STRIDES = 0.9  # a second
_FULL_SWING = 1.3  # m/s
_GOLDEN = 0.618034


class Crowd:
    def __init__(self, plotter: pv.Plotter, playback: Playback) -> None:
        self._playback = playback
        self._marks = Unlit(plotter)
        self._wheelchair = playback.run.people.wheelchair
        self._figures = {
            (seated, fine): Figures(plotter, fine, seated)
            for seated in ((False, True) if self._wheelchair.any() else (False,))
            for fine in (False, True)
        }

    def show(self, moment: Moment, feet: np.ndarray, colours: np.ndarray, lens: Lens) -> None:
        """`feet` is where the people of `moment` are drawn."""
        pixels, scale = lens.project(feet)
        tall = PERSON_HEIGHT * scale
        seen = scale > 0
        for along, length in zip(pixels.T, lens.size, strict=True):
            seen &= (-tall < along) & (along < length + tall)
        in_chair = self._wheelchair[moment.person]
        for (seated, fine), layer in self._figures.items():
            least, most = (FINE_PIXELS, np.inf) if fine else (COARSE_PIXELS, FINE_PIXELS)
            rows = np.flatnonzero(seen & (least <= tall) & (tall < most) & (in_chair == seated))
            some = moment.only(rows)
            poses = _poses(some, self._playback.paces(some))
            layer.fill(feet[rows], self._playback.headings(some), poses, colours[rows])

        def marks(rows: np.ndarray, shape: np.ndarray) -> np.ndarray:
            size = np.maximum(_LEAST_PIXELS / tall[rows], 1).astype(np.float32)
            corners = np.tile(feet.take(rows, axis=0).astype(np.float32), shape.size // 3)
            corners += np.outer(size, shape)
            return corners.reshape(-1, 3, 3)

        small = seen & (tall < COARSE_PIXELS)
        rows = np.flatnonzero(small & ~in_chair)
        corners, own = marks(rows, _mark(lens)), colours.take(rows, axis=0)
        shaded = np.hstack([own - own // 3, own, own]).reshape(-1, 3, 3)  # darker at the feet
        if len(rows := np.flatnonzero(small & in_chair)):
            tones = np.full((len(rows), 4, 3, 3), palette.WHEEL, np.uint8)
            tones[:, 2:] = colours[rows, None, None]
            corners = np.concatenate([corners, marks(rows, _seated_mark(lens))])
            shaded = np.concatenate([shaded, tones.reshape(-1, 3, 3)])
        self._marks.fill(corners, shaded)


def _poses(moment: Moment, pace: np.ndarray) -> np.ndarray:
    """Legs swing further at a higher speed. Everyone has a rhythm of their own."""
    own = moment.person * _GOLDEN % 1
    phase = 2 * math.pi * (moment.time * _STRIDES * (0.9 + 0.2 * own) + 7 * own)
    swing = np.sin(phase) * np.minimum(pace / _FULL_SWING, 1)
    return np.rint((swing + 1) / 2 * (figures.POSES - 1)).astype(np.int32)


def _mark(lens: Lens) -> np.ndarray:
    """From the feet to the shoulders, facing the camera. From above it is as large as a body."""
    right, up, _ = lens.axes
    depth = np.array([up[0], up[1], 0])  # away from the camera; its length is sin(tilt)
    foot, top = np.array([0, 0, 0.1]) - 0.36 * depth, np.array([0, 0, 1.6]) + 0.18 * depth
    return np.array([foot, top + 0.31 * right, top - 0.31 * right], np.float32)


def _seated_mark(lens: Lens) -> np.ndarray:
    """Four triangles: a wide box for the chair, and a narrower one on it for its user."""
    foot, *shoulders = _mark(lens)
    up, right = np.mean(shoulders, axis=0) - foot, lens.axes[0]
    boxes = [(0.58, 0, 0.4), (0.33, 0.4, 0.85)]  # half the width in m, and shares of the height
    corners = [
        foot + across * half * right + share * up
        for half, low, high in boxes
        for across, share in ((-1, low), (1, low), (1, high), (-1, low), (1, high), (-1, high))
    ]
    return np.array(corners, np.float32)
