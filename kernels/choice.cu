// Lets a party, which is a group or someone alone, pick its exit and reconsider its way.
//
// One thread decides for a whole party. The twin of gpucrowd/engine/cpu/choice.py.

struct Party {
    int group;       // -1: someone alone
    int begin, end;  // a range of the group's members, or else of one slot
    int stage;       // of the members who choose together; -1: any
};

// The slot of one of a party's members, or -1 if they are not on the plan.
INLINE int slot_at(const World& w, Party party, int member) {
    return party.group < 0 ? member : slot_of(w, member);
}

// Like `slot_at`, but also -1 for a member who has no say in the party's choice. That is one who is
// at another stage, or is doing anything but WALKING.
INLINE int slot_in(const World& w, Party party, int member) {
    const int i = slot_at(w, party, member);
    if (i < 0 || !w.schedule.has_journeys) return i;
    return doing_of(w, i) == WALKING && (party.stage < 0 || party.stage == stage_of(w, i)) ? i : -1;
}

INLINE Party at_stage(Party party, int stage) {
    return {party.group, party.begin, party.end, stage};
}

INLINE void set_target(const World& w, int i, int exit) {
    if (exit < 0) return;
    w.body.target[i] = exit, w.tally.exit[w.body.person[i]] = exit < w.costs.exits ? exit : -1;
}

// The option without queues for this exit, or for the nearest if it is negative.
SUBROUTINE Option nearest_exit(const World& w, int i, int exit) {
    const int table = own_table(w, i) & ~1;
    const Option held = weigh(w, i, table, w.body.way[i], exit >= 0 ? exit : w.body.target[i]);
    return best_option(w, i, table, exit, held);
}

// The party's exit: the assigned one while it can be used, or else the nearest in sum. It is -1 if
// no exit serves all members. Those who seek the quickest exit count the walk to their present one
// as half.
SUBROUTINE int common_exit(const World& w, Party party) {
    int first = party.begin;
    while (slot_in(w, party, first) < 0) ++first;
    const int wish = w.people.wish[w.body.person[slot_in(w, party, first)]];
    const int kept = wish == QUICKEST ? w.body.target[slot_in(w, party, first)] : wish;
    int best = -1, rejected = -1;
    float least = INF;
    for (int candidate = first - 1; candidate < min(party.end, first + CANDIDATES); ++candidate) {
        int exit = kept;
        if (candidate >= first) {
            const int i = slot_in(w, party, candidate);
            exit = i >= 0 ? nearest_exit(w, i, NEAREST).exit : -1;
        }
        if (exit < 0 || exit == best || exit == rejected) continue;
        if (wish == NEAREST && party.end - party.begin == 1) return exit;
        float summed = 0;
        for (int member = first; member < party.end; ++member) {
            const int i = slot_in(w, party, member);
            summed += i >= 0 ? nearest_exit(w, i, exit).time : 0;
        }
        if (exit == kept) {
            if (wish >= 0 && summed < INF) return exit;
            summed *= 0.5f;
        }
        if (summed < least)
            rejected = best, best = exit, least = summed;
        else
            rejected = exit;
    }
    return best;
}

// Each member finds a way to their target, and forgets what the group chose before.
INLINE void reroute(const World& w, Party party, int step) {
    for (int member = party.begin; member < party.end; ++member) {
        const int i = slot_in(w, party, member);
        if (i < 0) continue;
        if (party.group >= 0) {
            w.agents.followed[w.body.person[i]] = w.history.choices[party.group] - 1;
            w.history.stirred[party.group] = 1;
        }
        choose_way(w, i, w.body.way[i], NO_WAY, step);
    }
}

// Gives a party an exit and its ways. This happens when it comes onto the plan, and when a gate
// that matters to it has opened or shut.
SUBROUTINE void choose_exit(const World& w, Party party, int step) {
    bool present = false;
    for (int member = party.begin; member < party.end; ++member) {
        const int i = slot_in(w, party, member);
        if (i >= 0) present = true, keep_track(w, i, step);
    }
    if (!present) return;
    const int exit = common_exit(w, party);
    const bool alone = exit < 0 && party.group >= 0;
    for (int member = party.begin; member < party.end; ++member) {
        const int i = slot_in(w, party, member);
        if (i >= 0) set_target(w, i, alone ? common_exit(w, {-1, i, i + 1, party.stage}) : exit);
    }
    reroute(w, party, step);
}

// Whether someone who would turn to this way meets a stranger head on.
// People leave a queue from its back and its sides, not through those behind them.
INLINE bool is_hemmed_in(const World& w, int i, int way) {
    const Grid& grid = w.grid;
    const float x = w.now.x[i], y = w.now.y[i];
    const int group = w.people.group[w.body.person[i]];
    const int bend = path_to(w.mesh, w.ways, w.paths, way, w.body.triangle[i], x, y).bend;
    if (bend == ARRIVED) return false;
    const auto [ex, ey, length] = first_stretch(w, bend, x, y);
    const int cell = cell_of(grid, w.body.floor[i], x, y);
    for (unsigned row = grid.row_start[cell]; row < grid.row_start[cell + 1]; ++row) {
        const int middle = grid.row_cell[row], end = w.sorting.start[(middle + 2) * BINS];
        for (int j = w.sorting.start[(middle - 1) * BINS]; j < end; ++j) {
            const float dx = w.now.x[j] - x, dy = w.now.y[j] - y, ahead = dx * ex + dy * ey;
            if (0 < ahead && ahead < w.model.range &&
                fabsf(dy * ex - dx * ey) < w.body.radius[i] + w.body.radius[j] &&
                w.now.ex[j] * ex + w.now.ey[j] * ey < HEAD_ON &&
                (group < 0 || w.people.group[w.body.person[j]] != group))
                return true;
        }
    }
    return false;
}

// Whether the gain is worth pushing one's way out of a queue. In a seat row it never is.
INLINE bool is_worth_a_squeeze(const World& w, Option held, Option other) {
    const int region = w.ways.region[held.way];
    return held.time - other.time > SQUEEZE_GAIN && w.regions.breadth[region] > SQUEEZE_BREADTH;
}

// Adds slot i's way to their group's history, for the other members to follow.
INLINE void record_choice(const World& w, int group, int i) {
    const int choice = w.history.choices[group];
    w.history.way[group * HISTORY + choice % HISTORY] = w.body.way[i];
    w.history.stage[group * HISTORY + choice % HISTORY] = stage_of(w, i);
    w.history.choices[group] = choice + 1, w.agents.followed[w.body.person[i]] = choice;
    w.history.stirred[group] = 1;
}

// The exit that slot i asks for, NEAREST or QUICKEST. On a journey, it is their present goal.
INLINE int wish_of(const World& w, int i) {
    return stage_of(w, i) == OUTWARD ? w.people.wish[w.body.person[i]] : w.body.target[i];
}

// Slot i compares its way with the others, and switches its party if that is worth it. `draw` is a
// random number below 1, which thins out the looks of those who have no queue ahead.
SUBROUTINE void reconsider_way(const World& w, Party party, int i, float draw, int step) {
    const int person = w.body.person[i], way = w.body.way[i], target = w.body.target[i];
    const int wish = wish_of(w, i), table = own_table(w, i) | 1;
    if (way < 0 || w.body.free[i] == 0) return;
    if (!w.people.sees_queues[person]) {  // they may have been pushed nearer to another way
        keep_track(w, i, step);
        choose_way(w, i, w.body.way[i], NO_WAY, step);
        if (wish != QUICKEST || w.body.way[i] != way) return;
    }
    const float distance = w.body.remaining[i];
    const bool blocked = w.traffic.blocked[way] > GAIN_SECONDS;
    float delay = time_by(w, table, way, target, distance, true);
    delay = fabsf(delay - time_by(w, table - 1, way, target, distance, false));
    const int changed = w.progress.status[CHANGED];
    const bool news =
        wish == QUICKEST && changed > 0 && float(step - changed) * w.model.dt < NEWS_SECONDS;
    const bool calm = delay < GAIN_SECONDS && draw * CALM_FACTOR > 1 && !news;
    if (!blocked && (step < w.agents.resolved[person] || calm)) return;
    for (int member = party.begin; member < party.end; ++member) {
        const int other = slot_in(w, party, member);
        if (other < 0) continue;
        keep_track(w, other, step);
        if (w.body.way[other] != way && (other == i || !blocked))
            return;  // a companion has gone on ahead, or has yet to come this far
    }

    const float pause = fminf(PAUSE_SHARE * delay, LONGEST_PAUSE);
    w.agents.resolved[person] = max(w.agents.resolved[person], step + int(pause / w.model.dt));
    const Option held = weigh(w, i, table, way, target);
    const bool any_exit = wish == QUICKEST || (wish == NEAREST && blocked);
    const Option best = best_option(w, i, table, any_exit ? QUICKEST : target, held);
    if (best.time == held.time || !is_worth_it(w, i, table, held, best, true)) return;
    if (best.exit == target && !w.people.sees_queues[person]) return;
    const int gate = w.ways.gate[way];
    const bool same_gate = gate >= 0 && w.ways.gate[best.way] == gate && best.exit == target;
    if (same_gate && w.gates.allowance[gate] > 0 && !blocked)
        return;  // its ways share one max_flow, so they would only lose their turn
    const bool bold = blocked || best.way == way || is_worth_a_squeeze(w, held, best);
    for (int member = party.begin; member < party.end && !bold; ++member) {
        const int other = slot_in(w, party, member);
        if (other >= 0 && is_hemmed_in(w, other, best.way)) return;
    }
    for (int member = party.begin; member < party.end; ++member) {
        const int other = slot_in(w, party, member);
        if (other >= 0 && nearest_exit(w, other, best.exit).time < INF) {
            set_target(w, other, best.exit);
            w.agents.resolved[w.body.person[other]] = step + int(RESOLVE_SECONDS / w.model.dt);
        }
    }
    if (best.exit != target) reroute(w, party, step);
    if (w.people.sees_queues[person]) {
        take(w, i, best, step);
        if (party.group >= 0) record_choice(w, party.group, i);
    }
}

// Makes members follow the ways that their companions chose, and records any new choices. So the
// first member to choose a way out of a region chooses for the others.
INLINE void keep_together(const World& w, Party party, int step) {
    w.history.stirred[party.group] = 0;  // a new choice below sets it again, for earlier members
    for (int member = party.begin; member < party.end; ++member) {
        const int i = slot_in(w, party, member);
        if (i < 0 || w.body.way[i] < 0) continue;
        const int person = w.body.person[i], choices = w.history.choices[party.group];
        if (w.agents.followed[person] < choices - 1) {
            keep_track(w, i, step);
            const Option own = weigh(w, i, own_table(w, i), w.body.way[i], w.body.target[i]);
            const Option theirs = own.way >= 0 ? following(w, i, own) : no_option();
            if (theirs.way != own.way) take(w, i, theirs, step);
        }
        const int followed = w.agents.followed[person], way = w.body.way[i];
        const bool known = followed >= max(choices - HISTORY, 0);
        if (way >= 0 &&
            !(known && w.history.way[party.group * HISTORY + followed % HISTORY] == way))
            record_choice(w, party.group, i);
    }
}

// Whether someone is new, or a gate has just changed that may bear on their exit or way.
INLINE bool must_choose(const World& w, int i, int step) {
    const int way = w.body.way[i];
    if (stage_of(w, i) != OUTWARD) return false;  // see `follow`
    if (w.progress.status[CHANGED] != step) return way == UNDECIDED;
    if (way < 0 || w.people.wish[w.body.person[i]] >= 0 || w.costs.news[w.ways.region[way]] == step)
        return true;
    return exit_by(w, own_table(w, i) & ~1, way) != w.body.target[i];
}

// The update's choice for slot i, if they are in no group.
INLINE void choose_alone(const World& w, int i, int step) {
    const int person = w.body.person[i];
    if (w.body.beyond[i] > 0 || w.people.group[person] >= 0 || doing_of(w, i) != WALKING) return;
    const float draw = uniform(w.schedule.seed, person, step) * RECONSIDER_TIME / w.tally.interval;
    if (must_choose(w, i, step))
        choose_exit(w, {-1, i, i + 1, -1}, step);
    else if (draw < 1)
        reconsider_way(w, {-1, i, i + 1, -1}, i, draw, step);
}

// The update's choice for a group. Its members take turns at reconsidering for it.
INLINE void choose_together(const World& w, int group, int step) {
    const int begin = w.groups.member_start[group], end = w.groups.member_start[group + 1];
    const int first = w.groups.member[begin];
    if (w.people.group[first] < 0) return;  // no route serves them all
    const Party party = {group, begin, end, -1};
    const bool stirred = w.history.stirred[group] || w.progress.status[CHANGED] == step;
    bool anew = false;
    for (int member = begin; member < end && stirred; ++member) {
        const int i = slot_in(w, party, member);
        anew |= i >= 0 && must_choose(w, i, step);
    }
    const float draw = uniform(w.schedule.seed, first, step) * RECONSIDER_TIME / w.tally.interval;
    if (anew) {
        choose_exit(w, at_stage(party, OUTWARD), step);
    } else if (draw < 1) {
        const int i = slot_in(w, party, begin + step / w.schedule.update % (end - begin));
        if (i >= 0) reconsider_way(w, at_stage(party, stage_of(w, i)), i, draw, step);
    }
    if (w.history.stirred[group]) keep_together(w, party, step);
}
