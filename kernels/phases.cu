// A kernel for each phase of the schedule. The twin of gpucrowd/engine/cpu/phases.py.
// The kernels of the sort, the costs and the entry are in their own files.

extern "C" __global__ void observe_all(const GpuRun* __restrict__ runs, const Moment at) {
    if (is_idle(at)) return;
    const auto [w, i, step] = task_of(runs, at);
    if (i < w.sorting.slots[0]) observe_slot(w, i, step);
}

extern "C" __global__ void measure_density(const GpuRun* __restrict__ runs, const Moment at) {
    if (is_idle(at)) return;
    const auto [w, patch, step] = task_of(runs, at);
    const bool due = step % (DENSITY_UPDATES * w.schedule.update) == 0;
    if (due && patch < w.probes.total) measure_patch(w, patch, step);
}

extern "C" __global__ void serve_all(const GpuRun* __restrict__ runs, const Moment at) {
    if (is_idle(at)) return;
    const auto [w, i, step] = task_of(runs, at);
    if (i < w.points.total) serve(w, i, step);
    if (i < COUNTS * w.journeys.places)
        w.activity.guests[i] = w.activity.counted[i], w.activity.counted[i] = 0;
}

extern "C" __global__ void move_cars(const GpuRun* __restrict__ runs, const Moment at) {
    if (is_idle(at)) return;
    const auto [w, only_thread, step] = task_of(runs, at);
    for (int lift = 0; lift < w.lifts.total; ++lift) move_car(w, lift, step);
}

// The groups have the first threads, and the slots the rest.
extern "C" __global__ void follow_all(const GpuRun* __restrict__ runs, const Moment at) {
    if (is_idle(at)) return;
    const auto [w, group, step] = task_of(runs, at);
    const int i = group - w.groups.total;
    if (i < 0)
        follow_together(w, group, step);
    else if (i < w.sorting.slots[0])
        follow_alone(w, i, step);
}

extern "C" __global__ void assess_all(const GpuRun* __restrict__ runs, const Moment at) {
    if (is_idle(at)) return;
    const auto [w, i, step] = task_of(runs, at);
    if (i < w.ways.total) count_passed(w, i, step), assess(w, i, step);
    if (i < w.openings.total) sum_up_queue(w, i, step);
    if (i < w.groups.total) assign_roles(w, i, step), wait_for_the_last(w, i, step);
}

extern "C" __global__ void look_ahead_all(const GpuRun* __restrict__ runs, const Moment at) {
    if (is_idle(at)) return;
    const auto [w, i, step] = task_of(runs, at);
    if (i < w.sorting.slots[0] && must_look_ahead(w, i, step)) look_ahead(w, i, step);
}

// The groups have the first threads, and the slots the rest.
extern "C" __global__ void choose(const GpuRun* __restrict__ runs, const Moment at) {
    if (is_idle(at)) return;
    const auto [w, group, step] = task_of(runs, at);
    const int i = group - w.groups.total;
    if (i < 0)
        choose_together(w, group, step);
    else if (i < w.sorting.slots[0])
        choose_alone(w, i, step);
}

extern "C" __global__ void steer(const GpuRun* __restrict__ runs, const Moment at) {
    if (is_idle(at)) return;
    const auto [w, i, step] = task_of(runs, at);
    if (i < w.sorting.slots[0]) steer_slot(w, i, step);
}

// Five blocks on a multiprocessor leave a thread 96 registers. With 80 it would spill.
extern "C" __global__ void __launch_bounds__(THREADS, 5) step(
    const GpuRun* __restrict__ runs, const Moment at
) {
    if (is_idle(at)) return;
    const auto [w, i, step] = task_of(runs, at);
    if (i < w.sorting.slots[0]) step_slot(w, i, step);
}

extern "C" __global__ void meter(const GpuRun* __restrict__ runs, const Moment at) {
    if (is_idle(at)) return;
    const auto [w, gate, step] = task_of(runs, at);
    if (gate < w.gates.total) meter_gate(w, gate, step);
}
