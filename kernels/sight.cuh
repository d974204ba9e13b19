// Whether one person sees another beyond the range of the forces.
// The twin of gpucrowd/engine/cpu/sight.py.

// Whether slot i sees slot j. It follows the line between them over seams, in pieces short enough
// for one cell's list of walls to cover each.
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
