"""Makes a page's pictures again from its worked examples: python -m tests.manual.pictures PAGE...

`images/NAME.png` is the `NAME.png` that the page's commands or Python write, or else the top of
their `NAME.html` in a browser. The examples' output is shown, to compare with what the page quotes.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from PIL import Image

from tests.browser import chromium, visit
from tests.manual.pages import pictures, run_commands, run_python

MAX_WIDTH = 1000  # pixels
WINDOW = (MAX_WIDTH, 720)


def make(page):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run_commands(page, folder)
        run_python(page, folder)
        for picture in pictures(page):
            web_page = next(folder.rglob(f"{picture.stem}.html"), None)
            if web_page and not any(folder.rglob(picture.name)):
                photograph(web_page, folder / picture.name)
            made = next(folder.rglob(picture.name), None)
            print(f"{picture.name}: {'made' if made else 'not made by this page'}")
            if made:
                store(made, picture)


def photograph(web_page, output):
    with chromium() as browser, visit(browser, web_page.as_uri(), *WINDOW) as seen:
        seen.page.wait_for_timeout(3000)  # a replay draws its first frame after it has loaded
        seen.page.screenshot(path=output)


def store(made, picture):
    if made.suffix == ".png":  # a limited width and 256 colours keep the repository small
        image = Image.open(made).convert("RGB")
        image.thumbnail((MAX_WIDTH, image.height), Image.Resampling.LANCZOS)
        image.quantize(method=Image.Quantize.FASTOCTREE).save(picture, optimize=True)
    else:
        shutil.copy(made, picture)


if __name__ == "__main__":
    for page in sys.argv[1:]:
        make(page)
