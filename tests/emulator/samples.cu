// Small kernels, right and wrong, for the tests of the emulator and the device layer.
constexpr unsigned ALL = 0xffffffffu;

__device__ __forceinline__ int global_thread() { return blockIdx.x * blockDim.x + threadIdx.x; }

extern "C" __global__ void add(int count, float amount, float* __restrict__ values) {
    if (global_thread() < count) values[global_thread()] += amount;
}

extern "C" __global__ void take_turns(int* counter, int* turns) {
    turns[global_thread()] = atomicAdd(counter, 1);
}

// Each thread reads what the thread before it wrote.
extern "C" __global__ void __launch_bounds__(64) shift(bool barrier, int* values) {
    __shared__ int tile[64];
    tile[threadIdx.x] = values[global_thread()];
    if (barrier) __syncthreads();
    values[global_thread()] = threadIdx.x ? tile[threadIdx.x - 1] : 0;
}

template <class T> __device__ T warp_sum(T value) {
    for (int by = 16; by; by /= 2) value += __shfl_xor_sync(ALL, value, by);
    return value;
}

__device__ inline long long block_sum(long long value, bool barrier) {
    __shared__ long long partial[32];
    value = warp_sum(value);
    if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = value;
    if (barrier) __syncthreads();
    __syncwarp();
    return warp_sum(threadIdx.x % 32 < blockDim.x / 32 ? partial[threadIdx.x % 32] : 0);
}

extern "C" __global__ void sum_blocks(bool barrier, const long long* values, long long* sums) {
    const long long sum = block_sum(values[global_thread()], barrier);
    if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

// Each thread fills a row with the results of ten shuffles and votes.
extern "C" __global__ void talk(int* heard) {
    const int i = threadIdx.x;
    int* row = heard + 10 * i;
    row[0] = __shfl_sync(ALL, i, 11, 8);
    row[1] = __shfl_up_sync(ALL, i, 3);
    row[2] = __shfl_down_sync(ALL, i, 3, 16);
    row[3] = __ballot_sync(ALL, i % 3 == 0);
    row[4] = __any_sync(ALL, i == 40);
    row[5] = __all_sync(ALL, i != 40);
    row[6] = i % 2 ? __shfl_sync(0xaaaaaaaau, i, 1) : __shfl_sync(0x55555555u, i, 2);
    row[7] = __syncthreads_count(i < 5);
    row[8] = __syncthreads_or(i == 63);
    row[9] = __syncthreads_and(i != 63);
}

extern "C" __global__ void extremes(const unsigned long long* keys, unsigned long long* found) {
    atomicMin(&found[0], __ldg(&keys[global_thread()]));
    atomicMax(&found[1], keys[global_thread()]);
}

extern "C" __global__ void functions(const float2* given, float4* results) {
    const float2 p = given[threadIdx.x];
    const float unfused = __fadd_rn(__fmul_rn(p.x, p.y), -1.0f);
    results[threadIdx.x] = make_float4(rsqrtf(p.x), __expf(p.x), __fdividef(p.x, p.y), unfused);
}

extern "C" __global__ void poke(int index, int* values) { values[index] = 1; }

extern "C" __global__ void peek_shared(int index, float* seen) {
    __shared__ float tile[8];
    seen[blockIdx.x] = tile[index];
    tile[index] = 1.0f;
}

// The next two kernels would hang on a GPU: not all threads reach the same barrier.
extern "C" __global__ void split_barrier() {
    if (threadIdx.x < 32) __syncthreads();
    else __syncthreads();
}

extern "C" __global__ void split_warp() {
    if (threadIdx.x < 16) __syncwarp();
    __syncthreads();
}
