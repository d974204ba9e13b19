"""Makes the tables of one run's limits, levels, densities and groups, from its figures."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from gpucrowd.results.analysis.answer import Figures, title_of
from gpucrowd.results.analysis.clearance import FROM_ALARM, clearing_keys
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
from gpucrowd.results.analysis.units import amount
from gpucrowd.scene.plan import Plan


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
    """Returns the table of when each level was clear.

    With many levels, those that have no people of their own are listed only in the appendix.
    """
    own = {f.name: figures["levels"][f.name] for f in plan.floors if not f.is_flight}
    if figures["openings"] is None or len(own) < 2:
        return table([])
    people, cleared, safe = keys = clearing_keys(figures["levels"])
    alarm = figures["alarm_at"] if keys == FROM_ALARM else 0
    who, when = ("there at the alarm", ", from the alarm") if alarm else ("who start there", " at")

    def time(at: float | None, otherwise: str) -> Amount | Cell:
        return Cell(otherwise) if at is None else Amount(at, 1)

    rows: dict[str, Row] = {}
    for name, each in own.items():
        unless, last = "not clear" if each[people] else "–", each["last_left_at"]
        rows[name] = {
            "Level": name,
            f"People {who}": Amount(each[people]),
            f"Clear of them{when} (s)": time(each[cleared], unless),
            "But for refuges (s)": time(each[safe], unless) if figures["sheltered"] else None,
            f"Last person passes{when} (s)": time(
                last - alarm if (last or 0) > alarm else None, "–"
            ),
        }
    occupied = [name for name in own if own[name][people] or len(own) <= FEW_ROWS]
    ranks = [own[name][safe] or math.inf for name in occupied]
    made = top_rows([rows[name] for name in occupied], ranks, "that are clear last")
    if len(occupied) == len(rows):
        return made
    note = made.note or "These are the levels that have people of their own."
    return replace(made, note=note, whole=table(list(rows.values())))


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
    return top_rows(rows, range(len(rows), 0, -1), "that were congested longest", FEW_ROWS + 4)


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


def waiting_for_companions(figures: Figures) -> Table:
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
