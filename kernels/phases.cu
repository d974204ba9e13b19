// A kernel for each phase of the schedule. The twin of gpucrowd/engine/cpu/phases.py.

extern "C" __global__ void survey_all(const World w, const int* clock, int since) {
    const int i = thread_index(), step = *clock + since;
    if (i < w.sorting.slots[0]) survey_slot(w, i, step);
    if (i < w.tally.cells) survey_cell(w, i, step);
}

extern "C" __global__ void assess_all(const World w, const int* clock, int since) {
    const int i = thread_index(), step = *clock + since;
    if (i < w.ways.total) assess(w, i, step);
    if (i < w.company.groups) bond(w, i, step), wait_for_the_last(w, i, step);
}

extern "C" __global__ void look(const World w, const int* clock, int since) {
    const int i = thread_index(), step = *clock + since;
    if (i < w.sorting.slots[0] && is_wary(w, i, step)) look_ahead(w, i, step);
}

// The groups have the first threads, and the slots the rest.
extern "C" __global__ void choose(const __grid_constant__ World w, const int* clock, int since) {
    const int group = thread_index(), i = group - w.company.groups, step = *clock + since;
    if (i < 0)
        choose_together(w, group, step);
    else if (i < w.sorting.slots[0])
        choose_alone(w, i, step);
}

extern "C" __global__ void steer(const __grid_constant__ World w, const int* clock, int since) {
    const int i = thread_index();
    if (i < w.sorting.slots[0]) steer_slot(w, i, *clock + since);
}

// Six blocks on a multiprocessor leave a thread 80 registers. With 64 it would spill.
extern "C" __global__ void __launch_bounds__(THREADS, 6) step(
    const World w, const int* clock, int since
) {
    const int i = thread_index();
    if (i < w.sorting.slots[0]) step_slot(w, i, *clock + since);
}

extern "C" __global__ void meter(const World w, const int* clock, int since) {
    const int gate = thread_index();
    if (gate < w.gates.total) meter_gate(w, gate, *clock + since);
}
