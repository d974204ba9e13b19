"""The process that draws the server's pictures, and the server's hold on it."""

import base64
import contextlib
import io
import threading
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field

from gpucrowd.errors import GpucrowdError, InputError
from gpucrowd.rendering.look import Look, Size, checked
from gpucrowd.results.recording.reader import open_run
from gpucrowd.server import child
from gpucrowd.server.child import Child, Message

if TYPE_CHECKING:
    from gpucrowd.rendering.stage import Stage

_OPEN_STAGES = 2
_QUALITY = 88


class Picture(Look, frozen=True):
    size: Size = (1280, 720)
    time: float | None = Field(None, ge=0)  # None, or a time still to come: the newest frame


class Painter:
    """Its process starts with the first picture, and again after a crash."""

    def __init__(self) -> None:
        self._child: Child | None = None
        self._lock = threading.Lock()

    def paint(self, path: Path, options: dict[str, str]) -> tuple[bytes, Message]:
        """A JPEG, and the time and camera that it was taken with."""
        checked(Picture, options)
        with self._lock:
            self._child = self._child or Child("gpucrowd.server.painter")
            self._child.send({"path": str(path), "options": options})
            if (reply := self._child.receive()) is None:
                self._child.close()
                self._child = None
                raise GpucrowdError(
                    "the process that draws has crashed; the next picture restarts it"
                )
        if "error" in reply:
            kind = InputError if reply["bad_input"] else GpucrowdError
            raise kind(reply["error"].replace(str(path), path.name))
        return base64.b64decode(reply.pop("jpeg")), reply

    def close(self) -> None:
        with self._lock:
            if self._child:
                self._child.close()


class _Stages:
    """The runs most recently drawn. A resumed run is a new file under the old name."""

    def __init__(self) -> None:
        self._open: dict[Path, tuple[int, Stage, contextlib.ExitStack]] = {}

    def get(self, path: Path, look: Look) -> "Stage":
        from gpucrowd.rendering.stage import Stage  # the server's own process needs no pyvista

        for each, (inode, _, stack) in list(self._open.items()):
            crowded = path not in self._open and len(self._open) >= _OPEN_STAGES
            if crowded or _inode(each) != inode:
                del self._open[each]
                stack.close()
        if path not in self._open:
            with contextlib.ExitStack() as stack:
                inode = _inode(path)
                stage = stack.enter_context(Stage(stack.enter_context(open_run(path)), look))
                self._open[path] = (inode, stage, stack.pop_all())
        self._open[path] = self._open.pop(path)
        return self._open[path][1]


def _inode(path: Path) -> int:
    try:
        return path.stat().st_ino
    except FileNotFoundError:
        return 0


def _paint(stages: _Stages, path: Path, picture: Picture) -> Message:
    look = Look.model_construct(**picture.model_dump(include=set(Look.model_fields)))
    stage = stages.get(path, look)
    stage.restyle(look)
    playback = stage.playback
    playback.refresh()
    time = playback.end if picture.time is None else min(picture.time, playback.end)
    lens, jpeg = stage.aim(picture.size, time), io.BytesIO()
    stage.picture(time, lens).save(jpeg, "JPEG", quality=_QUALITY, subsampling=0)
    return {
        "jpeg": base64.b64encode(jpeg.getvalue()).decode(),
        "time": time,
        "end": playback.end,
        "azimuth": lens.azimuth,
        "tilt": lens.tilt,
        "centre": (lens.target[:2] + playback.run.plan.origin).tolist(),
        "span": lens.span,
    }


def main() -> None:
    requests, send = child.connect()
    stages = _Stages()
    for request in requests:
        try:
            send(_paint(stages, Path(request["path"]), checked(Picture, request["options"])))
        except GpucrowdError as error:
            send({"error": str(error), "bad_input": isinstance(error, InputError)})


if __name__ == "__main__":
    main()
