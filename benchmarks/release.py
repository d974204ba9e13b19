"""This checkout against an earlier commit, on the CPU, in one run.

    python -m benchmarks.release

Run it from a git checkout, on an idle machine. Both run in fresh processes of this Python, on the
earlier commit's scenes, and each has its own cache of kernels. They take turns, and each ratio is
taken within a round. Measures that are not asked for keep their figures in the JSON.
"""

import argparse
import functools
import json
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.turns import in_turns
from gpucrowd.cli.console import PEOPLE_INSIDE
from gpucrowd.ensembles.bench.hall import hall
from gpucrowd.ensembles.bench.machine import describe_machine, hardware
from gpucrowd.ensembles.bench.timing import spread, timed

Row = dict[str, Any]
CHECKOUT = Path(__file__).resolve().parents[1]
RELEASE = "cdaeea3"

# This script uses only the public API, which both commits have.
_SET_UP = """
import json, pathlib, pickle, time
from gpucrowd import Simulation, build_scene

small, hall = pickle.loads(pathlib.Path("halls.pickle").read_bytes())
Simulation(build_scene(small), backend="cpu").step()  # loads the libraries and the kernels
began = time.perf_counter()
scene = build_scene(hall)
built = time.perf_counter()
placed = Simulation(scene, backend="cpu").placed
seconds = time.perf_counter() - built
print(json.dumps({"seconds": seconds, "build_scene_seconds": built - began, "placed": placed}))
"""


class Version:
    """A tree of sources, with a folder for its cache and its run files."""

    def __init__(self, tree: Path, folder: Path) -> None:
        self.tree, self.folder, self.cache = tree, folder, folder / "cache"
        self.facts: Row = {}  # about the last thing timed, to show that both did the same work
        folder.mkdir()
        self.python("-m", "compileall", "-q", tree / "gpucrowd")  # as pip does
        found = self.python("-c", "import gpucrowd; print(gpucrowd.__file__)").strip()
        if not Path(found).is_relative_to(tree):
            raise SystemExit(f"Python imports {found}, and not the gpucrowd in {tree}")

    def python(self, *words: str | Path) -> str:
        env = os.environ | {"PYTHONPATH": str(self.tree), "NUMBA_CACHE_DIR": str(self.cache)}
        command = [sys.executable, *words]
        done = subprocess.run(command, cwd=self.folder, env=env, capture_output=True, text=True)
        if done.returncode not in (0, PEOPLE_INSIDE):
            raise SystemExit(f"{self.tree} failed:\n{done.stderr}")
        return done.stdout

    def run(self, scene: Path, *options: str) -> float:
        """The seconds of `gpucrowd run`, from the start of Python to its end."""
        command = ("-m", "gpucrowd", "run", scene, "-o", "run.h5", "--backend", "cpu", "--json")
        said, seconds = timed(self.python, *command, *options)
        for file in self.folder.glob("run.h5*"):  # or flushing them would slow the next run
            file.unlink()
        self.facts = {key: json.loads(said)[key] for key in ("placed", "status", "evacuation_time")}
        return seconds

    def first_run(self, scene: Path) -> float:
        shutil.rmtree(self.cache, ignore_errors=True)
        return self.run(scene)

    def set_up(self, people: int) -> float:
        (self.folder / "halls.pickle").write_bytes(pickle.dumps([hall(200, 1), hall(people, 1)]))
        self.facts = json.loads(self.python("-c", _SET_UP))
        return self.facts.pop("seconds")

    def warm(self, work: Callable[[], float]) -> float:
        """The seconds of `work`. If it compiled anything, it is done again."""
        before = set(self.cache.rglob("*"))
        seconds = work()
        return seconds if set(self.cache.rglob("*")) == before else work()


def first_run(version: Version, scenes: Path, _: argparse.Namespace) -> Callable[[], float]:
    """Returns a function that times `gpucrowd run` on the room, with an empty cache."""
    return functools.partial(version.first_run, scenes / "room.toml")


def stadium(version: Version, scenes: Path, options: argparse.Namespace) -> Callable[[], float]:
    """Returns a function that times `gpucrowd run` on the stadium, with a warm cache."""
    run = functools.partial(version.run, scenes / "stadium.toml")
    run("--max-time=3")
    cut = [] if options.max_time is None else [f"--max-time={options.max_time}"]
    return functools.partial(version.warm, functools.partial(run, *cut))


def setup(version: Version, _: Path, options: argparse.Namespace) -> Callable[[], float]:
    """Returns a function that times `Simulation(scene)` for `bench`'s hall, with a warm cache."""
    version.set_up(2000)
    return functools.partial(version.warm, functools.partial(version.set_up, options.people))


def compare(versions: dict[str, Version], works: list[Callable[[], float]], rounds: int) -> Row:
    earlier, now = seconds = in_turns(works, rounds, warm_up=False)
    return {
        name: {"seconds": spread(own), **version.facts}
        for (name, version), own in zip(versions.items(), seconds, strict=True)
    } | {"time_ratio": spread(now / earlier), "speed_ratio": spread(earlier / now)}


def git(*words: str | Path) -> str:
    done = subprocess.run(["git", *words], cwd=CHECKOUT, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"git {words[0]} failed: {done.stderr.strip()}")
    return done.stdout.strip()


def main() -> None:
    # The first run comes first, as it leaves the caches warm for the others.
    measures = {each.__name__: each for each in (first_run, stadium, setup)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("commit", nargs="?", default=RELEASE)
    add("-o", "--output", type=Path, default=CHECKOUT / "benchmarks/results/release.json")
    add("--only", choices=measures, action="append")
    add("--repeats", type=int, default=3)
    add("--first-runs", type=int, help="the repeats of first_run, if they are to differ")
    add("--people", type=int, default=1_000_000, help="for setup")
    add("--max-time", type=float, help="cuts the stadium short, for a quick look")
    options = parser.parse_args()
    rounds = dict.fromkeys(measures, options.repeats)
    if options.first_runs is not None:
        rounds["first_run"] = options.first_runs
    if min(rounds.values()) < 1:
        parser.error("--repeats and --first-runs must be at least 1")

    commits = {
        "earlier": git("rev-parse", "--short", "--verify", f"{options.commit}^{{commit}}"),
        "now": git("describe", "--always", "--dirty", "--exclude=*"),
    }
    results = json.loads(options.output.read_text()) if options.output.exists() else {"version": 1}
    machine = describe_machine()
    print(
        f"{commits['now']} against {commits['earlier']} on {hardware(machine, 'cpu')}", flush=True
    )
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        git("archive", "-o", folder / "tree.zip", commits["earlier"])
        shutil.unpack_archive(folder / "tree.zip", folder / "tree")
        trees = {"earlier": folder / "tree", "now": CHECKOUT}
        versions = {key: Version(tree, folder / key) for key, tree in trees.items()}
        for key in (key for key in measures if key in (options.only or measures)):
            works = [measures[key](v, folder / "tree/scenes", options) for v in versions.values()]
            row = compare(versions, works, rounds[key])
            results[key] = {"commits": commits, "machine": machine, **row}
            options.output.write_text(json.dumps(results, indent=2) + "\n")
            figures = (row["earlier"]["seconds"], row["now"]["seconds"], row["time_ratio"])
            shown = ("{median:.3g} ({low:.3g} to {high:.3g})".format(**each) for each in figures)
            print("{}: {} s before, {} s now, {} times as long".format(key, *shown), flush=True)


if __name__ == "__main__":
    main()
