"""Draws text, boxes and lines on a picture, in units that are pixels at 1280 × 720.

VTK's own text is not used, as it would read $...$ in a user's name as TeX. matplotlib's FreeType
sets the text, as Pillow neither falls back to other fonts nor shapes scripts on every machine.
"""

import functools
import math
from typing import NamedTuple

import numpy as np
from matplotlib.ft2font import LoadFlags
from PIL import Image, ImageDraw

from gpucrowd import fonts
from gpucrowd.rendering import palette
from gpucrowd.rendering.framing import Box
from gpucrowd.rendering.palette import Rgb

_PANEL = (*palette.PAPER, 242)


class _TextBitmap(NamedTuple):
    mask: Image.Image
    left: int  # pixels from the start of the baseline to the mask's top left corner
    top: int
    length: float


@functools.lru_cache(1024)
def _rasterise(text: str, pixels: int, bold: bool) -> _TextBitmap:
    font = fonts.font(text, bold)
    font.set_size(pixels, 72)
    with fonts.quietly():
        font.set_text(text, flags=LoadFlags.DEFAULT)
    font.draw_glyphs_to_bitmap()
    length, height = np.divide(font.get_width_height(), 64).tolist()
    top = font.get_descent() / 64 - height
    mask = Image.fromarray(np.array(font.get_image()))
    return _TextBitmap(mask, round(font.get_bitmap_offset()[0] / 64), round(top) - 1, length)


def ui_scale(size: tuple[int, int]) -> float:
    """The pixels per canvas unit in a picture of this size. Small ones keep their text legible."""
    return max(min(size[0] / 1280, size[1] / 720), min(size[0] / 800, size[1] / 450, 0.9))


class Canvas:
    """Draws on a picture, and remembers the boxes taken. Without a picture it only measures."""

    def __init__(self, size: tuple[int, int], picture: Image.Image | None = None) -> None:
        self.ui_scale = ui_scale(size)
        self.width, self.height = size[0] / self.ui_scale, size[1] / self.ui_scale
        self._draw = ImageDraw.Draw(picture or Image.new("RGB", (1, 1)), "RGBA")
        self.taken: list[Box] = []

    def _bitmap(self, text: str, size: float, bold: bool) -> _TextBitmap:
        return _rasterise(text, max(round(size * self.ui_scale), 2), bold)

    def length(self, text: str, size: float, bold: bool = False) -> float:
        return self._bitmap(text, size, bold).length / self.ui_scale

    def text(
        self,
        x: float,
        y: float,
        text: str,
        size: float,
        colour: Rgb,
        align: str,
        bold: bool = False,
    ) -> None:
        """Write text on the baseline `y`. `align` is "l", "m" or "r", for left, middle or right."""
        mask, left, top, length = self._bitmap(text, size, bold)
        start = round(x * self.ui_scale - length * "lmr".index(align) / 2)
        self._draw.bitmap((start + left, round(y * self.ui_scale) + top), mask, colour)

    def box(self, box: Box, colour: tuple[int, ...], radius: float = 0) -> None:
        corners = [round(each * self.ui_scale) for each in box]
        if radius:
            self._draw.rounded_rectangle(corners, round(radius * self.ui_scale), colour)
        else:
            self._draw.rectangle(corners, colour)

    def line(self, start: np.ndarray, end: np.ndarray, colour: Rgb) -> None:
        self._draw.line(
            [*start * self.ui_scale, *end * self.ui_scale], colour, math.ceil(self.ui_scale)
        )

    def panel(self, box: Box, colour: tuple[int, ...] = _PANEL, radius: float = 4) -> None:
        self.taken.append(box)
        if colour == _PANEL:  # a rim, or it would be lost on a white floor
            self.box((box[0] - 1, box[1] - 1, box[2] + 1, box[3] + 1), palette.SKY, radius + 1)
        self.box(box, colour, radius)

    def is_free(self, box: Box) -> bool:
        left, top, right, bottom = box
        inside = left >= 0 and top >= 0 and right <= self.width and bottom <= self.height
        return inside and not any(
            left < r and x < right and top < b and y < bottom for x, y, r, b in self.taken
        )
