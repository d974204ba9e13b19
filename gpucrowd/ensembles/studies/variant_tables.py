"""Makes the tables of a study that have rows for each of the summary's `variants`."""

from collections.abc import Sequence
from dataclasses import replace

from gpucrowd.ensembles.studies import facilities
from gpucrowd.ensembles.studies.answer import Summary, has_several_levels, runs_of
from gpucrowd.results.analysis.answer import place, title_of
from gpucrowd.results.analysis.flow_tables import BUSIEST, ranks_by_load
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
from gpucrowd.results.analysis.units import FIGURES, number
from gpucrowd.scene.messages import listed

Variants = Sequence[Summary]


def interval(estimate: Summary, decimals: int = 1, sign: str = "", scale: float = 1) -> Cell:
    """Returns a cell with an estimate's value, and its confidence interval beneath."""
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
        several = has_several_levels(each)
        found = [(place(b, several), b["width"], b["runs"]) for b in each["bottlenecks"] or ()]
        without_one = runs_of(each) - sum(runs for *_, runs in found)
        if found and without_one:
            found.append(("none", None, without_one))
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
    return without_appendix(top_rows(rows, ranks_by_load(own), BUSIEST, FEW_ROWS))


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
    return without_appendix(top_rows(rows, range(len(rows), 0, -1), "with the longest mean wait"))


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


def without_appendix(cut: Table) -> Table:
    """Lets the reader unfold all rows beneath a shortened table, as a study has no appendix."""
    return replace(cut, unmerged=cut.whole, whole=None)
