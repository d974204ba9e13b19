"""`gpucrowd.report`: one run's figures, verdict and warnings, and its page."""

from typing import Any

from gpucrowd.results.analysis.caveats import caveats, why_inside
from gpucrowd.results.analysis.congestion import significant
from gpucrowd.results.analysis.metrics import measure
from gpucrowd.results.analysis.units import area
from gpucrowd.results.analysis.unused import MOST_UNUSED, unused_ways
from gpucrowd.results.analysis.verdict import judge_run
from gpucrowd.results.recording.files import PathLike, replacing
from gpucrowd.results.recording.reader import Run, open_run
from gpucrowd.results.recording.result import Result


def report(run: Result | Run | PathLike, output: PathLike | None = None) -> dict[str, Any]:
    """Returns a run's figures, warnings and verdict, and writes the page `output` if given."""
    if not isinstance(run, Result | Run):
        with open_run(run) as opened:
            return report(opened, output)
    if isinstance(run, Run):
        run.check_frames()  # the figures need no frames, but a report vouches for its run file
    result, paths = (run.result(), [run.path]) if isinstance(run, Run) else (run, [])
    figures = measure(result)
    figures |= judge_run(figures, result.setup.parameters["limits"])
    figures["unused"] = unused_ways(result)
    figures["warnings"] = _warnings(figures)
    if output is not None:
        from gpucrowd.results.analysis.run_page import run_page  # matplotlib is slow to import

        with replacing(output, [*paths, *result.setup.files.values()]) as draft:
            draft.write_bytes(run_page(result, figures, caveats(figures) + _unused(figures)))
    return figures


def _warnings(figures: dict[str, Any]) -> list[str]:
    found = []
    if figures["inside"]:
        found.append(
            f"{figures['inside']:,} of {figures['placed']:,} people were still inside at "
            f"{figures['time']:,.1f} s: {why_inside(figures)}. There is no evacuation "
            "time, and the other figures cover only the time until then."
        )
    found += caveats(figures)
    if congested := figures["congested_area"]:
        found.append(f"On {area(congested)} the density was {significant([figures])}.")
    return found + _unused(figures)


def _unused(figures: dict[str, Any]) -> list[str]:
    messages = [each["message"] for each in figures["unused"]]
    found = [f"{text[0].upper()}{text[1:]}." for text in messages[:MOST_UNUSED]]
    if len(messages) > MOST_UNUSED:
        found.append(f"`report --json` names {len(messages) - MOST_UNUSED:,} more such ways.")
    return found
