"""`.ci/gpu`: what it makes of stages that pass, fail, hang or cannot start."""

import contextlib
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

SCRIPT = Path(__file__).parents[1] / ".ci/gpu"
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the script is for Linux")

# This runs the script with made-up stages, and as if the machine had a GPU.
MADE_UP = f"""
import runpy, sys
script = runpy.run_path({str(SCRIPT)!r})["main"].__globals__
Command = script["Command"]

def shell(text, **options):
    return lambda scratch, quick: [
        Command("", ("sh", "-c", text, scratch / "kept"), keeps=(scratch / "kept",), **options)
    ]

script.update(GRACE=0.2, examine=lambda: ("A card", ""), STAGES=dict(
    passes=shell("echo fine"),
    fails=shell("echo half >$0; echo the cause; exit 3"),
    misleads=shell("true", fault=lambda: "nothing was measured"),
    hangs=shell("trap '' INT; sleep 100 & echo child $!; wait"),
    absent=lambda scratch, quick: [Command("tool", ("no-such-program",))],
))
sys.exit(script["main"]())
"""


def start(folder, *arguments):
    command = [sys.executable, "-c", MADE_UP, "-o", folder, *arguments]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def verdicts(folder):
    lines = (folder / "summary.txt").read_text().splitlines()[1:]
    return [" ".join(re.sub(r" +\d+ s", "", line, count=1).split()) for line in lines]


def assert_child_ended(folder):
    pid = int(re.search(r"^child (\d+)", (folder / "hangs.txt").read_text(), re.MULTILINE)[1])
    with contextlib.suppress(psutil.NoSuchProcess):
        assert psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


def test_a_stage_that_fails_says_why_and_hides_no_other(tmp_path):
    process = start(tmp_path, "--limit", "2", "hangs", "absent", "misleads", "fails", "passes")
    said = process.communicate()[0]
    assert process.returncode == 1 and said.endswith((tmp_path / "summary.txt").read_text())
    hangs, *others = verdicts(tmp_path)
    assert hangs.startswith("hangs FAILED ran out of time after 2 s")
    assert others == [
        "absent tool FAILED no-such-program is not on PATH",
        "misleads FAILED nothing was measured",
        "fails FAILED exit status 3: the cause",
        "passes passed",
    ]
    assert_child_ended(tmp_path)


def test_only_the_chosen_stages_run_and_a_failed_ones_files_are_kept(tmp_path):
    for stage, status in (("passes", 0), ("fails", 1)):
        with start(tmp_path, stage) as process:
            process.communicate()
        assert process.returncode == status
    assert sorted(os.listdir(tmp_path)) == ["fails.txt", "kept", "passes.txt", "summary.txt"]
    assert (tmp_path / "kept").read_text() == "half\n"


def test_a_signal_ends_the_stage_and_leaves_a_summary(tmp_path):
    with start(tmp_path, "hangs", "passes") as process:
        next(line for line in process.stdout if line.startswith("child"))
        process.send_signal(signal.SIGTERM)
        process.communicate()
    assert process.returncode == 1
    assert [each.partition(":")[0] for each in verdicts(tmp_path)] == [
        "hangs FAILED interrupted",
        "passes FAILED interrupted",
    ]
    assert_child_ended(tmp_path)


def test_without_a_gpu_each_stage_fails_with_the_cause(tmp_path):
    env = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    ended = subprocess.run([sys.executable, SCRIPT, "-o", "out"], cwd=tmp_path, env=env)
    assert ended.returncode == 1
    assert [each.partition(":")[0] for each in verdicts(tmp_path / "out")] == [
        f"{stage} FAILED no usable GPU"
        for stage in ("tests", "sanitizer", "verify", "bench", "stadium", "studies")
    ]
