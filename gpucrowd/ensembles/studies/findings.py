"""The tables of a study's results. All take the summary's `variants`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from gpucrowd.ensembles.studies import facilities
from gpucrowd.ensembles.studies.answer import Summary, runs_of
from gpucrowd.results.analysis.answer import place, title_of
from gpucrowd.results.analysis.findings import BUSIEST, busyness
from gpucrowd.results.analysis.tables import (
    FEW_ROWS,
    Amount,
    Cell,
    Heading,
    Row,
    Table,
    Value,
    leading,
    percent,
    table,
)
from gpucrowd.results.analysis.units import FIGURES, number
from gpucrowd.scene.messages import listed

Variants = Sequence[Summary]

_SIDE_BY_SIDE = 5  # variants that fit across a sheet of paper


def interval(estimate: Summary, decimals: int = 1, sign: str = "", scale: float = 1) -> Cell:
    value, low, high = (
        None if estimate[key] is None else number(scale * estimate[key], decimals, sign)
        for key in ("value", "low", "high")
    )
    ends = low and f"at least {low}", high and f"at most {high}"
    return Cell(
        value or "unknown", f"{low} to {high}" if low and high else ends[0] or ends[1] or ""
    )


def times(variants: Variants) -> Table:
    rows: list[Row] = []
    for each in variants:
        mean, alarm = interval(each["mean"]), each["alarm_at"]
        if each["unfinished"]:
            mean = Cell(mean.text, f"at least {each['mean_at_least']:,.1f}")
        row: Row = {
            "Variant": Cell(each["title"], "" if alarm is None else f"alarm at {alarm:,.1f} s"),
            "Finished": Amount(each["finished"]),
            "Unfinished": Cell(number(each["unfinished"]), style="fail" * bool(each["unfinished"])),
            "Mean (s)": mean,
            "95th centile (s)": interval(each["centile_95"]),
        }
        for key in "fastest", "median", "slowest":
            known = each[key] is not None
            row[f"{key.capitalize()} (s)"] = Amount(each[key], 1) if known else Cell("unfinished")
        rows.append(row)
    return table(rows)


def differences(variants: Variants) -> Table:
    return table(
        [
            {
                "Variant": each["title"],
                "Against": difference["against"],
                "Mean difference (s)": interval(difference, 1, "+"),
                "Slower in": Cell(f"{difference['slower']:,} of {runs_of(each):,}"),
                "Faster in": Cell(f"{difference['faster']:,} of {runs_of(each):,}"),
            }
            for each in variants
            if (difference := each["difference"])
        ]
    )


def limits(variants: Variants) -> Table:
    rows: list[Row] = []
    for each in variants:
        for key, limit in each["limits"].items():
            _, unit, decimals = FIGURES[key]
            scale = 100 if unit == "%" else 1
            rows.append(
                {
                    "Variant": each["title"],
                    "Figure": f"{title_of(each, key)} ({unit})",
                    "Limit": Amount(scale * limit["limit"], decimals + 1),
                    "95th centile": interval(limit, decimals + 1, "", scale),
                    "Verdict": Cell(limit["verdict"], style=limit["verdict"]),
                }
            )
    return table(rows)


def bottlenecks(variants: Variants) -> Table:
    rows: list[Row] = []
    for each in variants:
        necks = each["bottlenecks"] or []
        several = len({opening["level"] for opening in (*(each["openings"] or ()), *necks)}) > 1
        found = [(place(neck, several), neck["width"], neck["runs"]) for neck in necks]
        if necks and (calm := runs_of(each) - sum(neck["runs"] for neck in necks)):
            found.append(("none", None, calm))
        rows += [
            {
                "Variant": each["title"],
                "Bottleneck": where,
                "Width (m)": Amount(width, 2),
                "Runs": Cell(f"{runs:,} of {runs_of(each):,}"),
            }
            for where, width, runs in found
        ]
    return table(rows)


def levels(variants: Variants, key: str) -> list[Table]:
    """`key` is "cleared_at" or "safe_at"."""

    def cell(level: Summary) -> Value:
        time = level[key]
        if time["never"]:
            return Cell("not clear", f"in {time['never']:,} of the runs", "fail")
        return Amount(time["value"], 1, number(time["centile_95"], 1))

    return _by_name(variants, "levels", "Level", cell, 5 * FEW_ROWS)


def openings(variant: Summary) -> Table:
    own = variant["openings"] or []
    rows: list[Row] = [
        {
            "Opening": f"{each['kind']} {each['name']}",
            "Width (m)": Amount(each["width"], 2),
            "People": Amount(each["count"]),
            "Flow (/s)": Amount(each["flow"], 2),
            "Capacity (/s)": Amount(each["capacity"], 2),
            "Use (%)": percent(each["use"]),
            "Longest queue": Amount(each["longest_queue"]),
            "Queue for (s)": Amount(each["queue_time"]),
        }
        for each in own
    ]
    return _folded(leading(rows, busyness(own), BUSIEST, FEW_ROWS))


def merges(variants: Variants) -> list[Table]:
    by_name = [
        {**each, "merges": {f"{m['kind']} {m['name']}": m for m in each["merges"] or ()}}
        for each in variants
    ]

    def cell(merge: Summary) -> Value:
        return Amount(100 * merge["level_share"], 0, f"in {merge['runs']:,} of the runs")

    return _by_name(by_name, "merges", "The level's share (%) at", cell)


def service(variants: Variants) -> Table:
    def cell(spread: Summary, decimals: int = 1) -> Amount:
        return Amount(spread["value"], 1, number(spread["centile_95"], decimals))

    rows: list[Row] = [
        {
            "Service point": name,
            "Variant": each["title"] if len(variants) > 1 else None,
            "Served": Amount(point["count"]["value"]),
            "Mean wait (s)": cell(point["mean_wait"]),
            "Longest wait (s)": cell(point["longest_wait"]),
            "Longest queue": cell(point["longest_queue"], 0),
        }
        for name in facilities.worst_first(variants)
        for each in variants
        if (point := each["service"].get(name))
    ]
    return _folded(leading(rows, range(len(rows), 0, -1), "with the longest mean wait"))


def means(variants: Variants) -> Iterator[Table]:
    figures = [{**each, "figures": dict(_figures(each))} for each in variants]
    yield from _by_name(figures, "figures", "Figure", lambda cell: cell, 4 * FEW_ROWS)

    def passage(each: Summary) -> Value:
        flow = f"{each['flow']:.2f} /s" if each["flow"] else ""
        rare = each["runs_with_flow"] < runs_of(variants[0])
        return Amount(
            each["count"], 0, flow + f" in {each['runs_with_flow']}" * bool(flow and rare)
        )

    for kind, title in ("exit_flows", "Exit"), ("line_flows", "Measuring line"):
        yield from _by_name(variants, kind, f"{title}: people, and their flow", passage)
    for kind, title, key in (
        ("refuges", "Refuge: people", "count"),
        ("lifts", "Lift: people", "people"),
        ("lifts", "Lift: trips", "trips"),
        ("escalators", "Escalator: people", "people"),
        ("places", "Place: visits", "visits"),
    ):
        yield from _by_name(variants, kind, title, lambda e, k=key: Amount(e[k]["value"], 1))


def _figures(variant: Summary) -> Iterator[tuple[str, Value]]:
    for key, (title, unit, decimals) in FIGURES.items():
        if (mean := variant["means"][key])["value"] is not None:
            yield f"{title} ({unit})", interval(mean, decimals, "", 100 if unit == "%" else 1)
    if groups := variant["companions"]:
        ended = groups["groups"] - groups["unfinished"]
        yield (
            "Groups that stayed together (%)",
            percent(groups["together"] / ended if ended else None),
        )
        yield "People who waited for companions on the way", Amount(groups["waited"])
        yield "Their mean wait for companions (s)", Amount(groups["mean_wait"], 1)
    for scale, each in (variant["levels_of_service"] or {}).items():
        if each["shares"]:
            yield f"Time at Fruin's level F: {scale} (%)", percent(each["shares"]["F"])


def seeds(variants: Variants) -> Table:
    return table(
        [
            {
                "Variant": each["title"],
                "Seed of the 95th centile": Cell(str(each["centile_seed"])),
                "Unfinished seeds": listed([*map(str, each["unfinished_seeds"])], 100) or None,
            }
            for each in variants
        ]
    )


def _by_name(
    variants: Variants, kind: str, title: str, cell: Callable[..., Value], most: int = 2 * FEW_ROWS
) -> list[Table]:
    """A row for each name, and a column for each variant."""
    names, made = dict.fromkeys(name for each in variants for name in each[kind] or ()), []
    for first in range(0, len(variants), _SIDE_BY_SIDE):
        rows: list[Row] = [{title: name} for name in names]
        for k, each in enumerate(variants[first : first + _SIDE_BY_SIDE]):
            for name, row in zip(names, rows, strict=True):
                own = (each[kind] or {}).get(name)
                row[Heading(each["title"], k)] = Amount(None) if own is None else cell(own)
        ranks = [
            max((v.value or 0 for v in r.values() if isinstance(v, Amount)), default=0)
            for r in rows
        ]
        made.append(_folded(leading(rows, ranks, "with the highest figures", most)))
    return made


def _folded(made: Table) -> Table:
    """A study has no appendix: its whole tables open on a screen."""
    return replace(made, unmerged=made.whole, whole=None)
