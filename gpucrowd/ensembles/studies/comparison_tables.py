"""Makes the tables of a study that have a column for each of the summary's `variants`."""

from collections.abc import Callable, Iterator

from gpucrowd.ensembles.studies.answer import Summary, runs_of
from gpucrowd.ensembles.studies.variant_tables import Variants, interval, without_appendix
from gpucrowd.results.analysis.clearance import clearing_keys
from gpucrowd.results.analysis.tables import (
    FEW_ROWS,
    Amount,
    Cell,
    Heading,
    Row,
    Table,
    Value,
    percent,
    top_rows,
)
from gpucrowd.results.analysis.units import FIGURES, number

_SIDE_BY_SIDE = 5  # variants that fit across a sheet of paper


def levels(variants: Variants, sheltered: bool) -> list[Table]:
    """Returns when each level was clear. With an alarm, it counts those who were there by then."""

    def times(levels: Summary) -> Summary:
        key = clearing_keys(levels)[2 if sheltered else 1]
        return {name: each[key] for name, each in levels.items() if each[key]}

    def cell(time: Summary) -> Value:
        if time["never"]:
            return Cell("not clear", f"in {time['never']:,} of the runs", "fail")
        return Amount(time["value"], 1, number(time["centile_95"], 1))

    own = [{**each, "levels": times(each["levels"] or {})} for each in variants]
    return _by_name(own, "levels", "Level", cell, 5 * FEW_ROWS)


def merges(variants: Variants) -> list[Table]:
    by_name = [
        {**each, "merges": {f"{m['kind']} {m['name']}": m for m in each["merges"] or ()}}
        for each in variants
    ]

    def cell(merge: Summary) -> Value:
        return Amount(100 * merge["level_share"], 0, f"in {merge['runs']:,} of the runs")

    return _by_name(by_name, "merges", "The level's share (%) at", cell)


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


def _by_name(
    variants: Variants, kind: str, title: str, cell: Callable[..., Value], most: int = 2 * FEW_ROWS
) -> list[Table]:
    """Returns tables with a row for each name in `variant[kind]`, and a column for each variant.

    `cell` makes a cell from a variant's entry. Variants that do not fit go into further tables.
    """
    names, tables = dict.fromkeys(name for each in variants for name in each[kind] or ()), []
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
        tables.append(without_appendix(top_rows(rows, ranks, "with the highest figures", most)))
    return tables
