"""The runs that a study has made, in SQLite. Each is stored whole or not at all."""

import contextlib
import io
import json
import sqlite3
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpucrowd.engine.outcome import DensityMap
from gpucrowd.ensembles.studies.record import EARLIER_FACTS, Facts, Record
from gpucrowd.ensembles.studies.task import Order
from gpucrowd.errors import GpucrowdError, InputError
from gpucrowd.results.recording.layout import CELL_PLACES, check_version
from gpucrowd.version import __version__

VERSION = 1
_APPLICATION = int.from_bytes(b"gcst")
_STEPS = 16  # peak densities are kept to 1/16 people/m²
_TABLES = f"""
BEGIN;
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {VERSION};
CREATE TABLE variants (key TEXT PRIMARY KEY, cells BLOB);
CREATE TABLE runs (
    key TEXT, seed INTEGER, backend TEXT, max_time REAL, ended REAL, facts TEXT, maps BLOB);
CREATE INDEX by_seed ON runs (key, seed);
COMMIT;
"""


class Maps(NamedTuple):
    cells: DensityMap  # its `peak` is the mean over the runs
    congested: NDArray[np.float64]  # the share of runs with significant congestion


class Journal:
    def __init__(self, path: Path) -> None:
        self._path = path
        with self._explained(), contextlib.ExitStack() as undo:
            self._base = undo.enter_context(contextlib.closing(sqlite3.connect(path)))
            if not self._ask("SELECT count(*) FROM sqlite_master"):
                self._base.executescript(_TABLES)
            if self._ask("PRAGMA application_id") != _APPLICATION:
                raise InputError(f"{path}: this is not a study's file; choose another folder")
            check_version(path, self._ask("PRAGMA user_version"), VERSION)
            undo.pop_all()

    def close(self) -> None:
        self._base.close()

    def add(self, order: Order, record: Record) -> None:
        key, cells, facts = order.key, record.cells, record.facts
        ended = None if facts["status"] == "out of time" else facts["time"]
        peak = np.minimum(np.ceil(cells.peak * _STEPS), 255)
        maps = zlib.compress(np.array([peak, record.congested], np.uint8).tobytes(), 1)
        with self._explained(), self._base:
            if not self._ask("SELECT count(*) FROM variants WHERE key = ?", key):
                places = io.BytesIO()
                names = ("size", *CELL_PLACES, *["radius"] * (cells.radius is not None))
                np.savez_compressed(places, **{name: getattr(cells, name) for name in names})
                self._base.execute("INSERT INTO variants VALUES (?, ?)", (key, places.getvalue()))
            row = (
                key,
                facts["seed"],
                facts["backend"],
                order.max_time,
                ended,
                json.dumps(facts),
                maps,
            )
            self._base.execute("INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?)", row)

    def facts(self, order: Order, seeds: range) -> dict[int, Facts]:
        """Of those runs that it holds, in the order of their seeds."""
        with self._explained():
            runs = self._runs("facts", order, seeds)
            return {seed: EARLIER_FACTS | json.loads(text) for seed, text, _ in runs}

    def other_versions(self) -> dict[str, int]:
        """How many of its runs each other version of gpucrowd has made."""
        query = """
            SELECT json_extract(facts, '$.versions.gpucrowd') AS version, count(*) FROM runs
            WHERE version != ? GROUP BY version"""
        with self._explained():
            return dict(self._base.execute(query, (__version__,)))

    def maps(self, order: Order, seeds: range) -> Maps:
        with self._explained():
            places = np.load(
                io.BytesIO(self._ask("SELECT cells FROM variants WHERE key = ?", order.key))
            )
            total = np.zeros((2, len(places["x"])), np.int64)
            for _, maps, _ in self._runs("maps", order, seeds):
                total += np.frombuffer(zlib.decompress(maps), np.uint8).reshape(2, -1)
        peak = (total[0] / (_STEPS * len(seeds))).astype(np.float32)
        floor, x, y = (places[name] for name in CELL_PLACES)
        radius = float(places["radius"]) if "radius" in places else None
        cells = DensityMap(float(places["size"]), floor, x, y, peak, np.zeros_like(peak), radius)
        return Maps(cells, total[1] / len(seeds))

    def _runs(self, column: str, order: Order, seeds: range) -> sqlite3.Cursor:
        """A run that came to its own end stands for any max_time that would have let it."""
        query = f"""
            SELECT seed, {column}, max(rowid) FROM runs
            WHERE key = :key AND seed BETWEEN :first AND :last AND :backend IN ('auto', backend)
                AND (max_time = :max_time OR ended <= :max_time)
            GROUP BY seed ORDER BY seed"""
        values = vars(order) | {"first": seeds[0], "last": seeds[-1]}
        return self._base.execute(query, values)

    def _ask(self, query: str, *values: object) -> Any:
        return self._base.execute(query, values).fetchone()[0]

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise GpucrowdError(f"{self._path}: cannot write: {error}") from error
        except (sqlite3.DatabaseError, json.JSONDecodeError, zlib.error) as error:
            raise InputError(
                f"{self._path}: this is not a study's file, or it is damaged; "
                "delete it to start again, or choose another folder"
            ) from error
