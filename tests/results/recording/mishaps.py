"""Runs a scene in forked processes that meet with mishaps. A fork costs no imports.

Usage: python -m tests.results.recording.mishaps FOLDER. Each run's file, exit status and
standard error are left in the folder.
"""

import os
import random
import resource
import signal
import sys
import time
from pathlib import Path

from gpucrowd import cli, open_run
from gpucrowd.results.recording import recorder, writer


def run(folder, name):
    try:
        cli.main(["run", f"{folder}/room.toml", "-o", f"{folder}/{name}.h5", "--backend", "cpu"])
    except SystemExit as ended:
        return ended.code


def fork(folder, name, prepare):
    if pid := os.fork():
        return pid
    with open(folder / f"{name}.err", "w") as sys.stderr:
        prepare()
        status = run(folder, name)
    os._exit(status)


def wait(folder, name, pid):
    (folder / f"{name}.status").write_text(str(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])))


def at_step(step, action):
    observe = recorder.Recorder.observe

    def observe_and_act(self):
        if self._engine.steps >= step:
            recorder.Recorder.observe = observe
            action(self)
        observe(self)

    recorder.Recorder.observe = observe_and_act


def interrupt(folder, name, step, number):
    pid = fork(folder, name, lambda: at_step(step, lambda _: signal.raise_signal(number)))
    wait(folder, name, pid)


def kill(folder, name, step, delay):
    """Kill a run from outside after a delay, so that the kill may fall in a step or a write."""
    reached, tell = os.pipe()

    def write_all_the_time(self):
        self._checkpoint()
        self._background.wait()
        writer.PUBLISH_SECONDS = recorder.RESULTS_SECONDS = recorder.COST_RATIO = 0
        recorder.BATCH_SECONDS = 0
        recorder.CHECKPOINT_SECONDS = 0.01
        self._results_due, self._checkpoint_due = 0, time.monotonic() + 0.01
        os.write(tell, b"!")

    def prepare():
        at_step(step, write_all_the_time)
        recorder.Recorder.finish = lambda *_: signal.pause()

    pid = fork(folder, name, prepare)
    os.close(tell)
    os.read(reached, 1)
    time.sleep(delay)
    os.kill(pid, signal.SIGKILL)
    wait(folder, name, pid)


def main(folder):
    signal.signal(signal.SIGINT, signal.default_int_handler)
    run(folder, "whole")
    with open_run(folder / "whole.h5") as whole:
        steps = int(whole.result().evacuation_time / whole.setup.parameters["simulation"]["dt"])
    limit = (folder / "whole.h5").stat().st_size
    full = fork(folder, "full", lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
    wait(folder, "full", full)
    interrupt(folder, "ctrl-c", steps // 2, signal.SIGINT)
    interrupt(folder, "sigterm", steps // 2, signal.SIGTERM)

    chance = random.Random(15)
    for number in range(20):
        kill(folder, f"kill-{number}", chance.randrange(steps), chance.uniform(0, 0.04))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
