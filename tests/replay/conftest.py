import contextlib
import itertools

import pytest

import gpucrowd
from tests.browser import chromium
from tests.replay.pages import opened


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def replay(browser, tmp_path):
    """Gives `open(run, window={...}, **options)`, the page of a walk's or a run file's replay."""
    numbers = itertools.count()
    with contextlib.ExitStack() as stack:

        def open_replay(run, window=None, **options):
            output = tmp_path / f"{next(numbers)}.html"
            path = run.record(output.with_suffix(".h5")) if hasattr(run, "record") else run
            gpucrowd.render(path, output, **options)
            return stack.enter_context(opened(browser, output, **(window or {})))

        yield open_replay
