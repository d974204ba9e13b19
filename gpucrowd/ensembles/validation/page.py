"""The page of `gpucrowd verify`, which has the look and the templates of a run's report."""

from gpucrowd.ensembles.validation import charts
from gpucrowd.ensembles.validation.findings import Row
from gpucrowd.ensembles.validation.verification import CaseReport, Verification
from gpucrowd.results.analysis import tables
from gpucrowd.results.analysis.page import render
from gpucrowd.results.analysis.tables import Cell, Heading, Table, table

_STYLES = {"pass": "pass", "FAIL": "fail", "outside": "undecided"}  # a verdict's class in style.css


def verification_page(verification: Verification) -> bytes:
    return render(
        "verify.html",
        verification=verification,
        overview=_overview(verification),
        sections=[(case, _figures(case), charts.pictures(case)) for case in verification.cases],
        parameters=_parameters(verification),
    )


def _overview(verification: Verification) -> Table:
    """Returns a table with each case's verdict for each preset."""
    rows: list[tables.Row] = []
    for case in verification.cases:
        row: tables.Row = {"Case": Cell(case.title, link=case.name)}
        row |= dict.fromkeys(verification.models)  # a case need not run with every preset
        for trial in case.trials:
            row[trial.preset] = Cell(trial.verdict, style=_STYLES.get(trial.verdict, ""))
        rows.append(row)
    return table(rows)


def _figures(case: CaseReport) -> Table:
    """Returns a table of the case's figures, with a value and a result for each preset."""
    rows: list[tables.Row] = []
    for first, by_preset in case.figures:
        row: tables.Row = {
            "Figure": first.what,
            "Unit": first.unit or None,
            "Expected": Cell(first.expected) if first.expected else None,
        }
        for number, (trial, own) in enumerate(zip(case.trials, by_preset, strict=True)):
            row[trial.preset] = _value(own, first.expected) if own else None
            row[Heading(f"Result, {trial.preset}", number)] = _result(own) if own else None
        rows.append(row)
    return table(rows)


def _value(row: Row, expected: str) -> Cell:
    """Returns the simulated value, with this preset's bounds if they differ from `expected`."""
    return Cell(row.shown, "" if row.expected == expected else f"expected: {row.expected}")


def _result(row: Row) -> Cell:
    verdict, _, runs_within = row.result.partition("; ")
    return Cell(verdict, runs_within, _STYLES.get(row.verdict, ""))


def _parameters(verification: Verification) -> Table:
    rows: list[tables.Row] = []
    for key in verification.model:
        row: tables.Row = {"Parameter": key}
        for preset, model in verification.models.items():
            row[preset] = Cell(str(model[key]))
        rows.append(row)
    return table(rows)
