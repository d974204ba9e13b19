"""What many exits, a vast plan, door events and a long backlog cost, on the CPU.

    python -m benchmarks.navigation -o benchmarks/results/navigation.json

Run it from the checkout, on an idle machine. Each scene is built and run in a fresh process, after
the kernels are loaded, and the memory is that process's peak. The scenes that are compared
alternate, and each ratio is taken within one round. The time step is the default.
"""

import argparse
import functools
import itertools
import json
import multiprocessing
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from shapely import LineString, box

from gpucrowd.ensembles.bench.case import load_kernels
from gpucrowd.ensembles.bench.machine import describe_machine, hardware, peak_memory
from gpucrowd.ensembles.bench.timing import spread, timed
from gpucrowd.scene import build_scene
from gpucrowd.simulation import Simulation

Row = dict[str, Any]
Document = Callable[[], Row]
EXIT_WIDTH = 2.0
DOOR_EVENTS = 100
RUN = 60.0  # simulated seconds


def floor(length: int, width: int, exits: int, people: int, furnished: bool = False) -> Row:
    """One floor, with exits spread evenly along its two long walls. People choose among them."""
    places = (np.arange(exits // 2) + 0.5) * length / (exits // 2)
    half = min(EXIT_WIDTH, 0.8 * length / len(places)) / 2
    obstacles = []
    if furnished:  # a pillar every 10 m, and partitions of 20 m with gaps of 10 m between them
        pillars = itertools.product(range(10, length, 10), range(10, width, 10))
        obstacles += [box(x - 0.3, y - 0.3, x + 0.3, y + 0.3) for x, y in pillars]
        partitions = itertools.product(range(5, length - 20, 30), range(25, width - 20, 30))
        obstacles += [box(x, y - 0.1, x + 20, y + 0.1) for x, y in partitions]
    return {
        "geometry": {"walkable": box(0, 0, length, width), "obstacles": obstacles},
        "exits": [{"shape": [(x - half, y), (x + half, y)]} for x in places for y in (0, width)],
        "crowds": [{"count": people, "exit": "quickest"}],
    }


def rooms(events: int, people: int) -> Row:
    """20 × 10 rooms of 10 × 10 m, with a door in every inner wall and eight exits.

    An event is a door that shuts or opens again. Each falls in an update of its own.
    """
    columns, rows, side = 20, 10, 10
    walls = [
        LineString([(side * i, side * j), (side * (i + di), side * (j + dj))])
        for i, j, (di, dj) in itertools.product(range(columns), range(rows), ((1, 0), (0, 1)))
        if (j if di else i)
    ]

    def stretch(wall: LineString, begin: float, end: float) -> LineString:
        return LineString([wall.interpolate(begin), wall.interpolate(end)])

    piers = [stretch(wall, *ends) for wall in walls for ends in ((0, 4.4), (5.6, side))]
    doors: list[Row] = [{"shape": stretch(wall, 4.4, 5.6)} for wall in walls]
    chosen = np.random.default_rng(0).permutation(len(doors))[: events // 2]
    for number, door in enumerate(chosen):
        doors[door] |= {"closes_at": 2.0 + number, "opens_at": 7.5 + number}
    return {
        "geometry": {
            "walkable": box(0, 0, side * columns, side * rows),
            "obstacles": [pier.buffer(0.1, cap_style="flat") for pier in piers],
        },
        "doors": doors,
        "exits": [
            {"shape": [(x - 1, y), (x + 1, y)]}
            for x in (25, 75, 125, 175)
            for y in (0, side * rows)
        ],
        "crowds": [{"count": people}],
    }


def backlog(count: int) -> Row:
    """A room whose source has all its people due within a second, but can admit only a few."""
    return {
        "geometry": {"walkable": box(0, 0, 20, 10)},
        "exits": [{"shape": [(20, 3), (20, 7)]}],
        "sources": [{"area": box(0, 0, 4, 10), "count": count, "rate": count}],
    }


def measure(document: Document, duration: float) -> Row:
    """Measures one scene, in a fresh process.

    The set-up lasts from its document to its first step.
    """
    load_kernels(None)
    idle, content = peak_memory(), document()
    simulation, setup = timed(lambda: Simulation(build_scene(content), backend="cpu"))
    result, running = timed(functools.partial(simulation.run, max_time=duration))
    on_plan = np.nan_to_num(result.exit_time, nan=result.time) - result.entry_time
    return {
        "setup_seconds": setup,
        "run_seconds": running,
        "seconds": setup + running,
        "seconds_per_person_second": running / float(np.nansum(on_plan)),
        "peak_bytes": peak_memory(),
        "peak_bytes_before": idle,
        "simulated_seconds": result.time,
        "ways": int(simulation._navigation.ways.total),
    }


def compare(
    documents: dict[str, Document], duration: float, rounds: int, ratios: tuple[str, ...] = ()
) -> Row:
    """Each scene's figures and, for the keys in `ratios`, the last scene's over the first's."""
    taken: dict[str, list[Row]] = {name: [] for name in documents}
    for _, (name, document) in itertools.product(range(rounds), documents.items()):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            taken[name].append(pool.submit(measure, document, duration).result())
    row: Row = {
        name: {key: spread([each[key] for each in runs]) for key in runs[0]}
        for name, runs in taken.items()
    }
    pairs = list(zip(taken[next(iter(taken))], taken[next(reversed(taken))], strict=True))
    if ratios:
        row["ratio"] = {key: spread([b[key] / a[key] for a, b in pairs]) for key in ratios}
    return row


def exits(options: argparse.Namespace, furnished: bool = False) -> Row:
    """Compares 240 exits with 8. The aim is at most twice the seconds, and 1.5 times the memory."""
    scenes: dict[str, Document] = {
        f"{count} exits": functools.partial(floor, 300, 200, count, options.people, furnished)
        for count in (8, 240)
    }
    ratios = "seconds", "seconds_per_person_second", "peak_bytes"
    return compare(scenes, RUN / 2, options.repeats, ratios)


def exits_furnished(options: argparse.Namespace) -> Row:
    return exits(options, furnished=True)


def vast(options: argparse.Namespace) -> Row:
    """Sets up a floor of 1 km² with 1,000 exits. The aim is to need no more than 3 GB."""
    return compare({"1000 exits": functools.partial(floor, 1000, 1000, 1000, options.people)}, 2, 1)


def doors(options: argparse.Namespace) -> Row:
    """Compares doors that shut and open with doors that stay open. The aim is under 10% more time.

    Both scenes run for the same steps, with nearly the same crowd.
    """
    scenes: dict[str, Document] = {
        f"{events} events": functools.partial(rooms, events, options.people)
        for events in (0, DOOR_EVENTS)
    }
    return compare(scenes, RUN, options.repeats, ("run_seconds", "seconds_per_person_second"))


def waiting(options: argparse.Namespace) -> Row:
    """Compares a long backlog at a source with a short one. Those who wait should cost nothing."""
    scenes: dict[str, Document] = {
        f"{count} waiting": functools.partial(backlog, count) for count in (1500, 150_000)
    }
    return compare(scenes, 2 * RUN, options.repeats, ("run_seconds", "seconds_per_person_second"))


def main() -> None:
    measures = {each.__name__: each for each in (exits, exits_furnished, vast, doors, waiting)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("-o", "--output", type=Path, help="where to write the JSON")
    parser.add_argument("--only", choices=measures, action="append")
    parser.add_argument("--people", type=int, default=20_000, help="for all but waiting")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()

    results: Row = {"version": 1, "machine": describe_machine(), "people": options.people}
    print(hardware(results["machine"], "cpu"))
    load_kernels(None)  # the compiler's memory must not count for a case
    for name in options.only or measures:
        results[name] = measures[name](options)
        for part, figures in results[name].items():
            print(f"{name}: {part}")
            for key, value in figures.items():
                print(
                    "    {}: {median:.3g} ({low:.3g} to {high:.3g})".format(key, **value),
                    flush=True,
                )
    if options.output:
        options.output.write_text(json.dumps(results, indent=2) + "\n")


if __name__ == "__main__":
    main()
