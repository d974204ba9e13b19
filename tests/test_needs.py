"""The suite is collected on a machine that has only what a simulation needs."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.needs import need_module

ABSENT = (
    *("cma", "cupy", "kmedoids", "pedpy", "playwright"),
    *("imageio_ffmpeg", "pyvista", "vtk", "vtkmodules"),
    *("multipart", "python_multipart", "starlette", "uvicorn"),
)


def test_the_suite_is_collected_without_the_packages_for_pictures_serving_and_peers():
    code = f"""if True:
        import sys, pytest
        sys.modules.update(dict.fromkeys({ABSENT}))
        sys.exit(pytest.main(["--collect-only", "-qrsE", "-m", "gpu", "-p", "no:cacheprovider"]))"""
    ended = subprocess.run(
        [sys.executable, "-c", code],
        cwd=Path(__file__).parents[1],
        env=os.environ | {"GPUCROWD_REQUIRE_ALL": ""},
        capture_output=True,
        text=True,
    )
    assert ended.returncode == 0, ended.stdout[-4000:]
    assert "imageio_ffmpeg is not installed" in ended.stdout
    folders = set(re.findall(r"^tests/(\w+)/.*::", ended.stdout, re.MULTILINE))
    assert folders >= {"cuda", "engine", "ensembles", "grouping"}


@pytest.mark.parametrize(("switch", "outcome"), [("", pytest.skip), ("1", pytest.fail)])
def test_a_missing_package_skips_or_fails_if_all_are_required(monkeypatch, switch, outcome):
    monkeypatch.setenv("GPUCROWD_REQUIRE_ALL", switch)
    monkeypatch.setitem(sys.modules, "pedpy", None)
    with pytest.raises(BaseException, match="pedpy is not installed") as caught:
        need_module("pedpy")
    assert caught.type is outcome.Exception


def test_a_missing_module_of_our_own_is_an_error():
    with pytest.raises(BaseException, match=r"gpucrowd\.moved") as caught:
        need_module("gpucrowd.moved")
    assert caught.type is ModuleNotFoundError
