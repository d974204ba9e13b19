"""Constants and helpers for finding the floors in a rendered picture."""

import numpy as np
from scipy import ndimage

from gpucrowd.rendering import palette

RED, GREEN, BLUE = range(3)
SIZE = (800, 520)
MIDDLE = np.divide(SIZE, 2)


def floor_boxes(image):
    """Left, top, right and bottom of each large patch of floor, from left to right."""
    labels, _ = ndimage.label((image == palette.FLOOR).all(axis=-1))
    boxes = [(x.start, y.start, x.stop, y.stop) for y, x in ndimage.find_objects(labels)]
    return sorted(each for each in boxes if each[3] - each[1] > 100)


def on_plan(points, floor_box, width=20, depth=12):
    """From pixels to metres, by the floor's own outline in the picture."""
    left, top, right, bottom = floor_box
    return (points - (left, bottom)) * (width / (right - left), depth / (top - bottom))
