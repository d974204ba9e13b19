// The PAM kernels, with a thread for each person. The twin of gpucrowd/grouping/cpu.py.
// gpucrowd/grouping/search.py defines the terms, and cuda.py beside it generates Graph, State and
// the constants.
//
// Threads share only integer atomics, and flags that they all set to the same value, so their order
// cannot change the result. Positions are whole numbers held in doubles. So d² is exact within R,
// with or without a fused multiply-add, and its square root is rounded as on the CPU.

constexpr int PARTNER_SLOTS = 12;  // medoids that a thread weighs in one pass: see Rescues

struct Range {
    int start, stop;
};

__device__ inline int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

// The affinity of two strangers; 0 beyond R.
__device__ inline int closeness(const Graph& g, int i, int j) {
    const double dx = g.x[i] - g.x[j], dy = g.y[i] - g.y[j];
    const double distance = sqrt(dx * dx + dy * dy);
    return distance < g.reach ? g.reach - int(distance) : 0;
}

__device__ inline Range rows_near(const Graph& g, int i, int radius) {
    const int low = max(int((g.y[i] - radius) * g.per_side), 0);
    const int high = min(int((g.y[i] + radius) * g.per_side) + 1, g.rows);
    return {low, radius > 0 ? high : low};
}

__device__ inline Range people_near(const Graph& g, int i, int radius, int row) {
    const int low = max(int((g.x[i] - radius) * g.per_side), 0);
    const int high = min(int((g.x[i] + radius) * g.per_side) + 1, g.columns);
    return {g.cell_start[row * g.columns + low], g.cell_start[row * g.columns + high]};
}

// Call visit(j, affinity) for each j to whom i has a tie, including i itself.
template <class Visit>
__device__ inline void for_ties(const Graph& g, int i, Visit visit) {
    for (int t = g.tie_start[i]; t < g.tie_start[i + 1]; ++t) visit(g.tie_to[t], g.tie_affinity[t]);
}

// Call visit(j, closeness) for everybody within the radius of i, and for some beyond it.
template <class Visit>
__device__ inline void for_near(const Graph& g, int i, int radius, Visit visit) {
    const Range rows = rows_near(g, i, radius);
    for (int row = rows.start; row < rows.stop; ++row) {
        const Range people = people_near(g, i, radius, row);
        for (int j = people.start; j < people.stop; ++j) visit(j, closeness(g, i, j));
    }
}

// CUDA adds only unsigned 64-bit numbers; in two's complement the sum is the same.
__device__ inline long long atomic_add(long long* target, long long value) {
    return atomicAdd(reinterpret_cast<unsigned long long*>(target), (unsigned long long)value);
}

// Mark everybody as still to be assigned and scored.
extern "C" __global__ void begin(Graph g, State s, int n) {
    const int j = thread_index();
    if (j >= n) return;
    s.stale[j] = s.unscored[j] = 1;
    s.announced[j] = ONE;
}

// Open or close medoids, and flag those who gain one as their nearest or second nearest.
extern "C" __global__ void toggle(Graph g, State s, int count, const int* people) {
    if (thread_index() >= count) return;
    if (thread_index() == 0) {  // for the round that begins here
        s.totals[BEST_GAIN] = s.totals[MOVE_COUNT] = 0;
        s.totals[LEAST_LOSS] = UNBOUNDED;
    }
    const int c = people[thread_index()];
    s.is_medoid[c] ^= 1;
    if (!s.is_medoid[c]) return;
    const auto flag = [&](int j, int affinity) {
        if (affinity > s.second_affinity[j] || j == c) s.stale[j] = 1;
    };
    for_ties(g, c, flag);
    for_near(g, c, s.span[c], flag);
}

__device__ inline bool is_closed(const State& s, int medoid) {
    return medoid != NOBODY && !s.is_medoid[medoid];
}

// Add j's share to its nearest medoid's removal loss (sign 1), or take it off (sign -1).
__device__ inline void charge(const State& s, int j, int sign) {
    const int medoid = s.nearest[j], loss = s.nearest_affinity[j] - s.second_affinity[j];
    if (loss > 0) {
        atomic_add(s.removal_loss + medoid, sign * loss);
        s.touched[medoid] = 1;
    }
}

// Make a medoid j's nearest or second nearest, if its affinity is high enough. Medoids to whom j
// has a tie are offered first. When the grid offers one again as a stranger, with its lower
// affinity, it must not become the second nearest too.
__device__ inline void offer(const State& s, int j, int medoid, int affinity) {
    if (affinity > s.nearest_affinity[j]) {
        s.second[j] = s.nearest[j], s.second_affinity[j] = s.nearest_affinity[j];
        s.nearest[j] = medoid, s.nearest_affinity[j] = affinity;
    } else if (affinity > s.second_affinity[j] && medoid != s.nearest[j]) {
        s.second[j] = medoid, s.second_affinity[j] = affinity;
    }
}

// Find the two nearest medoids of each person for whom they may have changed. The search covers a
// square that doubles until no better medoid can lie outside it.
extern "C" __global__ void assign(Graph g, State s, int n) {
    const int j = thread_index();
    if (j >= n || !(s.stale[j] || is_closed(s, s.nearest[j]) || is_closed(s, s.second[j]))) return;
    s.stale[j] = 1;
    charge(s, j, -1);
    s.nearest[j] = s.second[j] = NOBODY;
    s.nearest_affinity[j] = s.second_affinity[j] = 0;
    for_ties(g, j, [&](int medoid, int affinity) {
        if (s.is_medoid[medoid]) offer(s, j, medoid, affinity);
    });
    for (int radius = 0; radius < g.reach - s.second_affinity[j];) {
        radius = min(max(2 * radius, int(1 / g.per_side) + 1), g.reach - s.second_affinity[j]);
        const Range rows = rows_near(g, j, radius);
        for (int row = rows.start; row < rows.stop; ++row) {
            const Range people = people_near(g, j, radius, row);
            for (int medoid = people.start; medoid < people.stop; ++medoid) {
                if (!s.is_medoid[medoid]) continue;
                offer(s, j, medoid, closeness(g, j, medoid));
                if (s.second_affinity[j] >= g.reach) break;
            }
        }
    }
    charge(s, j, 1);
}

// Flag for new scoring the candidates whose score depends on a person who has changed. They are
// those whose affinity to the person beats the second nearest medoid's, now or when last announced.
// Their `span` grows to reach that person.
extern "C" __global__ void announce(Graph g, State s, int n) {
    const int j = thread_index();
    if (j >= n || !(s.stale[j] || (s.nearest[j] != NOBODY && s.touched[s.nearest[j]]))) return;
    const int floor = min(s.announced[j], s.second_affinity[j]);
    s.stale[j] = 0, s.announced[j] = s.second_affinity[j];
    for_ties(g, j, [&](int c, int affinity) {
        if (affinity > floor) s.unscored[c] = 1;
    });
    for_near(g, j, g.reach - floor, [&](int c, int affinity) {
        if (affinity <= floor) return;
        s.unscored[c] = 1;
        if (g.reach - affinity >= s.span[c]) atomicMax(s.span + c, g.reach - affinity + 1);
    });
}

// A candidate's rescues, summed by medoid. A rescue is the part of a medoid's removal loss that is
// avoided because a member of its cluster could go to the candidate. A thread has room only for the
// PARTNER_SLOTS lowest-numbered medoids, which it keeps in rising order. If it meets more, it sets
// `overflowed`, and `score_candidate` takes them in another pass.
struct Rescues {
    int medoid[PARTNER_SLOTS];
    long long sum[PARTNER_SLOTS];
    int count;
    bool overflowed;

    __device__ void add(int to, int rescue) {
        int slot = 0;
        while (slot < count && medoid[slot] < to) ++slot;
        if (slot == count || medoid[slot] != to) {
            overflowed |= count == PARTNER_SLOTS;
            if (slot == PARTNER_SLOTS) return;
            count = min(count + 1, PARTNER_SLOTS);
            for (int r = count - 1; r > slot; --r) medoid[r] = medoid[r - 1], sum[r] = sum[r - 1];
            medoid[slot] = to, sum[slot] = 0;
        }
        sum[slot] += rescue;
    }
};

// Set c's gain, and the medoid m that it would best replace, as in FasterPAM.
// swap_gain(c, m) = gain(c) − removal_loss(m) + c's rescues of m's cluster
__device__ inline void score_candidate(const Graph& g, const State& s, int c) {
    long long gain, best = 0;
    int partner = NOBODY, done = NOBODY;  // medoids up to `done` were weighed in earlier passes
    Rescues rescues;
    const auto tally = [&](int j, int affinity, int sign) {
        if (affinity <= s.second_affinity[j]) return;
        const int rescue = min(affinity, s.nearest_affinity[j]) - s.second_affinity[j];
        if (rescue > 0 && s.nearest[j] > done) rescues.add(s.nearest[j], sign * rescue);
        gain += sign * max(affinity - s.nearest_affinity[j], 0);
    };
    do {
        gain = rescues.count = 0, rescues.overflowed = false;
        for_ties(g, c, [&](int j, int affinity) {
            tally(j, affinity, 1);
            // The grid below counts j again as a stranger, so that share is taken off here.
            tally(j, closeness(g, c, j), -1);
        });
        for_near(g, c, s.span[c], [&](int j, int affinity) { tally(j, affinity, 1); });
        for (int r = 0; r < rescues.count; ++r) {
            done = rescues.medoid[r];
            const long long total = gain - s.removal_loss[done] + rescues.sum[r];
            if (total > best) best = total, partner = done;
        }
    } while (rescues.overflowed);
    s.gain[c] = gain, s.swap_gain[c] = best, s.partner[c] = partner;
}

// Score the flagged candidates, and find the best gain and the least removal loss of all. A thread
// first reads each total plainly, which spares most threads the atomic. If it reads an old value,
// it only makes an atomic that was not needed.
extern "C" __global__ void score(Graph g, State s, int n) {
    const int c = thread_index();
    if (c >= n) return;
    s.touched[c] = 0;
    if (s.is_medoid[c]) {
        s.unscored[c] = 1;
        const long long loss = s.removal_loss[c];
        if (loss < s.totals[LEAST_LOSS]) atomicMin(s.totals + LEAST_LOSS, loss);
        return;
    }
    if (s.unscored[c]) {
        s.unscored[c] = 0;
        score_candidate(g, s, c);
    }
    if (s.gain[c] > s.totals[BEST_GAIN]) atomicMax(s.totals + BEST_GAIN, s.gain[c]);
}

__device__ inline long long make_ticket(int person, long long merit) {
    return min(max(merit, 1ll), MERIT_MASK) << PERSON_BITS | (person * SCRAMBLE & PERSON_MASK);
}

// Of two moves that clash, block the one with the lesser ticket. A ticket of 0 is no move.
__device__ inline void block_lesser(const State& s, long long a, long long b) {
    if (a && b && a != b) s.blocked[(min(a, b) & PERSON_MASK) * UNSCRAMBLE & PERSON_MASK] = 1;
}

// Propose moves. Two clash if they close the same medoid, or attract the same person.
extern "C" __global__ void claim(Graph g, State s, int n, int price) {
    const int c = thread_index();
    if (c >= n) return;
    const long long open_above = price == NOBODY ? s.totals[LEAST_LOSS] : price;
    const long long close_below = price == NOBODY ? s.totals[BEST_GAIN] : price;
    long long ticket;
    if (s.is_medoid[c]) {
        if (s.removal_loss[c] < close_below) {
            s.ticket[c] = ticket = make_ticket(c, MERIT_MASK - s.removal_loss[c]);
            block_lesser(s, ticket, atomicMax(s.closed_by + c, ticket));
        }
        return;
    }
    if (s.swap_gain[c] > 0) {
        s.ticket[c] = ticket = SWAP_TICKET | make_ticket(c, s.swap_gain[c]);
        block_lesser(s, ticket, atomicMax(s.closed_by + s.partner[c], ticket));
    } else if (s.gain[c] > open_above) {
        s.ticket[c] = ticket = make_ticket(c, s.gain[c]);
    } else {
        return;
    }
    const auto attract = [&](int j, int affinity) {
        if (affinity <= s.nearest_affinity[j]) return;
        block_lesser(s, ticket, atomicMax(s.attracted_by + j, ticket));
    };
    for_ties(g, c, attract);
    for_near(g, c, s.span[c], attract);
}

// Block one of any two moves that would close both of a person's two nearest medoids.
extern "C" __global__ void guard(Graph g, State s, int n) {
    const int j = thread_index();
    if (j >= n || s.second[j] == NOBODY) return;
    block_lesser(s, s.closed_by[s.nearest[j]], s.closed_by[s.second[j]]);
}

// List the moves that lost no clash, and clear the claims.
extern "C" __global__ void collect(Graph g, State s, int n) {
    const int c = thread_index();
    if (c >= n) return;
    if (s.ticket[c] && !s.blocked[c]) {
        long long* move = s.moves + 3 * atomic_add(s.totals + MOVE_COUNT, 1);
        if (s.is_medoid[c]) {
            move[0] = NOBODY, move[1] = c, move[2] = -s.removal_loss[c];
        } else if (s.swap_gain[c] > 0) {
            move[0] = c, move[1] = s.partner[c], move[2] = s.swap_gain[c];
        } else {
            move[0] = c, move[1] = NOBODY, move[2] = s.gain[c];
        }
    }
    s.ticket[c] = s.attracted_by[c] = s.closed_by[c] = s.blocked[c] = 0;
}
