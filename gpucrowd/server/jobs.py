"""The queue. One job runs at a time, in a process of its own, as a run takes every core."""

import collections
import contextlib
import secrets
import shutil
import threading
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from gpucrowd.errors import GpucrowdError
from gpucrowd.server.child import Child, Message, ending

RUN_FILE = "run.h5"
GROUPS_FILE = "groups.csv"
MOST_JOBS = 100
_PATIENCE = 20.0  # s that a running job gets to stop where it can be resumed
_READING = 120.0  # s for reading what a dead worker has recorded
BUSY = ("queued", "preparing", "running")
_CAN_START = ("ready", "cancelled")


class Conflict(GpucrowdError):
    """The request does not suit the state that a job, or the queue, is in."""


@dataclass(eq=False)
class Job:
    folder: Path
    order: Message  # for the worker
    facts: Message  # for the user; replaced as a whole, so it can be read without the lock
    cancelling: bool = False

    @property
    def status(self) -> str:
        return self.facts["status"]

    def update(self, changes: Message) -> None:
        self.facts = self.facts | changes


@dataclass(frozen=True)
class _Turn:
    job: Job
    worker: Child
    over: threading.Event = field(default_factory=threading.Event)


class Jobs:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._jobs: dict[str, Job] = {}
        self._queue: collections.deque[Job] = collections.deque()
        self._turn: _Turn | None = None
        self._changed = threading.Condition()
        self._closed = False
        self._thread = threading.Thread(target=self._dispatch, name="jobs", daemon=True)
        self._thread.start()

    def all(self) -> list[Job]:
        return list(self._jobs.values())

    def get(self, key: str) -> Job | None:
        return self._jobs.get(key)

    def add(self, name: str, order: Message) -> Job:
        """A job with an empty folder, which `submit` puts in the queue."""
        with self._changed:
            if len(self._jobs) >= MOST_JOBS:
                raise Conflict(f"the server keeps at most {MOST_JOBS} jobs; delete one")
            key = secrets.token_hex(6)
            folder = self._folder / key
            folder.mkdir()
            facts: Message = {"id": key, "name": name, "status": "queued", "error": None}
            facts |= {"notices": [], "warnings": [], "levels": [], "group_sizes": None}
            facts |= {"summary": None, "curve": None, "seed": order.get("settings", {}).get("seed")}
            facts |= {"to_come": None}
            facts |= {"submitted": datetime.now(UTC).isoformat(timespec="seconds")}
            self._jobs[key] = job = Job(folder, order | {"folder": str(folder)}, facts)
            return job

    def submit(self, job: Job) -> None:
        with self._changed:
            job.cancelling = False
            job.update({"status": "queued"})
            self._queue.append(job)
            self._changed.notify()

    def start(self, job: Job) -> None:
        with self._changed:
            if job.status not in _CAN_START:
                raise Conflict(f"only a ready or a cancelled job can start; this is {job.status}")
            job.order["start"] = True
            self.submit(job)

    def cancel(self, job: Job) -> None:
        """Returns once the job has stopped."""
        with self._changed:
            turn = self._turn if self._turn and self._turn.job is job else None
            if job in self._queue:
                self._queue.remove(job)
                job.update({"status": "cancelled"})
            job.cancelling = True
        if turn:
            turn.worker.stop(_PATIENCE if job.status == "running" else 0)
            turn.over.wait()

    def remove(self, job: Job) -> None:
        with self._changed:
            self._jobs.pop(job.facts["id"], None)
        self.cancel(job)
        shutil.rmtree(job.folder, ignore_errors=True)

    def close(self) -> None:
        with self._changed:
            self._closed, turn = True, self._turn
            self._changed.notify()
        if turn:
            self.cancel(turn.job)
        self._thread.join()

    def _dispatch(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._queue or self._closed)
                if self._closed:
                    return
                job = self._queue.popleft()
                try:
                    self._turn = turn = _Turn(job, Child("gpucrowd.server.worker"))
                except OSError as error:
                    job.update({"status": "failed", "error": f"cannot start a process: {error}"})
                    continue
                job.update({"status": "preparing"})
                turn.worker.send(job.order)
            last = self._follow(turn)
            wanted = job in self.all() and not self._closed
            if wanted and "summary" not in last and (job.folder / RUN_FILE).exists():
                last = _as_recorded(job, last)
            with self._changed:
                job.update(last)
                self._turn = None
            turn.over.set()

    @staticmethod
    def _follow(turn: _Turn) -> Message:
        """Pass on what the worker says, but for its last word, which waits until it has gone."""
        last = None
        while message := turn.worker.receive():
            if message.get("status", "running") in BUSY:
                turn.job.update(message)
            else:
                last = message
        status = turn.worker.stop(_PATIENCE)
        turn.worker.close()
        if last or turn.job.cancelling:
            return last or {"status": "cancelled"}
        return {"status": "failed", "error": f"the simulation's process {ending(status)}"}


def _as_recorded(job: Job, last: Message) -> Message:
    """A worker's reports run ahead of its file. If it breaks off, only the file counts."""
    recorded = None
    with contextlib.suppress(OSError), contextlib.closing(Child("gpucrowd.server.facts")) as reader:
        recorded = reader.ask({"folder": str(job.folder)}, _READING)
    if recorded is None:
        recorded = {"held": "Its run file cannot be read", "summary": None, "curve": None}
        recorded |= {"warnings": []}
    held = recorded.pop("held")
    return last | recorded | ({"error": f"{last['error']}. {held}"} if "error" in last else {})
