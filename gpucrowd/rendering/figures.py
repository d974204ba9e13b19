"""Low-polygon human figures. Each stands on the origin and faces +x."""

import math
from collections.abc import Sequence

import numpy as np
import pyvista as pv

from gpucrowd.rendering.solids import PERSON_HEIGHT

SHADOW_HEIGHT = 0.03  # the shader in actors.py recognises the shadow by this height
POSES = 7  # from the left leg fully back to fully forward; the middle one stands
# The shader takes for the wheelchair whatever has x < CHAIR_BACK or |y| > CHAIR_SIDE.
CHAIR_BACK, CHAIR_SIDE = -0.235, 0.285

Ring = tuple[float, float, float, float, float]  # the centre x, y, z and the half-axes in x and y


def figure(pose: int, fine: bool) -> pv.PolyData:
    """Someone on foot, of about 200 triangles if `fine`, or else about 40."""
    swing = 2 * pose / (POSES - 1) - 1
    return _merged(_fine(swing) if fine else _coarse(swing))


def seated(pose: int, fine: bool) -> pv.PolyData:
    """Someone in a wheelchair 0.72 m wide. The pose moves their hands along the wheels."""
    swing, sides = 2 * pose / (POSES - 1) - 1, 8 if fine else 4
    trunk = [(-0.08, 0, 0.48, 0.14, 0.22), (-0.08, 0, 0.98, 0.135, 0.225)]
    head = [
        (-0.06, 0, 1.15, 0.08, 0.07),
        (-0.05, 0, 1.24, 0.12, 0.105),
        (-0.06, 0, 1.33, 0.09, 0.08),
    ]
    parts = [
        _tube(trunk, sides, top=1.11),
        _tube(head, sides, top=1.37, bottom=1.07),
        _tube([(0.03, 0, SHADOW_HEIGHT, 0.5, 0.42)], 12, top=SHADOW_HEIGHT),
        _box((-0.1, 0.34), 0.19, (0.45, 0.6)),  # the lap
        _box((0.24, 0.38), 0.16, (0.12, 0.5)),  # the shins
        _box((0.22, 0.5), 0.22, (0.06, 0.115)),  # the footrest
        _box((-0.3, -0.24), 0.26, (0.4, 0.95)),  # the backrest
    ]
    for side in (1, -1):
        parts += _wheel(0.33 * side, 16 if fine else 8)
        if fine:
            hand, shoulder = (0.02 + 0.14 * swing, 0.24 * side, 0.62), (-0.08, 0.22 * side, 1.0)
            parts.append(_tube([(*hand, 0.04, 0.04), (*shoulder, 0.065, 0.06)], 4, top=1.05))
    return _merged(parts)


def _box(along: tuple[float, float], half_width: float, up: tuple[float, float]) -> pv.PolyData:
    return pv.Cube(bounds=(*along, -half_width, half_width, *up), clean=False).triangulate()


def _wheel(y: float, sides: int) -> list[pv.PolyData]:
    """A tyre with a square section, and a hub."""
    section = [(0.31, -0.035), (0.31, 0.035), (0.23, 0.035), (0.23, -0.035), (0.31, -0.035)]
    tyre = _tube([(0, 0, z, radius, radius) for radius, z in section], sides)
    hub = _tube([(0, 0, 0, 0.08, 0.08)], sides // 2, top=0.035, bottom=-0.035)
    return [each.rotate_x(90).translate((-0.1, y, 0.345)) for each in (tyre, hub)]


def _merged(parts: list[pv.PolyData]) -> pv.PolyData:
    mesh = pv.merge(parts, merge_points=False)
    return mesh.compute_normals(cell_normals=False, consistent_normals=False)


def _fine(swing: float) -> list[pv.PolyData]:
    trunk = [(0, 0, 0.86, 0.115, 0.18), (0.01, 0, 1.36, 0.135, 0.215), (0, 0, 1.46, 0.07, 0.16)]
    head = [(0.01, 0, 1.53, 0.075, 0.06), (0.02, 0, 1.62, 0.118, 0.1), (0.01, 0, 1.71, 0.095, 0.08)]
    parts = [_tube(trunk, 8, top=1.49), _tube(head, 8, top=PERSON_HEIGHT, bottom=1.45)]
    parts.append(_tube([(0.02, 0, SHADOW_HEIGHT, 0.25, 0.27)], 12, top=SHADOW_HEIGHT))
    for side in (1, -1):
        step, y = 0.33 * swing * side, 0.09 * side
        knee = 0.55 * step + 0.05 * abs(swing)
        leg = [
            (step + 0.04, y, 0.04, 0.1, 0.06),
            (knee, y, 0.46, 0.07, 0.07),
            (0, y, 0.9, 0.11, 0.1),
        ]
        hand, shoulder = (0.03 - 0.7 * step, 0.25 * side, 0.82), (0, 0.215 * side, 1.4)
        arm = [(*hand, 0.04, 0.04), (*shoulder, 0.065, 0.06)]
        parts += [_tube(leg, 4), _tube(arm, 4, top=1.45)]
    return parts


def _coarse(swing: float) -> list[pv.PolyData]:
    trunk = [(0, 0, 0.82, 0.14, 0.22), (0, 0, 1.4, 0.16, 0.29)]
    head = [(0.02, 0, 1.65, 0.14, 0.13)]
    legs = [
        _tube([(0, 0.09 * side, 0.9, 0.14, 0.13)], 3, bottom=-0.05, lean=0.33 * swing * side)
        for side in (1, -1)
    ]
    return [_tube(trunk, 4, top=1.5), _tube(head, 4, top=PERSON_HEIGHT + 0.02, bottom=1.44), *legs]


def _tube(
    rings: Sequence[Ring],
    sides: int,
    top: float | None = None,
    bottom: float | None = None,
    lean: float = 0.0,
) -> pv.PolyData:
    """A tube through `rings`, which are listed from the bottom up.

    `top` and `bottom` are the heights of points that close its ends. The bottom one is moved
    forward by `lean`.
    """
    turn = 2 * math.pi * np.arange(sides) / sides
    circle = np.column_stack([np.cos(turn), np.sin(turn), 0 * turn])
    points = [each for x, y, z, a, b in rings for each in (x, y, z) + circle * (a, b, 0)]
    around = [(k, (k + 1) % sides) for k in range(sides)]
    faces = []
    for low in range(0, len(points) - sides, sides):
        for a, b in around:
            faces += [
                (low + a, low + b, low + sides + b),
                (low + a, low + sides + b, low + sides + a),
            ]
    last = len(points) - sides
    if top is not None:
        faces += [(last + a, last + b, len(points)) for a, b in around]
        points.append(np.array([*rings[-1][:2], top]))
    if bottom is not None:
        faces += [(b, a, len(points)) for a, b in around]
        points.append(np.array([rings[0][0] + lean, rings[0][1], bottom]))
    corners: np.ndarray = np.array(points, np.float32)
    return pv.PolyData.from_regular_faces(corners, faces)
