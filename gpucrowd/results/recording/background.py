"""A thread that writes while the steps go on."""

import collections
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor


class Background:
    """Does jobs in the order given. After one has failed it does no more, and raises its error.

    At most `backlog` jobs are unfinished. Whoever adds another waits, so memory stays bounded.
    """

    def __init__(self, backlog: int) -> None:
        self._backlog = backlog
        self._thread = ThreadPoolExecutor(1, "gpucrowd-writer")
        self._jobs: collections.deque[Future] = collections.deque()
        self._error: BaseException | None = None

    def add(self, job: Callable[[], object]) -> None:
        self.wait(self._backlog - 1)
        self._jobs.append(self._thread.submit(self._do, job))

    def wait(self, unfinished: int = 0) -> None:
        """Wait until at most `unfinished` jobs are left."""
        while len(self._jobs) > unfinished:
            self._jobs[0].result()
            self._jobs.popleft()
        self.check()

    def check(self) -> None:
        if self._error:
            raise self._error

    def close(self) -> None:
        """Waits for the job in hand, and drops the others."""
        self._thread.shutdown(cancel_futures=True)

    def _do(self, job: Callable[[], object]) -> None:
        try:
            if not self._error:
                job()
        except BaseException as error:
            self._error = error
