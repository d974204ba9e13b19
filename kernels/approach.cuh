// Notes who is coming up to a service point or a place, in an update.
// The twin of gpucrowd/engine/cpu/approach.py.

// Slot i's way if it belongs to a service point, or else their next way if that does; or -1.
INLINE int served_way(const World& w, int i) {
    const int way = w.body.way[i], then = w.agents.then[w.body.person[i]];
    if (w.ways.point[way] >= 0) return way;
    return then >= 0 && w.ways.point[then] >= 0 ? then : -1;
}

// The metres to a service point, for someone who is `to_way` metres from their way; or FAR.
INLINE float distance_to(const World& w, int i, int point, float to_way) {
    const Ways& ways = w.ways;
    const int way = w.body.way[i], served = served_way(w, i);
    if (served >= 0 && ways.point[served] == point) {
        const int link = served != way ? ways.link_start[way] + served - ways_beyond(w, way) : -1;
        return to_way + (link >= 0 ? ways.link[link] : 0);
    }
    if (w.points.gate[point] < 0 || w.points.floor[point] != w.body.floor[i]) return FAR;
    const int table = 2 * w.people.kind[w.body.person[i]], goal = w.points.goal[point];
    const float time = fminf(time_beyond(w, table, way, goal),
                             time_beyond(w, table, way, goal + is_door(w, goal)));
    if (time >= SHUT_DOOR) return FAR;
    return to_way + WALKING_SPEED * fmaxf(time - w.points.mean[point], 0);
}

// The side, 0 or 1, from which slot i will come to a service point.
INLINE int side_of(const World& w, int i, int point) {
    const Points& points = w.points;
    const int way = served_way(w, i);
    float dx = w.now.x[i] - points.x[point], dy = w.now.y[i] - points.y[point];
    if (way >= 0 && w.ways.exit[way] < 0) dx = -w.ways.nx[way], dy = -w.ways.ny[way];
    return dx * points.nx[point] + dy * points.ny[point] >= 0 ? 0 : 1;
}

// Counts someone at the place or the service point that they make for. Whoever is near enough to a
// point's queue is listed as its newcomer. Returns whether they must be left out of their way's
// queue, as the point's own queue counts them.
INLINE bool approach(const World& w, int i, int step) {
    const Activity& activity = w.activity;
    const int person = w.body.person[i], doing = activity.doing[person], leg = activity.leg[person];
    const float time = float(step) * w.model.dt, to_way = fmaxf(w.body.remaining[i], 0);
    const bool under_way = time >= w.body.delay[i];
    const int area = leg >= 0 ? w.journeys.area[leg] : -1;
    if (0 <= area && area < w.journeys.places && (under_way || doing == STAYING)) {
        atomicAdd(&activity.counted[COUNTS * area + GUESTS], 1);
        atomicAdd(&activity.counted[COUNTS * area + STAYERS], int(doing == STAYING));
    }
    if (doing == NEARING && w.body.free[i] == 0) w.body.slack[i] = 0;  // there may be room by now
    if (doing > QUEUING) return false;
    const int way = w.body.way[i] >= 0 ? served_way(w, i) : -1;
    if (doing == QUEUING) {
        const int own = activity.point[person];
        if (w.body.way[i] < 0 || (way >= 0 && w.ways.point[way] != own)) {
            activity.doing[person] = WALKING;  // another point comes first
            return false;
        }
        activity.distance[person] = distance_to(w, i, own, to_way);
        activity.side[person] = side_of(w, i, own), w.body.slack[i] = 0;
        w.traffic.standing[w.ways.region[w.body.way[i]]] = step;
        note_hindrance(w, i);
        return true;
    }
    if (w.body.way[i] < 0 || !under_way) return false;
    const int point = way >= 0 ? w.ways.point[way] : w.goals.point[w.body.target[i]];
    if (point < 0) {
        activity.switched[person] = 0;
        return false;
    }
    if (point == activity.passed[person] && time < activity.passed_at[person] + 1) return false;
    const float distance = distance_to(w, i, point, to_way);
    const int side = side_of(w, i, point);
    const float reach = w.service.reach[2 * point + side] + JOINING;
    if (distance < reach && activity.point[person] < 0) {
        activity.distance[person] = distance, activity.side[person] = side;
        activity.next[person] = atomicExch(&w.service.newcomer[point], person);
    } else if (distance < reach + APPROACHING || activity.switched[person]) {
        atomicAdd(&w.service.coming[point], 1);
    } else {  // in the way's queue too, they would make the door's far side look quicker
        return w.ways.point[w.body.way[i]] == point && w.points.gate[point] >= w.costs.exits;
    }
    return true;
}
