// How a party picks among the legs of a stage, and when it changes to a shorter queue.
// The twin of gpucrowd/engine/cpu/alternatives.py.

// The outcome of comparing a stage's legs.
struct Verdict {
    int leg;     // the best; -1: none can be reached
    float gain;  // s that it saves over the party's present leg
    float wait;  // s of waiting at the present leg
};

// The goal of a leg. A door is passed from the side that is nearer, however long its queue.
SUBROUTINE int goal_of(const World& w, int i, int leg) {
    const int goal = w.journeys.goal[leg], table = own_table(w, i) & ~1;
    if (goal < 0 || !is_door(w, goal)) return goal;
    const float front = best_option(w, i, table, goal, no_option()).time;
    return goal + (best_option(w, i, table, goal + 1, no_option()).time < front);
}

// The time to a leg's goal, with the queues on the way if `live` is 1.
SUBROUTINE float time_of(const World& w, int i, int leg, int live) {
    const int goal = goal_of(w, i, leg), part = w.journeys.part[leg];
    if (goal < 0) return INF;
    if (part >= 0 && way_inward(w, i, part) >= 0) {
        const float dx = w.journeys.x[leg] - w.now.x[i], dy = w.journeys.y[leg] - w.now.y[i];
        return sqrtf(dx * dx + dy * dy) / WALKING_SPEED;
    }
    return best_option(w, i, (own_table(w, i) & ~1) | live, goal, no_option()).time;
}

// The seconds that the queue or the crowd at a leg's goal adds to the walk. `size` is that of the
// party, which does not wait for itself.
INLINE float wait_of(const World& w, int i, int leg, float walk, int size) {
    const Activity& activity = w.activity;
    const Journeys& journeys = w.journeys;
    const int person = w.body.person[i], own = leg == activity.leg[person] ? size : 0;
    const int point = w.goals.point[journeys.goal[leg]], area = journeys.area[leg];
    if (point >= 0) {
        int ahead = max(w.service.expected[point] - own, 0);
        if (activity.doing[person] == QUEUING && activity.point[person] == point)
            ahead = activity.rank[person];
        return float(ahead) * w.points.mean[point];
    }
    float wait = time_of(w, i, leg, 1) - walk;
    if (0 <= area && area < journeys.places) {
        const int others = max(activity.guests[COUNTS * area + GUESTS] - own, 0);
        const float crowded = float(others) / float(journeys.capacity[area]);
        wait += crowded * fminf(journeys.stay[leg], LONGEST_STAY);
    }
    return wait;
}

// The best leg of slot i's stage, for a party of this size. Among legs that are about equally near,
// only their waits count.
SUBROUTINE Verdict best_leg(const World& w, int i, int size) {
    const int stage = w.activity.stage[w.body.person[i]], own = w.activity.leg[w.body.person[i]];
    const int end = w.journeys.end[stage];
    float nearest = INF;
    for (int leg = stage; leg < end; ++leg) nearest = fminf(nearest, time_of(w, i, leg, 0));
    if (end == stage + 1 || nearest == INF) return {nearest < INF ? stage : -1, 0, 0};
    int best = -1;
    float least = INF, own_time = INF, own_wait = 0;
    for (int leg = stage; leg < end; ++leg) {
        const float walk = time_of(w, i, leg, 0);
        if (walk == INF) continue;
        const float wait = wait_of(w, i, leg, walk, size);
        const float tie_break = TIE_BREAK * uniform(~w.schedule.seed, leg, 0);
        const float time = fmaxf(walk, nearest + FREE_DETOUR) + wait + tie_break;
        if (time < least) best = leg, least = time;
        if (leg == own) own_time = time, own_wait = wait;
    }
    return {best, own_time - least, own_wait};
}

// Moves the party to the best leg of its stage, if that saves enough time.
INLINE void change_leg(const World& w, Party party, int i, int size, int step) {
    const Activity& activity = w.activity;
    const int stage = activity.stage[w.body.person[i]];
    const auto [leg, gain, wait] = best_leg(w, i, size);
    if (leg < 0 || gain <= GAIN_SECONDS + GAIN_SHARE * wait) return;
    activity.chosen[stage] = leg;
    for (int member = party.begin; member < party.end; ++member) {
        const int j = slot_at(w, party, member);
        if (j < 0 || time_of(w, j, leg, 0) == INF) continue;
        const int person = w.body.person[j];
        activity.doing[person] = WALKING, activity.leg[person] = leg, activity.switched[person] = 1;
        activity.nearest[person] = FAR;
        w.agents.resolved[person] = step + int(LEG_RESOLVE_SECONDS / w.model.dt);
        set_target(w, j, goal_of(w, j, leg));
    }
    reroute(w, at_stage(party, stage), step);
}

// Takes the party out of its queue and onto another way, if that saves enough time. This is for a
// queue that is no stage of its journey: one that lies on the way, or at an exit.
INLINE void change_route(const World& w, Party party, int i, int step) {
    const Activity& activity = w.activity;
    const int person = w.body.person[i], table = own_table(w, i) | 1;
    const int point = activity.point[person], target = w.body.target[i];
    Option held = weigh(w, i, table, w.body.way[i], target);
    const float behind =
        float(w.service.expected[point] - activity.rank[person]) * w.points.mean[point];
    held.time -= behind;
    const Option best =
        best_option(w, i, table, wish_of(w, i) == QUICKEST ? QUICKEST : target, held);
    const float margin = GAIN_SECONDS + GAIN_SHARE * (w.service.wait[point] - behind);
    if (best.time + margin >= held.time || !(w.people.sees_queues[person] || best.exit != target))
        return;
    for (int member = party.begin; member < party.end; ++member) {
        const int j = slot_at(w, party, member);
        if (j < 0) continue;
        activity.doing[w.body.person[j]] = WALKING, activity.switched[w.body.person[j]] = 1;
        w.agents.resolved[w.body.person[j]] = step + int(RESOLVE_SECONDS / w.model.dt);
        set_target(w, j, best.exit);
        w.body.way[j] = NO_WAY;  // so that they do not hold on to it
        choose_way(w, j, best.way, NO_WAY, step);
    }
}

// Now and then, lets a party look for a quicker leg or a shorter queue. All its members must still
// be before the same stage and check. Only the last in a queue leave it.
INLINE void reconsider_leg(const World& w, Party party, int step) {
    const Activity& activity = w.activity;
    int i = -1, size = 0;
    bool at_the_tail = false;
    for (int member = party.begin; member < party.end; ++member) {
        const int j = slot_at(w, party, member);
        if (j < 0) continue;
        const int person = w.body.person[j], first = w.body.person[i < 0 ? j : i];
        if (activity.doing[person] > NEARING || activity.stage[person] != activity.stage[first])
            return;
        if (activity.checks[person] != activity.checks[first]) return;
        size += 1, i = i < 0 ? j : i;
        if (activity.doing[person] == QUEUING) {
            at_the_tail |=
                activity.rank[person] >= w.service.length[activity.point[person]] - QUEUE_TAIL;
            if (activity.doing[first] != QUEUING || activity.rank[person] < activity.rank[first])
                i = j;
        }
    }
    if (i < 0 || w.body.way[i] < 0 || float(step) * w.model.dt < w.body.delay[i]) return;
    const int person = w.body.person[i], stage = activity.stage[person];
    const bool queuing = activity.doing[person] == QUEUING;
    const bool several = stage != OUTWARD && w.journeys.end[stage] > stage + 1;
    const float draw = uniform(~w.schedule.seed, person, step);
    const bool resolved = activity.switched[person] && step < w.agents.resolved[person];
    const bool looks = queuing ? at_the_tail && activity.rank[person] > 0 && draw < 0.5f
                               : several && draw * RECONSIDER_TIME < w.tally.interval && !resolved;
    if (!looks) return;
    for (int member = party.begin; member < party.end; ++member) {
        const int j = slot_at(w, party, member);
        if (j >= 0) keep_track(w, j, step);
    }
    if (queuing && !(stage != OUTWARD && w.goals.point[w.body.target[i]] == activity.point[person]))
        change_route(w, party, i, step);
    else if (several)
        change_leg(w, party, i, size, step);
}
