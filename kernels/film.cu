// Stores a frame in the run's Film, if one is due at this step: see gpucrowd/engine/cuda/film.py.
// It has no twin, because on the CPU the host takes the frames between steps.

extern "C" __global__ void film(const GpuRun* __restrict__ runs, const Moment at) {
    if (is_idle(at)) return;
    const auto [w, i, step] = task_of(runs, at);
    const Film& film = run_of(runs, at).film;
    if (film.every == 0 || step < film.first || (step - film.first) % film.every != 0) return;
    if (i >= w.sorting.slots[0] || w.body.beyond[i] > 0) return;
    const long long frame = (step - film.first) / film.every;
    const long long entry = frame * w.tally.people + w.body.person[i];
    film.seen[entry] = 1, film.floor[entry] = w.body.floor[i];
    film.x[entry] = w.now.x[i], film.y[entry] = w.now.y[i];
    film.vx[entry] = w.now.vx[i], film.vy[entry] = w.now.vy[i];
}
