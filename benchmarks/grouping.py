"""Compares the grouping with FasterPAM, scores it on known groups, and times it on large crowds.

    python -m benchmarks.grouping -o grouping.json

Run it from the checkout, on an idle machine. It needs the extra `peers`.
"""

import argparse
import functools
import itertools
import json
import statistics
import tracemalloc
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import kmedoids
import numba
import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from gpucrowd.cuda.probe import choose_device
from gpucrowd.ensembles.bench.machine import describe_machine
from gpucrowd.ensembles.bench.timing import spread, timed
from gpucrowd.grouping import Groups, find_groups
from gpucrowd.people import Population
from gpucrowd.scene.spec import Grouping
from tests.grouping.crowds import pairwise_f1, planted

Row = dict[str, Any]
Find = Callable[[Population, Grouping], Groups]
NOISE = {"missing": 0.15, "strays": 0.5}
DENSITY = 2.0


def repeated(work: Callable[[], Any], repeats: int) -> tuple[Any, NDArray]:
    """Returns the last result of `work`, and the seconds of each repeat."""
    seconds = np.empty(repeats)
    for repeat in range(repeats):
        result, seconds[repeat] = timed(work)
    return result, seconds


def matrix_of(people: Population) -> NDArray[np.float32]:
    """Returns the dissimilarity matrix, built in place in float32 to be fair to FasterPAM."""
    settings, ties = Grouping(), people.relations
    w, xy = settings.distance_weight, np.column_stack([people.x, people.y])
    matrix = np.empty((len(xy), len(xy)), np.float32)
    for start in range(0, len(xy), 32):
        rows = matrix[start : start + 32]
        rows[:] = cdist(xy[start : start + 32], xy)
        np.minimum(rows, settings.reach, out=rows)
        rows *= w / settings.reach
        rows += 1 - w
    matrix[ties.a, ties.b] -= (1 - w) * ties.strength
    matrix[ties.b, ties.a] = matrix[ties.a, ties.b]
    np.fill_diagonal(matrix, 0)
    return matrix


def against_fasterpam(find: Find, n: int, repeats: int) -> Iterator[Row]:
    """Yields losses and times for several k, of which the first is the grouping's own choice."""
    people = planted(n, DENSITY, **NOISE)[0]
    chosen = len(np.unique(find(people, Grouping()).medoid))
    matrix, matrix_time = repeated(lambda: matrix_of(people), repeats)
    threads = numba.get_num_threads()
    for k in (chosen, n // 2, n // 3, n // 10, n // 100):
        ours, our_time = repeated(functools.partial(find, people, Grouping(k=k)), repeats)
        peer = functools.partial(kmedoids.fasterpam, matrix, k, random_state=0, n_cpu=threads)
        theirs, their_time = repeated(peer, repeats)
        our_loss, their_loss = (
            matrix[np.arange(n), medoid].sum(dtype=float)
            for medoid in (ours.medoid, theirs.medoids[theirs.labels])
        )
        speedup = spread((matrix_time + their_time) / our_time)
        yield {
            "people": n,
            "k": k,
            "loss_ratio": our_loss / their_loss,
            "seconds": np.median(our_time),
            "matrix_seconds": np.median(matrix_time),
            "fasterpam_seconds": np.median(their_time),
            "speedup": speedup["median"],
            "speedup_low": speedup["low"],
            "speedup_high": speedup["high"],
        }


def recovery(find: Find, n: int) -> Iterator[Row]:
    """Pairwise F1 with k chosen automatically, as the mean over three crowds."""
    noises = [{"missing": 0.0, "strays": 0.0}, NOISE, NOISE | {"strays": 2.0}]
    for noise, density in itertools.product(noises, (0.3, 1.0, 2.0, 6.0)):
        crowds = (planted(n, density, seed=seed, **noise) for seed in range(3))
        scores = [pairwise_f1(find(people, Grouping()).group, truth) for people, truth in crowds]
        yield {"people": n, "density": density, **noise, "f1": statistics.mean(scores)}


def at_scale(find: Find, sizes: list[int], repeats: int) -> Iterator[Row]:
    for n in sizes:
        work = functools.partial(find, planted(n, DENSITY, **NOISE)[0], Grouping())
        tracemalloc.start()
        work()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        seconds = np.median(repeated(work, repeats)[1])
        yield {"people": n, "seconds": seconds, "host_bytes_each": peak // n}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("-o", "--output", type=Path, help="where to write the JSON")
    parser.add_argument("--backend", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--only", choices=["fasterpam", "recovery", "scale"], action="append")
    parser.add_argument("--people", type=int, default=10_000, help="for the loss and F1")
    parser.add_argument("--scale", type=int, nargs="*", default=[50_000, 1_000_000])
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()

    device = choose_device(options.backend)[0]
    find = functools.partial(find_groups, device=device)
    for k in (None, 500):  # compile
        find(planted(1000, **NOISE)[0], Grouping(k=k))
    results: Row = {"version": 1, "backend": options.backend, "machine": describe_machine(device)}
    for name, rows in [
        ("fasterpam", against_fasterpam(find, options.people, options.repeats)),
        ("recovery", recovery(find, options.people)),
        ("scale", at_scale(find, options.scale, options.repeats)),
    ]:
        if options.only and name not in options.only:
            continue
        print(name)
        for row in rows:
            results.setdefault(name, []).append(row)
            print(*(f"  {key} {round(value, 4):<8}" for key, value in row.items()), flush=True)
    if options.output:
        options.output.write_text(json.dumps(results, indent=2) + "\n")


if __name__ == "__main__":
    main()
