// Keeps the queue at a service point, in an update: who is in it, and when each may pass.
//
// A service begins by the clock as the one before ends. So the steps that people take to move up
// are part of it, as in the rates that are published for turnstiles.
// The twin of gpucrowd/engine/cpu/service.py.

// Puts someone after `before` in a queue, or first if that is -1.
INLINE void link(const World& w, int point, int before, int person) {
    (before < 0 ? w.service.first[point] : w.activity.next[before]) = person;
}

// Drops from a queue those who have passed or gone elsewhere, and returns the last of the rest.
// Whoever is stuck behind the next in turn, as in a narrow lane, changes turns with them.
INLINE int drop_departed(const World& w, int point, float time) {
    const Activity& activity = w.activity;
    int earlier = -1, last = -1;
    for (int person = w.service.first[point], after; person >= 0; person = after) {
        after = activity.next[person];
        if (activity.doing[person] != QUEUING) {
            if (activity.due[person] <= time)
                w.service.free_at[point] = fmaxf(w.service.free_at[point], activity.due[person]);
            activity.point[person] = -1;
            link(w, point, last, after);
        } else if (earlier >= 0 && activity.hindered[last] >= OVERTAKEN &&
                   activity.side[last] == activity.side[person] &&
                   activity.distance[person] < activity.distance[last] - QUEUE_GAP) {
            link(w, point, earlier, person);
            activity.next[person] = last, activity.next[last] = after, earlier = person;
            activity.due[person] = activity.due[last] = FAR;
        } else {
            earlier = last, last = person;
        }
    }
    return last;
}

INLINE bool is_nearer(const World& w, int person, int other) {
    const float own = w.activity.distance[person], theirs = w.activity.distance[other];
    return own < theirs || (own == theirs && person < other);
}

// Lets the nearest go first, if the first in line is overdue and cannot get to the point.
INLINE void let_nearest_go(const World& w, int point, float time) {
    const Activity& activity = w.activity;
    const int first = w.service.first[point];
    if (first < 0 || activity.hindered[first] < OVERTAKEN || time < activity.due[first] + OVERTAKEN)
        return;
    int chosen = first, before_it = -1, before = first;
    for (int person = activity.next[first]; person >= 0; person = activity.next[person]) {
        if (is_nearer(w, person, chosen)) chosen = person, before_it = before;
        before = person;
    }
    if (chosen == first) return;
    activity.next[before_it] = activity.next[chosen], activity.next[chosen] = first;
    activity.due[chosen] = activity.due[first] = FAR, w.service.first[point] = chosen;
    w.service.free_at[point] = fmaxf(w.service.free_at[point], time - activity.lasts[chosen]);
}

// Appends the newcomers to a queue, nearest first, and returns how many are left over.
INLINE int add_newcomers(const World& w, int point, int last, int step) {
    const Activity& activity = w.activity;
    const Service& service = w.service;
    const float time = float(step) * w.model.dt;
    for (int joined = 0; joined < MOST_JOINING; ++joined) {
        int chosen = -1, before_it = -1, before = -1;
        for (int person = service.newcomer[point]; person >= 0; person = activity.next[person]) {
            if (chosen < 0 || is_nearer(w, person, chosen)) chosen = person, before_it = before;
            before = person;
        }
        if (chosen < 0) break;
        (before_it < 0 ? service.newcomer[point] : activity.next[before_it]) =
            activity.next[chosen];
        link(w, point, last, chosen);
        activity.next[chosen] = -1, last = chosen;
        activity.doing[chosen] = QUEUING, activity.point[chosen] = point;
        activity.due[chosen] = FAR;
        activity.ready[chosen] = time + activity.distance[chosen] / w.people.speed[chosen];
        const float earlier = activity.switched[chosen] ? activity.since[chosen] : FAR;
        activity.since[chosen] = fminf(activity.ready[chosen], earlier);
        activity.switched[chosen] = 0, activity.hindered[chosen] = activity.lasts[chosen] = 0;
        w.body.slack[w.agents.slot[chosen]] = 0;
        if (w.points.gate[point] >= 0) {
            const float share = uniform(w.schedule.seed, chosen, -1 - activity.checks[chosen]);
            activity.lasts[chosen] = service.centiles[service.law[point] + int(share * CENTILES)];
        }
    }
    int left = 0;
    for (int person = service.newcomer[point]; person >= 0; person = activity.next[person]) ++left;
    service.newcomer[point] = -1;
    return left;
}

// Sets when each person in a gate's queue may pass, one service after another.
INLINE void time_the_gate(const World& w, int point, int step) {
    const Activity& activity = w.activity;
    const Service& service = w.service;
    const float time = float(step) * w.model.dt;
    const bool shut = is_shut(w.gates, w.points.gate[point], step);
    if (shut) service.free_at[point] = time + w.tally.interval;
    float free_at = service.free_at[point];
    int overdue = 0;
    for (int person = service.first[point]; person >= 0; person = activity.next[person]) {
        if (shut || activity.due[person] > time) {
            activity.due[person] = fmaxf(free_at, activity.ready[person]) + activity.lasts[person];
            if (!shut && person == service.first[point] && activity.ready[person] <= time)
                w.progress.status[PROGRESSED] = step;
        }
        overdue += activity.due[person] <= time;
        const float lag = overdue < MOST_OVERDUE ? SERVICE_LAG : 0;
        free_at = fmaxf(fmaxf(free_at, activity.due[person]), time - lag);
    }
}

// The places that someone takes in a lift's car.
INLINE int places_of(const World& w, int lift, int person) {
    const int places = w.journeys.wheelchair[person] ? w.lifts.wheelchair_places[lift] : 1;
    return min(places, w.lifts.capacity[lift]);
}

// Sets when each person in a landing's queue may board. It is FAR unless a car is coming that has
// room for them.
INLINE void time_the_landing(const World& w, int point) {
    const int lift = w.points.lift[point];
    const bool coming = w.cars.doing[lift] == BOARDING && w.cars.point[lift] == point;
    float due = w.cars.clock[lift];
    int load = w.cars.load[lift];
    for (int person = w.service.first[point]; person >= 0; person = w.activity.next[person]) {
        due += w.lifts.boarding_time[lift], load += places_of(w, lift, person);
        w.activity.due[person] = coming && load <= w.lifts.capacity[lift] ? due : FAR;
    }
}

// How near to the point people may come if they wait off its line, at about 2 people/m².
INLINE float holding_distance(int rank, float along, float breadth) {
    return fminf(along, 0.8f + fmaxf(0.8f * sqrtf(float(rank)), 0.5f * float(rank) / breadth));
}

// Sets each person's rank and their place on the line, and returns the length of the queue.
INLINE int line_up(const World& w, int point, float time) {
    const Activity& activity = w.activity;
    const Service& service = w.service;
    const int* lines = w.points.line_start;
    int rank = 0;
    float ahead = 0, behind = 0;
    const int first = service.first[point];
    const bool jammed = first >= 0 && activity.due[first] + OVERTAKEN < time;  // nobody presses on
    service.reach[2 * point] = service.reach[2 * point + 1] = 0;
    for (int person = service.first[point]; person >= 0; person = activity.next[person], ++rank) {
        const int side = activity.side[person], line = 2 * point + side;
        const float radius = w.people.radius[person], other = side == 0 ? behind : ahead;
        float own = side == 0 ? ahead : behind;
        const bool moves_up = activity.due[person] <= time + MOVING_UP && !jammed;
        if (own == 0 && !moves_up)
            own = other > 0 ? GIVING_WAY : w.points.lift[point] >= 0 ? QUEUE_GAP : own;
        const float along = own > 0 ? own + radius : 0;
        own = moves_up && own == 0 ? own : along + radius + QUEUE_GAP;
        ahead = side == 0 ? own : other, behind = side == 0 ? other : own;
        activity.rank[person] = rank, activity.along[person] = along;
        const int waited = int(1000 * (time - activity.since[person] - activity.lasts[person]));
        service.longest_wait[point] = max(service.longest_wait[point], waited);
        const int region = w.mesh.region[w.body.triangle[w.agents.slot[person]]];
        const float on_line = fminf(own, QUEUE_PITCH * float(lines[line + 1] - lines[line] - 1));
        service.reach[line] =
            fmaxf(on_line, holding_distance(rank, own, w.regions.breadth[region]));
    }
    return rank;
}

// Updates the queue at a service point.
INLINE void serve(const World& w, int point, int step) {
    const Activity& activity = w.activity;
    const Service& service = w.service;
    const float time = float(step) * w.model.dt;
    const int others = add_newcomers(w, point, drop_departed(w, point, time), step);
    let_nearest_go(w, point, time);
    const int first = service.first[point];
    if (first >= 0 && activity.ready[first] > time) {  // they are still walking up
        float ready = time + activity.distance[first] / w.people.speed[first];
        ready = activity.distance[first] > QUEUE_HEAD ? ready : fminf(ready, activity.ready[first]);
        if (activity.since[first] == activity.ready[first]) activity.since[first] = ready;
        activity.ready[first] = ready;
    }
    if (w.points.gate[point] >= 0)
        time_the_gate(w, point, step);
    else
        time_the_landing(w, point);
    const int length = service.length[point] = line_up(w, point, time);
    service.expected[point] = length + others + service.coming[point], service.coming[point] = 0;
    service.wait[point] = float(service.expected[point]) * w.points.mean[point];
    if (length > service.longest[point])
        service.longest[point] = length, service.longest_at[point] = time;
}
