// Counts who passes each opening, and who waits for it.
//
// `steps` is a time: the number of steps that have been taken by then. navigation/openings.py
// defines the openings and gaps, and navigation/enclosures.py the enclosures and sole gaps.
// The twin of gpucrowd/engine/cpu/counting.py.

// Counts someone who passes a named opening from this level. All who cross in one step record the
// same time, so the order of the threads does not matter.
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

INLINE void leave_floor(const World& w, int person, int floor, int steps) {
    const Crossings& crossings = w.crossings;
    crossings.level_left[floor] = steps;
    if (floor < w.openings.levels) crossings.came_from[person] = floor;
    if (floor == w.people.floor[person]) crossings.start_left[person] = steps;
    if (floor == crossings.alarm_floor[person]) crossings.alarm_left[person] = steps;
}

// The enclosure that comes after `own` on the way to `other`.
INLINE int toward(const World& w, int own, int other) {
    while (other > own && w.openings.parent[other] != own) other = w.openings.parent[other];
    return other > own ? other : w.openings.parent[own];
}

// Counts the sole gaps that someone has passed to get into the enclosure `reached`. Only gaps on
// the way to the enclosure `goal` count, so whoever is jostled back is not counted again.
INLINE void count_sole_gaps(const World& w, int person, int reached, int goal, int steps) {
    int own = w.crossings.enclosure[person];
    while (own >= 0 && own != reached && own != goal) {
        const int following = toward(w, own, reached);
        if (following != toward(w, own, goal)) break;
        if (following >= 0 && steps >= w.crossings.alarm) {
            const int at = 2 * w.openings.sole_gap[max(own, following)] + (following > own);
            atomicAdd(&w.queues.passed[at], 1);
        }
        own = following;
    }
    w.crossings.enclosure[person] = own >= 0 ? own : reached;
}

INLINE void follow_enclosure(const World& w, int i, int step) {
    const Openings& openings = w.openings;
    const int way = w.body.way[i], triangle = w.body.triangle[i];
    if (openings.first_sole == openings.total || way < 0 || triangle < 0) return;
    const int person = w.body.person[i], reached = openings.enclosure[triangle];
    if (reached != w.crossings.enclosure[person])
        count_sole_gaps(w, person, reached, openings.enclosure_of_way[way], step);
}

INLINE void count_exit(const World& w, int i, int steps) {
    const int person = w.body.person[i], level = w.body.floor[i], way = w.body.way[i];
    if (way >= 0 && w.ways.exit[way] >= 0) {  // they may have passed a gap since the last update
        const int goal = w.openings.enclosure_of_way[way];
        count_sole_gaps(w, person, goal, goal, steps);
    }
    count_crossing(w, person, w.body.target[i], level, steps);
    leave_floor(w, person, level, steps);
}

// Counts someone who crosses segment s of a door. Whoever is jostled back and forth counts once,
// and whoever means to go back counts again.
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

// Counts someone who is about to move onto another floor. A flight or a lift counts only those who
// leave it at its far end.
INLINE void count_floor_change(const World& w, int i, int onto, int steps) {
    const int person = w.body.person[i], floor = w.body.floor[i], levels = w.openings.levels;
    const int level = w.crossings.came_from[person];
    leave_floor(w, person, floor, steps);
    if (floor >= levels && onto != level)
        count_crossing(w, person, w.gates.total + floor - levels, level, steps);
}

INLINE bool is_waiting(const World& w, int i, int step) {
    const float slow = fminf(WAITING_SPEED, 0.5f * w.body.speed[i]);
    const bool under_way = float(step) * w.model.dt >= w.body.delay[i] + w.tally.interval;
    return under_way && w.now.vx[i] * w.now.vx[i] + w.now.vy[i] * w.now.vy[i] < slow * slow;
}

// Counts someone who waits at the first sole gap before their way, or else at the way. If their way
// is a zone's border that is no opening, their next way stands in for it.
INLINE void count_waiting(const World& w, int i) {
    const Openings& openings = w.openings;
    const int person = w.body.person[i], own = w.crossings.enclosure[person];
    int way = w.body.way[i];
    if (way < 0) return;
    if (openings.of_way[way] < 0 && w.agents.then[person] >= 0) way = w.agents.then[person];
    int opening = openings.of_way[way];
    if (own >= 0 && own != openings.enclosure_of_way[way])
        opening = openings.sole_gap[max(own, toward(w, own, openings.enclosure_of_way[way]))];
    if (opening >= 0) atomicAdd(&w.queues.waiting[opening], 1);
}

// Updates the peak flow through a gap in one direction. `at` is 2 · opening + direction.
INLINE void time_flow(const World& w, int at, int step) {
    const Queues& queues = w.queues;
    const float passed = float(queues.passed[at] - queues.earlier[at]);
    queues.peak_flow[at] = fmaxf(queues.peak_flow[at], passed / (PEAK_UPDATES * w.tally.interval));
    if (step % (PEAK_UPDATES / 2 * w.schedule.update) == 0)
        queues.earlier[at] = queues.lately[at], queues.lately[at] = queues.passed[at];
}

// Adds those who have passed a way to its gap's count, if it belongs to a gap. A gap has at most
// one way in each direction, so this needs no atomics.
INLINE void count_passed(const World& w, int way, int step) {
    const int opening = w.openings.of_way[way];
    if (opening < w.openings.named || opening >= w.openings.first_sole) return;
    if (step < w.crossings.alarm) return;
    const int at = 2 * opening + (way > w.ways.back[way]);
    w.queues.passed[at] += w.traffic.passed[way];
    time_flow(w, at, step);
}

// Adds the number who wait at an opening in this update to its statistics, and resets it.
INLINE void sum_up_queue(const World& w, int opening, int step) {
    if (opening >= w.openings.first_sole)
        for (int at = 2 * opening; at < 2 * opening + 2; ++at) time_flow(w, at, step);
    const Queues& queues = w.queues;
    const int waiting = queues.waiting[opening];
    if (waiting == 0) return;
    queues.waiting[opening] = 0;
    if (step < w.crossings.alarm) return;
    if (waiting > queues.longest[opening])
        queues.longest[opening] = waiting, queues.longest_at[opening] = step;
    if (waiting >= LEAST_QUEUE) queues.ended_at[opening] = step;
    queues.lasted[opening] += w.tally.interval;
    queues.waited[opening] += float(waiting) * w.tally.interval;
}
