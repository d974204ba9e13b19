// One step, with a thread for each slot. The twin of gpucrowd/engine/cpu/step.py.
//
// A thread reads the others from `now` and writes itself to `next`. Threads meet only in
// whole-number counts and in the gates' lists, so their order cannot change the result.

// What one slot's passes hand on to each other, in registers. The initial values are those of
// someone who has left.
struct Work {
    int cell = -1, strip = 0;
    unsigned long long occluders = 0;
    float nearest = 0;  // the distance to a segment; -1: inside the exit's area
    float wall = FAR;
    float free = 0;  // the free speed here; 0 while they stand
    float ex = 0, ey = 0, hx = 0, hy = 0;  // the heading, and the same turned by the veer
    float fx = 0, fy = 0, added = 0;       // all forces but the repulsion of people
    float push_x = 0, push_y = 0;          // that repulsion
    float way = FAR, urge = 0, crowding = 0;
    float front = 0, flank = 0;  // Σ q x/d and Σ q y/d: the crowding ahead, and to the left
    float converging = 0;        // −Σ q y (eⱼ·l), over one's own stream
    float mixing = 0;            // Σ q c, over the other streams
    float lagging = 0;           // Σ q · Body.lag
    float poise = 0;             // `stair_poise` on steps, and else 0
};

// Finds slot i's cell, the walls' force on them and the direction to walk in.
INLINE void orient(const World& w, Work& work, int i, int step) {
    const float ex = work.ex = w.next.ex[i], ey = work.ey = w.next.ey[i];
    if (w.body.beyond[i] > 0) {
        work.free = w.body.speed[i], work.hx = ex, work.hy = ey;
        return;
    }
    const Parameters& p = w.model;
    const float x = w.now.x[i], y = w.now.y[i], free = w.body.free[i];
    const auto [cell, u, v] = locate(w.grid, w.body.floor[i], x, y);
    const Surroundings walls = sum_walls(w, i, cell, step);
    const float nearest = w.body.remaining[i] < 0 ? -1 : walls.nearest;
    const bool stepped = w.terrain.stepped[w.body.floor[i]];
    float fx = walls.hard_x, fy = walls.hard_y;
    work.poise = stepped ? p.stair_poise : 0;
    if (free > 0) {
        const float braking = p.wall_steering * fminf(walls.soft_x * ex + walls.soft_y * ey, 0);
        const float shy = stepped ? 1 - p.handrail : 1;
        fx += shy * (walls.soft_x - braking * ex), fy += shy * (walls.soft_y - braking * ey);
    }
    work.cell = cell, work.strip = int(u * float(BINS)), work.occluders = walls.occluders;
    work.nearest = nearest, work.wall = walls.wall, work.free = free;
    work.fx = fx, work.fy = fy, work.added = walls.added;
    const float sine = w.body.veer[i], cosine = sqrtf(1 - sine * sine);
    work.hx = ex * cosine - ey * sine, work.hy = ey * cosine + ex * sine;
}

// Whether a neighbour has another way, which parts from one's own or leads to another exit.
INLINE bool is_bound_elsewhere(const World& w, int i, int j) {
    const int way = w.body.way[i], theirs = w.body.way[j];
    if (way < 0 || theirs < 0 || theirs == way) return false;
    return w.body.target[j] != w.body.target[i] || is_parting(w, way, theirs);
}

// Whether one of the occluders that `sum_walls` found hides a neighbour.
INLINE bool is_occluded(
    const World& w, const Work& work, float x, float y, float dx, float dy, int step
) {
    for (unsigned long long occluders = work.occluders; occluders; occluders &= occluders - 1) {
        unsigned entry = w.grid.segment_start[work.cell] + __ffsll(occluders) - 1;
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
INLINE void sum_neighbours(const World& w, Work& work, int i, int step) {
    const Parameters& p = w.model;
    const Grid& grid = w.grid;
    const Motion& now = w.now;
    const float x = now.x[i], y = now.y[i], ex = work.ex, ey = work.ey, radius = w.body.radius[i];
    const bool stands = ex == 0 && ey == 0;
    float strength = work.free > 0 || (stands && p.making_room > 0) ? p.repulsion : 0;
    // A slow zone weakens the drive. The impatient feel a repulsion that is weaker to match, or it
    // could hold them back for good.
    if (w.zones.total > 0)
        strength *= 1 - now.impatience[i] * (1 - pace_at(w.zones, work.cell, x, y));
    const bool stepped = w.terrain.stepped[w.body.floor[i]];
    const float lane_width = stepped ? p.lane_width * (1 + p.stair_lane) : p.lane_width;
    const float per_gap = stepped ? 1 / (1 + p.stair_gap) : 1;
    float yield_x = 0, yield_y = 0;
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
            if (is_occluded(w, work, x, y, dx, dy, step)) continue;

            const float distance = sqrtf(square);
            const float inverse = 1 / distance;
            const float ahead = dx * work.hx + dy * work.hy, aside = dy * work.hx - dx * work.hy;
            const float near = nearness(square), their_ex = now.ex[j], their_ey = now.ey[j];
            const float facing = their_ex * ex + their_ey * ey;
            float leftward = their_ey * ex - their_ex * ey, radii = w.body.radius[j] + radius;
            bool heeded = leads(dx, dy, their_ex + ex, their_ey + ey);
            float bias = 1e-3f, repelling = inverse, across = 0, against = 0;
            if (facing < CROSSING) {
                const bool walks = their_ex != 0 || their_ey != 0;
                const float strain = fmaxf(w.body.strain[j], w.body.strain[i]);
                const bool locked = facing < HEAD_ON && strain > 0.5f;
                if (stands) {
                    across = walks, repelling = inverse * across;
                    work.mixing += near * across;
                } else if (!walks) {
                    across = against = 1;
                } else if (is_bound_elsewhere(w, i, j) && (locked || is_off_course(w, i, j))) {
                    across = crossing(facing), against = fmaxf(-facing, 0);
                    heeded |= facing < HEAD_ON, bias = passing_side(p, against, leftward);
                    work.mixing += near * across, leftward = 0;
                }
                if (across > 0) {
                    const float impatience = fmaxf(now.impatience[j], now.impatience[i]);
                    radii = squeezed(p, radii, across, impatience, strain);
                }
                if (stands && walks) {
                    const float gap = distance - radii;
                    const float2 u = out_of_the_way(p, dx, dy, their_ex, their_ey, gap);
                    yield_x += u.x, yield_y += u.y;
                }
            }

            const float gap = distance - radii;
            const float push = repulsion(strength, p.repulsion_length, gap);
            const float weighted = push * repelling * attention(p, ahead * inverse);
            work.push_x -= weighted * dx, work.push_y -= weighted * dy;
            if (gap < 0) {
                const float dvx = now.vx[j] - now.vx[i], dvy = now.vy[j] - now.vy[i];
                const auto [cx, cy] = contact(p, -gap, -dx * inverse, -dy * inverse, dvx, dvy);
                work.fx += cx, work.fy += cy;
                work.added += added_mass(p, -gap, push * (1 / p.repulsion_length));
            }

            const float lane = lane_width * radii;
            const float their_way = heeded && ahead > 0 ? headway(p, gap, aside, lane) : FAR;
            work.way = fminf(work.way, passing_headway(p, their_way * per_gap, across, against));
            work.urge += (1 + across) * dodge(p, their_way, aside + bias);
            work.crowding += near, work.converging -= near * leftward * aside;
            if (w.groups.total > 0) work.lagging += near * w.body.lag[j];
            const float thick = near * inverse * (1 - LANE_SHARE * against);
            work.front += thick * ahead, work.flank += thick * aside;
        }
    }
    if (stands && p.making_room > 0) {
        const float2 u = standing_velocity(w, i, yield_x, yield_y, work.mixing, step);
        const float drive = p.mass / p.relaxation_time;
        work.fx += u.x * drive, work.fy += u.y * drive;
    }
}

// Adds the drive and the group force, and writes the new motion to `next`. Returns the velocity.
INLINE float2 integrate(const World& w, const Work& work, int i) {
    const Parameters& p = w.model;
    const Motion& now = w.now;
    const float x = now.x[i], y = now.y[i], vx = now.vx[i], vy = now.vy[i];
    const float ex = work.hx, ey = work.hy, free = work.free, impatience = now.impatience[i];
    const float room = elbow_room(p, work.crowding);
    const float turn = precedence(p, w.body.lag[i], work.lagging, work.crowding, work.poise);
    const float speed = walking_speed(p, free, work.way, (1 + w.body.haste[i]) * turn);
    const float press = pressure(free, speed, work.crowding, impatience);
    auto [forward, left] = desired_velocity(
        free,
        speed - p.surge * press * (work.front - work.poise * fminf(work.front, 0)),
        sidestep(p, free, speed, work.urge, room) -
            spreading(p, work.mixing) * press * work.flank
    );

    const int focus = work.cell >= 0 ? w.body.focus[i] : i;
    const float dx = now.x[focus] - x, dy = now.y[focus] - y;
    const float pull = w.body.pull[i], comfort = w.body.comfort[i] * 0.5f * (1 + room);
    const float distance = sqrtf(dx * dx + dy * dy);
    const float inverse = 1 / fmaxf(distance, TINY);
    const float ahead = (dx * ex + dy * ey) * inverse, aside = (dy * ex - dx * ey) * inverse;
    const float doubled = work.crowding + work.poise * (1 + work.crowding);  // twice the density
    const float leeway = elbow_room(p, doubled);
    const float willing = willingness(p, leeway, impatience, work.wall, distance - comfort);
    float drag = vision(p, ahead) * willing * (pull > 0 ? 1 : p.centre_waits);
    drag = distance > 0 && free > 0 ? drag : 0;
    const float tug = belonging(p, pull, distance, comfort) * speed / fmaxf(w.body.speed[i], TINY);

    const float rate = 1 / p.relaxation_time, per_mass = 1 / p.mass;
    forward = forward * rate + tug * ahead * (ahead < 0 ? willing : 1);
    forward = fminf(forward, p.hurry * free * rate);
    left = left * rate + tug * aside;
    const float kept = repulsion_share(p, impatience, work.converging, work.crowding);
    const float push_x = kept * work.push_x, push_y = kept * work.push_y;
    const float onward = work.poise * fmaxf(push_x * ex + push_y * ey, 0);
    const float fx = work.fx + push_x - onward * ex, fy = work.fy + push_y - onward * ey;
    const float ax = forward * ex - left * ey - vx * rate + fx * per_mass;
    const float ay = forward * ey + left * ex - vy * rate + fy * per_mass;
    const float top = top_speed(p, w.body.speed[i]);
    const float2 v = accelerate(p, vx, vy, ax, ay, drag, work.added, top);
    const float progress = v.x * work.ex + v.y * work.ey;
    w.next.impatience[i] = lose_patience(p, impatience, progress, free);
    w.next.vx[i] = v.x, w.next.vy[i] = v.y;
    w.next.x[i] = x + v.x * p.dt, w.next.y[i] = y + v.y * p.dt;
    return v;
}

INLINE void step_slot(const World& w, int i, int step) {
    Work work;
    orient(w, work, i, step);
    if (work.cell >= 0) sum_neighbours(w, work, i, step);
    const auto [vx, vy] = integrate(w, work, i);
    const float reach = (fabsf(vx) + fabsf(vy)) * w.model.dt;
    const bool carried = w.terrain.escalators > 0 && carry(w, i, work.way, step);
    if (carried || work.nearest < reach * float(w.schedule.notice) + AT_EXIT) {
        if (work.cell >= 0)
            move(w, i, work.cell, step, work.nearest < 0);
        else
            w.body.beyond[i] += sqrtf(vx * vx + vy * vy) * w.model.dt;
    }
}
