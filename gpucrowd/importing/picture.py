"""Draws a storey as it was imported, over the plan as it was drawn."""

import io
from collections.abc import Sequence

import numpy as np
import shapely
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.transforms import Bbox
from shapely import Geometry, Polygon

from gpucrowd import drawing, fonts
from gpucrowd.checking.findings import Finding
from gpucrowd.checking.picture import COLOURS, draw_label
from gpucrowd.importing.draft import Draft, Flight, Level, TraceKind
from gpucrowd.plotter import PlanPlotter, format_axes
from gpucrowd.scene import areas
from gpucrowd.scene.messages import plain

FLOOR, STAIR, NO_WAY_OUT = "#fbf3d5", "#cdbfe3", "#f6c9c4"
TRACES: dict[TraceKind, str] = {  # in the order of drawing
    "left out": "#c3c7cd",
    "stair": "#9b86c4",
    "obstacle": "#8b7d6b",
    "wall": drawing.WALL,
    "window": "#3d9be0",
    "door": "#e9a13b",
}
MOST_NAMES = 120  # of doors, or of rooms, in one picture
MOST_RINGS = 60  # findings that are ringed in one picture
DPI = 150


def draw_storey(draft: Draft, storey: Level, findings: Sequence[Finding], title: str) -> bytes:
    """A storey and its landings as a PNG file, with the findings numbered as in their list."""
    levels = [each for each in draft.levels if storey.name in (each.name, each.storey)]
    names = {each.name for each in levels}
    flights = _flights(draft, names)
    drawn = [each for each in draft.traces if each.level in names and not each.shape.is_empty]
    traces = {kind: [each.shape for each in drawn if each.kind == kind] for kind in TRACES}
    exits = [(each.name, each.shape) for each in draft.exits if each.level in names]
    doors = [(each.name, each.shape) for each in draft.doors if each.level in names]
    shown = [storey.floor, *traces["wall"], *map(_footprint, flights), *dict(exits).values()]
    if shapely.is_empty(shown).all():
        shown = [shape for shapes in traces.values() for shape in shapes] or [shapely.Point(0, 0)]
    low, high = np.reshape(shapely.total_bounds(shown), (2, 2))
    margin = 0.06 * (high - low).max() + 0.5
    low, high = low - margin, high + margin
    figure, axes = _lay_out(high - low)
    centre = (low + high) / 2
    plotter = PlanPlotter(axes, tuple(centre), order=1)

    def local(shape: Geometry) -> Geometry:
        return shapely.transform(shape, lambda xy: xy - centre)

    def paint(shapes: Sequence[Geometry], colour: str, width: float, alpha: float = 1) -> None:
        parts = areas.flatten(local(shapely.GeometryCollection(list(shapes))))
        filled = areas.polygons(parts)
        plotter.fill(shapely.MultiPolygon(filled), colour, alpha)
        plotter.stroke([*areas.lines(parts), *shapely.boundary(filled)], colour, width)

    def label(named: Sequence[tuple[str, Geometry]], colour: str, size: float) -> None:
        plotter.label([(name, local(shape)) for name, shape in named], colour, MOST_NAMES, size)

    key: dict[str, Artist] = {"floor": Patch(fc=FLOOR, ec=drawing.WALL, lw=0.5)}
    plotter.fill(local(storey.floor), FLOOR)
    here = names | {flight.name for flight in flights}
    marked = [(n, each) for n, each in enumerate(findings, 1) if each.level in here]
    if sealed := [area for _, finding in marked for area in _sealed(finding)]:
        paint(sealed, NO_WAY_OUT, 0)
        key["no way out"] = Patch(fc=NO_WAY_OUT)
    for kind, colour in TRACES.items():
        if traces[kind]:
            paint(traces[kind], colour, 0.5, 0.35 if kind in ("left out", "stair") else 1)
            key[kind] = Line2D([], [], color=colour, lw=2)
    plotter.stroke([local(each.floor).boundary for each in levels], drawing.WALL, 0.5)
    if flights:
        paint([*map(_footprint, flights), *(e.floor for e in levels if e.storey)], STAIR, 0)
        key["stair"] = Patch(fc=STAIR)
    for flight in flights:
        corners = shapely.get_coordinates(local(_footprint(flight)))
        drawing.draw_flight(plotter, corners[:2], corners[[3, 2]], not flight.is_ramp, rises=True)
        plotter.stroke(shapely.linestrings(corners[[[1, 2], [3, 0]]]), drawing.WALL, 0.5)
    if doors:
        paint([shape for _, shape in doors], drawing.DOOR, 2)
        key["door"] = Line2D([], [], color=drawing.DOOR, lw=2)
    paint([shape for _, shape in exits], drawing.EXIT, 3.5, alpha=0.25)
    if exits:
        key["exit"] = Line2D([], [], color=drawing.EXIT, lw=3.5)

    rooms = [(text, point.buffer(0.01)) for on, text, point in draft.labels if on in names]
    size = float(np.clip(150 / (high - low).max(), 5, 7))
    label(doors, drawing.DOOR, size)
    label(rooms, "#666a70", size)
    label(exits, drawing.EXIT, 8)
    for number, finding in marked[:MOST_RINGS]:
        key[finding.severity] = _ring(axes, number, finding)
    format_axes(axes)
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    heading = f"{plain(title, 80)}: {plain(storey.name, 60)}, {storey.floor.area:,.0f} m² of floor"
    axes.set_title(heading, parse_math=False)
    figure.legend(key.values(), key, loc="outside lower center", ncols=6, frameon=False, fontsize=9)
    picture = io.BytesIO()
    with fonts.lettering(figure):
        _hide_covered_labels(figure, axes)
        figure.savefig(picture, format="png", dpi=DPI)
    return picture.getvalue()


def _lay_out(extent: np.ndarray) -> tuple[Figure, Axes]:
    """The figure for a plan of this extent. It grows with the plan, so that doors can be seen."""
    inches = extent / extent.max() * np.clip(extent.max() / 5, 8, 22)
    figure = Figure(figsize=np.maximum(inches, (6, 2)) + np.array([0.8, 1.4]), layout="constrained")
    return figure, figure.subplots()


def _hide_covered_labels(figure: Figure, axes: Axes) -> None:
    """Hide each label that overlaps one that was added later."""
    figure.draw_without_rendering()
    shown: list[Bbox] = []
    for text in reversed(axes.texts):
        box = text.get_window_extent()
        if box.count_overlaps(shown):
            text.set_visible(False)
        else:
            shown.append(box)


def _flights(draft: Draft, levels: set[str]) -> list[Flight]:
    """The flights that rise from these levels, and those from below that they do not cover."""
    rising = [each for each in draft.flights if each.lower.level in levels]
    covered = shapely.union_all([shapely.make_valid(_footprint(each)) for each in rising])
    arriving = [each for each in draft.flights if each.upper.level in levels and each not in rising]
    return rising + [e for e in arriving if not covered.intersects(_footprint(e).centroid)]


def _footprint(flight: Flight) -> Polygon:
    """A flight's outline, whose first two corners are those of its lower edge."""
    lower, upper = list(flight.lower.line.coords), list(flight.upper.line.coords)
    return max(Polygon(lower + upper), Polygon(lower + upper[::-1]), key=lambda each: each.area)


def _sealed(finding: Finding) -> list[Polygon]:
    """The area with no way out that a finding outlines, if any, in the plan's coordinates."""
    if finding.kind not in ("pocket", "unreachable") or finding.mark is None:
        return []
    origin = np.array([finding.x, finding.y]) - finding.mark.point
    return areas.polygons(
        shapely.build_area(shapely.transform(finding.mark.shape, lambda xy: xy + origin))
    )


def _ring(axes: Axes, number: int, finding: Finding) -> Artist:
    colour = COLOURS[finding.severity]
    assert finding.x is not None and finding.y is not None
    small = finding.kind == "gap"  # a plan may have dozens, which must not hide it
    (ring,) = axes.plot(
        finding.x, finding.y, "o", ms=5 if small else 13, mfc="none", mec=colour, zorder=6
    )
    if not small:
        draw_label(axes, number, finding, (finding.x, finding.y))
    return ring
