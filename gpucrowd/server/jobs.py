"""The job queue. One job runs at a time, in a child process, as a run takes every core."""

import collections
import contextlib
import secrets
import shutil
import threading
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from gpucrowd.errors import GpucrowdError
from gpucrowd.server.child import ChildProcess, Message, describe_exit

RUN_FILE = "run.h5"
GROUPS_FILE = "groups.csv"
MAX_JOBS = 100
_TIMEOUT = 20.0  # s that a running job gets to stop in a state that can be resumed
_RECOVERY_TIMEOUT = 120.0  # s for reading what a dead worker has recorded
BUSY = ("queued", "preparing", "running")
_CAN_START = ("ready", "cancelled")


class Conflict(GpucrowdError):
    """The request does not suit the state that a job, or the queue, is in."""


@dataclass(eq=False)
class ServerJob:
    folder: Path
    spec: Message  # for the worker
    info: Message  # for the user; replaced as a whole, so it can be read without the lock
    cancelling: bool = False

    @property
    def status(self) -> str:
        return self.info["status"]

    def update(self, changes: Message) -> None:
        self.info = self.info | changes


@dataclass(frozen=True)
class _ActiveJob:
    """The job that has a worker now. `ended` is set once its info is final."""

    job: ServerJob
    worker: ChildProcess
    ended: threading.Event = field(default_factory=threading.Event)


class JobQueue:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._jobs: dict[str, ServerJob] = {}
        self._queue: collections.deque[ServerJob] = collections.deque()
        self._active: _ActiveJob | None = None
        self._changed = threading.Condition()
        self._closed = False
        self._thread = threading.Thread(target=self._dispatch, name="jobs", daemon=True)
        self._thread.start()

    def all(self) -> list[ServerJob]:
        return list(self._jobs.values())

    def get(self, key: str) -> ServerJob | None:
        return self._jobs.get(key)

    def add(self, name: str, spec: Message) -> ServerJob:
        """Make a job with an empty folder. `submit` then puts it in the queue."""
        with self._changed:
            if len(self._jobs) >= MAX_JOBS:
                raise Conflict(f"the server keeps at most {MAX_JOBS} jobs; delete one")
            key = secrets.token_hex(6)
            folder = self._folder / key
            folder.mkdir()
            info: Message = {"id": key, "name": name, "status": "queued", "error": None}
            info |= {"notices": [], "warnings": [], "levels": [], "group_sizes": None}
            info |= {"summary": None, "curve": None, "seed": spec.get("settings", {}).get("seed")}
            info |= {"to_come": None}
            info |= {"submitted": datetime.now(UTC).isoformat(timespec="seconds")}
            self._jobs[key] = job = ServerJob(folder, spec | {"folder": str(folder)}, info)
            return job

    def submit(self, job: ServerJob) -> None:
        with self._changed:
            job.cancelling = False
            job.update({"status": "queued"})
            self._queue.append(job)
            self._changed.notify()

    def start(self, job: ServerJob) -> None:
        with self._changed:
            if job.status not in _CAN_START:
                raise Conflict(f"only a ready or a cancelled job can start; this is {job.status}")
            job.spec["start"] = True
            self.submit(job)

    def cancel(self, job: ServerJob) -> None:
        """Cancel a job, and return once it has stopped."""
        with self._changed:
            active = self._active if self._active and self._active.job is job else None
            if job in self._queue:
                self._queue.remove(job)
                job.update({"status": "cancelled"})
            job.cancelling = True
        if active:
            active.worker.stop(_TIMEOUT if job.status == "running" else 0)
            active.ended.wait()

    def remove(self, job: ServerJob) -> None:
        with self._changed:
            self._jobs.pop(job.info["id"], None)
        self.cancel(job)
        shutil.rmtree(job.folder, ignore_errors=True)

    def close(self) -> None:
        with self._changed:
            self._closed, active = True, self._active
            self._changed.notify()
        if active:
            self.cancel(active.job)
        self._thread.join()

    def _dispatch(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._queue or self._closed)
                if self._closed:
                    return
                job = self._queue.popleft()
                try:
                    self._active = active = _ActiveJob(job, ChildProcess("gpucrowd.server.worker"))
                except OSError as error:
                    job.update({"status": "failed", "error": f"cannot start a process: {error}"})
                    continue
                job.update({"status": "preparing"})
                active.worker.send(job.spec)
            last = self._supervise(active)
            wanted = job in self.all() and not self._closed
            if wanted and "summary" not in last and (job.folder / RUN_FILE).exists():
                last = _recover_from_file(job, last)
            with self._changed:
                job.update(last)
                self._active = None
            active.ended.set()

    @staticmethod
    def _supervise(active: _ActiveJob) -> Message:
        """Copy the worker's progress into the job's info, until the worker exits.

        The final status is returned instead, so that no client sees it while the run file is open.
        """
        last = None
        while message := active.worker.receive():
            if message.get("status", "running") in BUSY:
                active.job.update(message)
            else:
                last = message
        status = active.worker.stop(_TIMEOUT)
        active.worker.close()
        if last or active.job.cancelling:
            return last or {"status": "cancelled"}
        return {"status": "failed", "error": f"the simulation's process {describe_exit(status)}"}


def _recover_from_file(job: ServerJob, last: Message) -> Message:
    """The final info of a job whose worker gave no final result, read from its run file.

    A worker's messages run ahead of its file, so they may tell of more than was saved.
    """
    recorded = None
    with (
        contextlib.suppress(OSError),
        contextlib.closing(ChildProcess("gpucrowd.server.job_info")) as reader,
    ):
        recorded = reader.ask({"folder": str(job.folder)}, _RECOVERY_TIMEOUT)
    if recorded is None:
        recorded = {"held": "Its run file cannot be read", "summary": None, "curve": None}
        recorded |= {"warnings": []}
    held = recorded.pop("held")
    return last | recorded | ({"error": f"{last['error']}. {held}"} if "error" in last else {})
