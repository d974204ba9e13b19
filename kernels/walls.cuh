// Walls and gates: how they push, what they hide, and where a move ends.
// The twin of gpucrowd/engine/cpu/walls.py.

struct Surroundings {
    float soft_x, soft_y;        // the walls' repulsion
    float hard_x, hard_y;        // their contact force
    float added;                 // see added_mass
    float wall;                  // the distance to the nearest wall
    float nearest;               // the distance to the nearest segment of any kind
    unsigned long long screens;  // bit k % 64 is set if the cell's segment k may hide a neighbour
};

struct Meeting { float their_side; bool met; };

// A number from 0 to below 1 that looks random (multiplicative hashing).
INLINE float lot(unsigned person, unsigned draw) {
    const unsigned bits = (person + draw * 40503) * GOLDEN;
    return float(bits >> 8) * (1.0f / (1 << 24));
}

INLINE bool is_shut(const Gates& gates, int gate, int step) {
    const int opens = gates.opens[gate], closes = gates.closes[gate];
    return !(opens <= closes ? opens <= step && step < closes : step < closes || step >= opens);
}

// Ten sorts' worth, so that each sort admits only a tenth of those who wait.
INLINE float full_credit(const Gates& gates, int gate) {
    return fmaxf(10 * gates.allowance[gate], 1);
}

// As the credit grows, the lowest lot passes first and spends it, not a whole rank at once.
INLINE bool admits(const Gates& gates, int gate, int person, int step) {
    const float price = full_credit(gates, gate) * lot(person, gates.charged[gate]);
    return gates.credit[gate] > price && !is_shut(gates, gate, step);
}

INLINE bool is_opaque(const World& w, unsigned s, int step) {
    const int kind = w.segments.kind[s];
    if (kind == OPENING || kind == DOOR) return is_shut(w.gates, w.segments.ref[s], step);
    return kind == WALL || kind == GAP;
}

INLINE bool repels(const World& w, unsigned s, int target, int step) {
    const int kind = w.segments.kind[s], ref = w.segments.ref[s];
    if (kind == EXIT || (kind == OPENING && ref == target))
        return kind == EXIT && ref == target && is_shut(w.gates, ref, step);
    return kind == OPENING || is_opaque(w, s, step);
}

INLINE bool is_solid(const World& w, unsigned s, int i, int step) {
    const int kind = w.segments.kind[s], ref = w.segments.ref[s];
    if (kind == DOOR || (kind == EXIT && ref == w.body.target[i]))
        return !admits(w.gates, ref, w.body.person[i], step);
    return kind < DOOR;
}

// Whether the distance to the walls has a local minimum here, so that a corner pushes once.
INLINE bool faces(const Segments& segments, unsigned s, float along, float side) {
    if (along > segments.length[s]) return side > 0 && segments.open_end[s] != 0;
    if (along >= 0) return side > 0;
    const float px = segments.px[s], py = segments.py[s], ux = segments.ux[s], uy = segments.uy[s];
    if (px == 0 && py == 0) return side > 0 && segments.kind[s] == WALL;
    const float cosine = px * ux + py * uy, sine = px * uy - py * ux;
    return along * cosine - side * sine > 0 && (side > 0 || along * sine + side * cosine > 0);
}

INLINE Surroundings feel_walls(const World& w, int i, int cell, int step) {
    const Parameters& p = w.model;
    const Segments& segments = w.segments;
    const unsigned start = w.grid.segment_start[cell], end = w.grid.segment_start[cell + 1];
    const float x = w.now.x[i], y = w.now.y[i];
    float soft_x = 0, soft_y = 0, hard_x = 0, hard_y = 0, added = 0, wall = FAR, nearest = FAR;
    unsigned long long screens = 0;
    for (unsigned entry = start; entry < end; ++entry) {
        const unsigned s = w.grid.segment[entry];
        const auto [along, side] = along_and_side(segments, s, x, y);
        if (side > p.range || (side < -1e-3f && along >= 0)) continue;
        const auto [distance, nx, ny] = offset_from(segments, s, along, side);
        if (distance >= p.range) continue;
        nearest = fminf(nearest, distance);
        if (side > 0 && is_opaque(w, s, step)) screens |= 1ull << ((entry - start) & 63);
        if (!(faces(segments, s, along, side) && repels(w, s, w.body.target[i], step))) continue;
        wall = fminf(wall, distance);
        const float overlap = w.body.radius[i] - distance;
        const float push = repulsion(p.wall_repulsion, p.wall_repulsion_length, -overlap);
        soft_x += push * nx, soft_y += push * ny;
        if (overlap > 0) {
            const float vx = w.now.vx[i], vy = w.now.vy[i];
            const auto [fx, fy] = contact(p, overlap, nx, ny, -vx, -vy);
            const float extra = cushion(p, -(vx * nx + vy * ny));
            hard_x += fx + extra * nx, hard_y += fy + extra * ny;
            added += added_mass(p, overlap, push / p.wall_repulsion_length);
        }
    }
    return {soft_x, soft_y, hard_x, hard_y, added, wall, nearest, screens};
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
    // It differs a little by person, or a corner would bring two of them onto one point.
    const float clearance = CLEARANCE * (1 + 0.1f * lot(w.body.person[i], 0));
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

INLINE void mark_line(const World& w, int i, int line, float time) {
    const long long at = 1ll * line * w.tally.people + w.body.person[i];
    if (isnan(w.tally.line_time[at])) w.tally.line_time[at] = time;
}

INLINE void leave(const World& w, int i, int cell, float time) {
    const unsigned start = w.grid.segment_start[cell], end = w.grid.segment_start[cell + 1];
    const float x = w.next.x[i], y = w.next.y[i], ex = w.next.ex[i], ey = w.next.ey[i];
    atomicAdd(&w.gates.passed[w.body.target[i]], 1);
    w.tally.exit_time[w.body.person[i]] = time;
    w.body.beyond[i] = ex != 0 || ey != 0 ? 1e-6f : FAR;
    for (unsigned entry = start; entry < end; ++entry) {
        const unsigned s = w.grid.segment[entry];  // a line drawn on the exit counts its people
        if (w.segments.kind[s] != LINE) continue;
        const auto [along, side] = along_and_side(w.segments, s, x, y);
        if (offset_from(w.segments, s, along, side).distance < 2 * AT_EXIT)
            mark_line(w, i, w.segments.ref[s], time);
    }
}

// The move of someone near a segment: held by walls, over seams and lines, and out.
INLINE void move(const World& w, int i, int cell, int step, bool arrived) {
    const Segments& segments = w.segments;
    const unsigned start = w.grid.segment_start[cell], end = w.grid.segment_start[cell + 1];
    const float dt = w.model.dt, x = w.now.x[i], y = w.now.y[i], time = float(step) * dt;
    const int target = w.body.target[i];
    int floor = w.body.floor[i];
    const float vx = w.next.vx[i], vy = w.next.vy[i];
    auto [mx, my] = slide(w, i, cell, step, vx * dt, vy * dt);
    float to_x = x + mx, to_y = y + my;
    for (unsigned entry = start; entry < end; ++entry) {
        const unsigned s = w.grid.segment[entry];
        const int kind = segments.kind[s], ref = segments.ref[s];
        if (kind < DOOR || (kind == EXIT && ref != target)) continue;
        const bool crossed = crosses(segments, s, x, y, to_x, to_y);
        const float side = along_and_side(segments, s, x, y).side;
        const auto [to_along, to_side] = along_and_side(segments, s, to_x, to_y);
        if (kind == EXIT) {
            const float distance = offset_from(segments, s, to_along, to_side).distance;
            arrived |= crossed || (to_side >= 0 && distance < AT_EXIT);
        } else if (crossed && kind == SEAM) {
            floor = ref;
        } else if (crossed && kind == DOOR && side >= 0) {
            atomicAdd(&w.gates.passed[ref], 1);
        } else if (crossed && kind == LINE) {
            mark_line(w, i, ref, time + dt * fmaxf(side, 0) / (side - to_side));
        }
    }

    const int to_cell = cell_of(w.grid, floor, to_x, to_y);
    if (to_cell < 0 || w.grid.first_node[to_cell] < 0)  // the kernels index only cells of the floor
        to_x = x, to_y = y, mx = my = 0, floor = w.body.floor[i];
    w.next.x[i] = to_x, w.next.y[i] = to_y, w.body.floor[i] = floor;
    w.next.vx[i] = mx / dt, w.next.vy[i] = my / dt;
    arrived &= time >= w.body.delay[i];
    if (arrived && admits(w.gates, target, w.body.person[i], step)) {
        leave(w, i, cell, float(step + 1) * dt);
        // The wall behind the exit must not brake a leaver, or the flow would depend on dt.
        w.next.x[i] = x + vx * dt, w.next.y[i] = y + vy * dt, w.next.vx[i] = vx, w.next.vy[i] = vy;
    }
}
