// What all the engine's kernels share. Their records, their constants and `copy_row` are made from
// Python, in gpucrowd/engine/cuda/module.py.

#define INLINE __device__ __forceinline__
// For a long function with many callers. A kernel that calls one takes its world as a
// __grid_constant__, or each thread would make a copy of it.
#define SUBROUTINE __device__ __noinline__
#define INF __int_as_float(0x7f800000)

INLINE int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

// A graph freezes its kernels' arguments, so they find their step's number as `*clock + since`.
extern "C" __global__ void tick(int* clock, int steps) { *clock += steps; }
