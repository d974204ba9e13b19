// One step, with a thread for each slot. The twin of gpucrowd/engine/cpu/step.py.
//
// A thread reads the others from `now` and writes itself to `next`. Threads meet only in
// whole-number counts and in the gates' lists, so their order cannot change the result.

// What the passes hand on, in registers. It starts as that of someone who has left.
struct Work {
    int cell = -1, strip = 0;
    unsigned long long screens = 0;
    float nearest = 0;  // the distance to a segment; -1: inside the exit's area
    float wall = FAR;
    float free = 0;  // the free speed here; 0 before setting off
    float ex = 0, ey = 0;
    float fx = 0, fy = 0, added = 0;
    float way = FAR, urge = 0, crowding = 0;
    float front = 0, flank = 0;  // Σ q x/d and Σ q y/d: the crowding ahead, and to the left
    float focus_x = 0, focus_y = 0;
};

// The walls' force, and where the companion is.
INLINE void orient(const World& w, Work& work, int i, int step) {
    const float ex = work.ex = w.next.ex[i], ey = work.ey = w.next.ey[i];
    if (w.body.beyond[i] > 0) {
        work.free = w.body.speed[i];
        return;
    }
    const Parameters& p = w.model;
    const float x = w.now.x[i], y = w.now.y[i], free = w.body.free[i];
    const auto [cell, u, v] = locate(w.grid, w.body.floor[i], x, y);
    const Surroundings walls = feel_walls(w, i, cell, step);
    const float nearest = w.body.remaining[i] < 0 ? -1 : walls.nearest;
    float fx = walls.hard_x, fy = walls.hard_y;
    if (free > 0) {
        const float braking = p.wall_steering * fminf(walls.soft_x * ex + walls.soft_y * ey, 0);
        fx = fx + walls.soft_x - braking * ex, fy = fy + walls.soft_y - braking * ey;
    }
    work.cell = cell, work.strip = int(u * float(BINS)), work.screens = walls.screens;
    work.nearest = nearest, work.wall = walls.wall, work.free = free;
    work.fx = fx, work.fy = fy, work.added = walls.added;
    const int focus = w.body.focus[i];
    work.focus_x = w.now.x[focus] - x, work.focus_y = w.now.y[focus] - y;
}

// For another exit, for another way out of the same region, or for the same way back.
INLINE bool is_bound_elsewhere(const World& w, int i, int j) {
    if (w.body.target[j] != w.body.target[i]) return true;
    const int way = w.body.way[i], theirs = w.body.way[j];
    if (way < 0 || theirs < 0 || theirs == way) return false;
    return w.ways.region[theirs] == w.ways.region[way] || theirs == w.ways.back[way];
}

// Whether one of the screens that `feel_walls` found hides a neighbour.
INLINE bool screened(
    const World& w, const Work& work, float x, float y, float dx, float dy, int step
) {
    for (unsigned long long screens = work.screens; screens; screens &= screens - 1) {
        unsigned entry = w.grid.segment_start[work.cell] + __ffsll(screens) - 1;
        for (; entry < w.grid.segment_start[work.cell + 1]; entry += 64) {
            const unsigned s = w.grid.segment[entry];
            if (hides(w.segments, s, x, y, dx, dy) && is_opaque(w, s, step) &&
                along_and_side(w.segments, s, x, y).side > 0)
                return true;
        }
    }
    return false;
}

// The sums over everyone in range and in sight.
INLINE void meet(const World& w, Work& work, int i, int step) {
    const Parameters& p = w.model;
    const Grid& grid = w.grid;
    const Motion& now = w.now;
    const float x = now.x[i], y = now.y[i], ex = work.ex, ey = work.ey, radius = w.body.radius[i];
    float strength = work.free > 0 ? p.repulsion : 0;
    if (w.zones.total > 0)  // a zone weakens the drive, which repulsion must not outweigh for good
        strength *= 1 - now.impatience[i] * (1 - pace_at(w.zones, work.cell, x, y));
    for (unsigned row = grid.row_start[work.cell]; row < grid.row_start[work.cell + 1]; ++row) {
        const int seam = grid.row_seam[row];
        if (seam >= 0 && along_and_side(w.segments, seam, x, y).side < -0.01f) continue;
        const int middle = grid.row_cell[row] * BINS + work.strip;
        const int end = w.sorting.start[middle + BINS + 1];
        for (int j = w.sorting.start[middle - BINS]; j < end; ++j) {
            const float dx = now.x[j] - x, dy = now.y[j] - y;
            const float square = dx * dx + dy * dy;
            if (!(square > 0 && square < p.range * p.range)) continue;
            if (seam >= 0 && !shows(w.segments, seam, x, y, dx, dy)) continue;
            if (screened(w, work, x, y, dx, dy, step)) continue;

            const float distance = sqrtf(square);
            const float inverse = 1 / distance;
            const float ahead = dx * ex + dy * ey, aside = dy * ex - dx * ey;
            const float their_ex = now.ex[j], their_ey = now.ey[j];
            float radii = w.body.radius[j] + radius;
            bool heeded = leads(dx, dy, their_ex + ex, their_ey + ey);
            float bias = 1e-3f;
            const float facing = their_ex * ex + their_ey * ey;
            if (facing < 0 && is_bound_elsewhere(w, i, j)) {
                const float impatience = fmaxf(now.impatience[j], now.impatience[i]);
                radii = squeezed(p, radii, facing, impatience);
                if (opposed(facing)) heeded = true, bias = p.keep_right;
            }

            const float gap = distance - radii;
            const float push = repulsion(strength, p.repulsion_length, gap);
            const float weighted = push * inverse * attention(p, ahead * inverse);
            work.fx -= weighted * dx, work.fy -= weighted * dy;
            if (gap < 0) {
                const float dvx = now.vx[j] - now.vx[i], dvy = now.vy[j] - now.vy[i];
                const auto [cx, cy] = contact(p, -gap, -dx * inverse, -dy * inverse, dvx, dvy);
                work.fx += cx, work.fy += cy;
                work.added += added_mass(p, -gap, push * (1 / p.repulsion_length));
            }

            const float their_way = heeded && ahead > 0 ? headway(p, gap, aside, radii) : FAR;
            work.way = fminf(work.way, their_way);
            work.urge += dodge(p, their_way, aside + bias);
            const float near = nearness(square);
            work.crowding += near;
            work.front += near * inverse * ahead, work.flank += near * inverse * aside;
        }
    }
}

// Drive, group force and the new velocity, which it also returns.
INLINE float2 integrate(const World& w, const Work& work, int i) {
    const Parameters& p = w.model;
    const Motion& now = w.now;
    const float x = now.x[i], y = now.y[i], vx = now.vx[i], vy = now.vy[i];
    const float ex = work.ex, ey = work.ey, free = work.free, impatience = now.impatience[i];
    const float room = elbow_room(p, work.crowding);
    const float speed = walking_speed(p, free, work.way);
    const float press = pressure(free, speed, work.crowding, impatience);
    auto [forward, left] = desired_velocity(
        free,
        speed - p.surge * press * work.front,
        sidestep(p, free, speed, work.urge, room) - p.spreading * press * work.flank
    );

    const float dx = work.focus_x, dy = work.focus_y;
    const float pull = w.body.pull[i], comfort = w.body.comfort[i] * 0.5f * (1 + room);
    const float distance = sqrtf(dx * dx + dy * dy);
    const float inverse = 1 / fmaxf(distance, TINY);
    const float ahead = (dx * ex + dy * ey) * inverse, aside = (dy * ex - dx * ey) * inverse;
    const float willing = willingness(p, room, impatience, work.wall, distance - comfort);
    float drag = vision(p, ahead) * willing * (pull > 0 ? 1 : p.centre_waits);
    drag = distance > 0 && free > 0 ? drag : 0;
    const float tug = belonging(p, pull, distance, comfort) * speed / fmaxf(free, TINY);

    const float rate = 1 / p.relaxation_time, per_mass = 1 / p.mass;
    forward = forward * rate + tug * ahead * (ahead < 0 ? willing : 1);
    left = left * rate + tug * aside;
    const float ax = forward * ex - left * ey - vx * rate + work.fx * per_mass;
    const float ay = forward * ey + left * ex - vy * rate + work.fy * per_mass;
    const float top = top_speed(p, w.body.speed[i]);
    const float2 v = accelerate(p, vx, vy, ax, ay, drag, work.added, top);
    const float progress = v.x * ex + v.y * ey;
    w.next.impatience[i] = lose_patience(p, impatience, progress, free);
    w.next.vx[i] = v.x, w.next.vy[i] = v.y;
    w.next.x[i] = x + v.x * p.dt, w.next.y[i] = y + v.y * p.dt;
    return v;
}

// Six blocks on a multiprocessor leave a thread 80 registers. With 64 it would spill.
extern "C" __global__ void __launch_bounds__(THREADS, 6) step(
    const World w, const int* clock, int since
) {
    const int i = thread_index(), step = *clock + since;
    if (i >= w.sorting.slots[0]) return;
    Work work;
    orient(w, work, i, step);
    if (work.cell >= 0) meet(w, work, i, step);
    const auto [vx, vy] = integrate(w, work, i);
    const float reach = (fabsf(vx) + fabsf(vy)) * w.model.dt;
    if (work.nearest < reach * float(w.schedule.notice) + AT_EXIT) {
        if (work.cell >= 0)
            move(w, i, work.cell, step, work.nearest < 0);
        else
            w.body.beyond[i] += sqrtf(vx * vx + vy * vy) * w.model.dt;
    }
}
