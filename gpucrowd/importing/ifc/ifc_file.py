"""Opens an IFC file, and refuses one that is damaged, foreign or too large."""

import graphlib
import re
import tempfile
import zipfile
import zlib
from pathlib import Path
from typing import Any

from gpucrowd.errors import GpucrowdError
from gpucrowd.limits import check_limit
from gpucrowd.scene.files import read_file
from gpucrowd.scene.messages import Where, plain

MAX_BYTES = 300_000_000  # of the model's text, packed or not; parsing takes ten times as much

# IfcOpenShell only logs these faults, and reads on without the instances that they concern.
_DAMAGE = re.compile(
    r"(Instance reference #\d+ used by instance #\d+|Entity with name .* not found in schema"
    r"|Expected \d+ attribute values, found|Overwriting instance with name|[Tt]oken .* at offset).*"
)
# The classes whose instances can refer to each other in a circle.
_NESTING = (
    "IfcLocalPlacement",
    "IfcBooleanResult",
    "IfcMappedItem",
    "IfcRepresentationMap",
    "IfcShapeRepresentation",
    "IfcCompositeCurve",
    "IfcCompositeCurveSegment",
    "IfcTrimmedCurve",
    "IfcDerivedProfileDef",
)


def open_model(path: Path, where: Where) -> Any:
    """Return the model as an `ifcopenshell.file`. It may be plain or zipped."""
    try:
        import ifcopenshell
    except ImportError as error:
        raise GpucrowdError(
            f'reading an IFC model needs IfcOpenShell ({error}): pip install "gpucrowd[ifc]"'
        ) from None
    content = read_file(path, MAX_BYTES, where)
    if content.startswith(b"PK"):
        content = _unpacked(path, where)
    content = content.removeprefix(b"\xef\xbb\xbf")
    _check_ends(content, where)
    ifcopenshell.get_log()  # reading the log empties it
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "model.ifc")
        copy.write_bytes(content)
        try:
            model = ifcopenshell.open(copy)
        except ifcopenshell.SchemaError as error:
            raise where.error(
                f"it is not an IFC 2x3 or IFC 4 model ({plain(str(error))})"
            ) from None
        except (ifcopenshell.Error, OSError, RuntimeError, ValueError) as error:
            raise damaged(str(error).removesuffix(", check logs"), where) from None
    if fault := _DAMAGE.search(ifcopenshell.get_log()):
        raise damaged(fault[0], where)
    _check_cycles(model, where)
    for each in model.by_type("IfcProduct"):
        if not isinstance(each.GlobalId, str | None):  # meshing it can crash the process
            raise damaged(f"the GlobalId of instance #{each.id()} is not text", where)
    return model


def damaged(cause: str, where: Where) -> GpucrowdError:
    return where.error(f"it is damaged ({plain(cause)}); export it again")


def _check_cycles(model: Any, where: Where) -> None:
    """Refuse circular references, which IfcOpenShell would follow until the process crashes."""
    graph = {
        each.id(): [
            member.id()
            for value in each
            for member in (value if isinstance(value, tuple) else [value])
            if hasattr(member, "id")
        ]
        for kind in _NESTING
        for each in model.by_type(kind)
    }
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        raise damaged(f"instance #{error.args[1][0]} refers to itself", where) from None


def _unpacked(path: Path, where: Where) -> bytes:
    try:
        with zipfile.ZipFile(path) as archive:
            models = [
                member
                for member in archive.infolist()
                if member.filename.lower().endswith(".ifc") and "__MACOSX" not in member.filename
            ]
            if len(models) != 1:
                raise where.error(f"the archive must hold one .ifc file, and holds {len(models)}")
            check_limit(where.text, models[0].file_size, MAX_BYTES, "bytes once unpacked")
            with archive.open(models[0]) as member:
                return member.read(models[0].file_size)
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError) as error:
        raise damaged(str(error), where) from None


def _check_ends(content: bytes, where: Where) -> None:
    if not content.strip():
        raise where.error("it is empty")
    if b"ISO-10303-21" not in content[:4096]:
        hint = "; export ifcXML as plain IFC" if content.lstrip().startswith(b"<") else ""
        raise where.error(f'it is not an IFC file, which starts with "ISO-10303-21;"{hint}')
    if b"END-ISO-10303-21" not in content[-4096:]:
        raise where.error('it is cut short: its last line is not "END-ISO-10303-21;"')
