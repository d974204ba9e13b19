"""A job's report and replay. Each is built on first request, and kept until the job restarts."""

import concurrent.futures
import contextlib
import re
import threading
from dataclasses import dataclass, field
from pathlib import Path

from gpucrowd.results.recording.files import remove
from gpucrowd.server.child import ChildProcess, Message, describe_exit
from gpucrowd.server.jobs import BUSY, RUN_FILE, Conflict, ServerJob

REPORT_FILE = "report.html"
REPLAY_FILE = "replay.html"
GENERATED_FILES = (REPORT_FILE, REPLAY_FILE)
_MAX_CONCURRENT = 2
_TIMEOUT = 5.0  # s that the writing process gets to exit
_NAME_BYTES = 150  # of the scene's name in a file's name; file systems allow 255 in all


def download_name(job: ServerJob, file: str) -> str:
    """Such as `Main-hall-seed-3-report.html`, with nothing that a file system would refuse."""
    name = job.info["name"].encode()[:_NAME_BYTES].decode(errors="ignore")
    words = re.split(r'[\s<>:"/\\|?*%\x00-\x1f-]+', f"{name.lstrip('. ')} seed {job.info['seed']}")
    return "-".join(filter(None, words)) + (".h5" if file == RUN_FILE else f"-{file}")


@dataclass(eq=False)
class Build:
    """The writing of one file.

    `info` has the `status` (making, ready or failed), the share that is `done`, and the `error`.
    """

    path: Path
    info: Message = field(default_factory=lambda: {"status": "making", "done": None, "error": None})
    ended: concurrent.futures.Future[None] = field(init=False)
    process: ChildProcess | None = None
    dropped: bool = False


class Downloads:
    def __init__(self) -> None:
        self._builds: dict[ServerJob, dict[str, Build]] = {}
        self._lock = threading.Lock()
        self._pool = concurrent.futures.ThreadPoolExecutor(_MAX_CONCURRENT, "downloads")

    def info(self, job: ServerJob) -> Message:
        return {name: each.info for name, each in self._builds.get(job, {}).items()}

    def make(self, job: ServerJob, name: str) -> Build:
        """Start to build a file and return at once. Only a build that has failed is repeated."""
        with self._lock:
            if job.status in BUSY:
                raise Conflict("the run is not complete; wait for the job, or cancel it")
            builds = self._builds.get(job, {})
            if name in builds and builds[name].info["status"] != "failed":
                return builds[name]
            build = Build(job.folder / name)
            build.ended = self._pool.submit(self._make, build)
            self._builds[job] = builds | {name: build}
            return build

    def drop(self, job: ServerJob) -> None:
        """Stop a job's builds and delete their files, as its run file is about to change."""
        with self._lock:
            builds = self._builds.pop(job, {}).values()
            for build in builds:
                build.dropped = True
        for build in builds:
            if build.process:
                build.process.stop(0)
            remove(build.path)

    def close(self) -> None:
        for job in list(self._builds):
            self.drop(job)
        self._pool.shutdown()

    def _make(self, build: Build) -> None:
        try:
            error = self._supervise(build)
        except OSError as cause:
            error = f"cannot start a process: {cause}"
        if build.dropped:
            error = "the job was started again or deleted meanwhile"
        build.info = {"status": "failed" if error else "ready", "done": None, "error": error}

    def _supervise(self, build: Build) -> str | None:
        """Run the writing process and pass on its progress. Return its error, or None."""
        with self._lock:
            if build.dropped:
                return None
            build.process = process = ChildProcess("gpucrowd.server.download_writer")
            process.send({"path": str(build.path)})
        with contextlib.closing(process):
            while message := process.receive():
                if "error" in message:
                    return message["error"]
                build.info = build.info | message
            return f"its process {describe_exit(process.stop(_TIMEOUT))}"
