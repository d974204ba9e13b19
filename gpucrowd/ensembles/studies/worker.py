"""A local worker: `python -m gpucrowd.ensembles.studies.worker SCHEDULER`.

It is a program of its own, so a script that starts a study needs no guard on `__main__`. It ends
when its standard input closes, so it never outlives the study, however that ends.
"""

import asyncio
import logging
import os
import sys
import threading

from distributed import Worker

from gpucrowd.ensembles.studies.cluster import LOOPBACK


def _end_with_the_study() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


async def _work(scheduler: str) -> None:
    async with Worker(
        scheduler, nthreads=1, memory_limit=0, host=LOOPBACK, dashboard_address=f"{LOOPBACK}:0"
    ) as worker:
        await worker.finished()


if __name__ == "__main__":
    logging.disable()  # a run's error goes to the study, which words it
    threading.Thread(target=_end_with_the_study, daemon=True).start()
    asyncio.run(_work(sys.argv[1]))
