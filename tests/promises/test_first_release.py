"""A program written against the first release still works."""

import os
import subprocess
import sys

import pytest

from tests.needs import need_gl, need_module, with_checkout

need_module("urllib3")
from tests.promises import program_0_1_0  # noqa: E402


@pytest.mark.parametrize("part", [each.__name__ for each in program_0_1_0.PARTS])
def test_the_program_of_release_0_1_0_runs(part, tmp_path):
    if part in ("pictures", "server"):
        need_gl()
    command = [sys.executable, program_0_1_0.__file__, part]
    subprocess.run(command, cwd=tmp_path, env=os.environ | with_checkout(), check=True, timeout=900)
