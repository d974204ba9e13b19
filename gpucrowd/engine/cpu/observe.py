"""The first phase of an update: notes each person's waiting, strain and progress.

The twin of kernels/observe.cu.
"""

from numpy import float32 as f32

from gpucrowd.engine.constants import (
    PROGRESS,
    PROGRESSED,
    STANDSTILL,
    STAYING,
    STRAIN_TIME,
)
from gpucrowd.engine.cpu.approach import approach
from gpucrowd.engine.cpu.counting import count_waiting, follow_enclosure, is_waiting
from gpucrowd.engine.cpu.escalators import close_up_to_board
from gpucrowd.engine.cpu.forces import clamp, sat
from gpucrowd.engine.cpu.queues import join_queue
from gpucrowd.engine.state import World
from gpucrowd.jit import inline


@inline
def observe_slot(w: World, i: int, step: int) -> None:
    """Counts slot i in the measures and queues, and resets what the later phases set anew."""
    w.body.focus[i], w.body.veer[i], w.body.haste[i], w.body.lag[i] = i, 0, 0, 0
    if w.body.beyond[i] > 0:
        return
    person = w.body.person[i]
    w.agents.slot[person] = i
    if step <= w.crossings.alarm:
        w.crossings.alarm_floor[person] = w.body.floor[i]
    follow_enclosure(w, i, step)
    if is_waiting(w, i, step):
        w.tally.waiting_time[person] += w.tally.interval
        count_waiting(w, i)
    stays = w.schedule.has_journeys and w.activity.doing[person] == STAYING
    if stays and w.body.floor[i] < w.openings.levels:
        w.crossings.set_off_on[person] = w.body.floor[i]
    advance = w.now.vx[i] * w.now.ex[i] + w.now.vy[i] * w.now.ey[i]
    halted = sat(f32(1) - advance / STANDSTILL) if w.body.free[i] > 0 else f32(-1)
    w.body.strain[i] = clamp(w.body.strain[i] + halted * w.tally.interval / STRAIN_TIME)
    if not (w.schedule.has_journeys and approach(w, i, step)):
        join_queue(w, i, step)
    if w.terrain.escalators > 0:
        close_up_to_board(w, i, step)
    coming = (step + w.schedule.update) % w.schedule.cycle == 0
    if coming and step - w.progress.status[PROGRESSED] >= w.schedule.cycle:
        w.body.slack[i] = 0  # so that even the slowest have a fresh distance for the next check
    if step % w.schedule.cycle == 0 and w.body.way[i] >= 0:
        pace = w.regions.pace[w.ways.region[w.body.way[i]]]
        if w.body.remaining[i] < w.agents.mark[person] - PROGRESS * pace:
            w.agents.mark[person], w.progress.status[PROGRESSED] = w.body.remaining[i], step
