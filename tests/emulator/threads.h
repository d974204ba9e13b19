// Runs a CUDA grid on one host thread. Blocks run one after another. Within a block, each warp
// runs as far as it can before the next starts, which shows a missing barrier at its worst.
// A thread that waits at a barrier keeps a *fiber*, which is a stack of its own. Other threads need
// none, so a kernel without barriers is a plain loop.
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#include <type_traits>
#include <utility>

struct Index3 { unsigned x, y, z; };
static Index3 threadIdx, blockIdx, blockDim = {1, 1, 1}, gridDim = {1, 1, 1};

namespace emulator {
namespace {

using Word = unsigned long long;
enum Schedule { ASCENDING, DESCENDING, SHUFFLED };
enum State { FRESH, READY, AT_WARP, AT_BLOCK, DONE };
constexpr int MAX_THREADS = 1024, STACK_BYTES = 128 * 1024;
constexpr Word POISON = POISON_WORD * 0x100000001ull;

struct Fiber { jmp_buf context; Fiber* next_idle; };
struct Thread { State state; Fiber* fiber; unsigned mask; int line; Word offer; };
struct Meeting { unsigned present; Word offers[32]; };

Thread threads[MAX_THREADS];
Meeting meetings[MAX_THREADS];  // what each thread saw at its last warp operation
Fiber fibers[MAX_THREADS + 1], *idle, *running;
int fibers_made, votes, last_votes;
jmp_buf host;
const char* fault;

void (*body)(void**);
void** arguments;
Schedule schedule;
Word random_state;
int warps, warp_order[32], lane_order[32], warp_turn, lane_turn;

[[noreturn]] void fail(const char* what, int line) {
    static char text[256];
    snprintf(text, sizeof text, "%s (line %d, block %u, thread %u)", what, line, blockIdx.x,
             threadIdx.x);
    fault = text;
    _longjmp(host, 1);
}

void arrange(int* order, int count) {
    for (int i = 0; i < count; ++i) order[i] = schedule == DESCENDING ? count - 1 - i : i;
    for (int i = count - 1; schedule == SHUFFLED && i > 0; --i) {
        random_state = random_state * 6364136223846793005ull + 1442695040888963407ull;
        std::swap(order[i], order[((random_state >> 32) * (i + 1)) >> 32]);
    }
}

// Wakes the lanes whose partners have all arrived or returned.
bool release_warp(int warp) {
    Thread* lanes = threads + 32 * warp;
    bool woke = false;
    for (int lane = 0; lane < 32; ++lane) {
        if (lanes[lane].state != AT_WARP) continue;
        const unsigned mask = lanes[lane].mask;
        Meeting meeting = {};
        bool complete = true;
        for (int other = 0; other < 32; ++other) {
            const bool named = mask >> other & 1;
            const bool here = named && lanes[other].state == AT_WARP && lanes[other].mask == mask;
            complete &= here || !named || lanes[other].state == DONE;
            meeting.present |= unsigned(here) << other;
            meeting.offers[other] = here ? lanes[other].offer : POISON;
        }
        for (int other = 0; complete && other < 32; ++other) {
            if (!(meeting.present >> other & 1)) continue;
            meetings[32 * warp + other] = meeting;
            lanes[other].state = READY;
            woke = true;
        }
    }
    return woke;
}

// Wakes the threads at a block's barrier. Returns false if all threads are done.
bool release_block() {
    int line = 0;
    last_votes = std::exchange(votes, 0);
    for (unsigned i = 0; i < blockDim.x; ++i) {
        Thread& thread = threads[i];
        if (thread.state == DONE) continue;
        threadIdx.x = i;
        if (thread.state == AT_WARP) fail("a warp operation waits for ever", thread.line);
        if (line && line != thread.line) fail("threads wait at different barriers", thread.line);
        line = thread.line;
        thread.state = READY;
    }
    return line != 0;
}

void start_round() {
    arrange(warp_order, warps);
    arrange(lane_order, 32);
    warp_turn = lane_turn = 0;
}

// The next thread that can run, or -1 once the block is done.
int next_thread() {
    for (;;) {
        const int warp = warp_order[warp_turn];
        while (lane_turn < 32) {
            const int i = 32 * warp + lane_order[lane_turn++];
            if (threads[i].state <= READY) return i;
        }
        lane_turn = 0;
        if (release_warp(warp) || ++warp_turn < warps) continue;
        if (!release_block()) return -1;
        start_round();
    }
}

__attribute__((noinline)) void jump(jmp_buf from, jmp_buf to) {
    if (!_setjmp(from)) _longjmp(to, 1);
}

// A fiber's loop. It runs the thread `threadIdx.x` and then each next one that has yet to start.
// When the next thread already has a fiber, this one becomes idle and switches to it.
void work() {
    for (;;) {
        Thread& thread = threads[threadIdx.x];
        body(arguments);
        thread.state = DONE;
        const int next = next_thread();
        if (next >= 0) threadIdx.x = next;
        if (next >= 0 && threads[next].state == FRESH) continue;
        Fiber* self = running;
        self->next_idle = std::exchange(idle, self);
        running = next < 0 ? nullptr : threads[next].fiber;
        jump(self->context, running ? running->context : host);
    }
}

// ucontext makes a system call at each switch, so it is used only to start a new fiber. Later
// switches use _longjmp.
__attribute__((noinline)) void start_fiber(jmp_buf from) {
    if (idle) {
        running = std::exchange(idle, idle->next_idle);
        return jump(from, running->context);
    }
    static void* stacks[MAX_THREADS + 1];
    static ucontext_t context;
    void*& stack = stacks[fibers_made];
    if (!stack) stack = malloc(STACK_BYTES);
    running = &fibers[fibers_made++];
    getcontext(&context);
    context.uc_stack.ss_sp = stack;
    context.uc_stack.ss_size = STACK_BYTES;
    makecontext(&context, work, 0);
    if (!_setjmp(from)) setcontext(&context);
}

__attribute__((noinline)) void wait(State state, int line) {
    Fiber* self = running;
    Thread& thread = threads[threadIdx.x];
    thread.state = state;
    thread.line = line;
    thread.fiber = self;
    const Thread& next = threads[threadIdx.x = next_thread()];
    if (next.state == FRESH) return start_fiber(self->context);
    running = next.fiber;
    jump(self->context, running->context);
}

// Waits for the whole block, and returns the number of threads that voted yes.
int meet_block(bool vote, int line) {
    votes += vote;
    wait(AT_BLOCK, line);
    asm volatile("" ::: "memory");
    return last_votes;
}

const Meeting& meet_warp(unsigned mask, Word offer, int line) {
    if (!(mask >> threadIdx.x % 32 & 1)) fail("a lane is not in its own mask", line);
    threads[threadIdx.x].mask = mask;
    threads[threadIdx.x].offer = offer;
    wait(AT_WARP, line);
    asm volatile("" ::: "memory");
    return meetings[threadIdx.x];
}

#ifdef __ELF__  // the linker gathers the __shared__ variables, so that they can be poisoned
#define __shared__ static __attribute__((used, section("cuda_shared")))
__shared__ unsigned some_shared;
extern "C" char __start_cuda_shared[], __stop_cuda_shared[];
void poison_shared() {
    for (char* at = __start_cuda_shared; at + 4 <= __stop_cuda_shared; at += 4)
        memcpy(at, &POISON, 4);
}
#else
#define __shared__ static
void poison_shared() {}
#endif

struct Launch {
    int blocks, rows, threads;
    void** arguments;
    const int* sizes;  // the arguments' sizes, ended by 0
    Schedule schedule;
    Word seed;
    const Word* const* guards;  // the addresses of the buffers' guard bytes, ended by null
};

const char* run(const Launch& launch) {
    fault = nullptr;
    arguments = launch.arguments;
    schedule = launch.schedule;
    random_state = launch.seed;
    gridDim = {unsigned(launch.blocks), unsigned(launch.rows), 1};
    blockDim.x = launch.threads;
    warps = (launch.threads + 31) / 32;
    const int count = launch.blocks * launch.rows;
    int* blocks = static_cast<int*>(malloc(count * sizeof(int)));
    arrange(blocks, count);
    for (int turn = 0; turn < count && !fault; ++turn) {
        blockIdx.x = blocks[turn] % launch.blocks, blockIdx.y = blocks[turn] / launch.blocks;
        for (int i = 0; i < 32 * warps; ++i) threads[i].state = i < launch.threads ? FRESH : DONE;
        poison_shared();
        start_round();
        threadIdx.x = next_thread();
        start_fiber(host);
    }
    free(blocks);
    if (fault) {  // abandon the fibers
        idle = nullptr;
        fibers_made = votes = 0;
        return fault;
    }
    Word damage = 0;
    for (auto guard = launch.guards; *guard; ++guard) {
        for (int i = 0; i < GUARD_BYTES / 8; ++i) {
            Word word;
            memcpy(&word, reinterpret_cast<const char*>(*guard) + 8 * i, 8);
            damage |= word ^ POISON;
        }
    }
    return damage ? "wrote outside a buffer" : nullptr;
}

template <class... T, size_t... I>
void call(void (*kernel)(T...), void** values, std::index_sequence<I...>) {
    kernel(*static_cast<T*>(values[I])...);
}

template <auto Kernel, class... T>
const char* enter(void (*)(T...), const void* request, int bound, int = 0) {
    const Launch& launch = *static_cast<const Launch*>(request);
    const int sizes[] = {int(sizeof(T))..., 0};
    for (size_t i = 0; i <= sizeof...(T); ++i)
        if (sizes[i] != launch.sizes[i]) return "was given arguments of the wrong sizes";
    if (launch.threads > bound) return "was given more threads than its launch bounds";
    body = [](void** values) { call(Kernel, values, std::index_sequence_for<T...>{}); };
    return run(launch);
}

}  // namespace
}  // namespace emulator

// Called by -fsanitize=bounds.
extern "C" void __ubsan_handle_out_of_bounds(void* data, void*) {
    struct Place { const char* file; int line; };
    emulator::fail("an index is outside its array", static_cast<Place*>(data)->line);
}
