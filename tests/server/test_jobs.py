"""A job's life, through the routes."""

import io
import json
import os

import numpy as np
import pytest
from PIL import Image

import gpucrowd
from tests.needs import need_gl, without_gl
from tests.rendering.walks import blobs, pixels, tinted
from tests.server.served import ENDLESS, FILES, Server, save


def test_an_upload_is_grouped_then_run_with_the_results_of_a_local_run(
    server, tmp_path, jobs_folder
):
    job = server.submit(FILES, start="false", seed=3, fps=2)
    ready = server.until(job)
    assert (ready["status"], ready["name"], ready["summary"]["time"]) == ("ready", "Hall <b>", 0)
    assert ready["group_sizes"] == {"1": 1, "2": 1, "3": 1}
    scene = gpucrowd.load_scene(save(FILES, tmp_path)[0])
    gpucrowd.group(scene, tmp_path / "groups.csv", seed=3)
    assert server.call("GET", f"{job}/groups.csv").data == (tmp_path / "groups.csv").read_bytes()

    assert server.call("POST", f"{job}/start").status == 202
    done, expected = server.until(job), gpucrowd.Simulation(scene, seed=3).run()
    assert done["status"] == "finished" and done["summary"] == expected.summary()
    times, out = done["curve"]["time"], done["curve"]["evacuated"]
    assert (times[0], out[0], out[-1]) == (0, 0, 6)
    for time, count in zip(times, out, strict=True):
        assert (expected.exit_time < time - 1e-3).sum() <= count
        assert count <= (expected.exit_time <= time + 1e-3).sum()
    with gpucrowd.open_run(server.download(job, tmp_path / "run.h5")) as run:
        assert run.fps == 2 and np.array_equal(run.result().exit_time, expected.exit_time)

    assert server.call("POST", f"{job}/start").status == 409
    assert server.call("POST", f"{job}/cancel").json()["status"] == "finished"
    assert os.listdir(jobs_folder) == [done["id"]]
    assert server.call("DELETE", job).status == 204
    assert server.call("GET", job).status == 404 and not os.listdir(jobs_folder)


def test_jobs_wait_their_turn_and_a_cancelled_one_can_go_on(server, tmp_path):
    first, second = server.submit(ENDLESS), server.submit(example="room")
    third = server.submit(example="reception", max_time=1)
    server.until_running(first)
    listed = server.call("GET", "/jobs").json()
    assert [each["status"] for each in listed] == ["running", "queued", "queued"]
    assert server.call("GET", f"{first}/run.h5").status == 409
    assert server.call("GET", f"{second}/picture.jpg").status == 409

    assert server.call("POST", f"{second}/cancel").json()["status"] == "cancelled"
    stopped = server.call("POST", f"{first}/cancel").json()
    assert stopped["status"] == "cancelled" and stopped["summary"]["evacuation_time"] is None
    with gpucrowd.open_run(server.download(first, tmp_path / "run.h5")) as run:
        assert run.status == "interrupted" and run.result().summary() == stopped["summary"]

    server.call("POST", f"{first}/start")
    server.until_running(first, past=stopped["summary"]["time"])
    short = server.info(third)  # it was ahead in the queue
    assert short["status"] == "out of time" and short["summary"]["evacuation_time"] is None
    assert short["summary"]["evacuated"] + short["summary"]["inside"] == 26
    assert server.info(second)["summary"] is None


def test_a_job_that_crashes_spares_the_server_and_the_next_job(server):
    doomed, following = server.submit(ENDLESS), server.submit(FILES)
    server.until_running(doomed)
    server.child("worker").kill()
    failed = server.until(doomed)
    assert failed["status"] == "failed" and "killed by signal 9" in failed["error"]
    assert server.until(following)["status"] == "finished"


def test_pictures_show_the_run_and_come_again_after_their_process_is_killed(server):
    need_gl()
    job = server.submit(FILES)
    end = server.until(job)["summary"]["time"]

    def picture(**options):
        return server.call("GET", f"{job}/picture.jpg", fields={"size": "640x400"} | options)

    answer = picture(time=0, camera="top", colour="exit")
    image = pixels(Image.open(io.BytesIO(answer.data)))
    shot = json.loads(answer.headers["Gpucrowd-Shot"])
    places = (blobs(tinted(image, 2)) - (320, 200)) * (1, -1) * shot["span"] / 400 + shot["centre"]
    for place in ([2.7, 2], [6, 6], [9, 2]):
        assert np.hypot(*(places - place).T).min() < 0.1
    assert json.loads(picture().headers["Gpucrowd-Shot"])["time"] == pytest.approx(end, abs=1)

    for bad, message in (({"colour": "red"}, "colour: it should be"), ({"level": "x"}, "level")):
        answer = picture(**bad)
        assert answer.status == 400 and message in answer.json()["error"]
    server.child("pictures").kill()
    assert [picture().status, picture().status] == [503, 200]


def test_without_gl_a_job_runs_and_its_picture_names_the_packages(tmp_path):
    """Also, a server that is ended leaves no process and no file behind."""
    (temporary := tmp_path / "temporary").mkdir()
    with Server(env=without_gl(tmp_path / "lib") | {"TMPDIR": str(temporary)}) as server:
        server.until_running(job := server.submit(ENDLESS))
        answer = server.call("GET", f"{job}/picture.jpg")
        assert answer.status == 503 and "libegl1" in answer.json()["error"]
        children = [server.child("worker"), server.child("pictures")]
        assert list(temporary.glob("*/*/run.h5"))
    assert not any(each.is_running() for each in children) and not os.listdir(temporary)
