import contextlib
import dataclasses
import sqlite3

import numpy as np
import pytest

import gpucrowd
from gpucrowd.ensembles.studies.journal import Journal
from gpucrowd.ensembles.studies.record import Record, pooled
from gpucrowd.ensembles.studies.task import VariantSpec
from tests.results.analysis.results import cells

SPEC = VariantSpec("key", 60.0, "auto", "label", {}, {})


@pytest.fixture
def journal(tmp_path):
    with contextlib.closing(Journal(tmp_path / "study.sqlite")) as opened:
        for seed, (status, time, backend) in enumerate(
            [("finished", 20, "cpu"), ("stalled", 50, "cuda"), ("out of time", 60, "cpu")]
        ):
            facts = {"seed": seed, "status": status, "time": time, "backend": backend}
            density = cells((0, 1, 2, 1.5 * seed, 0), (1, 3, 4, 4, 0))
            opened.add(SPEC, Record(facts, density, np.array([seed == 2, True])))
        yield opened


@pytest.mark.parametrize(
    ("changes", "seeds"),
    [
        ({}, [0, 1, 2]),
        ({"max_time": 90.0}, [0, 1]),
        ({"max_time": 30.0}, [0]),
        ({"backend": "cpu"}, [0, 2]),
        ({"key": "other"}, []),
    ],
)
def test_a_stored_run_is_reused_only_by_a_study_that_would_repeat_it(journal, changes, seeds):
    assert list(journal.facts(dataclasses.replace(SPEC, **changes), range(5))) == seeds


def test_maps_are_means_over_the_seeds_that_are_asked_for(journal):
    density, congested = journal.maps(SPEC, range(1, 3))
    assert (density.peak.tolist(), congested.tolist()) == ([2.25, 4], [0.5, 1])
    assert (density.size, density.floor.tolist(), density.y.tolist()) == (2, [0, 1], [2, 4])


def test_a_large_plans_map_is_kept_in_larger_cells_with_the_worst_of_each():
    random = np.random.default_rng(0)
    floor, x, y = np.mgrid[:2, :250, :180].reshape(3, -1)[:, random.random(90_000) < 0.9]
    fine = cells(*np.column_stack([floor, x / 2 - 7, y / 2, random.random((len(x), 2))]), size=0.5)
    coarse, congested = pooled(fine, fine.peak > 0.9)
    assert len(coarse.x) < 30_000 and coarse.size == 1
    for k in random.integers(len(coarse.x), size=30):
        apart = np.maximum(abs(fine.x - coarse.x[k]), abs(fine.y - coarse.y[k]))
        worst = fine.peak[(fine.floor == coarse.floor[k]) & (apart < 0.5)].max()
        assert (coarse.peak[k], congested[k]) == (worst, worst > 0.9)


def test_foreign_truncated_and_newer_files_are_refused_and_left_unchanged(journal, tmp_path):
    whole = (tmp_path / "study.sqlite").read_bytes()
    for name, content in {"text": b"some notes" * 99, "cut": whole[:5000], "newer": whole}.items():
        (tmp_path / name).write_bytes(content)
    for name, statement in {
        "newer": "PRAGMA user_version = 3",
        "other": "CREATE TABLE t (a)",
    }.items():
        with contextlib.closing(sqlite3.connect(tmp_path / name)) as base:
            base.execute(statement)
    for name, cause in {
        "text": "not a",
        "cut": "damaged",
        "newer": "Upgrade",
        "other": "not a",
    }.items():
        before = (tmp_path / name).read_bytes()
        with pytest.raises(gpucrowd.InputError, match=cause):
            Journal(tmp_path / name)
        assert (tmp_path / name).read_bytes() == before


def test_a_changed_digit_of_a_stored_time_is_refused(journal, tmp_path):
    whole = (tmp_path / "study.sqlite").read_bytes()
    (tmp_path / "changed").write_bytes(whole.replace(b'"time": 50', b'"time": 40'))
    with pytest.raises(gpucrowd.InputError, match="a stored run is damaged"):
        Journal(tmp_path / "changed")


def test_a_flipped_bit_is_refused_or_changes_no_stored_run(journal, tmp_path):
    whole, expected, refused = (tmp_path / "study.sqlite").read_bytes(), stored(journal), 0
    random = np.random.default_rng(0)
    for at in random.choice(np.flatnonzero(np.frombuffer(whole, np.uint8)), 300, replace=False):
        changed = bytearray(whole)
        changed[at] ^= 1 << int(random.integers(8))
        (tmp_path / "changed").write_bytes(changed)
        try:
            with contextlib.closing(Journal(tmp_path / "changed")) as opened:
                assert stored(opened) == expected
        except gpucrowd.InputError:
            refused += 1
    assert refused > 150


def stored(journal):
    density, congested = journal.maps(SPEC, range(3))
    maps = [each.tolist() for each in (density.peak, density.floor, density.x, congested)]
    return journal.facts(SPEC, range(3)), maps, density.size
