"""Fonts for users' names in pictures.

Pictures are lettered in DejaVu Sans, which comes with matplotlib. It has no Chinese, Japanese,
Korean, Thai or Devanagari, so those letters are taken from the fonts that the machine has.
matplotlib 3.11 falls back from font to font within one text, and shapes each script with raqm.

    with fonts.lettering(figure):  # once all its texts are made
        figure.savefig(path)

Code that measures text, or sets a style, asks for `families(texts)` and logs `notice(texts)`.
A user's text also needs `parse_math=False`, or matplotlib reads $...$ as TeX.
"""

import contextlib
import functools
import logging
import unicodedata
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

from gpucrowd.scene.messages import listed, quoted

USUAL = "DejaVu Sans"
# Scripts are told by the first word of a character's name in Unicode. These need fonts-noto-cjk.
_EAST_ASIAN = {"CJK", "HIRAGANA", "KATAKANA", "HANGUL", "BOPOMOFO", "HALFWIDTH", "FULLWIDTH"}
_PLAIN_STYLES = {"Regular", "Book", "Medium", "Normal"}


def families(texts: Iterable[str]) -> list[str]:
    """Returns a list for matplotlib's `font.family`: DejaVu Sans, and what else the texts need."""
    return [USUAL, *map(_family, _choose(_unusual("".join(texts)))[0])]


def notice(texts: Iterable[str]) -> str | None:
    """Returns a message if no font of this machine has some letter of these texts.

    The message names those texts, and the package to install.
    """
    texts = list(dict.fromkeys(texts))
    lacking = _choose(_unusual("".join(texts)))[1]
    if not lacking:
        return None
    names = listed([quoted(text) for text in texts if not lacking.isdisjoint(text)])
    packages = " ".join(sorted({_package(letter) for letter in lacking}))
    return (
        f"no font on this machine has all the letters of {names}, so the picture shows boxes for "
        f"them. Install a font that has them: apt-get install {packages}"
    )


def warn(texts: Iterable[str]) -> None:
    """Logs the `notice`, if there is one."""
    if message := notice(texts):
        logging.getLogger("gpucrowd").warning("notice: %s", message)


@contextlib.contextmanager
def lettering(figure: Figure) -> Iterator[None]:
    """Gives each text of the figure the fonts that it needs, and warns of missing letters.

    Save the figure within the block. Texts that are added later get no fonts.
    """
    texts = [each for each in figure.findobj(Text) if _unusual(each.get_text())]
    fallbacks = families(each.get_text() for each in texts)
    for each in texts:
        each.set_fontfamily(fallbacks)
    warn(each.get_text() for each in texts if each.get_visible())
    with quietly():
        yield


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    """Silences matplotlib's warning for each missing letter, which `notice` replaces."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def font(text: str, bold: bool = False) -> FT2Font:
    """Returns a font with the fallbacks that this text needs. Only this thread may use it."""
    return font_manager.get_font([_usual_file(bold), *_choose(_unusual(text))[0]])


def _usual_file(bold: bool = False) -> str:
    return str(Path(matplotlib.get_data_path(), "fonts", "ttf", f"DejaVuSans{'-Bold' * bold}.ttf"))


@functools.cache
def _usual_letters() -> frozenset[str]:
    regular, bold = (FT2Font(_usual_file(each)).get_charmap() for each in (False, True))
    return frozenset(map(chr, regular.keys() & bold.keys()))


def _unusual(text: str) -> frozenset[str]:
    """Returns the letters of the text that DejaVu Sans lacks."""
    return frozenset(filter(str.isprintable, set(text) - _usual_letters()))


@functools.lru_cache(1024)
def _choose(letters: frozenset[str]) -> tuple[tuple[str, ...], frozenset[str]]:
    """Returns font files for these letters, and the letters that no font has.

    The choice is greedy: each next font is the one with most of the letters that are still missing.
    """
    files = []
    while letters and _installed():
        codes = np.array([ord(letter) for letter in letters])
        has = {path: codes[np.isin(codes, face)] for path, face in _installed().items()}
        best = max(has, key=lambda path: len(has[path]))
        if not len(has[best]):
            break
        files.append(best)
        letters -= set(map(chr, has[best]))
    return tuple(files), letters


@functools.cache
def _installed() -> dict[str, np.ndarray]:
    """Returns the code points of each font file on this machine, with the plainest fonts first.

    matplotlib's own list is not used, as it is made once and misses any font installed later.
    """
    found = []
    for path in font_manager.findSystemFonts():
        try:
            face = FT2Font(path)
        except (OSError, RuntimeError):  # unreadable, or not a font
            continue
        name = face.family_name.replace(" ", "")
        # Colour emoji are bitmaps of one size, and Last Resort has only a box for each letter.
        if face.scalable and "LastResort" not in name and "Emoji" not in name:
            rank = (face.style_name not in _PLAIN_STYLES, "Sans" not in name, len(name), path)
            found.append((rank, path, np.fromiter(face.get_charmap(), np.int32)))
    return {path: codes for _, path, codes in sorted(found)}


@functools.cache
def _family(path: str) -> str:
    """Registers the font file with matplotlib for both weights, and returns its family name."""
    name = f"gpucrowd {Path(path).stem}"
    for weight in (400, 700):
        entry = font_manager.FontEntry(path, name=name, weight=weight, size="scalable")
        font_manager.fontManager.ttflist.append(entry)
    return name


def _package(letter: str) -> str:
    """Returns the Debian package that has a font for this letter."""
    if unicodedata.category(letter) == "So":  # "Symbol, other", which includes emoji
        return "fonts-symbola"
    script = unicodedata.name(letter, "").replace("-", " ").partition(" ")[0]
    return "fonts-noto-cjk" if script in {*_EAST_ASIAN, "IDEOGRAPHIC"} else "fonts-noto-core"
