"""Collects the guesses, doubts, notices and traces of an IFC import.

Doubts and traces are kept by height, since the levels get their names only at the end.
"""

from dataclasses import dataclass, field

from shapely import Geometry, Point

from gpucrowd.importing.draft import Guess, TraceKind
from gpucrowd.importing.ifc.plane import inner_point
from gpucrowd.scene.messages import WarningKind, listed, quoted


@dataclass
class ImportLog:
    guesses: list[Guess] = field(default_factory=list)
    doubts: list[tuple[float, WarningKind, str, Point]] = field(default_factory=list)
    traces: list[tuple[float, TraceKind, Geometry]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    named: set[str] = field(default_factory=set)  # the names that a message has already given
    _left_out: dict[str, list[str]] = field(default_factory=dict)

    def doubt(self, height: float, kind: WarningKind, text: str, shape: Geometry) -> None:
        self.doubts.append((height, kind, text, inner_point(shape)))

    def trace(self, height: float, kind: TraceKind, shape: Geometry) -> None:
        if not shape.is_empty:
            self.traces.append((height, kind, shape))

    def leave_out(self, height: float, what: str, name: str, shape: Geometry) -> None:
        """Record a thing that is left out. All with the same `what` share one notice."""
        self.trace(height, "left out", shape)
        self.named.add(name)
        point = inner_point(shape)
        place = f"at ({point.x:.2f}, {point.y:.2f}), {height:.2f} m up"
        self._left_out.setdefault(what, []).append(f"{quoted(name)} {place}" if name else place)

    @property
    def notices(self) -> list[str]:
        left_out = [f"left out {what}: {listed(each)}" for what, each in self._left_out.items()]
        return self.notes + left_out


def the(kind: str, name: str) -> str:
    """The words for an element in a message, such as `the door "D12"`."""
    return f"the {kind} {quoted(name)}" if name else f"the {kind}"
