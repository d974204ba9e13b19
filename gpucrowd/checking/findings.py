"""The result of a check, and the findings in it."""

from dataclasses import dataclass
from typing import Any, Literal

from gpucrowd.scene import Plan
from gpucrowd.scene.marks import Mark
from gpucrowd.scene.messages import WarningKind

Kind = (
    Literal["refused", "unreachable", "cut off", "pocket", "gap", "empty", "unused"] | WarningKind
)
Severity = Literal["error", "warning"]


@dataclass(frozen=True)
class Finding:
    """One fault. After an error the scene cannot run, or cannot end with everyone out."""

    severity: Severity
    kind: Kind
    message: str
    level: str | None = None
    x: float | None = None  # in the user's coordinates
    y: float | None = None
    people: int = 0
    mark: Mark | None = None

    def summary(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "mark"}


def located(
    plan: Plan, mark: Mark, severity: Severity, kind: Kind, message: str, people: int = 0
) -> Finding:
    """Makes a finding at the position of a mark."""
    return Finding(severity, kind, message, *mark.place(plan), people, mark)


@dataclass(frozen=True)
class Check:
    """What `check` returns."""

    scene: str
    people: int | None  # None: they could not be placed
    area: float | None  # walkable, in m²; None: the plan could not be read
    findings: tuple[Finding, ...]  # errors first
    notices: tuple[str, ...]

    @property
    def ok(self) -> bool:
        """Whether there is no error."""
        return all(finding.severity != "error" for finding in self.findings)

    def summary(self) -> dict[str, Any]:
        """What `check --json` prints."""
        return {
            "scene": self.scene,
            "ok": self.ok,
            "people": self.people,
            "area": self.area,
            "findings": [finding.summary() for finding in self.findings],
            "notices": list(self.notices),
        }
