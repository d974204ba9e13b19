"""The text over the picture: the clock, the count, the legend and the labels of places.

Lengths are in canvas units, which are the pixels of a picture of 1280 × 720.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from gpucrowd import fonts
from gpucrowd.rendering import palette
from gpucrowd.rendering.canvas import Canvas
from gpucrowd.rendering.colouring import ColourLegend
from gpucrowd.rendering.framing import Box, SafeArea
from gpucrowd.rendering.palette import Rgb
from gpucrowd.scene.messages import plain

_MARGIN = 16
_PAD = 12
_CLEARANCE = 6  # between the building and a panel
_MAX_KEYS = 30
LONGEST_BAR = 160  # of the scale bar
ABOVE = (0.0, -1.0)


class Label(NamedTuple):
    text: str
    pixel: tuple[float, float]  # the point that it names
    colour: Rgb
    side: tuple[float, float] = ABOVE  # unit vector from that point to the label
    may_move: bool = False  # false for a storey's name, which would seem to be another's


class Captions(NamedTuple):
    title: str
    time: float
    evacuated: int
    placed: int
    legend: ColourLegend
    labels: Sequence[Label]
    note: str
    metre: float | None  # pixels per metre, for the scale bar; None in a perspective view
    # Each of the following is left out of the picture if it is None.
    inside: int | None = None  # not counting those in refuges
    sheltered: int | None = None
    since_alarm: float | None = None


def draw(picture: Image.Image, captions: Captions) -> None:
    """Write the captions on an RGB picture, or on a transparent RGBA overlay."""
    canvas = Canvas(picture.size, picture)
    _panels(canvas, captions)
    for label in captions.labels:
        _label(canvas, label)


def safe_area(size: tuple[int, int], widest: Sequence[Captions], footer: float = 0) -> SafeArea:
    """The part of a picture that is clear of all these captions and of `footer` pixels below."""
    canvas = Canvas(size)
    for each in widest:
        _panels(canvas, each)
    grown = (np.add(canvas.taken, _CLEARANCE * np.array([-1, -1, 1, 1])) * canvas.ui_scale).tolist()
    edge = _MARGIN * canvas.ui_scale
    inside = (edge, edge, size[0] - edge, size[1] - max(edge, min(footer, size[1] / 4)))
    return SafeArea(size, inside, tuple(dict.fromkeys(map(tuple, grown))))


def label_corners(label: Label, size: tuple[int, int]) -> np.ndarray:
    """The corners (4, 2) of a label's box in pixels, on its preferred side."""
    canvas = Canvas(size)
    box = np.multiply(_label_box(canvas, label, label.side), canvas.ui_scale)
    return box[[[0, 1], [2, 1], [2, 3], [0, 3]]]


def label_clearance(text: str, size: tuple[int, int]) -> float:
    """The width in pixels of a gap that holds a label with this text."""
    corners = label_corners(Label(text, (0, 0), palette.INK, (1, 0)), size)
    return float(corners[0, 0] + corners[1, 0])


def clock(time: float) -> str:
    minutes, tenths = divmod(round(10 * time), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


def _panels(canvas: Canvas, captions: Captions) -> None:
    _clock(canvas, captions)
    _count(canvas, captions)
    (_keys if captions.legend.keys else _colour_scale)(canvas, captions.legend)
    _note_and_scale_bar(canvas, captions)


def _clock(canvas: Canvas, captions: Captions) -> None:
    title, time, left = plain(captions.title, 44), clock(captions.time), _MARGIN + _PAD
    width = max(canvas.length(title, 14), canvas.length(time, 26, bold=True))
    canvas.panel((_MARGIN, _MARGIN, left + width + _PAD, _MARGIN + 62))
    canvas.text(left, _MARGIN + 22, title, 14, palette.FAINT_INK, "l")
    canvas.text(left, _MARGIN + 51, time, 26, palette.INK, "l", bold=True)
    if captions.since_alarm is not None:
        alarm, top = f"Alarm + {clock(captions.since_alarm)}", _MARGIN + 68
        right = left + canvas.length(alarm, 16, bold=True) + _PAD
        canvas.panel((_MARGIN, top, right, top + 30), palette.SHUT)
        canvas.text(left, top + 21, alarm, 16, palette.PAPER, "l", bold=True)


def _count(canvas: Canvas, captions: Captions) -> None:
    right, rest = canvas.width - _MARGIN - _PAD, f" of {captions.placed:,} out"
    number = right - canvas.length(rest, 14)
    left = number - canvas.length(f"{captions.placed:,}", 26, bold=True)
    others = [
        (count, words, colour)
        for count, words, colour in (
            (captions.sheltered, " in refuges", palette.REFUGE),
            (captions.inside, " inside", palette.INK),
        )
        if count is not None
    ]
    if others:
        shift = max(number + max(canvas.length(words, 14) for _, words, _ in others) - right, 0)
        left, number = left - shift, number - shift
    canvas.panel((left - _PAD, _MARGIN, right + _PAD, _MARGIN + 62 + 22 * len(others)))
    canvas.text(number, _MARGIN + 33, f"{captions.evacuated:,}", 26, palette.INK, "r", bold=True)
    canvas.text(number + canvas.length(rest, 14), _MARGIN + 33, rest, 14, palette.FAINT_INK, "r")
    canvas.box((left, _MARGIN + 45, right, _MARGIN + 50), palette.SKY)
    safe = captions.evacuated + (captions.sheltered or 0)
    for count, colour in ((safe, palette.REFUGE), (captions.evacuated, palette.OPEN)):
        if count:
            done = left + (right - left) * count / captions.placed
            canvas.box((left, _MARGIN + 45, done, _MARGIN + 50), colour)
    for row, (count, words, colour) in enumerate(others):
        y = _MARGIN + 73 + 22 * row
        canvas.text(number, y, f"{count:,}", 16, colour, "r", bold=True)
        canvas.text(number, y, words, 14, palette.FAINT_INK, "l")


def _colour_scale(canvas: Canvas, legend: ColourLegend) -> None:
    left, width, bottom = _MARGIN + _PAD, 210, canvas.height - _MARGIN
    canvas.panel((_MARGIN, bottom - 64, left + width + _PAD + 8, bottom))
    canvas.text(left, bottom - 44, legend.title, 13, palette.INK, "l")
    stops, bands = np.linspace(0, 1, len(legend.colours)), np.linspace(0, 1, 70)
    colours = np.transpose([np.interp(bands, stops, each) for each in np.transpose(legend.colours)])
    for k, colour in enumerate(colours.astype(int).tolist()):
        x = left + width * k / len(bands)
        canvas.box((x, bottom - 36, x + width / len(bands), bottom - 27), tuple(colour))
    for k, tick in enumerate(legend.ticks):
        x = left + width * k / (len(legend.ticks) - 1)
        canvas.text(x, bottom - 10, tick, 12, palette.FAINT_INK, "m" if k else "l")


def _keys(canvas: Canvas, legend: ColourLegend) -> None:
    keys, title = [(plain(name, 28), each) for name, each in legend.keys[:_MAX_KEYS]], legend.title
    if len(keys) < len(legend.keys):
        title += f" ({len(keys)} of {len(legend.keys):,})"
    columns = 1 if len(keys) <= 4 else 2 if len(keys) <= 16 else 3
    rows, left = math.ceil(len(keys) / columns), _MARGIN + _PAD
    width = max(12 * len(colours) + 4 + canvas.length(name, 12) for name, colours in keys) + _PAD
    top, right = canvas.height - _MARGIN - 34 - 18 * rows, left + columns * width
    canvas.panel(
        (_MARGIN, top, max(right, left + canvas.length(title, 13) + _PAD), canvas.height - _MARGIN)
    )
    canvas.text(left, top + 20, title, 13, palette.INK, "l")
    for number, (name, colours) in enumerate(keys):
        x, y = left + number // rows * width, top + 40 + number % rows * 18
        for k, colour in enumerate(colours):
            canvas.box((x + 12 * k, y - 10, x + 12 * k + 9, y - 1), colour, 2)
        canvas.text(x + 12 * len(colours) + 4, y, name, 12, palette.FAINT_INK, "l")


def _note_and_scale_bar(canvas: Canvas, captions: Captions) -> None:
    """Draw the note in the bottom right corner, and the scale bar above it."""
    right, bottom = canvas.width - _MARGIN, canvas.height - _MARGIN
    if note := plain(captions.note, 80):
        canvas.panel((right - canvas.length(note, 12) - 2 * _PAD, bottom - 26, right, bottom))
        canvas.text(right - _PAD, bottom - 9, note, 12, palette.FAINT_INK, "r")
        bottom -= 32
    if captions.metre:
        most = LONGEST_BAR * canvas.ui_scale / captions.metre
        power = 10 ** math.floor(math.log10(most))
        metres = max(each * power for each in (1, 2, 5) if each * power <= most * (1 + 1e-9))
        left = right - _PAD - metres * captions.metre / canvas.ui_scale
        canvas.panel((left - _PAD, bottom - 36, right, bottom))
        canvas.box((left, bottom - 12, right - _PAD, bottom - 10), palette.INK)
        canvas.text((left + right - _PAD) / 2, bottom - 17, f"{metres:g} m", 12, palette.INK, "m")


def _label(canvas: Canvas, label: Label) -> None:
    """Draw a label in the first free place, or not at all if none is free.

    The places are: its preferred side, one line below that, one line above, and over its point.
    """
    point = np.divide(label.pixel, canvas.ui_scale)
    own, above = (_label_box(canvas, label, side) for side in (label.side, ABOVE))
    boxes, line = [own], own[3] - own[1] + 2
    if label.may_move:
        boxes += [(own[0], own[1] + dy, own[2], own[3] + dy) for dy in (line, -line)]
    if (label.may_move or own[0] < 0 or own[2] > canvas.width) and 0 <= point[0] <= canvas.width:
        dx = max(-above[0], 0) + min(canvas.width - above[2], 0)
        boxes.append((above[0] + dx, above[1], above[2] + dx, above[3]))
    for box in filter(canvas.is_free, boxes):
        x, y = middle = np.reshape(box, (2, 2)).mean(axis=0)
        text, size = _text_and_size(label)
        canvas.line(point, middle, label.colour)
        canvas.panel(box, label.colour, 3)
        canvas.text(x, y + 0.38 * size, text, size, palette.PAPER, "m", bold=True)
        return


def _label_box(canvas: Canvas, label: Label, side: tuple[float, float]) -> Box:
    (text, size), way = _text_and_size(label), np.array(side)
    half = np.array([canvas.length(text, size, bold=True) / 2 + 6, 0.75 * size])
    middle = np.divide(label.pixel, canvas.ui_scale) + 5 * way + half * way / np.abs(way).max()
    return (*middle - half, *middle + half)


def _text_and_size(label: Label) -> tuple[str, float]:
    """A label's text and font size. Scripts such as Chinese and Thai need a larger size."""
    text = plain(label.text, 32)
    return text, 12 if len(fonts.families([text])) == 1 else 15
