// How the walls round someone push them. The twin of gpucrowd/engine/cpu/surroundings.py.

struct Surroundings {
    float soft_x, soft_y;        // the walls' repulsion
    float hard_x, hard_y;        // their contact force
    float added;                 // see added_mass
    float wall;                  // the distance to the nearest wall
    float nearest;               // the distance to the nearest segment of any kind
    unsigned long long occluders;  // bit k % 64 is set if the cell's segment k may hide a neighbour
};

// Whether a segment repels someone whose goal is `target`. Their own exit repels them only while it
// is shut. Any other exit in a wall always does.
INLINE bool repels(const World& w, unsigned s, int target, int step) {
    const int kind = w.segments.kind[s], ref = w.segments.ref[s];
    if (kind == EXIT || (kind == OPENING && ref == target))
        return kind == EXIT && ref == target && is_shut(w.gates, ref, step);
    return kind == OPENING || is_opaque(w, s, step);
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

// Sums the walls' forces, and finds the nearest segment and the occluders.
INLINE Surroundings sum_walls(const World& w, int i, int cell, int step) {
    const Parameters& p = w.model;
    const Segments& segments = w.segments;
    const unsigned start = w.grid.segment_start[cell], end = w.grid.segment_start[cell + 1];
    const float x = w.now.x[i], y = w.now.y[i];
    float soft_x = 0, soft_y = 0, hard_x = 0, hard_y = 0, added = 0, wall = FAR, nearest = FAR;
    unsigned long long occluders = 0;
    for (unsigned entry = start; entry < end; ++entry) {
        const unsigned s = w.grid.segment[entry];
        const auto [along, side] = along_and_side(segments, s, x, y);
        if (side > p.range || (side < -1e-3f && along >= 0)) continue;
        const auto [distance, nx, ny] = offset_from(segments, s, along, side);
        if (distance >= p.range) continue;
        nearest = fminf(nearest, distance);
        if (side > 0 && is_opaque(w, s, step)) occluders |= 1ull << ((entry - start) & 63);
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
    return {soft_x, soft_y, hard_x, hard_y, added, wall, nearest, occluders};
}
