"""Speed against density, in a wide corridor and in single file.

No boundary is periodic. Each corridor is so long that the thinning of the crowd, which spreads from
both of its ends, does not reach the measured stretch in time.
"""

import math
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray
from shapely import box

from gpucrowd.ensembles.validation.context import Context, Crowds, TomlTable, crowd_at, level_plan
from gpucrowd.ensembles.validation.findings import (
    Findings,
    Plot,
    Row,
    Series,
    accepted,
    mean_row,
    simulated,
)
from gpucrowd.ensembles.validation.measures import speed_and_density
from gpucrowd.errors import InputError

# The accepted speeds in m/s, by people/m². The band spans Weidmann's curve and Jülich's corridors.
SPEED_BAND = {
    0.5: (1.15, 1.50),
    1.0: (0.90, 1.30),
    2.0: (0.45, 0.85),
    3.0: (0.20, 0.45),
    4.0: (0.08, 0.30),
    5.0: (0.00, 0.20),
}
# The speed in m/s, by people/m², in Jülich's corridors: doi:10.34735/ped.2009.14
JUELICH = {0.5: 1.32, 1.15: 1.15, 1.63: 0.97, 2.09: 0.62, 2.41: 0.41, 3.01: 0.30}
# The 10th and 90th centiles of speed in m/s, by people/m. These are five points of RiMEA e.V.'s
# reference for test 16.
SINGLE_FILE_BAND = {
    0.5: (0.708, 1.389),
    0.9: (0.448, 1.101),
    1.3: (0.187, 0.608),
    1.7: (0.071, 0.382),
    2.1: (0.035, 0.270),
}

FITTED_WIDE = (3.0,)  # the density at which a wide corridor is nearest to the band's edge

SETTLING = 10.0  # s before measuring
WAVE_SPEED = 1.0  # m/s, upstream from the open end: twice that of Weidmann's curve
MARGIN = 8.0  # m
SAMPLE = 200  # people in the measured stretch, at least


def density(context: Context) -> Findings:
    """Speed against density

    One-way flow in a corridor 5 m wide. The speed is the mean in a stretch of at least 20 m and 200
    people, over 20 s after the first 10. The band spans Weidmann's curve and Jülich's corridors
    (doi:10.34735/ped.2009.14).
    """
    return _diagram(context, list(SPEED_BAND), width=5, duration=20, fitted=SPEED_BAND)


def rimea4(context: Context, densities: Collection[float] = (*SPEED_BAND, 6.0)) -> Findings:
    """RiMEA 4: the fundamental diagram

    A corridor 10 m wide at 0.5 to 6 /m². The speed is the mean in a stretch of at least 20 m and
    200 people, over 60 s after the first 10. The corridor is shortened from 1,000 m to between 120
    and 250 m, from where its ends do not reach that stretch in time. RiMEA asks for a report; we
    hold it to our band.
    """
    return _diagram(context.fewer_seeds(5), list(densities), 10, duration=60, fitted=FITTED_WIDE)


def rimea16(context: Context) -> Findings:
    """RiMEA 16: single file

    People start evenly spaced in a corridor 0.5 m wide, which keeps them in file. The speed is the
    mean in a stretch with 200 people, over 20 s after the first 10. The band is RiMEA's, from the
    10th to the 90th centile of measured speeds.
    """
    rows, drift, width = [], [], 0.5
    for per_metre, (low, high) in SINGLE_FILE_BAND.items():
        stretch = SAMPLE / per_metre
        plan, begin, end = _corridor(width, stretch, SETTLING + 20, high)
        x = np.arange(begin + 0.5, end - 0.5, 1 / per_metre)

        def crowds(random: np.random.Generator, x: NDArray = x) -> list[TomlTable]:
            along, across = random.uniform(-0.03, 0.03, (2, len(x)))
            return [crowd_at(x + along, width / 2 + across)]

        speeds, found = _streams(context, plan, crowds, stretch, 20)
        what = f"speed at {per_metre:g} /m"
        rows.append(mean_row(what, speeds, "m/s", low=low, high=high, fitted=True))
        drift.append(found.mean() / per_metre - 1)
    densities = list(SINGLE_FILE_BAND)
    band = accepted("10th to 90th centile", densities, rows)
    plot = Plot("Density, people/m", "Speed, m/s", [simulated("simulated", densities, rows)], band)
    return Findings([*rows, _drift_row(drift)], plot)


def _diagram(
    context: Context,
    densities: list[float],
    width: float,
    duration: float,
    fitted: Collection[float],
) -> Findings:
    """Measures the fundamental diagram: the speed at each density, in a corridor of this width."""
    rows, drift, notes = [], [], []
    for each in densities:
        low, high = SPEED_BAND.get(each, (-math.inf, math.inf))
        fastest = SPEED_BAND[min(each, max(SPEED_BAND))][1]
        stretch = max(20, SAMPLE / each / width)
        plan, _, _ = _corridor(width, stretch, SETTLING + duration, fastest)
        try:
            speeds, found = _streams(context, plan, [{"density": each}], stretch, duration)
            drift.append(found.mean() / width / each - 1)
        except InputError as error:  # the model's bodies are too large for this density
            speeds = np.array([math.nan])
            notes.append(str(error))
        expected: dict[str, Any] = {"low": low, "high": high, "fitted": each in fitted}
        rows.append(mean_row(f"speed at {each:g} /m²", speeds, "m/s", **expected))

    smooth = np.linspace(0.3, 5.4, 100)
    series = [
        Series("Weidmann", smooth, 1.34 * (1 - np.exp(-1.913 * (1 / smooth - 1 / 5.4))), "guide"),
        Series("Jülich", list(JUELICH), list(JUELICH.values()), "experiment"),
        simulated("simulated", densities, rows),
    ]
    band = accepted("band", densities[: len(SPEED_BAND)], rows[: len(SPEED_BAND)])
    plot = Plot("Density, people/m²", "Speed, m/s", series, band)
    return Findings([*rows, _drift_row(drift)], plot, notes)


def _corridor(
    width: float, stretch: float, time: float, fastest: float
) -> tuple[TomlTable, float, float]:
    """Returns a corridor round the stretch that begins at x = 0, and the x of its two ends."""
    begin = -round(MARGIN + 1.15 * fastest * time)
    end = round(stretch + MARGIN + WAVE_SPEED * time)
    return level_plan(box(begin, 0, end, width), {"end": [(end, 0), (end, width)]}), begin, end


def _streams(
    context: Context, plan: TomlTable, crowds: Crowds, stretch: float, duration: float
) -> NDArray[np.float64]:
    """Returns each seed's speed and people per metre in the stretch, in shape (2, seeds)."""
    tracks = context.tracks(plan, crowds, every=1, start=SETTLING, end=SETTLING + duration)
    return np.array([speed_and_density(track, 0, stretch) for track, _ in tracks]).T


def _drift_row(drift: list[float]) -> Row:
    """Checks that the stretch kept its nominal density, without which its speed means nothing."""
    worst = 100 * max(np.abs(drift), default=math.nan)
    return Row("greatest error of the density in the stretch", worst, "%", high=15)
