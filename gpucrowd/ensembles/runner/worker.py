"""A local worker: `python -m gpucrowd.ensembles.runner.worker SCHEDULER`.

It is a program of its own, so a script that starts workers needs no guard on `__main__`. It ends
when its standard input closes, so it never outlives its parent, however that ends.
"""

import asyncio
import logging
import os
import sys
import threading

import dask
from distributed import Worker

LOOPBACK = "127.0.0.1"

# Dask watches itself up to 100 times a second, which takes the GIL and a core from the steps.
QUIET = {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "2s",
    "distributed.admin.system-monitor.interval": "10s",
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.scheduler.worker-ttl": None,  # a local worker that dies closes its connection
}


def _end_with_the_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


async def _work(scheduler: str) -> None:
    async with Worker(
        scheduler, nthreads=1, memory_limit=0, host=LOOPBACK, dashboard_address=f"{LOOPBACK}:0"
    ) as worker:
        await worker.finished()


if __name__ == "__main__":
    logging.disable()  # a task's error goes to the parent, which words it
    dask.config.set(QUIET)
    threading.Thread(target=_end_with_the_parent, daemon=True).start()
    asyncio.run(_work(sys.argv[1]))
