// Reads and changes what someone is doing on a journey or in a queue.
// The twin of gpucrowd/engine/cpu/activity.py.

INLINE int doing_of(const World& w, int i) {
    return w.schedule.has_journeys ? w.activity.doing[w.body.person[i]] : WALKING;
}

INLINE int stage_of(const World& w, int i) {
    return w.schedule.has_journeys ? w.activity.stage[w.body.person[i]] : OUTWARD;
}

// Whether a goal is a door. A door has two goals in a row: to pass it from side 0 and side 1.
INLINE bool is_door(const World& w, int goal) { return w.goals.gate[goal] >= w.costs.exits; }

// The goal of passing the service point at which someone queues, from their side.
INLINE int queue_goal(const World& w, int person) {
    const int goal = w.points.goal[w.activity.point[person]];
    return is_door(w, goal) ? goal + w.activity.side[person] : goal;
}

// The way that holds the spot for which someone is bound; or -1.
INLINE int part_of(const World& w, int i) {
    const int leg = w.activity.leg[w.body.person[i]];
    return leg >= 0 ? w.journeys.part[leg] : -1;
}

// Whether slot i is walking, and the tables of costs tell how far they have to go. The tables do
// not tell that beyond the head of a section: see navigation/goals.py.
INLINE bool is_on_the_way(const World& w, int i) {
    const int doing = doing_of(w, i);
    return doing == WALKING || (doing == NEARING && w.ways.exit[part_of(w, i)] < w.goals.total);
}

// Whether both are on their way, and at the same stage.
INLINE bool are_at_same_stage(const World& w, int i, int j) {
    return is_on_the_way(w, i) && is_on_the_way(w, j) && stage_of(w, i) == stage_of(w, j);
}

// Slot i's next way toward a part of a place; NO_WAY if they have not reached its section. It
// follows `Goals.inlet` back from the part until it comes to their region.
INLINE int way_inward(const World& w, int i, int part) {
    const int region = w.mesh.region[w.body.triangle[i]];
    int way = part;
    while (way >= 0 && w.ways.region[way] != region) way = w.goals.inlet[w.ways.region[way]];
    return way >= 0 ? way : NO_WAY;
}

// Makes slot i stand until that time. It writes to `now`, so only an update may call it.
INLINE void halt(const World& w, int i, float until) {
    w.body.delay[i] = until;
    w.now.ex[i] = w.now.ey[i] = w.body.free[i] = w.body.slack[i] = w.body.lag[i] = 0;
}

// Counts `Activity.hindered` up while slot i advances slowly, and down otherwise. Returns whether
// they advance slowly.
INLINE bool note_hindrance(const World& w, int i) {
    const float advance = w.now.vx[i] * w.now.ex[i] + w.now.vy[i] * w.now.ey[i];
    const bool slow = advance < HINDERED * w.body.free[i];
    float& hindered = w.activity.hindered[w.body.person[i]];
    hindered = fmaxf(hindered + (slow ? w.tally.interval : -w.tally.interval), 0);
    return slow;
}

// Counts someone who passes the service point of their queue in this step, and their wait.
INLINE void count_served(const World& w, int person, int step) {
    const Activity& activity = w.activity;
    const int point = activity.point[person];
    const float time = float(step) * w.model.dt;
    const int waited = int(1000 * fmaxf(time - activity.since[person] - activity.lasts[person], 0));
    atomicAdd(&w.service.served[point], 1);
    atomicAdd(&w.service.waited[point], (unsigned long long)waited);
    atomicMax(&w.service.longest_wait[point], waited);
    activity.passed[person] = point, activity.passed_at[person] = time;
    activity.since[person] = FAR;
    activity.checks[person] += 1;
    w.progress.status[PROGRESSED] = step;
}

// Notes that slot i has passed a gate, which may end their service or their stage. Any door of the
// present stage ends it, even if they were making for another.
SUBROUTINE void pass_gate(const World& w, int i, int gate, int step) {
    const Journeys& journeys = w.journeys;
    const int person = w.body.person[i], last = w.activity.leg[person];
    int& doing = w.activity.doing[person];
    if (doing == QUEUING && w.activity.point[person] == w.gates.point[gate])
        count_served(w, person, step), doing = PAST;
    const bool through = doing == THROUGH;  // the stage before has ended since the last update
    const int stage = through ? journeys.following[last] : w.activity.stage[person];
    const int end = stage != OUTWARD && doing <= THROUGH ? journeys.end[stage] : stage;
    for (int leg = stage; leg < end; ++leg) {
        if (journeys.goal[leg] < 0 || w.goals.gate[journeys.goal[leg]] != gate) continue;
        if (through && w.goals.gate[journeys.goal[last]] == gate) return;  // only jostled back
        if (through && journeys.area[last] >= 0)
            atomicAdd(&w.activity.visits[journeys.area[last]], 1);
        doing = THROUGH, w.activity.leg[person] = leg, w.activity.stage[person] = stage;
    }
}
