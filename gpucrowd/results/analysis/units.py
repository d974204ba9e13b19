"""How figures are named and written, on a page and in a terminal."""

import math

# Each figure's title, unit and number of decimals.
FIGURES = {
    "evacuation_time": ("Evacuation time", "s", 1),
    "time_50": ("50% out", "s", 1),
    "time_95": ("95% out", "s", 1),
    "time_from_alarm": ("Evacuation time from the alarm", "s", 1),
    "time_50_from_alarm": ("50% out, from the alarm", "s", 1),
    "time_95_from_alarm": ("95% out, from the alarm", "s", 1),
    "mean_waiting_time": ("Mean wait", "s", 1),
    "waiting_time": ("Longest wait", "s", 1),
    "mean_service_wait": ("Mean wait for service", "s", 1),
    "service_wait": ("Longest wait for service", "s", 1),
    "longest_queue": ("Longest queue", "people", 0),
    "peak_density": ("Peak density", "/m²", 1),
    "congested_share": ("Congested share of the time", "%", 0),
    "congested_area": ("Significantly congested area", "m²", 1),
    "mean_separation": ("Mean separation of groups", "m", 1),
    "separation": ("Greatest separation of a group", "m", 1),
    "group_gap": ("Longest gap within a group at the exit", "s", 1),
}


def number(value: float | None, decimals: int = 0, sign: str = "") -> str:
    return "–" if value is None or not math.isfinite(value) else f"{value:{sign}z,.{decimals}f}"


def amount(value: float | None, key: str, more_decimals: int = 0) -> str:
    """Returns the figure `key` with its unit, as text."""
    _, unit, decimals = FIGURES[key]
    if value is None:
        return number(None)
    if unit == "%":
        return f"{number(100 * value, decimals + more_decimals)}%"
    if unit == "people" and value == 1:
        return "1 person"
    return f"{number(value, decimals + more_decimals)} {unit}"


def seconds_and_minutes(seconds: float) -> str:
    """Returns a time in seconds, and from 90 s on also in minutes."""
    minutes, rest = divmod(round(seconds), 60)
    return f"{seconds:,.1f} s" + f" ({minutes:,} min {rest} s)" * (seconds >= 90)


def area(square_metres: float) -> str:
    """Returns an area as text, in such a way that a small one does not read as 0."""
    return "less than 0.1 m²" if square_metres < 0.1 else amount(square_metres, "congested_area")
