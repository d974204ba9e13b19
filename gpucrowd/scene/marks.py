"""A place on the plan that a message is about."""

from dataclasses import dataclass

from shapely import Geometry

from gpucrowd.scene.plan import Plan


@dataclass(frozen=True)
class Mark:
    """A shape to highlight and a point to label, on one floor and in local coordinates."""

    floor: int
    shape: Geometry
    point: tuple[float, float]

    def place(self, plan: Plan) -> tuple[str, float, float]:
        """Its level, and its x and y in the user's coordinates."""
        x, y = (round(float(a + b), 3) for a, b in zip(self.point, plan.origin, strict=True))
        return plan.floors[self.floor].name, x, y
