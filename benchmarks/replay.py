"""A replay's size, its seeks, and its frames a second beside those of the server's JPEG view.

    python -m benchmarks.replay stadium.h5 -o replay.json

Run it from the checkout, on an idle machine with Chromium. Both views draw the stadium at
1280 × 720 in software, over the run's first seconds, when nearly everyone is still in the picture.

A frame of the replay counts once it is finished: a pixel of its canvas is read after each. The
comparison favours the JPEG view. Its process is asked directly, with no HTTP, and no browser takes
a core to decode and show the pictures. It is timed with the faster of its two cheapest colourings.
The two views take turns, and the best round of each counts.

Following one person is a close-up, which the replay draws at half the size on a slow machine. Each
row gives the height in pixels of the replay's last frame.
"""

import argparse
import json
import os
import platform
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import psutil

import gpucrowd
from gpucrowd.rendering.gl import find_graphics
from gpucrowd.replay import write_replay
from gpucrowd.server.child import ChildProcess
from tests.browser import chromium, visit

Row = dict[str, Any]
SIZE = (1280, 720)
SEEKS = 20
MOVES: dict[str, Row] = {
    "playing": {"playing": True},
    "orbiting": {"orbiting": True},
    "playing and orbiting": {"playing": True, "orbiting": True},
    "following one person": {"playing": True, "follow": "25000"},
}
JPEG_COLOURS = ("speed", "exit")

_HELPERS = """() => {
  const gl = document.createElement("canvas").getContext("webgl2");
  window.finish = () => document.querySelector("canvas").getContext("2d").getImageData(0, 0, 1, 1);
  return gl.getParameter(gl.getExtension("WEBGL_debug_renderer_info").UNMASKED_RENDERER_WEBGL);
}"""
_SEEK = """async (time) => {
  const began = performance.now();
  await viewer.seek(time);
  finish();
  return (performance.now() - began) / 1000;
}"""
_PEOPLE = "async (time) => { await viewer.seek(time); return JSON.stringify(viewer.people()); }"
_FRAMES = """async ([{ playing = false, orbiting, follow = null }, seconds, colour]) => {
  const canvas = document.querySelector("canvas");
  viewer.setColour(colour);
  viewer.reset();
  viewer.follow(follow);
  await viewer.seek(0);
  await new Promise((resume) => setTimeout(resume, 1000));
  await viewer.seek(0);
  finish();
  viewer.speed = 2;
  const began = performance.now();
  let frames = 0;
  for (; performance.now() - began < 1000 * seconds; frames++) {
    if (orbiting) canvas.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowLeft" }));
    await viewer.play(playing);
    finish();
  }
  const rate = [(1000 * frames) / (performance.now() - began), canvas.height];
  await viewer.play(false);
  return rate;
}"""


def jpeg_rate(pictures: ChildProcess, run: Path, move: str, seconds: float, colour: str) -> float:
    playing, orbiting, follow = map(MOVES[move].get, ("playing", "orbiting", "follow"))

    def paint(options: Row) -> Row:
        look = {"size": SIZE, "colour": colour, "follow": follow}
        request = {"path": str(run), "options": look | options}
        reply = pictures.ask(request, 300)
        if not reply or "error" in reply:
            raise RuntimeError(f"the process has failed: {reply}")
        return reply

    shot, frames = paint({"time": 0}), 0
    began = time.perf_counter()
    while (elapsed := time.perf_counter() - began) < seconds:
        frames += 1
        turned = {"azimuth": (shot["azimuth"] + 7.2 * frames) % 360, "centre": shot["centre"]}
        paint({"time": 2 * elapsed if playing else 0} | (turned if orbiting else {}))
    return frames / elapsed


def measure(run: Path, output: Path, rounds: int, seconds: float) -> Row:
    load, began = round(psutil.getloadavg()[0], 1), time.perf_counter()
    written = write_replay(run, output)
    results: Row = {"write_seconds": round(time.perf_counter() - began, 1)}
    with gpucrowd.open_run(run) as opened:
        end, people = float(opened.times[-1]), len(opened.people)
        inside = people - int(opened.evacuated[opened.times <= 2 * seconds][-1])
    results |= {"megabytes": round(written.size / 1e6, 1), "kept_fps": written.fps}
    results |= {"people": people, "fewest_inside": inside, "simulated_seconds": end}
    results |= {"load_before": load}
    results |= {"cores": os.cpu_count(), "platform": platform.platform()}
    pictures = ChildProcess("gpucrowd.server.pictures")
    try:
        with chromium() as browser:
            began = time.perf_counter()
            with visit(browser, output.as_uri(), *SIZE) as seen:
                page = seen.page
                page.wait_for_function("() => window.viewer")
                results["open_seconds"] = round(time.perf_counter() - began, 1)
                results["browser"] = f"Chromium {browser.version}, {page.evaluate(_HELPERS)}"
                results["jpeg_renderer"] = find_graphics().renderer
                _size_picture(page)
                moments = np.random.default_rng(0).permutation(np.linspace(0.3, end, SEEKS))
                seeks = [page.evaluate(_SEEK, float(each)) for each in moments]
                results["seek_seconds"] = {
                    "median": round(statistics.median(seeks), 2),
                    "longest": round(max(seeks), 2),
                }
                results["largest_error_cm"] = round(100 * _largest_error(page, run, written.fps), 1)
                print(results, flush=True)
                results["frames_per_second"] = [
                    _race(page, pictures, run, move, rounds, seconds) for move in MOVES
                ]
    finally:
        pictures.close()
    return results


def _largest_error(page: Any, path: Path, kept_fps: float) -> float:
    """The furthest that anyone is shown from their place in the run file, at three frames."""
    errors = []
    with gpucrowd.open_run(path) as run:
        stride = round(run.fps / kept_fps)
        for share in (0.1, 0.4, 0.8):
            state = run.state(int(share * run.frame_count) // stride * stride)
            shown = {each["id"]: each for each in json.loads(page.evaluate(_PEOPLE, state.time))}
            rows = [shown.pop(str(each)) for each in state.id.tolist()]
            if shown:
                raise RuntimeError(f"at {state.time} s, {len(shown)} are shown who are not there")
            found = np.array([[row[key] for row in rows] for key in "xyz"])
            errors.append(np.linalg.norm(found - [state.x, state.y, state.z], axis=0).max())
    return float(max(errors))


def _size_picture(page: Any) -> None:
    """The window is made taller by as much as the controls take."""
    controls = SIZE[1] - page.evaluate("viewer.camera.height")
    page.set_viewport_size({"width": SIZE[0], "height": SIZE[1] + controls})
    page.wait_for_function(f"() => document.querySelector('canvas').height === {SIZE[1]}")


def _race(
    page: Any, pictures: ChildProcess, run: Path, move: str, rounds: int, seconds: float
) -> Row:
    replay, by_density, jpeg = [], [], []
    for _ in range(rounds):
        replay.append(page.evaluate(_FRAMES, [MOVES[move], seconds, "speed"]))
        by_density.append(page.evaluate(_FRAMES, [MOVES[move], seconds, "density"]))
        page.wait_for_timeout(1000)  # the replay smooths its last picture, and then rests
        jpeg += [jpeg_rate(pictures, run, move, seconds, colour) for colour in JPEG_COLOURS]
    rate, height = max(replay)
    row = {"move": move, "replay": round(rate, 1), "jpeg": round(max(jpeg), 1)}
    row |= {"ratio": round(rate / max(jpeg), 1), "replay_height": height}
    row |= {"replay_by_density": round(max(by_density)[0], 1)}
    print(row, flush=True)
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("run", type=Path, help="a whole run of the stadium")
    parser.add_argument("-o", "--output", type=Path, help="where to write the JSON")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--seconds", type=float, default=4.0, help="of each round")
    options = parser.parse_args()

    os.environ |= {"LIBGL_ALWAYS_SOFTWARE": "1"}
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "replay.html")
        results = measure(options.run.resolve(), output, options.rounds, options.seconds)
    if options.output:
        options.output.write_text(json.dumps(results, indent=2) + "\n")


if __name__ == "__main__":
    main()
