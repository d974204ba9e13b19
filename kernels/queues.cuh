// The queue at each way, and the time that it promises. The twin of gpucrowd/engine/cpu/queues.py.

struct InBin { int at; float share; };

// The bin of a way's queue that holds this distance, and how far into it that lies.
INLINE InBin bin_of(const World& w, int way, float distance) {
    const int first = w.ways.bin_start[way];
    const float place = sqrtf(BIN_SCALE * fmaxf(distance, 0));
    const int whole = int(fminf(place, float(w.ways.bin_start[way + 1] - first - 1)));
    return {first + whole, fminf(place - float(whole), 1)};
}

// The seconds until someone this far from a way would pass it, with its queue. If `counted`, the
// queue already includes them.
INLINE float time_to(const World& w, int way, float distance, bool counted) {
    const float walk = distance * w.regions.slowness[w.ways.region[way]];
    const auto [at, share] = bin_of(w, way, distance);
    const float others = w.traffic.served_for[at] - (counted ? 1 / w.traffic.flow[way] : 0);
    return walk + WAIT_WEIGHT * fmaxf(w.traffic.served_from[at] + share * others - walk, 0);
}

// Lowers a way's least distance, which is in cm so that an integer atomic can keep it.
INLINE void lower(int* distances, int way, float distance) {
    const int centimetres = int(100 * distance);
    if (centimetres < distances[way]) atomicMin(&distances[way], centimetres);
}

// Whether slot i must turn back from slot j, when they stand face to face. The one who has further
// to go does, unless they have no other way.
INLINE bool must_yield(const World& w, int i, int j) {
    const bool facing = w.now.ex[i] * w.now.ex[j] + w.now.ey[i] * w.now.ey[j] < HEAD_ON;
    if (!facing || w.now.impatience[j] <= AT_A_STANDSTILL || w.body.way[j] < 0) return false;
    return w.body.remaining[j] < w.body.remaining[i] || w.traffic.blocked[w.body.way[j]] > IMPASSE;
}

// Whether slot i is behind someone who stands or, if `in_file`, must yield to an oncomer.
INLINE bool is_stuck(const World& w, int i, float time, bool in_file) {
    const Grid& grid = w.grid;
    const float x = w.now.x[i], y = w.now.y[i];
    const int cell = cell_of(grid, w.body.floor[i], x, y);
    for (unsigned row = grid.row_start[cell]; row < grid.row_start[cell + 1]; ++row) {
        const int middle = grid.row_cell[row], end = w.sorting.start[(middle + 2) * BINS];
        for (int j = w.sorting.start[(middle - 1) * BINS]; j < end; ++j) {
            if (time >= w.body.delay[j] && !(in_file && must_yield(w, i, j))) continue;
            const float dx = w.now.x[j] - x, dy = w.now.y[j] - y;
            const float near = w.body.radius[i] + w.body.radius[j] + IN_THE_WAY;
            if (dx * dx + dy * dy < near * near && dx * w.now.ex[i] + dy * w.now.ey[i] > 0)
                return true;
        }
    }
    return false;
}

// Counts slot i in the queue of their way, or notes that they stand in its region.
INLINE void join_queue(const World& w, int i, int step) {
    const Traffic& traffic = w.traffic;
    const int way = w.body.way[i];
    const float distance = w.body.remaining[i], time = float(step) * w.model.dt;
    if (way < 0) return;
    if (time < w.body.delay[i]) {
        traffic.standing[w.ways.region[way]] = step;
        return;
    }
    atomicAdd(&traffic.queued[bin_of(w, way, distance).at], 1);
    if (distance < ONCOMING && w.ways.back[way] >= 0)
        atomicAdd(&traffic.oncoming[w.ways.back[way]], 1);
    const float advance = w.now.vx[i] * w.now.ex[i] + w.now.vy[i] * w.now.ey[i];
    if (advance >= HELD_UP * w.body.free[i] || time < w.body.delay[i] + 1) {
        lower(traffic.walking, way, distance);
        return;
    }
    lower(traffic.held_up, way, distance);
    const bool in_file = w.now.impatience[i] > AT_A_STANDSTILL && w.ways.clear[way] < SINGLE_FILE;
    if ((in_file || step < w.progress.last_event || w.schedule.has_journeys) &&
        is_stuck(w, i, time, in_file))
        lower(traffic.stuck, way, distance);
}

// The new estimate of the people/s that a way passes. While it has a queue at its head, the
// estimate follows what is seen to pass, which a jam beyond it may lower. Otherwise it returns to
// the way's capacity.
INLINE float learn_flow(const World& w, int way, bool shut) {
    const Traffic& traffic = w.traffic;
    const float interval = w.tally.interval, capacity = w.ways.capacity[way];
    if (w.ways.point[way] >= 0) return capacity;
    float flow = traffic.flow[way];
    if (float(traffic.held_up[way]) < 100 * (QUEUE_HEAD + w.ways.half[way]) && !shut)
        flow += (float(traffic.passed[way]) - flow * interval) * fminf(capacity, 1) / FLOW_SAMPLE;
    else
        flow += (capacity - flow) * interval / FLOW_MEMORY;
    return fmaxf(flow, LEAST_FLOW * capacity);
}

// The new `Traffic.blocked` of a way. It grows while the first in line is stuck and nobody passes,
// and it lasts for as long as someone stands in the region on either side.
INLINE float learn_blocking(const World& w, int way, int step) {
    const Traffic& traffic = w.traffic;
    const float interval = w.tally.interval, blocked = traffic.blocked[way];
    if (traffic.passed[way] > 0) return 0;
    if (traffic.stuck[way] < traffic.walking[way])
        return fminf(blocked + interval * (1 + BLOCKED_GROWTH * blocked), SHUT_DOOR);
    if (blocked == 0 || traffic.standing[w.ways.region[way]] == step) return blocked;
    const int beyond = w.ways.beyond[way];
    return beyond >= 0 && traffic.standing[w.mesh.region[beyond]] == step ? blocked : 0;
}

// What a way's service, lift or escalator costs without its queue. It also flags the change when an
// escalator has just stopped.
INLINE float toll_of(const World& w, int way, int step) {
    const Ways& ways = w.ways;
    const Terrain& terrain = w.terrain;
    const int floor = ways.escalator[way];
    if (floor < 0) return ways.toll[way];
    if (!is_running(w, floor, step)) {
        if (is_running(w, floor, max(step - w.schedule.update, 0)))
            w.progress.status[CHANGED] = w.costs.news[ways.region[way]] = step;
        return ways.toll[way];
    }
    if (ways.nx[way] * terrain.belt_x[floor] + ways.ny[way] * terrain.belt_y[floor] >= 0) return 0;
    return terrain.stops_at[floor] < INF ? SHUT_DOOR : INF;
}

// Turns the counts at a way into the times at which its queue is served, and into its tolls. It
// resets the counts for the next update.
INLINE void assess(const World& w, int way, int step) {
    const Ways& ways = w.ways;
    const Traffic& traffic = w.traffic;
    const Gates& gates = w.gates;
    const int gate = ways.gate[way];
    const bool shut = gate >= 0 && is_shut(gates, gate, step);
    const float flow = learn_flow(w, way, shut), blocked = learn_blocking(w, way, step);
    if (ways.escalator[way] >= 0) {
        const float earned = ways.capacity[way] * w.tally.interval - float(traffic.passed[way]);
        traffic.credit[way] = fminf(fmaxf(traffic.credit[way] + earned, -3 * ESCALATOR_CREDIT), 1);
    }
    traffic.flow[way] = flow, traffic.blocked[way] = blocked, traffic.passed[way] = 0;
    traffic.walking[way] = traffic.held_up[way] = traffic.stuck[way] = int(FAR);

    float free_at = 0, toll = 0, live_toll = 0;
    const float weight = ways.clear[way] < SINGLE_FILE ? SINGLE_FILE_WEIGHT : ONCOMING_WEIGHT;
    const float against = weight * float(traffic.oncoming[way]) / ways.capacity[way];
    traffic.oncoming[way] = 0;
    if (gate >= 0 && shut != is_shut(gates, gate, max(step - w.schedule.update, 0)))
        w.progress.status[CHANGED] = w.costs.news[ways.region[way]] = step;
    if (shut && !will_open(gates, gate, step)) {
        toll = live_toll = INF;
    } else if (shut && ways.exit[way] < 0) {
        toll = live_toll = SHUT_DOOR;
    } else if (shut) {
        free_at = fminf(float(gates.opens[gate] - step) * w.model.dt, SHUT_EXIT);
        toll = SHUT_EXIT + free_at;
    } else if (gate >= 0 && gates.allowance[gate] > 0) {
        const float sorts = fmaxf(1 - gates.credit[gate], 0) / gates.allowance[gate];
        free_at = sorts * float(w.schedule.sort) * w.model.dt;
    }

    const float conveyance = toll_of(w, way, step);
    toll += conveyance;
    live_toll += conveyance + (ways.point[way] >= 0 ? w.service.wait[ways.point[way]] : 0);

    const int region = ways.region[way], first = ways.bin_start[way];
    const float slowness = w.regions.slowness[region];
    bool used = false;
    for (int at = first; at < ways.bin_start[way + 1]; ++at) {
        free_at = fmaxf(free_at, float((at - first) * (at - first)) * (slowness / BIN_SCALE));
        const float lasts = float(traffic.queued[at]) * (1 / flow);
        traffic.served_from[at] = free_at, traffic.served_for[at] = lasts, traffic.queued[at] = 0;
        free_at += lasts, used |= lasts > 0;
    }
    if (used && (atomicExch(&traffic.used[region], step) == step || against > 0))
        traffic.mixed[region] = step;

    int onto = ways.flight[way];  // or a raked level, which wheelchairs avoid
    if (onto < 0 && ways.beyond[way] >= 0) {
        onto = w.regions.floor[w.mesh.region[ways.beyond[way]]];
        onto = onto != w.regions.floor[region] ? onto : -1;
    }
    for (int kind = 0; kind < w.kinds.total; ++kind) {
        const unsigned char* avoided = w.kinds.avoided + kind * w.kinds.things;
        const float too_wide = w.kinds.width[kind] - ways.clear[way];
        float own = too_wide > 0 ? TOO_NARROW * (1 + 10 * too_wide) : 0;
        if ((gate >= 0 && avoided[gate]) || (onto >= 0 && avoided[gates.total + onto]))
            own = INF;
        const float in_the_way = w.kinds.shortest[kind] ? blocked : 0;
        w.costs.toll[2 * kind * ways.total + way] = own + toll + in_the_way;
        w.costs.toll[(2 * kind + 1) * ways.total + way] = own + live_toll + blocked + against;
    }
}
