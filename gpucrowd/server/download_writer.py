"""The process that writes one report or replay. It stops when its input closes."""

import os
from collections.abc import Callable
from pathlib import Path

import gpucrowd
from gpucrowd.errors import GpucrowdError
from gpucrowd.replay import write_replay
from gpucrowd.server import child
from gpucrowd.server.child import Message
from gpucrowd.server.downloads import REPORT_FILE
from gpucrowd.server.jobs import RUN_FILE


def make(path: Path, send: Callable[[Message], None]) -> None:
    with gpucrowd.open_run(path.with_name(RUN_FILE)) as run:
        if path.name == REPORT_FILE:
            gpucrowd.report(run, path)
        else:
            write_replay(run, path, progress=lambda done, total: send({"done": done / total}))


def main() -> None:
    messages, send = child.connect()
    if (spec := next(messages, None)) is None:
        return
    path = Path(spec["path"])
    child.on_input_closed(messages, lambda: os._exit(1))
    try:
        make(path, send)
        send({"error": None})
    except GpucrowdError as error:
        send({"error": str(error).replace(f"{path.parent}{os.sep}", "")})
    except MemoryError:
        send({"error": "out of memory"})


if __name__ == "__main__":
    main()
