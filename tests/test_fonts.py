"""Names in any script, on a machine with fonts for them and on one without."""

import contextlib
import logging
import shutil
import subprocess

import ezdxf
import numpy as np
import pytest
from matplotlib import font_manager
from PIL import Image, ImageDraw, ImageFont, features

import gpucrowd
from gpucrowd import fonts
from gpucrowd.rendering.canvas import Canvas, _rasterise
from tests.needs import absent, need_gl, need_program
from tests.rendering.walks import Walk, hall, pixels

# Two names in each script. Without a font both are the same row of boxes.
PAIRS = {
    "zh": ("东门", "西门"),
    "ja": ("ひがし", "みなみ"),
    "th": ("ทาง", "ออก"),
    "hi": ("गमन", "कलश"),
}
EAST, WEST = ("".join(each) for each in zip(*PAIRS.values(), strict=True))


def clear_font_caches():
    for each in (fonts._installed, fonts._choose, _rasterise):
        each.cache_clear()


def file_for(language):
    """Returns a font for the language, found by fontconfig and so not by the code under test."""
    command = [need_program("fc-list"), f":lang={language}", "--format=%{file}\n"]
    found = sorted(subprocess.check_output(command, text=True).split("\n"), key=len)[1:]
    return found[0] if found else absent(f"no font for the language {language} is installed")


@pytest.fixture
def with_fonts():
    for language in ("zh-cn", "ja", "th", "hi"):
        file_for(language)


@pytest.fixture
def without_fonts(monkeypatch):
    monkeypatch.setenv("MPL_IGNORE_SYSTEM_FONTS", "1")
    clear_font_caches()
    yield
    clear_font_caches()


def written(text, size=40):
    picture = Image.new("RGB", (1280, 720))
    Canvas(picture.size, picture).text(20, 100, text, size, (255, 255, 255), "l")
    return picture.crop(picture.getbbox()).convert("L")


def named(name):
    document = hall() | {"crowds": [{"count": 0}]}
    document["exits"][0]["name"] = name
    return document


def rendered(name, folder):
    need_gl()
    run = Walk(named(name), []).record(folder / f"{name}.h5", end=0)
    gpucrowd.render(run, folder / "picture.png", size=(800, 450))
    return pixels(folder / "picture.png")


def checked(name, folder):
    gpucrowd.check(gpucrowd.build_scene(named(name)), folder / "picture.png")
    return pixels(folder / "picture.png")


def imported(name, folder):

    drawing = ezdxf.new(units=6)
    space = drawing.modelspace()
    space.add_lwpolyline(
        [(4, 0), (0, 0), (0, 8), (10, 8), (10, 0), (5, 0)], dxfattribs={"layer": "walls"}
    )
    (folder := folder / name).mkdir()
    drawing.saveas(folder / f"{name}.dxf")
    with contextlib.chdir(folder):  # the picture's heading has the file's name
        gpucrowd.import_plan(f"{name}.dxf", "scene.toml")
    (picture,) = folder.rglob("*.png")
    return pixels(picture)


def notices(caplog):
    return [each.getMessage() for each in caplog.records if each.levelno >= logging.WARNING]


@pytest.mark.filterwarnings("error:Glyph")
@pytest.mark.parametrize("draw", [rendered, checked, imported])
def test_with_fonts_a_picture_tells_names_apart(with_fonts, draw, tmp_path, caplog):
    assert (draw(EAST, tmp_path) != draw(WEST, tmp_path)).any()
    assert not notices(caplog)


@pytest.mark.filterwarnings("error:Glyph")
@pytest.mark.parametrize("draw", [rendered, checked, imported])
def test_without_fonts_one_notice_names_the_text_and_what_to_install(
    without_fonts, draw, tmp_path, caplog
):
    draw(EAST, tmp_path)
    (notice,) = notices(caplog)
    assert EAST in notice and "fonts-noto-cjk fonts-noto-core" in notice
    assert "bad" not in notice, "the other exit's name is legible"


@pytest.mark.parametrize("language", PAIRS)
def test_each_script_needs_its_font(with_fonts, language, request):
    def alike():
        return len({written(each).tobytes() for each in PAIRS[language]}) == 1

    assert not alike()
    request.getfixturevalue("without_fonts")
    assert alike()


@pytest.mark.parametrize("text", ["निकासद्वारक्षेत्र", "ทางออกที่น้ำ", "東出口"])
def test_letters_are_shaped_as_pillows_raqm_shapes_them(with_fonts, text):
    if not features.check("raqm"):
        absent("Pillow has no raqm, which needs libfribidi0")
    (file,), _ = fonts._choose(frozenset(text))
    reference = Image.new("L", (1280, 200))
    ImageDraw.Draw(reference).text((20, 30), text, 255, ImageFont.truetype(file, 60))
    reference, ours = reference.crop(reference.getbbox()), written(text, 60)
    assert ours.size == pytest.approx(reference.size, abs=4)
    inks = [np.ravel(each.resize((60, 12), Image.Resampling.BOX)) for each in (ours, reference)]
    assert np.corrcoef(inks)[0, 1] > 0.9


def test_a_font_is_found_that_matplotlib_has_never_listed(
    with_fonts, request, tmp_path, monkeypatch
):
    new = shutil.copy(file_for("th"), tmp_path / "new.ttf")
    (tmp_path / "broken.ttf").write_text("no font")
    request.getfixturevalue("without_fonts")
    monkeypatch.delenv("MPL_IGNORE_SYSTEM_FONTS")
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: map(str, tmp_path.iterdir()))
    assert fonts.notice(["Gate ทาง"]) is None
    _, family = fonts.families(["Gate ทาง"])
    assert font_manager.findfont(font_manager.FontProperties(family=[family])) == str(new)


def test_latin_greek_and_cyrillic_need_no_font(without_fonts):
    assert fonts.notice(["Süd Έξοδος Выход", "a\nb"]) is None


@pytest.mark.parametrize("text", ["$a$", "</script>", r"$\bad{$"])
def test_markup_is_plain_text(text):
    canvas = Canvas((1280, 720))
    assert written(text).width == pytest.approx(sum(canvas.length(c, 40) for c in text), abs=10)
