"""A user's program, written against the manual of release 0.1.0 (commit cdaeea3).

It uses every function, argument, flag and route that this manual documents, and nothing internal.
It passes on that release and must pass on every later one, so mend the product, never this file.

Usage, in an empty folder: python program_0_1_0.py PART...
"""

import contextlib
import csv
import io
import json
import os
import re
import runpy
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import shapely
import urllib3
from PIL import Image

import gpucrowd

SCENE = """
name = "Two floors"
levels = [
  { name = "ground", walkable = "floor.wkt" },
  { name = "first", walkable = "floor.wkt", elevation = 3 },
]
exits = [
  { name = "east", level = "ground", shape = [[14, 4], [14, 6]] },
  { name = "north", level = "ground", shape = [[11, 8], [13, 8]] },
]
lines = [{ name = "middle", level = "ground", shape = [[10, 0], [10, 8]] }]
crowds = [
  { level = "ground", count = 24, in_groups = 0.5, area = [[0, 3], [8, 3], [8, 8], [0, 8]] },
  { level = "first", count = 4, area = [[0, 3], [3, 3], [3, 8], [0, 8]] },
]
limits = { evacuation_time = 200 }

[[stairs]]
lower = { level = "ground", edge = [[9, 0], [9, 1.5]] }
upper = { level = "first", edge = [[4, 0], [4, 1.5]] }
"""
FLOOR = "POLYGON ((0 0, 14 0, 14 8, 0 8, 0 0))"
PEOPLE = 28

SUMMARY = (
    "scene backend seed status time placed evacuated inside evacuation_time exits groups stuck"
)
METRICS = """time_50 time_95 evacuation_time waiting_time mean_waiting_time peak_density
    congested_share congested_area separation mean_separation group_gap"""
VIEW = {"time": 1, "speed": 2, "camera": "follow", "follow": "1", "colour": "group"}
VIEW |= {"level": "ground", "trails": 2, "spread": 2}
STILL = {"time": 2, "colour": "density", "level": "ground", "trails": 1, "azimuth": 30, "tilt": 40}
STILL |= {"zoom": 1.5, "centre": "7,4", "spread": 1, "size": "320x200", "camera": "overview"}


def has(found, names):
    missing = [name for name in names.split() if name not in found]
    assert not missing, f"{missing} are missing"


def has_members(owner, names):
    for name in names.split():
        getattr(owner, name)


def raised(function, *arguments, **options):
    try:
        function(*arguments, **options)
    except Exception as error:
        return error
    raise AssertionError(f"{function} raised nothing")


def command(line, *more, status=0):
    """Run `gpucrowd` with the words of `line`, and give its output, parsed if that is JSON.

    It runs as `python -m gpucrowd` does, but in this process, which saves seconds of imports.
    """
    sys.argv, output = ["gpucrowd", *line.split(), *more], io.StringIO()
    try:
        with contextlib.redirect_stdout(output):
            runpy.run_module("gpucrowd", run_name="__main__")
    except SystemExit as ended:
        assert ended.code == status, f"{line}: status {ended.code}"
    else:
        assert status == 0, f"{line}: status 0"
    return json.loads(output.getvalue()) if "--json" in line else output.getvalue()


def flags(options):
    return " ".join(f"--{key} {value}" for key, value in options.items())


def rows(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def is_picture(path, size=None):
    with Image.open(path) as image:
        return image.size == (size or image.size) and np.asarray(image.convert("L")).std() > 2


def is_page(path):
    return "</html>" in Path(path).read_text("utf-8")


def record(path="run.h5"):
    return gpucrowd.Simulation(gpucrowd.load_scene("scene.toml"), backend="cpu").run(path)


def scenes():
    assert gpucrowd.__version__ in command("--version")
    assert "--max-time" in command("run --help")
    has(gpucrowd.list_examples(), "room reception school station festival stadium")
    assert "stadium" in command("example")
    command("example room copied")
    assert gpucrowd.load_scene(path="copied/room.toml").name
    assert Path(gpucrowd.copy_example(name="reception", folder="other")).is_file()

    document = {"exits": [{"name": "east", "shape": [(14, 4), (14, 6)]}], "crowds": [{"count": 9}]}
    for walkable, files in [
        (shapely.box(0, 0, 14, 8), "."),
        ("floor.wkt", "."),
        ("sent.wkt", {"sent.wkt": FLOOR.encode()}),
    ]:
        built = gpucrowd.build_scene(document | {"geometry": {"walkable": walkable}}, files=files)
        assert gpucrowd.check(built).people == 9 and not built.notices
    error = raised(gpucrowd.build_scene, document={"exit": []}, label="mine")
    assert "mine" in str(error)
    assert all(
        isinstance(error, kind)
        for kind in (gpucrowd.InputError, gpucrowd.GpucrowdError, ValueError)
    )

    scene = gpucrowd.load_scene("scene.toml")
    shut = scene.replace(
        changes={"exits.east.closes_at": 0, "exits.north": None, "crowds.0.count": 5}
    )
    checked = gpucrowd.check(scene=shut, output="plan.svg")
    has_members(checked, "scene ok people area notices findings")
    has_members(checked.findings[0], "severity kind message level x y people")
    has(checked.summary()["findings"][0], "severity kind message level x y people")
    assert (checked.ok, checked.people, checked.findings[0].kind) == (False, 9, "unreachable")
    assert gpucrowd.check("scene.toml", "plan.pdf").ok and Path("plan.pdf").is_file()
    has(command("check scene.toml -o plan.png --json"), "scene ok people area notices findings")
    assert is_picture("plan.png") and Path("plan.svg").is_file()
    command("check missing.toml", status=2)

    groups = gpucrowd.group(scene=scene, output="groups.csv", backend="cpu", seed=2)
    assert len(groups.id) == len(groups.group) == len(groups.medoid) == PEOPLE
    command("group scene.toml -o same.csv --backend cpu --seed 2")
    has(rows("same.csv")[0], "id group medoid")
    assert rows("same.csv") == rows("groups.csv")
    assert command("doctor --json")["backend"] in ("cpu", "cuda")


def simulating():
    scene = gpucrowd.load_scene("scene.toml")
    simulation = gpucrowd.Simulation(scene=scene, backend="cpu", seed=1)
    simulation.step()
    simulation.step(n=9)
    has_members(simulation, "dt done time placed evacuated inside backend seed notices")
    assert abs(simulation.time - 10 * simulation.dt) < 1e-6 and not simulation.done
    state = simulation.state()
    assert isinstance(state, gpucrowd.State)
    has_members(state, "time id x y z vx vy level group person")
    assert state.x.dtype == np.float64 and set(state.level) == {"ground", "first"}
    assert simulation.result().evacuation_time is None

    seen = []
    stopped = simulation.run(output="run.h5", max_time=2, fps=4, progress=seen.append)
    assert seen[0] is simulation and stopped.status == "out of time"
    has(stopped.stuck()[0], "count x y level ids")
    assert len(stopped.remaining.id) == stopped.inside > 0
    cancelled = raised(gpucrowd.resume, "run.h5", progress=lambda _: 1 / 0)
    assert isinstance(cancelled, ZeroDivisionError)
    result = gpucrowd.resume(path="run.h5", scene=scene, backend="cpu", max_time=200, progress=id)
    assert isinstance(result, gpucrowd.Result) and sum(result.exits.values()) == PEOPLE
    has(result.summary(), SUMMARY)
    has_members(result, SUMMARY.removeprefix("scene"))
    for name in ["id", "group", "exit", "exit_time", "entry_time", "waiting_time", "separation"]:
        assert len(getattr(result, name)) == PEOPLE
    assert np.isfinite(result.line_times["middle"]).all()
    has_members(result.density, "size x y level peak congested_time")

    with gpucrowd.open_run(path="run.h5") as run:
        run.refresh()
        assert isinstance(run, gpucrowd.Run) and (run.name, run.status) == (scene.name, "finished")
        assert (run.fps, run.times[4], run.evacuated[-1]) == (4, 1, PEOPLE)
        assert run.frame_count == len(run.times) and len(run.state(index=-1).id) == 0
        assert run.result().summary() == result.summary()
        assert run.versions["gpucrowd"] == gpucrowd.__version__ and not run.notices
    gpucrowd.open_run("run.h5").close()
    Path("cut.h5").write_bytes(Path("run.h5").read_bytes()[:9000])
    assert isinstance(raised(gpucrowd.open_run, "cut.h5"), gpucrowd.InputError)

    line = "run scene.toml -o same.h5 --backend cpu --seed 1 --fps 4 --json"
    assert command(f"{line} --max-time 2", status=3)["evacuation_time"] is None
    assert command(f"{line} --resume") == result.summary()
    assert "Two floors" in command("run scene.toml --backend auto --fps 0")
    command("run scene.toml --backend cuda", status=1)


def results():
    result = record()
    figures = command("report run.h5 -o report.html --json")
    has(figures, f"{SUMMARY} {METRICS} exit_flows line_flows levels warnings limits verdict")
    has(figures["exit_flows"]["east"], "count first last flow")
    has(figures["line_flows"]["middle"], "count first last flow")
    has(figures["levels"]["ground"], "peak_density x y congested_time congested_area")
    has(figures["limits"]["evacuation_time"], "limit value verdict")
    assert figures["verdict"] == "pass" and is_page("report.html")
    with gpucrowd.open_run("run.h5") as run:
        for source in (result, run, "run.h5"):
            assert gpucrowd.report(run=source, output=None)["time_95"] == figures["time_95"]
        for name in ("pedpy.h5", "pedpy.hdf5", "text.txt", "jupedsim.sqlite"):
            assert isinstance(gpucrowd.export(run, name), list) and Path(name).is_file()

    part = {"level": "ground", "start": 1, "end": 3, "region": "0,0,9,8", "stride": 2}
    gpucrowd.export(run="run.h5", output="part", format="csv", **part)
    command(f"export run.h5 -o part.csv --format csv {flags(part)}")
    has(rows("part.csv")[0], "id frame time x y z vx vy level group")
    assert rows("part") == rows("part.csv")
    assert all(1 <= float(row["time"]) <= 3 and float(row["x"]) < 9 for row in rows("part"))
    for format in ("pedpy", "txt", "jupedsim"):
        gpucrowd.export("run.h5", format, format, region=FLOOR)
        assert Path(format).is_file()
    gpucrowd.export("run.h5", "people.csv", "people")
    columns = "id group level x y speed radius delay entry_time exit exit_time waiting_time"
    has(rows("people.csv")[0], f"{columns} separation line:middle")


def pictures():
    record()
    command(f"render run.h5 -o still.png {flags(STILL)}")
    assert is_picture("still.png", (320, 200))
    video = "--start 1 --end 2 --speed 2 --fps 6 --size 160x160"
    command(f"render run.h5 -o video.mp4 {video} --camera orbit --color exit --center 7,4")
    assert Path("video.mp4").stat().st_size > 1000
    command("render run.h5 -o followed.png --follow 1 --size 160x160")
    counts = []
    with gpucrowd.open_run("run.h5") as run:
        gpucrowd.render(run=run, output="same.png", **STILL | {"size": (320, 200)})
        video = {"start": 1, "end": 2, "speed": 2, "fps": 6, "size": (160, 160), "colour": "speed"}
        gpucrowd.render(run, "top.gif", progress=lambda *c: counts.append(c), camera="top", **video)
        gpucrowd.render(run, "last.png", camera="follow", colour="group", size=(160, 160))
    assert Path("same.png").read_bytes() == Path("still.png").read_bytes()
    assert counts[-1][0] == counts[-1][1] > 1
    assert all(map(is_picture, ["top.gif", "followed.png", "last.png"]))

    # With no display the viewer takes its options, and then says that this machine cannot do it.
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        os.environ.pop(name, None)
    command(f"view run.h5 {flags(VIEW)}", status=1)
    error = raised(gpucrowd.view, run="run.h5", **VIEW)
    assert isinstance(error, gpucrowd.GpucrowdError) and not isinstance(error, gpucrowd.InputError)


def studies():
    from distributed import LocalCluster

    Path("other.toml").write_text(SCENE.replace("Two floors", "Other").replace("24", "12"))
    line = "study scene.toml other.toml -o study --runs 2 --seed 3 --max-time 200 --backend cpu"
    change = "north lost: exits.north.closes_at=0, crowds.0.delay={uniform=[0, 2]}"
    summary = command(f"{line} --workers 1 --json", "--variant", change)
    has(summary, "runs first_seed unfinished warnings notices variants")
    variant = summary["variants"][1]
    has(variant, "title scene variant finished unfinished unfinished_seeds mean centile_95")
    has(variant, "centile_seed mean_at_least fastest median slowest difference means")
    has(variant, "exit_flows line_flows limits verdict")
    has(variant["difference"], "value low high against slower faster")
    has(variant["means"], METRICS)
    has(variant["exit_flows"]["east"], "count flow runs_with_flow")
    has(variant["limits"]["evacuation_time"], "value low high limit verdict")
    table = rows("study/runs.csv")
    has(
        table[0], f"scene variant seed status time placed evacuated inside groups backend {METRICS}"
    )
    has(table[0], "exit_count:east exit_flow:east line_count:middle line_flow:middle")
    assert len(table) == 8 and is_page("study/report.html") and Path("study/study.sqlite").is_file()

    with LocalCluster(
        n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        address, calls = cluster.scheduler_address, []
        command(f"study scene.toml -o short --runs 1 --max-time 1 --scheduler {address}", status=3)
        study = gpucrowd.study(
            scenes=[gpucrowd.load_scene("scene.toml")],
            output="same",
            runs=2,
            variants={"east lost": {"exits.east.closes_at": 0}},
            seed=3,
            max_time=200,
            backend="cpu",
            workers=None,
            scheduler=address,
            progress=lambda done, total, workers: calls.append((done, total)),
        )
    assert isinstance(study, gpucrowd.Study) and len(study.rows) == 4 and calls[-1] == (4, 4)
    assert study.summary()["variants"][0]["mean"] == summary["variants"][0]["mean"]


def validation():
    # Start positions of our own, in the form of the gate experiment's file.
    Path("data/trajectories").mkdir(parents=True)
    starts = [f"{n + 1} 0 {n % 10 * 0.5 - 2.2} {n // 10 * 0.5 + 0.6} 1.7\n" for n in range(75)]
    Path("data/trajectories/040_c_56_h-.txt").write_text("".join(starts))
    line = "verify -o verify.html --only rimea1 --seeds 1 --set preset=design --set dt=0.02"
    summary = command(f"{line} --quick --data data --plots plots --backend cpu --workers 1 --json")
    has(summary, "passed failed cases")
    has(
        summary["cases"]["rimea1"]["rows"][0],
        "what unit measured spread reference low high fitted passed",
    )
    assert summary["passed"] and is_page("verify.html") and Path("plots").is_dir()

    options = {"quick": True, "only": ["rimea1"], "seeds": 1, "backend": "cpu", "dt": 0.02}
    options |= {"model": {"preset": "design"}, "data": "data", "plots": None, "workers": 1}
    verified = gpucrowd.verify(output=None, progress=lambda *_: None, **options)
    assert verified.passed and not verified.failed and verified.table()
    assert verified.summary()["cases"]["rimea1"]["rows"] == summary["cases"]["rimea1"]["rows"]

    line = "bench -o bench --people 500 --density 1 --dt 0.02 --backend cpu --repeats 1 --json"
    has(command(line), "version machine cases agreement")
    has(os.listdir("bench"), "bench.txt bench.json bench.png")


def server():
    words = "serve --host 127.0.0.1 --port 0 --token secret --folder jobs --max-upload-mb 1"
    with subprocess.Popen(
        [sys.executable, "-m", "gpucrowd", *words.split()], stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            address = next(filter(None, (re.search(r"http://[^/]+", s) for s in process.stderr)))
            routes(address[0])
        finally:
            process.send_signal(signal.SIGINT)
    assert len(list(Path("jobs").glob("*/run.h5"))) == 1

    # The refusal of a bad token shows that the variable is read.
    refusal = subprocess.run(
        [sys.executable, "-m", "gpucrowd", "serve", "--port", "0"],
        env=os.environ | {"GPUCROWD_TOKEN": "no spaces allowed"},
        capture_output=True,
        timeout=120,
    )
    assert refusal.returncode == 2 and b"token" in refusal.stderr

    def ready(address):
        assert address.endswith("/?token=secret")
        signal.raise_signal(signal.SIGINT)

    options = {"host": "127.0.0.1", "port": 0, "token": "secret", "max_upload_mb": 1}
    gpucrowd.serve(folder="jobs", ready=ready, **options)


def routes(address):
    def ask(method, path, status=200, headers=(), **options):
        headers = {"Authorization": "Bearer secret", **dict(headers)}
        url = f"{address}/api/v1{path}"
        answer = urllib3.request(method, url, headers=headers, timeout=300, **options)
        assert answer.status == status, f"{method} {path}: {answer.status} {answer.data[:200]}"
        assert status < 400 or answer.json()["error"]
        return answer

    def wait(job):
        while (found := ask("GET", job).json())["status"] in ("queued", "preparing", "running"):
            time.sleep(0.1)
        return found

    entered = urllib3.request("GET", f"{address}/?token=secret", redirect=False)
    assert entered.status < 400 and entered.headers["Set-Cookie"]
    ask("GET", "", 401, {"Authorization": "Bearer wrong"})
    ask("POST", "/jobs", 403, {"Origin": "http://other.invalid"}, fields={"example": "room"})
    has(ask("GET", "").json(), "gpucrowd max_upload examples")
    ask("POST", "/jobs", 400, fields={"seed": "1"})
    ask("GET", "/jobs/none", 404)

    form = [("files", ("scene.toml", SCENE)), ("files", ("floor.wkt", FLOOR))]
    form += [("seed", "1"), ("max_time", "200"), ("fps", "2"), ("start", "false")]
    job = f"/jobs/{ask('POST', '/jobs', 202, fields=form).json()['id']}"
    ready = wait(job)
    has(ready, "id name status error notices levels group_sizes summary curve")
    assert (ready["status"], ready["levels"]) == ("ready", ["ground", "first"])
    assert sum(int(size) * count for size, count in ready["group_sizes"].items()) == PEOPLE
    assert ask("GET", f"{job}/groups.csv").data.startswith(b"id,group,medoid")
    ask("POST", f"{job}/start", 202)
    ended = wait(job)
    has(ended["summary"], SUMMARY)
    assert (ended["status"], ended["error"]) == ("finished", None)
    assert len(ended["curve"]["time"]) >= 200 and ended["curve"]["evacuated"][-1] == PEOPLE
    ask("POST", f"{job}/start", 409)
    assert ask("POST", f"{job}/cancel").json()["status"] == "finished"

    for query in (STILL, {"follow": "1", "size": "320x200"}):
        picture = ask("GET", f"{job}/picture.jpg", fields=query)
        has(json.loads(picture.headers["Gpucrowd-Shot"]), "time end azimuth tilt centre span")
        Path("picture.jpg").write_bytes(picture.data)
        assert is_picture("picture.jpg", (320, 200))
    Path("fetched.h5").write_bytes(ask("GET", f"{job}/run.h5").data)
    with gpucrowd.open_run("fetched.h5") as run:
        assert (run.fps, run.result().summary()) == (2, ended["summary"])

    other = f"/jobs/{ask('POST', '/jobs', 202, fields={'example': 'room'}).json()['id']}"
    assert ask("POST", f"{other}/cancel").json()["status"] in ("cancelled", "finished")
    has(ask("GET", "/jobs").json()[1], "id name status")
    ask("DELETE", other, 204)
    assert [each["id"] for each in ask("GET", "/jobs").json()] == [ready["id"]]


PARTS = [scenes, simulating, results, pictures, studies, validation, server]

if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    Path("scene.toml").write_text(SCENE)
    Path("floor.wkt").write_text(FLOOR)
    os.environ["CUDA_VISIBLE_DEVICES"] = ""  # the program expects a machine without a GPU
    for name in sys.argv[1:]:
        {part.__name__: part for part in PARTS}[name]()
