// How those who stand make room, and return to their place.
// The twin of gpucrowd/engine/cpu/standing.py.

// The urge to step off the line of a walker at this offset, who has the heading e.
INLINE float2 out_of_the_way(
    const Parameters& p, float dx, float dy, float ex, float ey, float gap
) {
    const float ahead = -(dx * ex + dy * ey), aside = dx * ey - dy * ex;
    const float near = clamp(1 - gap * (1 / (p.range - 0.35f))) * clamp(1 + 5 * ahead);
    const float urge = near * clamp(5 * (CLEAR_PATH - fabsf(aside))) * sat(50 * aside + 0.25f);
    return {-urge * ey, urge * ex};
}

// The desired velocity of someone who stands: out of the walkers' way, and back to their home.
// Those who wait for companions have no home to return to.
INLINE float2 standing_velocity(
    const World& w, int i, float urge_x, float urge_y, float walkers, int step
) {
    float scale = w.model.making_room / fmaxf(sqrtf(urge_x * urge_x + urge_y * urge_y), 1);
    const int person = w.body.person[i];
    if (float(step) * w.model.dt >= w.agents.home_until[person])
        return {scale * urge_x, scale * urge_y};
    scale *= w.agents.yielding[person];
    const float dx = w.agents.home_x[person] - w.now.x[i];
    const float dy = w.agents.home_y[person] - w.now.y[i];
    const float away = sqrtf(dx * dx + dy * dy);
    const float beset = clamp(4 * walkers), excess = fmaxf(away - AT_HOME - HOME_DRIFT * beset, 0);
    const float homing = HOMING_SPEED * fminf(2 * excess, 1 + HOMING_BOOST * beset) / (away + TINY);
    return {scale * urge_x + homing * dx, scale * urge_y + homing * dy};
}
