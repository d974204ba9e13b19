"""Child processes that answer requests about run files, as a damaged file can crash its reader."""

import asyncio
import contextlib
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Generic, TypeVar

from starlette.concurrency import run_in_threadpool

from gpucrowd.errors import GpucrowdError, InputError
from gpucrowd.results.recording.reader import Run, open_run
from gpucrowd.server import child
from gpucrowd.server.child import ChildProcess, Message

View = TypeVar("View")

_TIMEOUT = 300.0  # s for one answer


class ReaderProcess:
    """The server's end of such a process, which starts on the first request and after a crash.

    `task` completes "the process that ..." in the message for a crash.
    """

    def __init__(self, module: str, task: str) -> None:
        self._module, self._task = module, task
        self._child: ChildProcess | None = None
        self._lock = asyncio.Lock()  # not a thread's lock, so waiting requests hold no thread

    async def ask(self, path: Path, request: Message) -> Message:
        async with self._lock:
            reply = await run_in_threadpool(self._ask, request | {"path": str(path)})
        if "error" in reply:
            kind = InputError if reply["bad_input"] else GpucrowdError
            raise kind(reply["error"].replace(str(path), path.name))
        return reply

    def _ask(self, request: Message) -> Message:
        self._child = self._child or ChildProcess(self._module)
        if (reply := self._child.ask(request, _TIMEOUT)) is None:
            self.close()
            raise GpucrowdError(
                f"the process that {self._task} has crashed; the next request restarts it"
            )
        return reply

    def close(self) -> None:
        ended, self._child = self._child, None
        if ended:
            ended.close()


class OpenRuns(Generic[View]):
    """The most recently used runs, each kept open with a view of it, such as a renderer.

    A resumed run is a new file under the old name, so a view is dropped when the inode changes.
    """

    def __init__(self, most: int) -> None:
        self._most = most
        self._open: dict[Path, tuple[int, View, contextlib.ExitStack]] = {}

    def get(self, path: Path, make: Callable[[Run], AbstractContextManager[View]]) -> View:
        for each, (inode, _, _) in list(self._open.items()):
            crowded = path not in self._open and len(self._open) >= self._most
            if crowded or _inode(each) != inode:
                self.close(each)
        if path not in self._open:
            with contextlib.ExitStack() as stack:
                inode = _inode(path)
                view = stack.enter_context(make(stack.enter_context(open_run(path))))
                self._open[path] = (inode, view, stack.pop_all())
        self._open[path] = self._open.pop(path)
        return self._open[path][1]

    def close(self, path: Path) -> None:
        self._open.pop(path)[2].close()


def _inode(path: Path) -> int:
    try:
        return path.stat().st_ino
    except FileNotFoundError:
        return 0


def answer_requests(answer: Callable[[OpenRuns[View], Path, Message], Message], most: int) -> None:
    """The process's main loop. It keeps at most `most` runs open."""
    requests, send = child.connect()
    runs = OpenRuns[View](most)
    for request in requests:
        try:
            send(answer(runs, Path(request["path"]), request))
        except GpucrowdError as error:
            send({"error": str(error), "bad_input": isinstance(error, InputError)})
