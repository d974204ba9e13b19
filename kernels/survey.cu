// What is looked at twice a second: groups' centres, waiting, progress and density.
// The twin of gpucrowd/engine/cpu/survey.py.

INLINE void survey_slot(const World& w, int i, int step) {
    w.body.focus[i] = i;
    if (w.body.beyond[i] > 0) return;
    const int person = w.body.person[i];
    w.mind.slot[person] = i;
    const float slow = fminf(WAITING_SPEED, 0.5f * w.body.speed[i]);
    const bool under_way = float(step) * w.model.dt >= w.body.delay[i] + w.tally.interval;
    const float vx = w.now.vx[i], vy = w.now.vy[i];
    if (under_way && vx * vx + vy * vy < slow * slow)
        w.tally.waiting_time[person] += w.tally.interval;
    join_queue(w, i, step);
    const bool coming = (step + w.schedule.survey) % w.schedule.review == 0;
    if (coming && step - w.progress.status[PROGRESSED] >= w.schedule.review)
        w.body.slack[i] = 0;  // so that even the slowest find their distance anew for the review
    if (step % w.schedule.review == 0 && w.body.way[i] >= 0) {
        const float pace = w.regions.pace[w.ways.region[w.body.way[i]]];
        if (w.body.remaining[i] < w.mind.mark[person] - PROGRESS * pace)
            w.mind.mark[person] = w.body.remaining[i], w.progress.status[PROGRESSED] = step;
    }
}

INLINE void survey_cell(const World& w, int cell, int step) {
    const Tally& tally = w.tally;
    int count = 0;
    for (int i = w.sorting.start[cell * BINS]; i < w.sorting.start[(cell + 1) * BINS]; ++i)
        count += w.body.beyond[i] == 0;
    if (count == 0 && tally.density[cell] < 1e-3f) return;
    const float weight = fmaxf(tally.interval / DENSITY_TIME, 1 / (1 + float(step)));
    float density = tally.density[cell];
    density += weight * (float(count) * tally.per_area[cell] - density);
    tally.density[cell] = density, tally.peak[cell] = fmaxf(tally.peak[cell], density);
    if (density > CONGESTED_DENSITY && step > 0) tally.congested_time[cell] += tally.interval;
}

// -1 for someone who has left, or has yet to come.
INLINE int slot_of(const World& w, int member) {
    const int person = w.company.member[member];
    return isnan(w.tally.exit_time[person]) ? w.mind.slot[person] : -1;
}

// Follows the line from i to j, over seams, in pieces within the range of the walls' lists.
INLINE bool in_sight(const World& w, int i, int j, float distance, int step) {
    float x = w.now.x[i], y = w.now.y[i];
    int floor = w.body.floor[i];
    const int pieces = int(distance / w.model.range) + 1;
    const float dx = (w.now.x[j] - x) / float(pieces), dy = (w.now.y[j] - y) / float(pieces);
    for (int piece = 0; piece < pieces; ++piece) {
        const int cell = cell_of(w.grid, floor, x, y);
        if (cell < 0 || !w.grid.on_floor[cell]) return false;
        const unsigned start = w.grid.segment_start[cell], end = w.grid.segment_start[cell + 1];
        for (unsigned entry = start; entry < end; ++entry) {
            const unsigned s = w.grid.segment[entry];
            if (crosses(w.segments, s, x, y, x + dx, y + dy)) {
                if (w.segments.kind[s] == SEAM)
                    floor = w.segments.ref[s];
                else if (is_opaque(w, s, step))
                    return false;
            }
        }
        x += dx, y += dy;
    }
    return floor == w.body.floor[j];
}

// λ to that person, or else the member's strongest tie in the group.
INLINE float tie_to(const World& w, int member, int person) {
    const Company& company = w.company;
    for (int entry = company.tie_start[member]; entry < company.tie_start[member + 1]; ++entry)
        if (company.tie[entry] == person) return company.strength[entry];
    return company.strongest[member];
}

// Members heed the centre, unless they are lost. The centre heeds the furthest of them.
INLINE void bond(const World& w, int group, int step) {
    const Parameters& p = w.model;
    const float *x = w.now.x, *y = w.now.y;
    const Body& body = w.body;
    const int begin = w.company.member_start[group], end = w.company.member_start[group + 1];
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

    const float comfort = p.comfort_distance * sqrtf(float(size - 1));
    float furthest = 0;
    body.pull[centre] = 0, body.comfort[centre] = comfort;
    for (int member = begin; member < end; ++member) {
        const int i = slot_of(w, member);
        if (i < 0 || i == centre) continue;
        const int person = body.person[i];
        const float dx = x[i] - x[centre], dy = y[i] - y[centre];
        const float distance = sqrtf(dx * dx + dy * dy);
        w.tally.separation[person] = fmaxf(w.tally.separation[person], distance);
        const bool lost = 0 < p.lost_distance && p.lost_distance < distance;
        if (lost || !in_sight(w, i, centre, distance, step)) continue;
        body.focus[i] = centre, body.comfort[i] = comfort;
        body.pull[i] = tie_to(w, member, body.person[centre]);
        if (distance > furthest) body.focus[centre] = i, furthest = distance;
    }
}

extern "C" __global__ void survey_all(const World w, const int* clock, int since) {
    const int i = thread_index(), step = *clock + since;
    if (i < w.sorting.slots[0]) survey_slot(w, i, step);
    if (i < w.tally.cells) survey_cell(w, i, step);
}

extern "C" __global__ void assess_all(const World w, const int* clock, int since) {
    const int i = thread_index(), step = *clock + since;
    if (i < w.ways.total) assess(w, i, step);
    if (i < w.company.groups) bond(w, i, step);
}
