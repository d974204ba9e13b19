"""Goes through a scene as far as it can be set up, and gathers the findings."""

from pathlib import Path

import numpy as np

from gpucrowd.checking.dimensions import narrow_places
from gpucrowd.checking.doubts import doubted, refusal
from gpucrowd.checking.findings import Check, Finding, located
from gpucrowd.checking.pockets import sealed_parts
from gpucrowd.checking.reach import stranded
from gpucrowd.errors import InputError
from gpucrowd.forecast.unused import find_unused
from gpucrowd.navigation import Navigation
from gpucrowd.people import Population, populate
from gpucrowd.pockets import pockets_of
from gpucrowd.results.recording.files import PathLike, check_output
from gpucrowd.scene import Scene
from gpucrowd.scene.exits import StrayExit
from gpucrowd.scene.marks import Mark
from gpucrowd.scene.messages import Doubt, plain
from gpucrowd.scene.scene import read_scene

PICTURE_SUFFIXES = (".png", ".svg", ".pdf")


def check(scene: Scene | PathLike, output: PathLike | None = None) -> Check:
    """The faults of a scene or of a scene file, also drawn to `output` if that is given.

    A fault is returned and not raised, even one for which `load_scene` would refuse the file.
    """
    if output is not None:
        if Path(output).suffix.lower() not in PICTURE_SUFFIXES:
            raise InputError(f"{output}: the picture's name must end in .png, .svg or .pdf")
        check_output(output)
    strays: list[StrayExit] = []
    if not isinstance(scene, Scene):
        path, doubts = Path(scene), list[Doubt]()
        try:
            scene = read_scene(path, strays, doubts)
        except InputError as error:
            findings = refusal(str(error), strays, doubts)
            return Check(plain(path.stem), None, None, tuple(findings), ())

    people, findings, notices = _survey(scene, strays)
    found = {doubt.message for doubt in scene.doubts}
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


def _survey(
    scene: Scene, strays: list[StrayExit]
) -> tuple[Population | None, list[Finding], list[str]]:
    """The people if they can be placed, the findings and the notices."""
    plan, people, findings, notices = scene.plan, None, [], list(scene.notices)
    for stray in strays:
        if stray.shape.is_empty:
            findings.append(Finding("error", "exit", stray.message))
            continue
        mark = Mark(stray.floor, stray.shape, stray.shape.centroid.coords[0])
        findings.append(located(plan, mark, "error", "exit", stray.message))
    findings += doubted(plan, scene.doubts)
    try:
        pockets = pockets_of(scene)
        notices += pockets.notices
        people = populate(pockets.scene, scene.simulation.seed)
        if not len(people):
            cause = "it has no people; add [[crowds]] with a count"
            findings.append(Finding("warning", "empty", f"{scene.label}: {cause}"))
        elif len(strays) < len(plan.exits):
            navigation = Navigation(scene)
            findings += stranded(scene, navigation, people)
            findings += sealed_parts(pockets, people)
            for each in () if any(scene.journeys) else find_unused(navigation, people):
                message = f"{scene.label}: {each.message}"
                findings.append(located(plan, each.mark, "warning", "unused", message, each.people))
    except InputError as error:
        findings.append(Finding("error", "refused", str(error)))
    radii = np.empty(0) if people is None else people.radius
    return people, findings + list(narrow_places(scene, radii)), notices
