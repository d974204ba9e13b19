// Walls and gates: what they hide, and where a move ends.
// The twin of gpucrowd/engine/cpu/walls.py.

struct Meeting { float their_side; bool met; };

INLINE bool is_opaque(const World& w, unsigned s, int step) {
    const int kind = w.segments.kind[s];
    if (kind == OPENING || kind == DOOR) return is_shut(w.gates, w.segments.ref[s], step);
    return kind == WALL || kind == GAP;
}

// Whether slot i avoids `thing`. Things are numbered with the gates first, then the floors.
INLINE bool avoids(const World& w, int i, int thing) {
    return w.kinds.avoided[w.people.kind[w.body.person[i]] * w.kinds.things + thing] != 0;
}

// Whether a segment stops slot i in this step.
INLINE bool is_solid(const World& w, unsigned s, int i, int step) {
    const int kind = w.segments.kind[s], ref = w.segments.ref[s];
    if ((kind == DOOR || kind == SEAM) && avoids(w, i, kind == DOOR ? ref : w.gates.total + ref))
        return true;
    if (kind == SEAM && is_running(w, ref, step))  // an escalator bars those who go against it
        return w.terrain.belt_y[ref] * w.segments.ux[s] > w.terrain.belt_x[ref] * w.segments.uy[s];
    if (kind == DOOR || (kind == EXIT && ref == w.body.target[i]))
        return !admits(w, ref, w.body.person[i], step);
    return kind < DOOR;
}

// How far left of a segment a neighbour is, and whether the line to them meets it.
INLINE Meeting meeting(
    const Segments& segments, unsigned s, float x, float y, float dx, float dy, float slack
) {
    const auto [along, side] = along_and_side(segments, s, x, y);
    const float ux = segments.ux[s], uy = segments.uy[s];
    const float fall = dx * uy - dy * ux;
    const float depth = fmaxf(fall, fmaxf(side, 1e-6f));
    const float at = along * depth + (dx * ux + dy * uy) * fmaxf(side, 0);  // times `depth`
    return {side - fall, at >= -slack * depth && at <= (segments.length[s] + slack) * depth};
}

INLINE bool hides(const Segments& segments, unsigned s, float x, float y, float dx, float dy) {
    const auto [their_side, met] = meeting(segments, s, x, y, dx, dy, 1e-3f);
    return their_side < 0 && met;
}

// Whether someone of another floor is seen through the seam, or has only just crossed it.
INLINE bool shows(const Segments& segments, unsigned seam, float x, float y, float dx, float dy) {
    const auto [their_side, met] = meeting(segments, seam, x, y, dx, dy, 0);
    return their_side < SKIN && met;
}

// The part of a move that the walls allow.
// The first round slides along them. The second shortens the move so that it ends at least
// CLEARANCE / 2 from each: the distance to a segment is convex, so its tangent is a lower bound.
INLINE float2 slide(const World& w, int i, int cell, int step, float mx, float my) {
    const unsigned start = w.grid.segment_start[cell], end = w.grid.segment_start[cell + 1];
    const float x = w.now.x[i], y = w.now.y[i];
    float scale = 1;
    // The clearance differs a little by person, or a corner would bring two onto one point.
    const float clearance = CLEARANCE * (1 + 0.1f * uniform(0, w.body.person[i], 0));
    for (int shortening = 0; shortening < 2; ++shortening) {
        for (unsigned entry = start; entry < end; ++entry) {
            const unsigned s = w.grid.segment[entry];
            const auto [along, side] = along_and_side(w.segments, s, x, y);
            if (side <= 0 || !is_solid(w, s, i, step)) continue;
            const auto [distance, nx, ny] = offset_from(w.segments, s, along, side);
            const float approach = -(mx * nx + my * ny);
            if (shortening) {
                const float allowed = fmaxf(distance - CLEARANCE / 2, 0);
                if (approach > allowed) scale = fminf(scale, allowed / approach);
            } else {
                const float excess = approach - fmaxf(distance - clearance, -0.25f * w.model.dt);
                if (excess > 0) mx += excess * nx, my += excess * ny;
            }
        }
    }
    return {mx * scale, my * scale};
}

// The share of a move that is kept, if it enters `floor` after the share `entered`. A landing may
// be shallower than a step is long. The move then ends in the middle of the landing.
INLINE float share_kept(
    const World& w, int floor, float x, float y, float mx, float my, float entered
) {
    const int cell = cell_of(w.grid, floor, x + entered * mx, y + entered * my);
    float kept = 1;
    if (cell < 0) return kept;
    const unsigned start = w.grid.segment_start[cell], end = w.grid.segment_start[cell + 1];
    for (unsigned entry = start; entry < end; ++entry) {
        const unsigned s = w.grid.segment[entry];
        if (w.segments.kind[s] == SEAM && crosses(w.segments, s, x, y, x + mx, y + my)) {
            const float side = along_and_side(w.segments, s, x, y).side;
            const float left = side / (side - along_and_side(w.segments, s, x + mx, y + my).side);
            kept = fminf(kept, 0.5f * (entered + fmaxf(left, entered)));
        }
    }
    return kept;
}

INLINE void mark_line(const World& w, int i, int line, float time) {
    const long long at = 1ll * line * w.tally.people + w.body.person[i];
    if (isnan(w.tally.line_time[at])) w.tally.line_time[at] = time;
}

// Records the measuring lines of a floor that are crossed in the very move that enters it.
INLINE void mark_lines_beyond(const World& w, int i, int floor, float to_x, float to_y, int step) {
    const Segments& segments = w.segments;
    const float x = w.now.x[i], y = w.now.y[i];
    const int cell = cell_of(w.grid, floor, to_x, to_y);
    for (unsigned k = w.grid.segment_start[cell]; k < w.grid.segment_start[cell + 1]; ++k) {
        const unsigned s = w.grid.segment[k];
        if (segments.kind[s] != LINE || !crosses(segments, s, x, y, to_x, to_y)) continue;
        const float side = along_and_side(segments, s, x, y).side;
        const float share = fmaxf(side, 0) / (side - along_and_side(segments, s, to_x, to_y).side);
        mark_line(w, i, segments.ref[s], (float(step) + share) * w.model.dt);
    }
}

// Records that slot i has left by their exit, and starts their walk beyond it.
INLINE void leave(const World& w, int i, int cell, int step) {
    const float time = float(step + 1) * w.model.dt;
    const unsigned start = w.grid.segment_start[cell], end = w.grid.segment_start[cell + 1];
    const float x = w.next.x[i], y = w.next.y[i], ex = w.next.ex[i], ey = w.next.ey[i];
    atomicAdd(&w.gates.passed[w.body.target[i]], 1);
    atomicAdd(&w.progress.status[LEFT], 1);
    w.progress.status[PROGRESSED] = step + 1;
    if (w.body.way[i] >= 0) atomicAdd(&w.traffic.passed[w.body.way[i]], 1);
    w.tally.exit_time[w.body.person[i]] = time;
    count_exit(w, i, step + 1);
    if (w.schedule.has_journeys) pass_gate(w, i, w.body.target[i], step);
    w.body.beyond[i] = ex != 0 || ey != 0 ? 1e-6f : FAR;
    for (unsigned entry = start; entry < end; ++entry) {
        const unsigned s = w.grid.segment[entry];  // a line drawn on the exit counts its people
        if (w.segments.kind[s] != LINE) continue;
        const auto [along, side] = along_and_side(w.segments, s, x, y);
        if (offset_from(w.segments, s, along, side).distance < 2 * AT_EXIT)
            mark_line(w, i, w.segments.ref[s], time);
    }
}

// Corrects the move of someone near a segment. Walls hold it back, and it may cross doors,
// measuring lines, a seam or their exit. `arrived` says that they stand in their exit's area.
INLINE void move(const World& w, int i, int cell, int step, bool arrived) {
    const Segments& segments = w.segments;
    const unsigned start = w.grid.segment_start[cell], end = w.grid.segment_start[cell + 1];
    const float dt = w.model.dt, x = w.now.x[i], y = w.now.y[i], time = float(step) * dt;
    const int target = w.body.target[i];
    int floor = w.body.floor[i];
    const float vx = w.next.vx[i], vy = w.next.vy[i];
    auto [mx, my] = slide(w, i, cell, step, vx * dt, vy * dt);
    float to_x = x + mx, to_y = y + my, nearest = FAR, entered = 0;
    int gate = arrived ? target : -1;
    for (unsigned entry = start; entry < end; ++entry) {
        const unsigned s = w.grid.segment[entry];
        const int kind = segments.kind[s], ref = segments.ref[s];
        if (kind < DOOR || (kind == EXIT && ref != target)) continue;
        const bool crossed = crosses(segments, s, x, y, to_x, to_y);
        const float side = along_and_side(segments, s, x, y).side;
        const auto [to_along, to_side] = along_and_side(segments, s, to_x, to_y);
        const auto [distance, nx, ny] = offset_from(segments, s, to_along, to_side);
        if ((kind == DOOR || kind == EXIT) && w.gates.allowance[ref] > 0 && to_side >= 0) {
            const float inward = -(w.next.ex[i] * nx + w.next.ey[i] * ny);
            const float stride = fmaxf(-(vx * nx + vy * ny), 0) * dt * float(w.schedule.sort);
            if ((inward > 0 || kind == EXIT) && distance < fminf(AT_EXIT + stride, nearest))
                gate = ref, nearest = distance;
        }
        if (kind == EXIT) {
            arrived |= crossed || (to_side >= 0 && distance < AT_EXIT);
        } else if (crossed && kind == SEAM) {
            floor = ref, entered = fmaxf(side, 0) / (side - to_side);
        } else if (crossed && kind == DOOR && side >= 0) {
            atomicAdd(&w.gates.passed[ref], 1);
            count_door(w, i, s, step + 1);
            if (w.schedule.has_journeys) pass_gate(w, i, ref, step);
        } else if (crossed && kind == LINE) {
            mark_line(w, i, ref, time + dt * fmaxf(side, 0) / (side - to_side));
        }
    }

    if (floor != w.body.floor[i]) {
        const float kept = share_kept(w, floor, x, y, mx, my, entered);
        to_x = x + kept * mx, to_y = y + kept * my;
    }
    const int to_cell = cell_of(w.grid, floor, to_x, to_y);
    if (to_cell < 0 || !w.grid.on_floor[to_cell])  // the kernels index only cells of the floor
        to_x = x, to_y = y, mx = my = 0, floor = w.body.floor[i];
    if (floor != w.body.floor[i]) {
        mark_lines_beyond(w, i, floor, to_x, to_y, step);
        count_floor_change(w, i, floor, step + 1);
        w.body.slack[i] = 0;
        const int way = w.body.way[i];
        if (w.terrain.escalators > 0) count_ride(w, i, floor, mx, my);
        if (way >= 0 && w.ways.flight[way] == floor && w.ways.escalator[way] != floor)
            atomicAdd(&w.tally.entered[floor], 1);  // not those who are jostled onto it
    }
    w.next.x[i] = to_x, w.next.y[i] = to_y, w.body.floor[i] = floor;
    w.next.vx[i] = mx / dt, w.next.vy[i] = my / dt;
    if (time < w.body.delay[i]) return;
    if (arrived && admits(w, target, w.body.person[i], step)) {
        leave(w, i, cell, step);
        // The wall behind the exit must not brake a leaver, or the flow would depend on dt.
        w.next.x[i] = x + vx * dt, w.next.y[i] = y + vy * dt, w.next.vx[i] = vx, w.next.vy[i] = vy;
    } else if (gate >= 0) {
        wait_at(w, gate, i, step);
    }
}
