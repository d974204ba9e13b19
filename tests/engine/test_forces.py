"""One step of each back end against the float64 all-pairs reference."""

import functools

import numpy as np
import pytest
import shapely
from shapely import affinity, box

import gpucrowd
from gpucrowd.engine.constants import CHANGED
from gpucrowd.model import PRESETS
from gpucrowd.navigation import Navigation
from gpucrowd.navigation.records import BLOCK
from tests.engine import reference
from tests.engine.scenes import at, plan, start

PEOPLE = 110
EXITS = [(0, 3.5), (0, 2)], [(12, 4), (12, 5.2)]
OBSTACLES = [affinity.rotate(box(3, 4, 4.5, 5), 25), box(8, 1, 8.05, 4.5), box(9.5, 6, 12, 8)]
AREA = box(0, 0, 12, 8) - shapely.union_all(OBSTACLES)
TOLERANCE = 2e-4  # m/s. Each term must change some velocities by a hundred times as much

# With all of these at 0, only the drive is left. Each term is then switched on alone.
SWITCHES = (
    *("repulsion", "wall_repulsion", "body_stiffness", "friction", "wall_steering", "time_gap"),
    *("sidestep", "spreading", "surge", "patience", "squeeze", "vision", "belonging"),
    *("comfort_distance", "centre_waits", "lost_distance", "file_distance", "give_way_density"),
    *("closing_up", "foresight", "veering", "cutting_behind", "insistence", "passing_speed"),
    *("making_room", "catching_up", "stair_gap", "stair_lane", "stair_poise", "handrail"),
)
DRIVE = dict.fromkeys(SWITCHES, 0) | {"rear_weight": 1, "hurry": 3}
REPULSION, WALLS, GAP = {"repulsion": 200}, {"wall_repulsion": 150}, {"time_gap": 0.8}
SIDESTEP, VISION, BELONGING = {"sidestep": 0.7}, {"vision": 4}, {"belonging": 3}
AHEAD = {"foresight": 3}
# By name: what it adds to the drive, and what it needs in order to act.
TERMS = {
    "drive": ({"relaxation_time": 0.7}, {}),
    "repulsion": (REPULSION, {}),
    "repulsion length": ({"repulsion_length": 0.3}, REPULSION),
    "range": ({"range": 2.5}, REPULSION | WALLS | {"repulsion_length": 1}),
    "rear weight": ({"rear_weight": 0.3}, REPULSION),
    "mass": ({"mass": 50}, REPULSION | WALLS),
    "contact": ({"body_stiffness": 2e4}, {}),
    "friction": ({"friction": 5e4}, {}),
    "walls": (WALLS, {}),
    "wall length": ({"wall_repulsion_length": 0.6}, WALLS),
    "wall steering": ({"wall_steering": 0.7}, {"wall_repulsion": 500, "wall_repulsion_length": 1}),
    "time gap": (GAP, {}),
    "creep": ({"creep_speed": 0.5}, GAP),
    "lane": ({"lane_width": 1.5, "lane_edge": 1}, GAP),
    "sidestep": (SIDESTEP, {}),
    "keep left": ({"keep_right": -0.3}, SIDESTEP),
    "spreading": ({"spreading": 1.5}, {}),
    "surge": ({"surge": 1.2}, GAP),
    "squeeze": ({"squeeze": 0.6}, REPULSION | GAP | {"patience": 2}),
    "closing up": ({"closing_up": 1}, {"repulsion": 400, "repulsion_length": 0.5}),
    "veering": ({"veering": 0.5}, AHEAD),
    "foresight": ({"foresight": 6}, AHEAD | {"veering": 0.2}),
    "cutting behind": ({"cutting_behind": 0.5}, AHEAD),
    "insistence": ({"insistence": 5}, {"foresight": 1.5, "time_gap": 3, "creep_speed": 0.4}),
    "passing": ({"passing_speed": 0.8}, GAP),
    "making room": ({"making_room": 0.8}, {}),
    "catching up": ({"catching_up": 3}, BELONGING | GAP),
    "stair gap": ({"stair_gap": 1}, GAP),
    "stair lane": ({"stair_lane": 1}, GAP),
    "stair poise": ({"stair_poise": 0.7}, REPULSION | GAP | {"surge": 1}),
    "stair poise in a group": ({"stair_poise": 1}, VISION | BELONGING | {"give_way_density": 4}),
    "handrail": ({"handrail": 0.6}, WALLS),
    "hurry": ({"hurry": 1}, {}),
    "hurry in a group": ({"hurry": 1}, BELONGING),
    "vision": (VISION, {}),
    "field of view": ({"field_of_view_degrees": 40}, VISION),
    "centre waits": ({"centre_waits": 0.6}, VISION),
    "belonging": (BELONGING, {}),
    "belonging in a queue": (BELONGING, GAP),
    "comfort": ({"comfort_distance": 0.7}, BELONGING),
    "lost": ({"lost_distance": 1.5}, VISION | BELONGING),
    "file": ({"file_distance": 1.2}, VISION | BELONGING),
    "give way": ({"give_way_density": 3}, VISION | BELONGING | SIDESTEP | GAP),
}


@functools.cache
def random_crowd(seed):
    """Thick in places and thin in others, in groups with all sorts of ties, and with no route."""
    random, inner = np.random.default_rng(seed), AREA.buffer(-0.12)

    def scatter(count, width):
        return random.normal(0, width, (count, 2)) @ [1, 1j]

    def turns():
        return np.exp(2j * np.pi * random.random(PEOPLE))

    knots = np.array([1 + 2.5j, 7.7 + 3j, 8.5 + 3j, 4 + 5j, 11 + 5j, 5 + 1j, 2 + 7j])
    group = np.sort(random.integers(0, 5 * PEOPLE, 9 * PEOPLE))
    middle = random.choice(knots, 5 * PEOPLE) + scatter(5 * PEOPLE, 0.8)
    place = middle[group] + scatter(len(group), 0.8)
    kept = np.flatnonzero(shapely.contains_xy(inner, place.real, place.imag))[:PEOPLE]
    place, group = place[kept].round(3), np.unique(group[kept], return_inverse=True)[1]
    tie = random.choice([0, 0.3, 0.6, 1], (PEOPLE, PEOPLE)) * (group == group[:, None])
    crowd = reference.Crowd(
        place=place,
        velocity=random.uniform(0, 1.4, PEOPLE) * turns(),
        route=None,
        route_before=turns(),
        course=None,
        course_before=turns(),
        impatience=random.random(PEOPLE) * random.integers(0, 2, PEOPLE),
        radius=random.uniform(0.15, 0.3, PEOPLE),
        speed=random.uniform(0.6, 1.8, PEOPLE),
        started=(random.random(PEOPLE) < 0.9)[group],
        exit=random.integers(0, 2, PEOPLE)[group],
        group=group,
        tie=np.triu(tie, 1) + np.triu(tie, 1).T,
        ways=None,
        strain=random.random(PEOPLE) * random.integers(0, 2, PEOPLE),
        lag=None,
        home=place + scatter(PEOPLE, 0.6),
    )
    return crowd._replace(route_before=crowd.route_before * crowd.started)


def scene_of(crowd, model, dt):
    model = model | {"waiting_limit": 0}  # whoever waits moves as one who has not set off
    pairs = np.argwhere(np.triu(crowd.group == crowd.group[:, None], 1)).tolist()
    people = at(
        *reference.points(crowd.place),
        first_id=0,
        ties=[(a, b, crowd.tie[a, b].item()) for a, b in pairs],
        radius=crowd.radius,
        speed=crowd.speed,
        delay=100 * ~crowd.started,
        exit=[f"exit-{exit + 1}" for exit in crowd.exit],
        group=crowd.group,
    )
    timing = {"dt": dt} if dt else {}
    zones = [{"shape": AREA.envelope, "speed_factor": crowd.pace}] if crowd.pace < 1 else []
    tables = {"crowds": [people], "model": model, "simulation": timing, "zones": zones}
    return gpucrowd.build_scene(plan(AREA, *EXITS, **tables))


@functools.cache
def navigation_for(reach, radius_min, pace, stepped):
    model = {"range": reach, "radius_min": radius_min, "radius_max": 0.5}
    navigation = Navigation(scene_of(random_crowd(0)._replace(pace=pace), model, None))
    navigation.terrain.stepped[:] = stepped
    return navigation


def observe(simulation):
    """The motion as a `reference.Step`, and each person's heading, in the order of the people."""
    state = simulation._engine.save()
    order = np.argsort(state["body.person"])
    place, velocity, route = (
        (state[f"now.{name}x"] + 1j * state[f"now.{name}y"])[order].astype(complex)
        for name in ("", "v", "e")
    )
    place += complex(*simulation.scene.plan.origin)
    return reference.Step(place, velocity, state["now.impatience"][order].astype(float)), route


def by_person(simulation, *names):
    state = simulation._engine.save()
    return [state[f"body.{name}"][np.argsort(state["body.person"])] for name in names]


def course_of(simulation):
    x, y = by_person(simulation, "course_x", "course_y")
    return x + 1j * y


def ways_of(way, navigation):
    ways, same = navigation.ways, way[:, None] == way
    region = ways.region[way]
    one_region = region[:, None] == region
    parting = (one_region & ~same) | (ways.back[way][:, None] == way)
    return reference.Ways(same, one_region, parting, navigation.regions.breadth[region] >= 0.8)


def engine_step(scene, crowd, backend):
    """Takes one step with an update from the crowd's state, a second after the start.

    Returns the new motion, and the crowd with what the engine's routing decided: the headings,
    courses, lags and ways.
    """
    model = scene.model
    navigation = navigation_for(model.range, model.radius_min, crowd.pace, crowd.stepped)
    simulation = gpucrowd.Simulation(scene, backend=backend, site=navigation)
    engine = simulation._engine
    state = engine.save()
    person = state["body.person"]
    for name, vectors in ("v", crowd.velocity), ("e", crowd.route_before):
        state[f"now.{name}x"], state[f"now.{name}y"] = reference.points(vectors[person]).T
    state["now.impatience"], state["body.strain"] = crowd.impatience[person], crowd.strain[person]
    state["body.course_x"], state["body.course_y"] = reference.points(crowd.course_before[person]).T
    state["body.free"] = (crowd.speed * crowd.started)[person]
    state["steps"] = 2 * engine.schedule.update
    state["mind.resolved"][:] = 1_000_000  # `Agents.resolved`, so that nobody changes their way
    state["progress.status"][CHANGED] = -1
    engine.restore(state)
    home = crowd.home - complex(*scene.plan.origin)
    engine._stepper.write(engine._world.agents.home_x, home.real)
    engine._stepper.write(engine._world.agents.home_y, home.imag)
    (way,) = by_person(simulation, "way")
    simulation.step(1)
    found, route = observe(simulation)
    way_after, lag = by_person(simulation, "way", "lag")
    np.testing.assert_array_equal(way_after, way)
    strain = reference.strain_after(crowd, engine.schedule.update * simulation.dt)
    crowd = crowd._replace(route=route, course=course_of(simulation), lag=lag, strain=strain)
    return found, crowd._replace(ways=ways_of(way, navigation))


def assert_step_matches(backend, model, seed=0, dt=None, pace=1, stepped=False):
    """Asserts that the engine's step matches the reference.

    Returns the velocities, with NaN for people whom a wall may have stopped.
    """
    crowd = random_crowd(seed)._replace(pace=pace, stepped=stepped)
    scene = scene_of(crowd, model, dt)
    found, crowd = engine_step(scene, crowd, backend)
    np.testing.assert_allclose(np.abs(crowd.route), crowd.started, atol=1e-6)
    expected = reference.step(scene.model, scene.simulation.dt, AREA, EXITS, crowd)
    ends = reference.points(expected.place).T
    clear = shapely.contains_xy(AREA.buffer(-0.065), *ends)
    assert clear.mean() > 0.9
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours[clear], theirs[clear], rtol=0, atol=TOLERANCE)
    return np.where(clear, found.velocity, np.nan)


@pytest.mark.parametrize("term", TERMS)
def test_each_term_alone_matches_the_reference(backend, term):
    own, needs = TERMS[term]
    stepped = term.startswith(("stair", "handrail"))
    without, with_it = (
        assert_step_matches(backend, DRIVE | needs | more, dt=0.1, stepped=stepped)
        for more in ({}, own)
    )
    assert (np.abs(with_it - without) > 100 * TOLERANCE).sum() >= 3


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize(("seed", "dt"), [(1, None), (2, None), (3, 0.02), (4, 0.2)])
def test_all_terms_together_match_the_reference(backend, preset, seed, dt):
    assert_step_matches(backend, {"preset": preset}, seed, dt)


@pytest.mark.parametrize("preset", PRESETS)
def test_all_terms_in_a_zone_match_the_reference(backend, preset):
    assert_step_matches(backend, {"preset": preset}, pace=0.4)


@pytest.mark.parametrize("preset", PRESETS)
def test_all_terms_on_steps_match_the_reference(backend, preset):
    assert_step_matches(backend, {"preset": preset}, stepped=True)


@pytest.mark.parametrize(("reach", "speed"), [(1, 1.2), (1.7, 3.7)])
def test_the_grid_finds_all_pairs_in_range_even_just_before_a_sort(backend, reach, speed):
    """Two streams run into each other, and a neighbour at the edge of the range still pushes."""
    count, dt, area = 500, 0.01, box(0, 0, 32, 32)
    exits = [(0, 31), (0, 1)], [(32, 1), (32, 31)]
    random = np.random.default_rng(0)
    spots, exit = random.uniform(5, 27, (count, 2)), random.integers(0, 2, count)
    people = at(*spots, radius=0.2, speed=speed, exit=np.array(["exit-1", "exit-2"])[exit])
    model = DRIVE | REPULSION | {"repulsion_length": 1, "range": reach}
    model |= {"relaxation_time": 0.1, "hurry": 1}
    simulation = start(
        plan(area, *exits, crowds=[people], model=model, simulation={"dt": dt}), backend
    )
    sort = simulation._engine.schedule.sort
    assert sort >= 5 and 5 < BLOCK * simulation._navigation.grid.size < 32

    simulation.step(8 * sort - 1)
    before, route_before = observe(simulation)
    simulation.step(1)
    found, route = observe(simulation)
    crowd = reference.Crowd(
        **before._asdict(),
        route=route,
        route_before=route_before,
        course=course_of(simulation),
        course_before=route_before,
        radius=np.full(count, 0.2),
        speed=np.full(count, speed),
        started=np.ones(count, bool),
        exit=exit,
        group=np.arange(count),
        tie=np.zeros((count, count)),
        ways=ways_of(*by_person(simulation, "way"), simulation._navigation),
        strain=np.zeros(count),
        lag=np.zeros(count),
        home=before.place,
    )
    expected = reference.step(simulation.scene.model, dt, area, exits, crowd)
    np.testing.assert_allclose(found.velocity, expected.velocity, rtol=0, atol=TOLERANCE)
