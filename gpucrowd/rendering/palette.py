"""The colours. The building is grey, so that colour means people and where they go."""

import colorsys

import numpy as np

Rgb = tuple[int, int, int]

SKY = (212, 220, 229)
FLOOR = (252, 251, 249)
SLOPE = (238, 238, 238)
SCENERY = (176, 205, 170)
GROUND = (160, 188, 156)
UNDERSIDE = (184, 190, 199)
WALL = (214, 218, 224)
WALL_TOP = (128, 137, 150)
SEAT = (196, 202, 211)
TREADS = ((238, 236, 231), (221, 219, 214))
RISER = (204, 203, 200)
ZONE = (246, 238, 214)
LINE = (150, 158, 170)
OPEN = (22, 150, 84)
SHUT = (200, 36, 44)
PLACE = (128, 92, 172)
REFUGE = (10, 128, 152)
SERVICE = (176, 112, 8)
LIFT = (66, 82, 128)
GLASS = (110, 160, 220)
BELT = ((104, 111, 122), (88, 95, 106))  # an escalator's treads
ARROW = (255, 214, 56)
WHEEL = (44, 50, 60)
ALONE = (150, 157, 168)
INK = (28, 36, 48)
FAINT_INK = (92, 102, 118)
PAPER = (255, 255, 255)

# The colour scale, from slow or dense to fast or sparse. Its ends also differ on the blue-yellow
# axis, for those who confuse red and green.
RAMP = ((178, 24, 52), (232, 98, 40), (232, 176, 38), (44, 164, 160), (32, 92, 190))
_CHOSEN = (
    (36, 104, 204), (238, 126, 30), (36, 148, 76), (204, 48, 128), (16, 164, 184), (126, 72, 200),
    (196, 156, 8), (212, 52, 44), (28, 52, 120), (128, 168, 28), (140, 84, 48), (232, 116, 168),
)  # fmt: skip


def paler(colour: Rgb, share: float) -> Rgb:
    red, green, blue = (round(each + share * (255 - each)) for each in colour)
    return red, green, blue


def ramp(share: np.ndarray) -> np.ndarray:
    """Colours (n, 3) for shares from 0 to 1."""
    stops = np.linspace(0, 1, len(RAMP))
    channels = [np.interp(share, stops, channel) for channel in zip(*RAMP, strict=True)]
    return np.column_stack(channels).astype(np.uint8)


def distinct(count: int) -> list[Rgb]:
    """Colours that are easy to tell apart. Past twelve, hues step by the golden angle."""
    colours = list(_CHOSEN[:count])
    for k in range(count - len(colours)):
        hue, lightness = (0.6 + 0.382 * k) % 1, (0.46, 0.54, 0.38)[k % 3]
        lightness -= 0.1 * (0.13 < hue < 0.53)  # yellow to cyan are pale beside a white floor
        red, green, blue = (round(255 * each) for each in colorsys.hls_to_rgb(hue, lightness, 0.72))
        colours.append((red, green, blue))
    return colours
