// Lets people look ahead in each update, for other streams and for those who stand.
// The twin of gpucrowd/engine/cpu/foresight.py.

// The cells round the half disc ahead of someone, with both ends included.
struct Window {
    int left, bottom, right, top;
};

// Sums over those in view. Each counts less with their distance.
struct Outlook {
    float avoiding = 0;  // the urge to leave a collision course, to the left
    float leftward = 0;  // how many cross to the left
    float against = 0;   // how many come the other way
    float along = 0;     // and how many are of one's own stream
};

// Whether the way `theirs` leads out of the same region as `way`.
INLINE bool is_of_region(const World& w, int way, int theirs) {
    return theirs >= 0 && w.ways.region[theirs] == w.ways.region[way];
}

// Whether `theirs` is another way out of the same region, or `way` from its other side.
INLINE bool is_parting(const World& w, int way, int theirs) {
    if (theirs < 0 || theirs == way) return false;
    return theirs == w.ways.back[way] || is_of_region(w, way, theirs);
}

// Whether two people's courses differ enough for them to be of different streams. Those who make
// for one gap have one course, wherever they go after it.
INLINE bool is_off_course(const World& w, int i, int j) {
    const float *x = w.body.course_x, *y = w.body.course_y;
    return x[j] * x[i] + y[j] * y[i] < OFF_COURSE;
}

// Whether someone has room to veer, and may have anybody to look out for.
INLINE bool must_look_ahead(const World& w, int i, int step) {
    const int way = w.body.way[i];
    if (way < 0 || w.body.beyond[i] > 0 || w.body.free[i] == 0 || w.model.foresight == 0)
        return false;
    const int region = w.ways.region[way];
    const bool seen = w.traffic.mixed[region] == step || w.traffic.standing[region] == step;
    return seen && w.regions.breadth[region] >= ROOM_TO_VEER;
}

INLINE Window window_of(const World& w, int i) {
    const float x = w.now.x[i], y = w.now.y[i], ex = w.now.ex[i], ey = w.now.ey[i];
    const float west = ex < 0 ? 1 : fabsf(ey), east = ex > 0 ? 1 : fabsf(ey);
    const float south = ey < 0 ? 1 : fabsf(ex), north = ey > 0 ? 1 : fabsf(ex);
    const float far = w.model.foresight;
    const auto [left, bottom] = in_cells(w.grid, x - far * west, y - far * south);
    const auto [right, top] = in_cells(w.grid, x + far * east, y + far * north);
    const int* span = w.grid.floor_span + 4 * w.body.floor[i];
    return {
        max(int(left), span[0]), max(int(bottom), span[1]),
        min(int(right), span[2]), min(int(top), span[3]),
    };
}

// The slots in one row of a window. They are one range, as the row's cells are consecutive.
INLINE int2 slots_in(const World& w, int floor, const Window& window, int row) {
    int begin = -1, end = -1;
    for (int column = window.left; column <= window.right; ++column) {
        const int cell = cell_at(w.grid, floor, column, row);
        if (cell >= 0) begin = begin < 0 ? cell : begin, end = cell + 1;
    }
    if (begin < 0) return {0, 0};
    return {w.sorting.start[begin * BINS], w.sorting.start[end * BINS]};
}

INLINE float bump(float x) {
    const float height = fmaxf(1 - x * x, 0);
    return height * height;
}

// The urge to veer left, from someone whom one would pass closely if both went at one speed.
INLINE float urge_to_avoid(
    const Parameters& p, float ahead, float aside, float facing, float leftward
) {
    const float inverse = 1 / sqrtf((1 - facing) * (1 - facing) + leftward * leftward + TINY);
    const float forward = (1 - facing) * inverse, left = -leftward * inverse;
    if (ahead * forward + aside * left <= 0) return 0;
    const float miss = aside * forward - ahead * left;
    return -forward * bump(miss / COURSE_WIDTH) * sat(20 * (miss + p.keep_right));
}

// Adds slot j to slot i's outlook, if they are in view and in sight. With `own` it takes only those
// of i's stream, and without it only the others.
INLINE void add_to_outlook(const World& w, Outlook& outlook, int i, int j, bool own, int step) {
    const Motion& now = w.now;
    const float dx = now.x[j] - now.x[i], dy = now.y[j] - now.y[i], ex = now.ex[i], ey = now.ey[i];
    const float ahead = dx * ex + dy * ey, aside = dy * ex - dx * ey, square = dx * dx + dy * dy;
    const float far = w.model.foresight;
    if (ahead <= 0 || square >= far * far || w.body.beyond[j] > 0) return;
    const float facing = now.ex[j] * ex + now.ey[j] * ey;
    const float leftward = now.ey[j] * ex - now.ex[j] * ey;
    const int way = w.body.way[i], theirs = w.body.way[j];
    if (now.ex[j] != 0 || now.ey[j] != 0) {
        const bool parting = facing < CROSSING && is_parting(w, way, theirs);
        if (own == (parting && is_off_course(w, i, j))) return;
    } else if (own || fabsf(aside) >= COURSE_WIDTH || !is_of_region(w, way, theirs)) {
        return;
    }
    const float distance = sqrtf(square), weight = 1 - distance / far;
    if (!in_sight(w, i, j, distance, step)) return;
    if (own) {
        outlook.along += weight;
        return;
    }
    outlook.avoiding += weight * urge_to_avoid(w.model, ahead, aside, facing, leftward);
    outlook.leftward += weight * leftward * bump(aside / STREAM_WIDTH);
    outlook.against += weight * fmaxf(-facing, 0);
}

// Sets slot i's veer and haste. A first pass sums over other streams and those who stand. A second
// sums over their own stream, and is needed only if oncomers may outnumber that.
INLINE void look_ahead(const World& w, int i, int step) {
    const Parameters& p = w.model;
    const Window window = window_of(w, i);
    Outlook outlook;
    for (int own = 0; own < (outlook.against > OWN_WEIGHT ? 2 : 1); ++own) {
        for (int row = window.bottom; row <= window.top; ++row) {
            const auto [begin, end] = slots_in(w, w.body.floor[i], window, row);
            for (int j = begin; j < end; ++j) add_to_outlook(w, outlook, i, j, own, step);
        }
    }
    const float leftward = outlook.leftward / (1 + 0.5f * fabsf(outlook.leftward));
    const float veer = p.veering * outlook.avoiding - p.cutting_behind * leftward;
    w.body.veer[i] = WIDEST_VEER * sat(veer / WIDEST_VEER);
    const float against = outlook.against, along = outlook.along + OWN_WEIGHT;
    w.body.haste[i] += p.insistence * fmaxf(against - along, 0) / (against + along);
}
