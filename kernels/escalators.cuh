// The speed on slopes, and how escalators carry people.
// The twin of gpucrowd/engine/cpu/escalators.py.

INLINE bool is_running(const World& w, int floor, int step) {
    return float(step) * w.model.dt < w.terrain.stops_at[floor];
}

// Slot i's horizontal free speed in the direction e. On a slope it blends the level speed, across
// the slope, with the climbing speed along it.
INLINE float free_speed(const World& w, int i, float ex, float ey, int step) {
    const int floor = w.body.floor[i], person = w.body.person[i];
    const float level = w.body.speed[i];
    const float sx = w.terrain.slope_x[floor], sy = w.terrain.slope_y[floor];
    if (sx == 0 && sy == 0) return level;
    if (is_running(w, floor, step)) {
        const float bx = w.terrain.belt_x[floor], by = w.terrain.belt_y[floor];
        return sqrtf(bx * bx + by * by);
    }
    const float grade = sx * ex + sy * ey;
    float climbing = grade > 0 ? w.terrain.speed_up[floor] : w.terrain.speed_down[floor];
    if (climbing > 0)
        climbing = fminf(climbing, level);
    else if (w.terrain.stepped[floor])
        climbing = grade > 0 ? w.people.speed_up[person] : w.people.speed_down[person];
    else
        climbing = level;
    const float share = grade * grade / (sx * sx + sy * sy);
    return (level + share * (climbing - level)) / sqrtf(1 + grade * grade);
}

// Lets people step onto an escalator closer together than they walk, while it has room.
INLINE void close_up_to_board(const World& w, int i, int step) {
    const int way = w.body.way[i];
    if (way < 0 || w.ways.flight[way] < 0 || !is_running(w, w.ways.flight[way], step)) return;
    if (w.body.remaining[i] < w.ways.half[way] + BOARDING_REACH) {
        const float room = fmaxf(1 + w.traffic.credit[way] / ESCALATOR_CREDIT, 0);
        w.body.haste[i] = room * room * w.model.time_gap / BOARDING_GAP - 1;
    }
}

// Counts a ride if slot i leaves an escalator's far end, and notes how they enter `floor`.
INLINE void count_ride(const World& w, int i, int floor, float mx, float my) {
    const Terrain& terrain = w.terrain;
    const int person = w.body.person[i], left = w.body.floor[i];
    const float along = terrain.belt_x[left] * mx + terrain.belt_y[left] * my;
    if (along != 0 && along * w.agents.boarded[person] >= 0) atomicAdd(&w.tally.entered[left], 1);
    w.agents.boarded[person] = terrain.belt_x[floor] * mx + terrain.belt_y[floor] * my;
}

// Moves an escalator's riders with its belt, up to whoever stands in their way. Returns whether
// slot i is a rider.
INLINE bool carry(const World& w, int i, float headway, int step) {
    const int floor = w.body.floor[i];
    if (w.body.beyond[i] > 0 || !is_running(w, floor, step)) return false;
    const Motion& after = w.next;
    const float bx = w.terrain.belt_x[floor], by = w.terrain.belt_y[floor];
    const float speed = sqrtf(bx * bx + by * by), ux = bx / speed, uy = by / speed;
    const float walked = after.vx[i] * ux + after.vy[i] * uy;
    const float aside = after.vy[i] * ux - after.vx[i] * uy;
    const float along = fminf(fmaxf(walked, speed * headway / RIDING_GAP), speed);
    after.vx[i] = along * ux - aside * uy, after.vy[i] = along * uy + aside * ux;
    after.x[i] = w.now.x[i] + after.vx[i] * w.model.dt;
    after.y[i] = w.now.y[i] + after.vy[i] * w.model.dt;
    return true;
}
