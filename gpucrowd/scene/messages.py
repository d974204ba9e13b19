"""The wording of errors, notices and warnings: the file, the place and the cause.

An *error* refuses the scene. A *notice* says what was skipped, converted or repaired. A *warning*
is about something that may make a time wrong: `check` lists it as a finding.
"""

import difflib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from shapely import Geometry

from gpucrowd.errors import InputError
from gpucrowd.scene.coordinates import CoordinateFrame

_ALLOWED_IN_NAMES = "\u3000\u200c\u200d"  # the space of Japanese, and the joiners of Indic scripts


def plain(text: str, most: int = 200) -> str:
    """A user's text for a message: cut to `most` characters, with control characters escaped."""
    shown = "".join(
        c if c.isprintable() or c in _ALLOWED_IN_NAMES else repr(c)[1:-1] for c in text[:most]
    )
    return shown + "..." * (len(text) > most)


def quoted(text: str) -> str:
    return f'"{plain(text)}"'


def listed(items: Sequence[str], most: int = 5) -> str:
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def unknown(kind: str, name: str, known: Collection[str]) -> str:
    """Says that a name is unknown, and suggests the nearest known name or lists them all."""
    folded = {each.casefold(): each for each in known}
    if near := difflib.get_close_matches(name.casefold(), folded, n=1):
        hint = f"did you mean {quoted(folded[near[0]])}?"
    elif known:
        hint = f"choose from {listed([quoted(each) for each in known], 20)}"
    else:
        hint = "there are none"
    return f"unknown {kind} {quoted(name)}; {hint}"


WarningKind = Literal["walls", "door", "stair", "exit", "floor", "units"]


@dataclass(frozen=True)
class PlanWarning:
    """Something about a plan that may make an evacuation time wrong."""

    kind: WarningKind
    message: str
    level: str | None
    shapes: tuple[Geometry, ...]  # in the user's coordinates; the message names the first
    refused: bool = False  # whether it is the error that refused the scene


@dataclass(frozen=True)
class Where:
    """A place in a scene, such as `hall.toml: exits[1] "east"`, with which messages begin.

    `key`, `within` and `on` derive a more specific place. All places that are derived from one
    share its lists, in which the scene's notices and warnings are gathered.
    """

    text: str
    notices: list[str] = field(default_factory=list)
    # The frame of the geometries that `near` and `warn` take.
    frame: CoordinateFrame = field(default_factory=CoordinateFrame)
    warnings: list[PlanWarning] = field(default_factory=list)
    sizes: list[str] = field(default_factory=list)  # the notices that state a drawing's size
    level: str | None = None  # the level that its warnings are on

    def key(self, key: str, name: str | None = None) -> "Where":
        return replace(self, text=f"{self.text}: {key}" + (f" {quoted(name)}" if name else ""))

    def within(self, frame: CoordinateFrame) -> "Where":
        """The same place, for geometries that are local to another frame."""
        return replace(self, frame=frame)

    def on(self, level: str) -> "Where":
        """The same place, with its warnings assigned to a level."""
        return replace(self, level=level)

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.text}: {cause}")

    def note(self, text: str) -> None:
        self.notices.append(f"{self.text}: {text}")

    def warn(
        self, kind: WarningKind, cause: str, *near: Geometry, at: Sequence[Geometry] = ()
    ) -> None:
        """Adds a warning, which is also a notice.

        The positions of the shapes in `near` are appended to its text. If `cause` already gives
        them, pass the shapes as `at` instead.
        """
        self.note(f"{cause}, {self.near(*near)}" if near else cause)
        shapes = tuple(self.frame.user(near or at))
        self.warnings.append(PlanWarning(kind, self.notices[-1], self.level, shapes))

    def error_at(self, kind: WarningKind, cause: str, *at: Geometry) -> InputError:
        """Returns an error, and records its kind and its position for `check`."""
        error = self.error(cause)
        self.warnings.append(
            PlanWarning(kind, str(error), self.level, tuple(self.frame.user(at)), True)
        )
        return error

    def likely_causes(self) -> list[str]:
        """What to append to an error: the drawing's size, and the first warning about walls."""
        units, walls = (
            [each.message for each in self.warnings if each.kind == kind and not each.refused]
            for kind in ("units", "walls")
        )
        return [*(units or self.sizes)[:1], *walls[:1]]

    def near(self, *geometries: Geometry) -> str:
        """The positions of the first few geometries, in the user's coordinates."""
        x, y = self.frame.origin
        points = [geometry.centroid for geometry in geometries[:3]]
        places = [f"({p.x + x:.2f}, {p.y + y:.2f})" for p in points if not p.is_empty]
        return "near " + ", ".join(places) + ", ..." * (len(geometries) > 3)
