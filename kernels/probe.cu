// Runs once before a GPU is trusted, to try the driver, the compiler and passing a struct by value.
extern "C" __global__ void probe(Probe p) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < p.size) p.squares[i] = i * i;
}
