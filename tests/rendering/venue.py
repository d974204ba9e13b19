"""A made-up run in a house with a lift, an escalator, a refuge, a place and a ticket check."""

import dataclasses

import numpy as np
import shapely

from gpucrowd.engine.outcome import Events
from gpucrowd.scene.plan import Door, Floor, Landing, Lift, Place, Refuge
from tests.rendering.walks import ORIGIN, Walk, edge, house

GROUND, UPPER, ESCALATOR, CAR = range(4)
SHAFT = (14, 5, 16, 7)  # west, south, east and north. Its doors are on the south side


class Venue(Walk):
    """The car waits above for 1 s, comes down in the next 2 s, and stays.

    `shelters` gives the time at which each person reaches the refuge, and `enters` the time at
    which they first appear.
    """

    def __init__(self, start, belt=0.5, stops_at=np.inf, shelters=np.nan, enters=0.0, **keys):
        document, (west, south, east, north) = house(), SHAFT
        for level in document["levels"]:
            level["obstacles"] = [edge([west, south], [east, south], [east, north], [west, north])]
        super().__init__(document, start, **keys)
        self.shelters = np.broadcast_to(shelters, len(self.person)).astype("f4")
        self.enters = np.broadcast_to(enters, len(self.person))
        *levels, flight = self.plan.floors
        car = Floor("lift", self.area(*SHAFT), (0.0, 0.0, 0.0), is_flight=True, is_car=True)
        door = self.line((east - 0.4, south), (west + 0.4, south))
        check = Door("tickets", GROUND, 0, np.inf, np.inf, self.line((10, 2), (10, 3)), service=2.0)
        self.plan = dataclasses.replace(
            self.plan,
            floors=(*levels, dataclasses.replace(flight, belt=belt, stops_at=stops_at), car),
            doors=(check,),
            places=(Place("bar", GROUND, self.area(2, 1, 7, 5), 30.0),),
            refuges=(Refuge("lobby", UPPER, self.area(9, 1, 12, 4), 4),),
            lifts=(Lift("lift", CAR, 8, 1.5, 1.0, 2.0, 1.0, 1.0, 3),),
            landings=(Landing(0, GROUND, door, 0.0, True), Landing(0, UPPER, door, 3.0, False)),
        )

    def local(self, points):
        return np.array(points) + ORIGIN - self.plan.origin

    def line(self, *points):
        return shapely.LineString(self.local(points))

    def area(self, *bounds):
        return shapely.MultiPolygon([shapely.box(*self.local(np.reshape(bounds, (2, 2))).ravel())])

    def frame(self, time):
        frame = super().frame(time)
        come = self.enters[frame.person] <= time
        cars = np.array([np.interp(time, (1, 3), (3, 0))], "f4")
        return type(frame)(*(column[come] for column in frame[:6]), cars)

    def outcome(self, time):
        refuge, none = np.isfinite(self.shelters).astype("i4") - 1, 0 * self.person
        reached = np.where(self.shelters <= time, self.shelters, np.float32(np.nan))
        count, visits = len(self.plan.service_points), np.zeros(len(self.plan.places), "i4")
        points = [np.zeros(count, kind) for kind in ("i4", "f8", "f4", "i4", "f4")]
        trips = np.zeros(len(self.plan.lifts), "i4")
        events = Events(refuge, reached, none > 0, none, visits, *points, trips)
        passages = np.zeros(
            sum(map(len, (self.plan.exits, self.plan.doors, self.plan.floors))), "i4"
        )
        return dataclasses.replace(super().outcome(time), events=events, passages=passages)
