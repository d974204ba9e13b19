"""Child processes for work that may crash, and both ends of the pipes to them.

A message is a JSON object on one line. If it has the key `bytes`, that many raw bytes follow it.
"""

import contextlib
import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any

Message = dict[str, Any]


class ChildProcess:
    """The server's end. The child's input closes when the server ends, even by a crash."""

    def __init__(self, module: str) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,  # Ctrl-C is for the server
        )
        assert self._process.stdin and self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout

    def send(self, message: Message) -> None:
        with contextlib.suppress(OSError):  # it has died, which `receive` will show
            self._input.write(json.dumps(message).encode() + b"\n")
            self._input.flush()

    def receive(self) -> Message | None:
        """The child's next message, or None once it has ended."""
        line = self._output.readline()
        if not line.endswith(b"\n"):
            return None
        message = json.loads(line)
        if (size := message.get("bytes")) is None:
            return message
        message["bytes"] = self._output.read(size)
        return message if len(message["bytes"]) == size else None

    def ask(self, message: Message, timeout: float) -> Message | None:
        """Send a message and return the answer: None if the child dies or takes too long."""
        watchdog = threading.Timer(timeout, self._process.kill)
        watchdog.start()
        try:
            self.send(message)
            return self.receive()
        finally:
            watchdog.cancel()

    def stop(self, timeout: float) -> int:
        """Close the child's input, kill it after `timeout` seconds, and return its exit status."""
        with contextlib.suppress(OSError):
            self._input.close()
        try:
            return self._process.wait(timeout)
        except subprocess.TimeoutExpired:
            self._process.kill()
            return self._process.wait()

    def close(self) -> None:
        self.stop(0)
        self._output.close()


def describe_exit(status: int) -> str:
    """How a process ended, in words, from its exit status."""
    return f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"


def connect() -> tuple[Iterator[Message], Callable[[Message], None]]:
    """The child's end: the incoming messages, and a function that sends one.

    Standard output is then redirected to standard error, so that no library prints into the pipe.
    """
    incoming = os.fdopen(os.dup(0), "rb")  # Python cannot end while a thread reads sys.stdin
    outgoing = os.dup(1)
    os.dup2(2, 1)

    def send(message: Message) -> None:
        data = message.get("bytes")
        head = message if data is None else message | {"bytes": len(data)}
        with contextlib.suppress(BrokenPipeError), open(outgoing, "wb", closefd=False) as pipe:
            pipe.writelines([json.dumps(head).encode(), b"\n", data or b""])

    return map(json.loads, incoming), send


def on_input_closed(messages: Iterator[Message], act: Callable[[], object]) -> None:
    """Call `act` from another thread once the input closes, for a child that takes one message."""

    def wait() -> None:
        next(messages, None)
        act()

    threading.Thread(target=wait, daemon=True).start()
