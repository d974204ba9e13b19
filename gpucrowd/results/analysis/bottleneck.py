"""How busy an opening was, and which one held up the evacuation.

An opening's row is a dict with the keys of `openings` in docs/metrics.md.
"""

from typing import Any

from gpucrowd.engine.constants import LEAST_QUEUE
from gpucrowd.results.analysis.capacities import Opening

LEAST_QUEUE_TIME = 10.0  # s; a standing queue has lasted so long...
LEAST_QUEUE_SHARE = 0.25  # ...and for this share of the time that its opening was busy
LATE = 0.2  # of the evacuation: a bottleneck's queue ends within this of the last queue
_WELL_USED = 0.5

Row = dict[str, Any]


def busy_time(opening: Opening, row: Row, alarm: float) -> float:
    """The seconds that its people take at its best flow, and that they wait for it to open."""
    queued = row["queue_time"]
    if opening.capacity is None:
        return queued
    best = max(opening.capacity, row["peak_flow"] or row["flow"] or 0)
    busy = row["count"] / min(best, opening.limit)
    if opening.kind == "gap":  # its peak flow is too low if its rush was short
        return min(busy, queued)
    closes, opens = opening.shut
    busy += min(max(opens - max(closes, alarm), 0), queued)
    if opening.kind == "exit":  # no jam lies beyond it, so a queue shows that it passes no more
        return max(busy, min(queued, row["waiting"] / (2 * LEAST_QUEUE)))
    return busy


def find_bottleneck(queued: list[Row], lasted: float) -> Row | None:
    """The most used of the openings whose standing queues were the last to end.

    One that is held up by a jam beyond it has a queue too, but passes less than it could. A slow
    zone's use cannot show that, so any opening that is well used comes before it.
    """
    standing = [r for r in queued if r["queue_time"] >= LEAST_QUEUE_SHARE * r["use"] * lasted]
    end = max((row["queue_ended_at"] for row in standing), default=0)
    late = [row for row in standing if row["queue_ended_at"] >= end - LATE * lasted]

    def rank(row: Row) -> tuple[float, float]:
        use = min(row["use"], _WELL_USED) if row["kind"] == "zone" else row["use"]
        return use - (end - row["queue_ended_at"]) / lasted, row["waiting"]

    return max(late, key=rank, default=None)
