"""Tries the navigation on many more random buildings than the tests do, on the CPU.

    python -m benchmarks.buildings -o benchmarks/results/buildings.json

Run it from the checkout, after `pip install -e ".[test]"`. Its exit status is 1 if a run stalls
where a way exists, someone crosses a wall, or a second door or stair costs over 5%.
"""

import argparse
import itertools
import json
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from gpucrowd.ensembles.runner import parallel_map
from tests.engine import buildings, oracle

Row = dict[str, Any]
Map = Callable[..., Iterator[Any]]  # from `parallel_map`
RAN = ("emptied", "tight", "stalled", "crossed a wall")


def outcome(kind: str, seed: int) -> str:
    return oracle.judge(getattr(buildings, kind)(seed)).outcome


def stalls(on_workers: Map, kind: str, count: int) -> Row:
    """Counts the outcomes of random buildings of one kind.

    Seeds are added until `count` buildings have run, as a few are sealed or cannot be built.
    """
    found: list[str] = []
    while missing := count - sum(each in RAN for each in found):
        seeds = range(len(found), len(found) + missing)
        found += on_workers(outcome, itertools.repeat(kind), seeds)
    faulty = [seed for seed, each in enumerate(found) if each in oracle.FAULTS]
    return {"outcomes": dict(Counter(found)), "faulty_seeds": faulty}


def second_ways(on_workers: Map, count: int) -> Row:
    ratios = np.array([*on_workers(oracle.cost_of_a_second_way, range(count))])
    low, median, high = np.percentile(ratios, [0, 50, 100]).round(3).tolist()
    faulty = np.flatnonzero(~(ratios <= 1.05)).tolist()
    return {"buildings": count, "low": low, "median": median, "high": high, "faulty_seeds": faulty}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("-o", "--output", type=Path, help="where to write the JSON")
    parser.add_argument("--cluttered", type=int, default=2000)
    parser.add_argument("--awkward", type=int, default=400)
    parser.add_argument("--second-ways", type=int, default=60)
    options = parser.parse_args()

    with parallel_map(os.cpu_count() or 1) as on_workers:
        results = {
            "cluttered": stalls(on_workers, "cluttered", options.cluttered),
            "awkward": stalls(on_workers, "awkward", options.awkward),
            "second_ways": second_ways(on_workers, options.second_ways),
        }
    print(text := json.dumps(results, indent=2))
    if options.output:
        options.output.write_text(text + "\n")
    sys.exit(any(each["faulty_seeds"] for each in results.values()))


if __name__ == "__main__":
    main()
