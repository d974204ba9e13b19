"""The people's actors, with three levels of detail: fine figures, coarse figures and billboards.

A billboard is a flat shape that faces the camera. For someone standing it is one triangle.
"""

import math

import numpy as np
import pyvista as pv

from gpucrowd.rendering import figures, palette
from gpucrowd.rendering.actors import FigureActor, UnlitActor
from gpucrowd.rendering.cameras import Camera
from gpucrowd.rendering.playback import CrowdSnapshot, Playback
from gpucrowd.rendering.solids import PERSON_HEIGHT

# The least height in pixels at which a person is drawn as a coarse figure, and as a fine one.
COARSE_PIXELS = 13.0
FINE_PIXELS = 30.0
_MIN_PIXELS = 6.0  # a billboard is enlarged to at least this height
_STRIDES_PER_SECOND = 0.9
_FULL_SWING_SPEED = 1.3  # m/s, from which the legs swing fully
_GOLDEN = 0.618034  # its multiples, modulo 1, spread evenly from 0 to 1


class CrowdActors:
    def __init__(self, plotter: pv.Plotter, playback: Playback) -> None:
        self._playback = playback
        self._billboards = UnlitActor(plotter)
        self._wheelchair = playback.run.people.wheelchair
        self._figures = {
            (seated, fine): FigureActor(plotter, fine, seated)
            for seated in ((False, True) if self._wheelchair.any() else (False,))
            for fine in (False, True)
        }

    def show(
        self, snapshot: CrowdSnapshot, feet: np.ndarray, colours: np.ndarray, camera: Camera
    ) -> None:
        """Fill the actors with the people of `snapshot`, who are drawn at `feet` (m, 3)."""
        pixels, scale = camera.project(feet)
        tall = PERSON_HEIGHT * scale
        seen = scale > 0
        for along, length in zip(pixels.T, camera.size, strict=True):
            seen &= (-tall < along) & (along < length + tall)
        in_chair = self._wheelchair[snapshot.person]
        for (seated, fine), actor in self._figures.items():
            least, most = (FINE_PIXELS, np.inf) if fine else (COARSE_PIXELS, FINE_PIXELS)
            rows = np.flatnonzero(seen & (least <= tall) & (tall < most) & (in_chair == seated))
            some = snapshot.only(rows)
            poses = _poses(some, self._playback.walking_speeds(some))
            actor.fill(feet[rows], self._playback.headings(some), poses, colours[rows])

        def billboards(rows: np.ndarray, shape: np.ndarray) -> np.ndarray:
            size = np.maximum(_MIN_PIXELS / tall[rows], 1).astype(np.float32)
            corners = np.tile(feet.take(rows, axis=0).astype(np.float32), shape.size // 3)
            corners += np.outer(size, shape)
            return corners.reshape(-1, 3, 3)

        small = seen & (tall < COARSE_PIXELS)
        rows = np.flatnonzero(small & ~in_chair)
        corners, own = billboards(rows, _billboard(camera)), colours.take(rows, axis=0)
        shaded = np.hstack([own - own // 3, own, own]).reshape(-1, 3, 3)  # darker at the feet
        if len(rows := np.flatnonzero(small & in_chair)):
            tones = np.full((len(rows), 4, 3, 3), palette.WHEEL, np.uint8)
            tones[:, 2:] = colours[rows, None, None]
            corners = np.concatenate([corners, billboards(rows, _seated_billboard(camera))])
            shaded = np.concatenate([shaded, tones.reshape(-1, 3, 3)])
        self._billboards.fill(corners, shaded)


def _poses(snapshot: CrowdSnapshot, pace: np.ndarray) -> np.ndarray:
    """Each person's pose. Legs swing further at a higher speed, and no two are in step."""
    own = snapshot.person * _GOLDEN % 1
    phase = 2 * math.pi * (snapshot.time * _STRIDES_PER_SECOND * (0.9 + 0.2 * own) + 7 * own)
    swing = np.sin(phase) * np.minimum(pace / _FULL_SWING_SPEED, 1)
    return np.rint((swing + 1) / 2 * (figures.POSES - 1)).astype(np.int32)


def _billboard(camera: Camera) -> np.ndarray:
    """A triangle from the feet to the shoulders. From above it is as large as a body."""
    right, up, _ = camera.axes
    depth = np.array([up[0], up[1], 0])  # away from the camera; its length is sin(tilt)
    foot, top = np.array([0, 0, 0.1]) - 0.36 * depth, np.array([0, 0, 1.6]) + 0.18 * depth
    return np.array([foot, top + 0.31 * right, top - 0.31 * right], np.float32)


def _seated_billboard(camera: Camera) -> np.ndarray:
    """Four triangles: a wide rectangle for a wheelchair, and a narrower one for its user."""
    foot, *shoulders = _billboard(camera)
    up, right = np.mean(shoulders, axis=0) - foot, camera.axes[0]
    boxes = [(0.58, 0, 0.4), (0.33, 0.4, 0.85)]  # half the width in m, and shares of the height
    corners = [
        foot + across * half * right + share * up
        for half, low, high in boxes
        for across, share in ((-1, low), (1, low), (1, high), (-1, low), (1, high), (-1, high))
    ]
    return np.array(corners, np.float32)
