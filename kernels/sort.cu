// A stable counting sort of the slots by bin, which drops leavers.
// The twin of gpucrowd/engine/cpu/sort.py. scan.cu runs between `find_bins` and `list_bins`.
//
// Threads reach a bin's counter in any order, so here `place` holds only a slot's turn at that
// counter, and `origin` each bin's old slots by turn. `place_of` then ranks them by old slot.

// A token bucket, all but empty while the gate is shut. A debt holds the gate for longer.
INLINE void meter(const World& w, int gate, int step) {
    const Gates& gates = w.gates;
    if (gates.allowance[gate] > 0) {
        const float credit = gates.credit[gate] - float(gates.passed[gate] - gates.charged[gate]);
        const float brim = is_shut(gates, gate, step) ? TINY : full_credit(gates, gate);
        gates.credit[gate] = fminf(credit + gates.allowance[gate], brim);
        gates.charged[gate] = gates.passed[gate];
    }
}

// It also meters the gates, which spares a launch.
extern "C" __global__ void find_bins(
    const World w, const Counts counts, const int* clock, int since
) {
    const int i = thread_index();
    if (i < w.gates.gates) meter(w, i, *clock + since);
    if (i >= w.sorting.slots[0]) return;
    int key = w.sorting.bins;
    if (w.body.beyond[i] < RUN_OUT) {
        const Located at = locate(w.grid, w.body.floor[i], w.now.x[i], w.now.y[i]);
        if (at.cell >= 0) key = at.cell * BINS + int(at.u * float(BINS));
    }
    w.sorting.key[i] = key;
    w.sorting.place[i] = atomicAdd(&counts.bin[key], 1);
}

// After the scan, `slots` is the new count.
INLINE int old_slots(const Sorting& sorting) { return sorting.start[sorting.bins + 1]; }

extern "C" __global__ void list_bins(const Sorting sorting) {
    const int j = thread_index();
    if (j >= old_slots(sorting)) return;
    sorting.origin[sorting.start[sorting.key[j]] + sorting.place[j]] = j;
}

// The new slot of an old one; -1 if it is dropped.
INLINE int place_of(const Sorting& sorting, int j) {
    const int key = sorting.key[j];
    if (key == sorting.bins) return -1;
    const int begin = sorting.start[key], end = sorting.start[key + 1];
    int place = begin;
    for (int k = begin; k < end; ++k) place += sorting.origin[k] < j;
    return place;
}

// Fills `next` and `spare`. Whoever heeded someone who is dropped now heeds nobody.
extern "C" __global__ void reorder(const World w) {
    const int j = thread_index();
    if (j >= old_slots(w.sorting)) return;
    const int i = place_of(w.sorting, j);
    if (i < 0) return;
    const int heeded = place_of(w.sorting, w.body.focus[j]);

    // All loads come first: the compiler cannot know that no store changes them.
    const Motion &now = w.now, &next = w.next;
    const Body &body = w.body, &spare = w.spare;
    const float x = now.x[j], y = now.y[j], vx = now.vx[j], vy = now.vy[j];
    const float ex = now.ex[j], ey = now.ey[j], impatience = now.impatience[j];
    const int person = body.person[j], floor = body.floor[j], target = body.target[j];
    const float radius = body.radius[j], speed = body.speed[j], delay = body.delay[j];
    const float beyond = body.beyond[j], pull = body.pull[j], comfort = body.comfort[j];
    next.x[i] = x, next.y[i] = y, next.vx[i] = vx, next.vy[i] = vy;
    next.ex[i] = ex, next.ey[i] = ey, next.impatience[i] = impatience;
    spare.person[i] = person, spare.floor[i] = floor, spare.target[i] = target;
    spare.focus[i] = heeded < 0 ? i : heeded;
    spare.radius[i] = radius, spare.speed[i] = speed, spare.delay[i] = delay;
    spare.beyond[i] = beyond, spare.pull[i] = pull, spare.comfort[i] = comfort;
}
