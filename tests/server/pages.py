"""What a user does on the server's page."""

import contextlib
import io
import itertools

import pytest
from PIL import Image

import gpucrowd
from tests.browser import visit
from tests.needs import need_module
from tests.rendering.walks import blobs, pixels, tinted
from tests.server.served import PATIENCE, save

expect = need_module("playwright.sync_api").expect

READY = "Placed and grouped, ready to start"
FINISHED = "Finished: everyone is out"
BLUE = 2

_visits = itertools.count()


@contextlib.contextmanager
def opened(browser, server, job="", **options):
    """Yields the server's page, and then asserts that no script failed or asked another host."""
    with visit(browser, f"{server.address}/{job.replace('/jobs/', '#')}", **options) as seen:
        expect(seen.page.locator("#version")).to_have_text(gpucrowd.__version__)
        yield seen.page
    assert not seen.errors
    assert all(each.removeprefix("blob:").startswith(server.address) for each in seen.requests)


def again(page, server, job="", width=1280, height=720):
    """Resets and reloads a page that is already open, which is far quicker than opening one."""
    page.unroute_all()
    page.set_viewport_size({"width": width, "height": height})
    page.goto(f"{server.address}/?{next(_visits)}{job.replace('/jobs/', '#')}")
    expect(page.locator("#version")).to_have_text(gpucrowd.__version__)
    return page


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def press(page, name):
    expect(button(page, name)).not_to_have_attribute("aria-busy", "true")  # or it ignores a click
    button(page, name).click()


def pick(page, paths, by="Add files"):
    with page.expect_file_chooser() as dialog:
        press(page, by)
    dialog.value.set_files(paths)


def drop(page, *paths):
    """Drops files on the page as a file manager does: the browser gets paths, and reads them."""
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": kind, "x": 100, "y": 80, "data": data})


def upload(page, files, folder):
    pick(page, save(files, folder))
    press(page, "Place and group")


def download(page, what, folder):
    """Saves a download in `folder`, under the name that the browser offers. Returns its path."""
    with page.expect_download() as started:
        page.get_by_role("link", name=f"Download {what}").click()
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


def downloaded_result(page, folder):
    with gpucrowd.open_run(download(page, "run file", folder)) as run:
        return run.result()


def figure(page, name):
    return page.locator("#figures tr", has=page.get_by_text(name, exact=True)).locator("td").last


def on_screen(page, holds):
    """Wait until the centres of the blue patches in the picture meet a condition."""
    for _ in range(PATIENCE):
        image = pixels(Image.open(io.BytesIO(page.locator("#picture").screenshot())))
        if holds(found := blobs(tinted(image, BLUE))):
            return found
        page.wait_for_timeout(100)
    pytest.fail(f"the picture stays at {found}")
