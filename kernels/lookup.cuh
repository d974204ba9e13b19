// Where a point is, and the path from it to a way. The twin of gpucrowd/navigation/lookup.py.

struct Located { int cell; float u, v; };
struct AlongSide { float along, side; };
struct Offset { float distance, nx, ny; };
struct Path { float length; int funnel, bend; };  // the bend is ARRIVED inside an exit's area

INLINE int cell_at(const Grid& grid, int floor, unsigned column, unsigned row) {
    const unsigned block =
        grid.floor_base[floor] + row / BLOCK * grid.floor_stride[floor] + column / BLOCK;
    return grid.cells[grid.blocks[block] + row % BLOCK * BLOCK + column % BLOCK];
}

// A position, measured in cells from the grid's corner. The product is never fused with what
// follows, so that every kernel finds the same bin.
INLINE float2 in_cells(const Grid& grid, float x, float y) {
    return {__fmul_rn(x - grid.x0, grid.per_metre), __fmul_rn(y - grid.y0, grid.per_metre)};
}

// A point's cell, and its two coordinates within that cell, each from 0 to below 1.
INLINE Located locate(const Grid& grid, int floor, float x, float y) {
    const auto [u, v] = in_cells(grid, x, y);
    const unsigned column = unsigned(u), row = unsigned(v);
    return {cell_at(grid, floor, column, row), u - float(column), v - float(row)};
}

INLINE int cell_of(const Grid& grid, int floor, float x, float y) {
    return locate(grid, floor, x, y).cell;
}

// A point's distance along a segment, and to its left.
INLINE AlongSide along_and_side(const Segments& segments, unsigned s, float x, float y) {
    const float dx = x - segments.ax[s], dy = y - segments.ay[s];
    return {dx * segments.ux[s] + dy * segments.uy[s], dy * segments.ux[s] - dx * segments.uy[s]};
}

// The distance from a segment's nearest point, and the unit vector away from it.
INLINE Offset offset_from(const Segments& segments, unsigned s, float along, float side) {
    const float past = along - fminf(fmaxf(along, 0), segments.length[s]);
    const float distance = fmaxf(sqrtf(past * past + side * side), 1e-9f);
    const float ux = segments.ux[s], uy = segments.uy[s];
    return {distance, (past * ux - side * uy) / distance, (past * uy + side * ux) / distance};
}

// Whether a move passes through a segment from its left.
// The millimetre of slack lets nothing slip through a joint, or off a seam by rounding.
INLINE bool crosses(
    const Segments& segments, unsigned s, float x, float y, float to_x, float to_y
) {
    const auto [to_along, to_side] = along_and_side(segments, s, to_x, to_y);
    const auto [along, side] = along_and_side(segments, s, x, y);
    const float slack = 1e-3f;
    if (to_side >= 0 || side < -slack || side <= to_side) return false;
    const float at = along + (to_along - along) * fmaxf(side, 0) / (side - to_side);
    return -slack <= at && at <= segments.length[s] + slack;
}

// How far a point lies inside a triangle. It is negative outside.
template <class Triangles>
INLINE float depth_in(const Triangles& mesh, int triangle, float x, float y) {
    float depth = INF;
    for (int e = 3 * triangle; e < 3 * triangle + 3; ++e)
        depth = fminf(depth, (y - mesh.y[e]) * mesh.ux[e] - (x - mesh.x[e]) * mesh.uy[e]);
    return depth;
}

// The cell's triangle that holds a point, or else the one that misses it least; or -1.
INLINE int triangle_at(const Mesh& mesh, int cell, float x, float y) {
    int found = -1;
    float deepest = -INF;
    for (int entry = mesh.triangle_start[cell]; entry < mesh.triangle_start[cell + 1]; ++entry) {
        const float depth = depth_in(mesh, mesh.triangle[entry], x, y);
        if (depth > deepest) found = mesh.triangle[entry], deepest = depth;
        if (depth > 0) break;
    }
    return found;
}

// The square of a point's distance from a triangle's edges.
INLINE float squared_miss(const Mesh& mesh, int triangle, float x, float y) {
    float least = INF;
    for (int k = 0; k < 3; ++k) {
        const int e = 3 * triangle + k, end = 3 * triangle + (k + 1) % 3;
        const float dx = x - mesh.x[e], dy = y - mesh.y[e], ux = mesh.ux[e], uy = mesh.uy[e];
        const float length = (mesh.x[end] - mesh.x[e]) * ux + (mesh.y[end] - mesh.y[e]) * uy;
        const float along = fminf(fmaxf(dx * ux + dy * uy, 0), length);
        const float off_x = dx - along * ux, off_y = dy - along * uy;
        least = fminf(least, off_x * off_x + off_y * off_y);
    }
    return least;
}

// For a point outside a triangle's region, the nearest triangle of that region; or -1. It must be
// nearer than `within`.
INLINE int triangle_beside(const Mesh& mesh, int cell, int triangle, float x, float y,
                           float within) {
    int found = triangle;
    float least = squared_miss(mesh, triangle, x, y);
    for (int entry = mesh.triangle_start[cell]; entry < mesh.triangle_start[cell + 1]; ++entry) {
        const int other = mesh.triangle[entry];
        if (mesh.region[other] != mesh.region[triangle]) continue;
        const float miss = squared_miss(mesh, other, x, y);
        if (miss < least) found = other, least = miss;
    }
    return least < within * within ? found : -1;
}

// The least speed factor of the zones at a point.
INLINE float pace_at(const Zones& zones, int cell, float x, float y) {
    float pace = 1;
    for (int entry = zones.triangle_start[cell]; entry < zones.triangle_start[cell + 1]; ++entry) {
        const int triangle = zones.triangle[entry];
        if (zones.pace[triangle] < pace && depth_in(zones, triangle, x, y) > -1e-4f)
            pace = zones.pace[triangle];
    }
    return pace;
}

// Positive if the path from a point by way of a node turns left there.
INLINE float turn_at(const Mesh& mesh, const Paths& paths, int node, float x, float y) {
    const int parent = paths.parent[node], here = paths.corner[node], to = paths.corner[parent];
    float dx = mesh.x[to] - mesh.x[here], dy = mesh.y[to] - mesh.y[here];
    if (paths.parent[parent] < 0) dx = mesh.uy[to], dy = -mesh.ux[to];
    return (mesh.x[here] - x) * dy - (mesh.y[here] - y) * dx;
}

// The node at which the path from a point behind a funnel first turns; a root if it never does.
// It follows both sides of the funnel to where they meet, and stops at a corner that hides the
// next node.
INLINE int first_bend(const Mesh& mesh, const Paths& paths, int left, int right, float x, float y) {
    while (left != right) {
        const int node = max(left, right);
        const float turn = turn_at(mesh, paths, node, x, y);
        if (node == left ? turn > 0 : turn < 0) return node;
        if (node == left)
            left = paths.parent[node];
        else
            right = paths.parent[node];
    }
    return left;
}

// How far a point lies before an inner way's line. It is negative beyond.
INLINE float in_front(const Ways& ways, int way, float x, float y) {
    return (ways.x[way] - x) * ways.nx[way] + (ways.y[way] - y) * ways.ny[way];
}

// Whether a path that first bends at `bend` leads straight to its inner way. It does if that node
// is the way's root, or one of the way's two ends. Those are the two nodes after the root.
INLINE bool is_in_view(const Ways& ways, const Paths& paths, int way, int bend, float x, float y) {
    const int root = paths.parent[bend];
    return root < 0 ||
           (paths.parent[root] < 0 && bend <= root + 2 && in_front(ways, way, x, y) > 0);
}

// The length of the path from a point through its first bend, measured as `Paths.distance`.
INLINE float length_by(
    const Mesh& mesh, const Ways& ways, const Paths& paths, int way, int bend, float x, float y
) {
    const int corner = paths.corner[bend];
    float dx = x - mesh.x[corner], dy = y - mesh.y[corner], rest = paths.distance[bend];
    if (ways.exit[way] < 0 && is_in_view(ways, paths, way, bend, x, y))
        dx = x - ways.x[way], dy = y - ways.y[way], rest = 0;
    else if (paths.parent[bend] < 0)
        return fabsf(dy * mesh.ux[corner] - dx * mesh.uy[corner]);
    return sqrtf(dx * dx + dy * dy) + rest;
}

// The straight distance to an inner way's middle, unless the path's only bend hides it; or INF.
// `length_by` counts that bend, and so jumps at the line where the bend appears. Paths round the
// two sides of an obstacle are compared without the jump, or people would shuffle to and fro on
// that line.
INLINE float past_the_jamb(
    const Mesh& mesh, const Ways& ways, const Paths& paths, int way, int bend, float x, float y
) {
    const int last = paths.parent[bend], corner = paths.corner[bend];
    if (ways.exit[way] >= 0 || last < 0 || !is_in_view(ways, paths, way, last, x, y)) return INF;
    const float dx = ways.x[way] - x, dy = ways.y[way] - y;
    const float turn = (mesh.x[corner] - x) * dy - (mesh.y[corner] - y) * dx;
    const bool clear = turn * turn_at(mesh, paths, bend, x, y) < 0 && in_front(ways, way, x, y) > 0;
    return clear ? sqrtf(dx * dx + dy * dy) : INF;
}

// The shortest path to a way, from a point in a triangle of its region.
INLINE Path path_to(
    const Mesh& mesh, const Ways& ways, const Paths& paths, int way, int triangle, float x, float y
) {
    const int at = paths.first[way] + triangle;
    const bool several = paths.funnel_start[at + 1] > paths.funnel_start[at] + 1;
    Path shortest = {INF, 0, 0};
    float least = INF;
    for (int funnel = paths.funnel_start[at]; funnel < paths.funnel_start[at + 1]; ++funnel) {
        if (paths.left[funnel] == ARRIVED) return {0, funnel, ARRIVED};
        const int bend = first_bend(mesh, paths, paths.left[funnel], paths.right[funnel], x, y);
        const float length = length_by(mesh, ways, paths, way, bend, x, y);
        const float rank =
            several ? fminf(length, past_the_jamb(mesh, ways, paths, way, bend, x, y)) : length;
        if (rank < least) shortest = {length, funnel, bend}, least = rank;
    }
    return shortest;
}
