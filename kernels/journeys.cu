// Takes a party, which is a group or someone alone, from stage to stage of its journey.
//
// One thread does this for a whole party, in each update.
// The twin of gpucrowd/engine/cpu/journeys.py.

// Sets slot i WALKING, so that they choose their way afresh in this update. If they were queuing,
// the time that they have waited carries over to their next queue.
INLINE void walk_on(const World& w, int i) {
    const int person = w.body.person[i];
    w.activity.switched[person] = w.activity.doing[person] == QUEUING;
    w.activity.doing[person] = WALKING, w.body.way[i] = UNDECIDED, w.body.slack[i] = 0;
    if (w.people.group[person] >= 0) w.history.stirred[w.people.group[person]] = 1;
}

// Starts slot i on a stage. Its leg is chosen later in this update.
INLINE void begin(const World& w, int i, int stage, int step) {
    const Activity& activity = w.activity;
    const int person = w.body.person[i];
    if (activity.doing[person] == STAYING)
        w.body.delay[i] = w.agents.home_until[person] = float(step) * w.model.dt;
    activity.stage[person] = stage, activity.leg[person] = w.body.target[i] = -1;
    activity.hindered[person] = 0, activity.nearest[person] = FAR;
    walk_on(w, i);
}

// Whether slot i's triangle lies in a place or refuge. Only the last ways of their region are
// searched, since the parts of places come last.
INLINE bool is_within(const World& w, int i, int area) {
    const Paths& paths = w.paths;
    const int triangle = w.body.triangle[i], region = w.mesh.region[triangle];
    for (int way = w.regions.way_start[region + 1] - 1; way >= w.regions.way_start[region]; --way) {
        if (w.ways.area[way] < 0) break;
        const int at = paths.first[way] + triangle;
        for (int funnel = paths.funnel_start[at]; funnel < paths.funnel_start[at + 1]; ++funnel)
            if (w.ways.area[way] == area && paths.left[funnel] == ARRIVED) return true;
    }
    return false;
}

// Whether slot i's body is within `gap` of the part that holds their spot.
INLINE bool touches_part(const World& w, int i, float gap) {
    return w.body.way[i] == part_of(w, i) && w.body.remaining[i] < w.body.radius[i] + gap;
}

// Whether someone who cannot get in is near enough to stay. A wheelchair must be in its refuge.
INLINE bool is_beside(const World& w, int i, float distance, int companions) {
    const Journeys& journeys = w.journeys;
    const int person = w.body.person[i], leg = w.activity.leg[person];
    const float remaining = w.body.remaining[i];
    const bool touches = touches_part(w, i, 0);
    if (journeys.area[leg] >= journeys.places) return touches && !journeys.wheelchair[person];
    return touches || (companions > 0 && fmaxf(distance, remaining) < BESIDE);
}

// Whether someone may begin their stay in a place. In a busy place they first ask for room, and get
// it in the next update if there is enough for all who asked. Otherwise only the first of them
// does, if there is any.
INLINE bool finds_room(const World& w, int person, int place, int step) {
    const Activity& activity = w.activity;
    const int at = COUNTS * place, capacity = w.journeys.capacity[place];
    if (0 < activity.guests[at + GUESTS] && activity.guests[at + GUESTS] <= capacity) return true;
    const int free = capacity - activity.guests[at + STAYERS];
    const bool first = activity.guests[at + FIRST_ASKING] == person - OUTWARD;
    const bool asked = activity.asked[person] == step - w.schedule.update;
    if (asked && free >= (first ? 1 : max(activity.guests[at + ASKING], 1))) return true;
    activity.asked[person] = step;
    atomicAdd(&activity.counted[at + ASKING], 1);
    atomicMin(&activity.counted[at + FIRST_ASKING], person - OUTWARD);
    return false;
}

// Begins slot i's stay once they are at their spot, or as near to it as the crowd lets them.
INLINE void arrive(const World& w, Party party, int i, int step) {
    const Activity& activity = w.activity;
    const Journeys& journeys = w.journeys;
    const int person = w.body.person[i], leg = activity.leg[person], area = journeys.area[leg];
    const float time = float(step) * w.model.dt, x = w.now.x[i], y = w.now.y[i];
    const float dx = journeys.x[leg] - x, dy = journeys.y[leg] - y;
    const float distance = sqrtf(dx * dx + dy * dy);
    if (distance < activity.nearest[person] - AT_THE_SPOT)
        activity.nearest[person] = distance, w.progress.status[PROGRESSED] = step;
    int there = 0;
    for (int member = party.begin; member < party.end; ++member) {
        const int j = slot_at(w, party, member);
        if (j >= 0 && activity.leg[w.body.person[j]] == leg)
            there += doing_of(w, j) == STAYING || doing_of(w, j) == IN_REFUGE;
    }
    const bool near = distance < AT_THE_SPOT + 0.4f * sqrtf(float(there));
    bool stuck = note_hindrance(w, i);
    if (!(touches_part(w, i, AT_THE_SPOT) || distance < BESIDE))
        activity.hindered[person] = 0;  // a jam on the way there does not count
    stuck &= activity.hindered[person] >= SETTLING * (1 + fminf(distance, SETTLING_REACH));
    if (!(near || stuck)) return;
    keep_track(w, i, step);
    if (!(is_within(w, i, area) || (stuck && is_beside(w, i, distance, there)))) return;
    if (area < journeys.places && !there && !finds_room(w, person, area, step)) return;
    halt(w, i, FAR);
    w.agents.home_x[person] = x, w.agents.home_y[person] = y;
    w.agents.home_until[person] = FAR, w.agents.yielding[person] = 1;
    if (area < journeys.places) {
        activity.doing[person] = STAYING, activity.until[person] = time + journeys.stay[leg];
        atomicAdd(&activity.visits[area], 1);
    } else {
        activity.doing[person] = IN_REFUGE, activity.shelter_time[person] = time;
        atomicAdd(&w.progress.status[SHELTERED], 1);
    }
}

// Whether someone's stay is over. A group leaves together, once its last member's stay is over.
// Nobody waits longer than LINGERING for that.
INLINE bool has_stayed(const World& w, Party party, int person, float time) {
    const Activity& activity = w.activity;
    const int stage = activity.stage[person];
    if (time < activity.until[person]) return false;
    if (time >= activity.until[person] + LINGERING) return true;
    for (int member = party.begin; member < party.end; ++member) {
        const int j = slot_at(w, party, member), other = j >= 0 ? w.body.person[j] : person;
        const bool done = activity.doing[other] == STAYING && time >= activity.until[other];
        if (activity.stage[other] < stage || (activity.stage[other] == stage && !done))
            return false;
    }
    return true;
}

// Whether the gate that someone queues for has shut for good.
INLINE bool is_gate_lost(const World& w, int i, int step) {
    const int gate = w.points.gate[w.activity.point[w.body.person[i]]];
    return gate >= 0 && is_shut(w.gates, gate, step) && !will_open(w.gates, gate, step);
}

// Moves slot i on in their journey: at the alarm, at the end of a stage, or on arriving.
INLINE void advance(const World& w, Party party, int i, int step) {
    const Activity& activity = w.activity;
    const Journeys& journeys = w.journeys;
    const int person = w.body.person[i], doing = activity.doing[person], leg = activity.leg[person];
    const float time = float(step) * w.model.dt;
    if (doing == THROUGH && journeys.area[leg] >= 0)
        atomicAdd(&activity.visits[journeys.area[leg]], 1);
    if (doing >= RIDING) return;
    if (step >= journeys.responds[person] && activity.stage[person] < journeys.last[person]) {
        begin(w, i, journeys.last[person], step);
    } else if (doing == STAYING) {
        w.progress.status[PROGRESSED] = step;
        if (has_stayed(w, party, person, time)) begin(w, i, journeys.following[leg], step);
    } else if (doing == THROUGH) {
        begin(w, i, journeys.following[leg], step);
    } else if (doing == PAST || w.body.way[i] == UNDECIDED ||
               (doing == QUEUING && is_gate_lost(w, i, step))) {
        walk_on(w, i);
    } else if (doing == NEARING && time >= w.body.delay[i]) {
        arrive(w, party, i, step);
    }
}

// Gives slot i a leg: the one that their party chose while it is open, or else the best. A stage
// with no leg left that can ever be reached is skipped, and counted as missed.
SUBROUTINE void choose_leg(const World& w, int i, int step) {
    const Activity& activity = w.activity;
    const Journeys& journeys = w.journeys;
    const int person = w.body.person[i];
    keep_track(w, i, step);
    if (step >= journeys.responds[person] && activity.leg[person] < 0) {
        // The refuge was booked for the end of their journey. From here there may be a way out.
        const Option out = best_option(w, i, own_table(w, i) & ~1, NEAREST, no_option());
        if (out.time < SHUT_DOOR && journeys.had_a_way_out[person]) begin(w, i, OUTWARD, step);
    }
    while (activity.stage[person] != OUTWARD) {
        const int stage = activity.stage[person];
        int leg = activity.leg[person] >= 0 ? activity.leg[person] : activity.chosen[stage];
        if (leg < 0 || !(time_of(w, i, leg, 0) < SHUT_DOOR)) leg = best_leg(w, i, 0).leg;
        if (leg >= 0) {
            activity.leg[person] = activity.chosen[stage] = leg;
            set_target(w, i, goal_of(w, i, leg));
            choose_way(w, i, w.body.way[i], NO_WAY, step);
            return;
        }
        if (stage == journeys.last[person]) {  // no refuge is left to them
            activity.leg[person] = w.body.target[i] = -1, w.body.way[i] = NO_WAY;
            activity.doing[person] = WALKING, w.body.slack[i] = 0;
            return;
        }
        activity.missed[person] += 1;
        begin(w, i, journeys.following[stage], step);
    }
}

// Whether companion j has yet to pass the check or the stage that i has.
INLINE bool is_behind(const World& w, int j, int i) {
    const Activity& activity = w.activity;
    const int theirs = w.body.person[j], own = w.body.person[i], doing = activity.doing[theirs];
    const bool earlier = activity.stage[theirs] < activity.stage[own];
    if (doing == QUEUING || doing == RIDING) {
        const int point = doing == QUEUING ? activity.point[theirs] : activity.passed[theirs];
        return earlier || point == activity.passed[own];
    }
    const float dx = w.now.x[j] - w.now.x[i], dy = w.now.y[j] - w.now.y[i];
    const bool apart = dx * dx + dy * dy > FOLLOWING * FOLLOWING;
    return earlier && (apart || w.body.floor[j] != w.body.floor[i]);
}

// Makes slot i wait for companions who have yet to pass a check or a stage. The wait has no limit,
// but people first walk a few steps on, and stop only where there is room.
INLINE void wait_after_a_check(const World& w, Party party, int i, int step) {
    const int person = w.body.person[i], doing = w.activity.doing[person];
    const float time = float(step) * w.model.dt;
    if ((doing != WALKING && doing != NEARING) || w.body.way[i] < 0) return;
    bool behind = false;
    for (int member = party.begin; member < party.end; ++member) {
        const int j = slot_at(w, party, member);
        behind |= j >= 0 && is_behind(w, j, i);
    }
    const bool clear =
        time >= w.activity.passed_at[person] + CLEARING || w.body.remaining[i] < QUEUE_HEAD;
    if (behind && clear && has_room(w, i, time < w.body.delay[i], step))
        halt(w, i, time + 1.5f * w.tally.interval);
}

// Takes a party through one update of its journey.
SUBROUTINE void follow(const World& w, Party party, int step) {
    const bool changed = w.progress.status[CHANGED] == step;
    for (int member = party.begin; member < party.end; ++member) {
        const int i = slot_at(w, party, member);
        if (i >= 0) advance(w, party, i, step);
    }
    for (int member = party.begin; member < party.end; ++member) {
        const int i = slot_at(w, party, member);
        if (i < 0 || stage_of(w, i) == OUTWARD) continue;
        const bool walks = doing_of(w, i) == WALKING || doing_of(w, i) == NEARING;
        if (walks && (changed || w.body.way[i] < 0)) choose_leg(w, i, step);
    }
    reconsider_leg(w, party, step);
    for (int member = party.begin; member < party.end && party.group >= 0; ++member) {
        const int i = slot_at(w, party, member);
        if (i >= 0) wait_after_a_check(w, party, i, step);
    }
}

INLINE void follow_alone(const World& w, int i, int step) {
    if (w.body.beyond[i] == 0 && w.people.group[w.body.person[i]] < 0)
        follow(w, {-1, i, i + 1, -1}, step);
}

INLINE void follow_together(const World& w, int group, int step) {
    const int first = w.groups.member_start[group], end = w.groups.member_start[group + 1];
    if (w.people.group[w.groups.member[first]] >= 0) follow(w, {group, first, end, -1}, step);
}
