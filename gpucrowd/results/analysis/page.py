"""Fills a template from `templates/` to make one self-contained HTML file.

Every value is escaped, and the page's content security policy allows no script.
"""

from typing import Any

import jinja2

from gpucrowd.engine.constants import DENSITY_TIME, LEAST_QUEUE
from gpucrowd.engine.outcome import CONGESTED_DENSITY, WAITING_SPEED
from gpucrowd.navigation.fruin import FRUIN
from gpucrowd.results.analysis import capacities
from gpucrowd.results.analysis.congestion import SIGNIFICANT_SHARE, WORST_AREA
from gpucrowd.results.analysis.figures import FEWEST_FOR_FLOW
from gpucrowd.results.analysis.openings import PEAK_SECONDS
from gpucrowd.results.analysis.pictures import side_by_side
from gpucrowd.results.analysis.units import amount, number
from gpucrowd.version import __version__


def render(template: str, **values: Any) -> bytes:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("gpucrowd.results.analysis"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters.update(number=number, amount=amount, side_by_side=side_by_side)
    pages.globals.update(
        VERSION=__version__,
        FRUIN=FRUIN,
        HAND_METHOD=capacities,
        LEAST_QUEUE=LEAST_QUEUE,
        PEAK_SECONDS=PEAK_SECONDS,
        WORST_AREA=WORST_AREA,
        FEWEST_FOR_FLOW=FEWEST_FOR_FLOW,
        SIGNIFICANT_SHARE=SIGNIFICANT_SHARE,
        CONGESTED_DENSITY=CONGESTED_DENSITY,
        DENSITY_TIME=DENSITY_TIME,
        WAITING_SPEED=WAITING_SPEED,
    )
    return pages.get_template(template).render(values).encode("utf-8", "backslashreplace")
