// One step, with a thread for each slot. The twin of gpucrowd/engine/cpu/step.py.
//
// A thread reads the others from `now` and writes itself to `next`. Threads meet only in the
// gates' whole-number counts, so their order cannot change the result.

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

// The horizontal free speed on a slope: the level speed across it, the climbing speed along.
INLINE float slope_speed(const World& w, int i, float ex, float ey) {
    const int floor = w.body.floor[i], person = w.body.person[i];
    const float level = w.body.speed[i];
    const float sx = w.terrain.slope_x[floor], sy = w.terrain.slope_y[floor];
    const float grade = sx * ex + sy * ey;
    float climbing = grade > 0 ? w.terrain.speed_up[floor] : w.terrain.speed_down[floor];
    if (climbing > 0)
        climbing = fminf(climbing, level);
    else if (w.terrain.stepped[floor])
        climbing = grade > 0 ? w.company.speed_up[person] : w.company.speed_down[person];
    else
        climbing = level;
    const float share = grade * grade / (sx * sx + sy * sy);
    return (level + share * (climbing - level)) / sqrtf(1 + grade * grade);
}

// The walls' force, the route's direction and the free speed.
INLINE void orient(const World& w, Work& work, int i, int step) {
    if (w.body.beyond[i] > 0) {
        work.ex = w.now.ex[i], work.ey = w.now.ey[i], work.free = w.body.speed[i];
        return;
    }
    const Parameters& p = w.model;
    const Grid& grid = w.grid;
    const signed char* route = w.terrain.direction;
    const float x = w.now.x[i], y = w.now.y[i];
    const int floor = w.body.floor[i];
    const auto [cell, u, v] = locate(grid, floor, x, y);
    const Surroundings walls = feel_walls(w, i, cell, step);
    float ex = 0, ey = 0, free = 0, nearest = walls.nearest;
    if (float(step) * p.dt >= w.body.delay[i]) {
        const float side = float(grid.side);
        const long long field = 2ll * w.body.target[i] * w.terrain.nodes;
        long long node = grid.first_node[cell] + int(v * side) * grid.side + int(u * side);
        const bool routed = (route[field + 2 * node] | route[field + 2 * node + 1]) != 0;
        if (!routed || nearest * side < 0.75f * grid.size)  // the node may be past a wall
            node = visible_node(grid, w.segments, route, field, floor, x, y);
        if (node >= 0 && route[field + 2 * node] == ARRIVED) {
            ex = w.now.ex[i], ey = w.now.ey[i], nearest = -1;
        } else if (node >= 0) {
            ex = float(route[field + 2 * node]), ey = float(route[field + 2 * node + 1]);
            const float scale = 1 / sqrtf(ex * ex + ey * ey);
            ex *= scale, ey *= scale, free = w.body.speed[i];
            if (w.terrain.slope_x[floor] != 0 || w.terrain.slope_y[floor] != 0)
                free = slope_speed(w, i, ex, ey);
            free *= float(w.terrain.pace[node]) * (1.0f / 250);
        }
    }

    float fx = walls.hard_x, fy = walls.hard_y;
    if (free > 0) {
        const float braking = p.wall_steering * fminf(walls.soft_x * ex + walls.soft_y * ey, 0);
        fx = fx + walls.soft_x - braking * ex, fy = fy + walls.soft_y - braking * ey;
    }
    work.ex = ex, work.ey = ey;
    work.cell = cell, work.strip = int(u * float(BINS)), work.screens = walls.screens;
    work.nearest = nearest, work.wall = walls.wall, work.free = free;
    work.fx = fx, work.fy = fy, work.added = walls.added;
    const int focus = w.body.focus[i];
    work.focus_x = w.now.x[focus] - x, work.focus_y = w.now.y[focus] - y;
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
    const int target = w.body.target[i];
    const float strength = work.free > 0 ? p.repulsion : 0;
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
            if (w.body.target[j] != target) {
                const float facing = their_ex * ex + their_ey * ey;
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
    w.next.ex[i] = ex, w.next.ey[i] = ey;
    w.next.vx[i] = v.x, w.next.vy[i] = v.y;
    w.next.x[i] = x + v.x * p.dt, w.next.y[i] = y + v.y * p.dt;
    return v;
}

// A graph freezes its arguments, so a step's number is `*clock + since`.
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
    if (work.nearest < reach + AT_EXIT) {
        if (work.cell >= 0)
            move(w, i, work.cell, step, work.nearest < 0);
        else
            w.body.beyond[i] += sqrtf(vx * vx + vy * vy) * w.model.dt;
    }
}

extern "C" __global__ void tick(int* clock, int steps) { *clock += steps; }
