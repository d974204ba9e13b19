"""Works out how busy an opening was, and which one held up the evacuation.

An opening's *use* is its busy time as a share of the evacuation. docs/metrics.md gives the rules.
"""

from typing import Any

from gpucrowd.engine.constants import LEAST_QUEUE
from gpucrowd.results.analysis.capacities import Opening

# A *standing queue* lasts at least LEAST_QUEUE_TIME, and at least LEAST_QUEUE_SHARE of the time for
# which its opening is busy.
LEAST_QUEUE_TIME = 10.0  # s
LEAST_QUEUE_SHARE = 0.25
# A bottleneck's queue ends at most this share of the evacuation time before the last queue does.
LATE = 0.2
_WELL_USED = 0.5  # the cap on a slow zone's use

OpeningRow = dict[str, Any]  # with the keys of `openings` in docs/metrics.md


def busy_time(opening: Opening, row: OpeningRow, alarm: float) -> float:
    """Returns the seconds for which the opening was busy.

    That is the time that its people need at its best flow, plus the time in which they waited for
    it to open. A lift or a slow zone has no capacity, and is busy while anybody waits there.
    """
    queued = row["queue_time"]
    if opening.capacity is None:
        return queued
    best = max(opening.capacity, row["peak_flow"] or row["flow"] or 0)
    busy = row["count"] / min(best, opening.limit)
    if opening.kind == "gap":  # after a short rush its peak flow is too low, and `busy` too long
        return min(busy, queued)
    closes, opens = opening.shut
    busy += min(max(opens - max(closes, alarm), 0), queued)
    if opening.kind == "exit":
        # No jam lies beyond an exit, so a queue there shows that it can pass no more. If the
        # queue's mean length is below 2 × LEAST_QUEUE people, its time counts only in proportion.
        return max(busy, min(queued, row["waiting"] / (2 * LEAST_QUEUE)))
    return busy


def find_bottleneck(queued: list[OpeningRow], duration: float) -> OpeningRow | None:
    """Returns the most used of the openings whose standing queues were the last to end.

    An opening that is held up by a jam beyond it has a queue too, but it passes fewer people than
    it could, so its use is lower. A slow zone has no capacity by which to tell that, so its use is
    capped, and any well-used opening ranks above it. `duration` is that of the evacuation.
    """
    standing = [r for r in queued if r["queue_time"] >= LEAST_QUEUE_SHARE * r["use"] * duration]
    end = max((row["queue_ended_at"] for row in standing), default=0)
    late = [row for row in standing if row["queue_ended_at"] >= end - LATE * duration]

    def rank(row: OpeningRow) -> tuple[float, float]:
        use = min(row["use"], _WELL_USED) if row["kind"] == "zone" else row["use"]
        return use - (end - row["queue_ended_at"]) / duration, row["waiting"]

    return max(late, key=rank, default=None)
