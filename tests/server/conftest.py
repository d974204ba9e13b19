import pytest

from tests.browser import chromium
from tests.server.served import NAMED, Server


@pytest.fixture(scope="session")
def jobs_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("jobs")


@pytest.fixture(scope="session")
def _running(jobs_folder):
    with Server("--max-upload-mb", 0.1, "--folder", jobs_folder) as server:
        yield server


@pytest.fixture
def server(_running):
    """One server for all tests. The jobs that a test makes are deleted after it."""
    before = {job["id"] for job in _running.call("GET", "/jobs").json()}
    yield _running
    for job in reversed(_running.call("GET", "/jobs").json()):
        if job["id"] not in before:
            assert _running.call("DELETE", f"/jobs/{job['id']}").status == 204


@pytest.fixture(scope="module")
def finished(_running):
    """One job with awkward names, for a module's tests that only look at it."""
    _running.until(job := _running.submit({"</script>.toml": NAMED}, seed=77))
    yield job
    _running.call("DELETE", job)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def tab(browser, _running):
    from tests.server.pages import opened  # it skips where Playwright is missing

    with opened(browser, _running) as page:
        yield page
