"""The tables of one run's results. Most take the figures that `report --json` prints."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from gpucrowd.results.analysis.answer import Figures, title_of
from gpucrowd.results.analysis.tables import (
    FEW_ROWS,
    Amount,
    Cell,
    Row,
    Table,
    leading,
    percent,
    table,
)
from gpucrowd.results.analysis.units import amount
from gpucrowd.results.recording.facilities import worst_first
from gpucrowd.scene.plan import Plan

KINDS = ("exit", "door", "stair", "ramp", "escalator", "lift")
BUSIEST = "with the highest use or the most waiting"


def limits(figures: Figures) -> Table:
    return table(
        [
            {
                "Figure": title_of(figures, key),
                "Limit": Cell(amount(each["limit"], key, 1)),
                "This run": Cell(
                    "none" if each["value"] is None else amount(each["value"], key, 1)
                ),
                "Verdict": Cell(each["verdict"], style=each["verdict"]),
            }
            for key, each in figures["limits"].items()
        ]
    )


def stuck(figures: Figures) -> Table:
    return table(
        [
            {
                "Fullest places": f"({each['x']}, {each['y']})",
                "Level": each["level"] if len(figures["levels"]) > 1 else None,
                "People": Amount(each["count"]),
                "First ids": ", ".join(map(str, each["ids"])),
            }
            for each in figures["stuck"]
        ]
    )


def levels(figures: Figures, plan: Plan) -> Table:
    """Of many levels, those on which nobody starts are in the appendix alone."""
    own = {f.name: figures["levels"][f.name] for f in plan.floors if not f.is_flight}
    if figures["openings"] is None or len(own) < 2:
        return table([])
    alarm = figures["alarm_at"] or math.inf

    def time(at: float | None, otherwise: str) -> Amount | Cell:
        if at is None:
            return Cell(otherwise)
        return Amount(at, 1, f"{at - alarm:,.1f} from the alarm" * (at > alarm))

    rows: dict[str, Row] = {}
    for name, each in own.items():
        unless = "not clear" if each["started"] else "–"
        rows[name] = {
            "Level": name,
            "People who start there": Amount(each["started"]),
            "Clear of them at (s)": time(each["cleared_at"], unless),
            "But for refuges (s)": time(each["safe_at"], unless) if figures["sheltered"] else None,
            "Last person passes at (s)": time(each["last_left_at"], "–"),
        }
    occupied = [name for name in own if own[name]["started"] or len(own) <= FEW_ROWS]
    ranks = [own[name]["safe_at"] or math.inf for name in occupied]
    made = leading([rows[name] for name in occupied], ranks, "that are clear last")
    if len(occupied) == len(rows):
        return made
    note = made.note or "These are the levels on which people start."
    return replace(made, note=note, whole=table(list(rows.values())))


def openings(figures: Figures) -> list[Table]:
    """One for each kind."""
    made = []
    for kind in KINDS:
        own = [each for each in figures["openings"] or () if each["kind"] == kind]
        rows = [_opening(each, figures) for each in own]
        made.append(leading(rows, busyness(own, figures["bottleneck"]), BUSIEST))
    return made


def busyness(openings: list[Figures], bottleneck: Figures | None = None) -> list[float]:
    """Ranks that take turns between the most used and those with the most waiting."""
    use, waiting = (
        np.argsort(np.argsort([each[key] or 0 for each in openings], kind="stable"))
        for key in ("use", "waiting")
    )
    ranks = np.maximum(use, waiting).tolist()
    return [math.inf if each == bottleneck else k for each, k in zip(openings, ranks, strict=True)]


def _opening(each: Figures, figures: Figures) -> Row:
    kind, flow, width = each["kind"], each["flow"], each["width"]
    has_level = kind in ("exit", "door") and len(figures["levels"]) > 1
    return {
        kind.capitalize(): Cell(each["name"], "bottleneck" * (each == figures["bottleneck"])),
        "Level": each["level"] if has_level else None,
        "Width (m)": Amount(width, 2) if width is not None else None,
        "People": Amount(each["count"]),
        "Last at (s)": Amount(each["last"], 1) if kind == "exit" else None,
        "Flow (/s)": Amount(flow, 2),
        "Flow per metre": Amount(flow and flow / width, 2) if width else None,
        "Peak flow (/s)": Amount(each["peak_flow"], 2),
        "Capacity (/s)": Amount(each["capacity"], 2) if each["capacity"] else None,
        "Use (%)": percent(each["use"]),
        "Longest queue": Amount(each["longest_queue"]),
        "Queue for (s)": Amount(each["queue_time"]),
    }


def passages(title: str, flows: Mapping[str, Figures] | None, plan: Plan) -> Table:
    """Over the whole run."""
    widths = {each.name: each.width for each in plan.exits} if title == "Exit" else {}
    rows: list[Row] = [
        {
            title: name,
            "People": Amount(each["count"]),
            "First at (s)": Amount(each["first"], 1),
            "Last at (s)": Amount(each["last"], 1),
            "Flow (/s)": Amount(flow := each["flow"], 2),
            "Flow per metre": Amount(flow and flow / widths[name], 2) if widths else None,
        }
        for name, each in (flows or {}).items()
    ]
    return leading(
        rows, [each["count"] for each in (flows or {}).values()], "busiest", FEW_ROWS + 4
    )


def merges(figures: Figures) -> Table:
    found = figures["merges"] or []
    rows: list[Row] = [
        {
            "Streams merge at": f"{each['kind']} {each['name']}",
            "Level": each["level"],
            "Both run (s)": Cell(f"{each['start']:,.0f} to {each['end']:,.0f}"),
            "From the level": Amount(each["from_level"]),
            "From stairs": Amount(each["from_stairs"]),
            "The level's share (%)": percent(each["level_share"]),
        }
        for each in found
    ]
    return leading(rows, [each["from_level"] + each["from_stairs"] for each in found], "busiest")


def densities(figures: Figures) -> Table:
    own = dict(
        sorted(figures["levels"].items(), key=lambda each: _congestion(each[1]), reverse=True)
    )
    rows: list[Row] = [
        {
            "Level or stair" if len(own) > 1 else "Level": name,
            "Peak density (/m²)": Amount(each["peak_density"], 1),
            "Peak at (x, y)": _point(each) if each["peak_density"] else None,
            "Longest congestion (s)": Amount(each["congested_time"], 1),
            "Significantly congested (m²)": Amount(each["congested_area"], 1),
            "Time at Fruin's F (%)": (shares := each["level_of_service"]) and percent(shares["F"]),
        }
        for name, each in own.items()
    ]
    return leading(rows, range(len(rows), 0, -1), "that were congested longest", FEW_ROWS + 4)


def _congestion(level: Figures) -> tuple[float, float]:
    return level["congested_time"], level["peak_density"]


def _point(place: Figures) -> Cell:
    return Cell(f"{place['x']:z.1f}, {place['y']:z.1f}")


def levels_of_service(scales: Mapping[str, Any] | None) -> Table:
    return table(
        [
            {"Share of the time (%)": f"{'In' if scale == 'queues' else 'On'} {scale}"}
            | {letter: percent(share) for letter, share in each["shares"].items()}
            for scale, each in (scales or {}).items()
            if each["shares"]
        ]
    )


def costs_of_company(figures: Figures) -> Table:
    done = figures["companions"] or {}
    kinds = {
        "Before setting off": ("held_back", "mean_held_back", "longest_held_back"),
        "On the way": ("waited", "mean_wait", "longest_wait"),
    }
    return table(
        [
            {
                "Waiting for companions": title,
                "People": Amount(done[count]),
                "Their mean (s)": Amount(done[mean], 1),
                "Longest (s)": Amount(done[most], 1),
            }
            for title, (count, mean, most) in kinds.items()
            if done.get(count) is not None
        ]
    )


def service(figures: Figures) -> Table:
    rows: list[Row] = [
        {
            "Service point": name,
            "Served": Amount((each := figures["service"][name])["count"]),
            "Mean wait (s)": Amount(each["mean_wait"], 1),
            "Longest wait (s)": Amount(each["longest_wait"], 1),
            "Longest queue": Amount(each["longest_queue"]),
            "Longest at (s)": Amount(each["longest_queue_at"], 1),
        }
        for name in worst_first(figures["service"])
    ]
    return leading(rows, range(len(rows), 0, -1), "with the longest mean wait", FEW_ROWS)


def facilities(figures: Figures) -> list[Table]:
    refuges: list[Row] = [
        {
            "Refuge": name,
            "People": Amount(each["count"]),
            "Room for": Cell("no limit") if each["capacity"] is None else Amount(each["capacity"]),
            "Last arrival (s)": Amount(each["last_arrival"], 1),
        }
        for name, each in figures["refuges"].items()
    ]
    made = [table(refuges)]
    for kind, keys in (
        ("lift", ["people", "trips"]),
        ("escalator", ["people"]),
        ("place", ["visits"]),
    ):
        own = figures[f"{kind}s"]
        rows: list[Row] = [
            dict(
                [
                    (kind.capitalize(), name),
                    *((key.capitalize(), Amount(each[key])) for key in keys),
                ]
            )
            for name, each in own.items()
        ]
        made.append(leading(rows, [each[keys[0]] for each in own.values()], "busiest", FEW_ROWS))
    return made
