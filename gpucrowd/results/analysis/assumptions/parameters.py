"""The parameters of the model, the grouping and the simulation, with their meanings and units."""

from collections.abc import Iterator
from typing import Any

from gpucrowd.model import Model
from gpucrowd.results.analysis.assumptions.people import Entry
from gpucrowd.results.analysis.tables import Cell, Row, Table, table
from gpucrowd.results.analysis.wording import exact, joined

MEANINGS = {
    "radius_min": ("Least radius of a body", "m"),
    "radius_max": ("Greatest radius of a body", "m"),
    "mass": ("Mass of a person", "kg"),
    "relaxation_time": ("Time to adapt one's velocity", "s"),
    "hurry": ("Top speed, over the free speed", ""),
    "range": ("Range of people and walls", "m"),
    "repulsion": ("Repulsion of people", "N"),
    "repulsion_length": ("Length in which people's repulsion fades", "m"),
    "wall_repulsion": ("Repulsion of walls", "N"),
    "wall_repulsion_length": ("Length in which walls' repulsion fades", "m"),
    "rear_weight": ("Share of the repulsion from behind", ""),
    "body_stiffness": ("Stiffness of a body", "N/m"),
    "friction": ("Friction between bodies", "kg/(m·s)"),
    "wall_steering": ("Share of a wall's braking that is dropped", ""),
    "time_gap": ("Time gap to the person ahead", "s"),
    "creep_speed": ("Least speed behind someone", "m/s"),
    "lane_width": ("Lane in which others are in the way", "widths"),
    "lane_edge": ("Gap added outside that lane", "m/m"),
    "sidestep": ("Stepping aside from those in the way", ""),
    "spreading": ("Moving sideways to a thinner crowd", ""),
    "surge": ("Moving ahead to a thinner crowd", ""),
    "patience": ("Time in which impatience builds", "s"),
    "closing_up": ("Share of repulsion dropped before a door", ""),
    "stair_gap": ("Share added to the time gap on steps", ""),
    "stair_lane": ("Share added to the lane on steps", ""),
    "stair_poise": ("Share of pressing that is dropped on steps", ""),
    "handrail": ("Share of walls' repulsion dropped on steps", ""),
    "foresight": ("How far people look ahead", "m"),
    "veering": ("Turning off a collision course", ""),
    "cutting_behind": ("Turning to pass behind a crossing stream", ""),
    "insistence": ("Haste when outnumbered by oncomers", ""),
    "passing_speed": ("Least speed before an oncomer", "m/s"),
    "keep_right": ("Bias to the right of oncomers", "m"),
    "squeeze": ("Turning sideways to pass", ""),
    "making_room": ("Speed at which those who stand make room", "m/s"),
    "vision": ("Slowing to keep companions in view", "/(s·rad)"),
    "field_of_view_degrees": ("Field of view, to either side", "°"),
    "belonging": ("Pull toward companions", "m/s²"),
    "comfort_distance": ("Distance within which a pair has no pull", "m"),
    "centre_waits": ("The central member's share of the slowing", ""),
    "lost_distance": ("Distance at which a companion is lost", "m"),
    "file_distance": ("How far a group strings out along a wall", "m"),
    "give_way_density": ("Density in which nobody slows for others", "/m²"),
    "parting_distance": ("Lead at which family stop to wait", "m"),
    "waiting_limit": ("How long family wait at most", "s"),
    "catching_up": ("Precedence of companions who are behind", ""),
}
PRESETS = {
    "measured": "is fitted to laboratory experiments",
    "design": "is fitted so that doors and stairs pass no more than guidelines assume",
    "helbing": "is the textbook social force model",
}


def departures(model: dict[str, Any]) -> dict[str, float]:
    """Returns the preset's value of each parameter that the model has changed."""
    preset = Model.model_validate({"preset": model["preset"]}).model_dump()
    return {key: preset[key] for key, value in model.items() if preset.get(key, value) != value}


def model_tables(model: dict[str, Any]) -> list[Table]:
    """Returns all parameters in two tables, which stand side by side on the page."""
    changed, rows = departures(model), list[Row]()
    for key in [key for key in model if key != "preset"]:
        meaning, unit = MEANINGS.get(key, (key, ""))
        value = Cell(exact(model[key], unit))
        if key in changed:
            value = Cell(value.text, f"preset: {exact(changed[key])}", "changed")
        rows.append({"Parameter": Cell(meaning, key, "keyed"), "Value": value})
    half = -(-len(rows) // 2)
    return [table(rows[:half]), table(rows[half:])]


def settings(parameters: dict[str, dict[str, Any]]) -> Iterator[Entry]:
    """Describes the model, the grouping and the simulation's settings in words."""
    model, grouping, simulation = (parameters[k] for k in ("model", "grouping", "simulation"))
    text = f"a social force model with groups. Its preset “{model['preset']}” "
    text += PRESETS[model["preset"]]
    changes = [
        f"{meaning[0].lower()}{meaning[1:]} is {exact(model[key], unit)}, not {exact(usual)}"
        for key, usual in departures(model).items()
        for meaning, unit in [MEANINGS.get(key, (key, ""))]
    ]
    yield (
        "Model",
        f"{text}. "
        + (
            f"It departs from this release's preset: {'; '.join(changes)}"
            if changes
            else "No parameter departs from it"
        ),
    )
    clusters = (
        f"{grouping['k']:,} clusters" if grouping["k"] else "as many clusters as they suggest"
    )
    ties = joined([f"{word} {strength:g}" for word, strength in grouping["kinship"].items()])
    yield (
        "Grouping",
        f"people's distances and ties are sorted into {clusters}. Distance has a weight of "
        f"{grouping['distance_weight']:g} against ties, and counts up to {grouping['reach']:g} m. "
        f"The strengths of ties are: {ties}",
    )
    yield (
        "Simulation",
        f"steps of {simulation['dt']:g} s, for at most {exact(simulation['max_time'], 's')}. A run "
        f"has stalled after {exact(simulation['stall_time'], 's')} without progress",
    )
