"""Sets a scene up as far as it can be, runs each check on it, and gathers the findings."""

from pathlib import Path

import numpy as np

from gpucrowd.checking.dimensions import narrow_places
from gpucrowd.checking.findings import Check, Finding, located
from gpucrowd.checking.loading import refusal_findings, warning_findings
from gpucrowd.checking.pockets import sealed_parts
from gpucrowd.checking.reach import stranded_people
from gpucrowd.errors import InputError
from gpucrowd.forecast.unused import find_unused
from gpucrowd.navigation import Navigation
from gpucrowd.people import Population, note_empty_files, populate
from gpucrowd.pockets import pockets_of
from gpucrowd.results.recording.files import PathLike, check_output
from gpucrowd.scene import Scene
from gpucrowd.scene.builders.exits import MisplacedExit
from gpucrowd.scene.marks import Mark
from gpucrowd.scene.messages import PlanWarning, plain
from gpucrowd.scene.scene import read_scene

PICTURE_SUFFIXES = (".png", ".svg", ".pdf")


def check(scene: Scene | PathLike, output: PathLike | None = None) -> Check:
    """Finds the faults of a scene or of a scene file, and draws them to `output` if it is given.

    A fault is returned and not raised, even one for which `load_scene` would refuse the file.
    """
    if output is not None:
        if Path(output).suffix.lower() not in PICTURE_SUFFIXES:
            raise InputError(f"{output}: the picture's name must end in .png, .svg or .pdf")
        check_output(output)
    misplaced: list[MisplacedExit] = []
    if not isinstance(scene, Scene):
        path, warnings = Path(scene), list[PlanWarning]()
        try:
            scene = read_scene(path, misplaced, warnings)
        except InputError as error:
            findings = refusal_findings(str(error), misplaced, warnings)
            return Check(plain(path.stem), None, None, tuple(findings), ())

    people, findings, notices = _check_loaded(scene, misplaced)
    found = {warning.message for warning in scene.warnings}
    result = Check(
        scene=scene.name,
        people=None if people is None else len(people),
        area=round(sum(floor.area.area for floor in scene.plan.floors), 2),
        findings=tuple(sorted(findings, key=lambda each: each.severity != "error")),
        notices=tuple(each for each in notices if each not in found),
    )
    if output is not None:
        from gpucrowd.checking.picture import draw_check  # matplotlib is slow to import

        draw_check(scene, people, result, output)
    return result


def _check_loaded(
    scene: Scene, misplaced: list[MisplacedExit]
) -> tuple[Population | None, list[Finding], list[str]]:
    """Returns the people (None if they cannot be placed), the findings and the notices."""
    plan, people, findings, notices = scene.plan, None, [], list(scene.notices)
    for exit in misplaced:
        if exit.shape.is_empty:
            findings.append(Finding("error", "exit", exit.message))
            continue
        mark = Mark(exit.floor, exit.shape, exit.shape.centroid.coords[0])
        findings.append(located(plan, mark, "error", "exit", exit.message))
    findings += warning_findings(plan, scene.warnings)
    try:
        pockets = pockets_of(scene)
        notices += [*note_empty_files(scene), *pockets.notices]
        people = populate(pockets.scene, scene.simulation.seed)
        if not len(people):
            cause = "it has no people; add [[crowds]] with a count"
            findings.append(Finding("warning", "empty", f"{scene.label}: {cause}"))
        elif len(misplaced) < len(plan.exits):
            navigation = Navigation(scene)
            findings += stranded_people(scene, navigation, people)
            findings += sealed_parts(pockets, people)
            for each in () if any(scene.journeys) else find_unused(navigation, people):
                message = f"{scene.label}: {each.message}"
                findings.append(located(plan, each.mark, "warning", "unused", message, each.people))
    except InputError as error:
        findings.append(Finding("error", "refused", str(error)))
    radii = np.empty(0) if people is None else people.radius
    return people, findings + list(narrow_places(scene, radii)), notices
