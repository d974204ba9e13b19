"""Tries the navigation on many more random buildings than the tests do, on the CPU.

    python -m benchmarks.buildings -o benchmarks/results/buildings.json

Run it from the checkout, after `pip install -e ".[test]"`. Its exit status is 1 if a run stalls
where a way exists, someone crosses a wall, or a second door or stair costs over 5%.
"""

import argparse
import itertools
import json
import multiprocessing
import sys
from collections import Counter
from concurrent.futures import Executor, ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numba
import numpy as np

from tests.engine import buildings, oracle

Row = dict[str, Any]
RAN = ("emptied", "tight", "stalled", "crossed a wall")


def outcome(kind: str, seed: int) -> str:
    return oracle.judge(getattr(buildings, kind)(seed)).outcome


def stalls(pool: Executor, kind: str, count: int) -> Row:
    """Seeds are added until this many buildings have run: a few are sealed, or cannot be built."""
    found: list[str] = []
    while missing := count - sum(each in RAN for each in found):
        seeds = range(len(found), len(found) + missing)
        found += pool.map(outcome, itertools.repeat(kind), seeds, chunksize=10)
    faulty = [seed for seed, each in enumerate(found) if each in oracle.FAULTS]
    return {"outcomes": dict(Counter(found)), "faulty_seeds": faulty}


def second_ways(pool: Executor, count: int) -> Row:
    ratios = np.array([*pool.map(oracle.cost_of_a_second_way, range(count), chunksize=5)])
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

    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(None, spawn, numba.set_num_threads, (1,)) as pool:
        results = {
            "cluttered": stalls(pool, "cluttered", options.cluttered),
            "awkward": stalls(pool, "awkward", options.awkward),
            "second_ways": second_ways(pool, options.second_ways),
        }
    print(text := json.dumps(results, indent=2))
    if options.output:
        options.output.write_text(text + "\n")
    sys.exit(any(each["faulty_seeds"] for each in results.values()))


if __name__ == "__main__":
    main()
