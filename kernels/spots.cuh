// Steers people straight to a *spot*: their place in a queue's line, or where they will stay.
// The twin of gpucrowd/engine/cpu/spots.py.

// Whether slot i can walk `length` metres along e on their floor, and brush no corner.
SUBROUTINE bool is_clear(const World& w, int i, float ex, float ey, float length, int step) {
    const Grid& grid = w.grid;
    const Segments& segments = w.segments;
    const int pieces = int(length / (w.model.range - 0.4f)) + 1;
    const float x = w.now.x[i], y = w.now.y[i], room = 0.8f * w.body.radius[i];
    const float stride = length / float(pieces);
    for (int piece = 0; piece < pieces; ++piece) {
        const float from_x = x + ex * stride * float(piece);
        const float from_y = y + ey * stride * float(piece);
        const int cell = cell_of(grid, w.body.floor[i], from_x, from_y);
        if (cell < 0 || !grid.on_floor[cell]) return false;
        for (unsigned k = grid.segment_start[cell]; k < grid.segment_start[cell + 1]; ++k) {
            const unsigned s = grid.segment[k];
            if (segments.kind[s] != SEAM && !is_solid(w, s, i, step)) continue;
            const float dx = segments.ax[s] - x, dy = segments.ay[s] - y, ahead = dx * ex + dy * ey;
            if (0 < ahead && ahead < length && fabsf(dy * ex - dx * ey) < room) return false;
            if (crosses(segments, s, from_x, from_y, from_x + ex * stride, from_y + ey * stride))
                return false;
        }
    }
    return true;
}

// Heads slot i along e, for a spot `length` metres away. They slow down as they get near.
INLINE void walk_to(const World& w, int i, float ex, float ey, float length, int step) {
    const Body& body = w.body;
    const float x = w.now.x[i], y = w.now.y[i];
    w.next.ex[i] = body.course_x[i] = ex, w.next.ey[i] = body.course_y[i] = ey;
    float free = free_speed(w, i, ex, ey, step);
    float slack = fmaxf(SLACK_SHARE * length, 0.5f * LEAST_SLACK);
    if (w.zones.total > 0) {
        free *= pace_at(w.zones, cell_of(w.grid, body.floor[i], x, y), x, y);
        slack = fminf(slack, 4 * ZONE_SLACK);
    }
    body.free[i] = fminf(free, 0.4f + 1.5f * length), body.slack[i] = slack;
}

// Makes slot i stand, with their home at (x, y), until the next update has them steer again.
INLINE void stand_at(const World& w, int i, float x, float y, float yielding, int step) {
    const Agents& agents = w.agents;
    const int person = w.body.person[i];
    w.next.ex[i] = w.next.ey[i] = w.body.free[i] = 0;
    w.body.slack[i] = LEAST_SLACK, agents.yielding[person] = yielding;
    agents.home_x[person] = x, agents.home_y[person] = y;
    agents.home_until[person] = float(step) * w.model.dt + 2 * w.tally.interval;
}

// Steers someone who queues to their spot on the line. Returns false if they follow the path. Those
// with no spot on the line, or none in view, wait where they are once they are near.
INLINE bool keep_in_line(const World& w, int i, Path path, int step) {
    const Activity& activity = w.activity;
    const Points& points = w.points;
    const int person = w.body.person[i], point = activity.point[person];
    const float x = w.now.x[i], y = w.now.y[i], along = activity.along[person];
    if (along == 0) return false;
    float share = along / QUEUE_PITCH;
    const int line = 2 * point + activity.side[person], at = points.line_start[line] + int(share);
    const bool stands = w.now.ex[i] == 0 && w.now.ey[i] == 0;
    if (at + 1 < points.line_start[line + 1] && points.floor[point] == w.body.floor[i]) {
        share -= float(int(share));
        const float to_x = points.line_x[at] + share * (points.line_x[at + 1] - points.line_x[at]);
        const float to_y = points.line_y[at] + share * (points.line_y[at + 1] - points.line_y[at]);
        const float dx = to_x - x, dy = to_y - y, length = fmaxf(sqrtf(dx * dx + dy * dy), TINY);
        if (length < (stands ? 2 * IN_LINE : IN_LINE)) {
            stand_at(w, i, to_x, to_y, KEEPING_PLACE, step);
            return true;
        }
        if (is_clear(w, i, dx / length, dy / length, length, step)) {
            walk_to(w, i, dx / length, dy / length, length, step);
            return true;
        }
    }
    const float breadth = w.regions.breadth[w.ways.region[w.body.way[i]]];
    const float near = holding_distance(activity.rank[person], along, breadth) + stands * IN_LINE;
    if (distance_to(w, i, point, path.length) > near) return false;
    stand_at(w, i, x, y, 1, step);
    return true;
}

// Whether slot i must wait outside a full place. Such people stand about it, and do not press in.
INLINE bool is_kept_out(const World& w, int i, Path path) {
    const int area = w.journeys.area[w.activity.leg[w.body.person[i]]];
    if (area >= w.journeys.places || w.body.way[i] != part_of(w, i)) return false;
    const int waiting = w.activity.guests[COUNTS * area + GUESTS] - w.journeys.capacity[area];
    const bool full = w.activity.guests[COUNTS * area + STAYERS] >= w.journeys.capacity[area];
    return full && QUEUE_GAP < path.length && path.length < 0.5f * sqrtf(float(max(waiting, 4)));
}

// Steers slot i if they queue or are near their spot. Returns false if they follow the path.
SUBROUTINE bool divert(const World& w, int i, Path path, int step) {
    const int person = w.body.person[i], part = part_of(w, i), leg = w.activity.leg[person];
    const float x = w.now.x[i], y = w.now.y[i];
    const bool to_part = w.ways.area[w.body.way[i]] >= 0;
    bool within = to_part && path.bend == ARRIVED;
    w.body.remaining[i] = path.length;
    if (w.activity.doing[person] == QUEUING) return keep_in_line(w, i, path, step);
    if (part < 0) {
        const bool touches = to_part && path.length < w.body.radius[i];
        within |= touches && w.body.strain[i] > 0;  // they can get no further
        if (within) w.activity.doing[person] = THROUGH;  // a waypoint
        return within;
    }
    const float dx = w.journeys.x[leg] - x, dy = w.journeys.y[leg] - y;
    const float length = fmaxf(sqrtf(dx * dx + dy * dy), TINY);
    const bool in_view =
        length < IN_VIEW && w.regions.floor[w.ways.region[part]] == w.body.floor[i];
    // The nearest point of their part may lie in a corner that is too tight for them. So at a
    // standstill they try the straight line and the path by turns.
    const bool cornered =
        w.body.way[i] == part && w.body.strain[i] > CORNERED && step / w.schedule.cycle % 4 < 2;
    if (is_kept_out(w, i, path) || (within && length < 0.5f * AT_THE_SPOT))
        stand_at(w, i, x, y, 1, step);
    else if (within || cornered ||
             (in_view && is_clear(w, i, dx / length, dy / length, length, step)))
        walk_to(w, i, dx / length, dy / length, length, step);
    else
        return false;
    return true;
}
