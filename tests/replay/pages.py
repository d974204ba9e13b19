"""Opening a replay, and reading what it shows."""

import base64
import contextlib
import io
import json

import numpy as np
from PIL import Image
from scipy import ndimage

from tests.browser import visit


@contextlib.contextmanager
def opened(browser, path, width=660, height=520, **options):
    """Yields a replay's page. Afterwards it asserts that nothing was fetched and nothing failed."""
    with visit(browser, path.as_uri(), width, height, **options) as seen:
        seen.page.wait_for_function("() => window.viewer")
        yield seen.page
        assert seen.requests == [path.as_uri()] and seen.errors == []


def people_at(page, time):
    """Seeks to this time, and returns the people whom the viewer shows, by id."""
    script = "async (time) => { await viewer.seek(time); return JSON.stringify(viewer.people()); }"
    listed = json.loads(page.evaluate(script, time))
    return {each["id"]: each for each in listed}


def camera(page):
    return page.evaluate("async () => { await viewer.seek(viewer.time); return viewer.camera; }")


def picture(page, time=None, first=""):
    """The canvas without its labels: the next picture at full size after the script `first`."""
    script = f"""async (time) => {{
      const canvas = document.querySelector("canvas");
      {first};
      await viewer.seek(time ?? viewer.time);
      while (canvas.width < canvas.clientWidth) await viewer.seek(viewer.time);
      return canvas.toDataURL();
    }}"""
    png = base64.b64decode(page.evaluate(script, time).partition(",")[2])
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB")).astype(int)


def tinted(image, channel, by=45):
    """Where red (0), green (1) or blue (2) stands out."""
    return image[..., channel] - np.delete(image, channel, axis=-1).max(axis=-1) > by


def extent(mask):
    """The left, top, right and bottom of the box round all of a mask."""
    rows, columns = np.nonzero(mask)
    return np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])


def middles(mask):
    """The middle (x, y) of the box round each patch of a mask, from left to right."""
    boxes = ndimage.find_objects(ndimage.label(ndimage.binary_dilation(mask, iterations=2))[0])
    found = sorted(((x.start + x.stop) / 2, (y.start + y.stop) / 2) for y, x in boxes)
    return np.reshape(found, (-1, 2))


def labels(page):
    page.evaluate("viewer.seek(viewer.time)")
    return sorted(page.locator(".gc-label:visible").all_inner_texts())
