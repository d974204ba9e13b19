// Finds each person's heading toward their way, and their free speed.
// The twin of gpucrowd/engine/cpu/steer.py.

struct Direction { float x, y, length; };

// For each side, the sine of the turn that corners call for, and the nearest one's distance.
struct Swings { float to_left = 0, right_at = FAR, to_right = 0, left_at = FAR; };

// How far a point lies to the right of an inner way's middle.
INLINE float aside_of(const Ways& ways, int way, float x, float y) {
    return (x - ways.x[way]) * ways.ny[way] - (y - ways.y[way]) * ways.nx[way];
}

// Finds slot i's triangle, and a new way if they have passed theirs or left its region.
SUBROUTINE void keep_track(const World& w, int i, int step) {
    const Ways& ways = w.ways;
    const float x = w.now.x[i], y = w.now.y[i];
    const int way = w.body.way[i], before = w.body.triangle[i], floor = w.body.floor[i];
    const bool same_floor = before >= 0 && w.regions.floor[w.mesh.region[before]] == floor;
    if (!same_floor || depth_in(w.mesh, before, x, y) < 0) {
        const int found = triangle_at(w.mesh, cell_of(w.grid, floor, x, y), x, y);
        w.body.triangle[i] = found >= 0 ? found : max(before, 0);
    }
    const int region = w.mesh.region[w.body.triangle[i]];
    if (way < 0) {
        if (way == NO_WAY && region != w.mesh.region[before])
            choose_way(w, i, NO_WAY, NO_WAY, step);
        return;
    }
    const int beyond = ways.beyond[way];
    const bool moved = region != ways.region[way];
    bool passed = beyond >= 0 && (moved || w.mesh.region[beyond] == region);
    if (passed) {
        passed = in_front(ways, way, x, y) < (moved ? 0.02f : 0);
        passed &= fabsf(aside_of(ways, way, x, y)) < ways.half[way] + (moved ? 0.3f : 0);
        passed &= w.body.remaining[i] < ways.half[way] + ASTRAY;
    }
    if (passed) atomicAdd(&w.traffic.passed[way], 1);
    if (passed || (moved && beyond >= 0 && w.mesh.region[beyond] == region)) {
        choose_way(w, i, w.agents.then[w.body.person[i]], ways.back[way], step);
    } else if (moved) {
        int own = same_floor && depth_in(w.mesh, before, x, y) > -OVERSTEP ? before : -1;
        if (same_floor && w.regions.pace[region] != w.regions.pace[ways.region[way]])
            own =
                triangle_beside(w.mesh, cell_of(w.grid, floor, x, y), before, x, y, ZONE_OVERSTEP);
        if (own >= 0)
            w.body.triangle[i] = own;
        else
            choose_way(w, i, NO_WAY, NO_WAY, step);
    }
}

// A vector's direction and length.
INLINE Direction unit(float dx, float dy) {
    const float length = fmaxf(sqrtf(dx * dx + dy * dy), TINY);
    return {dx / length, dy / length, length};
}

// The direction and the length of a path's first straight stretch.
INLINE Direction first_stretch(const World& w, int bend, float x, float y) {
    const Mesh& mesh = w.mesh;
    const int corner = w.paths.corner[bend];
    const float dx = mesh.x[corner] - x, dy = mesh.y[corner] - y;
    if (w.paths.parent[bend] >= 0) return unit(dx, dy);
    return {mesh.uy[corner], -mesh.ux[corner], fabsf(dx * mesh.uy[corner] - dy * mesh.ux[corner])};
}

// The direction in which to cross a way that is in view. It points toward the first bend of the
// path to the next way, `then`.
INLINE Direction slant(const World& w, int way, int then, float x, float y) {
    const Ways& ways = w.ways;
    const float half = ways.half[way], nx = ways.nx[way], ny = ways.ny[way];
    const float aside = aside_of(ways, way, x, y);
    float ahead = fmaxf(in_front(ways, way, x, y), 0);
    float foot = fminf(fmaxf(aside, -0.9f * half), 0.9f * half);
    const float foot_x = ways.x[way] + foot * ny, foot_y = ways.y[way] - foot * nx;
    const int bend = path_to(w.mesh, ways, w.paths, then, ways.beyond[way], foot_x, foot_y).bend;
    if (bend != ARRIVED) {
        const auto [dx, dy, length] = first_stretch(w, bend, foot_x, foot_y);
        const float depth = fmaxf(length * (dx * nx + dy * ny), 0.1f);
        const float to_side = foot + length * (dx * ny - dy * nx);
        foot = fminf(fmaxf(aside + (to_side - aside) * ahead / (ahead + depth), -half), half);
    }
    ahead = fmaxf(ahead, 1e-3f);
    return unit(ahead * nx + (foot - aside) * ny, ahead * ny - (foot - aside) * nx);
}

// Adds the turn that one corner calls for, if it is within `reach`. People head for the tangent to
// the circle of the corner's clearance, and turn further away when they are close to it.
INLINE void swing(
    const World& w, Swings& so_far, int node, float x, float y, float dx, float dy, bool on_left,
    float reach
) {
    const Mesh& mesh = w.mesh;
    const int corner = w.paths.corner[node];
    const auto [cx, cy, distance] = unit(mesh.x[corner] - x, mesh.y[corner] - y);
    const float across = fabsf(dx * mesh.bottleneck_y[corner] - dy * mesh.bottleneck_x[corner]);
    const float clearance = fminf(mesh.clearance[corner], 1 / (across + TINY));
    const float aside = dx * cy - dy * cx;
    const float tangent = fminf(clearance / distance, 1) - (on_left ? aside : -aside);
    float turn = dx * cx + dy * cy > 0 ? fmaxf(tangent, 0) : 0;
    turn += CORNER_TURN * fabsf(aside) *
            fmaxf(1 - distance / (CORNER_TURN_REACH * clearance + TINY), 0);
    turn = distance < reach ? turn : 0;
    if (on_left) {
        so_far.to_right = fmaxf(so_far.to_right, turn);
        so_far.left_at = fminf(so_far.left_at, distance);
    } else {
        so_far.to_left = fmaxf(so_far.to_left, turn);
        so_far.right_at = fminf(so_far.right_at, distance);
    }
}

// The weight of one side's turn. It falls below 1 if a nearer corner presses from the other.
INLINE float corner_weight(float own_at, float other_at, float other_turn) {
    return 1 - fmaxf(1 - other_at / own_at, 0) * fminf(3 * other_turn, 1);
}

// The direction along the path but clear of its corners, and the nearest corner's distance.
INLINE Direction heading(const World& w, int i, Path path, int step) {
    const Paths& paths = w.paths;
    const float x = w.now.x[i], y = w.now.y[i];
    const int way = w.body.way[i], bend = path.bend, gate = w.ways.gate[way];
    Direction straight = first_stretch(w, bend, x, y);
    const float nearest = straight.length;
    const float narrow = fminf(BROAD_WAY, w.ways.clear[way] / OBSTRUCTED);
    if (w.ways.exit[way] < 0 && w.ways.point[way] < 0 && 2 * w.ways.half[way] > narrow) {
        const int then = w.agents.then[w.body.person[i]];
        const bool free =
            gate < 0 || (w.gates.allowance[gate] == 0 && !is_shut(w.gates, gate, step));
        if (then >= 0 && free && is_in_view(w.ways, paths, way, bend, x, y))
            straight = slant(w, way, then, x, y);
    }
    const float dx = straight.x, dy = straight.y;
    const float reach = paths.parent[bend] < 0 ? FAR : straight.length;
    Swings swings;
    int left = paths.left[path.funnel], right = paths.right[path.funnel];
    while (max(left, right) != bend) {  // down both sides of the funnel
        const int node = max(left, right);
        swing(w, swings, node, x, y, dx, dy, node == left, reach);
        if (node == left)
            left = paths.parent[node];
        else
            right = paths.parent[node];
    }
    if (paths.parent[bend] >= 0) {
        const bool on_left = turn_at(w.mesh, paths, bend, x, y) > 0;
        swing(w, swings, bend, x, y, dx, dy, on_left, FAR);
        if (left != right && paths.parent[min(left, right)] >= 0)
            swing(w, swings, min(left, right), x, y, dx, dy, !on_left, reach);
    }
    const auto [to_left, right_at, to_right, left_at] = swings;
    // Where both sides press, the further corner gives way to the nearer.
    float sine = to_left * corner_weight(right_at, left_at, to_right);
    sine -= to_right * corner_weight(left_at, right_at, to_left);
    sine = fminf(fmaxf(sine, -WIDEST_SWING), WIDEST_SWING);
    const float cosine = sqrtf(1 - sine * sine);
    const float length = fminf(nearest, fminf(left_at, right_at));
    return {dx * cosine - dy * sine, dy * cosine + dx * sine, length};
}

// The direction through the bottleneck at a path's first corner, if that is near and narrow.
// Otherwise it is the direction of the path.
INLINE float2 course(const World& w, int bend, float x, float y) {
    const int corner = w.paths.corner[bend];
    const auto [dx, dy, length] = first_stretch(w, bend, x, y);
    const auto [nx, ny, size] = unit(-w.mesh.bottleneck_y[corner], w.mesh.bottleneck_x[corner]);
    if (w.paths.parent[bend] < 0 || length > GAP_REACH || size < 2 / WIDEST_GAP) return {dx, dy};
    return nx * dx + ny * dy > 0 ? float2{nx, ny} : float2{-nx, -ny};
}

// Whether someone is at the head of a way's queue. The path to an inner way is measured to its
// middle, so half the way's width is allowed for.
INLINE bool is_at_head(const Ways& ways, int way, Path path, float x, float y) {
    if (ways.exit[way] >= 0) return path.length <= QUEUE_HEAD;
    return path.length <= QUEUE_HEAD + ways.half[way] && in_front(ways, way, x, y) <= QUEUE_HEAD;
}

// Whether someone who makes for a zone's border has been pushed or pulled off their heading.
// Another piece of the border may then be the best.
INLINE bool is_adrift(const World& w, int i) {
    const float vx = w.now.vx[i], vy = w.now.vy[i];
    if (w.zones.total == 0 || !is_border(w, w.body.way[i])) return false;
    return vx * w.now.ex[i] + vy * w.now.ey[i] < ADRIFT * sqrtf(vx * vx + vy * vy);
}

// Finds slot i's way, heading, free speed and slack anew.
INLINE void aim(const World& w, int i, int step) {
    if (doing_of(w, i) >= PAST) return;  // they walk straight on until the next update
    keep_track(w, i, step);
    const Body& body = w.body;
    const float x = w.now.x[i], y = w.now.y[i];
    Path path;
    for (bool again = false;; again = true) {
        if (body.way[i] < 0) {
            w.next.ex[i] = w.next.ey[i] = body.free[i] = body.remaining[i] = 0;
            return;
        }
        path = path_to(w.mesh, w.ways, w.paths, body.way[i], body.triangle[i], x, y);
        if (again || (path.length < body.remaining[i] + ASTRAY && !is_adrift(w, i))) break;
        choose_way(w, i, NO_WAY, NO_WAY, step);
    }
    if (w.schedule.has_journeys && divert(w, i, path, step)) return;
    if (path.bend == ARRIVED) {
        body.remaining[i] = -1, body.free[i] = 0;
        return;
    }
    const auto [ex, ey, nearest] = heading(w, i, path, step);
    const int way = body.way[i], gate = w.ways.gate[way];
    w.next.ex[i] = ex, w.next.ey[i] = ey, body.remaining[i] = path.length;
    body.free[i] = free_speed(w, i, ex, ey, step);
    const float2 onward = course(w, path.bend, x, y);
    body.course_x[i] = onward.x, body.course_y[i] = onward.y;
    const float brief = fminf(LEAST_SLACK, LEAST_SLACK_TIME * body.free[i]);
    const float least = fminf(brief, MOST_SLACK_SHARE * nearest);
    body.slack[i] = fminf(fmaxf(SLACK_SHARE * nearest, least), ASTRAY);
    if (w.zones.total > 0) {
        const int cell = cell_of(w.grid, body.floor[i], x, y);
        body.free[i] *= pace_at(w.zones, cell, x, y);
        const bool beside = w.zones.triangle_start[cell] < w.zones.triangle_start[cell + 1];
        if (beside || w.regions.pace[w.ways.region[way]] < 1)
            body.slack[i] = fminf(body.slack[i], ZONE_SLACK);
    }
    if (gate >= 0 && w.gates.allowance[gate] > 0 && !is_at_head(w.ways, way, path, x, y))
        w.agents.ticket[body.person[i]] = step;
}

// Writes slot i's heading to `next`. It is found anew only once its slack has been walked off. This
// cannot be part of the kernel `step`, whose threads read each other's ways.
INLINE void steer_slot(const World& w, int i, int step) {
    w.next.ex[i] = w.now.ex[i], w.next.ey[i] = w.now.ey[i];
    w.body.slack[i] -= (fabsf(w.now.vx[i]) + fabsf(w.now.vy[i])) * w.model.dt;
    const bool under_way = w.body.beyond[i] == 0 && float(step) * w.model.dt >= w.body.delay[i];
    if (w.body.slack[i] <= 0 && under_way) aim(w, i, step);
}
