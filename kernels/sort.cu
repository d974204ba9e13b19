// A stable counting sort of the slots by bin, which drops leavers.
// The twin of gpucrowd/engine/cpu/sort.py. scan.cu runs between `find_bins` and `list_bins`.
//
// Threads reach a bin's counter in any order, so here `place` holds only a slot's turn at that
// counter, and `origin` each bin's old slots by turn. `place_of` then ranks them by old slot.

extern "C" __global__ void find_bins(const GpuRun* __restrict__ runs, const Moment at) {
    if (is_idle(at)) return;
    const auto& [w, counts, film] = run_of(runs, at);
    const int i = thread_index();
    if (i >= w.sorting.slots[0]) return;
    int key = w.sorting.bins;
    if (w.body.beyond[i] < RUN_OUT) {
        const Located spot = locate(w.grid, w.body.floor[i], w.now.x[i], w.now.y[i]);
        if (spot.cell >= 0) key = spot.cell * BINS + int(spot.u * float(BINS));
    }
    w.sorting.key[i] = key;
    w.sorting.place[i] = atomicAdd(&counts.bin[key], 1);
}

// After the scan, `slots` is the new count.
INLINE int old_slots(const Sorting& sorting) { return sorting.start[sorting.bins + 1]; }

extern "C" __global__ void list_bins(const GpuRun* __restrict__ runs, const Moment at) {
    if (is_idle(at)) return;
    const Sorting& sorting = run_of(runs, at).world.sorting;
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

// Copies the slots to `next` and `spare` in their new order. Whoever heeded someone who is dropped
// now heeds nobody.
extern "C" __global__ void reorder(const GpuRun* __restrict__ runs, const Moment at) {
    if (is_idle(at)) return;
    const World& w = run_of(runs, at).world;
    const int j = thread_index();
    if (j >= old_slots(w.sorting)) return;
    const int i = place_of(w.sorting, j);
    if (i < 0) return;
    const int heeded = place_of(w.sorting, w.body.focus[j]);
    copy_row(w.next, i, w.now, j);
    copy_row(w.spare, i, w.body, j);
    w.spare.focus[i] = heeded < 0 ? i : heeded;
}
