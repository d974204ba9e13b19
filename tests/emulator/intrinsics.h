// The part of CUDA C++ that g++ lacks. Add an intrinsic here when a kernel first needs it.
#include <math.h>

#include "threads.h"

#define __global__
#define __device__
#define __host__
#define __constant__
#define __grid_constant__
#define __restrict__  // g++ would keep a value across a barrier
#define __forceinline__ inline
#define __noinline__ __attribute__((noinline))
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))

// These are macros, because glibc declares functions of the same names for its own use.
#define __expf(x) expf(x)
#define __logf(x) logf(x)
#define __powf(x, y) powf(x, y)
#define __sinf(x) sinf(x)
#define __cosf(x) cosf(x)
#define __sincosf(x, s, c) (*(s) = sinf(x), *(c) = cosf(x))

namespace {

constexpr int warpSize = 32;

struct alignas(8) float2 { float x, y; };
struct float3 { float x, y, z; };
struct alignas(16) float4 { float x, y, z, w; };
struct alignas(8) int2 { int x, y; };
struct alignas(16) int4 { int x, y, z, w; };
float2 make_float2(float x, float y) { return {x, y}; }
float3 make_float3(float x, float y, float z) { return {x, y, z}; }
float4 make_float4(float x, float y, float z, float w) { return {x, y, z, w}; }
int2 make_int2(int x, int y) { return {x, y}; }
int4 make_int4(int x, int y, int z, int w) { return {x, y, z, w}; }

template <class To, class From> To same_bits(From from) {
    To to = {};
    memcpy(&to, &from, sizeof to < sizeof from ? sizeof to : sizeof from);
    return to;
}
int __float_as_int(float x) { return same_bits<int>(x); }
unsigned __float_as_uint(float x) { return same_bits<unsigned>(x); }
float __int_as_float(int x) { return same_bits<float>(x); }
float __uint_as_float(unsigned x) { return same_bits<float>(x); }
long long __double_as_longlong(double x) { return same_bits<long long>(x); }
double __longlong_as_double(long long x) { return same_bits<double>(x); }

template <class A, class B, class T = std::common_type_t<A, B>> T min(A a, B b) {
    return T(b) < T(a) || a != a ? b : a;
}
template <class A, class B, class T = std::common_type_t<A, B>> T max(A a, B b) {
    return T(b) > T(a) || a != a ? b : a;
}
template <class T> T __ldg(const T* address) { return *address; }

// Built with -ffp-contract=off, so each operation rounds once, to nearest.
float __fadd_rn(float a, float b) { return a + b; }
float __fsub_rn(float a, float b) { return a - b; }
float __fmul_rn(float a, float b) { return a * b; }
float __fdiv_rn(float a, float b) { return a / b; }
float __fmaf_rn(float a, float b, float c) { return fmaf(a, b, c); }
float __frcp_rn(float x) { return 1.0f / x; }
float __fsqrt_rn(float x) { return sqrtf(x); }
double __dadd_rn(double a, double b) { return a + b; }
double __dsub_rn(double a, double b) { return a - b; }
double __dmul_rn(double a, double b) { return a * b; }
double __ddiv_rn(double a, double b) { return a / b; }
double __dsqrt_rn(double x) { return sqrt(x); }
float __fdividef(float a, float b) { return a / b; }
float rsqrtf(float x) { return 1.0f / sqrtf(x); }
float __saturatef(float x) { return fminf(fmaxf(x, 0.0f), 1.0f); }

int saturated(double x) { return x != x ? 0 : int(fmin(fmax(x, -2147483648.0), 2147483647.0)); }
int __float2int_rn(float x) { return saturated(rintf(x)); }
int __float2int_rd(float x) { return saturated(floorf(x)); }
int __float2int_ru(float x) { return saturated(ceilf(x)); }
int __float2int_rz(float x) { return saturated(x); }
long long __float2ll_rn(float x) { return llrintf(x); }
long long __double2ll_rn(double x) { return llrint(x); }
float __int2float_rn(int x) { return float(x); }

int __popc(unsigned x) { return __builtin_popcount(x); }
int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
int __ffs(int x) { return __builtin_ffs(x); }
int __ffsll(long long x) { return __builtin_ffsll(x); }
int __clz(int x) { return x ? __builtin_clz(x) : 32; }
unsigned __umulhi(unsigned a, unsigned b) { return (1ull * a * b) >> 32; }

// There are no float atomics, as their sums depend on the schedule.
template <class T> using Integer = std::enable_if_t<std::is_integral_v<T>, T>;
template <class T> T atomicExch(T* at, Integer<T> x) { return std::exchange(*at, x); }
template <class T> T atomicAdd(T* at, Integer<T> x) { return atomicExch(at, *at + x); }
template <class T> T atomicSub(T* at, Integer<T> x) { return atomicExch(at, *at - x); }
template <class T> T atomicMin(T* at, Integer<T> x) { return atomicExch(at, min(*at, x)); }
template <class T> T atomicMax(T* at, Integer<T> x) { return atomicExch(at, max(*at, x)); }
template <class T> T atomicAnd(T* at, Integer<T> x) { return atomicExch(at, *at & x); }
template <class T> T atomicOr(T* at, Integer<T> x) { return atomicExch(at, *at | x); }
template <class T> T atomicXor(T* at, Integer<T> x) { return atomicExch(at, *at ^ x); }
template <class T> T atomicCAS(T* at, Integer<T> old, Integer<T> x) {
    return atomicExch(at, *at == old ? x : *at);
}
void __threadfence() {}
void __threadfence_block() {}

// Barriers note their caller's line, so that threads at different barriers can be told apart.
#define CALLER int line = __builtin_LINE()

void __syncthreads(CALLER) { emulator::meet_block(false, line); }
int __syncthreads_count(int vote, CALLER) { return emulator::meet_block(vote, line); }
int __syncthreads_or(int vote, CALLER) { return emulator::meet_block(vote, line) > 0; }
int __syncthreads_and(int vote, CALLER) { return emulator::meet_block(!vote, line) == 0; }

void __syncwarp(unsigned mask = ~0u, CALLER) { emulator::meet_warp(mask, 0, line); }
unsigned __ballot_sync(unsigned mask, int vote, CALLER) {
    const emulator::Meeting& meeting = emulator::meet_warp(mask, vote != 0, line);
    unsigned ballot = 0;
    for (int lane = 0; lane < 32; ++lane) ballot |= unsigned(meeting.offers[lane] == 1) << lane;
    return ballot;
}
int __any_sync(unsigned mask, int vote, CALLER) { return __ballot_sync(mask, vote, line) != 0; }
int __all_sync(unsigned mask, int vote, CALLER) { return __ballot_sync(mask, !vote, line) == 0; }

// A lane that takes no part gives poison. `from` counts within a segment of `width` lanes.
template <class T> T shuffle(unsigned mask, T x, int from, int width, int line) {
    const int lane = threadIdx.x % 32, source = lane / width * width + from;
    const auto& meeting = emulator::meet_warp(mask, same_bits<emulator::Word>(x), line);
    return same_bits<T>(meeting.offers[source]);
}
template <class T> T __shfl_sync(unsigned mask, T x, int from, int width = 32, CALLER) {
    return shuffle(mask, x, from & (width - 1), width, line);
}
template <class T> T __shfl_up_sync(unsigned mask, T x, int by, int width = 32, CALLER) {
    const int own = threadIdx.x % width;
    return shuffle(mask, x, own >= by ? own - by : own, width, line);
}
template <class T> T __shfl_down_sync(unsigned mask, T x, int by, int width = 32, CALLER) {
    const int own = threadIdx.x % width;
    return shuffle(mask, x, own + by < width ? own + by : own, width, line);
}
template <class T> T __shfl_xor_sync(unsigned mask, T x, int bits, int width = 32, CALLER) {
    const int lane = threadIdx.x % 32, own = lane % width, from = (lane ^ bits) - (lane - own);
    return shuffle(mask, x, from < width ? from : own, width, line);
}

#undef CALLER

}  // namespace
