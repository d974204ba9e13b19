"""The one style of all charts and maps, and how they get into a page.

A picture is embedded as SVG in a data URL, where no script can run. It is drawn narrow enough for
its text to be read on a phone. Its key, or legend, is set beneath it as HTML.
"""

import base64
import contextlib
import io
import itertools
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator

from gpucrowd import fonts
from gpucrowd.scene.messages import plain

# The palette of Okabe and Ito, whose colours the colour-blind can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#444444")
LIMIT = "#b3261e"
WIDTH, TEXT = 300, 8.5  # points. On a screen 390 px wide the text is then 10 px high

_STYLE = {
    "axes.axisbelow": True,
    "axes.edgecolor": "#999999",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
    "font.size": TEXT,
    "grid.color": "#e8e8e8",
    "svg.fonttype": "none",  # the browser sets the text: it has fonts for more scripts
    "svg.hashsalt": "gpucrowd",
    "text.parse_math": False,
}
# A wide picture is enlarged on a wide screen. This rule keeps its text from growing with it.
_SMALLER_TEXT = b"@media (min-width: 480px) { text { font-size: 5.8px !important } }</style>"


class Key(NamedTuple):
    """One entry of a picture's key."""

    label: str
    colour: str = ""  # with no colour, the label is a heading within the key
    shape: str = "area"  # or a line's style, "dot", "ring" or "cross"


@dataclass
class Picture:
    caption: str
    axes: Axes
    wide: bool
    key: list[Key] = field(default_factory=list)
    url: str = ""


@contextlib.contextmanager
def styled_figure(width: float, height: float) -> Iterator[Figure]:
    """Yields an empty figure of this size in points. Draw and save it within the block."""
    with matplotlib.style.context(_STYLE, after_reset=True), fonts.quietly():
        yield Figure((width / 72, height / 72), layout="constrained")


def png_of(figure: Figure) -> bytes:
    """Returns a `styled_figure` as a PNG, for a picture that is a file of its own."""
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=130)
    return file.getvalue()


@contextlib.contextmanager
def picture(caption: str, height: float = 180, wide: bool = False) -> Iterator[Picture]:
    """Yields a picture for a page, of this height in points. Draw on its `axes` in the block.

    The picture gets its `url` when the block ends.
    """
    with styled_figure(WIDTH, height) as figure:
        chart = Picture(caption, figure.add_subplot(), wide)
        yield chart
        file, no_metadata = io.BytesIO(), dict.fromkeys(["Creator", "Date", "Type"])
        figure.savefig(file, format="svg", dpi=320 if wide else 250, metadata=no_metadata)
    svg = file.getvalue().replace(b"</style>", _SMALLER_TEXT, 1) if wide else file.getvalue()
    chart.url = f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"


def side_by_side(pictures: Iterable[Picture]) -> list[list[Picture]]:
    """Arranges pictures in rows of two, or of one wide picture. Printing never splits a row."""
    rows: list[list[Picture]] = []
    for each in pictures:
        if rows and len(rows[-1]) == 1 and not (each.wide or rows[-1][0].wide):
            rows[-1].append(each)
        else:
            rows.append([each])
    return rows


def text_width(text: str) -> float:
    """Returns an upper estimate of the text's width in points.

    It measures DejaVu Sans, which is wider than the fonts that browsers take. An East Asian letter
    counts as a square, since the reader may have a font that this machine lacks.
    """
    narrow = "".join(c for c in text if unicodedata.east_asian_width(c) not in "WF")
    font = FontProperties(family=fonts.families([narrow]), size=TEXT)
    width = text_to_path.get_text_width_height_descent(narrow, font, False)[0]
    return width + 1.05 * TEXT * (len(text) - len(narrow))


def shortened(name: str, width: float) -> str:
    """Returns the name, cut to fit `width` points.

    The middle is left out, as similar names often differ only at their ends.
    """
    text = whole = plain(name)
    kept = min(len(whole) // 2, int(width / 5))
    while kept and text_width(text) > width:
        text, kept = f"{whole[:kept]}…{whole[-kept:]}", kept - 1
    return text


def strokes() -> Iterator[dict[str, Any]]:
    """Yields a colour and a line style for each series."""
    pairs = itertools.cycle(itertools.product(("solid", "dashed", "dotted"), COLOURS))
    return ({"color": colour, "linestyle": style} for style, colour in pairs)


def keys_of(names: Iterable[str]) -> list[Key]:
    """Returns the key for series that were drawn with `strokes()`, in this order."""
    return [Key(name, *stroke.values()) for name, stroke in zip(names, strokes(), strict=False)]


def label_axes(axes: Axes, x: str, y: str) -> None:
    axes.set(xlabel=x, ylabel=y)
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.grid()


def name_rows(axes: Axes, names: list[str], x: str) -> None:
    """Labels the axes of a chart that has a row for each name, from the top down."""
    label_axes(axes, x, "")
    axes.set_yticks(range(len(names)), [shortened(name, 0.5 * WIDTH) for name in names])
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.grid(False, axis="y")
    axes.tick_params(left=False)


def rows_height(rows: int) -> float:
    """Returns the height in points of a chart with so many rows."""
    return 40 + rows * (11.5 if rows > 8 else 18)


def mark_limit(chart: Picture, limit: float | None) -> None:
    """Draws the limit as a vertical line, unless it is so far off as to squeeze the data."""
    left, right = chart.axes.get_xlim()
    if limit is not None and left - (right - left) <= limit <= right + (right - left):
        _upright(chart, limit, Key("Limit", LIMIT, "dashed"))


def mark_alarm(chart: Picture, alarm_at: float | None, until: float) -> None:
    if alarm_at is not None and alarm_at <= until:
        _upright(chart, alarm_at, Key("Alarm", COLOURS[-1], "dashed"))


def _upright(chart: Picture, x: float, key: Key) -> None:
    chart.axes.axvline(x, color=key.colour, linewidth=1, linestyle=key.shape)
    chart.key.append(key)
