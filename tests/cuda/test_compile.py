"""Each CUDA module compiles for a GPU, spills no registers, and has no float64 in the step."""

import importlib
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import gpucrowd
from gpucrowd.cuda.source import COMMENT, OPTIONS, CudaSource
from gpucrowd.resources import shipped
from tests.cuda import nvrtc
from tests.emulator.test_emulator import SAMPLES

PACKAGE = Path(gpucrowd.__file__).parent
# Every CudaSource that the package binds to a top-level name.
SOURCES = {
    value
    for path in PACKAGE.rglob("*.py")
    if re.search(r"^\w+ = CudaSource\(", path.read_text(encoding="utf-8"), re.MULTILINE)
    for name in [".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)]
    for value in vars(importlib.import_module(name)).values()
    if isinstance(value, CudaSource)
}
each_source = pytest.mark.parametrize(
    "source", sorted(SOURCES, key=lambda source: source.files), ids=lambda source: source.files[-1]
)
needs_nvcc = pytest.mark.skipif(not shutil.which("nvcc"), reason="nvcc is absent")


def float64_in_step(text):
    """The float64 instructions of the kernel `step` and of whatever it calls."""
    ptx = COMMENT.sub("", nvrtc.ptx(text))
    bodies = re.split(r"^(?=(?:\.\w+\s+)?\.(?:entry|func)\b)", ptx, flags=re.MULTILINE)[1:]
    named = [(re.search(r"\s([\w$]+)\s*\(", body)[1], body) for body in bodies]
    reached, code = {"step"}, ""
    for _ in named:  # no chain of calls is longer than the list of functions
        code = "".join(body for name, body in named if name in reached)
        reached |= set(re.findall(r"[\w$]+", code))
    return re.findall(r".*\.f64\b.*", code)


def spilled_bytes(text, folder, *options):
    (folder / "module.cu").write_text(text)
    command = ["nvcc", *OPTIONS, "-ftz=true", "-arch=sm_90", "-cubin", "-Xptxas=-v", *options]
    done = subprocess.run([*command, "module.cu"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return max(map(int, re.findall(r"(\d+) bytes spill", done.stderr)))


def test_every_file_of_kernels_belongs_to_a_module():
    files = {path.name for path in shipped("kernels").glob("*.cu*")}
    assert files == {file for source in SOURCES for file in source.files}


@each_source
def test_nvrtc_compiles_the_kernels_whose_launches_are_checked(source):
    assert set(re.findall(r"\.entry (\w+)", nvrtc.ptx(source.text))) == set(source.signatures)


@each_source
def test_the_step_kernel_has_no_float64(source):
    assert not float64_in_step(source.text)


@needs_nvcc
@each_source
def test_no_register_spills(source, tmp_path):
    assert spilled_bytes(source.text, tmp_path) == 0


def test_the_emulators_samples_are_real_cuda():
    assert ".entry talk" in nvrtc.ptx(SAMPLES.text)


def test_a_system_header_is_caught():
    with pytest.raises(nvrtc.CompileError, match=r"math\.h"):
        nvrtc.ptx("#include <math.h>")


@pytest.mark.parametrize("qualifier", ["__forceinline__", "__noinline__"])
@pytest.mark.parametrize(("literal", "caught"), [("0.1", True), ("0.1f", False)])
def test_a_double_literal_in_the_step_is_caught(qualifier, literal, caught):
    text = f"""
        __device__ {qualifier} float scale(float x) {{ return x * {literal}; }}
        extern "C" __global__ void step(float* x) {{ *x = scale(*x); }}
        extern "C" __global__ void other(double* x) {{ *x *= 0.1; }}"""
    assert bool(float64_in_step(text)) == caught


@needs_nvcc
def test_a_spill_is_caught(tmp_path):
    text = """extern "C" __global__ void crowded(volatile float* x) {
        float held[64];
        for (int i = 0; i < 64; ++i) held[i] = x[i];
        for (int i = 0; i < 64; ++i) x[i] = held[63 - i]; }"""
    assert spilled_bytes(text, tmp_path, "-maxrregcount=24") > 0
