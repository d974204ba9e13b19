"""Records and constants arrive in a kernel as declared, and a wrong launch is refused."""

from typing import NamedTuple

import numpy as np
import pytest
from numpy.typing import NDArray

from gpucrowd.cuda.source import CudaSource
from tests.cuda import nvrtc
from tests.emulator import emulated_device


class Inner(NamedTuple):
    big: np.uint64
    small: np.int16


class Padded(NamedTuple):
    """A record whose fields need padding between them, and which holds another record."""

    flag: np.bool_
    points: NDArray[np.float32]
    count: np.int32
    inner: Inner
    scale: np.float32


TEXT = """// λ: __global__ void in a comment is no kernel
extern "C" __global__ void __launch_bounds__(32) echo(
    const Padded p, unsigned seed, /* s, m */ float step, double* __restrict__ seen) {
    const double all[] = {double(p.flag), p.points[3], double(p.count), double(p.inner.big),
        double(p.inner.small), p.scale, double(seed), step, LOW, TENTH, TINY, WHOLE, double(MASK)};
    for (int i = 0; i < 13; ++i) seen[i] = all[i];
}"""
CONSTANTS = {"LOW": -3, "TENTH": 0.1, "TINY": 1e-20, "WHOLE": 2.0, "MASK": np.uint64(2**63)}
RECORD = Padded(
    np.True_, np.float32([[0, 1], [2, 3]]), np.int32(-7), Inner(np.uint64(2**40), np.int16(-2)), 1.5
)


def source_of(folder, text, **more):
    (folder / "module.cu").write_text(text, encoding="utf-8")
    return CudaSource((str(folder / "module.cu"),), **more)


@pytest.fixture
def source(tmp_path):
    return source_of(tmp_path, TEXT, records=(Inner, Padded), constants=CONSTANTS)


def test_records_scalars_and_constants_reach_the_kernel(device, source):
    seen = device.zeros(13, np.float64)
    echo = device.compile(source)["echo"]
    device.launch(echo, 1, 1, device.upload_record(RECORD), 2**32 - 1, 0.25, seen)
    assert list(device.download(seen)) == [
        *(1, 3, -7, 2**40, -2, 1.5, 2**32 - 1, 0.25),
        *(-3, float(np.float32(0.1)), float(np.float32(1e-20)), 2, 2**63),
    ]


def test_the_text_is_ascii_and_nvrtc_lays_out_its_structs_as_numpy_does(source):
    assert source.text.isascii()
    assert "echo_param_0[48]" in nvrtc.ptx(source.text)  # Padded takes 48 bytes


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d, a: a[:3], r"echo\(p, seed, step, seen\) was given 3"),
        (lambda d, a: [a[0], 1.0, *a[2:]], "seed must be uint32, not float"),
        (lambda d, a: [a[0], np.int64(1), *a[2:]], "seed must be uint32, not int64"),
        (lambda d, a: [a[0], -1, *a[2:]], "out of bounds for uint32"),
        (lambda d, a: [*a[:2], np.float64(1), a[3]], "step must be float32, not float64"),
        (lambda d, a: [*a[:3], d.zeros(13, np.float32)], "seen .* not a buffer of float32"),
        (lambda d, a: [*a[:3], np.zeros(13)], "seen must be a device buffer .* not ndarray"),
        (lambda d, a: [tuple(a[0]), *a[1:]], "p must be a Padded, not tuple"),
        (lambda d, a: [RECORD, *a[1:]], r"p\.points must be a device buffer"),
        (lambda d, a: [a[0]._replace(points=a[3]), *a[1:]], r"p\.points .* buffer of float64"),
        (lambda d, a: [a[0]._replace(inner=Inner(1, 0.5)), *a[1:]], r"p\.inner\.small"),
    ],
)
def test_a_wrong_argument_is_refused_by_name(source, change, message):
    """Each change takes the device `d` and the right arguments `a`, and spoils one argument."""
    device = emulated_device()
    right = [device.upload_record(RECORD), 1, 0.25, device.zeros(13, np.float64)]
    with pytest.raises((TypeError, OverflowError), match=message):
        device.launch(device.compile(source)["echo"], 1, 1, *change(device, right))


@pytest.mark.parametrize("parameter", ["long n", "float** rows", "int& n", "Unlisted u", "int a[]"])
def test_a_parameter_that_cannot_be_checked_is_refused(tmp_path, parameter):
    source = source_of(tmp_path, f'extern "C" __global__ void f({parameter}) {{}}')
    with pytest.raises(TypeError, match="f: Python cannot pass"):
        _ = source.signatures


def test_a_kernel_with_a_mangled_name_is_refused(tmp_path):
    with pytest.raises(TypeError, match='extern "C"'):
        _ = source_of(tmp_path, "__global__ void f() {}").signatures


def test_a_python_float_is_refused_as_a_field_and_infinity_as_a_constant():
    class Loose(NamedTuple):
        dt: float

    with pytest.raises(TypeError, match=r"Loose\.dt"):
        _ = CudaSource((), records=(Loose,)).text
    with pytest.raises(ValueError, match="FAR"):
        _ = CudaSource((), constants={"FAR": np.inf}).text
