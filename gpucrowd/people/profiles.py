"""Occupant profiles, and the speeds, radii and delays that are drawn from them."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from gpucrowd.errors import InputError
from gpucrowd.people.cohort import Cohort
from gpucrowd.people.quantities import RANGES, Range, check, draw, least, share_out
from gpucrowd.scene.crowds import Crowd
from gpucrowd.scene.messages import unknown
from gpucrowd.scene.scene import Scene
from gpucrowd.scene.spec import WHEELCHAIR, Profile
from gpucrowd.scene.spec.distributions import Distribution

Stated = dict[str, float | Distribution]  # its keys are those of RANGES

# IMO MSC.1/Circ.1533, annex 3, tables 3.1, 3.4 and 3.5: the percentage of passengers, then the
# least and the greatest speed on the level, down stairs and up stairs.
IMO = {
    "imo_female_under_30": (7, (0.93, 1.55), (0.56, 0.94), (0.47, 0.79)),
    "imo_female_30_50": (7, (0.71, 1.19), (0.49, 0.81), (0.44, 0.74)),
    "imo_female_over_50": (16, (0.56, 0.94), (0.45, 0.75), (0.37, 0.61)),
    "imo_female_impaired_1": (10, (0.43, 0.71), (0.34, 0.56), (0.28, 0.46)),
    "imo_female_impaired_2": (10, (0.37, 0.61), (0.29, 0.49), (0.23, 0.39)),
    "imo_male_under_30": (7, (1.11, 1.85), (0.76, 1.26), (0.50, 0.84)),
    "imo_male_30_50": (7, (0.97, 1.62), (0.64, 1.07), (0.47, 0.79)),
    "imo_male_over_50": (16, (0.84, 1.40), (0.50, 0.84), (0.38, 0.64)),
    "imo_male_impaired_1": (10, (0.64, 1.06), (0.38, 0.64), (0.29, 0.49)),
    "imo_male_impaired_2": (10, (0.55, 0.91), (0.33, 0.55), (0.25, 0.41)),
    "imo_female_crew": (0, (0.93, 1.55), (0.56, 0.94), (0.47, 0.79)),
    "imo_male_crew": (0, (1.11, 1.85), (0.76, 1.26), (0.50, 0.84)),
}
MIXES: dict[str, dict[str, float]] = {
    "imo_passengers": {name: row[0] for name, row in IMO.items() if row[0]},
    "imo_crew": {"imo_female_crew": 50, "imo_male_crew": 50},
}
ADULT_SPEEDS = Range(0.56, 2.12, "m/s")  # three sd on each side of the mean
# docs/people.md gives the sources of a wheelchair's speeds and radius.
WHEELCHAIR_SPEEDS = (0.38, 1.0)  # m/s; a uniform range with a mean of 0.69
WHEELCHAIR_RADIUS = 0.36  # m, whatever the model's radii


@dataclass(frozen=True)
class ResolvedProfile:
    """A profile with a value for every field. The defaults are those of an adult."""

    speed: Distribution = field(default_factory=lambda: Distribution(normal=(1.34, 0.26)))
    speed_range: Range = ADULT_SPEEDS
    down: float = 0.66  # speed down stairs as a share of level speed, as for the IMO's men of 30–50
    up: float = 0.49  # likewise, up the stairs
    build: float = 1.0  # multiplies the model's range of radii
    stated: Stated = field(default_factory=dict)  # what the scene's [profiles.NAME] table states
    avoid: tuple[str, ...] = ()
    wheelchair: bool = False  # wheelchair users also avoid every floor with steps


def _uniform(
    speeds: tuple[float, float], down: float, up: float, build: float = 1.0
) -> ResolvedProfile:
    return ResolvedProfile(Distribution(uniform=speeds), RANGES["speed"], down, up, build)


def resolve_profiles(scene: Scene) -> dict[str, ResolvedProfile]:
    """The built-in profiles and the scene's own, by name.

    A profile of the scene that has a built-in name changes only the values that it states.
    """
    profiles = {
        "adult": ResolvedProfile(),
        "child": _uniform((0.7, 1.4), down=0.66, up=0.49, build=0.8),
        "elderly": _uniform((0.56, 1.40), down=0.68, up=0.53),
        "reduced_mobility": _uniform((0.37, 1.06), down=0.67, up=0.52),
        WHEELCHAIR: ResolvedProfile(
            Distribution(uniform=WHEELCHAIR_SPEEDS), RANGES["speed"], wheelchair=True
        ),
    }
    for name, (_, level, down, up) in IMO.items():
        profiles[name] = _uniform(level, sum(down) / sum(level), sum(up) / sum(level))
    for name, spec in scene.profiles.items():
        stated = _stated(f"{scene.label}: profiles.{name}", spec)
        profile = profiles.get(name, ResolvedProfile())
        avoid = profile.avoid if spec.avoid is None else tuple(spec.avoid)
        profiles[name] = replace(profile, stated=stated, avoid=avoid)
    return profiles


def _stated(where: str, spec: Profile) -> Stated:
    """The quantities that a profile or a crowd states, each checked against its range."""
    stated = {key: value for key in RANGES if (value := getattr(spec, key)) is not None}
    for key, quantity in stated.items():
        check(f"{where}.{key}", quantity, RANGES[key])
    return stated


def mix_of(crowd: Crowd, profiles: dict[str, ResolvedProfile]) -> tuple[list[int], list[float]]:
    """The crowd's mix of profiles, as indices into `profiles` and the share of each."""
    choice = crowd.spec.profile or "adult"
    chosen, shares = [], []
    for name, share in ({choice: 1.0} if isinstance(choice, str) else choice).items():
        mix = {name: 1.0} if name in profiles else MIXES.get(name)
        if mix is None:
            raise InputError(f"{crowd.where}: {unknown('profile', name, [*profiles, *MIXES])}")
        chosen += [list(profiles).index(part) for part in mix]
        shares += [part / sum(mix.values()) * share for part in mix.values()]
    return chosen, shares


def choose_profiles(cohort: Cohort, profiles: dict[str, ResolvedProfile]) -> NDArray[np.intp]:
    """Each person's index into `profiles`, in the shares of the crowd's mix."""
    chosen, shares = mix_of(cohort.crowd, profiles)
    return np.array(chosen)[share_out(shares, cohort.count, cohort.random("profile"))]


def _default_radius(scene: Scene, profile: ResolvedProfile) -> float | Distribution:
    if profile.wheelchair:
        return WHEELCHAIR_RADIUS
    radii = sorted([scene.model.radius_min, scene.model.radius_max])
    low, high = (max(profile.build * radius, RANGES["radius"].low) for radius in radii)
    return Distribution(uniform=(low, high))


def least_radius(scene: Scene, crowd: Crowd, profiles: dict[str, ResolvedProfile]) -> float:
    """The smallest radius that one of a crowd's generated people can have, on any seed."""
    own, radii = _stated(crowd.where, crowd.spec), []
    for index, share in zip(*mix_of(crowd, profiles), strict=True):
        profile = list(profiles.values())[index]
        radius = (profile.stated | own).get("radius", _default_radius(scene, profile))
        if share:
            radii.append(least(radius))
    return max(min(radii), RANGES["radius"].low)


def draw_traits(
    scene: Scene,
    cohort: Cohort,
    profiles: dict[str, ResolvedProfile],
    chosen: NDArray[np.intp],
    cells: dict[str, NDArray[np.float64]],
) -> dict[str, NDArray[np.float64]]:
    """Each person's value of each quantity in RANGES.

    A file's cell (unless it is NaN) overrides the crowd's value, which overrides the profile's. A
    stair speed that none of them gives is a share of the person's level speed.
    """
    own = _stated(cohort.crowd.where, cohort.crowd.spec)
    traits = {key: np.full(cohort.count, np.nan) for key in RANGES}
    named = list(profiles.items())
    for index in np.flatnonzero(np.bincount(chosen)):
        name, profile = named[index]
        rows = np.flatnonzero(chosen == index)
        radius = _default_radius(scene, profile)
        stated = profile.stated | own
        defaults: Stated = {"speed": profile.speed, "radius": radius, "delay": 0.0}
        ranges = RANGES if "speed" in stated else RANGES | {"speed": profile.speed_range}
        for key, quantity in (defaults | stated).items():
            traits[key][rows] = draw(quantity, ranges[key], len(rows), cohort.random(key + name))
    for key, values in cells.items():
        np.copyto(traits[key], values, where=~np.isnan(values))
    down, up = np.array([(profile.down, profile.up) for _, profile in named]).T
    for key, share in ("speed_down", down), ("speed_up", up):
        np.copyto(traits[key], share[chosen] * traits["speed"], where=np.isnan(traits[key]))
    return traits
