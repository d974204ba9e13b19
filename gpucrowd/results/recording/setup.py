"""What a run was made from: the part of a run file that is written once, at the start."""

import dataclasses
import json
import platform
import sys
from dataclasses import dataclass
from typing import Any

import h5py
import numpy as np
import shapely

from gpucrowd.grouping.groups import Groups
from gpucrowd.people.population import Population, Relations
from gpucrowd.scene.avoid import AvoidIndex
from gpucrowd.scene.plan import (
    Door,
    Exit,
    Floor,
    Landing,
    Lift,
    Line,
    Place,
    Plan,
    Refuge,
    Seam,
    Zone,
)
from gpucrowd.scene.scene import Scene, restore_scene
from gpucrowd.scene.spec.distributions import Distribution
from gpucrowd.version import __version__

_PLAN_PARTS = {
    "floors": Floor,
    "seams": Seam,
    "exits": Exit,
    "doors": Door,
    "lines": Line,
    "zones": Zone,
}
_PARTS_SINCE_3 = {"places": Place, "refuges": Refuge, "lifts": Lift, "landings": Landing}
_TABLES = ("model", "grouping", "simulation", "limits")
_PLAIN = ("name", "label", "document", "parameters", "seed", "backend", "notices", "versions")


@dataclass(frozen=True, repr=False, eq=False)
class Setup:
    name: str
    label: str  # the scene, as messages name it
    document: dict[str, Any]  # with `files`, what `build_scene` takes
    files: dict[str, bytes]
    parameters: dict[str, dict[str, Any]]  # model, grouping, simulation, limits: every value used
    plan: Plan
    people: Population
    groups: Groups
    seed: int
    backend: str
    notices: tuple[str, ...]
    versions: dict[str, str]

    @property
    def fps(self) -> float:
        return float(self.parameters["simulation"]["fps"])

    @property
    def alarm_at(self) -> float | None:
        return self.parameters["simulation"].get("alarm_at")


def parameters_of(scene: Scene) -> dict[str, dict[str, Any]]:
    return {name: getattr(scene, name).model_dump(mode="json") for name in _TABLES}


def as_recorded(scene: Scene, setup: Setup) -> Scene:
    """The scene with the plan and the values that the run began with, whatever today's defaults.

    A parameter that is newer than the run keeps its default.
    """
    tables = {
        name: getattr(scene, name).model_copy(update=setup.parameters[name]) for name in _TABLES
    }
    if scene.plan != setup.plan:  # the areas of its sources are cut to the plan
        scene = restore_scene(scene.document, scene.files, scene.label, setup.plan)
    return dataclasses.replace(scene, plan=setup.plan, **tables)


def current_versions() -> dict[str, str]:
    """The versions of gpucrowd, Python and the loaded libraries that affect the results."""
    used = [name for name in ("numpy", "numba", "cupy", "shapely") if name in sys.modules]
    libraries: dict[str, str] = {name: sys.modules[name].__version__ for name in used}
    return {"gpucrowd": __version__, "python": platform.python_version(), **libraries}


def write_setup(file: h5py.File, setup: Setup) -> None:
    file["setup"] = np.bytes_(json.dumps({key: getattr(setup, key) for key in _PLAIN}))
    file["plan"] = np.bytes_(json.dumps(_plan_to_json(setup.plan)))
    file["files/names"] = np.bytes_(json.dumps(list(setup.files)))
    for number, content in enumerate(setup.files.values()):
        file[f"files/{number}"] = np.frombuffer(content, np.uint8)
    records = {"people": setup.people, "relations": setup.people.relations, "groups": setup.groups}
    for name, record in records.items():
        for key, column in vars(record).items():
            if isinstance(column, np.ndarray) and column.dtype.kind == "T":
                file[f"{name}/{key}"] = np.bytes_(json.dumps(column.tolist()))
            elif isinstance(column, np.ndarray):
                file[f"{name}/{key}"] = column


def read_setup(file: h5py.File) -> Setup:
    plain = json.loads(file["setup"][()])
    names = json.loads(file["files/names"][()])
    plan = _plan_from_json(json.loads(file["plan"][()]))
    return Setup(
        **plain | {"notices": tuple(plain["notices"])},
        files={name: file[f"files/{number}"][()].tobytes() for number, name in enumerate(names)},
        plan=plan,
        people=_read_people(file, plan),
        groups=Groups(**_columns(file["groups"])),
    )


def _read_people(file: h5py.File, plan: Plan) -> Population:
    columns = _columns(file["people"])
    if not columns.keys() & {"shortest", "avoid", "avoided"}:
        # Release 0.1.0 wrote none of these: its people took the shortest way, and avoided nothing.
        count = len(columns["id"])
        columns["shortest"] = np.ones(count, bool)
        columns["avoid"] = np.zeros(count, np.int32)
        columns["avoided"] = np.zeros((1, AvoidIndex(plan).count), bool)
    count = len(columns["id"])  # files before version 3 know no wheelchairs and no alarm
    columns.setdefault("wheelchair", np.zeros(count, bool))
    columns.setdefault("response", np.full(count, np.inf, np.float32))
    return Population(**columns, relations=Relations(**_columns(file["relations"])))


def _columns(group: h5py.Group) -> dict[str, Any]:
    return {key: _column(group[key]) for key in group}  # items() gives None for a damaged dataset


def _column(dataset: h5py.Dataset) -> np.ndarray:
    """Text is stored as a JSON list, and before version 5 as strings of variable length."""
    if dataset.dtype.kind == "S":
        return np.array(json.loads(dataset[()]), "T")
    return dataset.asstr()[()].astype("T") if dataset.dtype.kind == "O" else dataset[()]


def _plan_to_json(plan: Plan) -> dict[str, Any]:
    def encode(value: Any) -> Any:
        if isinstance(value, shapely.Geometry):
            return {"wkb": value.wkb_hex}
        if isinstance(value, Distribution):
            return {"law": value.model_dump(mode="json", exclude_none=True)}
        if isinstance(value, tuple):
            return [encode(item) for item in value]
        if dataclasses.is_dataclass(value):
            return {key: encode(item) for key, item in vars(value).items()}
        if isinstance(value, np.generic):
            return encode(value.item())
        return {"number": "inf"} if value == np.inf else value  # JSON has no infinity

    return encode(plan)


def _plan_from_json(stored: dict[str, Any]) -> Plan:
    def decode(value: Any) -> Any:
        if isinstance(value, dict) and "law" in value:
            return Distribution.model_validate(value["law"])
        if isinstance(value, dict):
            return shapely.from_wkb(value["wkb"]) if "wkb" in value else float(value["number"])
        return tuple(value) if isinstance(value, list) else value

    stored = dict.fromkeys(_PARTS_SINCE_3, ()) | stored
    parts = {
        name: tuple(kind(**{key: decode(item[key]) for key in item}) for item in stored[name])
        for name, kind in (_PLAN_PARTS | _PARTS_SINCE_3).items()
    }
    return Plan(origin=decode(stored["origin"]), **parts)
