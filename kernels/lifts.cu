// Moves a lift's car in an update: it fetches those who have waited longest to its discharge level.
//
// A car's clock keeps exact times, and people pass its doors at the first update after their time
// has come. One thread moves all cars of a run, as two may let people out side by side.
// The twin of gpucrowd/engine/cpu/lifts.py.

// Sends a car to a landing's service point for BOARDING, or back from it for ALIGHTING.
INLINE void set_off(const World& w, int lift, int point, int doing, float departs) {
    const Cars& cars = w.cars;
    const float home = w.lifts.height[lift], away = w.points.height[point];
    cars.start[lift] = doing == BOARDING ? home : away;
    cars.end[lift] = doing == BOARDING ? away : home;
    cars.doing[lift] = doing, cars.point[lift] = point, cars.departs[lift] = departs;
    cars.clock[lift] = departs + w.points.ride[point] + w.lifts.door_time[lift];
}

// Sends an idle car to the landing whose first in line has waited longest, if anybody waits.
INLINE void answer_a_call(const World& w, int lift, float time) {
    int called = -1;
    float since = time;
    for (int point = w.lifts.point_start[lift]; point < w.lifts.point_start[lift + 1]; ++point) {
        const int first = w.service.first[point];
        if (first >= 0 && w.activity.ready[first] <= since)
            called = point, since = w.activity.ready[first];
    }
    if (called >= 0) {
        const float departs = fmaxf(fmaxf(w.cars.clock[lift], since), time - w.tally.interval);
        set_off(w, lift, called, BOARDING, departs);
    }
}

// Moves slot i to `depth` metres before the discharge door, and `aside` from its middle. A negative
// depth is inside the car.
INLINE void put(const World& w, int i, int floor, int lift, float depth, float aside) {
    const float nx = w.lifts.nx[lift], ny = w.lifts.ny[lift];
    w.now.x[i] = w.lifts.x[lift] + depth * nx + aside * ny;
    w.now.y[i] = w.lifts.y[lift] + depth * ny - aside * nx;
    w.body.floor[i] = floor, w.body.triangle[i] = -1, w.body.remaining[i] = 0;
    w.now.vx[i] = w.now.vy[i] = w.now.impatience[i] = w.body.strain[i] = 0;
}

// Whether the car has room for someone, and for their companions in the queue. Companions wait for
// a car that holds them all, if an empty one would.
INLINE bool has_room_for(const World& w, int lift, int person) {
    const Activity& activity = w.activity;
    const int load = w.cars.load[lift], capacity = w.lifts.capacity[lift];
    const int group = w.people.group[person], last = w.cars.first[lift];
    int places = 0;
    if (group >= 0 && last >= 0 && w.people.group[last] != group) {
        const int end = w.groups.member_start[group + 1];
        for (int member = w.groups.member_start[group]; member < end; ++member) {
            const int other = w.groups.member[member];
            if (activity.doing[other] == QUEUING && activity.point[other] == activity.point[person])
                places += places_of(w, lift, other);
        }
    }
    const int needed = 0 < places && places <= capacity ? places : places_of(w, lift, person);
    return load + needed <= capacity;
}

INLINE bool is_at_the_door(const World& w, int point, int i) {
    const Points& points = w.points;
    const float dx = w.now.x[i] - points.x[point], dy = w.now.y[i] - points.y[point];
    const float before = dx * points.nx[point] + dy * points.ny[point];
    const float beside = fabsf(dx * points.ny[point] - dy * points.nx[point]) - points.half[point];
    const bool near = before > 0 && fmaxf(before, 2 * beside) < w.body.radius[i] + AT_THE_DOOR;
    return near && w.body.floor[i] == points.floor[point];
}

// Takes in the first in line once they are at the door, or sets off if nobody more is due.
INLINE void board(const World& w, int lift, int step) {
    const Activity& activity = w.activity;
    const Cars& cars = w.cars;
    const Lifts& lifts = w.lifts;
    const int point = cars.point[lift], load = cars.load[lift], person = w.service.first[point];
    const float time = float(step) * w.model.dt, clock = cars.clock[lift];
    const bool held = time < clock + lifts.boarding_time[lift] + LONGEST_HOLD;
    const bool expected = person >= 0 && held && has_room_for(w, lift, person);
    if (!expected ||
        (load > 0 && activity.distance[person] > HOLDING * w.people.speed[person] + 1)) {
        const float departs = fmaxf(clock, time - w.tally.interval) + lifts.door_time[lift];
        set_off(w, lift, point, ALIGHTING, departs);
        return;
    }
    const int i = w.agents.slot[person];
    const float due = clock + lifts.boarding_time[lift];
    if (time < due || !is_at_the_door(w, point, i)) return;
    activity.lasts[person] = lifts.boarding_time[lift];
    count_served(w, person, step);
    w.service.first[point] = activity.next[person], activity.point[person] = -1;
    activity.doing[person] = RIDING, activity.next[person] = cars.first[lift];
    cars.first[lift] = person, cars.load[lift] += places_of(w, lift, person);
    cars.clock[lift] = fmaxf(due, time - SERVICE_LAG);
    w.tally.entered[lifts.car[lift]] += 1;

    const int abreast = int(4 * lifts.side[lift]) + 1;  // the car fills from its back, 0.5 m apart
    const float depth = fmaxf(lifts.back[lift] - 0.5f * float(load / abreast), lifts.front[lift]);
    count_floor_change(w, i, lifts.car[lift], step);
    put(w, i, lifts.car[lift], lift, -depth, 0.5f * float(load % abreast) - lifts.side[lift]);
    halt(w, i, FAR);
    w.body.way[i] = NO_WAY, w.agents.home_until[person] = 0;
}

// Whether someone can step out here. Those who stand about will make room.
INLINE bool is_free(const World& w, int lift, float depth, float aside, float radius) {
    const Grid& grid = w.grid;
    const float nx = w.lifts.nx[lift], ny = w.lifts.ny[lift];
    const float x = w.lifts.x[lift] + depth * nx + aside * ny;
    const float y = w.lifts.y[lift] + depth * ny - aside * nx;
    const int cell = cell_of(grid, w.lifts.floor[lift], x, y);
    for (unsigned row = grid.row_start[cell]; row < grid.row_start[cell + 1]; ++row) {
        const int middle = grid.row_cell[row], end = w.sorting.start[(middle + 2) * BINS];
        for (int j = w.sorting.start[(middle - 1) * BINS]; j < end; ++j) {
            const float share = w.now.ex[j] == 0 && w.now.ey[j] == 0 ? 0.3f : 0.8f;
            const float dx = w.now.x[j] - x, dy = w.now.y[j] - y;
            const float near = share * (radius + w.body.radius[j]);
            if (dx * dx + dy * dy < near * near) return false;
        }
    }
    return true;
}

// Lets the next rider out once there is room before the door. An empty car becomes idle.
INLINE void alight(const World& w, int lift, int step) {
    const Cars& cars = w.cars;
    const Lifts& lifts = w.lifts;
    const int person = cars.first[lift];
    const float time = float(step) * w.model.dt;
    const float due = cars.clock[lift] + lifts.alighting_time[lift];
    if (person >= 0 && time >= due) {
        const int i = w.agents.slot[person];
        const float radius = w.people.radius[person], speed = w.body.speed[i];
        float aside = fminf(fmaxf(lifts.half[lift] - radius, 0), 0.25f);
        aside = is_free(w, lift, radius, aside, radius) ? aside : -aside;
        if (!is_free(w, lift, radius, aside, radius)) return;
        count_floor_change(w, i, lifts.floor[lift], step);
        put(w, i, lifts.floor[lift], lift, radius, aside);
        w.now.vx[i] = speed * lifts.nx[lift], w.now.vy[i] = speed * lifts.ny[lift];
        w.body.way[i] = UNDECIDED, w.body.delay[i] = time;
        w.activity.doing[person] = PAST, w.activity.passed_at[person] = time;
        cars.first[lift] = w.activity.next[person];
        cars.clock[lift] = fmaxf(due, time - SERVICE_LAG);
        w.progress.status[PROGRESSED] = step;
    }
    if (cars.first[lift] < 0) {
        cars.trips[lift] += cars.load[lift] > 0;
        cars.doing[lift] = IDLE, cars.load[lift] = 0, cars.clock[lift] += lifts.door_time[lift];
    }
}

INLINE void move_car(const World& w, int lift, int step) {
    const float time = float(step) * w.model.dt;
    if (time < w.cars.clock[lift])
        w.progress.status[PROGRESSED] = step;
    else if (w.cars.doing[lift] == BOARDING)
        board(w, lift, step);
    else if (w.cars.doing[lift] == ALIGHTING)
        alight(w, lift, step);
    else
        answer_a_call(w, lift, time);
    const int begin = w.lifts.point_start[lift], end = w.lifts.point_start[lift + 1];
    float wait = 0;  // the car serves all its doors in turn
    for (int point = begin; point < end; ++point) wait += w.service.wait[point];
    for (int point = begin; point < end; ++point) w.service.wait[point] = wait;
}
