"""The tables of who passed, queued at or used each opening and facility in one run."""

import math
from collections.abc import Mapping

import numpy as np

from gpucrowd.results.analysis.answer import Figures
from gpucrowd.results.analysis.tables import (
    FEW_ROWS,
    Amount,
    Cell,
    Row,
    Table,
    percent,
    table,
    top_rows,
)
from gpucrowd.results.recording.facilities import worst_first
from gpucrowd.scene.plan import Plan

KINDS = ("exit", "door", "stair", "ramp", "escalator", "lift")
BUSIEST = "with the highest use or the most waiting"


def openings(figures: Figures) -> list[Table]:
    """Returns a table for each kind of opening."""
    tables = []
    for kind in KINDS:
        own = [each for each in figures["openings"] or () if each["kind"] == kind]
        rows = [_opening(each, figures) for each in own]
        tables.append(top_rows(rows, ranks_by_load(own, figures["bottleneck"]), BUSIEST))
    return tables


def ranks_by_load(openings: list[Figures], bottleneck: Figures | None = None) -> list[float]:
    """Ranks openings for `top_rows`, each by the higher of its ranks in use and in waiting.

    So the top rows hold both the busiest openings and those where people waited most. The
    bottleneck is always among them.
    """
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
        "Last at (s)": Amount(each["last"], 1) if kind in ("exit", "door") else None,
        "Flow (/s)": Amount(flow, 2),
        "Flow per metre": Amount(flow and flow / width, 2) if width else None,
        "Peak flow (/s)": Amount(each["peak_flow"], 2),
        "Capacity (/s)": Amount(each["capacity"], 2) if each["capacity"] else None,
        "Use (%)": percent(each["use"]),
        "Longest queue": Amount(each["longest_queue"]),
        "Queue for (s)": Amount(each["queue_time"]),
    }


def passages(title: str, flows: Mapping[str, Figures] | None, plan: Plan) -> Table:
    """Returns a table of the people who passed over the whole run, also before any alarm."""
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
    return top_rows(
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
    return top_rows(rows, [each["from_level"] + each["from_stairs"] for each in found], "busiest")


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
    return top_rows(rows, range(len(rows), 0, -1), "with the longest mean wait", FEW_ROWS)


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
    tables = [table(refuges)]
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
        tables.append(top_rows(rows, [each[keys[0]] for each in own.values()], "busiest", FEW_ROWS))
    return tables
