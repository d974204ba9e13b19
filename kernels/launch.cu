// What all the engine's kernels share. Their records, their constants and `copy_row` are made from
// Python, in gpucrowd/engine/cuda/module.py.

#define INLINE __device__ __forceinline__
// For a long function with many callers.
#define SUBROUTINE __device__ __noinline__
#define INF __int_as_float(0x7f800000)

INLINE int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

// Each run has a row of blocks, a clock, and an entry in `runs` for each of its views. A graph
// freezes its kernels' arguments, so all that differs from run to run is found through these.
INLINE int* clock_of(const Moment& at) { return at.clocks + CLOCK * blockIdx.y; }

// Whether this row sits the launch out: it is empty, its run has ended, or it has another pattern.
INLINE bool is_idle(const Moment& at) {
    const int* clock = clock_of(at);
    return clock[CLOCK_PATTERN] != at.pattern || clock[CLOCK_STEP] + at.during >= clock[CLOCK_LAST];
}

INLINE const GpuRun& run_of(const GpuRun* runs, const Moment& at) {
    return runs[VIEWS * blockIdx.y + at.view];
}

struct Task {
    const World& world;
    int index, step;
};

INLINE Task task_of(const GpuRun* runs, const Moment& at) {
    return {run_of(runs, at).world, thread_index(), clock_of(at)[CLOCK_STEP] + at.since};
}

// Advances each run's clock after the launches of `at.since` steps, with one thread for each run.
extern "C" __global__ void tick(const Moment at) {
    if (is_idle(at)) return;
    int* clock = clock_of(at);
    clock[CLOCK_STEP] = min(clock[CLOCK_STEP] + at.since, clock[CLOCK_LAST]);
}
