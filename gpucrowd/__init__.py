"""Evacuation simulation for large crowds with companion groups, on CUDA or on the CPU."""

import importlib
from typing import TYPE_CHECKING, Any

from gpucrowd.errors import GpucrowdError, InputError
from gpucrowd.version import __version__

if TYPE_CHECKING:
    from gpucrowd.checking import check
    from gpucrowd.ensembles.studies.study import Study, study
    from gpucrowd.ensembles.validation.suite import verify
    from gpucrowd.examples import copy_example, list_examples
    from gpucrowd.importing.importer import import_plan
    from gpucrowd.rendering.window import view
    from gpucrowd.replay.dispatch import render
    from gpucrowd.results.analysis.report import report
    from gpucrowd.results.recording.export import export
    from gpucrowd.results.recording.reader import Run, open_run
    from gpucrowd.results.recording.result import Result
    from gpucrowd.results.recording.state import State
    from gpucrowd.scene import Scene, build_scene, load_scene
    from gpucrowd.server.serving import serve
    from gpucrowd.simulation import Simulation, group, resume

__all__ = [
    "GpucrowdError",
    "InputError",
    "Result",
    "Run",
    "Scene",
    "Simulation",
    "State",
    "Study",
    "__version__",
    "build_scene",
    "check",
    "copy_example",
    "export",
    "group",
    "import_plan",
    "list_examples",
    "load_scene",
    "open_run",
    "render",
    "report",
    "resume",
    "serve",
    "study",
    "verify",
    "view",
]

# Each name is imported when it is first used, so that a command loads only what it needs.
_HOMES = {
    "Result": "results.recording.result",
    "Run": "results.recording.reader",
    "Scene": "scene",
    "Simulation": "simulation",
    "State": "results.recording.state",
    "Study": "ensembles.studies.study",
    "build_scene": "scene",
    "check": "checking",
    "copy_example": "examples",
    "export": "results.recording.export",
    "group": "simulation",
    "import_plan": "importing.importer",
    "list_examples": "examples",
    "load_scene": "scene",
    "open_run": "results.recording.reader",
    "report": "results.analysis.report",
    "render": "replay.dispatch",
    "resume": "simulation",
    "serve": "server.serving",
    "view": "rendering.window",
    "study": "ensembles.studies.study",
    "verify": "ensembles.validation.suite",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gpucrowd' has no attribute {name!r}")
    return getattr(importlib.import_module(f"gpucrowd.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
