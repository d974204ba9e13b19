"""The results as text."""

from collections.abc import Callable
from typing import Any

from gpucrowd.ensembles.bench.agreement import SHARE, TOLERANCE
from gpucrowd.ensembles.bench.machine import hardware
from gpucrowd.ensembles.bench.timing import Spread

Column = Callable[[dict[str, Any]], str]


def _figure(value: float) -> str:
    """To three digits, or as a whole number."""
    return f"{value:,.0f}" if abs(value) >= 99.95 else f"{value:#.3g}"


def _with_spread(figure: Spread, unit: float = 1) -> str:
    half = (figure["high"] - figure["low"]) / 2 / abs(figure["median"] or 1)
    return f"{_figure(figure['median'] / unit)} ±{half:3.0%}"


def _megabytes(size: int | None) -> str:
    return "-" if size is None else f"{size / 1e6:,.0f}"


_CASE: dict[str, Column] = {
    "People": lambda case: f"{case['people']:,}",
    "/m²": lambda case: f"{case['density']:g}",
    "On": lambda case: case["backend"],
}
_TABLES: dict[str, dict[str, Column]] = {
    "The whole engine": {
        "M agent-steps/s": lambda case: _with_spread(case["agent_steps_per_second"], 1e6),
        "Simulated s/s": lambda case: _figure(case["simulated_seconds_per_second"]["median"]),
        "ms a step": lambda case: _figure(1e3 * case["seconds_per_step"]["median"]),
        "Peak MB": lambda case: _megabytes(case["memory_bytes"]["host"]),
        "GPU MB": lambda case: _megabytes(case["memory_bytes"]["gpu"]),
    },
    "Each phase, once": {
        "Step, ms": lambda case: _with_spread(case["phase_seconds"]["step"], 1e-3),
        "Sort, ms": lambda case: _with_spread(case["phase_seconds"]["sort"], 1e-3),
        "Update, ms": lambda case: _with_spread(case["phase_seconds"]["survey"], 1e-3),
        "Grouping, s": lambda case: _with_spread(case["grouping_seconds"]),
        "Set-up, s": lambda case: _figure(sum(case["setup_seconds"].values())),
    },
    "The crowd when the timing ends": {
        "In groups": lambda case: f"{case['crowd']['in_groups']:.0%}",
        "Inside": lambda case: f"{case['crowd']['inside']:.1%}",
        "People/m²": lambda case: f"{case['crowd']['density']:.2f}",
        "m/s": lambda case: f"{case['crowd']['speed']:.2f}",
        "Steps a sort": lambda case: str(case["steps_between"]["sort"]),
        "Steps an update": lambda case: str(case["steps_between"]["survey"]),
    },
}
_JOBS: dict[str, Column] = {
    "Job": lambda job: job["job"],
    "On": lambda job: job["backend"],
    "People": lambda job: f"{job['people']:,}",
    "Runs": lambda job: f"{job['runs']:,}",
    "Workers": lambda job: str(job["workers"]),
    "Whole, s": lambda job: _figure(job["seconds"]["whole"]),
    "Set-up, s": lambda job: _figure(job["seconds"]["setup"]),
    "Steps, s": lambda job: _figure(job["seconds"]["steps"]),
    "Host, s": lambda job: _figure(job["seconds"]["host"]),
    "Evacuation, s": lambda job: (
        "unfinished" if job["unfinished"] else _figure(job["evacuation_time"])
    ),
}


def table(results: dict[str, Any]) -> str:
    cases, jobs, machine = results["cases"], results["jobs"], results["machine"]
    backends = dict.fromkeys(row["backend"] for row in cases + jobs)
    lines = [f"{name}: {hardware(machine, name)}" for name in backends]
    lines.append(f"gpucrowd {machine['versions']['gpucrowd']}")
    if cases:
        lines[-1] += f", dt = {cases[0]['dt']:g} s. "
        lines[-1] += "Medians, ± half the distance between the quartiles."
        for title, columns in _TABLES.items():
            lines += ["", title, *_rows(_CASE | columns, cases)]
    if jobs:
        lines += ["", "Whole jobs, timed once", *_rows(_JOBS, jobs)]
    return "\n".join([*lines, "", *_verdict(results["agreement"])] if cases else lines)


def _rows(columns: dict[str, Column], rows: list[dict[str, Any]]) -> list[str]:
    cells = [[name, *map(column, rows)] for name, column in columns.items()]
    aligned = [[cell.rjust(max(map(len, column))) for cell in column] for column in cells]
    return list(map("  ".join, zip(*aligned, strict=True)))


def _verdict(agreement: list[dict[str, Any]]) -> list[str]:
    if not agreement:
        return ["Only one back end ran, so none were compared."]
    within = f"of people within {100 * TOLERANCE:g} cm after 1 s"
    faults = [
        f"The back ends DISAGREE on {each['people']:,} people at {each['density']:g}/m²: "
        f"{'the same' if each['same_groups'] else 'other'} groups, "
        f"and {each['close']:.1%} {within} ({SHARE:.0%} must be)."
        for each in agreement
        if not each["agree"]
    ]
    least = min(each["close"] for each in agreement)
    return faults or [f"The back ends agree: the same groups, and at least {least:.1%} {within}."]
