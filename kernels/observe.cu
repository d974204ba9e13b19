// The first phase of an update: notes each person's waiting, strain and progress.
// The twin of gpucrowd/engine/cpu/observe.py.

// Counts slot i in the measures and queues, and resets what the later phases set anew.
INLINE void observe_slot(const World& w, int i, int step) {
    w.body.focus[i] = i, w.body.veer[i] = w.body.haste[i] = w.body.lag[i] = 0;
    if (w.body.beyond[i] > 0) return;
    const int person = w.body.person[i];
    w.agents.slot[person] = i;
    if (step <= w.crossings.alarm) w.crossings.alarm_floor[person] = w.body.floor[i];
    follow_enclosure(w, i, step);
    if (is_waiting(w, i, step))
        w.tally.waiting_time[person] += w.tally.interval, count_waiting(w, i);
    const bool stays = w.schedule.has_journeys && w.activity.doing[person] == STAYING;
    if (stays && w.body.floor[i] < w.openings.levels)
        w.crossings.set_off_on[person] = w.body.floor[i];
    const float advance = w.now.vx[i] * w.now.ex[i] + w.now.vy[i] * w.now.ey[i];
    const float halted = w.body.free[i] > 0 ? sat(1 - advance / STANDSTILL) : -1;
    w.body.strain[i] = clamp(w.body.strain[i] + halted * w.tally.interval / STRAIN_TIME);
    if (!(w.schedule.has_journeys && approach(w, i, step))) join_queue(w, i, step);
    if (w.terrain.escalators > 0) close_up_to_board(w, i, step);
    const bool coming = (step + w.schedule.update) % w.schedule.cycle == 0;
    if (coming && step - w.progress.status[PROGRESSED] >= w.schedule.cycle)
        w.body.slack[i] = 0;  // so that even the slowest have a fresh distance for the next check
    if (step % w.schedule.cycle == 0 && w.body.way[i] >= 0) {
        const float pace = w.regions.pace[w.ways.region[w.body.way[i]]];
        if (w.body.remaining[i] < w.agents.mark[person] - PROGRESS * pace)
            w.agents.mark[person] = w.body.remaining[i], w.progress.status[PROGRESSED] = step;
    }
}
