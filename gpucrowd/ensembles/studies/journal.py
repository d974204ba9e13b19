"""Stores a study's runs in SQLite, each whole or not at all, so that it can go on later."""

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
from gpucrowd.ensembles.studies.task import VariantSpec
from gpucrowd.errors import GpucrowdError, InputError
from gpucrowd.results.recording.layout import CELL_PLACES, check_version
from gpucrowd.version import __version__

VERSION = 2
_APPLICATION = int.from_bytes(b"gcst")
_DENSITY_STEPS = 16  # peak densities are kept to 1/16 people/m²
_TABLES = f"""
BEGIN;
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {VERSION};
CREATE TABLE variants (key TEXT PRIMARY KEY, cells BLOB, checksum INTEGER);
CREATE TABLE runs (
    key TEXT, seed INTEGER, backend TEXT, max_time REAL, ended REAL, facts TEXT, maps BLOB,
    checksum INTEGER);
CREATE INDEX by_seed ON runs (key, seed);
COMMIT;
"""
# The rows of version 1 have no checksum.
_FROM_VERSION_1 = f"""
BEGIN;
ALTER TABLE variants ADD COLUMN checksum INTEGER;
ALTER TABLE runs ADD COLUMN checksum INTEGER;
PRAGMA user_version = {VERSION};
COMMIT;
"""


class Maps(NamedTuple):
    """A variant's maps over all its runs."""

    cells: DensityMap  # its `peak` is the mean over the runs
    congested: NDArray[np.float64]  # the share of runs with significant congestion


class Journal:
    def __init__(self, path: Path) -> None:
        self._path = path
        with self._database_errors(), contextlib.ExitStack() as undo:
            self._database = undo.enter_context(contextlib.closing(sqlite3.connect(path)))
            if not self._ask("SELECT count(*) FROM sqlite_master"):
                self._database.executescript(_TABLES)
            if self._ask("PRAGMA application_id") != _APPLICATION:
                raise InputError(f"{path}: this is not a study's file; choose another folder")
            version = self._ask("PRAGMA user_version")
            check_version(path, version, VERSION)
            if self._ask("PRAGMA integrity_check") != "ok":
                raise _damaged(path, "it is damaged")
            if version == 1:
                self._database.executescript(_FROM_VERSION_1)
            self._check_rows()
            undo.pop_all()

    def close(self) -> None:
        self._database.close()

    def add(self, spec: VariantSpec, record: Record) -> None:
        key, cells, facts = spec.key, record.cells, record.facts
        ended = None if facts["status"] == "out of time" else float(facts["time"])
        peak = np.minimum(np.ceil(cells.peak * _DENSITY_STEPS), 255)
        maps = zlib.compress(np.array([peak, record.congested], np.uint8).tobytes(), 1)
        with self._database_errors(), self._database:
            if not self._ask("SELECT count(*) FROM variants WHERE key = ?", key):
                places = io.BytesIO()
                names = ("size", *CELL_PLACES, *["radius"] * (cells.radius is not None))
                np.savez_compressed(places, **{name: getattr(cells, name) for name in names})
                self._insert("variants", key, places.getvalue())
            run = key, facts["seed"], facts["backend"], float(spec.max_time), ended
            self._insert("runs", *run, json.dumps(facts), maps)

    def facts(self, spec: VariantSpec, seeds: range) -> dict[int, Facts]:
        """Returns the facts of those of these runs that are stored, by seed and in order."""
        with self._database_errors():
            runs = self._runs("facts", spec, seeds)
            return {seed: EARLIER_FACTS | json.loads(text) for seed, text, _ in runs}

    def other_versions(self) -> dict[str, int]:
        """Returns how many of the stored runs each other version of gpucrowd has made."""
        query = """
            SELECT json_extract(facts, '$.versions.gpucrowd') AS version, count(*) FROM runs
            WHERE version != ? GROUP BY version"""
        with self._database_errors():
            return dict(self._database.execute(query, (__version__,)))

    def maps(self, spec: VariantSpec, seeds: range) -> Maps:
        with self._database_errors():
            places = np.load(
                io.BytesIO(self._ask("SELECT cells FROM variants WHERE key = ?", spec.key))
            )
            total = np.zeros((2, len(places["x"])), np.int64)
            for _, maps, _ in self._runs("maps", spec, seeds):
                total += np.frombuffer(zlib.decompress(maps), np.uint8).reshape(2, -1)
        peak = (total[0] / (_DENSITY_STEPS * len(seeds))).astype(np.float32)
        floor, x, y = (places[name] for name in CELL_PLACES)
        radius = float(places["radius"]) if "radius" in places else None
        cells = DensityMap(float(places["size"]), floor, x, y, peak, np.zeros_like(peak), radius)
        return Maps(cells, total[1] / len(seeds))

    def _insert(self, table: str, *row: object) -> None:
        statement = f"INSERT INTO {table} VALUES ({'?, ' * len(row)}?)"
        self._database.execute(statement, (*row, _checksum(*row)))

    def _check_rows(self) -> None:
        """SQLite checks only its own structure, so each row ends in a checksum of its values."""
        for table, what in {"variants": "a stored map", "runs": "a stored run"}.items():
            for *row, checksum in self._database.execute(f"SELECT * FROM {table}"):
                if checksum is not None and checksum != _checksum(*row):
                    raise _damaged(self._path, f"{what} is damaged")

    def _runs(self, column: str, spec: VariantSpec, seeds: range) -> sqlite3.Cursor:
        """Selects the seed and `column` of the latest stored run that fits each seed.

        A run fits if it had the same `max_time`, or if it finished or stalled within this one.
        """
        query = f"""
            SELECT seed, {column}, max(rowid) FROM runs
            WHERE key = :key AND seed BETWEEN :first AND :last AND :backend IN ('auto', backend)
                AND (max_time = :max_time OR ended <= :max_time)
            GROUP BY seed ORDER BY seed"""
        values = vars(spec) | {"first": seeds[0], "last": seeds[-1]}
        return self._database.execute(query, values)

    def _ask(self, query: str, *values: object) -> Any:
        return self._database.execute(query, values).fetchone()[0]

    @contextlib.contextmanager
    def _database_errors(self) -> Iterator[None]:
        """Turns SQLite's errors into messages that a user can act on."""
        try:
            yield
        except sqlite3.OperationalError as error:
            # A table that does not fit our statements has this code, and garbled text has none.
            if getattr(error, "sqlite_errorcode", None) in (sqlite3.SQLITE_ERROR, None):
                raise _damaged(self._path, "it is damaged") from error
            raise GpucrowdError(f"{self._path}: cannot write: {error}") from error
        except InputError:
            raise
        except (sqlite3.DatabaseError, ValueError, zlib.error) as error:
            raise _damaged(self._path, "this is not a study's file, or it is damaged") from error


def _damaged(path: Path, cause: str) -> InputError:
    return InputError(f"{path}: {cause}; delete the file to start again, or choose another folder")


def _checksum(*row: object) -> int:
    """The CRC-32 of a row's values in turn: bytes as they are, and the others as text."""
    return zlib.crc32(b"\0".join(v if isinstance(v, bytes) else str(v).encode() for v in row))
