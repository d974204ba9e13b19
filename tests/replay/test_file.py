"""Making the file, and feeding a viewer from a run that is going on."""

import base64
import json
import os
import subprocess
import sys

import numpy as np
import pytest

import gpucrowd
from gpucrowd.cli import main
from gpucrowd.replay import Feed, blocks, page, viewer_script, viewer_style, write_replay
from gpucrowd.results.recording.files import claimed
from tests.browser import visit
from tests.needs import with_checkout, without_gl
from tests.rendering.walks import ORIGIN, Walk, hall
from tests.replay.pages import opened, people_at


@pytest.fixture
def run_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Walk(hall(), [[4, 4], [8, 8]], [[1, 0], [0, 0]]).record(tmp_path / "run.h5")


def test_the_command_needs_no_opengl_or_vtk_and_states_the_rate(run_file, tmp_path):
    code = """import sys, gpucrowd.cli
try: gpucrowd.cli.main(["render", "run.h5", "-o", "a.html", "--fps", "0.8"])
finally: assert not {"vtkmodules", "pyvista"} & set(sys.modules)"""
    environment = os.environ | with_checkout() | without_gl(tmp_path / "gl")
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True)
    rate = "a frame every 1.5 s (the run has 2 frames a second)"
    assert done.returncode == 0 and f" MB, with {rate}" in done.stdout.decode()
    assert rate in (tmp_path / "a.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run.h5 --size 640x480", "size is for a still or a video"),
        ("run.h5 --trails 3", "trails is for a still or a video"),
        ("run.h5 --camera orbit", "the camera 'orbit' is for a video"),
        ("run.h5 --start 9", "start 9 s is after the run's end, at 4 s"),
        ("run.h5 --start 2 --end 1", "end: it should be after the start"),
        ("run.h5 --start 2 --time 1", "time: it should be between the start and the end"),
        ("run.h5 --fps 0", "fps: it should be greater"),
        ("run.h5 --level roof", 'unknown level "roof"'),
        ("run.h5 --follow 7", "nobody has the id '7'"),
        ("none.h5", "it was recorded with fps 0"),
    ],
)
def test_bad_input_is_named_and_loses_nothing(run_file, tmp_path, capsys, line, message):
    Walk(hall(), [[4, 7]]).record(tmp_path / "none.h5", fps=0.0)
    (tmp_path / "a.html").write_text("older")
    with pytest.raises(SystemExit) as ending:
        main(["render", "-o", "a.html", *line.split()])
    assert ending.value.code == 2 and message in capsys.readouterr().err
    assert sorted(os.listdir()) == ["a.html", "none.h5", "run.h5"]
    assert (tmp_path / "a.html").read_text() == "older"


def test_options_choose_the_part_and_the_opening_view(browser, run_file, tmp_path):
    options = {"start": 1.2, "end": 3, "time": 2, "speed": 3, "colour": "group", "follow": 101}
    gpucrowd.render(run_file, tmp_path / "a.html", **options)
    with opened(browser, tmp_path / "a.html") as shown:
        assert shown.locator(".gc-axis span").all_inner_texts()[::2] == ["0:01.0", "0:03.0"]
        assert shown.evaluate("[viewer.time, viewer.speed]") == [2, 3]
        assert shown.inner_text(".gc-note").startswith("id 101")
        assert shown.inner_text(".gc-legend b") == "Companions"
        assert "only a part of the run" in shown.inner_text("footer")
        assert people_at(shown, 9)["100"]["x"] - ORIGIN[0] == pytest.approx(7, abs=0.01)


def test_frames_are_left_out_until_it_fits_but_never_the_last(browser, tmp_path, monkeypatch):
    random = np.random.default_rng(1)
    walk = Walk(hall(200, 120), random.uniform(40, 80, (2000, 2)), random.normal(0, 0.5, (2000, 2)))
    path, output = walk.record(tmp_path / "run.h5", end=20.2, fps=5.0), tmp_path / "a.html"
    whole = write_replay(path, output)
    monkeypatch.setattr(page, "DEFAULT_LIMIT_BYTES", whole.size - 40_000)
    fitted = write_replay(path, output)
    assert (
        whole.fps == 5 > fitted.fps
        and output.stat().st_size == fitted.size <= page.DEFAULT_LIMIT_BYTES
    )
    with opened(browser, output) as shown:
        assert fitted.rate in shown.inner_text("footer")
        x = walk.start[0, 0] + 20.2 * walk.velocity[0, 0] + walk.plan.origin[0]
        assert people_at(shown, 20.2)["100"]["x"] == pytest.approx(x, abs=0.01)
    monkeypatch.setattr(page, "HARD_LIMIT_BYTES", whole.size - 1)
    with pytest.raises(gpucrowd.InputError, match="Give a lower fps"):
        write_replay(path, output, fps=5)
    assert output.stat().st_size == fitted.size


@pytest.mark.parametrize("harm", ["cut short", "damaged"])
def test_a_damaged_or_truncated_file_says_so(browser, run_file, tmp_path, harm):
    gpucrowd.render(run_file, output := tmp_path / "a.html")
    whole = output.read_bytes()
    at = whole.rindex(b"</script>") - 20
    other = b"A" if whole[at : at + 1] != b"A" else b"B"
    output.write_bytes(whole[:at] + (other + whole[at + 1 :] if harm == "damaged" else b""))
    with visit(browser, output.as_uri()) as seen:
        seen.page.get_by_text(f" is {harm}.").wait_for()
        assert seen.page.locator("canvas").count() == 0


def test_a_live_viewer_waits_for_frames_and_gets_over_a_failure(browser, tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "_INTERVALS", (2, 3))
    path, failures = tmp_path / "run.h5", []

    def serve(part, index):
        if failures and part == "block":
            raise failures.pop()
        if part == "block":
            return base64.b64encode(feed.block(index)).decode()
        return json.dumps(getattr(feed, part)(), allow_nan=False)

    with claimed(path), visit(browser, "about:blank", 500, 500) as seen:
        walk = Walk(hall(), [[4, 4]], [[1, 0]]).begin(path)
        walk.write_until(1)
        with gpucrowd.open_run(path) as run:
            feed, shown = Feed(run), seen.page
            shown.expose_function("serve", serve)
            shown.add_style_tag(content=viewer_style())
            shown.add_script_tag(content=viewer_script())
            shown.evaluate("""async () => {
              const json = (part) => async () => JSON.parse(await serve(part, 0));
              const block = async (k) => GpucrowdViewer.fromBase64(await serve("block", k)).buffer;
              const source = { scene: json("scene"), progress: json("progress"), block };
              window.viewer = await GpucrowdViewer.create(document.body, source, { live: true });
              viewer.speed = 10;
              viewer.play(true);
            }""")
            shown.wait_for_function("() => viewer.time === 1 && viewer.playing")
            walk.write_until(4)
            failures.append(OSError("The server does not answer."))
            shown.evaluate("viewer.refresh()")
            shown.wait_for_function("() => viewer.time === 4")
            assert not failures and shown.inner_text(".gc-message") == ""
            assert people_at(shown, 1.25)["100"]["x"] - ORIGIN[0] == pytest.approx(5.25, abs=0.01)
            assert feed.progress()["outcome"].startswith("No evacuation time")
            with pytest.raises(gpucrowd.InputError, match="no block 3; there are 3"):
                feed.block(3)
            shown.evaluate("viewer.destroy()")
            assert shown.locator(".gc-viewer").count() == 0
        walk.writer.close()
