"""`gpucrowd.serve`: checks its options, starts the services and runs the web server."""

import contextlib
import signal
import socket
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

import uvicorn

from gpucrowd.errors import GpucrowdError, InputError
from gpucrowd.results.recording.files import PathLike, explained
from gpucrowd.server.downloads import Downloads
from gpucrowd.server.guard import Guard, is_loopback
from gpucrowd.server.jobs import JobQueue
from gpucrowd.server.readers import ReaderProcess
from gpucrowd.server.routes import Services, application


def serve(
    *,
    host: str = "127.0.0.1",
    port: int = 8642,
    token: str | None = None,
    folder: PathLike | None = None,
    max_upload_mb: float = 200,
    ready: Callable[[str], object] = print,
) -> None:
    """Run the simulation server until Ctrl-C. `ready` is given the address to open."""
    if not token and not is_loopback(host):
        raise InputError(
            f"other machines could reach the host {host!r}, so it needs a token: "
            "set GPUCROWD_TOKEN, or give --token"
        )
    if token and not (token.isascii() and token.isprintable() and " " not in token):
        raise InputError("the token must be ASCII, without spaces")
    if not 0 <= port <= 65535:
        raise InputError(f"port: it should be from 0 to 65535, not {port}")
    if not 0 < max_upload_mb <= 100_000:
        raise InputError("the upload limit should be above 0 and at most 100,000 MB")
    max_upload = round(max_upload_mb * 1e6)
    with contextlib.ExitStack() as stack:
        listener = stack.enter_context(_listen(host, port))
        if folder is None:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="gpucrowd-"))
        with explained(Path(folder)):
            Path(folder).mkdir(parents=True, exist_ok=True)
        services = Services(
            JobQueue(Path(folder).resolve()),
            Downloads(),
            pictures=ReaderProcess("gpucrowd.server.pictures", "draws"),
            viewer_data=ReaderProcess("gpucrowd.server.viewer_data", "reads the frames"),
        )
        for service in services:
            stack.callback(service.close)
        if threading.current_thread() is threading.main_thread():  # SIGTERM acts as Ctrl-C
            theirs = signal.signal(signal.SIGTERM, signal.default_int_handler)
            stack.callback(signal.signal, signal.SIGTERM, theirs)

        app = Guard(application(services, max_upload), token, max_upload)
        config = uvicorn.Config(
            app, log_level="warning", ws="none", lifespan="off", timeout_graceful_shutdown=5
        )
        name = socket.gethostname() if host in ("0.0.0.0", "::", "") else host
        address = f"http://{f'[{name}]' if ':' in name else name}:{listener.getsockname()[1]}/"
        with contextlib.suppress(KeyboardInterrupt):
            ready(address + (f"?token={quote(token, safe='')}" if token else ""))
            uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        raise GpucrowdError(f"cannot listen on {host}, port {port}: {cause}") from None
