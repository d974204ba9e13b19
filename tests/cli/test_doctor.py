import json
import sys

import numpy as np
import pytest
import typer

from gpucrowd import doctor
from gpucrowd.cli.doctor import doctor as command
from gpucrowd.cuda import probe
from tests.emulator import emulated_cupy


@pytest.fixture
def ask(monkeypatch, capsys):
    """Gives `ask(driver, *flags)`: doctor's output with this version of the driver, or None."""

    def ask(driver, *flags):
        for module in (probe, doctor):
            monkeypatch.setattr(module, "driver_version", lambda: driver)
        monkeypatch.setitem(sys.modules, "cupy", emulated_cupy(memory=8 * 10**9))
        monkeypatch.setattr(sys, "argv", ["doctor", *flags])
        with pytest.raises(SystemExit) as end:
            typer.run(command)
        assert not end.value.code
        return capsys.readouterr().out

    return ask


def test_without_a_gpu_it_says_why(ask):
    facts = json.loads(ask(None, "--json"))
    assert (facts["backend"], facts["cuda"]["usable"]) == ("cpu", False)
    assert facts["libraries"]["numpy"] == np.__version__
    assert "not usable: there is no NVIDIA driver" in ask(None)


def test_with_a_gpu_it_names_the_card(ask):
    assert json.loads(ask((13, 1), "--json"))["backend"] == "cuda"
    assert "Emulated GPU, 8.0 GB free, CUDA 13.1 driver" in ask((13, 1))
