"""Stopping cleanly on Ctrl-C, and on SIGTERM, by which schedulers and `kill` end a process."""

import contextlib
import signal
import threading
from collections.abc import Iterator

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class _Interrupter:
    """A signal handler that raises KeyboardInterrupt, as Ctrl-C does, and remembers that it did."""

    called = False

    def __call__(self, *_: object) -> None:
        self.called = True
        raise KeyboardInterrupt


@contextlib.contextmanager
def sigterm_as_interrupt(*, then_terminate: bool) -> Iterator[None]:
    """In this block SIGTERM raises KeyboardInterrupt, unless the program handles SIGTERM itself.

    With `then_terminate`, the signal ends the process as usual once the block has cleaned up.
    """
    if not _is_main_thread() or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    handler = _Interrupter()
    signal.signal(signal.SIGTERM, handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if handler.called and then_terminate:
            signal.raise_signal(signal.SIGTERM)


@contextlib.contextmanager
def deferred_interrupt() -> Iterator[threading.Event]:
    """Yield an event that Ctrl-C or SIGTERM sets instead of raising, so no work is cut in two.

    The caller must then raise KeyboardInterrupt. A second signal raises it at once.
    """
    received = threading.Event()
    current = {number: signal.getsignal(number) for number in _SIGNALS if _is_main_thread()}
    handlers = {
        number: handler
        for number, handler in current.items()
        if handler is signal.default_int_handler or isinstance(handler, _Interrupter)
    }

    def restore() -> None:
        for number, handler in handlers.items():
            signal.signal(number, handler)

    def defer(number: int, _: object) -> None:
        received.set()
        restore()
        if isinstance(handler := current[signal.Signals(number)], _Interrupter):
            handler.called = True

    for number in handlers:
        signal.signal(number, defer)
    try:
        yield received
    finally:
        restore()


def _is_main_thread() -> bool:
    """Python lets only the main thread handle signals."""
    return threading.current_thread() is threading.main_thread()
