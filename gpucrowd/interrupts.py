"""Stopping cleanly on Ctrl-C, and on SIGTERM, by which schedulers and `kill` end a process."""

import _thread
import contextlib
import signal
import sys
import threading
from collections.abc import Iterator
from typing import Any

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_RETRY_SECONDS = 0.02  # after which a dropped interrupt is sent again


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
    handler, report_dropped = _Interrupter(), sys.unraisablehook

    def on_dropped(dropped: Any) -> None:
        """Python drops an exception that arises in a finaliser, and h5py runs many of those."""
        if not isinstance(dropped.exc_value, KeyboardInterrupt):
            return report_dropped(dropped)
        number = signal.SIGTERM if handler.called else signal.SIGINT
        threading.Timer(_RETRY_SECONDS, _thread.interrupt_main, [number]).start()

    signal.signal(signal.SIGTERM, handler)
    sys.unraisablehook = on_dropped
    try:
        yield
    finally:
        sys.unraisablehook = report_dropped
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if handler.called and then_terminate:
            signal.raise_signal(signal.SIGTERM)


@contextlib.contextmanager
def deferred_interrupt() -> Iterator[threading.Event]:
    """Yield an event that Ctrl-C or SIGTERM sets instead of raising, so no work is cut in two.

    The caller must then raise KeyboardInterrupt. After that first signal, Ctrl-C raises it at once.
    A second SIGTERM does not, because a wrapper script may pass on one that it got too.
    """
    received = threading.Event()
    current = {number: signal.getsignal(number) for number in _SIGNALS if _is_main_thread()}
    handlers = {
        number: handler
        for number, handler in current.items()
        if handler is signal.default_int_handler or isinstance(handler, _Interrupter)
    }

    def defer(number: int, _: object) -> None:
        received.set()
        if signal.SIGINT in handlers:
            signal.signal(signal.SIGINT, handlers[signal.SIGINT])
        if isinstance(handler := current[signal.Signals(number)], _Interrupter):
            handler.called = True

    for number in handlers:
        signal.signal(number, defer)
    try:
        yield received
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _is_main_thread() -> bool:
    """Python lets only the main thread handle signals."""
    return threading.current_thread() is threading.main_thread()
