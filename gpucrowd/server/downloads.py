"""A job's report and replay. Each is made when first asked for, and kept until the job goes on."""

import concurrent.futures
import contextlib
import re
import threading
from dataclasses import dataclass, field
from pathlib import Path

from gpucrowd.results.recording.files import remove
from gpucrowd.server.child import Child, Message, ending
from gpucrowd.server.jobs import BUSY, RUN_FILE, Conflict, Job

REPORT_FILE = "report.html"
REPLAY_FILE = "replay.html"
MADE_FILES = (REPORT_FILE, REPLAY_FILE)
_AT_ONCE = 2
_PATIENCE = 5.0  # s that a maker gets to end
_NAME_BYTES = 150  # file systems take 255


def download_name(job: Job, file: str) -> str:
    """Such as `Main-hall-seed-3-report.html`, with nothing that a file system would refuse."""
    name = job.facts["name"].encode()[:_NAME_BYTES].decode(errors="ignore")
    words = re.split(r'[\s<>:"/\\|?*%\x00-\x1f-]+', f"{name.lstrip('. ')} seed {job.facts['seed']}")
    return "-".join(filter(None, words)) + (".h5" if file == RUN_FILE else f"-{file}")


@dataclass(eq=False)
class Making:
    """`facts` has the `status` making, ready or failed, the share `done`, and the `error`."""

    path: Path
    facts: Message = field(
        default_factory=lambda: {"status": "making", "done": None, "error": None}
    )
    over: concurrent.futures.Future[None] = field(init=False)
    maker: Child | None = None
    dropped: bool = False


class Downloads:
    def __init__(self) -> None:
        self._makings: dict[Job, dict[str, Making]] = {}
        self._lock = threading.Lock()
        self._pool = concurrent.futures.ThreadPoolExecutor(_AT_ONCE, "downloads")

    def facts(self, job: Job) -> Message:
        return {name: each.facts for name, each in self._makings.get(job, {}).items()}

    def make(self, job: Job, name: str) -> Making:
        """Returns at once. One that has failed is tried again."""
        with self._lock:
            if job.status in BUSY:
                raise Conflict("the run is not complete; wait for the job, or cancel it")
            makings = self._makings.get(job, {})
            if name in makings and makings[name].facts["status"] != "failed":
                return makings[name]
            making = Making(job.folder / name)
            making.over = self._pool.submit(self._make, making)
            self._makings[job] = makings | {name: making}
            return making

    def drop(self, job: Job) -> None:
        """For a job whose run file is about to change or go."""
        with self._lock:
            makings = self._makings.pop(job, {}).values()
            for making in makings:
                making.dropped = True
        for making in makings:
            if making.maker:
                making.maker.stop(0)
            remove(making.path)

    def close(self) -> None:
        for job in list(self._makings):
            self.drop(job)
        self._pool.shutdown()

    def _make(self, making: Making) -> None:
        try:
            error = self._follow(making)
        except OSError as cause:
            error = f"cannot start a process: {cause}"
        if making.dropped:
            error = "the job was started again or deleted meanwhile"
        making.facts = {"status": "failed" if error else "ready", "done": None, "error": error}

    def _follow(self, making: Making) -> str | None:
        """Gives the cause of a failure."""
        with self._lock:
            if making.dropped:
                return None
            making.maker = maker = Child("gpucrowd.server.maker")
            maker.send({"path": str(making.path)})
        with contextlib.closing(maker):
            while message := maker.receive():
                if "error" in message:
                    return message["error"]
                making.facts = making.facts | message
            return f"its process {ending(maker.stop(_PATIENCE))}"
