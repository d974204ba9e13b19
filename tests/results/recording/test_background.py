"""The writer's thread: it overlaps the steps, is never far behind them, and reports its errors."""

import threading

import pytest

import gpucrowd
from gpucrowd.results.recording import recorder
from gpucrowd.results.recording.background import Background
from gpucrowd.results.recording.writer import RunWriter
from tests.results.recording.rooms import contents, write_room

COST_RATIO = 120  # s, for what must happen at once


@pytest.fixture
def scene(tmp_path):
    return gpucrowd.load_scene(write_room(tmp_path))


def test_the_steps_go_on_while_a_frame_is_written_until_the_backlog_is_full(
    scene, tmp_path, backend, monkeypatch
):
    def record(name):
        gpucrowd.Simulation(scene, backend=backend).run(tmp_path / name, max_time=2, fps=5)

    record("prompt.h5")
    add, wait, observe = RunWriter.add, Background.wait, recorder.Recorder.observe
    full, recorders, ahead = threading.Event(), [], []

    def add_late(self, *frame):
        assert full.wait(COST_RATIO)
        ahead.append(recorders[0]._taken - self.frames)
        add(self, *frame)

    def tell_when_full(self, unfinished=0):
        if len(self._jobs) > unfinished:
            full.set()
        wait(self, unfinished)

    monkeypatch.setattr(RunWriter, "add", add_late)
    monkeypatch.setattr(Background, "wait", tell_when_full)
    monkeypatch.setattr(recorder.Recorder, "observe", lambda r: (recorders.append(r), observe(r)))
    for name, value in {"BATCH_FRAMES": 1, "MOST_BATCHES": 4, "RESULTS_SECONDS": 1e9}.items():
        monkeypatch.setattr(recorder, name, value)
    record("late.h5")
    assert ahead[0] == max(ahead) == 4 + 1 and len(ahead) == 11
    assert contents(tmp_path / "late.h5") == contents(tmp_path / "prompt.h5")


@pytest.mark.parametrize("part", ["add", "publish", "update"])
def test_an_error_in_the_thread_reaches_the_caller_and_the_run_resumes(
    scene, tmp_path, monkeypatch, part
):
    gpucrowd.Simulation(scene, backend="cpu").run(tmp_path / "whole.h5")
    with monkeypatch.context() as broken, pytest.raises(ZeroDivisionError):
        broken.setattr(RunWriter, part, lambda *_: 1 / 0)
        gpucrowd.Simulation(scene, backend="cpu").run(tmp_path / "run.h5")
    assert not [each for each in threading.enumerate() if each.name.startswith("gpucrowd-writer")]
    with gpucrowd.open_run(tmp_path / "run.h5") as run:
        assert run.status == "interrupted"
    gpucrowd.resume(tmp_path / "run.h5")
    assert contents(tmp_path / "run.h5") == contents(tmp_path / "whole.h5")


def test_no_job_is_done_after_one_that_failed():
    background, queued, done = Background(3), threading.Event(), []
    background.add(lambda: (queued.wait(COST_RATIO), 1 / 0))
    background.add(lambda: done.append(True))
    queued.set()
    with pytest.raises(ZeroDivisionError):
        background.wait()
    background.close()
    assert not done
