"""The outcome of `verify`."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from gpucrowd.ensembles.validation.findings import Findings
from gpucrowd.version import __version__

FORMAT = 1  # of `summary`


class CaseReport(NamedTuple):
    name: str
    title: str
    setup: str
    findings: Findings
    cpu_seconds: float

    @property
    def passed(self) -> bool:
        return all(row.passed is not False for row in self.findings.rows)


@dataclass(frozen=True, repr=False)
class Verification:
    cases: tuple[CaseReport, ...]
    backend: str
    seeds: int
    dt: float
    model: dict[str, Any]  # every parameter
    changes: dict[str, Any]  # those that the caller set
    left_out: tuple[str, ...]  # the cases that were not run

    def __repr__(self) -> str:
        return f"<Verification: {self.verdict}>"

    @property
    def failed(self) -> list[str]:
        return [case.name for case in self.cases if not case.passed]

    @property
    def passed(self) -> bool:
        return not self.failed

    @property
    def verdict(self) -> str:
        count = f"{len(self.cases) - len(self.failed)} of {len(self.cases)} cases passed"
        return count + (f"; failed: {', '.join(self.failed)}" if self.failed else "")

    def summary(self) -> dict[str, Any]:
        """The object that `gpucrowd verify --json` prints."""
        return {
            "format": FORMAT,
            "gpucrowd": __version__,
            "passed": self.passed,
            "failed": self.failed,
            "backend": self.backend,
            "seeds": self.seeds,
            "dt": self.dt,
            "model": self.model,
            "cases": {
                case.name: {
                    "title": case.title,
                    "passed": case.passed,
                    "rows": [row.summary() for row in case.findings.rows],
                    "notes": list(case.findings.notes),
                    "cpu_seconds": round(case.cpu_seconds, 2),
                }
                for case in self.cases
            },
        }

    def table(self) -> str:
        lines = [("Case", "Figure", "Simulated", "Expected", "")]
        for case in self.cases:
            for number, row in enumerate(case.findings.rows):
                what = row.what + (f" [{row.unit}]" if row.unit else "")
                verdict = row.verdict + ", fitted" * row.fitted
                lines.append(("" if number else case.name, what, row.shown, row.expected, verdict))
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        table = ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]
        notes = [f"{case.name}: {note}" for case in self.cases for note in case.findings.notes]
        return "\n".join([*table, "", *notes, self.verdict])
