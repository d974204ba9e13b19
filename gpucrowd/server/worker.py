"""The process that runs one job. It stops when its input closes.

A job that only groups its people is a run that stops at time 0. Starting it resumes that run.
"""

import math
import threading
from collections.abc import Callable
from pathlib import Path
from time import monotonic

from gpucrowd.errors import GpucrowdError
from gpucrowd.results.recording.reader import open_run
from gpucrowd.scene import load_scene
from gpucrowd.server import child
from gpucrowd.server.child import Message
from gpucrowd.server.job_info import describe, figures
from gpucrowd.server.jobs import RUN_FILE
from gpucrowd.server.upload import load_upload
from gpucrowd.settings import with_settings
from gpucrowd.simulation import Simulation, resume

_REPORT_SECONDS = 0.5


class _Stop(Exception):
    """Raised from the progress callback, to stop the run in a state that can be resumed."""


def work(spec: Message, send: Callable[[Message], None], cancelled: threading.Event) -> None:
    folder, due = Path(spec["folder"]), -math.inf
    path = folder / RUN_FILE

    def progress(simulation: Simulation) -> None:
        nonlocal due
        if cancelled.is_set() or not spec["start"]:
            raise _Stop
        if (now := monotonic()) >= due:
            result = simulation.result()
            first = describe(result, folder) if due == -math.inf else {}
            send({"status": "running"} | first | figures(result))
            # Reporting must take no more than a fiftieth of the run's time.
            due = now + max(_REPORT_SECONDS, 50 * (monotonic() - now))

    try:
        if path.exists():
            result = resume(path, progress=progress)
        else:
            example = spec["example"]
            scene = load_scene(example) if example else load_upload(folder, **spec["upload"])
            send({"name": scene.name, "notices": scene.notices})
            simulation = Simulation(with_settings(scene, **spec["settings"]))
            result = simulation.run(path, progress=progress)
        status: str = result.status
    except _Stop:
        status = "cancelled" if cancelled.is_set() else "ready"
        with open_run(path) as run:
            result = run.result()
    send({"status": status} | describe(result, folder) | figures(result))


def main() -> None:
    messages, send = child.connect()
    cancelled = threading.Event()
    if (spec := next(messages, None)) is None:
        return
    child.on_input_closed(messages, cancelled.set)
    try:
        work(spec, send, cancelled)
    except GpucrowdError as error:
        send({"status": "failed", "error": str(error)})
    except MemoryError:
        send({"status": "failed", "error": "out of memory"})


if __name__ == "__main__":
    main()
