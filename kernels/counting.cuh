// Counts who passes each opening, and who waits for it.
// The twin of gpucrowd/engine/cpu/counting.py.
// `steps` is a time: the number of steps that have been taken by then.

// From this level. All who cross in a step mark one time, so their order does not matter.
INLINE void count_crossing(const World& w, int person, int opening, int level, int steps) {
    const Crossings& crossings = w.crossings;
    const int stream = STREAMS * opening + (crossings.set_off_on[person] != level);
    const int rank = atomicAdd(&crossings.passed[stream], 1);
    int shift = 0;
    while (rank >> shift >= EXACT_RANKS) ++shift;
    const int at = shift * (EXACT_RANKS / 2) + (rank >> shift);
    if (rank >> shift << shift == rank && at < crossings.marks)
        crossings.mark[stream * crossings.marks + at] = steps;
    crossings.last[stream] = steps;
    if (steps >= crossings.alarm)
        atomicAdd(&crossings.origin[opening * w.openings.levels + crossings.set_off_on[person]], 1);
}

INLINE void leave_level(const World& w, int person, int level, int steps) {
    w.crossings.level_left[level] = steps, w.crossings.came_from[person] = level;
    if (level == w.people.floor[person]) w.crossings.start_left[person] = steps;
}

INLINE void count_exit(const World& w, int i, int steps) {
    const int person = w.body.person[i], level = w.body.floor[i];
    count_crossing(w, person, w.body.target[i], level, steps);
    // The same move may have taken them onto a flight.
    if (level < w.openings.levels) leave_level(w, person, level, steps);
}

// Whoever is jostled back and forth counts once, and whoever means to go back counts again.
INLINE void count_door(const World& w, int i, int s, int steps) {
    const Segments& segments = w.segments;
    const int person = w.body.person[i], way = w.body.way[i];
    const int last = w.crossings.door[person], door = segments.ref[s];
    if (last >= 0 && segments.ref[last] == door) {
        const bool meant = way >= 0 && w.ways.gate[way] == door;
        if (last == s || !meant) return;
        if (w.ways.nx[way] * segments.uy[s] < w.ways.ny[way] * segments.ux[s]) return;
    }
    w.crossings.door[person] = s;
    count_crossing(w, person, door, w.body.floor[i], steps);
}

// Of someone about to change floors. A flight or a lift counts those who leave its far end.
INLINE void count_climb(const World& w, int i, int onto, int steps) {
    const int person = w.body.person[i], floor = w.body.floor[i], levels = w.openings.levels;
    const int level = w.crossings.came_from[person];
    if (floor < levels)
        leave_level(w, person, floor, steps);
    else if (onto != level)
        count_crossing(w, person, w.gates.total + floor - levels, level, steps);
}

INLINE bool is_waiting(const World& w, int i, int step) {
    const float slow = fminf(WAITING_SPEED, 0.5f * w.body.speed[i]);
    const bool under_way = float(step) * w.model.dt >= w.body.delay[i] + w.tally.interval;
    return under_way && w.now.vx[i] * w.now.vx[i] + w.now.vy[i] * w.now.vy[i] < slow * slow;
}

// At the opening of their way. A zone's border has none, so there it is the next.
INLINE void count_waiting(const World& w, int i) {
    const int way = w.body.way[i], then = w.mind.then[w.body.person[i]];
    int opening = way >= 0 ? w.openings.of_way[way] : -1;
    if (way >= 0 && opening < 0 && then >= 0) opening = w.openings.of_way[then];
    if (opening >= 0) atomicAdd(&w.queues.waiting[opening], 1);
}

INLINE void count_passed(const World& w, int way, int step) {
    const int opening = w.openings.of_way[way];
    if (w.traffic.passed[way] > 0 && opening >= w.openings.named && step >= w.crossings.alarm)
        atomicAdd(&w.queues.passed[opening], w.traffic.passed[way]);
}

INLINE void sum_up_queue(const World& w, int opening, int step) {
    const Queues& queues = w.queues;
    const int waiting = queues.waiting[opening];
    if (waiting == 0) return;
    queues.waiting[opening] = 0;
    if (step < w.crossings.alarm) return;
    if (waiting > queues.longest[opening])
        queues.longest[opening] = waiting, queues.longest_at[opening] = step;
    queues.lasted[opening] += w.tally.interval;
    queues.waited[opening] += float(waiting) * w.tally.interval;
}
