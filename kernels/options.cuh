// Compares the ways out of someone's region by the time that each promises.
// The twin of gpucrowd/engine/cpu/options.py.

// One way toward one goal.
struct Option {
    float time;  // until the goal is reached; INF if the way does not lead there
    int way, exit;  // `exit` is the goal, which need not be an exit
    float distance;  // to the way
};

INLINE Option no_option() { return {INF, NO_WAY, -1, 0}; }

// Slot i's table of costs. `table & ~1` is their kind's table without queues, and `table | 1` the
// one with queues.
INLINE int own_table(const World& w, int i) {
    const int person = w.body.person[i];
    return 2 * w.people.kind[person] + w.people.sees_queues[person];
}

// The time to a goal for someone `distance` from a way. If `counted`, they are in its queue.
INLINE float time_by(const World& w, int table, int way, int exit, float distance, bool counted) {
    const float walk = distance * w.regions.slowness[w.ways.region[way]];
    const float first = table % 2 ? time_to(w, way, distance, counted) : walk;
    return first + time_beyond(w, table, way, exit);
}

// The option of one way to one goal. There is none unless the way leads out of slot i's region.
SUBROUTINE Option weigh(const World& w, int i, int table, int way, int exit) {
    const int triangle = w.body.triangle[i];
    if (way < 0 || exit < 0 || w.ways.region[way] != w.mesh.region[triangle]) return no_option();
    const Path path = path_to(w.mesh, w.ways, w.paths, way, triangle, w.now.x[i], w.now.y[i]);
    const float time = time_by(w, table, way, exit, path.length, way == w.body.way[i]);
    return time < INF ? Option{time, way, exit, path.length} : no_option();
}

// A lower bound on an option's time, by the straight line. Above `known` it need not be tight.
INLINE float at_least(const World& w, int i, int table, int way, int exit, float known) {
    const float beyond = time_beyond(w, table, way, exit);
    if (beyond >= known) return beyond;
    const float dx = w.ways.x[way] - w.now.x[i], dy = w.ways.y[way] - w.now.y[i];
    const float distance = sqrtf(dx * dx + dy * dy) - (w.ways.row[way] < 0 ? w.ways.half[way] : 0);
    const float time = beyond + distance * w.regions.slowness[w.ways.region[way]];
    if (table % 2 == 0 || time >= known) return time;
    return beyond + time_to(w, way, distance, way == w.body.way[i]);
}

// The quickest way to an exit, or to any if `exit` is negative, unless `best` is as quick.
SUBROUTINE Option best_option(const World& w, int i, int table, int exit, Option best) {
    const int region = w.mesh.region[w.body.triangle[i]];
    const int begin = w.regions.way_start[region], end = w.regions.way_start[region + 1];
    if (best.way < 0) {  // the likeliest comes first, so that the bound rules out most others
        int likeliest = NO_WAY;
        float least = INF;
        for (int way = begin; way < end; ++way) {
            const int goal = exit >= 0 ? exit : exit_by(w, table, way);
            const float bound = at_least(w, i, table, way, goal, least);
            if (bound < least) likeliest = way, least = bound;
        }
        if (likeliest < 0) return best;
        best = weigh(w, i, table, likeliest, exit >= 0 ? exit : exit_by(w, table, likeliest));
    }
    for (int way = begin; way < end; ++way) {
        const int goal = exit >= 0 ? exit : exit_by(w, table, way);
        if (way == best.way && goal == best.exit) continue;
        if (at_least(w, i, table, way, goal, best.time) < best.time) {
            const Option option = weigh(w, i, table, way, goal);
            if (option.time < best.time) best = option;
        }
    }
    return best;
}

// The share by which slot i's party takes longer for a walk than at WALKING_SPEED.
INLINE float extra_walk_share(const World& w, int i) {
    return fmaxf(WALKING_SPEED / w.people.slowest[w.body.person[i]] - 1, 0);
}

// How much longer the other option would take if there were no queues.
INLINE float detour_of(const World& w, int table, Option held, Option other) {
    const int without_queues = table & ~1;
    const float longer = time_by(w, without_queues, other.way, other.exit, other.distance, false);
    return longer - time_by(w, without_queues, held.way, held.exit, held.distance, false);
}

INLINE bool has_queue(const World& w, int table, Option option) {
    const float walk = time_by(w, table & ~1, option.way, option.exit, option.distance, false);
    return option.time > walk + 0.5f * GAIN_SECONDS;
}

// Whether a way crosses the border of a zone.
INLINE bool is_border(const World& w, int way) {
    const int here = w.ways.region[way], beyond = w.ways.beyond[way];
    return beyond >= 0 && w.regions.pace[here] != w.regions.pace[w.mesh.region[beyond]];
}

// How many seconds a way's time may be off. A way is timed through its middle, and on a zone's
// border the time depends on where one crosses.
INLINE float timing_error(const World& w, int way) {
    if (!is_border(w, way)) return 0;
    const int here = w.ways.region[way], there = w.mesh.region[w.ways.beyond[way]];
    return w.ways.half[way] * (w.regions.slowness[here] + w.regions.slowness[there]);
}

// Whether to give up one option for another. If `firm`, the gain must be clear.
INLINE bool is_worth_it(const World& w, int i, int table, Option held, Option other, bool firm) {
    float margin = timing_error(w, held.way) + timing_error(w, other.way);
    if (table % 2 == 0) return other.time + margin < held.time;
    float detour = detour_of(w, table, held, other);
    detour = detour < SHUT_DOOR ? fmaxf(detour, 0) : 0;
    margin += detour * extra_walk_share(w, i);
    if (firm) {
        const float wait = time_to(w, held.way, held.distance, true);
        margin += GAIN_SECONDS + GAIN_SHARE * fminf(wait + detour, SHUT_DOOR);
    }
    return other.time + margin < held.time;
}

// Whether passing an inner way completes the goal.
INLINE bool is_final(const World& w, int table, int way, int goal) {
    if (goal < w.costs.exits || w.ways.row[way] < 0) return false;
    return onward_of(w, table, w.ways.row[way])[goal] == 0;
}

// Makes an option's way slot i's own, and notes the way that they expect to take after it.
SUBROUTINE void take(const World& w, int i, Option option, int step) {
    const int person = w.body.person[i], way = option.way, table = own_table(w, i);
    if (way != w.body.way[i]) {
        w.agents.mark[person] += option.distance - w.body.remaining[i];
        if (way < 0 || w.body.way[i] < 0 || w.ways.gate[way] != w.ways.gate[w.body.way[i]])
            w.agents.ticket[person] = step;
        if (w.people.group[person] >= 0) w.history.stirred[w.people.group[person]] = 1;
    }
    w.body.way[i] = way, w.body.remaining[i] = option.distance, w.body.slack[i] = 0;
    int then = NO_WAY;
    float least = INF;
    if (way >= 0 && !is_final(w, table, way, option.exit)) {
        const int begin = w.ways.link_start[way];
        for (int link = begin; link < w.ways.link_start[way + 1]; ++link) {
            const int other = ways_beyond(w, way) + link - begin;
            float time = w.costs.hop[2 * link + table % 2];
            time += time_beyond(w, table, other, option.exit);
            if (table % 2 && time < least) {
                const float beyond = time_beyond(w, table - 1, other, option.exit);
                time += extra_walk_share(w, i) * fminf(w.costs.hop[2 * link] + beyond, SHUT_DOOR);
            }
            if (time < least) then = other, least = time;
        }
    }
    w.agents.then[person] = then;
}

// The way that a companion has since chosen out of this region, unless `own` is far quicker. Each
// member crosses a zone's border where they like, or one who lags would fetch the others back.
INLINE Option following(const World& w, int i, Option own) {
    const int person = w.body.person[i], region = w.mesh.region[w.body.triangle[i]];
    const int group = w.people.group[person];
    if (group < 0 || (own.way >= 0 && is_border(w, own.way))) return own;
    const int choices = w.history.choices[group];
    const int oldest = max(w.agents.followed[person] + 1, choices - HISTORY);
    for (int choice = choices - 1; choice >= oldest; --choice) {
        const int way = w.history.way[group * HISTORY + choice % HISTORY];
        const bool alike = w.history.stage[group * HISTORY + choice % HISTORY] == stage_of(w, i);
        if (!alike || w.ways.region[way] != region || is_border(w, way)) continue;
        const Option theirs = way == own.way ? own : weigh(w, i, own_table(w, i), way, own.exit);
        if (theirs.time > own.time + FOLLOW_LIMIT) return own;
        w.agents.followed[person] = choice;
        return theirs;
    }
    return own;
}

// If slot i has reached the section that holds their spot, takes the next way toward that. Returns
// whether they have.
INLINE bool enter_section(const World& w, int i, int step) {
    const int person = w.body.person[i], part = part_of(w, i);
    int& doing = w.activity.doing[person];
    if (part < 0 || (doing != WALKING && doing != NEARING)) return false;
    const int way = way_inward(w, i, part), triangle = w.body.triangle[i];
    doing = way < 0 ? WALKING : NEARING;
    if (way >= 0) {
        const Path path = path_to(w.mesh, w.ways, w.paths, way, triangle, w.now.x[i], w.now.y[i]);
        take(w, i, {0, way, w.body.target[i], path.length}, step);
        w.agents.then[person] = NO_WAY;
    }
    return way >= 0;
}

// Gives slot i a way to their target, or to the service point at which they queue. They keep the
// `expected` way unless another is worth it. Taking `turning_back`, the way that they have just
// come by, needs a clear gain. When a gate changes, many choose at once and would all switch
// together. So people then leave their own way only for a shorter one, and for one with a queue
// only if the gain is clear.
SUBROUTINE void choose_way(const World& w, int i, int expected, int turning_back, int step) {
    if (w.schedule.has_journeys && enter_section(w, i, step)) return;
    const bool queuing = doing_of(w, i) == QUEUING;
    const int table = own_table(w, i);
    const int target = queuing ? queue_goal(w, w.body.person[i]) : w.body.target[i];
    Option held = weigh(w, i, table, expected, target);
    const Option best = target >= 0 ? best_option(w, i, table, target, held) : held;
    if (best.way != held.way) {
        const bool own = held.way == w.body.way[i];
        const bool firm =
            own && held.way >= 0 ? has_queue(w, table, best) : best.way == turning_back;
        if (held.way < 0 || (is_worth_it(w, i, table, held, best, firm) &&
                             !(own && detour_of(w, table, held, best) > 0)))
            held = best;
    }
    take(w, i, queuing ? held : following(w, i, held), step);
}
