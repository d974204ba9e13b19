"""No function, argument, flag, route or scene key of a release is lost in a later one."""

import pytest

import gpucrowd
from tests.needs import need_module

surface = need_module("tests.promises.surface")


def test_this_version_has_its_list():
    assert (surface.FOLDER / f"surface-{gpucrowd.__version__}.txt").is_file()


@pytest.mark.parametrize("path", sorted(surface.FOLDER.glob("surface-*.txt")), ids=lambda p: p.stem)
def test_all_of_a_releases_surface_is_still_there(path):
    promised = set(path.read_text().splitlines())
    assert len(promised) > 500 and sorted(promised - surface.surface()) == []
