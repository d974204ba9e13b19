"""Tries each flight and exit as a scene would, so that one fault does not refuse the whole."""

from dataclasses import replace
from typing import Any

from shapely import Geometry

from gpucrowd.errors import InputError
from gpucrowd.importing.draft import Draft, DraftDoubt, Flight, Level
from gpucrowd.importing.ifc.links import ADD_BY_HAND
from gpucrowd.importing.writer import DECIMALS, rounded, with_rounded_points
from gpucrowd.scene import areas
from gpucrowd.scene.boundary import Boundary
from gpucrowd.scene.builders.flights import End, build_flight, sew
from gpucrowd.scene.builders.gates import build_exit
from gpucrowd.scene.coordinates import CoordinateFrame
from gpucrowd.scene.messages import Where, quoted
from gpucrowd.scene.plan import Floor
from gpucrowd.scene.spec import GateSpec, RampSpec, StairsSpec


def with_what_fits(draft: Draft) -> Draft:
    """The draft without the flights and exits that a scene would refuse, with a doubt for each."""
    if not draft.levels:
        return draft
    trial = _Trial(draft.levels)
    doubts, flights, exits = list(draft.doubts), [], []
    try:
        trial.sew(draft.flights)
        flights = draft.flights
    except InputError:
        for flight in draft.flights:
            levels = {flight.lower.level, flight.upper.level}
            beside = [each for each in flights if levels & {each.lower.level, each.upper.level}]
            try:
                trial.sew([*beside, flight])
                flights.append(flight)
            except InputError as error:
                cause = f"does not fit its levels ({_cause(error)})"
                text = f"{quoted(flight.name)} {cause}, {ADD_BY_HAND}"
                doubts.append(
                    DraftDoubt("stair", text, flight.lower.level, flight.lower.line.centroid)
                )
    with_exits = {each.level for each in draft.exits}
    boundaries = {f.name: Boundary(f.area) for f in trial.floors if f.name in with_exits}
    for each in draft.exits:
        try:
            line = trial.local(each.shape)
            build_exit(each.name, 0, GateSpec(), [line], boundaries[each.level], trial.where)
            exits.append(each)
        except InputError as error:
            text = f"the exit {quoted(each.name)} is blocked ({_cause(error)}), so it is left out"
            doubts.append(DraftDoubt("exit", text, each.level, each.shape.centroid))
    return replace(draft, flights=flights, exits=exits, doubts=doubts)


def _cause(error: InputError) -> str:
    return str(error).lstrip(": ")


class _Trial:
    """The levels as a scene will read them, after they have been rounded and written."""

    def __init__(self, levels: list[Level]) -> None:
        self.where = Where("", frame=CoordinateFrame.around([level.floor for level in levels]))
        self._index = {level.name: index for index, level in enumerate(levels)}
        self.floors = [
            Floor(
                level.name,
                areas.unite([self.local(rounded(level.floor))]),
                (round(level.elevation, DECIMALS), 0.0, 0.0),
            )
            for level in levels
        ]

    def local(self, shape: Geometry) -> Any:
        return self.where.frame.local(with_rounded_points(shape))

    def sew(self, flights: list[Flight]) -> None:
        built = []
        for flight in flights:
            lower, upper = (
                End(self._index[edge.level], self.local(edge.line), self.where)
                for edge in (flight.lower, flight.upper)
            )
            spec = (RampSpec if flight.is_ramp else StairsSpec).model_construct()
            built.append(build_flight(flight.name, spec, lower, upper, self.floors, self.where))
        sew(self.floors, built, self.where)
