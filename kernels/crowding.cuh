// Measures the density at a patch's probes.
//
// navigation/probes.py defines density. The twin of gpucrowd/engine/cpu/crowding.py.

INLINE bool is_deserted(const World& w, int patch) {
    const Probes& probes = w.probes;
    for (int row = probes.row_start[patch]; row < probes.row_start[patch + 1]; ++row)
        if (w.sorting.start[probes.first_bin[row]] < w.sorting.start[probes.end_bin[row]])
            return false;
    return true;
}

// Adds what the person in slot j counts for at each probe. It is 0 behind a wall.
INLINE void add_weight(const World& w, int patch, int j, float (&people)[PATCH]) {
    const Segments& segments = w.segments;
    const float x = w.now.x[j], y = w.now.y[j];
    const float *to_x = w.probes.x + patch * PATCH, *to_y = w.probes.y + patch * PATCH;
    unsigned hidden = 0;
    for (int entry = w.probes.wall_start[patch]; entry < w.probes.wall_start[patch + 1]; ++entry) {
        const int s = w.probes.wall[entry];
        const auto [along, side] = along_and_side(segments, s, x, y);
        if (side >= 0) continue;
        const float ux = segments.ux[s], uy = segments.uy[s], length = segments.length[s];
        for (int k = 0; k < PATCH; ++k) {
            const float dx = to_x[k] - x, dy = to_y[k] - y, rise = dy * ux - dx * uy;
            const float at = along * rise - (dx * ux + dy * uy) * side;  // times `rise`
            const bool through = at >= -JOINT * rise && at <= (length + JOINT) * rise;
            hidden |= unsigned(through && rise > -side) << k;
        }
    }
#pragma unroll
    for (int k = 0; k < PATCH; ++k) {
        const float dx = to_x[k] - x, dy = to_y[k] - y;
        const float near = fmaxf(1 - (dx * dx + dy * dy) / (DENSITY_RADIUS * DENSITY_RADIUS), 0);
        people[k] += hidden >> k & 1 ? 0 : near * near;
    }
}

// Counts slot j at their level of service, if they are under way in this patch. Those who wait on a
// walkway or ride an escalator are graded on the scale for queues.
INLINE void grade(const World& w, int patch, int j, int step) {
    const Probes& probes = w.probes;
    const float u = (w.now.x[j] - probes.west[patch]) * probes.per_metre;
    const float v = (w.now.y[j] - probes.south[patch]) * probes.per_metre;
    if (u < 0 || u >= PATCH_SIDE || v < 0 || v >= PATCH_SIDE) return;
    const bool waiting = is_waiting(w, j, step);
    if (w.body.free[j] == 0 && !waiting) return;
    const float density = w.crowding.density[patch * PATCH + int(v) * PATCH_SIDE + int(u)];
    const bool walkway = probes.scale[patch] == FRUIN_WALKWAY;
    const bool queuing = walkway ? waiting : is_running(w, w.body.floor[j], step);
    const int bounds = (GRADES - 1) * (queuing ? FRUIN_QUEUE : probes.scale[patch]);
    int at = 0;
    for (int bound = bounds; bound < bounds + GRADES - 1; ++bound)
        at += density > probes.bound[bound];
    w.crowding.seen[(2 * patch + queuing) * GRADES + at] += DENSITY_UPDATES * w.schedule.update;
}

// The congested share of the time between two measurements, if density changes linearly.
INLINE float share_congested(float before, float after) {
    const float excess = fmaxf(fmaxf(before, after) - CONGESTED_DENSITY, 0);
    const float change = fabsf(after - before);
    return excess > change ? 1 : excess / fmaxf(change, 1e-9f);
}

// Updates the smoothed density, its peak and the congested time at a patch's probes. A patch with
// nobody near is skipped, and the decay that it missed is applied when someone comes.
INLINE void measure_patch(const World& w, int patch, int step) {
    const Probes& probes = w.probes;
    const Crowding& crowding = w.crowding;
    if (!crowding.dense[patch] && is_deserted(w, patch)) return;
    const float interval = DENSITY_UPDATES * w.tally.interval;
    const float weight = step > 0 ? 1 - expf(-interval / DENSITY_TIME) : 1;
    const int missed = (step - crowding.looked[patch]) / (DENSITY_UPDATES * w.schedule.update) - 1;
    if (missed > 0) {
        const float kept = expf(float(-min(missed, 64)) * interval / DENSITY_TIME);
        for (int k = 0; k < PATCH; ++k) crowding.density[patch * PATCH + k] *= kept;
    }
    float people[PATCH] = {};
    for (int row = probes.row_start[patch]; row < probes.row_start[patch + 1]; ++row) {
        const int end = w.sorting.start[probes.end_bin[row]];
        for (int j = w.sorting.start[probes.first_bin[row]]; j < end; ++j) {
            if (w.body.beyond[j] > 0) continue;
            add_weight(w, patch, j, people);
            if (step > 0) grade(w, patch, j, step);
        }
    }
    bool dense = false;
#pragma unroll
    for (int k = 0; k < PATCH; ++k) {
        const int probe = patch * PATCH + k;
        const float before = crowding.density[probe];
        const float density = before + weight * (people[k] * probes.per_area[probe] - before);
        crowding.density[probe] = density > 1e-6f ? density : 0;
        crowding.peak[probe] = fmaxf(crowding.peak[probe], density);
        if (step > 0 && fmaxf(before, density) > CONGESTED_DENSITY)
            crowding.congested_time[probe] += interval * share_congested(before, density);
        dense |= density > CONGESTED_DENSITY;
    }
    crowding.looked[patch] = step, crowding.dense[patch] = dense;
}
