// The time from beyond each inner way to each goal. The twin of gpucrowd/engine/cpu/costs.py.
//
// Costs are lowered from infinity until none changes (Bellman and Ford). The result does not depend
// on the order, so each back end takes its own: here, a block of threads sweeps each column.

// Whether a table must be made anew in this update. All must when a gate has changed. Those that
// count queues or blocked ways must also at the start of each cycle.
INLINE bool is_stale(const World& w, int table, int step) {
    const bool live = table % 2 == 1 || w.kinds.shortest[table / 2];
    const bool due = live && step % w.schedule.cycle == 0;
    return due || w.progress.status[CHANGED] == step;
}

// Whether a goal's block of a stale table is renewed now. With many goals, the blocks that hold no
// exit are renewed in rotation, one cycle after another.
INLINE bool is_block_due(const World& w, int goal, int step) {
    const int block = goal / EXIT_BLOCK;
    const bool always =
        block * EXIT_BLOCK < w.costs.exits || w.goals.total <= GOAL_ROTATION * EXIT_BLOCK;
    const bool in_turn = (block + step / w.schedule.cycle) % GOAL_ROTATION == 0;
    return always || in_turn || w.progress.status[CHANGED] == step;
}

// The first way of the region that an inner way leads into. The inner way's link number k leads to
// that way plus k.
INLINE int ways_beyond(const World& w, int way) {
    return w.regions.way_start[w.mesh.region[w.ways.beyond[way]]];
}

INLINE float* onward_of(const World& w, int table, int row) {
    return w.costs.onward + (1ll * table * w.ways.inner + row) * w.costs.stride;
}

// Times each link from a way, without and with the queue at the link's end.
extern "C" __global__ void time_links(const GpuRun* __restrict__ runs, const Moment at) {
    if (is_idle(at)) return;
    const auto [w, way, step] = task_of(runs, at);
    const Ways& ways = w.ways;
    if (way >= ways.total || !is_stale(w, 1, step)) return;
    const int begin = ways.link_start[way];
    for (int link = begin; link < ways.link_start[way + 1]; ++link) {
        const int other = ways_beyond(w, way) + link - begin;
        const float length = ways.link[link];
        const float walk = length * w.regions.slowness[ways.region[other]];
        w.costs.hop[2 * link] = walk;
        w.costs.hop[2 * link + 1] = length < INF ? time_to(w, other, length, false) : walk;
    }
}

// A thread may read a cost that another is lowering. Either value is the time of some route, and
// the last sweep, which changes nothing, reads only final ones.
extern "C" __global__ void __launch_bounds__(SWEEP_THREADS, 4) spread_costs(
    const GpuRun* __restrict__ runs, const Moment at
) {
    if (is_idle(at)) return;
    const auto [w, thread, step] = task_of(runs, at);
    const Ways& ways = w.ways;
    const int table = blockIdx.x / w.goals.total, goal = blockIdx.x % w.goals.total;
    if (table >= 2 * w.kinds.total || !is_stale(w, table, step) || !is_block_due(w, goal, step))
        return;
    for (int row = threadIdx.x; row < ways.inner; row += blockDim.x)
        onward_of(w, table, row)[goal] = INF;
    __syncthreads();
    const int finals = w.goals.final_start[goal + 1];
    for (int k = w.goals.final_start[goal] + threadIdx.x; k < finals; k += blockDim.x)
        onward_of(w, table, w.goals.final[k])[goal] = w.goals.final_cost[k];
    for (bool lowered = true; __syncthreads_or(lowered);) {
        lowered = false;
        for (int row = threadIdx.x; row < ways.inner; row += blockDim.x) {
            const int way = ways.of_row[row], begin = ways.link_start[way];
            const int beyond = ways_beyond(w, way);
            float least = INF;
            for (int link = begin; link < ways.link_start[way + 1]; ++link) {
                const int other = beyond + link - begin;
                const float toll = w.costs.toll[table * ways.total + other];
                const float hop = w.costs.hop[2 * link + table % 2] + toll;
                if (ways.exit[other] < 0)
                    least = fminf(least, hop + onward_of(w, table, ways.row[other])[goal]);
                else if (ways.exit[other] == goal)
                    least = fminf(least, hop);
            }
            float& known = onward_of(w, table, row)[goal];
            if (least < known) known = least, lowered = true;
        }
    }
}

// Finds the quickest exit from beyond an inner way, and notes if the walk to it has changed.
extern "C" __global__ void find_best(const GpuRun* __restrict__ runs, const Moment at) {
    if (is_idle(at)) return;
    const auto [w, entry, step] = task_of(runs, at);
    if (entry >= 2 * w.kinds.total * w.ways.inner) return;
    const int table = entry / w.ways.inner, row = entry % w.ways.inner;
    if (!is_stale(w, table, step)) return;
    const float* onward = onward_of(w, 0, entry);
    int best = 0;
    for (int exit = 1; exit < w.costs.exits; ++exit)
        if (onward[exit] < onward[best]) best = exit;
    if (table % 2 == 0 && onward[best] != w.costs.least[entry])
        w.costs.news[w.ways.region[w.ways.of_row[row]]] = step;
    w.costs.best[entry] = best, w.costs.least[entry] = onward[best];
}

// The exit that is reached soonest by a way; -1 if the way is a part of a place.
INLINE int exit_by(const World& w, int table, int way) {
    const int row = w.ways.row[way];
    return row < 0 ? w.ways.gate[way] : w.costs.best[table * w.ways.inner + row];
}

// The time from reaching a way to reaching a goal.
INLINE float time_beyond(const World& w, int table, int way, int exit) {
    const int row = w.ways.row[way];
    const float toll = w.costs.toll[table * w.ways.total + way];
    if (row < 0) return w.ways.exit[way] == exit ? toll : INF;
    return toll + onward_of(w, table, row)[exit];
}
