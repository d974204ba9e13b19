// Lets in the people of the sources, where their spots are free.
// The twin of gpucrowd/engine/cpu/entry.py.
//
// Each candidate has a slot reserved after those in use. The next sort drops the ones left empty.

// The grid cell in which a person of a source comes onto the plan.
INLINE int spot_of(const World& w, int person) {
    return cell_of(w.grid, w.people.floor[person], w.people.x[person], w.people.y[person]);
}

INLINE bool overlaps(const World& w, int person, float x, float y, float radius) {
    const float dx = x - w.people.x[person], dy = y - w.people.y[person];
    const float radii = radius + w.people.radius[person];
    return dx * dx + dy * dy < radii * radii;
}

// Lists a candidate in their cell, if they are due and nobody on the plan is in their way.
extern "C" __global__ void offer(const GpuRun* __restrict__ runs, const Moment at) {
    if (is_idle(at)) return;
    const auto [w, candidate, step] = task_of(runs, at);
    const Grid& grid = w.grid;
    if (candidate >= w.sources.candidates) return;
    const int person = w.sources.person[candidate];
    w.scratch.next_offered[candidate] = -2;
    if (person < 0 || step < w.people.due[person] || !isnan(w.tally.entry_time[person])) return;
    const int cell = spot_of(w, person);
    for (unsigned row = grid.row_start[cell]; row < grid.row_start[cell + 1]; ++row) {
        const int middle = grid.row_cell[row], end = w.sorting.start[(middle + 2) * BINS];
        for (int j = w.sorting.start[(middle - 1) * BINS]; j < end; ++j) {
            if (w.body.beyond[j] > 0) continue;
            if (overlaps(w, person, w.now.x[j], w.now.y[j], w.body.radius[j])) return;
        }
    }
    w.scratch.next_offered[candidate] = atomicExch(&w.scratch.first_offered[cell], candidate);
}

// Whether a candidate may enter. Of two who would overlap, the one who was due later waits.
INLINE bool is_first(const World& w, int person) {
    const People& people = w.people;
    const Grid& grid = w.grid;
    const int cell = spot_of(w, person), due = people.due[person];
    for (unsigned row = grid.row_start[cell]; row < grid.row_start[cell + 1]; ++row) {
        const int middle = grid.row_cell[row];
        for (int near = middle - 1; near <= middle + 1; ++near) {
            int candidate = w.scratch.first_offered[near];
            for (; candidate >= 0; candidate = w.scratch.next_offered[candidate]) {
                const int other = w.sources.person[candidate];
                if (people.due[other] == due ? other >= person : people.due[other] > due) continue;
                if (overlaps(w, person, people.x[other], people.y[other], people.radius[other]))
                    return false;
            }
        }
    }
    return true;
}

// Fills a candidate's reserved slot. If they may not enter yet, the next sort drops it.
extern "C" __global__ void enter(const GpuRun* __restrict__ runs, const Moment at) {
    if (is_idle(at)) return;
    const auto [w, candidate, step] = task_of(runs, at);
    if (candidate >= w.sources.candidates) return;
    const int i = w.sorting.slots[0] + candidate, person = max(w.sources.person[candidate], 0);
    copy_row(w.now, i, w.people, person);
    copy_row(w.body, i, w.people, person);
    if (w.scratch.next_offered[candidate] == -2 || !is_first(w, person)) {
        w.body.beyond[i] = FAR;
        return;
    }
    w.tally.entry_time[person] = float(step) * w.model.dt;
    if (w.people.group[person] >= 0) w.history.stirred[w.people.group[person]] = 1;
}

// Replaces the candidates who have entered with the next in line, and empties the lists.
extern "C" __global__ void refill(const GpuRun* __restrict__ runs, const Moment at) {
    if (is_idle(at)) return;
    const auto [w, source, step] = task_of(runs, at);
    const Sources& sources = w.sources;
    if (source >= sources.total) return;
    const int end = sources.candidate_start[source + 1];
    for (int candidate = sources.candidate_start[source]; candidate < end; ++candidate) {
        const int person = sources.person[candidate];
        if (w.scratch.next_offered[candidate] != -2)
            w.scratch.first_offered[spot_of(w, person)] = -1;
        if (person < 0 || !isnan(w.tally.entry_time[person])) {
            const bool more = sources.next[source] < sources.end[source];
            sources.person[candidate] = more ? sources.next[source]++ : -1;
        }
    }
    if (source == 0) w.sorting.slots[0] += sources.candidates;
}

// Updates the status that the host reads. A run has stalled when nobody has left or made progress
// for long enough, and no event is still to come. Then, or once everyone is safe, its clock stops,
// and all later launches skip it.
extern "C" __global__ void conclude(const GpuRun* __restrict__ runs, const Moment at) {
    if (is_idle(at)) return;
    const auto [w, only_thread, step] = task_of(runs, at);
    int* status = w.progress.status;
    const int quiet = step - max(status[PROGRESSED], w.progress.last_event);
    const bool all_safe = status[LEFT] + status[SHELTERED] == w.tally.people;
    status[STALLED] = quiet >= w.progress.patience && !all_safe;
    status[SLOTS] = clock_of(at)[CLOCK_SLOTS] = w.sorting.slots[0];
    if (status[STALLED] || all_safe) clock_of(at)[CLOCK_LAST] = step;
}
