"""Writes this version's stored files: python -m tests.formats.write

For a new version, first copy the last version's folders, with the new number in their names. The
files of a released version are never rewritten.
"""

import json
from pathlib import Path

import gpucrowd

for folder in Path(__file__).parent.glob(f"{gpucrowd.__version__}*"):
    scene = gpucrowd.load_scene(folder / "scene.toml")

    for name, max_time in {"finished": None, "stopped": 4.3}.items():
        run = folder / f"{name}.h5"
        gpucrowd.Simulation(scene, backend="cpu").run(run, max_time=max_time)
        (folder / f"{name}.json").write_text(json.dumps(gpucrowd.report(run), indent=1) + "\n")
        gpucrowd.export(run, folder / f"{name}-frames.csv")
        gpucrowd.export(run, folder / f"{name}-people.csv", "people")

    (folder / "study" / "study.sqlite").unlink(missing_ok=True)
    gpucrowd.study(scene, folder / "study", runs=3, backend="cpu", workers=1)
    (folder / "study" / "report.html").unlink()
