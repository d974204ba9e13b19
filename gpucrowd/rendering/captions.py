"""What is written over the picture: the clock, the count, the legend and the names of places."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from gpucrowd import fonts
from gpucrowd.rendering import palette
from gpucrowd.rendering.colouring import Legend
from gpucrowd.rendering.framing import Box, Room
from gpucrowd.rendering.palette import Rgb
from gpucrowd.rendering.pen import Pen
from gpucrowd.scene.messages import plain

_MARGIN = 16  # like every length here, in pixels of a picture of 1280 × 720
_PAD = 12
_CLEAR = 6  # between the building and a panel
_MOST_KEYS = 30
LONGEST_BAR = 160
ABOVE = (0.0, -1.0)


class Label(NamedTuple):
    text: str
    pixel: tuple[float, float]  # the point that it names
    colour: Rgb
    side: tuple[float, float] = ABOVE  # the way from there to the label, of length 1
    may_move: bool = False  # a storey's name may not, as it would seem to be another's


class Captions(NamedTuple):
    title: str
    time: float
    evacuated: int
    placed: int
    legend: Legend
    labels: Sequence[Label]
    note: str
    metre: float | None  # its length in pixels, where that is the same everywhere
    inside: int | None = None  # without those in refuges. None, here and below, is not written
    sheltered: int | None = None
    since_alarm: float | None = None


def draw(picture: Image.Image, captions: Captions) -> None:
    """Write on an RGB picture, or on a clear RGBA one that is to be laid over it."""
    pen = Pen(picture.size, picture)
    _panels(pen, captions)
    for label in captions.labels:
        _label(pen, label)


def room(size: tuple[int, int], widest: Sequence[Captions], footer: float = 0) -> Room:
    """What all these captions leave of a picture. `footer` pixels at its bottom are taken too."""
    pen = Pen(size)
    for each in widest:
        _panels(pen, each)
    grown = (np.add(pen.taken, _CLEAR * np.array([-1, -1, 1, 1])) * pen.unit).tolist()
    edge = _MARGIN * pen.unit
    inside = (edge, edge, size[0] - edge, size[1] - max(edge, min(footer, size[1] / 4)))
    return Room(size, inside, tuple(dict.fromkeys(map(tuple, grown))))


def label_corners(label: Label, size: tuple[int, int]) -> np.ndarray:
    """The pixels (4, 2) of a label on its own side."""
    pen = Pen(size)
    box = np.multiply(_label_box(pen, label, label.side), pen.unit)
    return box[[[0, 1], [2, 1], [2, 3], [0, 3]]]


def label_room(text: str, size: tuple[int, int]) -> float:
    """The pixels that a label needs between two things."""
    corners = label_corners(Label(text, (0, 0), palette.INK, (1, 0)), size)
    return float(corners[0, 0] + corners[1, 0])


def clock(time: float) -> str:
    minutes, tenths = divmod(round(10 * time), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


def _panels(pen: Pen, captions: Captions) -> None:
    _clock(pen, captions)
    _count(pen, captions)
    (_keys if captions.legend.keys else _scale)(pen, captions.legend)
    _corner(pen, captions)


def _clock(pen: Pen, captions: Captions) -> None:
    title, time, left = plain(captions.title, 44), clock(captions.time), _MARGIN + _PAD
    width = max(pen.length(title, 14), pen.length(time, 26, bold=True))
    pen.panel((_MARGIN, _MARGIN, left + width + _PAD, _MARGIN + 62))
    pen.text(left, _MARGIN + 22, title, 14, palette.FAINT_INK, "l")
    pen.text(left, _MARGIN + 51, time, 26, palette.INK, "l", bold=True)
    if captions.since_alarm is not None:
        alarm, top = f"Alarm + {clock(captions.since_alarm)}", _MARGIN + 68
        right = left + pen.length(alarm, 16, bold=True) + _PAD
        pen.panel((_MARGIN, top, right, top + 30), palette.SHUT)
        pen.text(left, top + 21, alarm, 16, palette.PAPER, "l", bold=True)


def _count(pen: Pen, captions: Captions) -> None:
    right, rest = pen.width - _MARGIN - _PAD, f" of {captions.placed:,} out"
    number = right - pen.length(rest, 14)
    left = number - pen.length(f"{captions.placed:,}", 26, bold=True)
    others = [
        (count, words, colour)
        for count, words, colour in (
            (captions.sheltered, " in refuges", palette.REFUGE),
            (captions.inside, " inside", palette.INK),
        )
        if count is not None
    ]
    if others:
        shift = max(number + max(pen.length(words, 14) for _, words, _ in others) - right, 0)
        left, number = left - shift, number - shift
    pen.panel((left - _PAD, _MARGIN, right + _PAD, _MARGIN + 62 + 22 * len(others)))
    pen.text(number, _MARGIN + 33, f"{captions.evacuated:,}", 26, palette.INK, "r", bold=True)
    pen.text(number + pen.length(rest, 14), _MARGIN + 33, rest, 14, palette.FAINT_INK, "r")
    pen.box((left, _MARGIN + 45, right, _MARGIN + 50), palette.SKY)
    safe = captions.evacuated + (captions.sheltered or 0)
    for count, colour in ((safe, palette.REFUGE), (captions.evacuated, palette.OPEN)):
        if count:
            done = left + (right - left) * count / captions.placed
            pen.box((left, _MARGIN + 45, done, _MARGIN + 50), colour)
    for row, (count, words, colour) in enumerate(others):
        y = _MARGIN + 73 + 22 * row
        pen.text(number, y, f"{count:,}", 16, colour, "r", bold=True)
        pen.text(number, y, words, 14, palette.FAINT_INK, "l")


def _scale(pen: Pen, legend: Legend) -> None:
    left, width, bottom = _MARGIN + _PAD, 210, pen.height - _MARGIN
    pen.panel((_MARGIN, bottom - 64, left + width + _PAD + 8, bottom))
    pen.text(left, bottom - 44, legend.title, 13, palette.INK, "l")
    stops, bands = np.linspace(0, 1, len(legend.colours)), np.linspace(0, 1, 70)
    colours = np.transpose([np.interp(bands, stops, each) for each in np.transpose(legend.colours)])
    for k, colour in enumerate(colours.astype(int).tolist()):
        x = left + width * k / len(bands)
        pen.box((x, bottom - 36, x + width / len(bands), bottom - 27), tuple(colour))
    for k, tick in enumerate(legend.ticks):
        x = left + width * k / (len(legend.ticks) - 1)
        pen.text(x, bottom - 10, tick, 12, palette.FAINT_INK, "m" if k else "l")


def _keys(pen: Pen, legend: Legend) -> None:
    keys, title = [(plain(name, 28), each) for name, each in legend.keys[:_MOST_KEYS]], legend.title
    if len(keys) < len(legend.keys):
        title += f" ({len(keys)} of {len(legend.keys):,})"
    columns = 1 if len(keys) <= 4 else 2 if len(keys) <= 16 else 3
    rows, left = math.ceil(len(keys) / columns), _MARGIN + _PAD
    width = max(12 * len(colours) + 4 + pen.length(name, 12) for name, colours in keys) + _PAD
    top, right = pen.height - _MARGIN - 34 - 18 * rows, left + columns * width
    pen.panel((_MARGIN, top, max(right, left + pen.length(title, 13) + _PAD), pen.height - _MARGIN))
    pen.text(left, top + 20, title, 13, palette.INK, "l")
    for number, (name, colours) in enumerate(keys):
        x, y = left + number // rows * width, top + 40 + number % rows * 18
        for k, colour in enumerate(colours):
            pen.box((x + 12 * k, y - 10, x + 12 * k + 9, y - 1), colour, 2)
        pen.text(x + 12 * len(colours) + 4, y, name, 12, palette.FAINT_INK, "l")


def _corner(pen: Pen, captions: Captions) -> None:
    """The note, and above it a scale bar."""
    right, bottom = pen.width - _MARGIN, pen.height - _MARGIN
    if note := plain(captions.note, 80):
        pen.panel((right - pen.length(note, 12) - 2 * _PAD, bottom - 26, right, bottom))
        pen.text(right - _PAD, bottom - 9, note, 12, palette.FAINT_INK, "r")
        bottom -= 32
    if captions.metre:
        most = LONGEST_BAR * pen.unit / captions.metre
        power = 10 ** math.floor(math.log10(most))
        metres = max(each * power for each in (1, 2, 5) if each * power <= most * (1 + 1e-9))
        left = right - _PAD - metres * captions.metre / pen.unit
        pen.panel((left - _PAD, bottom - 36, right, bottom))
        pen.box((left, bottom - 12, right - _PAD, bottom - 10), palette.INK)
        pen.text((left + right - _PAD) / 2, bottom - 17, f"{metres:g} m", 12, palette.INK, "m")


def _label(pen: Pen, label: Label) -> None:
    """On its own side, or a line up or down, or above its point. If all are taken, nowhere."""
    point = np.divide(label.pixel, pen.unit)
    own, above = (_label_box(pen, label, side) for side in (label.side, ABOVE))
    boxes, line = [own], own[3] - own[1] + 2
    if label.may_move:
        boxes += [(own[0], own[1] + dy, own[2], own[3] + dy) for dy in (line, -line)]
    if (label.may_move or own[0] < 0 or own[2] > pen.width) and 0 <= point[0] <= pen.width:
        dx = max(-above[0], 0) + min(pen.width - above[2], 0)
        boxes.append((above[0] + dx, above[1], above[2] + dx, above[3]))
    for box in filter(pen.is_free, boxes):
        x, y = middle = np.reshape(box, (2, 2)).mean(axis=0)
        text, size = _lettered(label)
        pen.line(point, middle, label.colour)
        pen.panel(box, label.colour, 3)
        pen.text(x, y + 0.38 * size, text, size, palette.PAPER, "m", bold=True)
        return


def _label_box(pen: Pen, label: Label, side: tuple[float, float]) -> Box:
    (text, size), way = _lettered(label), np.array(side)
    half = np.array([pen.length(text, size, bold=True) / 2 + 6, 0.75 * size])
    middle = np.divide(label.pixel, pen.unit) + 5 * way + half * way / np.abs(way).max()
    return (*middle - half, *middle + half)


def _lettered(label: Label) -> tuple[str, float]:
    """Its text and their size. Scripts such as Chinese and Thai need more pixels than Latin."""
    text = plain(label.text, 32)
    return text, 12 if len(fonts.families([text])) == 1 else 15
