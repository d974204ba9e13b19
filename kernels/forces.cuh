// The laws of motion, as docs/model.md states them. The twin of gpucrowd/engine/cpu/forces.py.

INLINE float clamp(float x) { return fminf(fmaxf(x, 0), 1); }

INLINE float sat(float x) { return fminf(fmaxf(x, -1), 1); }

// Ends a decay before it reaches the subnormal numbers, as on the CPU.
INLINE float settle(float x) { return fabsf(x) < TINY ? 0 : x; }

// A exp(−gap / B). The power has the bounds of the CPU's `exp2`.
INLINE float repulsion(float strength, float length, float gap) {
    return strength * exp2f(fminf(fmaxf(gap * (-LOG2_E / length), -40), 30));
}

// The weight of a neighbour's repulsion: 1 straight ahead, `rear_weight` straight behind.
INLINE float attention(const Parameters& p, float cosine) {
    return 0.5f * (1 + p.rear_weight) + 0.5f * (1 - p.rear_weight) * cosine;
}

// k h n + κ h (Δv·t) t, where n points away from the other body and Δv is its velocity.
INLINE float2 contact(
    const Parameters& p, float overlap, float nx, float ny, float dvx, float dvy
) {
    const float push = p.body_stiffness * overlap;
    const float drag = p.friction * overlap * (dvy * nx - dvx * ny);
    return {push * nx - drag * ny, push * ny + drag * nx};
}

// What a contact adds to the mass in `accelerate`, so that no dt makes it unstable.
INLINE float added_mass(const Parameters& p, float overlap, float repulsion_slope) {
    return p.dt * (p.friction * overlap + 0.5f * p.dt * (p.body_stiffness + repulsion_slope));
}

// How much a wall's push grows in half a step. Without it, a long step bounces off the wall.
INLINE float cushion(const Parameters& p, float approach) {
    return 0.5f * p.dt * p.body_stiffness * approach;
}

// c: how far someone of another stream crosses one's path, from `facing` = e·eⱼ.
INLINE float crossing(float facing) {
    return clamp((CROSSING - facing) * (1 / (CROSSING - FULLY_CROSSING)));
}

// The sum of two radii, less what people gain by turning sideways. At a standstill they turn far.
INLINE float squeezed(
    const Parameters& p, float radii, float across, float impatience, float strain
) {
    const float turned = fmaxf(TURNED + TURNED_IMPATIENT * impatience, 2 * strain - 1);
    return radii * (1 - p.squeeze * across * turned);
}

// The bias b: to the right of an oncomer, and behind someone who crosses.
INLINE float passing_side(const Parameters& p, float against, float leftward) {
    return p.keep_right * against + PASS_BEHIND * leftward * (1 - against);
}

// The headway as people judge it: they expect a crosser to move on, and an oncomer to yield.
INLINE float passing_headway(const Parameters& p, float way, float across, float against) {
    return fmaxf(way * (1 + CROSSER_HEADWAY * across),
                 p.passing_speed * p.time_gap * against * against);
}

// Whether a neighbour is further along e, the sum of both directions. Of two, only one leads.
INLINE bool leads(float dx, float dy, float ex, float ey) {
    return dx * (ex + 1e-3f) + dy * (ey + 6e-4f) > 0;  // the skew breaks exact symmetry
}

// The free distance to someone ahead, which grows as they stand outside one's lane.
INLINE float headway(const Parameters& p, float gap, float aside, float lane) {
    return gap + p.lane_edge * fmaxf(fabsf(aside) - lane, 0);
}

// The urge to pass someone on the left (+) or on the right (−).
INLINE float dodge(const Parameters& p, float way, float aside) {
    const float per_reach = 1 / (p.range - 0.35f);
    return fmaxf(1 - way * per_reach, 0) * sat(-10 * aside);
}

// q, from a neighbour's squared distance. Its sum is the `crowding`.
INLINE float nearness(float square) {
    return fmaxf(1 - square * (1 / (CROWD_RADIUS * CROWD_RADIUS)), 0);
}

INLINE float density(float crowding) {
    return (1 + crowding) * (2 / PI / (CROWD_RADIUS * CROWD_RADIUS));
}

// How freely someone can move: 1 in the open, falling to 0 at `give_way_density`.
INLINE float elbow_room(const Parameters& p, float crowding) {
    const float room = clamp(2 - density(crowding) * (2 / (p.give_way_density + TINY)));
    return fmaxf(room, p.give_way_density > 0 ? 0 : 1);
}

// A factor on the speed. Those behind their companions press on, and the others hold back.
INLINE float precedence(
    const Parameters& p, float lag, float lagging, float crowding, float poise
) {
    const float c = p.catching_up, turn = (1 + c * lag) / (1 + c * lagging / (0.1f + crowding));
    return turn + poise * (1 - turn);
}

// min(v0, factor · max(headway / T, creep speed)).
INLINE float walking_speed(const Parameters& p, float free, float way, float factor) {
    const float limit = fmaxf(way * (1 / (p.time_gap + TINY)), p.creep_speed) * factor;
    return fminf(free, fmaxf(limit, p.time_gap > 0 ? 0 : 1e9f));
}

// K: the share of the repulsion that is left. The impatient close up where paths converge.
INLINE float repulsion_share(
    const Parameters& p, float impatience, float converging, float crowding
) {
    return 1 - p.closing_up * impatience * clamp(converging / (CONVERGING * (1 + crowding)) - 1);
}

// The rate of moving sideways to where the crowd is thinner. It is less among other streams.
INLINE float spreading(const Parameters& p, float mixing) {
    return p.spreading * (1 - LANE_SHARE * fminf(mixing, 1));
}

// How fast one makes for where the crowd is thinner. It fades, so that a queue stands still.
INLINE float pressure(float free, float speed, float crowding, float impatience) {
    return fminf(free, 2 * speed) * (1 - impatience) * clamp((crowding - 0.6f) * (1.0f / 3));
}

INLINE float sidestep(const Parameters& p, float free, float speed, float urge, float room) {
    return p.sidestep * sat(urge) * fmaxf(speed, free * room);
}

// u, along the heading and to its left: never backwards, and never above the free speed.
INLINE float2 desired_velocity(float free, float forward, float left) {
    forward = fminf(fmaxf(forward, 0), free);
    const float scale = fminf(free / sqrtf(forward * forward + left * left + TINY), 1);
    return {forward * scale, left * scale};
}

// The arc cosine, within 7e-5 (Abramowitz and Stegun, 4.4.45).
INLINE float arccos(float x) {
    const float a = fminf(fabsf(x), 1);
    const float angle =
        sqrtf(1 - a) * (1.5707288f + a * (-0.2121144f + a * (0.0742610f - 0.0187293f * a)));
    return x < 0 ? PI - angle : angle;
}

// W: how far one holds back for a companion. It is 0 in a crush, and in file along a wall.
INLINE float willingness(
    const Parameters& p, float room, float impatience, float wall, float past_comfort
) {
    const float in_file = clamp(2 - past_comfort * (1 / (p.file_distance + TINY)));
    const float hemmed_in = clamp(3 - wall * (3 / (p.file_distance + TINY)));
    return room * (1 - impatience) * (1 - in_file * hemmed_in);
}

// β1 θ, where θ is the head turn that brings the companion into view. a = −β1 θ v.
INLINE float vision(const Parameters& p, float cosine) {
    return p.vision * fmaxf(arccos(cosine) - p.field_of_view_degrees * (PI / 180), 0);
}

// β2 λ, which sets in between one and one and a half times the comfort distance.
INLINE float belonging(const Parameters& p, float pull, float distance, float comfort) {
    return p.belonging * pull * clamp(2 * (distance - comfort) / (comfort + TINY));
}

// The speed limit. No move may be longer than the range within which walls are listed.
INLINE float top_speed(const Parameters& p, float speed) {
    return fminf(p.hurry * speed, 0.7f * p.range / p.dt);
}

// One linearly implicit step of dv/dt = a − drag · v, up to the speed `top`.
INLINE float2 accelerate(
    const Parameters& p, float vx, float vy, float ax, float ay, float drag, float added, float top
) {
    const float inertia = 1 + 0.5f * p.dt / p.relaxation_time + p.dt * drag + added * (1 / p.mass);
    const float rate = p.dt / inertia;
    vx += rate * (ax - drag * vx), vy += rate * (ay - drag * vy);
    const float scale = fminf(top / sqrtf(vx * vx + vy * vy + TINY), 1);
    return {settle(vx * scale), settle(vy * scale)};
}

// The impatience after a step. It tends to 1 below a tenth of the free speed, and to 0 above three
// tenths.
INLINE float lose_patience(const Parameters& p, float impatience, float progress, float free) {
    const float held_up = clamp((0.3f * free - progress) / (0.2f * free + TINY));
    const float rate = p.patience > 0 ? p.dt / fmaxf(p.patience, p.dt) : 0;
    return settle(impatience + rate * (held_up - impatience));
}
