// Who may pass an exit or a door, and when. The twin of gpucrowd/engine/cpu/gates.py.

INLINE bool is_shut(const Gates& gates, int gate, int step) {
    const int opens = gates.opens[gate], closes = gates.closes[gate];
    return !(opens <= closes ? opens <= step && step < closes : step < closes || step >= opens);
}

// Whether a gate that is shut will open later.
INLINE bool will_open(const Gates& gates, int gate, int step) {
    return step < gates.opens[gate] && gates.opens[gate] != gates.closes[gate];
}

// Whether a gate lets someone pass now, by its schedule, its service and its max_flow.
INLINE bool admits(const World& w, int gate, int person, int step) {
    if (is_shut(w.gates, gate, step)) return false;
    if (w.gates.point[gate] >= 0) {
        const Activity& activity = w.activity;
        return activity.doing[person] == QUEUING && activity.point[person] == w.gates.point[gate] &&
               float(step) * w.model.dt >= activity.due[person];
    }
    if (w.gates.allowance[gate] == 0) return true;
    return w.agents.permit[person] == gate && step < w.agents.permit_ends[person];
}

// Lists someone who stands at a gate with a max_flow, or is about to reach it, for `meter`.
INLINE void wait_at(const World& w, int gate, int i, int step) {
    if (w.gates.allowance[gate] > 0 && (step + 1) % w.schedule.sort == 0) {
        const int person = w.body.person[i];
        w.scratch.next_waiting[person] = atomicExch(&w.scratch.first_waiting[gate], person);
    }
}

// A key that sorts people by when they came to the head of a gate's queue, then by number.
INLINE long long turn_of(const World& w, int person) {
    return (long long)w.agents.ticket[person] << 32 | person;
}

// Gives permits to pass a gate with a max_flow. The gate earns credit at that rate, and each whole
// unit admits the next in turn. It saves up none while nobody waits, so people pass evenly.
INLINE void meter_gate(const World& w, int gate, int step) {
    const Gates& gates = w.gates;
    if (gates.allowance[gate] == 0) return;
    const int first = w.scratch.first_waiting[gate];
    const int passed = gates.passed[gate] - gates.charged[gate];
    const float allowance = gates.allowance[gate], interval = float(w.schedule.sort) * w.model.dt;
    const bool serving = first >= 0 && !is_shut(gates, gate, step);
    const float brim = serving ? 1 + allowance * (1 + GATE_LAG / interval) : fmaxf(allowance, 1);
    const float credit = fminf(gates.credit[gate] - float(passed) + allowance, brim);
    const float unused = serving && credit >= 1 && passed == 0 ? gates.unused[gate] + interval : 0;
    gates.credit[gate] = credit, gates.charged[gate] = gates.passed[gate];
    gates.unused[gate] = unused, w.scratch.first_waiting[gate] = -1;

    long long last = -1;
    for (int left = serving ? int(credit) + int(unused / GATE_PATIENCE) : 0; left > 0; --left) {
        int chosen = -1;
        for (int person = first; person >= 0; person = w.scratch.next_waiting[person]) {
            const long long turn = turn_of(w, person);
            if (last < turn && (chosen < 0 || turn < turn_of(w, chosen))) chosen = person;
        }
        if (chosen < 0) return;
        w.agents.permit[chosen] = gate, w.agents.permit_ends[chosen] = step + w.schedule.sort;
        last = turn_of(w, chosen);
    }
}
