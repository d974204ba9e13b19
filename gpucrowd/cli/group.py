"""`gpucrowd group`."""

from pathlib import Path
from typing import Annotated

import typer

from gpucrowd.cli import console


def group(
    scene_file: console.SceneArgument,
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="GROUPS.csv", help="Gets id, group and medoid."),
    ],
    backend: console.BackendOption = console.Backend.auto,
    seed: console.SeedOption = None,
) -> None:
    """Find a scene's companion groups, without simulating."""
    import numpy as np

    import gpucrowd
    from gpucrowd.people import note_empty_files
    from gpucrowd.pockets import pockets_of
    from gpucrowd.results.recording.files import check_output

    scene = gpucrowd.load_scene(scene_file)
    check_output(output, [scene_file, *scene.files.values()])
    console.notify([*scene.notices, *note_empty_files(scene), *pockets_of(scene).notices])
    sizes = np.bincount(gpucrowd.group(scene, output, backend=backend.value, seed=seed).group)
    console.show(
        f"{sizes.sum():,} people: {sizes[sizes > 1].sum():,} in {(sizes > 1).sum():,} groups "
        f"of two or more, {(sizes == 1).sum():,} alone"
    )
