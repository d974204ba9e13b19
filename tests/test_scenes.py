"""The example scenes."""

import runpy

import numpy as np
import pytest
import shapely

import gpucrowd
from gpucrowd.resources import shipped

SCENES = shipped("scenes")


@pytest.fixture(scope="module")
def generator():
    return runpy.run_path(str(SCENES / "stadium" / "generate.py"))


@pytest.mark.parametrize("name", gpucrowd.list_examples())
def test_a_copy_of_each_example_passes_the_check_with_no_notice(name, tmp_path):
    result = gpucrowd.check(gpucrowd.copy_example(name, tmp_path))
    assert not result.findings and not result.notices
    assert result.people == 50_000 or name not in ("stadium", "matchday")


def test_the_stadium_is_what_its_generator_writes(generator, tmp_path):
    generator["write"](tmp_path)
    for scene in "stadium.toml", "matchday.toml":
        assert (tmp_path / scene).read_text() == (SCENES / scene).read_text()
    written, kept = (sorted(folder.glob("stadium/*.wkt")) for folder in (tmp_path, SCENES))
    assert [path.name for path in written] == [path.name for path in kept]
    for pair in zip(written, kept, strict=True):
        new, old = (shapely.from_wkt(path.read_text()) for path in pair)
        assert (new ^ old).buffer(-0.002).is_empty  # GEOS's versions may round differently


def test_no_stadium_seat_is_more_than_14_seats_from_an_aisle(generator):
    for tier in generator["LOWER"], generator["UPPER"]:
        for stand in generator["STANDS"]:
            seats = generator["seat_rows"](stand, tier) & generator["outline"](stand, tier)
            reach = generator["gangways"](stand, tier)
            points = shapely.points(shapely.get_coordinates(seats.segmentize(0.5)))
            assert np.max(shapely.distance(points, reach)) <= 14 * generator["SEAT"] + 0.01


def test_the_reception_takes_its_groups_from_its_relations():
    table = gpucrowd.group(gpucrowd.load_scene(SCENES / "reception.toml"), backend="cpu")
    group = dict(zip(table.id, table.group, strict=True))
    assert group["Ada"] == group["Ben"] == group["Cleo"] == group["Dev"] != group["Elif"]
    assert group["Inès"] == group["Gita"]
