"""A real `gpucrowd serve` on a free port of loopback, and a program that uses it."""

import os
import re
import subprocess
import sys
import time

import psutil
import urllib3

from tests.needs import need_module

PATIENCE = 400  # s: the first job may have to compile the engine
BUSY = ("queued", "preparing", "running")

HALL = """
name = "Hall <b>"
geometry.walkable = "plans/hall.wkt"
exits = [{ name = "<i>east", shape = [[12, 3], [12, 5]] }]
[[crowds]]
people = "people.csv"
relations = "relations.csv"
"""
FILES = {
    "hall.toml": HALL,
    "hall.wkt": "POLYGON ((0 0, 12 0, 12 8, 0 8, 0 0))",
    "people.csv": "id,x,y\nAda,2,2\nBen,2.7,2\nCleo,2,2.7\nDev,6,6\nEva,6.7,6\nFay,9,2\n",
    "relations.csv": "a,b,relation\nAda,Ben,family\nAda,Cleo,family\nBen,Cleo,family\n"
    "Dev,Eva,family\n",
}
# Ida waits for days, so this one runs until it is stopped.
ENDLESS = FILES | {
    "hall.toml": "simulation = { max_time = 900_000, dt = 0.001, fps = 1 }"
    + HALL
    + '[[crowds]]\npeople = "late.csv"\n',
    "late.csv": "id,x,y,delay\nIda,1,7,800000\n",
}
NAME = "</script>東出口 $x$"
NAMED = f"""
name = "{NAME}"
levels = [{{ name = "<b>一階", walkable = [[0, 0], [8, 0], [8, 6], [0, 6]] }}]
exits = [{{ name = "</script>東", level = "<b>一階", shape = [[8, 2], [8, 4]] }}]
crowds = [{{ level = "<b>一階", area = [[1, 1], [5, 1], [5, 5], [1, 5]], count = 5 }}]
"""


def laid_out(files, home=""):
    """The files under the names that they have on the user's disk."""
    return {home + "plans/" * (name == "hall.wkt") + name: text for name, text in files.items()}


def save(files, folder):
    """Writes the files into `folder`, as they lie on the user's disk, and returns their paths."""
    paths = [folder / name for name in laid_out(files)]
    for path, text in zip(paths, files.values(), strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
    return paths


class Server:
    def __init__(self, *options, env=None):
        need_module("gpucrowd.server.serving")
        command = [sys.executable, "-m", "gpucrowd", "serve", "--port", "0", *map(str, options)]
        env = os.environ | {"GPUCROWD_TOKEN": ""} | (env or {})
        self.process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=env)
        self.greeting = self.process.stderr.readline()
        self.address = re.search(r"http://127\.0\.0\.1:\d+", self.greeting)[0]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        said = self.process.communicate(timeout=PATIENCE)[1]
        assert self.process.returncode == 0 and "Traceback" not in said, said

    def request(self, method, path, **options):
        pool = urllib3.PoolManager(retries=False, timeout=PATIENCE)
        return pool.request(method, self.address + path, **options)

    def call(self, method, path="", **options):
        return self.request(method, f"/api/v1{path}", **options)

    def post(self, files=None, **fields):
        uploads = [("files", each) for each in (files or {}).items()]
        return self.call("POST", "/jobs", fields=[*uploads, *fields.items()])

    def submit(self, files=None, **fields):
        """Submits a job, and returns its path, which is /jobs/ID."""
        answer = self.post(files, **fields)
        assert answer.status == 202, answer.data
        return answer.headers["Location"].removeprefix("/api/v1")

    def info(self, job):
        return self.call("GET", job).json()

    def until(self, job, holds=lambda info: False):
        """The job's info once it meets a condition, or the job is no longer busy."""
        deadline = time.monotonic() + PATIENCE
        while (info := self.info(job))["status"] in BUSY and not holds(info):
            assert time.monotonic() < deadline, info
            time.sleep(0.05)
        return info

    def until_running(self, job, past=0):
        info = self.until(job, lambda info: info["summary"] and info["summary"]["time"] > past)
        assert info["status"] == "running", info
        return info

    def download(self, job, path):
        path.write_bytes(self.call("GET", f"{job}/run.h5").data)
        return path

    def child(self, kind):
        """The server's child process with this module name."""
        children = psutil.Process(self.process.pid).children()
        (found,) = (each for each in children if f"gpucrowd.server.{kind}" in each.cmdline())
        return found
