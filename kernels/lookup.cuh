// Where a point is, and what lies between two points. The twin of gpucrowd/navigation/lookup.py.
// The records and the constants come from gpucrowd/engine/cuda/stepper.py.

#define INLINE __device__ __forceinline__

struct Located { int cell; float u, v; };
struct AlongSide { float along, side; };
struct Offset { float distance, nx, ny; };

INLINE int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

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

// A point's cell, and its place within that, from 0 to below 1.
INLINE Located locate(const Grid& grid, int floor, float x, float y) {
    const auto [u, v] = in_cells(grid, x, y);
    const unsigned column = unsigned(u), row = unsigned(v);
    return {cell_at(grid, floor, column, row), u - float(column), v - float(row)};
}

INLINE int cell_of(const Grid& grid, int floor, float x, float y) {
    return locate(grid, floor, x, y).cell;
}

// The route node in this column and row of nodes, or -1.
INLINE int node_at(const Grid& grid, int floor, unsigned column, unsigned row) {
    const int cell = cell_at(grid, floor, column / grid.side, row / grid.side);
    if (cell < 0 || grid.first_node[cell] < 0) return -1;
    return grid.first_node[cell] + row % grid.side * grid.side + column % grid.side;
}

INLINE float2 node_position(const Grid& grid, int column, int row) {
    const float spacing = grid.size / float(grid.side);
    return {grid.x0 + (column + 0.5f) * spacing, grid.y0 + (row + 0.5f) * spacing};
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

// Whether a short move from within `cell` crosses a segment of a kind less than `below`.
INLINE bool obstructed(
    const Grid& grid, const Segments& segments, int cell, int below,
    float x, float y, float to_x, float to_y
) {
    for (unsigned entry = grid.segment_start[cell]; entry < grid.segment_start[cell + 1]; ++entry) {
        const unsigned s = grid.segment[entry];
        if (segments.kind[s] >= below || !crosses(segments, s, x, y, to_x, to_y)) continue;
        // A gate has two faces, whose slack would shut in whoever stands on its line.
        if (segments.kind[s] < DOOR || along_and_side(segments, s, x, y).side > 0) return true;
    }
    return false;
}

// The nearest node that has a route and is on this side of every wall, or -1.
// The route's field starts at `direction[first]`.
INLINE int visible_node(
    const Grid& grid, const Segments& segments, const signed char* direction, long long first,
    int floor, float x, float y
) {
    const int cell = cell_of(grid, floor, x, y);
    const auto [u, v] = in_cells(grid, x, y);
    const int column = int(u * float(grid.side)), row = int(v * float(grid.side));
    int best = -1;
    float least = FAR;
    for (int reach = 1; reach < 4 && best < 0; ++reach) {
        for (int r = row - reach; r <= row + reach; ++r) {
            for (int c = column - reach; c <= column + reach; ++c) {
                const auto [to_x, to_y] = node_position(grid, c, r);
                const float distance = (to_x - x) * (to_x - x) + (to_y - y) * (to_y - y);
                if (distance >= least) continue;
                const int node = node_at(grid, floor, c, r);
                const long long at = first + 2ll * node;
                if (node < 0 || (direction[at] | direction[at + 1]) == 0) continue;
                if (!obstructed(grid, segments, cell, SEAM, x, y, to_x, to_y))
                    best = node, least = distance;
            }
        }
    }
    return best;
}
