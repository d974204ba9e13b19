"""The parameters of the motion model, declared once for scenes, run files and both back ends.

docs/model.md gives the equations. Units are metres, seconds, kilograms and newtons.
"""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

PRESETS: dict[str, dict[str, float]] = {
    "measured": {},
    "design": {
        "range": 1.5,
        "relaxation_time": 0.66,
        "repulsion": 175,
        "wall_repulsion": 128,
        "wall_repulsion_length": 0.147,
        "rear_weight": 0.9,
        "time_gap": 0.83,
        "creep_speed": 0.044,
        "lane_width": 1.2,
        "lane_edge": 12.3,
        "spreading": 3.65,
        "surge": 0,
        "stair_gap": 0.05,
        "stair_lane": 0,
        "stair_poise": 0.82,
        "handrail": 1,
        "passing_speed": 0.6,
        "vision": 2,
        "catching_up": 6,
    },
    # Helbing, Farkas and Vicsek 2000, with none of our additions to the social force.
    "helbing": {
        "radius_min": 0.25,
        "radius_max": 0.35,
        "relaxation_time": 0.5,
        "range": 1.5,
        "repulsion": 2000,
        "repulsion_length": 0.08,
        "wall_repulsion": 2000,
        "wall_repulsion_length": 0.08,
        "rear_weight": 1,
        "body_stiffness": 1.2e5,
        "friction": 2.4e5,
        "wall_steering": 0,
        "patience": 0,
        "time_gap": 0,
        "sidestep": 0,
        "spreading": 0,
        "surge": 0,
        "closing_up": 0,
        "stair_gap": 0,
        "stair_lane": 0,
        "stair_poise": 0,
        "handrail": 0,
        "foresight": 0,
        "squeeze": 0,
        "making_room": 0,
        "waiting_limit": 0,
        "catching_up": 0,
    },
}


class Model(BaseModel):
    """The `[model]` table. The defaults are the preset `measured`."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    preset: Literal["measured", "design", "helbing"] = "measured"

    radius_min: float = Field(0.16, ge=0.1, le=0.5)
    radius_max: float = Field(0.19, ge=0.1, le=0.5)
    mass: float = Field(80, ge=10, le=500)
    relaxation_time: float = Field(0.314, ge=0.1, le=5)  # τ
    hurry: float = Field(1.3, ge=1, le=3)  # the top speed, as a multiple of the level speed

    # The social force of Helbing, Farkas and Vicsek 2000.
    range: float = Field(1.25, ge=1, le=4)  # people and walls further away have no effect
    repulsion: float = Field(244, ge=0, le=1e5)  # A
    repulsion_length: float = Field(0.0857, ge=0.02, le=1)  # B
    wall_repulsion: float = Field(279, ge=0, le=1e5)
    wall_repulsion_length: float = Field(0.131, ge=0.02, le=1)
    rear_weight: float = Field(0.735, ge=0, le=1)  # w_rear: the weight of someone straight behind
    body_stiffness: float = Field(5e3, ge=0, le=1e7)  # k
    friction: float = Field(1e3, ge=0, le=1e7)  # κ

    # Walking in a crowd. A value of 0 switches a term off.
    wall_steering: float = Field(1, ge=0, le=1)  # 1: a wall's repulsion steers, but never brakes
    time_gap: float = Field(0.723, ge=0, le=5)  # T
    creep_speed: float = Field(0.145, ge=0, le=1)  # the time gap slows nobody below this
    lane_width: float = Field(0.746, ge=0, le=3)  # as a share of the two radii
    lane_edge: float = Field(14.7, ge=0, le=100)  # gap added for each metre outside the lane
    sidestep: float = Field(0.5, ge=0, le=5)
    spreading: float = Field(2.2, ge=0, le=10)  # moving sideways, to where the crowd is thinner
    surge: float = Field(0.871, ge=0, le=10)  # moving along the route, to where it is thinner
    patience: float = Field(1.27, ge=0, le=600)  # how long impatience takes to build and to fade
    # The share of the repulsion that impatient people drop before a door.
    closing_up: float = Field(0.97, ge=0, le=1)

    # On steps.
    stair_gap: float = Field(0.2, ge=0, le=10)  # the share by which the time gap is longer
    stair_lane: float = Field(0.6, ge=0, le=10)  # the share by which the lane is wider
    stair_poise: float = Field(1, ge=0, le=1)  # P; at 1, nobody presses on those ahead
    handrail: float = Field(0.33, ge=0, le=1)  # the share of a wall's repulsion that is dropped

    # Meeting people of another stream, or people who stand. A value of 0 switches a term off.
    foresight: float = Field(3.5, ge=0, le=8)  # how far people look ahead
    veering: float = Field(0.45, ge=0, le=5)  # turning off a collision course
    cutting_behind: float = Field(0.42, ge=0, le=5)  # turning to pass behind a crossing stream
    insistence: float = Field(1.4, ge=0, le=5)  # pressing on against a larger oncoming stream
    passing_speed: float = Field(0.38, ge=0, le=2)  # oncoming people slow nobody below this
    keep_right: float = Field(0.02, ge=-1, le=1)  # the bias in passing them; negative: to the left
    squeeze: float = Field(0.7, ge=0, le=0.95)  # how far people turn sideways, at a standstill
    making_room: float = Field(1, ge=0, le=2)  # how fast those who stand step out of the way

    # The group force.
    vision: float = Field(4, ge=0, le=50)  # β1
    field_of_view_degrees: float = Field(90, ge=0, le=180)  # φ, to either side
    belonging: float = Field(3, ge=0, le=50)  # β2
    comfort_distance: float = Field(0.7, ge=0, le=10)  # D₀: a pair this close feels no pull
    centre_waits: float = Field(1, ge=0, le=1)  # the central member's share of the vision force
    # A member who is further from the group's centre walks alone. With 0, nobody ever does.
    lost_distance: float = Field(8, ge=0, le=100)
    file_distance: float = Field(1, ge=0, le=10)  # F: how far a group strings out along a wall
    # In a crowd of this many people/m², nobody slows down for companions.
    give_way_density: float = Field(2.5, ge=0, le=100)
    # Family members stop to wait when they are this far ahead, for at most `waiting_limit` in all.
    parting_distance: float = Field(2.5, ge=1.5, le=100)
    waiting_limit: float = Field(600, ge=0, le=1e5)
    catching_up: float = Field(2, ge=0, le=20)  # how strongly members who are behind press on

    @model_validator(mode="before")
    @classmethod
    def _fill_from_preset(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return PRESETS.get(str(given.get("preset", "measured")), {}) | given

    @model_validator(mode="after")
    def _check_radii(self) -> Self:
        if self.radius_min > self.radius_max:
            raise ValueError(
                f"radius_min ({self.radius_min:g}) is above radius_max ({self.radius_max:g})"
            )
        return self

    @property
    def default_dt(self) -> float:
        """The time step of a scene that sets none."""
        return 0.01 if self.preset == "helbing" else 0.125
