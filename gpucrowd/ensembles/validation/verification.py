"""The outcome of `verify`."""

import collections
from dataclasses import dataclass
from typing import Any, NamedTuple

from gpucrowd.ensembles.validation.findings import Findings, Plot, Row
from gpucrowd.version import __version__

FORMAT = 1  # the version of the JSON that `summary` gives


class Trial(NamedTuple):
    """One case with one preset."""

    preset: str
    findings: Findings
    cpu_seconds: float

    @property
    def verdict(self) -> str:
        """The worst of the rows' verdicts."""
        found = {row.verdict for row in self.findings.rows}
        return next((w for w in ("FAIL", "outside", "within", "pass") if w in found), "reported")

    def summary(self) -> dict[str, Any]:
        rows = [row.summary() for row in self.findings.rows]
        return {"verdict": self.verdict, "rows": rows, "notes": list(self.findings.notes)}


class CaseReport(NamedTuple):
    name: str
    title: str
    setup: str
    trials: tuple[Trial, ...]

    @property
    def verdict(self) -> str:
        found = {trial.verdict for trial in self.trials}
        return next((word for word in ("FAIL", "pass") if word in found), "reported")

    @property
    def figures(self) -> list[tuple[Row, list[Row | None]]]:
        """For each figure, its row from the first preset that has it, and its row for each preset.

        A preset has None where it lacks the figure, as when its scene could not be set up.
        """
        rows = [{row.what: row for row in trial.findings.rows} for trial in self.trials]
        first = {what: row for each in reversed(rows) for what, row in each.items()}
        return [(row, [each.get(what) for each in rows]) for what, row in first.items()]

    @property
    def plots(self) -> dict[str, Plot]:
        """The case's plot for each preset that has one."""
        return {trial.preset: trial.findings.plot for trial in self.trials if trial.findings.plot}

    @property
    def notes(self) -> list[str]:
        """The trials' notes. Each names its preset, unless it holds for all."""
        return list(
            dict.fromkeys(
                note
                if all(note in other.findings.notes for other in self.trials)
                else f"With {trial.preset}: {note}"
                for trial in self.trials
                for note in trial.findings.notes
            )
        )

    def summary(self) -> dict[str, Any]:
        """Returns the case's JSON. Its top-level rows are those of the first preset held to it."""
        held = [trial for trial in self.trials if all(row.held for row in trial.findings.rows)]
        return (held or self.trials)[0].summary() | {
            "title": self.title,
            "passed": self.verdict != "FAIL",
            "verdict": self.verdict,
            "presets": {trial.preset: trial.summary() for trial in self.trials},
            "cpu_seconds": round(sum(trial.cpu_seconds for trial in self.trials), 2),
        }


@dataclass(frozen=True, repr=False)
class Verification:
    cases: tuple[CaseReport, ...]
    backend: str
    seeds: int
    dt: float
    models: dict[str, dict[str, Any]]  # every parameter, by preset; the caller's preset is first
    changes: dict[str, Any]  # those that the caller set
    left_out: tuple[str, ...]  # the cases that were not run

    def __repr__(self) -> str:
        return f"<Verification: {self.verdict}>"

    @property
    def model(self) -> dict[str, Any]:
        return next(iter(self.models.values()))

    @property
    def failed(self) -> list[str]:
        return [case.name for case in self.cases if case.verdict == "FAIL"]

    @property
    def passed(self) -> bool:
        return not self.failed

    @property
    def verdict(self) -> str:
        count = collections.Counter(case.verdict for case in self.cases)
        words = f"{count['pass']} of {count['pass'] + count['FAIL']} cases passed"
        if count["reported"]:
            words += f", and {count['reported']} more only reported"
        return words + (f"; failed: {', '.join(self.failed)}" if self.failed else "")

    @property
    def by_preset(self) -> list[str]:
        """A sentence for each preset."""
        sentences = []
        for preset in self.models:
            names = collections.defaultdict(list)
            for case in self.cases:
                for trial in case.trials:
                    names[trial.verdict if trial.preset == preset else ""].append(case.name)
            words = f"{preset} passes {len(names['pass'])} of {len(names['pass'] + names['FAIL'])}"
            words += " cases that it is held to."
            if not names["pass"] + names["FAIL"]:
                words = f"{preset} is held to none of these cases."
            if names["FAIL"]:
                words += f" It fails {', '.join(names['FAIL'])}."
            if names["outside"]:
                words += f" It misses {', '.join(names['outside'])}, which it is not held to."
            own = [key for key, value in self.changes.items() if self.models[preset][key] != value]
            if own := [key for key in own if key != "preset"]:
                words += f" It kept its own {', '.join(own)}."
            sentences.append(words)
        return sentences

    def summary(self) -> dict[str, Any]:
        """The object that `gpucrowd verify --json` prints."""
        return {
            "format": FORMAT,
            "gpucrowd": __version__,
            "passed": self.passed,
            "failed": self.failed,
            "left_out": list(self.left_out),
            "backend": self.backend,
            "seeds": self.seeds,
            "dt": self.dt,
            "model": self.model,
            "models": self.models,
            "cases": {case.name: case.summary() for case in self.cases},
        }

    def table(self) -> str:
        lines = [("Case", "Preset", "Figure", "Simulated", "Expected", "")]
        for case in self.cases:
            for trial in case.trials:
                for number, row in enumerate(trial.findings.rows):
                    head = ("", "") if number else (case.name, trial.preset)
                    what = row.what + (f" [{row.unit}]" if row.unit else "")
                    lines.append((*head, what, row.shown, row.expected, row.result))
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        table = ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]
        notes = [f"{case.name}: {note}" for case in self.cases for note in case.notes]
        if "office_drill" in self.left_out and len(self.left_out) == 1:
            notes.append("office_drill: not run, as it needs --data.")
        return "\n".join([*table, "", *notes, *self.by_preset, self.verdict])
