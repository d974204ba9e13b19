"""`import_plan`: reads a plan, writes its scene, checks that, and draws each storey."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from gpucrowd.checking import check
from gpucrowd.checking.findings import Finding
from gpucrowd.errors import InputError
from gpucrowd.importing.draft import Draft, DraftDoubt, Guess
from gpucrowd.importing.fitting import with_doors_that_fit
from gpucrowd.importing.names import Names, file_stem, with_unique_names
from gpucrowd.importing.options import Options, Position, Region, check_density, checked_options
from gpucrowd.importing.outputs import check_new, outputs_beside
from gpucrowd.importing.picture import draw_storey
from gpucrowd.importing.writer import file_stems, scene_files
from gpucrowd.results.recording.files import PathLike
from gpucrowd.scene.messages import Where, listed, plain

KINDS = {".dxf": "drawing", ".ifc": "model", ".ifczip": "model", ".geojson": "map", ".json": "map"}
OTHER_FORMATS = {
    ".dwg": "export it from the CAD program as DXF",
    ".dgn": "export it from the CAD program as DXF",
    ".pdf": "ask for the DXF or IFC file that it was printed from",
    ".rvt": "export it from Revit as IFC",
    ".pln": "export it from ArchiCAD as IFC",
    ".wkt": 'a scene reads it as it is: walkable = "plan.wkt"',
}


@dataclass(frozen=True)
class Imported:
    """What `import_plan` wrote, guessed and found."""

    scene: Path | None  # None: the plan encloses no floor, and only its pictures are written
    pictures: tuple[Path, ...]
    files: tuple[Path, ...]  # all that were written
    storeys: int
    area: float | None
    people: int | None
    exits: int
    doors: int
    flights: int
    guesses: tuple[Guess, ...]
    findings: tuple[Finding, ...]  # errors first
    notices: tuple[str, ...]

    @property
    def ok(self) -> bool:
        """Whether there is no error, so that the scene runs as it is."""
        return all(finding.severity != "error" for finding in self.findings)

    def summary(self) -> dict[str, Any]:
        """What `import --json` prints."""
        return vars(self) | {
            "scene": self.scene and str(self.scene),
            "ok": self.ok,
            "pictures": [str(path) for path in self.pictures],
            "files": [str(path) for path in self.files],
            "guesses": [vars(guess) for guess in self.guesses],
            "findings": [finding.summary() for finding in self.findings],
            "notices": list(self.notices),
        }


def import_plan(
    plan: PathLike | Sequence[PathLike],
    output: PathLike,
    *,
    density: float = 0.1,
    units: str | None = None,
    walls: str | Sequence[str] = (),
    doors: str | Sequence[str] = (),
    windows: str | Sequence[str] = (),
    skip: str | Sequence[str] = (),
    floor: str | Sequence[str] = (),
    exits: str | Sequence[str] = (),
    gap: float | None = None,
    region: str | Region | None = None,
    furniture: bool = False,
    frame: float | None = None,
    ground: str | Sequence[str] = (),
    width: float | None = None,
    projection: str | None = None,
    open: Sequence[str | Position] = (),
    shut: Sequence[str | Position] = (),
) -> Imported:
    """Make the scene file `output` from a DXF drawing, an IFC model or the files of a GeoJSON map.

    Its plan files and pictures go into a new folder beside it. Nothing is overwritten. A file that
    cannot be read raises `InputError`; the faults of one that can are returned as findings.
    """
    paths = [Path(plan)] if isinstance(plan, str | os.PathLike) else [Path(each) for each in plan]
    kind, scene = _kind(paths), Path(output)
    options = checked_options(
        kind,
        units=units,
        walls=walls,
        doors=doors,
        windows=windows,
        skip=skip,
        floor=floor,
        exits=exits,
        gap=gap,
        region=region,
        furniture=furniture,
        frame=frame,
        ground=ground,
        width=width,
        projection=projection,
        open=open,
        shut=shut,
    )
    density = check_density(density)
    check_new(scene)
    where = Where(listed([plain(path.name) for path in paths]))
    draft = with_unique_names(_read(kind, paths, options, where))
    return _write(draft, scene, density, where)


def _kind(paths: Sequence[Path]) -> str:
    for path in paths:
        if path.suffix.lower() not in KINDS:
            advice = OTHER_FORMATS.get(path.suffix.lower(), "save it as one of them")
            raise InputError(f"{path}: import reads .dxf, .ifc and .geojson files; {advice}")
    kinds = [KINDS[path.suffix.lower()] for path in paths]
    if not kinds or (len(kinds) > 1 and set(kinds) != {"map"}):
        raise InputError("give one drawing or one model; only a map can be in several files")
    return kinds[0]


def _read(kind: str, paths: Sequence[Path], options: Options, where: Where) -> Draft:
    """Run the reader for this kind of plan. Only that one is imported, as each is slow to load."""
    if kind == "drawing":
        from gpucrowd.importing.drawings import read_drawing

        return read_drawing(paths[0], options, where)
    if kind == "model":
        from gpucrowd.importing.ifc import read_ifc

        return read_ifc(paths[0], options, where)
    from gpucrowd.importing.maps import read_map

    return read_map(paths, options, where)


def _write(draft: Draft, scene: Path, density: float, where: Where) -> Imported:
    name = Names().take(scene.stem, "scene")
    storeys = [level for level in draft.levels if not level.storey]
    has_floor = any(not level.floor.is_empty for level in draft.levels)
    notices = [*where.notices, *(f"{where.text}: {notice}" for notice in draft.notices)]
    area = people = None
    with outputs_beside(scene, file_stem(name) or "plans") as outputs:
        if has_floor:
            draft = with_doors_that_fit(draft)
            text, files = scene_files(draft, name, where.text, outputs.folder.name, density)
            for path, content in files.items():
                outputs.create(scene.parent / path, content)
            result = check(outputs.create(scene, text.encode()))
            findings, area, people = result.findings, result.area, result.people
            if area is None:  # the scene was refused before its own warnings were read
                findings += tuple(_finding(doubt, where) for doubt in draft.doubts)
        else:
            findings = tuple(replace(_finding(d, where), severity="error") for d in draft.doubts)
            findings = findings or (Finding("error", "refused", f"{where.text}: it has no floor"),)
        stems = file_stems(draft)
        pictures = [
            outputs.create(
                outputs.folder / f"{stems[storey.name]}.png",
                draw_storey(draft, storey, findings, where.text),
            )
            for storey in storeys
        ]
    return Imported(
        scene=scene if has_floor else None,
        pictures=tuple(pictures),
        files=tuple(outputs.files),
        storeys=len(storeys),
        area=area,
        people=people,
        exits=len(draft.exits),
        doors=len(draft.doors),
        flights=len(draft.flights),
        guesses=tuple(draft.guesses),
        findings=findings,
        notices=tuple(dict.fromkeys(notices)),
    )


def _finding(doubt: DraftDoubt, where: Where) -> Finding:
    x, y = round(doubt.point.x, 3), round(doubt.point.y, 3)
    message = f"{where.text}: at ({x:.2f}, {y:.2f}): {doubt.text}"
    return Finding("warning", doubt.kind, message, doubt.level, x, y)
