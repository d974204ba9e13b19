"""Whether a page can be read on a phone and on paper, as Chromium lays it out."""

import subprocess

from tests.browser import visit
from tests.needs import need_program

PHONE = 390  # px
SMALLEST = 10  # px, of a font

# Each picture is set into the page at its own size, where its texts can be measured too.
_FAULTS = """([width, smallest]) => {
  const faults = [], cuts = (a, b) =>
    a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 1 && b.top < a.bottom - 1;
  const size = (element, part) => parseFloat(getComputedStyle(element, part).fontSize);
  document.querySelectorAll("details").forEach(each => each.open = true);
  if (document.documentElement.scrollWidth > width) faults.push("the page scrolls sideways");
  for (const each of document.body.querySelectorAll("*")) {
    const box = each.getBoundingClientRect(), words = each.textContent.trim().slice(0, 60);
    if (!box.width || !words) continue;
    if (box.right > width || each.scrollWidth > each.clientWidth + 1) faults.push(`cut: ${words}`);
    if (Math.min(size(each), size(each, "::before")) < smallest) faults.push(`tiny: ${words}`);
  }
  let labels = 0;
  for (const image of document.querySelectorAll('img[src^="data:image/svg"]')) {
    const bytes = Uint8Array.from(atob(image.src.split(",")[1]), letter => letter.charCodeAt(0));
    const source = new TextDecoder().decode(bytes);
    const parsed = new DOMParser().parseFromString(source, "image/svg+xml");
    const svg = parsed.documentElement, scale = image.width / svg.viewBox.baseVal.width;
    Object.assign(svg.style, {width: `${image.width}px`, height: `${image.height}px`});
    image.replaceWith(svg);
    const frame = svg.getBoundingClientRect(), texts = [...svg.querySelectorAll("text")];
    const floors = [...svg.querySelectorAll('path[style*="fill: #f1efe9"]')];
    for (const text of texts) {
      const box = text.getBoundingClientRect(), what = `${image.alt} ${text.textContent}`;
      const under = other => other !== text && cuts(box, other.getBoundingClientRect());
      labels++;
      if (size(text) * scale < smallest) faults.push(`tiny: ${what}`);
      if (box.left < frame.left - 1 || box.right > frame.right + 1 || box.top < frame.top - 2
        || box.bottom > frame.bottom + 2) faults.push(`cut: ${what}`);
      if (floors.some(under)) faults.push(`over the map: ${what}`);
      if (texts.some(under)) faults.push(`over a label: ${what}`);
    }
  }
  return [faults, labels];
}"""


def on_a_phone(browser, path):
    """Returns what cannot be read on a phone, and how many labels of pictures were measured."""
    with visit(browser, path.as_uri(), PHONE) as seen:
        found = seen.page.evaluate(_FAULTS, [PHONE, SMALLEST])
    assert not seen.errors and [each for each in seen.requests if each[:5] != "data:"] == [
        path.as_uri()
    ]
    return found


def on_paper(browser, path):
    """Prints the page to a PDF, and returns the text of each sheet of paper."""
    pdf = path.with_suffix(".pdf")
    with visit(browser, path.as_uri()) as seen:
        seen.page.pdf(path=pdf, prefer_css_page_size=True)
    command = [need_program("pdftotext"), "-layout", pdf, "-"]
    return subprocess.run(command, capture_output=True, check=True).stdout.decode().split("\f")[:-1]
