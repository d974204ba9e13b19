"""Frames a second for the stadium's 50,000 people, and memory against the length of a video.

    python -m benchmarks.render -o render.json

Run it from the checkout, on an idle machine. It first simulates the stadium, unless `--run` names
a run file. Each figure is of a whole MP4, reading and encoding included, made in a fresh process.
"""

import argparse
import json
import multiprocessing
import os
import platform
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import psutil

import gpucrowd
from gpucrowd.rendering.gl import find_graphics
from gpucrowd.resources import shipped

Row = dict[str, Any]
SIZE = (1280, 720)
FPS = 25
SIMULATED = 120.0  # s
FULL_HOUSE = 20.0  # s: until then nearly everyone is still in the picture
LOOKS: dict[str, Row] = {
    "overview": {},
    "overview, density": {"colour": "density"},
    "overview, trails": {"trails": 5},
    "top": {"camera": "top"},
    "orbit": {"camera": "orbit"},
    "zoom 4": {"zoom": 4, "centre": (0, 70)},
    "follow": {"camera": "follow"},
}


def time_video(run: Path, output: Path, frames: int, end: float, look: Row) -> Row:
    """The clock runs from the first frame until the file is closed. Memory includes ffmpeg's."""
    process, moments, memory = psutil.Process(), [], []

    def progress(done: int, total: int) -> None:
        moments.append(time.perf_counter())
        if done % 10 == 0 or done == total:
            memory.append(sum(each.memory_info().rss for each in (process, *process.children())))

    began, speed = time.perf_counter(), end * FPS / (frames - 1)
    gpucrowd.render(
        run, output, size=SIZE, fps=FPS, end=end, speed=speed, progress=progress, **look
    )
    return {
        "frames": len(moments),
        "frames_per_second": round((len(moments) - 1) / (time.perf_counter() - moments[0]), 1),
        "first_frame_seconds": round(moments[0] - began, 1),
        "peak_mb": round(max(memory) / 1e6),
    }


def measure(run: Path, output: Path, frames: int, lengths: list[int]) -> Row:
    with gpucrowd.open_run(run) as opened:
        end, people = float(opened.times[-1]), len(opened.people)
        window = min(FULL_HOUSE, end)
        inside = people - int(opened.evacuated[opened.times <= window][-1])
    results: Row = {
        "renderer": find_graphics().renderer,
        "cores": os.cpu_count(),
        "platform": platform.platform(),
        "people": people,
        "fewest_inside": inside,
    }
    print(results)
    cases = [("speed", name, frames, window) for name in LOOKS]
    cases += [("memory", "overview", length, end) for length in lengths]
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as pool:
        for table, name, count, until in cases:
            row = pool.submit(time_video, run, output, count, until, LOOKS[name]).result()
            results.setdefault(table, []).append({"look": name} | row)
            print(f"{table:<7}{name:<18}", *(f" {key} {row[key]:<5}" for key in row), flush=True)
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("-o", "--output", type=Path, help="where to write the JSON")
    parser.add_argument("--run", type=Path, help="a run of the stadium")
    parser.add_argument("--frames", type=int, default=100, help="for each speed")
    parser.add_argument("--lengths", type=int, nargs="*", default=[100, 400, 1600], help="frames")
    options = parser.parse_args()

    os.environ |= {"LIBGL_ALWAYS_SOFTWARE": "1"}
    with tempfile.TemporaryDirectory() as folder:
        run = options.run or Path(folder, "stadium.h5")
        if not options.run:
            scene = gpucrowd.load_scene(shipped("scenes") / "stadium.toml")
            gpucrowd.Simulation(scene).run(run, max_time=SIMULATED, fps=1)
        results = measure(run, Path(folder, "film.mp4"), options.frames, options.lengths)
    if options.output:
        options.output.write_text(json.dumps(results, indent=2) + "\n")


if __name__ == "__main__":
    main()
