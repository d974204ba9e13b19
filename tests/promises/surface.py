"""Lists the public surface, and stores this version's: python -m tests.promises.surface

Each line is one thing that a user's program or scene may rely on. A released list stays as it is.
"""

import inspect
from pathlib import Path

import typer

import gpucrowd
from gpucrowd.cli import app
from gpucrowd.scene.spec import SceneSpec
from gpucrowd.server import routes

FOLDER = Path(__file__).parent
INTERNAL = {"Simulation(site)"}


def arguments(name, function):
    """A line for each way of passing each argument, and one for what must be passed."""
    listed = [
        each for each in inspect.signature(function).parameters.values() if each.name != "self"
    ]
    for place, each in enumerate(listed):
        yield f"{name}({each.name})"
        if each.kind == each.POSITIONAL_OR_KEYWORD:
            yield f"{name}({each.name}) at position {place}"
        if isinstance(each.default, str | int | float):
            yield f"{name}({each.name}) defaults to {each.default!r}"
    plain = [each for each in listed if each.kind != each.VAR_KEYWORD]
    yield f"{name} needs {[each.name for each in plain if each.default is each.empty]}"


def python_api():
    for name in gpucrowd.__all__:
        yield name
        if inspect.isfunction(member := getattr(gpucrowd, name)) or name == "Simulation":
            yield from arguments(name, member)
    for name in ("Scene.replace", "Simulation.step", "Simulation.run", "Run.state"):
        owner, method = name.split(".")
        yield from arguments(name, getattr(getattr(gpucrowd, owner), method))


def commands():
    for name, command in typer.main.get_command(app).commands.items():
        yield f"gpucrowd {name}"
        for option in (option for each in command.params for option in each.opts):
            if option.startswith("-"):
                yield f"gpucrowd {name} {option}"


def server_routes():
    for route in routes.application(routes.Services(None, None, None, None), 1).routes:
        if route.path.startswith("/api/"):
            yield from (f"{method} {route.path}" for method in route.methods - {"HEAD"})


def scene_keys(model=SceneSpec, path="scene"):
    for name, field in model.model_fields.items():
        key = f"{path}.{field.alias or name}"
        yield key
        for table in tables_in(field.annotation):
            yield from scene_keys(table, key)


def tables_in(annotation):
    if hasattr(annotation, "model_fields"):
        return [annotation]
    return [table for each in getattr(annotation, "__args__", ()) for table in tables_in(each)]


def surface():
    return {*python_api(), *commands(), *server_routes(), *scene_keys()} - INTERNAL


if __name__ == "__main__":
    path = FOLDER / f"surface-{gpucrowd.__version__}.txt"
    path.write_text("".join(f"{line}\n" for line in sorted(surface())))
