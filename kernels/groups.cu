// Decides, in each update, whom the members of a group heed and who waits for the others.
// The twin of gpucrowd/engine/cpu/groups.py.

// The slot of an entry of `Membership.member`, or -1 if they have left or have yet to come.
INLINE int slot_of(const World& w, int member) {
    const int person = w.groups.member[member];
    return isnan(w.tally.exit_time[person]) ? w.agents.slot[person] : -1;
}

// λ, a member's tie to that person, or else their strongest tie in the group.
INLINE float tie_to(const World& w, int member, int person) {
    const Membership& groups = w.groups;
    for (int entry = groups.tie_start[member]; entry < groups.tie_start[member + 1]; ++entry)
        if (groups.tie[entry] == person) return groups.strength[entry];
    return groups.strongest[member];
}

// Finds a group's centre, and whom each member heeds. Members heed the centre, unless they are
// lost. The centre heeds the furthest of them.
INLINE void assign_roles(const World& w, int group, int step) {
    const Parameters& p = w.model;
    const float *x = w.now.x, *y = w.now.y;
    const Body& body = w.body;
    const int begin = w.groups.member_start[group], end = w.groups.member_start[group + 1];
    int anchor = -1, size = 0;
    float sum_x = 0, sum_y = 0;
    for (int member = begin; member < end; ++member) {
        const int i = slot_of(w, member);
        if (i >= 0) {
            anchor = anchor < 0 ? i : anchor;
            size += 1, sum_x += x[i] - x[anchor], sum_y += y[i] - y[anchor];
        }
    }
    if (size < 2) return;

    int centre = anchor;
    float least = FAR;
    for (int member = begin; member < end; ++member) {
        const int i = slot_of(w, member);
        if (i >= 0) {
            const float dx = x[i] - x[anchor] - sum_x / float(size);
            const float dy = y[i] - y[anchor] - sum_y / float(size);
            const float distance = sqrtf(dx * dx + dy * dy);
            if (distance < least - CENTRE_MARGIN) centre = i, least = distance;
        }
    }

    const float comfort = p.comfort_distance * sqrtf(fmaxf(float(size) - RING_MEMBERS, 1));
    float furthest = 0;
    body.pull[centre] = 0, body.comfort[centre] = comfort;
    for (int member = begin; member < end; ++member) {
        const int i = slot_of(w, member);
        if (i < 0 || i == centre) continue;
        const int person = body.person[i];
        const float dx = x[i] - x[centre], dy = y[i] - y[centre];
        const float distance = sqrtf(dx * dx + dy * dy);
        w.tally.separation[person] = fmaxf(w.tally.separation[person], distance);
        if (float(step) * p.dt < fmaxf(body.delay[i], body.delay[centre]))
            continue;  // one of them stands, and the other reaches them by the route
        if (!are_at_same_stage(w, i, centre)) continue;
        const bool lost = 0 < p.lost_distance && p.lost_distance < distance;
        if (lost || !in_sight(w, i, centre, distance, step)) continue;
        body.focus[i] = centre, body.comfort[i] = comfort;
        body.pull[i] = tie_to(w, member, body.person[centre]);
        if (distance > furthest) body.focus[centre] = i, furthest = distance;
    }
}

// The metres to slot i's goal, as WALKING_SPEED times the time without queues; or INF.
INLINE float distance_to_go(const World& w, int i) {
    const Ways& ways = w.ways;
    const int way = w.body.way[i], table = 2 * w.people.kind[w.body.person[i]];
    if (way < 0) return INF;
    float time = fmaxf(w.body.remaining[i], 0) * w.regions.slowness[ways.region[way]];
    if (ways.row[way] >= 0) time += onward_of(w, table, ways.row[way])[w.body.target[i]];
    return WALKING_SPEED * time;
}

// Whether someone can stand here and be in nobody's way.
INLINE bool has_room(const World& w, int i, bool waiting, int step) {
    const Grid& grid = w.grid;
    const float x = w.now.x[i], y = w.now.y[i];
    const float breadth = w.regions.breadth[w.ways.region[w.body.way[i]]];
    if (w.terrain.stepped[w.body.floor[i]] || breadth < WAITING_BREADTH) return false;
    const int cell = cell_of(grid, w.body.floor[i], x, y);
    if (!waiting) {
        if (w.body.remaining[i] < WAITING_CLEARANCE) return false;
        for (unsigned k = grid.segment_start[cell]; k < grid.segment_start[cell + 1]; ++k) {
            const unsigned s = grid.segment[k];
            const auto [along, side] = along_and_side(w.segments, s, x, y);
            const auto [distance, nx, ny] = offset_from(w.segments, s, along, side);
            if (distance < WAITING_CLEARANCE && is_opaque(w, s, step)) return false;
        }
    }
    float crowding = -1;  // they count themselves
    for (unsigned row = grid.row_start[cell]; row < grid.row_start[cell + 1]; ++row) {
        const int middle = grid.row_cell[row], end = w.sorting.start[(middle + 2) * BINS];
        for (int j = w.sorting.start[(middle - 1) * BINS]; j < end; ++j) {
            const float dx = w.now.x[j] - x, dy = w.now.y[j] - y;
            crowding += nearness(dx * dx + dy * dy);
        }
    }
    return density(crowding) < (waiting ? CROWDED_OUT : WAITING_DENSITY);
}

// How far apart two members are, given the difference in their distances to go. Routes are timed
// through the ways' middles, which can overstate that. So on one floor the straight line limits it.
INLINE float apart(const World& w, int i, int j, float by_route) {
    if (w.body.floor[i] != w.body.floor[j]) return by_route;
    const float dx = w.now.x[i] - w.now.x[j], dy = w.now.y[i] - w.now.y[j];
    return fminf(by_route, sqrtf(dx * dx + dy * dy));
}

// Makes members who are far ahead wait where there is room, and those behind press on. Members whom
// a shut door has sent to different exits would never meet, so they do neither.
INLINE void wait_for_the_last(const World& w, int group, int step) {
    const Parameters& p = w.model;
    const Body& body = w.body;
    const float time = float(step) * p.dt, interval = w.tally.interval;
    const int begin = w.groups.member_start[group], end = w.groups.member_start[group + 1];
    if (w.people.group[w.groups.member[begin]] < 0) return;  // no route serves them all
    if (time < w.people.delay[w.groups.member[begin]] + interval) return;
    int first = -1, last = -1, size = 0, seen = -1;
    float least = FAR, most = -1;
    bool gone = false, united = true;
    for (int member = begin; member < end; ++member) {
        gone |= !isnan(w.tally.exit_time[w.groups.member[member]]);
        const int i = slot_of(w, member);
        if (i >= 0 && !are_at_same_stage(w, i, seen < 0 ? i : seen))
            return;  // see wait_after_a_check
        seen = max(seen, i);
        const float far = i >= 0 ? distance_to_go(w, i) : FAR;
        if (far < FAR) size += 1, united &= first < 0 || body.target[i] == body.target[first];
        if (far < least) first = i, least = far;
        if (most < far && far < FAR) last = i, most = far;
    }

    // The length that a large group needs.
    const float length = FILE_LENGTH * fmaxf(float(size - 1) - RING_MEMBERS, 0);
    for (int member = begin; member < end; ++member) {
        const int i = slot_of(w, member);
        if (i < 0) continue;
        const bool waiting = time < body.delay[i];
        const float far = distance_to_go(w, i), tie = w.groups.strongest[member];
        if (waiting) body.delay[i] = time;
        if (far >= FAR || !united) continue;
        if (p.belonging > 0) {
            const float behind = gone ? REJOINED : apart(w, i, first, far - least) - length;
            body.lag[i] = tie * clamp(2 * behind / REJOINED - 1);
        }
        const float parted = REJOINED + (p.parting_distance - REJOINED) * (2 - tie);
        const float lead = apart(w, i, last, most - far) - length;
        float& waited = w.agents.waited[body.person[i]];
        const bool willing = p.vision > 0 && waited + interval <= p.waiting_limit * tie;
        if (willing && lead > (waiting ? REJOINED : parted) && has_room(w, i, waiting, step)) {
            waited += interval;
            halt(w, i, time + 1.5f * interval);
        }
    }
}
