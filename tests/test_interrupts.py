"""SIGTERM stops a command as Ctrl-C does, and lets a program's run be resumed."""

import os
import signal
import subprocess
import sys
import time
import weakref

import pytest

import gpucrowd
from gpucrowd.interrupts import deferred_interrupt, sigterm_as_interrupt
from tests.needs import with_checkout
from tests.results.recording import madeup
from tests.results.recording.rooms import write_room

TERMINATE = "lambda *_: signal.raise_signal(signal.SIGTERM)"


def python(folder, *lines):
    code = "\n".join(["import signal, gpucrowd, gpucrowd.cli", *lines])
    command = [sys.executable, "-c", code]
    return subprocess.run(command, cwd=folder, env=os.environ | with_checkout(), timeout=900)


def test_a_program_ends_by_sigterm_once_its_run_has_a_checkpoint(tmp_path):
    write_room(tmp_path)
    ended = python(
        tmp_path,
        "simulation = gpucrowd.Simulation(gpucrowd.load_scene('room.toml'), backend='cpu')",
        f"try: simulation.run('run.h5', progress={TERMINATE})",
        "except KeyboardInterrupt: pass",
    )
    assert ended.returncode == -signal.SIGTERM
    assert sorted(os.listdir(tmp_path)) == ["room.toml", "run.h5", "run.h5.checkpoint"]
    assert gpucrowd.resume(tmp_path / "run.h5").evacuated == 40


@pytest.mark.parametrize(
    ("call", "status"),
    [
        ("gpucrowd.cli.main(['export', 'run.h5', '-o', 'out.txt'])", 130),
        ("gpucrowd.export('run.h5', 'out.txt')", -signal.SIGTERM),
    ],
)
def test_a_terminated_export_leaves_no_part_and_keeps_the_older_file(tmp_path, call, status):
    madeup.record(tmp_path / "run.h5", madeup.setup(), 3.0)
    (tmp_path / "out.txt").write_text("older")
    assert python(tmp_path, f"gpucrowd.Run.frame = {TERMINATE}", call).returncode == status
    assert sorted(os.listdir(tmp_path)) == ["out.txt", "run.h5"]
    assert (tmp_path / "out.txt").read_text() == "older"


def test_a_programs_own_handler_of_sigterm_is_left_alone():
    calls = []
    before = signal.signal(signal.SIGTERM, lambda *_: calls.append("theirs"))
    try:
        with sigterm_as_interrupt(then_terminate=True):
            signal.raise_signal(signal.SIGTERM)
    finally:
        signal.signal(signal.SIGTERM, before)
    assert calls == ["theirs"]


def test_a_second_sigterm_does_not_cut_the_clean_up_short():
    with sigterm_as_interrupt(then_terminate=False), deferred_interrupt() as received:
        signal.raise_signal(signal.SIGTERM)
        signal.raise_signal(signal.SIGTERM)
    assert received.is_set()


def test_a_sigterm_that_arrives_in_a_finaliser_still_interrupts():
    with pytest.raises(KeyboardInterrupt), sigterm_as_interrupt(then_terminate=False):
        garbage = set()
        reference = weakref.ref(garbage, lambda _: signal.raise_signal(signal.SIGTERM))
        del garbage
        assert reference() is None
        for _ in range(6000):
            time.sleep(0.01)
