// The sort's prefix sum, which turns each bin's count into its first slot. A *tile* is the TILE
// consecutive bins that one block of threads takes.

constexpr int PER_THREAD = TILE / SCAN_THREADS, WARPS = SCAN_THREADS / 32;
static_assert(PER_THREAD % 2 == 1, "an odd stride has no bank conflicts");

struct Sums { int before, total; };

// The sum over the block's earlier threads, and over all of them.
INLINE Sums block_sums(int value) {
    __shared__ int of_warp[WARPS];
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    int reached = value;
    for (int by = 1; by < 32; by *= 2) {
        const int earlier = __shfl_up_sync(~0u, reached, by);
        if (lane >= by) reached += earlier;
    }
    if (lane == 31) of_warp[warp] = reached;
    __syncthreads();
    Sums sums = {reached - value, 0};
    for (int other = 0; other < WARPS; ++other) {
        sums.before += other < warp ? of_warp[other] : 0;
        sums.total += of_warp[other];
    }
    __syncthreads();  // the next call writes `of_warp`
    return sums;
}

// Sums the counts of each tile. The last tile is left out: it may be short, and no tile needs its
// sum.
extern "C" __global__ void __launch_bounds__(SCAN_THREADS) sum_tiles(
    const GpuRun* __restrict__ runs, const Moment at
) {
    if (is_idle(at)) return;
    const auto& [w, counts, film] = run_of(runs, at);
    if ((blockIdx.x + 1) * TILE >= w.sorting.bins + 2) return;
    int sum = 0;
    for (int k = threadIdx.x; k < TILE; k += SCAN_THREADS) sum += counts.bin[blockIdx.x * TILE + k];
    sum = block_sums(sum).total;
    if (threadIdx.x == 0) counts.tile[blockIdx.x] = sum;
}

// Sets `start` and `slots`, and clears the counts for the next sort.
extern "C" __global__ void __launch_bounds__(SCAN_THREADS) scan_tiles(
    const GpuRun* __restrict__ runs, const Moment at
) {
    if (is_idle(at)) return;
    const auto& [w, counts, film] = run_of(runs, at);
    const Sorting& sorting = w.sorting;
    __shared__ int tile[TILE];
    const int first = blockIdx.x * TILE, size = min(TILE, sorting.bins + 2 - first);
    if (size <= 0) return;
    for (int k = threadIdx.x; k < size; k += SCAN_THREADS) tile[k] = counts.bin[first + k];
    int reached = 0;
    for (int t = threadIdx.x; t < blockIdx.x; t += SCAN_THREADS) reached += counts.tile[t];
    reached = block_sums(reached).total;  // its barrier also completes `tile`

    const int begin = threadIdx.x * PER_THREAD, end = min(begin + PER_THREAD, size);
    int sum = 0;
    for (int k = begin; k < end; ++k) sum += tile[k];
    reached += block_sums(sum).before;
    for (int k = begin; k < end; ++k) {
        const int count = tile[k];
        tile[k] = reached;
        reached += count;
    }
    __syncthreads();

    for (int k = threadIdx.x; k < size; k += SCAN_THREADS) {
        sorting.start[first + k] = tile[k], counts.bin[first + k] = 0;
        if (first + k == sorting.bins) sorting.slots[0] = tile[k];
    }
}
