"""Whole IFC files: the damaged, the foreign, the packed and the real."""

import re
import sys
import zipfile
from pathlib import Path

import pytest

import gpucrowd
from gpucrowd.errors import GpucrowdError, InputError
from gpucrowd.importing.ifc import ifc_file, read_ifc
from gpucrowd.importing.options import Options
from gpucrowd.scene.messages import Where
from tests.importing.ifc_models import Model, two_rooms

SHARED = Path(__file__).parents[3] / "shared" / "data" / "ifc"


@pytest.fixture(scope="module")
def text():
    model = Model(unit="mm")
    two_rooms(model)
    return model.file.to_string()


def read(path, text=None, **options):
    if text is not None:
        path.write_text(text)
    return read_ifc(path, Options(**options), Where(path.name))


def changed(pattern, new):
    return lambda text: re.sub(pattern, new, text, count=1)


@pytest.mark.parametrize(
    "damage, cause",
    [
        (lambda text: "", "it is empty"),
        (lambda text: "0\nSECTION\n", "it is not an IFC file"),
        (lambda text: "<?xml version='1.0'?>", "export ifcXML as plain IFC"),
        (lambda text: "PK" + text, "it is damaged"),
        (lambda text: text[: len(text) // 2], "it is cut short"),
        (changed("'IFC4'", "'AUTOMOTIVE_DESIGN'"), "it is not an IFC 2x3 or IFC 4 model"),
        (changed(r"#\d+=IFCPOLYLINE.*\n", ""), "it is damaged .*not found"),
        (changed(r"IFCWALL\('[^']*'", "IFCWALL(7"), "it is damaged"),
        (changed("IFCWALL", "IFCWOLL"), "it is damaged .*IFCWOLL"),
        (changed(r"(IFCWALL\('[^']*').*", r"\1);"), "it is damaged"),
        (changed(r"(IFCBUILDINGSTOREY.*,)0\.\)", r"\1'low')"), "it is damaged"),
        (changed(r"(#\d+)(=IFCLOCALPLACEMENT\()\$", r"\1\2\1"), "refers to itself"),
        (lambda text: text.replace("ION((0.,0.,1.", "ION((0.,0.,0."), "axis with no direction"),
        (changed(r"(?s)DATA;.*ENDSEC;", "DATA;\nENDSEC;"), "it has no spaces, walls or slabs"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, damage, cause):
    with pytest.raises(InputError, match=f"^a.ifc: .*{cause}"):
        read(tmp_path / "a.ifc", damage(text))


def test_a_wrong_unit_is_refused_and_can_be_corrected(tmp_path, text):
    right = read(tmp_path / "a.ifc", text).levels[0].floor.area
    with pytest.raises(InputError, match=r"2\.8e\+03 m high; if its unit is wrong, give --units"):
        read(tmp_path / "a.ifc", text.replace(".MILLI.", "$"))
    assert read(tmp_path / "a.ifc", units="mm").levels[0].floor.area == pytest.approx(right, 1e-4)


def test_a_packed_model_is_read_and_limited_by_its_unpacked_size(tmp_path, text, monkeypatch):
    packed = tmp_path / "a.ifczip"
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("folder/a.ifc", text)
    assert read(packed) == read(tmp_path / "a.ifc", text)
    monkeypatch.setattr(ifc_file, "MAX_BYTES", len(text) - 1)
    with pytest.raises(InputError, match="bytes once unpacked; the limit is"):
        read(packed)
    with pytest.raises(InputError, match="bytes in the file; the limit is"):
        read(tmp_path / "a.ifc")


def test_without_ifcopenshell_the_error_names_the_extra(tmp_path, text, monkeypatch):
    monkeypatch.setitem(sys.modules, "ifcopenshell", None)
    with pytest.raises(GpucrowdError, match=re.escape('pip install "gpucrowd[ifc]"')):
        read(tmp_path / "a.ifc", text)


@pytest.mark.parametrize(
    "name, storeys, exits, doors",
    [
        ("AmplifyModel", 1, 2, 6),
        ("duplex", 2, 4, 10),
        pytest.param("AC20-FZK-Haus", 2, 2, 3, marks=pytest.mark.slow),
        pytest.param("AC11-Institute-Var-2-IFC", 5, 1, 76, marks=pytest.mark.slow),
    ],
)
def test_a_real_model_imports_with_no_option_and_empties(tmp_path, name, storeys, exits, doors):
    if not (path := SHARED / f"{name}.ifc").exists():
        pytest.skip("the shared models are not beside the checkout")
    imported = gpucrowd.import_plan(path, tmp_path / "a.toml", density=0.5)
    assert imported.ok
    assert (imported.storeys, imported.exits, imported.doors) == (storeys, exits, doors)
    result = gpucrowd.Simulation(gpucrowd.load_scene(imported.scene), backend="cpu").run()
    assert result.evacuated == result.placed
