// The ways out of someone's region, and what each promises.
// The twin of gpucrowd/engine/cpu/options.py.

struct Option {
    float time;  // until one is out; INF if the way does not lead there
    int way, exit;  // or another goal
    float distance;  // to the way
};

INLINE Option no_option() { return {INF, NO_WAY, -1, 0}; }

INLINE int own_table(const World& w, int i) {
    const int person = w.body.person[i];
    return 2 * w.people.kind[person] + w.people.sees_queues[person];
}

INLINE float time_by(const World& w, int table, int way, int exit, float distance, bool counted) {
    const float walk = distance * w.regions.slowness[w.ways.region[way]];
    const float first = table % 2 ? time_to(w, way, distance, counted) : walk;
    return first + time_beyond(w, table, way, exit);
}

// One way to one exit. It is no option unless it leads out of the slot's region.
SUBROUTINE Option weigh(const World& w, int i, int table, int way, int exit) {
    const int triangle = w.body.triangle[i];
    if (way < 0 || exit < 0 || w.ways.region[way] != w.mesh.region[triangle]) return no_option();
    const Path path = path_to(w.mesh, w.ways, w.paths, way, triangle, w.now.x[i], w.now.y[i]);
    const float time = time_by(w, table, way, exit, path.length, way == w.body.way[i]);
    return time < INF ? Option{time, way, exit, path.length} : no_option();
}

// A lower bound on an option's time, as the crow flies. Past `known` it need not be close.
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

// Times are at WALKING_SPEED. This is the share by which a slower party's walk takes longer.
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

// Of a zone.
INLINE bool is_border(const World& w, int way) {
    const int here = w.ways.region[way], beyond = w.ways.beyond[way];
    return beyond >= 0 && w.regions.pace[here] != w.regions.pace[w.mesh.region[beyond]];
}

// A way is timed by its middle. On a zone's border, crossing elsewhere differs by this much.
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

// Whether to pass an inner way is to reach the goal.
INLINE bool is_final(const World& w, int table, int way, int goal) {
    if (goal < w.costs.exits || w.ways.row[way] < 0) return false;
    return onward_of(w, table, w.ways.row[way])[goal] == 0;
}

// Makes for an option's way, and looks one way further.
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

// The way that a companion has since chosen out of this region, unless it is far slower.
// Where to cross a zone's border is left to each, or whoever lags would fetch the others back.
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

// Takes the next way to their spot, if they have come into its section.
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

// A way to the slot's target or queue. The one `expected` is kept unless another is worth it.
// When a gate changes many look at once, so then they leave their way only for a shorter,
// and for one with a queue only if the gain is clear.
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
